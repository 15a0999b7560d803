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
    means: np.ndarray  # (2 * N_MEANS, width): of CBOW's windows, and a spare row for each
    first_targets: np.ndarray  # (2, MAX_INPUTS): of each input now, and two steps on
    has_documents: bool  # without them, the next two are not read
    documents: np.ndarray  # (n_documents, width)
    owners: np.ndarray  # the document of each position
    learns: bool  # False freezes all but the documents


class Draws(NamedTuple):
    """The tokens that one job has kept, with everything random already drawn."""

    ids: np.ndarray  # for each position, its row of the input matrix
    words: np.ndarray  # and its row of the context matrix, which is to be predicted
    rates: np.ndarray  # and its learning rate
    windows: np.ndarray  # (n_positions, 2): the start and the stop
    window: int  # the farthest reach
    phase: int  # as `draw_windows` takes it
    streams: np.ndarray  # bounds of stretches of positions, of which MAX_INPUTS go abreast
    negatives: np.ndarray  # a row for each step, laid out as `signs`; OWN in the word's place
    signs: np.ndarray  # (n_tiles, SCORE_LANES): 1 for the word, -1 for a negative, or 0
    tile: Tile  # only its length matters
    workspace: Workspace


def new_workspace(
    documents: np.ndarray, owners: np.ndarray | None, learns: bool = True
) -> Workspace:
    """`documents` is padded. A model without them passes no rows, and no `owners`."""
    scratch = padded_zeros(3, MAX_INPUTS * SCORE_LANES)
    scratch[_LOSS_SIGNIFICANDS] = 1
    return Workspace(
        scratch,
        padded_zeros(2 * N_MEANS, documents.shape[1]),
        np.empty((2, MAX_INPUTS), np.int64),
        owners is not None,
        documents,
        np.empty(0, np.int64) if owners is None else owners,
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
    arguments = fma(odds_against, signs * signs, 1.0)  # 1 in the lanes that are not used
    product = load_score_pair(scratch, _LOSS_SIGNIFICANDS, 0) * arguments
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
def _targets_at(draws: Draws, t: int, step: int, tile_number: int) -> Tile:
    """Rows of the context matrix. Past the end of the job, those of its last position and step."""
    step = min(step, len(draws.negatives) - 1)
    tile = tile_at(draws.negatives, step, tile_number * SCORE_LANES, draws.tile)
    word = draws.words[np.uint64(min(t, len(draws.words) - 1))]
    first = word if tile_number == 0 else tile[0]
    return (first,) + tile[1:]  # noqa: RUF005  # numba cannot unpack here


@inlined
def _signs_at(draws: Draws, t: int, step: int, tile_number: int) -> Vector:
    """The word itself is no negative."""
    word = draws.words[np.uint64(t)]
    is_other = differs(draws.negatives, step, tile_number * SCORE_LANES, word)
    return load_scores(draws.signs, tile_number, 0) * is_other


@inlined
def step_together(
    matrix: np.ndarray, rows: np.ndarray, n_rows: int, contexts: np.ndarray, draws: Draws, t: int
) -> None:
    """Train all of `rows[:n_rows]` to predict the targets of position t.

    For each tile of targets, a first pass scores the rows two at a time. A second one goes over
    the columns, and moves both sides while the targets' vectors are in registers.
    """
    scratch = draws.workspace.scratch
    rate = draws.rates[np.uint64(t)]
    for tile_number in range(len(draws.signs)):
        targets = _targets_at(draws, t, t, tile_number)
        own_signs = _signs_at(draws, t, t, tile_number)
        upcoming = _targets_at(draws, t + AHEAD, t + AHEAD, tile_number)
        for i in range(0, n_rows, 2):
            has_partner = np.float32(i + 1 < n_rows)
            signs = join(own_signs, own_signs * has_partner)
            pair = rows[i], rows[i + 1]
            _find_gradients(
                matrix, pair, contexts, (targets, targets), signs, signs * rate, scratch, i
            )
        for column in range(0, contexts.shape[1], LANES):
            predicted = load(contexts, targets, column)
            changes = zeros(targets)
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
    draws: Draws,
    positions: np.ndarray,
    step: int,
    leaves_changes: bool,
) -> None:
    """Train each of `rows[:n_rows]` to predict the word at its position, against shared negatives.

    The passes are those of `step_together`, but each row has a first target of its own. With
    `leaves_changes`, a row is not moved but ends up holding its change. Later tiles still need
    the row, so until the last one that change is summed in the spare row N_MEANS further on.
    """
    space = draws.workspace
    scratch, first_targets, learns = space.scratch, space.first_targets, space.learns
    for tile_number in range(len(draws.signs)):
        for i in range(0, n_rows, 2):
            j = min(i + 1, n_rows - 1)
            t, u = positions[np.uint64(i)], positions[np.uint64(j)]
            has_partner = np.float32(j - i)
            first = _signs_at(draws, t, step, tile_number)
            second = _signs_at(draws, u, step, tile_number) * has_partner
            rated = join(first * draws.rates[np.uint64(t)], second * draws.rates[np.uint64(u)])
            targets = (
                _targets_at(draws, t, step, tile_number),
                _targets_at(draws, u, step, tile_number),
            )
            pair = rows[np.uint64(i)], rows[np.uint64(j)]
            _find_gradients(matrix, pair, contexts, targets, join(first, second), rated, scratch, i)
        shared = _targets_at(draws, positions[0], step, tile_number)[1:]
        upcoming = _targets_at(draws, positions[0], step + 2, tile_number)[1:]
        for i in range(n_rows):
            first_targets[0, i] = _targets_at(draws, positions[i], step, tile_number)[0]
            first_targets[1, i] = _targets_at(draws, positions[i] + 2, step + 2, tile_number)[0]
        is_last_tile = tile_number + 1 == len(draws.signs)
        result_offset = N_MEANS if leaves_changes and not is_last_tile else 0
        for column in range(0, contexts.shape[1], LANES):
            predicted = load(contexts, shared, column)
            changes = zeros(shared)
            for i in range(n_rows):
                gradients = tile_at(scratch, _GRADIENTS, i * SCORE_LANES, draws.tile)
                vector = load(matrix, rows[i], column)
                target = load(contexts, first_targets[0, i], column)
                if not leaves_changes:
                    result = vector
                elif tile_number == 0:
                    result = zeros(0)
                else:
                    result = load(matrix, rows[i] + N_MEANS, column)
                result = weighted_sum(gradients[1:], predicted, fma(gradients[0], target, result))
                store(matrix, rows[i] + result_offset, column, result)
                fetch(contexts, first_targets[1, i], column, learns)
                if learns:
                    changes = fma(gradients[1:], vector, changes)
                    store(contexts, first_targets[0, i], column, fma(gradients[0], vector, target))
            fetch(contexts, upcoming, column, learns)
            if learns:
                add_to(contexts, shared, column, changes)
