"""Nearest rows of a matrix by cosine, without a normalised copy of it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from skemb._native.norms import unit_rows
from skemb.results import SearchResult
from skemb.vectors._top_k import best_first, empty_heaps, offer_rows

_QUERY_BLOCK = 1024
_BLOCK_SCORES = 1 << 20


def nearest_rows(
    queries: np.ndarray, matrix: Any, scales: np.ndarray | None, k: int
) -> SearchResult:
    """The `k` rows nearest to each query. `scales` holds their inverse norms, unless all are 1."""
    heaps = empty_heaps(len(queries), k, matrix.shape[0])
    for first in range(0, len(queries), _QUERY_BLOCK):
        for start, cosines in cosine_blocks(queries[first : first + _QUERY_BLOCK], matrix, scales):
            offer_rows(heaps[first : first + _QUERY_BLOCK], cosines, start)
    return best_first(heaps)


def cosine_blocks(
    queries: np.ndarray, matrix: Any, scales: np.ndarray | None
) -> Iterator[tuple[int, np.ndarray]]:
    """Blocks of the matrix's rows, each with its first row and its cosines with the queries."""
    units = unit_rows(queries)
    step = max(256, _BLOCK_SCORES // len(queries))
    for start in range(0, matrix.shape[0], step):
        cosines = np.ascontiguousarray(units @ matrix[start : start + step].T)
        if scales is not None:
            cosines *= scales[start : start + step]
        yield start, cosines
