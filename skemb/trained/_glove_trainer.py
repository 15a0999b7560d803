"""GloVe's weighted least squares, by AdaGrad over a grid of blocks of cells.

The blocks of one diagonal share no row, so threads need no locks and change no bit. The table
is symmetric, so half of it is stored, and each stored cell also serves with its sides swapped.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from skemb._estimator.fit import Fit
from skemb._native.jit import kernel
from skemb._native.padding import padded_zeros
from skemb._native.random import below, random_bits
from skemb._native.rows import Rows
from skemb._native.simd import LANES, fma, load, prefetch, store, total, zeros
from skemb._native.sizes import ceil_div, require_size
from skemb._native.threads import map_jobs
from skemb.trained._checkpoint import Learned
from skemb.trained._epochs import EpochLoop, Progress, check_not_diverged
from skemb.trained._start import Start

CELL = np.dtype([("word", "u4"), ("context", "u4"), ("log_count", "f4"), ("weight", "f4")])
_BLOCK_CELLS = 50_000  # at least, so that a job outweighs its scheduling
_MAX_BANDS = 16
_AHEAD = 8
_BIAS, _BIAS_SQUARES, _SQUARES = range(3)


class Side(NamedTuple):
    """The words or the contexts: padded vectors, and for each its bias and two accumulators."""

    vectors: np.ndarray
    scalars: np.ndarray

    @property
    def biases(self) -> np.ndarray:
        return self.scalars[:, _BIAS]

    @classmethod
    def start(cls, n_rows: int, n_components: int, random: np.random.Generator) -> Side:
        side = cls(padded_zeros(n_rows, n_components), np.ones((n_rows, 4), np.float32))
        side.vectors[:, :n_components] = (
            random.random((n_rows, n_components), np.float32) - 0.5
        ) / n_components
        side.scalars[:, _BIAS] = 0
        return side


class Block(NamedTuple):
    """The cells of one band of words and one band of contexts."""

    cells: np.ndarray
    mirrored: np.ndarray  # whose "word" is the context, and whose "context" is the word


class Grid:
    """Word i belongs to band i % n_bands, which balances the bands, and a band's rows adjoin."""

    def __init__(
        self, cells: Rows, x_max: float, alpha: float, seed: int, n_jobs: int | None
    ) -> None:
        """`cells` is a triangle of the table, with its diagonal."""
        require_size("the co-occurrences", cells.n_columns, cells.n_rows)
        self.n_cells = 2 * len(cells.values)
        most_bands = math.sqrt(max(1, self.n_cells / _BLOCK_CELLS))
        self.n_bands = min(_MAX_BANDS, 1 << int(math.log2(most_bands)))  # a power of two
        band_size = ceil_div(cells.n_rows, self.n_bands)
        places, bands = np.divmod(np.arange(cells.n_rows), self.n_bands)
        self.rows = (bands * band_size + places).astype(np.uint32)  # of each word
        self.n_rows = band_size * self.n_bands

        def blocks_of(band: int) -> list[np.ndarray]:
            out = np.empty(cells.lengths[band :: self.n_bands].sum(), CELL)
            starts = _fill_blocks(
                cells, band, self.n_bands, self.rows, x_max, alpha, seed + band, out
            )
            return np.split(out, starts[1:-1])

        self.blocks = map_jobs(blocks_of, range(self.n_bands), n_jobs)

    def diagonals(self, random: np.random.Generator) -> Iterator[list[Block]]:
        partners = random.permutation(self.n_bands)
        for shift in random.permutation(self.n_bands):
            pairs = enumerate((partners + shift) % self.n_bands)
            yield [Block(self.blocks[i][j], self.blocks[j][i]) for i, j in pairs]


class TrainedGloVe(NamedTuple):
    word_vectors: np.ndarray  # the sum of both sides
    context_vectors: np.ndarray
    word_biases: np.ndarray
    context_biases: np.ndarray
    loss_curve: list[float]


def train_glove(
    grid: Grid,
    start: Start,
    loop: EpochLoop,
    rate: float,
    use_bias: bool,
    random: np.random.Generator,
    as_fit: Callable[[TrainedGloVe], Fit[Any, Any]],
) -> TrainedGloVe:
    """`as_fit` shows the callbacks a model that is still in training."""
    rows = grid.rows
    width = start.vectors.shape[1]
    words, contexts = Side.start(grid.n_rows, width, random), Side.start(grid.n_rows, width, random)
    for side in (words, contexts):
        side.vectors[rows[start.rows], :width] = start.vectors / 2

    def work(block: Block) -> Progress:
        loss = step_through(block.cells, words, contexts, np.float32(rate), use_bias)
        loss += step_through(block.mirrored, contexts, words, np.float32(rate), use_bias)
        n_cells = len(block.cells) + len(block.mirrored)
        return Progress(loss, n_cells, n_cells)

    def trained(losses: list[float]) -> TrainedGloVe:
        check_not_diverged(rate, words.vectors, contexts.vectors)
        sums, context_vectors = words.vectors[rows, :width], contexts.vectors[rows, :width]
        sums += context_vectors
        biases = words.biases[rows], contexts.biases[rows]
        return TrainedGloVe(sums, context_vectors, *biases, losses)

    epoch = loop.in_jobs(work, lambda epoch: grid.diagonals(random))
    learned = Learned.in_place([*words, *contexts])
    return trained(
        loop.run(epoch, grid.n_cells, "cell", lambda losses: as_fit(trained(losses)), learned)
    )


