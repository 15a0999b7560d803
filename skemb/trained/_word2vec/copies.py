"""What a Dask worker does in a round. A row's *shard*, and so its merger, is its number mod N."""

from typing import NamedTuple

import numpy as np

from skemb._native.jit import kernel, read_only
from skemb._native.threads import run_in_step
from skemb._text.corpus import Corpus
from skemb.trained._epochs import Progress, check_not_diverged
from skemb.trained._start import Start
from skemb.trained._word2vec.damping import N_COMMON, Change, Stiffness
from skemb.trained._word2vec.plan import Plan, Recipe
from skemb.trained._word2vec.sampling import Drawing
from skemb.trained._word2vec.trainer import Trainer, threads_for
from skemb.trained._word2vec.weights import Use, Weights
from skemb.vectors._dense_rows import add_rows

Replica = list[np.ndarray]  # the input matrix and the context matrix
Changes = tuple[Change, ...]  # of those two


class Orders(NamedTuple):
    """What every task is told."""

    recipe: Recipe
    start: Start
    seed: int
    n_copies: int
    n_jobs: int
    as_input: np.ndarray  # how often a step meets each of the commonest words in that role
    as_context: np.ndarray

    @classmethod
    def of(cls, plan: Plan, n_copies: int, n_jobs: int) -> Orders:
        counts = plan.vocabulary.counts
        kept, noise = counts * plan.recipe.kept, plan.options.noise_weights(counts)
        # A context is also met as a negative, and those steps make half of the curvature.
        as_context = kept / kept.sum() + noise / noise.sum()
        seed = int(plan.random.integers(2**62))
        common = kept[:N_COMMON], as_context[:N_COMMON]
        return cls(plan.recipe, plan.start, seed, n_copies, n_jobs, *common)


class Round(NamedTuple):
    epoch: int
    start: float  # as shares of the epoch
    stop: float


class Outcome(NamedTuple):
    progress: Progress  # with the loss of the copy, if an epoch has ended
    stiffness: tuple[Stiffness, ...]  # of the trained copy, by which its worker merges a shard


def first_replica(orders: Orders) -> Replica:
    weights = orders.recipe.allocate()
    weights.start(orders.start, np.random.default_rng(orders.seed))
    return [weights.inputs.packed(in_place=True), weights.contexts.packed(in_place=True)]


def weights_of(recipe: Recipe, replica: Replica, n_seats: int = 0, job_tokens: int = 0) -> Weights:
    weights = recipe.allocate(0, n_seats, job_tokens)
    weights.inputs.values[:], weights.contexts.values[:] = replica
    return weights


def train_copy(
    orders: Orders, turn: Round, number: int, replica: Replica, share: Corpus
) -> list[Changes | Outcome]:
    """The changes for each shard, and last the outcome."""
    recipe, n_threads = orders.recipe, threads_for(share, orders.n_jobs)
    random = np.random.default_rng([orders.seed, turn.epoch, number])  # one order for the epoch
    # Threads that race would not give the same changes when the task is run again.
    schedule = recipe.schedule(share, n_threads, random, is_seeded=True)
    weights = weights_of(recipe, replica, n_threads * (n_threads > 1), schedule.longest_job)
    steps = _Steps(weights, n_threads, recipe.architecture.drawing())
    trainer, done = Trainer(share, recipe, weights, watch=steps.add), list[int]()
    run_in_step(trainer.train, schedule.jobs(*turn), n_threads, done.append)
    progress = trainer.measurer(schedule.probe())() if turn.stop == 1 else Progress(0, 0, 0)
    # That of the replica would be too low while the vectors grow, and the merge would overshoot.
    partners = weights.contexts.values[:N_COMMON], weights.first_words(N_COMMON)
    check_not_diverged(recipe.learning_rate, *partners)
    stiffness = tuple(map(Stiffness.of, partners, (orders.as_context, orders.as_input)))

    matrices = zip(weights.matrices, replica, steps.totals(), strict=False)
    by_matrix = [_changes(new.own, old, own, orders.n_copies) for new, old, own in matrices]
    outcome = Outcome(progress._replace(n_units=sum(done)), stiffness)
    return [*zip(*by_matrix, strict=True), outcome]


def merge_shard(outcome: Outcome, by_copy: list[Changes]) -> Changes:
    by_matrix = zip(outcome.stiffness, zip(*by_copy, strict=True), strict=True)
    return tuple(stiffness.merged(changes) for stiffness, changes in by_matrix)


def caught_up(replica: Replica, by_shard: list[Changes]) -> Replica:
    matrices = [matrix.copy() for matrix in replica]
    for changes in by_shard:
        for matrix, change in zip(matrices, changes, strict=True):
            add_rows(matrix, change.rows, change.values)
    return matrices


def _changes(new: np.ndarray, old: np.ndarray, steps: np.ndarray, n_shards: int) -> list[Change]:
    changes = []
    for shard in range(n_shards):
        rows = (shard + n_shards * np.flatnonzero(steps[shard::n_shards])).astype(np.int32)
        changes.append(Change(rows, _differences(new, read_only(old), rows), steps[rows]))
    return changes


class _Steps:
    """For each row, the sum of the rates that move it. Each thread adds up its own."""

    def __init__(self, weights: Weights, n_seats: int, drawing: Drawing) -> None:
        self._inputs = np.zeros((n_seats, len(weights.inputs.own)))
        self._contexts = np.zeros((n_seats, len(weights.contexts.own)))
        self._per_input = drawing.window + 1
        # A word and its negatives each make half of a prediction's curvature.
        self._per_context = (self._per_input if drawing.predicts_pairs else 1) / 2

    def add(self, seat: int, inputs: Use, contexts: Use) -> None:
        if len(contexts.steps):
            _add_steps(self._inputs[seat], *inputs, 0.0)
            n_drawn = max(1, len(contexts.rows) - len(contexts.steps))
            _add_steps(self._contexts[seat], *contexts, float(contexts.steps.sum()) / n_drawn)

    def totals(self) -> list[np.ndarray]:
        scaled = self._per_input * self._inputs, self._per_context * self._contexts
        return [steps.sum(axis=0).astype(np.float32) for steps in scaled]


@kernel
def _add_steps(totals: np.ndarray, rows: np.ndarray, steps: np.ndarray, further: float) -> None:
    """The rows past the last of `steps` take a step of `further`."""
    for i, row in enumerate(rows):
        totals[np.uint32(row)] += steps[i] if i < len(steps) else further


@kernel
def _differences(new: np.ndarray, old: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`new` is padded, and so may be wider."""
    out = np.empty((len(rows), old.shape[1]), np.float32)
    for i, row in enumerate(rows):
        for column in range(old.shape[1]):
            out[i, column] = new[row, column] - old[row, column]
    return out
