"""Documents in a Dask collection. Dask is imported only once such a collection turns up."""

from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np

Partition = TypeVar("Partition")
Result = TypeVar("Result")

_FAN_IN = 4


def is_spread(X: Any) -> bool:
    return hasattr(type(X), "__dask_graph__") and hasattr(X, "to_delayed")


def task(function: Callable[..., Any], *arguments: Any) -> Any:
    """A call to be made on a worker. Wrap large or nested arguments in `shared` first."""
    from dask import delayed

    return delayed(function, pure=False)(*arguments)


def shared(value: Any) -> Any:
    """A value that travels once, and that the scheduler can send again if a worker is lost."""
    return task(_Parcel(value))


class _Parcel:
    """Keeps Dask from searching a value, which may hold millions of words, for tasks."""

    __name__ = "shared"

    def __init__(self, value: Any) -> None:
        self._value = value

    def __call__(self) -> Any:
        return self._value


class Partitions(Generic[Partition]):
    """Lazy values in a fixed order. Tasks must leave their inputs alone: they may be run again."""

    def __init__(self, tasks: list[Any]) -> None:
        self.tasks = tasks

    @classmethod
    def of(cls, X: Any) -> "Partitions[Any]":
        return cls(list(X.to_delayed()))

    def map(self, function: Callable[[Partition], Result]) -> "Partitions[Result]":
        on_workers = shared(function)
        return Partitions([task(_apply, on_workers, partition) for partition in self.tasks])

    def persist(self) -> "Partitions[Partition]":
        from dask import persist

        return Partitions(list(persist(*self.tasks)))

    def reduce(self, merge: Callable[[list[Partition]], Partition]) -> Partition:
        """In a fixed tree, so that the result does not depend on the workers."""
        tasks = self.tasks
        while len(tasks) > 1:
            tasks = [task(merge, tasks[i : i + _FAN_IN]) for i in range(0, len(tasks), _FAN_IN)]
        return tasks[0].compute()

    def __iter__(self) -> Iterator[Partition]:
        """Bring the values here, one at a time."""
        return (partition.compute() for partition in self.tasks)

    def to_rows(self, no_rows: Any) -> Any:
        """A lazy array of these blocks of rows, or a bag if the sample `no_rows` is a list."""
        from dask import array, bag

        if isinstance(no_rows, list):
            return bag.from_delayed(self.tasks)
        shape = (np.nan, no_rows.shape[1])
        return array.concatenate(
            [array.from_delayed(partition, shape, meta=no_rows) for partition in self.tasks]
        )


def _apply(function: Callable[[Partition], Result], partition: Partition) -> Result:
    return function(partition)
