"""The one gradient step of negative sampling, for a few input rows against a row of targets."""

import math
from typing import NamedTuple

import numpy as np

from skemb._native.jit import inlined
from skemb._native.simd import (
    LANES,
    SCORE_LANES,
    Tile,
    Vector,
    add_to,
    exponent,
    fma,
    join,
    lane_sums,
    load,
    load_score_pair,
    load_scores,
    maximum,
    minimum,
    padded_zeros,
    prefetch,
    prefetch_to_read,
    significand,
    store,
    tile_at,
    weighted_sum,
    zeros,
)

# All gradients of a step are taken at one point. With a whole wide window they overshoot when
# a document repeats one token.
MAX_INPUTS = 6
AHEAD = 3  # positions between the prefetch of a row and its use
_SCORE_LIMIT = 16.0
_GRADIENTS, _LOSS_SIGNIFICANDS, _LOSS_EXPONENTS = range(3)


class Workspace(NamedTuple):
    scratch: np.ndarray  # a row with the gradients of each input, and two with the running loss
    means: np.ndarray  # four spare input rows
    documents: np.ndarray  # Doc2Vec's vectors; empty for the other models
    owners: np.ndarray  # the document of each position
    learns: bool  # False freezes all but the documents


class Batch(NamedTuple):
    """The tokens that one job has kept, with everything random already drawn."""

    ids: np.ndarray  # rows of the input matrix
    windows: np.ndarray
    words: np.ndarray  # (n, n_tiles * tile size): the word to predict, and then its negatives
    signs: np.ndarray  # (n, n_tiles * SCORE_LANES): 1 for the word, -1 for a negative, or 0
    tile: Tile  # only its length matters
    rate: float
    rate_change: float  # for each position
    workspace: Workspace


def new_workspace(
    n_components: int, documents: np.ndarray, owners: np.ndarray, learns: bool = True
) -> Workspace:
    scratch = padded_zeros(3, MAX_INPUTS * SCORE_LANES)
    scratch[_LOSS_SIGNIFICANDS] = 1
    return Workspace(scratch, padded_zeros(4, n_components), documents, owners, learns)


def summed_loss(workspace: Workspace) -> float:
    significands, exponents = workspace.scratch[_LOSS_SIGNIFICANDS:].astype(np.float64)
    return float(math.log(significands.prod()) + math.log(2) * exponents.sum())


@inlined
def _exp_minus(x: Vector) -> Vector:
    """exp(-x) as exp(-x / 32) ** 32; the sigmoid made from it is right to about 1e-5."""
    x = maximum(minimum(x, _SCORE_LIMIT), -_SCORE_LIMIT) * (-1 / 32)
    power = fma(x * x, fma(x, 1 / 6, 0.5), x + 1.0)
    for _ in range(5):
        power = power * power
    return power


@inlined
def _find_gradients(
    matrix: np.ndarray,
    rows: Tile,
    contexts: np.ndarray,
    targets: tuple[Tile, Tile],
    signs: Vector,
    rate: np.float32,
    scratch: np.ndarray,
    first_input: int,
) -> None:
    """Score two input rows against a tile of targets each, and note how far each pair must move."""
    first = second = zeros(targets[0])
    for column in range(0, contexts.shape[1], LANES):
        first = fma(load(matrix, rows[0], column), load(contexts, targets[0], column), first)
        second = fma(load(matrix, rows[1], column), load(contexts, targets[1], column), second)
    odds_against = _exp_minus(lane_sums(first, second) * signs)
    store(
        scratch,
        _GRADIENTS,
        first_input * SCORE_LANES,
        signs * rate * odds_against / (odds_against + 1.0),
    )
    # The loss is a sum of logarithms: multiply their arguments, and keep the exponent apart.
    product = load_score_pair(scratch, _LOSS_SIGNIFICANDS, 0) * fma(
        odds_against, signs * signs, 1.0
    )
    store(scratch, _LOSS_SIGNIFICANDS, 0, significand(product))
    add_to(scratch, _LOSS_EXPONENTS, 0, exponent(product))


@inlined
def _descend(
    matrix: np.ndarray,
    rows: np.ndarray,
    first: int,
    last: int,
    contexts: np.ndarray,
    targets: Tile,
    upcoming: Tile,
    scratch: np.ndarray,
    learns: bool,
) -> None:
    """Move `rows[first:last]` and the targets, while the `upcoming` targets are fetched."""
    for column in range(0, contexts.shape[1], LANES):
        predicted, changes = load(contexts, targets, column), zeros(targets)
        for i in range(first, last):
            gradients = tile_at(scratch, _GRADIENTS, i * SCORE_LANES, targets)
            vector = load(matrix, rows[i], column)
            changes = fma(gradients, vector, changes)
            store(matrix, rows[i], column, weighted_sum(gradients, predicted, vector))
        if learns:
            prefetch(contexts, upcoming, column)
            add_to(contexts, targets, column, changes)
        else:
            prefetch_to_read(contexts, upcoming, column)


@inlined
def _targets_at(batch: Batch, t: int, part: int) -> Tile:
    return tile_at(batch.words, min(t, len(batch.words) - 1), part * len(batch.tile), batch.tile)


@inlined
def step_together(
    matrix: np.ndarray, rows: np.ndarray, n_rows: int, contexts: np.ndarray, batch: Batch, t: int
) -> None:
    """Train all of `rows[:n_rows]` to predict the targets of position t."""
    rate = np.float32(batch.rate + batch.rate_change * t)
    for part in range(batch.signs.shape[1] // SCORE_LANES):
        targets, signs = (
            _targets_at(batch, t, part),
            load_scores(batch.signs, t, part * SCORE_LANES),
        )
        for i in range(0, n_rows, 2):
            pair, both_signs = (
                (rows[i], rows[i + 1]),
                join(signs, signs * np.float32(i + 1 < n_rows)),
            )
            _find_gradients(
                matrix,
                pair,
                contexts,
                (targets, targets),
                both_signs,
                rate,
                batch.workspace.scratch,
                i,
            )
        upcoming = _targets_at(batch, t + AHEAD, part)
        _descend(
            matrix, rows, 0, n_rows, contexts, targets, upcoming, batch.workspace.scratch, True
        )


@inlined
def step_apart(matrix: np.ndarray, rows: Tile, contexts: np.ndarray, batch: Batch, t: int) -> None:
    """Train two rows to predict the targets of positions t and t + 1, one each.

    A single row would leave half of each vector of scores unused.
    """
    rate, following = (
        np.float32(batch.rate + batch.rate_change * t),
        min(t + 1, len(batch.words) - 1),
    )
    for part in range(batch.signs.shape[1] // SCORE_LANES):
        targets = _targets_at(batch, t, part), _targets_at(batch, t + 1, part)
        signs = join(
            load_scores(batch.signs, t, part * SCORE_LANES),
            load_scores(batch.signs, following, part * SCORE_LANES) * np.float32(following - t),
        )
        scratch, learns = batch.workspace.scratch, batch.workspace.learns
        _find_gradients(matrix, rows, contexts, targets, signs, rate, scratch, 0)
        upcoming = _targets_at(batch, t + AHEAD + 1, part), _targets_at(batch, t + AHEAD + 2, part)
        _descend(matrix, rows, 0, 1, contexts, targets[0], upcoming[0], scratch, learns)
        _descend(matrix, rows, 1, 2, contexts, targets[1], upcoming[1], scratch, learns)
