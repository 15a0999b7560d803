import math
import pickle

import numpy as np
import pytest
import sklearn
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from skemb import CentroidDocEmbedder, OneHotWords, TfIdf
from tests.corpora import TOY, zipfian

PLAYS = {
    "battle": [1, 0, 7, 13],
    "good": [114, 80, 62, 89],
    "fool": [36, 58, 1, 4],
    "wit": [20, 15, 2, 3],
}
PLAY_TEXTS = [[word for word, row in PLAYS.items() for _ in range(row[play])] for play in range(4)]


def test_the_worked_table_of_four_plays():
    model = TfIdf(idf="standard", log_base=10, norm=None, vocabulary=list(PLAYS))
    assert_allclose(model.fit_transform(PLAY_TEXTS).toarray()[3], [0.2641, 0, 0, 0], atol=5e-5)
    bag = TfIdf(tf="raw", idf=None, norm=None, vocabulary=list(PLAYS)).fit_transform(PLAY_TEXTS)
    assert_array_equal(bag.toarray().T, list(PLAYS.values()))


@pytest.mark.parametrize(
    ("idf", "expected"),
    [
        ("standard", [math.log2(4 / 3), 0, 0]),
        ("plus_one", [0, math.log2(4 / 5), 2]),
        ("smooth", [math.log2(5 / 4) + 1, 1, math.log2(5) + 1]),
        (None, [1, 1, 1]),
    ],
)
def test_each_idf(idf, expected):
    model = TfIdf(tf="binary", idf=idf, log_base=2, norm=None, vocabulary=["battle", "good", "no"])
    assert_allclose(model.fit(PLAY_TEXTS).idf_, expected, atol=1e-6)
    assert_allclose(model.transform(["battle good no no"]).toarray()[0], expected, atol=1e-6)


def peer(tf="log", idf="smooth", **options):
    pattern = {"token_pattern": r"\w+"} if options.get("analyzer", "word") == "word" else {}
    flags = {"sublinear_tf": tf == "log", "binary": tf == "binary", "use_idf": idf is not None}
    return TfidfVectorizer(**flags, **(pattern | options))


def assert_equals_peer(ours, theirs, train, test):
    assert_allclose(
        ours.fit_transform(train).toarray(), theirs.fit_transform(train).toarray(), atol=1e-5
    )
    assert ours.vocabulary_ == theirs.vocabulary_
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())
    assert_allclose(ours.transform(test).toarray(), theirs.transform(test).toarray(), atol=1e-5)


documents = st.lists(st.text("aabbcÉя  \n.", max_size=30), min_size=1, max_size=8)
options = st.fixed_dictionaries(
    {
        "tf": st.sampled_from(["raw", "log", "binary"]),
        "idf": st.sampled_from(["smooth", None]),
        "norm": st.sampled_from(["l1", "l2", None]),
        "analyzer": st.sampled_from(["word", "char", "char_wb"]),
        "ngram_range": st.sampled_from([(1, 1), (1, 2), (2, 2), (1, 3), (3, 5), (5, 6)]),
        "min_df": st.sampled_from([1, 1, 2, 0.3]),
        "max_df": st.sampled_from([1.0, 1.0, 0.7, 3]),
        "lowercase": st.booleans(),
    }
)


@given(documents, documents, options)
def test_it_equals_scikit_learn(train, test, options):
    try:
        peer(**options).fit(train)
    except ValueError:
        with pytest.raises(ValueError, match=r"vocabulary is empty|leave no term"):
            TfIdf(**options).fit(train)
    else:
        assert_equals_peer(TfIdf(**options), peer(**options), train, test)


@given(documents, documents, options, st.randoms())
def test_a_fixed_vocabulary_equals_scikit_learn(train, test, options, random):
    analyze = peer(**options).build_analyzer()
    terms = sorted({*analyze(test[0]), *analyze(train[0])[::2], "zz", "a b c a b c a b"})
    random.shuffle(terms)
    options |= {"vocabulary": terms, "min_df": 1, "max_df": 1.0}
    assert_equals_peer(TfIdf(**options), peer(**options), train, test)


@given(st.lists(documents, min_size=1, max_size=4), options, st.sampled_from([None, 3]))
def test_partial_fit_equals_one_fit(batches, options, max_features):
    texts = [text for batch in batches for text in batch]
    model = TfIdf(max_features=max_features, **options)
    try:
        whole = TfIdf(max_features=max_features, **options).fit(texts)
    except ValueError:
        assume(False)
    for batch in batches:
        model = pickle.loads(pickle.dumps(model.partial_fit(batch)))
    assert model.vocabulary_ == whole.vocabulary_
    assert_array_equal(model.transform(texts).toarray(), whole.transform(texts).toarray())


@pytest.mark.parametrize("options", [{}, {"ngram_range": (2, 2)}, {"vocabulary": ["cat", "dog"]}])
def test_partial_fit_goes_on_from_a_fit_that_dropped_nothing(options):
    continued = TfIdf(**options).fit(TOY[:1]).partial_fit(TOY[1:])
    assert_array_equal(continued.idf_, TfIdf(**options).fit(TOY).idf_)


