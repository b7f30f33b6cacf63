"""Adding columns to a stream of documents, keeping their own columns and their order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from ngramdb.arrays import to_arrow, to_numpy
from ngramdb.errors import NgramdbError
from ngramdb.reading import Chunk, Source
from ngramdb.reading.chunks import Content, Held
from ngramdb.reading.columns import conform, unify
from ngramdb.scoring.batch import Batch
from ngramdb.scoring.columns import DOCUMENT
from ngramdb.scoring.tally import Tally
from ngramdb.tokenizing import strings

SOURCE_FILE = "source_file"
SLICE_BYTES = 4 << 20
Columns = Callable[[pa.Array], tuple[pa.Table, Tally]]


@dataclass(frozen=True)
class Annotator:
    """`columns` makes the new columns from the text. Their names get the `prefix`."""

    columns: Columns
    prefix: str = ""

    def named(self, added: pa.Table) -> pa.Table:
        return added.rename_columns([self.prefix + name for name in added.column_names])


@dataclass(frozen=True)
class Piece:
    """An annotated chunk. `kept` has a row for each document; so has `added`, unless its column `owner` names one."""

    kept: Content
    added: Content
    owner: str | None
    documents: int
    kept_schema: pa.Schema
    tally: Tally


def annotate(annotator: Annotator, chunk: Chunk, scratch: Path, spool: bool = False, label: bool = False) -> Piece:
    """A task. With `spool` its rows wait in the scratch folder, and with `label` they name their file."""
    documents = chunk.read()
    added, tally = annotator.columns(documents.text)
    owner = annotator.prefix + DOCUMENT if DOCUMENT in added.column_names else None
    # A long text would be repeated for each of its tokens.
    kept, added = documents.columns if owner else documents.table, annotator.named(added)
    refuse_clash(chunk.name, kept.column_names, added.column_names)
    if label and SOURCE_FILE not in map(str.casefold, kept.column_names):
        name = chunk.name.encode(errors="replace").decode()
        kept = kept.append_column(SOURCE_FILE, pa.repeat(strings.from_list([name])[0], len(kept)))

    def hold(table: pa.Table) -> Content:
        return Held(table, scratch).spooled if spool else Held(table, scratch)

    return Piece(hold(kept), hold(added), owner, len(documents), kept.schema.remove_metadata(), tally)


def refuse_clash(name: str, kept: Iterable[object], added: Iterable[str]) -> None:
    # SQL does not tell names apart by case.
    taken = {str(column).casefold() for column in kept}
    if clash := next((column for column in added if column.casefold() in taken), None):
        raise NgramdbError(
            f"{name} already has a column named {clash!r}, which ngramdb would add: "
            "keep the two apart with a --prefix for the new columns, such as --prefix lm_"
        )


def pieces(annotator: Annotator, batch: Batch, sources: Sequence[Source], spool: bool = False) -> Iterable[Piece]:
    """Annotate the sources' chunks on every worker."""
    chunks = batch.chunks(sources)
    label = len(sources) > 1
    return batch.runner.stream("score", annotate, ((annotator, each, batch.scratch, spool, label) for each in chunks))


class Rows:
    """The pieces as tables of one schema, to be read once. `tally` is complete when they have been.

    Pieces of one source share a schema and may stream. Those of several come as a list, and get all its columns.
    """

    def __init__(self, pieces: Iterable[Piece]) -> None:
        self._pieces = pieces
        self._schema = unify(piece.kept_schema for piece in pieces) if isinstance(pieces, list) else None
        self.tally = Tally()

    def __iter__(self) -> Iterator[pa.Table]:
        documents = 0
        for piece in self._pieces:
            kept, added = piece.kept.load(), piece.added.load()
            kept = kept if self._schema is None else conform(kept, self._schema)
            if piece.owner is None:
                yield _beside(kept, added)
            else:
                yield from _spread(kept, added, piece.owner, documents)
            self.tally += piece.tally
            documents += piece.documents


def _spread(kept: pa.Table, added: pa.Table, owner: str, first: int) -> Iterator[pa.Table]:
    """Give each added row its document's columns, a slice at a time since they may be wide."""
    owners = to_numpy(added[owner])
    added = added.set_column(added.column_names.index(owner), owner, to_arrow(owners + first))
    if kept.num_columns == 0:
        yield added
        return
    for number, field in enumerate(kept.schema):
        if "_view" in str(field.type):
            # Arrow cannot take rows from string views, which polars exports, even deep within a column.
            import polars as pl

            kept = kept.set_column(number, field.name, pl.Series(kept[number]).to_arrow())
    step = max(1, SLICE_BYTES * len(kept) // max(1, kept.nbytes))
    for start in range(0, max(1, len(added)), step):
        yield _beside(kept.take(to_arrow(owners[start : start + step])), added.slice(start, step))


def _beside(left: pa.Table, right: pa.Table) -> pa.Table:
    return pa.Table.from_arrays(left.columns + right.columns, schema=pa.schema([*left.schema, *right.schema]))
