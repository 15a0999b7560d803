"""Which tokens an epoch keeps, how far their windows reach, and which words they predict."""

from typing import NamedTuple

import numpy as np

from skemb._native.jit import inlined, kernel, read_only
from skemb._native.random import draw, happens, prepare_draw, random_bits
from skemb._native.simd import MAX_TILE, SCORE_LANES, Tile
from skemb._native.sizes import ceil_div, require_size, round_up
from skemb._text.corpus import Corpus
from skemb.trained._word2vec.negative_step import OWN
from skemb.trained._word2vec.schedule import TrainingJob
from skemb.trained._word2vec.step import MAX_INPUTS

# In skip-gram, each draw is a negative for several words this far apart: near enough for its row
# to stay in the cache, and too far for their contexts to be alike.
NEGATIVE_SPACING = 128


class Drawing(NamedTuple):
    window: int
    predicts_pairs: bool = False  # a position then has enough work alone, and needs no streams
    longest_stream: int = 1 << 30
    spacing: int = 0  # of the steps that share a drawn negative; 0 for none
    shortest: int = 2  # a document with fewer kept tokens is left out


class Sample(NamedTuple):
    """The tokens that one job keeps. Most fields are those of `Draws`."""

    ids: np.ndarray  # of words
    offsets: np.ndarray  # of the job's documents
    rates: np.ndarray
    windows: np.ndarray
    phase: int
    streams: np.ndarray
    n_steps: int
    spacing: int


def keep_probabilities(
    counts: np.ndarray, threshold: float | None, n_tokens: int | None = None
) -> np.ndarray:
    """`n_tokens` is that of the whole vocabulary, if `counts` is only a part of it."""
    if threshold is None:
        return np.ones(len(counts))
    return np.minimum(1, np.sqrt(threshold * (n_tokens or counts.sum()) / np.maximum(counts, 1)))


def target_signs(negative: int) -> tuple[np.ndarray, Tile]:
    """As in `Negatives`: the fewest equal tiles that hold a word and its negatives."""
    n_tiles = ceil_div(1 + negative, MAX_TILE)
    size = ceil_div(1 + negative, n_tiles)
    signs = np.zeros((n_tiles, SCORE_LANES), np.float32)
    signs[np.divmod(np.arange(1 + negative), size)] = [1] + [-1] * negative
    return signs, (0,) * size


def draw_sample(corpus: Corpus, job: TrainingJob, chances: np.ndarray, drawing: Drawing) -> Sample:
    """Each token is kept by its word's chance."""
    require_size("the words' chances", len(chances), corpus.n_words)
    ids, offsets = kept_tokens(
        read_only(corpus.ids), job.starts, job.stops, chances, drawing.shortest, job.seed
    )
    rates = np.empty(len(ids), np.float32)
    fill_rates(rates, job.first_rate, job.last_rate)
    phase = job.seed % drawing.window
    windows = draw_windows(offsets, drawing.window, phase)
    streams = _streams(len(ids), drawing)
    n_steps = int(np.diff(streams)[::MAX_INPUTS].sum())  # the first of those abreast is the longest
    spacing = min(drawing.spacing, len(ids))
    return Sample(ids, offsets, rates, windows, phase, streams, n_steps, spacing)


def _streams(n_tokens: int, drawing: Drawing) -> np.ndarray:
    length = n_tokens
    if not drawing.predicts_pairs:
        run = min(drawing.window, MAX_INPUTS)  # streams of whole runs keep their windows in step
        length = min(drawing.longest_stream, round_up(ceil_div(n_tokens, MAX_INPUTS), run))
    return np.append(np.arange(0, n_tokens, max(1, length)), n_tokens)


@kernel
def distinct_words(ids: np.ndarray, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The words in the order of their coming, each position's number among them, and their rates.

    A word's rate is the sum over its positions. `slots` is a hash table of the numbers.
    """
    n_slots = 1
    while n_slots <= 2 * len(ids):
        n_slots *= 2
    slots = np.full(n_slots, -1, np.int32)
    members, numbers = np.empty(len(ids), np.int32), np.empty(len(ids), np.int32)
    totals = np.zeros(len(ids), np.float32)
    n_members = 0
    for t, word in enumerate(ids):
        slot = word * 7 & (n_slots - 1)  # the common words' ids are in a row, and need gaps
        while slots[slot] >= 0 and members[slots[slot]] != word:
            slot = (slot + 1) & (n_slots - 1)
        if slots[slot] < 0:
            slots[slot], members[n_members] = n_members, word
            n_members += 1
        numbers[t] = slots[slot]
        totals[slots[slot]] += rates[t]
    return members[:n_members], numbers, totals[:n_members]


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
    """The arrays of the kept corpus. Each token is written, and stays only if it is kept."""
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


@inlined
def _strides(negative: int, spacing: int) -> tuple[int, int]:
    """How far apart in the list of noise words two steps lie, and two negatives of one step.

    With a `spacing`, a step takes words that lie so far apart, and the next step those after
    them, so that each word serves several steps. With 0, each serves one.
    """
    return (1, spacing) if spacing else (negative, 1)


@kernel
def draw_noise(
    noise: np.ndarray, n_steps: int, negative: int, spacing: int, seed: int
) -> np.ndarray:
    """The list of noise words for `lay_out_negatives`, from an alias table."""
    between_steps, between_negatives = _strides(negative, spacing)
    noise_words = np.empty(n_steps * between_steps + (negative - 1) * between_negatives, np.int32)
    for i in range(len(noise_words)):
        prepare_draw(noise, random_bits(seed + 2, i + 32))
        noise_words[i] = draw(noise, random_bits(seed + 2, i))
    return noise_words


@kernel
def lay_out_negatives(
    noise_words: np.ndarray, n_steps: int, signs: np.ndarray, spacing: int
) -> np.ndarray:
    """`Negatives.rows`, of shape (n_steps, signs.size).

    A spare lane repeats a noise word, so that it touches no row that the job has not claimed.
    """
    negative = 1 - int(signs.sum())
    between_steps, between_negatives = _strides(negative, spacing)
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
                filler = OWN if sign > 0 else noise_words[0]
                for step in steps:
                    negatives[step, np.uint64(lane)] = filler
    return negatives
