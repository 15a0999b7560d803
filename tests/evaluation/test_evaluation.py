from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skemb import CBOW, Phrases, WordVectors
from skemb.evaluation import (
    AnalogyScorer,
    SimilarityScorer,
    WholeSplit,
    analogies,
    weat,
    word_similarity,
)
from skemb.evaluation._files import read_pairs, read_questions
from tests.corpora import TOPICS, topical
from tests.oracles import gensim, gensim_file

QUESTIONS, PAIRS = "questions-words.txt", "wordsim353.tsv"


@pytest.fixture(scope="module")
def both():
    """Noisy vectors in which many analogies hold, with some words in two cases."""
    random, vectors = np.random.default_rng(0), {}
    for rows in read_questions(gensim_file(QUESTIONS), "utf-8").values():
        relation = random.normal(size=30)
        for a, b, *_ in rows:
            vectors.setdefault(
                b, vectors.setdefault(a, random.normal(size=30)) + relation + random.normal(size=30)
            )
    for word in [
        *(w for pair in read_pairs(gensim_file(PAIRS), "utf-8")[:300] for w in pair[:2]),
        "KING",
        "athens",
    ]:
        vectors.setdefault(word, random.normal(size=30))
    peer = gensim().KeyedVectors(30)
    peer.add_vectors(list(vectors), list(vectors.values()))
    return WordVectors(vectors, list(vectors.values())), peer


def test_word_similarity_equals_gensims(both):
    _, spearman, unknown_percent = both[1].evaluate_word_pairs(gensim_file(PAIRS))
    assert word_similarity(both[0], gensim_file(PAIRS)) == pytest.approx(
        (spearman[0], 1 - unknown_percent / 100, 353)
    )


def test_analogies_equal_gensims_in_each_section(both):
    accuracy, sections = both[1].evaluate_word_analogies(gensim_file(QUESTIONS), restrict_vocab=600)
    result = analogies(both[0], gensim_file(QUESTIONS), max_words=600)
    assert 0.1 < result.accuracy == pytest.approx(accuracy)
    assert 0.1 < result.coverage < 0.9
    for section in sections[:-1]:
        n_correct, n_wrong = len(section["correct"]), len(section["incorrect"])
        assert result.sections[section["section"]][:2] == (n_correct, n_correct + n_wrong)


def test_queries_equal_gensims(both):
    vectors, peer = both
    query = {"positive": ["king", "woman"], "negative": ["man"]}
    for method, expected in (
        ("add", peer.most_similar(**query)),
        ("mul", peer.most_similar_cosmul(**query)),
    ):
        words, scores = zip(*vectors.most_similar(**query, method=method), strict=True)
        assert list(words) == [word for word, _ in expected]
        assert_allclose(scores, [score for _, score in expected], atol=1e-5)
        question = [("man", "king", "woman", words[0])]
        assert analogies(vectors, question, method=method, ignore_case=False).accuracy == 1
    for words in np.reshape(vectors.words[:40], (10, 4)).tolist():
        assert vectors.odd_one_out(words) == peer.doesnt_match(words)


def test_search_equals_most_similar(both):
    vectors = both[0]
    queries = [*vectors.words[:1100], vectors["king"]]
    scores, indices = vectors.search(queries, k=4)
    for row in (0, 500, len(queries) - 2, len(queries) - 1):
        words, expected = zip(*vectors.most_similar(queries[row], k=4), strict=True)
        assert tuple(vectors.words[i] for i in indices[row]) == words
        assert_allclose(scores[row], expected, atol=1e-6)
    assert vectors.search(["king"], k=10**6).indices.shape == (1, len(vectors) - 1)
    assert vectors.search([], k=3).indices.shape == (0, 3)


def test_weat_equals_its_definition(both):
    vectors = both[0]
    x, y, a, b = np.reshape(vectors.words[100:116], (4, 4)).tolist()
    leaning = {
        w: np.mean(
            [vectors.similarity(w, p) - vectors.similarity(w, q) for p, q in zip(a, b, strict=True)]
        )
        for w in x + y
    }
    sums = [sum(leaning[word] for word in half) for half in combinations(x + y, 4)]
    effect = (2 * sums[0] - sum(leaning.values())) / 4 / np.std([*leaning.values()], ddof=1)
    assert weat(vectors, x, y, a, b) == pytest.approx(
        (effect, np.mean(np.array(sums) >= sums[0])), rel=1e-4
    )
    with pytest.raises(ValueError, match="zzz"):
        weat(vectors, x, ["zzz", "king"], a, b)


def test_scorers_tune_a_word_model_without_labels():
    words = [(word, topic) for topic, members in TOPICS.items() for word in members]
    pairs = [(a, b, float(s == t)) for (a, s), (b, t) in combinations(words, 2)]
    pipeline = make_pipeline(Phrases(), CBOW(random_state=0))
    grid = {"cbow__max_features": [12, None], "cbow__learning_rate": [1e-9, 0.05]}
    search = GridSearchCV(pipeline, grid, scoring=SimilarityScorer(pairs), cv=WholeSplit()).fit(
        topical(300)[0]
    )
    assert search.best_params_ == {"cbow__max_features": None, "cbow__learning_rate": 0.05}


def test_the_analogy_scorer_counts_unknown_words_as_wrong(both):
    result = analogies(both[0], gensim_file(QUESTIONS), max_words=600)
    assert AnalogyScorer(gensim_file(QUESTIONS), max_words=600)(both[0]) == pytest.approx(
        result.accuracy * result.coverage
    )
