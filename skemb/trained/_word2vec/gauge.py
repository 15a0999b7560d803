"""Share out between inputs and contexts what only their products fix.

The loss stays the same if the inputs are mapped by any matrix and the contexts by its inverse, but
the cosines between inputs do not. On one machine, the inputs' variance along each direction comes
to about the 0.8th power of the products' strength there. In merged copies the inputs drift to take
most of the strongest directions, which blurs all similarities.
"""

import numpy as np

from skemb.trained._word2vec.weights import Weights

_POWER = 0.7  # a little less than there, which suits subwords better
_RIDGE = 1e-3  # of the mean variance, for directions that no word takes
_BLOCK_ROWS = 4096


def restore_gauge_in_place(weights: Weights, counts: np.ndarray) -> None:
    shares = counts**0.75 / (counts**0.75).sum()
    inputs = _covariance(weights.first_words(len(counts)), shares)
    contexts = _covariance(weights.contexts.values, shares)
    if not (inputs.any() and contexts.any()):
        return
    variances, directions = np.linalg.eigh(inputs)
    root = directions * variances**0.5 @ directions.T
    squared_strengths, directions = np.linalg.eigh(root @ contexts @ root)
    wanted = squared_strengths ** (_POWER / 2)
    wanted *= np.median(variances) / np.median(wanted)
    forth = np.linalg.solve(root, directions * wanted**0.5 @ directions.T)
    axes, stretches, _ = np.linalg.svd(forth)
    forth = axes * stretches @ axes.T  # without its rotation, so that `init` keeps its axes
    for matrix, mapping in (weights.inputs, forth), (weights.contexts, np.linalg.inv(forth).T):
        for start in range(0, len(matrix.values), _BLOCK_ROWS):
            block = matrix.values[start : start + _BLOCK_ROWS]
            block[:] = block @ mapping.astype(np.float32)


def _covariance(rows: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """About the origin."""
    total = np.zeros((rows.shape[1],) * 2)
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = rows[start : start + _BLOCK_ROWS]
        total += block.T * shares[start : start + _BLOCK_ROWS].astype(np.float32) @ block
    return total + _RIDGE * total.diagonal().mean() * np.eye(len(total))
