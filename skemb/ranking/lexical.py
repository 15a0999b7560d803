"""Rankers that match the words of a query with those of a document."""

import math
from dataclasses import replace
from typing import Any

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute
from skemb._parameters import Analysis, InverseFrequency, Split, StopWords, TermFrequency
from skemb._text.documents import Documents
from skemb.counts._analyzer import Analyzer
from skemb.ranking._ids import Ids
from skemb.ranking._ranker import Ranker
from skemb.ranking._shards.building import shard_terms
from skemb.ranking._shards.model import Sharded, one_run_each
from skemb.ranking._sparse.bags import TextReader
from skemb.ranking._sparse.index import TermIndex
from skemb.ranking._sparse.limits import Limits
from skemb.ranking._sparse.scorings import BM25, Jaccard, MatchingScore, Scoring


@with_shared_docs
class BM25Ranker(Ranker[TermIndex | Sharded]):
    """Okapi BM25 in Lucene's form: the usual choice for keyword search.

    Each query word adds ``idf * tf / (tf + k1 * (1 - b + b * length / mean_length))``, with
    ``idf = ln(1 + (N - df + 0.5) / (df + 0.5))``. A repeated query word counts each time.

    Parameters
    ----------
    k1 : float, default=1.5
        How slowly repeats of a word in a document stop adding to its score.
    b : float, default=0.75
        How fully long documents are discounted, from 0 to 1.
    feedback : int, default=0
        Expand each query with the weightiest words of this many of its best documents, and search
        again. About 5 helps to find documents on a topic, even those that share no word with the
        query. It is slower, and a little worse at finding one known document.
    $ngrams
    $all_words
    $text
    $n_jobs

    Attributes
    ----------
    $index_attributes
    $collection_attributes

    Examples
    --------
    >>> ranker = BM25Ranker().fit(["blue dog", "red fox", "red dog"])
    >>> [position for position, score in ranker.find("a red fox")]
    [1, 2]
    """

    _fit_types = TermIndex, Ids

    vocabulary_ = FittedAttribute[dict[str, int]]("model.vocabulary", is_costly=True)
    postings_ = FittedAttribute[Any]("model.postings", is_costly=True)

    def __init__(
        self,
        *,
        k1: float = 1.5,
        b: float = 0.75,
        feedback: int = 0,
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: Analysis = "word",
        min_count: int = 1,
        max_features: int | None = None,
        tokenizer: Split | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        stemmer: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.k1 = k1
        self.b = b
        self.feedback = feedback
        self.ngram_range = ngram_range
        self.analyzer = analyzer
        self.min_count = min_count
        self.max_features = max_features
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.n_jobs = n_jobs

    def _index(self, X: Documents) -> TermIndex | Sharded:
        return _index_text(X, self, BM25(self.k1, self.b), int(self.feedback))


@with_shared_docs
class MatchingScoreRanker(Ranker[TermIndex | Sharded]):
    """Sum a document's TF-IDF weights over the query's distinct words.

    The weights are not normalised, so the score favours long documents.

    Parameters
    ----------
    $weights
    $ngrams
    $all_words
    $text
    $n_jobs

    Attributes
    ----------
    $index_attributes
    $collection_attributes

    Examples
    --------
    >>> ranker = MatchingScoreRanker().fit(["blue dog", "red fox", "red dog"])
    >>> [position for position, score in ranker.find("a red fox")]
    [1, 2]
    """

    _fit_types = TermIndex, Ids

    vocabulary_ = FittedAttribute[dict[str, int]]("model.vocabulary", is_costly=True)
    postings_ = FittedAttribute[Any]("model.postings", is_costly=True)

    def __init__(
        self,
        *,
        tf: TermFrequency = "log",
        idf: InverseFrequency = "smooth",
        log_base: float = math.e,
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: Analysis = "word",
        min_count: int = 1,
        max_features: int | None = None,
        tokenizer: Split | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        stemmer: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.tf = tf
        self.idf = idf
        self.log_base = log_base
        self.ngram_range = ngram_range
        self.analyzer = analyzer
        self.min_count = min_count
        self.max_features = max_features
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.n_jobs = n_jobs

    def _index(self, X: Documents) -> TermIndex | Sharded:
        return _index_text(X, self, MatchingScore(self.tf, self.idf, self.log_base))


@with_shared_docs
class JaccardRanker(Ranker[TermIndex | Sharded]):
    """The distinct words in both texts, over the distinct words in either.

    Words outside the vocabulary match nothing, but they count among the words in either.

    Parameters
    ----------
    $ngrams
    $all_words
    $text
    $n_jobs

    Attributes
    ----------
    $index_attributes
    $collection_attributes

    Examples
    --------
    >>> ranker = JaccardRanker().fit(["blue dog", "red fox", "red dog"])
    >>> [position for position, score in ranker.find("a red fox")]
    [1, 2]
    """

    _fit_types = TermIndex, Ids

    vocabulary_ = FittedAttribute[dict[str, int]]("model.vocabulary", is_costly=True)
    postings_ = FittedAttribute[Any]("model.postings", is_costly=True)

    def __init__(
        self,
        *,
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: Analysis = "word",
        min_count: int = 1,
        max_features: int | None = None,
        tokenizer: Split | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        stemmer: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.ngram_range = ngram_range
        self.analyzer = analyzer
        self.min_count = min_count
        self.max_features = max_features
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.n_jobs = n_jobs

    def _index(self, X: Documents) -> TermIndex | Sharded:
        return _index_text(X, self, Jaccard())


def _index_text(
    X: Documents,
    ranker: BM25Ranker | MatchingScoreRanker | JaccardRanker,
    scoring: Scoring,
    feedback: int = 0,
) -> TermIndex | Sharded:
    reader = TextReader(Analyzer.of(ranker))
    if text := one_run_each(X):
        given = ranker.min_count, ranker.max_features
        return shard_terms(text, reader, scoring, *given, feedback, ranker.n_jobs)
    bags = reader.read_collection(X, ranker.n_jobs)
    limits = Limits.of(ranker.min_count, ranker.max_features, bags)
    return replace(TermIndex.of(bags, reader, scoring, limits, ranker.n_jobs), feedback=feedback)
