"""Keeping the parts' documents readable as one table, when inputs give a column types that do not mix."""

import pyarrow as pa
import pyarrow.parquet as pq
from msgspec.structs import replace

from ngramdb.corpus.parts import write_documents
from ngramdb.reading.columns import conform, unify
from ngramdb.storage import parquet
from ngramdb.storage.manifest import Part
from ngramdb.storage.transaction import Transaction


def settle_types(tx: Transaction) -> None:
    """Turn such a column into text in every part. SQL widens the other columns by itself."""
    schemas = {}
    for part in tx.manifest.parts:
        with pa.OSFile(str(tx.root / part.documents.path)) as file:
            schemas[part.number] = pq.read_schema(file)
    common = unify(pa.schema(field.with_name(field.name.lower()) for field in each) for each in schemas.values())
    texts = {field.name for field in common if field.type == pa.string()}

    def settled(part: Part) -> Part:
        old = schemas[part.number]
        new = pa.schema(f.with_type(pa.string()) if f.name.lower() in texts and f.type != pa.null() else f for f in old)
        if new == old:
            return part
        documents = conform(parquet.read(tx.root / part.documents.path), new).drop_columns("_part")
        return replace(part, documents=write_documents(tx.job("corpus", part, str(new)), part.number, documents))

    tx.manifest.inputs = [replace(each, parts=list(map(settled, each.parts))) for each in tx.manifest.inputs]
