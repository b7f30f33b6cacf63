"""The corpus as windows: one row for each predicted token, with the tokens before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from ngramdb.arrays import to_arrow, to_numpy
from ngramdb.counting.lexicon import Lexicon
from ngramdb.markers import BOS_ID, EOS_ID
from ngramdb.sharding.plan import sample_positions
from ngramdb.storage import parquet
from ngramdb.storage.files import save_array
from ngramdb.storage.manifest import Part


def window_type(order: int, grouped: bool) -> np.dtype:
    """The fields are in the order of the text, so that a window is a slice of it."""
    names = ["h0"] * grouped + parquet.context_columns(order - 1)[::-1] + ["w"]
    return np.dtype([(name, np.int32) for name in names])


@dataclass(frozen=True)
class Encoded:
    """A part in scratch files: one run of word ids with the markers in it, and perhaps each position's group."""

    path: Path
    length: int
    dtype: np.dtype

    def file(self, kind: str) -> Path:
        return self.path.with_suffix(f".{kind}.npy")

    def windows(self, start: int, stop: int) -> np.ndarray:
        """Those that end in this range. Past a <s> a window holds the sentence before, which counting ignores."""
        text = np.load(self.file("text"), mmap_mode="r")
        lead = len(self.dtype.names or ()) - 1
        padded = np.concatenate([np.full(max(lead - start, 0), BOS_ID, np.int32), text[max(start - lead, 0) : stop]])
        overlapping = np.ndarray(stop - start, f"V{self.dtype.itemsize}", padded, strides=padded.strides)
        is_predicted = padded[lead:] != BOS_ID
        windows = overlapping[is_predicted].view(self.dtype)
        if "h0" in (self.dtype.names or ()):
            windows["h0"] = np.load(self.file("groups"), mmap_mode="r")[start:stop][is_predicted]
        return windows


Span = tuple[Encoded, int, int]


def encode(
    root: Path,
    part: Part,
    lexicon: Lexicon,
    selection: tuple[Path, int] | None,
    dtype: np.dtype,
    capacity: int,
    path: Path,
) -> Encoded:
    """Number a part's words, and save a sample of its windows.

    `selection` is a file with each document's group, or -1 to leave it out, and this part's first row in it.
    """
    table = parquet.read(root / part.sentences.path, ["_document", "tokens"], read_dictionary=["tokens.list.element"])
    runs, groups = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    for batch in table.to_batches():
        sentences = batch["tokens"]
        if selection is not None:
            group = np.memmap(selection[0], np.int32, "r")[selection[1] + to_numpy(batch["_document"]).astype(np.int64)]
            sentences = sentences.take(to_arrow(np.flatnonzero(group >= 0)))
            groups.append(np.repeat(group[group >= 0], np.diff(to_numpy(sentences.offsets)) + 2))
        tokens = sentences.flatten()
        ids = _ids_of_used(lexicon, tokens) if selection else lexicon.ids(tokens.dictionary)
        ids = ids.take(to_numpy(tokens.indices))
        runs.append(_with_markers(ids, np.diff(to_numpy(sentences.offsets))))
    text, group_at = np.concatenate(runs), np.concatenate(groups)
    encoded = Encoded(path, len(text), dtype)
    ends = sample_positions(len(text), capacity, part.number)
    ends = ends[text[ends] != BOS_ID]
    sample = np.empty(len(ends), dtype)
    for back, name in enumerate(reversed(dtype.names or ())):
        sample[name] = group_at[ends] if name == "h0" else text.take(ends - back, mode="clip")
    for kind, array in ("text", text), ("groups", group_at), ("sample", sample):
        save_array(encoded.file(kind), array)
    return encoded


def batches_of(parts: Sequence[Encoded], size: int) -> list[list[Span]]:
    """The parts, cut and joined into batches of `size` positions."""
    batches: list[list[Span]] = [[]]
    room = size
    for part in parts:
        start = 0
        while start < part.length:
            if room == 0:
                batches.append([])
                room = size
            stop = min(part.length, start + room)
            batches[-1].append((part, start, stop))
            room, start = room - (stop - start), stop
    return batches


def load_windows(spans: Sequence[Span], dtype: np.dtype) -> np.ndarray:
    pieces = [part.windows(start, stop).view(np.int32) for part, start, stop in spans]
    return (pieces[0] if len(pieces) == 1 else np.concatenate([np.empty(0, np.int32), *pieces])).view(dtype)


def _ids_of_used(lexicon: Lexicon, tokens: pa.DictionaryArray) -> np.ndarray:
    """A few of a part's documents use few of its words, and looking words up is most of the work."""
    used = np.flatnonzero(np.bincount(to_numpy(tokens.indices)))
    ids = np.zeros(len(tokens.dictionary), np.int32)
    ids[used] = lexicon.ids(tokens.dictionary.take(to_arrow(used)))
    return ids


def _with_markers(ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    ends = np.cumsum(lengths + 2)
    starts = ends - lengths - 2
    text = np.empty(len(ids) + 2 * len(lengths), np.int32)
    is_word = np.ones(len(text), bool)
    is_word[starts] = is_word[ends - 1] = False
    text[is_word], text[starts], text[ends - 1] = ids, BOS_ID, EOS_ID
    return text
