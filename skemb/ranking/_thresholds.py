"""Everything above a threshold."""

from typing import Any

import numpy as np
from scipy import sparse

from skemb._native.rows import Rows
from skemb.ranking._searchable import Searchable


def _above(scores: np.ndarray, threshold: float) -> Rows:
    return Rows.over(sparse.csr_array(np.where(scores >= np.float32(threshold), scores, 0)))


def matches(model: Searchable[Any], X: Any, threshold: float, n_jobs: int | None) -> Rows:
    return _above(model.scores(model.read(X, n_jobs), n_jobs), threshold)


def pairs(model: Searchable[Any], threshold: float, n_jobs: int | None) -> Rows:
    return _above(np.triu(model.scores(model.own_queries(n_jobs), n_jobs), 1), threshold)


def groups(model: Searchable[Any], threshold: float, n_jobs: int | None) -> np.ndarray:
    graph = pairs(model, threshold, n_jobs).to_csr()
    return sparse.csgraph.connected_components(graph, directed=False)[1].astype(np.int64)
