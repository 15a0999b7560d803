"""Score every document of a segment: for `transform`, and for most searches.

It goes through *windows* of documents whose scores stay in the cache. There a query's rare terms
add their postings, and its common ones are added strip by strip. A search passes over a strip
unless, in one of its lanes, the best score so far and the peaks of the common terms could beat
the k-th best. A lane of a strip is eight documents, so that this bound is tight.
"""

from typing import NamedTuple

import numpy as np

from skemb._native.jit import borrowed, inlined, kernel_family
from skemb._native.padding import padded_zeros
from skemb._native.rows import NO_VALUES
from skemb._native.simd import (
    LANES,
    LINE,
    any_above,
    fma,
    lane_maxima,
    load,
    maximum,
    prefetch_to_read,
    store,
    zeros,
)
from skemb._native.sizes import round_up
from skemb.ranking._sparse.formulas import SLACK, WeightedQueries, finished, impact, needed_total
from skemb.ranking._sparse.postings import STRIP, Lists, document_at, strip_at, worth_at
from skemb.vectors._top_k import offer_row, score_of

_WINDOW = 1 << 14
_CLEARED_PER_POSTING = 12  # scores that vectors clear in the time that one posting takes
_NARROW_SHARE = 1 / 8
_FIRST, _NEXT, _STOP, _ROW = range(4)


class Workspace(NamedTuple):
    """It lists those terms of the chosen queries that the segment holds."""

    scores: np.ndarray  # (1, a window and then one finished strip); zero between queries
    bounds: np.ndarray  # (1, LANES for each strip of a window): what no total there exceeds
    promising: np.ndarray  # the strips of a window that may hold a hit
    weights: np.ndarray
    cursors: np.ndarray  # for each term: its postings in the window, its end, its dense row
    ranges: np.ndarray  # for each query: its first term, its first common one, and its end
    lanes: np.ndarray  # as `first_bounds` gives them

    @classmethod
    def of(
        cls, queries: WeightedQueries, chosen: np.ndarray, lanes: np.ndarray, n_documents: int
    ) -> Workspace:
        n_terms = queries.offsets.item(chosen[-1] + 1) - queries.offsets.item(chosen[0])
        n_strips = min(_WINDOW, round_up(n_documents, STRIP)) // STRIP
        return cls(
            padded_zeros(1, (n_strips + 1) * STRIP),
            np.empty((1, n_strips * LANES), np.float32),
            np.empty(n_strips, np.int64),
            np.empty(n_terms, np.float32),
            np.empty((n_terms, 4), np.int64),
            np.empty((len(chosen), 3), np.int64),
            lanes,
        )


