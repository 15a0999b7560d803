import re
import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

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
from tests.corpora import zipfian


def tokenize(documents, n_jobs=None, **options):
    words, corpus = Tokenizer(**options).encode_all(documents, n_jobs)
    parts = np.split(corpus.ids, corpus.offsets[1:-1])
    return [[words[i] for i in part] for part in parts]


def kind_of(character):
    is_unassigned_han = 0x20000 <= ord(character) <= 0x3FFFD or 0xF900 <= ord(character) <= 0xFAFF
    name = unicodedata.name(character, "")
    if is_unassigned_han or character in "々〆〇" or re.match("CJK.*IDEOGRAPH-", name):
        return "h"
    if character in "\u200c\u200d":
        return "j"
    category = unicodedata.category(character)[0]
    return "w" if category in "LN" or character == "_" else "m" if category == "M" else " "


def plain_tokens(text):
    """The specification: normalise the whole text, and then match on the characters' kinds."""
    text = unicodedata.normalize("NFC", text)
    spans = (match.span() for match in re.finditer("hm*|w(j*[wm])*", "".join(map(kind_of, text))))
    return [unicodedata.normalize("NFC", text[start:stop].lower()) for start, stop in spans]


tricky = st.sampled_from(
    list("aZ_9 .'\0\né猫がिΣİ\u0301\u0338=\u200c\u200d\ufe0f\ud800\U00020000😀")
)
texts = st.text(tricky | st.characters(), max_size=60) | st.text("ab ", max_size=200)


@given(st.lists(texts, min_size=1, max_size=6))
def test_the_kernels_agree_with_plain_python(documents):
    assert tokenize(documents) == [plain_tokens(text) for text in documents]


def test_every_code_point_is_split_as_plain_python_does():
    points = [*range(0x21000), *range(0xE0000, 0xE0200)]
    text = " ".join(f"a{chr(point)}b {chr(point)}" for point in points)
    assert tokenize([text]) == [plain_tokens(text)]


@given(st.lists(st.lists(texts, max_size=5), min_size=1, max_size=4))
def test_token_lists_skip_only_the_splitting(documents):
    expected = [[unicodedata.normalize("NFC", t.lower()) for t in d if t] for d in documents]
    assert tokenize(documents) == expected


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("हिन्दी किताब", ["हिन्दी", "किताब"]),
        ("می\u200cخواهم", ["می\u200cخواهم"]),
        ("\ufeffcafe\u0301\u00a0café", ["café", "café"]),
        ("don’t don't", ["don", "t", "don", "t"]),
        ("I like C", ["i", "like", "c"]),
        ("我喜欢猫cat", ["我", "喜", "欢", "猫", "cat"]),
        ("love ❤️ 👨\u200d👩", ["love"]),
    ],
)
def test_worked_examples(text, tokens):
    assert tokenize([text]) == [tokens]


def test_only_accents_are_stripped():
    assert tokenize(["Éte が हिन्दी 한국"], strip_accents=True) == [["ete", "が", "हिन्दी", "한국"]]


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
