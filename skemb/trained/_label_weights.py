"""How much each of the classifier's documents and classes counts."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from skemb._native.rows import Rows
from skemb._parameters import Rule, number, one_of
from skemb.exceptions import InputError
from skemb.trained._labels import Labels

ClassWeight = Mapping[Any, float] | Literal["balanced"] | None

CLASS_WEIGHT = one_of(None, "balanced") | Rule(
    "a dict from labels to numbers of 0 or more",
    lambda value: isinstance(value, Mapping) and all(map(number(0).accepts, value.values())),
)
_NEVER = -1e4  # the offset of a class without weight; finite, so that scores can be subtracted


class Targets(NamedTuple):
    """The labels and weights of the documents that count.

    A weight that a whole class shares multiplies its odds, so it becomes an offset to its score.
    Larger steps would not do: text is nearly separable, so training ends at the same margins.
    """

    is_kept: np.ndarray  # for each of the given documents
    rows: Rows
    weights: np.ndarray  # with a mean of 1
    offsets: np.ndarray  # for each class
    is_single: bool


def weigh_labels(labels: Labels, sample_weight: Any, class_weight: ClassWeight) -> Targets:
    is_single = labels.form == "single"
    weights = _read_sample_weight(sample_weight, labels.rows.n_rows)
    matrix = labels.rows.to_csr()
    totals = matrix.T @ weights
    factors = _class_factors(class_weight, labels, totals, weights.sum()) * (totals > 0)
    if is_single:
        if np.count_nonzero(factors) < 2:
            raise InputError(
                "sample_weight and class_weight leave fewer than 2 classes with any weight. Give "
                "a weight above 0 to documents of at least 2 classes."
            )
        weights = weights * (factors > 0)[labels.rows.columns]
        means = totals / np.maximum(matrix.T @ (weights > 0).astype(float), 1)
        weights = weights / np.where(means > 0, means, 1)[labels.rows.columns]
        factors = factors * means
        factors /= factors.max()
    is_kept = weights > 0
    rows = labels.rows if is_kept.all() else Rows.of(matrix[is_kept])
    offsets = np.log(factors, out=np.full(len(factors), _NEVER), where=factors > 0)
    return Targets(is_kept, rows, weights[is_kept] / weights[is_kept].mean(), offsets, is_single)


def _read_sample_weight(sample_weight: Any, n_documents: int) -> np.ndarray:
    """Relative to the largest, so that no sum overflows."""
    if sample_weight is None:
        return np.ones(n_documents)
    try:
        weights = np.asarray(sample_weight, np.float64)
    except TypeError, ValueError:
        raise InputError(
            f"sample_weight is {sample_weight!r:.60}. Pass one number for each document."
        ) from None
    if weights.ndim == 0:
        weights = np.full(n_documents, weights)
    if weights.shape != (n_documents,):
        raise InputError(
            f"X has {n_documents:,} documents, but sample_weight has the shape {weights.shape}. "
            "Pass one number for each document."
        )
    if len(wrong := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise InputError(
            f"The sample_weight of row {wrong[0]} is {weights[wrong[0]]}. Make every weight a "
            "finite number of 0 or more."
        )
    if not weights.any():
        raise InputError("Every sample_weight is zero. Give some documents a weight above 0.")
    return weights / weights.max()


def _class_factors(
    class_weight: ClassWeight, labels: Labels, totals: np.ndarray, whole: float
) -> np.ndarray:
    """`totals` are the classes' parts of the `whole` weight of the documents."""
    if class_weight is None:
        return np.ones(len(totals))
    if isinstance(class_weight, str):
        # A label among several is balanced against its own absence, if it is ever absent.
        others = whole if labels.form == "single" else whole - totals
        is_mixed = (totals > 0) & (others > 1e-9 * whole)
        return np.divide(others, totals, out=np.ones(len(totals)), where=is_mixed)
    classes = labels.classes.tolist()
    # As in scikit-learn, a fold of a search may lack some classes if the dict names all others.
    unknown = class_weight.keys() - set(classes)
    if unknown and not class_weight.keys() >= set(classes):
        raise InputError(
            f"class_weight names {min(unknown, key=str)!r}, which is not among the labels "
            f"{classes!r:.80}. Correct it, or give a weight for every label."
        )
    return np.array([class_weight.get(label, 1) for label in classes], np.float64)
