"""Skip-gram on Dask's workers: private copies of the model, merged a few times an epoch."""

from typing import Any, NamedTuple

import numpy as np

from skemb._text.corpus import Corpus
from skemb._text.partitions import Partitions, shared, task
from skemb.trained._epochs import EpochLoop, Progress, check_not_diverged
from skemb.trained._negative_sampling.replicas import merge_shares
from skemb.trained._negative_sampling.schedule import falling_rate
from skemb.trained._negative_sampling.trainer import Settings, Trainer, fill_random

MAX_COPIES = 8  # quality falls beyond it
_MAX_ROUND_TOKENS = 20_000_000  # for one copy
_MIN_ROUND_TOKENS = 50_000
_COMMON_ROWS = 4096
_STIFF_DIRECTIONS = 8


class Plan(NamedTuple):
    settings: Settings
    counts: np.ndarray
    keep_probabilities: np.ndarray
    given: tuple[np.ndarray, np.ndarray]  # rows, and their first vectors
    n_epochs: int
    n_rounds: int
    seed: int


def train_in_rounds(
    partitions: Partitions[Corpus],
    settings: Settings,
    loop: EpochLoop,
    counts: np.ndarray,
    keep_probabilities: np.ndarray,
    given: tuple[np.ndarray, np.ndarray],
    seed: int,
) -> tuple[np.ndarray, list[float]]:
    """The input and context vectors, stacked, and the loss curve.

    Every task is a pure function of the seed and the partitions, so a lost worker costs time
    and changes no bit.
    """
    n_copies, n_tokens = min(MAX_COPIES, len(partitions.tasks)), int(counts.sum())
    per_copy = n_tokens // n_copies
    n_rounds = max(
        1 + per_copy // _MAX_ROUND_TOKENS,
        min(3 * n_copies, n_copies**2, per_copy // _MIN_ROUND_TOKENS),
    )
    settled = Plan(settings, counts, keep_probabilities, given, loop.n_epochs, n_rounds, seed)
    [plan] = Partitions[Plan]([shared(settled)]).persist().tasks
    model = task(_first_model, plan)

    def run_round(number: int) -> Progress:
        nonlocal model
        copies = [
            task(_train_copy, plan, model, number, i, partitions.tasks[i::n_copies])
            for i in range(n_copies)
        ]
        merged = task(_merge, plan, model, number, copies)
        model, progress = Partitions[Any]([merged[0], merged[1]]).persist().tasks
        return progress.compute()

    losses = loop._replace(n_jobs=None).run(
        run_round,
        lambda epoch: [range(epoch * n_rounds, (epoch + 1) * n_rounds)],
        n_tokens,
        "token",
    )
    matrices = model.compute()
    check_not_diverged(settings.learning_rate, matrices)
    return matrices, losses


def _first_model(plan: Plan) -> np.ndarray:
    model = np.zeros((2, len(plan.counts), plan.settings.n_components), np.float32)
    fill_random(model[0], np.random.default_rng(plan.seed))
    model[0, plan.given[0]] = plan.given[1]
    return model


def _train_copy(
    plan: Plan, model: np.ndarray, number: int, copy: int, corpora: list[Corpus]
) -> tuple[np.ndarray, list[Progress]]:
    epoch, share = divmod(number, plan.n_rounds)
    trainer = Trainer(plan.settings, EpochLoop("", plan.n_epochs, None, False), len(plan.counts))
    trainer.inputs[:], trainer.contexts[:] = model
    done = []
    for i, corpus in enumerate(corpora):
        random = np.random.default_rng([plan.seed, epoch, copy, i])  # one order for the whole epoch
        done += trainer.run_share(
            corpus, plan.counts, plan.keep_probabilities, random, epoch, share, plan.n_rounds
        )
    return np.stack([trainer.inputs, trainer.contexts]), done


def _merge(
    plan: Plan, model: np.ndarray, number: int, copies: list[tuple[np.ndarray, list[Progress]]]
) -> tuple[np.ndarray, Progress]:
    rate = falling_rate(plan.settings.learning_rate, number / (plan.n_epochs * plan.n_rounds))
    kept, noise = plan.counts * plan.keep_probabilities, plan.counts**plan.settings.noise_power
    steps = rate * (plan.settings.window + 1) * kept / (plan.n_rounds * len(copies))
    merged = np.empty_like(model)
    # A context row is also moved as a negative, and those steps make half of its curvature.
    predicted = (kept / kept.sum() + noise / noise.sum()) / 2
    for side, (own_steps, partners) in enumerate(
        [(steps, predicted), (steps.sum() * predicted, kept)]
    ):
        change = np.subtract(copies[0][0][side], model[side], out=merged[side])
        for trained, _ in copies[1:]:
            change += trained[side]
            change -= model[side]
        _damp(change, own_steps, model[1 - side], partners, len(copies))
        change += model[side]
    done = [progress for _, own in copies for progress in own]
    return merged, Progress(*(sum(progress[field] for progress in done) for field in range(3)))  # type: ignore[arg-type]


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
    common, weights = partners[:_COMMON_ROWS].astype(float), frequencies[:_COMMON_ROWS]
    variances, directions = np.linalg.eigh(common.T * (weights / weights.sum()) @ common)
    stiff = np.ascontiguousarray(directions[:, -_STIFF_DIRECTIONS:], np.float32)
    soft_variance = (
        variances[:-_STIFF_DIRECTIONS].mean() if len(variances) > _STIFF_DIRECTIONS else 0
    )
    curvatures = np.append(variances[-_STIFF_DIRECTIONS:], soft_variance)
    for start in range(0, len(change), _COMMON_ROWS):
        block = change[start : start + _COMMON_ROWS]
        shares = merge_shares(np.outer(steps[start : start + _COMMON_ROWS], curvatures), n_copies)
        along = block @ stiff * (shares[:, :-1] - shares[:, -1:])
        block *= shares[:, -1:]
        block += along @ stiff.T
