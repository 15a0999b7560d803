"""Write out the characters that stand for others, since that can move the ends of words."""

from functools import cache

import numpy as np

from skemb._native.jit import inlined, kernel
from skemb._text.batches import LENGTH_MASK, RAW_TEXT, separator_of
from skemb._text.characters import (
    KEYCAP,
    LETTER,
    MARK,
    POINT,
    PUNCTUATION,
    SPACE,
    Replacements,
    character_kinds,
)
from skemb._text.folding import respelling

_BLOCK = 64
_MOST_POINTS = 18  # of one replacement, which is that of ﷺ


def respell(utf32: bytes, layouts: np.ndarray) -> bytes:
    """Changes the lengths in `layouts`. Lists of tokens stay as they are."""
    respelled = _respell(utf32, layouts, *_replacements())
    return respelled.tobytes() if len(respelled) else utf32


@cache
def _replacements() -> Replacements:
    usual = {c: text for c, text in respelling().replacements.items() if _moves_ends(c, text)}
    fractions = {c: f" {text} " for c, text in usual.items() if "⁄" in text}  # 1½ is not 11⁄2
    return Replacements.of(usual | fractions | {chr(KEYCAP): f"{chr(KEYCAP)} "})


def _moves_ends(character: str, text: str) -> bool:
    """The commonest, such as ’, … and ﬁ, do not, and are left for the folding of spellings."""
    kinds = character_kinds()
    before, after = kinds[ord(character)], {kinds[ord(part)] for part in text}
    if before == PUNCTUATION and len(text) > 1:
        return not after <= {SPACE, PUNCTUATION, POINT, MARK}
    return before not in (SPACE, LETTER, PUNCTUATION) or after != {before}


@kernel
def _respell(
    utf32: bytes, layouts: np.ndarray, starts: np.ndarray, replacements: np.ndarray
) -> np.ndarray:
    """The new code points, or none if nothing changes."""
    points = np.frombuffer(utf32, np.uint32)
    places = _places(points, starts)
    if len(places) == 1:
        return np.empty(0, np.uint32)
    out = np.empty(len(points) + _MOST_POINTS * len(places), np.uint32)
    size = position = n_done = np.int64(0)
    stop = 1  # after the byte order mark
    for document, layout in enumerate(layouts):
        stop += (layout & LENGTH_MASK) + 1
        while places[n_done] < stop:
            place = places[n_done]
            n_done += 1
            if separator_of(layout) == RAW_TEXT:
                start = end = np.int64(starts[points[place]])
                while replacements[end]:
                    end += 1
                size = _copy(points, position, place, out, size)
                size = _copy(replacements, start, end, out, size)
                layouts[document] += end - start - 1
                position = place + 1
    return out[: _copy(points, position, len(points), out, size)]


@inlined
def _copy(points: np.ndarray, start: int, stop: int, out: np.ndarray, size: int) -> int:
    for i in range(np.uint64(stop - start)):
        out[np.uint64(size) + i] = points[np.uint64(start) + i]
    return size + stop - start


@inlined
def _places(points: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Of the points that are replaced, and then the end. Most blocks take a few SIMD steps."""
    places = np.empty(len(points) + 1, np.int64)
    n_places = 0
    for first in range(0, len(points), _BLOCK):
        may_skip = first + _BLOCK <= len(points)
        if may_skip:
            for i in range(_BLOCK):
                may_skip &= is_ordinary(points[np.uint64(first + i)])
        if not may_skip:
            # The first point is the byte order mark.
            for position in range(max(first, 1), min(first + _BLOCK, len(points))):
                if starts[points[np.uint64(position)]]:
                    places[n_places] = position
                    n_places += 1
    places[n_places] = len(points)
    return places[: n_places + 1]


@inlined
def is_ordinary(point: int) -> bool:
    """Latin and Cyrillic letters, dashes and quotes, of which none is replaced."""
    is_latin = (point < 0xAD) | (point == 0xBB) | ((point >= 0xBF) & (point < 0x13F))
    is_cyrillic = (point >= 0x400) & (point < 0x530)
    return is_latin | is_cyrillic | ((point >= 0x2010) & (point < 0x2024))
