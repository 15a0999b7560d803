"""Give one form to all the ways in which a word can be encoded."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

import regex

from skemb._text.characters import EMOJI_CHARACTERS, TAGS, characters_in

FIRST_RULES, RULES = 1, 2  # the version of the token rules: of skemb 0.1, and of new fits

# NFKC would turn these into letters that nobody types: ™, ㅋㅋ, and the vowel of น้ำ.
_KEPT = rf"{EMOJI_CHARACTERS}\u3131-\u318eำຳ"
_INVISIBLE = rf"[\p{{Default_Ignorable_Code_Point}}--[\u200b\p{{Join_Control}}{TAGS}]]"
_BEYOND_NFKC = {"ـ": "", "’": "'", "ʼ": "'", "‐": "-", "œ": "oe", "Œ": "Oe"}
# They show only inside a Persian word or an emoji. The group keeps the tags of a flag.
_IDLE_JOINERS = regex.compile(
    r"\u200c(?:(?!\p{Arabic})|(?<![\p{Arabic}\p{M}\u200c].))"
    rf"|\u200d(?!{EMOJI_CHARACTERS})|(🏴{TAGS}+)|{TAGS}"
)
_SPLIT_VOWELS = {"\u0e4d\u0e32": "ำ", "\u0ecd\u0eb2": "ຳ"}
_FINAL_SIGMA = re.compile(r"σ(?<=[\w\u0300-\u036f]σ)(?![\w\u0300-\u036f])")
_ASCII_WORDS = re.compile(r"(\0(?:[\x01-\x7f]*+\0)*+)")  # none or more, with all their NULs
_LONG_TEXT = 1000

# Other marks, such as the voicing mark of が, make a different letter.
_DIACRITICS = "\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f"
_HEBREW_POINTS = "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
_ARABIC_POINTS = "\u0610-\u061a\u064b-\u0652\u0656-\u065f\u0670\u06d6-\u06dc\u06df-\u06e4"
_OWN_LETTERS = "|".join(unicodedata.normalize("NFD", letter) for letter in "йЙўЎїЇѓЃќЌ")
_ACCENTS = re.compile(f"[{_DIACRITICS}{_HEBREW_POINTS}{_ARABIC_POINTS}](?<!{_OWN_LETTERS})")
_FIRST_ACCENTS = re.compile(f"[{_DIACRITICS}]")


class Folding(NamedTuple):
    lowercase: bool = False
    strip_accents: bool = False
    is_turkish: bool = False  # keeps ı apart from i, as the Turkish stemmer needs
    rules: int = RULES

    def apply(self, text: str) -> str:
        if text.isascii() and not self.is_turkish:
            return text.lower() if self.lowercase else text
        if self.rules == FIRST_RULES:
            return self._by_first_rules(text)
        text = _one_encoding(text)
        if self.lowercase:
            text = self._fold_case(unicodedata.normalize("NFC", text))
        if self.strip_accents:
            text = _plain_letters().apply(_ACCENTS.sub("", unicodedata.normalize("NFD", text)))
        return unicodedata.normalize("NFC", text)

    def apply_to_words(self, text: str) -> str:
        """The same for words between NULs. A few accents must not slow down all the ASCII."""
        n_ascii = len(text.encode("ascii", "ignore")) if len(text) > _LONG_TEXT else 0
        if self.is_turkish or not 0.9 * len(text) < n_ascii < len(text):
            return self.apply(text)
        pieces = _ASCII_WORDS.split(text)
        pieces[::2] = self.apply("\0".join(pieces[::2])).split("\0")
        pieces[1::2] = map(self.apply, pieces[1::2])
        return "".join(pieces)

    def _fold_case(self, text: str) -> str:
        """Unicode's case folding, but İ and ı are i, and a word still ends in ς."""
        text = text.replace("I", "ı") if self.is_turkish else text.replace("ı", "i")
        text = text.casefold()
        if "\u0307" in text:  # the dot of İ
            text = re.sub("[iı]\u0307", "i", text)
        return _FINAL_SIGMA.sub("ς", text) if "σ" in text else text

    def _by_first_rules(self, text: str) -> str:
        if self.lowercase:
            text = text.lower()
        if self.strip_accents:
            text = _FIRST_ACCENTS.sub("", unicodedata.normalize("NFD", text))
        return unicodedata.normalize("NFC", text)


def _one_encoding(text: str) -> str:
    text = respelling().apply(text)
    if "\u200c" in text or "\u200d" in text or _holds_tags(text):
        text = _IDLE_JOINERS.sub(r"\1", text)
    for parts, vowel in _SPLIT_VOWELS.items():
        if parts[0] in text:
            text = text.replace(parts, vowel)
    return text


def _holds_tags(text: str) -> bool:
    return b"\xf3" in text.encode("utf-8", "surrogatepass")  # the first byte of their plane


class Substitution:
    """Like `str.translate`, but many times as fast where few characters change."""

    def __init__(self, replacements: dict[str, str]) -> None:
        self.replacements = replacements
        # `re` has a bitmap for the first plane, and would try the other characters one by one.
        first_plane = "".join(c for c in replacements if c <= "\uffff")
        self._candidates = re.compile(f"[{re.escape(first_plane)}\U00010000-\U0010ffff]")

    def apply(self, text: str) -> str:
        return self._candidates.sub(lambda found: self.replacements.get(found[0], found[0]), text)


@cache
def respelling() -> Substitution:
    """Characters that only stand for others (NFKC), or for nothing."""
    own = _BEYOND_NFKC | dict.fromkeys(characters_in(_INVISIBLE), "")
    table = str.maketrans(own)
    variants = characters_in(rf"[\p{{NFKC_Quick_Check=No}}--[{_KEPT}]]")
    usual = {c: unicodedata.normalize("NFKC", c).translate(table) for c in variants}
    return Substitution({c: form for c, form in usual.items() if form != c} | own)


@cache
def _plain_letters() -> Substitution:
    """For the letters whose stroke or hook is no mark, such as ł. Their names tell the base."""
    letters = {"ı": "i", "æ": "ae", "Æ": "Ae", "ð": "d", "Ð": "D"}
    for letter in characters_in(r"[\p{Latin}&&\p{L}&&\p{NFD_Quick_Check=Yes}]"):
        name = unicodedata.name(letter, "")
        if found := re.match("LATIN (SMALL|CAPITAL) LETTER ([A-Z]) WITH", name):
            letters[letter] = found[2].lower() if found[1] == "SMALL" else found[2]
    return Substitution(letters)
