"""The vectors of some documents' words, of which subwords must build those that a table lacks."""

from dataclasses import dataclass

import numpy as np

from skemb._native.jit import read_only
from skemb._native.rows import Rows
from skemb._native.threads import map_jobs
from skemb.vectors._subwords import Subwords

_MOST_BUILT = 1 << 16  # vectors that are held at once
_BLOCK_WORDS = 1 << 11


@dataclass(frozen=True, eq=False)
class LazyVectors:
    """Stands for a matrix with a row for each of `words`, and makes rows as they are needed."""

    known: np.ndarray
    subwords: Subwords
    words: list[str]
    rows: np.ndarray  # of each word in `known`, or -1

    def __len__(self) -> int:
        return len(self.words)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.words), self.known.shape[1]

    def take(self, ids: np.ndarray) -> np.ndarray:
        words = [self.words[i] for i in ids.tolist()]
        return _gather_all(self.known, self.subwords, words, self.rows[ids], n_jobs=1)[0]


DenseVectors = np.ndarray | LazyVectors


def gather(
    known: np.ndarray, subwords: Subwords, words: list[str], rows: np.ndarray, n_jobs: int | None
) -> tuple[DenseVectors, np.ndarray]:
    """A vector for each word, and whether it has one. `rows` are theirs in `known`, or -1."""
    if len(words) <= _MOST_BUILT or np.count_nonzero(rows < 0) <= _MOST_BUILT:
        return _gather_all(known, subwords, words, rows, n_jobs)

    def can_build(block: np.ndarray) -> np.ndarray:
        return subwords.can_build([words[i] for i in block.tolist()])

    has_vector = rows >= 0
    [unknown] = (~has_vector).nonzero()
    has_vector[unknown] = np.concatenate(map_jobs(can_build, _blocks(unknown), n_jobs))
    return LazyVectors(known, subwords, words, rows), has_vector


def _gather_all(
    known: np.ndarray, subwords: Subwords, words: list[str], rows: np.ndarray, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    matrix, has_vector = known.take(rows, 0), rows >= 0
    [unknown] = (~has_vector).nonzero()
    if len(unknown):
        spellings = [words[i] for i in unknown.tolist()]
        has_vector[unknown] = subwords.build_into(matrix, unknown, spellings, n_jobs)
    return read_only(matrix), has_vector


def with_matrix(weights: Rows, vectors: DenseVectors) -> tuple[Rows, np.ndarray]:
    """Weights and a real matrix, whose product is that of the given ones to the last bit."""
    if isinstance(vectors, np.ndarray):
        return weights, vectors
    used, columns = np.unique(weights.columns, return_inverse=True)
    own = Rows(weights.values, columns.astype(np.int32), weights.offsets, len(used))
    return own, vectors.take(used)


def weighted_sum(weights: np.ndarray, vectors: DenseVectors, n_jobs: int | None) -> np.ndarray:
    """Of all the vectors, with a weight for each."""
    if isinstance(vectors, np.ndarray):
        return np.einsum("i,ij->j", weights, vectors)

    def add_up(ids: np.ndarray) -> np.ndarray:
        return weighted_sum(weights[ids], vectors.take(ids), n_jobs=1)

    return np.sum(map_jobs(add_up, _blocks(weights.nonzero()[0]), n_jobs), axis=0)


def _blocks(ids: np.ndarray) -> list[np.ndarray]:
    return np.array_split(ids, 1 + len(ids) // _BLOCK_WORDS)
