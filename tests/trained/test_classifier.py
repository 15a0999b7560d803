import pickle
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, train_test_split

from skemb import CosineRanker, FastTextClassifier
from skemb.exceptions import InputError
from tests.addresses import train_and_test
from tests.corpora import TOPICS, topical, zipfian
from tests.trained.calibration import calibration_error, mean_log_loss

TEXTS, LABELS = topical(300)
NEW_TEXTS, NEW_LABELS = topical(60, seed=1)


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


@pytest.mark.parametrize(("form", "cv"), [(set, 3), (list, KFold(3)), (tuple, KFold(3))])
def test_lists_of_labels_in_a_grid_search(form, cv):
    y = [form([label, "alive"] if label == "pets" else [label]) for label in LABELS]
    search = GridSearchCV(FastTextClassifier(random_state=0), {"word_ngrams": [1, 2]}, cv=cv)
    assert search.fit(TEXTS, y).best_score_ == 1
    assert search.predict(["cat dog fur"]) == [["alive", "pets"]]


@pytest.mark.parametrize(
    ("options", "word_ngrams", "char_ngram_range"),
    [
        ({}, 2, (4, 4)),
        ({"word_ngrams": 1}, 1, None),
        ({"char_ngram_range": None}, 2, None),
        ({"char_ngram_range": [2, 3]}, 2, (2, 3)),
        ({"max_features": 20}, 1, None),
    ],
)
def test_the_automatic_choices_are_reported(options, word_ngrams, char_ngram_range):
    model = FastTextClassifier(**options).fit(TEXTS, LABELS)
    assert (model.word_ngrams_, model.char_ngram_range_) == (word_ngrams, char_ngram_range)
    assert (model.n_components_, model.learning_rate_, model.n_epochs_) == (3, 0.05, 10)
    assert len(model.loss_curve_) == 10
    assert model.loss_curve_[-1] < model.loss_curve_[0] / 5


def test_a_large_corpus_gets_no_character_ngrams(monkeypatch):
    monkeypatch.setattr("skemb.trained.classifier._MOST_TOKENS_FOR_CHARACTERS", 1000)
    assert FastTextClassifier().fit(TEXTS, LABELS).char_ngram_range_ is None


def on_subjects(n_classes, n_each, seed):
    """Common words, and a few of the twenty that each class prefers and shares with others."""
    preferred = np.random.default_rng(0).integers(5 * n_classes, size=(n_classes, 20))
    random, y = np.random.default_rng(seed), np.arange(n_classes).repeat(n_each)
    words = preferred[y[:, None], random.integers(20, size=(len(y), 4))]
    common = zipfian(len(y), 20, seed=seed)
    return [f"{a} {' '.join(f's{i}' for i in b)}" for a, b in zip(common, words, strict=True)], y


@pytest.mark.parametrize("options", [{}, {"n_components": 16, "word_ngrams": 1}])
def test_a_thousand_classes_are_told_apart_better_than_by_the_nearest_neighbour(options):
    (texts, y), (new, truth) = on_subjects(1000, 8, seed=1), on_subjects(1000, 1, seed=2)
    nearest = y[CosineRanker().fit(texts).search(new, k=1).indices[:, 0]]
    model = FastTextClassifier(random_state=0, **options).fit(texts, y)
    assert model.score(new, truth) > max(0.8, np.mean(nearest == truth))
    assert calibration_error(model.predict_proba(new), truth) < 0.07
    assert len(pickle.dumps(model)) < 10e6  # a full table of the words alone would take 40 MB


def test_the_address_of_a_passage_is_found_better_than_by_the_nearest_neighbour():
    train, test = train_test_split(train_and_test()[0], random_state=0)
    found = CosineRanker().fit(train["text"]).search(test["text"], k=1).indices[:, 0]
    nearest = np.mean(train["address"].to_numpy()[found] == test["address"])
    model = FastTextClassifier(random_state=0).fit(train["text"], train["address"])
    assert model.score(test["text"], test["address"]) > nearest


def test_classes_that_differ_only_in_their_mix_of_common_words():
    random = np.random.default_rng(0)
    y = random.integers(1000, size=9000)
    texts = [f"a{c % 10} b{c // 10 % 10} c{c // 100} n{random.integers(9)}" for c in y]
    model = FastTextClassifier(random_state=0).fit(texts[:8000], y[:8000])
    assert model.score(texts[8000:], y[8000:]) > 0.95


def test_a_thousand_tags_are_predicted():
    random = np.random.default_rng(0)
    y = [random.choice(1000, 2, replace=False).tolist() for _ in range(8500)]
    texts = [f"word{a} word{b} {rest}" for (a, b), rest in zip(y, zipfian(8500, 20), strict=True)]
    model = FastTextClassifier(random_state=0).fit(texts[:8000], y[:8000])
    assert model.score(texts[8000:], y[8000:]) > 0.9


