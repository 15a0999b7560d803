"""A fitted `TextEmbedder`: one table, whose columns hold a word's meaning and then its spelling."""

import math
from dataclasses import dataclass

import numpy as np

from skemb._estimator.fit import State
from skemb._native.jit import inlined, kernel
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
    def restore(cls, state: State) -> EmbedderModel:
        return cls(Pooler.restore(state["pooler"]), state["n_meaning"], state["spelling_weight"])


@kernel
def _balance(rows: np.ndarray, n_meaning: int, spelling_weight: float) -> None:
    """Give the two parts of each row their fixed shares of a unit length."""
    for row in rows:
        meaning, spelling = row[:n_meaning], row[n_meaning:]
        meaning_length, spelling_length = _length(meaning), _length(spelling)
        meaning_share = 1.0 if meaning_length else 0.0
        spelling_share = spelling_weight if spelling_length else 0.0
        total = math.hypot(meaning_share, spelling_share)
        if meaning_share:
            meaning *= np.float32(meaning_share / total / meaning_length)
        if spelling_share:
            spelling *= np.float32(spelling_share / total / spelling_length)


@inlined
def _length(values: np.ndarray) -> float:
    square = np.float32(0)
    for i in range(len(values)):
        square += values[i] * values[i]
    return math.sqrt(square)
