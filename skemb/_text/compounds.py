"""Find known spellings that the scanner would cut, such as e-mail, u.s. and 计算机.

Text is taken in *parts*: a word, an emoji, a letter of an unspaced script, or any other character.
A known spelling is a sequence of whole parts, and a hash of their folded characters stands for it.
"""

import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import regex

from skemb._native.jit import borrowed, inlined, kernel
from skemb._native.key_table import key_table, number_of
from skemb._text import item_ids
from skemb._text.batches import LENGTH_MASK, RAW_TEXT, TextBatch, separator_of
from skemb._text.boundaries import (
    continuation_end,
    cut_word_end,
    emoji_end,
    letter_end,
    suffix_end,
)
from skemb._text.characters import (
    DIGIT,
    EMOJI,
    LETTER,
    N_POINTS,
    SIGN,
    SPACE,
    UNSPACED,
    UNSPACED_LETTERS,
    Replacements,
    character_kinds,
    characters_in,
)
from skemb._text.folding import Folding, respelling
from skemb._text.normalizer import folded
from skemb._text.respelling import respell

_BEYOND = np.iinfo(np.int64).max
NO_SPANS = np.full((1, 2), _BEYOND)
_MAY_BE_CUT = regex.compile(rf"[^\p{{L}}\p{{N}}\p{{M}}_]|{UNSPACED_LETTERS}", regex.V1)
_MIX = np.uint64(0x9E3779B97F4A7C15)
_OCCURS, _ENDS = 1, 2
_LONGEST = 100  # characters, or twice that if decomposed, which bounds the work at each place


def compounds_among(words: Iterable[str], folding: Folding) -> list[str]:
    """The folded forms of those words that the scanner may cut."""
    others = folded([word for word in words if not (word.isalnum() and word.isascii())], folding)
    return [
        word
        for word in filter(_MAY_BE_CUT.search, others)
        if len(word) <= _LONGEST and word == word.strip() and item_ids.MARK not in word
    ]


class Compounds(NamedTuple):
    table: np.ndarray  # numbers the spellings' hashes first, and then those of their beginnings
    n_spellings: int
    have_spaces: bool
    roles: np.ndarray  # of each code point in the spellings
    forms: Replacements

    @classmethod
    def of(cls, spellings: list[str], folding: Folding) -> Compounds:
        forms = _folded_characters(folding)
        utf32, layouts, _ = TextBatch(spellings, [*map(len, spellings)], True).arrays()
        utf32 = respell(utf32, layouts)
        hashes, is_whole = _hash_parts(utf32, layouts, character_kinds(), *forms)
        wholes = np.unique(hashes[is_whole])
        keys = np.concatenate([wholes, np.setdiff1d(hashes[~is_whole], wholes)])
        points = np.frombuffer(utf32, np.uint32)[1:]
        roles = np.zeros(N_POINTS, np.uint8)
        roles[points] = _OCCURS
        roles[points[np.cumsum(layouts + 1) - 2]] = _ENDS
        return cls(key_table(keys, 1), len(wholes), bool(roles[ord(" ")]), roles, forms)

    def spans(self, utf32: bytes, layouts: np.ndarray, enters_cut_words: bool) -> np.ndarray:
        """The longest spellings from left to right, as `find_tokens` takes them."""
        return _find_spans(
            utf32, layouts, character_kinds(), *self[:4], *self.forms, enters_cut_words
        )


@cache
def _folded_characters(folding: Folding) -> Replacements:
    """Decomposed, so that a text gives the same characters one by one as it does as a whole."""
    characters = characters_in(r"[\p{Cased}\p{M}\p{Cf}\p{NFD_Quick_Check=No}]")
    characters += respelling().replacements
    forms = unicodedata.normalize("NFD", folding.apply("\0".join(characters))).split("\0")
    return Replacements.of({c: f for c, f in zip(characters, forms, strict=True) if c != f})


@inlined
def _part_end(points: np.ndarray, start: int, kinds: np.ndarray) -> int:
    kind = kinds[points[start]]
    if kind >= UNSPACED:
        return letter_end(points, start, kinds)
    if kind == EMOJI:
        return emoji_end(points, start, kinds)
    position = start
    while True:
        while kinds[points[np.uint64(position)]] in (LETTER, DIGIT):
            position += 1
        if kinds[points[np.uint64(position)]] == SPACE:
            return max(position, start + 1)
        end = continuation_end(points, position, kinds, np.int64(position > start))
        if end == position:
            return suffix_end(points, position, kinds) if position > start else start + 1
        position = end


