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
_BYTES_PER_CELL = 24  # that is counted, at the peak of GloVe or PPMI
_BOUNDARY = -1
_AHEAD = 8
_SAMPLED_WORDS = 512
WINDOW_WEIGHTS = Options[Callable[[int], np.ndarray]](
    "window_weights", {"flat": np.ones, "harmonic": lambda window: 1 / np.arange(1, window + 1)}
)


def count_cooccurrences(
    corpus: AnyCorpus, n_contexts: int, weights: np.ndarray, n_jobs: int | None
) -> Rows:
    """Row i counts the words below `n_contexts` around word i, by a weight for each distance."""
    words = np.arange(corpus.n_words)
    return _count(corpus, words, np.full_like(words, n_contexts), weights, n_jobs)


def count_triangle(corpus: AnyCorpus, weights: np.ndarray, n_jobs: int | None) -> Rows:
    """The whole table is symmetric. This is its half in which row i ends at column i."""
    words = np.arange(corpus.n_words)
    return _count(corpus, words, words + 1, weights, n_jobs)


def estimate_cells(corpus: AnyCorpus, window: int, n_jobs: int | None) -> float:
    """The non-zero cells of the whole table, from the rows of words spread evenly by rank."""
    step = max(1, corpus.n_words // _SAMPLED_WORDS)
    words = np.arange(step // 2, corpus.n_words, step)
    cells = _count(corpus, words, np.full_like(words, corpus.n_words), np.ones(window), n_jobs)
    return len(cells.values) * corpus.n_words / len(words)


def _count(
    corpus: AnyCorpus,
    words: np.ndarray,
    widths: np.ndarray,
    weights: np.ndarray,
    n_jobs: int | None,
) -> Rows:
    """A row for each of `words`, which counts the contexts below that row's width."""

    def count(own: Corpus) -> Rows:
        cells = Rows(NO_VALUES, NO_COLUMNS, np.zeros(len(words) + 1, np.int64), int(widths.max()))
        for chunk in own.blocks(_CHUNK_TOKENS, _CHUNK_TOKENS):
            cells = _add_chunk(cells, words, widths, chunk, weights, n_jobs)
        return cells

    def add(tables: list[Rows]) -> Rows:
        return Rows.over(reduce(operator.add, (table.to_csr() for table in tables)))

    return corpus.reduce(count, add)


def _add_chunk(
    cells: Rows,
    words: np.ndarray,
    widths: np.ndarray,
    chunk: Corpus,
    weights: np.ndarray,
    n_jobs: int | None,
) -> Rows:
    counts = chunk.word_counts()
    n_contexts = cells.n_columns
    stops = np.cumsum(counts)
    text, positions = _index(chunk.ids, chunk.offsets, stops - counts)
    spans = np.column_stack([(stops - counts)[words], stops[words]])
    n_neighbours = min(2 * len(weights), int(chunk.lengths.max(initial=0)))
    n_pairs = counts[words] * n_neighbours + cells.lengths
    most_cells = np.minimum(n_pairs, widths)

    def count(rows: slice) -> Rows:
        most = int(most_cells[rows].sum())
        values, columns = np.empty(most, np.float32), np.empty(most, np.int32)
        offsets = np.zeros(rows.stop - rows.start + 1, np.int64)
        out = Rows(values, columns, offsets, n_contexts)
        row = Accumulator.empty(n_contexts + 1)
        _count_rows(
            cells.block(rows), text, positions, spans[rows], widths[rows], weights, row, out
        )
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
                f"The co-occurrences of {chunk.n_words:,} words need more than this machine's "
                f"{memory_limit() / 1e9:.1f} GB. Lower max_features or window, or raise min_count."
            )

    run_jobs(count, jobs, n_jobs, collect)
    return writer.finish()


@kernel
def _index(
    ids: np.ndarray, offsets: np.ndarray, cursors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The tokens with boundaries around documents, and their positions grouped by word."""
    text = np.empty((1, len(ids) + len(offsets)), np.int32)
    positions = np.empty(len(ids), np.uint32)
    text[0, 0] = _BOUNDARY
    for document in range(len(offsets) - 1):
        for i in range(offsets[document], offsets[document + 1]):
            word = np.uint32(ids[i])
            text[0, i + document + 1] = ids[i]
            positions[cursors[word]] = i + document + 1
            cursors[word] += 1
        text[0, offsets[document + 1] + document + 1] = _BOUNDARY
    return text, positions


@kernel
def _count_rows(
    earlier: Rows,
    text: np.ndarray,
    positions: np.ndarray,
    spans: np.ndarray,
    widths: np.ndarray,
    weights: np.ndarray,
    row: Accumulator,
    out: Rows,
) -> None:
    """Fill `out` with the rows of `earlier`, plus what stands around each word in `text`.

    `text` (1, n) and `positions` are from `_index`, and `spans` (n_rows, 2) bounds each word's
    positions. The contexts from a row's width on all go to one cell, which is thrown away.
    """
    row = borrowed(row)
    for word in range(len(out.offsets) - 1):
        width = widths[word]
        for entry in range(earlier.offsets[word], earlier.offsets[word + 1]):
            accumulate(row, earlier.columns[entry], earlier.values[entry])
        for i in range(spans[word, 0], spans[word, 1]):
            upcoming = np.int64(positions[min(i + _AHEAD, len(positions) - 1)])
            prefetch_to_read(text, 0, (upcoming - len(weights), upcoming, upcoming + len(weights)))
            for direction in (-1, 1):
                position = np.int64(positions[i])
                for distance in range(len(weights)):
                    position += direction
                    context = text[0, np.uint64(position)]
                    if context == _BOUNDARY:
                        break
                    accumulate(row, min(context, width), weights[distance])
        row.sums[width] = row.used[width] = 0
        out.offsets[word + 1] = drain(row, out.values, out.columns, out.offsets[word])
