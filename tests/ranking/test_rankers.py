import math
import tracemalloc

import bm25s
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import make_pipeline

from skemb import (
    LSA,
    BM25Ranker,
    CosineRanker,
    JaccardRanker,
    MatchingScoreRanker,
    PPMIVectorizer,
    TfIdf,
    jaccard_similarity,
)
from tests.corpora import zipfian
from tests.ranking.oracles import assert_search_sorts_transform

DOCUMENTS = [*zipfian(150, 25, 300), "", *zipfian(150, 4, 300, seed=1)]
QUERIES = [*zipfian(40, 5, 400, seed=2), "", "zzz", DOCUMENTS[3]]
SEVERAL_WINDOWS = zipfian(35_000, 10, 3000)
RANKERS = [
    BM25Ranker(),
    JaccardRanker(),
    MatchingScoreRanker(idf="plus_one"),  # negative for a word in every document
    BM25Ranker(k1=0, analyzer="char_wb", ngram_range=(2, 3)),
    CosineRanker(),
    CosineRanker(HashingVectorizer(n_features=16, token_pattern=r"\w+")),  # mixed signs
]


def all_pairs(score):
    return [[score(query.split(), text.split()) for text in DOCUMENTS] for query in QUERIES]


FREQUENCIES = (
    pd.Series([word for text in DOCUMENTS for word in set(text.split())]).value_counts().to_dict()
)


def test_bm25_equals_the_formula():
    n, mean = len(DOCUMENTS), np.mean([len(text.split()) for text in DOCUMENTS])

    def score(query, text):
        damping = 1.2 * (1 - 0.6 + 0.6 * len(text) / mean)
        pairs = [(text.count(word), FREQUENCIES[word]) for word in query if word in text]
        return sum(
            math.log(1 + (n - df + 0.5) / (df + 0.5)) * tf / (tf + damping) for tf, df in pairs
        )

    assert_allclose(
        BM25Ranker(k1=1.2, b=0.6).fit(DOCUMENTS).transform(QUERIES), all_pairs(score), rtol=1e-5
    )
    assert BM25Ranker().fit(["red fox", "blue dog"]).transform(["fox"])[0, 0] > 0


def test_the_matching_score_equals_the_formula():
    def score(query, text):
        pairs = [(text.count(word), FREQUENCIES[word]) for word in set(query) & set(text)]
        return sum((1 + math.log10(tf)) * math.log10(len(DOCUMENTS) / df) for tf, df in pairs)

    ranker = MatchingScoreRanker(idf="standard", log_base=10).fit(DOCUMENTS)
    assert_allclose(ranker.transform(QUERIES), all_pairs(score), rtol=1e-5)


def test_jaccard_equals_set_arithmetic():
    expected = all_pairs(lambda a, b: len({*a} & {*b}) / max(1, len({*a, *b})))
    assert_allclose(JaccardRanker().fit(DOCUMENTS).transform(QUERIES), expected, rtol=1e-6)
    vectorizer = TfIdf().fit(DOCUMENTS + QUERIES)
    matrices = vectorizer.transform(QUERIES), vectorizer.transform(DOCUMENTS)
    assert_allclose(jaccard_similarity(*matrices), expected, rtol=1e-6)
    assert JaccardRanker().fit(["fox"]).transform(["fox zzz"]) == 0.5


def test_jaccard_similarity_ignores_stored_zeros_and_checks_widths():
    matrix = sparse.csr_array(([1, 0, -2], [0, 1, 1], [0, 2, 3]), shape=(2, 2))
    assert_array_equal(jaccard_similarity(matrix), np.eye(2))
    with pytest.raises(ValueError, match="X has 2 columns and Y has 3"):
        jaccard_similarity(matrix, np.ones((1, 3)))


@pytest.mark.parametrize(
    "vectorizer",
    [
        TfIdf(norm=None, ngram_range=(1, 2), min_df=2),
        LSA(n_components=10),
        PPMIVectorizer(),
        TfidfVectorizer(),
        make_pipeline(TfidfVectorizer(), TruncatedSVD(5, random_state=0)),
        FrozenEstimator(TfIdf().fit(QUERIES)),
    ],
    ids=lambda vectorizer: type(vectorizer).__name__,
)
def test_cosine_equals_scikit_learn(vectorizer):
    ranker = CosineRanker(vectorizer).fit(pd.DataFrame({"text": DOCUMENTS}))
    expected = cosine_similarity(*map(ranker.vectorizer_.transform, (QUERIES, DOCUMENTS)))
    assert_allclose(ranker.transform(iter(QUERIES)), expected, atol=1e-5)
    assert_search_sorts_transform(ranker, QUERIES, 7)
    assert ranker.search([], k=7).indices.shape == (0, 7)


