"""t-SNE (van der Maaten and Hinton 2008) for some thousands of points.

At that size, SIMD over all the pairs is many times faster than scikit-learn's Barnes-Hut tree.
"""

import numpy as np
from scipy import sparse

from skemb._native.jit import kernel
from skemb._native.rows import Rows
from skemb._native.sizes import require_size
from skemb.vectors._cosine import nearest_rows

_PERPLEXITY = 30
_SMALLEST_SPREAD = 1e-4


def tsne(units: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Points for float32 rows of unit length, from a rough layout with the shape (n_rows, 2)."""
    attraction = Rows.of(affinities(units, min(_PERPLEXITY, len(units) / 4)))
    nudges = np.random.default_rng(0).normal(0, 0.01, start.shape)  # or equal starts never part
    points = np.ascontiguousarray((start + nudges).T * _SMALLEST_SPREAD, np.float32)
    # At first a stronger attraction gathers the clusters. Few points would fall into one.
    early = float(np.clip(len(units) / 200, 1, 12))
    for exaggeration, momentum, n_steps in (early, 0.5, 150), (1, 0.8, 300):
        velocity, gains = np.zeros_like(points), np.ones_like(points)
        for _ in range(n_steps):
            slope = gradient(points, attraction, exaggeration)
            gains = np.where(slope * velocity < 0, gains + 0.2, np.maximum(gains * 0.8, 0.01))
            # With a higher rate, the attraction would overshoot.
            velocity = momentum * velocity - len(units) / exaggeration * gains * slope
            points += velocity
            # Rows without clusters shrink together at first, and float32 must still part them.
            points -= points.mean(axis=1, keepdims=True)
            points /= np.clip(points.std(axis=1, keepdims=True) / _SMALLEST_SPREAD, 0.5, 1)
    return points.T


def affinities(units: np.ndarray, perplexity: float) -> sparse.csr_array:
    """The symmetric probabilities that two rows are neighbours, which sum to 1."""
    n_rows = len(units)
    k = min(n_rows - 1, 3 * _PERPLEXITY)
    cosines, neighbours = nearest_rows(units, units, None, k + 1)
    # A row need not come first among its own neighbours, if others are the same.
    others = np.argsort(neighbours == np.arange(n_rows)[:, None], kind="stable")[:, :k]
    cosines, neighbours = (np.take_along_axis(own, others, 1) for own in (cosines, neighbours))
    gaps = cosines[:, :1] - cosines
    log_sharpness = np.full((n_rows, 1), 4, np.float32)
    for step in 8 / 2.0 ** np.arange(16, dtype=np.float32):  # a bisection for each row
        scaled = gaps * np.exp(log_sharpness)
        weights = np.exp(-np.minimum(scaled, 50))
        totals = weights.sum(axis=1, keepdims=True)
        weights /= totals
        entropy = np.log(totals) + (weights * scaled).sum(axis=1, keepdims=True)
        log_sharpness += np.where(entropy > np.log(perplexity), step, -step)
    arrays = weights.ravel(), neighbours.ravel(), np.arange(n_rows + 1) * k
    given = sparse.csr_array(arrays, (n_rows, n_rows))
    return (given + given.T) / (2 * n_rows)


def gradient(points: np.ndarray, attraction: Rows, exaggeration: float) -> np.ndarray:
    """A quarter of the gradient of the divergence, at float32 points of the shape (2, n_points)."""
    n_points = attraction.n_columns
    require_size("the points", (*points.shape, attraction.n_rows), (2, n_points, n_points))
    pull, push = np.empty_like(points), np.empty_like(points)
    total = _forces(points[0], points[1], *attraction[:3], pull, push)
    return exaggeration * pull - push / total


@kernel
def _forces(
    xs: np.ndarray,
    ys: np.ndarray,
    weights: np.ndarray,
    neighbours: np.ndarray,
    offsets: np.ndarray,
    pull: np.ndarray,
    push: np.ndarray,
) -> float:
    """Write each point's pull to its neighbours and push from all others, both (2, n_points).

    Two points at distance d have the closeness 1 / (1 + d²). Returns its sum over all the pairs.
    """
    one = np.float32(1)
    total = 0.0
    for i in range(len(xs)):
        x, y = xs[i], ys[i]
        along_x = along_y = own_total = np.float32(0)
        for j in range(len(xs)):
            dx, dy = x - xs[j], y - ys[j]
            closeness = one / (one + dx * dx + dy * dy)
            own_total += closeness
            along_x += closeness * closeness * dx
            along_y += closeness * closeness * dy
        push[0, i], push[1, i] = along_x, along_y
        total += float(own_total) - 1  # without the point itself
        along_x = along_y = np.float32(0)
        for entry in range(np.uint64(offsets[i]), np.uint64(offsets[i + 1])):
            other = np.uint32(neighbours[entry])
            dx, dy = x - xs[other], y - ys[other]
            force = weights[entry] / (one + dx * dx + dy * dy)
            along_x += force * dx
            along_y += force * dy
        pull[0, i], pull[1, i] = along_x, along_y
    return total
