"""The kernels against plain numpy, whose own gradients are checked by finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import expit, log_expit
from scipy.stats import chisquare

from skemb._native.random import alias_table, as_chances
from skemb._native.simd import padded_zeros
from skemb.text.corpus import Corpus
from skemb.trained import sampling
from skemb.trained.replicas import Replicas, merge_shares
from skemb.trained.schedule import Schedule
from skemb.trained.step import MAX_INPUTS, new_workspace, summed_loss
from skemb.trained.subword_windows import stretch_rows, train_subwords
from skemb.trained.trainer import Settings
from skemb.trained.windows import train_cbow, train_dbow, train_skip_gram

RATE = 0.05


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


def reference_step(inputs, contexts, batch, positions):
    """Moves each block of `inputs` towards its position's targets, tile by tile."""
    total, size = 0, len(batch.tile)
    for part in range(batch.signs.shape[1] // 8):
        tiles = [batch.words[t, part * size :][:size] for t in positions]
        scored = [contexts[tile] for tile in tiles]
        for block, tile, outputs, t in zip(inputs, tiles, scored, positions, strict=True):
            loss, slopes = loss_and_slopes(block, outputs, batch.signs[t, part * 8 :][:size])
            d_inputs, d_outputs = slopes @ contexts[tile], slopes.T @ block
            block -= RATE * d_inputs
            np.subtract.at(contexts, tile, RATE * d_outputs)
            total += loss
    return total


def reference_pass(is_cbow, matrix, contexts, batch):
    windows = [np.delete(batch.ids[a:b], t - a) for t, (a, b) in enumerate(batch.windows)]
    if is_cbow:  # two positions at a time
        steps = [list(enumerate(windows))[t : t + 2] for t in range(0, len(windows), 2)]
    else:
        steps = [
            [(t, rows[i : i + MAX_INPUTS])]
            for t, rows in enumerate(windows)
            for i in range(0, len(rows), MAX_INPUTS)
        ]
    loss = 0
    for step in steps:
        before = [matrix[rows].mean(axis=0)[None] if is_cbow else matrix[rows] for _, rows in step]
        after = [block.copy() for block in before]
        loss += reference_step(after, contexts, batch, [t for t, _ in step])
        for (_, rows), old, new in zip(step, before, after, strict=True):
            matrix[rows] += new - old
    return loss


def random_matrix(n_rows, n_components, random, scale=1.0):
    matrix = padded_zeros(n_rows, n_components)
    matrix[:, :n_components] = (
        scale * random.normal(size=(n_rows, n_components)) / n_components**0.25
    )
    return matrix


def make_batch(ids, offsets, n_words, n_components, window, negative, documents=None):
    sample = Corpus(ids, np.array(offsets))
    settings = Settings("cbow", n_components, window, negative, RATE, 0.75)
    owners = np.repeat(np.arange(sample.n_documents), sample.lengths)
    documents = padded_zeros(0, n_components) if documents is None else documents
    workspace = new_workspace(n_components, documents, owners)
    return sampling.draw_batch(
        sample, settings.sampler(*np.ones((2, n_words))), 1, RATE, RATE, workspace
    )


@pytest.mark.parametrize("kernels", [train_skip_gram, train_cbow], ids=["skip-gram", "cbow"])
@pytest.mark.parametrize(
    ("n_components", "window", "negative"),
    [(1, 1, 5), (17, 4, 1), (100, 5, 5), (33, 14, 10), (7, 9, 15)],
)
def test_a_pass_equals_plain_numpy(kernels, n_components, window, negative):
    random = np.random.default_rng(0)
    matrix, contexts = (random_matrix(40, n_components, random) for _ in range(2))
    ids = random.permutation(39).astype(np.int32)
    batch = make_batch(ids, [0, 25, 25, 27, 39], 40, n_components, window, negative)
    expected = matrix.astype(np.float64), contexts.astype(np.float64)
    expected_loss = reference_pass(kernels is train_cbow, *expected, batch)
    kernels(len(batch.tile))(matrix, contexts, batch, window)
    assert_allclose(matrix, expected[0], atol=1e-4)
    assert_allclose(contexts, expected[1], atol=1e-4)
    assert summed_loss(batch.workspace) == pytest.approx(expected_loss, rel=1e-4)


@pytest.mark.parametrize("kernels", [train_dbow, train_cbow], ids=["dbow", "dm"])
def test_a_doc2vec_pass_equals_plain_numpy(kernels):
    random = np.random.default_rng(0)
    matrix, contexts, documents = (random_matrix(n, 20, random) for n in (40, 40, 4))
    batch = make_batch(
        random.permutation(39).astype(np.int32), [0, 25, 26, 28, 39], 40, 20, 7, 5, documents
    )
    inputs, outputs = np.vstack([matrix, documents]).astype(float), contexts.astype(float)
    loss = 0
    for positions in (range(t, min(t + 2, 39)) for t in range(0, 39, 2)):
        bags = [[40 + batch.workspace.owners[t]] for t in positions]
        if kernels is train_cbow:
            for t, bag in zip(positions, bags, strict=True):
                bag += [batch.ids[i] for i in range(*batch.windows[t]) if i != t]
        before = np.array([inputs[bag].mean(axis=0)[None] for bag in bags])
        after = before.copy()
        loss += reference_step(after, outputs, batch, positions)
        for bag, change in zip(bags, after - before, strict=True):
            inputs[bag] += change
    kernels(6)(matrix, contexts, batch, 7)
    # DBOW's second step sees the row that its first has moved, which is a second-order change.
    assert_allclose(
        np.vstack([matrix, documents]), inputs, atol=1e-2 if kernels is train_dbow else 1e-4
    )
    assert_allclose(contexts, outputs, atol=1e-2 if kernels is train_dbow else 1e-4)
    assert summed_loss(batch.workspace) == pytest.approx(loss, rel=1e-2)


@pytest.mark.parametrize("is_cbow", [False, True])
def test_a_subword_pass_trains_the_means_and_gives_each_row_their_change(is_cbow):
    random = np.random.default_rng(0)
    matrix, contexts = random_matrix(90, 20, random), random_matrix(39, 20, random)
    parts = [[word, *random.integers(39, 90, word % 5)] for word in range(39)]
    batch = make_batch(random.permutation(39).astype(np.int32), [0, 25, 39], 39, 20, 5, 5)
    inputs, outputs = matrix.astype(float), contexts.astype(float)
    before = np.array([inputs[rows].mean(axis=0) for rows in parts])
    after = before.copy()
    reference_pass(is_cbow, after, outputs, batch)
    for rows, change in zip(parts, after - before, strict=True):
        np.add.at(inputs, rows, change)
    table = Corpus(np.concatenate(parts).astype(np.int32), np.cumsum([0, *map(len, parts)]))
    train_subwords(6)(
        matrix, contexts, batch, 5, table, padded_zeros(stretch_rows(5, 39), 20), is_cbow
    )
    assert_allclose(matrix, inputs, atol=1e-4)
    assert_allclose(contexts, outputs, atol=1e-4)


def test_a_saturated_pair_is_still_updated():
    matrix, contexts = padded_zeros(2, 1), padded_zeros(2, 1)
    matrix[:, 0], contexts[:, 0] = 10, -10
    batch = make_batch(np.array([0, 1], np.int32), [0, 2], 2, 1, 1, 5)
    train_skip_gram(6)(matrix, contexts, batch, 1)
    assert_allclose(matrix[:, 0], 10 - RATE * 10, rtol=1e-3)


def test_windows_weigh_distances_as_word2vec_does_and_stay_in_their_document():
    positions = np.arange(40_000)
    low, high = sampling.draw_windows(np.array([0, 20_000, 40_000]), 4, 0).T
    assert (low[20_000:].min(), high[:20_000].max()) == (20_000, 20_000)
    for reach in (positions - low, high - 1 - positions):
        assert_allclose(np.bincount(reach)[1:] / len(reach), [0.25] * 4, atol=0.01)


def test_negatives_follow_their_weights_and_are_never_the_word_itself():
    weights = np.random.default_rng(0).integers(1, 1000, 300) ** 0.75
    words, signs = sampling.draw_targets(
        np.zeros(200_000, np.int32), alias_table(weights), 5, 6, 128, 0
    )
    seen = np.bincount(words[:, 3], minlength=300)
    assert chisquare(seen, weights / weights.sum() * seen.sum()).pvalue > 0.001
    assert (signs[:, 0] == 1).all()
    assert (signs[:, 1:6] == -1.0 * (words[:, 1:] != 0)).all()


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
    corpus = Corpus(np.zeros(offsets[-1], np.int32), offsets)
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
    assert_allclose(merge_shares(steps, 8), [1 / 8, 1])
