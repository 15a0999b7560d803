"""Rank by the cosine between any two document vectors."""

from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, check_array, get_tags

from skemb._estimator.base import TextEstimator
from skemb._native.rows import Rows, normalized
from skemb._parameters import NONE, InputError, Rule
from skemb._text.documents import Documents, checked_documents
from skemb._text.partitions import is_spread
from skemb.counts.tfidf import TfIdf
from skemb.ranking._ranker import Queries, Ranker
from skemb.vectors._cosine import nearest_rows, unit_rows
from skemb.vectors._dense_rows import NO_VECTOR
from skemb.vectors._top_k import SearchResult


class CosineRanker(Ranker):
    """Rank documents by the cosine between their vectors and a query's.

    Parameters
    ----------
    vectorizer : transformer or None, default=None
        Any text transformer or pipeline, sparse or dense. It is cloned and fitted on the
        collection, unless it is a ``FrozenEstimator``. None is ``TfIdf()``.
    n_jobs : int or None, default=None
        Threads for sparse scoring and for the default vectorizer; -1 is every core. Dense scoring
        uses the threads of numpy's BLAS.

    Attributes
    ----------
    vectorizer_ : transformer
    postings_ : CSR matrix of shape (n_features, n_documents)
        The unit-length documents as columns, if they are sparse.
    document_vectors_ : ndarray of shape (n_documents, n_features)
        The unit-length documents, if they are dense.
    n_documents_ : int

    Examples
    --------
    >>> ranker = CosineRanker().fit(["blue dog", "red fox", "red dog"])
    >>> scores, indices = ranker.search(["a red fox"], k=2)
    >>> indices
    array([[1, 2]])
    """

    _rules: ClassVar = {
        "vectorizer": NONE | Rule("a text transformer", lambda model: hasattr(model, "transform"))
    }

    def __init__(
        self, vectorizer: BaseEstimator | None = None, *, n_jobs: int | None = None
    ) -> None:
        self.vectorizer = vectorizer
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if isinstance(self.vectorizer, TextEstimator):
            tags.non_deterministic = get_tags(self.vectorizer).non_deterministic
        return tags

    def _fit(self, X: Documents) -> Any:
        given = self.vectorizer
        self.vectorizer_ = TfIdf(n_jobs=self.n_jobs) if given is None else clone(given)
        is_frozen = isinstance(self.vectorizer_, FrozenEstimator)
        vectorize = self.vectorizer_.transform if is_frozen else self.vectorizer_.fit_transform
        vectors = vectorize(self._readable(X))
        if len(getattr(vectors, "shape", ())) != 2 or not vectors.shape[0]:
            raise InputError(
                "The vectorizer must give a matrix with a row for each document, and the "
                "collection must hold at least one."
            )
        self.n_documents_, unit = vectors.shape[0], self._unit(vectors)
        if isinstance(unit, Rows):
            self._index_documents(unit, vectors.shape[1])
        else:
            self.document_vectors_ = unit
        return unit

    def _readable(self, X: Documents) -> Documents:
        """Other transformers may read twice, or take a table's column names for its rows."""
        is_ours = isinstance(self.vectorizer_, TextEstimator)
        return X if is_ours and not is_spread(X) else list(checked_documents(X))

    def _encode(self, X: Documents) -> Any:
        X = self._readable(X)
        if isinstance(X, list) and not X:  # which scikit-learn's transformers refuse
            is_dense = hasattr(self, "document_vectors_")
            return self.document_vectors_[:0] if is_dense else Rows.of(sparse.csr_array((0, 1)))
        vectors = self.vectorizer_.transform(X)
        # A ColumnTransformer or a user's function need not keep to one kind of output.
        if hasattr(self, "document_vectors_"):
            return self._unit(vectors.toarray() if sparse.issparse(vectors) else vectors)
        return self._unit(vectors if sparse.issparse(vectors) else sparse.csr_array(vectors))

    def _unit(self, vectors: Any) -> Any:
        if not isinstance(self.vectorizer_, TextEstimator):
            vectors = check_array(vectors, accept_sparse="csr", dtype=np.float32, copy=True)
        if not sparse.issparse(vectors):
            return unit_rows(np.ascontiguousarray(vectors, np.float32))
        vectors.sum_duplicates()
        return normalized(Rows.of(vectors)._replace(values=vectors.data), "l2")

    def _queries(self, encoded: Rows) -> Queries:
        return Queries(encoded)

    def _search(self, encoded: Any, k: int) -> SearchResult:
        if isinstance(encoded, Rows):
            return super()._search(encoded, k)
        return nearest_rows(encoded, self.document_vectors_, NO_VECTOR, k)

    def _transform(self, encoded: Any) -> np.ndarray:
        if isinstance(encoded, Rows):
            return super()._transform(encoded)
        return encoded @ self.document_vectors_.T
