"""The section of unigrams, which is also the model's vocabulary."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngramdb.arpa import fields
from ngramdb.arpa.sections import Lines
from ngramdb.arrays import to_arrow, to_numpy
from ngramdb.editing import vocabulary
from ngramdb.errors import NgramdbError
from ngramdb.markers import BOS_ID, EOS, EOS_ID, MARKERS, UNK
from ngramdb.reading.streams import TextFile
from ngramdb.storage.jobs import Job
from ngramdb.storage.manifest import File, Vocabulary
from ngramdb.tokenizing import strings

# What KenLM gives an unknown word when the model does not say.
MISSING_UNK_LOG10_PROB = -100
NO_UNK = f"the model has no {UNK}, so an unknown word scores log10 {MISSING_UNK_LOG10_PROB} plus its context's backoffs"
OTHER_UNK = "<UNK>"
FIVE_DECIMALS = re.compile(rb"(?m)^\s*-\d*\.\d{5}")


@dataclass(frozen=True)
class Unigrams:
    """`unk` is the file's spelling of <unk>, if it has one. `tolerance` is how far its rounding may move a sum."""

    vocabulary: Vocabulary
    probabilities: File
    backoffs: list[File]
    unk: str | None
    tolerance: float


def parse(text: TextFile, lines: Lines, order: int) -> fields.Fields:
    """The fields of lines of any section."""
    try:
        parsed = fields.split(lines.data, lines.n)
    except fields.BadLine as bad:
        raise text.error(lines.start + bad.args[0], bad.args[1]) from None
    if lines.n == order and parsed.log10_backoff.any():
        at = parsed.starts[np.flatnonzero(parsed.log10_backoff)[0], 0]
        raise text.error(
            lines.start + at, f"a {order}-gram has a backoff or a word too many: {order} is the highest order"
        )
    return parsed


def read(text: TextFile, section: Sequence[Lines], order: int) -> pa.Table:
    """word, log10_prob, log10_backoff, and the position in the text."""
    tables = []
    for lines in section:
        text.checked(lines.data, lines.start)
        parsed = parse(text, lines, order)
        starts, ends = parsed.starts[:, 0], parsed.ends[:, 0]
        words_and_gaps = strings.pack(parsed.text, np.append(np.stack([starts, ends], axis=1), len(parsed.text)))
        columns = {
            "word": words_and_gaps.take(to_arrow(np.arange(len(starts)) * 2)).cast(pa.large_string()),
            "log10_prob": to_arrow(parsed.log10_prob),
            "log10_backoff": to_arrow(parsed.log10_backoff),
            "position": to_arrow(lines.start + starts),
        }
        tables.append(pa.table(columns))
    return pa.concat_tables(tables)


def write(job: Job, text: TextFile, section: Sequence[Lines], table: pa.Table) -> Unigrams:
    words = table["word"].combine_chunks()
    # Numbered as they first appear, words keep step with their rows until one repeats.
    numbers = to_numpy(words.dictionary_encode().indices)
    if len(repeats := np.flatnonzero(numbers != np.arange(len(words)))):
        at = to_numpy(table["position"])[repeats[0]]
        raise text.error(int(at), f"the unigram {words[repeats[0]].as_py()!r} is there twice")
    pa.default_memory_pool().release_unused()
    special = to_numpy(pc.is_in(words, strings.from_list([*MARKERS, OTHER_UNK])))
    rows = {words[row].as_py(): row for row in np.flatnonzero(special).tolist()}
    if EOS not in rows:
        raise NgramdbError(f"{text.file.name} has no unigram {EOS}, so its model cannot end a sentence")
    unk = next((spelling for spelling in (UNK, OTHER_UNK) if spelling in rows), None)
    # A marker that the file lacks takes the row that is added at the end.
    markers = [rows.get(each, len(words)) for each in (unk or UNK, *MARKERS[1:])]
    probs = 10 ** np.append(to_numpy(table["log10_prob"]), MISSING_UNK_LOG10_PROB)
    backoffs = 10 ** np.append(to_numpy(table["log10_backoff"]), 0)
    numbered, by_id = vocabulary.write(job, words, probs, markers)
    probs, backoffs, ids = probs[by_id], backoffs[by_id], np.arange(len(by_id), dtype=np.int32)
    predicted, weighted = ids != BOS_ID, (backoffs != 1) & (ids != EOS_ID)
    backoff_columns = {"h1": ids[weighted], "backoff": backoffs[weighted]}
    return Unigrams(
        numbered,
        job.write_numbers("prob-1.parquet", {"w": ids[predicted], "prob": probs[predicted]}),
        [job.write_numbers("backoff-1.parquet", backoff_columns)] if weighted.any() else [],
        unk,
        1e-4 if any(FIVE_DECIMALS.search(lines.data) for lines in section) else 1e-3,
    )
