"""LSA on Dask's workers. The oracle is the fit on a list."""

import os
import signal
from operator import attrgetter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from skemb import LSA
from skemb.counts import _spread_rows, _spread_svd, _svd
from skemb.counts._shards import Shards
from skemb.exceptions import InputError
from tests.corpora import TOY, zipfian

distributed = pytest.importorskip("distributed")
bag, dataframe = pytest.importorskip("dask.bag"), pytest.importorskip("dask.dataframe")
WIDE, TALL = zipfian(90, 30, 600), zipfian(400, 8, 60)
ARRAYS = "components_", "singular_values_", "explained_variance_ratio_", "mean_"


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def one_iteration_on_the_workers(monkeypatch):
    """That is faster, and the results are far from converged, so their starts must be the same."""
    monkeypatch.setattr(_spread_rows, "_SMALL", 0)
    monkeypatch.setattr(_svd, "_MIN_ITERATIONS", 1)
    monkeypatch.setattr(_svd, "_MAX_ITERATIONS", 1)


def assert_equals_one_machine(model, texts, X):
    expected, found = clone(model).fit(texts), clone(model).fit(X)
    assert found.vocabulary_ == expected.vocabulary_
    assert_array_equal(found.idf_, expected.idf_)
    for name in ARRAYS:
        assert_allclose(
            getattr(found, name), getattr(expected, name), atol=2e-4, err_msg=name, strict=True
        )
    assert_allclose(found.transform(texts), expected.transform(texts), atol=1e-3)


@pytest.mark.parametrize(
    ("texts", "n_partitions", "options"),
    [
        (WIDE, 1, {}),
        (TALL, 20, {"center": False, "tf": "raw", "idf": "plus_one", "random_state": 3}),
        (WIDE, 4, {"ngram_range": (2, 3), "min_df": 2, "max_df": 0.1}),
        (WIDE, 2, {"max_features": 40, "tokenizer": lambda text: text.split()}),
        (WIDE, 5, {"analyzer": "char_wb", "ngram_range": (2, 3), "n_jobs": 2}),
        (TALL, 3, {"vocabulary": ["w9", "absent", "w1 w0", "w3", "w2"], "ngram_range": (1, 2)}),
    ],
    ids=["wide", "tall", "n-grams", "max_features", "characters", "vocabulary"],
)
def test_a_bag_equals_one_machine(texts, n_partitions, options):
    X = bag.from_sequence(texts, npartitions=n_partitions)
    assert_equals_one_machine(LSA(n_components=4, **options), texts, X)


def test_a_small_series_is_decomposed_on_the_client_and_keeps_every_bit(monkeypatch):
    monkeypatch.undo()
    model = LSA(n_components=4, ngram_range=(1, 2), min_df=2)
    rows = model.fit_transform(dataframe.from_pandas(pd.Series(TALL), 2)).compute()
    assert_array_equal(rows, model.fit_transform(TALL))


@pytest.mark.parametrize("texts", [WIDE, TALL], ids=["wide", "tall"])
def test_empty_partitions_and_a_run_without_a_word(texts):
    texts = ["." * 2 * sum(map(len, texts[:5]))] * (len(texts) // 5) + texts
    nothing = bag.from_sequence(["gone"]).filter(str.isdigit)
    X = bag.concat([nothing, bag.from_sequence(texts, npartitions=2), nothing])
    assert_equals_one_machine(LSA(n_components=4), texts, X)


@pytest.mark.parametrize(
    "texts",
    [TOY[:1], ["cat", "cat cat", "", "cat"]],
    ids=["fewer documents than workers", "fewer terms than workers"],
)
def test_tiny_collections(texts):
    assert_equals_one_machine(LSA(), texts, bag.from_sequence(texts))


@pytest.mark.parametrize(
    ("texts", "options"),
    [
        (TOY, {"n_components": 4}),
        (TOY, {"min_df": 3}),
        (TOY, {"ngram_range": (9, 9)}),
        (["", "..."], {}),
        ([*TOY, None], {}),
    ],
)
def test_the_errors_are_those_of_one_machine(texts, options):
    with pytest.raises(InputError) as expected:
        LSA(**options).fit(texts)
    with pytest.raises(InputError) as found:
        LSA(**options).fit(bag.from_sequence(texts, npartitions=2))
    assert str(found.value) == str(expected.value)


def test_the_warning_about_a_vocabulary_reaches_the_client():
    with pytest.warns(UserWarning, match="read as other terms"):
        LSA(vocabulary=["cat", "Cat"]).fit(bag.from_sequence(TOY))


def test_each_document_is_read_and_tokenised_once_and_on_a_worker(tmp_path):
    def noting(name, function):
        def call(text):
            with open(tmp_path / name, "a", encoding="utf-8") as file:
                file.write(f"{os.getpid()}\n")
            return function(text)

        return call

    X = bag.from_sequence(WIDE, npartitions=4).map(noting("read", str))
    LSA(n_components=4, tokenizer=noting("split", str.split)).fit(X)
    for name in ("read", "split"):
        processes = (tmp_path / name).read_text(encoding="utf-8").split()
        assert len(processes) == len(WIDE)
        assert str(os.getpid()) not in processes


def test_a_local_scheduler_streams_and_keeps_every_bit():
    expected = LSA(n_components=4).fit(WIDE).components_
    with pytest.importorskip("dask").config.set(scheduler="sync"):
        found = LSA(n_components=4).fit(bag.from_sequence(WIDE, npartitions=3)).components_
    assert_array_equal(found, expected)


@pytest.mark.parametrize("width", [3, 16])
def test_any_rows_of_the_random_start_can_be_drawn_alone(width):
    whole, random = _svd.random_rows(np.random.default_rng(0), 9, width), np.random.default_rng(0)
    for start, stop in [(0, 1), (1, 4), (4, 4), (4, 9)]:
        rows = _spread_svd._random_rows_between(random, (start, stop), width)
        assert_array_equal(rows, whole[start:stop])


def test_killing_a_worker_changes_no_bit(client, monkeypatch):
    X, model = bag.from_sequence(WIDE, npartitions=4), LSA(n_components=4)
    expected, summed, sums = attrgetter(*ARRAYS)(model.fit(X)), Shards.summed, []
    processes = client.run(os.getpid)

    def sum_and_kill(shards, of_runs):
        sums.append(None)
        result = summed(shards, of_runs)
        if len(sums) == 2:
            distributed.wait(result.values)
            os.kill(processes[shards.workers.addresses[1]], signal.SIGKILL)
        return result

    monkeypatch.setattr(Shards, "summed", sum_and_kill)
    for found, array in zip(attrgetter(*ARRAYS)(model.fit(X)), expected, strict=True):
        assert_array_equal(found, array)
    assert client.run(os.getpid) != processes
