"""Negative sampling from end to end: schedule, sample, step and merge."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skemb._native.padding import padded_zeros, unpad
from skemb._native.random import alias_table, as_chances
from skemb._native.threads import thread_count
from skemb._text.corpus import Corpus
from skemb.trained._epochs import EpochLoop, Progress, check_not_diverged
from skemb.trained._negative_sampling.replicas import Replicas, hot_row_count
from skemb.trained._negative_sampling.sampling import (
    NEGATIVE_SPACING,
    Sampler,
    draw_batch,
    subsample,
    target_signs,
)
from skemb.trained._negative_sampling.schedule import Job, Schedule
from skemb.trained._negative_sampling.step import Batch, new_workspace, summed_loss
from skemb.trained._negative_sampling.subword_windows import (
    stream_length,
    stretch_rows,
    train_subwords,
)
from skemb.trained._negative_sampling.window_means import train_cbow
from skemb.trained._negative_sampling.windows import train_dbow, train_skip_gram


class Settings(NamedTuple):
    architecture: str  # "skipgram", "cbow", "dbow" or "dm"
    n_components: int
    window: int
    negative: int
    learning_rate: float
    noise_power: float

    def sampler(self, counts: np.ndarray, keep_probabilities: np.ndarray) -> Sampler:
        return Sampler(
            as_chances(keep_probabilities),
            alias_table(counts**self.noise_power),
            self.window,
            *target_signs(self.negative),
            longest_stream=0 if self.architecture == "skipgram" else 1 << 30,
            spacing=NEGATIVE_SPACING if self.architecture == "skipgram" else 0,
            shortest=1 if self.architecture in ("dbow", "dm") else 2,
        )


class Trainer:
    """Holds the padded matrices while they are trained.

    `parts` lists each word's input rows, among the words' rows and the `n_subwords` after them.
    """

    def __init__(
        self,
        settings: Settings,
        loop: EpochLoop,
        n_words: int,
        n_documents: int = 0,
        parts: Corpus | None = None,
        n_subwords: int = 0,
    ) -> None:
        self._settings, self._loop, self._parts = settings, loop, parts
        self._n_threads, width = thread_count(loop.n_jobs), settings.n_components
        self._n_hot = hot_row_count(n_words, self._n_threads)
        self._has_hot_inputs = parts is None and settings.architecture != "dbow"
        n_spare = self._n_threads * self._n_hot
        n_inputs = 0 if settings.architecture == "dbow" else n_words + n_subwords
        self._matrix = padded_zeros(n_inputs + n_spare * self._has_hot_inputs, width)
        self._contexts = padded_zeros(n_words + n_spare, width)
        self._documents = padded_zeros(n_documents, width)
        # Views, which the caller fills with the first vectors.
        self.inputs = self._matrix[:n_inputs, :width]
        self.contexts = self._contexts[:n_words, :width]
        self.documents = self._documents[:, :width]

    def run(
        self,
        corpus: Corpus,
        counts: np.ndarray,
        keep_probabilities: np.ndarray,
        random: np.random.Generator,
    ) -> list[float]:
        """Train, and return each epoch's mean loss."""
        schedule, train = self._prepare(corpus, counts, keep_probabilities, random, self._n_threads)
        losses = self._loop.run(
            train, lambda epoch: [schedule.jobs(epoch)], len(corpus.ids), "token"
        )
        check_not_diverged(
            self._settings.learning_rate, self._matrix, self._contexts, self._documents
        )
        return losses

    def run_share(
        self,
        corpus: Corpus,
        counts: np.ndarray,
        keep_probabilities: np.ndarray,
        random: np.random.Generator,
        epoch: int,
        share: int,
        n_shares: int,
    ) -> list[Progress]:
        """Train on one of the equal shares of an epoch, in the calling thread."""
        schedule, train = self._prepare(corpus, counts, keep_probabilities, random, n_shares)
        jobs = list(schedule.jobs(epoch))
        return [
            train(job)
            for job in jobs[len(jobs) * share // n_shares : len(jobs) * (share + 1) // n_shares]
        ]

    def _prepare(
        self,
        corpus: Corpus,
        counts: np.ndarray,
        keep_probabilities: np.ndarray,
        random: np.random.Generator,
        n_shares: int,
    ) -> tuple[Schedule, Callable[[Job], Progress]]:
        settings = self._settings
        n_contexts = min(settings.window + 1, int(corpus.lengths.max(initial=1)))
        n_steps = n_contexts if settings.architecture == "skipgram" else 1
        work = settings.n_components * (n_steps * (settings.negative + 1) + n_contexts)
        schedule = Schedule(
            corpus, work, n_shares, self._loop.n_epochs, settings.learning_rate, random
        )
        sampler = settings.sampler(counts, keep_probabilities)
        if self._parts is not None:
            # Rare words stay in the corpus to be pooled, but are never kept.
            n_rare = max(0, int(corpus.ids.max(initial=0)) + 1 - len(counts))
            sampler = sampler._replace(
                chances=np.pad(sampler.chances, (0, n_rare)),
                longest_stream=min(sampler.longest_stream, stream_length(settings.window)),
                spacing=0,  # sharing costs subwords three points on rare words
            )
        hot_steps = n_steps * (counts * keep_probabilities)[: self._n_hot] / counts.sum()
        hot_matrices = [self._contexts, self._matrix][: 1 + self._has_hot_inputs]
        replicas = Replicas(hot_matrices, self._n_hot, self._n_threads)

        def train(job: Job) -> Progress:
            sample = subsample(corpus.ids, job.starts, job.stops, sampler, job.seed)
            owners = np.empty(0, np.int64)
            if len(self._documents):
                owners = np.repeat(
                    np.searchsorted(corpus.offsets, job.starts, "right") - 1, sample.lengths
                )
            workspace = new_workspace(settings.n_components, self._documents, owners)
            batch = draw_batch(sample, sampler, job.seed, job.first_rate, job.last_rate, workspace)
            hot_rows = [batch.words, batch.negatives, batch.ids][: 2 + self._has_hot_inputs]
            with replicas.redirect(hot_rows, hot_steps * job.n_tokens * job.first_rate):
                n_examples = self._step_through(batch)
            return Progress(summed_loss(workspace), n_examples, job.n_tokens)

        return schedule, train

    def _step_through(self, batch: Batch) -> int:
        architecture, width, window, *_ = self._settings
        arguments = self._matrix, self._contexts, batch, window
        if self._parts is not None:
            means = padded_zeros(stretch_rows(window, len(batch.ids)), width)
            return train_subwords(len(batch.tile))(
                *arguments, self._parts, means, architecture == "cbow"
            )
        kernels = {"skipgram": train_skip_gram, "dbow": train_dbow}.get(architecture, train_cbow)
        return kernels(len(batch.tile))(*arguments)

    def finish(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The input, context and document vectors, in the memory of the padded matrices."""
        width = self._settings.n_components
        inputs, contexts = self._matrix[: len(self.inputs)], self._contexts[: len(self.contexts)]
        return unpad(inputs, width), unpad(contexts, width), unpad(self._documents, width)


def fill_random(matrix: np.ndarray, random: np.random.Generator) -> None:
    """Uniform in ±0.5 / sqrt(d). From word2vec's smaller start, half an epoch goes on growing."""
    for start in range(0, len(matrix), 1024):  # in blocks, to make no second matrix
        block = matrix[start : start + 1024]
        block[:] = (random.random(block.shape, np.float32) - 0.5) / matrix.shape[1] ** 0.5
