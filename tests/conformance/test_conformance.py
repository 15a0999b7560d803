import inspect

import numpy as np
import pytest
from sklearn.base import BaseEstimator

import skemb
from tests.conformance import checks, input_checks, state_checks
from tests.conformance.estimators import FACTORIES, QUICK


@pytest.mark.parametrize("check", checks.CHECKS, ids=lambda check: check.__name__)
@pytest.mark.parametrize("name", FACTORIES)
def test_conformance(name, check):
    estimator = FACTORIES[name]()
    assert type(estimator).__name__ == name.split("-")[0]
    if not checks.applies(check, estimator):
        pytest.skip("gives no matrix")
    check(estimator)


def test_no_exported_estimator_is_left_out():
    members = [getattr(skemb, name) for name in skemb.__all__]
    exported = {cls for cls in members if inspect.isclass(cls) and issubclass(cls, BaseEstimator)}
    exported.remove(skemb.SearchPipeline)  # whose fit and parameters are scikit-learn's
    assert {cls.__name__ for cls in exported} == {name.split("-")[0] for name in FACTORIES}


class AlwaysRaises(skemb.CBOW):
    def fit(self, X, y=None):
        raise ValueError("broken")


class ReadsTwice(skemb.CBOW):
    def fit_transform(self, X, y=None):
        return self.fit(X).transform(X)


class LearnsFromTheBatch(skemb.CBOW):
    def transform(self, X):
        rows = super().transform(X)
        return rows - rows.mean(axis=0)


class Truncates(skemb.CBOW):
    def transform(self, X):
        return super().transform(text[:100_000] for text in X)


class Stringifies(skemb.CBOW):
    def fit(self, X, y=None):
        return super().fit([str(text) for text in X])


class GivesFloat64(skemb.CBOW):
    def transform(self, X):
        return super().transform(X).astype(np.float64)


class LearnsNothing(skemb.CBOW):
    def fit_transform(self, X, y=None):
        self.learning_rate = 1e-9
        return super().fit_transform(X)


class FollowsItsParameters(skemb.CBOW):
    def transform(self, X):
        return super().transform(X) * (self.lowercase is True)


class KeepsTheCorpus(skemb.CBOW):
    def fit(self, X, y=None):
        super().fit(X).documents_ = X
        return self


@pytest.mark.parametrize(
    ("broken", "check"),
    [
        (AlwaysRaises, checks.fit_returns_self_and_keeps_the_parameters),
        (ReadsTwice, input_checks.fit_transform_reads_once_and_equals_transform),
        (LearnsFromTheBatch, checks.a_row_does_not_depend_on_its_batch),
        (Truncates, checks.the_tail_of_a_long_document_counts),
        (Stringifies, input_checks.missing_documents_are_named),
        (GivesFloat64, checks.output_is_float32_with_named_columns),
        (LearnsNothing, checks.each_word_alone_tells_its_topic),
        (FollowsItsParameters, state_checks.parameters_take_effect_at_the_next_fit),
        (KeepsTheCorpus, checks.dropped_words_are_not_stored),
    ],
)
def test_the_suite_fails_on_a_broken_estimator(broken, check):
    with pytest.raises((AssertionError, ValueError, pytest.fail.Exception)):
        check(broken(**QUICK))
