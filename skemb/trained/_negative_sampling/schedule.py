"""Cut an epoch into short jobs, in a new order each time."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skemb._native.sizes import ceil_div
from skemb._text.corpus import Corpus
from skemb.trained._epochs import falling_rate

_JOB_WORK = 3e8  # multiply-adds; some milliseconds, which keeps Ctrl-C prompt
_JOB_TOKENS = 1 << 16
_MIN_JOB_TOKENS = 1 << 12
_SHUFFLED_UNITS = 1 << 16
_GROUP_TOKENS = 512


class TrainingJob(NamedTuple):
    starts: np.ndarray  # of the documents, or of pieces of long ones, in the corpus
    stops: np.ndarray
    n_tokens: int
    first_rate: float
    last_rate: float
    seed: int


class Schedule:
    """Shuffles the documents, which people often bring sorted by label, and lowers the rate."""

    def __init__(
        self,
        corpus: Corpus,
        work_per_token: float,
        n_slices: int,
        n_epochs: int,
        learning_rate: float,
        random: np.random.Generator,
    ) -> None:
        """An epoch's jobs can be dealt evenly to `n_slices` threads, or rounds."""
        self._n_epochs = n_epochs
        self._learning_rate = learning_rate
        self._random = random
        self._n_tokens = max(1, len(corpus.ids))
        job_tokens = int(np.clip(_JOB_WORK / work_per_token, 1024, _JOB_TOKENS))
        # What threads do at the same time is unseen by each other, so its sum must stay small.
        job_tokens = min(job_tokens, max(_MIN_JOB_TOKENS, 2 * _JOB_TOKENS // n_slices))
        self._n_jobs = n_slices * ceil_div(self._n_tokens, n_slices * job_tokens)
        self._offsets = _cut_long_documents(corpus, min(job_tokens, _JOB_TOKENS // 4))
        # Millions of short documents are shuffled in runs, which memory serves much faster.
        n_pieces = len(self._offsets) - 1
        most = _GROUP_TOKENS * n_pieces // self._n_tokens
        self._group = max(1, min(n_pieces // _SHUFFLED_UNITS, most))
        self._group_lengths = np.diff(self._offsets[:-1][:: self._group], append=len(corpus.ids))

    def jobs(self, epoch: int) -> Iterator[TrainingJob]:
        order = self._random.permutation(len(self._group_lengths))
        done = np.concatenate([[0], np.cumsum(self._group_lengths[order])])
        targets = np.arange(self._n_jobs + 1) * (self._n_tokens / self._n_jobs)
        bounds = [*np.searchsorted(done, targets[:-1]).tolist(), len(order)]
        for first, last in pairwise(bounds):
            if done[first] == done[last]:
                continue
            pieces = (order[first:last, None] * self._group + np.arange(self._group)).ravel()
            pieces = pieces[pieces < len(self._offsets) - 1]
            yield TrainingJob(
                self._offsets[pieces],
                self._offsets[pieces + 1],
                int(done[last] - done[first]),
                self._rate(epoch + done[first] / self._n_tokens),
                self._rate(epoch + done[last] / self._n_tokens),
                int(self._random.integers(2**62)),
            )

    def _rate(self, epochs_done: float) -> float:
        return float(falling_rate(self._learning_rate, epochs_done / self._n_epochs))


def _cut_long_documents(corpus: Corpus, length: int) -> np.ndarray:
    offsets = corpus.offsets
    long = np.flatnonzero(corpus.lengths > length)
    cuts = [np.arange(offsets[i] + length, offsets[i + 1] - 1, length) for i in long]
    return np.sort(np.concatenate([offsets, *cuts]), kind="stable") if cuts else offsets
