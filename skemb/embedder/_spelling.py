"""Vectors from the letters of words, so that rare, unseen and misspelt ones count."""

import numpy as np

from skemb._native.norms import normalize_in_place, unit_rows
from skemb._native.rows import Rows
from skemb.embedder._ridge import add_ridge_fit
from skemb.vectors._dense_rows import multiply_all
from skemb.vectors._subwords import Hashing, Subwords

_NGRAM_RANGE = 3, 4
_BUCKETS_PER_WORD, _FEWEST_BUCKETS, _MOST_BUCKETS = 4, 1 << 10, 1 << 15
_PENALTY, _N_STEPS = 0.05, 2
_COMMON = 1000  # a higher count gives a word no more say


class Spelling:
    """The hashed n-grams of a table's words, each with `n_columns` random signs."""

    def __init__(
        self, words: list[str], n_columns: int, random: np.random.Generator, n_jobs: int | None
    ) -> None:
        n_buckets = np.clip(_BUCKETS_PER_WORD * len(words), _FEWEST_BUCKETS, _MOST_BUCKETS)
        self._hashing = Hashing.of(_NGRAM_RANGE, n_buckets)
        buckets, offsets, n_buckets = self._hashing.buckets_of(words)
        ngrams = Rows(np.ones(len(buckets), np.float32), buckets, offsets, n_buckets)
        self._means = normalize_in_place(ngrams, "l1")
        self._signs = random.choice(np.array([-1, 1], np.float32), (n_buckets, n_columns))
        self._n_jobs = n_jobs

    def word_vectors(self) -> np.ndarray:
        """Of unit length. The cosine of two is about the share of n-grams that they have alike."""
        return unit_rows(multiply_all(self._means, self._signs, self._n_jobs))

    def subwords(self, meanings: np.ndarray, counts: np.ndarray, unseen_length: float) -> Subwords:
        """They give an unseen word the meaning of words like it, and then its own spelling.

        That spelling is about as long as `unseen_length`.
        """
        n_buckets, n_columns = self._signs.shape
        guesses = np.zeros((n_buckets, meanings.shape[1]), np.float32)
        # Common words are misspelt most often, and their vectors are the surest.
        emphasis = np.sqrt(np.clip(counts, 1, _COMMON), dtype=np.float32)
        means = self._means._replace(
            values=self._means.values * emphasis.repeat(self._means.lengths)
        )
        targets = meanings * emphasis[:, None]
        add_ridge_fit(guesses, means, targets, _PENALTY, _N_STEPS, self._n_jobs)
        usual_ngrams = max(1.0, float(np.median(self._means.lengths)))
        scale = unseen_length * (usual_ngrams / n_columns) ** 0.5
        buckets = np.arange(n_buckets, dtype=np.int32)
        return Subwords.of(self._hashing, buckets, np.hstack([guesses, scale * self._signs]))
