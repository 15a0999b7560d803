import math
import pickle
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skemb import BM25Ranker
from skemb.evaluation import RankingScorer
from skemb.ranking._sparse import feedback as expansion
from tests.corpora import zipfian
from tests.ranking.oracles import assert_search_sorts_transform, sparse_topics

DOCUMENTS = [*zipfian(100, 70, 2000), "", *zipfian(100, 4, 300, seed=1)]
QUERIES = [*zipfian(20, 3, 3000, seed=2), "", "zzz", DOCUMENTS[3]]


def plain_feedback(query, n_best):
    bags = [Counter(text.split()) for text in DOCUMENTS]
    frequencies = Counter(word for bag in bags for word in bag)
    mean = np.mean([bag.total() for bag in bags])

    idf = {word: math.log(1 + (len(bags) - n + 0.5) / (n + 0.5)) for word, n in frequencies.items()}

    def most(words):
        return sum(idf[word] * words[word] for word in words)

    def weight(word, bag):
        return idf[word] * bag[word] / (bag[word] + 1.5 * (0.25 + 0.75 * bag.total() / mean))

    def scores(words):
        return [sum(words[word] * weight(word, bag) for word in bag & words) for bag in bags]

    own = Counter(word for word in query.split() if word in frequencies)
    first, new = scores(own), Counter()
    for i in sorted(np.flatnonzero(first), key=lambda i: -first[i])[:n_best]:
        new.update({word: (first[i] / max(first)) ** 6 * weight(word, bags[i]) for word in bags[i]})
    cutoff = new.most_common()[100][1] if len(new) > 100 else 0
    new -= dict.fromkeys(new, cutoff)
    mixed = Counter({word: count / 4 for word, count in own.items()})
    mixed.update({word: 0.75 * most(own) * new[word] / most(new) for word in new})
    return scores(mixed)


@pytest.mark.parametrize("n_best", [1, 5, 1000])
def test_it_equals_the_formula(n_best):
    scores = BM25Ranker(feedback=n_best).fit(DOCUMENTS).transform(QUERIES[10:])
    expected = [plain_feedback(query, n_best) for query in QUERIES[10:]]
    assert_allclose(scores, expected, rtol=1e-4, atol=1e-5)


def test_it_finds_what_shares_no_word_with_the_query_and_nothing_for_no_hit():
    ranker = BM25Ranker(feedback=1).fit(["kitten purrs", "cat purrs", "lorry"])
    assert [position for position, _ in ranker.find("kitten")] == [0, 1]
    assert [position for position, _ in ranker.find("kitten", among=[1, 2])] == [1]
    assert ranker.find("zzz") == ranker.find("") == []


def test_a_search_is_the_top_of_transform():
    ranker = BM25Ranker(feedback=5).fit(DOCUMENTS)
    assert_search_sorts_transform(ranker, QUERIES, 7)
    assert_search_sorts_transform(ranker, QUERIES, 7, 0.5, np.arange(len(DOCUMENTS)) % 3 == 0)


def test_no_bit_depends_on_the_batch(monkeypatch):
    ranker = BM25Ranker(feedback=5).fit(DOCUMENTS)
    together = ranker.transform(QUERIES)
    assert_array_equal([ranker.transform([query])[0] for query in QUERIES], together)
    monkeypatch.setattr(expansion, "_DOCUMENTS_AT_ONCE", 15)
    assert_array_equal(ranker.transform(QUERIES), together)
    assert_array_equal(ranker.fit_transform(DOCUMENTS), ranker.transform(DOCUMENTS))


@pytest.mark.parametrize(
    "options", [{}, {"min_count": 3}, {"max_features": 150}, {"ngram_range": (1, 2)}], ids=str
)
def test_after_updates_it_equals_a_fresh_fit(options):
    random = np.random.default_rng(0)
    ranker = BM25Ranker(feedback=4, **options).fit(DOCUMENTS[:120])
    for start in range(120, len(DOCUMENTS), 9):
        ranker.add(DOCUMENTS[start : start + 9])
        ranker.remove(random.choice(ranker.ids_, 5, replace=False))
        fresh = BM25Ranker(feedback=4, **options).fit([DOCUMENTS[i] for i in ranker.ids_])
        assert_array_equal(ranker.transform(QUERIES), fresh.transform(QUERIES))
    stored = pickle.loads(pickle.dumps(ranker))
    assert_array_equal(stored.transform(QUERIES), fresh.transform(QUERIES))
    assert ranker.remove(ranker.ids_).find("w1") == []


def test_a_query_stays_as_it_is_if_too_many_terms_tie():
    texts = [" ".join(f"w{i}" for i in range(300)), "other"]
    assert BM25Ranker(feedback=3).fit(texts).find("w1") == BM25Ranker().fit(texts).find("w1")


def test_it_helps_without_a_stop_list():
    texts, *test = sparse_topics()
    scorer = RankingScorer(*test, metric="ndcg", k=20)
    plain, expanded = (scorer(BM25Ranker(feedback=n).fit(texts)) for n in (0, 5))
    assert expanded > max(0.8, plain + 0.1)
