"""Latent semantic analysis (Deerwester et al. 1990)."""

import math
from collections.abc import Collection
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from skemb._docs import with_shared_docs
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
)
from skemb._text.documents import Documents
from skemb.counts._svd import truncated_svd
from skemb.counts._term_model import TermModel
from skemb.vectors._dense_rows import NO_VECTOR, Finish, multiply_all
from skemb.vectors._pooling import are_alike
from skemb.vectors._top_k import best_first, empty_heaps, offer_rows
from skemb.vectors.word_vectors import WordVectors

_AUTOMATIC_COMPONENTS = 100


@with_shared_docs
class LSA(TermModel):
    """Project unit-length TF-IDF rows on their leading singular vectors.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        "auto" is 100, or the number of documents or of terms if that is less.
    center : bool, default=True
        Subtract the mean training document from the output. The SVD itself is uncentred.
    norm : {"l2", "l1", None}, default="l2"
        Scale each output row to unit length.
    $weights
    $terms
    $text
    $n_jobs
    random_state : int, RandomState or None, default=0
        Seeds the SVD's starting point, which affects only its last digits and components.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_terms)
        Each has its largest entry positive.
    singular_values_, explained_variance_ratio_ : ndarray of shape (n_components,)
    n_components_ : int
    word_vectors_ : WordVectors
        Each term's loadings times the singular values, which is the scale of the documents.
    vocabulary_ : dict of str to int
    idf_ : ndarray of shape (n_terms,)

    Examples
    --------
    >>> texts = ["cat dog", "cat dog", "cat pet", "bank loan", "bank money"]
    >>> model = LSA(n_components=2).fit(texts)
    >>> [terms[0][0] for terms in model.top_terms(k=1)]
    ['cat', 'bank']
    """

    _rules: ClassVar = {"n_components": AUTO | RULES["n_components"]}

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
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def components_(self) -> np.ndarray:
        return self.loadings_.T

    @cached_property
    def word_vectors_(self) -> WordVectors:
        self._require_fit()
        return WordVectors(self._term_names(), read_only(self.loadings_ * self.singular_values_))

    def top_terms(self, k: int = 10) -> list[list[tuple[str, float]]]:
        """For each component, the `k` terms with the highest loadings, and those loadings."""
        self._require_fit()
        heaps, names = empty_heaps(self.n_components_, k, len(self.idf_)), self._term_names()
        offer_rows(heaps, np.array(self.components_, order="C"), 0)
        return [
            list(zip(names[terms], loadings.tolist(), strict=True))
            for loadings, terms in zip(*best_first(heaps), strict=True)
        ]

    def _fit(self, X: Documents) -> Any:
        weights = self._weights(super()._fit(X), "l2")
        matrix = weights.to_csr(len(self.idf_))
        automatic = min(_AUTOMATIC_COMPONENTS, *matrix.shape)
        self.n_components_ = automatic if self.n_components == "auto" else int(self.n_components)
        self.singular_values_, self.loadings_ = truncated_svd(
            matrix, self.n_components_, ("documents", "terms"), self._generator(), self.n_jobs
        )
        rows = multiply_all(weights, self.loadings_, self.n_jobs)
        means = matrix.T @ np.full(len(rows), 1 / len(rows))
        variance = (
            np.einsum("i,i", matrix.data, matrix.data, dtype=float) / len(rows) - means @ means
        )
        sums = rows.sum(axis=0, dtype=float)
        explained = (
            np.einsum("ij,ij->j", rows, rows, dtype=float) / len(rows) - (sums / len(rows)) ** 2
        )
        self.explained_variance_ratio_ = explained / variance if variance > 1e-6 else 0 * explained
        known = rows[weights.lengths > 0]
        self.mean_ = NO_VECTOR
        if self.center and len(known) and not are_alike(known, sums / len(known)):
            self.mean_ = (sums / len(known)).astype(np.float32)
        return rows, weights

    def _encode(self, X: Documents) -> Any:
        weights = self._weights(super()._encode(X), "l2")
        return multiply_all(weights, self.loadings_, self.n_jobs), weights

    def _transform(self, encoded: tuple[np.ndarray, Rows]) -> np.ndarray:
        Finish.of(self.norm, self.mean_).apply(encoded[0], encoded[1].offsets)
        return encoded[0]

    def _feature_names(self) -> list[str]:
        return self._numbered_names(self.n_components_)
