"""How often each term occurs: what TF-IDF learns, in a form that adds up over batches."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from skemb._parameters import is_integer
from skemb._text.term_weights import Frequencies
from skemb.counts._terms import Terms
from skemb.exceptions import InputError


class NoTermsError(InputError):
    """The documents so far leave no term to make a column of."""


class Tally(NamedTuple):
    terms: Terms
    frequencies: Frequencies  # for each column
    n_documents: int

    @classmethod
    def sum(cls, tallies: Sequence[Tally], same_terms: bool) -> Tally:
        n_documents = sum(tally.n_documents for tally in tallies)
        if same_terms:
            table = np.sum([tally.frequencies.table for tally in tallies], axis=0)
            return cls(tallies[0].terms, Frequencies(table), n_documents)
        terms, places = Terms.union([tally.terms for tally in tallies])
        frequencies = Frequencies.zeros(terms.n_columns)
        for tally, columns in zip(tallies, places, strict=True):
            frequencies.table[columns] += tally.frequencies.table
        return cls(terms, frequencies, n_documents)

    def select(self, min_df: float, max_df: float, max_features: int | None) -> np.ndarray:
        """Whether each term is kept."""
        documents, occurrences = self.frequencies.documents, self.frequencies.occurrences
        low, high = (df if is_integer(df) else df * self.n_documents for df in (min_df, max_df))
        is_kept = (documents >= max(low, 1)) & (documents <= high)
        if not documents.any():
            raise NoTermsError(
                "The vocabulary is empty: no document is long enough for the shortest n-gram. "
                "Lower ngram_range, and check the documents."
            )
        if not is_kept.any():
            raise NoTermsError(
                f"min_df={min_df} and max_df={max_df} leave no term: the terms occur in "
                f"{documents[documents > 0].min():,} to {documents.max():,} of the "
                f"{self.n_documents:,} documents. Lower min_df or raise max_df."
            )
        if max_features is not None:
            kept = np.flatnonzero(is_kept)
            commonest_first = kept[np.argsort(-occurrences[kept], kind="stable")]
            is_kept[commonest_first[max_features:]] = False
        return is_kept

    def subset(self, is_kept: np.ndarray) -> Tally:
        if is_kept.all():
            return self
        terms = self.terms.with_columns(kept_columns(is_kept), int(is_kept.sum()))
        return Tally(terms, Frequencies(self.frequencies.table[is_kept]), self.n_documents)

    def state(self) -> tuple[Any, ...]:
        return self.terms.state, self.frequencies.table, self.n_documents

    @classmethod
    def restore(cls, state: tuple[Any, ...]) -> Tally:
        terms, table, n_documents = state
        return cls(Terms(*terms), Frequencies(table), n_documents)


def kept_columns(is_kept: np.ndarray) -> np.ndarray:
    """The new column of each term, or -1 for one that is dropped."""
    return np.where(is_kept, np.cumsum(is_kept, dtype=np.int32) - 1, -1)
