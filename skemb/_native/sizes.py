"""Arithmetic on sizes, and the checks that stand before kernels, which trust their arrays."""

import numpy as np

from skemb.exceptions import ShapeError

_REMEDY = "The model is damaged, or its arrays were changed from outside. Fit it again."


def ceil_div[Whole: (int, np.ndarray)](dividend: Whole, divisor: int) -> Whole:
    return (dividend + divisor - 1) // divisor


def round_up(size: int, unit: int) -> int:
    return ceil_div(size, unit) * unit


def compact(counts: np.ndarray) -> np.ndarray:
    """Whole numbers, none negative, in the smallest type that holds them."""
    return counts.astype(np.min_scalar_type(int(counts.max(initial=0))))


def require_size(what: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise ShapeError(f"The size of {what} is {actual}, where {expected} is needed. {_REMEDY}")


def require_below(what: str, ids: np.ndarray, bound: int) -> None:
    if ids.size and ids.max() >= bound:
        raise ShapeError(f"{what} go up to {ids.max()}, but must stay below {bound}. {_REMEDY}")
