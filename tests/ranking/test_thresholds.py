"""Both routes to everything above a threshold, against all the scores."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from skemb import LSA, BM25Ranker, CosineRanker, JaccardRanker, MatchingScoreRanker, TfIdf
from skemb._native.rows import Rows
from skemb.ranking import _thresholds
from skemb.ranking._join import joins
from skemb.ranking._join.forest import Forest
from skemb.ranking._searchable import Vectors
from skemb.ranking._sparse.index import TermIndex
from tests.corpora import zipfian

ROUNDING = 1e-5


def near_copies(n_texts, seed):
    """Texts of many lengths, with edited copies, twins and empty ones among them."""
    random = np.random.default_rng(seed)
    texts = [text for length in (2, 6, 40) for text in zipfian(10, length, 200, seed=seed + length)]
    texts.append("")
    while len(texts) < n_texts:
        words = texts[random.integers(len(texts))].split()
        if random.random() < 0.75:
            words = [word for word in words if random.random() < 0.9]
            words += [f"x{number}" for number in random.integers(300, size=random.integers(3))]
        texts.append(" ".join(words))
    return random.permutation(texts).tolist()


def components(matrix):
    labels = connected_components(sparse.csr_array(matrix), directed=False)[1]
    numbers = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels]


def assert_reaches(found, scores, threshold, rounding=ROUNDING):
    assert found.shape == scores.shape
    rows, columns = found.tocoo().coords
    assert (np.diff(rows.astype(np.int64) * found.shape[1] + columns) > 0).all()
    assert (found.data >= np.float32(threshold)).all()
    assert_allclose(found.data, scores[rows, columns], rtol=rounding)
    assert (found.toarray()[scores >= np.float32(threshold * (1 + rounding))] > 0).all()


@pytest.fixture(params=["search", "join"])
def route(request, monkeypatch):
    """Sizes so small that a few hundred texts meet every limit."""
    monkeypatch.setattr(_thresholds, "_FEWEST_JOINED", 1 if request.param == "join" else np.inf)
    monkeypatch.setattr(joins, "_search_work", lambda *_: np.inf)
    for name, value in {
        "_BLOCK_QUERIES": 90,
        "_FIRST_K": 2,
        "_MOST_PLACES": 900,
        "_CROWD": 4,
    }.items():
        monkeypatch.setattr(_thresholds, name, value)
    monkeypatch.setattr(joins, "_SHELF_WORK", 40)
    monkeypatch.setattr(joins, "_JOB_QUERIES", 50)
    return request.param


RANKERS = {
    "jaccard": (JaccardRanker(n_jobs=2), (0.1, 0.5, 0.8, 1)),
    "jaccard, dropped words": (JaccardRanker(min_count=8), (0.3, 0.6, 0.8)),
    "cosine": (CosineRanker(n_jobs=2), (0.05, 0.5, 0.9, 1)),
    "letters": (CosineRanker(TfIdf(analyzer="char_wb", ngram_range=(3, 3))), (0.8,)),
    "signs": (CosineRanker(HashingVectorizer(n_features=32, token_pattern=r"\w+")), (0.3, 0.8)),
    "dense": (CosineRanker(LSA(n_components=12, random_state=0)), (0.7, 0.99, 1)),
    "bm25": (BM25Ranker(), (1.5, 4, 8, 20)),
    "matching": (MatchingScoreRanker(), (5, 20)),
}


@pytest.mark.parametrize("name", RANKERS)
def test_every_ranker_gives_what_its_scores_say(name, route):
    ranker, thresholds = RANKERS[name]
    texts = near_copies(360, seed=0)
    texts, queries = texts[:300], [*texts[280:], "", "zzz", f"{texts[0]} zzz"]
    ranker.fit(texts[:250]).add(texts[250:])
    ranker.remove([3, 260])
    texts = [text for i, text in enumerate(texts) if i not in (3, 260)]
    scores, own = ranker.transform(queries), np.triu(ranker.transform(texts), 1)
    rounding = 0 if "jaccard" in name else ROUNDING
    for threshold in thresholds:
        assert_reaches(ranker.matches(queries, threshold), scores, threshold, rounding)
        pairs = ranker.pairs(threshold)
        assert_reaches(pairs, own, threshold, rounding)
        assert_array_equal(ranker.groups(threshold), components(pairs))


def random_vectors(random, is_jaccard, n_columns):
    """Rows that are near a few others, with their entries out of order, and as a dense matrix."""
    density = np.minimum(1, random.uniform(1, 30) / np.arange(1, n_columns + 1))
    origins = random.standard_cauchy((8, n_columns)) * (random.random((8, n_columns)) < density)
    dense = origins[random.integers(8, size=random.integers(1, 120))]
    dense *= random.random(dense.shape) < random.uniform(0.5, 1.2, (len(dense), 1))
    dense += random.random(dense.shape) < 1 / n_columns
    unlisted = random.integers(3, size=len(dense)) * (random.random(len(dense)) < 0.3)
    dense = dense != 0 if is_jaccard else normalize(dense) * 0.97 ** unlisted[:, None]
    rows = Rows.over(sparse.csr_array(dense.astype(np.float32)))
    owners = np.repeat(np.arange(len(dense)), rows.lengths)
    order = np.lexsort((random.random(len(owners)), owners))
    rows = rows._replace(values=rows.values[order], columns=rows.columns[order])
    sizes = (rows.lengths + unlisted)[: len(dense) * is_jaccard].astype(np.float32)
    return Vectors(is_jaccard, rows, sizes), dense.astype(np.float32).astype(np.float64)


@pytest.mark.parametrize("is_jaccard", [False, True])
def test_no_margin_and_no_shelf_loses_a_pair(is_jaccard, monkeypatch):
    monkeypatch.setattr(joins, "_search_work", lambda *_: np.inf)
    random = np.random.default_rng(0)
    for _ in range(100):
        vectors, dense = random_vectors(random, is_jaccard, random.choice([3, 40, 1500]))
        scores = dense @ dense.T
        if is_jaccard:
            scores /= np.maximum(vectors.sizes[:, None] + vectors.sizes - scores, 1)
        scores = scores.astype(np.float32)
        # A threshold that some pair just reaches.
        threshold = min(float(random.choice(np.append(scores[scores > 0], 1e-9))), 0.9999)
        everyone = np.arange(len(dense))
        for join, expected in (
            (joins.cross_join(vectors, vectors, threshold), scores),
            (joins.own_join(vectors, everyone, threshold, False), np.triu(scores, 1)),
        ):
            options = {"margin": random.choice([0, 0.5, 3, 50]), "n_shelves": random.integers(1, 6)}
            result = _thresholds.Result(threshold)
            turn = (lambda hits: hits) if expected is scores else _thresholds._turned_forward
            replace(join, **options).run(lambda hits, r=result, turn=turn: r.add(turn(hits)), 1)
            found = result.rows(*scores.shape).to_csr()
            assert_array_equal(found.toarray() > 0, expected >= np.float32(threshold))
            assert_reaches(found, expected, threshold)


def test_thresholds_are_inclusive(route):
    texts = ["a b c d", "a b c d e", "f g h", "", "h g f", ""]
    assert JaccardRanker().fit(texts).groups(0.8).tolist() == [0, 0, 1, 2, 1, 3]
    assert JaccardRanker().fit(texts).groups(0.8000001).tolist() == [0, 1, 2, 3, 2, 4]
    texts = zipfian(60, 30, 500) + zipfian(2, 20_000, 50_000)
    for ranker in (JaccardRanker(), CosineRanker()):
        pairs = ranker.fit(texts * 2).pairs(1.0)
        assert_array_equal(pairs.toarray(), np.eye(2 * len(texts), k=len(texts)))
        assert ranker.pairs(1.5).nnz == ranker.pairs(1e300).nnz == 0
        assert ranker.pairs(1e-300).nnz == np.count_nonzero(np.triu(ranker.transform(texts * 2), 1))


def test_a_twins_group_can_depend_on_its_position(route):
    """With BM25, a text can score more on another one than on itself."""
    random = np.random.default_rng(0)
    kinds = ["a", "a a a", "a b", "b b b", "b", "c", "c c c a", "c a b d", ""]
    n_parted = 0
    for _ in range(60):
        texts = [*random.choice(kinds, random.integers(2, 25)).tolist(), "a"]
        ranker = BM25Ranker(b=0.1).fit(texts)
        scores = np.triu(ranker.transform(texts), 1)
        threshold = float(random.choice(np.append(scores[scores > 0], 1))) * (1 - ROUNDING)
        labels = ranker.groups(threshold)
        assert_array_equal(labels, components(scores >= threshold))
        n_parted += len({*zip(texts, labels, strict=True)}) > len(set(texts))
    assert n_parted > 10


@pytest.mark.parametrize("ranker", [JaccardRanker(), CosineRanker(), BM25Ranker()], ids=repr)
def test_nothing_to_compare(ranker, route):
    assert ranker.fit(["a b"]).matches([], 0.5).shape == (0, 1)
    assert ranker.pairs(0.5).nnz == 0
    assert ranker.groups(0.5).tolist() == [0]
    ranker.remove([0])
    assert ranker.matches(["a"], 0.5).shape == (1, 0)
    assert ranker.pairs(0.5).shape == (0, 0)
    assert ranker.groups(0.5).shape == (0,)


@pytest.fixture
def n_links(monkeypatch):
    counts, link = [], Forest.link

    def counted(forest, left, right):
        counts.append(len(left))
        link(forest, left, right)

    monkeypatch.setattr(Forest, "link", counted)
    return counts


@pytest.mark.parametrize("ranker", [JaccardRanker(n_jobs=2), BM25Ranker()], ids=repr)
@pytest.mark.parametrize("n_numbers", [1, 6000, 20_000])
def test_floods_are_grouped_without_their_pairs(ranker, n_numbers, n_links):
    """There are 100 million of them."""
    templates = "a b c d e f g h i j", "k l m n o p q r s t"
    texts = [f"{templates[i % 2]} {i % n_numbers}" for i in range(20_000)]
    assert_array_equal(ranker.fit(texts).groups(0.8), np.arange(len(texts)) % 2)
    assert sum(n_links) < 100 * len(texts)


def test_a_flood_is_not_even_visited():
    vectors = TfIdf(idf=None).fit_transform([f"a b c d e f g h i {i}" for i in range(20_000)])
    vectors, forest = Vectors(False, Rows.over(vectors), np.empty(0, np.float32)), Forest(20_000)
    tally = joins.own_join(vectors, np.arange(20_000), 0.8, is_grouping=True).link(forest, 1)
    assert not forest.labels().any()
    assert tally.work < 500 * 20_000


def test_a_few_queries_need_no_pass_over_the_collection(monkeypatch):
    ranker = JaccardRanker().fit(zipfian(3000, 10, 500))
    monkeypatch.setattr(TermIndex, "own_queries", None)
    assert ranker.matches(zipfian(3000, 10, 500)[:1], 1.0)[0, 0] == 1


def test_a_result_that_would_not_fit_is_refused(route, monkeypatch):
    monkeypatch.setattr(_thresholds, "_SURELY_FITS", 0)
    monkeypatch.setattr(_thresholds, "memory_limit", lambda: 64_000)
    ranker = JaccardRanker(n_jobs=2).fit(["a b"] * 200)
    for call in (lambda: ranker.pairs(0.5), lambda: ranker.matches(["a"] * 10, 0.5)):
        with pytest.raises(MemoryError, match=r"More than 1,000 pairs .* 0\.5,.* groups"):
            call()
    assert not ranker.groups(0.5).any()
