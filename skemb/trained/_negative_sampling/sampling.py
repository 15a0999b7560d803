"""Which tokens an epoch keeps, how far their windows reach, and which words they predict."""

from typing import NamedTuple

import numpy as np

from skemb._native.jit import inlined, kernel, read_only
from skemb._native.random import alias_table, as_chances, draw, happens, prepare_draw, random_bits
from skemb._native.simd import MAX_TILE, SCORE_LANES, Tile
from skemb._native.sizes import ceil_div, require_size, round_up
from skemb._text.corpus import Corpus
from skemb.trained._negative_sampling.step import MAX_INPUTS, OWN, Draws, Workspace

# In skip-gram, each draw is a negative for several words this far apart: near enough for its row
# to stay in the cache, and too far for their contexts to be alike.
NEGATIVE_SPACING = 128


class Sampler(NamedTuple):
    """A `Drawing` with its tables, in a form that kernels take."""

    chances: np.ndarray  # of keeping a token of each word
    noise: np.ndarray  # an alias table
    signs: np.ndarray  # as in `Draws`
    tile: Tile  # only its length matters
    window: int
    goes_abreast: bool
    longest_stream: int
    spacing: int
    shortest: int


class Drawing(NamedTuple):
    window: int
    negative: int
    noise_power: float = 0.75
    predicts_pairs: bool = False  # a position then has enough work alone, and needs no streams
    longest_stream: int = 1 << 30
    spacing: int = 0  # of the steps that share a drawn negative; 0 for none
    shortest: int = 2  # a document with fewer kept tokens is left out

    def sampler(self, counts: np.ndarray, keep_probabilities: np.ndarray) -> Sampler:
        return Sampler(
            as_chances(keep_probabilities),
            alias_table(counts**self.noise_power),
            *target_signs(int(self.negative)),
            int(self.window),
            not self.predicts_pairs,
            self.longest_stream,
            self.spacing,
            self.shortest,
        )


def keep_probabilities(counts: np.ndarray, threshold: float | None) -> np.ndarray:
    if threshold is None:
        return np.ones(len(counts))
    return np.minimum(1, np.sqrt(threshold * counts.sum() / np.maximum(counts, 1)))


def target_signs(negative: int) -> tuple[np.ndarray, Tile]:
    """`Draws.signs` and `Draws.tile`: the fewest equal tiles that hold a word and its negatives."""
    n_tiles = ceil_div(1 + negative, MAX_TILE)
    size = ceil_div(1 + negative, n_tiles)
    signs = np.zeros((n_tiles, SCORE_LANES), np.float32)
    signs[np.divmod(np.arange(1 + negative), size)] = [1] + [-1] * negative
    return signs, (0,) * size


def subsample(
    corpus: Corpus, starts: np.ndarray, stops: np.ndarray, sampler: Sampler, seed: int
) -> Corpus:
    """The documents between `starts` and `stops`, with each token kept by its word's chance."""
    require_size("the words' chances", len(sampler.chances), corpus.n_words)
    ids = read_only(corpus.ids)
    kept, offsets = kept_tokens(ids, starts, stops, sampler.chances, sampler.shortest, seed)
    return Corpus(kept, offsets, len(sampler.noise))


def draw_job(
    sample: Corpus,
    sampler: Sampler,
    seed: int,
    first_rate: float,
    last_rate: float,
    workspace: Workspace,
) -> Draws:
    n_tokens = len(sample.ids)
    phase = seed % sampler.window
    streams = _streams(n_tokens, sampler)
    n_steps = int(np.diff(streams)[::MAX_INPUTS].sum())  # the first of those abreast is the longest
    spacing = min(sampler.spacing, n_tokens)
    rates = np.empty(n_tokens, np.float32)
    fill_rates(rates, first_rate, last_rate)
    return Draws(
        ids=sample.ids,
        words=sample.ids.copy(),
        rates=rates,
        windows=draw_windows(sample.offsets, sampler.window, phase),
        window=sampler.window,
        phase=phase,
        streams=streams,
        negatives=draw_negatives(n_steps, sampler.noise, sampler.signs, spacing, seed),
        signs=sampler.signs,
        tile=sampler.tile,
        workspace=workspace,
    )


def _streams(n_tokens: int, sampler: Sampler) -> np.ndarray:
    length = n_tokens
    if sampler.goes_abreast:
        run = min(sampler.window, MAX_INPUTS)  # streams of whole runs keep their windows in step
        length = min(sampler.longest_stream, round_up(ceil_div(n_tokens, MAX_INPUTS), run))
    return np.append(np.arange(0, n_tokens, max(1, length)), n_tokens)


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
    """The arrays of `subsample`'s corpus. Each token is written, and stays only if it is kept."""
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
    windows = np.empty((offsets[-1], 2), np.int32)
    left = phase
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
    """`Draws.negatives`, of shape (n_steps, signs.size), filled from one list of noise words.

    With a `spacing`, a step takes words that lie so far apart in the list, and the next step
    those after them, so that each word serves several steps. With 0, each serves one.
    """
    negative = 1 - int(signs.sum())
    if spacing:
        between_steps, between_negatives = 1, spacing
    else:
        between_steps, between_negatives = negative, 1
    n_noise_words = n_steps * between_steps + (negative - 1) * between_negatives
    noise_words = _draw_noise(noise, n_noise_words, seed + 2)
    negatives = np.empty((n_steps, signs.size), np.int32)
    for start in range(0, n_steps, 256):  # which stay in the cache
        steps = range(np.uint64(start), np.uint64(min(start + 256, n_steps)))
        first = negative * between_negatives
        for lane, sign in enumerate(signs.flat):
            if sign < 0:
                first -= between_negatives
                for step in steps:
                    place = first + np.int64(step) * between_steps
                    negatives[step, np.uint64(lane)] = noise_words[np.uint64(place)]
            else:
                for step in steps:
                    negatives[step, np.uint64(lane)] = OWN if sign > 0 else 0
    return negatives


@inlined
def _draw_noise(noise: np.ndarray, n_draws: int, seed: int) -> np.ndarray:
    noise_words = np.empty(n_draws, np.int32)
    for i in range(n_draws):
        prepare_draw(noise, random_bits(seed, i + 32))
        noise_words[i] = draw(noise, random_bits(seed, i))
    return noise_words
