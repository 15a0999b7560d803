"""The rare entries of sparse rows, and an index of them.

Columns are sorted into *levels*, from rare to common. An entry's *rest* is the length of its row
without the lower levels, and a row's *prefix* holds the entries whose rest is still large. For
Jaccard, every value counts as one over the root of the row's size.

An entry is packed into one integer: 1 - rest, then the size of its value, and then its column or,
in the index, its row. The rest is in units of 1 / N_RESTS and the value in units of 1 / ONE. Both
are rounded up.
"""

import math
from typing import NamedTuple

import numpy as np

from skemb._native.jit import inlined, kernel, read_only
from skemb._native.rows import Rows, row_blocks
from skemb._native.sizes import require_size
from skemb._native.threads import map_jobs
from skemb.ranking._searchable import Vectors

UNIT_BITS = 14
ONE = 1 << UNIT_BITS
N_RESTS = 1 << 9
_N_LEVELS = 256
_UNSHARED = 0  # the level of the columns that no pair has in common
_CANCELLATION = 1e-9  # more than a sum of squares can lose as they are taken off again
_JOB_ENTRIES = 1 << 18


class Lists(NamedTuple):
    entries: np.ndarray  # int64
    offsets: np.ndarray  # int64

    def block(self, rows: slice) -> Lists:
        offsets = self.offsets[rows.start : rows.stop + 1]
        return Lists(self.entries[offsets[0] : offsets[-1]], offsets - offsets[0])


@inlined
def rest_of(entry: int) -> int:
    return N_RESTS - (entry >> 48)


@inlined
def weight_of(entry: int) -> int:
    return (entry >> 32) & 0xFFFF


@inlined
def number_of(entry: int) -> np.uint32:
    return np.uint32(entry & 0xFFFFFFFF)


@inlined
def first_below(rest: int) -> int:
    """The lowest packed entry that has a smaller rest."""
    return (N_RESTS - rest + 1) << 48


def levels_of(frequencies: np.ndarray) -> np.ndarray:
    """Each level gets a like share of the entries. Unshared columns must have the frequency 0."""
    n_columns = np.bincount(frequencies, minlength=1)
    n_entries = np.cumsum(n_columns * np.arange(len(n_columns)))
    levels = np.ceil(n_entries / max(n_entries[-1], 1) * (_N_LEVELS - 1))
    return levels.astype(np.uint8)[frequencies]


def prefixes(
    vectors: Vectors, chosen: np.ndarray, levels: np.ndarray, least_rest: float, n_jobs: int | None
) -> Lists:
    """Of the chosen rows, in their order."""
    rows, sizes = vectors.rows.read_only(), read_only(vectors.sizes)
    require_size("the levels", len(levels), rows.n_columns)
    ends = np.concatenate([[0], np.cumsum(rows.offsets[chosen + 1] - rows.offsets[chosen])])
    lengths = np.zeros(len(ends), np.int64)

    def cut(block: slice) -> np.ndarray:
        entries = np.empty(ends[block.stop] - ends[block.start], np.int64)
        size = _cut(rows, sizes, chosen[block], levels, least_rest, entries, lengths[1:][block])
        return entries[:size].copy()

    blocks = map_jobs(cut, row_blocks(ends, _JOB_ENTRIES, len(chosen)), n_jobs)
    return Lists(np.concatenate(blocks), np.cumsum(lengths))


@kernel
def _cut(
    rows: Rows,
    sizes: np.ndarray,
    chosen: np.ndarray,
    levels: np.ndarray,
    least_rest: float,
    entries: np.ndarray,
    lengths: np.ndarray,
) -> int:
    """Write the prefixes to `entries`, and their `lengths`. Sums by level spare a sort."""
    values, columns, offsets, _ = rows
    squares = np.zeros(_N_LEVELS)
    n_written = 0
    for place, row in enumerate(chosen):
        own = range(np.uint64(offsets[row]), np.uint64(offsets[row + 1]))
        scale = 1 / math.sqrt(max(sizes[row], 1)) if len(sizes) else 1.0
        total = _CANCELLATION
        for entry in own:
            square = (values[entry] * scale) ** 2
            squares[levels[np.uint32(columns[entry])]] += square
            total += square
        total -= squares[_UNSHARED]
        n_levels = 0
        while n_levels < _N_LEVELS - 1 and total >= least_rest**2:
            n_levels += 1
            square = squares[np.uint64(n_levels)]
            squares[np.uint64(n_levels)] = total  # from here on, the square of the level's rest
            total -= square
        first = n_written
        for entry in own:
            entries[np.uint64(n_written)] = entry  # which the next one may overwrite
            n_written += int(np.uint8(levels[np.uint32(columns[entry])] - 1) < n_levels)
        for i in range(np.uint64(first), np.uint64(n_written)):
            kept = np.uint64(entries[i])
            column = np.uint32(columns[kept])
            rest = min(int(math.sqrt(squares[levels[column]]) * N_RESTS) + 1, N_RESTS)
            weight = min(int(abs(values[kept]) * scale * ONE) + 1, ONE)
            entries[i] = (N_RESTS - rest) << 48 | weight << 32 | column
        lengths[place] = n_written - first
        for level in range(_N_LEVELS):
            squares[level] = 0
    return n_written


def inverted(rows: Lists, n_columns: int) -> Lists:
    """For each column, its rows from the largest rest down."""
    index = Lists(np.empty_like(rows.entries), np.zeros(n_columns + 1, np.int64))
    owners = np.empty(len(rows.entries), np.int32)
    _invert(rows, np.zeros(N_RESTS + 2, np.int64), np.empty_like(rows.entries), owners, index)
    return index


@kernel
def _invert(
    rows: Lists, cursors: np.ndarray, by_rest: np.ndarray, owners: np.ndarray, index: Lists
) -> None:
    """Two counting sorts: by rising rest, and then by column, where lists fill from their ends.

    `cursors` and the offsets of `index` are zero before.
    """
    postings, starts = index
    for entry in rows.entries:
        cursors[np.uint64(rest_of(entry) + 1)] += 1
        starts[number_of(entry)] += 1
    for rest in range(1, len(cursors)):
        cursors[rest] += cursors[rest - 1]
    for column in range(1, len(starts)):
        starts[column] += starts[column - 1]
    for row in range(len(rows.offsets) - 1):
        for i in range(np.uint64(rows.offsets[row]), np.uint64(rows.offsets[row + 1])):
            step = np.uint64(rest_of(rows.entries[i]))
            place = np.uint64(cursors[step])
            by_rest[place], owners[place] = rows.entries[i], row
            cursors[step] += 1
    for i in range(len(by_rest)):
        column = number_of(by_rest[i])
        starts[column] -= 1
        postings[np.uint64(starts[column])] = by_rest[i] - column + owners[i]
