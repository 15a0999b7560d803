"""Dense documents as unit rows, and the exact search among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple, Self

import numpy as np

from skemb._estimator.fit import State
from skemb._native.byte_sums import ARE_QUICK
from skemb._native.caching import derived
from skemb._native.jit import read_only
from skemb._native.padding import padded_copy
from skemb._native.sizes import ceil_div, require_size, round_up
from skemb._native.threads import run_jobs, thread_count
from skemb.ranking._dense.cosines import Contest, normalized, offer_places, put_cosines
from skemb.ranking._dense.sieve import MOST_FEATURES, SHEAF, Sieve
from skemb.ranking._dense.sifting import Candidates, sift
from skemb.ranking._searchable import Wanted
from skemb.ranking._segments import NO_MASK, NO_SLOTS, Allowed, Segments
from skemb.ranking._twins import first_equal_dense_rows
from skemb.results import SearchResult

_QUERY_BLOCK = 512
_BLOCK_KEYS = 1 << 17  # so that the heaps of a block stay in the cache
_FEWEST_OWN_QUERIES = 64  # of a thread; with fewer, the threads divide the documents
_FEWEST_SIFTED, _FEWEST_SIFTED_FLOATS = 512, 1 << 15
_CHUNK_FLOATS = 1 << 21  # of the documents, which bounds what a job copies and lists
_JOB_COST = 1 << 32  # some milliseconds
_LEAST_SHARED_COST = 1 << 30  # about two milliseconds, against the start of the threads


class _Way(NamedTuple):
    """A way to search, by its measured costs. The unit is the time of one product of bytes."""

    to_start: int
    to_read: int  # a feature of a document
    to_multiply: int  # that with a query's

    def cost(self, n_floats: int, n_queries: int) -> int:
        return self.to_start + n_floats * (self.to_read + self.to_multiply * n_queries)


_SCORE = _Way(0, 120, 5)
_SIFT = _Way(1 << 24, 12, 1)
_ROUND_AND_SIFT = _Way(1 << 25, 250, 1)  # the listed documents alone


@dataclass(frozen=True, eq=False)
class DenseSegment:
    units: np.ndarray  # read-only
    stored_sieve: Sieve | None = None

    def __len__(self) -> int:
        return len(self.units)

    @classmethod
    def merged(cls, parts: Sequence[tuple[Self, np.ndarray]]) -> Self:
        kept = [np.flatnonzero(mask) for _, mask in parts]
        units = np.empty((sum(map(len, kept)), parts[0][0].units.shape[1]), np.float32)
        start = 0
        for (part, _), places in zip(parts, kept, strict=True):
            # The default mode would go through a copy.
            part.units.take(places, axis=0, out=units[start : start + len(places)], mode="clip")
            start += len(places)
        return cls(read_only(units))

    @derived
    def sieve(self) -> Sieve | None:
        if not _deserves_sieve(*self.units.shape):
            return None
        return self.stored_sieve or Sieve.of(self.units)

    def offer(
        self, contest: Contest, allowed: Allowed, first_slot: int, n_jobs: int | None
    ) -> None:
        """Threads take blocks of the queries, or if those are few, shares of the documents."""
        queries, heaps = contest
        block_size = min(len(queries), _QUERY_BLOCK, max(16, _BLOCK_KEYS // heaps.shape[1]))
        way, n_rows = self._cheapest_way(block_size, allowed)
        n_threads = _threads_for(way.cost(n_rows * queries.shape[1], len(queries)), n_jobs)
        n_blocks, n_shares = ceil_div(len(queries), block_size), n_threads
        if n_blocks >= n_threads or len(queries) >= _FEWEST_OWN_QUERIES * n_threads:
            n_blocks, n_shares = round_up(n_blocks, n_threads), 1
        shares = _cut(n_rows, n_shares, SHEAF)
        # Further shares have heaps of their own, which take only what beats the worst so far.
        own_heaps = [heaps, *(heaps[:, :1].repeat(heaps.shape[1], axis=1) for _ in shares[1:])]

        def work(job: tuple[slice, int]) -> None:
            block, i = job
            own = Contest(padded_copy(queries[block]), own_heaps[i][block])
            self._offer_share(way, own, allowed, first_slot, shares[i])

        run_jobs(work, [*product(_cut(len(queries), n_blocks), range(len(shares)))], n_threads)
        if len(shares) > 1:  # keys in order are a heap
            heaps[:] = np.sort(np.hstack(own_heaps))[:, -heaps.shape[1] :]

    def _cheapest_way(self, n_queries: int, allowed: Allowed) -> tuple[_Way, int]:
        """With the number of documents that it goes through. All ways give the same hits."""
        n_listed, width = len(allowed.listed), self.units.shape[1]
        ways = [(_SCORE, n_listed or len(self))]
        for way, n_rows in ((_SIFT, len(self)), (_ROUND_AND_SIFT, n_listed)):
            if _deserves_sieve(n_rows, width):
                ways.append((way, n_rows))
        return min(ways, key=lambda pair: pair[0].cost(pair[1] * width, n_queries))

    def _offer_share(
        self, way: _Way, contest: Contest, allowed: Allowed, first_slot: int, share: slice
    ) -> None:
        everyone = Candidates(self.units, first_slot, allowed.mask, NO_SLOTS)
        if way is _SIFT and self.sieve:
            sift(contest, self.sieve, everyone, share.start, share.stop)
            return
        step = round_up(ceil_div(_CHUNK_FLOATS, self.units.shape[1]), SHEAF)
        for start in range(share.start, share.stop, step):
            stop = min(start + step, share.stop)
            places = allowed.listed[start:stop]
            if not len(places):
                everyone.offer_all(contest, start, stop)
            elif way is _SCORE:
                offer_places(contest, self.units, places, first_slot + places)
            else:
                chosen = Candidates(read_only(self.units[places]), first_slot, NO_MASK, places)
                sift(contest, Sieve.of(chosen.units), chosen, 0, len(places))


def _deserves_sieve(n_documents: int, width: int) -> bool:
    is_large = n_documents >= _FEWEST_SIFTED and n_documents * width >= _FEWEST_SIFTED_FLOATS
    return ARE_QUICK and is_large and width <= MOST_FEATURES


def _threads_for(cost: int, n_jobs: int | None) -> int:
    return thread_count(n_jobs) if cost >= _LEAST_SHARED_COST else 1


def _cut(size: int, n_pieces: int, unit: int = 1) -> list[slice]:
    """At most so many pieces, of about equal length. Each starts at a multiple of `unit`."""
    step = round_up(ceil_div(size, n_pieces), unit)
    return [slice(start, min(start + step, size)) for start in range(0, size, step or 1)]


@dataclass(frozen=True, eq=False)
class DenseIndex:
    """A `Searchable` that reads finite float32 matrices. Its queries are unit rows."""

    segments: Segments[DenseSegment]
    as_vectors = None

    @classmethod
    def of(cls, vectors: np.ndarray) -> Self:
        segment = DenseSegment(normalized(vectors))
        segment.sieve  # noqa: B018  # so that the first search is as quick as the others
        return cls(Segments((segment,)))

    @property
    def n_documents(self) -> int:
        return self.segments.n_documents

    @property
    def n_features(self) -> int:
        return self.segments.parts[0].units.shape[1]

    @property
    def units(self) -> np.ndarray:
        return self.segments.whole.units

    def read(self, X: np.ndarray, n_jobs: int | None) -> np.ndarray:
        require_size("a vector", X.shape[1], self.n_features)
        return normalized(X)

    def own_queries(self, n_jobs: int | None) -> np.ndarray:
        return self.units

    def first_twins(self, n_jobs: int | None) -> np.ndarray:
        return first_equal_dense_rows(self.units)

    def scores(self, queries: np.ndarray, n_jobs: int | None) -> np.ndarray:
        require_size("a query", queries.shape[1], self.n_features)
        out = np.empty((len(queries), self.n_documents), np.float32)
        blocks = _cut(len(queries), ceil_div(len(queries), _QUERY_BLOCK) or 1)
        step = ceil_div(_JOB_COST, _SCORE.cost(self.n_features, min(len(queries), _QUERY_BLOCK)))
        pieces, column = [], 0
        for part, (start, stop) in zip(
            self.segments.parts, pairwise(self.segments.starts), strict=True
        ):
            kept = np.flatnonzero(self.segments.is_kept[start:stop])
            pieces += [(part, kept[i : i + step], column + i) for i in range(0, len(kept), step)]
            column += len(kept)

        def work(job: tuple[slice, tuple[DenseSegment, np.ndarray, int]]) -> None:
            block, (part, places, start) = job
            put_cosines(padded_copy(queries[block]), part.units, places, out[block], start)

        cost = _SCORE.cost(self.n_documents * self.n_features, len(queries))
        run_jobs(work, [*product(blocks, pieces)], _threads_for(cost, n_jobs))
        return out

    def search(self, queries: np.ndarray, wanted: Wanted, n_jobs: int | None) -> SearchResult:
        require_size("a query", queries.shape[1], self.n_features)
        segments = self.segments

        def offer(i: int, allowed: Allowed, heaps: np.ndarray) -> None:
            segments.parts[i].offer(Contest(queries, heaps), allowed, segments.starts[i], n_jobs)

        return segments.search(len(queries), wanted, offer)

    def added(self, X: np.ndarray, n_jobs: int | None) -> Self:
        return type(self)(self.segments.plus(DenseSegment(self.read(X, n_jobs))).tidied())

    def removed(self, positions: np.ndarray, n_jobs: int | None) -> Self:
        return type(self)(self.segments.minus(positions).tidied())

    def state(self) -> State:
        """With the sieve, so that a mapped index need not read its rows before it is searched."""
        whole = self.segments.whole
        return {"units": whole.units} | ({"sieve": tuple(whole.sieve)} if whole.sieve else {})

    @classmethod
    def restore(cls, state: State) -> Self:
        sieve = None
        if "sieve" in state:
            words, steps, error, length = state["sieve"]
            sieve = Sieve(_plain(words, np.int32), _plain(steps, np.float32), error, length)
        return cls(Segments((DenseSegment(_plain(state["units"], np.float32), sieve),)))


def _plain(array: np.ndarray, dtype: type) -> np.ndarray:
    return read_only(np.ascontiguousarray(array, dtype))
