"""The gradient steps of the two losses that give true probabilities: the tree and the softmax.

Each scores a few input rows against a list of tiles of targets, turns the scores into gradients,
and then moves both sides. The functions named `_together` and `_abreast` follow `step_together`
and `step_abreast` of negative sampling.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from skemb._native.jit import inlined
from skemb._native.simd import (
    LANES,
    LINE,
    SCORE_LANES,
    Tile,
    add,
    add_to,
    eight_vectors,
    fma,
    join,
    load,
    load_scores,
    maximum,
    prefetch_to_read,
    store,
    tile_at,
    weighted_sum,
    zeros,
)
from skemb.trained._word2vec.step import (
    AHEAD,
    N_MEANS,
    Draws,
    Workspace,
    add_to_loss,
    exp_minus,
    fetch,
    logistic_gradients,
    pair_scores,
)


class Paths(NamedTuple):
    """For each word, the nodes from its leaf up to the root: tiles `offsets[i]` and on."""

    rows: np.ndarray  # (n_tiles, SCORE_LANES): of the context matrix
    signs: np.ndarray  # laid out alike: 1 or -1 for the branch to the word, or 0 in a spare lane
    offsets: np.ndarray
    tile: Tile  # only its length matters


class AllWords(NamedTuple):
    """The whole vocabulary in order, in tiles."""

    rows: np.ndarray  # (n_tiles, SCORE_LANES): of the context matrix
    signs: np.ndarray  # laid out alike: 1, or 0 in a spare lane, which repeats some word's row
    tile: Tile  # only its length matters


@inlined
def tree_together(
    paths: Paths,
    matrix: np.ndarray,
    rows: np.ndarray,
    n_rows: int,
    contexts: np.ndarray,
    draws: Draws,
    t: int,
) -> None:
    for i in range(0, n_rows, 2):
        _find_tree_gradients(paths, matrix, rows, i, n_rows, contexts, draws, (t, t))
    _fetch_deepest(paths, contexts, draws, t + AHEAD)
    _move(matrix, rows, n_rows, contexts, paths, _path(paths, draws, t), draws.workspace, False)


@inlined
def tree_abreast(
    paths: Paths,
    matrix: np.ndarray,
    rows: np.ndarray,
    n_rows: int,
    contexts: np.ndarray,
    draws: Draws,
    positions: np.ndarray,
    step: int,
    leaves_changes: bool,
) -> None:
    for i in range(0, n_rows, 2):
        pair = positions[i], positions[min(i + 1, n_rows - 1)]
        _find_tree_gradients(paths, matrix, rows, i, n_rows, contexts, draws, pair)
    space, size = draws.workspace, len(paths.tile)
    for i in range(n_rows):  # which share no path, so each row stays in registers along its own
        _fetch_deepest(paths, contexts, draws, positions[i] + 1)
        start, stop = _path(paths, draws, positions[i])
        for first in range(0, matrix.shape[1], 8 * LANES):
            columns = eight_vectors(first, matrix.shape[1] - LANES)
            vector, change = load(matrix, rows[i], columns), zeros(columns)
            for number in range(np.uint64(start), np.uint64(stop)):
                for lane in range(size):
                    if not paths.signs[number, lane]:
                        break
                    node = paths.rows[number, lane]
                    gradient = space.gradients[np.int64(number) - start, i * SCORE_LANES + lane]
                    predicted = load(contexts, node, columns)
                    change = fma(gradient, predicted, change)
                    if space.learns:
                        store(contexts, node, columns, fma(gradient, vector, predicted))
            store(matrix, rows[i], columns, change if leaves_changes else add(vector, change))


@inlined
def softmax_together(
    words: AllWords,
    matrix: np.ndarray,
    rows: np.ndarray,
    n_rows: int,
    contexts: np.ndarray,
    draws: Draws,
    t: int,
) -> None:
    positions = np.full(n_rows, t, np.int64)
    softmax_abreast(words, matrix, rows, n_rows, contexts, draws, positions, t, False)


@inlined
def softmax_abreast(
    words: AllWords,
    matrix: np.ndarray,
    rows: np.ndarray,
    n_rows: int,
    contexts: np.ndarray,
    draws: Draws,
    positions: np.ndarray,
    step: int,
    leaves_changes: bool,
) -> None:
    space = draws.workspace
    for number in range(len(words.rows)):
        tile = tile_at(words.rows, number, 0, words.tile)
        for i in range(0, n_rows, 2):
            pair = rows[i], rows[min(i + 1, n_rows - 1)]
            scores = pair_scores(matrix, pair, contexts, (tile, tile))
            store(space.gradients, number, i * SCORE_LANES, scores)
    for i in range(n_rows):
        t = positions[i]
        _find_softmax_gradients(words, i * SCORE_LANES, draws.words[t], draws.rates[t], space)
    _move(matrix, rows, n_rows, contexts, words, (0, len(words.rows)), space, leaves_changes)


@inlined
def _path(paths: Paths, draws: Draws, t: int) -> tuple[int, int]:
    """The range of the tiles on the way to the word at t."""
    word = np.uint64(draws.words[np.uint64(t)])
    return paths.offsets[word], paths.offsets[word + np.uint64(1)]


@inlined
def _fetch_deepest(paths: Paths, contexts: np.ndarray, draws: Draws, t: int) -> None:
    """The four deepest nodes at t, as the others are in the cache anyway, and the next path."""
    last = len(draws.words) - 1
    start, stop = _path(paths, draws, min(t + 1, last))
    prefetch_to_read(paths.rows, (start, stop - 1), 0)
    prefetch_to_read(paths.signs, (start, stop - 1), 0)
    first, _ = _path(paths, draws, min(t, last))
    for column in range(0, contexts.shape[1], LINE):
        fetch(
            contexts, tile_at(paths.rows, first, 0, paths.tile[:4]), column, draws.workspace.learns
        )


@inlined
def _find_tree_gradients(
    paths: Paths,
    matrix: np.ndarray,
    rows: np.ndarray,
    i: int,
    n_rows: int,
    contexts: np.ndarray,
    draws: Draws,
    positions: tuple[int, int],
) -> None:
    """For input i and the next, if there is one. Each node of a path is a logistic regression.

    The shorter path repeats its last tile without signs, until the longer one has ended.
    """
    t, u = positions
    (start, stop), (next_start, next_stop) = _path(paths, draws, t), _path(paths, draws, u)
    pair = rows[i], rows[min(i + 1, n_rows - 1)]
    for done in range(max(stop - start, next_stop - next_start)):
        own, other = min(start + done, stop - 1), min(next_start + done, next_stop - 1)
        first = load_scores(paths.signs, own, 0) * np.float32(start + done < stop)
        has_other = (next_start + done < next_stop) & (i + 1 < n_rows)
        second = load_scores(paths.signs, other, 0) * np.float32(has_other)
        tiles = tile_at(paths.rows, own, 0, paths.tile), tile_at(paths.rows, other, 0, paths.tile)
        scores = pair_scores(matrix, pair, contexts, tiles)
        rated = join(first * draws.rates[np.uint64(t)], second * draws.rates[np.uint64(u)])
        found = logistic_gradients(scores, join(first, second), rated, draws.workspace)
        store(draws.workspace.gradients, done, i * SCORE_LANES, found)


@inlined
def _find_softmax_gradients(
    words: AllWords, column: int, word: int, rate: np.float32, space: Workspace
) -> None:
    """Replace one input's scores, from `column` on, by rate * (is the word - probability)."""
    scores, n_tiles, size = space.gradients, len(words.rows), len(words.tile)
    spare = space.means[N_MEANS:]  # whose first row takes a vector's lanes apart
    own_score = scores[word // size, column + word % size]
    highest_in_lanes = load_scores(scores, 0, column)
    for number in range(n_tiles):
        highest_in_lanes = maximum(highest_in_lanes, load_scores(scores, number, column))
    store(spare, 0, 0, highest_in_lanes)
    highest = own_score
    for lane in range(size):
        highest = max(highest, spare[0, lane])

    mass_in_lanes = highest_in_lanes * 0.0
    for number in range(n_tiles):
        weights = exp_minus(highest - load_scores(scores, number, column))
        weights = weights * load_scores(words.signs, number, 0)
        store(scores, number, column, weights)
        mass_in_lanes = mass_in_lanes + weights
    store(spare, 0, 0, mass_in_lanes)
    mass = np.float32(0)
    for lane in range(size):
        mass += spare[0, lane]

    for number in range(n_tiles):
        store(scores, number, column, load_scores(scores, number, column) * (-rate / mass))
    scores[word // size, column + word % size] += rate
    if space.sums_loss:
        add_to_loss(space, math.log(mass) + highest - own_score)


@inlined
def _move(
    matrix: np.ndarray,
    rows: np.ndarray,
    n_rows: int,
    contexts: np.ndarray,
    targets: Any,
    tiles: tuple[int, int],
    space: Workspace,
    leaves_changes: bool,
) -> None:
    """Apply the gradients of a range of tiles. The rows' changes are summed in spare means."""
    sums = space.means[N_MEANS:]
    for i in range(n_rows):
        for column in range(0, contexts.shape[1], LANES):
            store(sums, i, column, zeros(0))
    for number in range(*tiles):
        tile = tile_at(targets.rows, number, 0, targets.tile)
        for column in range(0, contexts.shape[1], LANES):
            predicted, changes = load(contexts, tile, column), zeros(tile)
            for i in range(n_rows):
                gradients = tile_at(space.gradients, number - tiles[0], i * SCORE_LANES, tile)
                changes = fma(gradients, load(matrix, rows[i], column), changes)
                store(sums, i, column, weighted_sum(gradients, predicted, load(sums, i, column)))
            if space.learns:
                add_to(contexts, tile, column, changes)
    for i in range(n_rows):
        for column in range(0, contexts.shape[1], LANES):
            if leaves_changes:
                store(matrix, rows[i], column, load(sums, i, column))
            else:
                add_to(matrix, rows[i], column, load(sums, i, column))
