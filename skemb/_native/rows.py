"""Sparse matrices as bare arrays, and building them one sorted row at a time."""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn import get_config

from skemb._native.bits import eight_bytes, trailing_zeros
from skemb._native.growing import extended
from skemb._native.jit import borrowed, inlined, kernel, read_only
from skemb._native.threads import Job, run_jobs, thread_count

NO_VALUES, NO_COLUMNS = np.empty(0, np.float32), np.empty(0, np.int32)
_MOST_RESERVED = 1 << 27  # entries
_GROWTH = 4  # memory that is never touched costs nothing


class Rows(NamedTuple):
    """The arrays of a CSR matrix, without the cost of building one."""

    values: np.ndarray
    columns: np.ndarray  # int32
    offsets: np.ndarray  # int64

    @classmethod
    def of(cls, matrix: Any) -> "Rows":
        """Read-only views of a CSR matrix, or of the transpose of a CSC one."""
        values, columns = np.asarray(matrix.data, np.float32), np.asarray(matrix.indices, np.int32)
        return cls(read_only(values), read_only(columns), read_only(matrix.indptr.astype(np.int64)))

    @property
    def n_rows(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    def part(self, rows: slice) -> "Rows":
        if rows.stop - rows.start == len(self.offsets) - 1:
            return self
        offsets = self.offsets[rows.start : rows.stop + 1]
        entries = slice(offsets[0], offsets[-1])
        return Rows(self.values[entries], self.columns[entries], offsets - offsets[0])

    def for_kernel(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Read-only, so that one compiled form serves, and plain, which numba types faster."""
        return read_only(self.values), read_only(self.columns), read_only(self.offsets)

    def to_csr(self, n_columns: int) -> Any:
        index_type = np.int32 if len(self.values) < 2**31 else np.int64
        matrix = object.__new__(kind := csr_type())
        vars(matrix).update(
            _csr_attributes(kind, len(self.offsets) - 1, n_columns),
            data=self.values,
            indices=self.columns.astype(index_type, copy=False),
            indptr=self.offsets.astype(index_type),
        )
        return matrix

    def renumbered(self, new_columns: np.ndarray) -> "Rows":
        """Replace each column by `new_columns[column]`, and drop negative ones. Spoils `self`."""
        size = renumber(*self, new_columns, NO_COLUMNS)
        return Rows(self.values[:size].copy(), self.columns[:size].copy(), self.offsets)


@kernel
def renumber(
    values: np.ndarray,
    columns: np.ndarray,
    offsets: np.ndarray,
    new_columns: np.ndarray,
    further: np.ndarray,
) -> int:
    """Replace each column, and drop the entries whose new one is negative. Returns the new size.

    `further` goes on where `new_columns` ends, and its last item stands for all higher columns.
    `values` may be empty.
    """
    n_kept = start = 0
    for row in range(1, len(offsets)):
        for entry in range(np.uint64(start), np.uint64(offsets[row])):
            old = np.uint32(columns[entry])
            beyond = int(np.int64(old) - len(new_columns))
            column = new_columns[old] if beyond < 0 else further[min(beyond, len(further) - 1)]
            columns[np.uint64(n_kept)] = column
            if len(values):
                values[np.uint64(n_kept)] = values[entry]
            n_kept += column >= 0
        offsets[row], start = n_kept, offsets[row]
    return n_kept


@lru_cache(maxsize=16)
def _csr_attributes(kind: Any, n_rows: int, n_columns: int) -> dict[str, Any]:
    """Of a blank matrix: scipy's constructor takes longer than a short document does."""
    return vars(kind((n_rows, n_columns), dtype=np.float32)) | {"indptr": None}


def csr_type() -> Any:
    wants_array = get_config().get("sparse_interface") == "sparray"
    return sparse.csr_array if wants_array else sparse.csr_matrix


def row_blocks(offsets: np.ndarray, n_entries: int, n_rows: int) -> list[slice]:
    """At least one run of rows, each with about `n_entries` entries and at most `n_rows` rows."""
    blocks, first, total = [], 0, len(offsets) - 1
    while offsets.item(total) - offsets.item(first) > n_entries or total - first > n_rows:
        last = min(int(offsets.searchsorted(offsets[first] + n_entries)), first + n_rows)
        if last == total:
            break
        blocks.append(slice(first, last))
        first = last
    blocks.append(slice(first, total))
    return blocks


class RowWriter:
    """Collects blocks of rows. Each is copied at once, so that its memory can serve the next."""

    n_entries = 0
    _only: Rows | None = None  # a single block needs no collecting

    def __init__(self, capacity: int = 0) -> None:
        self.capacity = capacity  # the entries to expect; more will fit too
        self._offsets: list[np.ndarray] = []

    def append(self, block: Rows) -> None:
        if self._offsets:
            self._write(block)
        elif self._only is None:
            self._only, self.n_entries = block, len(block.values)
        else:
            self._values = np.empty(min(self.capacity, _MOST_RESERVED), np.float32)
            self._columns = np.empty(min(self.capacity, _MOST_RESERVED), np.int32)
            self._offsets, self.n_entries = [np.zeros(1, np.int64)], 0
            self._write(self._only)
            self._write(block)
            self._only = None

    def _write(self, block: Rows) -> None:
        start, self.n_entries = self.n_entries, self.n_entries + len(block.values)
        if self.n_entries > len(self._values):
            self._values = extended(self._values[:start], _GROWTH * self.n_entries)
            self._columns = extended(self._columns[:start], _GROWTH * self.n_entries)
        self._values[start : self.n_entries] = block.values
        self._columns[start : self.n_entries] = block.columns
        self._offsets.append(block.offsets[1:] + start)

    def finish(self) -> Rows:
        if self._only is not None:
            return self._only
        if not self._offsets:
            return Rows(NO_VALUES, NO_COLUMNS, np.zeros(1, np.int64))
        for array in (self._values, self._columns):
            array.resize(self.n_entries, refcheck=False)
        return Rows(self._values, self._columns, np.concatenate(self._offsets))


def map_rows(
    work: Callable[[Job], Rows], jobs: Iterable[Job], n_jobs: int | None, capacity: int = 0
) -> Rows:
    """The rows of all the jobs, in order."""
    writer = RowWriter(capacity)
    run_jobs(work, jobs, n_jobs, writer.append)
    return writer.finish()


def normalized(rows: Rows, norm: str | None) -> Rows:
    """Scale each row to unit length, in place."""
    if norm is not None:
        _normalize(rows.values, read_only(rows.offsets), norm == "l2")
    return rows


@kernel
def _normalize(values: np.ndarray, offsets: np.ndarray, is_euclidean: bool) -> None:
    for row in range(len(offsets) - 1):
        entries, size = range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])), 0.0
        for entry in entries:
            size += np.float64(values[entry]) ** 2 if is_euclidean else abs(values[entry])
        if size > 0:
            scale = 1 / (math.sqrt(size) if is_euclidean else size)
            for entry in entries:
                values[entry] *= scale


