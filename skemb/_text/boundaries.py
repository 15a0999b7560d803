"""Where a word, an emoji or a letter of an unspaced script ends.

Each function takes code points that end in a NUL, so it may look ahead. One that looks behind the
first point finds that NUL too. `kinds` has an item for each code point.
"""

import numpy as np

from skemb._native.jit import inlined
from skemb._text.characters import (
    DIGIT,
    EMOJI,
    HANGUL,
    JOINER,
    KATAKANA,
    KEYCAP,
    LETTER,
    MARK,
    POINT,
    SIGN,
    SOUTHEAST_ASIAN,
    SPACE,
    UNSPACED,
    ZERO_WIDTH_JOINER,
)

LONGEST_KATAKANA_WORD = 24
_LONGEST_CUT_WORD = 8  # in letters. Between spaces, more than that is a clause.
_PLUS, _HASH, _BLANK, _TAB, _ZERO_WIDTH_SPACE = map(ord, "+# \t\u200b")
_BURMESE_ASAT, _BURMESE_DOT = 0x103A, 0x1037


@inlined
def continuation_end(points: np.ndarray, position: int, kinds: np.ndarray, inside: int) -> int:
    """The end of what begins a word here or goes on with one, or else `position`."""
    kind = kinds[points[position]]
    if kind in (LETTER, DIGIT) or (kind == SIGN and points[position + 1] == KEYCAP):
        return position + 1
    if not inside:
        return position
    if kind == POINT:  # 3.14
        is_in_number = kinds[points[position - 1]] == kinds[points[position + 1]] == DIGIT
        return position + is_in_number
    end = position
    while kinds[points[end]] == JOINER:
        end += 1
    return end + 1 if kinds[points[end]] in (LETTER, DIGIT, MARK) else position


@inlined
def suffix_end(points: np.ndarray, position: int, kinds: np.ndarray) -> int:
    """The end of a word that reaches `position`, with the ++ of C++ or the # of C#."""
    end = position
    if points[position] == _PLUS and points[position + 1] == _PLUS:
        end += 2
    elif points[position] == _HASH and kinds[points[position - 2]] not in (LETTER, DIGIT, MARK):
        end += 1
    follows_letter = kinds[points[position - 1]] == LETTER
    return end if follows_letter and kinds[points[end]] not in (LETTER, SIGN) else position


@inlined
def emoji_end(points: np.ndarray, position: int, kinds: np.ndarray) -> int:
    """With its marks, skin tone and joined emoji; or the end of a flag's two letters."""
    if _is_flag_letter(points[position]):
        return position + 1 + _is_flag_letter(points[position + 1])
    while True:
        position += 1
        point = points[position]
        is_skin_tone = kinds[point] == EMOJI and 0x1F3FB <= point <= 0x1F3FF
        if point == ZERO_WIDTH_JOINER and kinds[points[position + 1]] == EMOJI:
            position += 1
        elif kinds[point] != MARK and not is_skin_tone:
            return position


@inlined
def _is_flag_letter(point: int) -> bool:
    return 0x1F1E6 <= point <= 0x1F1FF


@inlined
def letter_end(points: np.ndarray, position: int, kinds: np.ndarray) -> int:
    """Of an unspaced script's letter, with all that no word boundary can part from it."""
    while True:
        position += 1
        kind = kinds[points[position]]
        is_bound = kind == SOUTHEAST_ASIAN and _is_bound_to_previous(points, position)
        if kind not in (MARK, JOINER) and not is_bound:
            return position


@inlined
def _is_bound_to_previous(points: np.ndarray, position: int) -> bool:
    before = points[position - 1]
    follows_vowel = 0xE40 <= before <= 0xE44 or 0xEC0 <= before <= 0xEC4  # Thai and Lao: เ, ເ
    is_stacked = before in (0x17D2, 0x1039)  # Khmer and Burmese
    after = position + 1 + (points[position + 1] == _BURMESE_DOT)
    ends_syllable = points[after] == _BURMESE_ASAT
    return follows_vowel or is_stacked or ends_syllable


@inlined
def cut_word_end(points: np.ndarray, start: int, kinds: np.ndarray) -> int:
    """The end of a word of an unspaced script that was cut out with spaces, or else `start`.

    Korean and Burmese have spaces in any case, and those leave a noun with its particle. Khmer has
    zero-width spaces here and there, which no reader can rely on.
    """
    kind = kinds[points[start]]
    is_burmese = 0x1000 <= points[start] <= 0x109F
    if not _is_white(points[start - 1], kinds) or kind == HANGUL or is_burmese:
        return start
    end = start
    for _ in range(LONGEST_KATAKANA_WORD if kind == KATAKANA else _LONGEST_CUT_WORD):
        end = letter_end(points, end, kinds)
        if kinds[points[end]] < UNSPACED:
            break
    before, after = start - 1, end
    while _is_blank(points[before], kinds):
        before -= 1
    while _is_blank(points[after], kinds):
        after += 1
    has_neighbour = kinds[points[before]] != SPACE or kinds[points[after]] != SPACE
    return end if _is_white(points[end], kinds) and has_neighbour else start


@inlined
def _is_white(point: int, kinds: np.ndarray) -> bool:
    return kinds[point] == SPACE and point != _ZERO_WIDTH_SPACE


@inlined
def _is_blank(point: int, kinds: np.ndarray) -> bool:
    """A space within a line."""
    return point == _TAB or (point >= _BLANK and kinds[point] == SPACE)
