"""What the rankers share: ids, updates, and the ways to ask for hits."""

import os
import threading
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute
from skemb._estimator.fit import Fit
from skemb._estimator.transformer import (
    TextTransformer,
    TrainingRows,
    keeps_indices,
    numbered_names,
)
from skemb._parameters import NONE, POSITIVE, Rule, is_number
from skemb._text.documents import Documents
from skemb._text.partitions import is_spread
from skemb.ranking._ids import Ids, distinct_ids
from skemb.ranking._searchable import Searchable, Wanted
from skemb.ranking._shards import thresholds as on_shards
from skemb.ranking._shards.on_cluster import OnCluster
from skemb.ranking._thresholds import groups, matches, pairs
from skemb.results import SearchResult

_MIN_SCORE = NONE | Rule("a number", is_number)
# Updates of one ranker take turns, or one would undo the other. Searches never wait.
_UPDATE_LOCKS: WeakKeyDictionary[object, threading.RLock] = WeakKeyDictionary()
if hasattr(os, "register_at_fork"):  # the threads that hold them do not exist in a child
    os.register_at_fork(after_in_child=_UPDATE_LOCKS.clear)


@keeps_indices
class Ranker[Model: Searchable[Any]](TextTransformer[Model, Ids]):
    """`fit` indexes a collection, and `transform` scores queries against all of it."""

    n_jobs: int | None

    n_documents_ = FittedAttribute[int]("model.n_documents")
    ids_ = FittedAttribute[np.ndarray]("record.array", is_costly=True)

    @abstractmethod
    def _index(self, X: Documents) -> Model:
        """The model of a collection, without changing the ranker. `X` is read once."""

    @with_shared_docs
    def fit(self, X: Documents, y: Any = None, *, ids: Iterable[Any] | None = None) -> Self:
        """Index a collection of documents, replacing any earlier one.

        If `X` is a Dask bag or Series on a cluster, the index stays on the workers; see `collect`.

        Parameters
        ----------
        $X
        $ignored_y
        $ids

        $returns_self
        """
        with self._fitting(), self._update_lock():
            self._last_fit, _ = self._fit(X, y, ids)
        return self

    @with_shared_docs
    def fit_transform(
        self, X: Documents, y: Any = None, *, ids: Iterable[Any] | None = None
    ) -> Any:
        """Index a collection, and score each of its documents as a query against all of them.

        Parameters
        ----------
        $X
        $ignored_y
        $ids

        Returns
        -------
        ndarray of shape (n_documents, n_documents)
            The same as ``fit(X, ids=ids).transform(X)``. For a large collection, use `pairs`.
        """
        if is_spread(X):
            return self.fit(X, ids=ids).transform(X)
        with self._fitting(), self._update_lock():
            fit, training_rows = self._fit(X, y, ids)
            rows = training_rows()
            self._last_fit = fit
        return rows

    @with_shared_docs
    def collect(self) -> Self:
        """Copy the index from a Dask cluster to this machine, so that it outlives the cluster.

        If the index is already on this machine, nothing happens.

        $returns_self
        """
        with self._update_lock():
            fit = self._current_fit
            if isinstance(fit.model, OnCluster):
                self._last_fit = Fit(fit.model.collected(), fit.record)
        return self

    @with_shared_docs
    def add(self, X: Documents, ids: Iterable[Any] | None = None) -> Self:
        """Add documents to the end of the collection. An unfitted ranker is fitted on them.

        Searches in other threads see either all of the new documents or none. If an error is
        raised, the collection stays as it was.

        Parameters
        ----------
        $X
        $new_ids

        $returns_self
        """
        with self._fitting(), self._update_lock():
            if (fit := self._last_fit) is None:
                return self.fit(X, ids=ids)
            given = None if ids is None else distinct_ids(ids, is_ordered=True)
            if given is not None:
                fit.record.require_new(given)  # before a generator of documents is used up
            model = fit.model.added(X, self.n_jobs)
            n_added = model.n_documents - fit.model.n_documents
            self._last_fit = Fit(model, fit.record.plus(given, n_added))
        return self

    @with_shared_docs
    def remove(self, ids: Iterable[Any]) -> Self:
        """Remove documents. Later documents move to earlier positions, but keep their ids.

        Parameters
        ----------
        $removed_ids

        $returns_self
        """
        with self._fitting(), self._update_lock():
            fit = self._current_fit
            positions = np.sort(fit.record.positions_of(distinct_ids(ids, is_ordered=False)))
            if len(positions):
                model = fit.model.removed(positions, self.n_jobs)
                self._last_fit = Fit(model, fit.record.minus(positions))
        return self

    @with_shared_docs
    def find(
        self, query: Any, k: int = 10, min_score: float | None = None, among: Any = None
    ) -> list[tuple[Any, float]]:
        """Find the best documents for one query.

        Parameters
        ----------
        query : str or list of str
            The query, as a string or as a list of tokens. A ranker of ready vectors takes a vector.
        $hits

        $returns_hits
        """
        fit = self._current_fit
        [scores], [positions] = self._search(fit, self._alone(query), k, min_score, among)
        ids = fit.record.at(positions[positions >= 0])
        return list(zip(ids, scores.tolist(), strict=False))

    @with_shared_docs
    def search(
        self, X: Documents, k: int = 10, min_score: float | None = None, among: Any = None
    ) -> SearchResult:
        """Find the best documents for each of many queries, and return them as arrays.

        Parameters
        ----------
        $queries
        $hits

        $returns_search
        """
        return self._search(self._current_fit, X, k, min_score, among)

    @with_shared_docs
    def matches(self, X: Documents, threshold: float) -> Any:
        """Find every document that scores at least `threshold` for each query.

        Parameters
        ----------
        $queries
        $threshold

        $returns_matches
        """
        POSITIVE.check("matches", "threshold", threshold)
        model, n_jobs = self._current_fit.model, self.n_jobs
        queries = model.read(X, n_jobs)
        if isinstance(model, OnCluster):
            return on_shards.matches(model, queries, threshold, n_jobs).to_csr()
        return matches(model, queries, threshold, n_jobs).to_csr()

    @with_shared_docs
    def pairs(self, threshold: float) -> Any:
        """Find every pair of documents in the collection that scores at least `threshold`.

        Parameters
        ----------
        $threshold

        $returns_pairs
        """
        POSITIVE.check("pairs", "threshold", threshold)
        model, n_jobs = self._current_fit.model, self.n_jobs
        if isinstance(model, OnCluster):
            return on_shards.pairs(model, threshold, n_jobs).to_csr()
        return pairs(model, model.own_queries(n_jobs), threshold, n_jobs).to_csr()

    @with_shared_docs
    def groups(self, threshold: float) -> np.ndarray:
        """Group the documents that are linked by `pairs`, directly or through other documents.

        Parameters
        ----------
        $threshold

        $returns_groups
        """
        POSITIVE.check("groups", "threshold", threshold)
        model, n_jobs = self._current_fit.model, self.n_jobs
        if isinstance(model, OnCluster):
            return on_shards.groups(model, threshold, n_jobs).labels()
        return groups(model, model.own_queries(n_jobs), threshold, n_jobs).labels()

    def _alone(self, query: Any) -> Documents:
        """A batch of one query."""
        return [query]

    def _search(
        self, fit: Fit[Model, Ids], X: Documents, k: int, min_score: float | None, among: Any
    ) -> SearchResult:
        wanted = Wanted(k)
        if min_score is not None or among is not None:
            _MIN_SCORE.check("search", "min_score", min_score)
            positions = None if among is None else fit.record.chosen(among)
            wanted = Wanted(k, -np.inf if min_score is None else float(min_score), positions)
        model, n_jobs = fit.model, self.n_jobs
        return model.search(model.read(X, n_jobs), wanted, n_jobs)

    def _fit(
        self, X: Documents, y: Any, ids: Iterable[Any] | None = None
    ) -> tuple[Fit[Model, Ids], TrainingRows]:
        given = None if ids is None else distinct_ids(ids, is_ordered=True)
        model, n_jobs = self._index(X), self.n_jobs
        fit = Fit(model, Ids.of(given, model.n_documents))
        return fit, lambda: model.scores(model.own_queries(n_jobs), n_jobs)

    def _transform(self, X: Documents) -> np.ndarray:
        model = self._current_fit.model
        return model.scores(model.read(X, self.n_jobs), self.n_jobs)

    def _transform_lazily(self, X: Any) -> Any:
        """Tasks that held the ranker would each hold its whole index."""
        model = self._current_fit.model
        if isinstance(model, OnCluster) and model.shares_cluster_with(X):
            return model.lazy_scores(X, self.n_jobs)
        return super()._transform_lazily(X)

    def _feature_names(self) -> list[str]:
        return numbered_names(self, self.n_documents_)

    def _update_lock(self) -> threading.RLock:
        return _UPDATE_LOCKS.setdefault(self, threading.RLock())
