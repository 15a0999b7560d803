"""Negative sampling from end to end: schedule, sample, step and merge."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skemb._native.random import alias_table, as_chances
from skemb._native.simd import padded_zeros, unpad
from skemb._native.threads import thread_count
from skemb.text.corpus import Corpus
from skemb.trained.epochs import EpochLoop, Progress, check_not_diverged
from skemb.trained.replicas import MAX_HOT_ROWS, Replicas
from skemb.trained.sampling import NOISE_POWER, draw_targets, draw_windows, subsample, tile_size
from skemb.trained.schedule import Job, Schedule
from skemb.trained.step import Batch, new_scratch, summed_loss
from skemb.trained.windows import train_cbow, train_skip_gram

_MIN_THREAD_TOKENS = 4096  # in an epoch; less is not worth another thread


class Architecture(NamedTuple):
    kernels: Callable[[int], Callable[..., int]]
    steps_each_word: bool  # or one step for the whole window


SKIP_GRAM = Architecture(train_skip_gram, steps_each_word=True)
CBOW = Architecture(train_cbow, steps_each_word=False)


class Settings(NamedTuple):
    architecture: Architecture
    n_components: int
    window: int
    negative: int
    learning_rate: float


class Trainer:
    """Holds the two padded matrices while they are trained."""

    def __init__(
        self,
        settings: Settings,
        loop: EpochLoop,
        corpus: Corpus,
        n_words: int,
        random: np.random.Generator,
    ) -> None:
        self.settings, self._corpus, self._n_words, self._random = settings, corpus, n_words, random
        most = max(1, len(corpus.ids) // _MIN_THREAD_TOKENS)
        self._n_threads = min(thread_count(loop.n_jobs), most)
        self._loop = loop._replace(n_jobs=self._n_threads)
        self._n_hot = min(MAX_HOT_ROWS, n_words) if self._n_threads > 1 else 0
        n_rows = n_words + self._n_threads * self._n_hot
        self.matrix = padded_zeros(n_rows, settings.n_components)
        self.contexts = padded_zeros(n_rows, settings.n_components)
        fill_random(self.matrix[:n_words, : settings.n_components], random)

    def run(self, counts: np.ndarray, keep_probabilities: np.ndarray) -> list[float]:
        """Train, and return each epoch's mean loss."""
        architecture, n_components, window, negative, learning_rate = self.settings
        corpus, loop = self._corpus, self._loop
        n_contexts = min(window + 1, int(corpus.lengths.max()))
        n_steps = n_contexts if architecture.steps_each_word else 1
        work = n_components * (n_steps * (negative + 1) + n_contexts)
        schedule = Schedule(
            corpus, work, self._n_threads, loop.n_epochs, learning_rate, self._random
        )
        chances, noise = as_chances(keep_probabilities), alias_table(counts**NOISE_POWER)
        hot_steps = n_steps * (counts * keep_probabilities)[: self._n_hot] / counts.sum()
        replicas = Replicas([self.matrix, self.contexts], self._n_hot, self._n_threads)
        tile = (0,) * tile_size(negative)

        def train(job: Job) -> Progress:
            ids, offsets = subsample(corpus.ids, job.starts, job.stops, chances, job.seed)
            windows = draw_windows(offsets, window, job.seed + 1)
            targets = draw_targets(ids, noise, negative, job.seed + 2)
            rates = job.first_rate, (job.last_rate - job.first_rate) / max(1, len(ids))
            spare = new_scratch(), padded_zeros(4, n_components)
            batch = Batch(ids, windows, *targets, tile, *rates, *spare)
            with replicas.redirect([ids, targets.words], hot_steps * job.n_tokens * job.first_rate):
                n_examples = architecture.kernels(len(tile))(
                    self.matrix, self.contexts, batch, window
                )
            return Progress(summed_loss(batch.scratch), n_examples, job.n_tokens)

        losses = loop.run(train, lambda epoch: [schedule.jobs(epoch)], len(corpus.ids), "token")
        check_not_diverged(learning_rate, self.matrix, self.contexts)
        return losses

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        """The word and context vectors, in the memory of the padded matrices."""
        n_words, n_components = self._n_words, self.settings.n_components
        return unpad(self.matrix[:n_words], n_components), unpad(
            self.contexts[:n_words], n_components
        )


def fill_random(matrix: np.ndarray, random: np.random.Generator) -> None:
    """Uniform in ±0.5 / sqrt(d). From word2vec's smaller start, half an epoch goes on growing."""
    for start in range(0, len(matrix), 1024):  # in blocks, to make no second matrix
        block = matrix[start : start + 1024]
        block[:] = (random.random(block.shape, np.float32) - 0.5) / matrix.shape[1] ** 0.5
