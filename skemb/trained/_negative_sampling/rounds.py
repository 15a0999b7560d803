"""Skip-gram on Dask's workers: private copies of the model, merged a few times an epoch."""

from typing import Any, NamedTuple

import numpy as np

from skemb._text.corpus import Corpus
from skemb._text.partitions import Partitions, shared, task
from skemb._text.spread_corpus import AnyCorpus, SpreadCorpus
from skemb.trained._epochs import Progress, check_not_diverged, falling_rate
from skemb.trained._negative_sampling.architectures import SkipGramSteps
from skemb.trained._negative_sampling.plan import Plan
from skemb.trained._negative_sampling.replicas import merge_factors
from skemb.trained._negative_sampling.sampling import keep_probabilities
from skemb.trained._negative_sampling.trainer import Rates, Trained, Trainer, train
from skemb.trained._negative_sampling.weights import Size
from skemb.trained._start import Start
from skemb.vectors._word_model import learned_vectors

MAX_COPIES = 8  # quality falls beyond it
_MAX_ROUND_TOKENS = 20_000_000  # for one copy
_MIN_ROUND_TOKENS = 50_000
_COMMON_ROWS = 4096
_STIFF_DIRECTIONS = 8

Model = np.ndarray  # (2, n_words, n_components): the input vectors, and the context vectors


class _Orders(NamedTuple):
    """What every task is told."""

    steps: SkipGramSteps
    size: Size
    rates: Rates
    start: Start
    n_rounds: int  # in an epoch
    seed: int


def train_anywhere(corpus: AnyCorpus, steps: SkipGramSteps, plan: Plan) -> Trained:
    if isinstance(corpus, SpreadCorpus):
        return _train_in_rounds(corpus.partitions, steps, plan)
    return train(corpus, steps, plan)


def _train_in_rounds(partitions: Partitions[Corpus], steps: SkipGramSteps, plan: Plan) -> Trained:
    """Every task is a pure function of the seed and the partitions.

    A lost worker therefore costs time, and changes no bit.
    """
    n_copies = min(MAX_COPIES, len(partitions.tasks))
    n_tokens = int(plan.vocabulary.counts.sum())
    per_copy = n_tokens // n_copies
    n_rounds = max(
        1 + per_copy // _MAX_ROUND_TOKENS,
        min(3 * n_copies, n_copies**2, per_copy // _MIN_ROUND_TOKENS),
    )
    size = Size(len(plan.vocabulary.words), plan.n_components)
    seed = int(plan.random.integers(2**62))
    settled = _Orders(steps, size, Rates.of(plan), plan.start, n_rounds, seed)
    [orders] = Partitions[_Orders]([shared(settled)]).persist().tasks
    model = task(_first_model, orders)

    def run_round(number: int) -> Progress:
        nonlocal model
        copies = [
            task(_train_copy, orders, model, number, i, partitions.tasks[i::n_copies])
            for i in range(n_copies)
        ]
        merged = task(_merge, orders, model, number, copies)
        model, progress = Partitions[Any]([merged[0], merged[1]]).persist().tasks
        return progress.compute()

    losses = plan.loop._replace(n_jobs=1).run(
        run_round,
        lambda epoch: [range(epoch * n_rounds, (epoch + 1) * n_rounds)],
        n_tokens,
        "token",
    )
    inputs, contexts = model.compute()
    check_not_diverged(plan.learning_rate, inputs, contexts)
    return Trained(learned_vectors(plan.vocabulary, inputs), contexts, inputs[:0], losses)


def _first_model(orders: _Orders) -> Model:
    weights = orders.steps.allocate(orders.size)
    weights.start(orders.start, np.random.default_rng(orders.seed))
    return np.stack([weights.inputs, weights.contexts])


def _train_copy(
    orders: _Orders, model: Model, number: int, copy: int, corpora: list[Corpus]
) -> tuple[Model, list[Progress]]:
    """Round `number` trains on one of the `n_rounds` equal slices of an epoch."""
    epoch, turn = divmod(number, orders.n_rounds)
    weights = orders.steps.allocate(orders.size)
    done = list[Progress]()
    weights.inputs[:], weights.contexts[:] = model
    for i, corpus in enumerate(corpora):
        random = np.random.default_rng([orders.seed, epoch, copy, i])  # one order for the epoch
        trainer = Trainer(corpus, orders.steps, weights, orders.rates, n_threads=1)
        jobs = list(trainer.schedule(orders.n_rounds, random).jobs(epoch))
        first, last = (len(jobs) * n // orders.n_rounds for n in (turn, turn + 1))
        done += map(trainer.train, jobs[first:last])
    return np.stack([weights.inputs, weights.contexts]), done


def _merge(
    orders: _Orders, model: Model, number: int, copies: list[tuple[Model, list[Progress]]]
) -> tuple[Model, Progress]:
    counts, subsample, learning_rate, n_epochs = orders.rates
    drawing = orders.steps.drawing()
    rate = falling_rate(learning_rate, number / (n_epochs * orders.n_rounds))
    kept, noise = counts * keep_probabilities(counts, subsample), counts**drawing.noise_power
    input_steps = rate * (drawing.window + 1) * kept / (orders.n_rounds * len(copies))
    # A context row is also moved as a negative, and those steps make half of its curvature.
    predicted = (kept / kept.sum() + noise / noise.sum()) / 2
    context_steps = input_steps.sum() * predicted
    merged = np.empty_like(model)
    for side, (steps, partners) in enumerate([(input_steps, predicted), (context_steps, kept)]):
        change = np.subtract(copies[0][0][side], model[side], out=merged[side])
        for trained, _ in copies[1:]:
            change += trained[side]
            change -= model[side]
        _damp(change, steps, model[1 - side], partners, len(copies))
        change += model[side]
    return merged, Progress.total([progress for _, own in copies for progress in own])


def _damp(
    change: np.ndarray,
    steps: np.ndarray,
    partners: np.ndarray,
    frequencies: np.ndarray,
    n_copies: int,
) -> None:
    """Scale the summed changes down where the copies have each corrected the same error.

    A row settles fastest along the main directions of the rows that it is multiplied with. One
    factor for a whole row would either overshoot there, or slow all the other directions.
    """
    common = partners[:_COMMON_ROWS].astype(float)
    weights = frequencies[:_COMMON_ROWS]
    variances, directions = np.linalg.eigh(common.T * (weights / weights.sum()) @ common)
    stiff = np.ascontiguousarray(directions[:, -_STIFF_DIRECTIONS:], np.float32)
    soft_variance = (
        variances[:-_STIFF_DIRECTIONS].mean() if len(variances) > _STIFF_DIRECTIONS else 0
    )
    curvatures = np.append(variances[-_STIFF_DIRECTIONS:], soft_variance)
    for start in range(0, len(change), _COMMON_ROWS):
        block = change[start : start + _COMMON_ROWS]
        factors = merge_factors(np.outer(steps[start : start + _COMMON_ROWS], curvatures), n_copies)
        along = block @ stiff * (factors[:, :-1] - factors[:, -1:])
        block *= factors[:, -1:]
        block += along @ stiff.T
