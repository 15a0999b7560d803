"""Count, sum and gather the columns of sparse rows."""

import numpy as np

from skemb._native.jit import kernel, read_only
from skemb._native.rows import Rows, row_blocks
from skemb._native.sizes import require_size
from skemb._native.threads import map_jobs, run_jobs, thread_count

_THREAD_ENTRIES = 1 << 18  # fewer are not worth another thread


def count_ids(ids: np.ndarray, n_ids: int) -> np.ndarray:
    """np.bincount, without its copy of the ids as int64. All must be below `n_ids`."""
    counts = np.zeros(n_ids, np.int64)
    _count_ids(read_only(ids), counts)
    return counts


@kernel
def _count_ids(ids: np.ndarray, counts: np.ndarray) -> None:
    for number in ids:
        counts[np.uint32(number)] += 1


def add_column_sums(rows: Rows, sums: np.ndarray) -> None:
    require_size("the column sums", len(sums), rows.n_columns)
    _add_column_sums(rows, sums)


@kernel
def _add_column_sums(rows: Rows, sums: np.ndarray) -> None:
    for entry in range(len(rows.values)):
        sums[np.uint32(rows.columns[entry])] += rows.values[entry]


def transposed(rows: Rows, n_jobs: int | None) -> Rows:
    """With sorted rows. Each thread takes a block of rows, and has its own place in each column."""
    rows, n_entries = rows.read_only(), len(rows.values)
    most_threads = 1 + n_entries // max(_THREAD_ENTRIES, 4 * rows.n_columns)
    n_threads = min(thread_count(n_jobs), most_threads)
    blocks = row_blocks(rows.offsets, n_entries // n_threads + 1, rows.n_rows)
    sizes = np.array(
        map_jobs(lambda block: count_ids(rows.block(block).columns, rows.n_columns), blocks, n_jobs)
    )
    offsets = np.concatenate([[0], np.cumsum(sizes.sum(axis=0))])
    cursors = np.cumsum(sizes, axis=0) - sizes + offsets[:-1]
    out = Rows(np.empty(n_entries, np.float32), np.empty(n_entries, np.int32), offsets, rows.n_rows)

    def scatter(i: int) -> None:
        _scatter(rows, blocks[i].start, blocks[i].stop, cursors[i], out)

    run_jobs(scatter, range(len(blocks)), n_jobs)
    return out


@kernel
def _scatter(rows: Rows, first: int, last: int, cursors: np.ndarray, out: Rows) -> None:
    """Copy rows[first:last] to `out`. `cursors` holds the next free entry of each of its rows."""
    for row in range(first, last):
        for entry in range(np.uint64(rows.offsets[row]), np.uint64(rows.offsets[row + 1])):
            column = np.uint32(rows.columns[entry])
            place = np.uint64(cursors[column])
            out.values[place] = rows.values[entry]
            out.columns[place] = row
            cursors[column] += 1
