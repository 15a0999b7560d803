"""Documents as weighted counts of their terms."""

import math
from collections.abc import Collection
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from skemb._docs import with_shared_docs
from skemb._estimator.base import FittedAttribute, check_parameters, with_fit
from skemb._estimator.fit import Fit
from skemb._estimator.transformer import TextTransformer, TrainingRows
from skemb._parameters import Analysis, InverseFrequency, Norm, Split, StopWords, TermFrequency
from skemb._text.documents import Documents
from skemb._text.partitions import Partitions, is_spread
from skemb._text.spread_text import SpreadText
from skemb._text.term_weights import Frequencies
from skemb._text.vocabulary import require_documents
from skemb.counts._tally import NoTermsError, Tally
from skemb.counts._term_counter import TermCounter
from skemb.counts._term_weights import Choice, TermWeights
from skemb.exceptions import InputError


class _Record(NamedTuple):
    tally: tuple[Any, ...] | None  # the state of all that was counted, unless some was forgotten
    shortfall: str = ""  # why the batches so far leave no term


@with_shared_docs
class TfIdf(TextTransformer[TermWeights, _Record]):
    """Represent each document by sparse TF-IDF weights of its words or n-grams.

    A term weighs more the more often it occurs in the document, and the fewer documents contain it.
    The columns are in alphabetical order, unless `vocabulary` gives another. With
    ``tf="raw", idf=None, norm=None`` the result is a plain bag of words.

    Parameters
    ----------
    $weights
    $norm
    $ngrams
    $terms
    $text
    $n_jobs

    Attributes
    ----------
    vocabulary_ : dict of str to int
        Maps each term to its output column.
    $idf

    See Also
    --------
    LSA : Reduces these rows to a few dense columns.
    BM25Ranker : Searches a collection by its terms.

    References
    ----------
    Spärck Jones (1972). "A Statistical Interpretation of Term Specificity and Its Application in
    Retrieval". Journal of Documentation 28(1).

    $manning

    Examples
    --------
    >>> model = TfIdf(tf="raw", idf=None, norm=None)
    >>> model.fit_transform(["red fox", "blue fox fox"]).toarray()
    array([[0., 1., 1.],
           [1., 2., 0.]], dtype=float32)
    >>> model.get_feature_names_out()
    array(['blue', 'fox', 'red'], dtype=object)
    """

    _fit_types = TermWeights, _Record

    vocabulary_ = FittedAttribute[dict[str, int]]("model.vocabulary", is_costly=True)
    idf_ = FittedAttribute[np.ndarray]("model.idf")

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
        stemmer: str | None = None,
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
        self.stemmer = stemmer
        self.n_jobs = n_jobs

    @with_shared_docs
    def fit(self, X: Documents, y: Any = None) -> Self:
        """Learn the terms and their inverse document frequencies, replacing any earlier fit.

        Parameters
        ----------
        $X
        $ignored_y

        $returns_self
        """
        with self._fitting():
            counter = TermCounter.of(self)
            if text := SpreadText.of(X):
                n_jobs = text.workers.n_jobs(self.n_jobs)
                tally = text.map(partial(counter.tally_batch, n_jobs=n_jobs)).reduce(counter.add)
            elif is_spread(X):  # on a local scheduler
                tallies = Partitions.of(X, partial(counter.tally_batch, n_jobs=self.n_jobs))
                tally = tallies.reduce(counter.add)
                require_documents(tally.n_documents)
            else:
                tally = counter.count_all(X, self.min_df, self.n_jobs, keep_counts=False).tally
            self._last_fit = self._weigh(counter, tally, Choice.of(counter, tally, self))
        return self

    @with_shared_docs
    def partial_fit(self, X: Documents, y: Any = None) -> Self:
        """Learn from another batch, with the same result as one `fit` on all the batches.

        Columns move as terms are added, so rows from before a call do not match those from after
        it. Dropped terms are still counted, since later batches may bring them up to `min_df`.
        `fit` does not keep those counts, so a `fit` that dropped terms cannot be continued.

        Parameters
        ----------
        $X
        $ignored_y

        $returns_self
        """
        with self._fitting():
            counter = TermCounter.of(self)
            earlier = None
            if (fit := self._last_fit) is not None:
                earlier = _tally_so_far(fit, counter)
                counter = fit.model.counter  # whose token rules may be older
            tally = counter.tally_batch(X, self.n_jobs)
            if earlier is not None:
                tally = counter.add([earlier, tally])
            try:
                chosen, shortfall = Choice.of(counter, tally, self).tally, ""
            except NoTermsError as error:  # later batches may put that right
                chosen = tally.subset(np.zeros(tally.terms.n_columns, bool))
                shortfall = str(error)
            weights = TermWeights.of(counter, chosen, self, self.norm)
            self._last_fit = Fit(weights, _Record(tally.state(), shortfall))
        return self

    def inverse_transform(self, X: Any) -> list[np.ndarray]:
        """List the terms that have a non-zero weight in each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_documents, n_terms)
            Rows such as `transform` returns.

        Returns
        -------
        list of ndarray
            The terms of each row, in the order of the columns.
        """
        names = self._usable_weights().given_names()
        rows = sparse.csr_array(sparse.coo_array(X) != 0)
        if rows.ndim != 2 or rows.shape[1] != len(names):
            raise InputError(f"X has shape {rows.shape}, but there are {len(names):,} terms.")
        return [names[rows.indices[start:stop]] for start, stop in pairwise(rows.indptr)]

    def _fit(self, X: Documents, y: Any) -> tuple[Fit[TermWeights, _Record], TrainingRows]:
        counter = TermCounter.of(self)
        tally, counts = counter.count_all(X, self.min_df, self.n_jobs, keep_counts=True)
        choice = Choice.of(counter, tally, self)
        fit = self._weigh(counter, tally, choice)
        counts = choice.apply_in_place(counts)
        return fit, lambda: fit.model.weigh_in_place(counts, self.n_jobs).to_csr()

    def _weigh(
        self, counter: TermCounter, tally: Tally, choice: Choice
    ) -> Fit[TermWeights, _Record]:
        """`partial_fit` can go on from this, unless a term that occurred has been dropped."""
        is_whole = not tally.frequencies.documents[~choice.is_kept].any()
        record = _Record(choice.tally.state() if is_whole else None)
        return Fit(TermWeights.of(counter, choice.tally, self, self.norm), record)

    def _transform(self, X: Documents) -> Any:
        return self._usable_weights().rows(X, self.n_jobs).to_csr()

    def _feature_names(self) -> np.ndarray:
        return self._usable_weights().names()

    def _usable_weights(self) -> TermWeights:
        fit = self._current_fit
        if fit.record.shortfall:
            raise InputError(fit.record.shortfall)
        return fit.model


