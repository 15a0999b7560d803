"""Threads: the merge of private rows, and the same bits from the same seed."""

import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skemb import CBOW, Doc2Vec, FastTextEmbedder, SkipGram
from skemb.trained._word2vec.replicas import Replicas
from skemb.trained._word2vec.weights import Matrix, Size, Use
from tests.corpora import zipfian


def one_round(rows_of_seats, steps, is_seeded=True):
    """Seat i adds i + 1 to each of its rows. Returns the matrix, and the rows that were trained."""
    n_seats = len(rows_of_seats)
    matrix = Matrix(9000, Size(0, 0, 1, n_copies=n_seats), most_touched=3000)
    replicas = Replicas.of(matrix, n_seats, 1, is_seeded)
    uses = [Use(np.int32(rows), np.float32([steps[row] for row in rows])) for rows in rows_of_seats]
    for phase in (replicas.claim, replicas.redirect):
        for seat, use in enumerate(uses):
            phase(seat, use)
    for seat, use in enumerate(uses):
        matrix.padded[use.rows, 0] += seat + 1
    for seat in range(n_seats):
        replicas.merge(seat)
    return matrix.values[:, 0], [use.rows.tolist() for use in uses]


def test_rare_changes_add_up_and_busy_ones_are_averaged():
    steps = {0: 1e6, 7000: 0, 5: 1e6, 8999: 1e6}
    values, trained = one_round([[0, 7000, 5], [7000, 8999], [0, 7000, 8999]], steps)
    assert_allclose(values[[0, 7000, 5, 8999]], [(1 + 3) / 2, 1 + 2 + 3, 1, (2 + 3) / 2], rtol=1e-4)
    assert np.count_nonzero(values) == 4
    assert trained[0][2] == 5  # which no other seat touches
    assert len({row for rows in trained for row in rows}) == 8


def test_a_first_row_takes_at_most_twice_the_change_that_its_copies_agree_on():
    values, _ = one_round([[9]] * 3, {9: 0})
    assert values[9] == pytest.approx((1 + 2 + 3) * 2 * (1 + 4 + 9) / 6**2)


def test_without_a_seed_only_the_first_rows_are_copied():
    values, trained = one_round([[0, 8999], [0, 8999]], {0: 1e6, 8999: 1e6}, is_seeded=False)
    assert [rows[1] for rows in trained] == [8999, 8999]
    assert_allclose(values[[0, 8999]], [1.5, 3])


MODELS = [
    SkipGram(),
    SkipGram(negative=12),
    SkipGram(loss="hierarchical"),
    CBOW(),
    CBOW(loss="softmax", max_features=200),
    FastTextEmbedder(),
    FastTextEmbedder(architecture="cbow"),
    Doc2Vec(),
    Doc2Vec(architecture="dm", loss="hierarchical"),
]


@pytest.mark.parametrize("model", MODELS, ids=str)
@pytest.mark.parametrize("n_jobs", [2, 5])
def test_a_seed_gives_the_same_bits_whatever_the_threads_timing(model, n_jobs, monkeypatch):
    texts = zipfian(300, 60, 4000) + zipfian(1, 30_000, 4000)  # the last is trained in pieces

    def arrays():
        model.set_params(n_components=20, epochs=2, n_jobs=n_jobs, random_state=0).fit(texts)
        if hasattr(model, "partial_fit"):
            model.partial_fit(texts[::-1])
        documents = getattr(model, "document_vectors_", [])
        return model.word_vectors_.matrix, model.context_vectors_, documents, model.loss_curve_

    expected, wait, random = arrays(), threading.Barrier.wait, np.random.default_rng()

    def dawdle(barrier):
        wait(barrier)
        time.sleep(random.random() / 200)

    monkeypatch.setattr(threading.Barrier, "wait", dawdle)
    for actual, wanted in zip(arrays(), expected, strict=True):
        assert_array_equal(actual, wanted)
