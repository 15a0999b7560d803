import pickle

import joblib
import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skemb._native import byte_sums
from skemb._native.byte_sums import LARGEST_SIGNED, SPAN, add_products, reaching, span_of
from skemb.exceptions import ShapeError
from skemb.ranking._dense import index as dense_index
from skemb.ranking._dense import sifting
from skemb.ranking._dense.index import DenseIndex
from skemb.ranking._dense.sieve import MOST_FEATURES
from skemb.ranking._searchable import Wanted
from tests.peaks import peak_bytes

WAYS = ["_SCORE", "_SIFT", "_ROUND_AND_SIFT"]


def steer(patch, way):
    """Make a small collection go one way where it can, in small blocks and chunks."""
    for name in WAYS:
        patch.setattr(dense_index, name, dense_index._Way(0, 1 if name == way else 10_000, 0))
    patch.setattr(dense_index, "ARE_QUICK", True)
    for name in ("_FEWEST_SIFTED", "_FEWEST_SIFTED_FLOATS"):
        patch.setattr(dense_index, name, 1)
    patch.setattr(dense_index, "_LEAST_SHARED_COST", 0)
    patch.setattr(dense_index, "_QUERY_BLOCK", 16)
    patch.setattr(dense_index, "_CHUNK_FLOATS", 2000)
    patch.setattr(dense_index, "_JOB_COST", 50 * dense_index._SCORE.to_read * 100)
    patch.setattr(sifting, "_CALL_PRODUCTS", 50_000)


def normal(random, n, width):
    return random.normal(size=(n, width))


def clustered(random, n, width):
    centres = np.random.default_rng(width).normal(size=(3, width))
    return centres[random.integers(3, size=n)] + normal(random, n, width) * 10 ** -random.uniform(
        1, 6
    )


def repeated(random, n, width):
    rows = np.random.default_rng(width).normal(size=(20, width))
    rows[0] = 0
    return rows[random.integers(20, size=n)]


def mostly_zeros(random, n, width):
    return random.integers(-2, 3, (n, width)) * (random.random((n, width)) < 2 / width)


def tiny_and_huge(random, n, width):
    return random.uniform(-3, 3, (n, width)) * 10.0 ** random.choice([-44, -25, 0, 25, 38], (n, 1))


def long_tailed(random, n, width):
    return random.standard_cauchy((n, width))


KINDS = [normal, clustered, repeated, mostly_zeros, tiny_and_huge, long_tailed]


def draw(kind, random, n, width):
    return kind(random, n, width).astype(np.float32)


def cosines(queries, documents):
    def units(rows):
        rows = rows.astype(np.float64)
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)

    return units(queries) @ units(documents).T


def assert_best_of(scores, found, wanted):
    is_hit = (scores != 0) & (scores >= np.float32(wanted.min_score))
    if wanted.among is not None:
        is_hit &= np.isin(np.arange(scores.shape[1]), wanted.among)
    order = np.argsort(np.where(is_hit, -scores, np.inf), axis=1, kind="stable")[:, : wanted.k]
    is_filled = np.take_along_axis(is_hit, order, axis=1)
    assert_array_equal(found.indices, np.where(is_filled, order, -1))
    assert_array_equal(found.scores, np.take_along_axis(scores, order, axis=1) * is_filled)


def assert_exact(index, vectors, wanted, n_jobs=1):
    queries = index.read(vectors, 1)
    assert_best_of(index.scores(queries, 1), index.search(queries, wanted, n_jobs), wanted)