def keeps_every_term(model: Any) -> bool:
    """Whether it is a plain `TfIdf` whose columns are all the terms of its documents."""
    if type(model) is not TfIdf:
        return False
    check_parameters(model)
    has_no_limits = model.max_features is None and model.vocabulary is None
    return has_no_limits and (repr(model.min_df), repr(model.max_df)) == ("1", "1.0")


def with_frequencies(
    unfitted: TfIdf, names: list[str], frequencies: np.ndarray, n_documents: int
) -> TfIdf:
    """A copy of one that keeps every term, as if fitted to these terms in alphabetical order."""
    counter = TermCounter.of(unfitted)
    # The second column is for occurrences, which only max_features reads.
    table = np.column_stack([frequencies, frequencies]).astype(np.int64)
    tally = Tally(counter.analyzer.found_terms(names), Frequencies(table), n_documents)
    weights = TermWeights.of(counter, tally, unfitted, unfitted.norm)
    return with_fit(unfitted, Fit(weights, _Record(tally.state())))


def _tally_so_far(fit: Fit[TermWeights, _Record], counter: TermCounter) -> Tally:
    if fit.record.tally is None:
        raise InputError(
            "fit has forgotten the terms that min_df, max_df or max_features dropped, so "
            "partial_fit cannot go on from it. Use partial_fit for every batch."
        )
    if fit.model.counter.options != counter.options:
        raise InputError(
            "analyzer, ngram_range, vocabulary, tokenizer, lowercase, strip_accents, stop_words "
            "or stemmer has changed since the last batch. Set it back, or call fit to start again."
        )
    return Tally.restore(fit.record.tally)
