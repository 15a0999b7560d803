"""Documents with very many unknown words, whose vectors are built block by block."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skemb import CentroidDocEmbedder, FastTextEmbedder
from skemb.vectors import _gathered
from tests.corpora import topical
from tests.peaks import peak_bytes

TEXTS = [f"{text} kitten{i} ǯ{i}" for i, text in enumerate(topical(300)[0])] + ["", "ǯǯ"]


@pytest.fixture(scope="module")
def model():
    return FastTextEmbedder(min_count=2, n_components=20, epochs=2, random_state=0).fit(TEXTS)


def shrink(monkeypatch):
    monkeypatch.setattr(_gathered, "_MOST_BUILT", 10)
    monkeypatch.setattr(_gathered, "_BLOCK_WORDS", 50)


def test_the_rows_have_the_same_bits(model, monkeypatch):
    expected, mean = model.transform(TEXTS), model.mean_
    shrink(monkeypatch)
    assert_array_equal(model.transform(TEXTS), expected)
    assert not model.transform([f"ǯ{i}" for i in range(99)]).any()
    again = FastTextEmbedder(**model.get_params())
    assert_array_equal(again.fit_transform(TEXTS), again.transform(TEXTS))
    assert_allclose(again.mean_, mean, atol=1e-7)
    assert np.isfinite(again.partial_fit(TEXTS).mean_).all()


@pytest.mark.parametrize("weighting", ["uniform", "idf", "sif"])
def test_every_pooling_learns_the_same(model, weighting, monkeypatch):
    embedder = CentroidDocEmbedder(model.word_vectors_, weighting=weighting, center=True, n_jobs=2)
    expected, coverage = embedder.fit_transform(TEXTS), embedder.coverage_
    shrink(monkeypatch)
    assert_allclose(embedder.fit_transform(TEXTS), expected, atol=1e-5)
    assert embedder.coverage_ == coverage


def test_a_fit_holds_no_vector_for_each_rare_word():
    texts = [f"user user{i} logged in" for i in range(100_000)]
    model = FastTextEmbedder(n_components=400, epochs=1)
    model.fit(texts[:100])
    assert peak_bytes(lambda: model.fit(texts)) < len(texts) * 400 * 4 / 2
