"""Sorting rows of small integers. Packed into one 64-bit key with their position, they sort several times faster."""

from collections.abc import Sequence

import numpy as np


def lexical_order(columns: Sequence[np.ndarray]) -> np.ndarray:
    """The positions of the rows, sorted by the first column, then the second, and so on. Ties keep their order."""
    rows = len(columns[0])
    position_bits = max(rows - 1, 0).bit_length()
    order = None
    for digits in _passes(columns, 63 - position_bits) if rows else ():
        keys = digits if order is None else digits.take(order)
        keys <<= position_bits
        keys |= np.arange(rows)
        keys.sort()
        keys &= (1 << position_bits) - 1
        order = keys if order is None else order.take(keys)
    return np.arange(rows) if order is None else order


def changes(columns: Sequence[np.ndarray], rows: int) -> np.ndarray:
    """For each row, whether it is the first or differs from the one before."""
    changed = np.zeros(rows, bool)
    changed[:1] = True
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    return changed


def _passes(columns: Sequence[np.ndarray], width: int) -> list[np.ndarray]:
    """The columns packed into as few keys of `width` bits as hold them, least significant first."""
    passes: list[np.ndarray] = []
    used = width
    for column in reversed(columns):
        least = int(column.min())
        bits = (int(column.max()) - least).bit_length()
        if bits == 0:
            continue
        digits = np.subtract(column, least, dtype=np.int64)
        if used + bits > width:
            passes.append(digits)
            used = bits
        else:
            digits <<= used
            passes[-1] |= digits
            used += bits
    return passes
