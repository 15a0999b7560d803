"""Negative sampling from end to end: schedule, draw, step and merge."""

from typing import NamedTuple

import numpy as np

from skemb._native.sizes import require_size
from skemb._native.threads import thread_count
from skemb._text.corpus import Corpus
from skemb.trained._epochs import Progress, check_not_diverged
from skemb.trained._negative_sampling.architectures import Architecture
from skemb.trained._negative_sampling.plan import Plan
from skemb.trained._negative_sampling.replicas import Replicas, hot_row_count
from skemb.trained._negative_sampling.sampling import draw_job, keep_probabilities, subsample
from skemb.trained._negative_sampling.schedule import Schedule, TrainingJob
from skemb.trained._negative_sampling.step import new_workspace, summed_loss
from skemb.trained._negative_sampling.weights import Size, Weights
from skemb.vectors.word_vectors import WordVectors

_MIN_THREAD_TOKENS = 4096  # in an epoch; less is not worth another thread


class Trained(NamedTuple):
    word_vectors: WordVectors
    context_vectors: np.ndarray
    document_vectors: np.ndarray
    loss_curve: list[float]


class Rates(NamedTuple):
    """What a trainer needs of a `Plan`."""

    counts: np.ndarray
    subsample: float | None
    learning_rate: float
    n_epochs: int

    @classmethod
    def of(cls, plan: Plan) -> "Rates":
        return cls(plan.vocabulary.counts, plan.subsample, plan.learning_rate, plan.loop.n_epochs)


def train(corpus: Corpus, architecture: Architecture, plan: Plan) -> Trained:
    n_words = len(plan.vocabulary.words)
    n_threads = min(thread_count(plan.loop.n_jobs), max(1, len(corpus.ids) // _MIN_THREAD_TOKENS))
    n_spare = n_threads * hot_row_count(n_words, n_threads)
    weights = architecture.allocate(Size(n_words, plan.n_components, corpus.n_documents, n_spare))
    weights.start(plan.start, plan.random)
    losses = _run_epochs(corpus, architecture, weights, plan, n_threads)
    matrices = weights.padded_inputs, weights.padded_contexts, weights.padded_documents
    check_not_diverged(plan.learning_rate, *matrices)
    return Trained(*weights.finish(plan.vocabulary), losses)


def _run_epochs(
    corpus: Corpus, architecture: Architecture, weights: Weights, plan: Plan, n_threads: int
) -> list[float]:
    trainer = Trainer(corpus, architecture, weights, Rates.of(plan), n_threads)
    schedule = trainer.schedule(n_threads, plan.random)
    loop = plan.loop._replace(n_jobs=n_threads)
    return loop.run(trainer.train, lambda epoch: [schedule.jobs(epoch)], len(corpus.ids), "token")


class Trainer:
    """Trains jobs on one corpus, in up to `n_threads` threads at once."""

    def __init__(
        self,
        corpus: Corpus,
        architecture: Architecture,
        weights: Weights,
        rates: Rates,
        n_threads: int,
    ) -> None:
        counts = rates.counts
        drawing = architecture.drawing()
        require_size("the context vectors", len(weights.contexts), len(counts))
        if weights.has_documents:
            require_size("the documents' vectors", len(weights.documents), corpus.n_documents)
        self._corpus, self._architecture = corpus, architecture
        self._weights, self._rates = weights, rates

        kept = keep_probabilities(counts, rates.subsample)
        # The rare words that stay in a corpus, to be pooled from their subwords, are never kept.
        self._sampler = drawing.sampler(counts, np.pad(kept, (0, corpus.n_words - len(counts))))

        n_contexts = min(drawing.window + 1, int(corpus.lengths.max(initial=1)))
        n_steps = n_contexts if drawing.predicts_pairs else 1
        rows_per_token = n_steps * (drawing.negative + 1) + n_contexts
        self._work_per_token = weights.contexts.shape[1] * int(rows_per_token)

        n_hot = hot_row_count(len(counts), n_threads)
        self._hot_steps_per_token = n_steps * (counts * kept)[:n_hot] / counts.sum()
        replicated = [weights.padded_contexts]
        if weights.replicates_inputs:
            replicated.append(weights.padded_inputs)
        self._replicas = Replicas(replicated, n_hot, n_threads)

    def schedule(self, n_slices: int, random: np.random.Generator) -> Schedule:
        _, _, learning_rate, n_epochs = self._rates
        return Schedule(
            self._corpus, self._work_per_token, n_slices, n_epochs, learning_rate, random
        )

    def train(self, job: TrainingJob) -> Progress:
        corpus, weights = self._corpus, self._weights
        sample = subsample(corpus, job.starts, job.stops, self._sampler, job.seed)
        owners = None
        if weights.has_documents:
            documents = np.searchsorted(corpus.offsets, job.starts, "right") - 1
            owners = np.repeat(documents, sample.lengths)
        workspace = new_workspace(weights.padded_documents, owners)
        draws = draw_job(sample, self._sampler, job.seed, job.first_rate, job.last_rate, workspace)

        replicated_rows = [draws.words, draws.negatives]
        if weights.replicates_inputs:
            replicated_rows.append(draws.ids)
        expected_steps = self._hot_steps_per_token * job.n_tokens * job.first_rate
        with self._replicas.redirect(replicated_rows, expected_steps):
            n_predictions = self._architecture.train(weights, draws)
        return Progress(summed_loss(workspace), n_predictions, job.n_tokens)
