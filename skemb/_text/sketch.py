"""Upper bounds on the counts of more words than memory could hold (a count-min sketch)."""

import numpy as np

from skemb._native.jit import kernel
from skemb._native.sizes import require_size

_CELLS_PER_WORD = 4
_MAX_CELLS = 1 << 27  # in each of the two rows


class CountSketch:
    LIMIT = 255

    def __init__(self, n_words: int) -> None:
        self._cells = np.zeros((2, min(_CELLS_PER_WORD * n_words, _MAX_CELLS)), np.uint8)

    def add(self, words: list[str], counts: np.ndarray) -> None:
        require_size("the counts", len(counts), len(words))
        for row, places in zip(self._cells, self._places(words), strict=True):
            _add_up_to(row, places, counts, self.LIMIT)

    def upper_bounds(self, words: list[str]) -> np.ndarray:
        """At least each word's count, or else LIMIT."""
        return np.take_along_axis(self._cells, self._places(words), axis=1).min(axis=0)

    def _places(self, words: list[str]) -> np.ndarray:
        halves = np.fromiter(map(hash, words), np.int64, len(words)).view(np.uint32).reshape(-1, 2)
        return np.ascontiguousarray(halves.T % self._cells.shape[1], np.int64)


@kernel
def _add_up_to(cells: np.ndarray, places: np.ndarray, counts: np.ndarray, limit: int) -> None:
    for i, place in enumerate(places):
        cells[place] = min(cells[place] + counts[i], limit)
