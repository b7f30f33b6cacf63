"""On any small corpus, every method equals the reference and sums to 1."""

import tempfile

from hypothesis import given, settings
from hypothesis import strategies as st

from ngramdb.estimating.methods import METHODS
from tests import reference
from tests.estimating.support import assert_same, assert_sums_to_one, build, table

SENTENCES = st.lists(st.sampled_from(["a", "b", "c", "d", "<unk>"]), min_size=1, max_size=6).map(" ".join)


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(st.lists(SENTENCES, min_size=1, max_size=30), st.integers(1, 4), st.permutations(list(METHODS)))
def test_random_corpora(lines, order, methods):
    with tempfile.TemporaryDirectory() as folder:
        db = build(folder, lines, order)
        for method in methods[:4]:
            stored = table(db, db.estimate(method))
            assert_same(stored, reference.estimate(method, lines, order))
            if method != "stupid-backoff":
                assert_sums_to_one(stored, positive=method != "mle")
