"""A collection as a few immutable segments, so that an update need not rewrite it.

An addition makes a new segment, and a removal only notes the document's *slot*: its place when
the removed documents are counted too. Segments of like size are merged, and so a document is
rewritten only a logarithmic number of times.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, Protocol, Self

import numpy as np

from skemb._native.caching import derived
from skemb._native.jit import read_only
from skemb.ranking._searchable import Wanted
from skemb.results import SearchResult
from skemb.vectors._top_k import best_first, empty_heaps

_SIZE_RATIO = 8  # of a segment to the next; fewer segments make a search quicker
_MOST_REMOVED = 1 / 5  # of the slots
NO_SLOTS = read_only(np.empty(0, np.int64))
NO_MASK = read_only(np.empty(0, np.bool_))


class Segment(Protocol):
    def __len__(self) -> int: ...

    @classmethod
    def merged(cls, parts: Sequence[tuple[Self, np.ndarray]]) -> Self:
        """One segment, of the documents that the mask beside each part keeps. They may be none."""


class Allowed(NamedTuple):
    """The documents of one segment that a search may give. Both arrays are read-only."""

    mask: np.ndarray = NO_MASK  # empty if all are
    listed: np.ndarray = NO_SLOTS  # the same as places in order, if the user chose them


class Segments[Kind: Segment]:
    def __init__(self, parts: tuple[Kind, ...], removed: np.ndarray = NO_SLOTS) -> None:
        """There is at least one part, and the `removed` slots are in order."""
        self.parts, self.removed = parts, removed
        self.starts = [*accumulate(map(len, parts), initial=0)]  # and last the number of slots
        self.n_documents = self.starts[-1] - len(removed)

    @derived
    def is_kept(self) -> np.ndarray:
        """For each slot."""
        mask = np.ones(self.starts[-1], np.bool_)
        mask[self.removed] = False
        return read_only(mask)

    @derived
    def whole(self) -> Kind:
        """One segment in which places are positions."""
        is_whole = len(self.parts) == 1 and not len(self.removed)
        return self.parts[0] if is_whole else self._merged_from(0)

    def slots_of(self, positions: np.ndarray) -> np.ndarray:
        if not len(self.removed):
            return positions
        return positions + self._kept_before_removed.searchsorted(positions, "right")

    def positions_of(self, slots: np.ndarray) -> np.ndarray:
        """-1 stays as it is."""
        return slots - self.removed.searchsorted(slots) if len(self.removed) else slots

    def split(self, slots: np.ndarray) -> list[np.ndarray]:
        """Slots in order, as places in each part."""
        if len(self.parts) == 1:
            return [slots]
        bounds = pairwise(slots.searchsorted(self.starts).tolist())
        return [slots[a:b] - start for (a, b), start in zip(bounds, self.starts, strict=False)]

    def plus(self, part: Kind) -> Segments[Kind]:
        if not len(part):
            return self
        return Segments((*self.parts, part), self.removed) if self.starts[-1] else Segments((part,))

    def minus(self, positions: np.ndarray) -> Segments[Kind]:
        slots = self.slots_of(positions)
        return Segments(
            self.parts, np.insert(self.removed, self.removed.searchsorted(slots), slots)
        )

    def tidied(self) -> Segments[Kind]:
        """To follow `plus` or `minus`. The slots that go are the last ones of `removed`."""
        if len(self.removed) > _MOST_REMOVED * self.starts[-1]:
            return Segments((self.whole,))
        first = last = len(self.parts) - 1
        n_slots = self.starts[-1]
        while first and len(self.parts[first - 1]) < _SIZE_RATIO * (n_slots - self.starts[first]):
            first -= 1
        if first == last:
            return self
        earlier = self.removed[: self.removed.searchsorted(self.starts[first])]
        return Segments((*self.parts[:first], self._merged_from(first)), earlier)

    def search(
        self,
        n_queries: int,
        wanted: Wanted,
        offer: Callable[[int, Allowed, np.ndarray], None],
    ) -> SearchResult:
        """`offer(i, allowed, heaps)` offers the documents of part i, under their slots."""
        heaps = empty_heaps(n_queries, wanted.k, self.n_documents, wanted.min_score)
        for i, allowed in enumerate(self._allowed(wanted.among)):
            if allowed is not None and heaps.size:
                offer(i, allowed, heaps)
        scores, slots = best_first(heaps, wanted.min_score)
        return SearchResult(scores, self.positions_of(slots))

    def by_position(self, blocks: list[np.ndarray]) -> np.ndarray:
        """One matrix from those that have a column for each place of a part."""
        scores = blocks[0] if len(blocks) == 1 else np.hstack(blocks)
        return scores.compress(self.is_kept, axis=1) if len(self.removed) else scores

    @derived
    def _kept_before_removed(self) -> np.ndarray:
        return self.removed - np.arange(len(self.removed))

    @derived
    def _all_allowed(self) -> list[Allowed | None]:
        if not len(self.removed):
            return [Allowed()] * len(self.parts)
        return [Allowed(self.is_kept[start:stop]) for start, stop in pairwise(self.starts)]

    def _allowed(self, among: np.ndarray | None) -> list[Allowed | None]:
        """None for a part that has nothing to give."""
        if among is None:
            return self._all_allowed
        pairs = zip(self.parts, self.split(self.slots_of(among)), strict=True)
        return [_only(places, len(part)) if len(places) else None for part, places in pairs]

    def _merged_from(self, first: int) -> Kind:
        masks = [self.is_kept[start:stop] for start, stop in pairwise(self.starts[first:])]
        return self.parts[0].merged([*zip(self.parts[first:], masks, strict=True)])


def _only(places: np.ndarray, size: int) -> Allowed:
    mask = np.zeros(size, np.bool_)
    mask[places] = True
    return Allowed(read_only(mask), read_only(places))
