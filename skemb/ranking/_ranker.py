"""What the rankers share."""

from typing import Protocol, TypeVar

import numpy as np

from skemb._estimator.base import FittedAttribute
from skemb._estimator.fit import NoRecord, Storable
from skemb._estimator.transformer import TextTransformer, numbered_names
from skemb._text.documents import Documents
from skemb.results import SearchResult


class Collection(Storable, Protocol):
    @property
    def n_documents(self) -> int: ...

    def scores(self, X: Documents, n_jobs: int | None) -> np.ndarray: ...

    def search(self, X: Documents, k: int, n_jobs: int | None) -> SearchResult: ...


Model = TypeVar("Model", bound=Collection, covariant=True)


class Ranker(TextTransformer[Model, NoRecord]):
    """`fit` indexes a collection, and `transform` scores queries against all of it."""

    n_jobs: int | None

    n_documents_ = FittedAttribute[int]("model.n_documents")

    def search(self, X: Documents, k: int = 10) -> SearchResult:
        """The best documents for each query, without building the matrix of all scores.

        Parameters
        ----------
        X : iterable of str or of lists of str
            The queries.
        k : int, default=10
            At most the size of the collection is returned.

        Returns
        -------
        scores, indices : ndarray of shape (n_queries, k)
            Best first; of equal scores, the earlier document first. `indices` are positions in
            the fitted collection.
        """
        return self._current_fit.model.search(X, k, self.n_jobs)

    def _transform(self, X: Documents) -> np.ndarray:
        return self._current_fit.model.scores(X, self.n_jobs)

    def _feature_names(self) -> list[str]:
        return numbered_names(self, self.n_documents_)
