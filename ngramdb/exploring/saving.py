"""Writing a result or a chart to the user's file."""

import filecmp
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from duckdb import DuckDBPyRelation

from ngramdb.errors import NgramdbError
from ngramdb.storage.files import replacing


def check_output(path: Path, suffixes: Collection[str]) -> str:
    """The kind of file that the name asks for."""
    if path.suffix.lower() not in suffixes:
        raise NgramdbError(f"cannot tell what to write to {path}: end its name in {', '.join(suffixes)}")
    if not path.parent.is_dir():
        raise NgramdbError(f"cannot write {path}: there is no folder {path.parent}")
    return path.suffix.lower()


@contextmanager
def saving(path: Path, overwrite: bool) -> Iterator[Path]:
    """A draft that becomes `path`, unless that would replace different content."""
    with replacing(path.absolute()) as draft:
        yield draft
        if path.exists() and not overwrite and not filecmp.cmp(draft, path, shallow=False):
            raise NgramdbError(f"{path} exists, with different content: replace it with --overwrite")


def save_rows(rows: DuckDBPyRelation, path: Path, overwrite: bool) -> None:
    suffix = check_output(path, (".parquet", ".csv", ".tsv"))
    with saving(path, overwrite) as draft:
        if suffix == ".parquet":
            rows.to_parquet(str(draft))
        else:
            rows.to_csv(str(draft), header=True, sep="," if suffix == ".csv" else "\t")
