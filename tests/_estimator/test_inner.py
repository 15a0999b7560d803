"""Estimators inside estimators."""

import pickle

import joblib
import numpy as np
import pytest
import sklearn
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer

from skemb import CBOW, LSA, BM25Ranker, CentroidDocEmbedder, CosineRanker, Phrases, SkipGram, TfIdf
from skemb.evaluation import RankingScorer
from skemb.exceptions import ShapeError
from tests.corpora import topical, zipfian

TEXTS = topical(30)[0]
OTHER_TEXTS = [text.replace("cat", "aardvark") for text in TEXTS[::-1]]  # with as many words
MORE_WORDS = [" ".join(f"a{i}" for i in range(5000))]


@pytest.mark.parametrize("Wrapper", [CosineRanker, CentroidDocEmbedder])
def test_training_a_frozen_model_further_changes_no_wrapper(Wrapper):
    model = SkipGram(n_components=8, epochs=2, random_state=0).fit(TEXTS)
    wrapper = Wrapper(FrozenEstimator(model)).fit(TEXTS)
    expected = pickle.loads(pickle.dumps(wrapper)).transform(TEXTS)
    model.partial_fit(OTHER_TEXTS + MORE_WORDS)
    assert_array_equal(wrapper.transform(TEXTS), expected)
    assert_array_equal(pickle.loads(pickle.dumps(wrapper)).transform(TEXTS), expected)


@pytest.mark.parametrize("documents", [OTHER_TEXTS, MORE_WORDS])
@pytest.mark.parametrize(
    "make",
    [TfIdf, TfidfVectorizer, lambda: make_pipeline(Phrases(), TfIdf(), Normalizer())],
)
def test_refitting_a_frozen_vectorizer_changes_no_ranker(make, documents):
    vectorizer = make().fit(TEXTS)
    ranker = CosineRanker(FrozenEstimator(vectorizer)).fit(TEXTS)
    expected = ranker.transform(TEXTS)
    vectorizer.fit(documents)
    assert_array_equal(ranker.transform(TEXTS), expected)


def test_training_a_rankers_own_vectorizer_changes_no_score():
    ranker = CosineRanker().fit(TEXTS)
    expected = ranker.transform(TEXTS)
    ranker.vectorizer_.partial_fit(MORE_WORDS)
    assert_array_equal(ranker.transform(TEXTS), expected)
    assert_array_equal(pickle.loads(pickle.dumps(ranker)).transform(TEXTS), expected)


def test_the_threads_of_a_rankers_vectorizer_can_still_be_set():
    ranker = CosineRanker(LSA()).fit(TEXTS)
    ranker.vectorizer_.set_params(n_jobs="many")
    with pytest.raises(ValueError, match="n_jobs must be"):
        ranker.search(zipfian(1000, 200))


def test_a_frozen_vectorizer_is_stored_once(tmp_path):
    vectorizer = LSA(n_components=30).fit(zipfian(300, 100))
    ranker = CosineRanker(FrozenEstimator(vectorizer)).fit(TEXTS)
    for name, model in {"alone": vectorizer, "inside": ranker}.items():
        joblib.dump(model, tmp_path / name)
    assert (tmp_path / "inside").stat().st_size < 1.1 * (tmp_path / "alone").stat().st_size


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
def test_a_vectorizer_whose_width_changes_is_refused(kind):
    ranker = CosineRanker(FunctionTransformer(lambda X: kind(np.ones((len(X), 9 * len(X))))))
    with pytest.raises(ShapeError, match=r"gives 27 columns.*indexed with 18"):
        ranker.fit(["a", "b"]).search(["a", "b", "c"])


def test_the_output_of_a_users_subclass_is_neither_trusted_nor_changed():
    class Columns(TfIdf):
        def transform(self, X):
            Columns.last = super().transform(X).astype(float).tocsc() * 3
            return Columns.last

    expected = CosineRanker().fit(TEXTS).transform(TEXTS[:2])
    assert CosineRanker(Columns()).fit(TEXTS).transform(TEXTS[:2]) == pytest.approx(
        expected, abs=1e-6
    )
    assert Columns.last.power(2).sum() == pytest.approx(18)


def test_a_subclasses_fit_is_called():
    class WithoutCats(CBOW):
        def fit(self, X, y=None):
            return super().fit([text.replace("cat", "") for text in X])

    embedder = CentroidDocEmbedder(WithoutCats(n_components=4)).fit(iter(TEXTS))
    assert "cat" not in embedder.word_vectors_
    assert 0.9 < embedder.coverage_ < 1


def test_the_global_output_setting_spares_the_steps_before_a_ranker():
    pipeline = make_pipeline(FunctionTransformer(list), BM25Ranker()).fit(["red fox", "blue dog"])
    with sklearn.config_context(transform_output="pandas"):
        assert RankingScorer(["dog"], [[1]])(pipeline) == 1
