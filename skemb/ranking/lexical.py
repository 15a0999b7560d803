"""Rankers that match the words of a query with those of a document."""

import math
from typing import Any

import numpy as np

from skemb._docs import with_shared_docs
from skemb._estimator.base import WordLookup
from skemb._native.jit import kernel
from skemb._native.rows import Rows, count_values
from skemb._parameters import InverseFrequency, Split, StopWords, TermFrequency
from skemb._text.corpus import Corpus
from skemb._text.documents import Documents
from skemb._text.term_weights import count_all_terms, inverse_document_frequencies, weigh
from skemb._text.vocabulary import (
    Vocabulary,
    commonest_words,
    count_words,
    keep_words,
    resolve_min_count,
)
from skemb.ranking._index import InvertedIndex
from skemb.ranking._ranker import Queries, Ranker
from skemb.vectors._dense_rows import NO_VECTOR


class _WordRanker(Ranker, WordLookup):
    min_count: Any
    max_features: int | None

    def _weigh_documents(self, counts: Rows, frequencies: np.ndarray, lengths: np.ndarray) -> Rows:
        raise NotImplementedError

    def _weigh_queries(self, counts: Rows) -> Rows:
        return weigh(counts, "binary", NO_VECTOR)

    def _fit(self, X: Documents) -> Corpus:
        return self._fit_counted(*count_words(X, self._tokenizer(), self.n_jobs))

    def _fit_counted(self, vocabulary: Vocabulary, corpus: Corpus) -> Any:
        lengths = corpus.lengths
        min_count = resolve_min_count(self.min_count, vocabulary)
        kept = commonest_words(vocabulary, min_count, self.max_features)
        (words, *_), corpus = keep_words(vocabulary, corpus, kept)
        self.words_ = words
        counts = count_all_terms(corpus, len(words), self.n_jobs)
        frequencies = np.zeros(len(words), np.int64)
        count_values(counts.columns, frequencies)
        self._index_documents(self._weigh_documents(counts, frequencies, lengths), len(words))
        return corpus

    def _encode(self, X: Documents) -> Any:
        return self._lexicon.encode(X, self.n_jobs)

    def _queries(self, encoded: Any) -> Queries:
        return Queries(self._weigh_queries(count_all_terms(encoded, len(self.words_), self.n_jobs)))


@with_shared_docs
class BM25Ranker(_WordRanker):
    """Okapi BM25 in Lucene's form: the usual choice for keyword search.

    Each query word adds ``idf * tf / (tf + k1 * (1 - b + b * length / mean_length))``, with
    ``idf = ln(1 + (N - df + 0.5) / (df + 0.5))``. A repeated query word counts each time.

    Parameters
    ----------
    k1 : float, default=1.5
        How slowly repeats of a word in a document stop adding to its score.
    b : float, default=0.75
        How fully long documents are discounted, from 0 to 1.
    $all_words
    $text
    $n_jobs

    Attributes
    ----------
    $index_attributes

    Examples
    --------
    >>> ranker = BM25Ranker().fit(["blue dog", "red fox", "red dog"])
    >>> ranker.search(["a red fox"], k=2).indices
    array([[1, 2]])
    """

    def __init__(
        self,
        *,
        k1: float = 1.5,
        b: float = 0.75,
        min_count: int = 1,
        max_features: int | None = None,
        tokenizer: Split | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        n_jobs: int | None = None,
    ) -> None:
        self.k1 = k1
        self.b = b
        self.min_count = min_count
        self.max_features = max_features
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.n_jobs = n_jobs

    def _weigh_documents(self, counts: Rows, frequencies: np.ndarray, lengths: np.ndarray) -> Rows:
        idf = np.log1p((counts.n_rows - frequencies + 0.5) / (frequencies + 0.5))
        damping = self.k1 * (1 - self.b + self.b * lengths / lengths.mean())
        _saturate(counts, idf.astype(np.float32), damping.astype(np.float32))
        return counts

    def _weigh_queries(self, counts: Rows) -> Rows:
        return counts


