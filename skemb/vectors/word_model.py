"""The base of the estimators that learn one vector for each word."""

from typing import Any, ClassVar

from skemb._parameters import InputError
from skemb.text.corpus import Corpus
from skemb.text.documents import Documents
from skemb.text.vocabulary import Vocabulary, automatic_min_count, commonest_words, count_words
from skemb.vectors.pooling import Pooling, PoolingTransformer
from skemb.vectors.word_vectors import WordVectors


class WordModel(PoolingTransformer):
    """Counts the words, lets a subclass embed them, and pools them into documents."""

    _alphabetical: ClassVar[bool] = False

    min_count: Any
    max_features: int | None

    def _embed_words(self, vocabulary: Vocabulary, corpus: Corpus) -> WordVectors:
        raise NotImplementedError

    def _pooling(self) -> Pooling:
        return Pooling(tf="log", weighting="uniform", center=True, norm="l2")

    def _fit(self, X: Documents) -> Corpus:
        return self._fit_counted(*count_words(X, self._tokenizer(), self.n_jobs))

    def _fit_counted(self, vocabulary: Vocabulary, corpus: Corpus) -> Corpus:
        is_automatic = self.min_count == "auto"
        self.min_count_ = automatic_min_count(vocabulary.counts) if is_automatic else self.min_count
        vocabulary, corpus = commonest_words(
            vocabulary, corpus, self.min_count_, self.max_features, self._alphabetical
        )
        self.word_counts_ = vocabulary.counts
        self.word_vectors_ = self._embed_words(vocabulary, corpus)
        self._fit_pooling(corpus, vocabulary.n_tokens)
        return corpus

    def _require_contexts(self, vocabulary: Vocabulary, corpus: Corpus) -> None:
        """For the models that learn from windows."""
        if corpus.lengths.max() > 1:
            return
        if vocabulary.n_tokens > corpus.n_documents:
            raise InputError(
                f"min_count={self.min_count_} and max_features={self.max_features} leave "
                f"{len(corpus.ids):,} of the {vocabulary.n_tokens:,} tokens, and no two in one "
                "document, so no word has a context. Lower min_count or raise max_features."
            )
        raise InputError(
            f"{type(self).__name__} learns from the words around a word, and one-word documents "
            'have no contexts. Pass whole texts, or lists of tokens: [["king", "queen"]], not '
            '["king", "queen"].'
        )
