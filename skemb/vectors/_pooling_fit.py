"""Learn a pooling's word weights, common direction and mean from the training documents."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skemb._native.columns import add_column_sums
from skemb._native.jit import read_only
from skemb._native.rows import Rows
from skemb._native.threads import run_jobs
from skemb._text.corpus import Corpus
from skemb._text.spread_corpus import AnyCorpus
from skemb._text.term_weights import (
    Frequencies,
    count_terms,
    inverse_document_frequencies,
    weigh_in_place,
)
from skemb._text.training_text import TrainingText
from skemb._text.vocabulary import ids_of, positions
from skemb.exceptions import InputError
from skemb.vectors._dense_rows import NO_VECTOR, multiply_all
from skemb.vectors._gathered import DenseVectors, weighted_sum, with_matrix
from skemb.vectors._lookup import EmbeddedText, WordLookup
from skemb.vectors._pooling import Pooler, Pooling
from skemb.vectors.word_vectors import WordVectors

_SIF_SMOOTHING = 1e-3


class Pooled(NamedTuple):
    pooler: Pooler
    documents: EmbeddedText
    word_totals: np.ndarray = NO_VECTOR  # if it centres: each word's weight in all the documents


def pool_training_text(
    text: TrainingText[AnyCorpus], vectors: WordVectors, pooling: Pooling, n_jobs: int | None
) -> Pooled:
    """For vectors that have just been learned from `text`."""
    lookup = WordLookup(text.tokenizer, vectors)
    return fit_pooler(lookup, lookup.embed_training(text, n_jobs), pooling, n_jobs)


def fit_pooler(
    lookup: WordLookup, documents: EmbeddedText, pooling: Pooling, n_jobs: int | None
) -> Pooled:
    pooler = Pooler.unfitted(lookup, pooling)
    if pooling.weighting != "uniform":
        weights = _word_weights(documents, pooling.weighting, n_jobs)
        words = None if documents.words is None else positions(documents.words)
        pooler = replace(pooler, word_weights=weights, weighted_words=words)
    if not pooling.center and pooling.weighting != "sif":
        return Pooled(pooler, documents)
    if not isinstance(documents.matrix, DenseVectors):
        raise InputError(
            "center=True and weighting='sif' would make sparse word vectors dense. Use "
            "center=False with weighting='uniform' or 'idf', or a dense word model."
        )
    centroids = _Centroids(pooler, documents, n_jobs)
    totals, n_documents = centroids.row_totals()
    mean = weighted_sum(totals, documents.matrix, n_jobs) / max(1, n_documents)
    if not centroids.all_equal(mean):  # removing what identical documents share would leave nothing
        if pooling.weighting == "sif":
            direction = centroids.common_direction()
            mean -= (mean @ direction) * direction
            pooler = replace(pooler, direction=read_only(direction.astype(np.float32)))
        if pooling.center:
            pooler = replace(pooler, mean=read_only(mean.astype(np.float32)))
    return Pooled(pooler, documents, _by_word(totals, documents, lookup))


def weigh_batch(corpus: Corpus, earlier: np.ndarray, n_jobs: int | None) -> tuple[np.ndarray, bool]:
    """The words' totals under the default pooling, and whether any document differs from them."""
    totals = earlier.copy()

    def weigh(block: Corpus) -> Rows:
        return weigh_in_place(count_terms(block), Pooling().tf, per_token=True)

    def differs(weights: Rows) -> bool:
        shares = totals[weights.columns] / totals.sum()
        return not np.allclose(weights.values, shares, rtol=1e-4, atol=0)

    run_jobs(weigh, corpus.blocks(), n_jobs, lambda weights: add_column_sums(weights, totals))
    return totals, any(differs(weigh(block)) for block in corpus.blocks())


def mean_document(word_totals: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Of all the batches so far, with the vectors as they are now."""
    mean = np.einsum("i,ij->j", word_totals, matrix) / max(word_totals.sum(), 1e-9)
    return read_only(mean.astype(np.float32))


def are_alike(documents: np.ndarray, mean: np.ndarray) -> bool:
    """Whether documents differ from their mean by rounding alone."""
    largest_difference = np.abs(documents - mean.astype(np.float32)).max(initial=0)
    return bool(largest_difference <= 1e-5 * np.abs(mean).max())


def _word_weights(documents: EmbeddedText, weighting: str, n_jobs: int | None) -> np.ndarray:
    """A weight for each row, and with subwords one more for the words that were not seen."""
    corpus = documents.corpus
    unseen = (0, int(documents.words is not None))
    if weighting == "sif":
        counts = corpus.reduce(Corpus.word_counts, lambda own: np.sum(own, axis=0))
        shares = np.pad(counts, unseen) / documents.n_tokens
        return read_only((_SIF_SMOOTHING / (_SIF_SMOOTHING + shares)).astype(np.float32))
    frequencies = Frequencies.zeros(corpus.n_words)
    run_jobs(count_terms, corpus.blocks(), n_jobs, frequencies.add)
    return inverse_document_frequencies(
        np.pad(frequencies.documents, unseen), corpus.n_documents, "smooth"
    )


def _by_word(row_totals: np.ndarray, documents: EmbeddedText, lookup: WordLookup) -> np.ndarray:
    """From the rows of `documents.matrix` to those of the vectors."""
    if documents.words is None:
        return row_totals
    rows = ids_of(documents.words, lookup.table.rows)
    totals = np.zeros(len(lookup.vectors))
    totals[rows[rows >= 0]] = row_totals[rows >= 0]
    return totals


class _Centroids:
    """The weighted means of the training documents, which are never all in memory at once."""

    def __init__(self, pooler: Pooler, documents: EmbeddedText, n_jobs: int | None) -> None:
        self._weigh = pooler.weigher(documents.words)
        self._n_jobs = n_jobs
        self._corpus, self._matrix = documents.corpus, documents.matrix

    def row_totals(self) -> tuple[np.ndarray, int]:
        """Each row's weight summed over the documents, and how many of those have a word."""
        weigh, n_jobs = self._weigh, self._n_jobs

        def totals_of(corpus: Corpus) -> np.ndarray:
            """The number of documents comes last."""
            totals = np.zeros(corpus.n_words + 1)

            def add(weights: Rows) -> None:
                add_column_sums(weights, totals[:-1])
                totals[-1] += np.count_nonzero(weights.lengths)

            run_jobs(weigh, corpus.blocks(), n_jobs, add)
            return totals

        totals = self._corpus.reduce(totals_of, lambda own: np.sum(own, axis=0))
        return totals[:-1], int(totals[-1])

    def all_equal(self, mean: np.ndarray) -> bool:
        return all(are_alike(self._of(block), mean) for block in self._corpus.blocks())

    def common_direction(self) -> np.ndarray:
        gram = np.zeros((self._matrix.shape[1],) * 2)
        run_jobs(
            lambda block: self._of(block).astype(np.float64),
            self._corpus.blocks(),
            self._n_jobs,
            lambda centroids: np.add(gram, centroids.T @ centroids, out=gram),
        )
        return np.linalg.eigh(gram).eigenvectors[:, -1]

    def _of(self, block: Corpus) -> np.ndarray:
        """Of those of the documents that have a known word."""
        weights = self._weigh(block)
        return multiply_all(*with_matrix(weights, self._matrix), n_jobs=1)[weights.lengths > 0]