@inlined
def _next_clue(
    points: np.ndarray,
    position: int,
    stop: int,
    kinds: np.ndarray,
    roles: np.ndarray,
    starts: np.ndarray,
    forms: np.ndarray,
) -> int:
    """The next character that is no plain letter, and that a known spelling could hold there."""
    while position < stop:
        point = points[np.uint64(position)]
        if kinds[point] > DIGIT:
            form = forms[starts[point]] if starts[point] else point
            is_last = kinds[points[position + 1]] == SPACE
            if kinds[point] > SIGN or roles[form] >= (_ENDS if is_last else _OCCURS):
                break
        position += 1
    return position


@inlined
def _extended(
    key: int, points: np.ndarray, start: int, stop: int, starts: np.ndarray, forms: np.ndarray
) -> int:
    """The hash of some characters, after those whose hash is `key`."""
    for position in range(start, stop):
        entry = np.int64(starts[points[position]])
        if entry:
            while forms[entry]:
                key = _mixed(key, forms[entry])
                entry += 1
        else:
            key = _mixed(key, points[position])
    return key


@inlined
def _mixed(key: int, point: int) -> Any:
    bits = (np.uint64(key) + np.uint64(point)) * _MIX
    return np.int64(bits ^ (bits >> np.uint64(32))) | 1  # a key is never 0


@kernel
def _hash_parts(
    utf32: bytes, layouts: np.ndarray, kinds: np.ndarray, starts: np.ndarray, forms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The hash of each spelling up to the end of each part, and whether that is its last."""
    points = np.frombuffer(utf32, np.uint32)[1:]
    hashes, is_whole = np.empty(len(points), np.int64), np.empty(len(points), np.bool_)
    size = position = np.int64(0)
    for length in layouts:
        stop = position + length
        key = np.int64(1)
        while position < stop:
            end = _part_end(points, position, kinds)
            key = _extended(key, points, position, end, starts, forms)
            hashes[size], is_whole[size] = key, end == stop
            size += 1
            position = end
        position += 1
    return hashes[:size], is_whole[:size]


@kernel
def _find_spans(
    utf32: bytes,
    layouts: np.ndarray,
    kinds: np.ndarray,
    table: np.ndarray,
    n_spellings: int,
    have_spaces: bool,
    roles: np.ndarray,
    starts: np.ndarray,
    forms: np.ndarray,
    enters_cut_words: bool,
) -> np.ndarray:
    """From each part, add parts for as long as their hash is that of a spelling's beginning."""
    all_points = np.frombuffer(utf32, np.uint32)[1:]
    points, kinds, table = borrowed((all_points, kinds, table))
    roles, starts, forms = borrowed((roles, starts, forms))
    spans = np.empty((len(points) + 1, 2), np.int64)
    n_spans = position = np.int64(0)
    clue = -1
    for layout in layouts:
        stop = position + (layout & LENGTH_MASK)
        while position < stop and separator_of(layout) == RAW_TEXT:
            start = position
            if start > clue and not have_spaces:  # skip to the last space before the next clue
                start = clue = _next_clue(points, position, stop, kinds, roles, starts, forms)
                if clue == stop:
                    break
                while start > position and kinds[points[np.uint64(start - 1)]] != SPACE:
                    start -= 1
            position = _part_end(points, start, kinds)
            key = _extended(np.int64(1), points, start, position, starts, forms)
            longest, reached = start, position
            while True:
                number = number_of(table, key)
                if 0 < number <= n_spellings:
                    longest = reached
                if not number or reached >= min(stop, start + 2 * _LONGEST):
                    break
                end = _part_end(points, reached, kinds)
                key = _extended(key, points, reached, end, starts, forms)
                reached = end

            if kinds[points[start]] >= UNSPACED and not enters_cut_words:
                position = max(position, cut_word_end(points, start, kinds))
            if longest >= position:
                spans[n_spans, 0], spans[n_spans, 1] = start, longest
                n_spans += 1
                position = longest
        position = stop + 1
    spans[n_spans, 0] = spans[n_spans, 1] = _BEYOND
    return spans[: n_spans + 1]
