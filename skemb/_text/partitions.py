"""Documents in a Dask collection. Dask is imported only once such a collection turns up."""

import pickle
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from skemb._text.workers import Parcel, in_fixed_tree
from skemb.exceptions import InputError

ROW_NUMBER = re.compile(r"(?:(?<=^Row )|(?<= for row ))\d+")  # in the errors about documents
_N_SAMPLED = 20
# How Python and numpy print a list of strings or of integers.
_PRINTED_LIST = re.compile(r"""(?s)[\[(](?:(?:np\.\w+\()?(?:['"].*['"]|[-\d, \n]+)\)?,?)?[\])]""")


def is_spread(X: Any) -> bool:
    return hasattr(type(X), "__dask_graph__") and hasattr(X, "to_delayed")


def client_of(X: Any) -> Any:
    """That of the cluster which computes `X`. None for a local scheduler, or for other input."""
    if not is_spread(X):
        return None
    from dask.base import get_scheduler

    client = getattr(get_scheduler(collections=[X]), "__self__", None)
    return client if hasattr(client, "nthreads") else None


def tasks_of(X: Any) -> list[Any]:
    """A lazy value for each partition."""
    return np.ravel(tasks).tolist() if isinstance(tasks := X.to_delayed(), np.ndarray) else tasks


def checked_partition(partition: Any) -> Any:
    if not hasattr(partition, "iloc"):
        return partition
    sample = np.ravel(partition.iloc[:_N_SAMPLED]).tolist()
    are_lists = all(isinstance(one, str) and _PRINTED_LIST.fullmatch(one) for one in sample)
    if are_lists and any(len(one) > 2 and (" " in one or "'" in one) for one in sample):
        raise InputError(
            f"The documents are strings such as {max(sample, key=len)!r:.60}, which is what Dask "
            'makes of lists of tokens. Call dask.config.set({"dataframe.convert-string": False}) '
            "before from_pandas, or use a bag. If these strings are the text, pass X.to_bag()."
        )
    return partition


def stream(X: Any) -> Iterator[Any]:
    """Bring the partitions here, one at a time. No task of the collection runs twice."""
    tasks = tasks_of(X)
    partitions: Iterator[Any]
    if not _share_work(tasks):
        partitions = (task.compute() for task in tasks)
    elif client := client_of(X):
        futures = client.compute(tasks)[::-1]
        partitions = (futures.pop().result() for _ in tasks)
    else:
        partitions = _through_files(tasks)
    return map(checked_partition, partitions)


def _share_work(tasks: list[Any]) -> bool:
    """Whether two of them depend on the same task, as they do after a shuffle."""
    from dask.core import get_dependencies

    graph, owners = dict(tasks[0].__dask_graph__()), {}
    for number, task in enumerate(tasks):
        pending = [task.key]
        while pending:
            key = pending.pop()
            if key not in owners:
                owners[key] = number
                pending += get_dependencies(graph, key) if key in graph else ()
            elif owners[key] != number:
                return True
    return False


def _through_files(tasks: list[Any]) -> Iterator[Any]:
    """A local scheduler would hold all its results in memory."""
    from dask import compute, delayed

    with tempfile.TemporaryDirectory(prefix="skemb-") as folder:
        paths = [Path(folder, str(i)) for i in range(len(tasks))]
        writes = [delayed(_write, pure=False)(*pair) for pair in zip(tasks, paths, strict=True)]
        compute(*writes)
        for path in paths:
            yield pickle.loads(path.read_bytes())


def _write(partition: Any, path: Path) -> None:
    path.write_bytes(pickle.dumps(partition, pickle.HIGHEST_PROTOCOL))


class Partitions[Partition]:
    """A lazy value for each partition, for any scheduler."""

    def __init__(self, tasks: list[Any]) -> None:
        self._tasks = tasks

    @classmethod
    def of(cls, X: Any, function: Callable[[Any], Partition]) -> Partitions[Partition]:
        """`function` of each partition's documents. It travels to each worker once."""
        from dask import delayed

        on_workers = delayed(Parcel(function), pure=False)()
        read = delayed(_read, pure=False)
        return cls([read(on_workers, task, i) for i, task in enumerate(tasks_of(X))])

    def followed_by(self, build: Callable[[Any], Any]) -> Partitions[Any]:
        """`build` makes a further lazy value from each."""
        return Partitions([*map(build, self._tasks)])

    def reduce(self, merge: Callable[[list[Partition]], Partition]) -> Partition:
        from dask import delayed

        return in_fixed_tree(self._tasks, delayed(merge, pure=False)).compute()

    def to_rows(self, no_rows: Any) -> Any:
        """A lazy array of these blocks of rows, or a bag if the sample `no_rows` is a list."""
        from dask import array, bag

        from skemb._text.lazy_rows import LazyRows, LazySparse

        if isinstance(no_rows, list):
            return bag.from_delayed(self._tasks)
        shape = (np.nan, no_rows.shape[1])
        rows = array.concatenate(
            [array.from_delayed(task, shape, meta=no_rows) for task in self._tasks]
        )
        kind = LazySparse if sparse.issparse(no_rows) else LazyRows
        return kind(rows.dask, rows.name, rows.chunks, meta=no_rows)


def _read[Result](function: Callable[[Any], Result], partition: Any, number: int) -> Result:
    try:
        return function(checked_partition(partition))
    except InputError as error:
        placed = ROW_NUMBER.sub(rf"\g<0> of partition {number}", str(error), 1)
        raise type(error)(placed) from None
