"""Predict a word from the mean of its window, and of its document if there is one.

Each stream advances by a *run* of positions, which as a rule share one window. Its rows are then
read and written once for the whole run.
"""

import numpy as np

from skemb._native.bits import zero_unless
from skemb._native.jit import borrowed, inlined, kernel_family
from skemb._native.simd import LANES, add, eight_vectors, fma, load, store, zeros
from skemb.trained._word2vec.losses import step_abreast
from skemb.trained._word2vec.step import MAX_INPUTS, Draws, fetch
from skemb.trained._word2vec.windows import longest_stream

# The changes of all the runs abreast are found at one point. A word that stands in many of their
# windows would overshoot, so it gets no more than this many of them.
MAX_CHANGES = 12
_SLOTS = 1024


@kernel_family
def train_cbow(matrix: np.ndarray, contexts: np.ndarray, draws: Draws) -> int:
    previous = previous_occurrences(draws.ids)
    return cbow_positions(matrix, contexts, draws, previous, draws.streams, np.int64(0))


@inlined
def previous_occurrences(ids: np.ndarray) -> np.ndarray:
    """The position at which each word last stood, if that was recently, and otherwise -1.

    `latest` is a small hash table, in which words overwrite each other.
    """
    previous, latest = np.empty(len(ids), np.int32), np.empty(_SLOTS, np.uint32)
    for slot in range(_SLOTS):
        latest[slot] = 0
    for t in range(len(ids)):
        slot = ids[t] & (_SLOTS - 1)
        candidate = np.int64(latest[slot])
        is_same = (ids[candidate] == ids[t]) & (t > 0)
        previous[t] = zero_unless(is_same, candidate + 1) - 1
        latest[slot] = t
    return previous


@inlined
def cbow_positions(
    matrix: np.ndarray,
    contexts: np.ndarray,
    draws: Draws,
    previous: np.ndarray,
    streams: np.ndarray,
    first_step: int,
) -> int:
    """Go through up to MAX_INPUTS streams abreast. Returns the number of positions.

    For each run, the windows' means are gathered into the workspace, trained there step by step,
    and their changes scattered back. `previous` is from `previous_occurrences`.
    """
    matrix, contexts, draws, previous = borrowed((matrix, contexts, draws, previous))
    positions, rows = np.empty(MAX_INPUTS, np.int64), np.empty(MAX_INPUTS, np.int64)
    means = draws.workspace.means
    n_streams = len(streams) - 1
    n_steps = longest_stream(streams)
    run = min(draws.window, MAX_INPUTS)
    n_changes = np.empty(_SLOTS, np.uint8)
    for done in range(-(draws.phase % run), n_steps, run):
        first = max(done, 0)
        last = min(done + run, n_steps)
        for stream in range(n_streams):
            start = streams[stream] + first
            stop = min(streams[stream] + last, streams[stream + 1])
            _gather_means(matrix, draws, start, stop, stream * run - start)
        for step in range(first, last):
            n_rows = 0
            for stream in range(n_streams):
                positions[n_rows] = streams[stream] + step
                rows[n_rows] = stream * run + step - first
                n_rows += streams[stream] + step < streams[stream + 1]
            step_abreast(
                draws.targets,
                means,
                rows,
                n_rows,
                contexts,
                draws,
                positions,
                first_step + step,
                True,
            )
        for slot in range(_SLOTS):
            n_changes[slot] = 0
        for stream in range(n_streams):
            start = streams[stream] + first
            stop = min(streams[stream] + last, streams[stream + 1])
            _scatter_changes(matrix, draws, start, stop, stream * run - start, previous, n_changes)
    return streams[-1] - streams[0]


@inlined
def _same_window(windows: np.ndarray, start: int, stop: int) -> tuple[int, int, int]:
    """The bounds of the window at `start`, and the first later position that has another."""
    low, high = windows[np.uint64(start), 0], windows[np.uint64(start), 1]
    t = start + 1
    while t < stop and (windows[np.uint64(t), 0] == low) & (windows[np.uint64(t), 1] == high):
        t += 1
    return low, high, t


