import os
import signal
from collections import Counter

import joblib
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.callback import FitCallback
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from skemb import (
    CBOW,
    LSA,
    BM25Ranker,
    CosineRanker,
    FastTextEmbedder,
    GloVe,
    OneHotWords,
    Phrases,
    PPMIVectorizer,
    SkipGram,
    TextEmbedder,
    TfIdf,
)
from skemb._native.threads import thread_count
from skemb._text.spread_text import SpreadText
from skemb.embedder._lessons import Lessons
from skemb.exceptions import InputError
from tests.conformance.checks import dense
from tests.corpora import topic_purity, topical, zipfian

dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")
bag, dataframe = pytest.importorskip("dask.bag"), pytest.importorskip("dask.dataframe")
TEXTS = [*zipfian(300, 20, 400), *[""] * 100, *topical(100)[0]]  # one partition has no word
SMALL = {"n_components": 16, "random_state": 0}


class AfterEpoch(FitCallback):
    """A callback that stops the fit if its function says so."""

    def __init__(self, function):
        self.function = function

    def setup(self, estimator, context):
        pass

    teardown = on_fit_task_begin = setup

    def on_fit_task_end(self, estimator, context):
        return bool(self.function())


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(params=["cluster", "synchronous"])
def any_scheduler(request, client):
    with dask.config.set(scheduler=client if request.param == "cluster" else request.param):
        yield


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
        (LSA(n_components=5), 1e-3),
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


@pytest.mark.usefixtures("any_scheduler")
@pytest.mark.parametrize(
    "Model", [TfIdf, LSA, GloVe, PPMIVectorizer, SkipGram, FastTextEmbedder, TextEmbedder]
)
def test_empty_partitions_and_workers_without_a_word_do_no_harm(Model):
    texts = bag.from_sequence(["skip", "?" * 99, "red fox runs", "blue dog runs"], npartitions=4)
    model = Model().fit(texts.filter(lambda text: text != "skip"))
    assert set(model.vocabulary_) == {"red", "fox", "runs", "blue", "dog"}
    with pytest.raises(InputError, match="no documents"):
        model.fit(texts.filter(lambda text: False))


@pytest.mark.parametrize("n_partitions", [1, 3, 40])
@pytest.mark.parametrize("run_characters", [2000, 1 << 28])
def test_runs_hold_every_document_in_order_and_are_even(n_partitions, run_characters):
    texts = zipfian(400, 20, 400)
    spread = SpreadText.of(bag.from_sequence(texts, npartitions=n_partitions), run_characters)
    runs = spread.map(list).gather()
    assert [text for run in runs for text in run] == texts
    assert spread.owners == sorted(spread.owners)
    assert Counter(spread.owners) == {0: len(runs) / 2, 1: len(runs) / 2}
    assert max(map(len, runs)) < 1.3 * min(map(len, runs))


@pytest.mark.usefixtures("any_scheduler")
@pytest.mark.parametrize("model", [Phrases(), LSA(n_components=2)], ids=repr)
def test_a_shuffled_source_is_read_once(model, tmp_path):
    def read(part):
        with (tmp_path / "reads").open("a") as log:
            log.write("x")
        return [(i, TEXTS[i]) for i in range(part, 80, 8)]

    source = bag.from_delayed([dask.delayed(read)(part) for part in range(8)])
    grouped = source.groupby(lambda pair: pair[0], shuffle="tasks")
    model.fit(grouped.map(lambda group: group[1][0][1]))
    assert (tmp_path / "reads").read_text() == "x" * 8


@pytest.mark.usefixtures("any_scheduler")
@pytest.mark.parametrize(
    "steps",
    [
        (TfIdf(), LogisticRegression()),
        (make_union(TfIdf(), OneHotWords()), LinearSVC()),
        (CBOW(**SMALL), LogisticRegression()),
    ],
)
def test_a_pipeline_takes_a_collection(steps):
    texts, labels = topical(60)
    expected = make_pipeline(*clone(steps)).fit(texts, labels).decision_function(texts)
    series = dataframe.from_pandas(pd.Series(texts), 3)
    found = make_pipeline(*clone(steps)).fit(series, labels).decision_function(series)
    assert_allclose(found, expected, atol=1e-3)


def test_sparse_rows_are_still_a_dask_array():
    model = TfIdf().fit(TEXTS)
    lazy, expected = (
        model.transform(bag.from_sequence(TEXTS, npartitions=3)),
        model.transform(TEXTS),
    )
    assert isinstance(lazy, dask.array.Array)
    assert lazy.npartitions > 1
    assert lazy.compute_chunk_sizes().shape == expected.shape
    for rows in lazy.persist().compute(), dask.compute(lazy)[0], (2 * lazy).compute() / 2:
        assert (rows != expected).nnz == 0