class Accumulator(NamedTuple):
    """One dense row, with flags that find its few used cells without a sort or a full scan."""

    sums: np.ndarray
    used: np.ndarray
    used_blocks: np.ndarray  # of 64 cells

    @classmethod
    def empty(cls, n_columns: int) -> "Accumulator":
        size = -(-n_columns // 512) * 512
        return cls(np.zeros(size), np.zeros(size, np.uint8), np.zeros(size // 64, np.uint8))


@inlined
def accumulate(row: Accumulator, column: int, value: float) -> None:
    cell = np.uint32(column)
    row.sums[cell] += value
    row.used[cell] = row.used_blocks[cell >> np.uint32(6)] = 1


@inlined
def drain(row: Accumulator, values: np.ndarray, columns: np.ndarray, size: int) -> int:
    """Append the used cells in order after `size` entries, and clear them. Returns the new size."""
    sums, used, used_blocks = row
    for first_block in range(0, len(used_blocks), 8):
        blocks = eight_bytes(used_blocks, first_block)
        while blocks:
            block = first_block + (trailing_zeros(blocks) >> 3)
            blocks &= blocks - np.uint64(1)
            used_blocks[block], cells = 0, np.uint64(0)
            for i in range(8):  # the product gathers eight flags into one byte
                flags = eight_bytes(used, 64 * block + 8 * i) * np.uint64(0x0102040810204080)
                cells |= flags >> np.uint64(56) << np.uint64(8 * i)
            while cells:
                cell = np.uint64(64 * block + trailing_zeros(cells))
                cells &= cells - np.uint64(1)
                values[np.uint64(size)], columns[np.uint64(size)] = sums[cell], cell
                sums[cell] = used[cell] = 0
                size += 1
    return size


def multiply_sparse(left: Rows, right: Rows, n_columns: int) -> Rows:
    """left @ right, with sorted rows."""
    n_products = int((right.offsets[left.columns + 1] - right.offsets[left.columns]).sum())
    most = min(n_products, left.n_rows * n_columns)
    values, columns = np.empty(most, np.float32), np.empty(most, np.int32)
    offsets = _multiply_sparse(left, right, Accumulator.empty(n_columns), values, columns)
    return Rows(values[: offsets[-1]].copy(), columns[: offsets[-1]].copy(), offsets)


@kernel
def _multiply_sparse(
    left: Rows, right: Rows, row: Accumulator, values: np.ndarray, columns: np.ndarray
) -> np.ndarray:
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


def transposed(rows: Rows, n_columns: int, n_jobs: int | None) -> Rows:
    """With sorted rows. Each thread takes a run of rows, and has its own place in each column."""
    n_parts = min(thread_count(n_jobs), 1 + len(rows.values) // max(1 << 18, 4 * n_columns))
    parts = row_blocks(rows.offsets, len(rows.values) // n_parts + 1, rows.n_rows)
    rows, cursors = Rows(*map(read_only, rows)), np.zeros((len(parts), n_columns), np.int64)
    run_jobs(
        lambda i: count_values(rows.part(parts[i]).columns, cursors[i]), range(len(parts)), n_jobs
    )
    offsets = np.concatenate([[0], np.cumsum(cursors.sum(axis=0))])
    cursors = np.cumsum(cursors, axis=0) - cursors + offsets[:-1]
    out = Rows(
        np.empty(len(rows.values), np.float32), np.empty(len(rows.values), np.int32), offsets
    )
    run_jobs(
        lambda i: _scatter(rows, parts[i].start, parts[i].stop, cursors[i], out),
        range(len(parts)),
        n_jobs,
    )
    return out


def count_values(values: np.ndarray, counts: np.ndarray) -> None:
    """np.bincount, without its copy of the values as int64."""
    _count_values(read_only(values), counts)


@kernel
def _count_values(values: np.ndarray, counts: np.ndarray) -> None:
    for value in values:
        counts[np.uint32(value)] += 1


@kernel
def add_column_sums(rows: Rows, sums: np.ndarray) -> None:
    for entry in range(len(rows.values)):
        sums[np.uint32(rows.columns[entry])] += rows.values[entry]


@kernel
def _scatter(rows: Rows, first: int, last: int, cursors: np.ndarray, out: Rows) -> None:
    for row in range(first, last):
        for entry in range(np.uint64(rows.offsets[row]), np.uint64(rows.offsets[row + 1])):
            column = np.uint32(rows.columns[entry])
            place = np.uint64(cursors[column])
            out.values[place], out.columns[place] = rows.values[entry], row
            cursors[column] += 1
