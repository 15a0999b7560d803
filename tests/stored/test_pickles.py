"""Pickles that earlier releases made must open, and go on as they did."""

import pickle

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, clone
from sklearn.utils import estimator_html_repr

import skemb
from tests.stored import cases

# The pickles hold some of scikit-learn's estimators too, which warn in any other version of it.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
PATHS = sorted(cases.PICKLES.glob("*/*.pickle"))


def stored(*prefixes):
    paths = [path for path in PATHS if path.name.startswith(prefixes or "")]
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}/{p.stem}")


@pytest.fixture
def model(path, monkeypatch):
    if path.stem.startswith(("ELMo", "BertEmbedder")):
        pytest.importorskip("torch")
        pytest.importorskip("transformers")
    if path.stem == "Pipeline" and sklearn.__version__.encode() not in path.read_bytes():
        pytest.skip("its classifier opens only in the scikit-learn that stored it")
    monkeypatch.chdir(path.parent)
    return pickle.loads(path.read_bytes())


def assert_as_stored(path, model):
    if path.stem.endswith("-unfitted"):  # a new fit follows today's rules for tokens
        assert model.get_params() == skemb.TfIdf(min_df=2).get_params()
        assert "strasse" in model.partial_fit(cases.TEXTS).vocabulary_
        return
    found = cases.observed(path.stem, model)
    with np.load(path.parent / "expected.npz") as arrays:
        keys = [key for key in arrays if key.split()[0] == path.stem]
        assert keys
        for key in keys:
            actual, expected = found[key.split()[1]], arrays[key]
            assert (actual.shape, actual.dtype.kind) == (expected.shape, expected.dtype.kind), key
            if expected.dtype.kind == "f":  # another CPU rounds in another way
                assert_allclose(actual, expected, rtol=1e-4, atol=1e-5, err_msg=key)
            else:
                assert_array_equal(actual, expected, err_msg=key)


def test_every_estimator_is_stored():
    classes = {name for name in skemb.__all__ if isinstance(getattr(skemb, name), type)}
    assert classes <= {path.stem for path in PATHS}


@stored()
def test_it_gives_the_rows_and_attributes_that_it_gave(path, model):
    assert_as_stored(path, model)


@stored()
def test_it_can_be_stored_again(path, model):
    assert_as_stored(path, pickle.loads(pickle.dumps(model)))


@stored()
def test_it_prints_and_clones(path, model):
    assert repr(model).startswith(type(model).__name__)
    if isinstance(model, BaseEstimator):
        assert type(model).__name__ in estimator_html_repr(model)
        assert clone(model).get_params().keys() == model.get_params().keys()


@stored("SkipGram", "CBOW", "FastTextEmbedder")
def test_a_word_model_goes_on_training(path, model):
    before, n_tokens = model.word_vectors_, model.word_counts_.sum()
    model.learning_rate = 1e-9  # so that training ends with the vectors that it starts from
    after = model.partial_fit(cases.BATCH).word_vectors_
    with np.load(path.parent / "expected.npz") as arrays:
        expected = arrays.get(f"{path.stem} idle", before.matrix)
    assert_allclose(after[before.words], expected, atol=1e-5)
    assert "zebra" in after
    assert model.word_counts_.sum() == n_tokens + len(" ".join(cases.BATCH).split())
    model.learning_rate = 0.1
    moved = model.partial_fit(cases.BATCH * 20).word_vectors_
    assert not np.allclose(moved["zebra"], after["zebra"], atol=1e-6)


@stored("TfIdf.", "TfIdf-char", "TfIdf-fixed", "TfIdf-split", "TfIdf-partial")
def test_tfidf_goes_on_counting(path, model):
    """In the tokens that it was fitted with, which its `transform` still gives."""
    texts = cases.TEXTS + cases.BATCH + cases.TEXTS
    before = set(model.vocabulary_)
    model.partial_fit(cases.BATCH).partial_fit(cases.TEXTS)
    frequencies = (model.transform(texts) != 0).sum(axis=0).A1
    idf = np.log((1 + len(texts)) / (1 + frequencies)) / np.log(model.log_base) + 1
    assert_allclose(model.idf_, idf, rtol=1e-6)
    assert before <= set(model.vocabulary_)
    assert set(clone(model).fit(cases.BATCH).vocabulary_) <= set(model.vocabulary_)
    assert not {"strasse", "😀", "3.14", "喜欢"} & (set(model.vocabulary_) - before)


@stored("SkipGram-subclass")
def test_a_subclass_keeps_its_own_attributes(path, model):
    assert (model.volume, model.shout_) == (3, "!!!")
