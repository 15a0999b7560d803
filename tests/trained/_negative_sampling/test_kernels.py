"""The kernels against plain numpy, whose own gradients are checked by finite differences."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import expit, log_expit
from scipy.stats import chisquare

from skemb._native.padding import padded_zeros
from skemb._native.random import alias_table, as_chances
from skemb._text.corpus import Corpus, IdLists
from skemb.trained._negative_sampling import sampling
from skemb.trained._negative_sampling.architectures import (
    CbowSteps,
    DbowSteps,
    DmSteps,
    SkipGramSteps,
)
from skemb.trained._negative_sampling.replicas import Replicas, merge_factors
from skemb.trained._negative_sampling.schedule import Schedule
from skemb.trained._negative_sampling.step import MAX_INPUTS, new_workspace, summed_loss
from skemb.trained._negative_sampling.subword_windows import stretch_rows, train_subwords
from skemb.trained._negative_sampling.window_means import MAX_CHANGES, train_cbow
from skemb.trained._negative_sampling.windows import train_skip_gram

RATE = 2e-4  # so small that the order of the steps hardly matters


def loss_and_slopes(inputs, outputs, signs):
    """The loss, and its derivative by each score."""
    margins = inputs @ outputs.T * signs
    return -(log_expit(margins) * abs(signs)).sum(), -signs * expit(-margins)


def test_the_reference_gradients_match_finite_differences():
    point, signs = np.random.default_rng(0).normal(size=(7, 4)), np.array([1, -1, 0, -1])

    def loss(flat):
        return loss_and_slopes(flat.reshape(7, 4)[:3], flat.reshape(7, 4)[3:], signs)[0]

    slopes = loss_and_slopes(point[:3], point[3:], signs)[1]
    gradients = np.vstack([slopes @ point[3:], slopes.T @ point[:3]])
    assert_allclose(gradients.ravel(), approx_fprime(point.ravel(), loss), atol=1e-5)


def steps_of(draws):
    """Each position, with the step whose negatives it meets."""
    return [(t, t - start) for start, stop in pairwise(draws.streams) for t in range(start, stop)]


def reference_pass(architecture, matrix, contexts, draws):
    """One input at a time, as word2vec does it. Documents are the last rows of `matrix`."""
    total, space = 0, draws.workspace
    for t, step in steps_of(draws):
        window = [draws.ids[i] for i in range(*draws.windows[t]) if i != t]
        document = [space.owners[t] - len(space.documents)] if space.has_documents else []
        bags = {
            "skipgram": [[word] for word in window],
            "cbow": [window],
            "dbow": [document],
            "dm": [document + window],
        }
        drawn = draws.negatives[step][draws.signs.ravel() < 0]
        targets = [draws.words[t], *drawn[drawn != draws.words[t]]]
        signs = np.array([1] + [-1] * (len(targets) - 1))
        for bag in bags[architecture]:
            mean = matrix[bag].mean(axis=0)
            loss, slopes = loss_and_slopes(mean, contexts[targets], signs)
            np.subtract.at(matrix, bag, RATE * slopes @ contexts[targets])
            np.subtract.at(contexts, targets, RATE * np.outer(slopes, mean))
            total += loss
    return total


def assert_moved_alike(start, actual, expected):
    change = expected - start
    assert_allclose(actual - start, change, atol=0.02 * abs(change).max())


def random_matrix(n_rows, n_components, random, scale=1.0):
    matrix = padded_zeros(n_rows, n_components)
    matrix[:, :n_components] = (
        scale * random.normal(size=(n_rows, n_components)) / n_components**0.25
    )
    return matrix


STEPS = {"skipgram": SkipGramSteps, "cbow": CbowSteps, "dbow": DbowSteps, "dm": DmSteps}


def make_draws(architecture, ids, offsets, n_words, n_components, window, negative, documents=None):
    sample = Corpus(ids, np.array(offsets), n_words)
    workspace = new_workspace(padded_zeros(0, n_components), None)
    if architecture in ("dbow", "dm"):
        owners = np.repeat(np.arange(sample.n_documents), sample.lengths)
        workspace = new_workspace(documents, owners)
    sampler = STEPS[architecture](window, negative).drawing().sampler(*np.ones((2, n_words)))
    return sampling.draw_job(sample, sampler, 1, RATE, RATE, workspace)


@pytest.mark.parametrize("architecture", STEPS)
@pytest.mark.parametrize(
    ("n_components", "window", "negative"),
    [(1, 1, 5), (17, 4, 1), (100, 5, 5), (33, 7, 10), (150, 6, 15)],
)
def test_a_pass_equals_plain_numpy(architecture, n_components, window, negative):
    random, n_documents = np.random.default_rng(0), 4 * (architecture in ("dbow", "dm"))
    matrix, contexts, documents = (
        random_matrix(n, n_components, random) for n in (99, 99, n_documents)
    )
    ids, offsets = random.permutation(99).astype(np.int32), [0, 55, 55, 57, 99]
    draws = make_draws(architecture, ids, offsets, 99, n_components, window, negative, documents)
    start = np.vstack([matrix, documents]), contexts.copy()
    expected = [array.astype(float) for array in start]
    expected_loss = reference_pass(architecture, *expected, draws)
    weights = SimpleNamespace(padded_inputs=matrix, padded_contexts=contexts)
    STEPS[architecture](window, negative).train(weights, draws)
    assert_moved_alike(start[0], np.vstack([matrix, documents]), expected[0])
    assert_moved_alike(start[1], contexts, expected[1])
    assert summed_loss(draws.workspace) == pytest.approx(expected_loss, rel=3e-3)


def test_cbow_limits_the_changes_that_one_word_gets_at_once():
    random = np.random.default_rng(0)
    matrix, contexts = random_matrix(1, 20, random), random_matrix(99, 20, random)
    draws = make_draws("cbow", np.zeros(600, np.int32), [0, 600], 99, 20, 5, 5)
    start, unlimited = matrix.copy(), matrix.astype(float)
    reference_pass("cbow", unlimited, contexts.astype(float), draws)
    train_cbow(6)(matrix, contexts, draws)
    share = np.linalg.norm(matrix - start) / np.linalg.norm(unlimited - start)
    assert share == pytest.approx(MAX_CHANGES / (MAX_INPUTS * 5 * 6), rel=0.3)


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
def test_a_subword_pass_trains_the_means_and_gives_each_row_their_change(architecture):
    random = np.random.default_rng(0)
    matrix, contexts = random_matrix(90, 20, random), random_matrix(39, 20, random)
    parts = [[word, *random.integers(39, 90, word % 5)] for word in range(39)]
    ids = random.permutation(39).astype(np.int32)
    draws = make_draws(architecture, ids, [0, 25, 39], 39, 20, 5, 5)
    start = (matrix.copy(), contexts.copy())
    inputs = matrix.astype(float)
    outputs = contexts.astype(float)
    before = np.array([inputs[rows].mean(axis=0) for rows in parts])
    after = before.copy()
    reference_pass(architecture, after, outputs, draws)
    for rows, change in zip(parts, after - before, strict=True):
        np.add.at(inputs, rows, change)
    table = IdLists(np.concatenate(parts).astype(np.int32), np.cumsum([0, *map(len, parts)]), 90)
    means = padded_zeros(stretch_rows(5, 39), 20)
    train_subwords(6)(matrix, contexts, draws, table, means, architecture == "cbow")
    assert_moved_alike(start[0], matrix, inputs)
    assert_moved_alike(start[1], contexts, outputs)


def test_a_saturated_pair_is_still_updated():
    matrix, contexts = padded_zeros(2, 1), padded_zeros(2, 1)
    matrix[:, 0], contexts[:, 0] = 10, -10
    draws = make_draws("skipgram", np.array([0, 1], np.int32), [0, 2], 2, 1, 1, 5)
    train_skip_gram(6)(matrix, contexts, draws)
    assert_allclose(10 - matrix[:, 0], RATE * 10, rtol=1e-2)


def test_windows_weigh_distances_as_word2vec_does_and_stay_in_their_document():
    positions = np.arange(40_000)
    low, high = sampling.draw_windows(np.array([0, 20_000, 40_000]), 4, 0).T
    assert (low[20_000:].min(), high[:20_000].max()) == (20_000, 20_000)
    for reach in (positions - low, high - 1 - positions):
        assert_allclose(np.bincount(reach)[1:] / len(reach), [0.25] * 4, atol=0.01)


@pytest.mark.parametrize("spacing", [0, 128])
def test_negatives_follow_their_weights(spacing):
    weights = np.random.default_rng(0).integers(1, 1000, 300) ** 0.75
    signs = sampling.target_signs(5)[0]
    negatives = sampling.draw_negatives(200_000, alias_table(weights), signs, spacing, 0)
    seen = np.bincount(negatives[:, 3], minlength=300)
    assert chisquare(seen, weights / weights.sum() * seen.sum()).pvalue > 0.001
    assert (negatives[:, 1] == negatives[:, 2]).mean() < 0.01


def test_the_alias_table_is_exact_for_millions_of_words():
    weights = 1 / np.arange(1, 3_000_001) ** 0.75
    chances, aliases, _ = alias_table(weights).T
    own = chances / 2**32
    shares = own + np.bincount(aliases, 1 - own, len(weights))
    assert_allclose(shares, weights / weights.mean(), rtol=1e-5)


def test_subsampling_keeps_the_square_root_share():
    counts = np.array([90_000, 9_900, 100])
    ids = np.repeat(np.arange(3, dtype=np.int32), counts)
    chances = as_chances(sampling.keep_probabilities(counts, 0.009))
    kept, _ = sampling.kept_tokens(ids, np.array([0]), np.array([len(ids)]), chances, 2, 0)
    assert_allclose(np.bincount(kept) / counts, [0.1, (0.009 / 0.099) ** 0.5, 1], rtol=0.05)


@pytest.mark.parametrize("lengths", [[3], [0, 100_000, 0, 5, 0], [2, 0, 1] * 100_000])
def test_an_epoch_holds_each_token_once_at_a_falling_rate(lengths):
    offsets = np.cumsum([0, *lengths])
    corpus = Corpus(np.zeros(offsets[-1], np.int32), offsets, 1)
    jobs = list(Schedule(corpus, 1e4, 2, 2, 1.0, np.random.default_rng(0)).jobs(1))
    starts, stops = (np.sort(np.concatenate([job[i] for job in jobs])) for i in (0, 1))
    assert sum(job.n_tokens for job in jobs) == (stops - starts).sum() == offsets[-1]
    assert (starts[1:] >= stops[:-1]).all()
    assert (jobs[0].first_rate, jobs[-1].last_rate) == pytest.approx((0.5, 0), abs=0.002)


def test_replicas_add_rare_changes_and_average_busy_ones():
    matrix = padded_zeros(3 + 2 * 2, 1)
    replicas, steps = Replicas([matrix], n_hot=2, n_threads=2), np.array([1e6, 0])
    first, second = np.arange(3, dtype=np.int32), np.arange(3, dtype=np.int32)
    with replicas.redirect([first], steps), replicas.redirect([second], steps):
        matrix[first, 0] += 1
        matrix[second, 0] += 3
    assert_allclose(matrix[:3, 0], [2, 4, 4])
    assert_allclose(merge_factors(steps, 8), [1 / 8, 1])
