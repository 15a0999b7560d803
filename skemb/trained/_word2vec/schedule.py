"""Cut an epoch into short jobs, in a new order each time."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skemb._native.sizes import ceil_div
from skemb._text.corpus import Corpus

_JOB_WORK = 3e8  # multiply-adds; some milliseconds, which keeps Ctrl-C prompt
_JOB_TOKENS = 1 << 16
_MIN_JOB_TOKENS = 1 << 12
_ROUNDS_PER_THREAD = 16  # in an epoch
_MOST_GROWTH = 4
_SHUFFLED_UNITS = 1 << 16
_GROUP_TOKENS = 512
_PROBE_SHARE = 0.01  # of a thread's tokens
_MIN_PROBE_TOKENS = 256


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
        rate: Callable[[float], float],
        random: np.random.Generator,
        is_seeded: bool = False,
    ) -> None:
        """An epoch's jobs can be dealt evenly to `n_slices` threads.

        `rate` takes the number of epochs that are done.
        """
        self._n_slices = n_slices
        self._rate = rate
        self._random = random
        self._n_tokens = max(1, len(corpus.ids))
        job_tokens = int(np.clip(_JOB_WORK / work_per_token, 1024, _JOB_TOKENS))
        if n_slices > 1:
            job_tokens = _in_step(job_tokens, self._n_tokens, n_slices, is_seeded)
        self._job_tokens = job_tokens
        # Jobs that run in step wait for the longest, and short pieces make them more even.
        piece_tokens = job_tokens if n_slices == 1 else max(1024, job_tokens // 16)
        self._offsets = _cut_long_documents(corpus, min(piece_tokens, _JOB_TOKENS // 4))
        # Millions of short documents are shuffled in runs, which memory serves much faster.
        n_pieces = len(self._offsets) - 1
        most = _GROUP_TOKENS * n_pieces // self._n_tokens
        self._group = max(1, min(n_pieces // _SHUFFLED_UNITS, most))
        self._group_lengths = np.diff(self._offsets[:-1][:: self._group], append=len(corpus.ids))
        self.longest_job = job_tokens + int(self._group_lengths.max(initial=0))

    def jobs(self, epoch: int, start: float = 0, stop: float = 1) -> Iterator[TrainingJob]:
        """Of the epoch, or of its part between two shares of it."""
        order = self._random.permutation(len(self._group_lengths))
        done = np.concatenate([[0], np.cumsum(self._group_lengths[order])])
        n_before, n_after = int(start * self._n_tokens), int(stop * self._n_tokens)
        n_tokens = max(1, n_after - n_before)
        n_jobs = self._n_slices * ceil_div(n_tokens, self._n_slices * self._job_tokens)
        targets = n_before + np.arange(n_jobs) * (n_tokens / n_jobs)
        end = len(order) if stop == 1 else done.searchsorted(n_after)
        bounds = [*np.searchsorted(done, targets).tolist(), end]
        for first, last in pairwise(bounds):
            if done[first] == done[last] and self._n_slices == 1:  # a round needs all its jobs
                continue
            pieces = (order[first:last, None] * self._group + np.arange(self._group)).ravel()
            pieces = pieces[pieces < len(self._offsets) - 1]
            yield TrainingJob(
                self._offsets[pieces],
                self._offsets[pieces + 1],
                int(done[last] - done[first]),
                self._rate(epoch + done[first] / self._n_tokens),
                self._rate(epoch + done[last] / self._n_tokens),
                int(self._random.integers(2**62)) + n_before,
            )

    def probe(self) -> TrainingJob:
        """Short pieces from all over the corpus, always the same, on which to measure the loss."""
        offsets = self._offsets
        n_tokens = int(_PROBE_SHARE * self._n_tokens / self._n_slices)
        n_tokens = min(max(n_tokens, _MIN_PROBE_TOKENS), self._job_tokens)
        length = min(max(n_tokens // 32, 32), 128)
        usual_length = min(length, ceil_div(self._n_tokens, len(offsets)))
        n_pieces = min(ceil_div(n_tokens, usual_length), offsets[-1])
        places = np.linspace(0, offsets[-1], n_pieces, endpoint=False, dtype=np.int64)
        firsts = offsets[offsets.searchsorted(places, "right") - 1]
        starts = np.unique(places - (places - firsts) % length)
        stops = np.minimum(starts + length, offsets[offsets.searchsorted(starts, "right")])
        return TrainingJob(starts, stops, int((stops - starts).sum()), 0.0, 0.0, 0)


def _in_step(job_tokens: int, n_tokens: int, n_threads: int, is_seeded: bool) -> int:
    """The tokens of a job that runs in step with others.

    Each round costs a merge, so long jobs are faster. But the jobs of a round do not see each
    other's changes, with a seed not even in the rare rows. The more they are, the more rounds an
    epoch needs to lose no quality by that.
    """
    n_rounds = n_threads * (_ROUNDS_PER_THREAD if is_seeded else _ROUNDS_PER_THREAD // 4)
    affordable = n_tokens // (n_rounds * n_threads)
    round_tokens = 4 * _JOB_TOKENS // n_threads if is_seeded else 2 * _JOB_TOKENS
    shortest = min(job_tokens, max(_MIN_JOB_TOKENS, round_tokens // n_threads))
    longest = min(_MOST_GROWTH * job_tokens, 2 * _MOST_GROWTH * _JOB_TOKENS // n_threads)
    return max(shortest, min(affordable, longest))


def _cut_long_documents(corpus: Corpus, length: int) -> np.ndarray:
    offsets = corpus.offsets
    long = np.flatnonzero(corpus.lengths > length)
    cuts = [np.arange(offsets[i] + length, offsets[i + 1] - 1, length) for i in long]
    return np.sort(np.concatenate([offsets, *cuts]), kind="stable") if cuts else offsets
