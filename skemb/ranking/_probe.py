"""The exact best documents of a segment, from few of its postings (MaxScore, term by term).

Each term in turn *leads*, the rarest first: its documents are the candidates, and the later terms
are looked up for them. A candidate is dropped as soon as those terms cannot lift it to the k-th
best score, and the search ends when they cannot do so on their own. A short list of allowed
documents takes the place of all further leads.
"""

from typing import NamedTuple

import numpy as np

from skemb._native.jit import borrowed, inlined, kernel_family
from skemb._native.simd import fma
from skemb.ranking._formulas import (
    JACCARD,
    SLACK,
    Formula,
    WeightedQueries,
    best_possible,
    damped,
    damping,
    finished,
)
from skemb.ranking._postings import Lists, document_at, worth_at
from skemb.vectors._top_k import offer, score_of

_CHUNK = 256  # candidates, whose lookups overlap
# What a sweep costs, in candidates.
_SWEPT_DOCUMENT, _SWEPT_DENSE_VALUE, _SWEPT_POSTING, _SWEEP_START = 0.02, 0.01, 0.3, 1000
_LONG_QUERY = 16  # terms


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
    reaches: np.ndarray  # ends in a 0
    size: np.float32


@kernel_family
def probe(
    arrays: tuple,
    sizes: np.ndarray,
    settings: tuple,
    query_arrays: tuple,
    places: np.ndarray,
    rows: tuple[int, int],
    peak: float,
    mask: np.ndarray,
    listed: np.ndarray,
    first_slot: int,
    heaps: np.ndarray,
) -> np.ndarray:
    """Fill `heaps` (n_queries, k) for a range of rows. Returns those that a sweep serves better.

    `places` gives the segment's number of each term, or -1. `peak` scales the queries' reaches.
    """
    arrays, query_arrays, heaps, mask = borrowed((arrays, query_arrays, heaps, mask))
    lists, formula, queries = Lists(*arrays), Formula(*settings), WeightedQueries(*query_arrays)
    numbers = np.empty((3, _CHUNK), np.float32)
    documents, entries = np.empty(_CHUNK, np.uint32), np.empty(_CHUNK, np.uint64)
    found = _Candidates(documents, numbers[0], numbers[1], entries, numbers[2])
    most_terms = queries.offsets[rows[1]] - queries.offsets[rows[0]]
    terms, values = np.empty(most_terms, np.int64), np.empty((2, most_terms + 1), np.float32)
    heap = np.empty(heaps.shape[1], np.int64)
    left, n_left = np.empty(rows[1] - rows[0], np.int64), 0
    for row in range(rows[0], rows[1]):
        n_terms = 0
        for entry in range(queries.offsets[row], queries.offsets[row + 1]):
            term = terms[n_terms] = places[queries.terms[entry]]
            values[0, n_terms] = queries.weights[entry]
            values[1, n_terms] = peak * queries.reaches[entry]
            n_terms += term >= 0 and lists.offsets[term] < lists.offsets[term + 1]
        values[1, n_terms] = 0
        query = _Query(terms[:n_terms], values[0], values[1], queries.sizes[row])
        for place in range(len(heap)):
            heap[place] = heaps[row, place]
        if _search(lists, sizes[0], formula, query, mask, listed, first_slot, found, heap):
            for place in range(len(heap)):
                heaps[row, place] = heap[place]
        else:
            left[n_left] = row
            n_left += 1
    return left[:n_left]


