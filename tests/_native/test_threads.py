import threading

import pytest
from joblib import Parallel, cpu_count, delayed, parallel_config
from numpy.testing import assert_array_equal

from skemb import FastTextClassifier, TfIdf
from skemb._native.threads import run_in_step, thread_count
from tests.corpora import zipfian


def test_none_follows_parallel_config_and_a_number_does_not():
    assert thread_count(None) == 1
    with parallel_config(n_jobs=3):
        assert (thread_count(None), thread_count(1), thread_count(2)) == (3, 1, 2)
    with parallel_config(n_jobs=-1):
        assert thread_count(None) == cpu_count()


def test_jobs_in_step_meet_at_each_wait():
    board, seen = [None] * 3, []

    def work(job, seat):
        board[seat.number] = job
        seat.wait()
        together = tuple(board)
        seat.wait()
        return together

    run_in_step(work, range(9), 3, seen.append)
    assert seen == [(0, 1, 2)] * 3 + [(3, 4, 5)] * 3 + [(6, 7, 8)] * 3


@pytest.mark.parametrize("failing", [0, 4, 8])
def test_a_job_that_fails_in_step_frees_the_others(failing):
    def work(job, seat):
        if job == failing:
            raise KeyError(job)
        seat.wait()

    with pytest.raises(KeyError, match=str(failing)):
        run_in_step(work, range(9), 3, print)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("skemb")]


def test_jobs_that_already_run_side_by_side_start_no_more_threads():
    with parallel_config(backend="threading", n_jobs=2):
        assert Parallel()(delayed(thread_count)(None) for _ in range(2)) == [1, 1]


def test_an_estimator_starts_the_configured_threads():
    def documents():
        yield from zipfian(2000, 200)
        names.extend(thread.name for thread in threading.enumerate())

    names = []
    with parallel_config(n_jobs=2):
        TfIdf().fit(documents())
    assert any(name.startswith("skemb") for name in names)


def test_training_that_must_keep_its_order_ignores_the_configuration(monkeypatch):
    monkeypatch.setattr("skemb.trained._linear_bags._JOB_WORK", 1e5)
    texts, model = zipfian(2000, 50), FastTextClassifier(epochs=2, random_state=0)
    expected = model.fit(texts, [0, 1] * 1000).decision_function(texts)
    with parallel_config(n_jobs=4):
        assert_array_equal(model.fit(texts, [0, 1] * 1000).decision_function(texts), expected)


def test_a_bad_number_that_is_set_after_the_fit_is_named():
    with pytest.raises(ValueError, match="n_jobs must be"):
        TfIdf().fit(["a"]).set_params(n_jobs=0).transform(zipfian(2000, 200))
