"""The sections above the unigrams: from their lines to rows of ids, and from those to sorted tables."""

from dataclasses import dataclass

import numpy as np

from ngramdb.arpa import unigrams
from ngramdb.arpa.fields import Fields, without_repeats
from ngramdb.arpa.sections import Lines
from ngramdb.editing import sorting
from ngramdb.editing.rows import Rows
from ngramdb.markers import BOS_ID, EOS_ID, UNK, UNK_ID
from ngramdb.packing import lexicon
from ngramdb.packing.model import PackedModel, powers_of_ten
from ngramdb.reading.streams import TextFile
from ngramdb.sharding.ordering import changes
from ngramdb.sharding.shuffle import LoadRows
from ngramdb.storage.jobs import Job
from ngramdb.storage.manifest import File


class Repeated(Exception):
    """The argument is the ids of an n-gram that has two rows."""


@dataclass(frozen=True)
class Reader:
    """`words` is a packed model of the unigrams alone, and `unk` the file's spelling of <unk>."""

    text: TextFile
    order: int
    words: PackedModel
    unk: str | None

    def read(self, lines: Lines) -> tuple[Fields, np.ndarray]:
        """The lines' fields, and the ids of their words."""
        parsed = unigrams.parse(self.text, lines, self.order)
        chosen, numbers = without_repeats(parsed.text, parsed.starts.ravel(), parsed.ends.ravel())
        starts, ends = parsed.starts.take(chosen), parsed.ends.take(chosen)
        ids = lexicon.look_up(self.words.table, parsed.text, starts, ends)
        unknown = np.flatnonzero(ids == UNK_ID)
        # Some toolkits write <unk> in the n-grams though not among the unigrams.
        unk = (self.unk or UNK).encode()
        spelled = parsed.text[starts[unknown, None] + np.arange(len(unk))]
        is_unk = (ends[unknown] - starts[unknown] == len(unk)) & (spelled == np.frombuffer(unk, np.uint8)).all(axis=1)
        if not is_unk.all():
            self.text.checked(lines.data, lines.start)
            first = int(unknown[~is_unk][0])
            word = parsed.word(*divmod(int(chosen[first]), lines.n))
            raise self.text.error(lines.start + int(starts[first]), f"the word {word!r} is not among the unigrams")
        return parsed, ids.take(numbers).reshape(-1, lines.n)


@dataclass(frozen=True)
class Spilled:
    lines: int
    probabilities: sorting.Run
    backoffs: sorting.Run


def spill(reader: Reader, lines: Lines, job: Job, capacity: int) -> Spilled:
    parsed, ids = reader.read(lines)
    newest_first = np.ascontiguousarray(ids.T[::-1])
    probs = Rows(newest_first[1:], newest_first[0], powers_of_ten(parsed.log10_prob))
    backoffs = Rows(newest_first, None, powers_of_ten(parsed.log10_backoff))
    # Nothing comes before <s> or after </s>, so no text reaches a row such as IRSTLM's `<s> <s>`.
    reachable = ~((newest_first[:-1] == BOS_ID) | (newest_first[1:] == EOS_ID)).any(axis=0)
    kept = (probs, reachable), (backoffs, reachable & (newest_first[0] != EOS_ID) & (backoffs.values != 1))
    runs = (sorting.spill(rows if keep.all() else rows[keep], job.scratch, capacity) for rows, keep in kept)
    return Spilled(len(ids), *runs)


def write_shard(job: Job, name: str, value: str, shard: LoadRows) -> File | None:
    rows = sorting.load(shard)
    is_new = changes(rows.key, len(rows))
    if not is_new.all():
        raise Repeated(rows[~is_new].ngrams()[0].tolist())
    return job.write_numbers(name, rows.columns(value)) if len(rows) else None
