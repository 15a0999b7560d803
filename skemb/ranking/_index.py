"""The one inverted index: all scores of a query, or its exact top k.

Rare terms add their postings to a row of scores. Common terms are stored densely, in *strips* of
documents, with the largest weight in each strip. A search skips a strip when its scores so far,
plus the most that the common terms could add, cannot beat the k-th best (as in block MaxScore).
"""

from typing import NamedTuple

import numpy as np

from skemb._native.jit import borrowed, inlined, kernel
from skemb._native.padding import padded_zeros
from skemb._native.rows import NO_VALUES, Rows, row_blocks
from skemb._native.simd import (
    LANES,
    Tile,
    add,
    any_above,
    divide,
    eight_vectors,
    fma,
    load,
    maximum,
    store,
    zeros,
)
from skemb._native.sizes import ceil_div, require_size
from skemb._native.threads import run_jobs
from skemb.results import SearchResult
from skemb.vectors._top_k import best_first, empty_heaps, offer_row, score_of

_STRIP = 8 * LANES  # documents, whose scores fill one tile of vectors
_COMMON_SHARE = 1 / 12  # of the documents; from here on SIMD beats the postings
_GROUP_SCORES = 1 << 21  # a group of queries reads each strip while it is in the cache
_MAX_GROUP = 32
_TERMS_PER_MEMBER = 4  # a group has one query for so many terms of its mean query
_SHORT_QUERY = 16  # terms
_SHORT_COMMON_SHARE = 0.3  # fewer common terms give a tighter bound, so that strips are skipped
_SLACK = np.float32(1.0001)  # covers the rounding of a float32 sum


class Queries(NamedTuple):
    weights: Rows
    sizes: np.ndarray | None = None  # for Jaccard scores: of each query's set of terms


class _Arrays(NamedTuple):
    postings: Rows  # (n_terms, n_documents)
    common_rows: np.ndarray  # of each term within a strip, or -1
    strips: np.ndarray  # (n_strips * n_common, _STRIP)
    peaks: np.ndarray  # (n_common, n_strips)
    is_jaccard: bool
    sizes: np.ndarray  # (n_strips, _STRIP), for Jaccard scores


