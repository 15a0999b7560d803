"""The model of `CosineRanker`: a vectorizer, and the unit-length vectors of the documents."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from skemb._estimator.base import TextEstimator, is_own
from skemb._estimator.fit import State
from skemb._estimator.inner import Held, plain_output, snapshot, unfrozen
from skemb._native.caching import derived
from skemb._native.columns import transposed
from skemb._native.jit import read_only
from skemb._native.norms import normalize_in_place, unit_rows
from skemb._native.rows import Rows, check_indices, read_only_matrix
from skemb._native.sizes import compact
from skemb._text.documents import Documents, checked_documents
from skemb._text.partitions import is_spread
from skemb.exceptions import InputError, ShapeError
from skemb.ranking._index import InvertedIndex, Queries
from skemb.results import SearchResult
from skemb.vectors._cosine import nearest_rows


@dataclass(frozen=True, eq=False)
class SparseDocuments:
    arrays: tuple[np.ndarray, np.ndarray, np.ndarray]  # of CSR postings: features by documents
    shape: tuple[int, int]  # documents by features

    @derived
    def index(self) -> InvertedIndex:
        return InvertedIndex(Rows.checked(*self.arrays, (self.shape[1], self.shape[0])))

    @derived
    def postings(self) -> Any:
        return read_only_matrix(self.index.postings.to_csr())

    @staticmethod
    def units_of(vectors: Any) -> Rows:
        """Spoils sparse `vectors`."""
        matrix = vectors if sparse.issparse(vectors) else sparse.csr_array(vectors)
        return normalize_in_place(Rows.over(matrix), "l2")

    def scores(self, units: Rows, n_jobs: int | None) -> np.ndarray:
        return self.index.scores(Queries(units), n_jobs)

    def search(self, units: Rows, k: int, n_jobs: int | None) -> SearchResult:
        return self.index.search(Queries(units), k, n_jobs)


@dataclass(frozen=True, eq=False)
class DenseDocuments:
    units: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.units.shape

    @staticmethod
    def units_of(vectors: Any) -> np.ndarray:
        dense = vectors.toarray() if sparse.issparse(vectors) else vectors
        return unit_rows(np.ascontiguousarray(dense, np.float32))

    def scores(self, units: np.ndarray, n_jobs: int | None) -> np.ndarray:
        return units @ self.units.T

    def search(self, units: np.ndarray, k: int, n_jobs: int | None) -> SearchResult:
        return nearest_rows(units, self.units, None, k)


@dataclass(frozen=True, eq=False)
class Cosines:
    vectorizer: Held
    documents: SparseDocuments | DenseDocuments

    @property
    def n_documents(self) -> int:
        return self.documents.shape[0]

    def scores(self, X: Documents, n_jobs: int | None) -> np.ndarray:
        return self.documents.scores(self._units(X), n_jobs)

    def search(self, X: Documents, k: int, n_jobs: int | None) -> SearchResult:
        return self.documents.search(self._units(X), k, n_jobs)

    def _units(self, X: Documents) -> Any:
        """Of the documents' kind, since a user's vectorizer may give sparse or dense rows."""
        n_features = self.documents.shape[1]
        vectors = vectorize(self.vectorizer.current(), "transform", X)
        if vectors is None:
            vectors = np.empty((0, n_features), np.float32)
        if vectors.shape[1] != n_features:
            raise ShapeError(
                f"The vectorizer now gives {vectors.shape[1]:,} columns, but the collection was "
                f"indexed with {n_features:,}. Fit the ranker again."
            )
        return self.documents.units_of(vectors)

    def state(self) -> State:
        state: State = {"vectorizer": self.vectorizer.original}
        if isinstance(self.documents, DenseDocuments):
            return state | {"units": self.documents.units}
        return state | {"postings": self.documents.arrays, "shape": self.documents.shape}

    @classmethod
    def restore(cls, state: State) -> "Cosines":
        vectorizer = Held(snapshot(state["vectorizer"]))  # a pickle of 0.1 shares a frozen one
        if "units" in state:
            return cls(vectorizer, DenseDocuments(read_only(state["units"])))
        return cls(vectorizer, SparseDocuments(state["postings"], state["shape"]))


def index_vectors(vectors: Any, n_jobs: int | None) -> tuple[SparseDocuments | DenseDocuments, Any]:
    """The documents, and their unit-length rows. Spoils sparse `vectors`."""
    if not sparse.issparse(vectors):
        dense_units = read_only(DenseDocuments.units_of(vectors))
        return DenseDocuments(dense_units), dense_units
    units = SparseDocuments.units_of(vectors)
    values, columns, offsets, _ = transposed(units, n_jobs)
    documents = SparseDocuments((values, columns, compact(offsets)), vectors.shape)
    documents.index  # noqa: B018  # so that the first search is as quick as the others
    return documents, units


def vectorize(vectorizer: Any, method: str, X: Documents) -> Any:
    """A float32 matrix that is ours to change, in sorted CSR if sparse. None for no documents."""
    model = unfrozen(vectorizer)
    is_ours = isinstance(model, TextEstimator) and is_own(type(model))
    if not is_ours or is_spread(X):
        # Other transformers may read twice, take a table's column names for rows, or refuse [].
        X = list(checked_documents(X))
        if not X:
            return None
    with plain_output():
        vectors = getattr(model, method)(X)
    if len(getattr(vectors, "shape", ())) != 2:
        raise InputError("The vectorizer must give a matrix with a row for each document.")
    if is_ours:
        return vectors
    check_indices(vectors)
    vectors = check_array(vectors, accept_sparse="csr", dtype=np.float32, copy=True)
    if sparse.issparse(vectors):
        vectors.sum_duplicates()
    return vectors
