"""The leading singular vectors of a sparse matrix, by subspace iteration (Halko et al. 2011)."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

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


class Matrix[Dense](Protocol):
    """A sparse matrix, wherever it is. A `Dense` has a row for each of its rows or columns."""

    shape: tuple[int, int]
    n_entries: int

    def start(self, random: np.random.Generator, width: int) -> Dense:
        """The `random_rows` of the shorter side."""

    def there_and_back(self, basis: Dense) -> Dense:
        """The basis mapped to the longer side and back. May spoil `basis`."""

    def last_pass(self, basis: Dense) -> tuple[np.ndarray, Dense]:
        """The Gram matrix of the basis's image, and whichever of the two is on the columns' side.

        It frees what the iteration has needed, which would add to the peak.
        """

    def map(self, dense: Dense, function: Callable[[np.ndarray], np.ndarray]) -> Dense:
        """`function` of each block of rows."""

    def reduce(
        self, dense: Dense, function: Callable[[np.ndarray], np.ndarray], merge: np.ufunc
    ) -> np.ndarray:
        """The same, with the results merged into one."""

    def scale(self, dense: Dense, factors: np.ndarray) -> Dense:
        """Each column times its factor. May spoil `dense`."""


def check_rank(n_components: int, shape: tuple[int, int], sides: tuple[str, str]) -> None:
    if n_components > min(shape):
        raise InputError(
            f"n_components={n_components} is more than {shape[0]:,} {sides[0]} and {shape[1]:,} "
            f"{sides[1]} allow. The largest possible value is {min(shape)}."
        )


def is_wide(shape: tuple[int, int]) -> bool:
    return shape[0] <= shape[1]


def truncated_svd(
    rows: Rows,
    n_components: int,
    sides: tuple[str, str],
    random: np.random.Generator,
    n_jobs: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """`decompose` for rows on this machine."""
    return decompose(LocalMatrix(rows, n_jobs), n_components, sides, random)


def decompose[Dense](
    matrix: Matrix[Dense], n_components: int, sides: tuple[str, str], random: np.random.Generator
) -> tuple[np.ndarray, Dense]:
    """The singular values, and the right singular vectors as columns with a positive peak.

    Where the matrix has a lower rank, the remaining values and vectors are zero.
    """
    check_rank(n_components, matrix.shape, sides)
    n_short = min(matrix.shape)
    n_extra = max(10, n_components // 5)
    width = min(round_up(n_components + n_extra, LINE), n_short)
    work = width * (matrix.n_entries + width * (n_short + 20 * width))
    n_iterations = int(np.clip(_CHEAP_WORK / work, _MIN_ITERATIONS, _MAX_ITERATIONS))

    # Only the shorter side is orthonormalised, since that takes the dense arithmetic.
    basis = matrix.start(random, width)
    for _ in range(n_iterations):
        basis = matrix.there_and_back(basis)
        basis = _orthonormalized(matrix, basis)
    basis = _orthonormalized(matrix, basis)  # once is only roughly orthogonal
    gram, factor = matrix.last_pass(basis)
    del basis  # it would add to the peak
    squares, rotation = np.linalg.eigh(gram)
    values = np.sqrt(np.maximum(squares[::-1][:n_components], 0))
    is_real = values > _NOISE * values[0]
    rotation = rotation[:, ::-1][:, :n_components] * is_real
    if is_wide(matrix.shape):
        rotation /= np.where(is_real, values, 1)
    vectors = _rotated(matrix, factor, rotation)
    above, below = matrix.reduce(vectors, _peaks, np.maximum)
    signs = np.where(above * (1 + 1e-4) < below, np.float32(-1), np.float32(1))
    return (values * is_real).astype(np.float32), matrix.scale(vectors, signs)


def _orthonormalized[Dense](matrix: Matrix[Dense], basis: Dense) -> Dense:
    """By the Gram matrix: far faster than QR, and columns that depend on others become zero."""
    squares, rotation = np.linalg.eigh(matrix.reduce(basis, gram_of, np.add))
    is_real = squares > 1e-15 * squares[-1]
    scales = is_real / np.sqrt(np.where(is_real, squares, 1))
    return _rotated(matrix, basis, rotation * scales)


def _rotated[Dense](matrix: Matrix[Dense], dense: Dense, rotation: np.ndarray) -> Dense:
    single = rotation.astype(np.float32)
    return matrix.map(dense, lambda block: block @ single)


def _peaks(block: np.ndarray) -> np.ndarray:
    """How far each column reaches above zero, and how far below."""
    return np.array([block.max(axis=0, initial=0), -block.min(axis=0, initial=0)])


def gram_of(dense: np.ndarray) -> np.ndarray:
    blocks = (dense[start : start + 2048].astype(float) for start in range(0, len(dense), 2048))
    return sum((block.T @ block for block in blocks), np.zeros((dense.shape[1],) * 2))


def random_rows(random: np.random.Generator, n_rows: int, width: int) -> np.ndarray:
    return random.random((n_rows, width), np.float32) - np.float32(0.5)


class Slab(NamedTuple):
    """A part of the matrix's longer side, as the two maps between it and the shorter side."""

    to_long: Rows
    to_short: Rows


