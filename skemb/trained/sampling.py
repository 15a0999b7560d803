"""Which tokens an epoch keeps, how far their windows reach, and which words they predict."""

from typing import NamedTuple

import numpy as np

from skemb._native.jit import inlined, kernel, read_only
from skemb._native.random import below, draw, happens, prepare_draw, random_bits
from skemb._native.simd import MAX_TILE, SCORE_LANES, Tile
from skemb.text.corpus import Corpus
from skemb.trained.step import Batch, Workspace

# Each draw is a negative for several words this far apart: near enough for its row to stay in
# the cache, and too far for their contexts to be alike.
NEGATIVE_SPACING = 128
UNSHARED = 1 << 30  # for Doc2Vec, whose input stays the same for a whole document


class Sampler(NamedTuple):
    chances: np.ndarray  # of keeping a token of each word
    noise: np.ndarray  # an alias table
    window: int
    negative: int
    tile: Tile  # only its length matters
    spacing: int  # of the positions that share a drawn negative
    shortest: int  # a document with fewer kept tokens is left out


def keep_probabilities(counts: np.ndarray, threshold: float | None) -> np.ndarray:
    if threshold is None:
        return np.ones(len(counts))
    return np.minimum(1, np.sqrt(threshold * counts.sum() / np.maximum(counts, 1)))


def tile_size(negative: int) -> int:
    """The size of the fewest equal tiles that hold a word and its negatives."""
    n_tiles = -(-(1 + negative) // MAX_TILE)
    return -(-(1 + negative) // n_tiles)


def subsample(
    ids: np.ndarray, starts: np.ndarray, stops: np.ndarray, sampler: Sampler, seed: int
) -> Corpus:
    """The documents between `starts` and `stops`, with each token kept by its word's chance."""
    return Corpus(
        *kept_tokens(read_only(ids), starts, stops, sampler.chances, sampler.shortest, seed)
    )


def draw_batch(
    sample: Corpus,
    sampler: Sampler,
    seed: int,
    first_rate: float,
    last_rate: float,
    workspace: Workspace,
) -> Batch:
    windows = draw_windows(sample.offsets, sampler.window, seed)
    words, signs = draw_targets(
        sample.ids, sampler.noise, sampler.negative, len(sampler.tile), sampler.spacing, seed
    )
    rate_change = (last_rate - first_rate) / max(1, len(sample.ids))
    return Batch(
        sample.ids, windows, words, signs, sampler.tile, first_rate, rate_change, workspace
    )


@kernel
def kept_tokens(
    ids: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    chances: np.ndarray,
    shortest: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    n_seen = 0
    for document in range(len(starts)):
        n_seen += stops[document] - starts[document]
    kept, offsets = np.empty(n_seen, np.int32), np.empty(len(starts) + 1, np.int64)
    offsets[0] = size = n_seen = 0
    for document in range(len(starts)):
        for position in range(np.uint64(starts[document]), np.uint64(stops[document])):
            word = np.uint32(ids[position])
            kept[np.uint64(size)] = word
            size += happens(random_bits(seed, n_seen), chances[word])
            n_seen += 1
        offsets[document + 1] = size = (
            size if size - offsets[document] >= shortest else offsets[document]
        )
    return kept[:size], offsets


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
            left = 1 + below(random_bits(seed + 1, t), window)
            windows[np.uint64(t), 0] = max(start, t - left)
            windows[np.uint64(t), 1] = min(stop, t + window + 2 - left)
    return windows


@kernel
def draw_targets(
    words: np.ndarray, noise: np.ndarray, negative: int, size: int, spacing: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """`Batch.words` and `Batch.signs`: each word and its negatives, in tiles of `size`."""
    spacing, n_tiles = min(spacing, len(words)), negative // size + 1
    draws = _draw_noise(noise, len(words) + (negative - 1) * spacing, seed + 2)
    targets = np.empty((len(words), n_tiles * size), np.int32)
    signs = np.empty((len(words), n_tiles * SCORE_LANES), np.float32)
    flat_signs = signs.reshape(signs.size)
    for i in range(signs.size):
        flat_signs[i] = 0
    for column in range(n_tiles * size):
        lane = np.uint64(column // size * SCORE_LANES + column % size)
        for t in range(len(words)):
            if 0 < column <= negative:
                word = draws[np.uint64(t + (negative - column) * spacing)]
                sign = np.float32(-np.int32(word != words[t]))  # the word itself is no negative
            else:
                word, sign = words[t], np.float32(column == 0)
            targets[t, column], signs[t, lane] = word, sign
    return targets, signs


@inlined
def _draw_noise(noise: np.ndarray, n_draws: int, seed: int) -> np.ndarray:
    draws = np.empty(n_draws, np.int32)
    for i in range(n_draws):
        prepare_draw(noise, random_bits(seed, i + 32))
        draws[i] = draw(noise, random_bits(seed, i))
    return draws