def first_bounds(listed: np.ndarray, n_documents: int) -> np.ndarray:
    """For a narrow filter, -inf in each lane without an allowed document, and else 0.

    Otherwise empty, since testing each posting against a wide filter costs more than it saves.
    """
    if not 0 < len(listed) < _NARROW_SHARE * n_documents:
        return NO_VALUES
    lanes = np.full(round_up(n_documents, STRIP) // STRIP * LANES, -np.inf, np.float32)
    lanes[listed // STRIP * LANES + listed % LANES] = 0
    return lanes


@kernel_family
def sweep(
    arrays: tuple,
    sizes: np.ndarray,
    formula: int,
    query_arrays: tuple,
    places: np.ndarray,
    peaks: np.ndarray,
    workspace: tuple,
    chosen: np.ndarray,
    floors: np.ndarray,
    mask: np.ndarray,
    first_slot: int,
    heaps: np.ndarray,
    out: np.ndarray,
) -> None:
    """For the `chosen` queries in order, fill `heaps` (n_queries, k), or if k is 0 `out`.

    `sizes` is (1, whole strips), and `peaks` (n_common, n_strips * LANES). `places` gives the
    segment's number of each term, or -1. A chosen query's k-th best is known to exceed its floor.
    """
    arrays, sizes, query_arrays, workspace = borrowed((arrays, sizes, query_arrays, workspace))
    peaks, mask, heaps = borrowed((peaks, mask, heaps))
    lists, queries, space = Lists(*arrays), WeightedQueries(*query_arrays), Workspace(*workspace)
    is_search, spare = heaps.shape[1] > 0, space.scores.shape[1] - STRIP
    _list_terms(lists, queries, places, chosen, space)
    for window in range(0, sizes.shape[1], _WINDOW):
        n_strips = min(_WINDOW, sizes.shape[1] - window) // STRIP
        for i, query in enumerate(chosen):
            rare = range(space.ranges[i, 0], space.ranges[i, 1])
            common = range(np.uint64(space.ranges[i, 1]), np.uint64(space.ranges[i, 2]))
            _add_rare(lists, sizes[0], formula, rare, mask, window, space)
            worst = max(floors[i], score_of(heaps[query, 0])) if is_search else floors[i]
            needed = needed_total(formula, worst, queries.sizes[query])
            for strip in _promising(common, peaks, window // STRIP, n_strips, needed, space):
                if not any_above(load(space.bounds, 0, strip * LANES), needed):  # which has risen
                    continue
                start = window + strip * STRIP
                totals = load(space.scores, 0, strip_at(strip * STRIP))
                own_sizes = load(sizes, 0, strip_at(start))
                for term in common:
                    worth = load(lists.dense, space.cursors[term, _ROW], strip_at(start))
                    totals = fma(space.weights[term], impact(formula, worth, own_sizes), totals)
                totals = finished(formula, totals, queries.sizes[query], own_sizes)
                if not any_above(lane_maxima(totals), worst):
                    continue
                store(space.scores, 0, strip_at(spare), totals)
                scores = space.scores[0, spare:]
                if is_search:
                    _offer_hits(heaps[query], scores, mask[start:], first_slot + start)
                    worst = max(worst, score_of(heaps[query, 0]))
                    needed = needed_total(formula, worst, queries.sizes[query])
                else:
                    for place in range(min(STRIP, out.shape[1] - start)):
                        out[query, np.uint64(start + place)] = scores[place]
            _clear(lists, rare, window, n_strips, space)


@inlined
def _list_terms(
    lists: Lists, queries: WeightedQueries, places: np.ndarray, chosen: np.ndarray, space: Workspace
) -> None:
    """A term counts as common only if the later ones are too, which keeps the order of a sum."""
    n_terms = 0
    for i, query in enumerate(chosen):
        space.ranges[i, 0] = space.ranges[i, 1] = n_terms
        for entry in range(queries.offsets[query], queries.offsets[query + 1]):
            term = places[queries.terms[entry]]
            if term >= 0:
                space.weights[n_terms] = queries.weights[entry]
                space.cursors[n_terms, _NEXT] = lists.offsets[term]
                space.cursors[n_terms, _STOP] = lists.offsets[term + 1]
                space.cursors[n_terms, _ROW] = lists.dense_rows[term]
                n_terms += 1
                if lists.dense_rows[term] < 0:
                    space.ranges[i, 1] = n_terms
        space.ranges[i, 2] = n_terms


@inlined
def _add_rare(
    lists: Lists,
    sizes: np.ndarray,
    formula: int,
    terms: range,
    mask: np.ndarray,
    window: int,
    space: Workspace,
) -> None:
    """Add the window's postings to the scores, and note the best of each lane in the bounds."""
    scores, bounds = space.scores[0], space.bounds[0]
    is_narrow, lanes = len(space.lanes) > 0, space.lanes[window // STRIP * LANES :]
    for i in range(min(len(bounds), len(lanes)) if is_narrow else len(bounds)):
        bounds[i] = lanes[i] if is_narrow else 0
    for term in terms:
        cursor, weight = space.cursors[term], space.weights[term]
        entry, stop = cursor[_NEXT], cursor[_STOP]
        while entry < stop:
            document = document_at(lists, entry)
            place = np.uint64(document - window)
            if place >= _WINDOW:
                break
            if not is_narrow or mask[document]:
                own = impact(formula, worth_at(lists, entry), sizes[document])
                total = scores[place] = fma(weight, own, scores[place])
                lane = place // np.uint64(STRIP) * np.uint64(LANES) + place % np.uint64(LANES)
                bounds[lane] = maximum(bounds[lane], total)
            entry += 1
        cursor[_FIRST], cursor[_NEXT] = cursor[_NEXT], entry
        for ahead in range(entry, 2 * entry - cursor[_FIRST] + LINE, LINE):  # the next window's
            prefetch_to_read(lists.entries[None], 0, ahead)


@inlined
def _promising(
    common: range, peaks: np.ndarray, first: int, n: int, needed: np.float32, space: Workspace
) -> np.ndarray:
    """Add the common terms' peaks to the bounds of `n` strips. Returns those that may pass."""
    for term in common:
        weight = SLACK * abs(space.weights[term])
        own = peaks[space.cursors[term, _ROW], first * LANES :]
        for lane in range(np.uint64(n * LANES)):
            space.bounds[0, lane] += weight * own[lane]
    n_promising = 0
    for strip in range(n):  # without a branch, which could not be predicted
        space.promising[np.uint64(n_promising)] = strip
        n_promising += any_above(load(space.bounds, 0, strip * LANES), needed)
    return space.promising[:n_promising]


@inlined
def _clear(lists: Lists, terms: range, window: int, n_strips: int, space: Workspace) -> None:
    n_postings = 0
    for term in terms:
        n_postings += space.cursors[term, _NEXT] - space.cursors[term, _FIRST]
    if _CLEARED_PER_POSTING * n_postings > n_strips * STRIP:
        for strip in range(n_strips):
            store(space.scores, 0, strip_at(strip * STRIP), zeros(0))
        return
    for term in terms:
        for entry in range(space.cursors[term, _FIRST], space.cursors[term, _NEXT]):
            space.scores[0, np.uint64(document_at(lists, entry) - window)] = 0


@inlined
def _offer_hits(heap: np.ndarray, scores: np.ndarray, mask: np.ndarray, first_slot: int) -> None:
    """The padding of the last strip scores 0, and so is no hit. `mask` may be empty."""
    for place in range(len(scores)):
        scores[place] = scores[place] if scores[place] else np.float32(-np.inf)
    for place in range(min(len(scores), len(mask))):
        scores[place] = scores[place] if mask[place] else np.float32(-np.inf)
    offer_row(heap, scores, first_slot)
