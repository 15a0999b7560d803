"""The one counter of words in each other's windows.

It lists where each word stands and fills one dense row at a time, so nothing is hashed or
sorted, and memory follows the non-zero cells.
"""

import operator
from collections.abc import Callable
from functools import reduce

import numpy as np

from skemb._native.accumulator import Accumulator, accumulate, drain
from skemb._native.jit import borrowed, kernel
from skemb._native.memory import memory_limit
from skemb._native.row_writer import RowWriter
from skemb._native.rows import NO_COLUMNS, NO_VALUES, Rows, row_blocks
from skemb._native.simd import prefetch_to_read
from skemb._native.threads import run_jobs
from skemb._parameters import Options
from skemb._text.corpus import Corpus
from skemb._text.spread_corpus import AnyCorpus

_CHUNK_TOKENS = 1 << 25  # indexed at a time, at 8 bytes each
_JOB_PAIRS = 1 << 22
_BYTES_PER_CELL = 24  # at the peak of GloVe or PPMI
_BOUNDARY = -1
_AHEAD = 8
WINDOW_WEIGHTS = Options[Callable[[int], np.ndarray]](
    "window_weights", {"flat": np.ones, "harmonic": lambda window: 1 / np.arange(1, window + 1)}
)


def count_cooccurrences(
    corpus: AnyCorpus, n_contexts: int, weights: np.ndarray, n_jobs: int | None
) -> Rows:
    """Row i counts the words below `n_contexts` around word i, by a weight for each distance."""

    def count(own: Corpus) -> Rows:
        cells = Rows(NO_VALUES, NO_COLUMNS, np.zeros(own.n_words + 1, np.int64), n_contexts)
        for chunk in own.blocks(_CHUNK_TOKENS, _CHUNK_TOKENS):
            cells = _add_chunk(cells, chunk, weights, n_jobs)
        return cells

    def add(tables: list[Rows]) -> Rows:
        return Rows.over(reduce(operator.add, (table.to_csr() for table in tables)))

    return corpus.reduce(count, add)


def _add_chunk(cells: Rows, chunk: Corpus, weights: np.ndarray, n_jobs: int | None) -> Rows:
    counts = chunk.word_counts()
    n_contexts = cells.n_columns
    starts = np.concatenate([[0], np.cumsum(counts)])
    text, positions = _index(chunk.ids, chunk.offsets, starts[:-1].copy(), n_contexts)
    n_neighbours = min(2 * len(weights), int(chunk.lengths.max(initial=0)))
    n_pairs = counts * n_neighbours + cells.lengths
    most_cells = np.minimum(n_pairs, n_contexts + 1)

    def count(words: slice) -> Rows:
        most = int(most_cells[words].sum())
        values, columns = np.empty(most, np.float32), np.empty(most, np.int32)
        offsets = np.zeros(words.stop - words.start + 1, np.int64)
        out = Rows(values, columns, offsets, n_contexts)
        row = Accumulator.empty(n_contexts + 1)
        _count_rows(cells.block(words), text, positions, starts[words.start :], weights, row, out)
        return Rows(
            values[: offsets[-1]].copy(), columns[: offsets[-1]].copy(), offsets, n_contexts
        )

    jobs = row_blocks(np.concatenate([[0], np.cumsum(n_pairs)]), _JOB_PAIRS, cells.n_rows)
    room = memory_limit() // _BYTES_PER_CELL
    writer = RowWriter(n_contexts, min(int(most_cells.sum()), room))

    def collect(block: Rows) -> None:
        writer.append(block)
        if writer.n_entries > room:
            raise MemoryError(
                f"The co-occurrences of {cells.n_rows:,} words need more than this machine's "
                f"{memory_limit() / 1e9:.1f} GB. Lower max_features or window, or raise min_count."
            )

    run_jobs(count, jobs, n_jobs, collect)
    return writer.finish()


@kernel
def _index(
    ids: np.ndarray, offsets: np.ndarray, cursors: np.ndarray, n_contexts: int
) -> tuple[np.ndarray, np.ndarray]:
    """The contexts with boundaries around documents, and their positions grouped by word.

    All the words that are no contexts become one, whose count is thrown away.
    """
    text = np.empty((1, len(ids) + len(offsets)), np.int32)
    positions = np.empty(len(ids), np.uint32)
    text[0, 0] = _BOUNDARY
    for document in range(len(offsets) - 1):
        for i in range(offsets[document], offsets[document + 1]):
            word = np.uint32(ids[i])
            text[0, i + document + 1] = min(ids[i], n_contexts)
            positions[cursors[word]] = i + document + 1
            cursors[word] += 1
        text[0, offsets[document + 1] + document + 1] = _BOUNDARY
    return text, positions


@kernel
def _count_rows(
    earlier: Rows,
    text: np.ndarray,
    positions: np.ndarray,
    starts: np.ndarray,
    weights: np.ndarray,
    row: Accumulator,
    out: Rows,
) -> None:
    """Fill `out` with the rows of `earlier`, plus what stands around each word in `text`.

    `text` (1, n) and `positions` are from `_index`, and `starts` bounds each word's positions.
    """
    row = borrowed(row)
    for word in range(len(out.offsets) - 1):
        for entry in range(earlier.offsets[word], earlier.offsets[word + 1]):
            accumulate(row, earlier.columns[entry], earlier.values[entry])
        for i in range(starts[word], starts[word + 1]):
            upcoming = np.int64(positions[min(i + _AHEAD, len(positions) - 1)])
            prefetch_to_read(text, 0, (upcoming - len(weights), upcoming, upcoming + len(weights)))
            for direction in (-1, 1):
                position = np.int64(positions[i])
                for distance in range(len(weights)):
                    position += direction
                    context = text[0, np.uint64(position)]
                    if context == _BOUNDARY:
                        break
                    accumulate(row, context, weights[distance])
        row.used[out.n_columns] = 0  # the words that are no contexts
        out.offsets[word + 1] = drain(row, out.values, out.columns, out.offsets[word])
