"""The one inverted index: all scores of a query, or its exact top k.

Rare terms add their postings to a row of scores. Common terms are stored densely, in tiles of
documents, with the largest weight in each tile. A search skips a tile when its scores so far,
plus the most that the common terms could add, cannot beat the k-th best (as in block MaxScore).
"""

from typing import Any, NamedTuple

import numpy as np

from skemb._native.jit import borrowed, inlined, kernel, read_only
from skemb._native.padding import padded_zeros
from skemb._native.rows import Rows, row_blocks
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
from skemb._native.threads import run_jobs
from skemb.vectors._top_k import SearchResult, best_first, empty_heaps, offer_row, score_of

_TILE = 8 * LANES
_COMMON_SHARE = 1 / 12  # of the documents; from here on SIMD beats the postings
_GROUP_SCORES = 1 << 21  # queries share each tile while it is in the cache
_MAX_GROUP = 32
_SHORT_QUERY = 16  # terms
_SHORT_COMMON_SHARE = 0.3  # fewer common terms give a tighter bound, so that tiles are skipped
_SLACK = np.float32(1.0001)  # covers the rounding of a float32 sum
NO_SIZES = read_only(np.empty(0, np.float32))


class _Arrays(NamedTuple):
    postings: Rows  # a row for each term
    common_rows: np.ndarray  # of each term within a tile, or -1
    tiles: np.ndarray  # (n_tiles * n_common, _TILE)
    peaks: np.ndarray  # (n_common, n_tiles)
    sizes: np.ndarray  # (n_tiles, _TILE) for Jaccard scores, and otherwise empty
    n_documents: int