@kernel
def _saturate(counts: Rows, idf: np.ndarray, damping: np.ndarray) -> None:
    for row in range(len(damping)):
        for entry in range(np.uint64(counts.offsets[row]), np.uint64(counts.offsets[row + 1])):
            count, term = counts.values[entry], np.uint32(counts.columns[entry])
            counts.values[entry] = idf[term] * count / (count + damping[row])


@with_shared_docs
class MatchingScoreRanker(_WordRanker):
    """Sum a document's TF-IDF weights over the query's distinct words.

    The weights are not normalised, so the score favours long documents.

    Parameters
    ----------
    $weights
    $all_words
    $text
    $n_jobs

    Attributes
    ----------
    $index_attributes

    Examples
    --------
    >>> ranker = MatchingScoreRanker().fit(["blue dog", "red fox", "red dog"])
    >>> ranker.search(["a red fox"], k=2).indices
    array([[1, 2]])
    """

    def __init__(
        self,
        *,
        tf: TermFrequency = "log",
        idf: InverseFrequency = "smooth",
        log_base: float = math.e,
        min_count: int = 1,
        max_features: int | None = None,
        tokenizer: Split | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        n_jobs: int | None = None,
    ) -> None:
        self.tf = tf
        self.idf = idf
        self.log_base = log_base
        self.min_count = min_count
        self.max_features = max_features
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.n_jobs = n_jobs

    def _weigh_documents(self, counts: Rows, frequencies: np.ndarray, lengths: np.ndarray) -> Rows:
        idf = inverse_document_frequencies(frequencies, counts.n_rows, self.idf, self.log_base)
        return weigh(counts, self.tf, idf.astype(np.float32), self.log_base)


@with_shared_docs
class JaccardRanker(_WordRanker):
    """The distinct words in both texts, over the distinct words in either.

    Words outside the vocabulary match nothing, but they count among the words in either.

    Parameters
    ----------
    $all_words
    $text
    $n_jobs

    Attributes
    ----------
    $index_attributes

    Examples
    --------
    >>> ranker = JaccardRanker().fit(["blue dog", "red fox", "red dog"])
    >>> ranker.search(["a red fox"], k=2).indices
    array([[1, 2]])
    """

    def __init__(
        self,
        *,
        min_count: int = 1,
        max_features: int | None = None,
        tokenizer: Split | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        n_jobs: int | None = None,
    ) -> None:
        self.min_count = min_count
        self.max_features = max_features
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.n_jobs = n_jobs

    def _sizes(self, corpus: Corpus, n_words: int) -> np.ndarray:
        return count_all_terms(corpus, n_words, self.n_jobs).lengths.astype(np.float32)

    def _fit_counted(self, vocabulary: Vocabulary, corpus: Corpus) -> tuple[Corpus, np.ndarray]:
        self.document_sizes_ = self._sizes(corpus, len(vocabulary.words))
        return super()._fit_counted(vocabulary, corpus), self.document_sizes_

    def _weigh_documents(self, counts: Rows, frequencies: np.ndarray, lengths: np.ndarray) -> Rows:
        return weigh(counts, "binary", NO_VECTOR)

    def _build_index(self) -> InvertedIndex:
        return InvertedIndex(self.postings_, self.document_sizes_)

    def _encode(self, X: Documents) -> tuple[Corpus, np.ndarray]:
        words, corpus = self._tokenizer().encode_all(X, self.n_jobs)
        sizes = self._sizes(corpus, len(words))
        return corpus.renumbered(self._tokenizer().look_up(words, self.vocabulary_)), sizes

    def _queries(self, encoded: tuple[Corpus, np.ndarray]) -> Queries:
        return Queries(super()._queries(encoded[0]).weights, encoded[1])
