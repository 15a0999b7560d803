"""Dense unit vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skemb._estimator.fit import State
from skemb._native.jit import read_only
from skemb._native.norms import unit_rows
from skemb.ranking._searchable import NEARLY_ONE, Wanted
from skemb.ranking._segments import Allowed, Segments
from skemb.ranking._twins import first_equal_dense_rows
from skemb.results import SearchResult
from skemb.vectors._top_k import offer_rows


@dataclass(frozen=True, eq=False)
class _Segment:
    units: np.ndarray

    def __len__(self) -> int:
        return len(self.units)

    @classmethod
    def merged(cls, parts: Sequence[tuple["_Segment", np.ndarray]]) -> "_Segment":
        return cls(read_only(np.concatenate([part.units[is_kept] for part, is_kept in parts])))

    def scores(self, queries: np.ndarray) -> np.ndarray:
        dots = (queries.astype(np.float64) @ self.units.T).astype(np.float32)
        return np.where(dots >= NEARLY_ONE, np.float32(1), dots.clip(-1))


@dataclass(frozen=True, eq=False)
class DenseIndex:
    segments: Segments[_Segment]
    as_vectors = None

    @classmethod
    def of(cls, vectors: np.ndarray) -> "DenseIndex":
        return cls.restore({"units": unit_rows(vectors)})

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
        return unit_rows(X)

    def own_queries(self, n_jobs: int | None) -> np.ndarray:
        return self.units

    def first_twins(self, n_jobs: int | None) -> np.ndarray:
        return first_equal_dense_rows(self.units)

    def scores(self, queries: np.ndarray, n_jobs: int | None) -> np.ndarray:
        return self.segments.by_position([part.scores(queries) for part in self.segments.parts])

    def search(self, queries: np.ndarray, wanted: Wanted, n_jobs: int | None) -> SearchResult:
        def offer(i: int, allowed: Allowed, heaps: np.ndarray) -> None:
            for first in range(0, len(queries), 64):
                scores = self.segments.parts[i].scores(queries[first : first + 64])
                scores[scores == 0] = -np.inf
                if len(allowed.mask):
                    scores[:, ~allowed.mask] = -np.inf
                offer_rows(heaps[first : first + 64], scores, self.segments.starts[i])

        return self.segments.search(len(queries), wanted, offer)

    def added(self, X: np.ndarray, n_jobs: int | None) -> "DenseIndex":
        return DenseIndex(self.segments.plus(_Segment(read_only(unit_rows(X)))).tidied())

    def removed(self, positions: np.ndarray, n_jobs: int | None) -> "DenseIndex":
        return DenseIndex(self.segments.minus(positions).tidied())

    def state(self) -> State:
        return {"units": self.units}

    @classmethod
    def restore(cls, state: State) -> "DenseIndex":
        return cls(Segments((_Segment(read_only(state["units"])),)))
