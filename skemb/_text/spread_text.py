"""A Dask collection of documents, dealt out evenly to the workers however it is partitioned."""

from collections.abc import Callable, Sequence, Sized
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from skemb._native.sizes import ceil_div
from skemb._text.documents import iterate_documents
from skemb._text.partitions import ROW_NUMBER, checked_partition, client_of, tasks_of
from skemb._text.vocabulary import require_documents
from skemb._text.workers import Remote, Result, Spread, Workers
from skemb.exceptions import InputError

_RUN_CHARACTERS = 1 << 28  # which a worker holds at once


class SpreadText(NamedTuple):
    """The documents in *runs*: each worker has as many, of about one size, and in order.

    A run costs a pass over its distinct words, so there are far fewer runs than small partitions.
    """

    workers: Workers
    pieces: list[list[Remote]]  # of each run: partitions, or parts of them
    owners: list[int]
    starts: list[int]  # the first document of each run, and last the number of all

    @classmethod
    def of(cls, X: Any, run_characters: int = _RUN_CHARACTERS) -> "SpreadText | None":
        """None unless `X` is a Dask collection and a cluster computes it. No run is empty."""
        if (client := client_of(X)) is None:
            return None
        partitions = client.compute(tasks_of(X))
        sizes = client.gather(client.map(_measure, partitions, pure=False))
        workers = Workers.of(client)  # by now, a cluster that adapts has grown
        firsts, characters = np.cumsum([(0, 0), *sizes], axis=0).T
        require_documents(firsts[-1])
        n_each = ceil_div(int(characters[-1]), workers.size * run_characters)
        targets = np.linspace(0, characters[-1], workers.size * n_each + 1)
        bounds = np.interp(targets, characters, firsts).round().astype(int).tolist()
        runs = [
            (i, start, stop) for i, (start, stop) in enumerate(pairwise(bounds)) if start < stop
        ]
        holders = client.who_has(partitions)

        def piece(owner: int, i: int, part: tuple[int, int] | None) -> Remote:
            if part is None and workers.addresses[owner] in holders[partitions[i].key]:
                return partitions[i]
            return workers.run(None, _part, partitions[i], *(part or (0, None)))

        pieces = [
            [piece(i // n_each, *overlap) for overlap in overlaps(firsts, start, stop)]
            for i, start, stop in runs
        ]
        starts = [start for _, start, _ in runs] + [bounds[-1]]
        return cls(workers, pieces, [i // n_each for i, _, _ in runs], starts)

    @property
    def n_documents(self) -> int:
        return self.starts[-1]

    def map(self, function: Callable[..., Result], *further: Sequence[Any]) -> Spread[Result]:
        """`function` reads a run's documents once. `further` is as in `Spread.map`."""

        def read(pieces: list[Any], start: int, *rest: Any) -> Result:
            try:
                return function(chain.from_iterable(map(iterate_documents, pieces)), *rest)
            except InputError as error:
                raise _with_row_from(start, error) from None

        return Spread(self.workers, self.pieces, self.owners).map(read, self.starts[:-1], *further)


def overlaps(bounds: np.ndarray, start: int, stop: int) -> list[tuple[int, tuple[int, int] | None]]:
    """The intervals between `bounds` that meet a range, and which part of each, or None for all."""
    found: list[tuple[int, tuple[int, int] | None]] = []
    for i in range(bounds.searchsorted(start, "right") - 1, bounds.searchsorted(stop)):
        first, size = int(bounds[i]), int(bounds[i + 1] - bounds[i])
        part = max(start - first, 0), min(stop - first, size)
        if size:
            found.append((i, None if part == (0, size) else part))
    return found


def _measure(partition: Any) -> tuple[int, int]:
    """Its documents, and their characters or tokens with one more for each."""
    documents = iterate_documents(checked_partition(partition))
    lengths = [len(one) + 1 if isinstance(one, Sized) else 1 for one in documents]
    return len(lengths), sum(lengths)


class _Documents(list[Any]):
    """Dask pickles it whole. A plain list travels item by item, which is slower than reading it."""


def _part(partition: Any, start: int, stop: int | None) -> _Documents:
    return _Documents(islice(iterate_documents(partition), start, stop))


def _with_row_from(start: int, error: InputError) -> InputError:
    """The same error, with its row counted in the whole collection."""
    return type(error)(ROW_NUMBER.sub(lambda row: str(start + int(row[0])), str(error), 1))
