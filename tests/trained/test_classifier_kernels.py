"""The classifier's parts, each against a plain version."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.special import expit, softmax

from skemb._native.rows import Rows
from skemb.trained._calibration import best_point
from skemb.trained._linear_bags import step_through
from skemb.trained._score_table import Embeddings, ScoreTable, zero_weights


def rows_of(matrix):
    return Rows.over(sparse.csr_array(np.asarray(matrix, np.float32)))


def partly_full(n_classes, random):
    """Six rows, of which three are full and one is empty."""
    is_stored = random.random((6, n_classes)) < np.array([[1], [0.4], [1], [0], [0.4], [1]])
    return random.normal(size=is_stored.shape) * is_stored


def sparsemax_loss(scores, truth):
    """Martins and Astudillo's, with the level found by sorting, on the scale of a lead of 2."""
    halves = scores / 2
    ordered = np.sort(halves)[::-1]
    levels = (ordered.cumsum() - 1) / np.arange(1, len(scores) + 1)
    level = levels[ordered > levels][-1]
    return 4 * ((halves[halves > level] ** 2 - level**2).sum() / 2 + 1 / 2 - halves @ truth)


def hinge_loss(scores, truth):
    return (np.maximum(0, 1 - (2 * truth - 1) * scores) ** 2).sum() / 2


def step(document, truth, weights, biases, rate, weight, is_single):
    rest = np.array([weight]), np.array([0]), np.array([rate]), weights, biases, is_single
    return step_through(rows_of([document]), rows_of([truth]), *rest)


@pytest.mark.parametrize("n_classes", [2, 16, 37])
@pytest.mark.parametrize("loss", [sparsemax_loss, hinge_loss])
@pytest.mark.parametrize("seed", range(4))
def test_a_step_follows_the_gradient(n_classes, loss, seed):
    random, is_single = np.random.default_rng(seed), loss is sparsemax_loss
    table, biases = partly_full(n_classes, random), random.normal(size=n_classes) / 4
    document = np.array([0.2, 0.6, 0, 0.1, 0.5, 0.3])
    truth = (random.permutation(n_classes) < (1 if is_single else 2)).astype(float)
    scores = document @ table + biases
    gradient = 1.5 * approx_fprime(scores, loss, 1e-7, truth)

    weights, new_biases = rows_of(table), biases.astype(np.float32)
    found = step(document, truth, weights, new_biases, 0.1, 1.5, is_single)
    assert found == pytest.approx(1.5 * loss(scores, truth), rel=1e-4, abs=1e-6)
    expected = table - 0.1 * np.outer(document, gradient) * (table != 0)
    assert_allclose(weights.to_csr().toarray(), expected, atol=1e-5)
    assert_allclose(new_biases, biases - 0.1 * 0.02 * gradient, atol=1e-6)


@pytest.mark.parametrize("is_single", [True, False])
def test_the_largest_step_stops_at_the_margin(is_single):
    weights, biases = rows_of(np.full((2, 2), 1e-9)), np.zeros(2, np.float32)
    step([30, 40], [0, 1], weights, biases, 1.0, 1e9, is_single)
    assert_allclose([30, 40] @ weights.to_csr() + biases, [-1, 1], rtol=1e-5)


@pytest.mark.parametrize("n_classes", [2, 16, 37])
def test_scores_are_the_product_with_the_table_and_the_embeddings(n_classes):
    random = np.random.default_rng(0)
    weights, biases = partly_full(n_classes, random), random.normal(size=n_classes)
    vectors, class_vectors = (random.random((n, 5), np.float32) for n in (4, n_classes))
    documents = random.random((9, 6)) * (random.random((9, 6)) < np.linspace(0, 1, 9)[:, None])
    table = ScoreTable.of(rows_of(weights), biases, Embeddings(vectors, class_vectors))
    weights[:4] += vectors @ class_vectors.T
    for model in (table, ScoreTable.restore(table.state(), 6, n_classes)):
        assert_allclose(
            model.scores(rows_of(documents), 1), documents @ weights + biases, atol=1e-5
        )
        assert_allclose(model.weights_for(np.arange(6), 1), weights[:, 1], atol=1e-5)


@pytest.mark.parametrize("longest", [3, 40])
def test_a_feature_has_weights_for_the_classes_in_which_it_is_commonest(longest):
    random = np.random.default_rng(0)
    documents = random.random((80, 30)) * (random.random((80, 30)) < np.linspace(0, 0.15, 30))
    members = np.eye(40).repeat(2, axis=1) / 2
    means = (members @ documents).T
    expected = (means > 0) & (means >= np.sort(means)[:, [-longest]])
    if longest == 40:
        expected[expected.sum(axis=1) >= 5] = True
    expected[-1] = True
    found = zero_weights(rows_of(documents), rows_of(members), longest, n_full=1)
    assert_array_equal(found.columns, expected.nonzero()[1])
    assert_array_equal(found.lengths, expected.sum(axis=1))


@pytest.mark.parametrize("is_single", [True, False])
def test_calibration_finds_the_numbers_that_made_the_labels(is_single):
    random, log_odds = np.random.default_rng(0), np.array([-1.0, 0, 1])
    margins = random.normal(size=(10_000, 3))
    scores = 0.8 * margins + 0.5 * log_odds - 1
    if is_single:
        truth = random.multinomial(1, softmax(scores, axis=1))
    else:
        truth = random.binomial(1, expit(scores))
    point = best_point(margins, truth, np.ones(10_000), log_odds, is_single)
    assert_allclose(point, [np.log(0.8), 0.5, 0 if is_single else -1], atol=0.06)
