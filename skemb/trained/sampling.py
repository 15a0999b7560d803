"""Which tokens an epoch keeps, how far their windows reach, and which words they predict."""

from typing import NamedTuple

import numpy as np

from skemb._native.jit import kernel
from skemb._native.random import below, draw, happens, prepare_draw, random_bits
from skemb._native.simd import MAX_TILE, SCORE_LANES
from skemb.text.corpus import Corpus

NOISE_POWER = 0.75
# Each draw is a negative for several words this far apart: near enough for its row to stay in
# the cache, and too far for their contexts to be alike.
_NEGATIVE_SPACING = 128


class Targets(NamedTuple):
    """Row t holds a word to predict and its negatives, in tiles that one step can take."""

    words: np.ndarray  # (n, n_tiles * tile size)
    signs: np.ndarray  # (n, n_tiles * SCORE_LANES): 1 for the word, -1 for a negative, or 0


def keep_probabilities(counts: np.ndarray, threshold: float | None) -> np.ndarray:
    if threshold is None:
        return np.ones(len(counts))
    return np.minimum(1, np.sqrt(threshold * counts.sum() / np.maximum(counts, 1)))


def subsample(
    ids: np.ndarray, starts: np.ndarray, stops: np.ndarray, chances: np.ndarray, seed: int
) -> Corpus:
    """The documents between `starts` and `stops`, with each token kept by its word's chance."""
    kept = np.empty(int((stops - starts).sum()), np.int32)
    offsets = _subsample(ids, starts, stops, chances, seed, kept)
    return Corpus(kept[: offsets[-1]], offsets)


def tile_size(negative: int) -> int:
    """The size of the fewest equal tiles that hold a word and its negatives."""
    n_tiles = -(-(1 + negative) // MAX_TILE)
    return -(-(1 + negative) // n_tiles)


def draw_targets(words: np.ndarray, noise: np.ndarray, negative: int, seed: int) -> Targets:
    """Draw negatives for each word from the alias table `noise`."""
    size = tile_size(negative)
    n_tiles = -(-(1 + negative) // size)
    targets = Targets(
        np.empty((len(words), n_tiles * size), np.int32),
        np.empty((len(words), n_tiles * SCORE_LANES), np.float32),
    )
    draws = _draw(noise, len(words) + (negative - 1) * _NEGATIVE_SPACING, seed)
    _fill_targets(words, draws, negative, *targets)
    return targets


@kernel
def draw_windows(offsets: np.ndarray, window: int, seed: int) -> np.ndarray:
    """The start and stop of each position's window, which holds the position itself.

    Each side's reach is uniform in 1..window, and the two always sum to window + 1. That weighs
    distances as word2vec does, but every step has the same shape, which a CPU predicts.
    """
    windows = np.empty((offsets[-1], 2), np.int32)
    for document in range(len(offsets) - 1):
        start, stop = offsets[document], offsets[document + 1]
        for t in range(start, stop):
            left = 1 + below(random_bits(seed, t), window)
            windows[np.uint64(t), 0] = max(start, t - left)
            windows[np.uint64(t), 1] = min(stop, t + window + 2 - left)
    return windows


@kernel
def _subsample(
    ids: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    chances: np.ndarray,
    seed: int,
    kept: np.ndarray,
) -> np.ndarray:
    offsets = np.empty(len(starts) + 1, np.int64)
    offsets[0] = size = 0
    for document in range(len(starts)):
        for position in range(starts[document], stops[document]):
            word = np.uint32(ids[np.uint64(position)])
            kept[np.uint64(size)] = word
            size += happens(random_bits(seed, position), chances[word])
        size -= size - offsets[document] == 1  # a token on its own has no context
        offsets[document + 1] = size
    return offsets


@kernel
def _draw(noise: np.ndarray, n_draws: int, seed: int) -> np.ndarray:
    draws = np.empty(n_draws, np.int32)
    for i in range(n_draws):
        prepare_draw(noise, random_bits(seed, i + 32))
        draws[i] = draw(noise, random_bits(seed, i))
    return draws


@kernel
def _fill_targets(
    words: np.ndarray,
    draws: np.ndarray,
    negative: int,
    targets: np.ndarray,
    signs: np.ndarray,
) -> None:
    size = targets.shape[1] * SCORE_LANES // signs.shape[1]
    for t in range(len(words)):
        for i in range(signs.shape[1]):
            signs[t, i] = 0
    for column in range(targets.shape[1]):
        lane = np.uint64(column // size * SCORE_LANES + column % size)
        for t in range(len(words)):
            if 0 < column <= negative:
                word = draws[np.uint64(t + (negative - column) * _NEGATIVE_SPACING)]
                sign = np.float32(-np.int32(word != words[t]))  # the word itself is no negative
            else:
                word, sign = words[t], np.float32(column == 0)
            targets[t, column], signs[t, lane] = word, sign
