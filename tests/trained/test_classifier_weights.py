"""The classifier's sample_weight, class_weight and init."""

import pickle

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import recall_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.class_weight import compute_sample_weight

from skemb import FastTextClassifier, Phrases, SkipGram, WordVectors
from skemb.exceptions import InputError
from tests.corpora import TOPICS, topical, zipfian

TEXTS, LABELS = topical(300)
NEW_TEXTS = topical(30, seed=1)[0]


def classifier(**options):
    return FastTextClassifier(random_state=0, **options)


@pytest.mark.parametrize("y", [LABELS, [[label, "any"] for label in LABELS]], ids=["one", "two"])
@pytest.mark.parametrize("options", [{}, {"min_count": 2, "weighting": "uniform"}])
def test_a_document_without_weight_is_as_good_as_absent(y, options):
    plain = classifier(**options).fit(TEXTS, y)
    texts, weights = ["zebra cat zebra"] * 50 + TEXTS, [0] * 50 + [7] * 300
    weighted = classifier(**options).fit(texts, y[1:51] + y, sample_weight=weights)
    assert weighted.vocabulary_ == plain.vocabulary_
    assert_array_equal(weighted.decision_function(NEW_TEXTS), plain.decision_function(NEW_TEXTS))


def test_a_class_without_weight_is_listed_and_never_predicted():
    by_class = classifier(class_weight={"pets": 0}).fit(TEXTS, LABELS)
    by_document = classifier().fit(TEXTS, LABELS, [label != "pets" for label in LABELS])
    for model in (by_class, by_document):
        assert model.classes_.tolist() == ["cars", "food", "pets"]
        assert "cat" not in model.vocabulary_
        assert not model.predict_proba(["cat dog", ""])[:, 2].any()


@pytest.mark.parametrize("y", [[0, 1, 0, 1], [[1, 0], [0, 1], [1, 0], [0, 1]]], ids=["one", "two"])
def test_weights_settle_a_contradiction_as_repeats_would(y):
    model = classifier().fit(["a", "a", "b", "b"] * 500, y * 500, [4, 1, 1, 4] * 500)
    assert_allclose(model.predict_proba(["a", "b"]), [[0.8, 0.2], [0.2, 0.8]], atol=0.1)


def test_weights_far_apart_do_not_diverge():
    weights = 10.0 ** np.random.default_rng(0).uniform(-300, 300, 300)
    model = classifier().fit(TEXTS, LABELS, weights)
    assert_allclose(model.predict_proba(NEW_TEXTS).sum(axis=1), 1, rtol=1e-5)


@pytest.mark.parametrize("class_weight", ["balanced", {"pets": 5, "food": 0.5}])
def test_class_weights_are_scikit_learns(class_weight):
    texts, y = TEXTS + TEXTS[::3], LABELS + LABELS[::3]
    by_class = classifier(class_weight=class_weight).fit(texts, y)
    by_document = classifier().fit(texts, y, compute_sample_weight(class_weight, y))
    assert_allclose(*(m.decision_function(NEW_TEXTS) for m in (by_class, by_document)), atol=1e-3)


@pytest.mark.parametrize("is_single", [True, False])
def test_balancing_finds_a_rare_class(is_single):
    random = np.random.default_rng(0)
    y = (random.random(6000) < 0.04).astype(int)
    hints = np.where(random.random(6000) < np.where(y, 0.9, 0.1), " hint", "")
    texts = np.char.add(zipfian(6000, 3, 20), hints).tolist()
    given = y if is_single else np.column_stack([y, np.ones_like(y)])
    recalls = []
    for class_weight in (None, "balanced"):
        model = classifier(class_weight=class_weight).fit(texts[:4000], given[:4000])
        predicted = model.predict(texts[4000:]).reshape(2000, -1)[:, 0]
        recalls.append(recall_score(y[4000:], predicted, average="macro"))
    assert recalls[0] < 0.65 < 0.8 < recalls[1]


