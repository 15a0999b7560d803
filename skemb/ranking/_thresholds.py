"""Everything that reaches a threshold, for any model.

There are two routes. Any model can be searched, again and with a larger k wherever all the places
have filled. Many sparse vectors are joined instead, unless that promises to be more work.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from skemb._native.caching import derived
from skemb._native.memory import memory_limit
from skemb._native.rows import NO_COLUMNS, NO_VALUES, Rows
from skemb.ranking._join.candidates import Hits
from skemb.ranking._join.forest import Forest
from skemb.ranking._join.joins import Take, cross_join, own_join
from skemb.ranking._searchable import Queries, Searchable, Wanted

# Splits some queries into batches, each with the documents that it needs, or None for all.
Narrow = Callable[[np.ndarray], list[tuple[np.ndarray, np.ndarray | None]]]

_FEWEST_JOINED = 500  # queries; fewer do not pay for a pass over the collection
_BLOCK_QUERIES = 2048
_FIRST_K, _K_GROWTH = 32, 16
_MOST_PLACES = 1 << 20  # of one search
# A group's members get a search of their own if that spares enough hits to pay for the call, and
# for a pass over the documents.
_CROWD, _PASSED_PER_HIT = 1024, 32
_TWIN_QUERIES = 256
_BYTES_PER_HIT = 64  # twice what a result takes while it is sorted
_SURELY_FITS = 1 << 20  # hits; asking for the memory takes longer than a search


def matches(model: Searchable[Any], queries: Queries, threshold: float, n_jobs: int | None) -> Rows:
    """A row for each query, with sorted columns."""
    result = Result(threshold)
    find_hits(model, queries, None, threshold, result.add, n_jobs)
    return result.rows(len(queries), model.n_documents)


def find_hits(
    model: Searchable[Any],
    queries: Queries,
    among: np.ndarray | None,
    threshold: float,
    take: Take,
    n_jobs: int | None,
) -> None:
    """Hand the hits among some positions in order, or among all, to `take`."""
    as_vectors, join = model.as_vectors, None
    if as_vectors and model.n_documents and len(queries) >= _FEWEST_JOINED:
        own = model.own_queries(n_jobs)
        documents = own if among is None else own[among]
        join = cross_join(as_vectors(queries), as_vectors(documents), threshold)
    if not join:
        search = _Search(model, queries, threshold, n_jobs)
        search.run(np.arange(len(queries)), lambda rows: [(rows, among)], take)
    elif among is None:
        join.run(take, n_jobs)
    else:
        join.run(lambda hits: take(hits._replace(documents=among[hits.documents])), n_jobs)


def pairs(model: Searchable[Any], queries: Queries, threshold: float, n_jobs: int | None) -> Rows:
    """Row i has the later documents that reach the threshold when document i is the query.

    `queries` are the model's own documents.
    """
    as_vectors = model.as_vectors
    everyone = np.arange(model.n_documents)
    result, join = Result(threshold), None
    if as_vectors and len(everyone) >= _FEWEST_JOINED:
        join = own_join(as_vectors(queries), everyone, threshold, is_grouping=False)
    if join:
        join.run(lambda hits: result.add(_turned_forward(hits)), n_jobs)
    else:
        _Search(model, queries, threshold, n_jobs).run(
            everyone,
            lambda rows: [(rows, everyone[rows[0] + 1 :])],
            lambda hits: result.add(_only_forward(hits)),
        )
    return result.rows(len(everyone), len(everyone))


def groups(
    model: Searchable[Any], queries: Queries, threshold: float, n_jobs: int | None
) -> Forest:
    """The connected components of the `pairs`.

    Identical documents, or twins, are represented by the first and the last of them.
    """
    as_vectors = model.as_vectors
    everyone = np.arange(model.n_documents)
    firsts = model.first_twins(n_jobs)
    lasts = everyone.copy()
    np.maximum.at(lasts, firsts, everyone)
    lasts = lasts[firsts]
    ends = np.flatnonzero((everyone == firsts) | (everyone == lasts))
    forest, join = Forest(len(everyone)), None
    if as_vectors and len(ends) >= _FEWEST_JOINED:
        join = own_join(as_vectors(queries), ends, threshold, is_grouping=True)
    if join:
        join.link(forest, n_jobs)
        # These scores are symmetric, so whatever pairs with one twin pairs with all.
        link_paired_twins(forest, firsts)
    else:
        _Grouping(forest, firsts, lasts).run(_Search(model, queries, threshold, n_jobs))
    return forest


def link_paired_twins(forest: Forest, firsts: np.ndarray) -> None:
    """Link each document to its first twin, if that one has been linked to anything."""
    [paired] = (forest.sizes[forest.roots(firsts)] > 1).nonzero()
    forest.link(paired, firsts[paired])


def _turned_forward(hits: Hits) -> Hits:
    return Hits(np.minimum(*hits[:2]), np.maximum(*hits[:2]), hits.scores)


def _only_forward(hits: Hits) -> Hits:
    is_forward = hits.queries < hits.documents
    return Hits(*(array[is_forward] for array in hits))


class Result:
    """Takes hits in any order."""

    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._cells, self._scores = [np.empty(0, np.int64)], [NO_VALUES]
        self._n_hits = 0

    @derived
    def _room(self) -> int:
        return memory_limit() // _BYTES_PER_HIT

    def add(self, hits: Hits) -> None:
        self._n_hits += len(hits.scores)
        if self._n_hits > _SURELY_FITS and self._n_hits > self._room:
            raise MemoryError(
                f"More than {self._room:,} pairs reach the threshold {self._threshold:g}, and no "
                f"more fit this machine's {memory_limit() / 1e9:.1f} GB. Raise the threshold, give "
                "matches fewer queries at a time, or use groups, which does not hold the pairs."
            )
        self._cells.append(hits.queries.astype(np.int64) << 32 | hits.documents)
        self._scores.append(hits.scores.copy())

    def rows(self, n_rows: int, n_columns: int) -> Rows:
        cells, scores = np.concatenate(self._cells), np.concatenate(self._scores)
        del self._cells, self._scores
        order = cells.argsort()
        cells = cells[order]
        offsets = cells.searchsorted(np.arange(n_rows + 1) << 32)
        return Rows(scores[order], cells.astype(np.int32), offsets, n_columns)


class _Search:
    """All the hits of queries, through a model's top k."""

    def __init__(
        self, model: Searchable[Any], queries: Queries, threshold: float, n_jobs: int | None
    ) -> None:
        self._model, self._queries = model, queries
        self._threshold, self._n_jobs = threshold, n_jobs

    def run(self, rows: np.ndarray, narrow: Narrow, take: Take) -> None:
        """Each search is followed to its end before the next, so `narrow` can use what it found."""
        k = _FIRST_K
        for start in range(0, len(rows), _BLOCK_QUERIES):
            block = rows[start : start + _BLOCK_QUERIES]
            pending, n_hits = [(block, k)], 0
            while pending:
                some, k = pending.pop()
                n_taken = max(1, _MOST_PLACES // k)
                if len(some) > n_taken:
                    pending.append((some[n_taken:], k))
                for batch, among in narrow(some[:n_taken]):
                    hits, unfinished = self.once(batch, k, among)
                    take(hits)
                    n_hits += len(hits.scores)
                    if len(unfinished):
                        pending.append((unfinished, k * _K_GROWTH))
            k = _FIRST_K + 4 * n_hits // len(block)  # the next block is likely to be alike

    def once(self, rows: np.ndarray, k: int, among: np.ndarray | None) -> tuple[Hits, np.ndarray]:
        """The hits of the queries that have no further ones, and the other queries."""
        n_allowed = self._model.n_documents if among is None else len(among)
        if not n_allowed:
            return Hits(NO_COLUMNS, NO_COLUMNS, NO_VALUES), rows[:0]
        queries = self._queries if len(rows) == len(self._queries) else self._queries[rows]
        wanted = Wanted(min(k, n_allowed), self._threshold, among)
        scores, documents = self._model.search(queries, wanted, self._n_jobs)
        is_hit = documents >= 0
        is_unfinished = is_hit[:, -1] & (k < n_allowed)
        is_hit[is_unfinished] = False
        places = is_hit.nonzero()
        return Hits(rows[places[0]], documents[places], scores[places]), rows[is_unfinished]


class _Grouping:
    """Groups by searches, whose scores need not be symmetric.

    The first of each set of twins is a query, and the last is a document. If the twins pair with
    each other, they are linked at once. Otherwise they are *loose*, and what becomes of each
    depends on its position: a hit from one set to another links the first set's twins that stand
    before the document, and the second set's twins that stand after the query.
    """

    def __init__(self, forest: Forest, firsts: np.ndarray, lasts: np.ndarray) -> None:
        """`firsts` and `lasts` give those twins of each document."""
        self._forest, self._firsts, self._lasts = forest, firsts, lasts
        self._everyone = np.arange(len(firsts))
        self._targets = np.flatnonzero(lasts == self._everyone)
        self._is_loose = firsts != lasts
        self._latest_hit = np.full(len(firsts), -1)  # of each query
        self._earliest_query = np.full(len(firsts), len(firsts))  # of each document

    def run(self, search: _Search) -> None:
        everyone, firsts, lasts = self._everyone, self._firsts, self._lasts
        queries = np.flatnonzero(firsts == everyone)
        self._link_twins(search, queries[self._is_loose[queries]])
        search.run(queries, self._narrow, self._take)
        for is_linked, ends in (
            (everyone < self._latest_hit[firsts], firsts),
            (everyone > self._earliest_query[lasts], lasts),
        ):
            self._forest.link(everyone[is_linked], ends[is_linked])

    def _link_twins(self, search: _Search, queries: np.ndarray) -> None:
        is_paired = np.zeros(len(self._firsts), np.bool_)
        for start in range(0, len(queries), _TWIN_QUERIES):
            rows = queries[start : start + _TWIN_QUERIES]
            hits, _ = search.once(rows, len(rows), np.sort(self._lasts[rows]))
            is_paired[hits.queries[hits.documents == self._lasts[hits.queries]]] = True
        is_paired = is_paired[self._firsts]
        self._forest.link(self._everyone[is_paired], self._firsts[is_paired])
        self._is_loose &= ~is_paired

    def _narrow(self, rows: np.ndarray) -> list[tuple[np.ndarray, np.ndarray | None]]:
        """The members of a large group need not find each other again."""
        later = self._targets[self._targets.searchsorted(rows[0], "right") :]
        roots = self._forest.roots(rows)
        _, numbers, n_members = np.unique(roots, return_inverse=True, return_counts=True)
        n_spared = n_members[numbers] * self._forest.sizes[roots]
        is_in_crowd = (n_spared >= _CROWD + len(later) // _PASSED_PER_HIT) & ~self._is_loose[rows]
        batches: list[tuple[np.ndarray, np.ndarray | None]] = []
        if not is_in_crowd.all():
            batches.append((rows[~is_in_crowd], later))
        if is_in_crowd.any():
            later_roots = np.where(self._is_loose[later], -1, self._forest.roots(later).astype(int))
            for root in np.unique(roots[is_in_crowd]):
                batches.append((rows[is_in_crowd & (roots == root)], later[later_roots != root]))
        return batches

    def _take(self, hits: Hits) -> None:
        queries, documents, _ = _only_forward(hits)
        self._forest.link(queries, documents)
        np.maximum.at(self._latest_hit, queries, documents)
        np.minimum.at(self._earliest_query, documents, queries)
