"""How a score follows from the weights of a query and the counts of a document, in kernels.

A score is `finished` from the sum of weight * `impact` over the query's terms. Both take numbers
or tiles, and round the same way in each, so every route gives a document the same bits.
"""

from typing import Any, NamedTuple

import numpy as np

from skemb._native.jit import inlined
from skemb._native.simd import add, divide, fma, maximum, select_at_least
from skemb.ranking._searchable import NEARLY_ONE

# The formulas. In them, a document's *size* is unused, BM25's damping, one over its norm, and the
# number of its distinct terms.
SUM, SATURATED, COSINE, JACCARD = range(4)
SLACK = np.float32(1.0001)  # covers the rounding of a float32 sum


class WeightedQueries(NamedTuple):
    """Rows of the terms that the collection holds, the rarest first."""

    weights: np.ndarray
    terms: np.ndarray
    offsets: np.ndarray
    norms: np.ndarray  # for a cosine, of the unit row from each entry on; otherwise infinite
    sizes: np.ndarray  # the distinct terms of each row, with the unknown ones


@inlined
def impact(formula: int, worth: Any, sizes: Any) -> Any:
    if formula == SATURATED:
        return divide(worth, add(worth, sizes))
    return fma(worth, sizes, 0.0) if formula == COSINE else worth


@inlined
def finished(formula: int, totals: Any, query_size: np.float32, sizes: Any) -> Any:
    if formula == COSINE:
        return maximum(select_at_least(totals, NEARLY_ONE, 1.0), -1.0)
    if formula == JACCARD:
        return divide(totals, maximum(fma(totals, -1.0, add(sizes, query_size)), 1.0))
    return totals


@inlined
def needed_total(formula: int, score: np.float32, query_size: np.float32) -> np.float32:
    """No document with a lower total reaches the score, whatever its size."""
    total = score * query_size if formula == JACCARD and score > 0 else score
    return total / SLACK if total > 0 else total * SLACK
