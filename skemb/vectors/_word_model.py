"""The base of the estimators that learn one vector for each word."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from skemb._native.rows import csr_type
from skemb._parameters import InputError
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.partitions import is_spread
from skemb._text.spread_corpus import count_spread_words
from skemb._text.vocabulary import (
    Vocabulary,
    commonest_words,
    count_words,
    keep_words,
    resolve_min_count,
)
from skemb.vectors._pooling import Embedded, Pooling, PoolingTransformer
from skemb.vectors.word_vectors import WordVectors


def learned_vectors(vocabulary: Vocabulary, matrix: Any) -> WordVectors:
    """Takes the float32 matrix over, without a copy."""
    own = csr_type()(matrix) if sparse.issparse(matrix) else matrix
    return WordVectors._assemble(vocabulary.words, own, vocabulary.counts)


class WordModel(PoolingTransformer):
    """Counts the words, lets a subclass embed them, and pools them into documents."""

    _alphabetical: ClassVar[bool] = False
    _fits_on_workers: ClassVar[bool] = False  # and so may get a SpreadCorpus as its corpus
    _builds_words: ClassVar[bool] = False  # and so pools the words outside its vocabulary too

    min_count: Any
    max_features: int | None

    def _embed_words(self, vocabulary: Vocabulary, corpus: Corpus) -> WordVectors:
        raise NotImplementedError

    @cached_property
    def _pooling(self) -> Pooling:
        return Pooling(tf="log", weighting="uniform", center=True, norm="l2")

    def _fit(self, X: Documents) -> Embedded:
        if self._fits_on_workers and is_spread(X):
            return self._fit_counted(*count_spread_words(X, self._tokenizer(), self.n_jobs))
        return self._fit_counted(*self._count_words(X, self.n_jobs))

    def _count_words(self, X: Documents, n_jobs: int | None) -> tuple[Vocabulary, Corpus]:
        return count_words(X, self._tokenizer(), n_jobs, self.min_count)

    def _fit_counted(self, vocabulary: Vocabulary, corpus: Corpus) -> Embedded:
        self.min_count_ = resolve_min_count(self.min_count, vocabulary)
        vocabulary, corpus, words = self._select_words(vocabulary, corpus)
        self.word_counts_ = vocabulary.counts
        self.word_vectors_ = self._embed_words(vocabulary, corpus)
        embedded = self._embed_training(words, corpus)
        self._fit_pooling(embedded, vocabulary.n_tokens)
        return embedded

    def _select_words(
        self, everything: Vocabulary, corpus: Corpus, is_required: np.ndarray | None = None
    ) -> tuple[Vocabulary, Corpus, list[str]]:
        """The vocabulary, the corpus, and the corpus's words, which start with the vocabulary."""
        kept = commonest_words(
            everything, self.min_count_, self.max_features, self._alphabetical, is_required
        )
        rest = (
            np.setdiff1d(np.arange(len(everything.words)), kept, True)
            if self._builds_words
            else kept[:0]
        )
        (words, counts, n_tokens), corpus = keep_words(
            everything, corpus, np.concatenate([kept, rest])
        )
        return Vocabulary(words[: len(kept)], counts[: len(kept)], n_tokens), corpus, words

    def _embed_training(self, words: list[str], corpus: Corpus) -> Embedded:
        if self._builds_words:
            return self._embed(words, corpus)
        return Embedded(corpus, self.word_vectors_.matrix)

    def _require_contexts(self, vocabulary: Vocabulary, corpus: Corpus) -> None:
        """For the models that learn from windows."""
        for part in corpus.parts():  # the first nearly always settles it
            n_known = np.concatenate([[0], np.cumsum(part.ids < len(vocabulary.words))])
            if np.diff(n_known[part.offsets]).max() > 1:
                return
        if vocabulary.n_tokens > corpus.n_documents:
            raise InputError(
                f"min_count={self.min_count_} and max_features={self.max_features} leave "
                f"{vocabulary.counts.sum():,} of the {vocabulary.n_tokens:,} tokens, and no two in "
                "one document, so no word has a context. Lower min_count or raise max_features."
            )
        raise InputError(
            f"{type(self).__name__} learns from the words around a word, and one-word documents "
            'have no contexts. Pass whole texts, or lists of tokens: [["king", "queen"]], not '
            '["king", "queen"].'
        )
