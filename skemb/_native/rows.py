"""Sparse matrices as bare arrays, and the way to and from scipy's."""

import copy
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn import get_config

from skemb._native.jit import kernel, read_only
from skemb._native.sizes import require_size
from skemb.exceptions import ShapeError

NO_VALUES, NO_COLUMNS = np.empty(0, np.float32), np.empty(0, np.int32)
_MAX_COLUMNS = 2**31 - 1


class Rows(NamedTuple):
    """The arrays of a CSR matrix, without the cost of building one.

    Whoever makes one vouches that every column is below `n_columns`. A function that hands it to
    a kernel then only has to compare `n_columns` with the size of the other arrays.
    """

    values: np.ndarray  # float32
    columns: np.ndarray  # int32
    offsets: np.ndarray  # int64
    n_columns: int

    @classmethod
    def of(cls, matrix: Any) -> Rows:
        """Read-only views of a scipy matrix, whose indices scipy does not check."""
        matrix = matrix.tocsr()
        return cls.checked(matrix.data, matrix.indices, matrix.indptr, matrix.shape)

    @classmethod
    def over(cls, matrix: Any) -> Rows:
        """Writable arrays of a float32 CSR matrix that is ours, and known to be sound."""
        columns = matrix.indices.astype(np.int32, copy=False)
        offsets = matrix.indptr.astype(np.int64)
        return cls(matrix.data, columns, offsets, matrix.shape[1])

    @classmethod
    def checked(cls, values: Any, columns: Any, offsets: Any, shape: tuple[int, int]) -> Rows:
        """Read-only views of arrays that come from outside."""
        if shape[1] > _MAX_COLUMNS:
            raise ShapeError(
                f"The sparse matrix has {shape[1]:,} columns. Use at most {_MAX_COLUMNS:,}."
            )
        values = read_only(np.ascontiguousarray(values, np.float32))
        columns = read_only(np.ascontiguousarray(columns, np.int32))
        offsets = read_only(np.ascontiguousarray(offsets, np.int64))
        has_sizes = len(offsets) == shape[0] + 1 and offsets[-1] <= min(len(values), len(columns))
        if not (has_sizes and _are_in_range(columns, offsets, shape[1])):
            raise ShapeError(
                f"The indices of a sparse matrix do not fit its shape {shape}. Build it again; "
                "its check_format() tells what is wrong."
            )
        return cls(values[: offsets[-1]], columns[: offsets[-1]], offsets, int(shape[1]))

    @property
    def n_rows(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    def sums(self) -> np.ndarray:
        """Of each row, in float64."""
        return _row_sums(read_only(self.values), read_only(self.offsets))

    def block(self, rows: slice) -> Rows:
        """A view of some rows."""
        if rows.stop - rows.start == len(self.offsets) - 1:
            return self
        offsets = self.offsets[rows.start : rows.stop + 1]
        own = slice(offsets[0], offsets[-1])
        return Rows(self.values[own], self.columns[own], offsets - offsets[0], self.n_columns)

    def take(self, rows: np.ndarray) -> Rows:
        """A copy of the rows at some numbers."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        offsets = np.concatenate([[0], lengths.cumsum()])
        entries = np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(lengths)
        return Rows(self.values[entries], self.columns[entries], offsets, self.n_columns)

    def plain(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
        """As a kernel's argument, a plain tuple is typed far faster than a named one."""
        return self[:]

    def read_only(self) -> Rows:
        """For a kernel that also gets stored arrays, so that one compiled form serves."""
        values, columns, offsets, n_columns = self
        return Rows(read_only(values), read_only(columns), read_only(offsets), n_columns)

    def to_csr(self) -> Any:
        index_type = np.int32 if len(self.values) < 2**31 else np.int64
        matrix = copy.copy(_blank_matrix(csr_type(), len(self.offsets) - 1, self.n_columns))
        matrix.data = self.values
        matrix.indices = self.columns.astype(index_type, copy=False)
        matrix.indptr = self.offsets.astype(index_type)
        return matrix

    def renumber_in_place(self, new_columns: np.ndarray, n_columns: int) -> Rows:
        """Replace each column by `new_columns[column]`, and drop negative ones. Spoils `self`."""
        require_size("the new columns", len(new_columns), self.n_columns)
        values, columns, offsets, _ = self
        size = renumber(columns, offsets, new_columns, NO_COLUMNS, values, True)
        return Rows(values[:size].copy(), columns[:size].copy(), offsets, n_columns)


def check_indices(matrix: Any) -> None:
    """Of a user's matrix, if it is sparse, before scipy's own compiled code follows them."""
    if sparse.issparse(matrix) and matrix.ndim == 2:
        Rows.of(matrix)


@kernel
def _are_in_range(columns: np.ndarray, offsets: np.ndarray, n_columns: int) -> np.bool_:
    n_wrong = np.int64(offsets[0] != 0)
    for row in range(len(offsets) - 1):
        n_wrong += offsets[row] > offsets[row + 1]
    for entry in range(offsets[-1]):
        n_wrong += np.uint32(columns[entry]) >= n_columns  # which a negative one is too
    return n_wrong == 0


@kernel
def _row_sums(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    sums = np.empty(len(offsets) - 1, np.float64)
    for row in range(len(sums)):
        total = 0.0
        for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            total += values[entry]
        sums[row] = total
    return sums


@kernel
def renumber(
    ids: np.ndarray,
    offsets: np.ndarray,
    new_ids: np.ndarray,
    further: np.ndarray,
    values: np.ndarray,
    has_values: bool,
) -> int:
    """Replace each id, and close the gaps of those whose new one is negative. Returns the size.

    `further` goes on where `new_ids` ends, and its last item stands for all higher ids.
    """
    n_kept = start = 0
    for row in range(1, len(offsets)):
        for entry in range(np.uint64(start), np.uint64(offsets[row])):
            old = np.uint32(ids[entry])
            beyond = int(np.int64(old) - len(new_ids))
            new = new_ids[old] if beyond < 0 else further[min(beyond, len(further) - 1)]
            ids[np.uint64(n_kept)] = new  # and if it is negative, the next one overwrites it
            if has_values:
                values[np.uint64(n_kept)] = values[entry]
            n_kept += new >= 0
        start = offsets[row]
        offsets[row] = n_kept
    return n_kept


@lru_cache(maxsize=16)
def _blank_matrix(kind: Any, n_rows: int, n_columns: int) -> Any:
    """To be copied and filled, since scipy's constructor takes as long as a short document does."""
    matrix = kind((n_rows, n_columns), dtype=np.float32)
    matrix.indptr = None  # which the cache need not hold
    return matrix


def csr_type() -> Any:
    wants_array = get_config().get("sparse_interface") == "sparray"
    return sparse.csr_array if wants_array else sparse.csr_matrix


def read_only_matrix(matrix: Any) -> Any:
    """A view of an array, or the very CSR matrix with sorted rows, that cannot be written to."""
    if not sparse.issparse(matrix):
        return read_only(np.asarray(matrix))
    matrix.has_canonical_format = True  # or scipy would try to sort it in place
    for name in ("data", "indices", "indptr"):
        setattr(matrix, name, read_only(getattr(matrix, name)))
    return matrix


def row_blocks(offsets: np.ndarray, n_entries: int, n_rows: int) -> list[slice]:
    """At least one block of rows, each with about `n_entries` entries and at most `n_rows` rows."""
    blocks = []
    first = 0
    total = len(offsets) - 1
    while total - first > 1 and (
        total - first > n_rows or offsets.item(total) - offsets.item(first) > n_entries
    ):
        last = min(int(offsets.searchsorted(offsets[first] + n_entries)), first + n_rows)
        if last == total:
            break
        blocks.append(slice(first, last))
        first = last
    blocks.append(slice(first, total))
    return blocks
