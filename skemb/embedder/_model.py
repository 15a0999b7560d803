"""A fitted `TextEmbedder`: one table, whose columns hold a word's meaning and then its spelling."""

from dataclasses import dataclass

import numpy as np

from skemb._estimator.fit import State
from skemb._native.jit import kernel
from skemb._native.norms import scale_to_unit
from skemb.vectors._lookup import Embedded, WordLookup
from skemb.vectors._pooling import Pooler


@dataclass(frozen=True, eq=False)
class EmbedderModel:
    pooler: Pooler
    n_meaning: int  # columns
    spelling_weight: float

    @property
    def lookup(self) -> WordLookup:
        return self.pooler.lookup

    def rows(self, embedded: Embedded, n_jobs: int | None) -> np.ndarray:
        rows = self.pooler.rows(embedded, n_jobs)
        _balance(rows, self.n_meaning, self.spelling_weight)
        return rows

    def state(self) -> State:
        return {
            "pooler": self.pooler.state(),
            "n_meaning": self.n_meaning,
            "spelling_weight": self.spelling_weight,
        }

    @classmethod
    def restore(cls, state: State) -> "EmbedderModel":
        return cls(Pooler.restore(state["pooler"]), state["n_meaning"], state["spelling_weight"])


@kernel
def _balance(rows: np.ndarray, n_meaning: int, spelling_weight: float) -> None:
    """Give the two parts of each row their fixed shares of a unit length."""
    width = rows.shape[1]
    n_meaning = max(0, min(n_meaning, width))  # a stored number is no bound
    for row in rows:
        scale_to_unit(row, 0, n_meaning, 2)
        scale_to_unit(row, n_meaning, width, 2)
        for column in range(n_meaning, width):
            row[column] *= spelling_weight
        scale_to_unit(row, 0, width, 2)
