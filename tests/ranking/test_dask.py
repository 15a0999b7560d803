"""A ranker that is fitted on a cluster, against the same ranker fitted on a list."""

import copy
import os
import pickle
import signal
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator

from skemb import (
    LSA,
    BM25Ranker,
    CosineRanker,
    HybridRanker,
    JaccardRanker,
    MatchingScoreRanker,
    Phrases,
    SearchPipeline,
    TfIdf,
)
from skemb._estimator.base import fit_of
from skemb.exceptions import InputError
from skemb.ranking._fusion import Fusion
from skemb.ranking._ids import Ids
from skemb.ranking._shards.fused import placed
from skemb.ranking._shards.model import Sharded
from skemb.ranking._shards.on_cluster import OnCluster
from tests.ranking.oracles import sparse_topics

distributed = pytest.importorskip("distributed")
bag, dataframe = pytest.importorskip("dask.bag"), pytest.importorskip("dask.dataframe")

_TOPICAL, _QUERIES, _ = sparse_topics(n_documents=200)
# Twins, which tie, stand in one shard and in both.
TEXTS = ["", *_TOPICAL[:3], *_TOPICAL, "lonely words", "", *_TOPICAL[2:9], _TOPICAL[2]]
QUERIES = [*_QUERIES[:8], _TOPICAL[2], "", "zzz", "lonely w1 zzz"]
RANKERS = {  # with a threshold that some pairs reach
    "bm25": (lambda: BM25Ranker(), 7),
    "feedback": (lambda: BM25Ranker(feedback=3, ngram_range=(1, 2), min_count=2), 8),
    "matching": (lambda: MatchingScoreRanker(min_count="auto"), 30),
    "jaccard": (lambda: JaccardRanker(max_features=150), 0.25),
    "cosine": (lambda: CosineRanker(), 0.4),
    "tfidf": (lambda: CosineRanker(TfIdf(idf="standard", analyzer="char_wb")), 0.995),
    "sparse": (lambda: CosineRanker(CountVectorizer()), 0.9),
    "dense": (lambda: CosineRanker(FrozenEstimator(LSA(n_components=8).fit(TEXTS))), 0.98),
    "hybrid": (lambda: HybridRanker([BM25Ranker(feedback=2), RANKERS["dense"][0]()]), 0.5),
    "nested": (lambda: HybridRanker([HybridRanker([BM25Ranker()]), JaccardRanker()]), 0.3),
}


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def spread(texts, n_partitions=5):
    return bag.from_sequence(texts, npartitions=n_partitions)


def is_sharded(ranker):
    return isinstance(fit_of(ranker).model, OnCluster)


def assert_same_hits(ranker, oracle, **options):
    found, expected = ranker.search(QUERIES, **options), oracle.search(QUERIES, **options)
    assert_array_equal(found.indices, expected.indices, strict=True)
    assert_array_equal(found.scores, expected.scores, strict=True)


def assert_same_matrix(found, expected):
    assert found.shape == expected.shape
    assert_array_equal(found.indptr, expected.indptr)
    assert_array_equal(found.indices, expected.indices)
    assert_allclose(found.data, expected.data, rtol=1e-6)  # a join's cosines are rounded otherwise


def assert_same_pairs(ranker, oracle, threshold):
    assert_same_matrix(ranker.pairs(threshold), oracle.pairs(threshold))
    assert_array_equal(ranker.groups(threshold), oracle.groups(threshold))


def assert_same_attributes(ranker, oracle):
    assert_array_equal(ranker.ids_, oracle.ids_)
    if hasattr(oracle, "rankers_"):
        for pair in zip(ranker.rankers_, oracle.rankers_, strict=True):
            assert_same_attributes(*pair)
        return
    assert getattr(ranker, "vocabulary_", None) == getattr(oracle, "vocabulary_", None)
    if hasattr(oracle, "postings_"):
        assert_same_matrix(ranker.postings_, oracle.postings_)
    else:
        assert_array_equal(ranker.document_vectors_, oracle.document_vectors_)
    if hasattr(oracle, "vectorizer_"):
        rows = [one.vectorizer_.transform(QUERIES) for one in (ranker, oracle)]
        assert abs(rows[0] - rows[1]).max() == 0


