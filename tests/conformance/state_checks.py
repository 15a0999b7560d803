"""What every estimator must guarantee of its fitted state."""

import copy
import pickle
import re
from unittest import mock

import numpy as np
import pytest
import sklearn
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import estimator_html_repr

from skemb._estimator.base import FittedAttribute
from skemb._native.caching import derived
from skemb.exceptions import NewerVersionError
from tests.conformance.checks import (
    TEXTS,
    assert_same,
    check,
    fit,
    matrix_check,
    output,
    text_parameter,
)
from tests.corpora import topical

OTHER_TEXTS = [f"aardvark ant {text}" for text in topical(60, seed=1)[0]]


def fitted_attributes(estimator):
    cls = type(estimator)
    return [name for name in dir(cls) if isinstance(getattr(cls, name), FittedAttribute)]


def revived(estimator):
    """Nothing has been derived from its state yet."""
    return pickle.loads(pickle.dumps(estimator))


@check
def parameters_take_effect_at_the_next_fit(estimator):
    expected = output(fit(estimator), TEXTS)
    changed = revived(estimator)
    for name in set(changed.get_params(deep=False)) - {"n_jobs", "device"}:
        setattr(changed, name, "nonsense")
    assert_same(output(changed, TEXTS), expected)
    assert_same(output(revived(changed), TEXTS), expected)
    with pytest.raises(ValueError, match="must be"):
        fit(changed)


@check
def a_list_of_stop_words_is_not_followed_after_the_fit(estimator):
    if path := text_parameter(estimator, "stop_words"):
        fit(estimator.set_params(**{path: ["the"]}))
        expected = output(revived(estimator), TEXTS)
        estimator.get_params()[path].append("cat")
        assert_same(output(estimator, TEXTS), expected)


@check
def it_answers_from_the_old_fit_until_the_new_one_is_whole(estimator):
    def documents():
        yield from OTHER_TEXTS[:30]
        assert_same(output(estimator, TEXTS), old)
        yield from OTHER_TEXTS[30:]

    old = output(fit(estimator), TEXTS)
    for train in [lambda X: fit(estimator, X, 60), getattr(estimator, "partial_fit", None)]:
        if train is not None:
            fit(estimator)
            train(documents())
            assert_same(output(estimator, TEXTS), output(revived(estimator), TEXTS))


@check
def a_copy_keeps_the_fit_that_it_was_made_from(estimator):
    expected, twin = output(fit(estimator), TEXTS), copy.copy(estimator)
    fit(estimator, OTHER_TEXTS, 60)
    assert_same(output(twin, TEXTS), expected)


@check
def fitted_attributes_are_documented_and_read_only(estimator):
    names = fitted_attributes(estimator)
    assert names
    assert not any(hasattr(estimator, name) for name in names)
    fit(estimator)
    for name in names:
        assert re.search(rf"\b{name}\b", type(estimator).__doc__), name
        assert hasattr(estimator, name) or getattr(type(estimator), name)._is_optional
        with pytest.raises(AttributeError, match="read-only"):
            setattr(estimator, name, None)


@check
def changing_the_vocabulary_dict_changes_no_row(estimator):
    expected = output(fit(estimator), TEXTS)
    if hasattr(estimator, "vocabulary_"):
        changed = revived(estimator)
        changed.vocabulary_.update(dict.fromkeys(changed.vocabulary_, 10**9))
        assert_same(output(changed, TEXTS), expected)


@check
def showing_it_builds_and_loads_nothing(estimator):
    shown = revived(fit(estimator))
    with (
        mock.patch.object(derived, "__get__", side_effect=RuntimeError("derived")),
        mock.patch("importlib.util.find_spec", side_effect=RuntimeError("loaded")),
    ):
        assert type(shown).__name__ in estimator_html_repr(shown)
        assert "fit" in dir(shown)


@matrix_check
def the_global_output_setting_is_for_the_output_alone(estimator):
    expected = fit(clone(estimator)).transform(TEXTS)
    with sklearn.config_context(transform_output="pandas"):
        fit(estimator)
        if not sparse.issparse(expected):
            assert_same(estimator.transform(TEXTS).to_numpy(), expected)
    assert_same(output(estimator, TEXTS), output(fit(clone(estimator)), TEXTS))


@check
def a_parameter_that_a_pickle_lacks_takes_its_default(estimator):
    expected, state = output(fit(estimator), TEXTS), estimator.__getstate__()
    name = "device" if "device" in state else "n_jobs"
    del state[name]
    older = type(estimator).__new__(type(estimator))
    older.__setstate__(state)
    assert older.get_params()[name] == {"device": "cpu", "n_jobs": None}[name]
    assert_same(output(older, TEXTS), expected)


@check
def a_pickle_from_a_newer_release_is_refused(estimator):
    state = fit(estimator).__getstate__()
    state["_state_version"] += 1
    with pytest.raises(NewerVersionError, match="Upgrade skemb"):
        type(estimator).__new__(type(estimator)).__setstate__(state)


def with_one_array_cut(value):
    """Copies of nested state, in each of which one array or packed list lacks its second half."""
    if isinstance(value, np.ndarray):
        for axis in range(value.ndim):
            yield value.take(range(value.shape[axis] // 2), axis)
    elif isinstance(value, bytes):
        yield value[: len(value) // 2]
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from (value | {key: cut} for cut in with_one_array_cut(item))
    elif isinstance(value, tuple):
        for i, item in enumerate(value):
            yield from ((*value[:i], cut, *value[i + 1 :]) for cut in with_one_array_cut(item))


@check
def arrays_that_disagree_reach_no_kernel(estimator):
    """It bites where kernels check their bounds, as they do in the second test run of .ci/run."""
    if "device" in estimator.get_params():  # PyTorch checks shapes itself
        return
    for state in with_one_array_cut(fit(estimator).__getstate__()):
        damaged = type(estimator).__new__(type(estimator))
        try:
            damaged.__setstate__(state)
            output(damaged, TEXTS)
            getattr(damaged, "partial_fit", len)(OTHER_TEXTS)
        except (ValueError, IndexError) as error:
            assert str(error) != "index is out of bounds"  # noqa: PT017  # numba's message
