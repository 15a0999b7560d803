import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.frozen import FrozenEstimator

from skemb import CentroidDocEmbedder, FastTextEmbedder
from skemb.vectors._subwords import Hashing, word_hashes
from tests.corpora import TOPICS, TOY, topic_purity, topical
from tests.oracles import gensim, ngram_buckets


def test_the_worked_hashes_and_ngrams():
    assert word_hashes(["<é>", "猫"]).tolist() == [1002806231, 81579279]
    expected = word_hashes(["<wh", "whe", "her", "ere", "re>"]) % 2_000_000
    assert Hashing(3, 3, 2_000_000).buckets_of(["where"]).ids.tolist() == expected.tolist()


@given(
    st.lists(st.text(st.characters(min_codepoint=1, codec="utf-8"), max_size=9)),
    st.integers(1, 4),
    st.integers(0, 3),
)
def test_buckets_equal_their_definition(words, shortest, more):
    ids, offsets, _ = Hashing(shortest, shortest + more, 1009).buckets_of(words)
    for word, start, stop in zip(words, offsets, offsets[1:], strict=False):
        assert sorted(ids[start:stop]) == sorted(
            ngram_buckets(word, shortest, shortest + more, 1009)
        )


@pytest.mark.parametrize("word", ["", "a", "where", "наказание", "猫é😀"])
def test_that_definition_is_gensims(word):
    expected = gensim().fasttext.ft_ngram_hashes(word, 1, 6, 1009)
    assert sorted(ngram_buckets(word, 1, 6, 1009)) == sorted(expected)


@pytest.fixture(scope="module", params=["skipgram", "cbow"])
def model(request):
    return FastTextEmbedder(architecture=request.param, n_components=20, random_state=0).fit(
        topical(600)[0]
    )


def test_misspelt_words_land_in_their_topic(model):
    vectors = model.word_vectors_
    assert topic_purity(vectors) > 0.95
    assert "kittens" not in vectors
    for word, topic in {"kittens": "pets", "cheeses": "food", "enginne": "cars"}.items():
        assert vectors.most_similar(word, k=1)[0][0] in TOPICS[topic]
    with pytest.raises(KeyError, match="ǯǯ"):
        vectors[["cat", "ǯǯ"]]


@pytest.mark.parametrize("weighting", ["uniform", "idf"])
def test_unknown_words_are_pooled(model, weighting):
    vectors = model.word_vectors_
    for source in (vectors, FrozenEstimator(model)):
        embedder = CentroidDocEmbedder(source, weighting=weighting).fit(["cat kittens", "cat ǯǯ"])
        weights = [1, 1 + np.log(3 / 2), 1 + np.log(3)] if weighting == "idf" else None
        expected = np.average(vectors[["cat", "kittens", "cheeses"]], axis=0, weights=weights)
        assert_allclose(embedder.transform(["cheeses ǯǯ cat kittens"])[0], expected, atol=1e-6)
        assert embedder.coverage_ == 0.75
    rows = model.transform(["kittens puppys", "kitten puppy", "bread soup"])
    assert rows[0] @ rows[1] > 0.5 > rows[0] @ rows[2]


def test_words_below_min_count_are_pooled_in_fit_transform_too():
    texts = [*topical()[0], "kittens"]
    model = FastTextEmbedder(min_count=2, n_components=8, random_state=0)
    rows = model.fit_transform(texts)
    assert rows[-1].any()
    assert_allclose(rows, model.transform(texts), atol=1e-6)


def test_a_small_corpus_gives_a_small_model():
    assert len(pickle.dumps(FastTextEmbedder().fit(TOY))) < 60_000


def test_words_too_short_for_any_ngram_are_still_trained():
    model = FastTextEmbedder(char_ngram_range=(20, 21), random_state=0).fit(topical(600)[0])
    assert topic_purity(model.word_vectors_) > 0.95
