import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cosine
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skemb import LSA, TfIdf
from skemb.evaluation import PairScorer, WholeSplit
from skemb.exceptions import InputError
from tests.corpora import topical

TEXTS, LABELS = topical(length=5)
PAIRS = [
    (TEXTS[i], TEXTS[j], float(LABELS[i] == LABELS[j]))
    for i, j in np.random.default_rng(0).integers(len(TEXTS), size=(80, 2))
]


@pytest.mark.parametrize(
    "model",
    [
        TfIdf(norm=None),
        CountVectorizer(),
        LSA(n_components=6, random_state=0).set_output(transform="pandas"),
        make_pipeline(LSA(n_components=6, random_state=0), StandardScaler()),
    ],
)
def test_the_score_is_scipys(model):
    model = clone(model).fit(TEXTS)

    def row(text):
        rows = model.transform([text])
        return np.asarray(rows.toarray() if hasattr(rows, "toarray") else rows, float)[0]

    cosines = [round(1 - cosine(row(a), row(b)), 6) for a, b, _ in PAIRS]
    expected = spearmanr(cosines, [score for *_, score in PAIRS]).statistic
    assert PairScorer(PAIRS)(model) == pytest.approx(expected)


def test_a_pickled_scorer_tunes_a_model():
    scorer = pickle.loads(pickle.dumps(PairScorer(iter(PAIRS))))
    grid = {"n_components": [20, 3]}
    search = GridSearchCV(LSA(random_state=0), grid, scoring=scorer, cv=WholeSplit()).fit(TEXTS)
    assert search.best_params_ == {"n_components": 3}


def test_tables_and_tokens():
    model = TfIdf().fit(TEXTS)
    tokens = [(a.split(), b.split(), bool(score)) for a, b, score in PAIRS]
    for pairs in (pd.DataFrame(PAIRS), pl.DataFrame(PAIRS, orient="row"), tokens):
        assert PairScorer(pairs)(model) == PairScorer(PAIRS)(model)


def test_unknown_texts_count_as_unrelated():
    pairs = [("cat", "cat", 3), ("cat", "cat dog", 1), ("zzz", "zzz", 2)]
    assert PairScorer(pairs)(TfIdf().fit(["cat dog"])) == pytest.approx(0.5)


def test_a_model_that_knows_nothing_gets_no_score():
    others = ["un deux", "trois quatre", "deux trois"]
    for model in (TfIdf(), make_pipeline(LSA(n_components=2), StandardScaler())):
        with pytest.raises(InputError, match="cannot rank them"):
            PairScorer(PAIRS)(model.fit(others))
    with pytest.raises(InputError, match="leave out that step"):
        PairScorer(PAIRS)(make_pipeline(TfIdf(), LogisticRegression()).fit(TEXTS, LABELS))


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ("pairs.tsv", "Read a file first"),
        ([], "different scores"),
        ([("a", "b", 1), ("c", "d", 1)], "different scores"),
        ([("a", "b", 1), ("c", "d")], "Pair 1 must be"),
        ([("a", "b", np.nan)], "finite score"),
        ([("a", "b", 1), ("c", None, 2)], "Row 1 is missing"),
    ],
)
def test_bad_pairs(pairs, message):
    with pytest.raises(InputError, match=message):
        PairScorer(pairs)
