"""The token rules of 0.1.0, which its stored models go on reading by."""

import re
import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from skemb._text.folding import FIRST_RULES
from tests._text.tokens import tokenize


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
    assert tokenize(documents, rules=FIRST_RULES) == [plain_tokens(text) for text in documents]


def test_every_code_point_is_split_as_plain_python_does():
    points = [*range(0x21000), *range(0xE0000, 0xE0200)]
    text = " ".join(f"a{chr(point)}b {chr(point)}" for point in points)
    assert tokenize([text], rules=FIRST_RULES) == [plain_tokens(text)]


@given(st.lists(st.lists(texts, max_size=5), min_size=1, max_size=4))
def test_token_lists_skip_only_the_splitting(documents):
    expected = [[unicodedata.normalize("NFC", t.lower()) for t in d if t] for d in documents]
    assert tokenize(documents, rules=FIRST_RULES) == expected


def test_only_latin_greek_and_cyrillic_accents_are_stripped():
    tokens = tokenize(["Éte łódź мой كِ"], strip_accents=True, rules=FIRST_RULES)
    assert tokens == [["ete", "łodz", "мои", "كِ"]]


def test_stop_words_must_be_whole_tokens():
    tokens = tokenize(
        ["we don't the 我们"], stop_words=("don't", "the ", "我们"), rules=FIRST_RULES
    )
    assert tokens == [["we", "don", "t", "the", "我", "们"]]
