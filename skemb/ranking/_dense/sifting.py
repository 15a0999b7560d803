"""Pass a sieve's documents by some queries, and score in float32 those that have a chance."""

from typing import NamedTuple

import numpy as np

from skemb._native.bits import trailing_zeros, without_lowest_bit
from skemb._native.byte_sums import N_SPANS, SPAN, add_products, item_at, reaching, span_of
from skemb._native.jit import borrowed, inlined, kernel
from skemb._native.padding import padded_zeros
from skemb._native.simd import LINE, SCORE_LANES, Tile, prefetch_to_read, tile_at
from skemb._native.sizes import ceil_div, round_up
from skemb.ranking._dense.cosines import Contest, copy_row, fetch_row, offer_places, put_dots
from skemb.ranking._dense.sieve import SHEAF, Probes, Sieve
from skemb.ranking._searchable import NEARLY_ONE, as_cosine
from skemb.vectors._top_k import offer, score_of

_CALL_PRODUCTS = 1 << 32  # some milliseconds
_AFFORDABLE = SHEAF // 6  # documents that pass; beyond that, scoring the whole sheaf is quicker
_MOST_EXCESS = 2 * SHEAF  # pairs, which take about as long as a return to Python
_SHORTEST_DETOUR, _LONGEST_DETOUR = 2 * SHEAF, 256 * SHEAF
_RESCORED = (0, 0, 0, 0)  # a tile as long as the number of pairs that are scored at once


