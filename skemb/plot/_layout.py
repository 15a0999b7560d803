"""From rows to points in the plane."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from sklearn.utils import check_array
from sklearn.utils.extmath import randomized_svd

from skemb._estimator.inner import plain_output
from skemb._native.norms import unit_rows
from skemb._native.rows import check_indices
from skemb._parameters import one_of
from skemb.exceptions import InputError
from skemb.plot._tsne import tsne
from skemb.vectors._cosine import nearest_rows

_SAMPLE = 5000  # rows that t-SNE lays out
_FEWEST = 8  # distinct rows in which t-SNE can find neighbourhoods
_N_COMPONENTS = 64
_N_ANCHORS = 6


class Layout(NamedTuple):
    points: np.ndarray  # (n_rows, 2)
    name: str  # of the method that was used


def checked_rows(rows: Any) -> Any:
    """A float32 matrix, in CSR if it is sparse."""
    check_indices(rows)
    try:
        matrix = check_array(rows, accept_sparse="csr", dtype=np.float32, ensure_min_samples=0)
    except (TypeError, ValueError) as error:
        raise InputError(
            "rows must be a matrix of finite numbers, such as model.transform(texts). "
            f"{str(error).splitlines()[0]:.100}"
        ) from None
    if matrix.shape[0] < 2:
        raise InputError(f"A map needs at least two points, but there are {matrix.shape[0]}.")
    return matrix


def lay_out(rows: Any, method: str) -> Layout:
    """Rows are scaled to unit length first, since cosines are what they are compared by."""
    one_of("pca", "tsne").check("skemb.plot", "method", method)
    with plain_output():
        units = normalize(rows)
        if method == "tsne" and (points := _by_neighbours(units)) is not None:
            return Layout(points, "t-SNE")
        return Layout(_principal_plane(units), "PCA")


def _principal_plane(units: Any) -> np.ndarray:
    if sparse.issparse(units) and min(units.shape) <= 51:
        units = units.toarray()
    points = np.zeros((units.shape[0], 2), np.float32)
    if (units.max(axis=0) - units.min(axis=0)).sum() > 0:  # PCA divides by the variance
        n_components = min(2, *units.shape)
        points[:, :n_components] = PCA(n_components, random_state=0).fit_transform(units)
    return points


def _by_neighbours(units: Any) -> np.ndarray | None:
    """t-SNE of a sample, with the other rows among their neighbours. None for too few rows.

    Equal rows share a point, and the order of the rows changes nothing.
    """
    # Unlike BLAS, these products round a row in the same way wherever it stands.
    codes = np.random.default_rng(0).normal(size=units.shape[1])
    keys = units @ codes if sparse.issparse(units) else np.einsum("ij,j->i", units, codes)
    keys, firsts, copies = np.unique(keys, return_index=True, return_inverse=True)
    candidates = np.flatnonzero(keys)
    if len(candidates) < _FEWEST:
        return None
    sample = candidates[
        np.linspace(0, len(candidates) - 1, min(len(candidates), _SAMPLE), dtype=int)
    ]
    reduced = _reduced(units[firsts], sample)
    is_placed = reduced.any(axis=1)
    points = np.empty((len(reduced), 2), np.float32)
    points[sample] = tsne(reduced[sample], _principal_plane(reduced[sample]))
    others = np.setdiff1d(np.flatnonzero(is_placed), sample)
    if len(others):
        points[others] = _among_neighbours(reduced[others], reduced[sample], points[sample])
    # A row of zeros is like no other, so it belongs in no cluster.
    points[~is_placed] = points[sample].min(axis=0) - 0.03 * np.ptp(points[sample], axis=0)
    return points[copies]


def _reduced(units: Any, sample: np.ndarray) -> np.ndarray:
    """Dense unit rows, along the main directions of the sample if they have many."""
    is_sparse = sparse.issparse(units)
    if is_sparse:
        units = units[:, np.unique(units[sample].indices)]
    if min(len(sample), units.shape[1]) <= _N_COMPONENTS and not is_sparse:
        return units
    n_components = min(_N_COMPONENTS, len(sample), units.shape[1])
    directions = randomized_svd(units[sample], n_components, n_iter=4, random_state=0)[2]
    return unit_rows(units @ directions.T)


def _among_neighbours(units: np.ndarray, anchors: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Each row's place, given those of the anchors.

    A plain mean would put a row whose neighbours are in two clusters into the gap between them.
    So the neighbour with the most company is chosen, and only those near it count.
    """
    cosines, neighbours = nearest_rows(units, anchors, None, _N_ANCHORS)
    near = points[neighbours]
    spread = cosines[:, :1] - cosines[:, -1:] + 1e-6
    weights = np.exp(2 * (cosines - cosines[:, :1]) / spread)
    reach = 0.1 * points.std(axis=0).mean()
    squares = sum((near[:, :, None, axis] - near[:, None, :, axis]) ** 2 for axis in (0, 1))
    company = weights[:, None, :] / (1 + squares / reach**2) ** 2
    chosen = company[np.arange(len(units)), company.sum(axis=2).argmax(axis=1)]
    places = np.einsum("ij,ijk->ik", chosen / chosen.sum(axis=1, keepdims=True), near)
    # Means crowd onto lines between the anchors, so spread them over the gaps around those.
    gaps = KDTree(points).query(places, [_N_ANCHORS])[0]
    return places + gaps / 2 * np.random.default_rng(0).normal(size=places.shape)
