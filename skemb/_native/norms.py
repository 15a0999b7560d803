"""Scale rows to unit length. A row of zeros stays as it is."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from skemb._native.jit import inlined, kernel
from skemb._native.rows import Rows
from skemb._parameters import Options

NORM_POWERS = Options("norm", {"l1": 1, "l2": 2, None: 0})


@inlined
def scale_to_unit(values: np.ndarray, start: int, stop: int, power: int) -> None:
    """Divide values[start:stop] by their norm with the power 1 or 2."""
    entries = range(np.uint64(start), np.uint64(stop))
    total = 0.0
    for entry in entries:
        value = np.float64(values[entry])
        total += value * value if power == 2 else abs(value)
    if total > 0:
        scale = 1 / (math.sqrt(total) if power == 2 else total)
        for entry in entries:
            values[entry] *= scale


def normalize_in_place(rows: Rows, norm: str | None) -> Rows:
    if power := NORM_POWERS[norm]:
        _normalize(rows.values, rows.offsets, power)
    return rows


@kernel
def _normalize(values: np.ndarray, offsets: np.ndarray, power: int) -> None:
    for row in range(len(offsets) - 1):
        scale_to_unit(values, offsets[row], offsets[row + 1], power)


def inverse_norms(matrix: Any) -> np.ndarray:
    """One over each row's length, and 0 for a zero row, so that its cosines are 0."""
    if sparse.issparse(matrix):
        squares = np.asarray(matrix.multiply(matrix).sum(axis=1, dtype=np.float64)).ravel()
    else:
        squares = np.einsum("ij,ij->i", matrix, matrix)
    norms = np.sqrt(squares, dtype=np.float32)
    return np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    return matrix * inverse_norms(matrix)[:, None]
