"""How a score follows from the weights of a query and the counts of a document, in kernels.

A score is `finished` from the sum of weight * `damped(worth)` over the query's terms. Both take
numbers or tiles, and round the same way in each, so every route gives a document the same bits.
"""

from typing import Any, NamedTuple

import numpy as np

from skemb._native.jit import inlined
from skemb._native.simd import add, divide, fma, maximum, select_at_least
from skemb.ranking._searchable import NEARLY_ONE

# What a document's *size* is: nothing, its length, one over its norm, or its distinct terms.
SUM, SATURATED, COSINE, JACCARD = range(4)
SLACK = np.float32(1.0001)  # covers the rounding of a float32 sum


class Formula(NamedTuple):
    kind: int
    least_damping: np.float32 = np.float32(0)  # BM25's k1 * (1 - b)
    damping_per_term: np.float32 = np.float32(0)  # BM25's k1 * b / mean_length

    def peak(self, largest_worth: float) -> float:
        """What a reach must be multiplied by, since a sum has no bound of its own."""
        return largest_worth if self.kind == SUM else 1.0

    def weights(self, worth: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Of postings, as users are shown them."""
        if self.kind == SATURATED:
            return worth / (worth + self.least_damping + self.damping_per_term * sizes)
        return worth * sizes if self.kind == COSINE else worth


class WeightedQueries(NamedTuple):
    """Rows of the terms that the collection holds, the rarest first."""

    weights: np.ndarray
    terms: np.ndarray
    offsets: np.ndarray
    reaches: np.ndarray  # the most that an entry and the later ones of its row can add
    sizes: np.ndarray  # the distinct terms of each row, with the unknown ones


@inlined
def damping(formula: Formula, sizes: Any) -> Any:
    """Above 0, since a dense row divides 0 by it."""
    return maximum(fma(sizes, formula.damping_per_term, formula.least_damping), 1e-30)


@inlined
def damped(formula: Formula, worth: Any, dampings: Any) -> Any:
    return divide(worth, add(worth, dampings)) if formula.kind == SATURATED else worth


@inlined
def finished(formula: Formula, totals: Any, query_size: np.float32, sizes: Any) -> Any:
    if formula.kind == COSINE:
        return maximum(select_at_least(fma(totals, sizes, 0.0), NEARLY_ONE, 1.0), -1.0)
    if formula.kind == JACCARD:
        return divide(totals, maximum(fma(totals, -1.0, add(sizes, query_size)), 1.0))
    return totals


@inlined
def best_possible(
    formula: Formula, total: np.float32, reach: np.float32, query_size: np.float32, size: np.float32
) -> np.float32:
    """Of a document with some total so far, if the other terms add all that they can."""
    if formula.kind == JACCARD:
        shared = min(total + reach, size)
        return SLACK * shared / (query_size + size - shared)
    so_far = total * size if formula.kind == COSINE else total
    return so_far + SLACK * reach + (SLACK - np.float32(1)) * abs(so_far)
