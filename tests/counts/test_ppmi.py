import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.preprocessing import normalize

from skemb import PPMIVectorizer, ppmi
from skemb._text.corpus import Corpus
from skemb.counts import _cooccurrence as cooccurrence
from tests.corpora import TOY, topic_purity, topical, zipfian

COUNTS = np.array(
    [[2, 8, 9, 442, 25], [0, 0, 1, 60, 19], [1670, 1683, 85, 5, 4], [3325, 3982, 378, 5, 13]]
)


def test_the_worked_table():
    expected = [
        [0, 0, 0, 4.38, 3.30],
        [0, 0, 0, 4.10, 5.51],
        [0.18, 0.01, 0, 0, 0],
        [0.02, 0.09, 0.28, 0, 0],
    ]
    assert_allclose(ppmi(COUNTS), expected, atol=0.005)
    scores = ppmi(sparse.coo_array(COUNTS))
    assert_allclose(scores.toarray(), expected, atol=0.005)
    assert scores.nnz == 9


@pytest.mark.parametrize(("power", "laplace", "shift"), [(0.75, 0, 1), (1, 2, 1), (0.5, 30, 3)])
def test_smoothing_and_shift_equal_plain_numpy(power, laplace, shift):
    table = COUNTS + laplace + 1e-300
    contexts = table.sum(axis=0) ** power
    pmi = np.log2(table / table.sum(axis=1, keepdims=True) / (contexts / contexts.sum()) / shift)
    scores = ppmi(COUNTS, context_power=power, laplace=laplace, shift=shift)
    assert_allclose(scores, np.maximum(pmi, 0) * (COUNTS > 0), atol=1e-5)


def test_bad_tables_are_refused_and_empty_rows_are_not():
    for table in ([[1, -1]], [[np.nan]], [1, 2]):
        with pytest.raises(ValueError, match="two-dimensional"):
            ppmi(table)
    assert_array_equal(ppmi([[0, 0, 0], [1, 0, 0], [0, 0, 1]]), [[0, 0, 0], [1, 0, 0], [0, 0, 1]])


@given(
    st.lists(
        st.lists(st.sampled_from([0, 1, 2, 63, 64, 599]), max_size=12), min_size=1, max_size=6
    ),
    st.integers(1, 13),
    st.booleans(),
    st.sampled_from([1, 64, 600]),
    st.sampled_from([3, 1000]),
)
def test_the_counter_equals_nested_loops(documents, window, harmonic, n_contexts, chunk):
    expected = np.zeros((600, 600))
    for ids in documents:
        for i, word in enumerate(ids):
            for j, context in enumerate(ids):
                if 0 < abs(i - j) <= window:
                    expected[word, context] += 1 / abs(i - j) if harmonic else 1
    ids = np.array([word for ids in documents for word in ids], np.int32)
    corpus = Corpus(ids, np.cumsum([0, *map(len, documents)]), 600)
    weights = cooccurrence.WINDOW_WEIGHTS["harmonic" if harmonic else "flat"](window)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cooccurrence, "_CHUNK_TOKENS", chunk)
        patch.setattr(cooccurrence, "_JOB_PAIRS", 20)
        cells = cooccurrence.count_cooccurrences(corpus, n_contexts, weights, 2)
        triangle = cooccurrence.count_triangle(corpus, weights, 2)
    assert_allclose(triangle.to_csr().toarray(), np.tril(expected), rtol=1e-6)
    assert_allclose(cells.to_csr().toarray(), expected[:, :n_contexts], rtol=1e-6)


def test_the_window_of_brown():
    model = PPMIVectorizer(window=2, association="count").fit(["the quick brown fox jumps over"])
    contexts = model.get_feature_names_out()[model.word_vectors_["brown"] > 0]
    assert sorted(contexts) == ["fox", "jumps", "quick", "the"]
    assert_array_equal(model.word_vectors_.matrix.toarray(), model.cooccurrences_.toarray())


def test_dense_vectors_are_u_times_the_root_of_s():
    model = PPMIVectorizer(n_components=4).fit(topical()[0])
    u, s, _ = np.linalg.svd(ppmi(model.cooccurrences_, context_power=0.75).toarray())
    assert_allclose(abs(model.word_vectors_.matrix), abs(u[:, :4] * s[:4] ** 0.5), atol=1e-3)
    assert topic_purity(model.word_vectors_) > 0.95
    with pytest.raises(ValueError, match="largest possible value is 12"):
        PPMIVectorizer(n_components=13).fit(TOY)


def test_contexts_are_bounded_by_default():
    assert PPMIVectorizer().fit_transform(zipfian(1000, 100)).shape == (1000, 2000)


@pytest.mark.parametrize("k", [1, 7, 10_000])
def test_each_word_brings_its_strongest_contexts(k):
    texts = zipfian(300, 6, 200)
    model = PPMIVectorizer(contexts_per_word=k)
    rows = model.fit_transform(texts)
    vectors = ppmi(model.cooccurrences_, context_power=0.75).toarray()
    assert_array_equal(model.word_vectors_.matrix.toarray(), vectors)
    np.put_along_axis(vectors, np.argsort(-vectors, kind="stable")[:, k:], 0, axis=1)
    counts = np.array([[text.split().count(word) for word in model.vocabulary_] for text in texts])
    weights = np.log(counts.clip(1)) + (counts > 0)
    assert_allclose(rows.toarray(), normalize(weights @ vectors), atol=1e-6)
    assert rows.has_sorted_indices
    restored = pickle.loads(pickle.dumps(model))
    assert restored.contexts_per_word_ == k
    assert (restored.transform(texts[:5]) != rows[:5]).nnz == 0


def test_the_rows_of_many_short_documents_follow_their_text():
    texts, model = zipfian(100_000, 8), PPMIVectorizer()
    assert model.fit_transform(texts).nnz <= 24 * 8 * len(texts)
    assert model.contexts_per_word_ == 24
    assert model.fit(texts[:20_000]).contexts_per_word_ > 100


def test_other_rows_are_whole():
    short, long = zipfian(10_000, 8), zipfian(9000, 100)
    assert PPMIVectorizer(window=1).fit(long).contexts_per_word_ is None
    assert PPMIVectorizer().fit(short[:8000]).contexts_per_word_ is None
    for options in ({"contexts_per_word": None}, {"max_contexts": 2000}, {"association": "count"}):
        assert PPMIVectorizer(**options).fit(short).contexts_per_word_ is None
