"""Lazy Dask arrays of rows that scikit-learn's estimators can take."""

import math
from typing import Any

from dask.array import Array
from scipy import sparse


class LazyRows(Array):
    """scikit-learn asks for the length, which Dask knows only once it has made the blocks."""

    def __len__(self) -> int:
        if math.isnan(self.shape[0]):
            self.compute_chunk_sizes()
        return self.shape[0]


class LazySparse(LazyRows):
    """Unlike a dense one, a sparse Dask array cannot compute itself through `__array__`.

    This one is also an instance of scipy's sparse arrays, as proxies are, in a format of its own.
    Whoever converts it to another, as scikit-learn does with its input, gets the computed rows.
    """

    format = "lazy"

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return sparse.csr_array

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("_", "dask")) or not hasattr(sparse.csr_array((0, 0)), name):
            raise AttributeError(f"A lazy sparse array has no {name!r}. Call compute() first.")
        return getattr(self.compute(), name)
