"""The base of the estimators that learn one vector for each word."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import sparse

from skemb._estimator.base import FittedAttribute
from skemb._estimator.fit import Fit, PlainFields, Storable
from skemb._estimator.transformer import TextTransformer, TrainingRows, numbered_names
from skemb._native.rows import csr_type
from skemb._text.documents import Documents
from skemb._text.vocabulary import Vocabulary
from skemb.vectors._lookup import Embedded, EmbeddedText, WordLookup
from skemb.vectors._subwords import Subwords
from skemb.vectors._table import WordTable
from skemb.vectors.word_vectors import WordVectors, vectors_over


class DocumentsFromWords(Storable, Protocol):
    @property
    def lookup(self) -> WordLookup: ...

    def rows(self, embedded: Embedded, n_jobs: int | None) -> Any: ...


class VocabularyRecord(NamedTuple):
    min_count: int


class WordModel[Model: DocumentsFromWords, Record: PlainFields](TextTransformer[Model, Record]):
    """Its model looks the words of documents up, and makes rows of them."""

    n_jobs: int | None

    word_vectors_ = FittedAttribute[WordVectors]("model.lookup.vectors")
    vocabulary_ = FittedAttribute[dict[str, int]]("model.lookup.vocabulary", is_costly=True)
    word_counts_ = FittedAttribute[np.ndarray]("model.lookup.vectors.counts")
    min_count_ = FittedAttribute[int]("record.min_count")

    @abstractmethod
    def _fit_words(self, X: Documents, y: Any) -> tuple[Fit[Model, Record], EmbeddedText]:
        """Learn from documents, and hand them back as rows of the new vectors."""

    def _fit(self, X: Documents, y: Any) -> tuple[Fit[Model, Record], TrainingRows]:
        fit, documents = self._fit_words(X, y)
        return fit, lambda: fit.model.rows(documents.local(), self.n_jobs)

    def _fit_keeping_documents(self, X: Documents) -> EmbeddedText:
        with self._fitting():
            self._last_fit, documents = self._fit_words(X, None)
        return documents

    def _transform(self, X: Documents) -> Any:
        model = self._current_fit.model
        return model.rows(model.lookup.encode(X, self.n_jobs), self.n_jobs)

    def _feature_names(self) -> Sequence[str]:
        return numbered_names(self, self.word_vectors_.matrix.shape[1])


def fit_keeping_documents(estimator: WordModel[Any, Any], X: Documents) -> EmbeddedText:
    """``estimator.fit(X)``, for a caller that needs the documents too and may read them once."""
    return estimator._fit_keeping_documents(X)


def learned_vectors(
    vocabulary: Vocabulary, matrix: Any, subwords: Subwords | None = None
) -> WordVectors:
    """Takes the float32 matrix over, without a copy."""
    own = csr_type()(matrix) if sparse.issparse(matrix) else matrix
    return vectors_over(WordTable.of(vocabulary.words, own, vocabulary.counts, subwords))
