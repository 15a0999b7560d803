import copy
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from skemb import CBOW, CentroidDocEmbedder, Doc2Vec, FastTextEmbedder, GloVe, SkipGram, WordVectors
from tests.corpora import TOPICS, TOY, topic_purity, topical

TEXTS, LABELS = topical(900)
incremental = pytest.mark.parametrize("Model", [SkipGram, CBOW, FastTextEmbedder])


@pytest.mark.parametrize("Model", [SkipGram, CBOW, FastTextEmbedder, GloVe, Doc2Vec])
def test_training_starts_from_init(Model):
    init = WordVectors(
        ["Cat", "dog", "DOG", "absent"], np.random.default_rng(0).normal(size=(4, 6))
    )
    model = Model(n_components=6, init=init, learning_rate=1e-9, epochs=1, random_state=0)
    assert clone(model).init is init
    assert_allclose(model.fit(TOY).word_vectors_[["cat", "dog"]], init.matrix[:2], atol=1e-4)
    with pytest.raises(ValueError, match="n_components=6"):
        Model(init=init).fit(TOY)
    with pytest.raises(ValueError, match="none of the documents' words"):
        model.fit(["le chat dort"])


@incremental
def test_counts_add_up_and_words_enter_when_common_enough(Model):
    model = Model(min_count=3, n_components=4).partial_fit(["a a a b b b c"])
    assert (list(model.vocabulary_), model.pending_counts_, model.n_epochs_) == (
        ["a", "b"],
        {"c": 1},
        1,
    )
    model.partial_fit(["c c c d"]).partial_fit(["e"])
    assert dict(zip(model.vocabulary_, model.word_counts_, strict=True)) == {"c": 4, "a": 3, "b": 3}
    assert list(model.vocabulary_) == ["c", "a", "b"]
    assert model.pending_counts_ == {"d": 1, "e": 1}
    assert len(model.loss_curve_) == 3
    assert not hasattr(model.fit(["a a a b"]), "pending_counts_")


@incremental
def test_max_features_never_drops_a_known_word(Model):
    model = Model(max_features=3, n_components=4).partial_fit(["a b"]).partial_fit(["c c c d d e"])
    assert list(model.vocabulary_) == ["c", "a", "b"]


def purity_of_cars(vectors):
    neighbours = (vectors.most_similar(word, k=5) for word in TOPICS["cars"])
    return np.mean([word in TOPICS["cars"] for near in neighbours for word, _ in near])


@incremental
def test_a_new_topic_is_learned_and_the_old_ones_are_kept(Model):
    old = [text for text, label in zip(TEXTS, LABELS, strict=True) if label != "cars"]
    model = Model(n_components=20, random_state=0).fit(old)
    before = model.word_vectors_
    snapshot = before.matrix.copy()
    idle = copy.copy(model).set_params(epochs=1, learning_rate=1e-9).partial_fit(TEXTS[2::3])
    model.set_params(epochs=20).partial_fit(TEXTS[2::3])
    assert topic_purity(model.word_vectors_) > 0.7  # which the old topics nearly reach alone
    assert purity_of_cars(idle.word_vectors_) < 0.45 < purity_of_cars(model.word_vectors_)
    assert np.array_equal(before.matrix, snapshot)
    for word in TOPICS["pets"]:
        assert before.most_similar(model.word_vectors_[word], k=1)[0][0] == word
    assert dict(zip(model.vocabulary_, model.word_counts_, strict=True)) == Counter(
        " ".join(TEXTS).split()
    )


@incremental
def test_the_mean_covers_every_batch(Model):
    model = Model(n_components=8, random_state=0).partial_fit(TEXTS[::3]).partial_fit(TEXTS[1::3])
    whole = CentroidDocEmbedder(FrozenEstimator(model), tf="log", center=True)
    assert_allclose(model.mean_, whole.fit(TEXTS[::3] + TEXTS[1::3]).mean_, atol=1e-6)


@incremental
def test_a_refused_batch_changes_nothing(Model):
    model = Model(n_components=4).partial_fit(TOY)
    before = model.word_vectors_, dict(model.pending_counts_)
    with pytest.raises(ValueError, match="n_components is 5"):
        model.set_params(n_components=5).partial_fit(TOY)
    assert (model.word_vectors_, model.pending_counts_) == before


@incremental
def test_a_batch_of_unknown_words_changes_no_row(Model):
    model = Model(n_components=8, min_count=2, random_state=0).fit([*TEXTS[:60], "kittens"])
    expected = model.transform(TEXTS)
    assert np.array_equal(model.partial_fit(["guten morgen"]).transform(TEXTS), expected)
    assert model.pending_counts_ == {"guten": 1, "morgen": 1}


@incremental
def test_a_batch_that_equals_the_mean_keeps_the_centring(Model):
    model = Model(n_components=8, random_state=0).partial_fit(["a a b", "a b b"])
    assert model.partial_fit(["a b"]).mean_.shape == (8,)


@incremental
def test_centring_starts_once_the_documents_differ(Model):
    model = Model(n_components=8, random_state=0).partial_fit(["a b"]).partial_fit(["a b"])
    assert model.mean_.shape == (0,)
    assert model.partial_fit(["a c"]).mean_.shape == (8,)


@incremental
def test_a_seed_starts_the_new_words_of_each_batch_apart(Model):
    def trained():
        model = Model(min_count=1, learning_rate=1e-9, random_state=0)
        return model.partial_fit(["a a b b zebra"]).partial_fit(["a b fruit"]).word_vectors_

    vectors = trained()
    assert abs(vectors.similarity("zebra", "fruit")) < 0.4
    assert np.array_equal(trained().matrix, vectors.matrix)


@incremental
@pytest.mark.parametrize(
    "change",
    [
        {"lowercase": False},
        {"strip_accents": True},
        {"stop_words": ["a"]},
        {"tokenizer": str.split},
    ],
)
def test_batches_must_be_read_alike(Model, change):
    with pytest.raises(ValueError, match=f"{next(iter(change))}.* changed since the last batch"):
        Model(n_components=4).fit(TOY).set_params(**change).partial_fit(TOY)
