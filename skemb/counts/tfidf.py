"""Documents as weighted counts of their terms."""

import math
from collections.abc import Collection
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import clone

from skemb._docs import with_shared_docs
from skemb._native.rows import Rows
from skemb._parameters import (
    Analysis,
    InputError,
    InverseFrequency,
    Norm,
    Split,
    StopWords,
    TermFrequency,
)
from skemb._text.documents import Documents
from skemb._text.partitions import Partitions, is_spread
from skemb._text.vocabulary import require_documents
from skemb.counts._tally import NoTermsError, Tally
from skemb.counts._term_model import TermModel
from skemb.counts._terms import Terms


@with_shared_docs
class TfIdf(TermModel):
    """Sparse TF-IDF weights of word or character n-grams, in alphabetical columns.

    With ``tf="raw", idf=None, norm=None`` it is the plain bag of words.

    Parameters
    ----------
    $weights
    norm : {"l2", "l1", None}, default="l2"
    $terms
    $text
    $n_jobs

    Attributes
    ----------
    vocabulary_ : dict of str to int
        The column of each term.
    idf_ : ndarray of shape (n_terms,)

    Examples
    --------
    >>> model = TfIdf(tf="raw", idf=None, norm=None)
    >>> model.fit_transform(["red fox", "blue fox fox"]).toarray()
    array([[0., 1., 1.],
           [1., 2., 0.]], dtype=float32)
    >>> model.get_feature_names_out()
    array(['blue', 'fox', 'red'], dtype=object)
    """

    def __init__(
        self,
        *,
        tf: TermFrequency = "log",
        idf: InverseFrequency = "smooth",
        log_base: float = math.e,
        norm: Norm = "l2",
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
    ) -> None:
        self.tf = tf
        self.idf = idf
        self.log_base = log_base
        self.norm = norm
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

    def fit(self, X: Documents, y: Any = None) -> Self:
        """Learn the terms and their idf from documents, which are read once."""
        with self._fitting():
            tally = self._spread_tally(X) if is_spread(X) else self._tally(X, None)
            self._fit_tally(tally)
        return self

    def partial_fit(self, X: Documents, y: Any = None) -> Self:
        """Add a batch of documents. The result is that of one `fit` on all the batches.

        Columns move as terms are added. The estimator keeps the counts of the terms that it
        drops, since later batches may bring them over `min_df`.
        """
        with self._fitting(keep_state=True):
            tally = self._tally(X, None, is_batch=True)
            if self.__sklearn_is_fitted__():
                tally = Tally.sum([self._remembered(), tally], self.vocabulary is not None)
            try:
                self._fit_tally(tally)
            except NoTermsError as error:  # later batches may put that right
                self.shortfall_ = str(error)
            self.tally_ = (self._counting_options(), tally.terms.state, *tally[1:])
        return self

    def inverse_transform(self, X: Any) -> list[np.ndarray]:
        """The terms with a non-zero weight in each row of a matrix."""
        names, rows = self.get_feature_names_out(), sparse.csr_array(sparse.coo_array(X) != 0)
        if rows.ndim != 2 or rows.shape[1] != len(names):
            raise InputError(f"X has shape {rows.shape}, but there are {len(names):,} terms.")
        return [names[rows.indices[start:stop]] for start, stop in pairwise(rows.indptr)]

    def _spread_tally(self, X: Any) -> Tally:
        tallies = Partitions.of(X).map(partial(clone(self)._tally, writer=None, is_batch=True))
        tally = tallies.reduce(partial(Tally.sum, same_terms=self.vocabulary is not None))
        require_documents(tally.n_documents)
        return tally

    def _fit_tally(self, tally: Tally) -> np.ndarray | None:
        """Also keeps the tally for `partial_fit`, if no term that occurred was dropped."""
        new_columns = super()._fit_tally(tally)
        self.shortfall_ = ""
        n_seen = np.count_nonzero(tally.frequencies[:, 0])
        if self._terms is tally.terms:
            self.tally_ = (self._counting_options(), tally.terms.state, *tally[1:])
        elif len(self.idf_) == n_seen:  # only n-grams that are too short were dropped
            frequencies = tally.frequencies[tally.frequencies[:, 0] > 0]
            self.tally_ = (self._counting_options(), self.terms_, frequencies, tally.n_documents)
        return new_columns

    def _counting_options(self) -> tuple[Any, ...]:
        return self.analyzer, tuple(self.ngram_range), self.vocabulary is None

    def _remembered(self) -> Tally:
        if not hasattr(self, "tally_"):
            raise InputError(
                "fit has forgotten the terms that min_df, max_df or max_features dropped, so "
                "partial_fit cannot go on from it. Use partial_fit for every batch."
            )
        options, terms, frequencies, n_documents = self.tally_
        if options != self._counting_options():
            raise InputError(
                "analyzer, ngram_range or vocabulary has changed since the last batch. Set it "
                "back, or start again from a clone."
            )
        return Tally(Terms.restore(*terms), frequencies, n_documents)

    def _require_fit(self) -> None:
        super()._require_fit()
        if self.shortfall_:
            raise InputError(self.shortfall_)

    def _transform(self, encoded: Rows) -> Any:
        return self._weights(encoded, self.norm).to_csr(len(self.idf_))

    def _feature_names(self) -> np.ndarray:
        return self._term_names()
