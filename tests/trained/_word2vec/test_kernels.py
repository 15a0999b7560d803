"""The kernels against plain numpy, whose own gradients are checked by finite differences."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import expit, log_expit, log_softmax, softmax
from scipy.stats import chisquare

from skemb._native.padding import padded_zeros
from skemb._native.random import alias_table, as_chances
from skemb._text.corpus import Corpus, IdLists
from skemb.trained._word2vec import sampling
from skemb.trained._word2vec.architectures import (
    CbowSteps,
    DbowSteps,
    DmSteps,
    SkipGramSteps,
)
from skemb.trained._word2vec.losses import LossOptions, most_tiles
from skemb.trained._word2vec.schedule import Schedule, TrainingJob
from skemb.trained._word2vec.step import MAX_INPUTS, Draws, new_workspace, summed_loss
from skemb.trained._word2vec.subword_windows import stretch_rows, train_subwords
from skemb.trained._word2vec.tree import ROOT, Tree
from skemb.trained._word2vec.window_means import MAX_CHANGES, train_cbow
from skemb.trained._word2vec.windows import train_skip_gram

RATE = 2e-4  # so small that the order of the steps hardly matters
TREE = Tree.huffman(0.8 ** np.arange(99))  # whose paths fill from one tile to several


def logistic(scores, signs):
    """The loss, and its derivative by each score."""
    return -(log_expit(scores * signs) * abs(signs)).sum(), -signs * expit(-scores * signs)


def textbook_softmax(scores, is_word):
    return -log_softmax(scores) @ is_word, softmax(scores) - is_word


@pytest.mark.parametrize(
    ("loss_and_slopes", "truth"), [(logistic, [1, -1, 0, -1]), (textbook_softmax, [0, 1, 0, 0])]
)
def test_the_reference_gradients_match_finite_differences(loss_and_slopes, truth):
    point, truth = np.random.default_rng(0).normal(size=(5, 4)), np.array(truth)

    def loss(flat):
        return loss_and_slopes(flat.reshape(5, 4)[1:] @ flat[:4], truth)[0]

    slopes = loss_and_slopes(point[1:] @ point[0], truth)[1]
    gradients = np.vstack([slopes @ point[1:], np.outer(slopes, point[0])])
    assert_allclose(gradients.ravel(), approx_fprime(point.ravel(), loss), atol=1e-5)


def prediction(loss, draws, t, step):
    """The rows that position t is scored against, the truth about each, and the loss function."""
    word = draws.ids[t]
    if loss == "softmax":
        return np.arange(99), np.arange(99) == word, textbook_softmax
    if loss == "hierarchical":
        links = [TREE.leaves[word]]
        while TREE.nodes[links[-1] // 2] != ROOT:
            links.append(TREE.nodes[links[-1] // 2])
        return np.array(links) // 2, 1 - 2 * (np.array(links) % 2), logistic
    drawn = draws.targets.rows[step][draws.targets.signs.ravel() < 0]
    targets = [word, *drawn[drawn != word]]
    return targets, np.array([1] + [-1] * (len(targets) - 1)), logistic


def steps_of(draws):
    """Each position, with the step whose negatives it meets."""
    return [(t, t - start) for start, stop in pairwise(draws.streams) for t in range(start, stop)]


def reference_pass(architecture, matrix, contexts, draws, loss_name="negative"):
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
        targets, truth, loss_and_slopes = prediction(loss_name, draws, t, step)
        for bag in bags[architecture]:
            mean = matrix[bag].mean(axis=0)
            loss, slopes = loss_and_slopes(contexts[targets] @ mean, truth)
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


def make_draws(architecture, ids, offsets, n_words, width, window, negative, documents=None):
    """`negative` is their number, or the name of another loss."""
    options = (
        LossOptions(negative) if isinstance(negative, str) else LossOptions("negative", negative)
    )
    loss = options.loss(np.ones(n_words), TREE)
    corpus, drawing = Corpus(ids, np.array(offsets), n_words), STEPS[architecture](window).drawing()
    job = TrainingJob(corpus.offsets[:-1], corpus.offsets[1:], len(ids), RATE, RATE, 1)
    sample = sampling.draw_sample(corpus, job, as_chances(np.ones(n_words)), drawing)
    owners = None
    if architecture in ("dbow", "dm"):
        owners = np.arange(corpus.n_documents, dtype=np.int32).repeat(corpus.lengths)
    else:
        documents = padded_zeros(0, width)
    space = new_workspace(documents, owners, most_tiles(loss), sums_loss=True)
    aim = loss.aim(sample, 1)
    positions = sample.ids, aim.words, sample.rates, sample.windows
    return Draws(*positions, window, sample.phase, sample.streams, aim.targets(), space)


@pytest.mark.parametrize("architecture", STEPS)
@pytest.mark.parametrize(
    ("n_components", "window", "negative"),
    [
        *[(1, 1, 5), (17, 4, 1), (100, 5, 5), (33, 7, 10), (150, 6, 15)],
        *[(*shape, loss) for shape in [(3, 2), (150, 7)] for loss in ("hierarchical", "softmax")],
    ],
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
    expected_loss = reference_pass(architecture, *expected, draws, negative)
    inputs, outputs = SimpleNamespace(padded=matrix), SimpleNamespace(padded=contexts)
    train = STEPS[architecture](window).inputs(draws).train
    train(SimpleNamespace(inputs=inputs, contexts=outputs), draws)
    assert_moved_alike(start[0], np.vstack([matrix, documents]), expected[0])
    assert_moved_alike(start[1], contexts, expected[1])
    assert summed_loss(draws.workspace) == pytest.approx(expected_loss, rel=3e-3)


def test_cbow_limits_the_changes_that_one_word_gets_at_once():
    random = np.random.default_rng(0)
    matrix, contexts = random_matrix(1, 20, random), random_matrix(99, 20, random)
    draws = make_draws("cbow", np.zeros(600, np.int32), [0, 600], 99, 20, 5, 5)
    start, unlimited = matrix.copy(), matrix.astype(float)
    reference_pass("cbow", unlimited, contexts.astype(float), draws)
    train_cbow("Negatives6")(matrix, contexts, draws)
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
    train_subwords("Negatives6")(matrix, contexts, draws, table, means, architecture == "cbow")
    assert_moved_alike(start[0], matrix, inputs)
    assert_moved_alike(start[1], contexts, outputs)


def test_a_saturated_pair_is_still_updated():
    matrix, contexts = padded_zeros(2, 1), padded_zeros(2, 1)
    matrix[:, 0], contexts[:, 0] = 10, -10
    draws = make_draws("skipgram", np.array([0, 1], np.int32), [0, 2], 2, 1, 1, 5)
    train_skip_gram("Negatives6")(matrix, contexts, draws)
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
    noise_words = sampling.draw_noise(alias_table(weights), 200_000, 5, spacing, 0)
    negatives = sampling.lay_out_negatives(noise_words, 200_000, signs, spacing)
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
    schedule = Schedule(corpus, 1e4, 2, lambda done: 1 - done / 2, np.random.default_rng(0))
    jobs = list(schedule.jobs(1))
    assert len(jobs) % 2 == 0
    assert max(job.n_tokens for job in jobs) <= schedule.longest_job
    starts, stops = (np.sort(np.concatenate([job[i] for job in jobs])) for i in (0, 1))
    assert sum(job.n_tokens for job in jobs) == (stops - starts).sum() == offsets[-1]
    assert (starts[1:] >= stops[:-1]).all()
    assert (jobs[0].first_rate, jobs[-1].last_rate) == pytest.approx((0.5, 0), abs=0.002)
