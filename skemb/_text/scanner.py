"""Cut code points into tokens, and write those as UTF-8.

One table gives each code point's class and bytes, so that every script takes the same few
instructions and no branch.
"""

import unicodedata
from functools import cache

import numpy as np

from skemb._native.bits import put_four_bytes, zero_unless
from skemb._native.jit import inlined, kernel

SEPARATOR, WORD, MARK, JOINER, HAN = range(5)
# A text's *layout* is its length. For a list of tokens, the bits above hold 1 + the code point
# that stands between them.
LENGTH_BITS = 40
_LENGTH_MASK = (1 << LENGTH_BITS) - 1
_RAW_TEXT = -1
_SIZE_SHIFT = 32
PADDING = 32  # bytes after the last token, because they are read and written in whole words

_HAN_RANGES = [
    (0x3005, 0x3007),
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFD),
]
_N_POINTS, _N_TABULATED = 0x110000, 0x10000
_LOWER_CASED = 0x600  # Latin, Greek, Cyrillic and Armenian; Python lowers the rest later


@cache
def character_classes(keep_punctuation: bool) -> np.ndarray:
    """The class of every code point, by the Unicode tables of this Python."""
    if keep_punctuation:  # split as str.split does, and at NUL
        classes = np.full(_N_POINTS, WORD, np.uint8)
        classes[[0, *(point for point in range(0x3001) if chr(point).isspace())]] = SEPARATOR
        return classes
    by_category = {"L": WORD, "N": WORD, "M": MARK}
    classes = np.zeros(_N_POINTS, np.uint8)
    # Beyond the first two planes there are only Han characters and variation selectors.
    categories = map(unicodedata.category, map(chr, range(0x20000)))
    classes[:0x20000] = [by_category.get(category[0], SEPARATOR) for category in categories]
    classes[0xE0100:0xE01F0] = MARK
    classes[ord("_")] = WORD
    classes[[0x200C, 0x200D]] = JOINER
    for first, last in _HAN_RANGES:
        classes[first : last + 1] = HAN
    return classes


@cache
def encodings(lowercase: bool) -> np.ndarray:
    """What `_encoding` gives for the first plane. Lowering here leaves Python fewer spellings."""
    points = np.arange(_N_TABULATED)
    if lowercase:
        for point in range(_LOWER_CASED):
            lower = chr(point).lower()
            if len(lower) == 1 and chr(point) != "Σ":  # whose lower case depends on its place
                points[point] = ord(lower)
    return _tabulate(points)


@inlined
def _encoding(point: int) -> int:
    """A code point's UTF-8 bytes, first byte lowest, with their number above them.

    NUL is written as 0xFF.
    """
    if point < 0x80:
        return (1 << _SIZE_SHIFT) | (point or 0xFF)
    size = 2 + (point >= 0x800) + (point >= 0x10000)
    later_bytes = 0
    for _ in range(size - 1):
        later_bytes = (later_bytes | 0x80 | (point & 0x3F)) << 8
        point >>= 6
    size_mark = (0xF00 >> size) & 0xFF  # 0xC0, 0xE0 or 0xF0
    return (size << _SIZE_SHIFT) | later_bytes | size_mark | point


@kernel
def _tabulate(points: np.ndarray) -> np.ndarray:
    table = np.empty(len(points), np.int64)
    for i, point in enumerate(points):
        table[i] = _encoding(point)
    return table


@kernel
def find_tokens(
    utf32: bytes, layouts: np.ndarray, classes: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Split documents that are each followed by a NUL.

    `layouts` has an item for each document, `classes` for each code point, and `table` for each
    of the first plane. Returns the tokens' bytes end to end, the n_tokens + 1 bounds between
    them, and the number of tokens up to each document.
    """
    points = np.frombuffer(utf32, np.uint32)[1:]  # after the byte order mark
    data = np.empty(4 * len(points) + PADDING, np.uint8)
    bounds = np.empty(len(points) + 2, np.int64)
    offsets = np.empty(len(layouts) + 1, np.int64)
    offsets[0] = bounds[0] = n_tokens = size = position = 0
    for document, layout in enumerate(layouts):
        separator = (layout >> LENGTH_BITS) - 1
        stop = position + (layout & _LENGTH_MASK)
        inside, after_han = 0, False  # `inside` is 1 after a character that belongs to a token
        while position < stop:
            point = points[np.uint64(position)]
            kind = classes[point] if separator == _RAW_TEXT else point != separator
            if kind == JOINER:
                in_word = inside and not after_han
                position, size, kind = _joiners(points, position, classes, in_word, data, size)
                if kind != SEPARATOR:
                    continue
            if inside and (kind == HAN or (after_han and kind != MARK)):
                n_tokens += 1
                bounds[n_tokens] = size
                inside = 0
            after_han = kind == HAN or (after_han and kind == MARK)
            belongs = inside if kind == MARK else int(kind != SEPARATOR)
            encoding = table[point] if point < _N_TABULATED else _encoding(point)
            size, n_tokens = _emit(encoding, belongs, inside, data, size, bounds, n_tokens)
            inside = belongs
            position += 1
            if after_han:
                continue
            while position < stop:  # most characters need none of the above
                point = points[np.uint64(position)]
                kind = classes[point] if separator == _RAW_TEXT else point != separator
                if kind > WORD or point >= _N_TABULATED:
                    break
                size, n_tokens = _emit(table[point], kind, inside, data, size, bounds, n_tokens)
                inside = kind
                position += 1
        bounds[n_tokens + 1] = size
        n_tokens += inside
        offsets[document + 1] = n_tokens
        position += 1
    return data[: size + PADDING], bounds[: n_tokens + 1], offsets


@inlined
def _emit(
    encoding: int,
    belongs: int,
    inside: int,
    data: np.ndarray,
    size: int,
    bounds: np.ndarray,
    n_tokens: int,
) -> tuple[int, int]:
    """Write a character that `belongs` to a token (1) or not (0). Returns the new size and count.

    Its bytes and a bound are written in any case. They stay only if the size or the count moves
    past them, so no branch depends on where words end.
    """
    put_four_bytes(data, size, encoding)
    bounds[np.uint64(n_tokens + 1)] = size
    n_bytes_kept = zero_unless(belongs, encoding >> _SIZE_SHIFT)
    ends_token = inside & ~belongs
    return size + n_bytes_kept, n_tokens + ends_token


@inlined
def _joiners(
    points: np.ndarray,
    position: int,
    classes: np.ndarray,
    in_word: bool,
    data: np.ndarray,
    size: int,
) -> tuple[int, int, int]:
    """Write a run of joiners that lies inside a word and go past it, or else go to its last one."""
    after = position
    while classes[points[after]] == JOINER:
        after += 1
    if not (in_word and classes[points[after]] in (WORD, MARK)):
        return after - 1, size, SEPARATOR
    for joiner in range(position, after):
        put_four_bytes(data, size + 3 * (joiner - position), _encoding(points[joiner]))
    return after, size + 3 * (after - position), WORD
