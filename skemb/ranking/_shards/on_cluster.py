"""What every model whose documents are on a cluster does in the same way."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, NoReturn

import numpy as np

from skemb._estimator.fit import State
from skemb._text.documents import Documents
from skemb._text.partitions import Partitions, client_of
from skemb._text.workers import Remote, Workers
from skemb.ranking._searchable import Wanted
from skemb.ranking._shards.asking import Asking
from skemb.ranking._shards.shard import Portable
from skemb.results import SearchResult


class OnCluster(ABC):
    """A `Searchable` that is stored as the whole model that it stands for."""

    blank: Any  # the whole model without its documents, which reads queries
    starts: list[int]  # the first document of each shard, and last the number of all
    as_vectors = None

    @abstractmethod
    def cluster(self) -> AbstractContextManager[Workers]:
        """Goes around every use of the shards."""

    @abstractmethod
    def asking(self, n_jobs: int | None, run: Callable[..., Remote] | None = None) -> Asking:
        """`run` takes the place of `Workers.run`."""

    @abstractmethod
    def added(self, X: Documents, n_jobs: int | None) -> Any: ...

    @abstractmethod
    def removed(self, positions: np.ndarray, n_jobs: int | None) -> Any: ...

    @abstractmethod
    def collected(self) -> Any:
        """The whole model, on this machine."""

    @property
    def n_documents(self) -> int:
        return self.starts[-1]

    def shares_cluster_with(self, X: Any) -> bool:
        with self.cluster() as workers:
            return client_of(X) is workers.client

    def read(self, X: Documents, n_jobs: int | None) -> Any:
        """Whatever depends on the documents, such as feedback, is left to the workers."""
        return self.blank.read(X, n_jobs)

    def scores(self, queries: Any, n_jobs: int | None) -> np.ndarray:
        with self.cluster() as workers:
            asking = self.asking(n_jobs)
            return asking.scores(asking.expanded(workers.share(queries))).result()

    def lazy_scores(self, X: Any, n_jobs: int | None) -> Any:
        """Of a Dask collection on the same cluster, as a Dask array."""
        with self.cluster() as workers:
            asking = self.asking(n_jobs, partial(_run_later, workers))
            queries = Partitions.of(X, partial(_read, Portable(self.blank), asking.n_jobs))
            scores = queries.followed_by(lambda own: asking.scores(asking.expanded(own)))
            return scores.to_rows(np.empty((0, self.n_documents), np.float32))

    def search(self, queries: Any, wanted: Wanted, n_jobs: int | None) -> SearchResult:
        with self.cluster() as workers:
            asking = self.asking(n_jobs)
            return asking.search(asking.expanded(workers.share(queries)), wanted).result()

    def own_queries(self, n_jobs: int | None) -> Any:
        return self.collected().own_queries(n_jobs)

    def first_twins(self, n_jobs: int | None) -> np.ndarray:
        return self.collected().first_twins(n_jobs)

    def state(self) -> State:
        return self.collected().state()

    @classmethod
    def restore(cls, state: State) -> NoReturn:
        raise TypeError("The state of shards is that of a whole model, which restores it.")


def _read(blank: Portable, n_jobs: int, documents: Documents) -> Any:
    return blank.model.read(documents, n_jobs)


def _run_later(
    workers: Workers, worker: int | None, function: Callable[..., Any], *arguments: Any
) -> Any:
    """As `Workers.run`, but as a part of a lazy graph."""
    from dask import annotate, delayed

    with annotate(**workers.placement(worker)):
        return delayed(function, pure=False)(*arguments)
