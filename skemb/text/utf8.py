"""Strings as bytes for kernels, and back.

Words are separated by NUL. UTF-8 never uses the byte 0xFF, so it stands for a NUL inside a word.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skemb._native.jit import inlined


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def pack(words: Sequence[str]) -> bytes:
    text = "\0".join(words)
    if text.count("\0") < len(words):
        return encode(text)
    return b"\0".join(encode(word).replace(b"\0", b"\xff") for word in words)


def unpack(data: bytes) -> list[str]:
    if b"\xff" not in data:
        return data.decode("utf-8", "surrogatepass").split("\0")
    words = (word.replace(b"\xff", b"\0") for word in data.split(b"\0"))
    return [word.decode("utf-8", "surrogatepass") for word in words]


@inlined
def character_at(data: np.ndarray, position: int) -> tuple[int, int]:
    """The code point that starts at `position`, and its length in bytes."""
    lead: Any = np.int64(data[position])
    if lead < 0x80:
        return lead, 1
    size = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    point = lead & (0x7F >> size)
    for i in range(1, size):
        point = (point << 6) | (data[position + i] & 0x3F)
    return point, size
