import re
from collections import Counter

import numpy as np
import pytest

from skemb._native import growing
from skemb._text import batches, numbering
from skemb._text.tokenizer import Tokenizer
from skemb._text.vocabulary import (
    Vocabulary,
    commonest_words,
    count_words,
    keep_words,
    resolve_min_count,
)
from tests._text.tokens import tokenize
from tests.corpora import zipfian


def test_stop_words_are_normalised_like_the_text():
    assert tokenize(["The the cat"], stop_words=("The",)) == [["cat"]]
    assert tokenize(["The the cat"], stop_words=("The",), lowercase=False) == [["the", "cat"]]
    assert tokenize(["The cat is here"], stop_words="english") == [["cat"]]


def test_a_users_tokenizer_sees_lower_case_text():
    assert tokenize(["Hello, World"], split=re.compile("[a-z]+").findall) == [["hello", "world"]]
    with pytest.raises(ValueError, match="must return a list"):
        tokenize(["Hello"], split=str.strip)


def test_long_words_that_differ_in_one_byte_stay_apart():
    words = ["a" * i + "b" + "a" * (size - i) for size in range(70) for i in range(size + 1)]
    assert tokenize([" ".join(words * 2)]) == [words * 2]


@pytest.mark.parametrize("n_jobs", [None, 3])
def test_batches_pieces_and_full_tables_change_nothing(n_jobs, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_CHARACTERS", 300)
    monkeypatch.setattr(batches, "_BATCH_TOKENS", 40)
    monkeypatch.setattr(numbering, "_TABLE_SPELLINGS", 100)
    monkeypatch.setattr(growing, "MEMORY_BYTES", 1000)
    long, short = zipfian(4, 900), zipfian(200, 7, seed=1)
    documents = [long[0], "", *short, long[1], long[2].split(), [], "x" * 1000, long[3]]
    expected = [d.split() if isinstance(d, str) else d for d in documents]
    assert tokenize(documents, n_jobs) == expected


def test_a_generator_may_reuse_its_list():
    def documents():
        tokens = []
        for word in "abc":
            tokens[:] = [word]
            yield tokens

    assert tokenize(documents()) == [["a"], ["b"], ["c"]]


def test_the_vocabulary_goes_by_count_and_then_by_word():
    documents = zipfian(3000, 100)
    counts = Counter(" ".join(documents).split())
    expected = sorted((w for w in counts if counts[w] >= 9), key=lambda w: (-counts[w], w))[:2000]
    vocabulary, corpus = count_words(documents, Tokenizer(), 2)
    vocabulary, corpus = keep_words(vocabulary, corpus, commonest_words(vocabulary, 9, 2000))
    assert vocabulary.words == expected
    assert vocabulary.counts.tolist() == [counts[word] for word in expected]
    last = [vocabulary.words[i] for i in corpus.ids[corpus.offsets[-2] :]]
    assert last == [word for word in documents[-1].split() if word in expected]


def test_the_automatic_threshold_follows_what_the_corpus_can_afford():
    cases = {1: [1, 1, 2], 2: [30, 2, 2, 1], 3: [50, 4, 2, 1], 5: [1000, 4, 2, 1]}
    assert [
        resolve_min_count("auto", Vocabulary([], np.array(counts), sum(counts)))
        for counts in cases.values()
    ] == list(cases)
