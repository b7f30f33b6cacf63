"""The corpus as windows: one row for each predicted token, with the tokens before it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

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


def encode(
    root: Path,
    part: Part,
    lexicon: Lexicon,
    selection: tuple[Path, int] | None,
    dtype: np.dtype,
    capacity: int,
    path: Path,
) -> int:
    """Save a part as one run of ids with markers, and a sample of its windows. Returns how many windows it has.

    `selection` is a file with each document's group, or -1 to leave it out, and this part's first row in it.
    """
    table = parquet.read(root / part.sentences.path, ["_document", "tokens"], read_dictionary=["tokens.list.element"])
    runs, groups = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    for batch in table.to_batches():
        sentences = batch["tokens"]
        if selection is not None:
            group = np.memmap(selection[0], np.int32, "r")[selection[1] + to_numpy(batch["_document"]).astype(np.int64)]
            sentences = sentences.take(to_arrow(np.flatnonzero(group >= 0)))
            groups.append(group[group >= 0])
        tokens = sentences.flatten()
        ids = lexicon.ids(tokens.dictionary).take(to_numpy(tokens.indices))
        runs.append(_with_markers(ids, np.diff(to_numpy(sentences.offsets))))
    text, group_of_sentence = np.concatenate(runs), np.concatenate(groups)
    save_array(path.with_suffix(".text.npy"), text)
    if "h0" in (dtype.names or ()):
        save_array(path.with_suffix(".groups.npy"), group_of_sentence)
    predicted = np.flatnonzero(text != BOS_ID)
    sampled = predicted[sample_positions(len(predicted), capacity, part.number)]
    save_array(path.with_suffix(".sample.npy"), _windows(text, group_of_sentence, sampled, dtype))
    return len(predicted)


def load_windows(paths: Sequence[Path], dtype: np.dtype) -> np.ndarray:
    """All windows of some encoded parts. Past a <s> a window holds the sentence before, which counting ignores."""

    def load(kind: str) -> np.ndarray:
        return np.concatenate([np.load(path.with_suffix(f".{kind}.npy")) for path in paths])

    text = load("text")
    return _windows(text, load("groups") if "h0" in (dtype.names or ()) else None, text != BOS_ID, dtype)


def _with_markers(ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    ends = np.cumsum(lengths + 2)
    starts = ends - lengths - 2
    text = np.empty(len(ids) + 2 * len(lengths), np.int32)
    is_word = np.ones(len(text), bool)
    is_word[starts] = is_word[ends - 1] = False
    text[is_word], text[starts], text[ends - 1] = ids, BOS_ID, EOS_ID
    return text


def _windows(text: np.ndarray, groups: np.ndarray | None, chosen: np.ndarray, dtype: np.dtype) -> np.ndarray:
    padded = np.concatenate([np.full(dtype.itemsize // text.itemsize - 1, BOS_ID, np.int32), text])
    overlapping = np.ndarray(len(text), f"V{dtype.itemsize}", padded, strides=padded.strides)
    windows = overlapping[chosen].view(dtype)
    if "h0" in (dtype.names or ()) and groups is not None:
        windows["h0"] = groups[np.cumsum(text == BOS_ID)[chosen] - 1]
    return windows
