import pickle

import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skemb import LSA, BM25Ranker, CosineRanker, JaccardRanker, Phrases, SearchPipeline, TfIdf
from skemb.evaluation import RankingScorer, WholeSplit
from skemb.exceptions import InputError
from tests.corpora import TOY, topical

TEXTS = [f"new york {text}" if i % 4 else text for i, text in enumerate(topical(40)[0])]
IDS = [f"d{i}" for i in range(40)]
QUERIES = ["new york cat", "soup <b>", "zzz"]


def cleaned(texts):
    return [text.replace("soup", "cat") for text in texts]


def piped(*steps):
    return SearchPipeline(make_pipeline(*steps).steps)


@pytest.mark.parametrize(
    "steps",
    [
        (Phrases(min_count=2, threshold=0.1), BM25Ranker()),
        (FunctionTransformer(cleaned), JaccardRanker()),
        (TfIdf(), CosineRanker()),
        (TfidfVectorizer(), CosineRanker()),
        (LSA(n_components=4), CosineRanker()),
    ],
    ids=lambda steps: type(steps[0]).__name__,
)
def test_each_method_equals_the_steps_taken_by_hand(steps):
    first, ranker = clone(steps)
    ranker.fit(first.fit_transform(TEXTS[:30]), ids=IDS[:30])
    ranker.add(first.transform(TEXTS[30:]), IDS[30:]).remove(["d1"])
    pipeline = piped(*clone(steps)).fit(TEXTS[:30], ids=IDS[:30])
    assert pipeline.add(TEXTS[30:], IDS[30:]).remove(["d1"]) is pipeline
    pipeline = pickle.loads(pickle.dumps(pipeline))
    assert (pipeline.ids_.tolist(), pipeline.n_documents_) == (IDS[:1] + IDS[2:], 39)

    rows, options = first.transform(QUERIES), {"k": 3, "min_score": 0.05, "among": IDS[5:]}
    expected = ranker.search(rows, **options)
    assert_array_equal(pipeline.search(QUERIES, **options), expected)
    for query, scores, indices in zip(QUERIES, *expected, strict=True):
        hits = [(ranker.ids_[i], s) for i, s in zip(indices, scores, strict=True) if i >= 0]
        assert pipeline.find(query, **options) == hits
    assert not (pipeline.matches(QUERIES, 0.1) != ranker.matches(rows, 0.1)).nnz
    assert not (pipeline.pairs(0.5) != ranker.pairs(0.5)).nnz
    assert_array_equal(pipeline.groups(0.5), ranker.groups(0.5))


def test_it_takes_over_a_fitted_pipeline():
    plain = make_pipeline(FunctionTransformer(cleaned), BM25Ranker()).fit(TOY)
    assert [position for position, _ in SearchPipeline(plain.steps).find("soup")] == [0]


def test_steps_may_be_skipped_or_nested():
    inner = make_pipeline(FunctionTransformer(cleaned), BM25Ranker())
    pipeline = SearchPipeline([("a", "passthrough"), ("b", None), ("c", inner)])
    assert pipeline.fit_transform(TOY, ids=IDS[:3]).shape == (3, 3)
    assert pipeline.find("soup")[0][0] == "d0"
    assert piped(BM25Ranker()).fit(TOY).find(["log"])[0][0] == 1


def test_a_query_may_be_a_row_of_a_table():
    table = pd.DataFrame({"title": ["red", "blue"], "body": ["fox", "dog"]})
    columns = ColumnTransformer([("a", TfIdf(), "title"), ("b", TfIdf(), "body")])
    assert piped(columns, CosineRanker()).fit(table).find(table[1:]) == [(1, 1)]
    pipeline = piped(FunctionTransformer(lambda column: column.str[:2]), JaccardRanker())
    assert pipeline.fit(table["body"]).find(pd.Series(["dot"])) == [(1, 1)]
    with pytest.raises(InputError, match="one query, not 2"):
        pipeline.find(table["body"])


def test_ids_reach_the_ranker_through_a_grid_search_and_through_routing():
    pipeline, scorer = piped(Phrases(), BM25Ranker()), RankingScorer(["log"], [["d1"]])
    search = GridSearchCV(pipeline, {"bm25ranker__b": [0, 1]}, scoring=scorer, cv=WholeSplit())
    assert search.fit(TOY, ids=IDS[:3]).best_score_ == 1
    assert search.best_estimator_.find("log")[0][0] == "d1"
    with sklearn.config_context(enable_metadata_routing=True):
        routed = piped(Phrases(), BM25Ranker().set_fit_request(ids=True))
        assert routed.fit(TOY, ids=IDS[:3]).find("log")[0][0] == "d1"


def test_the_global_output_setting_spares_the_queries():
    pipeline = piped(TfIdf(), CosineRanker()).fit(TOY)
    with sklearn.config_context(transform_output="pandas"):
        assert pipeline.find("log")[0][0] == 1


def test_misuse_is_named():
    pipeline = piped(Phrases(), BM25Ranker())
    assert isinstance(clone(pipeline), Pipeline)
    assert not hasattr(pipeline, "ids_")
    for call in (pipeline.search, pipeline.add):
        with pytest.raises(NotFittedError):
            call(TOY)
    with pytest.raises(InputError, match="must be a ranker"):
        piped(TfIdf()).fit(TOY).find("cat")
    assert "TfIdf" in sklearn.utils.estimator_html_repr(piped(Phrases(), TfIdf()).fit(TOY))
    assert "Phrases" in sklearn.utils.estimator_html_repr(pipeline.fit(TOY)[:-1])
    with pytest.raises(InputError, match="single string"):
        piped(FunctionTransformer(cleaned), BM25Ranker()).fit(TOY).search("cat")
