"""Score the documents of one segment, by the statistics of one state of the collection."""

import numpy as np

from skemb._native.jit import kernel_family
from skemb._native.padding import padded_zeros
from skemb._native.rows import row_blocks
from skemb._native.simd import LANES, fma, lane_maxima, load, maximum, store
from skemb._native.sizes import require_size, round_up
from skemb._native.threads import run_jobs
from skemb.ranking._segments import Allowed
from skemb.ranking._sparse.formulas import WeightedQueries, impact
from skemb.ranking._sparse.postings import STRIP, Lists, Postings, document_at, strip_at, worth_at
from skemb.ranking._sparse.probe import probe
from skemb.ranking._sparse.sweep import Workspace, first_bounds, sweep

_NO_HEAPS, _NO_SCORES = np.empty((0, 0), np.int64), np.empty((0, 0), np.float32)
_JOB_TERMS, _JOB_QUERIES = 4096, 128


class Scorer:
    """A *peak* is the largest size of a term's impacts, in the segment or in a lane of a strip.

    Peaks are found when a query first needs them, so that neither loading nor an update waits
    for the terms that nobody asks for. Two threads that do so at once write the same numbers.
    """

    def __init__(self, postings: Postings, sizes: np.ndarray, formula: int) -> None:
        require_size("the documents' sizes", len(sizes), postings.n_documents)
        self._postings, self._variant = postings, postings.variant
        padded = padded_zeros(1, round_up(len(sizes), STRIP))
        padded[0, : len(sizes)], padded[0, len(sizes) :] = sizes, 1
        self._arrays = postings.lists(), padded, formula
        n_common, n_places = Lists(*postings.lists()).dense.shape
        self._lane_peaks = padded_zeros(n_common, n_places // STRIP * LANES)
        self._peaks = np.zeros(len(postings.offsets), np.float32)
        self._is_known = np.zeros(len(postings.offsets), np.bool_)
        self._is_known[-1] = True  # the term -1

    def scores(
        self, queries: WeightedQueries, places: np.ndarray, n_jobs: int | None
    ) -> np.ndarray:
        """`places` has the segment's number of each of the queries' terms, or -1."""
        out = np.empty((len(queries.sizes), self._postings.n_documents), np.float32)
        self._postings.fill_dense_rows(places)

        def work(rows: slice) -> None:
            chosen = np.arange(rows.start, rows.stop)
            floors = np.full(len(chosen), -np.inf, np.float32)
            self._sweep(queries, places, chosen, floors, Allowed(), 0, _NO_HEAPS, out)

        if out.size:
            run_jobs(work, row_blocks(queries.offsets, _JOB_TERMS, _JOB_QUERIES), n_jobs)
        return out

    def offer(
        self,
        queries: WeightedQueries,
        places: np.ndarray,
        allowed: Allowed,
        first_slot: int,
        heaps: np.ndarray,
        n_jobs: int | None,
    ) -> None:
        if not (is_known := self._is_known[places]).all():
            self._learn(places[~is_known])
        arguments = *self._arrays, queries[:], places

        def work(rows: slice) -> None:
            left, floors = probe(self._variant)(
                *arguments, self._peaks, rows.start, rows.stop, *allowed, first_slot, heaps
            )
            if len(left):
                self._sweep(queries, places, left, floors, allowed, first_slot, heaps, _NO_SCORES)

        run_jobs(work, row_blocks(queries.offsets, _JOB_TERMS, _JOB_QUERIES), n_jobs)

    def impacts(self) -> np.ndarray:
        """Of each posting."""
        return _impacts(self._variant)(*self._arrays)

    def _sweep(
        self,
        queries: WeightedQueries,
        places: np.ndarray,
        chosen: np.ndarray,
        floors: np.ndarray,
        allowed: Allowed,
        *results: object,
    ) -> None:
        n_documents = self._postings.n_documents
        space = Workspace.of(
            queries, chosen, first_bounds(allowed.listed, n_documents), n_documents
        )
        arguments = queries[:], places, self._lane_peaks, space[:], chosen, floors, allowed.mask
        sweep(self._variant)(*self._arrays, *arguments, *results)

    def _learn(self, terms: np.ndarray) -> None:
        self._postings.fill_dense_rows(terms)
        _find_peaks(self._variant)(*self._arrays, terms, self._peaks, self._lane_peaks)
        self._is_known[terms] = True


@kernel_family
def _find_peaks(
    arrays: tuple,
    sizes: np.ndarray,
    formula: int,
    terms: np.ndarray,
    peaks: np.ndarray,
    lane_peaks: np.ndarray,
) -> None:
    lists = Lists(*arrays)
    for term in terms:
        peak, row = np.float32(0), lists.dense_rows[term]
        if row >= 0:
            for strip in range(sizes.shape[1] // STRIP):
                columns = strip_at(strip * STRIP)
                impacts = impact(formula, load(lists.dense, row, columns), load(sizes, 0, columns))
                unsigned = maximum(impacts, fma(impacts, -1.0, 0.0))
                store(lane_peaks, row, strip * LANES, lane_maxima(unsigned))
            for lane_peak in lane_peaks[row]:
                peak = max(peak, lane_peak)
        else:
            for entry in range(lists.offsets[term], lists.offsets[term + 1]):
                size = sizes[0, document_at(lists, entry)]
                peak = max(peak, abs(impact(formula, worth_at(lists, entry), size)))
        peaks[term] = peak


@kernel_family
def _impacts(arrays: tuple, sizes: np.ndarray, formula: int) -> np.ndarray:
    lists = Lists(*arrays)
    impacts = np.empty(len(lists.entries), np.float32)
    for entry in range(len(impacts)):
        size = sizes[0, document_at(lists, entry)]
        impacts[entry] = impact(formula, worth_at(lists, entry), size)
    return impacts
