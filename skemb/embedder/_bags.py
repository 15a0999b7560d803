"""Passages as weighted bags of words, by which a table of word vectors is judged."""

from typing import NamedTuple

import numpy as np

from skemb._native.columns import add_column_sums, count_ids
from skemb._native.norms import normalize_in_place
from skemb._native.rows import Rows
from skemb._text.corpus import Corpus
from skemb._text.spread_corpus import AnyCorpus
from skemb._text.term_weights import count_all_terms, inverse_document_frequencies, weigh_in_place
from skemb.embedder._passages import sample_of
from skemb.vectors._dense_rows import multiply_all

_ROUNDING = 1e-4  # of a row's length
_MOST_TOKENS = 8_000_000  # for the idf and LSA
_MOST_BAGS = 8_000  # each is compared with every other


class Bags(NamedTuple):
    rows: Rows  # of unit length
    n_jobs: int | None

    @classmethod
    def of(cls, passages: Corpus, word_weights: np.ndarray, n_jobs: int | None) -> Bags:
        return cls(_weighted(count_all_terms(passages, n_jobs), word_weights), n_jobs)

    def pool(self, table: np.ndarray) -> np.ndarray:
        return multiply_all(self.rows, table, self.n_jobs)

    def centre_in_place(self, table: np.ndarray) -> float:
        """Move a table so that the passages' mean is 0, and return their usual length then.

        It stays if they are all alike, since nothing would be left of them.
        """
        totals = np.zeros(self.rows.n_columns)
        add_column_sums(self.rows, totals)
        mean_word = (totals / totals.sum()).astype(np.float32) @ table
        pooled = self.pool(table)
        total_weights = self.pool(np.ones((len(table), 1), np.float32))
        before, after = _usual_length(pooled), _usual_length(pooled - total_weights * mean_word)
        if after <= _ROUNDING * before:
            return before
        table -= mean_word
        return after

    def standardize_in_place(self, table: np.ndarray) -> np.ndarray:
        """Centre it, and scale it so that the passages' usual length is 1."""
        usual_length = self.centre_in_place(table)
        table /= usual_length or 1
        return table


class Collection(NamedTuple):
    """Two bounded samples of the passages. Only skip-gram reads them all."""

    tf_idf: Rows  # of the larger sample
    bags: Bags  # of the smaller one, with the `word_weights`
    idf: np.ndarray
    unseen_idf: float

    @classmethod
    def of(cls, passages: AnyCorpus, random: np.random.Generator, n_jobs: int | None) -> Collection:
        many = sample_of(passages, _MOST_TOKENS * passages.n_documents // passages.n_tokens, random)
        counts = count_all_terms(many, n_jobs)
        frequencies = np.append(count_ids(counts.columns, counts.n_columns), 0)
        with_unseen = inverse_document_frequencies(frequencies, counts.n_rows, "smooth")
        idf = with_unseen[:-1]
        bags = Bags.of(sample_of(many, _MOST_BAGS, random), np.sqrt(idf), n_jobs)
        return cls(_weighted(counts, idf), bags, idf, float(with_unseen[-1]))

    @property
    def word_weights(self) -> np.ndarray:
        return np.sqrt(self.idf)

    @property
    def usual_length(self) -> float:
        """Of a passage, in distinct words."""
        return float(np.median(self.tf_idf.lengths))

    def with_unseen_words(self, n_words: int) -> Collection:
        idf = np.pad(self.idf, (0, n_words), constant_values=self.unseen_idf)
        bags = self.bags._replace(rows=self.bags.rows._replace(n_columns=len(idf)))
        return Collection(self.tf_idf._replace(n_columns=len(idf)), bags, idf, self.unseen_idf)


def _weighted(counts: Rows, word_weights: np.ndarray) -> Rows:
    return normalize_in_place(weigh_in_place(counts, "log", word_weights), "l2")


def _usual_length(rows: np.ndarray) -> float:
    """The root of the mean square."""
    return float(np.linalg.norm(rows)) / len(rows) ** 0.5
