"""Predict a word from each word of its window, or from its document."""

import numpy as np

from skemb._native.jit import borrowed, inlined, kernel_family
from skemb._native.simd import LINE, prefetch
from skemb.trained._word2vec.losses import step_abreast, step_together
from skemb.trained._word2vec.step import AHEAD, MAX_INPUTS, Draws


@inlined
def longest_stream(streams: np.ndarray) -> int:
    longest = 0
    for stream in range(len(streams) - 1):
        longest = max(longest, streams[stream + 1] - streams[stream])
    return longest


@inlined
def _skipping(t: int, position: int) -> np.uint64:
    """Where a position lies if positions are counted without the centre t."""
    return np.uint64(position + (position >= t))


@inlined
def _prefetch_entering(matrix: np.ndarray, ids: np.ndarray, t: int, window: int) -> None:
    word = ids[min(t + window + AHEAD, len(ids) - 1)]
    for column in range(0, matrix.shape[1], LINE):
        prefetch(matrix, word, column)


@kernel_family
def train_skip_gram(matrix: np.ndarray, contexts: np.ndarray, draws: Draws) -> int:
    return skip_gram_positions(matrix, contexts, draws, 0, len(draws.ids))


@kernel_family
def train_dbow(contexts: np.ndarray, draws: Draws) -> int:
    return dbow_positions(contexts, draws)


@inlined
def skip_gram_positions(
    matrix: np.ndarray, contexts: np.ndarray, draws: Draws, start: int, stop: int
) -> int:
    """Each word of a window predicts its centre, MAX_INPUTS at a time. Returns the pairs' number.

    `matrix` and `contexts` are padded to one width, and `draws` holds rows of them.
    """
    matrix, contexts, draws = borrowed((matrix, contexts, draws))
    ids, windows, window = draws.ids, draws.windows, draws.window
    rows = np.empty(MAX_INPUTS, np.int64)
    n_pairs = 0
    for t in range(start, stop):
        _prefetch_entering(matrix, ids, t, window)
        low = windows[np.uint64(t), 0]
        high = windows[np.uint64(t), 1] - 1
        for first in range(low, high, MAX_INPUTS):
            for i in range(MAX_INPUTS):
                rows[i] = ids[_skipping(t, min(first + i, high - 1))]
            step_together(
                draws.targets, matrix, rows, min(MAX_INPUTS, high - first), contexts, draws, t
            )
        n_pairs += high - low
    return n_pairs


@inlined
def dbow_positions(contexts: np.ndarray, draws: Draws) -> int:
    """A document's vector predicts each of its words."""
    contexts, draws = borrowed((contexts, draws))
    positions, rows = np.empty(MAX_INPUTS, np.int64), np.empty(MAX_INPUTS, np.int64)
    for step in range(longest_stream(draws.streams)):
        n_rows = 0
        for stream in range(len(draws.streams) - 1):
            t = draws.streams[stream] + step
            if t < draws.streams[stream + 1]:
                positions[n_rows] = t
                rows[n_rows] = draws.workspace.owners[t]
                n_rows += 1
        step_abreast(
            draws.targets,
            draws.workspace.documents,
            rows,
            n_rows,
            contexts,
            draws,
            positions,
            step,
            False,
        )
    return len(draws.ids)