@inlined
def _gather_means(matrix: np.ndarray, draws: Draws, start: int, stop: int, shift: int) -> None:
    """Write the mean around each position t to row t + shift of the means."""
    ids, space = draws.ids, draws.workspace
    while start < stop:
        low, high, end = _same_window(draws.windows, start, stop)
        n_inputs = high - low - 1 + space.has_documents
        scale = np.float32(1) / np.float32(n_inputs)
        for first in range(0, matrix.shape[1], 8 * LANES):
            columns = eight_vectors(first, matrix.shape[1] - LANES)
            totals = zeros(columns)
            if space.has_documents:
                totals = load(space.documents, space.owners[start], columns)
            for t in range(np.uint64(low), np.uint64(high)):
                totals = add(load(matrix, ids[t], columns), totals)
            totals = fma(totals, scale, -0.0)
            for centre in range(start, end):
                others = fma(load(matrix, ids[np.uint64(centre)], columns), -scale, totals)
                store(space.means, centre + shift, columns, others)
                entering = ids[np.uint64(min(centre + 2 * draws.window, len(ids) - 1))]
                fetch(matrix, entering, columns, space.learns)
        start = end


@inlined
def _scatter_changes(
    matrix: np.ndarray,
    draws: Draws,
    start: int,
    stop: int,
    shift: int,
    previous: np.ndarray,
    n_changes: np.ndarray,
) -> None:
    """Give each mean's whole change, which is row t + shift of the means, to its inputs.

    `n_changes` counts, by a hash of the word, how many changes it has got in this run.
    """
    space = draws.workspace
    while start < stop:
        low, high, end = _same_window(draws.windows, start, stop)
        for first in range(0, matrix.shape[1], 8 * LANES):
            columns = eight_vectors(first, matrix.shape[1] - LANES)
            totals = zeros(columns)
            for centre in range(start, end):
                totals = add(totals, load(space.means, centre + shift, columns))
            if space.has_documents:
                moved = add(load(space.documents, space.owners[start], columns), totals)
                store(space.documents, space.owners[start], columns, moved)
            if not space.learns:
                continue
            for t in range(low, high):
                row = draws.ids[np.uint64(t)]
                weight, centre, centre_weight = _change_weights(previous, t, low, start, end)
                slot = np.uint64(row & (_SLOTS - 1))
                counts_now = (weight > 0) & (first == 0)  # once for all the columns
                n_changes[slot] = min(n_changes[slot] + zero_unless(counts_now, end - start), 255)
                has_room = np.float32(n_changes[slot] <= MAX_CHANGES)
                centre_change = load(space.means, centre + shift, columns)
                moved = fma(totals, weight * has_room, load(matrix, row, columns))
                store(matrix, row, columns, fma(centre_change, centre_weight * has_room, moved))
        start = end


@inlined
def _change_weights(
    previous: np.ndarray, t: int, low: int, start: int, end: int
) -> tuple[np.float32, int, np.float32]:
    """What position t passes to its word: the summed changes by a weight, and one centre's by one.

    A word moves once however often it stands in the window, since repeats would overshoot, so
    its first position takes the sum. A centre is no part of its own mean, and gives that change
    back. If the word stands in the window a second time, that position takes it again.
    """
    before = previous[np.uint64(t)]
    is_first = before < low
    is_second = (before >= low) & (previous[np.uint64(max(before, 0))] < low)
    first_position = t if is_first else before
    is_centre = (start <= first_position) & (first_position < end)
    centre_weight = (np.int32(is_second) - np.int32(is_first)) * is_centre
    centre = min(max(first_position, start), end - 1)  # any valid row, where its weight is 0
    return np.float32(is_first), centre, np.float32(centre_weight)
