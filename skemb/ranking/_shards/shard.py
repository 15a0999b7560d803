"""What a worker holds, and the tasks that make and update it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skemb._estimator.fit import State
from skemb._text.documents import Documents
from skemb.ranking._cosines import Cosines
from skemb.ranking._dense.index import DenseIndex
from skemb.ranking._segments import Segments
from skemb.ranking._sparse.census import Census
from skemb.ranking._sparse.index import TermIndex


@dataclass(frozen=True, eq=False)
class Portable:
    """A model that travels in its stored state, and so without what it has derived."""

    model: Any  # a TermIndex, a DenseIndex or Cosines

    def __reduce__(self) -> tuple[Any, ...]:
        model = self.model
        return _arrived, (type(model), model.state(), getattr(model, "census", None))

    def __sizeof__(self) -> int:
        """Dask would otherwise take a shard to be cheaper to move than a query."""
        index = index_of(self.model)
        if isinstance(index, DenseIndex):
            return sum(part.units.nbytes for part in index.segments.parts)
        postings = [part.postings for part in index.segments.parts]
        return sum(own.entries.nbytes + own.values.nbytes for own in postings)


def _arrived(kind: Any, state: State, census: Census | None) -> Portable:
    model = kind.restore(state)
    return Portable(model if census is None else replace(model, census=census))


def index_of(model: Any) -> Any:
    return model.index if isinstance(model, Cosines) else model


def with_index(model: Any, index: Any) -> Any:
    return replace(model, index=index) if isinstance(model, Cosines) else index


def started(documents: Documents, blank: Portable, n_jobs: int) -> Portable:
    return Portable(index_of(blank.model.added(documents, n_jobs)))


def extended(shard: Portable, documents: Documents, blank: Portable, n_jobs: int) -> Portable:
    return started(documents, Portable(with_index(blank.model, shard.model)), n_jobs)


def reduced(shard: Portable, positions: np.ndarray, n_jobs: int) -> Portable:
    return Portable(shard.model.removed(positions, n_jobs))


def size_of(shard: Portable) -> int:
    return shard.model.n_documents


def census_of(shard: Portable) -> Census:
    return Census.of(shard.model.segments)


def census_with_occurrences(shard: Portable) -> Census:
    return Census.of(Segments((shard.model.segments.whole.with_occurrences(),)))


def informed(shard: Portable, blank: Portable, census: Census) -> Portable:
    settings: TermIndex = index_of(blank.model)
    return Portable(settings.as_shard(shard.model.segments, census))
