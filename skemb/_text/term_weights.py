"""Count each document's terms and weigh them: the step that TF-IDF and pooling share."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skemb._native.bits import zero_unless
from skemb._native.jit import inlined, kernel, read_only
from skemb._native.row_writer import map_rows
from skemb._native.rows import NO_VALUES, Rows
from skemb._native.sizes import require_size
from skemb._parameters import Options
from skemb._text.corpus import Corpus

_RAW, _LOG, _BINARY = range(3)
_TF = Options("tf", {"raw": _RAW, "log": _LOG, "binary": _BINARY})
_TABULATED_COUNTS = 64
_NO_WEIGHTS = read_only(NO_VALUES)


def count_terms(corpus: Corpus) -> Rows:
    """Each document's distinct terms in order, with their counts."""
    ids, offsets, n_terms = corpus
    term_bits = n_terms.bit_length()
    n_documents = len(offsets) - 1
    keys = np.empty(len(ids), np.uint32 if n_documents << term_bits <= 2**32 else np.uint64)
    _tag_with_document(ids, offsets, term_bits, keys)
    keys.sort()  # numpy's sort is vectorised, and beats a tally followed by a sort of each row
    counts, terms, row_offsets = _count_runs(keys, offsets, term_bits)
    return Rows(counts, terms, row_offsets, n_terms)


def count_all_terms(corpus: Corpus, n_jobs: int | None) -> Rows:
    return map_rows(count_terms, corpus.blocks(), corpus.n_words, n_jobs, len(corpus.ids))


class Frequencies(NamedTuple):
    """In how many documents each term occurs, and how often in all."""

    table: np.ndarray  # (n_terms, 2), so that a term's two numbers share a cache line

    @classmethod
    def zeros(cls, n_terms: int) -> Frequencies:
        return cls(np.zeros((n_terms, 2), np.int64))

    @property
    def documents(self) -> np.ndarray:
        return self.table[:, 0]

    @property
    def occurrences(self) -> np.ndarray:
        return self.table[:, 1]

    def add(self, counts: Rows) -> None:
        require_size("the frequencies", self.table.shape, (counts.n_columns, 2))
        _add_frequencies(self.table, counts.values, counts.columns)


def inverse_document_frequencies(
    frequencies: np.ndarray, n_documents: int, variant: str | None, log_base: float = math.e
) -> np.ndarray:
    def log(ratios: np.ndarray) -> np.ndarray:
        return np.log(ratios) / math.log(log_base)

    formulas: dict[str | None, Callable[[np.ndarray], np.ndarray]] = {
        "smooth": lambda df: log((1 + n_documents) / (1 + df)) + 1,
        # This form is undefined for a term in no document, which then weighs 0.
        "standard": lambda df: log(n_documents / np.where(df, df, n_documents)),
        "plus_one": lambda df: log(n_documents / (1 + df)),
        None: lambda df: np.ones(len(df)),
    }
    return read_only(Options("idf", formulas)[variant](frequencies).astype(np.float32))


def weigh_in_place(
    counts: Rows,
    tf: str,
    term_weights: np.ndarray | None = None,
    log_base: float = math.e,
    per_token: bool = False,
) -> Rows:
    """Turn counts into weights. `per_token` divides each row by the sum of its term frequencies."""
    values, terms, offsets, n_terms = counts
    weights = _NO_WEIGHTS
    if term_weights is not None:
        require_size("the terms' weights", len(term_weights), n_terms)
        weights = read_only(term_weights)
    is_weighted = term_weights is not None
    _weigh(values, terms, offsets, _TF[tf], float(log_base), weights, is_weighted, per_token)
    return counts


@kernel
def _tag_with_document(
    ids: np.ndarray, offsets: np.ndarray, term_bits: int, keys: np.ndarray
) -> None:
    """Put each token's document above its id, so that one sort orders all the documents."""
    for document in range(len(offsets) - 1):
        for position in range(np.uint64(offsets[document]), np.uint64(offsets[document + 1])):
            keys[position] = (document << term_bits) | ids[position]


@kernel
def _count_runs(
    keys: np.ndarray, offsets: np.ndarray, term_bits: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The arrays of `Rows` with an entry for each run of equal keys.

    Every key rewrites its run's entry, which spares a branch that could not be predicted.
    """
    size = min(1, len(keys))
    for position in range(len(keys) - 1):
        size += keys[position] != keys[position + 1]
    counts, terms = np.empty(size, np.float32), np.empty(size, np.int32)
    row_offsets = np.empty(len(offsets), np.int64)
    row_offsets[0] = size = 0
    term_mask = (1 << term_bits) - 1
    previous, count = np.int64(-1), np.int64(0)
    for document in range(len(offsets) - 1):
        for position in range(offsets[document], offsets[document + 1]):
            key = np.int64(keys[np.uint64(position)])
            size += key != previous
            count = zero_unless(key == previous, count) + 1
            counts[np.uint64(size - 1)] = count
            terms[np.uint64(size - 1)] = key & term_mask
            previous = key
        row_offsets[document + 1] = size
    return counts, terms, row_offsets


@kernel
def _add_frequencies(table: np.ndarray, counts: np.ndarray, terms: np.ndarray) -> None:
    for entry in range(len(counts)):
        table[np.uint32(terms[entry]), 0] += 1
        table[np.uint32(terms[entry]), 1] += np.int64(counts[entry])


@inlined
def _term_frequency(count: int, tf: int, log_scale: float) -> float:
    if tf == _LOG:
        return 1 + math.log(count) * log_scale
    return float(count) if tf == _RAW else 1.0


@kernel
def _weigh(
    counts: np.ndarray,
    terms: np.ndarray,
    offsets: np.ndarray,
    tf: int,
    log_base: float,
    term_weights: np.ndarray,
    is_weighted: bool,
    per_token: bool,
) -> None:
    """Nearly all counts are small, so their logarithms come from a table."""
    log_scale = 1 / math.log(log_base)
    table = np.empty(min(_TABULATED_COUNTS, len(counts)), np.float64)
    for n in range(1, len(table)):
        table[n] = _term_frequency(n, tf, log_scale)
    for row in range(len(offsets) - 1):
        entries = range(np.uint64(offsets[row]), np.uint64(offsets[row + 1]))
        length = 0.0
        for entry in entries:
            count = np.int64(counts[entry])
            if count < len(table):
                weight = table[np.uint64(count)]
            else:
                weight = _term_frequency(count, tf, log_scale)
            length += weight
            if is_weighted:
                weight *= term_weights[np.uint32(terms[entry])]
            counts[entry] = weight
        if per_token:
            for entry in entries:
                counts[entry] /= length
