"""Sum sparse rows in one dense row, and read the result back in order."""

from typing import NamedTuple

import numpy as np

from skemb._native.bits import eight_bytes, trailing_zeros, without_lowest_bit
from skemb._native.jit import borrowed, inlined, kernel
from skemb._native.rows import Rows
from skemb._native.sizes import require_size, round_up

_GROUP = 64  # cells, whose flags make one 64-bit mask
_GATHER_FLAGS = np.uint64(0x0102040810204080)  # times eight bytes of 0 or 1: those as the top bits


class Accumulator(NamedTuple):
    """One dense row, with flags that find its few used cells without a sort or a full scan."""

    sums: np.ndarray
    used: np.ndarray
    used_groups: np.ndarray

    @classmethod
    def empty(cls, n_columns: int) -> Accumulator:
        size = round_up(n_columns, 8 * _GROUP)
        return cls(np.zeros(size), np.zeros(size, np.uint8), np.zeros(size // _GROUP, np.uint8))


@inlined
def accumulate(row: Accumulator, column: int, value: float) -> None:
    cell = np.uint32(column)
    row.sums[cell] += value
    row.used[cell] = row.used_groups[cell // np.uint32(_GROUP)] = 1


@inlined
def _used_cells(used: np.ndarray, group: int) -> np.uint64:
    """A bit for each cell of the group."""
    mask = np.uint64(0)
    for i in range(8):
        flags = eight_bytes(used, _GROUP * group + 8 * i) * _GATHER_FLAGS >> np.uint64(56)
        mask |= flags << np.uint64(8 * i)
    return mask


@inlined
def drain(row: Accumulator, values: np.ndarray, columns: np.ndarray, size: int) -> int:
    """Append the used cells in order after `size` entries, and clear them. Returns the new size."""
    sums, used, used_groups = row
    for first_group in range(0, len(used_groups), 8):
        groups = eight_bytes(used_groups, first_group)  # a byte for each
        while groups:
            group = first_group + (trailing_zeros(groups) >> 3)
            groups = without_lowest_bit(groups)
            used_groups[group] = 0
            cells = _used_cells(used, group)
            while cells:
                cell = np.uint64(_GROUP * group + trailing_zeros(cells))
                cells = without_lowest_bit(cells)
                values[np.uint64(size)] = sums[cell]
                columns[np.uint64(size)] = cell
                sums[cell] = used[cell] = 0
                size += 1
    return size


def multiply_sparse(left: Rows, right: Rows) -> Rows:
    """left @ right, with sorted rows."""
    require_size("the sparse matrix", right.n_rows, left.n_columns)
    n_products = int((right.offsets[left.columns + 1] - right.offsets[left.columns]).sum())
    most = min(n_products, left.n_rows * right.n_columns)
    values, columns = np.empty(most, np.float32), np.empty(most, np.int32)
    offsets = _multiply_sparse(left, right, Accumulator.empty(right.n_columns), values, columns)
    size = offsets[-1]
    return Rows(values[:size].copy(), columns[:size].copy(), offsets, right.n_columns)


@kernel
def _multiply_sparse(
    left: Rows, right: Rows, row: Accumulator, values: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Write the product's entries to `values` and `columns`, and return its offsets."""
    row = borrowed(row)
    offsets = np.empty(len(left.offsets), np.int64)
    offsets[0] = 0
    for i in range(len(offsets) - 1):
        for entry in range(left.offsets[i], left.offsets[i + 1]):
            j, weight = left.columns[entry], left.values[entry]
            for other in range(np.uint64(right.offsets[j]), np.uint64(right.offsets[j + 1])):
                accumulate(row, right.columns[other], weight * right.values[other])
        offsets[i + 1] = drain(row, values, columns, offsets[i])
    return offsets
