"""How often each term occurs: what TF-IDF learns, in a form that adds up over batches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skemb._native.jit import kernel
from skemb._native.rows import Rows
from skemb._parameters import InputError, is_integer
from skemb.counts._terms import Terms


class NoTermsError(InputError):
    """The documents so far leave no term to make a column of."""


class Tally(NamedTuple):
    terms: Terms
    frequencies: np.ndarray  # for each column: its documents, and its occurrences
    n_documents: int

    @classmethod
    def sum(cls, parts: Sequence["Tally"], same_terms: bool) -> "Tally":
        n_documents = sum(part.n_documents for part in parts)
        if same_terms:
            return cls(parts[0].terms, np.sum([p.frequencies for p in parts], axis=0), n_documents)
        terms, places = Terms.union([part.terms for part in parts])
        frequencies = np.zeros((terms.n_columns, 2), np.int64)
        for part, columns in zip(parts, places, strict=True):
            frequencies[columns] += part.frequencies
        return cls(terms, frequencies, n_documents)

    def select(self, min_df: float, max_df: float, max_features: int | None) -> np.ndarray:
        """The new column of each term, or -1 for one that is dropped."""
        documents, occurrences = self.frequencies.T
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
            is_kept[kept[np.argsort(-occurrences[kept], kind="stable")[max_features:]]] = False
        return np.where(is_kept, np.cumsum(is_kept, dtype=np.int32) - 1, -1)


def add_counts(frequencies: np.ndarray, counts: Rows) -> None:
    _add_counts(frequencies, counts.values, counts.columns)


@kernel
def _add_counts(frequencies: np.ndarray, counts: np.ndarray, columns: np.ndarray) -> None:
    for entry in range(len(counts)):
        frequencies[np.uint32(columns[entry]), 0] += 1
        frequencies[np.uint32(columns[entry]), 1] += np.int64(counts[entry])
