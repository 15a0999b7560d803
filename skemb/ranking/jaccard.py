"""Jaccard coefficients between the rows of matrices."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from skemb._native.rows import Rows, transposed
from skemb._parameters import RULES, InputError
from skemb.ranking._index import InvertedIndex


def jaccard_similarity(X: Any, Y: Any = None, *, n_jobs: int | None = None) -> np.ndarray:
    """For each pair of rows: the columns non-zero in both, over those non-zero in either.

    Parameters
    ----------
    X : sparse matrix or array-like of shape (n_rows_X, n_features)
    Y : sparse matrix or array-like of shape (n_rows_Y, n_features), default=X
    n_jobs : int or None, default=None

    Returns
    -------
    ndarray of shape (n_rows_X, n_rows_Y)
        0 for two empty rows.

    Examples
    --------
    >>> jaccard_similarity([[1, 2, 0]], [[5, 0, 0], [0, 0, 1]])
    array([[0.5, 0. ]], dtype=float32)
    """
    RULES["n_jobs"].check("jaccard_similarity", "n_jobs", n_jobs)
    left = _presence(X)
    right = left if Y is None else _presence(Y)
    if left.shape[1] != right.shape[1]:
        raise InputError(
            f"X has {left.shape[1]:,} columns and Y has {right.shape[1]:,}. Transform both with "
            "the same fitted vectorizer."
        )
    sizes = [np.diff(matrix.indptr).astype(np.float32) for matrix in (left, right)]
    postings = transposed(Rows.of(right), right.shape[1], n_jobs).to_csr(right.shape[0])
    return InvertedIndex(postings, sizes[1]).scores(Rows.of(left), sizes[0], n_jobs)


def _presence(matrix: Any) -> Any:
    return sparse.csr_array(check_array(matrix, accept_sparse="csr", copy=True) != 0)
