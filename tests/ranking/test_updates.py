import copy
import pickle
import uuid
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from skemb import LSA, BM25Ranker, CosineRanker, JaccardRanker, MatchingScoreRanker, TfIdf
from skemb.exceptions import InputError
from tests.corpora import zipfian
from tests.ranking.oracles import assert_search_sorts_transform
from tests.stored.cases import PICKLES

TEXTS = zipfian(400, 8, 150)
QUERIES = [*zipfian(12, 4, 200, seed=1), *TEXTS[:2], "", "zzz"]
RANKERS = [
    BM25Ranker(),
    BM25Ranker(min_count=3, ngram_range=(1, 2)),
    MatchingScoreRanker(idf="plus_one", max_features=12),
    JaccardRanker(),
    JaccardRanker(min_count=2, analyzer="char_wb", ngram_range=(2, 3)),
    CosineRanker(),
    CosineRanker(HashingVectorizer()),
    CosineRanker(FrozenEstimator(LSA(n_components=5).fit(TEXTS))),
]
steps = st.tuples(
    st.sampled_from(["add", "add", "remove", "remove", "store"]), st.sampled_from([0, 1, 1, 3, 70])
)


@pytest.mark.parametrize("prototype", RANKERS, ids=repr)
@settings(max_examples=15)
@given(st.sampled_from([20, 300]), st.lists(steps, max_size=12), st.integers(0, 99))
def test_any_history_scores_as_a_fresh_fit(prototype, n_first, history, seed):
    random = np.random.default_rng(seed)
    held = dict(enumerate(TEXTS[:n_first]))
    ranker, n_ever = clone(prototype).fit(held.values()), n_first
    for step, n in [*history, ("add", 20)][: len(history) + (seed % 2)]:
        if step == "add":
            new = [str(text) for text in random.choice([*TEXTS, *QUERIES * 9], n)]
            ranker.add(iter(new))
            held |= dict(enumerate(new, n_ever))
            n_ever += n
        elif step == "remove":
            gone = random.permutation([*held])[: min(n, len(held) - 15)]
            ranker.remove(gone)
            held = {i: text for i, text in held.items() if i not in gone}
        else:
            ranker = pickle.loads(pickle.dumps(ranker))
    fresh = clone(prototype).fit(held.values(), ids=[*held])
    assert ranker.ids_.tolist() == [*held]
    assert_allclose(ranker.transform(QUERIES), fresh.transform(QUERIES), rtol=1e-6)
    assert_search_sorts_transform(ranker, QUERIES, 5)
    assert getattr(ranker, "vocabulary_", None) == getattr(fresh, "vocabulary_", None)
    assert dict(ranker.find(TEXTS[0], 999)) == pytest.approx(dict(fresh.find(TEXTS[0], 999)))
    assert_array_equal(ranker.groups(0.7), fresh.groups(0.7))


@pytest.mark.parametrize("prototype", RANKERS, ids=repr)
def test_a_collection_can_start_by_adding_and_become_empty(prototype):
    ranker = clone(prototype).add(TEXTS[:30]).remove(range(30))
    ranker = pickle.loads(pickle.dumps(ranker))
    assert (ranker.n_documents_, ranker.find(TEXTS[0]), ranker.groups(0.5).size) == (0, [], 0)
    assert ranker.transform(QUERIES).shape == ranker.matches(QUERIES, 0.5).shape == (16, 0)
    assert ranker.add([""]).find(TEXTS[0]) == []
    fresh = clone(prototype).fit(["", *TEXTS[:30]])
    assert_allclose(ranker.add(TEXTS[:30]).transform(QUERIES), fresh.transform(QUERIES), rtol=1e-6)
    assert ranker.ids_.tolist() == [*range(30, 61)]


def test_a_given_vectorizer_stays_as_it_was_fitted():
    for vectorizer in (TfIdf(), TfIdf(min_df=2), LSA(n_components=5)):
        ranker = CosineRanker(vectorizer).fit(TEXTS[:50])
        scores, rows = ranker.transform(QUERIES), ranker.vectorizer_.transform(TEXTS)
        ranker = pickle.loads(pickle.dumps(ranker.add(TEXTS[50:]).remove([0])))
        assert_allclose(ranker.transform(QUERIES)[:, :49], scores[:, 1:], atol=1e-6)
        assert abs(ranker.vectorizer_.transform(TEXTS) - rows).max() == 0
    assert CosineRanker(TfIdf()).fit(TEXTS).add(["new words"]).find("new words") == [(400, 1)]


@pytest.mark.parametrize(
    "ids",
    [
        ["b", "a", "7"],
        np.array(["b", "a", ""]),
        pd.Series([30, -1, 2**40], index=[2, 1, 0]),
        pd.Index(["x", "y", "z"], dtype="string"),
        np.array([2**63, 1, 0], np.uint64),
        [7, "7", (1, 2)],
        [uuid.UUID(int=i) for i in range(3)],
    ],
    ids=lambda ids: type(ids).__name__,
)
def test_ids_come_back_as_they_were_given(ids):
    first, second, third = listed = ids.tolist() if hasattr(ids, "tolist") else ids
    ranker = BM25Ranker().fit(["red fox", "red dog", "red"], ids=ids)
    ranker = pickle.loads(pickle.dumps(ranker))
    assert ranker.ids_.tolist() == listed
    assert [name for name, _ in ranker.find("red", among=[first, third, first])] == [third, first]
    ranker.add(["cat"] * 20, ids=range(100, 120)).remove([second]).add(["blue dog"], ids=[second])
    [(name, score)] = ranker.find("dog")
    assert (name, type(name), type(score)) == (second, type(second), float)
    assert ranker.find("red dog", among=[second]) == [(second, score)]
    assert ranker.ids_[ranker.search(["dog"], k=1).indices].tolist() == [[second]]


