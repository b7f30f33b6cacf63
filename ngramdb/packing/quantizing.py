"""Quantization: a level's values become codes into a small codebook. sql/packing/codebook.sql has the formula."""

from dataclasses import dataclass

import numpy as np

from ngramdb.arrays import to_numpy
from ngramdb.execution import queries
from ngramdb.packing.encoding import rank
from ngramdb.packing.layout import ABSENT


@dataclass(frozen=True)
class Codebook:
    """The codes are those of the centres, in rising order, and then those of the values that stay exact."""

    centres: np.ndarray
    exact: list[float]

    @property
    def palette(self) -> np.ndarray:
        return np.concatenate([self.centres, self.exact])

    def encode(self, logs: np.ndarray) -> np.ndarray:
        """The nearest centre, the upper one on a tie."""
        codes = rank((self.centres[:-1] + self.centres[1:]) / 2, logs)
        for code, log in enumerate(self.exact, len(self.centres)):
            codes[logs == log] = code
        return codes


def codebook(logs: np.ndarray, bits: int, spare: np.ndarray, are_backoffs: bool) -> Codebook:
    """Probability 0, fillers and a backoff weight of 1 stay exact. `spare` is overwritten."""
    spare[:] = logs
    spare.sort()
    reserved = [-np.inf, 0.0 if are_backoffs else ABSENT]
    counts = {log: int(spare.searchsorted(log, "right") - spare.searchsorted(log, "left")) for log in reserved}
    exact = [log for log in reserved if counts[log]]
    parameters = {
        "bins": 2**bits - len(reserved if are_backoffs else exact),
        "size": len(logs) - sum(counts.values()),
        "exact": reserved[1],
    }
    centres = to_numpy(queries.run("packing/codebook", parameters, sorted_values={"value": spare})["centre"])
    # Many bins of one frequent value give one centre, and often a narrower code.
    return Codebook(np.unique(centres).astype(np.float64), exact)
