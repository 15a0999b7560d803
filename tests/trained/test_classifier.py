from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.special import log_expit, log_softmax
from sklearn.model_selection import cross_val_score

from skemb import FastTextClassifier
from skemb._native.padding import padded_copy, padded_zeros
from skemb._native.rows import Rows
from skemb.trained._linear_bags import step_through
from tests.corpora import TOPICS, topical

TEXTS, LABELS = topical(300)
NEW_TEXTS, NEW_LABELS = topical(60, seed=1)


@pytest.mark.parametrize("truth", [[0, 1, 0], [1, 0, 1]], ids=["softmax", "one against all"])
def test_a_step_follows_the_gradient(truth):
    point = np.random.default_rng(0).normal(size=(7, 19)) / 2
    weights = np.array([[0.2, 0, 0.5, 0.3]])
    is_multilabel = sum(truth) > 1

    def loss(flat):
        scores = flat.reshape(7, 19)[4:] @ (weights[0] @ flat.reshape(7, 19)[:4])
        signs = 2 * np.array(truth) - 1
        return -log_expit(signs * scores).sum() if is_multilabel else -log_softmax(scores) @ truth

    matrices = padded_copy(point[:4]), padded_copy(point[4:])
    rows = Rows.of(sparse.csr_array(weights)), Rows.of(sparse.csr_array([truth]))
    found = step_through(
        *rows, np.array([0]), np.array([0.1]), *matrices, is_multilabel, padded_zeros(2, 19)
    )
    assert found == pytest.approx(loss(point), rel=1e-5)
    expected = point.ravel() - 0.1 * approx_fprime(point.ravel(), loss)
    assert_allclose(np.vstack(matrices)[:, :19].ravel(), expected, atol=1e-5)


@pytest.mark.parametrize(
    "options", [{}, {"weighting": "uniform"}, {"n_components": 2}, {"word_ngrams": 3}]
)
def test_topics_are_learned(options):
    model = FastTextClassifier(random_state=0, **options).fit(TEXTS, LABELS)
    probabilities = model.predict_proba(NEW_TEXTS)
    assert model.score(NEW_TEXTS, NEW_LABELS) == 1
    assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-5)
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], NEW_LABELS)


@pytest.mark.parametrize(
    "values", [[7, -1, 3], [True, False, False], [1.0, 2.0, 3.0], ["a b", "__label__c", ""]]
)
@pytest.mark.parametrize("form", [list, np.array, pd.Series, pd.Categorical, pd.DataFrame])
def test_any_label_type_comes_back_as_it_went_in(values, form):
    y = [values[list(TOPICS).index(label)] for label in LABELS]
    predicted = (
        FastTextClassifier(epochs=10, random_state=0).fit(TEXTS, form(y)).predict(TEXTS).tolist()
    )
    assert predicted == y
    assert type(predicted[0]) is type(y[0])


def test_two_classes_work_with_ranking_metrics():
    y = [label == "pets" for label in LABELS]
    assert (
        cross_val_score(FastTextClassifier(random_state=0), TEXTS, y, scoring="roc_auc").min()
        > 0.99
    )


def test_word_ngrams_see_order_and_character_ngrams_see_unknown_words():
    model = FastTextClassifier(word_ngrams=2, random_state=0).fit(
        ["dog bites man", "man bites dog"], [0, 1]
    )
    assert model.predict(["a dog bites", "the man bites"]).tolist() == [0, 1]
    model = FastTextClassifier(char_ngram_range=(3, 5), random_state=0).fit(TEXTS, LABELS)
    assert model.predict(["kittens", "cheeses", "enginne"]).tolist() == list(TOPICS)


@pytest.mark.parametrize("form", [np.array, list, sparse.csr_matrix, pd.DataFrame])
def test_several_labels_as_a_matrix(form):
    texts = [f"{a} {b}" for a, b in pairwise(TEXTS)] + TEXTS
    y = [
        [int(any(word in text.split() for word in words)) for words in TOPICS.values()]
        for text in texts
    ]
    model = FastTextClassifier(random_state=0).fit(texts, form(y))
    assert model.predict(["cat dog bread soup", "fuel road"]).tolist() == [[1, 1, 0], [0, 0, 1]]
    assert model.score(texts, form(y)) > 0.98


def test_several_labels_as_lists():
    y = [[label, "alive"] if label == "pets" else [label] for label in LABELS]
    model = FastTextClassifier(random_state=0).fit(TEXTS, y)
    assert model.predict(["cat dog", "fuel road"]) == [["alive", "pets"], ["cars"]]
    assert model.score(TEXTS, y) == 1


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "requires y"),
        (["a", None], "row 1 is missing"),
        ([1.0, np.nan], "row 1 is missing"),
        (["a", 1], "mixes"),
        ([0.5, 0.7], "continuous"),
        (["a", "a"], "only 1 class"),
        (["a", "b", "c"], "2 documents, but y has 3"),
        (np.array([[2, 0], [0, 1]]), "only 0 and 1"),
    ],
)
def test_bad_targets_are_named(y, message):
    with pytest.raises(ValueError, match=message):
        FastTextClassifier().fit(TEXTS[:2], y)
