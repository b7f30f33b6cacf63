"""Numbering the words of a model that does not come from counts, and finding words again."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ngramdb.arrays import to_arrow, to_numpy, to_table
from ngramdb.markers import MARKERS
from ngramdb.storage import parquet
from ngramdb.storage.files import replacing
from ngramdb.storage.jobs import Job
from ngramdb.storage.manifest import Vocabulary
from ngramdb.tokenizing import strings

NAME = "vocabulary.parquet"
# The memory that numbering takes for each word, with its text.
BYTES_PER_WORD = 250


def write(job: Job, words: pa.Array, probs: np.ndarray, markers: Sequence[int]) -> tuple[Vocabulary, np.ndarray]:
    """Number the markers, which are at these positions, then the words by falling probability, ties by word.

    Also returns the position of each id.
    """
    candidates = to_table({"prob": probs[: len(words)], "word": words})
    ranked = to_numpy(pc.sort_indices(candidates, [("prob", "descending"), ("word", "ascending")])).astype(np.int64)
    ranked = ranked[~np.isin(ranked, markers)]
    size = len(MARKERS) + len(ranked)
    columns = {
        "word_id": np.arange(size, dtype=np.int32),
        "word": pa.concat_arrays([strings.from_list(MARKERS).cast(words.type), words.take(to_arrow(ranked))]),
        "count": pa.nulls(size, pa.int64()),
    }
    with replacing(job.path(NAME)) as draft, draft.open("wb") as sink:
        pq.write_table(
            to_table(columns), sink, row_group_size=parquet.ROW_GROUP, use_dictionary=False, store_schema=False
        )
    return Vocabulary(job.file(NAME, size), size - 1, size), np.concatenate([markers, ranked])


def words_of(root: Path, vocabulary: Vocabulary, ids: Sequence[int]) -> dict[int, str]:
    if not ids:
        return {}
    table = parquet.read(root / vocabulary.file.path, ["word_id", "word"])
    wanted = table.filter(to_arrow(np.isin(to_numpy(table["word_id"]), ids)))
    return dict(zip(wanted["word_id"].to_pylist(), wanted["word"].to_pylist(), strict=True))
