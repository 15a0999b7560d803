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
    """Rank documents by Okapi BM25, the usual choice for keyword search.

    The formula is Lucene's. Each query word adds
    ``idf * tf / (tf + k1 * (1 - b + b * length / mean_length))``, where tf is its count in the
    document and ``idf = ln(1 + (N - df + 0.5) / (df + 0.5))`` if df of the N documents contain it.
    A word that is repeated in the query counts each time.

    Parameters
    ----------
    k1 : float, default=1.5
        How much repeats of a word in a document add to the score. With 0 they add nothing.
    b : float, default=0.75
        How strongly long documents are penalised, from 0 (not at all) to 1 (fully).
    feedback : int, default=0
        If above 0, each query is expanded with the most important words of this many of its best
        documents, and searched again. About 5 helps to find documents on a topic, even those that
        share no word with the query. It is slower, and a little worse at finding one known
        document.
    $ngrams
    $all_terms
    $text
    $n_jobs

    Attributes
    ----------
    $index_attributes
    $collection_attributes

    See Also
    --------
    HybridRanker : Also matches documents by meaning.
    CosineRanker : Gives scores of at most 1, which can be compared between queries.

    References
    ----------
    Robertson and Zaragoza (2009). "The Probabilistic Relevance Framework: BM25 and Beyond".
    Foundations and Trends in Information Retrieval 3(4).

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
    """Rank documents by the sum of their TF-IDF weights for the query's distinct words.

    The weights are not normalised, so the score favours long documents.

    Parameters
    ----------
    $weights
    $ngrams
    $all_terms
    $text
    $n_jobs

    Attributes
    ----------
    $index_attributes
    $collection_attributes

    See Also
    --------
    BM25Ranker : Corrects for the length of documents.
    CosineRanker : Scales the same weights to unit length.

    References
    ----------
    $manning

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
    """Rank documents by the share of words that they have in common with the query.

    The score is the number of distinct words in both texts, divided by the number in either. Words
    outside the vocabulary match nothing, but they still count in the divisor.

    Parameters
    ----------
    $ngrams
    $all_terms
    $text
    $n_jobs

    Attributes
    ----------
    $index_attributes
    $collection_attributes

    See Also
    --------
    jaccard_similarity : The same score between the rows of matrices.
    CosineRanker : Gives rare words more weight.

    References
    ----------
    Jaccard (1912). "The Distribution of the Flora in the Alpine Zone". New Phytologist 11(2).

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