@kernel
def _fill_blocks(
    cells: Rows,
    band: int,
    n_bands: int,
    rows: np.ndarray,
    x_max: float,
    alpha: float,
    seed: int,
    out: np.ndarray,
) -> np.ndarray:
    """Sort one band's cells into blocks by their contexts' bands, and shuffle each block.

    `rows` has each word's row, and `out` room for just these cells. Returns the blocks' bounds.
    """
    starts = np.zeros(n_bands + 1, np.int64)
    for word in range(band, len(rows), n_bands):
        for entry in range(cells.offsets[word], cells.offsets[word + 1]):
            starts[(cells.columns[entry] & (n_bands - 1)) + 1] += 1
    ends = np.empty(n_bands, np.int64)
    for block in range(n_bands):
        ends[block] = starts[block]
        starts[block + 1] += starts[block]
    log_limit, power = np.float32(math.log(x_max)), np.float32(alpha)
    for word in range(band, len(rows), n_bands):
        for entry in range(cells.offsets[word], cells.offsets[word + 1]):
            block = cells.columns[entry] & (n_bands - 1)
            cell = out[ends[block]]
            log_count = math.log(cells.values[entry])
            cell["word"], cell["context"] = rows[word], rows[cells.columns[entry]]
            cell["log_count"] = log_count
            cell["weight"] = math.exp(power * min(log_count - log_limit, np.float32(0)))
            if cells.columns[entry] == word:  # it is its own mirror image, and so is met twice
                cell["weight"] /= 2
            ends[block] += 1
    halves = out.view(np.uint64)  # numba cannot swap two records
    for block in range(n_bands):
        for i in range(starts[block] + 1, starts[block + 1]):
            j = starts[block] + below(random_bits(seed, i), i - starts[block] + 1)
            for half in range(2):
                halves[2 * i + half], halves[2 * j + half] = (
                    halves[2 * j + half],
                    halves[2 * i + half],
                )
    return starts


@kernel
def step_through(
    cells: np.ndarray, words: Side, contexts: Side, rate: np.float32, use_bias: bool
) -> float:
    """One AdaGrad step for each cell. Returns the summed loss.

    As in Stanford's program, an accumulator sums squared steps and the biases have no rate. Here
    a row has one accumulator, the mean over its dimensions, and it takes in the present step
    first, so that no single step can be large.
    """
    loss = 0.0
    width = words.vectors.shape[1]
    per_dimension = np.float32(1) / np.float32(width)
    for index in range(len(cells)):
        cell, upcoming = cells[index], cells[min(index + _AHEAD, len(cells) - 1)]
        i, j = cell["word"], cell["context"]
        product = word_squares = context_squares = zeros(0)
        for column in range(0, width, LANES):
            prefetch(words.vectors, upcoming["word"], column)
            prefetch(contexts.vectors, upcoming["context"], column)
            word, context = load(words.vectors, i, column), load(contexts.vectors, j, column)
            product = fma(word, context, product)
            word_squares = fma(word, word, word_squares)
            context_squares = fma(context, context, context_squares)
        error = (
            total(product)
            + words.scalars[i, _BIAS]
            + contexts.scalars[j, _BIAS]
            - cell["log_count"]
        )
        slope = cell["weight"] * error
        loss += slope * error
        squared_step = rate * rate * slope * slope * per_dimension
        words.scalars[i, _SQUARES] += squared_step * total(context_squares)
        contexts.scalars[j, _SQUARES] += squared_step * total(word_squares)
        word_step = -rate * slope / math.sqrt(words.scalars[i, _SQUARES])
        context_step = -rate * slope / math.sqrt(contexts.scalars[j, _SQUARES])
        for column in range(0, width, LANES):
            word, context = load(words.vectors, i, column), load(contexts.vectors, j, column)
            store(words.vectors, i, column, fma(context, word_step, word))
            store(contexts.vectors, j, column, fma(word, context_step, context))
        if use_bias:
            words.scalars[i, _BIAS] -= slope / math.sqrt(words.scalars[i, _BIAS_SQUARES])
            contexts.scalars[j, _BIAS] -= slope / math.sqrt(contexts.scalars[j, _BIAS_SQUARES])
            words.scalars[i, _BIAS_SQUARES] += slope * slope
            contexts.scalars[j, _BIAS_SQUARES] += slope * slope
    return loss
