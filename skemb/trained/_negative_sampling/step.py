"""The one gradient step of negative sampling, for a few input rows against a row of targets."""

import math
from typing import NamedTuple

import numpy as np

from skemb._native.jit import inlined
from skemb._native.padding import padded_zeros
from skemb._native.simd import (
    LANES,
    SCORE_LANES,
    Tile,
    Vector,
    add_to,
    differs,
    exponent,
    fma,
    join,
    lane_sums,
    load,
    load_score_pair,
    load_scores,
    maximum,
    minimum,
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
N_MEANS = MAX_INPUTS * MAX_INPUTS
AHEAD = 3  # positions between the prefetch of a row and its use
OWN = -1  # among the negatives, the place of the word itself
_SCORE_LIMIT = 16.0
_GRADIENTS, _LOSS_SIGNIFICANDS, _LOSS_EXPONENTS = range(3)


class Workspace(NamedTuple):
    scratch: np.ndarray  # a row with the gradients of each input, and two with the running loss
    means: np.ndarray  # of CBOW's windows, and as many spare rows
    own: np.ndarray  # the first target of each input: now, and soon
    documents: np.ndarray  # Doc2Vec's vectors; empty for the other models
    owners: np.ndarray  # the document of each position
    learns: bool  # False freezes all but the documents


class Batch(NamedTuple):
    """The tokens that one job has kept, with everything random already drawn."""

    ids: np.ndarray  # rows of the input matrix
    windows: np.ndarray
    words: np.ndarray  # rows of the context matrix: what each position predicts
    negatives: np.ndarray  # a row for each step, laid out as `signs`; OWN in the word's place
    signs: np.ndarray  # (n_tiles, SCORE_LANES): 1 for the word, -1 for a negative, or 0
    rates: np.ndarray
    streams: np.ndarray  # bounds of stretches of positions, of which MAX_INPUTS go abreast
    phase: int  # of the windows, as `draw_windows` takes it
    tile: Tile  # only its length matters
    workspace: Workspace


def new_workspace(
    n_components: int, documents: np.ndarray, owners: np.ndarray, learns: bool = True
) -> Workspace:
    scratch = padded_zeros(3, MAX_INPUTS * SCORE_LANES)
    scratch[_LOSS_SIGNIFICANDS] = 1
    return Workspace(
        scratch,
        padded_zeros(2 * N_MEANS, n_components),
        np.empty((2, MAX_INPUTS), np.int64),
        documents,
        owners,
        learns,
    )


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
    rated_signs: Vector,
    scratch: np.ndarray,
    first_input: int,
) -> None:
    """Score two input rows against a tile of targets each, and note how far each pair must move."""
    first = second = zeros(targets[0])
    for column in range(0, contexts.shape[1], LANES):
        first = fma(load(matrix, rows[0], column), load(contexts, targets[0], column), first)
        second = fma(load(matrix, rows[1], column), load(contexts, targets[1], column), second)
    odds_against = _exp_minus(lane_sums(first, second) * signs)
    gradients = rated_signs * odds_against / (odds_against + 1.0)
    store(scratch, _GRADIENTS, first_input * SCORE_LANES, gradients)
    # The loss is a sum of logarithms: multiply their arguments, and keep the exponent apart.
    product = load_score_pair(scratch, _LOSS_SIGNIFICANDS, 0) * fma(
        odds_against, signs * signs, 1.0
    )
    store(scratch, _LOSS_SIGNIFICANDS, 0, significand(product))
    add_to(scratch, _LOSS_EXPONENTS, 0, exponent(product))


@inlined
def fetch(matrix: np.ndarray, row: Tile, column: Tile, learns: bool) -> None:
    """A row that is fetched to be written leaves the other cores' caches."""
    if learns:
        prefetch(matrix, row, column)
    else:
        prefetch_to_read(matrix, row, column)


@inlined
def _targets_at(batch: Batch, t: int, step: int, part: int) -> Tile:
    """Past the end of the batch, those of its last position and step."""
    tile = tile_at(
        batch.negatives, min(step, len(batch.negatives) - 1), part * SCORE_LANES, batch.tile
    )
    word = batch.words[np.uint64(min(t, len(batch.words) - 1))]
    return (tile[0] if part else word,) + tile[1:]  # noqa: RUF005  # numba cannot unpack here


