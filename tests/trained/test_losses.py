"""The three losses through the estimators: quality, probabilities, curves and stability."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax
from sklearn.base import clone

from skemb import CBOW, Doc2Vec, FastTextEmbedder, SkipGram, WordVectors
from tests.corpora import TOY, topic_purity, topical, zipfian

TEXTS = topical(900)[0]
MODELS = [
    SkipGram(),
    CBOW(),
    FastTextEmbedder(),
    FastTextEmbedder(architecture="cbow"),
    Doc2Vec(),
    Doc2Vec(architecture="dm"),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=str)
exact_losses = pytest.mark.parametrize("loss", ["hierarchical", "softmax"])


def small(model, **parameters):
    return clone(model).set_params(n_components=20, random_state=0, **parameters)


@every_model
@exact_losses
def test_topics_are_learned_and_make_a_text_likely(model, loss):
    model = small(model, loss=loss).fit(TEXTS)
    assert topic_purity(model.word_vectors_) > 0.9  # random vectors get 0.26
    assert model.loss_curve_[-1] < model.loss_curve_[0]
    texts = topical(960)[0][900:]
    words = np.random.default_rng(0).permutation(" ".join(texts).split())
    mixed = [" ".join(part) for part in np.array_split(words, len(texts))]
    scores = model.score_samples([*texts, *mixed, "", "unheard"])
    assert scores[:60].mean() > scores[60:120].mean()
    assert_array_equal(scores[120:], 0)
    assert_array_equal(pickle.loads(pickle.dumps(model)).score_samples(texts[5:7]), scores[5:7])


@pytest.mark.parametrize("Model", [SkipGram, CBOW, FastTextEmbedder])
def test_the_softmax_scores_are_the_textbooks(Model):
    model = small(Model(), loss="softmax", window=2, epochs=3).fit(TEXTS)
    ids = [model.vocabulary_[word] for word in TEXTS[0].split()]
    vectors, expected = model.word_vectors_.matrix[ids], 0
    for t, word in enumerate(ids):
        window = [u for u in range(len(ids)) if 0 < abs(u - t) <= 2]
        inputs = vectors[window].mean(axis=0, keepdims=True) if Model is CBOW else vectors[window]
        expected += log_softmax(inputs @ model.context_vectors_.T, axis=1)[:, word].sum()
    model.set_params(window=5)  # which only a new fit reads
    assert_allclose(model.score_samples(TEXTS[:1]), expected, rtol=1e-5)


@exact_losses
def test_the_probabilities_of_all_the_words_sum_to_one_as_the_vocabulary_grows(loss):
    model = small(SkipGram(), loss=loss, window=1, min_count=1, epochs=3).fit(TEXTS)
    for batch in (TOY, zipfian(20, 30, 300)):
        words = [*model.partial_fit(batch).vocabulary_]
        # If all the words have one vector, "y y" scores twice the log-probability of y.
        fit = model.__getstate__()
        matrix = model.word_vectors_.matrix[[0]].repeat(len(words), axis=0)
        alike = WordVectors(words, matrix, counts=model.word_counts_)
        lookup = fit["_fit"]["model"]["lookup"] | {"vectors": alike}
        fit["_fit"] = fit["_fit"] | {"model": fit["_fit"]["model"] | {"lookup": lookup}}
        twin = SkipGram()
        twin.__setstate__(fit)
        scores = twin.score_samples([[word, word] for word in words])
        assert np.exp(scores / 2).sum() == pytest.approx(1, rel=1e-4)


def test_negative_sampling_has_no_scores():
    model = SkipGram(epochs=1).fit(TOY)
    assert not hasattr(model, "score_samples")
    with pytest.raises(ValueError, match='fitted with loss="negative"'):
        model.set_params(loss="softmax").score_samples(TOY)
    with pytest.raises(ValueError, match="loss is 'softmax'"):
        model.partial_fit(TOY)


def test_the_softmax_states_its_limit():
    with pytest.raises(ValueError, match=r"at most 10,000 words; here there are 10,001"):
        CBOW(loss="softmax").fit([list(range(10_001))])


def test_a_tree_without_word_rows_takes_no_start():
    with pytest.raises(ValueError, match="no word has a vector"):
        Doc2Vec(loss="hierarchical", init=WordVectors(["cat"], np.ones((1, 100)))).fit(TOY)


@every_model
@exact_losses
def test_one_word_is_certain(model, loss):
    model = small(model, loss=loss, epochs=2).fit(["a a a"])
    assert_allclose(model.score_samples(["a a"]), 0, atol=1e-6)


def test_the_power_sets_how_often_a_word_is_noise():
    # The best score of a pair is log(its count / its count as noise), so the gap between a common
    # and a rare context is (1 - power) * log of their ratio.
    words = np.random.default_rng(0).choice(41, (2000, 10), p=np.array([9] * 20 + [1] * 21) / 201)
    for power in (-0.5, 0, 1):
        model = SkipGram(n_components=4, negative_power=power, subsample=None, epochs=10)
        model.set_params(random_state=0).fit(words.tolist())
        scores = (model.word_vectors_.matrix @ model.context_vectors_.T).mean(axis=0)
        gap = scores[:20].mean() - scores[20:].mean()
        assert gap == pytest.approx((1 - power) * np.log(9), abs=0.2)


@pytest.mark.parametrize("Model", [SkipGram, CBOW, FastTextEmbedder])
def test_the_loss_falls_on_documents_that_each_repeat_words_of_their_own(Model):
    """The loss that training meets on its way rises here, as the rate falls."""
    random = np.random.default_rng(0)
    texts = [random.choice(random.choice(500, 12), 400).astype(str).tolist() for _ in range(300)]
    curve = small(Model(), epochs=5).fit(texts).loss_curve_
    assert curve[-1] < min(curve[:-1])


def logs():
    random = np.random.default_rng(0)
    events = ["login", "logout", "timeout", "retry"]
    names = [f"com.example.service.event_{i:03d}" for i in range(300)]
    yield [
        random.choice(events, 10).repeat(random.integers(1, 30, 10)).tolist() for _ in range(130)
    ]
    yield random.choice(names, (200, 100)).tolist()
    yield [["a" * n for n in random.integers(1, 60, 100)] for _ in range(100)]


@every_model
@pytest.mark.parametrize(("loss", "n_jobs"), [("negative", 1), ("hierarchical", 4)])
def test_no_default_diverges_on_bursts_or_on_words_that_look_alike(model, loss, n_jobs):
    for texts in logs():
        model = small(model, loss=loss, n_jobs=n_jobs, epochs=15).fit(texts)
        if hasattr(model, "partial_fit"):
            model.partial_fit(texts[:50])
        for matrix in (model.word_vectors_.matrix, model.context_vectors_):
            assert np.linalg.norm(matrix, axis=1).max() < 40
