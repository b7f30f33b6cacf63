"""Which documents are counted, and in which groups."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import duckdb
import numpy as np

from ngramdb import catalog
from ngramdb.arrays import to_numpy
from ngramdb.errors import NgramdbError
from ngramdb.execution import queries
from ngramdb.execution.queries import identifier
from ngramdb.storage.jobs import Job
from ngramdb.storage.manifest import File
from ngramdb.storage.transaction import Transaction


def choose(tx: Transaction, job: Job, where: str | None, by: Sequence[str] | None) -> tuple[File | None, File | None]:
    """A file with each document's group or -1, and the table of groups. Either is None where it is not needed."""
    if where is None and not by:
        return None, None
    path = job.work / "document-groups"
    with path.open("wb") as sink:
        # Really written, because a full disk under a sparse mapped file would kill the process.
        for part in tx.manifest.parts:
            sink.write(np.full(part.documents.rows, -1, np.int32).tobytes())
    chosen = np.memmap(path, np.int32, "r+")
    with over_documents(tx, "counting/document_groups", where, by) as rows:
        for batch in rows.to_arrow_reader():
            chosen[to_numpy(batch["doc_id"])] = to_numpy(batch["_group"])
    chosen.flush()
    file = File(path.relative_to(tx.root).as_posix(), len(chosen))
    if not by:
        return file, None
    with over_documents(tx, "counting/groups", where, by) as rows:
        return file, job.write_batches("groups.parquet", rows.to_arrow_reader())


@contextmanager
def over_documents(
    tx: Transaction, query: str, where: str | None, by: Sequence[str] | None
) -> Iterator[duckdb.DuckDBPyRelation]:
    """Run a query on `keyed_documents`: the doc_id and group_key of the documents that meet `where`."""
    documents = f"({catalog.documents_query(tx.root, tx.manifest)}) as documents"
    with queries.connection() as con:
        columns = con.sql(f"from {documents}").columns
    for name in by or ():
        if name.lower() not in map(str.lower, columns):
            raise NgramdbError(f"the documents have no column {name!r}: they have {', '.join(columns)}")
    key = f"struct_pack({', '.join(map(identifier, by))})" if by else "0"
    keyed = f"select doc_id, {key} as group_key from {documents} where ({where or 'true'}\n)"
    try:
        with tx.runner.alone(), queries.query(query, keyed_documents=keyed) as rows:
            yield rows
    except (duckdb.ProgrammingError, duckdb.DataError) as error:
        cause = str(error).partition("\n\nLINE")[0]
        raise NgramdbError(f"cannot select documents ({', '.join(columns)}) where {where}: {cause}") from None
