"""Nearest words to sums or products of cosines, for many questions that share their words."""

from typing import Any

import numpy as np

from skemb._native.jit import kernel
from skemb.vectors._cosine import cosine_blocks
from skemb.vectors._top_k import SearchResult, best_first, empty_heaps, offer_row

_SMALLEST_DIVISOR = np.float32(1e-6)


def best_answers(
    vectors: np.ndarray,
    questions: np.ndarray,
    n_positive: int,
    multiply: bool,
    matrix: Any,
    scales: np.ndarray,
    k: int,
) -> SearchResult:
    """Each question lists rows of `vectors`: the positive ones, and then the negative ones.

    Each vector meets the matrix once, however many questions it stands in.
    """
    heaps = empty_heaps(len(questions), k, matrix.shape[0])
    for start, cosines in cosine_blocks(vectors, matrix, scales):
        if multiply:  # 3CosMul needs them from 0 to 1 (Levy and Goldberg 2014)
            cosines = (cosines + 1) / 2
        _offer_answers(heaps, cosines, questions, n_positive, multiply, start)
    return best_first(heaps)


@kernel
def _offer_answers(
    heaps: np.ndarray,
    cosines: np.ndarray,
    questions: np.ndarray,
    n_positive: int,
    multiply: bool,
    start: int,
) -> None:
    size = cosines.shape[1]
    scores, against = np.empty(size, np.float32), np.empty(size, np.float32)
    for question in range(len(questions)):
        for i in range(size):
            scores[i] = against[i] = multiply
        for place in range(questions.shape[1]):
            side, row = scores if place < n_positive else against, questions[question, place]
            for i in range(size):
                side[i] = side[i] * cosines[row, i] if multiply else side[i] + cosines[row, i]
        for i in range(size):
            scores[i] = (
                scores[i] / (against[i] + _SMALLEST_DIVISOR) if multiply else scores[i] - against[i]
            )
        offer_row(heaps[question], scores, start)
