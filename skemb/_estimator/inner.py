"""Use an estimator, which may be anyone's, inside one of ours."""

import copy
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from sklearn import config_context, get_config
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator

from skemb._estimator.base import TextEstimator, last_fit


def unfrozen(model: Any) -> Any:
    return unfrozen(model.estimator) if isinstance(model, FrozenEstimator) else model


def plain_output() -> AbstractContextManager[Any]:
    """The user's `transform_output` is meant for our output, and not for what we use inside."""
    if get_config()["transform_output"] == "default":  # changing it takes microseconds
        return nullcontext()
    return config_context(transform_output="default")


class Held:
    """A fitted estimator that stays as it is now.

    The user gets to see `shown`, and may set its `device` or `n_jobs`. Should they train it,
    `original` takes over.
    """

    def __init__(self, estimator: Any) -> None:
        self._fits: list[tuple[TextEstimator[Any, Any], object]] = []
        self.shown = estimator
        self.original = snapshot(estimator, self._note_fit)

    def current(self) -> Any:
        is_unchanged = all(last_fit(ours) is fit for ours, fit in self._fits)
        return self.shown if is_unchanged else self.original

    def _note_fit(self, ours: TextEstimator[Any, Any]) -> None:
        self._fits.append((ours, last_fit(ours)))


def snapshot(value: Any, visit: Callable[[TextEstimator[Any, Any]], None] = lambda _: None) -> Any:
    """Copy an estimator and those inside it, but none of their arrays. `visit` sees skemb's.

    A fit replaces attributes, and so leaves such a copy alone.
    """
    if type(value) in (list, tuple):  # such as a pipeline's steps
        return type(value)(snapshot(item, visit) for item in value)
    if isinstance(value, TextEstimator):
        visit(value)
        return copy.copy(value)
    if not isinstance(value, BaseEstimator):
        return value
    twin = object.__new__(type(value))  # `copy` would run its pickling code, which may load files
    twin.__dict__.update({name: snapshot(item, visit) for name, item in vars(value).copy().items()})
    return twin
