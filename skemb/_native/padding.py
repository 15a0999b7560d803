"""Matrices whose rows fill whole cache lines, as the training kernels need them."""

import numpy as np

from skemb._native.simd import LINE
from skemb._native.sizes import round_up


def padded_zeros(n_rows: int, n_columns: int) -> np.ndarray:
    """A matrix whose rows start on cache lines and are padded with zeros to fill them."""
    width = round_up(n_columns, LINE)
    floats = np.zeros(n_rows * width + LINE, np.float32)
    bytes_to_line = -floats.ctypes.data % (LINE * floats.itemsize)
    start = bytes_to_line // floats.itemsize
    return floats[start : start + n_rows * width].reshape(n_rows, width)


def padded_copy(matrix: np.ndarray) -> np.ndarray:
    padded = padded_zeros(*matrix.shape)
    padded[:, : matrix.shape[1]] = matrix
    return padded


def unpad(matrix: np.ndarray, n_columns: int) -> np.ndarray:
    """Drop the padding in place, since a copy would add to the peak memory of a fit."""
    packed = matrix.reshape(-1)[: len(matrix) * n_columns].reshape(-1, n_columns)
    for start in range(0, len(matrix), 4096):
        packed[start : start + 4096] = matrix[start : start + 4096, :n_columns].copy()
    return packed
