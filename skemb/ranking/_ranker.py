"""What the rankers share: ids, updates, and the ways to ask for hits."""

import os
import threading
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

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

    def fit(self, X: Documents, y: Any = None, *, ids: Iterable[Any] | None = None) -> Self:
        """Index a collection, in the place of any earlier one.

        Parameters
        ----------
        X : iterable of str or of lists of str
            The documents, read once. A one-column table works too. The index of a Dask bag or
            Series stays on the cluster's workers; see `collect`.
        y : ignored
        ids : list of str or of int, default=None
            A distinct id for each document. None numbers the documents from 0.

        Returns
        -------
        self
        """
        with self._fitting(), self._update_lock():
            self._last_fit, _ = self._fit(X, y, ids)
        return self

    def fit_transform(
        self, X: Documents, y: Any = None, *, ids: Iterable[Any] | None = None
    ) -> Any:
        """The same as ``fit(X, ids=ids).transform(X)``, but `X` is read once."""
        if is_spread(X):
            return self.fit(X, ids=ids).transform(X)
        with self._fitting(), self._update_lock():
            fit, training_rows = self._fit(X, y, ids)
            rows = training_rows()
            self._last_fit = fit
        return rows

    def collect(self) -> Self:
        """Bring the index from a Dask cluster to this machine, so that it outlives the cluster.

        Any other ranker stays as it is.

        Returns
        -------
        self
        """
        with self._update_lock():
            fit = self._current_fit
            if isinstance(fit.model, OnCluster):
                self._last_fit = Fit(fit.model.collected(), fit.record)
        return self

    def add(self, X: Documents, ids: Iterable[Any] | None = None) -> Self:
        """Put further documents at the end of the collection, or start one with them.

        Searches in other threads see all of them or none. After an error nothing has changed.

        Parameters
        ----------
        X : iterable of str or of lists of str
        ids : list of str or of int, default=None
            A new id for each document. None goes on numbering, and never takes up the number of
            a removed document again.

        Returns
        -------
        self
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

    def remove(self, ids: Iterable[Any]) -> Self:
        """Take documents out of the collection. Later ones move up, and keep their ids.

        Parameters
        ----------
        ids : collection of str or of int
            An unknown or a repeated id is an error, and then nothing is removed.

        Returns
        -------
        self
        """
        with self._fitting(), self._update_lock():
            fit = self._current_fit
            positions = np.sort(fit.record.positions_of(distinct_ids(ids, is_ordered=False)))
            if len(positions):
                model = fit.model.removed(positions, self.n_jobs)
                self._last_fit = Fit(model, fit.record.minus(positions))
        return self

    def find(
        self, query: Any, k: int = 10, min_score: float | None = None, among: Any = None
    ) -> list[tuple[Any, float]]:
        """The best documents for one query.

        Parameters
        ----------
        query : str or list of str
            A text, or its tokens.
        k : int, default=10
            The most hits to give.
        min_score : float or None, default=None
            Give only hits that score at least this.
        among : collection of ids, boolean mask or None, default=None
            Search only these documents. A mask has a value for each of `ids_`. Scores stay what
            they are in the whole collection.

        Returns
        -------
        list of (id, score)
            Best first; of equal scores, the earlier document first. A document that scores 0
            shares nothing with the query, and is no hit.
        """
        fit = self._current_fit
        [scores], [positions] = self._search(fit, self._alone(query), k, min_score, among)
        ids = fit.record.at(positions[positions >= 0])
        return list(zip(ids, scores.tolist(), strict=False))

    def search(
        self, X: Documents, k: int = 10, min_score: float | None = None, among: Any = None
    ) -> SearchResult:
        """The best documents for each of many queries, as arrays.

        Parameters
        ----------
        X : iterable of str or of lists of str
            The queries.
        k : int, default=10
            The number of columns, unless the collection is smaller.
        min_score, among
            As in `find`.

        Returns
        -------
        scores, indices : ndarray of shape (n_queries, k)
            In the order of `find`. `indices` are positions in `ids_`. A place with no hit has the
            index -1 and the score 0.
        """
        return self._search(self._current_fit, X, k, min_score, among)

    def matches(self, X: Documents, threshold: float) -> Any:
        """Every document that scores at least `threshold` for a query, exactly.

        Parameters
        ----------
        X : iterable of str or of lists of str
            The queries.
        threshold : float
            Above 0. The higher it is, the more work is skipped.

        Returns
        -------
        CSR matrix of shape (n_queries, n_documents)
            The scores that reach the threshold.
        """
        POSITIVE.check("matches", "threshold", threshold)
        model, n_jobs = self._current_fit.model, self.n_jobs
        queries = model.read(X, n_jobs)
        if isinstance(model, OnCluster):
            return on_shards.matches(model, queries, threshold, n_jobs).to_csr()
        return matches(model, queries, threshold, n_jobs).to_csr()

    def pairs(self, threshold: float) -> Any:
        """Every pair of the collection's own documents that scores at least `threshold`, exactly.

        Parameters
        ----------
        threshold : float
            Above 0.

        Returns
        -------
        CSR matrix of shape (n_documents, n_documents)
            The score of each such pair of positions i < j, with document i as the query.
        """
        POSITIVE.check("pairs", "threshold", threshold)
        model, n_jobs = self._current_fit.model, self.n_jobs
        if isinstance(model, OnCluster):
            return on_shards.pairs(model, threshold, n_jobs).to_csr()
        return pairs(model, model.own_queries(n_jobs), threshold, n_jobs).to_csr()

    def groups(self, threshold: float) -> np.ndarray:
        """A label for each document, which those share that a chain of `pairs` connects.

        Parameters
        ----------
        threshold : float
            Above 0.

        Returns
        -------
        ndarray of shape (n_documents,)
            Numbered from 0, in the order of each group's first document.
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
