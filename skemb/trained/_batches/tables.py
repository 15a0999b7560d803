"""Arrays and dicts that grow, and whose changes can be written down and made again."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from skemb._native.sizes import require_size

_RECENCY = 2  # 1 would weigh all tokens alike, but the early ones met poorer vectors


class Table:
    """An array with room to grow. New rows are zero."""

    def __init__(self, values: np.ndarray) -> None:
        """Takes `values` over."""
        self._room = self.values = values

    def grow(self, n_rows: int) -> None:
        if n_rows > len(self._room):
            self._room = np.zeros((n_rows + n_rows // 4, *self._room.shape[1:]), self._room.dtype)
            self._room[: len(self.values)] = self.values
        self.values = self._room[: max(n_rows, len(self.values))]

    def write(self, rows: np.ndarray, values: Any) -> None:
        self.grow(int(rows.max(initial=-1)) + 1)
        self.values[rows] = values


class Numbers(dict[str, int]):
    def write(self, words: Iterable[str], values: Iterable[int]) -> None:
        self.update(zip(words, values, strict=True))


class Write(NamedTuple):
    table: str  # its path in the model
    keys: Any
    values: Any

    @property
    def size(self) -> int:
        """In numbers. Python's objects take the room of some dozens."""
        is_array = isinstance(self.values, np.ndarray)
        return 64 + (self.values.size if is_array else 16 * len(self.keys))


class Averaged(NamedTuple):
    """Vectors that are trained at a steady rate, and shown as their running mean.

    The latest values learn quickly, and lean towards the latest batch. In the mean, a batch counts
    by its share of all the tokens that a row has learned from, as it would in one fit.
    """

    name: str  # in the model that holds it
    mean: Table
    latest: Table
    evidence: Table  # the number of tokens behind each row

    @classmethod
    def of(
        cls, name: str, mean: np.ndarray, latest: np.ndarray | None, evidence: np.ndarray
    ) -> Averaged:
        """Takes `mean` and `evidence` over."""
        latest = mean if latest is None else latest
        require_size("the latest vectors", latest.shape, mean.shape)
        return cls(name, Table(mean), Table(np.array(latest)), Table(evidence))

    def additions(self, vectors: np.ndarray) -> list[Write]:
        rows = len(self.mean.values) + np.arange(len(vectors))
        return self._setting(rows, vectors, vectors, np.zeros(len(rows)))

    def writes(self, rows: np.ndarray, latest: np.ndarray, n_tokens: np.ndarray) -> list[Write]:
        """For rows that have been trained on so many further tokens."""
        mean, before = self.mean.values[rows], self.evidence.values[rows]
        kept_share = (before / (before + n_tokens)) ** _RECENCY
        mean += (latest - mean) * (1 - kept_share[:, None]).astype(np.float32)
        return self._setting(rows, mean, latest, before + n_tokens)

    def _setting(self, rows: np.ndarray, *values: np.ndarray) -> list[Write]:
        tables = (f"{self.name}.{table}" for table in self._fields[1:])
        return [Write(table, rows, own) for table, own in zip(tables, values, strict=True)]
