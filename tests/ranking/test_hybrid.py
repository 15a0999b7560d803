import copy
import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import connected_components
from sklearn.base import clone
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skemb import (
    LSA,
    BM25Ranker,
    CentroidDocEmbedder,
    CosineRanker,
    FastTextEmbedder,
    HybridRanker,
    JaccardRanker,
    MatchingScoreRanker,
    Phrases,
    TextEmbedder,
)
from skemb.evaluation import RankingScorer, WholeSplit
from skemb.exceptions import InputError
from skemb.ranking import _fusion
from skemb.ranking._cosines import Cosines
from tests.corpora import TOY, zipfian
from tests.ranking.oracles import assert_search_sorts_transform, sparse_topics

DOCUMENTS = [*zipfian(150, 25, 300), "", *zipfian(150, 4, 300, seed=1), *["w7 w90"] * 20]
QUERIES = [*zipfian(12, 3, 400, seed=2), "", "zzz", "w7 w90", DOCUMENTS[3]]


def embedder():
    return CosineRanker(TextEmbedder(n_components=16, random_state=0))


MIXES = {
    "usual": lambda: HybridRanker([BM25Ranker(feedback=3), embedder()]),
    "two dense": lambda: HybridRanker(
        [CosineRanker(LSA(n_components=3)), JaccardRanker(), embedder()], weights=[3, 1, 2]
    ),
    "only dense": lambda: HybridRanker([CosineRanker(LSA(n_components=2))]),
    "negative": lambda: HybridRanker(
        [
            MatchingScoreRanker(idf="plus_one"),
            CosineRanker(HashingVectorizer(n_features=8)),
            embedder(),
        ]
    ),
    "only sparse": lambda: HybridRanker([BM25Ranker(), CosineRanker()]),
    "no weight": lambda: HybridRanker([BM25Ranker(), embedder()], weights=[1, 0]),
    "nested": lambda: HybridRanker([MIXES["usual"](), JaccardRanker()]),
}


@pytest.fixture(scope="module", params=MIXES)
def ranker(request):
    return MIXES[request.param]().fit(DOCUMENTS)


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr(_fusion, "_FEW_DOCUMENTS", 0)
    monkeypatch.setattr(_fusion, "_DEPTH", 1)
    monkeypatch.setattr(_fusion, "_SCORES_AT_ONCE", 2000)


def test_a_score_is_the_weighted_mean_of_the_rankers_own():
    rankers, queries = [BM25Ranker(), JaccardRanker(), embedder()], QUERIES[:12]
    words, shared, cosines = (clone(one).fit(DOCUMENTS).transform(queries) for one in rankers)
    words /= words.max(axis=1, keepdims=True)
    for weights, (a, b, c) in [(None, (1.5, 1, 1)), (np.array([1, 2, 5]), (1, 2, 5))]:
        hybrid = HybridRanker(rankers, weights=weights).fit(DOCUMENTS)
        expected = (a * words + b * shared + c * cosines) / (a + b + c)
        assert_allclose(hybrid.transform(queries), expected, atol=1e-5)
        assert_allclose(hybrid.weights_ * (a + b + c), [a, b, c])


def assert_all_searches_agree(ranker):
    random = np.random.default_rng(0)
    for k, min_score, share in [
        (1, None, 1),
        (5, None, 1),
        (400, None, 1),
        (30, 0.6, 1),
        (5, None, 0.5),
        (5, -0.1, 0.03),
        (3, 1, 0.9),
        (3, None, 0),
    ]:
        among = None if share == 1 else random.random(ranker.n_documents_) < share
        assert_search_sorts_transform(ranker, QUERIES, k, min_score, among)


def test_a_search_is_the_top_of_transform(ranker):
    assert_all_searches_agree(ranker)
    assert ranker.transform(QUERIES).max() <= 1
    assert ranker.search([]).indices.shape == (0, 10)


