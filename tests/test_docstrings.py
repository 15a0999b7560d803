"""The public docstrings describe everything that exists, and nothing else."""

import inspect
import re

import pytest
from sklearn.base import BaseEstimator

import skemb
from skemb import evaluation, exceptions, plot, results

EXPORTED = {
    name: member
    for module in (skemb, evaluation, exceptions, plot, results)
    for name in module.__all__
    if callable(member := getattr(module, name))
}
CLASSES = {name: member for name, member in EXPORTED.items() if inspect.isclass(member)}
ESTIMATORS = {name: cls for name, cls in CLASSES.items() if issubclass(cls, BaseEstimator)}


def is_ours(member):
    return (getattr(member, "__module__", None) or "").startswith("skemb.")


def own_names(cls):
    return {name for base in cls.__mro__ if is_ours(base) for name in vars(base)}


METHODS = {
    f"{owner}.{name}": member
    for owner, cls in CLASSES.items()
    for name in sorted(own_names(cls))
    if name == "__call__" or not name.startswith("_")
    if inspect.isroutine(member := getattr(cls, name)) and callable(member) and is_ours(member)
}
# The other classes are named tuples, and errors that take only a message.
CALLABLES = METHODS | {
    name: member
    for name, member in EXPORTED.items()
    if name not in CLASSES or inspect.isfunction(member.__init__)
}


def entries(docstring, heading):
    """The (name, description) pairs of one section. An entry may list several names."""
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.cleandoc(docstring), flags=re.MULTILINE)
    section = dict(zip(parts[1::2], parts[2::2], strict=True)).get(heading, "")
    found = []
    for head, below in re.findall(r"^(\S.*)((?:\n +.*)*)", section, flags=re.MULTILINE):
        names, _, beside = head.partition(" : ")
        description = beside + below if heading == "See Also" else below
        found += [(name.lstrip("*"), description.strip()) for name in names.split(", ")]
    return found


def assert_described(docstring, heading, names):
    found = entries(docstring, heading)
    assert sorted(name for name, _ in found) == sorted(names)
    assert [name for name, description in found if not description.endswith(".")] == []


@pytest.mark.parametrize("name", CALLABLES)
def test_every_parameter_is_described(name):
    member = CALLABLES[name]
    parameters = inspect.signature(member).parameters.keys() - {"self"}
    assert_described(member.__doc__, "Parameters", parameters)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_fitted_attribute_is_described(name):
    cls = ESTIMATORS[name]
    fitted = [one for one in own_names(cls) if one.endswith("_") and not one.startswith("_")]
    assert fitted
    assert_described(cls.__doc__, "Attributes", fitted)


@pytest.mark.parametrize("name", results.__all__)
def test_every_field_of_a_result_is_described(name):
    assert_described(CLASSES[name].__doc__, "Attributes", CLASSES[name]._fields)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_estimator_points_to_others(name):
    assert entries(ESTIMATORS[name].__doc__, "See Also")


def test_see_also_names_what_exists():
    for name, member in EXPORTED.items():
        for other, description in entries(member.__doc__, "See Also"):
            assert other in EXPORTED.keys() - {name}, name
            assert description, name


def test_no_placeholder_is_left():
    assert [name for name, member in (EXPORTED | METHODS).items() if "$" in member.__doc__] == []


def test_inherited_and_wrapped_methods_are_checked():
    expected = {"CBOW.transform", "CBOW.score_samples", "BM25Ranker.find", "WordVectors.load"}
    assert expected <= METHODS.keys()


@pytest.mark.parametrize(
    "section",
    [
        "a : int\n    One.",
        "a : int\nb : int\n    Two.",
        "a, b, c : int\n    Three.",
        "a, b, b : int\n    Three.",
    ],
    ids=["missing", "undescribed", "unknown", "repeated"],
)
def test_the_check_finds_a_wrong_entry(section):
    with pytest.raises(AssertionError):
        assert_described(f"Summary.\n\nParameters\n----------\n{section}", "Parameters", ["a", "b"])
