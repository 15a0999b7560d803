"""Rankers that match the words of a query with those of a document."""

import math
from typing import Any

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute
from skemb._estimator.fit import Fit, NoRecord
from skemb._estimator.transformer import TrainingRows
from skemb._parameters import InverseFrequency, Split, StopWords, TermFrequency
from skemb._text.documents import Documents
from skemb.ranking._ranker import Ranker
from skemb.ranking._scorings import BM25, Jaccard, MatchingScore
from skemb.ranking._word_index import WordIndex, index_words


@with_shared_docs
class BM25Ranker(Ranker[WordIndex]):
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

    _fit_types = WordIndex, NoRecord

    vocabulary_ = FittedAttribute[dict[str, int]]("model.known.vocabulary", is_costly=True)
    postings_ = FittedAttribute[Any]("model.postings", is_costly=True)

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
        stemmer: str | None = None,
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
        self.stemmer = stemmer
        self.n_jobs = n_jobs

    def _fit(self, X: Documents, y: Any) -> tuple[Fit[WordIndex, NoRecord], TrainingRows]:
        return index_words(X, self, BM25(self.k1, self.b))


@with_shared_docs
class MatchingScoreRanker(Ranker[WordIndex]):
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

    _fit_types = WordIndex, NoRecord

    vocabulary_ = FittedAttribute[dict[str, int]]("model.known.vocabulary", is_costly=True)
    postings_ = FittedAttribute[Any]("model.postings", is_costly=True)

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
        stemmer: str | None = None,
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
        self.stemmer = stemmer
        self.n_jobs = n_jobs

    def _fit(self, X: Documents, y: Any) -> tuple[Fit[WordIndex, NoRecord], TrainingRows]:
        return index_words(X, self, MatchingScore(self.tf, self.idf, self.log_base))


@with_shared_docs
class JaccardRanker(Ranker[WordIndex]):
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

    _fit_types = WordIndex, NoRecord

    vocabulary_ = FittedAttribute[dict[str, int]]("model.known.vocabulary", is_costly=True)
    postings_ = FittedAttribute[Any]("model.postings", is_costly=True)

    def __init__(
        self,
        *,
        min_count: int = 1,
        max_features: int | None = None,
        tokenizer: Split | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        stemmer: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.min_count = min_count
        self.max_features = max_features
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.n_jobs = n_jobs

    def _fit(self, X: Documents, y: Any) -> tuple[Fit[WordIndex, NoRecord], TrainingRows]:
        return index_words(X, self, Jaccard())