@pytest.mark.parametrize("name", RANKERS)
def test_shards_equal_one_machine(name):
    make, threshold = RANKERS[name]
    ranker, oracle = make().fit(spread(TEXTS)), make().fit(TEXTS)
    assert is_sharded(ranker)
    assert_same_hits(ranker, oracle, k=4)
    assert_same_hits(ranker, oracle, k=1000, min_score=0.1, among=range(0, len(TEXTS), 3))
    scores = oracle.transform(QUERIES)
    assert_array_equal(ranker.transform(QUERIES), scores, strict=True)
    assert_array_equal(ranker.transform(spread(QUERIES, 2)).compute(), scores, strict=True)
    assert_same_matrix(ranker.matches(QUERIES, threshold), oracle.matches(QUERIES, threshold))
    assert 20 < oracle.pairs(threshold).nnz < 2000
    assert_same_pairs(ranker, oracle, threshold)

    for one, further in ((ranker, spread(_QUERIES[:6], 2)), (oracle, _QUERIES[:6])):
        one.add(["lonely new words", TEXTS[3]]).add(further).remove([3, 204, len(TEXTS) + 4])
    assert_same_hits(ranker, oracle, k=30)
    assert_same_attributes(ranker, oracle)

    stored = pickle.dumps(ranker)
    assert b"distributed" not in stored
    assert b"_shards" not in stored
    for whole in (pickle.loads(stored), copy.copy(ranker).collect()):
        assert not is_sharded(whole)
        assert_same_hits(whole.add(["w1 t0x1"]), copy.copy(oracle).add(["w1 t0x1"]))
    assert is_sharded(ranker)


@pytest.mark.parametrize("make", [JaccardRanker, CosineRanker])
def test_shards_that_are_large_enough_to_be_joined(make):
    texts = sparse_topics(n_topics=400, n_documents=900)[0]
    texts = [" ".join(text.split()[:10]) for text in texts]
    texts += [f"{text} more" for text in texts[::2]] + texts[:40] * 3
    assert_same_pairs(make().fit(spread(texts)), make().fit(texts), 0.7)


def test_twins_that_pair_only_with_another_shard():
    texts = ["a b", "a b", "c", "d e f g", "a a b b", "a a b b"]
    oracle = MatchingScoreRanker().fit(texts)
    threshold = oracle.transform(texts[:1])[0, [0, 4]].mean()
    assert_same_pairs(MatchingScoreRanker().fit(spread(texts)), oracle, threshold)


@pytest.mark.parametrize(
    "make",
    [
        lambda: spread(TEXTS, 1),
        lambda: spread(TEXTS, 9).filter(lambda text: text in TEXTS[1:6]),  # most are empty
        lambda: spread(["w1 lonely"]),
        lambda: spread([*[""] * 9, "w1"]),  # one shard has no word
        lambda: spread([text.split() for text in TEXTS]),
        lambda: dataframe.from_pandas(pd.Series(TEXTS), 3),
    ],
)
def test_any_partitions(make):
    X = make()
    ranker, oracle = BM25Ranker(feedback=2), BM25Ranker(feedback=2)
    assert_array_equal(ranker.fit_transform(X).compute(), oracle.fit_transform(list(X.compute())))
    assert_same_hits(ranker, oracle)


def test_ids_and_emptied_shards():
    ids = [f"d{i}" for i in range(len(TEXTS))]
    ranker, oracle = (CosineRanker().fit(X, ids=ids) for X in (spread(TEXTS), TEXTS))
    assert ranker.find("w1", among=ids[-9:]) == oracle.find("w1", among=ids[-9:])
    assert ranker.find("w1", among=[]) == []
    assert ranker.search([]).indices.shape == (0, 10)
    assert_same_pairs(ranker.remove(ids[:150]), oracle.remove(ids[:150]), 0.4)
    assert_same_hits(ranker.remove(ids[150:]), oracle.remove(ids[150:]))
    assert_same_pairs(ranker, oracle, 0.4)
    assert ranker.add([]).add(spread(["a"]).filter(str.isdigit)).n_documents_ == 0
    assert ranker.add(["w1"], ids=["new"]).find("w1") == [("new", 1)]


def test_errors_are_those_of_one_machine():
    for ranker, texts in [
        (BM25Ranker(), ["a b", "c d", "e f", None]),
        (BM25Ranker(), ["", " "]),
        (BM25Ranker(min_count=3), ["a b", "a c"]),
        (JaccardRanker(ngram_range=(3, 3)), ["a b", "a c"]),
    ]:
        with pytest.raises(InputError) as expected:
            ranker.fit(texts)
        with pytest.raises(InputError) as found:
            ranker.fit(spread(texts))
        assert str(found.value) == str(expected.value)
    ranker = BM25Ranker().fit(spread(TEXTS))
    with pytest.raises(InputError, match="k"):
        ranker.find("w1", k=0)
    with pytest.raises(InputError, match="Row 1 is missing"):
        ranker.add(spread(["a", None]))
    assert_same_hits(ranker, BM25Ranker().fit(TEXTS))