@inlined
def _signs_at(batch: Batch, t: int, step: int, part: int) -> Vector:
    """The word itself is no negative."""
    is_other = differs(batch.negatives, step, part * SCORE_LANES, batch.words[np.uint64(t)])
    return load_scores(batch.signs, part, 0) * is_other


@inlined
def step_together(
    matrix: np.ndarray, rows: np.ndarray, n_rows: int, contexts: np.ndarray, batch: Batch, t: int
) -> None:
    """Train all of `rows[:n_rows]` to predict the targets of position t."""
    scratch, rate = batch.workspace.scratch, batch.rates[np.uint64(t)]
    for part in range(len(batch.signs)):
        targets, own = _targets_at(batch, t, t, part), _signs_at(batch, t, t, part)
        upcoming = _targets_at(batch, t + AHEAD, t + AHEAD, part)
        for i in range(0, n_rows, 2):
            pair, signs = (rows[i], rows[i + 1]), join(own, own * np.float32(i + 1 < n_rows))
            _find_gradients(
                matrix, pair, contexts, (targets, targets), signs, signs * rate, scratch, i
            )
        for column in range(0, contexts.shape[1], LANES):
            predicted, changes = load(contexts, targets, column), zeros(targets)
            for i in range(n_rows):
                gradients = tile_at(scratch, _GRADIENTS, i * SCORE_LANES, targets)
                vector = load(matrix, rows[i], column)
                changes = fma(gradients, vector, changes)
                store(matrix, rows[i], column, weighted_sum(gradients, predicted, vector))
            prefetch(contexts, upcoming, column)
            add_to(contexts, targets, column, changes)


@inlined
def step_abreast(
    matrix: np.ndarray,
    rows: np.ndarray,
    n_rows: int,
    contexts: np.ndarray,
    batch: Batch,
    positions: np.ndarray,
    step: int,
    replaces: bool,
) -> None:
    """Train each of `rows[:n_rows]` to predict the word at its position, against shared negatives.

    `replaces` overwrites each row with its change, and uses the row N_MEANS further to sum that.
    """
    scratch, learns = batch.workspace.scratch, batch.workspace.learns
    for part in range(len(batch.signs)):
        for i in range(0, n_rows, 2):
            j = min(i + 1, n_rows - 1)
            t, u = positions[np.uint64(i)], positions[np.uint64(j)]
            first = _signs_at(batch, t, step, part)
            second = _signs_at(batch, u, step, part) * np.float32(j - i)
            rated = join(first * batch.rates[np.uint64(t)], second * batch.rates[np.uint64(u)])
            targets = _targets_at(batch, t, step, part), _targets_at(batch, u, step, part)
            pair = rows[np.uint64(i)], rows[np.uint64(j)]
            _find_gradients(matrix, pair, contexts, targets, join(first, second), rated, scratch, i)
        shared = _targets_at(batch, positions[0], step, part)[1:]
        upcoming = _targets_at(batch, positions[0], step + 2, part)[1:]
        own, shift = batch.workspace.own, N_MEANS * (replaces and part + 1 < len(batch.signs))
        for i in range(n_rows):
            own[0, i] = _targets_at(batch, positions[i], step, part)[0]
            own[1, i] = _targets_at(batch, positions[i] + 2, step + 2, part)[0]
        for column in range(0, contexts.shape[1], LANES):
            predicted, changes = load(contexts, shared, column), zeros(shared)
            for i in range(n_rows):
                gradients = tile_at(scratch, _GRADIENTS, i * SCORE_LANES, batch.tile)
                vector, target = load(matrix, rows[i], column), load(contexts, own[0, i], column)
                before = load(matrix, rows[i] + N_MEANS, column) if part and replaces else zeros(0)
                moved = fma(gradients[0], target, before if replaces else vector)
                store(
                    matrix, rows[i] + shift, column, weighted_sum(gradients[1:], predicted, moved)
                )
                fetch(contexts, own[1, i], column, learns)
                if learns:
                    changes = fma(gradients[1:], vector, changes)
                    store(contexts, own[0, i], column, fma(gradients[0], vector, target))
            fetch(contexts, upcoming, column, learns)
            if learns:
                add_to(contexts, shared, column, changes)