texts = st.lists(
    st.lists(st.sampled_from("abcdefg"), max_size=6).map(" ".join), min_size=1, max_size=9
)


@pytest.mark.parametrize("ranker", RANKERS, ids=repr)
@given(
    texts,
    st.sampled_from([1, 40]),
    st.sampled_from(["", " a"]),
    texts,
    st.sampled_from([1, 3, 50, 999]),
)
def test_search_equals_sorting_transform(ranker, documents, repeats, everywhere, queries, k):
    documents = [text + everywhere for text in ["b", *documents * repeats, "g h", "h"]]
    assert_search_sorts_transform(ranker.fit(documents), [*queries, "h zzz a"], k)


@pytest.mark.parametrize("ranker", RANKERS, ids=repr)
def test_skipping_stays_exact_on_a_large_collection(ranker):
    """It fills more than two windows, and its rarest words are probed."""
    ranker.set_params(n_jobs=2).fit(SEVERAL_WINDOWS)
    queries = zipfian(130, 4, 3000, 1) + zipfian(10, 90, 3000, 2) + ["w2999 w2998", "w2997 w0"]
    assert_search_sorts_transform(ranker, queries, 10)
    for step in (15, 400):
        assert_search_sorts_transform(ranker, queries[-30:], 5, among=np.arange(35_000) % step == 3)


def test_scores_in_several_windows_equal_a_sparse_product():
    ranker, queries = BM25Ranker().fit(SEVERAL_WINDOWS), zipfian(20, 30, 3000, 1)
    counts = CountVectorizer(vocabulary=ranker.vocabulary_).transform(queries)
    assert_allclose(ranker.transform(queries), (counts @ ranker.postings_).toarray(), rtol=1e-5)


@pytest.mark.parametrize("ranker", RANKERS, ids=repr)
def test_filters_keep_the_best_of_what_they_allow(ranker):
    ranker.fit(zipfian(6000, 30, 3000)).add(zipfian(300, 30, 3000, 5)).remove(range(0, 6300, 40))
    queries = zipfian(40, 4, 3000, 1) + zipfian(10, 90, 3000, 2)
    scores = ranker.transform(queries)
    least = np.sort(scores, axis=None)[-300]  # a score itself, which must be enough
    assert_search_sorts_transform(ranker, queries, 20, min_score=least)
    assert_search_sorts_transform(ranker, queries, 9999, min_score=-0.1)
    for share in (0, 0.002, 0.05, 0.7):
        mask = np.random.default_rng(0).random(ranker.n_documents_) < share
        assert_search_sorts_transform(ranker, queries, 10, among=mask)
        assert_search_sorts_transform(ranker, queries, 3, min_score=least / 2, among=mask)
        by_ids = ranker.search(queries, among=set(ranker.ids_[mask]))
        assert_array_equal(by_ids.indices, ranker.search(queries, among=list(mask)).indices)


@pytest.mark.parametrize("ranker", [*RANKERS[:-1], CosineRanker(LSA())], ids=repr)
def test_a_document_that_shares_nothing_is_no_hit(ranker):
    ranker.fit(["red fox", "", "blue cat", "tall man", "red fox fox", "big"])
    assert ranker.find("zzz") == ranker.find("") == []
    assert_array_equal(ranker.search(["zzz"], k=2), [[[0, 0]], [[-1, -1]]])
    assert {position for position, score in ranker.find("fox", min_score=1e-3)} == {0, 4}
    assert 1 not in ranker.search(["fox"]).indices


@pytest.mark.parametrize(
    "options",
    [{}, {"tf": "raw", "ngram_range": (1, 2)}, {"analyzer": "char_wb", "ngram_range": (3, 3)}],
)
def test_a_querys_unknown_terms_count_in_its_cosine(options):
    ranker = CosineRanker(TfIdf(**options) if options else None).fit(DOCUMENTS)
    every_term = TfIdf(**options).fit(DOCUMENTS + QUERIES).get_feature_names_out()
    oracle = TfIdf(**options, vocabulary=every_term).fit(DOCUMENTS)
    expected = cosine_similarity(oracle.transform(QUERIES), oracle.transform(DOCUMENTS))
    assert_allclose(ranker.transform(QUERIES), expected, atol=1e-5)
    plain = TfIdf(**options).fit(DOCUMENTS)
    assert ranker.vectorizer_.vocabulary_ == plain.vocabulary_
    assert_allclose(*(m.transform(QUERIES).toarray() for m in (ranker.vectorizer_, plain)))
    assert_allclose(ranker.postings_.T.toarray(), plain.transform(DOCUMENTS).toarray(), atol=1e-6)
    ranker.fit(["Acme Inc", "Globex"])
    assert ranker.find("Acme Plumbing Supplies of Texas Inc")[0][1] < 0.5