class InvertedIndex:
    """Scores are dot products, or with the sizes of both sides Jaccard coefficients."""

    def __init__(self, postings: Rows, sizes: np.ndarray | None = None) -> None:
        """`postings` has a sorted row for each term, and a column for each document."""
        self.postings = postings = postings.read_only()
        n_documents = postings.n_columns
        self._is_jaccard = sizes is not None
        self._n_strips = n_strips = ceil_div(n_documents, _STRIP)
        common = np.flatnonzero(postings.lengths >= max(LANES, _COMMON_SHARE * n_documents))
        common_rows = np.full(postings.n_rows, -1, np.int32)
        common_rows[common] = np.arange(len(common))
        strips = padded_zeros(n_strips * len(common), _STRIP)
        peaks = np.zeros((len(common), n_strips), np.float32)
        _fill_strips(postings, common, strips, peaks)
        padded_sizes = padded_zeros(n_strips if self._is_jaccard else 0, _STRIP)
        if sizes is not None:
            require_size("the documents' sizes", len(sizes), n_documents)
            padded_sizes.ravel()[:n_documents] = sizes
        self._arrays = *postings, common_rows, strips, peaks, self._is_jaccard, padded_sizes
        self._largest_group = min(_MAX_GROUP, max(1, _GROUP_SCORES // n_documents))
        self._spare_scores: list[np.ndarray] = []

    def scores(self, queries: Queries, n_jobs: int | None) -> np.ndarray:
        n_queries = queries.weights.n_rows
        out = np.empty((n_queries, self.postings.n_columns), np.float32)
        self._run(queries, False, np.empty((n_queries, 0), np.int64), out, n_jobs)
        return out

    def search(self, queries: Queries, k: int, n_jobs: int | None) -> SearchResult:
        n_queries = queries.weights.n_rows
        heaps = empty_heaps(n_queries, k, self.postings.n_columns)
        self._run(queries, True, heaps, np.empty((n_queries, 0), np.float32), n_jobs)
        return best_first(heaps)

    def _run(
        self,
        queries: Queries,
        is_search: bool,
        heaps: np.ndarray,
        out: np.ndarray,
        n_jobs: int | None,
    ) -> None:
        weights, largest_group = queries.weights, self._largest_group
        sizes = NO_VALUES if queries.sizes is None else queries.sizes
        require_size("the queries' rows", weights.n_columns, len(self.postings.offsets) - 1)
        if self._is_jaccard:
            require_size("the queries' sizes", len(sizes), weights.n_rows)

        def work(rows: slice) -> None:
            # The kernel leaves its scores at zero, so their memory need not be cleared again.
            try:
                scores = self._spare_scores.pop()
            except IndexError:
                scores = padded_zeros(largest_group, self._n_strips * _STRIP)
            block = weights.block(rows).plain()
            _score(self._arrays, block, sizes[rows], scores, is_search, heaps[rows], out[rows])
            self._spare_scores.append(scores)

        run_jobs(work, row_blocks(weights.offsets, 128 * largest_group, 4 * largest_group), n_jobs)


@kernel
def _fill_strips(postings: Rows, common: np.ndarray, strips: np.ndarray, peaks: np.ndarray) -> None:
    for row, term in enumerate(common):
        for entry in range(postings.offsets[term], postings.offsets[term + 1]):
            strip, place = divmod(np.uint64(postings.columns[entry]), np.uint64(_STRIP))
            strips[np.int64(strip) * len(common) + row, place] = postings.values[entry]
            peaks[row, strip] = max(peaks[row, strip], abs(postings.values[entry]))


@inlined
def _group_size(n_terms: int, n_queries: int, largest: int) -> int:
    """Long queries gain from reading the strips together.

    Short ones read few strips, and gain more from keeping their own scores in the cache.
    """
    mean_length = n_terms // max(1, n_queries)
    return min(largest, max(1, mean_length // _TERMS_PER_MEMBER))


@kernel
def _score(
    arrays: tuple,
    query_arrays: tuple,
    sizes: np.ndarray,
    scores: np.ndarray,
    is_search: bool,
    heaps: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `heaps` (n_queries, k) for a search, and otherwise `out` (n_queries, n_documents).

    `scores` (largest group, n_strips * _STRIP) is zero before and after. Each group of queries
    first adds its rare terms there, and then goes through the strips to add its common ones.
    """
    arrays, query_arrays, scores, heaps = borrowed((arrays, query_arrays, scores, heaps))
    index = _Arrays(Rows(*arrays[:4]), *arrays[4:])
    queries = Rows(*query_arrays)
    n_common, n_strips = index.peaks.shape
    n_terms = len(queries.values)
    n_queries = len(queries.offsets) - 1
    group_size = _group_size(n_terms, n_queries, len(scores))
    common = Rows(
        np.empty(n_terms, np.float32),
        np.empty(n_terms, np.int32),
        np.empty(group_size + 1, np.int64),
        n_common,
    )
    bounds = np.empty((group_size, n_strips), np.float32)
    touched = np.empty((group_size, n_strips), np.bool_)
    finished = np.empty((1, _STRIP), np.float32)
    columns = eight_vectors(0, _STRIP)
    for first in range(0, n_queries, group_size):
        n_members = min(group_size, n_queries - first)
        common.offsets[0] = 0
        for i in range(n_members):
            _start_query(index, queries, first + i, i, scores, touched, bounds, common)
        for strip in range(n_strips):
            start = strip * _STRIP
            in_row = eight_vectors(start, scores.shape[1])
            n_real = min(_STRIP, index.postings.n_columns - start)
            for i in range(n_members):
                query = first + i
                totals = zeros(columns)
                worst = needed = score_of(heaps[query, 0]) if is_search else np.float32(-np.inf)
                if index.is_jaccard:  # which is at most the shared terms over the query's terms
                    needed = worst * max(sizes[query], np.float32(1))
                if touched[i, strip]:
                    totals = load(scores, i, in_row)
                    store(scores, i, in_row, zeros(0))
                    best_possible = fma(totals, _SLACK, bounds[i, strip])
                    if not any_above(best_possible, needed - abs(needed) * (_SLACK - 1)):
                        continue
                elif bounds[i, strip] <= needed:
                    continue
                for entry in range(common.offsets[i], common.offsets[i + 1]):
                    weights = load(index.strips, strip * n_common + common.columns[entry], columns)
                    totals = fma(common.values[entry], weights, totals)
                if index.is_jaccard:
                    totals = _jaccard(totals, sizes[query], load(index.sizes, strip, columns))
                if any_above(totals, worst):
                    store(finished, 0, columns, totals)
                    if is_search:
                        offer_row(heaps[query], finished[0, :n_real], start)
                    else:
                        for place in range(n_real):
                            out[query, np.uint64(start + place)] = finished[0, place]


@inlined
def _start_query(
    index: _Arrays,
    queries: Rows,
    query: int,
    i: int,
    scores: np.ndarray,
    touched: np.ndarray,
    bounds: np.ndarray,
    common: Rows,
) -> None:
    """Add the rare terms to row i of the scores, and list and bound the common ones."""
    postings = index.postings
    size = common.offsets[i]
    is_short = queries.offsets[query + 1] - queries.offsets[query] <= _SHORT_QUERY
    fewest = _SHORT_COMMON_SHARE * postings.n_columns if is_short else 0.0
    for strip in range(bounds.shape[1]):
        bounds[i, strip], touched[i, strip] = 0, False
    for entry in range(queries.offsets[query], queries.offsets[query + 1]):
        term, weight = queries.columns[entry], queries.values[entry]
        row = index.common_rows[term]
        start = postings.offsets[term]
        stop = postings.offsets[term + 1]
        if row >= 0 and stop - start >= fewest:
            common.values[size], common.columns[size] = weight, row
            size += 1
            for strip in range(bounds.shape[1]):
                bounds[i, strip] += abs(weight) * _SLACK * index.peaks[row, strip]
        else:
            for posting in range(np.uint64(start), np.uint64(stop)):
                document = np.uint32(postings.columns[posting])
                scores[i, document] += weight * postings.values[posting]
                touched[i, document // np.uint32(_STRIP)] = True
    common.offsets[i + 1] = size


@inlined
def _jaccard(shared: Tile, query_size: np.float32, document_sizes: Tile) -> Tile:
    either = fma(shared, -1.0, add(document_sizes, query_size))
    return divide(shared, maximum(either, 1.0))
