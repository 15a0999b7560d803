"""What stored models depend on without holding it. Changing any of it needs a migration."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skemb import FastTextClassifier, WordVectors
from skemb._native.jit import kernel
from skemb._native.random import alias_table, random_bits
from skemb._text import utf8
from skemb.exceptions import NewerVersionError
from skemb.ranking._dense.sieve import Sieve
from tests.stored.cases import PICKLES


def load(name):
    return pickle.loads((PICKLES / "0.1.0" / f"{name}.pickle").read_bytes())


def test_the_buckets_of_the_classifiers_word_ngrams():
    model = FastTextClassifier(word_ngrams=3, epochs=1).fit(["new york city", "猫 é"], [0, 1])
    buckets = model.__getstate__()["_fit"]["model"]["features"]["buckets"]
    assert buckets.tolist() == [419211, 493518, 705376, 1546804]


@kernel
def splitmix(seed, position):
    return random_bits(seed, position)


def test_the_generator_of_doc2vecs_inference_is_splitmix64():
    assert [splitmix(0, i) for i in range(2)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


def test_the_layout_of_the_dense_rankers_sieve():
    units = np.array([[1, 0, -1, 0.25, 0], [0, 0, 0, 0, 0.5]], np.float32)
    sieve = Sieve.of(units)
    assert sieve.words.shape == (2, 64)
    assert sieve.words[:, :2].T.copy().view(np.uint8).tolist() == [
        [255, 128, 1, 160, 128, 128, 128, 128],
        [128, 128, 128, 128, 255, 128, 128, 128],
    ]
    assert_allclose(sieve.steps[0, :2], [1 / 127, 0.5 / 127], rtol=1e-6)


def test_the_alias_table_that_inference_draws_from():
    chances, aliases, _ = alias_table(np.array([1.0, 2, 5])).T
    assert_allclose(chances / 2**32, [3 / 8, 3 / 4, 1])
    assert aliases.tolist() == [2, 2, 2]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("Doc2Vec", [0.0153, -0.2163, 0.6769, 0.7034]), ("Doc2Vec-dm", [0.06, -90.91, 27.19, -2.63])],
)
def test_inference_over_several_streams_and_rounds(name, expected):
    model = load(name)
    [row] = model.transform([" ".join(model.word_vectors_.words * 1000)])
    assert_allclose(row, expected, atol=2e-3 * np.abs(expected).max())


def test_the_packing_of_words():
    packed = b"a\0\xe7\x8c\xab\0x\xffy\0\xed\xa0\x80\0"
    assert utf8.pack(words := ["a", "猫", "x\0y", "\ud800", ""]) == packed
    assert utf8.unpack(packed) == words


def test_word_vectors_from_a_newer_release_are_refused():
    state = WordVectors(["a"], [[1]]).__getstate__() | {"_state_version": 99}
    with pytest.raises(NewerVersionError, match=r"WordVectors.*version 99.*Upgrade"):
        WordVectors.__new__(WordVectors).__setstate__(state)


def test_an_unknown_option_in_an_old_pickle_is_named_and_not_guessed_at():
    stored = (PICKLES / "0.1.0" / "TfIdf.pickle").read_bytes()
    assert stored.count(b"\x8c\x02l2") == 1
    model = pickle.loads(stored.replace(b"\x8c\x02l2", b"\x8c\x02L2"))
    with pytest.raises(ValueError, match="norm must be 'l1' or 'l2' or None, not 'L2'"):
        model.transform(["cat"])
