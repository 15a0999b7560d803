"""Skip-gram on Dask's workers: private copies of the model, merged a few times an epoch."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from skemb._estimator.fit import Fit
from skemb._native.threads import run_in_step
from skemb._text.corpus import Corpus
from skemb._text.partitions import Partitions, shared, task
from skemb._text.spread_corpus import AnyCorpus, SpreadCorpus
from skemb.trained._checkpoint import Learned
from skemb.trained._epochs import Progress, Report, check_not_diverged, mean_loss
from skemb.trained._start import Start
from skemb.trained._word2vec.plan import Plan, Recipe
from skemb.trained._word2vec.replicas import merge_factors
from skemb.trained._word2vec.trainer import Trained, Trainer, train
from skemb.trained._word2vec.weights import Vectors, Weights
from skemb.vectors._word_model import learned_vectors

MAX_COPIES = 8  # quality falls beyond it
_MAX_ROUND_TOKENS = 20_000_000  # for one copy
_MIN_ROUND_TOKENS = 50_000
_COMMON_ROWS = 4096
_STIFF_DIRECTIONS = 8

Model = np.ndarray  # (2, n_words, n_components): the input vectors, and the context vectors


class _Orders(NamedTuple):
    """What every task is told."""

    recipe: Recipe
    counts: np.ndarray
    noise: np.ndarray  # each word's weight as a negative
    start: Start
    n_rounds: int  # in an epoch


AsFit = Callable[[Trained], Fit[Any, Any]]


def train_anywhere(corpus: AnyCorpus, plan: Plan, as_fit: AsFit) -> Trained:
    if isinstance(corpus, SpreadCorpus):
        return _train_in_rounds(corpus.partitions, plan, as_fit)
    return train(corpus, plan, as_fit)


def _train_in_rounds(partitions: Partitions[Corpus], plan: Plan, as_fit: AsFit) -> Trained:
    """Every task is a pure function of the seed and the partitions.

    A lost worker therefore costs time, and changes no bit.
    """
    counts = plan.vocabulary.counts
    n_copies = min(MAX_COPIES, len(partitions.tasks))
    n_tokens = int(counts.sum())
    per_copy = n_tokens // n_copies
    n_rounds = max(
        1 + per_copy // _MAX_ROUND_TOKENS,
        min(3 * n_copies, n_copies**2, per_copy // _MIN_ROUND_TOKENS),
    )
    shares = [partitions.tasks[i::n_copies] for i in range(n_copies)]
    seed = int(plan.random.integers(2**62))
    settled = _Orders(plan.recipe, counts, plan.options.noise_weights(counts), plan.start, n_rounds)
    [orders] = Partitions[_Orders]([shared(settled)]).persist().tasks
    model = task(_first_model, orders, seed)

    def train_epoch(epoch: int, report: Report) -> float:
        nonlocal model
        for number in range(epoch * n_rounds, (epoch + 1) * n_rounds):
            copies = [
                task(_train_copy, orders, model, number, (seed, epoch, i), share)
                for i, share in enumerate(shares)
            ]
            merged = task(_merge, orders, model, number, copies)
            model, n_done = Partitions[Any]([merged[0], merged[1]]).persist().tasks
            report(n_done.compute())
        measured = [task(_measure, orders, model, share) for share in shares]
        return mean_loss(Partitions[list[Progress]](measured).reduce(_joined))

    def take_up(arrays: list[np.ndarray]) -> None:
        nonlocal model
        [model] = Partitions[Model]([shared(arrays[0])]).persist().tasks

    def trained(losses: list[float]) -> Trained:
        inputs, contexts = model.compute()
        check_not_diverged(plan.recipe.learning_rate, inputs, contexts)
        vectors = learned_vectors(plan.vocabulary, inputs)
        return Trained(Vectors(vectors, contexts, inputs[:0]), losses)

    learned = Learned(lambda: [model.compute()], take_up)
    return trained(
        plan.loop.run(
            train_epoch, n_tokens, "token", lambda losses: as_fit(trained(losses)), learned
        )
    )


def _first_model(orders: _Orders, seed: int) -> Model:
    weights = orders.recipe.allocate()
    weights.start(orders.start, np.random.default_rng(seed))
    return _as_model(weights)


def _as_model(weights: Weights) -> Model:
    return np.stack([weights.inputs.values, weights.contexts.values])


def _as_weights(orders: _Orders, model: Model) -> Weights:
    weights = orders.recipe.allocate()
    weights.inputs.values[:], weights.contexts.values[:] = model
    return weights


def _train_copy(
    orders: _Orders, model: Model, number: int, seeds: tuple[int, ...], corpora: list[Corpus]
) -> tuple[Model, int]:
    """Round `number` trains on one of the `n_rounds` equal slices of an epoch."""
    epoch, turn = divmod(number, orders.n_rounds)
    weights = _as_weights(orders, model)
    done = list[int]()
    for i, corpus in enumerate(corpora):
        random = np.random.default_rng([*seeds, i])  # one order for the epoch
        jobs = list(orders.recipe.schedule(corpus, orders.n_rounds, random).jobs(epoch))
        first, last = (len(jobs) * n // orders.n_rounds for n in (turn, turn + 1))
        run_in_step(Trainer(corpus, orders.recipe, weights).train, jobs[first:last], 1, done.append)
    return _as_model(weights), sum(done)


def _measure(orders: _Orders, model: Model, corpora: list[Corpus]) -> list[Progress]:
    recipe, weights = orders.recipe, _as_weights(orders, model)
    probes = (recipe.schedule(corpus, 1, np.random.default_rng(0)).probe() for corpus in corpora)
    return [
        Trainer(corpus, recipe, weights).measurer(probe)()
        for corpus, probe in zip(corpora, probes, strict=True)
    ]


def _joined(lists: list[list[Progress]]) -> list[Progress]:
    return [item for items in lists for item in items]


def _merge(
    orders: _Orders, model: Model, number: int, copies: list[tuple[Model, int]]
) -> tuple[Model, int]:
    recipe, noise = orders.recipe, orders.noise
    drawing = recipe.architecture.drawing()
    rate = recipe.rate(number / orders.n_rounds)
    kept = orders.counts * recipe.kept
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
    return merged, sum(n_tokens for _, n_tokens in copies)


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
