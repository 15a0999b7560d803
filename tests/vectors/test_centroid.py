from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator

from skemb import CBOW, CentroidDocEmbedder, WordVectors
from tests.corpora import TOY, zipfian

WORDS = [f"w{i}" for i in range(60)] + ["unseen"]
MATRIX = np.random.default_rng(0).normal(1, 1, size=(61, 19))
VECTORS = WordVectors(WORDS, MATRIX)
TRAIN = [*zipfian(40, 30, 80), "", "zzz"]
TEST = [*zipfian(5, 300, 80, seed=1), "unseen w3", "", "zzz"]


def plain_centroids(tf, weighting, center, norm):
    tokens = " ".join(TRAIN).split()

    def pool(text):
        counts = Counter(word for word in text.split() if word in WORDS)
        if not counts:
            return np.zeros(19)
        n = np.array(list(counts.values()))
        frequencies = {"raw": n, "log": 1 + np.log(n), "binary": n > 0}[tf]
        df = np.array([sum(word in other.split() for other in TRAIN) for word in counts])
        share = np.array([tokens.count(word) / len(tokens) for word in counts])
        idf = np.log((1 + len(TRAIN)) / (1 + df)) + 1
        weights = frequencies * {"uniform": 1, "idf": idf, "sif": 1e-3 / (1e-3 + share)}[weighting]
        divisor = frequencies.sum() if weighting == "sif" else weights.sum()
        return weights @ MATRIX[[WORDS.index(word) for word in counts]] / divisor

    train, test = np.array([pool(t) for t in TRAIN[:-2]]), np.array([pool(t) for t in TEST[:-2]])
    if weighting == "sif":
        top = np.linalg.svd(train)[2][0]
        train, test = (rows - np.outer(rows @ top, top) for rows in (train, test))
    test -= center * train.mean(axis=0)
    if norm:
        test /= np.linalg.norm(test, int(norm[1]), axis=1, keepdims=True)
    return np.vstack([test, np.zeros((2, 19))])


@pytest.mark.parametrize(("center", "norm"), [(False, None), (True, "l2"), (True, "l1")])
@pytest.mark.parametrize("weighting", ["uniform", "idf", "sif"])
@pytest.mark.parametrize("tf", ["raw", "log", "binary"])
def test_every_weighting_equals_plain_numpy(tf, weighting, center, norm):
    embedder = CentroidDocEmbedder(VECTORS, tf=tf, weighting=weighting, center=center, norm=norm)
    expected = plain_centroids(tf, weighting, center, norm)
    assert_allclose(embedder.fit(TRAIN).transform(TEST), expected, atol=1e-5)


def test_sparse_vectors_give_sparse_rows():
    vectors = WordVectors(WORDS, sparse.csr_array(MATRIX))
    embedder = CentroidDocEmbedder(vectors, weighting="idf", norm="l2").fit(TRAIN)
    expected = plain_centroids("raw", "idf", False, "l2")
    assert_allclose(embedder.transform(TEST).toarray(), expected, atol=1e-5)
    with pytest.raises(ValueError, match="center=False"):
        embedder.set_params(center=True).fit(TRAIN)


def test_coverage():
    assert CentroidDocEmbedder(VECTORS).fit(["w1 w2 w1 zzz"]).coverage_ == 0.75
    assert CentroidDocEmbedder(CBOW(min_count=2)).fit(["a a b b c"]).coverage_ == 0.8
    with pytest.raises(ValueError, match=r"Coverage is 0.*'zzz'.*'w0'"):
        CentroidDocEmbedder(VECTORS).fit(["zzz"])


def test_cased_vectors_lose_no_word_by_default():
    vectors = WordVectors(["Apple", "apple", "Paris", "the"], np.eye(4))
    texts = ["Apple", "apple", "APPLE", "Paris", "The"]
    assert_array_equal(
        CentroidDocEmbedder(vectors).fit_transform(texts), np.eye(4)[[0, 1, 1, 2, 3]]
    )
    lowered = CentroidDocEmbedder(vectors, lowercase=True).fit_transform(texts)
    assert_array_equal(lowered, np.eye(4)[[1, 1, 1, 2, 3]])


def test_an_estimator_is_cloned_and_a_frozen_one_is_reused():
    model = CBOW(n_components=4, lowercase=False, random_state=0)
    embedder = CentroidDocEmbedder(model).fit(TOY)
    assert not hasattr(model, "word_vectors_")
    assert_array_equal(embedder.word_vectors_.matrix, model.fit(TOY).word_vectors_.matrix)
    assert not embedder.transform(["CAT"]).any()
    with pytest.warns(UserWarning, match="FrozenEstimator"):
        embedder.fit(TOY)
    frozen = clone(CentroidDocEmbedder(FrozenEstimator(model))).fit(["the cat"])
    assert frozen.word_vectors_ is model.word_vectors_
    with pytest.raises(NotFittedError):
        CentroidDocEmbedder(FrozenEstimator(CBOW())).fit(TOY)


def test_text_options_beside_an_estimator_are_not_silently_ignored():
    with pytest.warns(UserWarning, match="Set them on the CBOW"):
        CentroidDocEmbedder(CBOW(), stop_words="english").fit(TOY)


@pytest.mark.parametrize("width", [1, 7, 8, 15, 16, 17, 64, 65, 127, 128, 129, 300])
def test_the_plain_mean_is_right_at_any_width(width):
    matrix = np.random.default_rng(0).normal(size=(3, width))
    rows = CentroidDocEmbedder(WordVectors(["a", "b", "c"], matrix)).fit_transform(["c a c", "b"])
    assert_allclose(rows, [matrix[[2, 0, 2]].mean(axis=0), matrix[1]], atol=1e-6)
