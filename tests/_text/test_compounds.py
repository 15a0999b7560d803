"""Pretrained vectors, `init`, `vocabulary` and `stop_words` meet the text halfway."""

import pickle
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skemb import LSA, CentroidDocEmbedder, GloVe, SkipGram, TfIdf, WordVectors
from skemb._text.unspaced import KNOWN_WORDS
from tests._text.tokens import tokenize, tokens_of


def used(words, text, **options):
    """The words whose rows a text uses, in `fit_transform` and after a pickle."""
    model = CentroidDocEmbedder(WordVectors(words, np.eye(len(words))), **options)
    [row] = model.fit_transform([text])
    assert_allclose(pickle.loads(pickle.dumps(model)).transform([text]), [row])
    return [word for word, value in zip(words, row, strict=True) if value]


def longest_first(known, text):
    """The specification, for letters, one Han character, punctuation and spaces."""
    spellings = [re.escape(word) + "(?![ab])" * (word[-1] in "ab") for word in known]
    pattern = "|".join(
        [*sorted(spellings, key=lambda s: -len(re.sub(r"\(.*\)|\\", "", s))), "[ab]+|猫"]
    )
    return re.findall(pattern, text)


spellings = st.text("ab-.猫 ", min_size=1, max_size=5).filter(lambda word: word == word.strip())


@given(st.lists(spellings, max_size=6), st.lists(spellings | st.just(" "), max_size=8), st.data())
def test_the_longest_known_spelling_wins(known, parts, data):
    text = "".join(data.draw(st.permutations(known + parts)))
    text = text.replace("猫猫", "猫-猫").replace("猫猫", "猫-猫")  # no word is cut out with spaces
    found = tokenize([text.upper(), text], known=known, purpose=KNOWN_WORDS)
    assert found == [longest_first(known, text)] * 2


@pytest.mark.parametrize(
    ("words", "text", "expected"),
    [
        ("e-mail u.s. e mail u s", "e-mail U.S.", "e-mail u.s."),
        ("e-mail e mail mails", "e-mails", "e mails"),
        ("don't don t 's john , --", "Don’t, John's -- ", "don't 's john"),
        (".net net #ai ai", ".NET #AI", ".net #ai"),
        ("U.S. u s", "u.s.", "U.S."),
        ("café-bar bar", "CAFE\u0301\u2011Bar", "café-bar"),
        ("计算机 计算 算机 机 我 用 科学", "我用计算机科学", "计算机 我 用 科学"),
        ("上海 天气 上 海 天 气", "上海 天气", "上海 天气"),
        ("食べる 食 を カメラ ラ", "デジタルカメラを食べる", "食べる を カメラ"),
        ("부산 부 책 은", "부산은 책을", "부산 책 은"),
        ("กาแฟ กา ชอบ", "ฉันชอบกาแฟร้อน", "กาแฟ ชอบ"),
        ("❤️ x", "❤", "❤️"),
        (
            "হ\u09df ब\u095cा cafe\u0301 ﬁn",
            "হ\u09df ब\u095cा café fin",
            "হ\u09df ब\u095cा cafe\u0301 ﬁn",
        ),
        ("maße masse", "Maße maße", "maße masse"),
        ("Apple apple Paris straße", "Apple paris STRASSE", "Apple Paris straße"),
    ],
)
def test_vectors_are_found_as_they_are_spelled(words, text, expected):
    assert used(words.split(), text) == expected.split()


def test_the_words_of_vectors_follow_the_text_options():
    words = ["Apple", "apple", "Paris", "café", "New York", "running", "york"]
    assert used(words, "APPLE paris", lowercase=True) == ["apple", "Paris"]
    assert used(words, "apple paris new york", lowercase=False) == ["apple", "york"]
    assert used(words, "Café cafe new\xa0york", strip_accents=True) == ["café", "New York"]
    assert used(words, "Runs", stemmer="english") == ["running"]
    assert used(words, "Paris APPLE Apple", stop_words=["apple"]) == ["Paris"]


