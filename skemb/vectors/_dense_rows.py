"""Kernels that build document vectors row by row, so that none depends on its batch."""

from typing import NamedTuple

import numpy as np

from skemb._native.jit import inlined, kernel, kernel_family, read_only
from skemb._native.norms import NORM_POWERS, scale_to_unit
from skemb._native.rows import Rows, row_blocks
from skemb._native.simd import LANES, eight_vectors, fma, load, prefetch_to_read, store, zeros
from skemb._native.sizes import require_below, require_size
from skemb._native.threads import run_jobs

NO_VECTOR = read_only(np.empty(0, np.float32))
_AHEAD = np.uint64(12)
_JOB_ENTRIES, _JOB_ROWS = 1 << 17, 1 << 13


class Finish(NamedTuple):
    """Removes a unit direction from a row, subtracts a mean, and normalises by a power.

    The row of an empty document stays zero.
    """

    width: int
    direction: np.ndarray  # empty for none
    mean: np.ndarray  # likewise
    power: int

    @classmethod
    def of(
        cls,
        width: int,
        norm: str | None,
        mean: np.ndarray = NO_VECTOR,
        direction: np.ndarray = NO_VECTOR,
    ) -> Finish:
        require_size("the common direction", len(direction) or width, width)
        require_size("the mean", len(mean) or width, width)
        return cls(width, read_only(direction), read_only(mean), NORM_POWERS[norm])

    def apply_in_place(self, rows: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """`offsets` are the documents', which tell the empty ones."""
        require_size("the documents' vectors", rows.shape, (len(offsets) - 1, self.width))
        _finish_rows(rows, offsets, self.direction, self.mean, self.power)
        return rows


def multiply_all(
    weights: Rows, matrix: np.ndarray, n_jobs: int | None, out: np.ndarray | None = None
) -> np.ndarray:
    if out is None:
        out = np.empty((len(weights.offsets) - 1, matrix.shape[1]), np.float32)
    blocks = row_blocks(weights.offsets, _JOB_ENTRIES, _JOB_ROWS)
    matrix, finish = read_only(matrix), Finish(matrix.shape[1], NO_VECTOR, NO_VECTOR, 0)
    run_jobs(lambda rows: multiply(weights.block(rows), matrix, out[rows], finish), blocks, n_jobs)
    return out


def add_product(weights: Rows, matrix: np.ndarray, out: np.ndarray, n_jobs: int | None) -> None:
    """out += weights @ matrix, without a second array of that size."""

    def add(rows: slice) -> None:
        out[rows] += multiply_all(weights.block(rows), matrix, n_jobs=1)

    run_jobs(add, row_blocks(weights.offsets, _JOB_ENTRIES, _JOB_ROWS), n_jobs)


def add_rows(matrix: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    """``matrix[rows] += values`` for a contiguous matrix, without the copies that numpy makes."""
    require_size("the added rows", values.shape, (len(rows), *matrix.shape[1:]))
    require_below("The added rows' places", rows, len(matrix))
    if values.size:
        tables = matrix.reshape(len(matrix), -1), read_only(values.reshape(len(values), -1))
        _add_rows(matrix.dtype.name)(*tables, rows.astype(np.int64))


@kernel_family
def _add_rows(matrix: np.ndarray, values: np.ndarray, rows: np.ndarray) -> None:
    for i, row in enumerate(rows):
        target, added = matrix[row], values[i]
        for column in range(len(added)):
            target[column] += added[column]


def multiply(weights: Rows, matrix: np.ndarray, out: np.ndarray, finish: Finish) -> None:
    """out = weights @ matrix, which must be read-only so that one compiled form serves."""
    width, direction, mean, power = finish
    require_size("the matrix of vectors", matrix.shape, (weights.n_columns, width))
    require_size("the output", out.shape, (len(weights.offsets) - 1, width))
    _multiply(weights.plain(), matrix, out, direction, mean, power)


@kernel
def _multiply(
    weights: tuple,
    matrix: np.ndarray,
    out: np.ndarray,
    direction: np.ndarray,
    mean: np.ndarray,
    power: int,
) -> None:
    for row in range(len(out)):
        combine_row(weights, row, matrix, out, row)
    _finish_rows(out, weights[2], direction, mean, power)


@inlined
def combine_row(
    weights: tuple, row: int, matrix: np.ndarray, out: np.ndarray, out_row: int
) -> None:
    """out[out_row] = weights[row] @ matrix, where `weights` holds the fields of `Rows`.

    The sums of eight vectors of columns stay in registers while the row's entries go by.
    """
    values, terms, offsets, _ = weights
    entries = range(np.uint64(offsets[row]), np.uint64(offsets[row + 1]))
    width = out.shape[1]
    if width < LANES:  # too narrow for one vector
        for column in range(width):
            total = np.float32(0)
            for entry in entries:
                total += values[entry] * matrix[np.uint32(terms[entry]), column]
            out[out_row, column] = total
        return
    for first in range(0, width, 8 * LANES):
        columns = eight_vectors(first, width - LANES)
        totals = zeros(columns)
        for entry in entries:
            prefetch_to_read(matrix, terms[min(entry + _AHEAD, np.uint64(len(terms) - 1))], columns)
            totals = fma(values[entry], load(matrix, terms[entry], columns), totals)
        store(out, out_row, columns, totals)


@kernel
def _finish_rows(
    rows: np.ndarray, offsets: np.ndarray, direction: np.ndarray, mean: np.ndarray, power: int
) -> None:
    for row in range(len(rows)):
        if offsets[row] == offsets[row + 1]:
            continue
        along = 0.0
        for i in range(len(direction)):
            along += rows[row, i] * direction[i]
        for i in range(len(direction)):
            rows[row, i] -= along * direction[i]
        for i in range(len(mean)):
            rows[row, i] -= mean[i]
        if power:
            scale_to_unit(rows[row], 0, rows.shape[1], power)