@pytest.mark.parametrize("weighting", ["idf", "uniform"])
@pytest.mark.parametrize("learning_rate", [0.005, 0.5, 1e9])
def test_no_rate_diverges(weighting, learning_rate):
    model = FastTextClassifier(weighting=weighting, learning_rate=learning_rate, random_state=0)
    model.fit([*TEXTS, "cat " * 10_000, "", "soup"], [*LABELS, "pets", "cars", "food"])
    assert model.score(NEW_TEXTS, NEW_LABELS) == 1


@pytest.mark.parametrize("options", [{}, {"weighting": "uniform"}, {"epochs": 50}])
@pytest.mark.parametrize("noise", [0.3, 1])
def test_probabilities_allow_for_labels_that_are_drawn_at_random(noise, options):
    random, (texts, labels) = np.random.default_rng(0), topical(3000)
    texts = [f"{a} {b}" for a, b in zip(texts, zipfian(3000, 5), strict=True)]
    y = np.unique(labels, return_inverse=True)[1]
    y = np.where(random.random(3000) < noise, random.integers(3, size=3000), y)
    model = FastTextClassifier(random_state=0, **options).fit(texts[:2000], y[:2000])
    probabilities = model.predict_proba(texts[2000:])
    chances = np.array([1 - 2 * noise / 3, noise / 3, noise / 3])
    assert mean_log_loss(probabilities, y[2000:]) < -chances @ np.log(chances) + 0.2
    assert calibration_error(probabilities, y[2000:]) < 0.11


def test_a_rare_tag_gets_its_share_of_the_probability():
    texts, y = zipfian(4000, 10), np.random.default_rng(0).random((4000, 2)) < [0.5, 0.03]
    model = FastTextClassifier(random_state=0).fit(texts[:3000], y[:3000])
    assert_allclose(model.predict_proba(texts[3000:]).mean(axis=0), [0.5, 0.03], rtol=0.4)


@pytest.mark.parametrize("n_documents", [2, 5, 16, 17, 40])
def test_one_document_for_each_class(n_documents):
    texts, y = [f"word{i} the" for i in range(n_documents)], np.arange(n_documents)
    model = FastTextClassifier(random_state=0).fit(texts, y)
    assert model.predict_proba(texts).diagonal().min() > 0.8


EXPLAINED = ["the cat and the kittens bark at the cat", "soup", "", "ǯǯǯ", "fuel and bread"]


@pytest.mark.parametrize(
    "options",
    [{}, {"word_ngrams": 1}, {"weighting": "uniform", "word_ngrams": 3}, {"n_buckets": 7}],
)
@pytest.mark.parametrize("y", [LABELS, [[label, "any"] for label in LABELS]], ids=["one", "two"])
def test_the_parts_of_an_explanation_add_up_to_the_score(options, y):
    model = FastTextClassifier(random_state=0, **options).fit(TEXTS, y)
    scores, classes = model.decision_function(EXPLAINED), model.classes_.tolist()
    assert [e.label for e in model.explain(EXPLAINED)] == [classes[i] for i in scores.argmax(1)]
    for k in (2, None):
        explanations = model.explain(iter(EXPLAINED), k=k, label="food")
        sums = [e.bias + sum(part for _, part in e.terms) + e.rest for e in explanations]
        assert_allclose(sums, scores[:, classes.index("food")], atol=1e-4)
        assert_allclose(sums, [e.score for e in explanations], atol=1e-6)
        assert all(len(e.terms) <= 2 if k else e.rest == 0 for e in explanations)


def test_an_explanation_names_runs_of_words_and_unknown_words():
    texts, y = ["not good", "good", "not bad", "bad"], [False, True, True, False]
    model = FastTextClassifier(random_state=0).fit(texts, y)
    [explanation] = model.explain(["Not good"])
    assert (explanation.label, explanation.terms[0][0]) == (False, "not good")
    assert explanation.score == pytest.approx(-model.decision_function(["Not good"])[0], abs=1e-5)
    [explanation] = FastTextClassifier(random_state=0).fit(TEXTS, LABELS).explain(["the kittens"])
    assert (explanation.label, explanation.terms[0][0]) == ("pets", "kittens")


def test_an_explanation_gives_ids_back_as_ids():
    model = FastTextClassifier(random_state=0).fit([[1, 2], [3, 2]], [0, 1])
    assert {term for term, _ in model.explain([[1, 2]], label=0)[0].terms} == {1, 2, "1 2"}
    assert model.explain([]) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k must be"),
        ({"label": "fish"}, "'fish' is no class"),
        ({"label": ["a"]}, "no c"),
    ],
)
def test_bad_requests_for_an_explanation_are_named(options, message):
    with pytest.raises(InputError, match=message):
        FastTextClassifier().fit(TEXTS[:3], LABELS[:3]).explain(["cat"], **options)
