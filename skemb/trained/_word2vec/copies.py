"""What a Dask worker does in a round. A row's *shard*, and so its merger, is its number mod N."""

from typing import NamedTuple

import numpy as np

from skemb._native.threads import run_in_step
from skemb._text.corpus import Corpus
from skemb.trained._epochs import Progress, check_not_diverged
from skemb.trained._start import Start
from skemb.trained._word2vec.damping import N_COMMON, Stiffness
from skemb.trained._word2vec.plan import Plan, Recipe
from skemb.trained._word2vec.trainer import Trainer, threads_for
from skemb.trained._word2vec.weights import Weights

Replica = list[np.ndarray]  # the input matrix and the context matrix


class Orders(NamedTuple):
    """What every task is told."""

    recipe: Recipe
    start: Start
    seed: int
    n_copies: int
    n_jobs: int
    kept: np.ndarray  # each word's tokens that an epoch trains on
    targets: np.ndarray  # each word's share of the steps on the contexts
    steps: tuple[np.ndarray, np.ndarray]  # that each row of the two matrices takes in an epoch

    @classmethod
    def of(cls, plan: Plan, n_copies: int, n_jobs: int) -> "Orders":
        recipe, counts = plan.recipe, plan.vocabulary.counts
        kept, noise = counts * recipe.kept, plan.options.noise_weights(counts)
        # A context row is also moved as a negative, and those steps make half of its curvature.
        targets = (kept / kept.sum() + noise / noise.sum()) / 2
        drawing = recipe.architecture.drawing()
        word_steps = (drawing.window + 1) * kept
        n_predictions = (word_steps if drawing.predicts_pairs else kept).sum()
        steps = recipe.allocate().input_steps(word_steps), n_predictions * targets
        seed = int(plan.random.integers(2**62))
        return cls(recipe, plan.start, seed, n_copies, n_jobs, kept, targets, steps)


class Round(NamedTuple):
    epoch: int
    start: float  # as shares of the epoch
    stop: float


class Change(NamedTuple):
    """Of some distinct rows of one matrix."""

    rows: np.ndarray
    values: np.ndarray


class Outcome(NamedTuple):
    progress: Progress  # with the loss of the copy, if an epoch has ended
    stiffness: tuple[Stiffness, Stiffness]  # of the replica, and so the same on every worker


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
) -> list[list[Change] | Outcome]:
    """The changes for each shard, and last the outcome."""
    recipe, n_threads = orders.recipe, threads_for(share, orders.n_jobs)
    random = np.random.default_rng([orders.seed, turn.epoch, number])  # one order for the epoch
    # Threads that race would not give the same changes when the task is run again.
    schedule = recipe.schedule(share, n_threads, random, is_seeded=True)
    weights = weights_of(recipe, replica, n_threads * (n_threads > 1), schedule.longest_job)
    check_not_diverged(recipe.learning_rate, *(matrix[:N_COMMON] for matrix in replica))
    stiffness = (
        Stiffness.of(replica[1][:N_COMMON], orders.targets),
        Stiffness.of(weights.first_words(N_COMMON), orders.kept),
    )
    trainer, done = Trainer(share, recipe, weights), list[int]()
    run_in_step(trainer.train, schedule.jobs(*turn), n_threads, done.append)
    progress = trainer.measurer(schedule.probe())() if turn.stop == 1 else Progress(0, 0, 0)

    trained = weights.inputs.values, weights.contexts.values
    shards = [
        [
            _change(new, old, shard, orders.n_copies)
            for new, old in zip(trained, replica, strict=True)
        ]
        for shard in range(orders.n_copies)
    ]
    return [*shards, Outcome(progress._replace(n_units=sum(done)), stiffness)]


def _change(new: np.ndarray, old: np.ndarray, shard: int, n_shards: int) -> Change:
    values = new[shard::n_shards] - old[shard::n_shards]
    [changed] = values.any(axis=1).nonzero()
    rows = (shard + n_shards * changed).astype(np.int32)
    return Change(rows, values if len(changed) == len(values) else values[changed])


def merge_shard(
    orders: Orders, turn: Round, outcome: Outcome, by_copy: list[list[Change]]
) -> list[Change]:
    rate = orders.recipe.rate(turn.epoch + (turn.start + turn.stop) / 2)
    share = (turn.stop - turn.start) / orders.n_copies
    merged = [_summed(changes) for changes in zip(*by_copy, strict=True)]
    for (rows, values), stiffness, steps in zip(
        merged, outcome.stiffness, orders.steps, strict=True
    ):
        stiffness.damp_in_place(values, rate * share * steps[rows], orders.n_copies)
    return merged


def _summed(changes: tuple[Change, ...]) -> Change:
    rows = np.unique(np.concatenate([change.rows for change in changes]))
    values = np.zeros((len(rows), changes[0].values.shape[1]), np.float32)
    for change in changes:
        _add_rows(values, rows.searchsorted(change.rows), change.values)
    return Change(rows, values)


def caught_up(replica: Replica, by_shard: list[list[Change]]) -> Replica:
    matrices = [matrix.copy() for matrix in replica]
    for changes in by_shard:
        for matrix, change in zip(matrices, changes, strict=True):
            _add_rows(matrix, *change)
    return matrices


def _add_rows(matrix: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    """In blocks, so that the copies which indexing makes stay in the cache."""
    for start in range(0, len(rows), 512):
        matrix[rows[start : start + 512]] += values[start : start + 512]