@pytest.mark.usefixtures("any_scheduler")
@pytest.mark.parametrize("Model", [TfIdf, SkipGram, CBOW, BM25Ranker])
@pytest.mark.parametrize("tokens", [["red", "fox"], [7, 8], ("it's", "red")])
def test_token_lists_that_dask_has_printed_are_refused(Model, tokens):
    series = pd.Series([tokens, tokens[:1], []] * 2)
    with pytest.raises(InputError, match="convert-string"):
        Model().fit(dataframe.from_pandas(series, 2))
    with dask.config.set({"dataframe.convert-string": False}):
        assert set(Model().fit(dataframe.from_pandas(series, 2)).vocabulary_) == set(tokens)


def test_texts_in_brackets_are_no_token_lists():
    series = dataframe.from_pandas(pd.Series(["[deleted]", "(1)", "[]", "['a'] b"]), 4)
    assert set(TfIdf().fit(series).vocabulary_) == {"deleted", "1", "a", "b"}


@pytest.mark.parametrize("Model", [TfIdf, SkipGram, CBOW])
def test_an_error_says_where_its_row_is(Model):
    texts = bag.from_sequence([*["red fox"] * 7, None], npartitions=4)
    with pytest.raises(InputError, match="Row 7 is missing"):
        Model().fit(texts)
    with pytest.raises(InputError, match="Row 1 of partition 3 is missing"):
        Model().fit(TEXTS).transform(texts).compute()


@pytest.mark.parametrize(
    "model",
    [
        SkipGram(epochs=10, **SMALL),
        SkipGram(epochs=10, n_jobs=2, **SMALL),
        FastTextEmbedder(epochs=10, **SMALL),
        FastTextEmbedder(epochs=10, architecture="cbow", **SMALL),
    ],
    ids=repr,
)
def test_copies_learn_the_same_from_any_partitions(model):
    texts, labels = topical(3000)
    texts = [text for _, text in sorted(zip(labels, texts, strict=True))] + ["a rare kitty"]
    first = clone(model).fit(bag.from_sequence(texts, npartitions=1))
    model.fit(bag.from_sequence(texts, npartitions=11))
    assert_array_equal(model.word_vectors_.matrix, first.word_vectors_.matrix)
    assert topic_purity(model.word_vectors_) > 0.95
    assert model.loss_curve_[-1] < model.loss_curve_[0]
    assert_array_equal(model.word_counts_, clone(model).fit(texts).word_counts_)


@pytest.mark.parametrize("teacher", [None, LSA(n_components=4)])
def test_the_text_embedder_fits_on_the_workers(teacher):
    texts, labels = topical(3000)
    rows = TextEmbedder(teacher, **SMALL).fit_transform(bag.from_sequence(texts, npartitions=5))
    rows, chosen = rows.compute(), [labels.index(label) for label in set(labels)]
    few = LogisticRegression().fit(rows[chosen], [labels[i] for i in chosen])
    assert few.score(rows, labels) > 0.95


def test_the_lessons_of_all_the_runs_are_those_of_one_machine():
    texts = zipfian(6000, 100, 400)
    spread = SpreadText.of(bag.from_sequence(texts, npartitions=3))
    merged, expected = spread.map(Lessons.of).reduce(Lessons.merged), Lessons.of(texts)
    assert merged.passages == expected.passages
    assert len(expected.passages) < len(texts)


def test_a_fit_on_the_workers_goes_on_from_its_checkpoint(tmp_path):
    texts = bag.from_sequence(zipfian(300, 100, 500), npartitions=2)
    model = SkipGram(epochs=3, checkpoint=tmp_path / "fit", **SMALL)
    expected = clone(model).set_params(checkpoint=None).fit(texts)
    clone(model).set_callbacks(AfterEpoch(lambda: True)).fit(texts)
    assert_array_equal(model.fit(texts).word_vectors_.matrix, expected.word_vectors_.matrix)


def test_divergence_on_the_workers_is_named():
    with pytest.raises(InputError, match="diverged"):
        SkipGram(learning_rate=50, epochs=3).fit(bag.from_sequence(zipfian(300, 100, 500)))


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


def test_killing_a_worker_changes_no_bit(client):
    texts = bag.from_sequence(zipfian(3000, 100, 500), npartitions=2)
    model = SkipGram(n_components=8, epochs=3, n_jobs=2, random_state=0)
    expected, before = model.fit(texts).word_vectors_.matrix, set(client.run(os.getpid).values())
    victims = [max(before)]
    model.set_callbacks(AfterEpoch(lambda: victims and os.kill(victims.pop(), signal.SIGKILL)))
    assert_array_equal(model.fit(texts).word_vectors_.matrix, expected)
    assert not victims
