"""One word is one token, however it was encoded."""

import itertools
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skemb import TfIdf
from skemb._text.folding import Folding
from tests._text.tokens import tokenize, tokens_of

CHARACTERS = [chr(point) for point in range(1, 0x20000) if not 0xD800 <= point <= 0xDFFF]
ENCODINGS = [
    ("financial", "\ufb01nancial"),
    ("coeur", "CŒUR"),
    ("usb", "ＵＳＢ"),
    ("bold", "𝐁𝐨𝐥𝐝"),
    ("ケーブル", "ｹｰﾌﾞﾙ"),
    ("大人", "⼤⼈"),  # radicals, as PDF files give them
    ("株式会社", "㍿"),
    ("한국", unicodedata.normalize("NFD", "한국")),
    ("น้ำ", "น้\u0e4d\u0e32"),
    ("كتاب", "\ufedb\ufe98\ufe8e\ufe8f"),
    ("كتاب", "كتـــاب"),
    *(("database", f"data{mark}base") for mark in "\xad\u2060\u200e\u202b\ufeff\u200d\u200c\u034f"),
    ("上海", "上\u2060海\U000e0100"),
    ("क्ष", "क्\u200dष"),
    ("izmir", "İzmir"),
    ("izmir", "I\u0307ZMI\u0307R"),
    ("diyarbakır", "DİYARBAKIR"),
    ("hauptstraße", "HAUPTSTRASSE"),
    ("straße", "STRAẞE"),
    ("λογος", "ΛΟΓΟΣ"),
    ("м'ясо", "мʼясо"),
]


@pytest.mark.parametrize(("plain", "other"), ENCODINGS)
@pytest.mark.parametrize("strip_accents", [False, True])
def test_two_encodings_give_the_same_tokens(plain, other, strip_accents):
    for given_as in (str, lambda word: [word]):
        first, second = tokenize([given_as(plain), given_as(other)], strip_accents=strip_accents)
        assert first == second != []


@pytest.mark.parametrize(
    "options", [{"analyzer": "char"}, {"analyzer": "char_wb"}, {"tokenizer": str.split}]
)
def test_characters_and_a_users_tokenizer_see_the_same_text(options):
    plain, other = (" ".join(words) for words in zip(*ENCODINGS, strict=True))
    rows = TfIdf(**options).fit_transform([plain, other]).toarray()
    assert rows[0].tolist() == rows[1].tolist()


def test_words_keep_the_form_that_people_type():
    text = "λόγος ㅋㅋ น้ำ ™ می\u200cخواهم"
    assert tokenize([text.split()]) == [text.split()]
    assert tokens_of("Straße İz ﬁn", lowercase=False) == "Straße İz fin"


@pytest.mark.parametrize(
    ("text", "stripped"),
    [
        ("Éte Łódź Søren Đặng Ħamrun Æro", "ete lodz soren dang hamrun aero"),
        ("كِتَابٌ שָׁלוֹם άλφα", "كتاب שלום αλφα"),
        ("мой МОЙ мои\u0306 її ўсё за́мок", "мой мой мой її ўсе замок"),
        ("が हिन्दी 한 أ ก้", "が हिन्दी 한 أ ก้"),
    ],
)
def test_only_accents_are_stripped(text, stripped):
    assert tokens_of(text, strip_accents=True) == stripped


def test_every_character_is_read_as_its_compatibility_form():
    def is_exempt(character):  # emoji, Korean letters, and the fractions, which stand apart
        kept = Folding().apply(character) == character or "⁄" in Folding().apply(character)
        return kept or "HANGUL FILLER" in unicodedata.name(character)

    variants = [c for c in CHARACTERS if not unicodedata.is_normalized("NFKC", c)]
    texts = [f"a{c}1 {c}上" for c in variants if not is_exempt(c)]
    assert len(texts) > 0.95 * len(variants)
    assert tokenize(texts) == tokenize([unicodedata.normalize("NFKC", text) for text in texts])


def test_every_letter_is_one_word_with_its_capital():
    words = [[f"a{c}a"] for c in CHARACTERS if c.upper() != c and c != "ⓜ"]  # Ⓜ is an emoji
    assert tokenize(words) == tokenize([[word.upper()] for [word] in words])


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("strip_accents", [False, True])
def test_a_folded_character_is_left_alone(lowercase, strip_accents):
    fold = Folding(lowercase, strip_accents).apply
    once = fold("\0".join(CHARACTERS).replace("Ⓜ", ""))
    assert fold(once).split("\0") == once.split("\0")


@given(st.text(list("aeiIİ\u0301\u0323\u0307éệйи\u0306が한국ᾳΣ 1."), max_size=12), st.booleans())
def test_composed_and_decomposed_text_agree(text, strip_accents):
    forms = [unicodedata.normalize(form, text) for form in ("NFC", "NFD")]
    composed, decomposed = tokenize(forms, strip_accents=strip_accents)
    assert composed == decomposed


@pytest.mark.parametrize("options", [*itertools.product([False, True], repeat=3)])
@pytest.mark.parametrize("end", ["", "\0", "\0É"])
def test_many_words_fold_as_each_does_alone(options, end):
    odd = ["Straße", "ΟΔΟΣ", "e\u0301", "\u0301", "ﬁne", "\u00ad", "", "İI", "a\u200c", "\udcff"]
    words = [*odd, *(word for one in odd for word in [one, *["ASCII", "word"] * 30])]
    text, folding = "\0".join(words) + end, Folding(*options)
    assert folding.apply_to_words(text).split("\0") == [*map(folding.apply, text.split("\0"))]
