"""What every skemb estimator has in common: parameters, one fit, and its stored state."""

import copy
import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from operator import attrgetter
from typing import Any, ClassVar, Self, overload

from sklearn.base import BaseEstimator
from sklearn.callback import CallbackContext
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from skemb._estimator.fit import Fit, PlainFields, State, Storable
from skemb._migrations import VERSION, VERSION_KEY, upgraded
from skemb._native.jit import restore_interrupt
from skemb._parameters import RULES, Rule


class TextEstimator[Model: Storable, Record: PlainFields](BaseEstimator):
    """A fit builds a new `Fit` aside, and takes it up in one assignment at its end.

    A fit that fails therefore changes nothing, and other threads see the old fit or the new.
    """

    _rules: ClassVar[Mapping[str, Rule]] = {}  # where a class differs from the shared rules
    _fit_types: ClassVar[tuple[type[Storable], type]]  # its Model and Record, to restore them
    _last_fit: Fit[Model, Record] | None = None

    @property
    def _current_fit(self) -> Fit[Model, Record]:
        """Read it once in each call."""
        if (fit := self._last_fit) is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return fit

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """Checks the parameters, and lets Ctrl-C come out of a kernel as itself."""
        check_parameters(self)
        try:
            yield
        except SystemError as error:
            restore_interrupt(error)
            raise

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return self._last_fit is not None

    def __dir__(self) -> list[str]:
        """Leaves out what is costly to read, since the HTML repr reads all that is listed."""
        members = ((name, getattr(type(self), name, None)) for name in object.__dir__(self))
        cheap = (name for name, member in members if not getattr(member, "is_costly", False))
        return [name for name in cheap if hasattr(self, name)]

    def __copy__(self) -> Self:
        """The copy shares the fit, and a later fit of either leaves the other as it is."""
        twin = type(self).__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def __getstate__(self) -> State:
        attributes = self.__dict__.copy().items()  # while a fit runs, its context is among them
        state = {name: item for name, item in attributes if not isinstance(item, CallbackContext)}
        fit = state.pop("_last_fit", None)
        state["_fit"] = None if fit is None else fit.state
        state[VERSION_KEY] = VERSION
        return state

    def __setstate__(self, state: State) -> None:
        cls: type = type(self)
        state = defaults_of(cls) | upgraded(state, _own_class(cls).__name__)
        fit = state.pop("_fit")
        state.pop(VERSION_KEY, None)
        self.__dict__.update(state)
        if fit is not None:
            model, record = self._fit_types
            self._last_fit = Fit(model.restore(fit["model"]), record(**fit["record"]))  # type: ignore[arg-type]


class FittedAttribute[Value]:
    """A public, read-only name for the part of the last fit at a path such as "record.losses".

    `is_optional` is for a part that only some fits have, and `is_costly` for one that is built
    when it is first read.
    """

    def __init__(self, path: str, *, is_optional: bool = False, is_costly: bool = False) -> None:
        self._read = attrgetter(path)
        self._is_optional = is_optional
        self.is_costly = is_costly
        self.__doc__ = None  # the estimator's docstring describes it

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, estimator: None, owner: type) -> Self: ...

    @overload
    def __get__(self, estimator: TextEstimator[Any, Any], owner: type) -> Value: ...

    def __get__(self, estimator: TextEstimator[Any, Any] | None, owner: type) -> Self | Value:
        if estimator is None:
            return self
        fit = estimator._current_fit
        try:
            value = self._read(fit)
        except AttributeError:
            if not self._is_optional:
                raise
            value = None
        if value is None and self._is_optional:
            raise AttributeError(f"This fit of {owner.__name__} has no {self._name}.")
        return value

    def __set__(self, estimator: object, value: object) -> None:
        raise AttributeError(
            f"{self._name} is read-only, since the rest of the fit depends on it. Fit again; or, "
            "to pool word vectors of your own, pass them to CentroidDocEmbedder."
        )


def check_parameters(estimator: TextEstimator[Any, Any]) -> None:
    cls: type = type(estimator)
    for name in _parameter_names(_own_class(cls)):
        rule = estimator._rules.get(name) or RULES[name]
        rule.check(cls.__name__, name, getattr(estimator, name))


def with_fit[Estimator: TextEstimator[Any, Any]](
    estimator: Estimator, fit: Fit[Any, Any] | None
) -> Estimator:
    """A copy that has this fit, or none."""
    twin = copy.copy(estimator)
    twin._last_fit = fit
    return twin


def fit_of[Model: Storable, Record: PlainFields](
    estimator: TextEstimator[Model, Record],
) -> Fit[Model, Record]:
    """For an estimator that holds another one."""
    return estimator._current_fit


def last_fit[Model: Storable, Record: PlainFields](
    estimator: TextEstimator[Model, Record],
) -> Fit[Model, Record] | None:
    """The same, or None before a fit."""
    return estimator._last_fit


def is_own(cls: type) -> bool:
    """Whether a class is skemb's, and not a user's subclass."""
    return cls.__module__.startswith("skemb.")


@lru_cache(maxsize=256)
def _own_class(cls: type) -> type:
    return next(filter(is_own, cls.__mro__))


@lru_cache(maxsize=256)
def _parameter_names(cls: type) -> list[str]:
    return list(inspect.signature(cls).parameters)


@lru_cache(maxsize=256)
def defaults_of(cls: type) -> dict[str, Any]:
    """Of the parameters of a class and of its bases."""
    return {
        name: parameter.default
        for base in reversed(cls.__mro__)
        if issubclass(base, TextEstimator) and "__init__" in vars(base)
        for name, parameter in inspect.signature(base).parameters.items()
        if parameter.default is not parameter.empty
    }
