"""Thin sparse vectors out to their largest entries."""

import numpy as np

from skemb._native.jit import kernel
from skemb._native.rows import Rows
from skemb.vectors._top_k import best_first, empty_heaps, offer_row

_BLOCK_ENTRIES = 1 << 18


def strongest_entries(rows: Rows, k: int) -> Rows:
    """The `k` largest entries of each row, still in order. Ties go to the lower column."""
    lengths = rows.lengths
    is_kept = np.repeat(lengths <= k, lengths)
    [long_rows] = (lengths > k).nonzero()
    for block in np.array_split(long_rows, 1 + len(long_rows) * k // _BLOCK_ENTRIES):
        heaps = empty_heaps(len(block), k, rows.n_columns)
        _offer_entries(heaps, rows, block)
        is_kept[best_first(heaps).indices + rows.offsets[block, None]] = True
    offsets = np.concatenate([[0], np.minimum(lengths, k).cumsum()])
    return Rows(rows.values[is_kept], rows.columns[is_kept], offsets, rows.n_columns)


@kernel
def _offer_entries(heaps: np.ndarray, rows: Rows, chosen: np.ndarray) -> None:
    """Offer each chosen row's values to its heap, by their places in the row."""
    for i, row in enumerate(chosen):
        values = rows.values[rows.offsets[row] : rows.offsets[row + 1]]
        offer_row(heaps[i], values, 0)
