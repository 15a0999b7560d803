"""What each code point is to the scanner, as tables that kernels can read."""

import unicodedata
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
import regex

# The plain kinds come first, and the odd ones among them belong to words.
SPACE, LETTER, DIGIT, PUNCTUATION, POINT = 0, 1, 3, 4, 6
# What these are depends on their neighbours, as does a point after a digit.
SIGN, MARK, JOINER, SINGLE, EMOJI = range(7, 12)
# The scripts in which spaces do not bound words come last.
HAN, HIRAGANA, KATAKANA, HANGUL, SOUTHEAST_ASIAN = range(12, 17)
UNSPACED = HAN

N_POINTS = 0x110000
KEYCAP = 0x20E3
ZERO_WIDTH_JOINER = 0x200D

_SCRIPTS = {
    HAN: r"\p{Han}\p{Ideographic}",
    HIRAGANA: r"\p{Hiragana}",
    KATAKANA: r"\p{Word_Break=Katakana}",
    HANGUL: r"\p{Hangul}",
    SOUTHEAST_ASIAN: r"\p{Line_Break=Complex_Context}",
}
UNSPACED_LETTERS = rf"[[{''.join(_SCRIPTS.values())}]&&[\p{{L}}\p{{Nl}}]]"
EMOJI_CHARACTERS = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}]"
TAGS = "[\U000e0020-\U000e007f]"  # which spell the flag of a region
# Where sets overlap, the later one wins.
_KINDS = [
    (SPACE, r"[\s\p{Cc}\u200b]"),
    (LETTER, r"[\p{L}\p{N}_]"),
    (DIGIT, r"\p{Nd}"),
    (POINT, "[.,⁄٫٬]"),
    (SIGN, "[+#*]"),
    *((kind, f"[[{script}]&&{UNSPACED_LETTERS}]") for kind, script in _SCRIPTS.items()),
    (MARK, rf"[\p{{M}}{TAGS}]"),
    # Letters that never begin a syllable: Hangul's later parts, and vowels such as Thai's า.
    (MARK, r"[\p{Hangul_Syllable_Type=V}\p{Hangul_Syllable_Type=T}ะาำๅະາຳຽ]"),
    (JOINER, r"\p{Join_Control}"),
    (EMOJI, EMOJI_CHARACTERS),
]
_FIRST_HAN_RANGES = [
    (0x3005, 0x3007),
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFD),
]


def characters_in(members: str) -> list[str]:
    """The characters of a set such as ``[\\p{L}--a]``."""
    return regex.findall(members, _assigned_planes(), regex.V1)


@cache
def _assigned_planes() -> str:
    points = np.r_[:0x34000, 0xE0000:0xE1000].astype("<u4")
    return points.tobytes().decode("utf-32-le", "surrogatepass")


@cache
def character_kinds() -> np.ndarray:
    kinds = np.full(N_POINTS, PUNCTUATION, np.uint8)
    for kind, members in _KINDS:
        for found in regex.findall(f"{members}+", _assigned_planes(), regex.V1):
            kinds[ord(found[0]) : ord(found[-1]) + 1] = kind
    return kinds


@cache
def white_space_kinds() -> np.ndarray:
    """To split as `str.split` does, and at NUL."""
    kinds = np.full(N_POINTS, LETTER, np.uint8)
    kinds[[0, *(point for point in range(0x3001) if chr(point).isspace())]] = SPACE
    return kinds


@cache
def first_kinds() -> np.ndarray:
    """Those of skemb 0.1, which its stored models go on reading by."""
    by_category = {"L": LETTER, "N": LETTER, "M": MARK}
    kinds = np.full(N_POINTS, SPACE, np.uint8)
    categories = map(unicodedata.category, map(chr, range(0x20000)))
    kinds[:0x20000] = [by_category.get(category[0], SPACE) for category in categories]
    kinds[0xE0100:0xE01F0] = MARK
    kinds[ord("_")] = LETTER
    kinds[[0x200C, ZERO_WIDTH_JOINER]] = JOINER
    for first, last in _FIRST_HAN_RANGES:
        kinds[first : last + 1] = SINGLE
    return kinds


class Replacements(NamedTuple):
    """What stands for a code point begins at ``points[starts[point]]``, and ends before a 0."""

    starts: np.ndarray  # 0 for one that stays as it is
    points: np.ndarray

    @classmethod
    def of(cls, replacements: Mapping[str, str]) -> Replacements:
        text = "\0" + "\0".join(replacements.values()) + "\0"
        points = np.frombuffer(text.encode("utf-32-le"), "<u4")
        starts = np.zeros(N_POINTS, np.int32)
        starts[[*map(ord, replacements)]] = np.flatnonzero(points == 0)[:-1] + 1
        return cls(starts, points)
