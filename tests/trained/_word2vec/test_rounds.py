import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import cosine_similarity

from skemb import SkipGram
from skemb.trained._word2vec import copies
from skemb.trained._word2vec.architectures import SkipGramSteps
from skemb.trained._word2vec.damping import Change, Stiffness
from skemb.trained._word2vec.gauge import restore_gauge_in_place
from skemb.trained._word2vec.rounds import rounds_of
from skemb.trained._word2vec.weights import Size
from tests.corpora import topic_purity, topical, zipfian

distributed, bag = pytest.importorskip("distributed"), pytest.importorskip("dask.bag")


def cluster_of(n_workers):
    """In this process, so that many workers cost little."""
    options = {
        "protocol": "tcp",
        "host": "127.0.0.1",
        "dashboard_address": None,
        "memory_limit": None,
    }
    return distributed.Client(n_workers=n_workers, threads_per_worker=1, processes=False, **options)


@pytest.mark.parametrize("n_copies", [1, 2, 32])
@pytest.mark.parametrize("n_epochs", [1, 5, 100])
def test_the_rounds_of_an_epoch_cover_it_once(n_copies, n_epochs):
    for epoch in range(n_epochs):
        _, starts, stops = zip(*rounds_of(epoch, n_epochs, n_copies, 1e6), strict=True)
        assert (0, *stops) == (*starts, 1)
        assert (np.diff(stops, prepend=0) > 0).all()


def test_each_token_is_trained_on_once_and_only_changed_rows_travel(monkeypatch):
    def recorded(orders, turn, number, replica, share):
        *shards, outcome = results = train_copy(orders, turn, number, replica, share)
        n_rows = sum(len(change.rows) for shard in shards for change in shard)
        calls.append((id(distributed.get_worker()), number, outcome.progress.n_units, n_rows))
        return results

    train_copy, calls = copies.train_copy, []
    recorded.__module__, recorded.__qualname__ = (
        copies.__name__,
        "train_copy",
    )  # so it is not copied
    monkeypatch.setattr(copies, "train_copy", recorded)
    with cluster_of(4):
        texts = bag.from_sequence(zipfian(1000, 100, 20_000), npartitions=9)
        model = SkipGram(n_components=8, epochs=2, min_count=1, random_state=0).fit(texts)
    _, numbers, n_tokens, n_rows = zip(*calls, strict=True)
    assert set(numbers) == {0, 1, 2, 3}
    assert len({worker for worker, *_ in calls}) == 4
    assert sum(n_tokens) == 2 * 100_000
    assert np.mean(n_rows) < 0.6 * 2 * len(model.word_vectors_)


def test_six_copies_learn_the_topics():
    with cluster_of(6):
        model = SkipGram(n_components=16, epochs=3, random_state=0)
        model.fit(bag.from_sequence(topical(10_000)[0], npartitions=3))
    assert topic_purity(model.word_vectors_) > 0.95


def test_rare_rows_add_up_and_settled_ones_are_averaged_along_each_direction():
    partners = np.diag(np.float32([1e-2] * 9 + [1e2]))
    stiffness = Stiffness.of(partners, np.ones(10))
    change = Change(np.array([2, 5, 7]), np.ones((3, 10), np.float32), np.float32([1e-6, 1, 1e9]))
    alone = Change(np.array([6]), np.ones((1, 10), np.float32), np.float32([1e9]))
    rows, values, _ = stiffness.merged([change] * 4 + [alone])
    assert rows.tolist() == [2, 5, 6, 7]
    assert_allclose(values, [[4] * 10, [4] * 9 + [1], [1] * 10, [1] * 10], rtol=1e-2)


def test_the_gauge_keeps_every_product_and_undoes_any_drift():
    random = np.random.default_rng(0)
    inputs, contexts = random.normal(size=(2, 500, 6))
    found = []
    for drift in np.eye(6), np.eye(6) + 0.15 * random.normal(size=(6, 6)):
        weights = SkipGramSteps(5).allocate(Size(500, 500, 6))
        weights.inputs.values[:] = inputs @ drift
        weights.contexts.values[:] = contexts @ np.linalg.inv(drift).T
        restore_gauge_in_place(weights, np.arange(500, 0, -1))
        products = weights.inputs.values @ weights.contexts.values.T
        assert_allclose(products, inputs @ contexts.T, atol=1e-4)
        mapping = np.linalg.lstsq(inputs @ drift, weights.inputs.values)[0]
        assert_allclose(mapping, mapping.T, atol=1e-4)  # it stretches, and does not rotate
        found.append(cosine_similarity(weights.inputs.values))
    assert_allclose(*found, atol=0.01)
    assert np.abs(cosine_similarity(inputs @ drift) - found[0]).max() > 0.2
