import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics.pairwise import cosine_similarity

from skemb import WordVectors
from skemb.vectors._top_k import best_first, empty_heaps, offer_rows

WORDS = ["man", "woman", "king", "queen", "apple", "nothing"]
MATRIX = np.array([[1, 0, 0], [1, 1, 0], [1, 0, 2], [1, 1, 2], [-1, 0, 0], [0, 0, 0]], np.float32)


@pytest.fixture(params=[np.array, sparse.csr_matrix, sparse.coo_array])
def vectors(request):
    return WordVectors(WORDS, request.param(MATRIX))


def test_lookup(vectors):
    assert_array_equal(vectors["king"], [1, 0, 2])
    assert_array_equal(sparse.csr_array(vectors[["queen", "man"]]).toarray(), MATRIX[[3, 0]])
    assert vectors[[]].shape == (0, 3)
    assert (len(vectors), list(vectors)) == (6, WORDS)
    assert "king" in vectors
    assert "emperor" not in vectors


def test_an_unknown_word_suggests_spellings(vectors):
    with pytest.raises(KeyError, match=r"'quen' is not among.*Did you mean 'queen'") as caught:
        vectors.most_similar("quen")
    assert "queen" in str(pickle.loads(pickle.dumps(caught.value)))


def test_similarity(vectors):
    assert vectors.similarity("man", "woman") == pytest.approx(0.5**0.5)
    assert vectors.similarity("man", "nothing") == 0


def test_neighbours_and_analogies(vectors):
    assert [word for word, _ in vectors.most_similar("man", k=99)] == [
        *WORDS[1:4],
        "nothing",
        "apple",
    ]
    assert vectors.most_similar([2, 0, 4], k=1) == [("king", pytest.approx(1))]
    assert vectors.analogy("man", "king", "woman")[0][0] == "queen"


def test_neighbours_equal_a_full_sort():
    matrix = np.random.default_rng(0).normal(size=(3000, 17))
    found = WordVectors(map(str, range(3000)), matrix).most_similar("5", k=20)
    cosines = cosine_similarity(matrix[[5]], matrix)[0]
    expected = np.argsort(-cosines)[1:21]
    assert [int(word) for word, _ in found] == expected.tolist()
    assert_allclose([score for _, score in found], cosines[expected], atol=1e-6)


@given(
    st.lists(st.sampled_from([-2.5, -1e-30, -0.0, 0, 1, 3e30]), min_size=1, max_size=200),
    st.integers(1, 250),
)
def test_top_k_is_a_stable_sort(values, k):
    scores = np.array([values], np.float32)
    heaps = empty_heaps(1, k, len(values))
    offer_rows(heaps, scores[:, :70].copy(), 0)
    offer_rows(heaps, scores[:, 70:].copy(), 70)
    found = best_first(heaps)
    assert_array_equal(found.indices, np.argsort(-scores, kind="stable")[:, :k])
    assert_array_equal(found.scores, -np.sort(-scores)[:, :k])


def test_vectors_cannot_change():
    source = MATRIX.copy()
    vectors = WordVectors(WORDS, source)
    source[:] = 9
    assert_array_equal(vectors.matrix, MATRIX)
    for same in (vectors, pickle.loads(pickle.dumps(vectors))):
        with pytest.raises(ValueError, match="read-only"):
            same["man"][0] = 5
    with pytest.raises(AttributeError):
        vectors.matrix = source
    assert clone(vectors) is vectors


@pytest.mark.parametrize(
    ("words", "matrix", "message"),
    [
        (["a"], [[1], [2]], "one row for each word"),
        (["a"], [1], "one row for each word"),
        (["a", "a"], [[1], [2]], "'a' stands 2 times"),
        (["a", 1], [[1], [2]], "not a string"),
        (["a"], [[np.nan]], "NaN"),
        ("ab", [[1], [2]], "single string"),
    ],
)
def test_bad_tables_are_refused(words, matrix, message):
    with pytest.raises(ValueError, match=message):
        WordVectors(words, matrix)


def test_bad_queries_are_refused(vectors):
    for query in ([1, 2], [np.nan, 0, 0], ["man", "king", "queen"]):
        with pytest.raises(ValueError, match="vector of 3 finite numbers"):
            vectors.most_similar(query)
    with pytest.raises(ValueError, match="k must be"):
        vectors.most_similar("man", k=0)


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("has_counts", [False, True])
@pytest.mark.parametrize("method", ["add", "mul"])
def test_a_restricted_query_equals_a_filtered_one(method, has_counts, is_sparse):
    random = np.random.default_rng(0)
    words, matrix = [f"w{i}" for i in range(300)], random.normal(size=(300, 6))
    counts = random.permutation(300) if has_counts else None
    vectors = WordVectors(words, sparse.csr_array(matrix) if is_sparse else matrix, counts=counts)
    commonest = {words[i] for i in (np.argsort(-counts) if has_counts else range(300))[:40]}
    chosen = {*words[::3], "unknown"}
    for options, allowed in [
        ({"max_words": 40}, commonest),
        ({"among": chosen}, chosen),
        ({"among": chosen, "max_words": 40}, chosen & commonest),
        ({"among": []}, set()),
        ({"among": ["W0", "w7"]}, {"w7"}),
    ]:
        everything = vectors.analogy("w0", "w1", "w299", 300, method=method)
        found = vectors.analogy("w0", "w1", "w299", 5, method=method, **options)
        assert [w for w, _ in found] == [w for w, _ in everything if w in allowed][:5]
        nearest = [word for word, _ in vectors.most_similar("w0", 300) if word in allowed][:5]
        assert [words[i] for i in vectors.search(["w0"], 5, **options).indices[0]] == nearest
    for among in "w1", [1, 2], ["unknown"]:
        with pytest.raises(ValueError, match="among"):
            vectors.most_similar("w0", among=among)


def test_no_later_change_by_the_caller_reaches_the_vectors(tmp_path):
    frame = pd.DataFrame(np.ones((2, 1), np.float32))
    owner, buffer = np.ones((2, 1), np.float32), bytearray(np.ones(2, np.float32))
    np.save(tmp_path / "m.npy", owner)
    mapped = np.load(tmp_path / "m.npy", mmap_mode="r+")
    views = [
        frame.to_numpy(),
        owner,
        np.frombuffer(memoryview(buffer).toreadonly(), np.float32).reshape(2, 1),
        mapped.view(),
    ]
    for view in views:
        view.flags.writeable = False
    made = [WordVectors(["a", "b"], view) for view in views]
    owner.flags.writeable = True
    frame.iloc[0, 0] = owner[0] = buffer[3] = mapped[0] = 9
    assert [vectors["a"][0] for vectors in made] == [1] * 4
    fixed = np.load(tmp_path / "m.npy", mmap_mode="r")
    assert np.shares_memory(WordVectors(["a", "b"], fixed).matrix, fixed)
