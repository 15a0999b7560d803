"""One model, used by several threads at once."""

import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from skemb import CentroidDocEmbedder, SkipGram, TfIdf, WordVectors
from tests.conformance.checks import dense
from tests.corpora import topical

TEXTS = topical(30)[0]


@pytest.fixture(autouse=True)
def switch_threads_often():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.parametrize(
    "model", [TfIdf(), SkipGram(n_components=8, epochs=1, random_state=0)], ids=repr
)
def test_every_answer_during_partial_fit_is_that_of_some_whole_fit(model):
    def answer():
        return dense(model.transform(TEXTS[:2])).tobytes()

    def serve():
        answers = set()
        while not done.is_set():
            answers.add(answer())
        return answers

    model.fit(TEXTS)
    whole, done = {answer()}, threading.Event()
    with ThreadPoolExecutor(2) as pool:
        served = [pool.submit(serve) for _ in range(2)]
        try:
            for i in range(40):  # each batch moves every column and row
                model.partial_fit([f"a{i} cat " * (100 + i)])
                whole.add(answer())
        finally:
            done.set()
    assert len(whole) == 41
    for answers in served:
        assert len(answers.result()) > 1
        assert answers.result() <= whole


def test_it_can_be_pickled_during_its_first_transform():
    vectors = WordVectors([f"w{i}" for i in range(2000)], np.ones((2000, 2)))
    stored = pickle.dumps(CentroidDocEmbedder(vectors).fit(["w1"]))
    with ThreadPoolExecutor(1) as pool:
        for _ in range(30):
            model = pickle.loads(stored)
            first = pool.submit(model.transform, ["w2"])
            while not first.done():
                pickle.dumps(model)
            assert (pickle.loads(pickle.dumps(model)).transform(["w2"]) == first.result()).all()
