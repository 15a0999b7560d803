import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.metrics import silhouette_score

from skemb._native.rows import Rows
from skemb._text.corpus import Corpus
from skemb.embedder import _lessons
from skemb.embedder._bags import Bags
from skemb.embedder._lessons import Lessons
from skemb.embedder._meaning import draw_together_in_place
from skemb.embedder._passages import sample_of, shuffled_passages
from skemb.embedder._ridge import add_ridge_fit
from tests.corpora import zipfian


def corpus_of(documents, n_words):
    offsets = np.cumsum([0, *map(len, documents)])
    return Corpus(np.concatenate(documents).astype(np.int32), offsets, n_words)


def documents_of(corpus):
    return [own.tolist() for own in np.split(corpus.ids, corpus.offsets[1:-1])]


def test_the_ridge_converges_to_scikit_learns():
    random = np.random.default_rng(0)
    X = sparse.random(60, 90, 0.03, "csr", np.float32, random)
    targets = random.normal(size=(60, 5)).astype(np.float32)
    table = np.ones((90, 5), np.float32)
    add_ridge_fit(table, Rows.of(X), targets, 0.5, 60, None)
    expected = Ridge(0.5, fit_intercept=False).fit(X.toarray(), targets).coef_.T
    assert_allclose(table - 1, expected, atol=1e-4)


def test_passages_hold_each_known_token_once_in_a_new_order():
    corpus = corpus_of([np.arange(10), [], [500], np.arange(10, 210)], 501)
    before = corpus.ids.copy()
    passages = documents_of(shuffled_passages(corpus, 200, np.random.default_rng(0)))
    cuts = [(0, 10), (10, 73), (73, 136), (136, 200)]
    assert [sorted(own) for own in passages] == [[*range(*cut)] for cut in cuts]
    assert all(own != sorted(own) for own in passages)
    assert (corpus.ids == before).all()


def test_a_sample_has_whole_passages_from_all_over():
    corpus = corpus_of([[i] * (1 + i % 3) for i in range(20_000)], 20_000)
    sample = documents_of(sample_of(corpus, 100, np.random.default_rng(0)))
    assert len(sample) == 100
    assert all(own == [own[0]] * (1 + own[0] % 3) for own in sample)
    assert sample[0][0] < 2000 < 18_000 < sample[-1][0]


def test_drawing_together_tightens_the_clusters_of_new_passages_too():
    random, labels = np.random.default_rng(0), np.arange(800) % 4
    documents = [50 * label + random.integers(50, size=6) for label in labels]
    seen, new = (
        Bags.of(corpus_of(own, 200), np.ones(200, np.float32), None)
        for own in (documents[:400], documents[400:])
    )
    table = np.eye(4, 8).repeat(50, axis=0) + 0.6 * random.normal(size=(200, 8))
    table = table.astype(np.float32)
    before = silhouette_score(new.pool(table), labels[400:], metric="cosine")
    draw_together_in_place(table, seen)
    assert silhouette_score(new.pool(table), labels[400:], metric="cosine") > before + 0.15


def lessons_of(documents):
    lessons = Lessons()
    assert list(lessons.noting(iter(documents))) == documents
    return lessons


def test_lessons_are_bounded_distinct_and_ignore_the_order(monkeypatch):
    monkeypatch.setattr(_lessons, "_BUDGET", 20_000)
    texts = zipfian(2000, 12)
    chosen = lessons_of(texts).texts
    assert 15_000 < sum(map(len, chosen)) <= 20_000
    assert lessons_of(texts[::-1] * 2).texts == chosen
    assert 0.4 < len(set(chosen) & set(texts[:1000])) / len(chosen) < 0.6


@pytest.mark.parametrize(
    "document", [zipfian(1, 900)[0], zipfian(1, 900)[0].split(), "猫が好きです。" * 300 + "犬"]
)
def test_a_long_document_is_cut_between_words_into_short_lessons(document):
    lessons = lessons_of([document])
    assert all(500 < len(text.encode()) < 1100 for text in lessons.texts)
    if "猫" not in document:
        words = document.split() if isinstance(document, str) else document
        assert sorted(" ".join(lessons.texts).split()) == sorted(words)
