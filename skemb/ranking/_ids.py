"""The users' own names for their documents, which stay while positions shift."""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np

from skemb._estimator.fit import State
from skemb._native.caching import derived
from skemb._native.jit import read_only
from skemb._parameters import is_integer
from skemb._text.documents import is_missing
from skemb._text.vocabulary import positions
from skemb.exceptions import InputError
from skemb.ranking._segments import Segments


@dataclass(frozen=True, eq=False)
class _IdSegment:
    ids: np.ndarray  # distinct; int64 or objects

    def __len__(self) -> int:
        return len(self.ids)

    @classmethod
    def merged(cls, parts: Sequence[tuple[_IdSegment, np.ndarray]]) -> _IdSegment:
        return cls(np.concatenate([part.ids[is_kept] for part, is_kept in parts]))

    def id_at(self, place: int) -> Any:
        return self.ids.item(place)

    def places_of(self, ids: np.ndarray) -> np.ndarray:
        """-1 for one that is not here."""
        if object in (ids.dtype, self.ids.dtype) or not len(self):
            return np.fromiter(map(self._places.get, ids.tolist(), repeat(-1)), np.int64, len(ids))
        in_order, order = self._sorted
        nearest = order[in_order.searchsorted(ids).clip(max=len(self) - 1)]
        return np.where(self.ids[nearest] == ids, nearest, -1)

    @derived
    def _places(self) -> dict[Hashable, int]:
        return positions(self.ids.tolist())

    @derived
    def _sorted(self) -> tuple[np.ndarray, np.ndarray]:
        order = self.ids.argsort(kind="stable")
        return self.ids[order], order


@dataclass(frozen=True, eq=False)
class _Numbers:
    """Default ids, which take no memory until they are listed or merged."""

    numbers: range
    merged = _IdSegment.merged

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def ids(self) -> np.ndarray:
        return self._listed.ids

    def id_at(self, place: int) -> int:
        return self.numbers[place]

    def places_of(self, ids: np.ndarray) -> np.ndarray:
        if ids.dtype == object:
            return self._listed.places_of(ids)
        start, stop = self.numbers.start, self.numbers.stop
        return np.where((ids >= start) & (ids < stop), ids - start, -1)

    @derived
    def _listed(self) -> _IdSegment:
        return _IdSegment(np.arange(self.numbers.start, self.numbers.stop))


class Ids:
    """The record of a ranker's fit. An update gives a new one."""

    def __init__(self, n_ever: int, ids: np.ndarray | Segments[Any] | None = None) -> None:
        """`n_ever` counts the removed documents too. No `ids` means the numbers below it."""
        self._n_ever = n_ever
        self._are_positions = ids is None
        if not isinstance(ids, Segments):
            part = _Numbers(range(n_ever)) if ids is None else _IdSegment(np.asarray(ids))
            ids = Segments[Any]((part,))
        self._segments = ids

    def _asdict(self) -> State:
        return {"n_ever": self._n_ever, "ids": None if self._are_positions else self.array}

    @classmethod
    def of(cls, given: np.ndarray | None, n_documents: int) -> Ids:
        return cls(n_documents, given if given is None else _one_each(given, n_documents))

    @property
    def array(self) -> np.ndarray:
        return read_only(self._segments.whole.ids)

    def at(self, positions: np.ndarray) -> list[Any]:
        if self._are_positions:
            return positions.tolist()
        segments = self._segments
        slots = segments.slots_of(positions)
        owners = np.searchsorted(segments.starts, slots, "right") - 1
        pairs = zip(owners.tolist(), slots.tolist(), strict=True)
        return [segments.parts[i].id_at(slot - segments.starts[i]) for i, slot in pairs]

    def positions_of(self, ids: np.ndarray) -> np.ndarray:
        """Of ids that must be known."""
        slots = self._slots_of(ids)
        if (is_unknown := slots < 0).any():
            example = self.at(np.arange(min(1, self._segments.n_documents)))
            hint = f" Its ids are such as {example[0]!r:.60}; see ids_." if example else ""
            raise InputError(f"The ranker holds no document with {_named(ids[is_unknown])}.{hint}")
        return self._segments.positions_of(slots)

    def chosen(self, among: Any) -> np.ndarray:
        """The distinct positions in order, of some ids or of what a mask chooses."""
        given = _as_array(among, "among")
        if given.dtype != bool:
            return np.unique(self.positions_of(given))
        if len(given) != (n_documents := self._segments.n_documents):
            raise InputError(
                f"among is a mask of {len(given):,} values, but the ranker holds {n_documents:,} "
                "documents. Give one for each of ids_, or give ids."
            )
        return given.nonzero()[0]

    def require_new(self, ids: np.ndarray) -> None:
        if (is_taken := self._slots_of(ids) >= 0).any():
            raise InputError(
                f"The ranker already holds a document with {_named(ids[is_taken])}. Remove it "
                "first, or pass other ids."
            )

    def plus(self, given: np.ndarray | None, n_documents: int) -> Ids:
        n_ever = self._n_ever + n_documents
        if given is None and self._are_positions:
            return Ids(n_ever)
        ids = np.arange(self._n_ever, n_ever) if given is None else _one_each(given, n_documents)
        self.require_new(ids)
        return Ids(n_ever, self._segments.plus(_IdSegment(ids)).tidied())

    def minus(self, positions: np.ndarray) -> Ids:
        return Ids(self._n_ever, self._segments.minus(positions).tidied())

    def _slots_of(self, ids: np.ndarray) -> np.ndarray:
        segments = self._segments
        slots = np.full(len(ids), -1)
        for part, start in zip(segments.parts, segments.starts, strict=False):
            places = part.places_of(ids)  # of an id that came twice, only the later can be kept
            slots = np.where(places >= 0, start + places, slots)
        if len(removed := segments.removed):
            slots[removed.take(removed.searchsorted(slots), mode="clip") == slots] = -1
        return slots


