"""Callbacks and checkpoints."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.callback import AutoPropagatedCallbackMixin, FitCallback, ScoringMonitor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from skemb import CBOW, Doc2Vec, ELMo, FastTextClassifier, FastTextEmbedder, GloVe, SkipGram
from tests.conformance.estimators import with_extra
from tests.corpora import topical

TEXTS, LABELS = topical(1500)
TEXTS = [f"{text} rare{i}" for i, text in enumerate(TEXTS)]
SMALL = {"n_components": 8, "epochs": 4, "min_count": 2, "random_state": 0}
WORD_MODELS = [
    SkipGram(**SMALL),
    CBOW(loss="hierarchical", n_jobs=2, **SMALL),
    FastTextEmbedder(n_jobs=2, **SMALL),
    Doc2Vec(**SMALL),
    GloVe(**SMALL),
]


class Watcher(FitCallback):
    """Keeps each epoch's model, and stops after epoch `last`."""

    def __init__(self, last=None):
        self.last, self.models, self.events = last, {}, []

    def setup(self, estimator, context):
        self.events.append("setup")

    def teardown(self, estimator, context):
        self.events.append("teardown")

    def on_fit_task_begin(self, estimator, context):
        self.events.append(f"begin {context.task_name}")

    def on_fit_task_end(self, estimator, context, *, fitted_estimator):
        self.events.append(f"end {context.task_name}")
        if context.task_name == "epoch":
            self.models[context.task_id] = fitted_estimator
        return context.task_id == self.last


def rows(model):
    return model.predict_proba(TEXTS) if is_classifier(model) else model.transform(TEXTS[:50])


def is_classifier(model):
    return isinstance(model, FastTextClassifier)


def name(model):
    return type(model).__name__


@pytest.mark.parametrize("model", [*WORD_MODELS, FastTextClassifier(**SMALL)], ids=name)
def test_a_callback_sees_each_epochs_model_and_changes_nothing(model):
    watcher, plain = Watcher(), clone(model).fit(TEXTS, LABELS)
    watched = clone(model).set_callbacks(watcher).fit(TEXTS, LABELS)
    epochs = ["begin epoch", "end epoch"] * 4
    assert watcher.events == ["setup", "begin fit", *epochs, "end fit", "teardown"]
    for same in (watched, watcher.models[3]):
        assert_array_equal(rows(same), rows(plain))
    assert not np.allclose(rows(watcher.models[0]), rows(plain))

    stopped = clone(model).set_callbacks(Watcher(last=1)).fit(TEXTS, LABELS)
    assert (stopped.n_epochs_, stopped.loss_curve_) == (2, plain.loss_curve_[:2])
    seen = pickle.loads(pickle.dumps(watcher.models[1].set_callbacks()))
    assert_array_equal(rows(stopped), rows(seen))


def test_elmo_can_be_stopped():
    watcher = Watcher(last=1)
    model = with_extra(ELMo)(n_components=16, epochs=5).set_callbacks(watcher).fit(TEXTS[:30])
    assert model.n_epochs_ == 2
    assert_array_equal(rows(watcher.models[1]), rows(model))
    assert not np.allclose(rows(watcher.models[0]), rows(model))


def test_a_callback_watches_a_batch():
    model, watcher = SkipGram(**SMALL).fit(TEXTS[:500]), Watcher(last=2)
    model.set_callbacks(watcher).partial_fit(TEXTS[500:])
    assert [seen.n_epochs_ for seen in watcher.models.values()] == [5, 6, 7]
    assert_array_equal(rows(watcher.models[2]), rows(model))


def test_scikit_learns_monitor_scores_each_epoch():
    monitor = ScoringMonitor(scoring_train="accuracy")
    FastTextClassifier(**SMALL).set_callbacks(monitor).fit(TEXTS, LABELS)
    scores = [
        row["accuracy"] for row in monitor.get_logs().train_scores if row["task_name"] == "epoch"
    ]
    assert len(scores) == 4
    assert scores[-1] > 0.9


