"""Arrays with a row for each term, cut into *shards* so that no worker handles them whole.

A run of documents needs only the rows of the terms that it holds, and exchanges just those with
each shard. A shard of one N-th of the terms meets N workers, so its traffic stays bounded.
"""

from collections.abc import Callable
from itertools import pairwise
from operator import getitem
from typing import Any, NamedTuple

import numpy as np

from skemb._text.workers import Remote, Spread, Workers
from skemb.vectors._dense_rows import add_rows


class Shards(NamedTuple):
    """Worker i has the i-th shard, which is a range of the terms."""

    workers: Workers
    bounds: list[int]  # the first term of each shard, and last the number of all
    run_owners: list[int]
    cuts: list[list[slice]]  # [run][shard]: those of the run's terms that are in the shard
    places: list[list[Remote]]  # [shard][run]: the rows of the same terms in the shard

    @classmethod
    def of(cls, held: Spread[np.ndarray], n_terms: int) -> Shards:
        """`held` gives each run's terms in order."""
        workers = held.workers
        bounds = [n_terms * i // workers.size for i in range(workers.size + 1)]
        ends = held.map(lambda terms: terms.searchsorted(bounds).tolist()).gather()
        cuts = [[slice(*pair) for pair in pairwise(own)] for own in ends]
        runs = [*zip(held.owners, held.values, cuts, strict=True)]
        places = [
            [workers.run(owner, _places, terms, own[i], first) for owner, terms, own in runs]
            for i, first in enumerate(bounds[:-1])
        ]
        return cls(workers, bounds, held.owners, cuts, places)

    @property
    def ranges(self) -> Spread[tuple[int, int]]:
        """The first term of each shard, and that of the next."""
        return Spread(self.workers, [*pairwise(self.bounds)], [*range(self.workers.size)])

    def summed(self, of_runs: Spread[np.ndarray]) -> Spread[np.ndarray]:
        """From each run's rows for its own terms to the shards of their sum."""
        runs = [*zip(self.run_owners, of_runs.values, self.cuts, strict=True)]
        parts = [
            [self.workers.run(owner, getitem, rows, cuts[i]) for owner, rows, cuts in runs]
            for i in range(self.workers.size)
        ]
        return self.ranges.map(_sum, self.places, parts)

    def apply[Result](
        self,
        function: Callable[[Any, np.ndarray], Result],
        runs: Spread[Any],
        shards: Spread[np.ndarray],
    ) -> Spread[Result]:
        """`function` of each run and a copy of the rows of its own terms."""
        parts = [
            [self.workers.run(i, np.take, shard, own, 0) for own in self.places[i]]
            for i, shard in enumerate(shards.values)
        ]
        by_run = [[*own] for own in zip(*parts, strict=True)]
        return runs.map(lambda run, own: function(run, np.concatenate(own)), by_run)

    def fetch(self, shards: Spread[np.ndarray]) -> np.ndarray:
        """The whole array. The shards come one at a time, so that the client holds it only once."""
        shape, dtype = self.workers.run(0, _row_type, shards.values[0]).result()
        whole = np.empty((self.bounds[-1], *shape), dtype)
        for shard, (start, stop) in zip(shards.values, pairwise(self.bounds), strict=True):
            whole[start:stop] = shard.result()
        return whole


def _places(terms: np.ndarray, cut: slice, first: int) -> np.ndarray:
    return terms[cut] - first


def _row_type(shard: np.ndarray) -> tuple[tuple[int, ...], np.dtype]:
    return shard.shape[1:], shard.dtype


def _sum(terms: tuple[int, int], places: list[np.ndarray], parts: list[np.ndarray]) -> np.ndarray:
    """In the order of the runs, so that the result does not depend on timing."""
    total = np.zeros((terms[1] - terms[0], *parts[0].shape[1:]), parts[0].dtype)
    for rows, part in zip(places, parts, strict=True):
        add_rows(total, rows, part)
    return total