class Candidates(NamedTuple):
    """The documents that a sieve was made of. The arrays are read-only."""

    units: np.ndarray
    first_slot: int  # of their segment
    mask: np.ndarray  # of the rows that are allowed, or empty if all are
    places: np.ndarray  # of each row in the segment, or empty if they are the whole segment

    def offer_all(self, contest: Contest, start: int, stop: int) -> None:
        """Those of a range of rows, without a sieve."""
        rows = np.arange(start, stop)
        if len(self.mask):
            rows = rows[self.mask[start:stop]]
        places = self.places[rows] if len(self.places) else rows
        offer_places(contest, self.units, rows, self.first_slot + places)

    def allowed_bits(self) -> np.ndarray:
        n_rows = len(self.units)
        bits = np.zeros(round_up(n_rows, SHEAF) // 8, np.uint8)
        if len(self.mask):
            bits[: ceil_div(n_rows, 8)] = np.packbits(self.mask, bitorder="little")
        else:
            bits[: n_rows // 8] = 255
            bits[n_rows // 8 : ceil_div(n_rows, 8)] = (1 << n_rows % 8) - 1
        return bits.view(np.uint64)


class _Workspace(NamedTuple):
    panel: np.ndarray  # (SHEAF, padded width): the rows that passed for any query
    allowed: np.ndarray  # for each sheaf, a bit for each document
    limits: np.ndarray  # (n_queries, 1)
    pairs: np.ndarray  # a row of queries and a row of documents that passed for them
    dots: np.ndarray


def sift(contest: Contest, sieve: Sieve, candidates: Candidates, start: int, stop: int) -> None:
    """Offer a range of rows, which holds whole sheaves or ends with the last row."""
    queries, width = contest.queries, candidates.units.shape[1]
    sieve.check(candidates.units)
    probes = sieve.probes(queries[:, :width])
    space = _Workspace(
        padded_zeros(SHEAF, width),
        candidates.allowed_bits(),
        np.empty((len(queries), 1), np.float32),
        np.zeros((2, len(queries) * SHEAF + len(_RESCORED)), np.int32),
        np.empty((1, 2 * SCORE_LANES), np.float32),
    )
    step, detour = round_up(ceil_div(_CALL_PRODUCTS, queries.size), SHEAF), _SHORTEST_DETOUR
    while start < stop:
        end = min(start + step, stop)
        reached = _sift(contest, sieve.words, sieve.steps, probes, candidates, space, start, end)
        if reached < end:  # the heaps are still empty, or the documents are too much alike
            is_again = reached - start < max(detour, 8 * SHEAF)
            detour = min(2 * detour, _LONGEST_DETOUR) if is_again else _SHORTEST_DETOUR
            end = min(reached + detour, stop)
            candidates.offer_all(contest, reached, end)
        start = end


@kernel
def _sift(
    contest: Contest,
    words: np.ndarray,
    steps: np.ndarray,
    probes: Probes,
    candidates: Candidates,
    space: _Workspace,
    start: int,
    stop: int,
) -> int:
    """Returns `stop`, or the start of a sheaf once too many pairs pass.

    A sheaf stays in the first cache while the queries pass it in tiles. Meanwhile the next sheaf
    is fetched, and so are the float32 rows that will be needed.
    """
    contest, words, steps, probes, candidates, space = borrowed(
        (contest, words, steps, probes, candidates, space)
    )
    n_queries = len(contest.heaps)
    for query in range(n_queries):
        space.limits[query, 0] = _limit(probes, query, score_of(contest.heaps[query, 0]))
    n_tiled, excess = n_queries - n_queries % N_SPANS, 0
    for first in range(start, stop, SHEAF):
        sheaf = first // SHEAF
        if not space.allowed[sheaf]:
            continue
        noted = 0, np.uint64(0)
        for column in range(0, SHEAF, SPAN):
            for q in range(0, n_tiled, N_SPANS):
                tile = (q, q + 1, q + 2, q + 3, q + 4, q + 5)[:N_SPANS]
                passed = _passing(words, steps, sheaf, column, probes, tile, space)
                noted = _note(passed, q, column, candidates.units, sheaf, space, noted)
            for q in range(n_tiled, n_queries):
                alone = _passing(words, steps, sheaf, column, probes, (q,), space)
                noted = _note(alone, q, column, candidates.units, sheaf, space, noted)
        excess = max(0, excess + noted[0] - n_queries * _AFFORDABLE)
        if excess > _MOST_EXCESS:
            return first
        _rescore(contest, probes, candidates, first, space, noted)
    return stop


@inlined
def _limit(probes: Probes, query: int, worst: np.float32) -> np.float32:
    """What a document's step times its sum must reach, for it to have a chance to beat `worst`."""
    if worst >= 1 or probes.steps[query] == 0:
        return np.float32(np.inf)
    if worst < -1:
        return np.float32(-np.inf)
    return (min(worst, NEARLY_ONE) - probes.margins[query]) / probes.steps[query]


@inlined
def _passing(
    words: np.ndarray,
    steps: np.ndarray,
    sheaf: int,
    column: int,
    probes: Probes,
    queries: Tile,
    space: _Workspace,
) -> Tile:
    """For each query, a bit for each document of a span that passes."""
    n_words = probes.words.shape[1] - 1
    row = sheaf * n_words
    sums = span_of(item_at(probes.words, queries, n_words))
    line = (column + queries[0] // N_SPANS * LINE) % SHEAF  # tiles take turns
    for word in range(n_words):
        if len(queries) > 1 or SPAN < SHEAF:  # a plain pass in order is quicker without
            prefetch_to_read(words, row + n_words + word, line)
        sums = add_products(words, row + word, column, item_at(probes.words, queries, word), sums)
    return reaching(steps, sheaf, column, sums, item_at(space.limits, queries, 0))


@inlined
def _note(
    passed: Tile,
    query: int,
    column: int,
    units: np.ndarray,
    sheaf: int,
    space: _Workspace,
    noted: tuple[int, np.uint64],
) -> tuple[int, np.uint64]:
    """Add the allowed pairs. `noted` is their number, and a bit for each document in them."""
    n_pairs, documents = noted
    pairs, allowed = space.pairs, space.allowed[np.uint64(sheaf)]
    either = np.uint64(0)
    for i in range(len(passed)):
        either |= passed[i] << np.uint64(column)
    either &= allowed
    if not either:
        return noted
    new = either & ~documents
    while new:
        fetch_row(units, sheaf * SHEAF + trailing_zeros(new))
        new = without_lowest_bit(new)
    for i in range(len(passed)):
        bits = passed[i] << np.uint64(column) & allowed
        while bits:
            pairs[0, n_pairs], pairs[1, n_pairs] = query + i, trailing_zeros(bits)
            n_pairs += 1
            bits = without_lowest_bit(bits)
    return n_pairs, documents | either


@inlined
def _rescore(
    contest: Contest,
    probes: Probes,
    candidates: Candidates,
    first: int,
    space: _Workspace,
    noted: tuple[int, np.uint64],
) -> None:
    n_pairs, documents = noted
    while documents:
        row = trailing_zeros(documents)
        copy_row(candidates.units, first + row, space.panel, row)
        documents = without_lowest_bit(documents)
    for start in range(0, n_pairs, len(_RESCORED)):  # pairs beyond the last are stale, but valid
        asking = tile_at(space.pairs, 0, start, _RESCORED)
        rows = tile_at(space.pairs, 1, start, _RESCORED)
        put_dots(contest.queries, asking, space.panel, rows, space.dots)
        for i in range(min(len(_RESCORED), n_pairs - start)):
            query, row = space.pairs[0, start + i], first + space.pairs[1, start + i]
            cosine = as_cosine(space.dots[0, i // 2 + i % 2 * SCORE_LANES])
            if cosine != 0:
                place = candidates.places[row] if len(candidates.places) else row
                worst = offer(contest.heaps[query], cosine, candidates.first_slot + place)
                space.limits[query, 0] = _limit(probes, query, worst)
