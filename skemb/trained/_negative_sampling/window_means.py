"""Predict a word from the mean of its window, and of its document if there is one.

Each stream advances by a *run* of positions, which as a rule share one window. Its rows are then
read and written once for the whole run.
"""

import numpy as np

from skemb._native.jit import borrowed, inlined, kernel_family
from skemb._native.simd import LANES, add, eight_vectors, fma, load, store, zeros
from skemb.trained._negative_sampling.step import MAX_INPUTS, Batch, fetch, step_abreast

# The changes of all the runs abreast are found at one point. A word that stands in many of their
# windows would overshoot, so it gets no more than this many of them.
MAX_CHANGES = 12
_SLOTS = 1024


@kernel_family
def train_cbow(matrix: np.ndarray, contexts: np.ndarray, batch: Batch, window: int) -> int:
    previous = previous_occurrences(batch.ids)
    return cbow_positions(matrix, contexts, batch, window, previous, batch.streams, np.int64(0))


@inlined
def previous_occurrences(ids: np.ndarray) -> np.ndarray:
    """The position at which each word last stood, if that was recently, and otherwise -1."""
    previous, latest = np.empty(len(ids), np.int32), np.empty(_SLOTS, np.uint32)
    for slot in range(_SLOTS):
        latest[slot] = 0
    for t in range(len(ids)):
        slot = ids[t] & (_SLOTS - 1)
        is_same = (ids[latest[slot]] == ids[t]) & (t > 0)
        previous[t], latest[slot] = is_same * (latest[slot] + 1) - 1, t
    return previous


@inlined
def cbow_positions(
    matrix: np.ndarray,
    contexts: np.ndarray,
    batch: Batch,
    window: int,
    previous: np.ndarray,
    streams: np.ndarray,
    first_step: int,
) -> int:
    """Go through up to MAX_INPUTS streams abreast. Returns the number of positions."""
    matrix, contexts, batch, previous = borrowed((matrix, contexts, batch, previous))
    positions, rows = np.empty(MAX_INPUTS, np.int64), np.empty(MAX_INPUTS, np.int64)
    means, n_streams, n_steps = batch.workspace.means, len(streams) - 1, 0
    for stream in range(n_streams):
        n_steps = max(n_steps, streams[stream + 1] - streams[stream])
    run, n_changes = min(window, MAX_INPUTS), np.empty(_SLOTS, np.uint8)
    for done in range(-(batch.phase % run), n_steps, run):
        first, last = max(done, 0), min(done + run, n_steps)
        for stream in range(n_streams):
            start, stop = streams[stream] + first, min(streams[stream] + last, streams[stream + 1])
            _gather_means(matrix, batch, start, stop, stream * run - start, window)
        for step in range(first, last):
            n_rows = 0
            for stream in range(n_streams):
                positions[n_rows] = streams[stream] + step
                rows[n_rows] = stream * run + step - first
                n_rows += streams[stream] + step < streams[stream + 1]
            step_abreast(means, rows, n_rows, contexts, batch, positions, first_step + step, True)
        for slot in range(_SLOTS):
            n_changes[slot] = 0
        for stream in range(n_streams):
            start, stop = streams[stream] + first, min(streams[stream] + last, streams[stream + 1])
            _scatter_changes(matrix, batch, start, stop, stream * run - start, previous, n_changes)
    return streams[-1] - streams[0]


@inlined
def _same_window(windows: np.ndarray, start: int, stop: int) -> tuple[int, int, int]:
    """The bounds of the window at `start`, and the first later position that has another."""
    low, high, t = windows[np.uint64(start), 0], windows[np.uint64(start), 1], start + 1
    while t < stop and (windows[np.uint64(t), 0] == low) & (windows[np.uint64(t), 1] == high):
        t += 1
    return low, high, t


@inlined
def _gather_means(
    matrix: np.ndarray, batch: Batch, start: int, stop: int, shift: int, window: int
) -> None:
    """Write the mean around each position t to row t + shift of the means."""
    ids, space = batch.ids, batch.workspace
    while start < stop:
        low, high, end = _same_window(batch.windows, start, stop)
        scale = np.float32(1) / np.float32(high - low - 1 + (len(space.documents) > 0))
        for first in range(0, matrix.shape[1], 8 * LANES):
            columns = eight_vectors(first, matrix.shape[1] - LANES)
            totals = zeros(columns)
            if len(space.documents):
                totals = load(space.documents, space.owners[start], columns)
            for t in range(np.uint64(low), np.uint64(high)):
                totals = add(load(matrix, ids[t], columns), totals)
            totals = fma(totals, scale, -0.0)
            for centre in range(start, end):
                others = fma(load(matrix, ids[np.uint64(centre)], columns), -scale, totals)
                store(space.means, centre + shift, columns, others)
                entering = ids[np.uint64(min(centre + 2 * window, len(ids) - 1))]
                fetch(matrix, entering, columns, space.learns)
        start = end


@inlined
def _scatter_changes(
    matrix: np.ndarray,
    batch: Batch,
    start: int,
    stop: int,
    shift: int,
    previous: np.ndarray,
    n_changes: np.ndarray,
) -> None:
    """Give each mean's whole change, which is row t + shift of the means, to its inputs."""
    space = batch.workspace
    while start < stop:
        low, high, end = _same_window(batch.windows, start, stop)
        for first in range(0, matrix.shape[1], 8 * LANES):
            columns = eight_vectors(first, matrix.shape[1] - LANES)
            totals = zeros(columns)
            for centre in range(start, end):
                totals = add(totals, load(space.means, centre + shift, columns))
            if len(space.documents):
                moved = add(load(space.documents, space.owners[start], columns), totals)
                store(space.documents, space.owners[start], columns, moved)
            for t in range(low, high if space.learns else low):
                row = batch.ids[np.uint64(t)]
                share, centre, own_share = _shares(previous, t, low, start, end)
                slot = np.uint64(row & _SLOTS - 1)
                n_changes[slot] = min(
                    n_changes[slot] + (end - start) * (share > 0) * (first == 0), 255
                )
                has_room = np.float32(n_changes[slot] <= MAX_CHANGES)
                moved = fma(totals, share * has_room, load(matrix, row, columns))
                moved = fma(load(space.means, centre + shift, columns), own_share * has_room, moved)
                store(matrix, row, columns, moved)
        start = end


@inlined
def _shares(
    previous: np.ndarray, t: int, low: int, start: int, end: int
) -> tuple[np.float32, int, np.float32]:
    """What position t passes to its word: a share of the summed changes, and of one centre's.

    A word moves once however often it stands in the window, since repeats would overshoot. As a
    centre it is no part of its own mean, unless it stands there a second time.
    """
    before = previous[np.uint64(t)]
    is_first = before < low
    is_second = (before >= low) & (previous[np.uint64(max(before, 0))] < low)
    centre = t if is_first else before
    own_share = (np.int32(is_second) - np.int32(is_first)) * ((start <= centre) & (centre < end))
    return np.float32(is_first), min(max(centre, start), end - 1), np.float32(own_share)
