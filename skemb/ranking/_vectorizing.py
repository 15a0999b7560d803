"""From what a user brings to the vectors whose cosines are taken."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from skemb._estimator.base import TextEstimator, is_own
from skemb._estimator.inner import Held, plain_output, unfrozen
from skemb._native.norms import normalize_in_place
from skemb._native.rows import Rows, check_indices
from skemb._text.documents import Documents, checked_documents
from skemb._text.partitions import is_spread
from skemb.exceptions import InputError, ShapeError


class Vectorizing(NamedTuple):
    vectorizer: Held | None  # None if the user brings vectors
    n_features: int
    is_sparse: bool

    def rows(self, X: Any) -> Rows | np.ndarray:
        """Of the documents' kind, since a user's vectorizer may give sparse or dense rows."""
        if self.vectorizer is not None:
            vectors = vectorize(self.vectorizer.current(), "transform", X)
        else:
            vectors = ready_vectors(X)
        if vectors is None:
            vectors = np.empty((0, self.n_features), np.float32)
        if vectors.shape[1] != self.n_features:
            source = "X has" if self.vectorizer is None else "The vectorizer now gives"
            raise ShapeError(
                f"{source} {vectors.shape[1]:,} columns, but the collection was indexed with "
                f"{self.n_features:,}. Use the same model for both, or fit the ranker again."
            )
        if self.is_sparse:
            return sparse_units(vectors if sparse.issparse(vectors) else sparse.csr_array(vectors))
        return np.ascontiguousarray(vectors.toarray() if sparse.issparse(vectors) else vectors)


def sparse_units(matrix: Any) -> Rows:
    """Spoils `matrix`."""
    return normalize_in_place(Rows.over(matrix), "l2")


def are_vectors(X: Any) -> bool:
    """A matrix of numbers, or a list of rows of floats. Lists of integers are items' ids."""
    if isinstance(X, list | tuple):
        first = X[0] if X else None
        return isinstance(first, list | tuple | np.ndarray) and np.asarray(first).dtype.kind == "f"
    if sparse.issparse(X):
        return True
    if is_spread(X):  # such as what a vectorizer has made of a Dask collection
        return hasattr(type(X), "chunks") and X.ndim == 2 and X.dtype.kind == "f"
    if len(getattr(X, "shape", ())) != 2:
        return False
    return np.asarray(X.iloc[:1] if hasattr(X, "iloc") else X[:1]).dtype.kind in "biuf"


def ready_vectors(X: Any) -> Any:
    """As `vectorize` gives them."""
    if isinstance(X, list | tuple) and not X:
        return None
    try:
        return _checked(X)
    except ShapeError:
        raise
    except (ValueError, TypeError) as error:
        raise InputError(
            "This ranker works on vectors, so X must be a matrix of finite numbers with a row for "
            f"each document or query. Transform texts first. {str(error).splitlines()[0]}"
        ) from None


def vectorize(vectorizer: Any, method: str, X: Documents) -> Any:
    """A float32 matrix that is ours to change if sparse, and then sorted. None for no documents."""
    model = unfrozen(vectorizer)
    is_ours = _is_ours(model)
    if not is_ours or is_spread(X):
        # Other transformers may read twice, take a table's column names for rows, or refuse [].
        X = list(checked_documents(X))
        if not X:
            return None
    with plain_output():
        vectors = getattr(model, method)(X)
    if len(getattr(vectors, "shape", ())) != 2:
        raise InputError("The vectorizer must give a matrix with a row for each document.")
    return vectors if is_ours else _checked(vectors)


def fit_vectorizer(vectorizer: Any, X: Documents) -> None:
    """Only ours know what to do with a Dask collection."""
    with plain_output():
        vectorizer.fit(X if _is_ours(vectorizer) else list(checked_documents(X)))


def _is_ours(model: Any) -> bool:
    return isinstance(model, TextEstimator) and is_own(type(model))


def _checked(vectors: Any) -> Any:
    check_indices(vectors)
    is_sparse = sparse.issparse(vectors)
    vectors = check_array(
        vectors, accept_sparse="csr", dtype=np.float32, copy=is_sparse, ensure_min_samples=0
    )
    if is_sparse:
        vectors.sum_duplicates()
    return vectors