def test_partial_fit_says_what_it_cannot_do():
    with pytest.raises(ValueError, match="partial_fit for every batch"):
        TfIdf(min_df=2).fit(TOY).partial_fit(TOY)
    with pytest.raises(ValueError, match="has changed"):
        TfIdf().partial_fit(TOY).set_params(analyzer="char").partial_fit(TOY)
    with pytest.raises(ValueError, match="min_df=3"):
        TfIdf(min_df=3).partial_fit(TOY).transform(TOY)


@pytest.mark.parametrize(
    "options",
    [
        {"ngram_range": (1, 3), "min_df": 2, "stop_words": ["w0", "w3"]},
        {"analyzer": "char_wb", "ngram_range": (3, 5)},
        {"analyzer": "char", "ngram_range": (2, 3)},
    ],
)
def test_many_blocks_equal_scikit_learn(options, monkeypatch):
    monkeypatch.setattr("skemb.counts._terms._SORTED_AT_ONCE", 1 << 15)  # so that runs are merged
    texts = zipfian(2500, 60)
    difference = TfIdf(n_jobs=2, **options).fit_transform(texts) - peer(**options).fit_transform(
        texts
    )
    assert abs(difference).max() < 1e-6


@pytest.mark.parametrize("vocabulary", [None, ["new york", "york new", "a"]])
def test_tokens_that_hold_spaces_equal_scikit_learn(vocabulary):
    texts = ["new york|new|york", "new|york new|a\tb|a|a b"]
    options = {
        "tokenizer": lambda text: text.split("|"),
        "ngram_range": (1, 2),
        "vocabulary": vocabulary,
    }
    assert_equals_peer(TfIdf(**options), peer(token_pattern=None, **options), texts, texts[::-1])


def test_max_features_keeps_the_commonest_and_then_the_first():
    assert list(TfIdf(max_features=3).fit(["d d d c b", "z z a"]).vocabulary_) == ["a", "d", "z"]


def test_inverse_transform():
    model = TfIdf().fit(TOY)
    rows = model.transform(["the mat the", ""])
    for matrix in (rows, rows.toarray()):
        assert [list(terms) for terms in model.inverse_transform(matrix)] == [["mat", "the"], []]
    with pytest.raises(ValueError, match="12 terms"):
        model.inverse_transform(np.ones((1, 2)))


@pytest.mark.parametrize("vocabulary", [[], ["a", "a"], {"a": 1}, {"a": 0, "b": 0}])
def test_a_bad_vocabulary_is_refused(vocabulary):
    with pytest.raises(ValueError, match="vocabulary must"):
        TfIdf(vocabulary=vocabulary).fit(TOY)


@pytest.mark.skipif("sparse_interface" not in sklearn.get_config(), reason="older scikit-learn")
def test_the_sparse_interface_setting_is_followed():
    for setting, kind in (("sparray", sparse.csr_array), ("spmatrix", sparse.csr_matrix)):
        with sklearn.config_context(sparse_interface=setting):
            assert type(TfIdf().fit_transform(TOY)) is kind


def test_one_hot_words():
    model, expected = OneHotWords(), CountVectorizer(binary=True)
    assert_array_equal(model.fit_transform(TOY).toarray(), expected.fit_transform(TOY).toarray())
    assert model.vocabulary_ == expected.vocabulary_
    assert_array_equal(model.word_vectors_["are"], np.eye(12)[1])
    shares = CentroidDocEmbedder(OneHotWords()).fit_transform(["b a b b"])
    assert_array_equal(shares.toarray(), [[0.25, 0.75]])


@pytest.mark.parametrize(
    "change",
    [
        {"vocabulary": ["fox", "owl"]},
        {"vocabulary": ["dog", "cat"]},
        {"vocabulary": ["cat"]},
        {"vocabulary": None},
        {"lowercase": False},
        {"stop_words": "english"},
        {"ngram_range": (1, 2)},
    ],
)
def test_partial_fit_refuses_to_count_in_another_way(change):
    model = TfIdf(vocabulary=["cat", "dog"]).partial_fit(TOY)
    with pytest.raises(ValueError, match="has changed since the last batch"):
        model.set_params(**change).partial_fit(TOY)


def test_partial_fit_takes_up_new_weights_and_the_same_vocabulary_in_another_form():
    model = TfIdf(vocabulary=["cat", "dog"]).partial_fit(TOY[:1])
    model.set_params(vocabulary={"dog": 1, "cat": 0}, idf="standard").partial_fit(TOY[1:])
    assert_allclose(model.idf_, np.log([3, 3]))


def test_a_vocabulary_list_is_not_followed_after_the_fit():
    model = TfIdf(vocabulary=["cat", "dog"]).fit(TOY)
    model.vocabulary.reverse()
    assert model.get_feature_names_out().tolist() == ["cat", "dog"]
