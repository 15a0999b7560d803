"""Sort rows into groups by their labels, in the same way for names and for maps."""

from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from skemb._parameters import is_number
from skemb._text.documents import is_missing
from skemb._text.vocabulary import positions
from skemb.exceptions import InputError


class Groups(NamedTuple):
    labels: list[Any]  # the distinct ones in order, and last a None if some are missing
    numbers: np.ndarray  # for each row, the place of its label

    @classmethod
    def of(cls, given: Any, parameter: str) -> Groups:
        values = [None if is_missing(value) else value for value in _column(given, parameter)]
        try:
            distinct = dict.fromkeys(values)
        except TypeError as error:
            raise InputError(
                f"{parameter} must have one label for each row, such as a number, a string or a "
                f"tuple ({error})."
            ) from None

        labels = _in_order([label for label in distinct if label is not None])
        labels += [None] * (None in distinct)
        return cls(labels, np.fromiter(map(positions(labels).get, values), np.int64, len(values)))


def is_noise(label: Any) -> bool:
    """Whether a label marks the rows that are in no group, as -1 does in scikit-learn."""
    return label is None or (is_number(label) and label == -1)


def _column(given: Any, parameter: str) -> Iterable[Any]:
    if isinstance(given, str | bytes | Mapping | Set) or not isinstance(given, Iterable):
        raise InputError(
            f"{parameter} must be a list or a column with a label for each row, such as a "
            f"clusterer's labels_, not {given!r:.60}."
        )
    shape = getattr(given, "shape", ())
    if shape[1:] not in ((), (1,)):
        raise InputError(f"{parameter} has shape {shape}. Pass one column of labels.")
    for method in ("to_list", "to_pylist"):  # as arrays, integers with gaps would become floats
        if hasattr(type(given), method):
            return getattr(given, method)()
    return np.asanyarray(given).ravel().tolist() if shape else given


def _in_order(labels: list[Any]) -> list[Any]:
    with suppress(TypeError):
        return sorted(labels)
    return sorted(labels, key=str)
