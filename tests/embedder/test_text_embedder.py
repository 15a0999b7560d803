import pickle
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.preprocessing import FunctionTransformer, normalize

from skemb import LSA, BertEmbedder, CentroidDocEmbedder, TextEmbedder, TfIdf, WordVectors
from skemb.exceptions import InputError
from tests.corpora import TOPICS, TOY, topic_purity, topical, zipfian
from tests.tiny_bert import tiny_bert

TEXTS, LABELS = topical()


@pytest.fixture(scope="module")
def model():
    return TextEmbedder(random_state=0).fit(TEXTS)


def test_a_row_is_the_sum_of_the_word_vectors_in_two_balanced_parts(model):
    text = "cat cat cat bread puppys the"
    words = Counter(text.split())
    total = (1 + np.log([*words.values()])) @ model.word_vectors_[[*words]]
    weight = 0.62 / np.hypot(1, np.median([len(set(text.split())) for text in TEXTS]) / 20)
    expected = np.hstack([normalize([total[:192]]), weight * normalize([total[192:]])])
    assert_allclose(model.transform([text]), normalize(expected), atol=1e-5)


def test_a_words_neighbours_go_by_its_meaning(model):
    assert topic_purity(model.word_vectors_) > 0.95


def test_misspelt_words_find_their_topic(model):
    topics = model.transform([" ".join(words) for words in TOPICS.values()])
    misspelt = ["kiten colar", "pupy leashh", "chese peper", "buter onoin", "engin clutsh", "wheal"]
    assert (model.transform(misspelt) @ topics.T).argmax(axis=1).tolist() == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize(("one", "other"), [("zanzibar", "quixote"), ("москва", "берлин")])
def test_texts_that_share_an_unseen_word_are_closer(model, one, other):
    query, same, different = model.transform([f"cat {one}", f"dog {one}", f"dog {other}"])
    assert query @ same > query @ different + 0.15


@pytest.mark.parametrize("teacher", [None, LSA()])
@pytest.mark.parametrize(
    "texts", [["cat"], ["the cat naps"] * 70, ["cat", "dog", "cow"], TOY, [" ".join(TEXTS)]]
)
def test_odd_corpora_give_unit_rows_that_tell_words_apart(texts, teacher):
    model = TextEmbedder(teacher, random_state=0)
    assert_allclose(np.linalg.norm(model.fit_transform(texts), axis=1), 1, rtol=1e-5)
    cat, dog = model.transform(["cat", "dog"])
    assert cat @ dog < 0.999


def test_item_ids_find_their_group():
    baskets = [[10 * (i % 2) + (i + j) % 7 for j in range(4)] for i in range(60)]
    query, near, far = TextEmbedder(random_state=0).fit(baskets).transform([[1], [5], [15]])
    assert query @ near > query @ far + 0.3


def test_words_that_occur_twice_are_kept_while_there_is_room():
    texts = [*TEXTS * 3, "zebra cat", "zebra dog", "yak cat"]
    model = TextEmbedder(n_components=8).fit(texts)
    assert model.min_count_ == 2
    assert {"zebra", "yak"} & set(model.vocabulary_) == {"zebra"}
    assert "zebra" not in model.set_params(min_count=3).fit(texts).vocabulary_


def test_saved_word_vectors_build_the_same_unseen_words(model, tmp_path):
    model.word_vectors_.save(tmp_path / "table.skemb")
    loaded = WordVectors.load(tmp_path / "table.skemb")
    assert_allclose(loaded[["cat", "kiten"]], model.word_vectors_[["cat", "kiten"]])


def knowing_synonyms():
    """A teacher for which "feline" is "cat", and so on. The documents hold no such word."""
    words = [word for own in TOPICS.values() for word in own]
    matrix = np.random.default_rng(0).normal(size=(len(words), 24))
    synonyms = {"Feline": "cat", "loaf": "bread", "motors": "engine"}
    copies = matrix[[words.index(word) for word in synonyms.values()]]
    return WordVectors([*words, *synonyms], np.vstack([matrix, copies]))


class Listing(BaseEstimator):
    def fit(self, X, y=None):
        vectors = knowing_synonyms()
        self.inner_, self.vocabulary_ = CentroidDocEmbedder(vectors).fit(X), vectors.words
        return self

    def transform(self, X):
        return self.inner_.transform(X)


@pytest.mark.parametrize("stemmer", [None, "english"])
def test_the_teachers_words_join_the_table_with_their_meaning(stemmer):
    model = TextEmbedder(Listing(), stemmer=stemmer, random_state=0).fit(TEXTS)
    words = [word for own in TOPICS.values() for word in own]
    cosines = model.transform(["feline", "loaf", "motors"]) @ model.transform(words).T
    assert [words[i] for i in cosines.argmax(axis=1)] == ["cat", "bread", "engine"]
    assert model.word_counts_[model.vocabulary_["loaf"]] == 0
    assert len(model.set_params(max_features=36).fit(TEXTS).vocabulary_) == 36


def test_new_texts_are_as_alike_as_the_teacher_finds_them():
    texts, vectors = zipfian(1200, 6, 300), np.random.default_rng(0).normal(size=(300, 12))
    words = WordVectors([f"w{i}" for i in range(300)], vectors)
    teacher = FrozenEstimator(CentroidDocEmbedder(words, center=True, norm="l2").fit(texts))

    def agreement(model):
        rows = model.fit(texts[:1000]).transform(texts[1000:]), teacher.transform(texts[1000:])
        return np.corrcoef([(own @ own.T).ravel() for own in rows])[0, 1]

    alone = TextEmbedder(n_components=64, random_state=0)
    assert agreement(alone) < 0.5 < 0.8 < agreement(alone.set_params(teacher=teacher))


@pytest.mark.parametrize(
    ("teacher", "message"),
    [
        (TfIdf(), "dense row"),
        (FunctionTransformer(lambda X: np.full((len(X), 3), np.nan)), "NaN"),
        (BertEmbedder, "teacher"),
        ("all-MiniLM-L6-v2", "teacher"),
    ],
)
def test_a_bad_teacher_is_named(teacher, message):
    with pytest.raises((InputError, ValueError), match=message):
        TextEmbedder(teacher).fit(TOY)


def test_a_taught_model_serves_without_pytorch_or_the_teachers_files():
    pytest.importorskip("sentence_transformers")
    model = TextEmbedder(BertEmbedder(tiny_bert()), n_components=16).fit(TOY)
    assert "kitten" in model.vocabulary_
    model.set_params(teacher__model="a folder that is gone")
    code = (
        "import pickle, sys; rows = pickle.load(sys.stdin.buffer).transform(['a kitten']);"
        "assert not {'torch', 'transformers', 'openvino'} & set(sys.modules);"
        "sys.stdout.buffer.write(rows.tobytes())"
    )
    served = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(model))
    assert served == model.transform(["a kitten"]).tobytes()
