"""The one way from word vectors to document vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from skemb._estimator.fit import State
from skemb._native.accumulator import multiply_sparse
from skemb._native.caching import derived
from skemb._native.jit import read_only
from skemb._native.norms import normalize_in_place
from skemb._native.row_writer import map_rows
from skemb._native.rows import Rows
from skemb._native.threads import run_jobs
from skemb._parameters import Options
from skemb._text.corpus import Corpus
from skemb._text.term_weights import count_terms, weigh_in_place
from skemb.vectors._dense_rows import NO_VECTOR, Finish, multiply
from skemb.vectors._gathered import DenseVectors, with_matrix
from skemb.vectors._lookup import Embedded, WordLookup
from skemb.vectors._strongest import strongest_entries


def _uniform(counts: Rows, tf: str, word_weights: np.ndarray) -> Rows:
    return weigh_in_place(counts, tf, per_token=True)


def _idf(counts: Rows, tf: str, word_weights: np.ndarray) -> Rows:
    return normalize_in_place(weigh_in_place(counts, tf, word_weights), "l1")


def _sif(counts: Rows, tf: str, word_weights: np.ndarray) -> Rows:
    return weigh_in_place(counts, tf, word_weights, per_token=True)


_WEIGHTINGS = Options("weighting", {"uniform": _uniform, "idf": _idf, "sif": _sif})


class Pooling(NamedTuple):
    """The defaults are those of the dense word models."""

    tf: str = "log"
    weighting: str = "uniform"
    center: bool = True
    norm: str | None = "l2"
    entries_per_word: int | None = None  # of sparse vectors, only so many of the largest are pooled


@dataclass(frozen=True, eq=False)
class Pooler:
    """A fitted `Pooling`. Each array is empty if the pooling has no use for it."""

    lookup: WordLookup
    pooling: Pooling
    word_weights: np.ndarray
    # With subwords any word can have a weight. This is its place; unseen words take the last.
    weighted_words: dict[str, int] | None
    direction: np.ndarray
    mean: np.ndarray

    @classmethod
    def unfitted(cls, lookup: WordLookup, pooling: Pooling) -> Pooler:
        return cls(lookup, pooling, NO_VECTOR, None, NO_VECTOR, NO_VECTOR)

    def rows(self, embedded: Embedded, n_jobs: int | None) -> Any:
        corpus, matrix, words = embedded
        weigh = self.weigher(words)
        if not isinstance(matrix, DenseVectors):
            return self._sparse_rows(corpus, weigh, n_jobs).to_csr()
        out = np.empty((len(corpus.offsets) - 1, matrix.shape[1]), np.float32)
        finish = self._finish

        def pool(documents: slice) -> None:
            multiply(*with_matrix(weigh(corpus.block(documents)), matrix), out[documents], finish)

        run_jobs(pool, corpus.block_slices(), n_jobs)
        return out

    def weigher(self, words: list[str] | None) -> Callable[[Corpus], Rows]:
        """A function that gives each word's weight in each document. `words` are `Embedded`'s."""
        weigh = _WEIGHTINGS[self.pooling.weighting]
        tf = self.pooling.tf
        weights = self.word_weights
        if words is not None and self.weighted_words is not None:
            weights = weights[[*map(self.weighted_words.get, words, repeat(-1))]]
        return lambda block: weigh(count_terms(block), tf, weights)

    @derived
    def _finish(self) -> Finish:
        width = self.lookup.vectors.matrix.shape[1]
        return Finish.of(width, self.pooling.norm, self.mean, self.direction)

    @derived
    def _sparse_vectors(self) -> Rows:
        vectors, most = self.lookup.table.sparse_rows, self.pooling.entries_per_word
        return vectors if most is None else strongest_entries(vectors, most).read_only()

    def _sparse_rows(
        self, corpus: Corpus, weigh: Callable[[Corpus], Rows], n_jobs: int | None
    ) -> Rows:
        vectors = self._sparse_vectors
        per_token = self.pooling.entries_per_word or vectors.n_columns
        most = min(len(corpus.ids) * per_token, corpus.n_documents * vectors.n_columns)

        def pool(block: Corpus) -> Rows:
            return normalize_in_place(multiply_sparse(weigh(block), vectors), self.pooling.norm)

        return map_rows(pool, corpus.blocks(1 << 14, 256), vectors.n_columns, n_jobs, most)

    def state(self) -> State:
        return {
            "lookup": self.lookup.state(),
            "pooling": self.pooling._asdict(),
            "word_weights": self.word_weights,
            "weighted_words": self.weighted_words,
            "direction": self.direction,
            "mean": self.mean,
        }

    @classmethod
    def restore(cls, state: State) -> Pooler:
        return cls(
            WordLookup.restore(state["lookup"]),
            Pooling(**state["pooling"]),
            read_only(state["word_weights"]),
            state["weighted_words"],
            read_only(state["direction"]),
            read_only(state["mean"]),
        )
