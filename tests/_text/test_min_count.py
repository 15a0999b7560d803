"""`min_count="auto"` follows the text alone, and never leaves a fit without what it needs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skemb import CBOW, FastTextEmbedder, GloVe, OneHotWords, PPMIVectorizer
from skemb._text import batches, numbering, vocabulary
from skemb._text.corpus import Corpus
from skemb.exceptions import InputError

N = 3000
# The documents, and the min_count and number of words to expect if 1,000 single words are many.
SHAPES = {
    "few ids": ([f"user u{i} logged in" for i in range(900)], 1, 903),
    "many ids": ([f"user u{i} logged in" for i in range(N)], 2, 3),
    "ids twice": ([f"user u{i // 2} logged in" for i in range(N)], 2, 3 + N // 2),
    "only ids": ([f"a{i} b{i}" for i in range(N)], 1, 2 * N),
    "nearly only ids": ([f"a{i} b{i}" for i in range(N)] + ["a0 b0"], 1, 2 * N),
    "ids as the only contexts": ([f"The u{i} login" for i in range(N)], 1, N + 1),
    "rare pairs among one-word lines": (["ok"] * N + ["red fox"] * 2 + ["a b"], 2, 3),
}


@pytest.fixture(params=["one table", "many tables", "dask"])
def prepare(request, monkeypatch):
    """Gives the documents in a form that is counted in one of the three ways."""
    monkeypatch.setattr(vocabulary, "_MOST_SINGLE_WORDS", 1000)
    if request.param == "many tables":
        monkeypatch.setattr(batches, "_BATCH_CHARACTERS", 2000)
        monkeypatch.setattr(numbering, "_TABLE_SPELLINGS", 300)
    if request.param != "dask":
        yield iter
        return
    dask, bag = pytest.importorskip("dask"), pytest.importorskip("dask.bag")
    with dask.config.set(scheduler="synchronous"):
        yield lambda texts: bag.from_sequence(texts, npartitions=5)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_choice_does_not_depend_on_the_counting(shape, prepare):
    texts, min_count, n_words = SHAPES[shape]
    model = PPMIVectorizer(stop_words=["the"]).fit(prepare(texts))
    assert (model.min_count_, len(model.vocabulary_)) == (min_count, n_words)


def test_the_ids_of_a_long_log_are_dropped():
    model = PPMIVectorizer().fit(f"user u{i} logged in" for i in range(60_000))
    assert list(model.vocabulary_) == ["in", "logged", "user"]


@pytest.mark.parametrize("cls", [CBOW, FastTextEmbedder, GloVe])
def test_no_trained_model_fails_on_its_default(cls, prepare):
    for shape in ("only ids", "rare pairs among one-word lines"):
        texts, min_count, _ = SHAPES[shape]
        assert cls(epochs=1, n_components=2).fit(prepare(texts)).min_count_ == min_count


def test_a_later_batch_does_not_lower_it():
    model = CBOW(n_components=2).partial_fit(["red fox"] * 100).partial_fit(["blue dog"])
    assert (model.min_count_, model.pending_counts_) == (5, {"blue": 1, "dog": 1})


def test_an_error_names_only_what_the_user_set(prepare):
    texts = [f"u{i} login" for i in range(N)]
    with pytest.raises(InputError, match=r"^With max_features=1, .* Raise max_features\.$"):
        PPMIVectorizer(max_features=1).fit(prepare(texts))
    with pytest.raises(InputError, match=r"^With min_count=2, .* Lower min_count\.$"):
        PPMIVectorizer(min_count=2).fit(prepare(texts))
    with pytest.raises(InputError, match=r"^min_count=4000 leaves no word"):
        OneHotWords(min_count=4000).fit(prepare(texts))
    with pytest.raises(InputError, match="one-word documents"):
        PPMIVectorizer().fit(prepare(["ok"] * N + [f"u{i}" for i in range(N)]))


@given(st.lists(st.lists(st.integers(0, 5), max_size=4), max_size=5))
def test_the_best_pair_is_a_documents_second_highest_level(documents):
    levels = np.array([3, 0, 5, 1, 2, 2], np.uint8)
    ids = np.array([word for ids in documents for word in ids], np.int32)
    corpus = Corpus(ids, np.cumsum([0, *map(len, documents)]), 6)
    seconds = [sorted(levels[ids])[-2] for ids in documents if len(ids) > 1]
    assert corpus.best_pair(levels) == max(seconds, default=0)
