"""Score every document of a segment: for `transform`, and for queries that prune little.

Rare terms add their postings to a row of scores. Then the common ones are added strip by strip,
and a group of queries reads each strip while it is in the cache.
"""

import numpy as np

from skemb._native.jit import borrowed, inlined, kernel_family
from skemb._native.simd import any_above, eight_vectors, fma, load, store, zeros
from skemb.ranking._formulas import Formula, WeightedQueries, damped, damping, finished
from skemb.ranking._postings import STRIP, Lists, document_at, worth_at
from skemb.vectors._top_k import offer_row, score_of

_GROUP_SCORES = 1 << 21
_MAX_GROUP = 32
_TERMS_PER_MEMBER = 4  # a group has one query for so many terms of its mean query


def largest_group(n_documents: int) -> int:
    return min(_MAX_GROUP, max(1, _GROUP_SCORES // max(1, n_documents)))


@inlined
def _group_size(queries: WeightedQueries, chosen: np.ndarray, largest: int) -> int:
    """Long queries gain from reading the strips together.

    Short ones read few strips, and gain more from keeping their own scores in the cache.
    """
    n_terms = 0
    for query in chosen:
        n_terms += queries.offsets[query + 1] - queries.offsets[query]
    return min(largest, max(1, n_terms // max(1, len(chosen)) // _TERMS_PER_MEMBER))


@kernel_family
def sweep(
    arrays: tuple,
    sizes: np.ndarray,
    settings: tuple,
    query_arrays: tuple,
    places: np.ndarray,
    chosen: np.ndarray,
    mask: np.ndarray,
    first_slot: int,
    scores: np.ndarray,
    heaps: np.ndarray,
    out: np.ndarray,
) -> None:
    """For the chosen queries, fill `heaps` (n_queries, k), or if k is 0 `out` (n_queries, n).

    `places` gives the segment's number of each term, or -1. `sizes` is (1, whole strips), and
    `scores` (largest group, whole strips) is zero before and after.
    """
    arrays, query_arrays, scores, heaps = borrowed((arrays, query_arrays, scores, heaps))
    lists, formula, queries = Lists(*arrays), Formula(*settings), WeightedQueries(*query_arrays)
    is_search = heaps.shape[1] > 0
    group_size = _group_size(queries, chosen, len(scores))
    capacity = group_size * len(lists.dense)
    weights, rows = np.empty(capacity, np.float32), np.empty(capacity, np.int32)
    bounds = np.empty(group_size + 1, np.int64)
    is_touched = np.empty((group_size, sizes.shape[1] // STRIP), np.bool_)
    strip_scores = np.empty((1, STRIP), np.float32)
    bounds[0] = 0
    for first in range(0, len(chosen), group_size):
        members = chosen[first : first + group_size]
        for i, query in enumerate(members):
            bounds[i + 1] = bounds[i]
            rare = _add_rare(
                lists, sizes, formula, queries, places, query, scores[i], is_touched[i]
            )
            for entry in range(rare, queries.offsets[query + 1]):
                if places[queries.terms[entry]] >= 0:
                    weights[bounds[i + 1]] = queries.weights[entry]
                    rows[bounds[i + 1]] = lists.dense_rows[places[queries.terms[entry]]]
                    bounds[i + 1] += 1
        for start in range(0, sizes.shape[1], STRIP):
            columns = eight_vectors(start, sizes.shape[1])
            strip_sizes = load(sizes, 0, columns)
            dampings = damping(formula, strip_sizes)
            for i, query in enumerate(members):
                totals = zeros(columns)
                if is_touched[i, start // STRIP]:
                    totals = load(scores, i, columns)
                    store(scores, i, columns, zeros(0))
                elif is_search and bounds[i] == bounds[i + 1]:
                    continue
                for entry in range(bounds[i], bounds[i + 1]):
                    worth = load(lists.dense, rows[entry], columns)
                    totals = fma(weights[entry], damped(formula, worth, dampings), totals)
                totals = finished(formula, totals, queries.sizes[query], strip_sizes)
                if is_search and not any_above(totals, score_of(heaps[query, 0])):
                    continue
                store(strip_scores, 0, eight_vectors(0, STRIP), totals)
                if is_search:
                    _offer_hits(heaps[query], strip_scores[0], mask[start:], first_slot + start)
                else:
                    for place in range(min(STRIP, out.shape[1] - start)):
                        out[query, np.uint64(start + place)] = strip_scores[0, place]


@inlined
def _add_rare(
    lists: Lists,
    sizes: np.ndarray,
    formula: Formula,
    queries: WeightedQueries,
    places: np.ndarray,
    query: int,
    scores: np.ndarray,
    is_touched: np.ndarray,
) -> int:
    """Add the terms up to the last that has no dense row. Returns the entry after it."""
    first, stop = queries.offsets[query], queries.offsets[query + 1]
    while stop > first:
        term = places[queries.terms[stop - 1]]
        if term >= 0 and lists.dense_rows[term] < 0:
            break
        stop -= 1
    for strip in range(len(is_touched)):
        is_touched[strip] = False
    for entry in range(first, stop):
        term, weight = places[queries.terms[entry]], queries.weights[entry]
        if term < 0:
            continue
        for posting in range(lists.offsets[term], lists.offsets[term + 1]):
            document = document_at(lists, posting)
            worth = damped(formula, worth_at(lists, posting), damping(formula, sizes[0, document]))
            scores[document] = fma(weight, worth, scores[document])
            is_touched[document // np.uint32(STRIP)] = True
    return stop


@inlined
def _offer_hits(heap: np.ndarray, scores: np.ndarray, mask: np.ndarray, first_slot: int) -> None:
    """The padding of the last strip scores 0, and so is no hit. `mask` may be empty."""
    for place in range(len(scores)):
        scores[place] = scores[place] if scores[place] else np.float32(-np.inf)
    for place in range(min(len(scores), len(mask))):
        scores[place] = scores[place] if mask[place] else np.float32(-np.inf)
    offer_row(heap, scores, first_slot)
