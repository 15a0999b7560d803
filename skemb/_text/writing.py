"""Write code points as the UTF-8 of tokens.

One table gives each code point's bytes, so that every script takes the same few instructions.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from skemb._native.bits import put_four_bytes, zero_unless
from skemb._native.jit import inlined, kernel

PADDING = 32  # bytes after the last token, because they are read and written in whole words
N_TABULATED = 0x10000
_SIZE_SHIFT = 32
_LOWER_CASED = 0x600  # Latin, Greek, Cyrillic and Armenian; Python lowers the rest later


class Tokens(NamedTuple):
    """Token i is ``data[bounds[i] : bounds[i + 1]]``."""

    encodings: np.ndarray
    data: np.ndarray
    bounds: np.ndarray


@cache
def encodings(lowercase: bool) -> np.ndarray:
    """What `_encoding` gives for the first plane. Lowering here leaves Python fewer spellings."""
    points = np.arange(N_TABULATED)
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


@inlined
def encoding_of(tokens: Tokens, point: int) -> int:
    return tokens.encodings[point] if point < N_TABULATED else _encoding(np.int64(point))


@inlined
def write_plain(
    tokens: Tokens, encoding: int, belongs: int, inside: int, size: int, n_tokens: int
) -> tuple[int, int]:
    """Write a character that `belongs` to a token (1) or not (0). Returns the new size and count.

    Its bytes and a bound are written in any case. They stay only if the size or the count moves
    past them, so no branch depends on where words end.
    """
    put_four_bytes(tokens.data, size, encoding)
    tokens.bounds[np.uint64(n_tokens + 1)] = size
    n_bytes_kept = zero_unless(belongs, encoding >> _SIZE_SHIFT)
    ends_token = inside & ~belongs
    return size + n_bytes_kept, n_tokens + ends_token


@inlined
def write_point(tokens: Tokens, point: int, size: int) -> int:
    """Append to the token that is being written. Returns the new size."""
    encoding = encoding_of(tokens, point)
    put_four_bytes(tokens.data, size, encoding)
    return size + (encoding >> _SIZE_SHIFT)


@inlined
def write_points(tokens: Tokens, points: np.ndarray, start: int, stop: int, size: int) -> int:
    for position in range(np.uint64(start), np.uint64(stop)):
        size = write_point(tokens, points[position], size)
    return size


@inlined
def write_token(tokens: Tokens, points: np.ndarray, start: int, stop: int, n_tokens: int) -> int:
    """Append a whole token. Returns the new count."""
    size = tokens.bounds[np.uint64(n_tokens)]
    tokens.bounds[np.uint64(n_tokens + 1)] = write_points(tokens, points, start, stop, size)
    return n_tokens + 1
