"""A second, plain-Python implementation of the mathematics, to judge ngramdb by. It shares no code with it.

    model = estimate("katz", [["a", "b"], ["b"]], order=2, k=5)
    model.prob("b", ["<s>", "a"]), model.log10_prob(["a", "b"]), model.perplexity(sentences)

`Table.read(root, entry)` loads a stored model, and scores it by the backoff rule with the same three methods.
"""

from tests.reference.counts import BOS, EOS, UNK, Counts
from tests.reference.methods import METHODS, estimate
from tests.reference.scoring import Scorer, Table
from tests.reference.smoothing import katz_discounts, kneser_ney_discounts, simple_good_turing

__all__ = [
    "BOS",
    "EOS",
    "METHODS",
    "UNK",
    "Counts",
    "Scorer",
    "Table",
    "estimate",
    "katz_discounts",
    "kneser_ney_discounts",
    "simple_good_turing",
]
