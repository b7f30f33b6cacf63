import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ngramdb.packing.layout import ABSENT
from ngramdb.packing.quantizing import codebook


def quantize(logs, bits, are_backoffs=False):
    logs = np.array(logs, np.float64)
    book = codebook(logs, bits, np.empty(len(logs)), are_backoffs=are_backoffs)
    assert len(book.palette) <= 2**bits
    return book.palette[book.encode(logs)].tolist()


def test_six_values_in_four_bins():
    # The bins are 0, 1, 1, 2, 3, 3, so the centres are -32, -12, -4 and -1.5.
    assert quantize([-2, -32, -16, -8, -4, -1], 2) == [-1.5, -32, -12, -4, -4, -1.5]


def test_zero_probability_fillers_and_a_weight_of_one_stay_exact():
    assert quantize([-np.inf, ABSENT, -4, -3, -2, -1], 2) == [-np.inf, ABSENT, -3.5, -3.5, -1.5, -1.5]
    assert quantize([0, -np.inf, -0.5, -1.5, 1, 3, 0], 2, True) == [0, -np.inf, -1, -1, 2, 2, 0]
    assert quantize([0, 0], 8, True) == [0, 0]
    assert quantize([], 8) == []


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(-400, -1), min_size=1, max_size=80), st.integers(2, 6), st.booleans())
def test_each_value_becomes_the_nearest_mean_of_a_bin(numbers, bits, are_backoffs):
    logs, bins = [number / 16 for number in numbers], {}
    for j, log in enumerate(sorted(logs)):
        bins.setdefault(((j + 1) * (2**bits - 2 * are_backoffs) - 1) // len(logs), []).append(log)
    centres = [float(np.float32(sum(each) / len(each))) for each in bins.values()]
    expected = [min(centres, key=lambda centre: (abs(centre - log), -centre)) for log in logs]
    assert quantize(logs, bits, are_backoffs) == pytest.approx(expected, abs=1e-12)
