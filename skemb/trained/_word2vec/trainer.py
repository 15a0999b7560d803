"""Training from end to end: schedule, draw, step, merge and measure."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from skemb._estimator.fit import Fit
from skemb._native.random import as_chances
from skemb._native.rows import NO_COLUMNS, NO_VALUES
from skemb._native.sizes import require_size
from skemb._native.threads import Seat, run_in_step, thread_count
from skemb._text.corpus import Corpus
from skemb.trained._checkpoint import Learned
from skemb.trained._epochs import (
    CurrentFit,
    EpochLoop,
    Progress,
    Report,
    check_not_diverged,
    mean_loss,
)
from skemb.trained._word2vec.architectures import Inputs
from skemb.trained._word2vec.losses import Aim, most_tiles
from skemb.trained._word2vec.plan import Plan, Recipe
from skemb.trained._word2vec.replicas import Replicas
from skemb.trained._word2vec.sampling import Sample, draw_sample
from skemb.trained._word2vec.schedule import TrainingJob
from skemb.trained._word2vec.step import Draws, new_workspace, summed_loss
from skemb.trained._word2vec.weights import Use, Vectors, Weights

_MIN_THREAD_TOKENS = 4096  # in an epoch; less is not worth another thread


class Trained(NamedTuple):
    vectors: Vectors
    loss_curve: list[float]


def train(corpus: Corpus, plan: Plan, as_fit: Callable[[Trained], Fit[Any, Any]]) -> Trained:
    """`as_fit` shows the callbacks a model that is still in training."""
    run = Run(corpus, plan.recipe, plan.loop, plan.random)
    run.weights.start(plan.start, plan.random)

    def trained(losses: list[float], in_place: bool) -> Trained:
        return Trained(run.weights.vectors(plan.vocabulary, in_place=in_place), losses)

    losses = run.train(lambda losses: as_fit(trained(losses, in_place=False)))
    return trained(losses, in_place=True)


def threads_for(corpus: Corpus, n_jobs: int | None) -> int:
    return min(thread_count(n_jobs), max(1, corpus.n_tokens // _MIN_THREAD_TOKENS))


class Run:
    """All the epochs on one corpus. Its `weights` are zero until the caller starts them."""

    def __init__(
        self,
        corpus: Corpus,
        recipe: Recipe,
        loop: EpochLoop,
        random: np.random.Generator,
    ) -> None:
        self._loop, self._rate, self._n_tokens = loop, loop.estimator.learning_rate, len(corpus.ids)
        self._n_threads = threads_for(corpus, loop.n_jobs)
        is_seeded = loop.estimator.random_state is not None
        self._schedule = recipe.schedule(corpus, self._n_threads, random, is_seeded)
        n_copies = self._n_threads if self._n_threads > 1 else 0
        self.weights = recipe.allocate(corpus.n_documents, n_copies, self._schedule.longest_job)
        self._trainer = Trainer(corpus, recipe, self.weights, is_seeded)

    def train(self, current_fit: CurrentFit) -> list[float]:
        measure = self._trainer.measurer(self._schedule.probe())
        arrays = [matrix.own for matrix in self.weights.matrices]

        def train_epoch(epoch: int, report: Report) -> float:
            run_in_step(self._trainer.train, self._schedule.jobs(epoch), self._n_threads, report)
            return mean_loss([measure()])

        def checked_fit(losses: list[float]) -> Fit[Any, Any]:
            check_not_diverged(self._rate, *arrays)
            return current_fit(losses)

        learned = Learned.in_place(arrays)
        losses = self._loop.run(train_epoch, self._n_tokens, "token", checked_fit, learned)
        check_not_diverged(self._rate, *arrays)
        return losses


class _Task(NamedTuple):
    """A job with everything random drawn."""

    sample: Sample
    inputs: Inputs
    aim: Aim
    documents: Use  # with a row for each of the job's pieces, if the model has documents

    @property
    def uses(self) -> list[Use]:
        """In the order of `Weights.matrices`."""
        return [self.inputs.use, self.aim.use, self.documents]


class Trainer:
    """Trains jobs on one corpus: one at a time, or in rounds if the weights have spare rows."""

    def __init__(
        self,
        corpus: Corpus,
        recipe: Recipe,
        weights: Weights,
        is_seeded: bool = True,
        watch: Callable[[int, Use, Use], None] | None = None,
    ) -> None:
        """`watch` is told each job's seat, and its use of the inputs and of the contexts."""
        self._watch = watch
        require_size("the context vectors", len(weights.contexts.own), recipe.loss.n_rows)
        if weights.has_documents:
            require_size("the documents' vectors", len(weights.documents.own), corpus.n_documents)
        self._corpus, self._recipe, self._weights = corpus, recipe, weights
        self._drawing, self._n_tiles = recipe.architecture.drawing(), most_tiles(recipe.loss)
        # The rare words that stay in a corpus, to be pooled from their subwords, are never kept.
        self._n_rare = corpus.n_words - len(recipe.kept)
        self._chances = as_chances(np.pad(recipe.kept, (0, self._n_rare)))

        # A skip-gram's contexts grow larger than its inputs, and so make those settle sooner.
        stiffness = recipe.steps_per_token(corpus) ** 0.65, 1, 1
        self._replicas = {
            i: Replicas.of(matrix, weights.n_copies, stiffness[i], is_seeded)
            for i, matrix in enumerate(weights.matrices)
            # Two jobs seldom share a document, so only a seed makes its copies worth while.
            if weights.n_copies
            and len(matrix.own)
            and (is_seeded or matrix is not weights.documents)
        }

    def train(self, job: TrainingJob, seat: Seat) -> int:
        """Returns the number of the job's tokens."""
        task = self._draw(job, self._chances)
        if self._watch:
            self._watch(seat.number, task.inputs.use, task.aim.use)
        shared = [(replicas, task.uses[i]) for i, replicas in self._replicas.items()]
        for replicas, use in shared:
            replicas.claim(seat.number, use)
        seat.wait()
        for replicas, use in shared:
            replicas.redirect(seat.number, use)
        task.inputs.train(self._weights, self._draws(task, sums_loss=False))
        seat.wait()
        for replicas, _ in shared:
            replicas.merge(seat.number)
        return job.n_tokens

    def measurer(self, probe: TrainingJob) -> Callable[[], Progress]:
        """A function that gives the present loss on the same predictions each time.

        The loss that training meets on its way says little. At a high rate the model fits the
        document at hand, so that loss rises while the rate falls and the vectors improve.
        """
        task = self._draw(probe, self._chances)
        if not len(task.sample.ids):  # subsampling can empty a tiny corpus
            every_word = np.pad(np.ones(len(self._recipe.kept)), (0, self._n_rare))
            task = self._draw(probe, as_chances(every_word))
        draws = self._draws(task, sums_loss=True)
        no_loss = draws.workspace.loss.copy()

        def measure() -> Progress:
            draws.workspace.loss[:] = no_loss
            n_predictions = task.inputs.train(self._weights, draws._replace(ids=draws.ids.copy()))
            return Progress(summed_loss(draws.workspace), n_predictions, 0)

        return measure

    def _draw(self, job: TrainingJob, chances: np.ndarray) -> _Task:
        sample = draw_sample(self._corpus, job, chances, self._drawing)
        documents = Use(NO_COLUMNS, NO_VALUES)
        if self._weights.has_documents:
            rows = np.searchsorted(self._corpus.offsets, job.starts, "right") - 1
            steps = np.diff(sample.offsets) * job.first_rate
            documents = Use(rows.astype(np.int32), steps.astype(np.float32))
        aim = self._recipe.loss.aim(sample, job.seed)
        return _Task(sample, self._recipe.architecture.inputs(sample), aim, documents)

    def _draws(self, task: _Task, *, sums_loss: bool) -> Draws:
        sample, documents = task.sample, self._weights.documents.padded
        owners = None
        if self._weights.has_documents:
            owners = task.documents.rows.repeat(np.diff(sample.offsets))
        return Draws(
            ids=task.inputs.ids,
            words=task.aim.words,
            rates=sample.rates,
            windows=sample.windows,
            window=self._drawing.window,
            phase=sample.phase,
            streams=sample.streams,
            targets=task.aim.targets(),
            workspace=new_workspace(documents, owners, self._n_tiles, sums_loss=sums_loss),
        )
