"""Nearest rows of a matrix by cosine, without a normalised copy of it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from skemb.vectors._top_k import SearchResult, best_first, empty_heaps, offer_rows

_QUERY_BLOCK = 1024
_BLOCK_SCORES = 1 << 20


def inverse_norms(matrix: Any) -> np.ndarray:
    """One over each row's length, and 0 for a zero row, so that its cosines are 0."""
    if sparse.issparse(matrix):
        squares = np.asarray(matrix.multiply(matrix).sum(axis=1, dtype=np.float64)).ravel()
    else:
        squares = np.einsum("ij,ij->i", matrix, matrix)
    norms = np.sqrt(squares, dtype=np.float32)
    return np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    return matrix * inverse_norms(matrix)[:, None]


def nearest_rows(queries: np.ndarray, matrix: Any, scales: np.ndarray, k: int) -> SearchResult:
    """The `k` rows nearest to each query. `scales` holds their inverse norms, unless all are 1."""
    heaps = empty_heaps(len(queries), k, matrix.shape[0])
    for first in range(0, len(queries), _QUERY_BLOCK):
        for start, cosines in cosine_blocks(queries[first : first + _QUERY_BLOCK], matrix, scales):
            offer_rows(heaps[first : first + _QUERY_BLOCK], cosines, start)
    return best_first(heaps)


def cosine_blocks(
    queries: np.ndarray, matrix: Any, scales: np.ndarray
) -> Iterator[tuple[int, np.ndarray]]:
    """Runs of the matrix's rows, each with its first row and its cosines with the queries."""
    units, step = unit_rows(queries), max(256, _BLOCK_SCORES // len(queries))
    for start in range(0, matrix.shape[0], step):
        cosines = np.ascontiguousarray(units @ matrix[start : start + step].T)
        if len(scales):
            cosines *= scales[start : start + step]
        yield start, cosines
