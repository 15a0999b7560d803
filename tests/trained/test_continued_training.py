import copy
import pickle
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from skemb import CBOW, CentroidDocEmbedder, Doc2Vec, FastTextEmbedder, GloVe, SkipGram, WordVectors
from tests.corpora import TOPICS, TOY, topic_purity, topical, zipfian
from tests.peaks import peak_bytes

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
    idle = (copy.copy(model).set_params(learning_rate=1e-9, random_state=i) for i in range(5))
    by_chance = [purity_of_cars(twin.partial_fit(TEXTS[2::3]).word_vectors_) for twin in idle]
    model.set_params(epochs=20).partial_fit(TEXTS[2::3])
    assert topic_purity(model.word_vectors_) > 0.7  # which the old topics nearly reach alone
    assert np.mean(by_chance) < 0.45 < purity_of_cars(model.word_vectors_)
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


def streamed(model, texts, size):
    for start in range(0, len(texts), size):
        model.partial_fit(texts[start : start + size])
    return model


@incremental
@pytest.mark.parametrize("size", [2, 60])
def test_a_few_misleading_documents_count_by_their_share(Model, size):
    random = np.random.default_rng(0)
    mixed = random.choice(" ".join(TEXTS).split(), (60, 40)).tolist()
    model = Model(n_components=20, epochs=20, random_state=0).fit(TEXTS)
    before = model.word_vectors_
    after = streamed(model.set_params(epochs="auto"), mixed, size).word_vectors_[before.words]
    assert np.linalg.norm(after - before.matrix) < 0.05 * np.linalg.norm(before.matrix)


@incremental
@pytest.mark.parametrize("loss", ["negative", "hierarchical", "softmax"])
def test_a_stream_of_small_batches_learns_the_topics(Model, loss):
    model = streamed(Model(loss=loss, n_components=20, random_state=0), topical(6000)[0], 50)
    assert topic_purity(model.word_vectors_) > 0.9


@incremental
@pytest.mark.parametrize("loss", ["negative", "hierarchical"])
def test_reading_copying_or_storing_a_model_changes_no_later_batch(Model, loss):
    texts = zipfian(90, 30, 500)
    model = streamed(Model(loss=loss, n_components=8, random_state=0), texts[:50], 10)
    twin, read = copy.copy(model), copy.copy(model)
    expected = streamed(model, texts[50:], 10).transform(texts)
    halfway = read.transform(texts)  # put together after the original has gone on
    with pytest.raises(ValueError, match="diverged"):
        twin.set_params(learning_rate=1e4).partial_fit(texts)
    assert np.array_equal(twin.transform(texts), halfway)
    for other in (twin, read, pickle.loads(pickle.dumps(read))):
        streamed(other.set_params(learning_rate=model.learning_rate), texts[50:], 10)
        assert_allclose(other.transform(texts), expected, atol=1e-4)
        assert other.pending_counts_ == model.pending_counts_


@incremental
def test_a_call_takes_memory_for_its_batch_and_not_for_the_model(Model):
    texts = [[f"w{i}", f"w{i + 1}"] for i in range(40_000)]
    model = Model(epochs=1, min_count=1, random_state=0).fit(texts)
    model.partial_fit([["first", "call"]])
    assert peak_bytes(lambda: model.partial_fit([["w1", "w2", "new"]])) < 40_000 * 400 / 8
    assert "new" in model.vocabulary_
