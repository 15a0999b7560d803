"""The models of `CosineRanker`: an index, and how its documents and queries become vectors."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from skemb._estimator.fit import State
from skemb._estimator.inner import Held, snapshot
from skemb._native.caching import derived
from skemb._native.columns import transposed
from skemb._native.rows import Rows, read_only_matrix
from skemb._text.alphabet import alphabetical_order
from skemb._text.documents import Documents
from skemb._text.vocabulary import require_documents
from skemb.counts._analyzer import Analyzer
from skemb.counts.tfidf import TfIdf, with_frequencies
from skemb.ranking._dense.index import DenseIndex
from skemb.ranking._searchable import Vectors, Wanted
from skemb.ranking._sparse.bags import ColumnReader, TextReader
from skemb.ranking._sparse.index import TermIndex
from skemb.ranking._sparse.limits import Limits
from skemb.ranking._sparse.scorings import UNIT_VECTORS, FittedFrequencies, TfIdfCosine
from skemb.ranking._vectorizing import Vectorizing, sparse_units
from skemb.results import SearchResult


@dataclass(frozen=True, eq=False)
class Cosines:
    """The index either reads vectors, or reads text itself as the unfitted `tfidf` would."""

    index: Any  # a TermIndex or a DenseIndex
    vectorizing: Vectorizing | None = None
    tfidf: TfIdf | None = None

    @classmethod
    def of_vectors(cls, vectors: Any, vectorizer: Any, n_jobs: int | None) -> Cosines:
        """Spoils sparse `vectors`. `vectorizer` is None if the user brings them ready."""
        require_documents(0 if vectors is None else vectors.shape[0])
        return cls.of_matrix(vectors, vectorizer, n_jobs)

    @classmethod
    def of_matrix(cls, vectors: Any, vectorizer: Any, n_jobs: int | None) -> Cosines:
        """The same for a matrix that may have no rows."""
        held = None if vectorizer is None else Held(vectorizer)
        vectorizing = Vectorizing(held, vectors.shape[1], sparse.issparse(vectors))
        if not vectorizing.is_sparse:
            return cls(DenseIndex.of(vectors), vectorizing)
        return cls(_sparse_index(sparse_units(vectors), n_jobs), vectorizing)

    @classmethod
    def of_text(cls, X: Documents, tfidf: TfIdf, keeps_idf: bool, n_jobs: int | None) -> Cosines:
        reader = TextReader(Analyzer.of(tfidf))
        n_jobs = tfidf.n_jobs if n_jobs is None else n_jobs
        bags = reader.read_collection(X, n_jobs)
        scoring = TfIdfCosine(tfidf.tf, tfidf.idf, tfidf.log_base)
        if keeps_idf:
            scoring = scoring._replace(fitted=FittedFrequencies.counted(bags))
        return cls(TermIndex.of(bags, reader, scoring, Limits(), n_jobs), tfidf=tfidf)

    @property
    def n_documents(self) -> int:
        return self.index.n_documents

    @property
    def as_vectors(self) -> Callable[[Any], Vectors] | None:
        return self.index.as_vectors

    def read(self, X: Any, n_jobs: int | None) -> Any:
        return self.index.read(self._for_index(X), n_jobs)

    def own_queries(self, n_jobs: int | None) -> Any:
        return self.index.own_queries(n_jobs)

    def first_twins(self, n_jobs: int | None) -> np.ndarray:
        return self.index.first_twins(n_jobs)

    def scores(self, queries: Any, n_jobs: int | None) -> np.ndarray:
        return self.index.scores(queries, n_jobs)

    def search(self, queries: Any, wanted: Wanted, n_jobs: int | None) -> SearchResult:
        return self.index.search(queries, wanted, n_jobs)

    def added(self, X: Any, n_jobs: int | None) -> Cosines:
        return replace(self, index=self.index.added(self._for_index(X), n_jobs))

    def removed(self, positions: np.ndarray, n_jobs: int | None) -> Cosines:
        return replace(self, index=self.index.removed(positions, n_jobs))

    @derived
    def vectorizer(self) -> Any:
        if self.tfidf is None:
            held = None if self.vectorizing is None else self.vectorizing.vectorizer
            return None if held is None else held.shown
        fitted, order = self._fitted_terms
        names = fitted.dictionary.spellings.take(order).words()
        return with_frequencies(self.tfidf, names, fitted.frequencies[order], fitted.n_documents)

    @property
    def units(self) -> np.ndarray | None:
        return self.index.units if isinstance(self.index, DenseIndex) else None

    @derived
    def postings(self) -> Any:
        """Features by documents."""
        if isinstance(self.index, DenseIndex):
            return None
        if self.vectorizing is None:
            fitted, order = self._fitted_terms
            return self.index.weights_of(fitted.dictionary.spellings.take(order))
        bags = self.index.own_queries(None)
        columns = ColumnReader.columns_of(bags.terms).astype(np.int32)[bags.counts.columns]
        units = bags.counts._replace(columns=columns, n_columns=self.vectorizing.n_features)
        return read_only_matrix(transposed(units, None).to_csr())

    @derived
    def _fitted_terms(self) -> tuple[FittedFrequencies, np.ndarray]:
        """What the vectorizer knows, and the term of each of its columns."""
        if (fitted := self.index.scoring.fitted) is None:
            whole = self.index.segments.whole
            fitted = FittedFrequencies(whole.dictionary, whole.frequencies, len(whole))
        return fitted, alphabetical_order(fitted.dictionary.spellings.words())

    def _for_index(self, X: Any) -> Any:
        return X if self.vectorizing is None else self.vectorizing.rows(X)

    def state(self) -> State:
        state: State = {"index": self.index.state(), "tfidf": self.tfidf}
        if self.vectorizing is not None:
            held, n_features, is_sparse = self.vectorizing
            state |= {"vectorizer": None if held is None else held.original}
            state |= {"n_features": n_features, "is_sparse": is_sparse}
        return state

    @classmethod
    def restore(cls, state: State) -> Cosines:
        if state["tfidf"] is not None:
            return cls(TermIndex.restore(state["index"]), tfidf=state["tfidf"])
        given = state["vectorizer"]
        held = None if given is None else Held(snapshot(given))  # 0.1 shared a frozen one
        vectorizing = Vectorizing(held, state["n_features"], state["is_sparse"])
        if "units_by_feature" in state:  # as 0.1 stored sparse ones
            units = transposed(Rows.checked(*state["units_by_feature"]), None)
            return cls(_sparse_index(units, None), vectorizing)
        kind = TermIndex if vectorizing.is_sparse else DenseIndex
        return cls(kind.restore(state["index"]), vectorizing)


def _sparse_index(units: Rows, n_jobs: int | None) -> TermIndex:
    reader = ColumnReader()
    return TermIndex.of(reader.read(units, n_jobs), reader, UNIT_VECTORS, Limits(), n_jobs)
