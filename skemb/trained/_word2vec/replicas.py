"""Private copies of the rows that several jobs of a round touch, merged in a fixed order.

A job trains all its other rows where they are. If every job claims just the rows that it touches,
no two threads ever write to one row, and the result does not depend on their timing.

Without a seed that is not worth its price. Each job then claims the first rows, which are the
busiest, and the threads race for the others. Racing for the busy ones too would be slower than one
thread, since the cores would spend their time passing cache lines around.
"""

import math
from typing import NamedTuple

import numpy as np

from skemb._native.bits import trailing_zeros, without_lowest_bit
from skemb._native.jit import borrowed, inlined, kernel
from skemb._native.simd import (
    LANES,
    LINE,
    fma,
    load,
    prefetch,
    prefetch_to_read,
    store,
    total,
    zeros,
)
from skemb._native.sizes import ceil_div, require_size
from skemb.trained._word2vec.weights import Matrix, Use

_BLOCK = 64  # rows, which have a bit each in one integer
_AHEAD = 8  # rows between the prefetch of one and its use
_BUSY_ROWS, _MIN_BUSY_ROWS = 4096, 128  # for all the threads together, and for each
_ONE = np.uint64(1)


class Replicas(NamedTuple):
    """The copies live in the spare rows of a matrix, so the training kernels need not know of them.

    In a round, all the jobs `claim`; then all `redirect` and train; and then all `merge`. A job has
    a *seat*, which is its row in the last four arrays.
    """

    matrix: np.ndarray
    room: int  # spare rows for each seat
    settling_per_step: float
    has_fixed_claims: bool
    claimed: np.ndarray  # (n_seats, n_blocks): a bit for each row
    copied: np.ndarray  # likewise
    places: np.ndarray  # (n_seats, n_rows): where the seat trains each row
    steps: np.ndarray  # (n_seats, n_rows): of a copied row, the sum of the rates that move it

    @classmethod
    def of(cls, matrix: Matrix, n_seats: int, stiffness: float, is_seeded: bool) -> Replicas:
        n_rows = len(matrix.own)
        require_size("the spare rows", len(matrix.padded) - n_rows, n_seats * matrix.room)
        claimed = np.zeros((n_seats, ceil_div(n_rows, _BLOCK)), np.uint64)
        if not is_seeded:
            n_busy = min(matrix.room, max(_MIN_BUSY_ROWS, _BUSY_ROWS // n_seats))
            for bits in claimed:
                _mark(np.arange(n_busy, dtype=np.int32), bits)
        # The changes of N copies can add up to N times the right step. Twice the step still
        # converges, so two threads are hardly damped. With more, a row is taken to settle sooner,
        # which moves its merge from the sum of the changes towards their mean.
        settling = min(4, max(0.25, n_seats - 1.75)) * stiffness
        places = np.tile(np.arange(n_rows, dtype=np.int32), (n_seats, 1))
        steps = np.zeros(places.shape, np.float32)
        arrays = claimed, np.zeros_like(claimed), places, steps
        return cls(matrix.padded, matrix.room, settling, not is_seeded, *arrays)

    def claim(self, seat: int, use: Use) -> None:
        if not self.has_fixed_claims:
            _mark(use.rows, self.claimed[seat])

    def redirect(self, seat: int, use: Use) -> None:
        """Copy the rows that another job has claimed too, and point `use.rows` at the copies."""
        _redirect(self, seat, *use)

    def merge(self, seat: int) -> None:
        """Each seat merges its share of the blocks."""
        _merge(self, seat)


@kernel
def _mark(rows: np.ndarray, bits: np.ndarray) -> None:
    for block in range(len(bits)):
        bits[block] = 0
    for row in rows:
        bits[np.uint64(row) // np.uint64(_BLOCK)] |= _ONE << (np.uint64(row) % np.uint64(_BLOCK))


@inlined
def _list_rows(bits: np.uint64, block: int, rows: np.ndarray, size: int) -> int:
    """Append the rows whose bits are set to `rows[:size]`, and return the new size."""
    while bits:
        rows[size] = block * _BLOCK + trailing_zeros(bits)
        size += 1
        bits = without_lowest_bit(bits)
    return size


@kernel
def _redirect(replicas: Replicas, seat: int, rows: np.ndarray, steps: np.ndarray) -> None:
    matrix, room, _, _, claimed, copied, all_places, all_steps = borrowed(replicas)
    places, own_steps = all_places[seat], all_steps[seat]
    contested, size = np.empty(room, np.int32), 0
    for block in range(claimed.shape[1]):
        size = _list_rows(copied[seat, block], block, contested, size)
    for row in contested[:size]:  # those of the last round
        places[row] = row

    size = 0
    for block in range(claimed.shape[1]):
        wanted = np.uint64(0)
        for other in range(len(claimed)):
            if other != seat:
                wanted |= claimed[other, block]
        copied[seat, block] = claimed[seat, block] & wanted
        size = _list_rows(copied[seat, block], block, contested, size)
    first = len(places) + seat * room
    for i, row in enumerate(contested[:size]):
        upcoming = min(i + _AHEAD, size - 1)
        for column in range(0, matrix.shape[1], LANES):
            prefetch_to_read(matrix, contested[upcoming], column)
            prefetch(matrix, first + upcoming, column)
            store(matrix, first + i, column, load(matrix, row, column))
        places[row], own_steps[row] = first + i, 0

    for i in range(len(steps)):
        row = np.uint32(rows[i])
        own_steps[row] += steps[i]
        rows[i] = places[row]
    for i in range(np.uint64(len(steps)), np.uint64(len(rows))):
        rows[i] = places[np.uint32(rows[i])]


@kernel
def _merge(replicas: Replicas, seat: int) -> None:
    """Together the changes are to go as far as one copy would have come with all of their steps.

    A rarely updated row thus keeps every change. A busy one settles in each copy alone, so the sum
    of the changes would overshoot, and their mean is right.
    """
    matrix, _, settling_per_step, _, _, copied, places, steps = borrowed(replicas)
    n_seats, n_blocks = copied.shape
    contested, size = np.empty((n_blocks // n_seats + 1) * _BLOCK, np.int32), 0
    for block in range(seat, n_blocks, n_seats):
        bits = np.uint64(0)
        for other in range(n_seats):
            bits |= copied[other, block]
        size = _list_rows(bits, block, contested, size)

    copies = np.empty(n_seats, np.int64)
    for i, row in enumerate(contested[:size]):
        upcoming = contested[min(i + _AHEAD, size - 1)]
        n_copies = 0
        all_settling = settled_apart = 0.0
        for other in range(n_seats):
            for column in range(0, matrix.shape[1], LINE):
                prefetch_to_read(matrix, places[other, upcoming], column)
            if places[other, row] != row:
                copies[n_copies] = places[other, row]
                n_copies += 1
                settling = settling_per_step * steps[other, row] + 1e-6
                all_settling += settling
                settled_apart += _share_settled(settling)
        factor = _share_settled(all_settling) / settled_apart
        if row < _BUSY_ROWS // n_seats and n_copies > 2:
            factor = min(factor, 2 / _agreement(matrix, row, copies[:n_copies]))
        for column in range(0, matrix.shape[1], LANES):
            prefetch(matrix, upcoming, column)
            before, change = load(matrix, row, column), zeros(0)
            for copy in copies[:n_copies]:
                change = change + (load(matrix, copy, column) - before)
            store(matrix, row, column, fma(change, factor, before))


@inlined
def _agreement(matrix: np.ndarray, row: int, copies: np.ndarray) -> float:
    """How many of the copies have made the same change: 1 if their changes are unrelated.

    Copies that agree have probably settled, however few their steps were.
    """
    apart = together = zeros(0)
    for column in range(0, matrix.shape[1], LANES):
        before, summed = load(matrix, row, column), zeros(0)
        for copy in copies:
            change = load(matrix, copy, column) - before
            apart, summed = fma(change, change, apart), summed + change
        together = fma(summed, summed, together)
    return (total(together) + 1e-30) / (total(apart) + 1e-30)


@inlined
def _share_settled(settling: float) -> float:
    return -math.expm1(-settling)
