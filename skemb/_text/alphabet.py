"""Put words in the order of Python's strings, without making a string of each."""

import numpy as np

from skemb._native.jit import kernel
from skemb._text import utf8

_FEW_WORDS = 1000
# UTF-8 sorts as its code points do. A NUL within a word must come right after the word's end.
_RANKS = bytes([0, *range(2, 256), 1])


def alphabetical_order(words: list[str]) -> np.ndarray:
    if len(words) <= _FEW_WORDS:
        return np.array(sorted(range(len(words)), key=words.__getitem__), np.int64)
    text = utf8.pack(words) + b"\0"
    return _order(text, _starts(text))


def alphabetized(words: list[str]) -> tuple[list[str], np.ndarray]:
    """The words in order, and the new place of each."""
    order = alphabetical_order(words)
    return [words[i] for i in order.tolist()], _places(order)


def alphabetized_text(text: bytes) -> tuple[bytes, np.ndarray]:
    """The same for packed words, of which each is followed by a NUL."""
    if text.count(0) <= _FEW_WORDS:
        words, places = alphabetized(utf8.unpack(text)[:-1])
        return utf8.pack([*words, ""]), places
    starts = _starts(text)
    order = _order(text, starts)
    return _rearranged(text, starts, order).tobytes(), _places(order)


def _starts(text: bytes) -> np.ndarray:
    """Of each word, and last the end of the text."""
    return np.flatnonzero(np.frombuffer(b"\0" + text, np.uint8) == 0)


def _places(order: np.ndarray) -> np.ndarray:
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order), dtype=np.int32)
    return places


def _order(text: bytes, starts: np.ndarray) -> np.ndarray:
    """Sorts integers made of the first bytes, and then each group of ties by its next bytes."""
    ranks = text.translate(_RANKS)
    order, tied = np.arange(len(starts) - 1), np.arange(len(starts) - 1)
    groups, n_read = np.zeros(len(tied), np.int64), 0
    while len(tied):
        n_bytes = (64 - int(groups[-1]).bit_length()) // 8
        keys = _keys(ranks, starts[order[tied]] + n_read, groups, n_bytes)
        by_key = keys.argsort()
        order[tied], keys = order[tied[by_key]], keys[by_key]
        as_next = (keys[:-1] == keys[1:]) & (keys[1:] & 0xFF != 0)  # and the word goes on
        as_previous = np.append(False, as_next)
        is_tied = as_previous | np.append(as_next, False)
        tied, groups = tied[is_tied], np.cumsum(~as_previous[is_tied])
        n_read += n_bytes
    return order


@kernel
def _keys(ranks: bytes, positions: np.ndarray, groups: np.ndarray, n_bytes: int) -> np.ndarray:
    """Each group's number, followed by the bytes at its position. A word's end repeats."""
    data, keys = np.frombuffer(ranks, np.uint8), np.empty(len(positions), np.uint64)
    for i, position in enumerate(positions):
        key = np.uint64(groups[i])
        for _ in range(n_bytes):
            rank = data[np.uint64(position)]
            key = key << np.uint64(8) | np.uint64(rank)
            position += rank != 0
        keys[i] = key
    return keys


@kernel
def _rearranged(text: bytes, starts: np.ndarray, order: np.ndarray) -> np.ndarray:
    data, out, size = np.frombuffer(text, np.uint8), np.empty(len(text), np.uint8), 0
    for word in order:
        for position in range(starts[word], starts[word + 1]):
            out[np.uint64(size)] = data[np.uint64(position)]
            size += 1
    return out
