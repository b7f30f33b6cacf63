"""Which of several models most likely wrote each document."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ngramdb.arrays import to_table
from ngramdb.errors import NgramdbError, warn
from ngramdb.scoring.columns import document_offsets, null_unless, sums
from ngramdb.scoring.scorer import Scorer
from ngramdb.scoring.tally import Tally
from ngramdb.storage.manifest import ModelEntry
from ngramdb.tokenizing import strings


def classes(models: Mapping[str, ModelEntry], by: str | None, name: str | None) -> dict[str, str]:
    """The model of each label, in the set that `estimate --by BY --name NAME` made. Its models are NAME/LABEL."""
    sets: dict[tuple[str, str], dict[str, str]] = {}
    for model, entry in sorted(models.items()):
        label = str(entry.settings.get("group"))
        if entry.prior is not None and f"/{model}".endswith(f"/{label}"):
            sets.setdefault((entry.settings["by"], model[: len(model) - len(label)][:-1]), {})[label] = model
    if not sets:
        raise NgramdbError("there are no classes: make a model of each with `ngramdb estimate --by COLUMN`")
    fitting = [key for key in sets if by in (None, key[0]) and name in (None, key[1])]
    fitting = [key for key in fitting if not key[1]] or fitting
    if len(fitting) != 1:
        listing = "; ".join(f"--by {column}" + f" --name {prefix}" * bool(prefix) for column, prefix in sets)
        raise NgramdbError(f"{'several sets' if fitting else 'no set'} of class models would do: choose from {listing}")
    chosen = sets[fitting[0]]
    _check_alike({model: models[model] for model in chosen.values()})
    if (share := sum(models[model].prior or 0 for model in chosen.values())) < 1 - 1e-9:
        warn(
            f"the model of a class has been dropped or replaced, so the posteriors are only among {', '.join(chosen)}, "
            f"which had {share:.1%} of the training documents"
        )
    return chosen


def _check_alike(models: Mapping[str, ModelEntry]) -> None:
    # A pruned model no longer shows its method, so the others are compared with one that does.
    (first, entry), *others = sorted(models.items(), key=lambda each: each[1].method == "pruned")
    if not entry.normalized:
        raise NgramdbError(f"{entry.method} gives scores, not probabilities: estimate the classes by another --method")
    for name, other in others:
        is_same_method = other.method in (entry.method, "pruned")
        if not is_same_method or (other.source, other.vocabulary.size) != (entry.source, entry.vocabulary.size):
            raise NgramdbError(
                f"the models {first!r} and {name!r} were not estimated together, so their probabilities do not "
                "compare: drop the older one"
            )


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
