import os
import signal

import joblib
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skemb import (
    CBOW,
    LSA,
    BM25Ranker,
    CosineRanker,
    GloVe,
    OneHotWords,
    Phrases,
    PPMIVectorizer,
    SkipGram,
    TfIdf,
)
from skemb._native.threads import thread_count
from skemb.trained._word2vec import rounds
from tests.conformance.checks import dense
from tests.corpora import topic_purity, topical, zipfian

distributed = pytest.importorskip("distributed")
bag, dataframe = pytest.importorskip("dask.bag"), pytest.importorskip("dask.dataframe")
TEXTS = [*zipfian(300, 20, 400), *[""] * 100, *topical(100)[0]]  # one partition has no word


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize(
    ("model", "tolerance"),
    [
        (OneHotWords(min_count=2), 0),
        (TfIdf(ngram_range=(1, 2), min_df=2, max_features=500), 0),
        (TfIdf(analyzer="char_wb", ngram_range=(2, 4)), 0),
        (TfIdf(vocabulary=["w3", "cat"]), 0),
        (PPMIVectorizer(), 0),
        (GloVe(n_components=8, epochs=5, random_state=0), 1e-4),  # the counts are rounded sums
        (CBOW(n_components=8, epochs=2, random_state=0), 0),
        (LSA(n_components=5), 0),
        (BM25Ranker(), 0),
        (CosineRanker(), 0),
        (Phrases(), 0),
    ],
    ids=repr,
)
def test_a_bag_and_a_series_equal_one_machine(model, tolerance):
    expected = dense(clone(model).fit_transform(TEXTS))
    for X in (bag.from_sequence(TEXTS, npartitions=5), dataframe.from_pandas(pd.Series(TEXTS), 2)):
        rows = dense(model.fit_transform(X).compute())
        assert_allclose(rows, expected, atol=tolerance) if tolerance else assert_array_equal(
            rows, expected
        )


def test_transform_is_lazy_and_keeps_the_fit_it_was_called_on():
    model = TfIdf().fit(TEXTS)
    broken = model.transform(bag.from_sequence(["fine", None]))
    with pytest.raises(ValueError, match="missing"):
        broken.compute()
    lazy = model.transform(bag.from_sequence(TEXTS, npartitions=2))
    expected = model.transform(TEXTS)
    model.fit(["other words"])
    assert (lazy.compute() != expected).nnz == 0


@pytest.mark.parametrize("n_partitions", [2, 11])
def test_skip_gram_learns_in_rounds(n_partitions):
    model = SkipGram(n_components=16, epochs=10, random_state=0)
    model.fit(bag.from_sequence(topical(3000)[0], npartitions=n_partitions))
    assert topic_purity(model.word_vectors_) > 0.95
    assert model.loss_curve_[-1] < model.loss_curve_[0]


def test_a_grid_search_runs_on_the_workers():
    search = GridSearchCV(
        make_pipeline(CBOW(random_state=0), LogisticRegression()),
        {"cbow__window": [2, 5]},
        cv=2,
        n_jobs=2,
    )
    with joblib.parallel_config(backend="dask"):
        assert search.fit(*topical()).best_score_ > 0.9


def test_the_workers_of_a_cluster_are_not_taken_for_threads():
    with joblib.parallel_config(backend="dask", n_jobs=2):
        assert thread_count(None) == 1
        assert joblib.Parallel()(joblib.delayed(thread_count)(None) for _ in range(2)) == [1, 1]


def test_killing_a_worker_changes_no_bit(client, monkeypatch):
    texts = bag.from_sequence(zipfian(3000, 100, 500), npartitions=2)
    model = SkipGram(n_components=8, epochs=3, random_state=0)
    expected, submit, n_merges = model.fit(texts).word_vectors_.matrix, rounds.task, []

    def submit_and_kill(function, *arguments):
        n_merges.append(function is rounds._merge)
        if n_merges[-1] and sum(n_merges) == 4:
            distributed.wait(arguments[1])  # until then, no worker holds it
            holder = next(iter(client.who_has([arguments[1]]).values()))[0]  # of the only model
            os.kill(client.run(os.getpid)[holder], signal.SIGKILL)
        return submit(function, *arguments)

    before = set(client.run(os.getpid).values())
    monkeypatch.setattr(rounds, "task", submit_and_kill)
    assert_array_equal(model.fit(texts).word_vectors_.matrix, expected)
    assert set(client.run(os.getpid).values()) != before
