"""The exact best documents of a segment from few of its postings (MaxScore, term by term).

Each term in turn *leads*, the rarest first: its documents are the candidates, and the later terms
are looked up for them. A candidate is dropped as soon as those terms cannot lift it to the k-th
best score, and the search ends when they cannot do so on their own. A short list of allowed
documents takes the place of all further leads.

That pays for rare words, a high `min_score` or a narrow `among`. Other queries go to a sweep.
"""

from typing import NamedTuple

import numpy as np

from skemb._native.jit import borrowed, inlined, kernel_family
from skemb._native.simd import fma
from skemb.ranking._segments import Allowed
from skemb.ranking._sparse.formulas import SLACK, WeightedQueries, finished, impact, needed_total
from skemb.ranking._sparse.postings import Lists, document_at, worth_at
from skemb.vectors._top_k import offer, score_of

_CHUNK = 256  # candidates, whose lookups overlap
_INFINITY = np.float32(np.inf)
# Rough costs in nanoseconds. A candidate is seldom looked up in more than a few rare terms.
_SWEEP, _SWEPT_DOCUMENT, _SWEPT_POSTING, _SWEPT_DENSE_VALUE = 5000, 0.03, 1.2, 0.02
_LEADING_POSTING, _DENSE_LOOKUP, _SEARCHED_LOOKUP = 0.7, 1.0, 12.0
_TRIAL_SHARE = 0.1  # of a sweep's cost, spent in the hope that the k-th best rises enough


class _Candidates(NamedTuple):
    documents: np.ndarray  # in order
    totals: np.ndarray
    sizes: np.ndarray
    entries: np.ndarray  # where a lookup ended
    worth: np.ndarray  # what it found there, or 0


class _Query(NamedTuple):
    """Its terms that the segment holds."""

    terms: np.ndarray
    weights: np.ndarray
    reaches: np.ndarray  # the most that a term and the later ones can add; ends in a 0
    lookups: np.ndarray  # what it costs to look a candidate up in those; ends in a 0
    size: np.float32


