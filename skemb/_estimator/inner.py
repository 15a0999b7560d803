"""Use an estimator, which may be anyone's, inside one of ours."""

import copy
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
    """A fitted estimator as it is now, whatever is done later to the one that was given.

    `shown` is the copy for the user, who may set its `device` or `n_jobs`. Should they train it,
    a second copy takes over.
    """

    def __init__(self, estimator: Any) -> None:
        ours: list[TextEstimator[Any, Any]] = []
        self.shown, self.original = _snapshot(estimator, ours), _snapshot(estimator, [])
        self._fits = [(own, last_fit(own)) for own in ours]

    def current(self) -> Any:
        is_unchanged = all(last_fit(own) is fit for own, fit in self._fits)
        return self.shown if is_unchanged else self.original


def _snapshot(value: Any, ours: list[TextEstimator[Any, Any]]) -> Any:
    """Copy an estimator and those inside it, but none of their arrays. Lists skemb's in `ours`.

    A fit replaces attributes, and so leaves such a copy alone.
    """
    if type(value) in (list, tuple):  # such as a pipeline's steps
        return type(value)(_snapshot(item, ours) for item in value)
    if not isinstance(value, BaseEstimator):
        return value
    twin = copy.copy(value)
    if isinstance(twin, TextEstimator):
        ours.append(twin)
    else:
        vars(twin).update({name: _snapshot(item, ours) for name, item in vars(twin).items()})
    return twin
