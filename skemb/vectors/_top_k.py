"""The k best scores of a row, with ties going to the lower position.

A score and its position are packed into one integer *key* that sorts the same way. A row's best
keys form a heap with the worst of them first.
"""

from functools import lru_cache

import numpy as np

from skemb._native.bits import trailing_zeros, without_lowest_bit
from skemb._native.jit import inlined, kernel
from skemb._native.sizes import require_size
from skemb._parameters import integer
from skemb.results import SearchResult

_POSITIONS = 0xFFFFFFFF
_SIGN, _MAGNITUDE = 0x80000000, 0x7FFFFFFF  # of a float32
_SCAN_BLOCK = 64
_POSITIVE_INTEGER = integer(1)


def empty_heaps(n_queries: int, k: int, n_candidates: int, least: float = -np.inf) -> np.ndarray:
    """Heaps that take no score below `least`."""
    _POSITIVE_INTEGER.check("search", "k", k)
    heaps = np.empty((n_queries, min(k, n_candidates)), np.int64)
    heaps.fill(_empty_key(least))
    return heaps


def best_first(heaps: np.ndarray, least: float = -np.inf) -> SearchResult:
    """A place that nothing has taken has the position -1 and the score 0."""
    heaps.sort()
    return SearchResult(*_unpack_reversed(heaps, _empty_key(least)))


@lru_cache(maxsize=64)
def _empty_key(least: float) -> int:
    """The highest key of a score below `least`."""
    with np.errstate(over="ignore"):
        below = np.nextafter(np.float32(least), np.float32(-np.inf))
    magnitude = int(below.view(np.int32)) & _MAGNITUDE
    return (-magnitude if below < 0 else magnitude) << 32 | _POSITIONS


@inlined
def _key_of(score: np.float32, position: int) -> np.int64:
    """The bits of a float sort as it does, once a negative one's magnitude is negated."""
    bits = np.int64(np.float32(score).view(np.int32))
    rank = bits if bits >= 0 else -(bits & _MAGNITUDE)
    return (rank << 32) | (_POSITIONS - position)


@inlined
def score_of(key: int) -> np.float32:
    rank = key >> 32
    return np.uint32(rank if rank >= 0 else _SIGN | -rank).view(np.float32)


@inlined
def offer(heap: np.ndarray, score: np.float32, position: int) -> np.float32:
    """Keep a candidate if it beats the worst one. Returns the worst score that is now kept."""
    key = _key_of(score, position)
    if key > heap[0]:
        parent, child = 0, 1
        while child < len(heap):
            sibling = min(child + 1, len(heap) - 1)
            child += heap[sibling] < heap[child]
            if heap[child] >= key:
                break
            heap[parent] = heap[child]
            parent = child
            child = 2 * child + 1
        heap[parent] = key
    return score_of(heap[0])


@inlined
def offer_row(heap: np.ndarray, scores: np.ndarray, first_position: int) -> None:
    """Offer consecutive candidates, which must lie after all that the heap has seen."""
    worst = score_of(heap[0])
    for start in range(0, len(scores), _SCAN_BLOCK):
        stop = min(start + _SCAN_BLOCK, len(scores))
        n_better = np.int32(0)
        for i in range(np.uint64(start), np.uint64(stop)):  # vectorised, and nearly always 0
            n_better = np.int32(n_better + np.int32(scores[i] > worst))
        if not n_better:
            continue
        better = np.uint64(0)  # a bit for each
        for bit in range(np.uint64(stop - start)):
            better |= np.uint64(scores[np.uint64(start) + bit] > worst) << bit
        while better:
            place = start + trailing_zeros(better)
            worst = offer(heap, scores[place], first_position + place)
            better = without_lowest_bit(better)


def offer_rows(heaps: np.ndarray, scores: np.ndarray, first_position: int) -> None:
    """`heaps` is (n_queries, k), and `scores` is (n_queries, n_candidates)."""
    require_size("the scores", len(scores), len(heaps))
    _offer_rows(heaps, scores, first_position)


@kernel
def _offer_rows(heaps: np.ndarray, scores: np.ndarray, first_position: int) -> None:
    for row in range(len(heaps)):
        offer_row(heaps[row], scores[row], first_position)


@kernel
def _unpack_reversed(keys: np.ndarray, empty: int) -> tuple[np.ndarray, np.ndarray]:
    scores, positions = np.empty(keys.shape, np.float32), np.empty(keys.shape, np.int64)
    for row in range(keys.shape[0]):
        for column in range(keys.shape[1]):
            key = keys[row, keys.shape[1] - 1 - column]
            scores[row, column] = 0 if key == empty else score_of(key)
            positions[row, column] = -1 if key == empty else _POSITIONS - (key & _POSITIONS)
    return scores, positions
