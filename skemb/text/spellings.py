"""A hash table that numbers tokens as they are written, so Python sees each spelling once."""

import numpy as np

from skemb._native.bits import eight_bytes
from skemb._native.jit import inlined, kernel
from skemb.text import utf8

PADDING = 16  # bytes that must follow the last token, because keys are read in whole words

_KEY_BYTES = 15  # a longer spelling is keyed by a hash, and then compared in full
_LONG = np.uint64(0xFF << 56)
_MIX = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([(1 << 8 * n) - 1 for n in range(9)], np.uint64)
_NONE = np.empty(0, np.int32), np.empty((0, 2), np.uint64), np.zeros(1, np.int64)


class SpellingTable:
    """Spellings in order of first sight: two key words each, and their bytes end to end."""

    def __init__(self) -> None:
        self.size = 0
        self._slots, self._keys, self._starts = _NONE
        self._text = np.empty(0, np.uint8)

    def add(self, data: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """Each token's number, and the spellings that are new."""
        known, used = self.size, int(self._starts[self.size])
        if known + len(edges) // 2 >= len(self._keys):
            capacity = 1 << (known + len(edges) // 2).bit_length()
            self._slots, self._keys, self._starts = _grown(
                self._keys, self._starts, known, capacity
            )
        if used + len(data) + len(edges) > len(self._text):
            text = np.empty(2 * used + len(data) + len(edges), np.uint8)
            text[:used] = self._text[:used]
            self._text = text
        numbers, self.size = _number_tokens(
            data, edges, self._slots, self._keys, self._starts, self._text, known
        )
        if self.size == known:
            return numbers, []
        return numbers, utf8.unpack(self._text[used : self._starts[self.size] - 1].tobytes())


@inlined
def _key(data: np.ndarray, start: int, length: int) -> tuple[np.uint64, np.uint64]:
    head = eight_bytes(data, start) & _FIRST_BYTES[np.uint64(min(length, 8))]
    if length <= _KEY_BYTES:
        return head, eight_bytes(data, start + 8) & _FIRST_BYTES[np.uint64(max(length - 8, 0))]
    tail = eight_bytes(data, start + length - 8) + np.uint64(length)
    for position in range(start + 8, start + length - 8, 8):
        tail = _scramble(tail) ^ eight_bytes(data, position)
    return head, _scramble(tail) | _LONG


@inlined
def _scramble(bits: np.uint64) -> np.uint64:
    bits *= _MIX
    return bits ^ (bits >> np.uint64(32))


@inlined
def _first_slot(head: np.uint64, tail: np.uint64, mask: np.uint64) -> np.uint64:
    return (((_scramble(head) ^ tail) * _MIX) >> np.uint64(32)) & mask


@kernel
def _grown(
    old_keys: np.ndarray, old_starts: np.ndarray, size: int, capacity: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    slots = np.empty(2 * capacity, np.int32)
    keys = np.empty((capacity, 2), np.uint64)
    starts = np.empty(capacity + 1, np.int64)
    for slot in range(len(slots)):
        slots[slot] = -1
    starts[0] = 0
    mask = np.uint64(len(slots) - 1)
    for number in range(size):
        keys[number, 0], keys[number, 1] = old_keys[number, 0], old_keys[number, 1]
        starts[number + 1] = old_starts[number + 1]
        free = _first_slot(keys[number, 0], keys[number, 1], mask)
        while slots[free] >= 0:
            free = (free + np.uint64(1)) & mask
        slots[free] = number
    return slots, keys, starts


@kernel
def _number_tokens(
    data: np.ndarray,
    edges: np.ndarray,
    slots: np.ndarray,
    keys: np.ndarray,
    starts: np.ndarray,
    text: np.ndarray,
    size: int,
) -> tuple[np.ndarray, int]:
    numbers = np.empty(len(edges) // 2, np.int32)
    mask = np.uint64(len(slots) - 1)
    for token in range(len(numbers)):
        start = edges[2 * token]
        length = edges[2 * token + 1] - start
        head, tail = _key(data, start, length)
        slot = _first_slot(head, tail, mask)
        while True:
            number = slots[slot]
            if number < 0:
                slots[slot] = number = size
                size += 1
                keys[number, 0], keys[number, 1] = head, tail
                for i in range(length):
                    text[starts[number] + i] = data[start + i]
                text[starts[number] + length] = 0
                starts[size] = starts[number] + length + 1
                break
            if keys[number, 0] == head and keys[number, 1] == tail:
                if length <= _KEY_BYTES:
                    break
                stored = starts[number]
                if starts[number + 1] - stored == length + 1 and _equal(
                    text, stored, data, start, length
                ):
                    break
            slot = (slot + np.uint64(1)) & mask
        numbers[token] = number
    return numbers, size


@inlined
def _equal(text: np.ndarray, stored: int, data: np.ndarray, start: int, length: int) -> bool:
    """Compare two long spellings whose first eight bytes are known to agree."""
    difference = eight_bytes(text, stored + length - 8) ^ eight_bytes(data, start + length - 8)
    for i in range(8, length - 8, 8):
        difference |= eight_bytes(text, stored + i) ^ eight_bytes(data, start + i)
    return difference == 0
