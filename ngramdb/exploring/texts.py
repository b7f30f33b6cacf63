"""Any input as a stream of token lists, for a query to read."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ngramdb.execution.resources import Resources
from ngramdb.reading import ReadOptions, resolve
from ngramdb.tokenizing import Tokenizer

CHUNK_BYTES = 1 << 20
SCHEMA = pa.schema([("text", pa.list_(pa.string()))])


@contextmanager
def tokenized(inputs: Any, options: ReadOptions, tokenizer: Tokenizer, resources: Resources) -> Iterator[Path]:
    """A temporary Parquet file with a sentence in each row of its column `text`."""
    with tempfile.TemporaryDirectory(prefix="ngramdb-", dir=resources.temp_dir) as scratch:
        path = Path(scratch) / "sentences.parquet"
        with pq.ParquetWriter(path, SCHEMA) as writer:
            for source in resolve(inputs, options, tokenizer.settings, Path(scratch)):
                for chunk in source.chunks(CHUNK_BYTES, loose=True):
                    lists = tokenizer.tokenize(chunk.read().text).to_lists()
                    writer.write_table(pa.table({"text": lists}).cast(SCHEMA))
        yield path
