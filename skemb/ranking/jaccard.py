"""Jaccard coefficients between the rows of matrices."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from skemb._docs import with_shared_docs
from skemb._native.rows import Rows, check_indices
from skemb._parameters import RULES
from skemb.exceptions import InputError
from skemb.ranking._sparse.bags import ColumnReader
from skemb.ranking._sparse.index import TermIndex
from skemb.ranking._sparse.limits import Limits
from skemb.ranking._sparse.scorings import Jaccard


@with_shared_docs
def jaccard_similarity(X: Any, Y: Any = None, *, n_jobs: int | None = None) -> np.ndarray:
    """Compute the Jaccard coefficient between each row of `X` and each row of `Y`.

    It is the number of columns that are non-zero in both rows, divided by the number that are
    non-zero in either.

    Parameters
    ----------
    X : sparse matrix or array-like of shape (n_rows_X, n_features)
        The first rows. Only whether a value is zero matters.
    Y : sparse matrix or array-like of shape (n_rows_Y, n_features) or None, default=None
        The rows to compare them with. None compares `X` with itself.
    $n_jobs

    Returns
    -------
    ndarray of shape (n_rows_X, n_rows_Y)
        The coefficients, from 0 to 1. Two rows of zeros score 0.

    See Also
    --------
    JaccardRanker : Searches texts by the same score.

    Examples
    --------
    >>> jaccard_similarity([[1, 2, 0]], [[5, 0, 0], [0, 0, 1]])
    array([[0.5, 0. ]], dtype=float32)
    """
    RULES["n_jobs"].check("jaccard_similarity", "n_jobs", n_jobs)
    left = _presence(X)
    right = left if Y is None else _presence(Y)
    if left.n_columns != right.n_columns:
        raise InputError(
            f"X has {left.n_columns:,} columns and Y has {right.n_columns:,}. Transform both with "
            "the same fitted vectorizer."
        )
    reader = ColumnReader()
    index = TermIndex.of(reader.read(right, n_jobs), reader, Jaccard(), Limits(), n_jobs)
    return index.scores(reader.read(left, n_jobs), n_jobs)


def _presence(matrix: Any) -> Rows:
    check_indices(matrix)
    matrix = check_array(matrix, accept_sparse="csr", copy=True)
    return Rows.over(sparse.csr_array(matrix != 0, dtype=np.float32))
