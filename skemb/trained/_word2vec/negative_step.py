"""The gradient step of negative sampling, for a few input rows against a row of targets."""

from typing import NamedTuple

import numpy as np

from skemb._native.codegen import do_not_unroll
from skemb._native.jit import inlined
from skemb._native.simd import (
    LANES,
    LINE,
    SCORE_LANES,
    Tile,
    Vector,
    add_to,
    differs,
    fma,
    join,
    load,
    load_score_pair,
    load_scores,
    prefetch,
    store,
    tile_at,
    weighted_sum,
    zeros,
)
from skemb.trained._word2vec.step import (
    AHEAD,
    N_MEANS,
    Draws,
    fetch,
    logistic_gradients,
    pair_scores,
)

OWN = -1  # among the negatives, the place of the word itself


class Negatives(NamedTuple):
    rows: np.ndarray  # of the context matrix, for each step laid out as `signs`
    signs: np.ndarray  # (n_tiles, SCORE_LANES): 1 for the word, -1 for a negative, or 0
    tile: Tile  # only its length matters


@inlined
def _targets_at(draws: Draws, t: int, step: int, tile_number: int) -> Tile:
    """Rows of the context matrix. Past the end of the job, those of its last position and step."""
    step = min(step, len(draws.targets.rows) - 1)
    tile = tile_at(draws.targets.rows, step, tile_number * SCORE_LANES, draws.targets.tile)
    word = draws.words[np.uint64(min(t, len(draws.words) - 1))]
    first = word if tile_number == 0 else tile[0]
    return (first,) + tile[1:]  # noqa: RUF005  # numba cannot unpack here


@inlined
def _signs_at(draws: Draws, t: int, step: int, tile_number: int) -> Vector:
    """The word itself is no negative."""
    word = draws.words[np.uint64(t)]
    is_other = differs(draws.targets.rows, step, tile_number * SCORE_LANES, word)
    return load_scores(draws.targets.signs, tile_number, 0) * is_other


@inlined
def step_together(
    negatives: Negatives,
    matrix: np.ndarray,
    rows: np.ndarray,
    n_rows: int,
    contexts: np.ndarray,
    draws: Draws,
    t: int,
) -> None:
    """Train all of `rows[:n_rows]` to predict the targets of position t.

    For each tile of targets, a first pass scores the rows two at a time, and a second turns the
    scores into gradients. A last one goes over the columns, and moves both sides while the targets'
    vectors are in registers.
    """
    space = draws.workspace
    rate = draws.rates[np.uint64(t)]
    for tile_number in range(len(negatives.signs)):
        targets = _targets_at(draws, t, t, tile_number)
        own_signs = _signs_at(draws, t, t, tile_number)
        upcoming = _targets_at(draws, t + AHEAD, t + AHEAD, tile_number)
        for i in range(0, n_rows, 2):
            scores = pair_scores(matrix, (rows[i], rows[i + 1]), contexts, (targets, targets))
            store(space.gradients, 0, i * SCORE_LANES, scores)
        for i in range(0, n_rows, 2):  # in a loop of their own, these long chains overlap
            has_partner = np.float32(i + 1 < n_rows)
            signs = join(own_signs, own_signs * has_partner)
            scores = load_score_pair(space.gradients, 0, i * SCORE_LANES)
            found = logistic_gradients(scores, signs, signs * rate, space)
            store(space.gradients, 0, i * SCORE_LANES, found)
        for column in range(0, contexts.shape[1], LANES):
            predicted = load(contexts, targets, column)
            changes = zeros(targets)
            for i in range(n_rows):
                do_not_unroll()
                gradients = tile_at(space.gradients, 0, i * SCORE_LANES, targets)
                vector = load(matrix, rows[i], column)
                changes = fma(gradients, vector, changes)
                store(matrix, rows[i], column, weighted_sum(gradients, predicted, vector))
            if column % LINE == 0:
                prefetch(contexts, upcoming, column)
            add_to(contexts, targets, column, changes)


@inlined
def step_abreast(
    negatives: Negatives,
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
    first_targets, learns = space.first_targets, space.learns
    for tile_number in range(len(negatives.signs)):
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
            scores = pair_scores(matrix, pair, contexts, targets)
            found = logistic_gradients(scores, join(first, second), rated, space)
            store(space.gradients, 0, i * SCORE_LANES, found)
        shared = _targets_at(draws, positions[0], step, tile_number)[1:]
        upcoming = _targets_at(draws, positions[0], step + 2, tile_number)[1:]
        for i in range(n_rows):
            first_targets[0, i] = _targets_at(draws, positions[i], step, tile_number)[0]
            first_targets[1, i] = _targets_at(draws, positions[i] + 2, step + 2, tile_number)[0]
        is_last_tile = tile_number + 1 == len(negatives.signs)
        result_offset = N_MEANS if leaves_changes and not is_last_tile else 0
        for column in range(0, contexts.shape[1], LANES):
            predicted = load(contexts, shared, column)
            changes = zeros(shared)
            for i in range(n_rows):
                do_not_unroll()
                gradients = tile_at(space.gradients, 0, i * SCORE_LANES, negatives.tile)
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
