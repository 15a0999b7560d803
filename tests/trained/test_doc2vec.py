import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import KNeighborsClassifier

from skemb import Doc2Vec
from skemb.trained._word2vec import inference
from tests.corpora import topic_purity, topical, zipfian

pytestmark = pytest.mark.parametrize("architecture", ["dbow", "dm"])


def test_trained_and_inferred_vectors_share_a_space_of_topics(architecture):
    (texts, labels), (new_texts, new_labels) = topical(600, 20), topical(90, 20, seed=1)
    model = Doc2Vec(architecture=architecture, n_components=16, window=1, random_state=0).fit(texts)
    neighbours = KNeighborsClassifier(metric="cosine").fit(model.document_vectors_, labels)
    assert neighbours.score(model.transform(new_texts), new_labels) > 0.9
    assert topic_purity(model.word_vectors_) > 0.8


def test_inference_finds_each_training_document_and_changes_nothing(architecture):
    texts = zipfian(200, 100, 2000)
    model = Doc2Vec(architecture=architecture, random_state=0).fit(texts)
    first = model.transform(texts)
    assert (
        cosine_similarity(first, model.document_vectors_).argmax(axis=1) == np.arange(200)
    ).all()
    assert_array_equal(model.transform(texts[::-1])[::-1], first)


def test_a_document_that_takes_several_rounds_keeps_its_row(architecture):
    model = Doc2Vec(
        architecture=architecture, n_components=8, norm=None, epochs=5, random_state=0
    ).fit(zipfian(50, 50, 100))
    texts = zipfian(1, 3 * inference._JOB_TOKENS // 5, 100) + zipfian(2, 10, 100)
    assert_array_equal(model.transform(texts)[:1], model.set_params(n_jobs=2).transform(texts[:1]))
    assert np.isfinite(model.transform(texts)).all()


def test_one_word_and_empty_documents(architecture):
    model = Doc2Vec(architecture=architecture, random_state=0).fit(["king", "", "queen"])
    assert model.document_vectors_.any(axis=1).tolist() == [True, False, True]
    assert model.transform(["king", ""]).any(axis=1).tolist() == [True, False]


def test_common_words_that_subsampling_passes_over_still_give_a_row(architecture):
    texts = zipfian(200, 100, 50)
    model = Doc2Vec(architecture=architecture, subsample=1e-6, epochs=2, random_state=0).fit(texts)
    common = [*model.word_vectors_.words[:5]]
    queries = [*common, "zzz", " ".join(common), texts[0]]
    rows = model.transform(queries)
    assert rows.any(axis=1).tolist() == [True] * 5 + [False, True, True]
    assert_array_equal(rows, np.vstack([model.transform([query]) for query in queries]))