@pytest.mark.usefixtures("as_if_large")
def test_so_is_one_that_skips_documents(ranker):
    assert_all_searches_agree(ranker)
    assert_search_sorts_transform(copy.copy(ranker).set_params(n_jobs=2), QUERIES, 5)


def test_a_large_collection_is_not_scored_in_full(monkeypatch):
    texts, queries, _ = sparse_topics(n_documents=3000)
    ranker = HybridRanker([BM25Ranker(), CosineRanker(LSA(n_components=20))]).fit(texts)
    expected = np.argsort(-ranker.transform(queries[:1])[0], kind="stable")[:10]
    monkeypatch.setattr(Cosines, "scores", None)
    assert [position for position, _ in ranker.find(queries[0])] == expected.tolist()


def test_thresholds_follow_the_scores(ranker):
    scores = ranker.transform(DOCUMENTS)
    reached = np.where(scores >= np.float32(0.8), scores, 0)
    assert_allclose(ranker.matches(DOCUMENTS[:30], 0.8).toarray(), reached[:30], atol=1e-6)
    assert_allclose(ranker.pairs(0.8).toarray(), np.triu(reached, 1), atol=1e-6)
    labels = connected_components(np.triu(reached, 1), directed=False)[1]
    assert_array_equal(ranker.groups(0.8), labels)


def test_three_sentences_are_enough_and_are_read_once():
    ranker = HybridRanker(random_state=0).fit(iter(TOY), ids=["cat", "dog", "pets"])
    assert ranker.find("mat")[0][0] == "cat"
    assert ranker.find(TOY[1], min_score=1) == [("dog", 1)]
    assert ranker.add(iter(["a zebra"]), ids=["new"]).find("zebra")[0][0] == "new"


@pytest.mark.parametrize(
    "vectorizer",
    [TextEmbedder(), CentroidDocEmbedder(FastTextEmbedder(n_components=8, epochs=1))],
    ids=["TextEmbedder", "fastText"],
)
def test_letters_alone_make_no_hit(vectorizer):
    ranker = HybridRanker([BM25Ranker(), CosineRanker(vectorizer)], random_state=0).fit(TOY)
    assert ranker.rankers_[1].find("matt")
    assert ranker.find("matt") == ranker.find("zzz") == []
    # A word that only one of the two knows is enough.
    assert len(ranker.remove([0]).find("mat")) == 2
    assert len(ranker.add(["matt"]).find("matt")) == 3


def test_a_model_that_knows_other_words_finds_by_meaning_alone():
    model = FrozenEstimator(
        LSA(n_components=2).fit(["car auto", "car auto road", "cat", "cat fur"])
    )
    ranker = HybridRanker([BM25Ranker(), CosineRanker(model)]).fit(["cat", "car"])
    assert ranker.find("auto")[0][0] == 1


@pytest.mark.usefixtures("as_if_large")
def test_after_updates_it_equals_a_fresh_fit_with_the_same_vectors():
    random = np.random.default_rng(0)
    dense = CosineRanker(FrozenEstimator(embedder().vectorizer.fit(DOCUMENTS)))
    live = HybridRanker([BM25Ranker(feedback=3), dense]).fit(DOCUMENTS[:200])
    for start in range(200, len(DOCUMENTS), 25):
        live.add(DOCUMENTS[start : start + 25]).remove(random.choice(live.ids_, 12, replace=False))
        fresh = clone(live).fit([DOCUMENTS[i] for i in live.ids_])
        assert_array_equal(live.transform(QUERIES), fresh.transform(QUERIES))
        assert_search_sorts_transform(live, QUERIES, 5)
    for inner in pickle.loads(pickle.dumps(live)).rankers_:
        assert_array_equal(inner.ids_, live.ids_)
    assert live.remove(live.ids_).find("w1") == []
    assert live.transform(QUERIES).shape == (len(QUERIES), 0)


