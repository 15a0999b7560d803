"""Find where tokens start and stop in UTF-8 text."""

import unicodedata
from functools import cache

import numpy as np

from skemb._native.jit import inlined, kernel
from skemb.text.utf8 import character_at

SEPARATOR, WORD, MARK, JOINER, HAN = range(5)
PRESPLIT = 0xFE  # never in UTF-8; opens a document that is a packed list of tokens

_HAN_RANGES = [
    (0x3005, 0x3007),
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFD),
]


@cache
def character_classes() -> np.ndarray:
    """The class of every code point, by the Unicode tables of this Python."""
    by_category = {"L": WORD, "N": WORD, "M": MARK}
    classes = np.zeros(0x110000, np.uint8)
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
def whitespace_classes() -> np.ndarray:
    """Classes that split at white space alone, as str.split does, and at NUL."""
    classes = np.full(0x110000, WORD, np.uint8)
    classes[[0, *(point for point in range(0x3001) if chr(point).isspace())]] = SEPARATOR
    return classes


@kernel
def find_tokens(
    data: np.ndarray, lengths: np.ndarray, classes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Split documents that each end in a NUL which `lengths` leaves out.

    Returns each token's start and stop in turn, and the number of tokens up to each document.
    """
    edges = np.empty(len(data) + 1, np.int64)
    offsets = np.empty(len(lengths) + 1, np.int64)
    offsets[0] = n_edges = start = 0
    for document, length in enumerate(lengths):
        stop = start + length + 1
        if data[start] == PRESPLIT:
            n_edges = _split_at_nul(data, start + 1, stop, edges, n_edges)
        else:
            n_edges = _split_text(data, start, stop, classes, edges, n_edges)
        offsets[document + 1] = n_edges // 2
        start = stop
    return edges[:n_edges], offsets


@inlined
def _split_at_nul(data: np.ndarray, start: int, stop: int, edges: np.ndarray, n_edges: int) -> int:
    inside = False
    for position in range(start, stop):
        is_word = data[np.uint64(position)] != 0
        edges[np.uint64(n_edges)] = position
        n_edges += is_word != inside
        inside = is_word
    return n_edges


@inlined
def _split_text(
    data: np.ndarray, position: int, stop: int, classes: np.ndarray, edges: np.ndarray, n_edges: int
) -> int:
    # Every position is written as an edge and kept only if it is one: no branch to mispredict.
    inside = SEPARATOR
    while position < stop:
        edges[np.uint64(n_edges)] = position
        byte = data[np.uint64(position)]
        if byte < 0x80:
            kind, size = classes[byte], 1
        else:
            point, size = character_at(data, position)
            kind = classes[point]
            if kind == HAN:
                n_edges += inside
                edges[n_edges] = position
                n_edges += 1
                position = _skip(data, position + size, classes, MARK)[0]
                edges[n_edges] = position
                n_edges += 1
                inside = SEPARATOR
                continue
            if kind == MARK:
                kind = inside
            elif kind == JOINER:
                after, next_kind = _skip(data, position, classes, JOINER)
                kind, size = inside * (next_kind in (WORD, MARK)), after - position
        n_edges += kind ^ inside
        inside = kind
        position += size
    return n_edges


@inlined
def _skip(data: np.ndarray, position: int, classes: np.ndarray, kind: int) -> tuple[int, int]:
    """The position and the class of the next character that is not of `kind`."""
    while True:
        point, size = character_at(data, position)
        if classes[point] != kind:
            return position, classes[point]
        position += size
