"""From documents to the rows of word vectors."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skemb._estimator.fit import State
from skemb._native.caching import derived
from skemb._text.alphabet import alphabetized
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.item_ids import Word
from skemb._text.spread_corpus import AnyCorpus
from skemb._text.tokenizer import Tokenizer
from skemb._text.training_text import TrainingText
from skemb._text.vocabulary import positions
from skemb.vectors._gathered import gather
from skemb.vectors._spellings import Reader
from skemb.vectors._table import WordTable
from skemb.vectors.word_vectors import WordVectors, table_of


class Embedded(NamedTuple):
    """Documents whose ids are rows of a matrix."""

    corpus: Corpus
    matrix: Any  # read-only: an array, a CSR matrix or `LazyVectors`
    words: list[str] | None = None  # of the rows, if these were gathered for the documents


class EmbeddedText(NamedTuple):
    """The same for the documents of a fit, which may lie on Dask's workers."""

    corpus: AnyCorpus
    matrix: Any
    words: list[str] | None
    n_tokens: int  # with those that have no vector

    def local(self) -> Embedded:
        assert isinstance(self.corpus, Corpus), "a Dask collection is transformed by partition"
        return Embedded(self.corpus, self.matrix, self.words)


@dataclass(frozen=True, eq=False)
class WordLookup:
    tokenizer: Tokenizer
    vectors: WordVectors
    is_pretrained: bool = False  # or else the tokenizer has made the vectors' words

    @derived
    def table(self) -> WordTable:
        return table_of(self.vectors)

    @derived
    def vocabulary(self) -> dict[Word, int]:
        """The user's own copy of the table's rows."""
        return positions(self.table.given_words)

    @derived
    def reader(self) -> Reader:
        return self.table.reader(self.tokenizer, self.is_pretrained)

    def encode(self, X: Documents, n_jobs: int | None) -> Embedded:
        if self.table.subwords is not None:
            return self.embed(*self.reader.tokenizer.encode_all(X, n_jobs), n_jobs)
        return Embedded(self.reader.lexicon.encode(X, n_jobs), self.table.matrix)

    def embed(self, words: list[str], corpus: Corpus, n_jobs: int | None) -> Embedded:
        """Find or build a vector for each of the corpus's words, and drop those that have none."""
        new_ids, matrix, row_words = self._vectors_of(words, n_jobs)
        return Embedded(corpus.renumber_in_place(new_ids, matrix.shape[0]), matrix, row_words)

    def _vectors_of(
        self, words: list[str], n_jobs: int | None
    ) -> tuple[np.ndarray, Any, list[str] | None]:
        """Each word's row or -1, the matrix, and its words if it was gathered for these."""
        table = self.table
        if table.subwords is None:
            return self._rows_of(words), table.matrix, None
        words, new_ids = alphabetized(words)  # so that no sum depends on the batch or the threads
        matrix, has_vector = gather(
            table.matrix, table.subwords, words, self._rows_of(words), n_jobs
        )
        if np.count_nonzero(has_vector) < len(words):
            new_ids[~has_vector[new_ids]] = -1
        return new_ids, matrix, words

    def embed_training(self, text: TrainingText[AnyCorpus], n_jobs: int | None) -> EmbeddedText:
        """The text that these vectors were learned from. Spoils its corpus."""
        corpus, n_tokens = text.corpus, text.vocabulary.n_tokens
        if self.table.subwords is None and len(text.words) == len(self.table.words):
            return EmbeddedText(corpus, self.table.matrix, None, n_tokens)
        new_ids, matrix, words = self._vectors_of(text.words, n_jobs)
        corpus = corpus.renumber_in_place(new_ids, matrix.shape[0])
        return EmbeddedText(corpus, matrix, words, n_tokens)

    def _rows_of(self, words: list[str]) -> np.ndarray:
        return self.tokenizer.normalizer.look_up(words, self.table.rows, self.reader.aliases)

    def state(self) -> State:
        return {
            "tokenizer": self.tokenizer.state(),
            "vectors": self.vectors,
            "is_pretrained": self.is_pretrained,
        }

    @classmethod
    def restore(cls, state: State) -> WordLookup:
        return cls(Tokenizer(**state["tokenizer"]), state["vectors"], state["is_pretrained"])
