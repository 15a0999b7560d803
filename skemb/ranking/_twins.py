"""Find the rows of a matrix that are the very same."""

import numpy as np

from skemb._native.jit import inlined, kernel
from skemb._native.random import below, random_bits
from skemb._native.rows import Rows


def first_equal_rows(rows: Rows) -> np.ndarray:
    """For each of some sorted rows, the first that equals it."""
    values, columns, offsets, _ = rows.read_only()
    return _first_equal(values.view(np.int32), columns, offsets)


def first_equal_dense_rows(matrix: np.ndarray) -> np.ndarray:
    values = np.ascontiguousarray(matrix, np.float32).ravel()
    offsets = np.arange(len(matrix) + 1) * matrix.shape[1]
    return first_equal_rows(Rows(values, values.view(np.int32), offsets, 0))


@kernel
def _first_equal(values: np.ndarray, columns: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    firsts = np.empty(len(offsets) - 1, np.int64)
    slots = np.empty((2 * len(firsts) + 1, 2), np.int64)  # a row and its hash
    for slot in range(len(slots)):
        slots[slot, 0] = -1
    for row in range(len(firsts)):
        key = np.int64(0)
        for entry in range(offsets[row], offsets[row + 1]):
            pair = np.int64(values[entry]) << 32 ^ columns[entry]
            key += np.int64(random_bits(pair, entry - offsets[row]))
        slot = below(random_bits(key, 0), len(slots))
        while slots[slot, 0] >= 0 and not (
            slots[slot, 1] == key and _are_equal(values, columns, offsets, slots[slot, 0], row)
        ):
            slot = slot + 1 if slot + 1 < len(slots) else 0
        if slots[slot, 0] < 0:
            slots[slot, 0], slots[slot, 1] = row, key
        firsts[row] = slots[slot, 0]
    return firsts


@inlined
def _are_equal(
    values: np.ndarray, columns: np.ndarray, offsets: np.ndarray, one: int, other: int
) -> bool:
    length = offsets[one + 1] - offsets[one]
    if length != offsets[other + 1] - offsets[other]:
        return False
    n_different = 0
    for i in range(length):
        left, right = offsets[one] + i, offsets[other] + i
        n_different += (values[left] != values[right]) | (columns[left] != columns[right])
    return n_different == 0
