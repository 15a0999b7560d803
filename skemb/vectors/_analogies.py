"""Nearest words to sums or products of cosines, for many questions that share their words."""

from typing import Any

import numpy as np

from skemb._native.jit import kernel
from skemb._native.sizes import require_below
from skemb.results import SearchResult
from skemb.vectors._cosine import cosine_blocks
from skemb.vectors._top_k import best_first, empty_heaps, offer_row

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
    require_below("The questions' rows", questions, len(vectors))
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
    """Score the candidates from `start` on, and offer them to each question's heap.

    `cosines` is (n_vectors, n_candidates), and `questions` is (n_questions, n_words_in_each).
    """
    size = cosines.shape[1]
    neutral = 1 if multiply else 0
    scores, against = np.empty(size, np.float32), np.empty(size, np.float32)
    for question in range(len(questions)):
        for i in range(size):
            scores[i] = against[i] = neutral
        for place in range(questions.shape[1]):
            side = scores if place < n_positive else against
            row = questions[question, place]
            for i in range(size):
                side[i] = side[i] * cosines[row, i] if multiply else side[i] + cosines[row, i]
        for i in range(size):
            if multiply:
                scores[i] /= against[i] + _SMALLEST_DIVISOR
            else:
                scores[i] -= against[i]
        offer_row(heaps[question], scores, start)
