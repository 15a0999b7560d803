"""A fixed hash table from 64-bit keys to numbers, for lookups that run ahead of the cache."""

import numpy as np

from skemb._native.jit import inlined, kernel
from skemb._native.random import below, random_bits
from skemb._native.simd import prefetch, prefetch_to_read

_AHEAD = 24


def key_table(keys: np.ndarray, first_number: int) -> np.ndarray:
    """Rows of (key, number), which number distinct non-zero keys from `first_number` on."""
    table = np.zeros((2 * len(keys) + 1, 2), np.int64)
    _fill(table, keys, first_number)
    return table


@inlined
def _home(table: np.ndarray, key: int) -> int:
    return below(random_bits(key, 0), len(table))


@inlined
def _slot(table: np.ndarray, key: int) -> np.uint64:
    """Where the key is, or else the free slot where it would be."""
    slot = _home(table, key)
    while (table[np.uint64(slot), 0] != key) & (table[np.uint64(slot), 0] != 0):
        slot = slot + 1 if slot + 1 < len(table) else 0
    return np.uint64(slot)


@kernel
def _fill(table: np.ndarray, keys: np.ndarray, first_number: int) -> None:
    for i in range(len(keys)):
        prefetch(table, _home(table, keys[min(i + _AHEAD, len(keys) - 1)]), 0)
        slot = _slot(table, keys[i])
        table[slot, 0] = keys[i]
        table[slot, 1] = first_number + i


@inlined
def number_of(table: np.ndarray, key: int) -> int:
    """0 for a key that is not there."""
    return table[_slot(table, key), 1]


@kernel
def look_up(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The number of each key, or 0."""
    numbers = np.empty(len(keys), np.int32)
    for i in range(len(keys)):
        prefetch_to_read(table, _home(table, keys[min(i + _AHEAD, len(keys) - 1)]), 0)
        numbers[i] = number_of(table, keys[i])
    return numbers
