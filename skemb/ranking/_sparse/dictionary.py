"""Terms as bytes, in a hash table of plain arrays that can be searched straight from a file."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skemb._estimator.fit import State
from skemb._native.jit import inlined, kernel, read_only
from skemb._native.simd import prefetch
from skemb._native.sizes import compact, require_size
from skemb._text import utf8

_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_MIX = np.uint64(0x9E3779B97F4A7C15)
_SLOTS_PER_TERM = 1.5
_AHEAD = 16


class Spellings(NamedTuple):
    """Term i is ``text[starts[i] : starts[i + 1]]``, which ends in a NUL. Both are read-only."""

    text: np.ndarray  # uint8
    starts: np.ndarray  # int64

    @classmethod
    def of(cls, words: Sequence[str]) -> Spellings:
        return cls.of_packed(utf8.pack(words) + b"\0" if words else b"")

    @classmethod
    def of_packed(cls, packed: bytes) -> Spellings:
        """From words that are each followed by a NUL."""
        text = np.frombuffer(packed, np.uint8)
        return cls(text, read_only(_starts_of_words(text)))

    @classmethod
    def joined(cls, parts: Sequence[Spellings]) -> Spellings:
        text = np.concatenate([part.text for part in parts])
        lengths = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
        return cls(read_only(text), read_only(lengths.cumsum()))

    @property
    def n_terms(self) -> int:
        return len(self.starts) - 1

    def words(self) -> list[str]:
        return utf8.unpack(self.text.tobytes())[:-1]

    def take(self, terms: np.ndarray) -> Spellings:
        return Spellings(*map(read_only, _take(*self, terms.astype(np.int64))))


class Dictionary(NamedTuple):
    spellings: Spellings  # which are distinct
    slots: np.ndarray  # int32; probed linearly, and -1 where free

    @classmethod
    def of(cls, spellings: Spellings) -> Dictionary:
        return cls(spellings, read_only(_fill(*spellings)))

    @classmethod
    def union(cls, parts: Sequence[Spellings]) -> tuple[Dictionary, list[np.ndarray]]:
        """Each term once, and for each part the numbers of its terms."""
        joined = Spellings.joined(parts)
        firsts = _firsts(*joined)
        is_first = firsts == np.arange(len(firsts))
        numbers = (is_first.cumsum(dtype=np.int32) - 1)[firsts]
        bounds = np.cumsum([part.n_terms for part in parts[:-1]], dtype=np.int64)
        return cls.of(joined.take(np.flatnonzero(is_first))), np.split(numbers, bounds)

    def find(self, terms: Spellings) -> np.ndarray:
        """The number of each, or -1."""
        if terms is self.spellings:
            return np.arange(terms.n_terms)
        return _find(*self.spellings, self.slots, *terms)

    def state(self) -> State:
        text, starts = self.spellings
        return {"text": text, "lengths": compact(np.diff(starts)), "slots": self.slots}

    @classmethod
    def restore(cls, state: State) -> Dictionary:
        starts = np.zeros(len(state["lengths"]) + 1, np.int64)
        np.cumsum(state["lengths"], dtype=np.int64, out=starts[1:])
        text, slots = (read_only(np.asarray(state[name])) for name in ("text", "slots"))
        require_size("the terms' text", len(text), starts[-1])
        return cls(Spellings(text, read_only(starts)), slots)


@inlined
def hash_of(text: np.ndarray, starts: np.ndarray, term: int) -> np.int64:
    """32 bits. Stored dictionaries depend on them."""
    bits = _FNV_START
    for position in range(np.uint64(starts[term]), np.uint64(starts[term + 1])):
        bits = (bits ^ np.uint64(text[position])) * _FNV_PRIME
    return np.int64(bits * _MIX >> np.uint64(32))


@inlined
def _home(text: np.ndarray, starts: np.ndarray, term: int, n_slots: int) -> int:
    bits = np.uint64(hash_of(text, starts, term))
    return int(np.int64(bits * np.uint64(n_slots) >> np.uint64(32)))


@inlined
def _free_slots(n_terms: int) -> np.ndarray:
    slots = np.empty(int(_SLOTS_PER_TERM * n_terms) + 1, np.int32)
    for slot in range(len(slots)):
        slots[slot] = -1
    return slots


@inlined
def _slot_of(
    text: np.ndarray,
    starts: np.ndarray,
    slots: np.ndarray,
    sought_text: np.ndarray,
    sought_starts: np.ndarray,
    sought: int,
) -> int:
    """Where the sought term is, or else the free slot where it would be."""
    start = sought_starts[sought]
    length = sought_starts[sought + 1] - start
    slot = _home(sought_text, sought_starts, sought, len(slots))
    while slots[slot] >= 0:
        own = starts[slots[slot]]
        if starts[slots[slot] + 1] - own == length:
            matched = 0
            while matched < length and text[own + matched] == sought_text[start + matched]:
                matched += 1
            if matched == length:
                break
        slot = slot + 1 if slot + 1 < len(slots) else 0
    return slot


@kernel
def _fill(text: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The slots of distinct terms, which need not be compared."""
    homes, slots = np.empty(len(starts) - 1, np.int64), _free_slots(len(starts) - 1)
    for term in range(len(homes)):
        homes[term] = _home(text, starts, term, len(slots))
    as_matrix = slots[None]
    for term in range(len(homes)):
        slot = int(homes[term])
        prefetch(as_matrix, 0, homes[min(term + _AHEAD, len(homes) - 1)])
        while slots[slot] >= 0:
            slot = slot + 1 if slot + 1 < len(slots) else 0
        slots[slot] = term
    return slots


@kernel
def _firsts(text: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """For each term, the first that is spelled the same."""
    firsts, slots = np.empty(len(starts) - 1, np.int32), _free_slots(len(starts) - 1)
    for term in range(len(firsts)):
        slot = _slot_of(text, starts, slots, text, starts, term)
        if slots[slot] < 0:
            slots[slot] = term
        firsts[term] = slots[slot]
    return firsts


@kernel
def _find(
    text: np.ndarray,
    starts: np.ndarray,
    slots: np.ndarray,
    sought_text: np.ndarray,
    sought_starts: np.ndarray,
) -> np.ndarray:
    numbers = np.empty(len(sought_starts) - 1, np.int64)
    for sought in range(len(numbers)):
        numbers[sought] = slots[_slot_of(text, starts, slots, sought_text, sought_starts, sought)]
    return numbers


@kernel
def _starts_of_words(text: np.ndarray) -> np.ndarray:
    n_words = 0
    for byte in text:
        n_words += byte == 0
    starts = np.empty(n_words + 1, np.int64)
    starts[0] = word = 0
    for position in range(len(text)):
        starts[word + 1] = position + 1
        word += text[position] == 0
    return starts


@kernel
def _take(text: np.ndarray, starts: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    new_starts = np.empty(len(terms) + 1, np.int64)
    new_starts[0] = 0
    for i, term in enumerate(terms):
        new_starts[i + 1] = new_starts[i] + starts[term + 1] - starts[term]
    new_text = np.empty(new_starts[-1], np.uint8)
    for i, term in enumerate(terms):
        for position in range(starts[term + 1] - starts[term]):
            new_text[new_starts[i] + position] = text[starts[term] + position]
    return new_text, new_starts
