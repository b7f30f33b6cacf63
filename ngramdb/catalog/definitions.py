"""The files in sql/views, sql/macros and sql/statistics, as the statements that create them.

A file's header is its comment in the catalog: the first paragraph for the whole, and `name: text` lines for columns.
Views are created in `main`, and macros in `internal`. Those that users call also get a name in `main`.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from ngramdb.execution import queries
from ngramdb.execution.queries import literal

# The folders of views, of macros for users, and of the macros that those are made of.
VIEWS, PUBLIC, HELPERS = "views", ("macros", "statistics"), "macros/internal"
SIGNATURE = re.compile(r"^create macro \w+\((.*?)\) as( table)?", re.MULTILINE | re.DOTALL)
# DuckDB looks up what a macro names in the database in use, which may not be the macro's own. That must be an error,
# never the other database's answer.
GUARDED = (
    "with _rows as ({body}) from query_table(if(internal.stamp() = '{stamp}', '_rows', "
    "error('this macro belongs to another database than the one in use: first run USE with its name')))"
)


@dataclass(frozen=True)
class Definition:
    name: str
    header: str
    body: str
    is_view: bool = False
    is_public: bool = False

    @property
    def needs(self) -> list[str]:
        """The definitions that this one names."""
        named = dict.fromkeys(re.findall(r"\b(?:internal|main)\.(\w+)", self.body))
        return [name for name in named if name != self.name and name in definitions()]

    @property
    def description(self) -> str:
        return " ".join(self.header.partition("\n\n")[0].split())

    @property
    def columns(self) -> dict[str, str]:
        """The comment of each column. `wN` stands for w1, w2 and so on."""
        found = re.findall(r"^  (\w+): +(.*(?:\n {4,}.*)*)", self.header, re.MULTILINE)
        return {name: " ".join(text.split()) for name, text in found}

    def create(self) -> list[str]:
        if self.is_view:
            return [f"create or replace view main.{self.name} with (defer_binding) as {self.body}"]
        return [re.sub(r"^create macro \w+", f"create macro internal.{self.name}", self.body, flags=re.MULTILINE)]

    def comments(self, width: int) -> list[str]:
        """The comments on a view that has `width` word columns."""
        statements = [f"comment on view main.{self.name} is {literal(self.description)}"]
        for column, text in self.columns.items():
            names = [f"w{i + 1}" for i in range(width)] if column == "wN" else [column]
            statements += [f"comment on column main.{self.name}.{name} is {literal(text)}" for name in names]
        return statements

    def publish(self, stamp: str | None = None) -> list[str]:
        """The macro under its name in `main`. With a stamp, it runs only where `internal.stamp()` is that one."""
        statements = []
        for parameters, table in SIGNATURE.findall(self.body):
            names = re.findall(r"(?:^|,)\s*(\w+)", parameters)
            call = f"internal.{self.name}({', '.join(names)})"
            body = f"from {call}" if table else f"select {call}"
            if stamp:
                body = GUARDED.format(body=body, stamp=stamp)
            statements.append(f"create macro main.{self.name}({parameters}) as{table} ({body})")
            statements.append(f"comment on macro{table} main.{self.name} is {literal(self.description)}")
        return statements


@cache
def definitions() -> dict[str, Definition]:
    found = [_read(path, name, is_view=True) for name, path in _files(VIEWS)]
    found += [_read(path, name, is_public=True) for folder in PUBLIC for name, path in _files(folder)]
    found += [_read(path, name) for name, path in _files(HELPERS)]
    found += [_read(path, f"tokenize_{name}") for name, path in _files("tokenizing")]
    return {each.name: each for each in found}


def with_needs(names: Iterable[str]) -> list[Definition]:
    """These definitions and all that they need, each after what it needs."""
    ordered: dict[str, Definition] = {}

    def visit(name: str) -> None:
        if name not in ordered:
            for needed in definitions()[name].needs:
                visit(needed)
            ordered[name] = definitions()[name]

    for name in names:
        visit(name)
    return list(ordered.values())


def _files(folder: str) -> list[tuple[str, str]]:
    entries = (files("ngramdb") / "sql" / folder).iterdir()
    names = sorted(entry.name.removesuffix(".sql") for entry in entries if entry.name.endswith(".sql"))
    return [(name, f"{folder}/{name}") for name in names]


def _read(path: str, name: str, *, is_view: bool = False, is_public: bool = False) -> Definition:
    text = queries.text(path)
    header = "\n".join(line[3:] for line in re.split(r"\n(?!--)", text, maxsplit=1)[0].splitlines())
    body = re.sub(r"^ *--.*\n", "", text, flags=re.MULTILINE).strip().removesuffix(";")
    return Definition(name, header, body, is_view, is_public)
