"""Which tokens an epoch keeps, how far their windows reach, and which words they predict."""

from typing import NamedTuple

import numpy as np

from skemb._native.jit import inlined, kernel, read_only
from skemb._native.random import draw, happens, prepare_draw, random_bits
from skemb._native.simd import MAX_TILE, SCORE_LANES, Tile
from skemb._text.corpus import Corpus
from skemb.trained._negative_sampling.step import MAX_INPUTS, OWN, Batch, Workspace

# In skip-gram, each draw is a negative for several words this far apart: near enough for its row
# to stay in the cache, and too far for their contexts to be alike.
NEGATIVE_SPACING = 128


class Sampler(NamedTuple):
    chances: np.ndarray  # of keeping a token of each word
    noise: np.ndarray  # an alias table
    window: int
    signs: np.ndarray  # as in a Batch
    tile: Tile  # only its length matters
    longest_stream: int  # 0 for skip-gram, which takes its positions one at a time
    spacing: int  # of the steps that share a drawn negative; 0 for none
    shortest: int  # a document with fewer kept tokens is left out


def keep_probabilities(counts: np.ndarray, threshold: float | None) -> np.ndarray:
    if threshold is None:
        return np.ones(len(counts))
    return np.minimum(1, np.sqrt(threshold * counts.sum() / np.maximum(counts, 1)))


def target_signs(negative: int) -> tuple[np.ndarray, Tile]:
    """`Batch.signs` and `Batch.tile`: the fewest equal tiles that hold a word and its negatives."""
    n_tiles = -(-(1 + negative) // MAX_TILE)
    size = -(-(1 + negative) // n_tiles)
    signs = np.zeros((n_tiles, SCORE_LANES), np.float32)
    signs[np.divmod(np.arange(1 + negative), size)] = [1] + [-1] * negative
    return signs, (0,) * size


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
    ids, n_tokens, phase = sample.ids, len(sample.ids), seed % sampler.window
    run = min(sampler.window, MAX_INPUTS)  # streams of whole runs keep their windows in step
    length = min(sampler.longest_stream, -(-n_tokens // (MAX_INPUTS * run)) * run) or n_tokens
    streams = np.append(np.arange(0, n_tokens, length or 1), n_tokens)
    n_steps = int(np.diff(streams)[::MAX_INPUTS].sum())
    spacing = min(sampler.spacing, n_tokens)
    negatives = draw_negatives(n_steps, sampler.noise, sampler.signs, spacing, seed)
    windows = draw_windows(sample.offsets, sampler.window, phase)
    rates = np.empty(n_tokens, np.float32)
    fill_rates(rates, first_rate, last_rate)
    words, signs, tile = ids.copy(), sampler.signs, sampler.tile
    return Batch(ids, windows, words, negatives, signs, rates, streams, phase, tile, workspace)


@kernel
def fill_rates(rates: np.ndarray, first: float, last: float) -> None:
    change = (last - first) / max(1, len(rates))
    for t in range(len(rates)):
        rates[t] = first + change * t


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
        if size - offsets[document] < shortest:
            size = offsets[document]
        offsets[document + 1] = size
    return kept[:size], offsets


@kernel
def draw_windows(offsets: np.ndarray, window: int, phase: int) -> np.ndarray:
    """The start and stop of each position's window, which holds the position itself.

    The reach to the left goes round from 1 + phase to `window`, and that to the right makes up
    window + 1. Distances weigh as in word2vec, but `window` positions in a row share one window.
    """
    windows, left = np.empty((offsets[-1], 2), np.int32), phase
    for document in range(len(offsets) - 1):
        start, stop = offsets[document], offsets[document + 1]
        for t in range(start, stop):
            left = left + 1 if left < window else 1
            windows[np.uint64(t), 0] = max(start, t - left)
            windows[np.uint64(t), 1] = min(stop, t + window + 2 - left)
    return windows


@kernel
def draw_negatives(
    n_steps: int, noise: np.ndarray, signs: np.ndarray, spacing: int, seed: int
) -> np.ndarray:
    """`Batch.negatives`. With a `spacing`, each draw serves steps that far apart; with 0, one."""
    negative = 1 - int(signs.sum())
    stride, spacing = (1, spacing) if spacing else (negative, 1)
    draws = _draw_noise(noise, n_steps * stride + (negative - 1) * spacing, seed + 2)
    negatives = np.empty((n_steps, signs.size), np.int32)
    for start in range(0, n_steps, 256):  # which stay in the cache
        place = negative * spacing
        for lane, sign in enumerate(signs.flat):
            place -= spacing * (sign < 0)
            for step in range(np.uint64(start), np.uint64(min(start + 256, n_steps))):
                drawn = draws[np.uint64(place + np.int64(step) * stride)] if sign < 0 else 0
                negatives[step, np.uint64(lane)] = OWN if sign > 0 else drawn
    return negatives


@inlined
def _draw_noise(noise: np.ndarray, n_draws: int, seed: int) -> np.ndarray:
    draws = np.empty(n_draws, np.int32)
    for i in range(n_draws):
        prepare_draw(noise, random_bits(seed, i + 32))
        draws[i] = draw(noise, random_bits(seed, i))
    return draws