@pytest.mark.parametrize("Model", [SkipGram, GloVe])
def test_init_keeps_its_words_whole_and_leaves_the_others(Model):
    words = ["E-Mail", "Straße", "计算机", "新", "冠", "mail"]
    init = WordVectors(words, np.eye(6))
    texts = ["an e-mail STRASSE 用计算机。 新冠 病毒"] * 3
    model = Model(n_components=6, init=init, epochs=1, learning_rate=1e-9)
    rows = model.fit_transform(texts)
    assert set(model.vocabulary_) == {"an", "e-mail", "strasse", "用", "计算机", "新冠", "病毒"}
    cosines = [model.word_vectors_.most_similar(init[word], 1)[0] for word in words[:3]]
    assert [word for word, _ in cosines] == ["e-mail", "strasse", "计算机"]
    assert_allclose(pickle.loads(pickle.dumps(model)).transform(texts), rows, atol=1e-6)


def test_stop_words_work_as_people_type_them():
    stop_words = ("don't", "The\n", "我们", "在", "of course", "Straße")
    assert tokens_of("We DON’T don the STRASSE of course", stop_words=stop_words) == "we don"
    assert tokens_of("我们现在", stop_words=stop_words) == "现 现在"
    assert tokens_of("我们 喜欢 我们俩", stop_words=stop_words, purpose=1) == "喜欢 我们俩"


def counts(vocabulary, text, **options):
    model = TfIdf(vocabulary=vocabulary, tf="raw", idf=None, norm=None, **options)
    [row] = model.fit_transform([text]).toarray().tolist()
    assert pickle.loads(pickle.dumps(model)).transform([text]).toarray().tolist() == [row]
    assert model.get_feature_names_out().tolist() == vocabulary
    return row


def test_the_terms_of_a_vocabulary_work_as_people_type_them():
    terms = ["北京", "E-Mail", "mail", "Straße", "New York", ":)", "fox\n", "猫"]
    text = "我在北京看熊猫 e-mail STRASSE new york :) fox"
    assert counts(terms, text) == [1, 1, 0, 1, 1, 1, 1, 1]
    bigrams = ["E-Mail Address", "e-mail", "New York"]
    assert counts(bigrams, "new york e-mail address", ngram_range=(1, 2)) == [1, 1, 1]
    assert counts(["Running", "fox"], "runs, run", stemmer="english") == [2, 0]
    assert counts(["AB", " Ｃ"], "ab c", analyzer="char", ngram_range=(2, 2)) == [1, 1]


def test_a_term_that_is_read_as_another_is_named():
    with pytest.warns(UserWarning, match="'Apple' as 'apple'"):
        assert counts(["Apple", "apple"], "Apple") == [0, 1]


def test_the_word_vectors_of_a_fixed_vocabulary_are_found():
    texts = ["an e-mail", "the Fox", "fox e-mail"]
    model = CentroidDocEmbedder(LSA(vocabulary=["E-Mail", "Fox"])).fit(texts)
    assert model.coverage_ == 4 / 6


def test_a_lookup_finds_any_spelling():
    vectors = WordVectors(["strasse", "Paris", "Apple", "apple", "cafe\u0301", "don't"], np.eye(6))
    spellings = ["Straße", "PARIS", "Ａpple", "APPLE", "Café", "don’t"]
    assert vectors[spellings].tolist() == np.eye(6).tolist()
    assert [vectors[word].argmax() for word in spellings] == [*range(6)]
    assert all(word in vectors for word in spellings)
    assert "strasse" not in dict(vectors.most_similar("Straße"))
    assert 0 not in vectors.search(["Straße"], k=5).indices
    assert "cafe" not in vectors
    assert "ápple" not in vectors
    assert "Café" in SkipGram(strip_accents=True).fit(["un café"]).word_vectors_
