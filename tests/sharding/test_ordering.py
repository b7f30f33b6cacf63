import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ngramdb.sharding.ordering import changes, lexical_order

IDS = st.sampled_from([-1, 0, 1, 2, 70_000, 2**31 - 1])


@given(st.lists(st.tuples(IDS, IDS, IDS, IDS, IDS), max_size=40))
def test_lexical_order_is_a_stable_sort(rows):
    columns = list(np.array(rows, np.int32).reshape(-1, 5).T)
    assert lexical_order(columns).tolist() == sorted(range(len(rows)), key=rows.__getitem__)


def test_changes_marks_the_first_row_of_each_run():
    assert changes([np.array([1, 1, 1, 2]), np.array([5, 5, 6, 6])], 4).tolist() == [True, False, True, True]
