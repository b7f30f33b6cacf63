"""Asking a model about n-grams that are written in another vocabulary's ids."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ngramdb.packing.model import PackedModel, powers_of_ten
from ngramdb.storage.files import save_array

# Has probability 0 as a word, and matches nothing in a context.
NO_WORD = -1


@dataclass(frozen=True)
class Translated:
    """The file `ids` holds the model's own id for each of the other vocabulary's."""

    model: PackedModel
    ids: Path

    @classmethod
    def of(cls, model: PackedModel, ids: np.ndarray, path: Path) -> Self:
        save_array(path, ids.astype(np.int32))
        return cls(model, path)

    def own_ids(self, ids: np.ndarray) -> np.ndarray:
        return np.load(self.ids, mmap_mode="r").take(ids)

    def probs(self, ngrams: np.ndarray) -> np.ndarray:
        """The probability of the last word of each row, given the ones before it."""
        return powers_of_ten(self.model.score_ngrams(self.own_ids(ngrams))[0])