def test_a_pipeline_hands_its_callbacks_down():
    class Inherited(AutoPropagatedCallbackMixin, Watcher):
        pass

    watcher = Inherited()
    watcher.max_propagation_depth = None
    pipeline = make_pipeline(SkipGram(**SMALL), LogisticRegression()).set_callbacks(watcher)
    pipeline.fit(TEXTS, LABELS)
    assert (watcher.events.count("setup"), list(watcher.models)) == (1, [0, 1, 2, 3])


@pytest.mark.parametrize("model", WORD_MODELS, ids=name)
def test_a_stopped_fit_goes_on_to_the_same_bits(model, tmp_path):
    expected = clone(model).fit(TEXTS)
    model = clone(model).set_params(checkpoint=tmp_path / "fit")
    clone(model).set_callbacks(Watcher(last=1)).fit(TEXTS)
    for epochs in ([2, 3], []):
        watcher = Watcher()
        model.set_callbacks(watcher).fit(iter(TEXTS))
        assert (list(watcher.models), model.loss_curve_) == (epochs, expected.loss_curve_)
        assert_array_equal(rows(model), rows(expected))
    assert [path.name for path in tmp_path.iterdir()] == ["fit"]


def test_a_fit_on_dask_goes_on_too(tmp_path):
    dask = pytest.importorskip("dask")
    texts = pytest.importorskip("dask.bag").from_sequence(TEXTS, npartitions=3)
    model = SkipGram(checkpoint=str(tmp_path / "fit.gz"), **SMALL)
    with dask.config.set(scheduler="synchronous"):
        expected = SkipGram(**SMALL).fit(texts)
        assert clone(model).set_callbacks(Watcher(last=0)).fit(texts).n_epochs_ == 1
        assert_array_equal(rows(model.fit(texts)), rows(expected))


KILLED = """
import os, sys
from tests.trained.test_watching import SMALL, TEXTS, SkipGram, Watcher

class Killer(Watcher):
    def on_fit_task_begin(self, estimator, context):
        if context.task_id == 3:
            os._exit(9)

SkipGram(checkpoint=sys.argv[1], **SMALL).set_callbacks(Killer()).fit(TEXTS)
"""


def test_a_killed_process_leaves_a_checkpoint(tmp_path, pytestconfig):
    command = [sys.executable, "-c", KILLED, tmp_path / "fit"]
    assert subprocess.run(command, cwd=pytestconfig.rootpath).returncode == 9
    watcher = Watcher()
    model = SkipGram(checkpoint=tmp_path / "fit", **SMALL).set_callbacks(watcher).fit(TEXTS)
    assert list(watcher.models) == [3]
    assert_array_equal(rows(model), rows(SkipGram(**SMALL).fit(TEXTS)))


def test_only_a_finished_checkpoint_gives_way_to_another_fit(tmp_path):
    path = tmp_path / "fit"
    model = SkipGram(checkpoint=path, **SMALL)
    clone(model).set_callbacks(Watcher(last=0)).fit(TEXTS)
    stored = path.read_bytes()
    with pytest.raises(ValueError, match="differs from this one in window"):
        clone(model).set_params(window=2).fit(TEXTS)
    with pytest.raises(ValueError, match="in the text"):
        model.fit(TEXTS[::-1])
    assert path.read_bytes() == stored
    model.set_params(n_jobs=2).fit(TEXTS).set_params(n_jobs=1)
    assert_array_equal(rows(model.fit(TEXTS[:99])), rows(SkipGram(**SMALL).fit(TEXTS[:99])))


def test_a_file_that_is_no_checkpoint_is_left_alone(tmp_path):
    path = tmp_path / "fit"
    model = SkipGram(checkpoint=path, **SMALL).fit(TEXTS)
    whole = path.read_bytes()
    for content in (b"my notes", whole[:-5], whole[:-1] + bytes([whole[-1] ^ 1])):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="is damaged, or is no checkpoint"):
            model.fit(TEXTS)
        assert path.read_bytes() == content
    for path in (tmp_path, tmp_path / "absent" / "fit"):
        with pytest.raises(ValueError, match="cannot be written"):
            model.set_params(checkpoint=path).fit(TEXTS)
