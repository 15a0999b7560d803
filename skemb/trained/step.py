"""The one gradient step of negative sampling, for a few input rows against a row of targets."""

import math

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
    load_scores,
    maximum,
    minimum,
    padded_zeros,
    prefetch,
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
_LOSS_SIGNIFICANDS, _LOSS_EXPONENTS = MAX_INPUTS // 2, MAX_INPUTS // 2 + 1


def new_scratch() -> np.ndarray:
    """A row of gradients for each two inputs, and then the running loss."""
    scratch = padded_zeros(_LOSS_EXPONENTS + 1, 2 * SCORE_LANES)
    scratch[_LOSS_SIGNIFICANDS] = 1
    return scratch


def summed_loss(scratch: np.ndarray) -> float:
    significands, exponents = scratch[_LOSS_SIGNIFICANDS:].astype(np.float64)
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
def _load_pair(scratch: np.ndarray, row: int) -> Vector:
    return join(load_scores(scratch, row, 0), load_scores(scratch, row, SCORE_LANES))


@inlined
def find_gradients(
    matrix: np.ndarray,
    rows: np.ndarray,
    n_rows: int,
    contexts: np.ndarray,
    targets: Tile,
    signs: Vector,
    rate: np.float32,
    scratch: np.ndarray,
) -> None:
    """Score two input rows at a time against the targets, and note how far each pair must move."""
    # The loss is a sum of logarithms: multiply their arguments, and keep the exponent apart.
    product = _load_pair(scratch, _LOSS_SIGNIFICANDS)
    for i in range(0, n_rows, 2):
        first_row, second_row = rows[i], rows[min(i + 1, n_rows - 1)]
        first = second = zeros(targets)
        for column in range(0, contexts.shape[1], LANES):
            predicted = load(contexts, targets, column)
            first = fma(load(matrix, first_row, column), predicted, first)
            second = fma(load(matrix, second_row, column), predicted, second)
        both_signs = join(signs, signs * np.float32(i + 1 < n_rows))
        odds_against = _exp_minus(lane_sums(first, second) * both_signs)
        store(scratch, i >> 1, 0, both_signs * rate * odds_against / (odds_against + 1.0))
        product = product * fma(odds_against, both_signs * both_signs, 1.0)
    store(scratch, _LOSS_SIGNIFICANDS, 0, significand(product))
    add_to(scratch, _LOSS_EXPONENTS, 0, exponent(product))


@inlined
def descend(
    matrix: np.ndarray,
    rows: np.ndarray,
    n_rows: int,
    contexts: np.ndarray,
    targets: Tile,
    upcoming: Tile,
    scratch: np.ndarray,
) -> None:
    """Move the input rows and the targets, while the `upcoming` targets are fetched."""
    for column in range(0, contexts.shape[1], LANES):
        prefetch(contexts, upcoming, column)
        predicted, changes = load(contexts, targets, column), zeros(targets)
        for i in range(n_rows):
            gradients = tile_at(scratch, 0, i * SCORE_LANES, targets)
            vector = load(matrix, rows[i], column)
            changes = fma(gradients, vector, changes)
            store(matrix, rows[i], column, weighted_sum(gradients, predicted, vector))
        add_to(contexts, targets, column, changes)


@inlined
def step(
    matrix: np.ndarray,
    rows: np.ndarray,
    n_rows: int,
    contexts: np.ndarray,
    words: np.ndarray,
    signs: np.ndarray,
    t: int,
    tile: Tile,
    rate: np.float32,
    scratch: np.ndarray,
) -> None:
    """Train `rows[:n_rows]` of `matrix` to predict row `t` of the targets."""
    for part in range(signs.shape[1] // SCORE_LANES):
        targets = tile_at(words, t, part * len(tile), tile)
        upcoming = tile_at(words, min(t + AHEAD, len(words) - 1), part * len(tile), tile)
        part_signs = load_scores(signs, t, part * SCORE_LANES)
        find_gradients(matrix, rows, n_rows, contexts, targets, part_signs, rate, scratch)
        descend(matrix, rows, n_rows, contexts, targets, upcoming, scratch)