@inlined
def _search(
    lists: Lists,
    sizes: np.ndarray,
    formula: Formula,
    query: _Query,
    mask: np.ndarray,
    listed: np.ndarray,
    first_slot: int,
    found: _Candidates,
    heap: np.ndarray,
) -> bool:
    """Whether it came to its end, and did not give up for a sweep."""
    budget = _cost_of_sweep(lists, query, len(sizes))
    for lead, term in enumerate(query.terms):
        reach = query.reaches[lead] / query.size if formula.kind == JACCARD else query.reaches[lead]
        if SLACK * reach < score_of(heap[0]):
            break
        start, stop = lists.offsets[term], lists.offsets[term + 1]
        n_later = len(query.terms) - lead
        is_listed = 0 < len(listed) < stop - start or 0 < len(listed) * n_later < _CHUNK
        if is_listed:
            start, stop = 0, len(listed)
        share = len(listed) / len(sizes) if len(listed) and not is_listed else 1.0
        budget -= (stop - start) * max(_SWEPT_POSTING, share * (1 + n_later // 4))
        if budget < 0 or (n_later > _LONG_QUERY and not len(listed) and score_of(heap[0]) <= 0):
            return False
        for first in range(start, stop, _CHUNK):
            n = 0
            if is_listed:
                for i in range(first, min(first + _CHUNK, stop)):
                    found.documents[n], found.totals[n] = listed[i], 0
                    found.sizes[n] = sizes[listed[i]]
                    n += 1
            else:
                for entry in range(first, min(first + _CHUNK, stop)):
                    document = document_at(lists, entry)
                    found.documents[np.uint64(n)] = document
                    found.sizes[np.uint64(n)] = sizes[document]
                    found.worth[np.uint64(n)] = worth_at(lists, entry)
                    found.totals[np.uint64(n)] = 0
                    n += mask[document] if len(mask) else True
            for i in range(lead, len(query.terms)):
                if n and (is_listed or i > lead):
                    _look_up(lists, query.terms[i], found, n)
                n = _add_term(formula, query, i, score_of(heap[0]), found, n)
            for earlier in query.terms[:lead]:  # whose documents have had their turn
                if n:
                    _look_up(lists, earlier, found, n)
                for i in range(n):
                    found.totals[i] = 0 if found.worth[i] else found.totals[i]
            for i in range(n):
                score = finished(formula, found.totals[i], query.size, found.sizes[i])
                if score:
                    offer(heap, score, first_slot + found.documents[i])
        if is_listed:
            break
    return True


@inlined
def _cost_of_sweep(lists: Lists, query: _Query, n_documents: int) -> float:
    cost = _SWEEP_START + _SWEPT_DOCUMENT * n_documents
    for term in query.terms:
        if lists.dense_rows[term] >= 0:
            cost += _SWEPT_DENSE_VALUE * n_documents
        else:
            cost += _SWEPT_POSTING * (lists.offsets[term + 1] - lists.offsets[term])
    return cost


@inlined
def _add_term(
    formula: Formula, query: _Query, term: int, worst: np.float32, found: _Candidates, n: int
) -> int:
    """Add what was looked up, and keep the candidates that may still reach `worst`."""
    weight, reach = query.weights[term], query.reaches[term + 1]
    for i in range(np.uint64(n)):  # vectorised
        worth = damped(formula, found.worth[i], damping(formula, found.sizes[i]))
        found.totals[i] = fma(weight, worth, found.totals[i])
        found.worth[i] = best_possible(formula, found.totals[i], reach, query.size, found.sizes[i])
    n_kept = np.uint64(0)
    for i in range(np.uint64(n)):
        found.documents[n_kept] = found.documents[i]
        found.totals[n_kept] = found.totals[i]
        found.sizes[n_kept] = found.sizes[i]
        n_kept += np.uint64(found.worth[i] >= worst)
    return int(np.int64(n_kept))


@inlined
def _look_up(lists: Lists, term: int, found: _Candidates, n: int) -> None:
    """Set each candidate's worth. Their binary searches go in step, without a branch."""
    row = lists.dense_rows[term]
    if row >= 0:
        for i in range(np.uint64(n)):
            found.worth[i] = lists.dense[np.uint32(row), found.documents[i]]
        return
    start, size = lists.offsets[term], lists.offsets[term + 1] - lists.offsets[term]
    for i in range(np.uint64(n)):
        found.entries[i] = start
    while size > 1:
        half = np.uint64(size >> 1)
        for i in range(np.uint64(n)):
            is_later = document_at(lists, found.entries[i] + half) <= found.documents[i]
            found.entries[i] += half * np.uint64(is_later)
        size -= np.int64(half)
    for i in range(np.uint64(n)):
        is_there = document_at(lists, found.entries[i]) == found.documents[i]
        found.worth[i] = worth_at(lists, found.entries[i]) if is_there else np.float32(0)
