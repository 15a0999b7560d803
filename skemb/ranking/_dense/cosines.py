"""The cosines of unit rows in float32.

Every pair is summed in one order: lane by lane, and then across the lanes. BLAS would choose the
order by a row's place in its batch, so that identical documents need not tie.
"""

import platform
from typing import NamedTuple

import numpy as np

from skemb._native.codegen import cpu_has
from skemb._native.jit import inlined, kernel, read_only
from skemb._native.norms import scale_to_unit
from skemb._native.padding import padded_zeros
from skemb._native.simd import (
    LANES,
    LINE,
    MAX_TILE,
    SCORE_LANES,
    Tile,
    any_above,
    fma,
    lane_sums,
    load,
    load_scores,
    prefetch_to_read,
    store,
    zeros,
)
from skemb._native.sizes import require_size
from skemb.ranking._searchable import as_cosine
from skemb.vectors._top_k import offer, score_of

_PANEL_FLOATS = 8192  # which stay in the first cache while all the queries pass
_MOST_ROWS = 64  # of a panel
_BLOCK_SCORES = 1 << 16
_ROWS_AHEAD = 16
# The rows of a tile. Without AVX, an x86 CPU has half as much room in its registers.
_TILE = 2 if platform.machine() in ("x86_64", "AMD64") and not cpu_has("avx") else MAX_TILE
_N_PAIRS = 2 * _TILE


class Contest(NamedTuple):
    """Queries with their best documents so far. Documents must be offered in order."""

    queries: np.ndarray  # padded
    heaps: np.ndarray


def normalized(vectors: np.ndarray) -> np.ndarray:
    """A read-only copy with unit rows. Their squares are summed in float64, so none overflows."""
    units = np.array(vectors, np.float32, order="C")
    _normalize(units)
    return read_only(units)


@kernel
def _normalize(rows: np.ndarray) -> None:
    for row in range(len(rows)):
        scale_to_unit(rows[row], 0, rows.shape[1], 2)


@inlined
def put_dots(
    queries: np.ndarray, asking: Tile, panel: np.ndarray, rows: Tile, dots: np.ndarray
) -> None:
    """Multiply the pairs of rows that two tiles name, in two padded matrices.

    The products of the even pairs start at dots[0, 0], and the others at dots[0, SCORE_LANES].
    """
    sums = zeros(rows)
    for column in range(0, panel.shape[1], LANES):
        sums = fma(load(queries, asking, column), load(panel, rows, column), sums)
    store(dots, 0, 0, lane_sums(sums[0::2], sums[1::2]))


@inlined
def _each_twice(r: int) -> Tile:
    """A tile's rows from `r` on. In this order, only one at a time needs a register."""
    first = (r, r, r + 1, r + 1, r + 2, r + 2, r + 3, r + 3)
    second = (r + 4, r + 4, r + 5, r + 5, r + 6, r + 6, r + 7, r + 7)
    return (first + second)[:_N_PAIRS]


@inlined
def copy_row(units: np.ndarray, place: int, panel: np.ndarray, row: int) -> None:
    width = units.shape[1]
    if width < LANES:
        for column in range(width):
            panel[row, column] = units[place, column]
        return
    for column in range(0, width, LANES):
        start = min(column, width - LANES)  # the last two vectors may overlap
        store(panel, row, start, load(units, place, start))


@inlined
def fetch_row(units: np.ndarray, place: int) -> None:
    for column in range(0, units.shape[1] + LINE - 1, LINE):
        prefetch_to_read(units, place, column)


def put_cosines(
    queries: np.ndarray, units: np.ndarray, places: np.ndarray, out: np.ndarray, start: int
) -> None:
    """Write the cosines of padded queries with units[places] to `out`, from column `start` on."""
    # For a few queries, a small panel lets the fetching overlap the arithmetic.
    n_rows = min(_PANEL_FLOATS // queries.shape[1], _MOST_ROWS, 8 * len(queries))
    panel = padded_zeros(max(1, n_rows // _TILE) * _TILE, units.shape[1])
    require_size("a query", queries.shape[1], panel.shape[1])
    require_size("the scores", out[:, start:][:, : len(places)].shape, (len(queries), len(places)))
    _put_cosines(queries, units, read_only(places), panel, out, start)


@kernel
def _put_cosines(
    queries: np.ndarray,
    units: np.ndarray,
    places: np.ndarray,
    panel: np.ndarray,
    out: np.ndarray,
    start: int,
) -> None:
    """The documents are copied to the panel a few at a time, which pads and aligns them."""
    dots = np.empty((1, 2 * SCORE_LANES), np.float32)
    lines = np.empty((2, len(panel) + SCORE_LANES), np.float32)
    for first in range(0, len(places), len(panel)):
        n_rows = min(len(panel), len(places) - first)
        for row in range(n_rows):
            fetch_row(units, places[min(first + row + _ROWS_AHEAD, len(places) - 1)])
            copy_row(units, places[first + row], panel, row)
        for query in range(0, len(queries), 2):
            pair = query, min(query + 1, len(queries) - 1)
            asking = (pair + pair + pair + pair + pair + pair + pair + pair)[:_N_PAIRS]
            for r in range(0, n_rows, _TILE):
                put_dots(queries, asking, panel, _each_twice(r), dots)
                store(lines, (0, 1), r, load_scores(dots, 0, (0, SCORE_LANES)))
            for side in range(2):
                for i in range(np.uint64(n_rows)):
                    out[pair[side], np.uint64(start + first) + i] = as_cosine(lines[side, i])


def offer_places(
    contest: Contest, units: np.ndarray, places: np.ndarray, slots: np.ndarray
) -> None:
    """Score units[places], and offer every hit under its slot."""
    queries, heaps = contest
    step = max(64, _BLOCK_SCORES // len(queries))
    cosines = np.empty((len(heaps), min(step, len(places))), np.float32)
    for start in range(0, len(places), step):
        put_cosines(queries, units, places[start : start + step], cosines, 0)
        _offer_hits(heaps, cosines, slots[start : start + step])


@kernel
def _offer_hits(heaps: np.ndarray, cosines: np.ndarray, slots: np.ndarray) -> None:
    for query in range(len(heaps)):
        heap = heaps[query]
        worst = score_of(heap[0])
        for start in range(0, len(slots), LANES):
            if start + LANES <= len(slots) and not any_above(load(cosines, query, start), worst):
                continue
            for i in range(start, min(start + LANES, len(slots))):
                if cosines[query, i] > worst and cosines[query, i] != 0:
                    worst = offer(heap, cosines[query, i], slots[i])
