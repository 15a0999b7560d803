"""Ways to predict a word: from each word of its window, from their mean, or from its document."""

import numpy as np

from skemb._native.jit import borrowed, inlined, kernel_family
from skemb._native.simd import (
    LANES,
    LINE,
    add_to,
    fma,
    load,
    prefetch_to_read,
    store,
    tile_at,
    weighted_sum,
    zeros,
)
from skemb.trained.step import AHEAD, MAX_INPUTS, Batch, step_apart, step_together

_INPUT_TILE = (0,) * MAX_INPUTS
_RECENT_SLOTS = 1024


@inlined
def _skipping(t: int, position: int) -> np.uint64:
    """Where a position lies if positions are counted without the centre t."""
    return np.uint64(position + (position >= t))


@inlined
def previous_occurrences(ids: np.ndarray) -> np.ndarray:
    """The position at which each word last stood, if that was recently, and otherwise -1."""
    previous, latest = np.empty(len(ids), np.int32), np.empty(_RECENT_SLOTS, np.uint32)
    for slot in range(_RECENT_SLOTS):
        latest[slot] = 0
    for t in range(len(ids)):
        slot = ids[t] & (_RECENT_SLOTS - 1)
        is_same = (ids[latest[slot]] == ids[t]) & (t > 0)
        previous[t], latest[slot] = is_same * (latest[slot] + 1) - 1, t
    return previous


@inlined
def _prefetch_entering(matrix: np.ndarray, ids: np.ndarray, t: int, window: int) -> None:
    word = ids[min(t + window + AHEAD, len(ids) - 1)]
    for column in range(0, matrix.shape[1], LINE):
        prefetch_to_read(matrix, word, column)


@kernel_family
def train_skip_gram(matrix: np.ndarray, contexts: np.ndarray, batch: Batch, window: int) -> int:
    return skip_gram_positions(matrix, contexts, batch, window, 0, len(batch.ids))


@kernel_family
def train_cbow(matrix: np.ndarray, contexts: np.ndarray, batch: Batch, window: int) -> int:
    previous = previous_occurrences(batch.ids)
    return cbow_positions(matrix, contexts, batch, window, previous, 0, len(batch.ids))


@kernel_family
def train_dbow(matrix: np.ndarray, contexts: np.ndarray, batch: Batch, window: int) -> int:
    return dbow_positions(contexts, batch)


@inlined
def skip_gram_positions(
    matrix: np.ndarray, contexts: np.ndarray, batch: Batch, window: int, start: int, stop: int
) -> int:
    """Each word of a window predicts its centre. Returns the number of pairs."""
    matrix, contexts, batch = borrowed((matrix, contexts, batch))
    ids, windows = batch.ids, batch.windows
    rows = np.empty(MAX_INPUTS, np.int64)
    n_pairs = 0
    for t in range(start, stop):
        _prefetch_entering(matrix, ids, t, window)
        low, high = windows[np.uint64(t), 0], windows[np.uint64(t), 1] - 1
        for first in range(low, high, MAX_INPUTS):
            for i in range(MAX_INPUTS):
                rows[i] = ids[_skipping(t, min(first + i, high - 1))]
            step_together(matrix, rows, min(MAX_INPUTS, high - first), contexts, batch, t)
        n_pairs += high - low
    return n_pairs


@inlined
def dbow_positions(contexts: np.ndarray, batch: Batch) -> int:
    """A document's vector predicts each of its words."""
    contexts, batch = borrowed((contexts, batch))
    owners = batch.workspace.owners
    for t in range(0, len(batch.ids), 2):
        rows = owners[t], owners[min(t + 1, len(batch.ids) - 1)]
        step_apart(batch.workspace.documents, rows, contexts, batch, t)
    return len(batch.ids)


@inlined
def cbow_positions(
    matrix: np.ndarray,
    contexts: np.ndarray,
    batch: Batch,
    window: int,
    previous: np.ndarray,
    start: int,
    stop: int,
) -> int:
    """The mean of a window, and of the document if there is one, predicts its centre.

    Positions go in pairs, so only the last run of a batch may be of odd length.
    """
    matrix, contexts, batch, previous = borrowed((matrix, contexts, batch, previous))
    n_tiles = window // MAX_INPUTS + 1
    rows = np.empty((2 * n_tiles, MAX_INPUTS), np.int32)
    weights = np.empty((2 * n_tiles, 2 * MAX_INPUTS), np.float32)
    for t in range(start, stop, 2):
        for side in range(min(2, stop - t)):
            _prefetch_entering(matrix, batch.ids, t + side, window)
            _gather_mean(matrix, batch, t + side, previous, rows, weights, side)
        step_apart(batch.workspace.means, (0, 1), contexts, batch, t)
        for side in range(min(2, stop - t)):
            _scatter_change(matrix, batch, t + side, rows, weights, side)
    return stop - start


@inlined
def _gather_mean(
    matrix: np.ndarray,
    batch: Batch,
    t: int,
    previous: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    side: int,
) -> None:
    """Write a window's mean twice: a step moves one copy, and the other shows by how much.

    Each tile's rows are noted with two sets of weights: in the mean, and in the change.
    """
    low, high = batch.windows[t, 0], batch.windows[t, 1] - 1
    _, means, documents, owners, _ = batch.workspace
    scale = np.float32(1) / np.float32(high - low + (len(documents) > 0))
    for column in range(0, matrix.shape[1] if len(documents) else 0, LANES):
        store(means, (side, 2 + side), column, load(documents, owners[t], column) * scale)
    for part in range((high - low - 1) // MAX_INPUTS + 1):
        slot = np.uint64(2 * part + side)
        for i in range(MAX_INPUTS):
            position = low + part * MAX_INPUTS + i
            at = _skipping(t, min(position, high - 1))
            is_first = (previous[at] < low) | (previous[at] == t)
            rows[slot, i] = batch.ids[at]
            weights[slot, i] = position < high
            weights[slot, MAX_INPUTS + i] = (position < high) & is_first
        tile, shares = tile_at(rows, slot, 0, _INPUT_TILE), tile_at(weights, slot, 0, _INPUT_TILE)
        for column in range(0, matrix.shape[1], LANES):
            before = load(means, side, column) if part or len(documents) else zeros(0)
            total = weighted_sum(shares, load(matrix, tile, column), zeros(0))
            store(means, (side, 2 + side), column, fma(total, scale, before))


@inlined
def _scatter_change(
    matrix: np.ndarray, batch: Batch, t: int, rows: np.ndarray, weights: np.ndarray, side: int
) -> None:
    """Each word gets the mean's whole change, as in word2vec, but once: repeats would overshoot."""
    _, means, documents, owners, learns = batch.workspace
    for column in range(0, matrix.shape[1] if len(documents) else 0, LANES):
        add_to(
            documents, owners[t], column, load(means, side, column) - load(means, 2 + side, column)
        )
    n_contexts = batch.windows[t, 1] - batch.windows[t, 0] - 1 if learns else 0
    for part in range((n_contexts - 1) // MAX_INPUTS + 1):
        tile = tile_at(rows, 2 * part + side, 0, _INPUT_TILE)
        shares = tile_at(weights, 2 * part + side, MAX_INPUTS, _INPUT_TILE)
        for column in range(0, matrix.shape[1], LANES):
            change = load(means, side, column) - load(means, 2 + side, column)
            add_to(matrix, tile, column, fma(shares, change, -0.0))
