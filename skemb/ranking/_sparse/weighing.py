"""Put weighted queries in the order that the search takes their terms in."""

import numpy as np

from skemb._native.jit import inlined, kernel, read_only
from skemb._native.rows import Rows
from skemb._native.sizes import require_size
from skemb.ranking._sparse.dictionary import hash_of
from skemb.ranking._sparse.formulas import COSINE, WeightedQueries
from skemb.ranking._sparse.scorings import Statistics

_SHELL_GAPS = (100894, 44842, 8858, 1750, 301, 57, 10, 1)


def rarest_first(
    values: Rows, factors: np.ndarray, statistics: Statistics, formula: int
) -> WeightedQueries:
    """Terms of frequency 0 are dropped.

    Ties go by a term's hash, so that no sum depends on the batch or on the collection's history.
    """
    terms, frequencies, _ = statistics
    require_size("the terms' factors", (len(factors), len(frequencies)), (values.n_columns,) * 2)
    arrays = *values[:3], read_only(factors), frequencies
    return WeightedQueries(*_arrange(*arrays, *terms, formula == COSINE))


@kernel
def _arrange(
    values: np.ndarray,
    columns: np.ndarray,
    offsets: np.ndarray,
    factors: np.ndarray,
    frequencies: np.ndarray,
    text: np.ndarray,
    starts: np.ndarray,
    is_cosine: bool,
) -> tuple:
    """The fields of `WeightedQueries`."""
    term_keys = np.empty(len(factors), np.int64)
    for term in range(len(factors)):
        term_keys[term] = np.int64(frequencies[term]) << 32 | hash_of(text, starts, term)
    weights, norms = np.empty(len(values), np.float32), np.empty(len(values), np.float32)
    terms, keys = np.empty(len(values), np.int32), np.empty(len(values), np.int64)
    new_offsets, sizes = np.empty(len(offsets), np.int64), np.empty(len(offsets) - 1, np.float32)
    new_offsets[0] = stop = 0
    for row in range(len(sizes)):
        start = stop
        for entry in range(offsets[row], offsets[row + 1]):
            keys[stop], terms[stop] = term_keys[columns[entry]], entry - offsets[row]
            stop += frequencies[columns[entry]] > 0
        _sort(keys[start:stop], terms[start:stop])
        squares = 0.0
        for place in range(stop - 1, start - 1, -1):
            entry = offsets[row] + terms[place]
            terms[place] = columns[entry]
            weights[place] = values[entry] * factors[columns[entry]]
            squares += values[entry] ** 2
            norms[place] = np.sqrt(squares) if is_cosine else np.inf
        new_offsets[row + 1], sizes[row] = stop, offsets[row + 1] - offsets[row]
    return weights, terms, new_offsets, norms, sizes


@inlined
def _sort(keys: np.ndarray, items: np.ndarray) -> None:
    """Shell's sort, which compiles in a fraction of the time that numba's own takes."""
    for gap in _SHELL_GAPS:
        for i in range(gap, len(keys)):
            key, item, place = keys[i], items[i], i
            while place >= gap and keys[place - gap] > key:
                keys[place], items[place] = keys[place - gap], items[place - gap]
                place -= gap
            keys[place], items[place] = key, item
