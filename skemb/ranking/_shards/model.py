"""The model of a ranker whose documents are on a cluster."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, cast

import numpy as np

from skemb._native.caching import derived
from skemb._text.documents import Documents, checked_documents
from skemb._text.item_ids import Word
from skemb._text.spread_text import SpreadText
from skemb._text.workers import Parcel, Remote, Spread, Workers
from skemb.exceptions import InputError
from skemb.ranking._segments import Segments
from skemb.ranking._shards import shard as tasks
from skemb.ranking._shards.asking import Asking, places_in
from skemb.ranking._shards.on_cluster import OnCluster
from skemb.ranking._shards.shard import Portable, index_of, with_index
from skemb.ranking._sparse.census import Census
from skemb.ranking._sparse.index import TermIndex, vocabulary_of

_GONE = (
    "This ranker's index was on a Dask cluster that has been closed, or has lost the documents. "
    "Fit it again, and call collect() or save the ranker while the cluster is running."
)


def one_run_each(X: Any) -> SpreadText | None:
    """For each worker, if a cluster computes `X`."""
    return SpreadText.of(X, run_characters=sys.maxsize)


def new_shards(text: SpreadText, blank: Remote, n_jobs: int | None) -> Spread[Portable]:
    """Shard i has worker i, so that those of different sets of workers can be listed together."""
    workers, n_runs = text.workers, len(text.owners)
    shards = text.map(tasks.started, [blank] * n_runs, [workers.n_jobs(n_jobs)] * n_runs)
    return _placed(workers, [workers.addresses[i] for i in text.owners], shards.values)


def census_over(shards: Spread[Portable]) -> Remote:
    return shards.map(tasks.census_of).merged(Census.added)


@dataclass(frozen=True, eq=False)
class Sharded(OnCluster):
    """An index of terms or of vectors, in shards.

    Updates go to the `plain` shards, of which each is an ordinary index of its own documents. A
    lost one can therefore be made again without the history of the others. Queries go to the
    `informed` shards, which share those arrays and have the statistics of the whole collection.
    """

    blank: Any
    blank_on_workers: Remote
    plain: Spread[Portable]
    informed: Spread[Portable]
    starts: list[int]

    @classmethod
    def of(
        cls, blank: Any, on_workers: Remote, plain: Spread[Portable], census: Remote = None
    ) -> Sharded:
        """It waits for the shards, so that their errors come out here."""
        informed, n_shards = plain, len(plain.values)
        if isinstance(index_of(blank), TermIndex):
            census = census_over(plain) if census is None else census
            informed = plain.map(tasks.informed, [on_workers] * n_shards, [census] * n_shards)
        sizes = informed.map(tasks.size_of).gather()
        return cls(blank, on_workers, plain, informed, [*accumulate(sizes, initial=0)])

    @contextmanager
    def cluster(self) -> Iterator[Workers]:
        workers = self.plain.workers
        if workers.client.status != "running" or self.blank_on_workers.cancelled():
            raise RuntimeError(_GONE)
        if workers.client.asynchronous:  # as in `scatter`, which pickles in the client's event loop
            raise RuntimeError(
                "Dask cannot wait for this ranker's shards here. Call collect() first."
            )
        try:
            yield workers
        except CancelledError as error:
            raise RuntimeError(_GONE) from error

    def asking(self, n_jobs: int | None, run: Callable[..., Remote] | None = None) -> Asking:
        workers, feedback = self.plain.workers, getattr(self.blank, "feedback", 0)
        shards = self.informed.values
        return Asking(run or workers.run, shards, self.starts, feedback, workers.n_jobs(n_jobs))

    def added(self, X: Documents, n_jobs: int | None) -> Sharded:
        """A Dask collection gives further shards, and other documents go to the last one."""
        blank, shards, text = self.blank_on_workers, self.plain.values, None
        with self.cluster() as workers:
            with suppress(InputError):  # if it is empty, which is no error here
                text = one_run_each(X) if self.shares_cluster_with(X) else None
            if text:
                new = new_shards(text, blank, n_jobs)
                addresses = workers.addresses + new.workers.addresses
                return self._with(_placed(workers, addresses, shards + new.values))
            if not (documents := list(checked_documents(X))):
                return self
            home = len(shards) - 1
            arrived = workers.run(home, Parcel(documents))  # a list is slow to change workers
            last = workers.run(
                home, tasks.extended, shards[home], arrived, blank, workers.n_jobs(n_jobs)
            )
            return self._with(self.plain._replace(values=[*shards[:-1], last]))

    def removed(self, positions: np.ndarray, n_jobs: int | None) -> Sharded:
        shards = self.plain.values.copy()
        with self.cluster() as workers:
            for i, shard in enumerate(shards):
                if len(places := places_in(self.starts, i, positions)):
                    shards[i] = workers.run(i, tasks.reduced, shard, places, workers.n_jobs(n_jobs))
            return self._with(self.plain._replace(values=shards))

    def collected(self) -> Any:
        with self.cluster():
            parts = tuple(shard.model.segments.whole for shard in self.informed.gather())
        index = replace(index_of(self.blank), segments=Segments((Segments(parts).whole,)))
        return with_index(self.blank, index)

    @derived
    def vocabulary(self) -> dict[Word, int]:
        with self.cluster():
            census = self.plain.map(tasks.census_with_occurrences).reduce(Census.added)
        kept = self.blank.limits.chosen(census.terms, cast(np.ndarray, census.occurrences)[:-1])
        return vocabulary_of(census.terms.take(kept))

    @derived
    def vectorizer(self) -> Any:
        model, index = self.blank, self.blank.index
        if model.tfidf is not None and index.scoring.fitted is None:  # its idf follows updates
            with self.cluster():
                fitted = census_over(self.plain).result().as_fitted()
            model = with_index(model, replace(index, scoring=index.scoring._replace(fitted=fitted)))
        return model.vectorizer

    @derived
    def postings(self) -> Any:
        return self.collected().postings if self._is_sparse else None

    @derived
    def units(self) -> np.ndarray | None:
        return None if self._is_sparse else self.collected().units

    @property
    def _is_sparse(self) -> bool:
        return isinstance(index_of(self.blank), TermIndex)

    def _with(self, plain: Spread[Portable]) -> Sharded:
        return Sharded.of(self.blank, self.blank_on_workers, plain)


def _placed(workers: Workers, addresses: list[str], shards: list[Remote]) -> Spread[Portable]:
    return Spread(workers._replace(addresses=addresses), shards, [*range(len(shards))])
