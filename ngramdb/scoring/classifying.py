"""Which of several models most likely wrote each document."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ngramdb.arrays import to_table
from ngramdb.errors import NgramdbError
from ngramdb.scoring.columns import document_offsets, null_unless, sums
from ngramdb.scoring.scorer import Scorer
from ngramdb.scoring.tally import Tally
from ngramdb.storage.manifest import ModelEntry
from ngramdb.tokenizing import strings


def classes(models: Mapping[str, ModelEntry], by: str | None, method: str | None, order: int | None) -> dict[str, str]:
    """The name of each label's model, in the one set made by `estimate --by` that fits the choices."""
    sets: dict[tuple[str, str, int], dict[str, str]] = {}
    for name, entry in models.items():
        if entry.prior is not None:
            labels = sets.setdefault((entry.settings["by"], entry.method, entry.order), {})
            labels[str(entry.settings["group"])] = name
    if not sets:
        raise NgramdbError(
            "there are no classes to choose from: make a model of each with `ngramdb estimate --by COLUMN`"
        )
    fitting = [
        key for key in sets if all(want in (None, has) for want, has in zip((by, method, order), key, strict=True))
    ]
    if len(fitting) != 1:
        listing = "; ".join("--by {} --method {} --order {}".format(*key) for key in sets)
        raise NgramdbError(f"{'several sets' if fitting else 'no set'} of class models would do: choose from {listing}")
    return dict(sorted(sets[fitting[0]].items()))


@dataclass(frozen=True)
class ClassColumns:
    """P(class | text) is in proportion to P(class) P(text | class). The scorers share a tokenizer and a vocabulary."""

    labels: list[str]
    priors: list[float]
    scorers: list[Scorer]

    def __call__(self, text: pa.Array) -> tuple[pa.Table, Tally]:
        sentences = self.scorers[0].tokenizer.tokenize(text)
        joint = np.empty((len(self.scorers), len(text)))
        for row, scorer, prior in zip(joint, self.scorers, self.priors, strict=True):
            scores = scorer.score(sentences)
            offsets = document_offsets(scores, len(text))
            row[:] = sums(scores.log10_prob, offsets) + np.log10(prior)
        best, highest = joint.argmax(axis=0), joint.max(axis=0)
        # Nothing can be said of an empty text, or of one that every model gives probability 0.
        is_known = (np.diff(offsets) > 0) & (highest > -np.inf)
        with np.errstate(invalid="ignore"):
            joint -= highest
            posteriors = np.power(10.0, joint, out=joint)
            posteriors /= posteriors.sum(axis=0)
        columns = {
            "predicted": strings.from_list(self.labels).take(null_unless(is_known, best)),
            "posterior": null_unless(is_known, posteriors.max(axis=0)),
        }
        for label, posterior in zip(self.labels, posteriors, strict=True):
            columns[f"posterior_{label}"] = null_unless(is_known, posterior)
        return to_table(columns), Tally.of(scores)