def slab_slices(rows: Rows) -> list[slice]:
    """Runs of rows whose dense products take little memory, or no more than the columns' do."""
    return row_blocks(rows.offsets, len(rows.values) + 1, max(_SLAB_ROWS, rows.n_columns))


def slabs_of(rows: Rows, shape: tuple[int, int], n_jobs: int | None) -> list[Slab]:
    """Of some or all of the rows of a matrix with that shape."""
    if is_wide(shape):  # the result has a row for each column, so cutting them would save nothing
        return [Slab(transposed(rows, n_jobs), rows)]
    return [Slab(own, transposed(own, n_jobs)) for own in map(rows.block, slab_slices(rows))]


def through_slabs(slabs: list[Slab], basis: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """The basis mapped to the longer side and back, one slab at a time. May spoil `basis`."""
    first, *others = slabs
    out = None if others else basis
    total = multiply_all(first.to_short, multiply_all(first.to_long, basis, n_jobs), n_jobs, out)
    for slab in others:
        add_product(slab.to_short, multiply_all(slab.to_long, basis, n_jobs), total, n_jobs)
    return total


def gram_of_image(slabs: list[Slab], basis: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """The image is the basis on the longer side, of which only a slab exists at a time."""
    grams = (gram_of(multiply_all(slab.to_long, basis, n_jobs)) for slab in slabs)
    return sum(grams, np.zeros((basis.shape[1],) * 2))


class LocalMatrix:
    """A `Matrix` on this machine, whose `Dense` is one array."""

    def __init__(self, rows: Rows, n_jobs: int | None) -> None:
        self.shape, self.n_entries = (rows.n_rows, rows.n_columns), len(rows.values)
        self._slabs, self._n_jobs = slabs_of(rows, self.shape, n_jobs), n_jobs

    def start(self, random: np.random.Generator, width: int) -> np.ndarray:
        return random_rows(random, min(self.shape), width)

    def there_and_back(self, basis: np.ndarray) -> np.ndarray:
        return through_slabs(self._slabs, basis, self._n_jobs)

    def last_pass(self, basis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slabs, self._slabs = self._slabs, []
        if not is_wide(self.shape):
            return gram_of_image(slabs, basis, self._n_jobs), basis
        image = multiply_all(slabs[0].to_long, basis, self._n_jobs)
        return gram_of(image), image

    def map(self, dense: np.ndarray, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        return function(dense)

    def reduce(
        self, dense: np.ndarray, function: Callable[[np.ndarray], np.ndarray], merge: np.ufunc
    ) -> np.ndarray:
        return function(dense)

    def scale(self, dense: np.ndarray, factors: np.ndarray) -> np.ndarray:
        return np.multiply(dense, factors, out=dense)
