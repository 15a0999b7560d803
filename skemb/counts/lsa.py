"""Latent semantic analysis (Deerwester et al. 1990)."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute
from skemb._estimator.fit import Fit, State
from skemb._estimator.transformer import TextTransformer, TrainingRows, numbered_names
from skemb._native.caching import derived
from skemb._native.jit import read_only
from skemb._native.rows import Rows
from skemb._parameters import (
    AUTO,
    RULES,
    Analysis,
    Auto,
    InverseFrequency,
    Norm,
    Seed,
    Split,
    StopWords,
    TermFrequency,
    generator,
)
from skemb._text.documents import Documents
from skemb._text.unspaced import KNOWN_WORDS
from skemb.counts._projected import (
    AnyProjected,
    Projected,
    SpreadProjected,
    explained_variance_ratio,
    mean_document,
)
from skemb.counts._spread_rows import SpreadRows, read_on_workers
from skemb.counts._spread_svd import SpreadMatrix
from skemb.counts._svd import LocalMatrix, Matrix, decompose
from skemb.counts._term_counter import TermCounter
from skemb.counts._term_weights import Choice, TermWeights
from skemb.vectors._dense_rows import NO_VECTOR, Finish, multiply_all
from skemb.vectors._lookup import WordLookup
from skemb.vectors._table import WordTable
from skemb.vectors._top_k import best_first, empty_heaps, offer_rows
from skemb.vectors.word_vectors import WordVectors, vectors_over

_AUTOMATIC_COMPONENTS = 100


@dataclass(frozen=True, eq=False)
class _Projection:
    weights: TermWeights
    loadings: np.ndarray  # (n_terms, n_components)
    singular_values: np.ndarray
    mean: np.ndarray  # empty if it does not centre
    norm: str | None

    @property
    def n_components(self) -> int:
        return self.loadings.shape[1]

    @derived
    def lookup(self) -> WordLookup:
        names = self.weights.names().tolist()
        vectors = vectors_over(WordTable.of(names, self.loadings * self.singular_values))
        tokenizer = replace(self.weights.counter.analyzer.tokenizer, keep_punctuation=False)
        return WordLookup(tokenizer, vectors, is_pretrained=tokenizer.purpose == KNOWN_WORDS)

    @derived
    def finish(self) -> Finish:
        return Finish.of(self.n_components, self.norm, self.mean)

    def rows(self, X: Documents, n_jobs: int | None) -> np.ndarray:
        documents = self.weights.rows(X, n_jobs)
        projected = multiply_all(documents, self.loadings, n_jobs)
        return self.finish.apply_in_place(projected, documents.offsets)

    def state(self) -> State:
        return {
            "weights": self.weights.state(),
            "loadings": self.loadings,
            "singular_values": self.singular_values,
            "mean": self.mean,
            "norm": self.norm,
        }

    @classmethod
    def restore(cls, state: State) -> _Projection:
        return cls(
            TermWeights.restore(state["weights"]),
            read_only(state["loadings"]),
            read_only(state["singular_values"]),
            read_only(state["mean"]),
            state["norm"],
        )


class _Record(NamedTuple):
    explained_variance_ratio: np.ndarray


@with_shared_docs
class LSA(TextTransformer[_Projection, _Record]):
    """Latent semantic analysis: dense document vectors from the SVD of a TF-IDF matrix.

    Each document's TF-IDF row is scaled to unit length and projected on the leading singular
    vectors. Documents on one topic come out similar even when they share few words.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        The number of output columns. "auto" is the smallest of 100, the number of documents and
        the number of terms.
    center : bool, default=True
        Whether to subtract the mean training document from the output, before `norm` is applied.
        The SVD itself is always of the uncentred matrix.
    $norm
    $weights
    $ngrams
    $terms
    $text
    $n_jobs
    $svd_random_state

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_terms)
        The loading of each term on each component. A component's largest entry is positive.
    singular_values_ : ndarray of shape (n_components,)
        The singular value of each component, largest first.
    explained_variance_ratio_ : ndarray of shape (n_components,)
        The share of the variance of the TF-IDF rows that each component accounts for.
    n_components_ : int
        The value of `n_components` that was used.
    word_vectors_ : WordVectors
        A vector for each term: its loadings times the singular values.
    vocabulary_ : dict of str to int
        Maps each term to its column in `components_`.
    $idf
    $mean

    See Also
    --------
    TfIdf : The sparse rows that LSA reduces.
    TextEmbedder : Combines LSA with trained word vectors and with spelling.

    References
    ----------
    Deerwester, Dumais, Furnas, Landauer and Harshman (1990). "Indexing by Latent Semantic
    Analysis". Journal of the American Society for Information Science 41(6).

    Examples
    --------
    >>> texts = ["cat dog", "cat dog", "cat pet", "bank loan", "bank money"]
    >>> model = LSA(n_components=2).fit(texts)
    >>> [terms[0][0] for terms in model.top_terms(k=1)]
    ['cat', 'bank']
    """

    _rules: ClassVar = {"n_components": AUTO | RULES["n_components"]}
    _fit_types = _Projection, _Record

    components_ = FittedAttribute[np.ndarray]("model.loadings.T")
    singular_values_ = FittedAttribute[np.ndarray]("model.singular_values")
    explained_variance_ratio_ = FittedAttribute[np.ndarray]("record.explained_variance_ratio")
    n_components_ = FittedAttribute[int]("model.n_components")
    word_vectors_ = FittedAttribute[WordVectors]("model.lookup.vectors", is_costly=True)
    vocabulary_ = FittedAttribute[dict[str, int]]("model.weights.vocabulary", is_costly=True)
    idf_ = FittedAttribute[np.ndarray]("model.weights.idf")
    mean_ = FittedAttribute[np.ndarray]("model.mean")

    def __init__(
        self,
        *,
        n_components: int | Auto = "auto",
        center: bool = True,
        norm: Norm = "l2",
        tf: TermFrequency = "log",
        idf: InverseFrequency = "smooth",
        log_base: float = math.e,
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: Analysis = "word",
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        vocabulary: Collection[str] | None = None,
        tokenizer: Split | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: StopWords = None,
        stemmer: str | None = None,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.center = center
        self.norm = norm
        self.tf = tf
        self.idf = idf
        self.log_base = log_base
        self.ngram_range = ngram_range
        self.analyzer = analyzer
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.vocabulary = vocabulary
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.n_jobs = n_jobs
        self.random_state = random_state

    def top_terms(self, k: int = 10) -> list[list[tuple[str, float]]]:
        """List the terms with the highest loadings on each component.

        Parameters
        ----------
        k : int, default=10
            The most terms to list for a component.

        Returns
        -------
        list of lists of (term, loading)
            One list for each component, with the highest loading first.
        """
        model = self._current_fit.model
        names = model.weights.given_names()
        heaps = empty_heaps(model.n_components, k, len(names))
        offer_rows(heaps, np.array(model.loadings.T, order="C"), 0)
        return [
            list(zip(names[terms], loadings.tolist(), strict=True))
            for loadings, terms in zip(*best_first(heaps), strict=True)
        ]

    def _fit(self, X: Documents, y: Any) -> tuple[Fit[_Projection, _Record], TrainingRows]:
        weights, documents = read_on_workers(X, self) or self._read(X)
        if isinstance(documents, SpreadRows):
            fit = self._fit_on_workers(weights, documents)
            return fit, lambda: fit.model.rows(X, self.n_jobs)
        values, loadings = self._decompose(LocalMatrix(documents, self.n_jobs))
        projected = Projected.of(documents, loadings, self.n_jobs)
        fit = self._assemble(weights, values, loadings, projected)
        return fit, lambda: fit.model.finish.apply_in_place(projected.rows(), documents.offsets)

    def _fit_on_workers(
        self, weights: TermWeights, documents: SpreadRows
    ) -> Fit[_Projection, _Record]:
        values, loadings = self._decompose(SpreadMatrix(documents))
        projected = SpreadProjected.of(documents, loadings)
        return self._assemble(weights, values, documents.shards.fetch(loadings), projected)

    def _read(self, X: Documents) -> tuple[TermWeights, Rows]:
        counter = TermCounter.of(self)
        tally, counts = counter.count_all(X, self.min_df, self.n_jobs, keep_counts=True)
        choice = Choice.of(counter, tally, self)
        weights = TermWeights.of(counter, choice.tally, self, "l2")
        return weights, weights.weigh_in_place(choice.apply_in_place(counts), self.n_jobs)

    def _decompose[Dense](self, matrix: Matrix[Dense]) -> tuple[np.ndarray, Dense]:
        automatic = min(_AUTOMATIC_COMPONENTS, *matrix.shape)
        n_components = automatic if self.n_components == "auto" else int(self.n_components)
        return decompose(matrix, n_components, ("documents", "terms"), generator(self.random_state))

    def _assemble(
        self,
        weights: TermWeights,
        values: np.ndarray,
        loadings: np.ndarray,
        projected: AnyProjected,
    ) -> Fit[_Projection, _Record]:
        mean = read_only(mean_document(projected)) if self.center else NO_VECTOR
        model = _Projection(weights, read_only(loadings), read_only(values), mean, self.norm)
        return Fit(model, _Record(explained_variance_ratio(projected)))

    def _transform(self, X: Documents) -> np.ndarray:
        return self._current_fit.model.rows(X, self.n_jobs)

    def _feature_names(self) -> list[str]:
        return numbered_names(self, self.n_components_)
