"""Skip-gram and CBOW: the two ways to predict a word from its window."""

from typing import NamedTuple

import numpy as np

from skemb._native.jit import inlined, kernel_family
from skemb._native.simd import (
    LANES,
    LINE,
    Tile,
    add_to,
    fma,
    load,
    prefetch,
    store,
    tile_at,
    weighted_sum,
    zeros,
)
from skemb.trained.step import AHEAD, MAX_INPUTS, step

_INPUT_TILE = (0,) * MAX_INPUTS
_RECENT_SLOTS = 1024


class Batch(NamedTuple):
    """The tokens that one job has kept, with everything random already drawn."""

    ids: np.ndarray  # rows of the input matrix
    windows: np.ndarray
    words: np.ndarray  # the two arrays of `Targets`
    signs: np.ndarray
    tile: Tile  # only its length matters
    rate: float
    rate_change: float  # for each position
    scratch: np.ndarray
    mean: np.ndarray  # two spare input rows


@inlined
def _skipping(t: int, position: int) -> np.uint64:
    """Where a position lies if positions are counted without the centre t."""
    return np.uint64(position + (position >= t))


@inlined
def _previous_occurrences(ids: np.ndarray) -> np.ndarray:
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
        prefetch(matrix, word, column)


@kernel_family
def train_skip_gram(matrix: np.ndarray, contexts: np.ndarray, batch: Batch, window: int) -> int:
    """Each word of a window predicts its centre. Returns the number of pairs."""
    ids, windows, words, signs, tile, rate, rate_change, scratch, _ = batch
    rows = np.empty(MAX_INPUTS, np.int64)
    n_pairs = 0
    for t in range(len(ids)):
        _prefetch_entering(matrix, ids, t, window)
        low, high = windows[t, 0], windows[t, 1] - 1
        now = np.float32(rate + rate_change * t)
        for first in range(low, high, MAX_INPUTS):
            n_rows = min(MAX_INPUTS, high - first)
            for i in range(MAX_INPUTS):
                rows[i] = ids[_skipping(t, min(first + i, high - 1))]
            step(matrix, rows, n_rows, contexts, words, signs, t, tile, now, scratch)
        n_pairs += high - low
    return n_pairs


@kernel_family
def train_cbow(matrix: np.ndarray, contexts: np.ndarray, batch: Batch, window: int) -> int:
    """The mean of a window predicts its centre. Returns the number of windows."""
    ids, windows, words, signs, tile, rate, rate_change, scratch, mean = batch
    rows = np.empty((window // MAX_INPUTS + 1, MAX_INPUTS), np.int32)
    shares = np.empty(rows.shape, np.float32)  # 0 pads the last tile
    firsts = np.empty(rows.shape, np.float32)  # 0 also where a word stands again
    previous = _previous_occurrences(ids)
    n_windows = 0
    for t in range(len(ids)):
        _prefetch_entering(matrix, ids, t, window)
        low, high = windows[t, 0], windows[t, 1] - 1
        if low == high:
            continue
        n_tiles = (high - low - 1) // MAX_INPUTS + 1
        for part in range(n_tiles):
            for i in range(MAX_INPUTS):
                position = low + part * MAX_INPUTS + i
                at = _skipping(t, min(position, high - 1))
                rows[np.uint64(part), i] = ids[at]
                shares[np.uint64(part), i] = position < high
                is_first = (previous[at] < low) | (previous[at] == t)
                firsts[np.uint64(part), i] = (position < high) & is_first
        _gather_mean(matrix, rows, shares, n_tiles, high - low, mean)
        now = np.float32(rate + rate_change * t)
        step(mean, (0,), 1, contexts, words, signs, t, tile, now, scratch)
        _scatter_change(matrix, rows, firsts, n_tiles, mean)
        n_windows += 1
    return n_windows


@inlined
def _gather_mean(
    matrix: np.ndarray, rows: np.ndarray, shares: np.ndarray, n_tiles: int, n: int, mean: np.ndarray
) -> None:
    """Write the mean twice: a step moves the first copy, and the second shows by how much."""
    scale = np.float32(1) / np.float32(n)
    for part in range(n_tiles):
        tile, weights = tile_at(rows, part, 0, _INPUT_TILE), tile_at(shares, part, 0, _INPUT_TILE)
        for column in range(0, matrix.shape[1], LANES):
            before = load(mean, 0, column) if part else zeros(0)
            total = weighted_sum(weights, load(matrix, tile, column), zeros(0))
            store(mean, (0, 1), column, fma(total, scale, before))


@inlined
def _scatter_change(
    matrix: np.ndarray, rows: np.ndarray, shares: np.ndarray, n_tiles: int, mean: np.ndarray
) -> None:
    """Each word gets the mean's whole change, as in word2vec, but once: repeats would overshoot."""
    for part in range(n_tiles):
        tile, weights = tile_at(rows, part, 0, _INPUT_TILE), tile_at(shares, part, 0, _INPUT_TILE)
        for column in range(0, matrix.shape[1], LANES):
            change = load(mean, 0, column) - load(mean, 1, column)
            add_to(matrix, tile, column, fma(weights, change, -0.0))
