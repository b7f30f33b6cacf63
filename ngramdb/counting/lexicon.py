"""Turning words into ids, at a cost that hardly grows with the vocabulary."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arrays import to_arrow, to_numpy
from ngramdb.execution import queries
from ngramdb.markers import UNK_ID
from ngramdb.storage import parquet
from ngramdb.storage.manifest import Vocabulary


@dataclass(frozen=True)
class Lexicon:
    """A temporary file of the words in sorted order, which tasks map into memory and so share."""

    path: Path

    @classmethod
    def write(cls, root: Path, vocabulary: Vocabulary, path: Path) -> Self:
        table = queries.run("counting/lexicon", vocabulary=parquet.scan(root, [vocabulary.file]))
        table = table.set_column(0, "word", table["word"].cast(pa.large_string())).combine_chunks()
        with pa.OSFile(str(path), "wb") as sink, pa.ipc.new_file(sink, table.schema) as writer:
            writer.write_table(table)
        return cls(path)

    def ids(self, words: pa.Array, unknown: int = UNK_ID) -> np.ndarray:
        with pa.memory_map(str(self.path)) as source:
            known = pa.ipc.open_file(source).get_batch(0)
            words = words.cast(pa.large_string())
            rows = np.minimum(to_numpy(pc.search_sorted(known["word"], words)), len(known) - 1)
            found = to_numpy(pc.equal(known["word"].take(to_arrow(rows)), words))
            return np.where(found, to_numpy(known["word_id"])[rows], np.int32(unknown))
