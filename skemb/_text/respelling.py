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
    first = place = _next_place(points, np.int64(1), starts)  # after the byte order mark
    room = len(points) if first < len(points) else 0
    while place < len(points):
        room += _MOST_POINTS
        place = _next_place(points, place + 1, starts)
    out = np.empty(room, np.uint32)
    if not room:
        return out

    out[0] = points[0]
    size = position = 1
    for document, layout in enumerate(layouts):
        length, size_before = layout & LENGTH_MASK, size
        is_raw = separator_of(layout) == RAW_TEXT
        for point in points[position : position + length + 1]:
            start = np.int64(starts[point])
            if start and is_raw:
                while replacements[start]:
                    out[size] = replacements[start]
                    size += 1
                    start += 1
            else:
                out[np.uint64(size)] = point
                size += 1
        layouts[document] += size - size_before - (length + 1)
        position += length + 1
    return out[:size]


@inlined
def _next_place(points: np.ndarray, position: int, starts: np.ndarray) -> int:
    """Of a point that is replaced. Most texts have none, and four at a time halves the search."""
    while position + 4 <= len(points):
        found = 0
        for i in range(4):
            found |= starts[points[np.uint64(position + i)]]
        if found:
            break
        position += 4
    while position < len(points) and not starts[points[position]]:
        position += 1
    return position