@pytest.mark.parametrize("way", WAYS)
@settings(max_examples=120)
@given(st.integers(0, 2**32))
def test_a_search_gives_the_best_of_all_scores_after_any_history(way, seed):
    random = np.random.default_rng(seed)
    kind, width = random.choice(KINDS), int(random.choice([1, 2, 3, 7, 8, 16, 17, 50, 100, 301]))
    with pytest.MonkeyPatch.context() as patch:
        steer(patch, way)
        documents = draw(kind, random, random.choice([1, 63, 64, 65, 900]), width)
        index = DenseIndex.of(documents)
        for _ in range(random.integers(4)):
            more = draw(kind, random, random.choice([0, 1, 70]), width)
            documents = np.vstack([documents, more])
            gone = np.flatnonzero(random.random(len(documents)) < random.choice([0, 0.03, 0.3]))
            index, documents = index.added(more, 1).removed(gone, 1), np.delete(documents, gone, 0)
        vectors = draw(kind, random, random.choice([1, 2, 6, 13, 40]), width)
        queries, n_jobs = index.read(vectors, 1), int(random.integers(1, 4))
        scores = index.scores(queries, n_jobs)
        assert_allclose(scores, cosines(vectors, documents), atol=6e-6)
        assert np.abs(scores).max(initial=0) <= 1
        among = np.flatnonzero(random.random(len(documents)) < random.choice([0.01, 0.3, 0.9]))
        wanted = Wanted(
            int(random.choice([1, 3, 10, 200, 5000])),
            random.choice([-np.inf, -np.inf, -1, 0, 0.5, 1, *scores.ravel()[:3]]),
            among if way == "_ROUND_AND_SIFT" or random.integers(2) else None,
        )
        assert_best_of(scores, index.search(queries, wanted, n_jobs), wanted)
        assert_array_equal(DenseIndex.of(documents).scores(queries[-1:], 1), scores[-1:])
        assert_array_equal(index.units, index.read(documents, 1))


@pytest.mark.parametrize("rounded", ["document", "query"])
@pytest.mark.parametrize("width", [4, 100, 3000])
def test_the_sieve_passes_a_pair_whose_rounding_errors_all_point_one_way(
    monkeypatch, width, rounded
):
    steer(monkeypatch, "_SIFT")
    random = np.random.default_rng(width)
    for _ in range(10):
        signs = random.choice([-1, 1], (1, width)).astype(np.float32)
        skewed = random.integers(-20, 20, (1, width)).astype(np.float32) + 0.499 * signs
        skewed[0, 0] = 127 if rounded == "document" else LARGEST_SIGNED
        document, query = (skewed, signs) if rounded == "document" else (signs, skewed)
        index = DenseIndex.of(document)
        queries = index.read(query, 1)
        wanted = Wanted(1, index.scores(queries, 1).item())
        assert index.search(queries, wanted, 1).indices.item() == 0


@pytest.mark.parametrize("kind", KINDS)
def test_a_larger_collection_with_the_real_costs(kind):
    random = np.random.default_rng(0)
    index = DenseIndex.of(draw(kind, random, 20_000, 40))
    vectors = draw(kind, random, 25, 40)
    assert_exact(index, vectors, Wanted(10))
    assert_exact(index, vectors[:1], Wanted(10, among=np.arange(0, 20_000, 3)))


def test_few_documents_are_scored_in_float32(monkeypatch):
    monkeypatch.setattr(dense_index, "ARE_QUICK", True)
    scored = []
    offer_places = sifting.offer_places
    monkeypatch.setattr(
        sifting, "offer_places", lambda *a: (scored.append(len(a[2])), offer_places(*a))
    )
    random = np.random.default_rng(0)
    index = DenseIndex.of(draw(normal, random, 20_000, 64))
    queries = index.read(draw(normal, random, 50, 64), 1)
    index.search(queries, Wanted(10, min_score=0.5), 1)
    assert not scored
    index.search(queries, Wanted(10), 1)
    assert 0 < sum(scored) < 1000


@pytest.mark.parametrize("width", [1, 5, 768, 4096, MOST_FEATURES, MOST_FEATURES + 1])
def test_identical_documents_tie_and_score_one(monkeypatch, width):
    steer(monkeypatch, "_SIFT")
    rows = np.vstack([np.ones(width), np.random.default_rng(0).normal(size=(2, width))])
    documents = np.tile(rows.astype(np.float32), (23, 1))
    index = DenseIndex.of(documents[:64]).added(documents[64:], 1)
    scores = index.scores(index.own_queries(1)[:7], 1)
    assert_array_equal(scores, np.tile(scores[:3, :3], (3, 23))[:7])
    if width <= 4096:
        assert_array_equal(scores.diagonal(), 1)
    if width > 1:
        assert_array_equal(index.first_twins(1), np.arange(69) % 3)
    assert_exact(index, documents[:7], Wanted(30))


def test_the_input_is_neither_changed_nor_kept():
    vectors = np.asfortranarray(draw(normal, np.random.default_rng(0), 5, 4))
    for given_vectors in (vectors, np.ascontiguousarray(vectors)):
        before = given_vectors.copy()
        index = DenseIndex.of(given_vectors)
        for units in (
            index.units,
            index.read(given_vectors, 1),
            index.added(given_vectors, 1).units,
        ):
            assert not np.shares_memory(units, given_vectors)
            assert not units.flags.writeable
        assert_array_equal(given_vectors, before)


