import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.frozen import FrozenEstimator

from skemb import LSA, CosineRanker, TfIdf
from skemb._native.rows import Rows
from skemb.counts import _svd
from skemb.counts._svd import truncated_svd
from tests.corpora import TOPICS, TOY, topic_purity, topical, zipfian
from tests.peaks import peak_bytes


@pytest.mark.parametrize("shape", [(300, 40), (40, 300), (200, 220), (5, 5)])
@pytest.mark.parametrize("decay", [0.9, 0.3])
def test_the_svd_equals_lapack(shape, decay):
    random = np.random.default_rng(0)
    u, _, vt = np.linalg.svd(random.normal(size=shape), full_matrices=False)
    expected = decay ** np.arange(min(shape))
    values, vectors = truncated_svd(
        Rows.of(sparse.csr_array(u * expected @ vt)), 5, ("a", "b"), random, 2
    )
    assert_allclose(values, expected[:5], rtol=1e-3)
    assert_allclose(abs(vectors.T @ vt[:5].T), np.eye(5), atol=1e-3)
    assert (vectors.max(axis=0) >= -vectors.min(axis=0)).all()


def test_it_equals_an_exact_truncated_svd():
    texts = zipfian(150, 40, 300)
    model, exact = LSA(n_components=6, center=False, norm=None), TruncatedSVD(6, algorithm="arpack")
    expected = exact.fit_transform(TfIdf().fit_transform(texts).astype(float))
    assert_allclose(abs(model.fit_transform(texts)), abs(expected), atol=2e-3)
    assert_allclose(model.singular_values_, exact.singular_values_, rtol=1e-4)
    assert_allclose(model.explained_variance_ratio_, exact.explained_variance_ratio_, rtol=1e-3)
    assert_allclose(model.word_vectors_.matrix, model.components_.T * model.singular_values_)


def test_the_output_is_centred_and_then_normalised():
    texts = topical()[0]
    rows = LSA(n_components=5, center=False, norm=None).fit_transform(texts)
    rows -= rows.mean(axis=0)
    expected = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    assert_allclose(LSA(n_components=5).fit_transform(texts), expected, atol=1e-5)


def test_signs_do_not_depend_on_the_seed():
    first, second = (LSA(n_components=4, random_state=seed).fit(topical()[0]) for seed in (1, 2))
    assert_allclose(first.components_, second.components_, atol=1e-3)


def test_topics_show_in_the_word_vectors_and_top_terms():
    model = LSA(n_components=3).fit(topical(300)[0])
    assert topic_purity(model.word_vectors_) > 0.95
    terms = {term for term, _ in model.top_terms(k=5)[1]}
    assert any(terms <= set(words) for words in TOPICS.values())


def test_the_width_is_never_cut_silently():
    assert LSA().fit(TOY).n_components_ == 3
    with pytest.raises(ValueError, match="largest possible value is 3"):
        LSA(n_components=10).fit(TOY)
    repeated = LSA(n_components=4).fit(TOY[:2] * 5)
    assert repeated.transform(TOY).shape == (3, 4)
    assert_allclose(repeated.singular_values_[2:], 0)


def test_paired_texts_retrieve_across_languages():
    english = zipfian(400, 15, 200)
    french = [text.replace("w", "m") for text in english]
    model = LSA().fit([f"{a} {b}" for a, b in zip(english[:350], french, strict=False)])
    ranker = CosineRanker(FrozenEstimator(model)).fit(french[350:])
    assert (ranker.search(english[350:], k=1).indices.ravel() == np.arange(50)).all()


def test_slabs_of_documents_equal_an_exact_truncated_svd(monkeypatch):
    monkeypatch.setattr(_svd, "_SLAB_ROWS", 1)
    texts = [*zipfian(500, 4, 60), *[""] * 130, *zipfian(100, 9, 60, seed=1)]
    model, exact = LSA(n_components=6, norm=None), TruncatedSVD(6, algorithm="arpack")
    projected = exact.fit_transform(TfIdf().fit_transform(texts).astype(float))
    has_terms = projected.any(axis=1)
    projected[has_terms] -= projected[has_terms].mean(axis=0)
    rows = model.fit_transform(texts)
    assert_allclose(abs(rows), abs(projected), atol=2e-3)
    assert_allclose(model.explained_variance_ratio_, exact.explained_variance_ratio_, rtol=1e-3)
    assert_array_equal(rows, model.transform(texts))
    assert_array_equal(rows, model.set_params(n_jobs=3).fit_transform(texts))


def test_only_identical_documents_are_left_uncentred():
    texts = ["red fox"] * 40_000
    assert not len(LSA().fit(texts).mean_)
    assert len(LSA().fit([*texts, "blue dog"]).mean_)


def test_a_fit_holds_no_vector_for_each_document():
    texts, model = zipfian(200_000, 3, 500), LSA()
    model.fit(texts[:1000])
    assert peak_bytes(lambda: model.fit(texts)) < len(texts) * 100 * 4 / 2
