"""A hash table that numbers tokens as they are written, so Python sees each spelling once."""

from collections.abc import Sequence

import numpy as np

from skemb._native.bits import eight_bytes
from skemb._native.growing import extended
from skemb._native.jit import inlined, kernel
from skemb._native.simd import prefetch_to_read
from skemb._text import utf8
from skemb._text.writing import PADDING

_KEY_BYTES = 23  # a longer spelling is keyed by a hash, and then compared in full
_LONG = np.uint64(0xFF << 56)
_MIX = np.uint64(0x9E3779B97F4A7C15)
# Row n keeps the first n bytes of four 64-bit words.
_MASKS = (np.tri(_KEY_BYTES + 1, 32, -1, np.uint8) * np.uint8(0xFF)).view(np.uint64)
_START = 3  # the column after an entry's key
_GROUP = 64  # tokens whose slots and entries are fetched together


class SpellingTable:
    """Spellings in order of first sight: an entry for each, and their bytes with NULs between."""

    size = _n_bytes = 0
    _slots = np.full((1, 1), -1, np.int32)
    _entries = np.empty((0, 4), np.uint64)
    _text = np.empty(0, np.uint8)

    def add(self, data: np.ndarray, bounds: np.ndarray, gap: int = 0) -> np.ndarray:
        """The number of each token. `gap` bytes before each bound belong to none."""
        if self.size + len(bounds) > len(self._entries):
            self._slots, self._entries = grown(self._entries, self.size, self.size + len(bounds))
        needed = self._n_bytes + bounds.item(-1) - bounds.item(0) + len(bounds) + PADDING
        if needed > len(self._text):
            self._text = extended(self.text, needed + self._n_bytes)
        numbers, self.size, self._n_bytes = number_tokens(
            data, bounds, gap, *self.arrays, self.size, self._n_bytes, True
        )
        return numbers

    def add_words(self, words: Sequence[str]) -> np.ndarray:
        return self.add_packed(utf8.pack(words))

    def add_packed(self, words: bytes) -> np.ndarray:
        return self.add(*_as_tokens(words + b"\0"), gap=1)

    def find(self, text: bytes) -> np.ndarray:
        """The number of each spelling, or -1. Each is followed by a NUL."""
        return number_tokens(*_as_tokens(text), 1, *self.arrays, self.size, 0, False)[0]

    def add_from(self, other: SpellingTable, first: int) -> np.ndarray:
        """The numbers here of another table's spellings from `first` on."""
        starts = other._entries[first : other.size, _START].astype(np.int64)
        return self.add(other._text, np.append(starts, other._n_bytes), gap=1)

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `number_tokens` takes them."""
        return self._slots, self._entries, self._text

    @property
    def text(self) -> np.ndarray:
        """Each spelling, followed by a NUL."""
        return self._text[: self._n_bytes]


def _as_tokens(text: bytes) -> tuple[np.ndarray, np.ndarray]:
    data = np.frombuffer(bytearray(b"\0" + text + b" " * PADDING), np.uint8)
    return data, (data == 0).nonzero()[0] + 1


@inlined
def _key(data: np.ndarray, start: int, length: int) -> tuple[np.uint64, np.uint64, np.uint64]:
    """A spelling's bytes as three integers. For a long one, the third is a hash of the rest."""
    masks = np.uint64(min(length, _KEY_BYTES))
    first = eight_bytes(data, start) & _MASKS[masks, 0]
    second = eight_bytes(data, start + 8) & _MASKS[masks, 1]
    if length <= _KEY_BYTES:
        return first, second, eight_bytes(data, start + 16) & _MASKS[masks, 2]
    rest = eight_bytes(data, start + length - 8) + np.uint64(length)
    for position in range(start + 16, start + length - 8, 8):
        rest = _scramble(rest) ^ eight_bytes(data, position)
    return first, second, _scramble(rest) | _LONG


@inlined
def _scramble(bits: np.uint64) -> np.uint64:
    bits *= _MIX
    return bits ^ (bits >> np.uint64(32))


