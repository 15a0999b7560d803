import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import average_precision_score, ndcg_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skemb import BM25Ranker, CosineRanker, Phrases
from skemb.evaluation import RankingScorer, WholeSplit
from skemb.exceptions import InputError
from tests.corpora import TOY, zipfian

METRICS = ["map", "ndcg", "recall", "mrr"]
DOCUMENTS = zipfian(120, 10, 300)
QUERIES = [*zipfian(40, 2, 400, seed=2), "zzz"]
GRADES = np.random.default_rng(0).choice(4, (41, 120), p=[0.8, 0.1, 0.06, 0.04])


def test_where_every_document_is_a_hit_it_equals_scikit_learn_metrics():
    queries, judgments = [f"all {q}" for q in QUERIES], [dict(enumerate(row)) for row in GRADES]
    ranker = BM25Ranker().fit([f"all {text}" for text in DOCUMENTS])
    untied = -np.argsort(np.argsort(-ranker.transform(queries), kind="stable"))
    precision = np.mean([*map(average_precision_score, GRADES > 0, untied)])
    assert RankingScorer(queries, judgments)(make_pipeline(ranker)) == pytest.approx(precision)
    gain = RankingScorer(queries, judgments, metric="ndcg", k=10)(ranker)
    assert gain == pytest.approx(ndcg_score(GRADES, untied, k=10))


def by_hand(scores, grades, k):
    hits = sorted(np.flatnonzero(scores), key=lambda i: -scores[i])[:k]
    found = dict.fromkeys(METRICS, 0.0)
    n_relevant, n_seen = np.count_nonzero(grades), 0
    ideal = sum(grade / np.log2(i + 2) for i, grade in enumerate(sorted(grades)[::-1][:k]))
    for rank, grade in enumerate(grades[hits], 1):
        if grade:
            n_seen += 1
            found["map"] += n_seen / rank / n_relevant
            found["ndcg"] += grade / np.log2(rank + 1) / ideal
            found["recall"] += 1 / n_relevant
            found["mrr"] = found["mrr"] or 1 / rank
    return found


@pytest.mark.parametrize("k", [1, 10, 1000, None])
@pytest.mark.parametrize("name", [int, lambda i: 1000 - i, "d{}".format])
def test_it_equals_the_definitions_after_removals(name, k):
    ranker = BM25Ranker().fit(DOCUMENTS, ids=None if name is int else map(name, range(120)))
    ranker.remove([name(i) for i in range(10)])
    judgments = [{name(i): row[i] for i in range(10, 120)} for row in GRADES]
    expected = [
        by_hand(*pair, k) for pair in zip(ranker.transform(QUERIES), GRADES[:, 10:], strict=True)
    ]
    for metric in METRICS:
        score = RankingScorer(QUERIES, judgments, metric=metric, k=k)(ranker)
        assert score == pytest.approx(np.mean([row[metric] for row in expected]))


@pytest.mark.parametrize("metric", METRICS)
def test_a_query_without_hits_scores_nothing(metric):
    assert RankingScorer(["zzz"], [[0, 1, 2]], metric=metric)(BM25Ranker().fit(TOY)) == 0


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_queries_may_be_vectors(form):
    vectors = form([[1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
    scorer = RankingScorer(vectors, [[1], [], [2]], metric="mrr")
    search = GridSearchCV(CosineRanker(), {}, scoring=scorer, cv=WholeSplit())
    assert search.fit(vectors).best_score_ == 0.75


def test_a_grid_search_fits_the_whole_collection():
    documents, ids = ["fox " * 3 + "filler " * 50, "fox den", "dog", "cat"], list("abcd")
    pipeline = make_pipeline(Phrases(), BM25Ranker())
    for estimator, prefix in [(BM25Ranker(), ""), (pipeline, "bm25ranker__")]:
        scorer, grid = RankingScorer(["fox"], [["b"]]), {f"{prefix}b": [0, 1]}
        search = GridSearchCV(estimator, grid, scoring=scorer, cv=WholeSplit())
        search.fit(documents, **{f"{prefix}ids": ids})
        assert list(search.cv_results_["mean_test_score"]) == [0.5, 1]
    with pytest.raises(InputError, match="WholeSplit"):
        RankingScorer(["fox"], [[1]])(BM25Ranker().fit(documents[:3]), documents[3:])


def test_ids_that_the_ranker_lacks_are_named():
    ranker = BM25Ranker().fit(TOY).remove([1])
    for name in ("MED-10", 1, 3, -1):
        with pytest.raises(InputError, match=rf"document {name!r}, .* \[0, 2\].*ids=ids"):
            RankingScorer(["cat"], [[0, name]])(ranker)


@pytest.mark.parametrize("judged", ["d1", 1, [[1]], [True], {1: "good"}, {1: np.nan}], ids=str)
def test_bad_judgments_are_refused(judged):
    with pytest.raises(InputError, match="judgment"):
        RankingScorer(["cat"], [judged])
