"""Floors on real text. Each test also shows that a fifth of the training misses its floor."""

import copy

import pytest
from sklearn.base import clone
from sklearn.model_selection import train_test_split

from skemb import (
    CBOW,
    Doc2Vec,
    ELMo,
    FastTextClassifier,
    FastTextEmbedder,
    GloVe,
    SkipGram,
    TextEmbedder,
)
from tests.addresses import halves_score, train_and_test


def whole_and_fifth(model, *data):
    whole = clone(model).set_params(random_state=0).fit(*data)
    return whole, clone(whole).set_params(epochs=round(whole.n_epochs_ / 5)).fit(*data)


@pytest.mark.parametrize(
    ("model", "floor"),
    [
        (SkipGram(), 0.14),
        (CBOW(), 0.11),
        (FastTextEmbedder(), 0.15),
        (FastTextEmbedder(architecture="cbow"), 0.035),
        (GloVe(), 0.092),
        (Doc2Vec(), 0.1),
        (Doc2Vec(architecture="dm"), 0.085),
        (SkipGram(n_jobs=2), 0.135),
        (SkipGram(n_jobs=8), 0.125),
        (CBOW(n_jobs=2), 0.1),
        (CBOW(n_jobs=8), 0.065),
        (FastTextEmbedder(n_jobs=8), 0.14),
        (Doc2Vec(n_jobs=8), 0.07),
    ],
    ids=repr,
)
def test_the_halves_of_a_passage_find_each_other(model, floor):
    train, test = train_and_test()
    whole, fifth = whole_and_fifth(model, train["text"])
    assert halves_score(fifth, test["text"]) < floor < halves_score(whole, test["text"])


@pytest.mark.parametrize(("weighting", "floor"), [("idf", 0.44), ("uniform", 0.41)])
def test_the_classifier_dates_a_passage_within_ten_addresses(weighting, floor):
    # Two epochs learn nearly all of it, so the weak model has a low rate instead.
    train, test = train_test_split(train_and_test()[0], random_state=0)
    whole = FastTextClassifier(weighting=weighting, random_state=0)
    weak = clone(whole).set_params(learning_rate=0.002)
    labelled, held_out = ((part["text"], part["address"] // 10) for part in (train, test))
    assert weak.fit(*labelled).score(*held_out) < floor < whole.fit(*labelled).score(*held_out)


@pytest.mark.parametrize(
    ("Model", "floor"), [(SkipGram, 0.145), (CBOW, 0.095), (FastTextEmbedder, 0.15)]
)
def test_partial_fit_learns_the_language_of_a_new_era(Model, floor):
    train, test = train_and_test()
    is_new, queries = train["era"] == "since 1970", test["text"][test["era"] == "since 1970"]
    old = Model(epochs=5, random_state=0).fit(train["text"][~is_new][::2])
    whole, fifth = (
        copy.copy(old).set_params(epochs=n).partial_fit(train["text"][is_new]) for n in (20, 4)
    )
    assert halves_score(fifth, queries) < floor < halves_score(whole, queries)


def test_text_embedder_matches_halves_better_than_skip_grams_floor():
    train, test = train_and_test()
    whole, fifth = (TextEmbedder(random_state=0).fit(train["text"][::n]) for n in (1, 5))
    assert halves_score(fifth, test["text"]) < 0.15 < halves_score(whole, test["text"])
    # With a letter missing from every long word, a passage still finds its clean self.
    clean = test["text"][:1000]
    misspelt = clean.str.replace(r"\b(\w{3})\w(\w)", r"\1\2", regex=True)
    found = (whole.transform(misspelt) @ whole.transform(clean).T).argmax(axis=1)
    assert (found == range(len(clean))).mean() > 0.9


def test_elmo_predicts_the_words_of_other_addresses():
    pytest.importorskip("torch")
    train, test = train_and_test()
    whole, fifth = whole_and_fifth(ELMo(n_components=32, epochs=5), train["text"][::8])
    assert whole.perplexity(test["text"][::20]) < 230 < fifth.perplexity(test["text"][::20])
