"""catalog.duckdb: the views and macros for clients without Python."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import xxhash

from ngramdb.catalog import sources
from ngramdb.catalog.definitions import definitions, with_needs
from ngramdb.catalog.scans import Scanner
from ngramdb.execution import queries
from ngramdb.execution.queries import literal
from ngramdb.storage.files import replacing
from ngramdb.storage.manifest import Manifest
from ngramdb.storage.store import CATALOG

# Clients list a view's columns as they were when it was created.
VIEWS_WITH_USER_COLUMNS = ("documents", "group_ngrams")
# The part of the file that is the same for all databases with as many word columns, by that number.
_templates: dict[int, bytes] = {}


def derive(root: Path, manifest: Manifest, changed: bool) -> None:
    """Bring catalog.duckdb up to date, unless it was written for this manifest, this folder and these definitions."""
    path, folder = root / CATALOG, literal(f"{root}/")
    encoded = sources.encode(manifest, Scanner(lambda file: f"internal.folder_of({literal(file.path)}, {folder})"))
    stamp = xxhash.xxh3_128_hexdigest(repr((encoded, folder, definitions())).encode())
    if not changed and path.is_file() and stamp.encode() in path.read_bytes():
        return
    statements = [f"create macro internal.stamp() as '{stamp}'"]
    statements += [statement for each in definitions().values() if each.is_public for statement in each.publish(stamp)]
    statements += [f"create or replace macro internal.sources() as {literal(encoded)}"]
    width = sources.width(manifest)
    for view in (definitions()[name] for name in VIEWS_WITH_USER_COLUMNS):
        statements += [*view.create(), *view.comments(width)]
    # DuckDB cannot write a database whose path holds a question mark, so it is made elsewhere.
    with tempfile.TemporaryDirectory(prefix="ngramdb-") as folder_name, replacing(path) as copy:
        draft = Path(folder_name) / CATALOG
        if width in _templates:
            draft.write_bytes(_templates[width])
        else:
            _write_template(draft, width)
            _templates[width] = draft.read_bytes()
        with _editing(draft) as con:
            con.execute(";".join(statements)).fetchall()
        shutil.copyfile(draft, copy)


def _write_template(path: Path, width: int) -> None:
    empty = sources.encode(Manifest(), Scanner.at(path.parent), width)
    statements = ["create schema internal", f"create macro internal.sources() as {literal(empty)}"]
    statements += [statement for each in with_needs(definitions()) for statement in each.create()]
    statements += [statement for each in definitions().values() if each.is_view for statement in each.comments(width)]
    with _editing(path) as con:
        con.execute(";".join(statements)).fetchall()


@contextmanager
def _editing(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    with queries.connection() as con:
        try:
            options = "block_size 16384, recovery_mode no_wal_writes"
            con.execute(f"attach {literal(str(path))} as draft ({options}); use draft; begin").fetchall()
            yield con
            con.execute("commit; checkpoint; use memory; detach draft").fetchall()
        except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
            raise OSError(f"cannot write {path}: {error}") from None
