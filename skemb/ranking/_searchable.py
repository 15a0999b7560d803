"""What a ranker asks of its model, which knows documents by their positions alone."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from skemb._estimator.fit import Storable
from skemb._native.jit import inlined
from skemb._native.rows import Rows
from skemb.results import SearchResult

NEARLY_ONE = np.float32(1 - 5e-6)  # what rounding leaves of the cosine of equal vectors


@inlined
def as_cosine(dot: np.float32) -> np.float32:
    """Equal vectors score exactly 1, and none score more."""
    return np.float32(1) if dot >= NEARLY_ONE else max(dot, np.float32(-1))


class Wanted(NamedTuple):
    """The hits that a search gives. A score of 0 is never a hit."""

    k: int
    min_score: float = -np.inf  # which is compared as a float32, and is itself enough
    among: np.ndarray | None = None  # distinct positions in order, as int64


class Queries(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, rows: np.ndarray, /) -> Self:
        """Those at some row numbers."""


class Vectors(NamedTuple):
    """Sparse rows in the same columns, from which a threshold's pairs can be found at once.

    With `is_jaccard`, the values are 1 and a row's size also counts the terms that it does not
    list. Otherwise the score is the dot product, and no row is longer than 1.
    """

    is_jaccard: bool
    rows: Rows  # whose columns are in no fixed order
    sizes: np.ndarray  # float32; empty unless `is_jaccard`


class Searchable[Read: Queries](Storable, Protocol):
    """It never changes: an update gives a new one, which shares most of its arrays."""

    @property
    def n_documents(self) -> int: ...

    @property
    def as_vectors(self) -> Callable[[Read], Vectors] | None:
        """For sparse cosines and Jaccard: queries in the columns of the whole collection."""

    def read(self, X: Any, n_jobs: int | None) -> Read: ...

    def own_queries(self, n_jobs: int | None) -> Read:
        """Each document, as `read` would give it."""

    def first_twins(self, n_jobs: int | None) -> np.ndarray:
        """For each document, the first position that holds the very same row."""

    def scores(self, queries: Read, n_jobs: int | None) -> np.ndarray: ...

    def search(self, queries: Read, wanted: Wanted, n_jobs: int | None) -> SearchResult: ...

    def added(self, X: Any, n_jobs: int | None) -> Self:
        """With further documents at the end. `X` is read once, and may be empty."""

    def removed(self, positions: np.ndarray, n_jobs: int | None) -> Self:
        """Without those at some distinct positions in order. Later ones move up."""