@inlined
def _first_slot(keys: np.ndarray, row: int, mask: np.uint64) -> np.uint64:
    mixed = _scramble(_scramble(keys[row, 0]) ^ keys[row, 1]) ^ keys[row, 2]
    return (mixed * _MIX >> np.uint64(32)) & mask


@kernel
def grown(old: np.ndarray, size: int, needed: int) -> tuple[np.ndarray, np.ndarray]:
    """Slots and entries with room for `needed` spellings, which start with `old[:size]`."""
    capacity = 1
    while capacity <= needed:
        capacity *= 2
    slots, entries = np.empty((1, 2 * capacity), np.int32), np.empty((capacity, 4), np.uint64)
    for slot in range(2 * capacity):
        slots[0, slot] = -1
    mask = np.uint64(2 * capacity - 1)
    for number in range(size):
        for column in range(4):
            entries[number, column] = old[number, column]
        free = _first_slot(old, number, mask)
        while slots[0, free] >= 0:
            free = (free + np.uint64(1)) & mask
        slots[0, free] = number
    return slots, entries


@kernel
def number_tokens(
    data: np.ndarray,
    bounds: np.ndarray,
    gap: int,
    slots: np.ndarray,
    entries: np.ndarray,
    text: np.ndarray,
    size: int,
    n_bytes: int,
    may_add: bool,
) -> tuple[np.ndarray, int, int]:
    """Each token's number, or -1 if it is new and may not be added; the new size and bytes.

    `slots` (1, a power of two) is probed linearly, and holds rows of `entries` (capacity, 4): a
    spelling's key, and its start in `text`. Tokens go in groups, so that their cache misses
    overlap: first the slots are fetched, then the entries, and only then are they compared.
    """
    numbers, keys = np.empty(len(bounds) - 1, np.int32), np.empty((_GROUP, 4), np.uint64)
    mask = np.uint64(slots.shape[1] - 1)
    for first in range(0, len(numbers), _GROUP):
        n_tokens = min(_GROUP, len(numbers) - first)
        for i in range(n_tokens):
            start = bounds[np.uint64(first + i)]
            stop = bounds[np.uint64(first + i + 1)] - gap
            keys[i, 0], keys[i, 1], keys[i, 2] = _key(data, start, stop - start)
            keys[i, 3] = _first_slot(keys, i, mask)
            prefetch_to_read(slots, 0, keys[i, 3])
        for i in range(n_tokens):
            prefetch_to_read(entries, max(slots[0, keys[i, 3]], 0), 0)
        for i in range(n_tokens):
            start = bounds[np.uint64(first + i)]
            stop = bounds[np.uint64(first + i + 1)] - gap
            slot = keys[i, 3]
            while True:
                number = np.int64(slots[0, slot])
                if number < 0:
                    break
                different_bits = entries[number, 0] ^ keys[i, 0]
                different_bits |= entries[number, 1] ^ keys[i, 1]
                different_bits |= entries[number, 2] ^ keys[i, 2]
                if not different_bits and (
                    stop - start <= _KEY_BYTES
                    or _is_at(text, entries[number, _START], data, start, stop)
                ):
                    break
                slot = (slot + np.uint64(1)) & mask
            if number < 0 and may_add:
                number = np.int64(size)
                slots[0, slot] = number
                for column in range(3):
                    entries[size, column] = keys[i, column]
                entries[size, _START] = n_bytes
                for position in range(stop - start):
                    text[n_bytes + position] = data[start + position]
                text[n_bytes + stop - start] = 0
                size += 1
                n_bytes += stop - start + 1
            numbers[np.uint64(first + i)] = number
    return numbers, size, n_bytes


@inlined
def _is_at(text: np.ndarray, stored: np.uint64, data: np.ndarray, start: int, stop: int) -> bool:
    """A shorter stored spelling ends in a NUL, which no token holds, so this stays within it."""
    matched = 0
    while start + matched < stop and text[np.int64(stored) + matched] == data[start + matched]:
        matched += 1
    return start + matched == stop and text[np.int64(stored) + matched] == 0