@pytest.mark.parametrize(
    "model",
    [
        HybridRanker([BM25Ranker(), CosineRanker()]),
        CosineRanker(TfIdf(min_df=2)),
        SearchPipeline([("phrases", Phrases()), ("ranker", BM25Ranker())]),
        SearchPipeline([("tfidf", TfIdf()), ("ranker", CosineRanker())]),
        SearchPipeline(
            [("lsa", FrozenEstimator(LSA(n_components=4).fit(TEXTS))), ("ranker", CosineRanker())]
        ),
    ],
    ids=["hybrid", "vectorizer", "phrases", "sparse rows", "dense rows"],
)
def test_estimators_that_hold_others(model):
    ranker, oracle = clone(model).fit(spread(TEXTS)), clone(model).fit(TEXTS)
    assert_same_hits(ranker, oracle)
    assert_same_hits(ranker.collect(), oracle)


def test_parts_that_were_cut_differently_are_collected():
    parts = [BM25Ranker().fit(spread(TEXTS)), CosineRanker().fit(spread(TEXTS[:9])).add(TEXTS[9:])]
    assert isinstance(placed(Fusion.of(parts, [0.5, 0.5])), Fusion)


def test_the_default_hybrid_equals_its_collected_copy():
    ranker = HybridRanker(random_state=0).fit(spread(TEXTS))
    assert is_sharded(ranker)
    assert ranker.find("zzz") == []
    assert_same_hits(ranker, copy.copy(ranker).collect())


@pytest.mark.parametrize("ranker", [BM25Ranker(feedback=2), HybridRanker(random_state=0)])
def test_nothing_comes_to_the_client_unless_it_is_asked_for(monkeypatch, ranker):
    monkeypatch.delattr(Sharded, "collected")
    monkeypatch.setattr("skemb._text.documents.stream", None)
    X = spread(TEXTS)
    ranker.fit_transform(X).compute()
    ranker.add(X).add(["w1"]).remove([0]).find("w1", among=[1, 2])
    ranker.pairs(9), ranker.groups(9), ranker.matches(QUERIES, 9)
    assert getattr(ranker, "rankers_", [ranker])[0].vocabulary_
    repr(ranker), ranker._repr_html_(), clone(ranker), copy.copy(ranker)


def test_a_ranker_goes_into_a_task_whole(client):
    ranker = BM25Ranker().fit(spread(TEXTS))
    assert client.submit(ranker.find, "w1").result() == ranker.find("w1")


def test_default_ids_take_no_memory():
    tracemalloc.start()
    ids = Ids.of(None, 10**7).minus(np.array([5])).plus(None, 1)
    assert ids.at(ids.chosen([6, 10**7])) == [6, 10**7]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10**6


def test_a_closed_cluster_is_a_clear_error(client):
    with distributed.Client(client.scheduler.address):
        ranker = BM25Ranker().fit(spread(TEXTS))
        survivors = [copy.copy(ranker).collect(), copy.deepcopy(BM25Ranker().fit(spread(TEXTS)))]
    for use in (
        lambda: ranker.find("w1"),
        lambda: ranker.transform(["w1"]),
        lambda: ranker.pairs(1),
        lambda: ranker.add(["w1"]),
        lambda: ranker.remove([0]),
        lambda: ranker.vocabulary_,
        lambda: pickle.dumps(ranker),
        ranker.collect,
    ):
        with pytest.raises(RuntimeError, match=r"closed.*collect\(\)"):
            use()
    assert "BM25Ranker" in ranker._repr_html_()
    ranker.fit(TEXTS)
    for survivor in survivors:
        assert_same_hits(survivor, ranker)


def test_a_killed_worker_changes_no_result(client):
    ranker, oracle = (
        BM25Ranker(feedback=2).fit(X).add(["w1 lonely"]).remove([1, 200])
        for X in (spread(TEXTS), TEXTS)
    )
    last_shard = fit_of(ranker).model.plain.workers.addresses[-1]
    os.kill(client.run(os.getpid)[last_shard], signal.SIGTERM)
    assert_same_hits(ranker, oracle)
    assert_same_pairs(ranker, oracle, 9)
    assert_same_hits(ranker.add(["w2"]).collect(), oracle.add(["w2"]))


def test_a_retiring_worker_hands_its_shards_on(client):
    client.wait_for_workers(2)
    rankers = [CosineRanker(), BM25Ranker(feedback=2, max_features=150)]
    oracles = [clone(ranker).fit(TEXTS).remove([1, 200]) for ranker in rankers]
    rankers = [ranker.fit(spread(TEXTS)).remove([1, 200]) for ranker in rankers]
    assert client.retire_workers([min(client.nthreads())])
    for ranker, oracle in zip(rankers, oracles, strict=True):
        assert_same_hits(ranker, oracle)
        assert_same_hits(ranker.add(["w2"]), oracle.add(["w2"]))
