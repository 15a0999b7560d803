"""What the rankers share."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from skemb._estimator.base import TextTransformer
from skemb._native.rows import Rows, transposed
from skemb._text.documents import Documents
from skemb.ranking._index import NO_SIZES, InvertedIndex
from skemb.vectors._top_k import SearchResult


class Queries(NamedTuple):
    weights: Rows
    sizes: np.ndarray = NO_SIZES  # for Jaccard scores


class Ranker(TextTransformer):
    """`fit` indexes a collection, and `transform` scores queries against all of it."""

    postings_: Any
    n_documents_: int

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
        self._require_fit()
        return self._search(self._encode(X), k)

    @cached_property
    def _index(self) -> InvertedIndex:
        return self._build_index()

    def _build_index(self) -> InvertedIndex:
        return InvertedIndex(self.postings_)

    def _index_documents(self, weights: Rows, n_terms: int) -> None:
        self.n_documents_ = weights.n_rows
        self.postings_ = transposed(weights, n_terms, self.n_jobs).to_csr(weights.n_rows)
        self._index = self._build_index()

    def _queries(self, encoded: Any) -> Queries:
        raise NotImplementedError

    def _search(self, encoded: Any, k: int) -> SearchResult:
        return self._index.search(*self._queries(encoded), k, self.n_jobs)

    def _transform(self, encoded: Any) -> np.ndarray:
        return self._index.scores(*self._queries(encoded), self.n_jobs)

    def _feature_names(self) -> list[str]:
        return self._numbered_names(self.n_documents_)