class InvertedIndex:
    """Scores are dot products, or with the sizes of both sides Jaccard coefficients."""

    def __init__(self, postings: Any, sizes: np.ndarray = NO_SIZES) -> None:
        """`postings` is a CSR matrix of terms by documents, with sorted rows."""
        rows, self.n_documents = Rows.of(postings), postings.shape[1]
        n_tiles = -(-self.n_documents // _TILE)
        common = np.flatnonzero(rows.lengths >= max(LANES, _COMMON_SHARE * self.n_documents))
        common_rows = np.full(rows.n_rows, -1, np.int32)
        common_rows[common] = np.arange(len(common))
        tiles = padded_zeros(n_tiles * len(common), _TILE)
        peaks = np.zeros((len(common), n_tiles), np.float32)
        _fill_tiles(rows, common, tiles, peaks)
        padded_sizes = padded_zeros(n_tiles if len(sizes) else 0, _TILE)
        padded_sizes.ravel()[: len(sizes)] = sizes
        # numba types a plain tuple far faster than a named one.
        self._arrays = *rows, common_rows, tiles, peaks, padded_sizes, self.n_documents
        self._largest_group = min(_MAX_GROUP, max(1, _GROUP_SCORES // self.n_documents))
        self._spare_scores: list[np.ndarray] = []

    def scores(self, queries: Rows, sizes: np.ndarray, n_jobs: int | None) -> np.ndarray:
        out = np.empty((queries.n_rows, self.n_documents), np.float32)
        self._run(queries, sizes, np.empty((queries.n_rows, 0), np.int64), out, n_jobs)
        return out

    def search(self, queries: Rows, sizes: np.ndarray, k: int, n_jobs: int | None) -> SearchResult:
        heaps = empty_heaps(queries.n_rows, k, self.n_documents)
        self._run(queries, sizes, heaps, np.empty((queries.n_rows, 0), np.float32), n_jobs)
        return best_first(heaps)

    def _run(
        self,
        queries: Rows,
        sizes: np.ndarray,
        heaps: np.ndarray,
        out: np.ndarray,
        n_jobs: int | None,
    ) -> None:
        largest_group = self._largest_group

        def work(rows: slice) -> None:
            # The kernel leaves its scores at zero, so their memory need not be cleared again.
            try:
                scores = self._spare_scores.pop()
            except IndexError:
                scores = padded_zeros(largest_group, -(-self.n_documents // _TILE) * _TILE)
            part = queries.part(rows).for_kernel()
            _score_queries(
                self._arrays, part, read_only(sizes[rows]), scores, heaps[rows], out[rows]
            )
            self._spare_scores.append(scores)

        run_jobs(work, row_blocks(queries.offsets, 128 * largest_group, 4 * largest_group), n_jobs)


@kernel
def _fill_tiles(postings: Rows, common: np.ndarray, tiles: np.ndarray, peaks: np.ndarray) -> None:
    for row, term in enumerate(common):
        for entry in range(postings.offsets[term], postings.offsets[term + 1]):
            tile, place = divmod(np.uint64(postings.columns[entry]), np.uint64(_TILE))
            tiles[np.int64(tile) * len(common) + row, place] = postings.values[entry]
            peaks[row, tile] = max(peaks[row, tile], abs(postings.values[entry]))


@kernel
def _score_queries(
    arrays: tuple,
    query_arrays: tuple,
    sizes: np.ndarray,
    scores: np.ndarray,
    heaps: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill either the heaps or `out`, whichever has columns."""
    arrays, query_arrays, scores, heaps = borrowed((arrays, query_arrays, scores, heaps))
    index, queries = _Arrays(Rows(*arrays[:3]), *arrays[3:]), Rows(*query_arrays)
    (n_common, n_tiles), n_terms = index.peaks.shape, len(queries.values)
    # Short queries read few tiles, and gain more from keeping their scores in the cache.
    scores = scores[: max(1, n_terms // max(1, len(heaps)) // 4)]
    common = Rows(
        np.empty(n_terms, np.float32),
        np.empty(n_terms, np.int32),
        np.empty(len(scores) + 1, np.int64),
    )
    bounds = np.empty((len(scores), n_tiles), np.float32)
    touched = np.empty((len(scores), n_tiles), np.bool_)
    finished = np.empty((1, _TILE), np.float32)
    columns, is_search = eight_vectors(0, _TILE), heaps.shape[1] > 0
    for first in range(0, len(heaps), len(scores)):
        n_queries = min(len(scores), len(heaps) - first)
        common.offsets[0] = 0
        for i in range(n_queries):
            _start_query(index, queries, first + i, i, scores, touched, bounds, common)
        for tile in range(n_tiles):
            start, in_row = tile * _TILE, eight_vectors(tile * _TILE, scores.shape[1])
            n_real = min(_TILE, index.n_documents - start)
            for i in range(n_queries):
                query, totals = first + i, zeros(columns)
                worst = score_of(heaps[query, 0]) if is_search else np.float32(-np.inf)
                # A Jaccard coefficient is at most the shared terms over the query's terms.
                needed = worst * max(sizes[query], np.float32(1)) if len(sizes) else worst
                if touched[i, tile]:
                    totals = load(scores, i, in_row)
                    store(scores, i, in_row, zeros(0))
                    if not any_above(
                        fma(totals, _SLACK, bounds[i, tile]), needed - abs(needed) * (_SLACK - 1)
                    ):
                        continue
                elif bounds[i, tile] <= needed:
                    continue
                for entry in range(common.offsets[i], common.offsets[i + 1]):
                    weights = load(index.tiles, tile * n_common + common.columns[entry], columns)
                    totals = fma(common.values[entry], weights, totals)
                if len(sizes):
                    totals = _jaccard(totals, sizes[query], load(index.sizes, tile, columns))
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
    postings, size = index.postings, common.offsets[i]
    is_short = queries.offsets[query + 1] - queries.offsets[query] <= _SHORT_QUERY
    fewest = is_short * _SHORT_COMMON_SHARE * index.n_documents
    for tile in range(bounds.shape[1]):
        bounds[i, tile], touched[i, tile] = 0, False
    for entry in range(queries.offsets[query], queries.offsets[query + 1]):
        term, weight = queries.columns[entry], queries.values[entry]
        row = index.common_rows[term]
        if row >= 0 and postings.offsets[term + 1] - postings.offsets[term] >= fewest:
            common.values[size], common.columns[size] = weight, row
            size += 1
            for tile in range(bounds.shape[1]):
                bounds[i, tile] += abs(weight) * _SLACK * index.peaks[row, tile]
        else:
            for posting in range(
                np.uint64(postings.offsets[term]), np.uint64(postings.offsets[term + 1])
            ):
                document = np.uint32(postings.columns[posting])
                scores[i, document] += weight * postings.values[posting]
                touched[i, document // np.uint32(_TILE)] = True
    common.offsets[i + 1] = size


@inlined
def _jaccard(shared: Tile, query_size: np.float32, document_sizes: Tile) -> Tile:
    either = fma(shared, -1.0, add(document_sizes, query_size))
    return divide(shared, maximum(either, 1.0))
