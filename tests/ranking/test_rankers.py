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
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import average_precision_score, ndcg_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import GridSearchCV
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
from skemb.evaluation import RankingScorer, WholeSplit
from tests.corpora import zipfian

DOCUMENTS = [*zipfian(150, 25, 300), "", *zipfian(150, 4, 300, seed=1)]
QUERIES = [*zipfian(40, 5, 400, seed=2), "", "zzz", DOCUMENTS[3]]
RANKERS = [
    BM25Ranker(),
    JaccardRanker(),
    MatchingScoreRanker(idf="plus_one"),  # negative for a word in every document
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
        TfIdf(norm=None, ngram_range=(1, 2)),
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
    scores, indices = ranker.search(QUERIES, k=7)
    assert_allclose(scores, -np.sort(-expected)[:, :7], atol=1e-5)
    assert_allclose(scores, np.take_along_axis(expected, indices, axis=1), atol=1e-5)
    assert ranker.search([], k=7).indices.shape == (0, 7)


def assert_search_sorts_transform(ranker, queries, k):
    everything, (scores, indices) = ranker.transform(queries), ranker.search(queries, k)
    assert_array_equal(indices, np.argsort(-everything, axis=1, kind="stable")[:, :k])
    assert_array_equal(scores, np.take_along_axis(everything, indices, axis=1))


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
    ranker.set_params(n_jobs=2).fit(zipfian(6000, 30, 3000))
    assert_search_sorts_transform(ranker, zipfian(200, 4, 3000, 1) + zipfian(50, 90, 3000, 2), 10)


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


def test_the_scorer_equals_scikit_learn_metrics():
    grades = np.random.default_rng(0).choice(4, (40, len(DOCUMENTS)), p=[0.9, 0.05, 0.03, 0.02])
    judgments = [dict(enumerate(row.tolist())) for row in grades]
    ranker = BM25Ranker().fit(DOCUMENTS)
    untied = -np.argsort(np.argsort(-ranker.transform(QUERIES[:40]), kind="stable"))
    precision = np.mean([*map(average_precision_score, grades > 0, untied)])
    assert RankingScorer(QUERIES[:40], judgments)(make_pipeline(ranker)) == pytest.approx(precision)
    gain = RankingScorer(QUERIES[:40], judgments, metric="ndcg", k=10)(ranker)
    assert gain == pytest.approx(ndcg_score(grades, untied, k=10))


def test_a_grid_search_fits_the_whole_collection():
    documents = ["fox " * 3 + "filler " * 50, "fox den", "dog", "cat"]
    scorer = RankingScorer(["fox"], [[1]])
    search = GridSearchCV(BM25Ranker(), {"b": [0, 1]}, scoring=scorer, cv=WholeSplit()).fit(
        documents
    )
    assert list(search.cv_results_["mean_test_score"]) == [0.5, 1]
    with pytest.raises(ValueError, match="WholeSplit"):
        scorer(BM25Ranker().fit(documents[:3]), documents[3:])
    with pytest.raises(ValueError, match="ids to positions"):
        RankingScorer(["fox"], [["MED-10"]])


def test_bm25_equals_bm25s_on_the_same_tokens():
    peer = bm25s.BM25()
    peer.index([text.split() for text in DOCUMENTS], show_progress=False)
    expected = [peer.get_scores(query.split()) for query in QUERIES[:40]]
    assert_allclose(BM25Ranker().fit(DOCUMENTS).transform(QUERIES[:40]), expected, rtol=1e-5)