def test_the_users_array_of_ids_stays_theirs():
    ids = np.array([5, 6])
    ranker = BM25Ranker().fit(["a", "b"], ids=ids)
    ids[:] = 0
    assert ranker.ids_.tolist() == [5, 6]
    assert not ranker.ids_.flags.writeable


def test_a_pipelines_labels_are_no_ids():
    pipeline = make_pipeline(BM25Ranker(), LogisticRegression()).fit(["a", "b", "a"], [1, 0, 1])
    assert pipeline[0].ids_.tolist() == [0, 1, 2]
    pipeline.fit(["a", "b", "a"], [1, 0, 1], bm25ranker__ids=["x", "y", "z"])
    assert pipeline[0].find("b")[0][0] == "y"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.add(["x", "y"], ids=["new", "a"]), "already holds .* 'a'"),
        (lambda r: r.add(["x", "y"], ids=["new", "new"]), "'new' more than once"),
        (lambda r: r.add(["x"]), "already holds .* 3"),
        (lambda r: r.add(["x", "y"], ids=["new"]), "1 ids for 2 documents"),
        (lambda r: r.add(["x", None], ids=["new", "newer"]), "Row 1 is missing"),
        (lambda r: r.add(["x", "y"], ids={"new", "newer"}), "has no order"),
        (lambda r: r.add(["x", "y"], ids=pd.Series([1, None])), "ids holds nan"),
        (lambda r: r.add(["x"], ids=[["new"]]), "holds a list"),
        (lambda r: r.add("x"), "single string"),
        (lambda r: r.fit(["x"], ids=[1, 2]), "2 ids for 1 documents"),
        (lambda r: r.remove(["a", "3"]), "no document with the id '3'"),
        (lambda r: r.remove(["a", "a"]), "more than once"),
        (lambda r: r.remove("a"), r"pass \[id\]"),
        (lambda r: r.remove([True, False, False]), "booleans"),
        (lambda r: r.find("x", among=[0]), "no document with the id 0"),
        (lambda r: r.find("x", among=[True]), "mask of 1 values"),
        (lambda r: r.find("x", min_score=np.nan), "min_score must be"),
        (lambda r: r.pairs(0), "threshold must be"),
    ],
)
def test_an_error_changes_nothing(call, message):
    ranker = BM25Ranker().fit(["x y", "y", "z"], ids=["a", "b", 3])
    before = ranker.find("x y z")
    with pytest.raises(InputError, match=message):
        call(ranker)
    assert (ranker.find("x y z"), ranker.ids_.tolist()) == (before, ["a", "b", 3])


def test_an_update_leaves_a_copy_as_it_was():
    ranker = CosineRanker().fit(TEXTS)
    twin, expected = copy.copy(ranker), ranker.transform(QUERIES)
    ranker.add(QUERIES).remove([1, 2])
    assert_array_equal(twin.transform(QUERIES), expected)


def test_searches_see_whole_updates_and_no_update_is_lost():
    ranker = BM25Ranker().fit(TEXTS)

    def update(name):
        for i in range(30):
            ranker.add(["twin"] * 2, ids=[(name, i, 0), (name, i, 1)])
            if i % 2:
                ranker.remove([(name, i - 1, 0), (name, i - 1, 1)])

    with ThreadPoolExecutor(2) as pool:
        updates = [pool.submit(update, name) for name in "ab"]
        while not all(running.done() for running in updates):
            found = {name for name, _ in ranker.find("twin", k=999)}
            assert found == {(name, i, half) for name, i, _ in found for half in (0, 1)}
    assert [running.result() for running in updates] == [None, None]
    assert len(ranker.find("twin", k=999)) == 60


@pytest.mark.parametrize("Ranker", [BM25Ranker, CosineRanker, JaccardRanker])
def test_a_pickle_holds_nothing_of_a_removed_document(Ranker):
    ranker = Ranker().fit([*TEXTS, "mysecret"], ids=[*range(400), "myname"])
    assert b"mysecret" in pickle.dumps(ranker)
    stored = pickle.dumps(ranker.remove(["myname"]))
    assert b"mysecret" not in stored
    assert b"myname" not in stored


@pytest.mark.parametrize("Ranker", [BM25Ranker, CosineRanker])
def test_a_stored_index_is_small_and_works_mapped(Ranker, tmp_path):
    ranker = Ranker().fit(zipfian(3000, 80, 5000))
    joblib.dump(ranker, tmp_path / "index")
    assert (tmp_path / "index").stat().st_size < 5 * ranker.postings_.nnz
    mapped = joblib.load(tmp_path / "index", mmap_mode="r")
    for model in (ranker, mapped):
        model.add(TEXTS).remove([3, 3100])
    assert_array_equal(mapped.search(QUERIES), ranker.search(QUERIES))


def test_updates_leave_few_segments():
    ranker = BM25Ranker().fit(TEXTS)
    for text in TEXTS[:300]:
        assert len(ranker.add([text])._last_fit.model.segments.parts) <= 4


def test_rankers_of_the_first_release_update_if_they_can():
    def load(name):
        return pickle.loads((PICKLES / "0.1.0" / f"{name}.pickle").read_bytes())

    with pytest.raises(InputError, match="Fit it again"):
        load("BM25Ranker").add(["cat"])
    for ranker in (load("CosineRanker"), load("CosineRanker-dense")):
        n_documents = ranker.n_documents_
        assert (n_documents, 1) in ranker.remove([0]).add(["cat"]).find("cat")
