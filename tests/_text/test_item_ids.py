"""Lists of integers are documents, and the ids come back as they went in."""

import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.pipeline import make_pipeline

import skemb
from skemb import evaluation

SESSIONS = [[7, 10, 2, 7], [10, 2, -1], [2**70, 7, 0]] * 4
IDS = {7, 10, 2, -1, 2**70, 0}
WORD_MODELS = ["OneHotWords", "PPMIVectorizer", "SkipGram", "CBOW", "FastTextEmbedder", "GloVe"]


def assert_ids(words):
    assert set(words) == IDS
    assert {type(word) for word in words} == {int}


@pytest.mark.parametrize("name", [*WORD_MODELS, "Doc2Vec", "LSA"])
def test_word_vectors_are_looked_up_by_id(name):
    model = pickle.loads(pickle.dumps(getattr(skemb, name)().fit(SESSIONS)))
    vectors = model.word_vectors_
    assert_ids(vectors.words)
    assert model.vocabulary_ == {word: row for row, word in enumerate(vectors)}
    assert_ids([7, *dict(vectors.most_similar(np.int64(7)))])
    assert vectors[np.array([7, 2])].shape == (2, vectors[7].size)
    assert vectors.words.index(7) not in vectors.search([7], k=5).indices
    assert vectors.odd_one_out([7, 10, 2]) in IDS
    assert 7 in vectors
    assert "7" not in vectors
    with pytest.raises(KeyError, match="77 is not among the 6"):
        vectors[77]
    assert abs(model.transform([[77], ["7"], "7"])).sum() == 0


def test_counts_are_those_of_the_ids():
    model = skemb.TfIdf(tf="raw", idf=None, norm=None).fit(SESSIONS)
    assert_ids(model.vocabulary_)
    [row] = model.transform([[7, 7, 2]]).toarray()
    assert {word: row[i] for word, i in model.vocabulary_.items() if row[i]} == {7: 2, 2: 1}
    assert model.inverse_transform([row])[0].tolist() == [2, 7]
    assert model.get_feature_names_out().tolist() == [str(word) for word in model.vocabulary_]
    assert "10 2" in skemb.TfIdf(ngram_range=(1, 2)).fit(SESSIONS).vocabulary_
    assert_ids(dict(skemb.LSA().fit(SESSIONS).top_terms()[0]))
    assert_ids(skemb.BM25Ranker().fit(SESSIONS).vocabulary_)


def test_ids_are_the_same_in_any_container():
    sessions = SESSIONS[:2]
    model = skemb.TfIdf().fit(sessions)
    arrays = [np.array(session, np.int16) for session in sessions]
    columns = pd.Series(sessions), pl.Series(sessions), pa.array(sessions)
    for X in (arrays, [[*array] for array in arrays], map(tuple, sessions), *columns):
        assert_array_equal(model.transform(X).toarray(), model.transform(sessions).toarray())


def test_options_take_ids():
    assert set(skemb.TfIdf(stop_words=[0, -1]).fit(SESSIONS).vocabulary_) == IDS - {0, -1}
    fixed = skemb.TfIdf(vocabulary=[10, 7], tf="raw", idf=None, norm=None).fit(SESSIONS)
    assert fixed.transform(SESSIONS[:1]).toarray().tolist() == [[1, 2]]
    vectors = skemb.WordVectors(np.array([7, 2]), np.eye(2))
    assert skemb.CentroidDocEmbedder(vectors).fit_transform([[2, 5]]).tolist() == [[0, 1]]
    model = skemb.SkipGram(n_components=2, init=vectors, learning_rate=1e-9, min_count=5)
    assert model.partial_fit(SESSIONS).word_vectors_[2].round(3).tolist() == [0, 1]
    assert model.pending_counts_ == {-1: 4, 2**70: 4, 0: 4}
    assert model.partial_fit([[0, 7]]).pending_counts_ == {-1: 4, 2**70: 4}
    pairs = [(7, 7, 3), (7, 2, 1), (2, 2, 3)]
    assert evaluation.word_similarity(vectors, pairs).spearman == pytest.approx(1)


def test_phrases_of_ids_go_through_a_pipeline():
    phrases = skemb.Phrases(min_count=8, threshold=0.9)
    assert phrases.fit_transform(SESSIONS)[0] == [7, "10_2", 7]
    assert [*phrases.phrases_] == ["10_2"]
    pipeline = make_pipeline(phrases, skemb.TfIdf()).fit(SESSIONS)
    assert set(pipeline[-1].vocabulary_) == IDS - {10, 2} | {"10_2"}


def test_files_hold_ids():
    vectors = skemb.WordVectors([7, "7_2", -1], np.eye(3))
    vectors.save(file := io.BytesIO())
    assert skemb.WordVectors.load(io.BytesIO(file.getvalue())).words == (7, "7_2", -1)
    skemb.WordVectors([7], [[1]]).save(file := io.BytesIO(), "glove")
    assert file.getvalue().split()[0] == b"7"


@pytest.mark.parametrize("tokens", [[1, 2.5], [1, None], [True], [1, "a"], [(0, 1)]])
def test_other_tokens_are_refused(tokens):
    with pytest.raises(ValueError, match=r"Row 1 holds the token .* all strings or all integers"):
        skemb.TfIdf().fit([[1], tokens])
