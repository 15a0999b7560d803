"""Random numbers for kernels, as a pure function of a seed and a position."""

import numpy as np

from skemb._native.jit import inlined, kernel
from skemb._native.simd import prefetch_to_read

_HALF = np.uint64(32)
_LOW_HALF = np.uint64(0xFFFFFFFF)


@inlined
def random_bits(seed: int, position: int) -> np.uint64:
    """Number `position` of the SplitMix64 sequence that starts at `seed`."""
    bits = np.uint64(seed) + np.uint64(position + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def below(bits: np.uint64, bound: int) -> np.int64:
    """A uniform integer in range(bound), from the high half of `bits`."""
    return np.int64(((bits >> _HALF) * np.uint64(bound)) >> _HALF)


@inlined
def happens(bits: np.uint64, chance: np.uint32) -> np.bool_:
    """True with a probability that `as_chances` has encoded, from the low half of `bits`."""
    return (bits & _LOW_HALF) < chance


def as_chances(probabilities: np.ndarray) -> np.ndarray:
    return (np.minimum(probabilities, 1.0) * (2**32 - 1)).astype(np.uint32)


def alias_table(weights: np.ndarray) -> np.ndarray:
    """Rows of (chance, alias, index), from which `draw` picks in proportion to the weights."""
    loads = weights / weights.mean()
    aliases = _pair_up(loads, np.argsort(loads >= 1, kind="stable"))
    return np.column_stack([as_chances(loads), aliases, np.arange(len(loads), dtype=np.uint32)])


@kernel
def _pair_up(loads: np.ndarray, small_first: np.ndarray) -> np.ndarray:
    """Fill each load below 1 from a larger one, which in turn is filled once it falls below 1."""
    aliases = np.empty(len(loads), np.uint32)
    donor = 0
    for position, index in enumerate(small_first):
        while donor < len(loads) and (donor <= position or loads[small_first[donor]] < 1):
            donor += 1
        aliases[index] = index
        if loads[index] < 1 and donor < len(loads):
            aliases[index] = small_first[donor]
            loads[small_first[donor]] -= 1 - loads[index]
    return aliases


@inlined
def prepare_draw(table: np.ndarray, bits: np.uint64) -> None:
    prefetch_to_read(table, below(bits, len(table)), 0)


@inlined
def draw(table: np.ndarray, bits: np.uint64) -> np.int64:
    row = np.uint64(below(bits, len(table)))
    # As a choice between the row's alias and its index this would become a branch, and mispredict.
    column = 1 + happens(bits, table[row, 0])
    return table[row, np.uint64(column)]
