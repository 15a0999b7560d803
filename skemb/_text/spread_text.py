"""A Dask collection of documents, dealt out evenly to the workers however it is partitioned."""

from collections.abc import Callable, Iterable, Sequence, Sized
from functools import partial
from itertools import chain, groupby, islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from skemb._native.sizes import ceil_div
from skemb._text.documents import iterate_documents
from skemb._text.partitions import ROW_NUMBER, checked_partition, client_of, tasks_of
from skemb._text.vocabulary import require_documents
from skemb._text.workers import Remote, Spread, Workers
from skemb.exceptions import InputError

_RUN_CHARACTERS = 1 << 28  # which a worker holds at once


class SpreadText(NamedTuple):
    """The documents in *runs*: each worker has as many, of about one size, and in order.

    A run costs a pass over its distinct words, so there are far fewer runs than small partitions.
    """

    workers: Workers
    pieces: list[list[Remote]]  # of each run: a bundle from each worker that holds some of it
    owners: list[int]
    starts: list[int]  # the first document of each run, and last the number of all

    @classmethod
    def of(cls, X: Any, run_characters: int = _RUN_CHARACTERS) -> SpreadText | None:
        """None unless `X` is a Dask collection and a cluster computes it. No run is empty."""
        if (client := client_of(X)) is None:
            return None
        from distributed import wait

        wait(partitions := client.compute(tasks_of(X)))
        workers = Workers.of(client)  # by now, a cluster that adapts has grown
        # Left to itself, Dask may bring a partition to a task, item by item.
        homes = workers.holders(partitions)
        firsts, characters = np.cumsum([(0, 0), *_sizes(workers, partitions, homes)], axis=0).T
        require_documents(firsts[-1])
        n_each = ceil_div(int(characters[-1]), workers.size * run_characters)
        targets = np.linspace(0, characters[-1], workers.size * n_each + 1)
        bounds = np.interp(targets, characters, firsts).round().astype(int).tolist()
        runs = [
            (i, start, stop) for i, (start, stop) in enumerate(pairwise(bounds)) if start < stop
        ]

        def bundles(start: int, stop: int) -> list[Remote]:
            by_home = _grouped(overlaps(firsts, start, stop), lambda overlap: homes[overlap[0]])
            return [
                workers.run(home, partial(_bundle, own), [partitions[i] for i, _ in own])
                for home, own in by_home.items()
            ]

        pieces = [bundles(start, stop) for _, start, stop in runs]
        starts = [start for _, start, _ in runs] + [bounds[-1]]
        return cls(workers, pieces, [i // n_each for i, _, _ in runs], starts)

    @property
    def n_documents(self) -> int:
        return self.starts[-1]

    def map[Result](
        self, function: Callable[..., Result], *further: Sequence[Any]
    ) -> Spread[Result]:
        """`function` reads a run's documents once. `further` is as in `Spread.map`."""

        def read(bundles: list[_Bundle], start: int, *rest: Any) -> Result:
            numbered = {i: piece for bundle in bundles for i, piece in bundle.items()}
            pieces = [numbered[i] for i in sorted(numbered)]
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


def _grouped[Value](
    items: Iterable[Value], home_of: Callable[[Value], int]
) -> dict[int, list[Value]]:
    return {home: [*own] for home, own in groupby(sorted(items, key=home_of), home_of)}


def _sizes(workers: Workers, partitions: list[Remote], homes: list[int]) -> np.ndarray:
    """(n_partitions, 2), in one task for each worker."""
    by_home = _grouped(range(len(homes)), homes.__getitem__)
    held = Spread(workers, [[partitions[i] for i in own] for own in by_home.values()], [*by_home])
    sizes = np.empty((len(homes), 2), np.int64)
    sizes[[*chain(*by_home.values())]] = np.vstack(held.map(_measure).gather())
    return sizes


def _measure(partitions: list[Any]) -> np.ndarray:
    """The documents of each, and their characters or tokens with one more for each."""
    sizes = []
    for partition in partitions:
        documents = [*iterate_documents(checked_partition(partition))]
        try:
            n_characters = sum(map(len, documents))
        except TypeError:  # the run's reader will accept or refuse such a document
            n_characters = sum(len(one) for one in documents if isinstance(one, Sized))
        sizes.append((len(documents), len(documents) + n_characters))
    return np.array(sizes)


class _Bundle(dict[int, Any]):
    """Pieces by their partitions' numbers.

    Dask pickles it whole. A plain list travels item by item, which is slower than reading it.
    """


def _bundle(wanted: list[tuple[int, tuple[int, int] | None]], partitions: list[Any]) -> _Bundle:
    return _Bundle(
        (i, partition if part is None else [*islice(iterate_documents(partition), *part)])
        for (i, part), partition in zip(wanted, partitions, strict=True)
    )


def _with_row_from(start: int, error: InputError) -> InputError:
    """The same error, with its row counted in the whole collection."""
    return type(error)(ROW_NUMBER.sub(lambda row: str(start + int(row[0])), str(error), 1))