def test_no_documents_and_no_queries():
    vectors = draw(normal, np.random.default_rng(0), 3, 4)
    index = DenseIndex.of(vectors)
    none = index.read(vectors[:0], 1)
    assert index.scores(none, 2).shape == (0, 3)
    assert index.search(none, Wanted(2), 2).indices.shape == (0, 2)
    empty = DenseIndex.restore(index.removed(np.arange(3), 1).state())
    assert (empty.n_documents, empty.n_features, len(empty.first_twins(1))) == (0, 4, 0)
    assert empty.scores(index.units, 2).shape == (3, 0)
    assert empty.search(index.units, Wanted(2), 2).indices.shape == (3, 0)
    assert_array_equal(empty.added(vectors, 1).units, index.units)


def test_a_mapped_index_searches_its_stored_sieve(monkeypatch, tmp_path):
    steer(monkeypatch, "_SIFT")
    vectors = draw(normal, np.random.default_rng(0), 700, 30)
    index = DenseIndex.of(vectors[:690]).added(vectors[690:], 1).removed(np.array([3, 695]), 1)
    joblib.dump(index.state(), tmp_path / "index")
    assert_exact(DenseIndex.restore({"units": index.units}), vectors[:9], Wanted(5))
    monkeypatch.delattr(dense_index.Sieve, "of")
    mapped = DenseIndex.restore(joblib.load(tmp_path / "index", mmap_mode="r"))
    assert_array_equal(mapped.units, index.units)
    assert_exact(mapped, vectors[:9], Wanted(5))
    assert b"skemb" not in pickle.dumps(mapped.state())


def test_sizes_are_checked_before_the_kernels(monkeypatch):
    steer(monkeypatch, "_SIFT")
    vectors = draw(normal, np.random.default_rng(0), 200, 8)
    index = DenseIndex.of(vectors)
    damaged = DenseIndex.restore(DenseIndex.of(vectors[:64]).state() | {"units": index.units})
    for call in (
        lambda: damaged.search(index.units, Wanted(1), 1),
        lambda: index.search(vectors[:, :4], Wanted(1), 1),
        lambda: index.scores(vectors[:, :4], 1),
        lambda: index.added(vectors[:, :4], 1),
    ):
        with pytest.raises(ShapeError):
            call()


@pytest.mark.parametrize("kind", [normal, clustered])
def test_a_search_holds_no_matrix_of_scores(kind):
    random = np.random.default_rng(0)
    index = DenseIndex.of(draw(kind, random, 30_000, 16))
    queries = index.units[:1000]
    index.search(queries[:50], Wanted(3), 1)
    assert peak_bytes(lambda: index.search(queries, Wanted(3), 1)) < 4e6  # of 120e6


@pytest.mark.parametrize("lowering", ["_add_products", "_by_pairs", "_portably"])
def test_each_lowering_multiplies_bytes_as_numpy_does(monkeypatch, lowering):
    if lowering == "_by_pairs" and not byte_sums.ARE_QUICK:
        pytest.skip("The CPU lacks these instructions.")
    monkeypatch.setattr(byte_sums, "_add_products", getattr(byte_sums, lowering))

    @numba.njit
    def lanes_reaching(words, word, scales, limit):
        return reaching(scales, 0, 0, add_products(words, 0, 0, word, span_of(np.int32(5))), limit)

    largest = 64 if lowering == "_by_pairs" else LARGEST_SIGNED
    unsigned = np.random.default_rng(0).integers(256, size=(SPAN, 4), dtype=np.uint8)
    unsigned[0] = 255
    words, ones = unsigned.view(np.int32).reshape(1, SPAN), np.ones((1, SPAN), np.float32)
    for signed in ([largest] * 4, [-largest] * 4, [3, -largest, 0, 17]):
        sums, word = unsigned @ signed + 5, np.array(signed, np.int8).view(np.int32)[0]
        for limit in np.append(sums, sums + 1):
            expected = sum(1 << lane for lane in range(SPAN) if sums[lane] >= limit)
            assert lanes_reaching(words, word, ones, np.float32(limit)) == expected
