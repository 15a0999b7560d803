import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from skemb import CentroidDocEmbedder, TfIdf, WordVectors
from skemb._text import batches
from skemb._text.lexicon import Lexicon
from skemb._text.tokenizer import Tokenizer
from skemb._text.vocabulary import positions
from tests.corpora import zipfian

words = st.text(list("aAeéÉẼẽΣσς猫ßs-\u0301\0\ud800"), min_size=1, max_size=2)
documents = st.lists(st.lists(words, max_size=6) | st.lists(words, max_size=6).map(" ".join))
tokenizers = st.builds(
    Tokenizer,
    split=st.none(),
    keep_punctuation=st.just(False),
    lowercase=st.sampled_from([True, False, "auto"]),
    strip_accents=st.booleans(),
    stemmer=st.sampled_from([None, "german"]),
    rules=st.sampled_from([1, 2]),
    stop_words=st.none() | st.lists(words, max_size=3).map(tuple),
)


TEXTS = zipfian(100, 40)


def looked_up_one_by_one(tokenizer, vocabulary, unknown, texts, aliases=None):
    found, corpus = tokenizer.encode_all(texts, None)
    ids = tokenizer.normalizer.look_up(found, vocabulary, aliases or {})
    ids[ids < 0] = unknown
    return corpus.renumber_in_place(ids, max(len(vocabulary), unknown + 1))


@given(tokenizers, st.lists(words, min_size=1, unique=True), st.sampled_from([-1, 99]), documents)
def test_it_equals_a_dict_of_the_normalised_words(tokenizer, known, unknown, texts):
    vocabulary = positions(known)
    for aliases in ({}, tokenizer.normalizer.aliases(known)):
        corpus = Lexicon(tokenizer, known, unknown, aliases).encode(texts, None)
        expected = looked_up_one_by_one(tokenizer, vocabulary, unknown, texts, aliases)
        np.testing.assert_equal(tuple(corpus), tuple(expected))


@pytest.mark.parametrize("n_jobs", [None, 3])
def test_batches_and_pieces_change_nothing(n_jobs, monkeypatch):
    texts = [*TEXTS, " ".join(TEXTS).title(), ""]
    tokenizer = Tokenizer(lowercase="auto")
    vocabulary = positions(sorted(set(" ".join(TEXTS).split()))[::2])
    expected = looked_up_one_by_one(tokenizer, vocabulary, -1, texts)
    monkeypatch.setattr(batches, "_BATCH_CHARACTERS", 300)
    corpus = Lexicon(tokenizer, [*vocabulary]).encode(texts, n_jobs)
    assert len(corpus.ids) > 1000
    np.testing.assert_equal(tuple(corpus), tuple(expected))


def test_embedders_that_share_vectors_keep_their_own_text_options():
    plain = CentroidDocEmbedder(WordVectors(["a", "b", "a-b"], np.eye(3)))
    cases = [
        ({}, [0, 0.5, 0.5]),
        ({"tokenizer": lambda text: text.split("-")}, [1, 0, 0]),
        ({"stop_words": ["b"]}, [0, 0, 1]),
        ({"lowercase": False}, [0, 1, 0]),
    ]
    models = [clone(plain).set_params(**options).fit(["a"]) for options, _ in cases]
    for _ in range(2):
        assert [model.transform(["A-b b"])[0].tolist() for model in models] == [c[1] for c in cases]


@pytest.mark.parametrize("n_jobs", [None, 3])
def test_ngrams_bridge_the_pieces_of_a_long_document(n_jobs, monkeypatch):
    texts = ["w1 w2", " ".join(TEXTS), *TEXTS, " ".join(TEXTS).split()]
    model = TfIdf(ngram_range=(1, 2), n_jobs=n_jobs)
    expected = model.fit_transform(texts)
    monkeypatch.setattr(batches, "_BATCH_CHARACTERS", 300)
    monkeypatch.setattr(batches, "_BATCH_TOKENS", 40)
    assert (model.transform(texts) != expected).nnz == 0
