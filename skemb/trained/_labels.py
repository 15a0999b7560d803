"""A classifier's targets, in each of the forms that users bring."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils.multiclass import check_classification_targets

from skemb._native.rows import Rows, check_indices
from skemb._text.documents import is_missing
from skemb.exceptions import InputError

_LABEL_LISTS = list, tuple, set, frozenset, np.ndarray


class Labels(NamedTuple):
    classes: np.ndarray
    rows: Rows  # the classes of each document
    form: str  # "single", "indicator" or "sets"


def read_labels(y: Any, n_documents: int) -> Labels:
    labels = _in_any_form(y)
    if labels.rows.n_rows != n_documents:
        raise InputError(f"X has {n_documents:,} documents, but y has {labels.rows.n_rows:,} rows.")
    if len(labels.classes) < (2 if labels.form == "single" else 1):
        raise InputError(
            f"y holds only {len(labels.classes)} class. A classifier needs at least 2."
        )
    return labels


def _in_any_form(y: Any) -> Labels:
    if y is None:
        raise InputError("FastTextClassifier requires y to be passed, but the target y is None.")
    if sparse.issparse(y):
        check_indices(y)
        return _from_indicator(sparse.csr_array(y))
    items = np.asarray(y) if hasattr(y, "__array__") else list(y)
    if isinstance(items, np.ndarray) and items.ndim == 2:
        return _from_single(items[:, 0]) if items.shape[1] == 1 else _from_indicator(items)
    is_plain = isinstance(items, np.ndarray) and items.dtype != object
    if is_plain or not len(items) or not isinstance(items[0], _LABEL_LISTS):
        return _from_single(items)
    width = len(items[0])
    if width > 1 and all(
        not isinstance(i, set | frozenset) and len(i) == width and {*i} <= {0, 1} for i in items
    ):
        return _from_indicator(np.array(list(items)))
    if any(isinstance(item, str) or is_missing(item) for item in items):
        raise InputError("y mixes lists of labels with other values. Make every item a list.")
    binarizer = MultiLabelBinarizer(sparse_output=True)
    rows = Rows.of(binarizer.fit_transform(items))
    return Labels(binarizer.classes_, rows, "sets")


def _from_single(items: Any) -> Labels:
    if getattr(items, "dtype", np.dtype(object)).kind in "Of":
        kinds = set(map(type, items))
        missing = (
            []
            if kinds <= {str, int, bool}
            else [i for i, item in enumerate(items) if is_missing(item)]
        )
        if missing:
            raise InputError(
                f"The label of row {missing[0]} is missing. Drop such rows from X and y."
            )
        if len({issubclass(kind, str) for kind in kinds}) > 1:
            raise InputError("y mixes strings with other labels. Convert them all with str().")
    labels = np.asarray(
        items if isinstance(items, np.ndarray) and items.dtype != object else list(items)
    )
    if labels.dtype.kind == "f":
        check_classification_targets(labels)
    classes, columns = np.unique(labels, return_inverse=True)
    matrix = sparse.eye_array(max(1, len(classes)), format="csr")[columns]
    return Labels(classes, Rows.of(matrix), "single")


def _from_indicator(matrix: Any) -> Labels:
    values = matrix.data if sparse.issparse(matrix) else matrix
    if not np.isin(values, (0, 1)).all():
        raise InputError(
            "A y with several columns must hold only 0 and 1, with a column for each label."
        )
    rows = Rows.of(sparse.csr_array(matrix.astype(np.float32) != 0))
    return Labels(np.arange(matrix.shape[1]), rows, "indicator")