@kernel_family
def probe(
    arrays: tuple,
    sizes: np.ndarray,
    formula: int,
    query_arrays: tuple,
    places: np.ndarray,
    peaks: np.ndarray,
    first_row: int,
    stop_row: int,
    mask: np.ndarray,
    listed: np.ndarray,
    first_slot: int,
    heaps: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Fill `heaps` (n_queries, k) for a range of rows.

    `places` gives the segment's number of each term, or -1. Returns the rows that a sweep serves
    better, and for each a score that its k-th best will exceed.
    """
    arrays, sizes, query_arrays, heaps = borrowed((arrays, sizes, query_arrays, heaps))
    lists, queries = Lists(*arrays), WeightedQueries(*query_arrays)
    allowed = Allowed(*borrowed((mask, listed)))
    numbers = np.empty((3, _CHUNK), np.float32)
    documents, entries = np.empty(_CHUNK, np.uint32), np.empty(_CHUNK, np.uint64)
    found = _Candidates(documents, numbers[0], numbers[1], entries, numbers[2])
    most_terms = queries.offsets[stop_row] - queries.offsets[first_row]
    terms, values = np.empty(most_terms, np.int64), np.empty((3, most_terms + 1), np.float32)
    heap = np.empty(heaps.shape[1], np.int64)
    left, n_left = np.empty(stop_row - first_row, np.int64), 0
    floors = np.empty(len(left), np.float32)
    for row in range(first_row, stop_row):
        query = _in_segment(lists, queries, row, places, peaks, terms, values)
        for place in range(len(heap)):
            heap[place] = heaps[row, place]
        if _search(lists, sizes[0], formula, query, allowed, first_slot, found, heap):
            for place in range(len(heap)):
                heaps[row, place] = heap[place]
        else:
            left[n_left], floors[n_left] = row, np.nextafter(score_of(heap[0]), -_INFINITY)
            n_left += 1
    return left[:n_left], floors[:n_left]


@inlined
def _in_segment(
    lists: Lists,
    queries: WeightedQueries,
    row: int,
    places: np.ndarray,
    peaks: np.ndarray,
    terms: np.ndarray,
    values: np.ndarray,
) -> _Query:
    """`terms` and the three rows of `values` are the memory of the result."""
    weights, reaches, lookups = values[0], values[1], values[2]
    n = 0
    for entry in range(queries.offsets[row], queries.offsets[row + 1]):
        term = places[queries.terms[entry]]
        terms[n], weights[n], reaches[n] = term, queries.weights[entry], queries.norms[entry]
        n += term >= 0 and lists.offsets[term] < lists.offsets[term + 1]
    reaches[n] = lookups[n] = 0
    for i in range(n - 1, -1, -1):
        by_peaks = reaches[i + 1] + SLACK * abs(weights[i]) * peaks[terms[i]]
        reaches[i] = min(by_peaks, SLACK * reaches[i])
        is_dense = lists.dense_rows[terms[i]] >= 0
        lookups[i] = lookups[i + 1] + (_DENSE_LOOKUP if is_dense else _SEARCHED_LOOKUP)
    return _Query(terms[:n], weights, reaches, lookups, queries.sizes[row])


@inlined
def _search(
    lists: Lists,
    sizes: np.ndarray,
    formula: int,
    query: _Query,
    allowed: Allowed,
    first_slot: int,
    found: _Candidates,
    heap: np.ndarray,
) -> bool:
    """Whether it came to its end, and did not give up for a sweep."""
    query, found, heap = borrowed((query, found, heap))
    share = len(allowed.listed) / len(sizes) if len(allowed.listed) else 1.0
    sweeping = _cost_of_sweep(lists, query, len(sizes))
    budget = _TRIAL_SHARE * sweeping
    for lead in range(len(query.terms)):
        needed = needed_total(formula, score_of(heap[0]), query.size)
        if query.reaches[lead] < needed:
            break
        leading = _cost_of_lead(lists, query, lead, share)
        listing = _cost_of_list(query, lead, allowed)
        budget -= min(leading, listing)
        if budget < 0:
            if _cost_of_rest(lists, query, lead, needed, share, allowed) > sweeping:
                return False
            budget = np.inf
        term, is_listed = query.terms[lead], listing <= leading
        start = 0 if is_listed else lists.offsets[term]
        stop = len(allowed.listed) if is_listed else lists.offsets[term + 1]
        for first in range(start, stop, _CHUNK):
            n = _gather(lists, allowed, is_listed, range(first, min(first + _CHUNK, stop)), found)
            for i in range(np.uint64(n)):
                found.totals[i], found.sizes[i] = 0, sizes[found.documents[i]]
            _finish(lists, formula, query, lead, is_listed, first_slot, found, n, heap)
        if is_listed:
            break
    return True


@inlined
def _cost_of_sweep(lists: Lists, query: _Query, n_documents: int) -> float:
    cost = _SWEEP + _SWEPT_DOCUMENT * n_documents
    for term in query.terms:
        if lists.dense_rows[term] < 0:
            cost += _SWEPT_POSTING * (lists.offsets[term + 1] - lists.offsets[term])
        else:
            cost += _SWEPT_DENSE_VALUE * n_documents
    return cost


@inlined
def _cost_of_lead(lists: Lists, query: _Query, lead: int, share: float) -> float:
    n_postings = lists.offsets[query.terms[lead] + 1] - lists.offsets[query.terms[lead]]
    lookups = query.lookups[lead + 1]
    return 4 * lookups + n_postings * (_LEADING_POSTING + share * (2 + min(lookups, 60)))


@inlined
def _cost_of_list(query: _Query, lead: int, allowed: Allowed) -> float:
    return len(allowed.listed) * (2 + query.lookups[lead]) if len(allowed.listed) else np.inf


@inlined
def _cost_of_rest(
    lists: Lists, query: _Query, first: int, needed: np.float32, share: float, allowed: Allowed
) -> float:
    """If the k-th best rises no further."""
    cost = 0.0
    for lead in range(first, len(query.terms)):
        if query.reaches[lead] < needed:
            break
        leading = _cost_of_lead(lists, query, lead, share)
        if _cost_of_list(query, lead, allowed) <= leading:
            return cost + _cost_of_list(query, lead, allowed)
        cost += leading
    return cost


@inlined
def _gather(lists: Lists, allowed: Allowed, is_listed: bool, run: range, found: _Candidates) -> int:
    """Take a run of the listed documents, or the allowed ones of a run of postings."""
    n = 0
    for entry in run:
        if is_listed:
            found.documents[np.uint64(n)] = allowed.listed[entry]
            n += 1
        else:
            document = found.documents[np.uint64(n)] = document_at(lists, entry)
            found.entries[np.uint64(n)] = entry
            n += allowed.mask[document] if len(allowed.mask) else True
    for i in range(np.uint64(0 if is_listed else n)):
        found.worth[i] = worth_at(lists, found.entries[i])
    return n


@inlined
def _finish(
    lists: Lists,
    formula: int,
    query: _Query,
    lead: int,
    is_listed: bool,
    first_slot: int,
    found: _Candidates,
    n: int,
    heap: np.ndarray,
) -> None:
    """Score `n` candidates by the terms from `lead` on, and offer those that no earlier one has."""
    needed = needed_total(formula, score_of(heap[0]), query.size)
    for i in range(lead, len(query.terms)):
        if is_listed or i > lead:
            _look_up(lists, query.terms[i], found, n)
        n = _add_term(formula, query.weights[i], needed - query.reaches[i + 1], found, n)
        if not n:
            return
    for earlier in query.terms[:lead]:
        _look_up(lists, earlier, found, n)
        for i in range(n):
            found.totals[i] = 0 if found.worth[i] else found.totals[i]
    for i in range(n):
        score = finished(formula, found.totals[i], query.size, found.sizes[i])
        if score:
            offer(heap, score, first_slot + found.documents[i])


@inlined
def _add_term(
    formula: int, weight: np.float32, least: np.float32, found: _Candidates, n: int
) -> int:
    """Add what was looked up, and keep the candidates whose total is then at least `least`."""
    for i in range(np.uint64(n)):
        own = impact(formula, found.worth[i], found.sizes[i])
        found.totals[i] = fma(weight, own, found.totals[i])
    n_kept = 0
    for i in range(np.uint64(n)):
        place = np.uint64(n_kept)
        n_kept += found.totals[i] >= least
        found.documents[place] = found.documents[i]
        found.totals[place], found.sizes[place] = found.totals[i], found.sizes[i]
    return n_kept


@inlined
def _look_up(lists: Lists, term: int, found: _Candidates, n: int) -> None:
    """Set each candidate's worth. Their binary searches go in step, without a branch."""
    row = lists.dense_rows[term]
    if row >= 0:
        for i in range(np.uint64(n)):
            found.worth[i] = lists.dense[np.uint32(row), found.documents[i]]
        return
    for i in range(np.uint64(n)):
        found.entries[i] = lists.offsets[term]
    size = lists.offsets[term + 1] - lists.offsets[term]
    while size > 1:
        half = size >> 1
        for i in range(np.uint64(n)):
            is_later = document_at(lists, found.entries[i] + np.uint64(half)) <= found.documents[i]
            found.entries[i] += np.uint64(half) * np.uint64(is_later)
        size -= half
    for i in range(np.uint64(n)):
        is_there = document_at(lists, found.entries[i]) == found.documents[i]
        found.worth[i] = worth_at(lists, found.entries[i]) if is_there else np.float32(0)