def test_weights_are_routed_through_a_search_and_a_pipeline():
    weights = np.array([label != "pets" for label in LABELS], float)
    with sklearn.config_context(enable_metadata_routing=True):
        model = classifier().set_fit_request(sample_weight=True)
        model.set_score_request(sample_weight=True)
        search = GridSearchCV(make_pipeline(Phrases(), model), {}, cv=2, error_score="raise")
        search.fit(TEXTS, LABELS, sample_weight=weights)
    assert search.best_score_ == 1
    assert "pets" not in search.predict(TEXTS)


@pytest.mark.parametrize(
    ("sample_weight", "class_weight", "message"),
    [
        ([1, 1], None, r"3 documents, but sample_weight has the shape \(2,\)"),
        ([[1], [1], [1]], None, "shape"),
        (["a", "b", "c"], None, "one number"),
        ([1, -1, 1], None, "row 1 is -1"),
        ([1, 1, np.nan], None, "row 2 is nan"),
        ([0, 0, 0], None, "Every sample_weight is zero"),
        ([1, 0, 0], None, "fewer than 2 classes"),
        (None, {"pets": 0, "food": 0}, "fewer than 2 classes"),
        (None, {"pet": 2}, "names 'pet', which is not among"),
        (None, {"pets": -1}, "class_weight must be"),
        (None, "even", "class_weight must be"),
    ],
)
def test_bad_weights_are_named(sample_weight, class_weight, message):
    with pytest.raises(InputError, match=message):
        classifier(class_weight=class_weight).fit(TEXTS[:3], LABELS[:3], sample_weight)


def test_a_fold_may_lack_a_class_that_has_a_weight():
    model = classifier(class_weight={"pets": 1, "food": 2, "cars": 3}).fit(TEXTS[:2], LABELS[:2])
    assert model.classes_.tolist() == ["food", "pets"]


@pytest.fixture(scope="module")
def vectors():
    return SkipGram(n_components=8, epochs=20, random_state=0).fit(TEXTS).word_vectors_


@pytest.mark.parametrize("options", [{}, {"word_ngrams": 1}, {"weighting": "uniform"}])
def test_two_words_of_a_topic_teach_the_words_that_only_the_vectors_know(vectors, options):
    texts = [f"the {words[0]} {words[1]}" for words in TOPICS.values()]
    others = [word for words in TOPICS.values() for word in words[2:]], np.repeat([*TOPICS], 8)
    assert classifier(**options).fit(texts, [*TOPICS]).score(*others) < 0.5
    model = classifier(init=vectors, **options).fit(texts, [*TOPICS])
    assert model.score(*others) > 0.9
    assert pickle.loads(pickle.dumps(model)).score(*others) > 0.9
    [explanation] = model.explain(["the purr"])
    assert (explanation.label, explanation.terms[0][0]) == ("pets", "purr")
    assert explanation.score == pytest.approx(model.decision_function(["the purr"]).max(), abs=1e-5)


def test_the_vectors_are_left_as_they_were_and_their_words_obey_the_limit(vectors):
    before = vectors.matrix.copy()
    model = classifier(init=vectors, max_features=5).fit(["cat zebra", "soup"], [0, 1])
    assert list(model.vocabulary_) == ["cat", "soup", "zebra", *vectors.words[:2]]
    assert classifier(init=vectors).fit(TEXTS, LABELS).score(*topical(seed=1)) == 1
    assert_array_equal(vectors.matrix, before)


def test_pretrained_words_are_read_as_the_text_is():
    init = WordVectors(["Letters", "e-mail", "Soups", "bread"], [[1, 0], [1, 0], [0, 1], [0, 1]])
    model = classifier(init=init, stemmer="english").fit(["a letter", "some bread"], [0, 1])
    assert model.predict(["E-mail", "soup"]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("init", "message"),
    [
        (WordVectors(["chat"], [[1.0]]), "none of the documents' words"),
        (WordVectors(["cat"], sparse.csr_array([[1.0]])), "must be dense"),
        ("vectors.bin", "init must be"),
    ],
)
def test_bad_vectors_are_named(init, message):
    with pytest.raises(InputError, match=message):
        classifier(init=init).fit(TEXTS, LABELS)
