import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import approx_fprime

from skemb import GloVe, PPMIVectorizer
from skemb._native.rows import Rows
from skemb.trained import glove
from skemb.trained._glove_trainer import CELL, Grid, Side, step_through
from tests.corpora import topic_purity, topical, zipfian


@pytest.mark.parametrize("use_bias", [True, False])
@pytest.mark.parametrize("width", [3, 16, 37])
def test_a_step_follows_the_gradient_and_adagrad_shortens_the_next(width, use_bias):
    random, rate = np.random.default_rng(0), np.float32(0.1)
    words, contexts = (Side.start(1, width, random) for _ in range(2))
    words.vectors[:, :width], contexts.vectors[:, :width] = random.normal(size=(2, 1, width)) / 2
    cells = np.array([(0, 0, np.log(7), 0.4)], CELL)

    def state():
        parts = words.vectors[0, :width], contexts.vectors[0, :width], words.biases, contexts.biases
        return np.concatenate(parts).astype(float)

    def loss(x):
        return 0.4 * (x[:width] @ x[width:-2] + x[-2:].sum() - np.log(7)) ** 2

    rates, squares = np.array([rate] * 2 * width + [use_bias] * 2), np.ones(2 * width + 2)
    for _ in range(3):
        before = state()
        steps = rates * approx_fprime(before, loss) / 2
        assert step_through(cells, words, contexts, rate, use_bias) == pytest.approx(
            loss(before), abs=1e-5
        )
        padded = words.vectors.shape[1]
        squares[:-2] += np.repeat((steps[:-2].reshape(2, -1) ** 2).sum(axis=1) / padded, width)
        assert_allclose(state(), before - steps / squares**0.5, atol=1e-5)
        squares[-2:] += steps[-2:] ** 2


def test_the_grid_holds_each_cell_once_and_a_diagonal_shares_no_row():
    triangle = sparse.tril(sparse.random(1500, 1500, 0.4, "csr", np.float32, 0) * 20)
    grid = Grid(Rows.of(triangle), 10.0, 0.75, 0, 2)
    diagonals = list(grid.diagonals(np.random.default_rng(0)))
    assert len(diagonals) == 4
    for side, other in [("word", "context"), ("context", "word")]:
        rows = [np.union1d(cells[side], mirrored[other]) for cells, mirrored in diagonals[0]]
        assert sum(map(len, rows)) == len(np.unique(np.concatenate(rows)))
    counts = (triangle + sparse.tril(triangle, -1).T).toarray()
    words, weights = np.argsort(grid.rows), np.zeros_like(counts)
    for block in (block for diagonal in diagonals for block in diagonal):
        for cells, table in zip(block, (weights, weights.T), strict=True):
            places = words[cells["word"]], words[cells["context"]]
            assert_allclose(np.exp(cells["log_count"]), counts[places], rtol=1e-5)
            np.add.at(table, places, cells["weight"])
    assert_allclose(weights, np.minimum(1, counts / 10) ** 0.75, rtol=1e-5)


@pytest.mark.parametrize("use_bias", [True, False])
def test_the_fitted_parts_reproduce_the_log_counts(use_bias):
    texts = topical(300)[0]
    model = GloVe(
        n_components=40, window=10, x_max=10, epochs=400, use_bias=use_bias, random_state=0
    ).fit(texts)
    counter = PPMIVectorizer(window=10, window_weights="harmonic").fit(texts)
    counts, contexts = counter.cooccurrences_.toarray(), model.context_vectors_
    fitted = (model.word_vectors_.matrix - contexts) @ contexts.T
    fitted += model.word_biases_[:, None] + model.context_biases_
    assert abs(fitted[counts > 10] - np.log(counts[counts > 10])).mean() < 0.1
    assert model.word_biases_.any() == use_bias
    assert model.loss_curve_[-1] < model.loss_curve_[0] / 10


def test_topics_are_learned():
    # GloVe sees only non-zero cells, so the topics must meet now and then to be told apart.
    texts, random = topical(900)[0], np.random.default_rng(0)
    mixed = random.choice(" ".join(texts).split(), (60, 12)).tolist()
    assert topic_purity(GloVe(random_state=0).fit(texts + mixed).word_vectors_) > 0.9


def test_threads_change_no_bit():
    texts = zipfian(1000, 200, 3000)
    one, three = (
        GloVe(n_components=10, epochs=2, n_jobs=n, random_state=0).fit(texts) for n in (1, 3)
    )
    assert_array_equal(one.word_vectors_.matrix, three.word_vectors_.matrix)
    assert one.loss_curve_ == three.loss_curve_


def test_a_wild_rate_leaves_finite_vectors():
    model = GloVe(learning_rate=50, random_state=0).fit(topical()[0])
    assert np.isfinite(model.word_vectors_.matrix).all()


def test_the_automatic_window_narrows_only_where_pairs_do_not_repeat(monkeypatch):
    monkeypatch.setattr(glove, "_CELLS_ALWAYS_ALLOWED", 0)
    ids = np.random.default_rng(0).integers(0, 8000, (40, 1000))
    model = GloVe(n_components=2, epochs=1)
    window = model.fit(ids.tolist()).window_
    counter = PPMIVectorizer(window=window, max_contexts=None).fit(ids.tolist())
    assert counter.cooccurrences_.nnz == pytest.approx(48 * model.word_counts_.sum(), rel=0.07)
    in_topics = ids // 40 + 200 * np.arange(40)[:, None]  # as many words and tokens
    for documents in (ids % 100, ids.reshape(-1, 10), in_topics):
        assert model.fit(documents.tolist()).window_ == 100


def test_many_ids_get_a_narrow_window_on_dask_too():
    dask, bag = pytest.importorskip("dask"), pytest.importorskip("dask.bag")
    documents = np.random.default_rng(0).integers(0, 65_536, (200, 1000)).tolist()
    model = GloVe(n_components=2, epochs=1)
    window = model.fit(documents).window_
    assert window < 50
    with dask.config.set(scheduler="synchronous"):
        assert model.fit(bag.from_sequence(documents, npartitions=2)).window_ == window