def test_the_fitted_rankers_are_copies():
    given = BM25Ranker()
    ranker = HybridRanker([given]).fit(TOY, ids=["cat", "dog", "pets"])
    assert not hasattr(given, "ids_")
    assert ranker.rankers_[0].remove(["cat"]).find("log")[0][0] == "dog"
    assert ranker.find("mat") == [("cat", 1)]
    assert ranker.rankers_[0].n_documents_ == 3


def test_shared_parameters_reach_the_estimators_that_leave_theirs_alone():
    frozen = LSA(n_components=2).fit(TOY)
    rankers = [
        BM25Ranker(stemmer="porter"),
        CosineRanker(make_pipeline(Phrases(), TextEmbedder(n_components=8))),
        CosineRanker(FrozenEstimator(frozen)),
        CosineRanker(TfidfVectorizer()),
        CosineRanker(CentroidDocEmbedder(LSA(n_components=2))),
    ]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        hybrid = HybridRanker(rankers, stemmer="english", stop_words=["on"], random_state=3)
        words, piped, _, foreign, pooled = hybrid.fit(TOY).rankers_
    assert (words.stemmer, words.stop_words) == ("porter", ["on"])
    assert (piped.vectorizer_[-1].stemmer, piped.vectorizer_[-1].random_state) == ("english", 3)
    assert pooled.vectorizer_.word_model.stemmer == "english"
    assert frozen.stemmer is foreign.vectorizer_.stop_words is rankers[0].stop_words is None


def test_the_given_rankers_have_named_parameters():
    rankers = [BM25Ranker(), CosineRanker(), CosineRanker(LSA())]
    hybrid = HybridRanker().set_params(rankers=rankers, bm25ranker__b=0.1, weights=[1, 1, 1])
    hybrid.set_params(**{"cosineranker-2__vectorizer__n_components": 2})
    hybrid.set_params(**{"cosineranker-1": JaccardRanker(), "cosineranker-1__min_count": 2})
    params = clone(hybrid).get_params()
    assert params["bm25ranker__b"] == 0.1
    assert (
        params["jaccardranker__min_count"] == params["cosineranker__vectorizer__n_components"] == 2
    )
    assert type(rankers[1]) is CosineRanker
    with pytest.raises(ValueError, match="Invalid parameter"):
        hybrid.set_params(nothing__b=1)


def test_a_grid_search_reaches_them():
    texts, ids = ["fox " * 3 + "filler " * 50, "fox den", "dog", "cat"], list("abcd")
    grid = {"bm25ranker__b": [0, 1], "weights": [(1, 0), (0, 1)]}
    hybrid = HybridRanker([BM25Ranker(), JaccardRanker()])
    scorer = RankingScorer(["fox"], [["b"]])
    search = GridSearchCV(hybrid, grid, scoring=scorer, cv=WholeSplit()).fit(texts, ids=ids)
    assert list(search.cv_results_["mean_test_score"]) == [0.5, 0.5, 1, 0.5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rankers": []}, "rankers must be"),
        ({"rankers": BM25Ranker()}, "rankers must be"),
        ({"rankers": [BM25Ranker(), LSA()]}, "rankers must be"),
        ({"rankers": [BM25Ranker(b=2)]}, "b must be"),
        ({"weights": [0, 0]}, "weights must be"),
        ({"weights": [1, -1]}, "weights must be"),
        ({"weights": [1]}, "1 weights for 2 rankers"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(InputError, match=message):
        HybridRanker(**options).fit(TOY)


def test_it_finds_topics_far_better_than_bm25_and_known_documents_nearly_as_well():
    texts, *topics = sparse_topics()
    hybrid, plain = HybridRanker(random_state=0).fit(texts), BM25Ranker().fit(texts)
    scorer = RankingScorer(*topics, metric="ndcg", k=20)
    assert scorer(hybrid) > max(0.9, scorer(plain) + 0.2)
    keywords = [text.split()[6:8] for text in texts[:200]]
    scorer = RankingScorer(keywords, [[i] for i in range(200)], metric="mrr")
    assert scorer(hybrid) > max(0.8, scorer(plain) - 0.1)
