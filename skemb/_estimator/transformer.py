"""The base of the estimators that turn documents into rows."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from skemb._docs import with_shared_docs
from skemb._estimator.base import TextEstimator
from skemb._estimator.fit import Fit, PlainFields, Storable
from skemb._text.documents import Documents
from skemb._text.item_ids import printed
from skemb._text.partitions import Partitions, is_spread

TrainingRows = Callable[[], Any]  # what `transform` would give for the documents of a fit


def _keeping_index(method: Callable[..., Any]) -> Callable[..., Any]:
    """With pandas output, scikit-learn 1.6 keeps the index of a DataFrame but not of a Series."""

    @wraps(method)
    def call(self: Any, X: Any, *arguments: Any, **options: Any) -> Any:
        rows = method(self, X, *arguments, **options)
        if hasattr(rows, "iloc") and hasattr(X, "iloc"):
            rows.index = X.index
        return rows

    return call


def keeps_indices[Class: type](cls: Class) -> Class:
    """Outside the wrappers that scikit-learn has put around the class's own methods."""
    for name in {"transform", "fit_transform"} & set(vars(cls)):
        setattr(cls, name, _keeping_index(vars(cls)[name]))
    return cls


@keeps_indices
class TextTransformer[Model: Storable, Record: PlainFields](
    TransformerMixin, TextEstimator[Model, Record], ABC
):
    """Documents in, one row per document out."""

    @abstractmethod
    def _fit(self, X: Documents, y: Any) -> tuple[Fit[Model, Record], TrainingRows]:
        """Learn from documents, without changing the estimator.

        The second result gives their rows from what has been read, so that `fit_transform` reads
        its input once.
        """

    @abstractmethod
    def _transform(self, X: Documents) -> Any:
        """The rows of documents that are on this machine."""

    @abstractmethod
    def _feature_names(self) -> Sequence[str] | np.ndarray: ...

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

    @with_shared_docs
    def fit(self, X: Documents, y: Any = None) -> Self:
        """Learn from documents, replacing any earlier fit.

        Parameters
        ----------
        $X
        $y

        $returns_self
        """
        with self._fitting():
            self._last_fit, _ = self._fit(X, y)
        return self

    @with_shared_docs
    def fit_transform(self, X: Documents, y: Any = None) -> Any:
        """Do the same as ``fit(X, y).transform(X)``, but read `X` only once.

        Parameters
        ----------
        $X
        $y

        $returns_rows
        """
        if is_spread(X):
            return self.fit(X, y).transform(X)
        with self._fitting():
            fit, training_rows = self._fit(X, y)
            rows = training_rows()
        self._last_fit = fit
        return rows

    @with_shared_docs
    def transform(self, X: Documents) -> Any:
        """Turn each document into one row.

        Parameters
        ----------
        $X

        $returns_rows
        """
        return self._transform_lazily(X) if is_spread(X) else self._transform(X)

    def _transform_lazily(self, X: Any) -> Any:
        transform = copy.copy(self)._transform  # it must not follow a later fit
        no_rows = transform([])
        return Partitions.of(X, transform).to_rows(no_rows)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the output columns.

        Parameters
        ----------
        input_features : array-like of str or None, default=None
            Ignored, because the input is text and has no columns.

        Returns
        -------
        ndarray of shape (n_features_out,)
            The term that each column stands for, or a numbered name such as "lsa0".
        """
        return np.array(printed(self._feature_names()), dtype=object)


def numbered_names(estimator: object, n_columns: int) -> list[str]:
    return [f"{type(estimator).__name__.lower()}{i}" for i in range(n_columns)]