@pytest.mark.parametrize("vectorizer", [None, TfidfVectorizer(), LSA(n_components=30)], ids=repr)
def test_a_text_has_a_cosine_of_exactly_one_with_itself(vectorizer):
    texts = zipfian(200, 300)
    scores = CosineRanker(vectorizer).fit_transform(texts)
    assert_array_equal(scores.diagonal(), 1)
    assert scores.max() == 1


@pytest.mark.parametrize("kind", [np.array, sparse.csc_array, pd.DataFrame, np.ndarray.tolist])
def test_cosine_takes_ready_vectors(kind):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(60, 9)) * (random.random((60, 9)) < 0.4)
    given = vectors.astype(np.float32)
    ranker = CosineRanker().fit(kind(given[:50])).add(kind(given[50:]))
    assert_array_equal(given, vectors.astype(np.float32))
    given[:] = 0
    assert_allclose(ranker.transform(kind(vectors)), cosine_similarity(vectors), atol=1e-5)
    assert (
        ranker.find(vectors[7], k=1) == ranker.find(sparse.csr_array(vectors[7:8]), k=1) == [(7, 1)]
    )
    assert not hasattr(ranker, "vectorizer_")
    with pytest.raises(ValueError, match="works on vectors"):
        ranker.find("red fox")
    with pytest.raises(ValueError, match="finite numbers"):
        ranker.add([[np.nan] * 9])
    with pytest.raises(ValueError, match=r"X has 2 columns.*with 9"):
        ranker.find([1.0, 2.0])


@pytest.mark.parametrize(
    "options",
    [
        {"ngram_range": (1, 3)},
        {"ngram_range": (2, 2)},
        {"ngram_range": (2, 4), "analyzer": "char"},
        {"ngram_range": (3, 5), "analyzer": "char_wb"},
    ],
)
@pytest.mark.parametrize("Ranker", [BM25Ranker, JaccardRanker])
def test_ngrams_rank_as_scikit_learns_would_as_words(Ranker, options):
    documents, queries = [*DOCUMENTS, "été 猫猫 été"], [*QUERIES, "l été 猫猫"]
    cut = TfidfVectorizer(**options, tokenizer=None if "analyzer" in options else str.split)
    cut = cut.set_params(token_pattern=None).build_analyzer()
    if "analyzer" not in options:
        options = options | {"tokenizer": str.split}
    oracle, ranker = Ranker().fit(map(cut, documents)), Ranker(**options).fit(documents)
    assert_allclose(ranker.transform(queries), oracle.transform(map(cut, queries)), rtol=1e-5)
    assert ranker.vocabulary_ == oracle.vocabulary_


def test_counts_that_fit_no_posting_score_as_the_others_do():
    documents = ["a " * 70_000 + "b", "a " * 300 + "c", *["a b"] * 40]
    for texts in (documents, documents[1:]):
        counts = np.array([text.count("a") for text in texts])
        expected = np.log1p(0.5 / (len(texts) + 0.5)) * counts / (counts + 1000)
        ranker = BM25Ranker(k1=1000, b=0).fit(texts)
        assert_allclose(ranker.transform(["a"])[0], expected, rtol=1e-5)
        assert_allclose(ranker.postings_[0].toarray()[0], expected, rtol=1e-5)
        assert_search_sorts_transform(ranker, ["a", "c a", "b a"], 3)


def test_search_never_holds_all_the_scores():
    texts = zipfian(12_000, 10)
    ranker = BM25Ranker().fit(texts)
    ranker.search(texts[:2])
    tracemalloc.start()
    ranker.search(texts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(texts) ** 2 / 10


def test_a_bad_k_is_refused():
    for k in (0, 1.5, None):
        with pytest.raises(ValueError, match="k must be"):
            BM25Ranker().fit(DOCUMENTS).search(["w1"], k=k)


def test_bm25_equals_bm25s_on_the_same_tokens():
    peer = bm25s.BM25()
    peer.index([text.split() for text in DOCUMENTS], show_progress=False)
    expected = [peer.get_scores(query.split()) for query in QUERIES[:40]]
    assert_allclose(BM25Ranker().fit(DOCUMENTS).transform(QUERIES[:40]), expected, rtol=1e-5)


def test_a_cosine_does_not_depend_on_the_place_of_the_document():
    for n_words in range(1, 12):
        text = " ".join(f"w{i}" for i in range(n_words))
        [scores] = CosineRanker().fit([text] * 67).transform(["w0 other"])
        assert len(set(scores)) == 1
