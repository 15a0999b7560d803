import _thread
import signal
import threading

import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator

from skemb import CBOW, CentroidDocEmbedder, FastTextEmbedder, SkipGram
from tests.corpora import TOY, topic_purity, topical, zipfian

pytestmark = pytest.mark.parametrize("Model", [SkipGram, CBOW, FastTextEmbedder])


@pytest.mark.parametrize("n_jobs", [None, 2, 8])
def test_many_epochs_keep_the_topics_and_lower_the_loss(Model, n_jobs):
    model = Model(n_components=20, n_jobs=n_jobs, random_state=0).fit(topical(3000)[0])
    assert topic_purity(model.word_vectors_) > 0.95  # random vectors get 0.26
    assert len(model.loss_curve_) == model.n_epochs_ == 100
    assert model.loss_curve_[-1] < model.loss_curve_[0] < 6 * np.log(2)


def test_threads_without_a_seed_keep_the_topics(Model):
    model = Model(n_components=20, epochs=30, n_jobs=4).fit(topical(3000)[0])
    assert topic_purity(model.word_vectors_) > 0.9


def test_transform_is_the_documented_pooling(Model):
    texts = topical()[0]
    model = Model(random_state=0).fit(texts)
    pooled = CentroidDocEmbedder(FrozenEstimator(model), tf="log", center=True, norm="l2")
    np.testing.assert_array_equal(model.transform(texts), pooled.fit_transform(texts))


def test_windows_do_not_cross_documents(Model):
    model = Model(n_components=10, random_state=0).fit(["a b", "c d"] * 500)
    scores = model.word_vectors_["b"] @ model.context_vectors_.T
    assert scores[model.vocabulary_["a"]] > 0
    assert scores[model.vocabulary_["c"]] < -3


def test_the_tail_of_a_long_document_is_trained(Model):
    text = zipfian(1, 40_000, 50)[0] + " x y" * 30
    model = Model(n_components=10, window=1, epochs=20, random_state=0).fit([text])
    scores = model.context_vectors_ @ model.word_vectors_["x"]
    assert model.word_vectors_.words[scores.argmax()] == "y"


@pytest.mark.parametrize("subsample", ["auto", None])
@pytest.mark.parametrize("window", [11, 50])
@pytest.mark.parametrize("n_others", [1, 300])
def test_repeated_tokens_do_not_diverge(Model, window, subsample, n_others):
    texts = zipfian(n_others, 100) + ["ax " * 5000, "ax max " * 2500] * 3
    model = Model(window=window, subsample=subsample, epochs=10, n_jobs=2, random_state=0).fit(
        texts
    )
    assert np.linalg.norm(model.word_vectors_.matrix, axis=1).max() < 30


def test_divergence_names_the_rate(Model):
    with pytest.raises(ValueError, match=r"learning_rate=50.*say to 10"):
        Model(learning_rate=50, random_state=0).fit(topical()[0])


def test_documents_without_contexts_are_explained(Model):
    with pytest.raises(ValueError, match=r'one-word documents.*\[\["king", "queen"\]\]'):
        Model().fit(["king", "queen"])
    with pytest.raises(ValueError, match="min_count=2"):
        Model(min_count=2).fit(["a b", "a c"])


def test_subsampling_that_leaves_almost_nothing_is_refused(Model):
    with pytest.raises(ValueError, match=r"subsample=1e-05 keeps about 0 of the 17 tokens"):
        Model(subsample=1e-5).fit(TOY)


def test_verbose_alone_shows_a_bar(Model, capsys):
    Model(epochs=2).fit(TOY)
    assert capsys.readouterr() == ("", "")
    Model(epochs=2, verbose=True).fit(TOY)
    bar = capsys.readouterr().err
    assert "100%" in bar
    assert "loss=" in bar


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_ctrl_c_ends_the_threads_and_keeps_the_old_fit(Model, n_jobs):
    texts = zipfian(500, 200)
    model = Model(epochs=1, n_jobs=n_jobs).fit(texts)
    before = model.word_vectors_
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    timer = threading.Timer(0.5, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        model.set_params(epochs=1_000_000).fit(texts)
    assert (model.word_vectors_, model.n_epochs_) == (before, 1)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("skemb")]
