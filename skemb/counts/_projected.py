"""LSA's training documents times its loadings, and the mean and the variances that they give."""

from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from skemb._native.columns import add_column_sums
from skemb._native.rows import Rows, row_blocks
from skemb._text.workers import Spread
from skemb.counts._shards import Shards
from skemb.counts._spread_rows import SpreadRows
from skemb.counts._svd import slab_slices
from skemb.vectors._dense_rows import NO_VECTOR, multiply_all
from skemb.vectors._pooling_fit import are_alike


class Totals(NamedTuple):
    """Each of them adds up over documents."""

    n_documents: int
    n_known: int  # that hold a term
    sums: np.ndarray  # of each component
    squares: np.ndarray  # likewise
    all_squares: float  # before the projection

    @classmethod
    def sum(cls, parts: list[Totals]) -> Totals:
        return cls._make(map(sum, zip(*parts, strict=True)))


class Projected(NamedTuple):
    """`fit` alone never holds more than a slab of the product."""

    documents: Rows
    loadings: np.ndarray
    n_jobs: int | None
    totals: Totals
    only_slab: np.ndarray | None

    @classmethod
    def of(cls, documents: Rows, loadings: np.ndarray, n_jobs: int | None) -> Projected:
        sums, squares = np.zeros((2, loadings.shape[1]))
        slabs = slab_slices(documents)
        for slab in slabs:
            rows = multiply_all(documents.block(slab), loadings, n_jobs)
            sums += rows.sum(axis=0, dtype=float)
            squares += np.einsum("ij,ij->j", rows, rows, dtype=float)
        n_known = int(np.count_nonzero(documents.lengths))
        all_squares = np.einsum("i,i", documents.values, documents.values, dtype=float)
        totals = Totals(documents.n_rows, n_known, sums, squares, all_squares)
        return cls(documents, loadings, n_jobs, totals, rows if len(slabs) == 1 else None)

    def rows(self) -> np.ndarray:
        if self.only_slab is None:
            return multiply_all(self.documents, self.loadings, self.n_jobs)
        return self.only_slab

    def term_sums(self) -> np.ndarray:
        sums = np.zeros(self.documents.n_columns)
        add_column_sums(self.documents, sums)
        return sums

    def are_all_like(self, mean: np.ndarray) -> bool:
        """Of the documents that hold a term. The first small block nearly always settles it."""
        documents = self.documents
        blocks = map(documents.block, row_blocks(documents.offsets, 1 << 12, 1 << 12))
        known = (multiply_all(own, self.loadings, n_jobs=1)[own.lengths > 0] for own in blocks)
        return all(are_alike(rows, mean) for rows in known)


class SpreadProjected(NamedTuple):
    """The same on Dask's workers."""

    runs: Spread[Projected]
    shards: Shards
    totals: Totals

    @classmethod
    def of(cls, documents: SpreadRows, loadings: Spread[np.ndarray]) -> SpreadProjected:
        shards, n_jobs = documents.shards, documents.n_jobs
        runs = shards.apply(partial(Projected.of, n_jobs=n_jobs), documents.runs, loadings)
        return cls(runs, shards, runs.map(attrgetter("totals")).reduce(Totals.sum))

    def term_sums(self) -> np.ndarray:
        return self.shards.fetch(self.shards.summed(self.runs.map(Projected.term_sums)))

    def are_all_like(self, mean: np.ndarray) -> bool:
        return all(self.runs.map(lambda run: run.are_all_like(mean)).gather())


AnyProjected = Projected | SpreadProjected


def mean_document(projected: AnyProjected) -> np.ndarray:
    """Of the documents that hold a term. Centring identical ones would leave only zeros."""
    mean = projected.totals.sums / max(1, projected.totals.n_known)
    return NO_VECTOR if projected.are_all_like(mean) else mean.astype(np.float32)


def explained_variance_ratio(projected: AnyProjected) -> np.ndarray:
    """Each variance is a mean square less a squared mean."""
    totals, term_sums = projected.totals, projected.term_sums()
    n = totals.n_documents
    total = totals.all_squares / n - term_sums @ term_sums / n**2
    explained = totals.squares / n - (totals.sums / n) ** 2
    return explained / total if total > 1e-6 else np.zeros_like(explained)
