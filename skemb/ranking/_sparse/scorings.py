"""What sets the sparse rankers apart: the sizes of their documents and the weights of queries."""

from typing import NamedTuple

import numpy as np

from skemb._estimator.fit import State
from skemb._native.columns import count_ids
from skemb._native.norms import normalize_in_place
from skemb._native.rows import Rows
from skemb._text.term_weights import inverse_document_frequencies, weigh_in_place
from skemb.ranking._sparse.bags import Bags
from skemb.ranking._sparse.dictionary import Dictionary, Spellings
from skemb.ranking._sparse.formulas import COSINE, JACCARD, SATURATED, SUM
from skemb.ranking._sparse.postings import Tf


class Statistics(NamedTuple):
    """Of a collection, for some terms."""

    terms: Spellings
    frequencies: np.ndarray
    n_documents: int


def _ones(size: int) -> np.ndarray:
    return np.ones(size, np.float32)


def _weighed(counts: Rows, tf: str, idf: np.ndarray | None = None, log_base: float = np.e) -> Rows:
    if tf == "raw" and idf is None:
        return counts
    return weigh_in_place(counts._replace(values=counts.values.copy()), tf, idf, log_base)


# A scoring's `sizes` are those of documents, as far as they depend on no other document. Its
# `queries` gives rows of values, and for each term the factor that makes a value its weight.


class BM25(NamedTuple):
    k1: float
    b: float

    def document_tf(self) -> Tf:
        return Tf()

    def sizes(self, counts: Rows) -> np.ndarray:
        return counts.sums().astype(np.float32)

    @property
    def formula(self) -> int:
        return SATURATED

    def dampings(self, lengths: np.ndarray, mean_length: float) -> np.ndarray:
        """Above 0, since the zeros of a dense row are divided by them."""
        per_term = np.float32(self.k1 * self.b / mean_length)
        return lengths * per_term + np.float32(max(self.k1 * (1 - self.b), 1e-30))

    def queries(self, counts: Rows, statistics: Statistics) -> tuple[Rows, np.ndarray]:
        idf = np.log((statistics.n_documents + 1) / (statistics.frequencies + 0.5))
        return counts, idf.astype(np.float32)


class MatchingScore(NamedTuple):
    tf: str
    idf: str | None
    log_base: float

    def document_tf(self) -> Tf:
        return Tf(self.tf, self.log_base)

    def sizes(self, counts: Rows) -> np.ndarray:
        return _ones(counts.n_rows)

    @property
    def formula(self) -> int:
        return SUM

    def queries(self, counts: Rows, statistics: Statistics) -> tuple[Rows, np.ndarray]:
        _, frequencies, n_documents = statistics
        idf = inverse_document_frequencies(
            frequencies, max(1, n_documents), self.idf, self.log_base
        )
        return _weighed(counts, "binary"), idf


class Jaccard(NamedTuple):
    def document_tf(self) -> Tf:
        return Tf("binary")

    def sizes(self, counts: Rows) -> np.ndarray:
        return counts.lengths.astype(np.float32)

    @property
    def formula(self) -> int:
        return JACCARD

    def queries(self, counts: Rows, statistics: Statistics) -> tuple[Rows, np.ndarray]:
        return _weighed(counts, "binary"), _ones(counts.n_columns)


class FittedFrequencies(NamedTuple):
    """Those of the documents that a vectorizer was fitted on."""

    dictionary: Dictionary
    frequencies: np.ndarray  # and last a 0 for the term -1
    n_documents: int

    @classmethod
    def counted(cls, bags: Bags) -> FittedFrequencies:
        frequencies = count_ids(bags.counts.columns, bags.terms.n_terms + 1)
        return cls(Dictionary.of(bags.terms), frequencies.astype(np.int32), len(bags))

    def of(self, terms: Spellings) -> Statistics:
        return Statistics(terms, self.frequencies[self.dictionary.find(terms)], self.n_documents)


class TfIdfCosine(NamedTuple):
    """Every term counts in a norm. Unless `fitted` is given, the idf must be "smooth" in base e."""

    tf: str
    idf: str | None
    log_base: float
    fitted: FittedFrequencies | None = None

    def document_tf(self) -> Tf:
        return Tf(self.tf, self.log_base)

    def sizes(self, counts: Rows) -> np.ndarray:
        return _ones(counts.n_rows)  # until the norms are known

    @property
    def formula(self) -> int:
        return COSINE

    def term_weights(self, statistics: Statistics) -> np.ndarray:
        _, frequencies, n = statistics if self.fitted is None else self.fitted.of(statistics.terms)
        if self.idf == "standard":  # which has no value for an unknown term
            frequencies = np.maximum(frequencies, 1)
        return inverse_document_frequencies(frequencies, n, self.idf, self.log_base)

    def queries(self, counts: Rows, statistics: Statistics) -> tuple[Rows, np.ndarray]:
        idf = self.term_weights(statistics)
        return normalize_in_place(_weighed(counts, self.tf, idf, self.log_base), "l2"), idf


class FinalWeights(NamedTuple):
    """For postings that are no counts: unit vectors, and the rankers that skemb 0.1 stored."""

    kind: int
    tf_of_queries: str

    def document_tf(self) -> Tf:
        return Tf()

    def sizes(self, counts: Rows) -> np.ndarray:
        return _ones(counts.n_rows)

    @property
    def formula(self) -> int:
        return self.kind

    def queries(self, counts: Rows, statistics: Statistics) -> tuple[Rows, np.ndarray]:
        return _weighed(counts, self.tf_of_queries), _ones(counts.n_columns)


UNIT_VECTORS = FinalWeights(COSINE, "raw")
Scoring = BM25 | MatchingScore | Jaccard | TfIdfCosine | FinalWeights
_BY_STORED_NAME = {
    "bm25": BM25,
    "matching": MatchingScore,
    "jaccard": Jaccard,
    "tfidf": TfIdfCosine,
    "final": FinalWeights,
}


def state_of(scoring: Scoring) -> State:
    [name] = (name for name, kind in _BY_STORED_NAME.items() if isinstance(scoring, kind))
    state = {"name": name, **scoring._asdict()}
    if (fitted := state.get("fitted")) is not None:
        state["fitted"] = fitted.dictionary.state(), fitted.frequencies, fitted.n_documents
    return state


def restore_scoring(state: State) -> Scoring:
    settings = state.copy()
    if (fitted := settings.get("fitted")) is not None:
        settings["fitted"] = FittedFrequencies(Dictionary.restore(fitted[0]), *fitted[1:])
    return _BY_STORED_NAME[settings.pop("name")](**settings)
