"""Writing a result or a chart to the user's file."""

import glob
from collections.abc import Collection
from pathlib import Path

import duckdb

from ngramdb.errors import NgramdbError
from ngramdb.execution import queries
from ngramdb.execution.queries import literal
from ngramdb.storage.outputs import destination, saving

SEPARATORS = {".csv": ",", ".tsv": "\t"}


def check_output(path: Path, suffixes: Collection[str]) -> str:
    """The kind of file that the name asks for."""
    if path.suffix.lower() not in suffixes:
        raise NgramdbError(f"cannot tell what to write to {path}: end its name in {', '.join(suffixes)}")
    destination(path)
    return path.suffix.lower()


def save_rows(rows: duckdb.DuckDBPyRelation, path: Path, overwrite: bool) -> None:
    """A query need not give its rows in the same order twice, so a file with the same rows is not different."""
    suffix = check_output(path, (".parquet", *SEPARATORS))
    with saving(path, overwrite, _have_same_rows) as draft:
        if suffix == ".parquet":
            rows.to_parquet(str(draft))
        else:
            rows.to_csv(str(draft), header=True, sep=SEPARATORS[suffix])


def _have_same_rows(draft: Path, path: Path) -> bool:
    def digest(file: Path) -> object:
        source, separator = literal(glob.escape(str(file))), SEPARATORS.get(file.suffix.lower())
        reader = (
            f"read_csv({source}, sep = '{separator}', header = true, all_varchar = true"
            if separator
            else f"read_parquet({source}"
        )
        with queries.connection() as con:
            rows = con.sql(f"from {reader}, hive_partitioning = false)")
            return (
                rows.columns,
                rows.types,
                rows.aggregate("sum(md5_number_lower(row(*columns(*))::varchar))").fetchall(),
            )

    try:
        return digest(draft) == digest(path)
    except duckdb.Error:
        return False
