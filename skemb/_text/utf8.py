"""Strings as bytes for kernels, and back.

Words are separated by NUL. UTF-8 never uses the byte 0xFF, so it stands for a NUL inside a word.
"""

from collections.abc import Callable, Sequence


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def pack(words: Sequence[str]) -> bytes:
    text = "\0".join(words)
    if text.count("\0") < len(words):
        return _encode(text)
    return b"\0".join(_encode(word).replace(b"\0", b"\xff") for word in words)


def unpack(data: bytes) -> list[str]:
    if b"\xff" not in data:
        return data.decode("utf-8", "surrogatepass").split("\0")
    words = (word.replace(b"\xff", b"\0") for word in data.split(b"\0"))
    return [word.decode("utf-8", "surrogatepass") for word in words]


def escaped(packed: bytes) -> str:
    """One text in which NUL only separates, since a byte that is no UTF-8 becomes a surrogate."""
    return packed.decode("utf-8", "surrogateescape")


def edited(packed: bytes, edit: Callable[[str], str]) -> bytes:
    """All the words after one call of `edit`, which must leave NULs and surrogates alone."""
    text = escaped(packed)
    new = edit(text)
    return packed if new == text else new.encode("utf-8", "surrogateescape")
