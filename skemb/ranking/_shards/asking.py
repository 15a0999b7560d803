"""The tasks that put queries to all the shards, and join their answers.

No task waits for another or holds a future, so a worker with one thread cannot deadlock.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from skemb._text.workers import Remote
from skemb.ranking._searchable import Wanted
from skemb.ranking._shards.shard import Portable
from skemb.ranking._sparse.bags import Bags
from skemb.ranking._sparse.feedback import bags_at, expanded_by, stacked
from skemb.results import SearchResult


@dataclass(frozen=True, eq=False)
class Asking:
    run: Callable[..., Remote]  # as `Workers.run`, with a shard's number for its worker
    shards: list[Remote]
    starts: list[int]  # the first document of each shard, and last the number of all
    feedback: int
    n_jobs: int

    def scores(self, queries: Remote) -> Remote:
        shards = enumerate(self.shards)
        blocks = [self.run(i, _scores, shard, queries, self.n_jobs) for i, shard in shards]
        return self.run(None, np.hstack, blocks)

    def search(self, queries: Remote, wanted: Wanted) -> Remote:
        results = []
        for i, shard in enumerate(self.shards):
            among = None if wanted.among is None else places_in(self.starts, i, wanted.among)
            search = partial(_search, wanted._replace(among=among))
            results.append(self.run(i, search, shard, queries, self.n_jobs))
        return self.run(None, _best, results, self.starts, wanted.k)

    def expanded(self, queries: Remote, home: int = 0) -> Remote:
        """By feedback, if there is any, on the worker of the shard `home`."""
        if not self.feedback:
            return queries
        hits = self.search(queries, Wanted(self.feedback))
        shards = enumerate(self.shards)
        found = [self.run(i, _found, shard, hits, self.starts, i) for i, shard in shards]
        return self.run(home, _expanded, self.shards[home], queries, hits, found)

    def own_queries(self, i: int) -> Remote:
        """The documents of one shard."""
        shard = self.shards[i]
        if not self.feedback:
            return self.run(i, _documents, shard, self.n_jobs)
        # Identical documents would each search through all the others.
        firsts = self.first_twins(i)
        distinct = self.run(i, _distinct, shard, firsts, self.n_jobs)
        return self.run(i, _repeated, self.expanded(distinct, i), firsts)

    def first_twins(self, i: int) -> Remote:
        return self.run(i, _first_twins, self.shards[i], self.n_jobs)


def places_in(starts: list[int], i: int, positions: np.ndarray) -> np.ndarray:
    """Those of some positions in order that lie in shard i, counted from its start."""
    first, stop = positions.searchsorted(starts[i : i + 2])
    return positions[first:stop] - starts[i]


def _scores(shard: Portable, queries: Any, n_jobs: int) -> np.ndarray:
    return shard.model.scores(queries, n_jobs)


def _search(wanted: Wanted, shard: Portable, queries: Any, n_jobs: int) -> SearchResult:
    return shard.model.search(queries, wanted, n_jobs)


def _best(results: list[SearchResult], starts: list[int], k: int) -> SearchResult:
    """A stable sort leaves equal scores in the order of the shards, and so of the documents."""
    scores, places = map(np.hstack, zip(*results, strict=True))
    shifts = np.repeat(starts[:-1], [result.indices.shape[1] for result in results])
    positions = np.where(places >= 0, places + shifts, -1)
    order = np.where(places >= 0, -scores, np.inf).argsort(axis=1, kind="stable")[:, :k]
    return SearchResult(*(np.take_along_axis(array, order, 1) for array in (scores, positions)))


def _positions(hits: SearchResult) -> np.ndarray:
    return np.unique(hits.indices[hits.indices >= 0])


def _found(shard: Portable, hits: SearchResult, starts: list[int], i: int) -> list[Bags]:
    places = places_in(starts, i, _positions(hits))
    return bags_at(shard.model, places)


def _expanded(shard: Portable, queries: Bags, hits: SearchResult, found: list[list[Bags]]) -> Bags:
    if not len(positions := _positions(hits)):
        return queries
    documents = stacked([bags for own in found for bags in own])
    return expanded_by(
        queries, hits, lambda some: [documents[positions.searchsorted(some)]], shard.model
    )


def _documents(shard: Portable, n_jobs: int) -> Any:
    return shard.model.own_queries(n_jobs)


def _first_twins(shard: Portable, n_jobs: int) -> np.ndarray:
    return shard.model.first_twins(n_jobs)


def _distinct(shard: Portable, firsts: np.ndarray, n_jobs: int) -> Bags:
    return _documents(shard, n_jobs)[np.unique(firsts)]


def _repeated(distinct: Bags, firsts: np.ndarray) -> Bags:
    return distinct[np.unique(firsts, return_inverse=True)[1]]
