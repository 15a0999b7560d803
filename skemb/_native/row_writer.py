"""Collect the blocks of sparse rows that threads make."""

from collections.abc import Callable, Iterable

import numpy as np

from skemb._native.growing import extended
from skemb._native.rows import NO_COLUMNS, NO_VALUES, Rows
from skemb._native.sizes import require_size
from skemb._native.threads import run_jobs

_MOST_RESERVED = 1 << 27  # entries
_GROWTH = 4  # memory that is never touched costs nothing


class RowWriter:
    """Each block is copied at once, so that its memory can serve the next."""

    n_entries = 0
    _only: Rows | None = None  # a single block needs no collecting

    def __init__(self, n_columns: int, capacity: int = 0) -> None:
        """`capacity` is the number of entries to expect. More will fit too."""
        self._n_columns, self._capacity = n_columns, capacity
        self._offsets: list[np.ndarray] = []

    def append(self, block: Rows) -> None:
        require_size("a block's rows", block.n_columns, self._n_columns)
        if self._offsets:
            self._write(block)
        elif self._only is None:
            self._only = block
            self.n_entries = len(block.values)
        else:
            capacity = min(self._capacity, _MOST_RESERVED)
            self._values = np.empty(capacity, np.float32)
            self._columns = np.empty(capacity, np.int32)
            self._offsets = [np.zeros(1, np.int64)]
            self.n_entries = 0
            self._write(self._only)
            self._write(block)
            self._only = None

    def _write(self, block: Rows) -> None:
        start = self.n_entries
        self.n_entries = self.n_entries + len(block.values)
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
            return Rows(NO_VALUES, NO_COLUMNS, np.zeros(1, np.int64), self._n_columns)
        for array in (self._values, self._columns):
            array.resize(self.n_entries, refcheck=False)
        return Rows(self._values, self._columns, np.concatenate(self._offsets), self._n_columns)


def map_rows[Job](
    work: Callable[[Job], Rows],
    jobs: Iterable[Job],
    n_columns: int,
    n_jobs: int | None,
    capacity: int = 0,
) -> Rows:
    """The rows of all the jobs, in order."""
    writer = RowWriter(n_columns, capacity)
    run_jobs(work, jobs, n_jobs, writer.append)
    return writer.finish()
