"""The products of the SVD on Dask's workers."""

import copy
from collections.abc import Callable
from functools import partial, reduce
from itertools import pairwise

import numpy as np

from skemb._text.workers import Spread
from skemb.counts._spread_rows import SpreadRows
from skemb.counts._svd import gram_of, gram_of_image, is_wide, random_rows, slabs_of, through_slabs
from skemb.vectors._dense_rows import multiply_all

Blocks = Spread[np.ndarray]  # by runs on the documents' side, and by shards on that of the terms


class SpreadMatrix:
    """A `Matrix` of documents by terms. Only rows of terms travel, and Gram matrices."""

    def __init__(self, rows: SpreadRows) -> None:
        self.shape, self.n_entries = (rows.starts[-1], rows.shards.bounds[-1]), rows.n_entries
        self._starts, self._shards, self._n_jobs = rows.starts, rows.shards, rows.n_jobs
        self._slabs = rows.runs.map(partial(slabs_of, shape=self.shape, n_jobs=rows.n_jobs))

    def start(self, random: np.random.Generator, width: int) -> Blocks:
        documents = Spread[tuple[int, int]](
            self._slabs.workers, [*pairwise(self._starts)], self._slabs.owners
        )
        ranges = documents if is_wide(self.shape) else self._shards.ranges
        return ranges.map(lambda rows: _random_rows_between(random, rows, width))

    def there_and_back(self, basis: Blocks) -> Blocks:
        shards, n_jobs = self._shards, self._n_jobs
        if is_wide(self.shape):
            return shards.apply(
                lambda slabs, image: multiply_all(slabs[0].to_short, image, n_jobs),
                self._slabs,
                self._on_terms(basis),
            )
        return shards.summed(
            shards.apply(partial(through_slabs, n_jobs=n_jobs), self._slabs, basis)
        )

    def last_pass(self, basis: Blocks) -> tuple[np.ndarray, Blocks]:
        if is_wide(self.shape):
            factor = self._on_terms(basis)
            grams = factor.map(gram_of)
        else:
            factor = basis
            gram = partial(gram_of_image, n_jobs=self._n_jobs)
            grams = self._shards.apply(gram, self._slabs, basis)
        del self._slabs
        return grams.reduce(partial(reduce, np.add)), factor

    def map(self, dense: Blocks, function: Callable[[np.ndarray], np.ndarray]) -> Blocks:
        return dense.map(function)

    def reduce(
        self, dense: Blocks, function: Callable[[np.ndarray], np.ndarray], merge: np.ufunc
    ) -> np.ndarray:
        return dense.map(function).reduce(partial(reduce, merge))

    def scale(self, dense: Blocks, factors: np.ndarray) -> Blocks:
        return dense.map(lambda block: block * factors)

    def _on_terms(self, basis: Blocks) -> Blocks:
        """The image of a wide matrix's basis."""
        n_jobs = self._n_jobs
        images = self._slabs.map(
            lambda slabs, own: multiply_all(slabs[0].to_long, own, n_jobs), basis.values
        )
        return self._shards.summed(images)


def _random_rows_between(
    random: np.random.Generator, rows: tuple[int, int], width: int
) -> np.ndarray:
    """Those rows of what `random_rows` would draw from a new generator, which stays as it is."""
    (start, stop), random = rows, copy.deepcopy(random)
    n_steps, n_odd = divmod(start * width, 2)  # each step of the generator gives two float32
    random.bit_generator.advance(n_steps)  # type: ignore[attr-defined]  # which PCG64 has
    random.random(n_odd, np.float32)
    return random_rows(random, stop - start, width)
