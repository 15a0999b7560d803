"""fastText: skip-gram or CBOW in which a word's vector is the mean of several rows.

The words of a short stretch of text are averaged once, trained as ordinary rows, and written
back once. That touches each n-gram far less often than a step for each pair would.
"""

import numpy as np

from skemb._native.jit import inlined, kernel, kernel_family
from skemb._native.simd import LANES, add_to, fma, load, prefetch, store, zeros
from skemb._text.corpus import IdLists
from skemb.trained._word2vec.step import MAX_INPUTS, Draws
from skemb.trained._word2vec.window_means import cbow_positions, previous_occurrences
from skemb.trained._word2vec.windows import skip_gram_positions

_SHORTEST_STREAM = 11
_SLOTS = 1024
_CROWD_SLOTS = 4096
# The pairs of a stretch that move a word's rows, on average. Prose stays below the usual number,
# and a far larger one is slowed down to the steps of the safe one.
_USUAL_PAIRS, _SAFE_PAIRS = 150, 36
_AHEAD = 12


@kernel
def stream_length(window: int) -> int:
    """A stretch is MAX_INPUTS streams long."""
    return max(_SHORTEST_STREAM, window // 3)


def stretch_rows(window: int, n_tokens: int) -> int:
    """How many rows `train_subwords` needs for its means: a moving and a fixed copy of each."""
    return 2 * min(n_tokens, MAX_INPUTS * stream_length(window) + 2 * window)


@kernel_family
def train_subwords(
    matrix: np.ndarray,
    contexts: np.ndarray,
    draws: Draws,
    word_rows: IdLists,
    means: np.ndarray,
    is_cbow: bool,
) -> int:
    """`word_rows` lists each word's rows of `matrix`, and `means` has `stretch_rows` rows.

    The distinct words of a stretch and of its margins are its *members*, which `slots` finds by a
    hash. Each gets a row of `means`, and `draws.ids` is overwritten with those rows.
    `draws.rates` may be lowered.
    """
    window = draws.window
    words = np.empty(len(draws.ids), np.int32)
    previous = previous_occurrences(draws.ids)
    for t in range(len(words)):
        words[t] = draws.ids[t]
    fixed, stretch = len(means) // 2, MAX_INPUTS * stream_length(window)
    members, slots = np.empty(fixed, np.int32), np.empty(_SLOTS, np.int32)
    occurrences = np.empty(fixed, np.int32)
    for slot in range(_SLOTS):
        slots[slot] = 0
    crowds = np.zeros(_CROWD_SLOTS, np.int32)
    n_examples = 0
    for first in range(0, len(words), stretch):
        last = min(first + stretch, len(words))
        n_members = 0
        for t in range(max(0, first - window), min(last + window, len(words))):
            slot = words[t] & (_SLOTS - 1)
            if slots[slot] >= n_members or members[slots[slot]] != words[t]:
                slots[slot] = n_members
                members[n_members] = words[t]
                occurrences[n_members] = 0
                n_members += 1
            draws.ids[t] = slots[slot]
            occurrences[slots[slot]] += 1
        rows = _rows_of(members[:n_members], word_rows)
        _slow_down_crowds(rows, occurrences, draws, first, last, crowds)
        _gather(matrix, rows, means, fixed)
        if is_cbow:
            first_stream = first // stretch * MAX_INPUTS
            streams = draws.streams[first_stream : first_stream + MAX_INPUTS + 1]
            step = first // MAX_INPUTS
            n_examples += cbow_positions(means, contexts, draws, previous, streams, step)
        else:
            n_examples += skip_gram_positions(means, contexts, draws, first, last)
        _scatter(matrix, rows, means, fixed)
    return n_examples


@inlined
def _rows_of(words: np.ndarray, word_rows: IdLists) -> IdLists:
    """The rows end to end, so that prefetching can run on from one word into the next."""
    offsets = np.empty(len(words) + 1, np.int64)
    offsets[0] = 0
    for i, word in enumerate(words):
        offsets[i + 1] = offsets[i] + word_rows.offsets[word + 1] - word_rows.offsets[word]
    rows = np.empty(offsets[-1], np.int32)
    for i, word in enumerate(words):
        for j in range(offsets[i + 1] - offsets[i]):
            rows[offsets[i] + j] = word_rows.ids[word_rows.offsets[word] + j]
    return IdLists(rows, offsets, word_rows.n_ids)


@inlined
def _slow_down_crowds(
    rows: IdLists, occurrences: np.ndarray, draws: Draws, first: int, last: int, crowds: np.ndarray
) -> None:
    """Lower the rates of the positions whose word's rows stand in much of the stretch.

    Words that share their n-grams each settle alone, and the sum of their changes would overshoot.
    The rate must fall for the contexts too, or those grow without bound to make up for it.
    `crowds` is a table of zeros, in which to count the rows by a hash.
    """
    n_members = len(rows.offsets) - 1
    for word in range(n_members):
        for entry in range(np.uint64(rows.offsets[word]), np.uint64(rows.offsets[word + 1])):
            crowds[np.uint64(rows.ids[entry] & (_CROWD_SLOTS - 1))] += occurrences[word]
    n_pairs, all_pairs, n_tokens = np.empty(n_members), 0.0, 0
    for word in range(n_members):
        start, stop = rows.offsets[word], rows.offsets[word + 1]
        crowd = 0
        for entry in range(np.uint64(start), np.uint64(stop)):
            crowd += crowds[np.uint64(rows.ids[entry] & (_CROWD_SLOTS - 1))]
        n_pairs[word] = (draws.window + 1) * crowd / (stop - start)
        all_pairs += n_pairs[word] * occurrences[word]
        n_tokens += occurrences[word]
    for t in range(first, last):
        most = max(n_pairs[draws.ids[t]], all_pairs / n_tokens)  # for the word, or for its window
        draws.rates[t] /= 1 + max(0.0, most - _USUAL_PAIRS) / _SAFE_PAIRS
    for slot in range(_CROWD_SLOTS):
        crowds[slot] = 0


@inlined
def _gather(matrix: np.ndarray, rows: IdLists, means: np.ndarray, fixed: int) -> None:
    """Write each member's mean twice: to be trained, and `fixed` rows on to be compared with."""
    for word in range(len(rows.offsets) - 1):
        start, stop = rows.offsets[word], rows.offsets[word + 1]
        for column in range(0, matrix.shape[1], LANES):
            store(means, word, column, zeros(0))
        for entry in range(start, stop):
            row, upcoming = rows.ids[entry], rows.ids[min(entry + _AHEAD, len(rows.ids) - 1)]
            for column in range(0, matrix.shape[1], LANES):
                prefetch(matrix, upcoming, column)
                add_to(means, word, column, load(matrix, row, column))
        for column in range(0, matrix.shape[1], LANES):
            mean = fma(load(means, word, column), 1 / (stop - start), -0.0)
            store(means, (word, fixed + word), column, mean)


@inlined
def _scatter(matrix: np.ndarray, rows: IdLists, means: np.ndarray, fixed: int) -> None:
    """Each row gets the whole change of its word's mean, as in fastText."""
    for word in range(len(rows.offsets) - 1):
        for column in range(0, matrix.shape[1], LANES):
            change = load(means, word, column) - load(means, fixed + word, column)
            store(means, word, column, change)
        for entry in range(rows.offsets[word], rows.offsets[word + 1]):
            row, upcoming = rows.ids[entry], rows.ids[min(entry + _AHEAD, len(rows.ids) - 1)]
            for column in range(0, matrix.shape[1], LANES):
                prefetch(matrix, upcoming, column)
                add_to(matrix, row, column, load(means, word, column))
