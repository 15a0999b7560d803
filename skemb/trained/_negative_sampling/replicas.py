"""Private copies of the commonest words' rows, one set for each thread.

Threads that write to the same rows all the time spend it passing cache lines around: between
the dies of one processor, two threads were slower than one. Rarer rows stay shared.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from skemb._native.jit import kernel
from skemb._native.simd import LANES, fma, load, store
from skemb._native.sizes import require_size

_HOT_ROWS = 4096  # for all the threads together
_MIN_HOT_ROWS = 128


def hot_row_count(n_words: int, n_threads: int) -> int:
    """More threads have shorter jobs, in which fewer rows are busy enough to be worth a merge."""
    return min(n_words, max(_MIN_HOT_ROWS, _HOT_ROWS // n_threads)) if n_threads > 1 else 0


def merge_factors(settling: np.ndarray, n_workers: int) -> np.ndarray:
    """How much of each worker's change to keep, if one alone leaves e^-settling of an error.

    A rarely updated row keeps every change. A busy one settles in each copy alone, so the sum
    of the changes would overshoot, and their mean is right.
    """
    settling = np.maximum(settling, 1e-9)
    return (np.expm1(-n_workers * settling) / (n_workers * np.expm1(-settling))).astype(np.float32)


class Replicas:
    """The copies live in spare rows at the end of each matrix, so kernels need not know of them."""

    def __init__(self, matrices: list[np.ndarray], n_hot: int, n_threads: int) -> None:
        self._matrices = matrices
        self._n_hot = n_hot
        self._n_threads = n_threads
        self._first_spare = len(matrices[0]) - n_hot * n_threads
        # The changes of N copies can add up to N times the right step. Twice the step still
        # converges, so two threads are hardly damped. With more, a row is taken to settle sooner,
        # which moves its merge from the sum of the changes towards their mean.
        self._settling_per_step = min(4, n_threads**2 / 16)
        self._free = list(range(n_threads))
        self._lock = threading.Lock()
        self._merged = [[matrix[:n_hot].copy() for matrix in matrices] for _ in self._free]
        for matrix in matrices:
            matrix[self._first_spare :] = np.tile(matrix[:n_hot], (n_threads, 1))

    @contextmanager
    def redirect(self, row_arrays: list[np.ndarray], expected_steps: np.ndarray) -> Iterator[None]:
        """Point the hot rows in `row_arrays` at a private copy, and merge it afterwards.

        `expected_steps` is each hot row's updates meanwhile, times the learning rate.
        """
        if not self._n_hot:
            yield
            return
        require_size("the expected steps", len(expected_steps), self._n_hot)
        copy = self._free.pop()
        first = self._first_spare + copy * self._n_hot
        try:
            for rows in row_arrays:
                _redirect(rows.ravel(), self._n_hot, first)
            yield
            factors = merge_factors(self._settling_per_step * expected_steps, self._n_threads)
            with self._lock:
                for matrix, merged in zip(self._matrices, self._merged[copy], strict=True):
                    _merge(matrix, first, merged, factors)
        finally:
            self._free.append(copy)


@kernel
def _redirect(rows: np.ndarray, n_hot: int, first: int) -> None:
    for i in range(len(rows)):
        rows[i] += first if 0 <= rows[i] < n_hot else 0


@kernel
def _merge(matrix: np.ndarray, first: int, merged: np.ndarray, factors: np.ndarray) -> None:
    """Add a copy's changes to the shared rows, and start the copy again from the result.

    The copy is the n_hot rows of `matrix` from `first` on, and `merged` (n_hot, width) is what
    they held after their last merge.
    """
    for row in range(len(merged)):
        for column in range(0, matrix.shape[1], LANES):
            change = load(matrix, first + row, column) - load(merged, row, column)
            vector = fma(change, factors[row], load(matrix, row, column))
            store(matrix, (row, first + row), column, vector)
            store(merged, row, column, vector)
