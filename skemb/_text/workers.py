"""The workers of a Dask cluster, and values that stay on them.

Every task must be a pure function that leaves its arguments alone. Dask then makes up for a lost
worker by running tasks again, and the result is the same.
"""

from collections.abc import Callable, Sequence
from functools import partial
from operator import getitem
from typing import Any, NamedTuple

Remote = Any  # a future; as an argument of a task, alone or in a list, it stands for its value

_FAN_IN = 4


class Workers(NamedTuple):
    client: Any
    addresses: list[str]
    n_threads: int  # that each of them has

    @classmethod
    def of(cls, client: Any) -> Workers:
        client.wait_for_workers(1)
        threads = client.nthreads()
        return cls(client, sorted(threads), min(threads.values()))

    @property
    def size(self) -> int:
        return len(self.addresses)

    def n_jobs(self, given: int | None) -> int:
        """For a task that has a worker to itself."""
        return self.n_threads if given is None else given

    def run(self, worker: int | None, function: Callable[..., Any], *arguments: Any) -> Remote:
        """On that worker while it lives, or for None on the one that holds the arguments.

        Dask searches the arguments for futures, so pass large or nested ones through `share`.
        """
        return self.client.submit(function, *arguments, pure=False, **self.placement(worker))

    def share(self, value: Any) -> Remote:
        """It travels from here once, and the scheduler can send it again if a worker is lost."""
        return self.run(None, Parcel(value))

    def split(self, worker: int, items: Remote, n_items: int) -> list[Remote]:
        """The items of a sequence on that worker, so that each can travel without the others."""
        return self.client.map(
            getitem, [items] * n_items, range(n_items), pure=False, **self.placement(worker)
        )

    def holders(self, values: Sequence[Remote]) -> list[int]:
        """A worker that holds each finished value, or the first worker if none does."""
        numbers = {address: i for i, address in enumerate(self.addresses)}
        held = self.client.who_has(values)
        return [max((numbers.get(one, 0) for one in held[v.key]), default=0) for v in values]

    def gather(self, values: Sequence[Remote]) -> list[Any]:
        return self.client.gather(list(values))

    def placement(self, worker: int | None) -> dict[str, Any]:
        """Dask's options for a task that is to run on that worker while it lives."""
        if worker is None:
            return {}
        return {"workers": [self.addresses[worker]], "allow_other_workers": True}


class Parcel:
    """Keeps Dask from searching a value, which may hold millions of words, for tasks."""

    __name__ = "shared"

    def __init__(self, value: Any) -> None:
        self._value = value

    def __call__(self) -> Any:
        return self._value


class Spread[Value](NamedTuple):
    """Values in a fixed order, each on a worker."""

    workers: Workers
    values: list[Remote]
    owners: list[int]

    def map[Result](
        self, function: Callable[..., Result], *further: Sequence[Any]
    ) -> Spread[Result]:
        """Each value's further arguments come from `further`, and may be `Remote`."""
        on_workers = self.workers.share(function)
        calls = zip(self.owners, self.values, *further, strict=True)
        results = [self.workers.run(owner, call, on_workers, *rest) for owner, *rest in calls]
        return Spread(self.workers, results, self.owners)

    def merged(self, merge: Callable[[list[Value]], Value]) -> Remote:
        on_workers = self.workers.share(merge)
        return in_fixed_tree(self.values, partial(self.workers.run, None, call, on_workers))

    def reduce(self, merge: Callable[[list[Value]], Value]) -> Value:
        return self.merged(merge).result()

    def gather(self) -> list[Value]:
        return self.workers.gather(self.values)


def in_fixed_tree(tasks: list[Any], merge: Callable[[list[Any]], Any]) -> Any:
    """The task that merges them all, in an order that depends on neither workers nor timing."""
    while len(tasks) > 1:
        tasks = [merge(tasks[i : i + _FAN_IN]) for i in range(0, len(tasks), _FAN_IN)]
    return tasks[0]


def call[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    """For a function that has travelled as a value."""
    return function(*arguments)