def distinct_ids(given: Any, *, is_ordered: bool) -> np.ndarray:
    """The user's ids, as an array of our own."""
    if is_ordered and isinstance(given, set | frozenset):
        raise InputError("ids is a set, which has no order. Pass a list, in that of the documents.")
    ids = _as_array(given, "ids")
    if ids.dtype == bool:
        raise InputError("ids holds booleans. For those that a mask chooses, pass ids_[mask].")
    if ids.dtype == object:
        for item in ids.tolist():
            if type(item) is not str and (is_missing(item) or isinstance(item, bool | np.bool_)):
                raise InputError(f"ids holds {item!r}. Give each document a string or an integer.")
    if len(set(ids.tolist()) if ids.dtype == object else np.unique(ids)) < len(ids):
        last = positions(ids.tolist())
        twice = next(item for i, item in enumerate(ids.tolist()) if last[item] != i)
        raise InputError(f"ids holds {twice!r:.60} more than once. Give each id once.")
    return ids.copy()


def _as_array(given: Any, name: str) -> np.ndarray:
    """Of booleans, of int64, or of any other objects that can be keys of a dict."""
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise InputError(f"{name} must be a list of ids, not {given!r:.60}. For one, pass [id].")
    if hasattr(given, "__array__") and not isinstance(given, Set):
        array = np.asarray(given)
        if array.ndim != 1:
            raise InputError(f"{name} has shape {array.shape}. Pass one column of ids.")
        if array.dtype.kind in "bi":
            return array if array.dtype == bool else array.astype(np.int64, copy=False)
        given = array.tolist() if array.dtype.kind in "OUSTuf" else given
    items = list(given)
    kinds = set(map(type, items))
    if kinds and kinds <= {bool, np.bool_}:
        return np.array(items, bool)
    are_integers = kinds <= {int} or (str not in kinds and all(map(is_integer, items)))
    if are_integers and -(2**63) <= min(items, default=0) <= max(items, default=0) < 2**63:
        return np.array(items, np.int64)
    if unfit := [kind for kind in kinds if not issubclass(kind, Hashable)]:
        raise InputError(f"{name} holds a {unfit[0].__name__}. Use strings or integers as ids.")
    return np.fromiter(items, object, len(items))


def _one_each(ids: np.ndarray, n_documents: int) -> np.ndarray:
    if len(ids) != n_documents:
        raise InputError(
            f"There are {len(ids):,} ids for {n_documents:,} documents. Give one for each."
        )
    return ids


def _named(ids: np.ndarray) -> str:
    more = f" (and {len(ids) - 1:,} more such ids were given)" if len(ids) > 1 else ""
    return f"the id {ids.item(0)!r:.60}{more}"
