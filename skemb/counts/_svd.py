"""The leading singular vectors of a sparse matrix, by subspace iteration (Halko et al. 2011)."""

from typing import NamedTuple

import numpy as np

from skemb._native.columns import transposed
from skemb._native.rows import Rows, row_blocks
from skemb._native.simd import LINE
from skemb._native.sizes import round_up
from skemb.exceptions import InputError
from skemb.vectors._dense_rows import add_product, multiply_all

_MIN_ITERATIONS, _MAX_ITERATIONS = 5, 30
_CHEAP_WORK = 1.5e8  # multiply-adds; a small matrix gets more iterations, up to this
_NOISE = 1e-6  # of float32 singular values, relative to the largest
_SLAB_ROWS = 1 << 14


class _Slab(NamedTuple):
    """A part of the matrix's longer side, as the two maps between it and the shorter side."""

    to_long: Rows
    to_short: Rows


def slab_slices(rows: Rows) -> list[slice]:
    """Runs of rows whose dense products take little memory, or no more than the columns' do."""
    return row_blocks(rows.offsets, len(rows.values) + 1, max(_SLAB_ROWS, rows.n_columns))


def check_rank(n_components: int, shape: tuple[int, int], sides: tuple[str, str]) -> None:
    if n_components > min(shape):
        raise InputError(
            f"n_components={n_components} is more than {shape[0]:,} {sides[0]} and {shape[1]:,} "
            f"{sides[1]} allow. The largest possible value is {min(shape)}."
        )


def truncated_svd(
    rows: Rows,
    n_components: int,
    sides: tuple[str, str],
    random: np.random.Generator,
    n_jobs: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """The singular values, and the right singular vectors as columns with a positive peak.

    Where the matrix has a lower rank, the remaining values and vectors are zero.
    """
    check_rank(n_components, (rows.n_rows, rows.n_columns), sides)
    is_wide = rows.n_rows <= rows.n_columns
    if is_wide:  # the result has a row for each column, so cutting them would save nothing
        slabs = [_Slab(transposed(rows, n_jobs), rows)]
    else:
        slabs = [_Slab(own, transposed(own, n_jobs)) for own in map(rows.block, slab_slices(rows))]
    n_short = min(rows.n_rows, rows.n_columns)
    n_extra = max(10, n_components // 5)
    width = min(round_up(n_components + n_extra, LINE), n_short)
    work = width * (len(rows.values) + width * (n_short + 20 * width))
    n_iterations = int(np.clip(_CHEAP_WORK / work, _MIN_ITERATIONS, _MAX_ITERATIONS))

    # Only the shorter side is orthonormalised, since that takes the dense arithmetic.
    basis = random.random((n_short, width), np.float32) - np.float32(0.5)
    for _ in range(n_iterations):
        basis = _there_and_back(slabs, basis, n_jobs)
        basis = _orthonormalized(basis)
    basis = _orthonormalized(basis)  # once is only roughly orthogonal
    gram = np.zeros((width, width))
    for slab in slabs:
        image = multiply_all(slab.to_long, basis, n_jobs)
        gram += _gram(image)
    factor = image if is_wide else basis  # it has a row for each column of the matrix
    del slabs, slab, image, basis  # they would add to the peak
    squares, rotation = np.linalg.eigh(gram)
    values = np.sqrt(np.maximum(squares[::-1][:n_components], 0))
    is_real = values > _NOISE * values[0]
    rotation = rotation[:, ::-1][:, :n_components] * is_real
    if is_wide:
        rotation /= np.where(is_real, values, 1)
    vectors = factor @ rotation.astype(np.float32)
    has_negative_peak = vectors.max(axis=0) * (1 + 1e-4) < -vectors.min(axis=0)
    vectors *= np.where(has_negative_peak, np.float32(-1), np.float32(1))
    return (values * is_real).astype(np.float32), vectors


def _there_and_back(slabs: list[_Slab], basis: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """The basis mapped to the longer side and back, one slab at a time. May spoil `basis`."""
    first, *others = slabs
    out = None if others else basis
    total = multiply_all(first.to_short, multiply_all(first.to_long, basis, n_jobs), n_jobs, out)
    for slab in others:
        add_product(slab.to_short, multiply_all(slab.to_long, basis, n_jobs), total, n_jobs)
    return total


def _gram(matrix: np.ndarray) -> np.ndarray:
    blocks = (matrix[start : start + 2048].astype(float) for start in range(0, len(matrix), 2048))
    return sum((block.T @ block for block in blocks), np.zeros((matrix.shape[1],) * 2))


def _orthonormalized(basis: np.ndarray) -> np.ndarray:
    """By the Gram matrix: far faster than QR, and columns that depend on others become zero."""
    squares, rotation = np.linalg.eigh(_gram(basis))
    is_real = squares > 1e-15 * squares[-1]
    scales = is_real / np.sqrt(np.where(is_real, squares, 1))
    return basis @ (rotation * scales).astype(np.float32)
