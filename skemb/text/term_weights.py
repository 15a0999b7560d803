"""Count each document's terms and weigh them: the step that TF-IDF and pooling share."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn import get_config

from skemb._native.jit import inlined, kernel
from skemb.text.corpus import Corpus

_RAW, _LOG, _BINARY = range(3)
_TF = {"raw": _RAW, "log": _LOG, "binary": _BINARY}
_NO_NORM, _L1, _L2, _LENGTH = range(4)
_NORMS = {None: _NO_NORM, "l1": _L1, "l2": _L2, "length": _LENGTH}
_TABULATED_COUNTS = 64


class Rows(NamedTuple):
    """The arrays of a CSR matrix, without the cost of building one."""

    values: np.ndarray
    columns: np.ndarray  # int32
    offsets: np.ndarray  # int64

    def to_csr(self, n_columns: int) -> Any:
        index_type = np.int32 if len(self.values) < 2**31 else np.int64
        columns = self.columns.astype(index_type, copy=False)
        parts = (self.values, columns, self.offsets.astype(index_type))
        return csr_type()(parts, shape=(len(self.offsets) - 1, n_columns))


def csr_type() -> Any:
    wants_array = get_config().get("sparse_interface") == "sparray"
    return sparse.csr_array if wants_array else sparse.csr_matrix


def count_terms(corpus: Corpus, n_terms: int) -> Rows:
    """Each document's distinct terms, in order of first appearance, with their counts."""
    return Rows(*_count_terms(corpus.ids, corpus.offsets, n_terms))


def document_frequencies(corpus: Corpus, n_terms: int) -> np.ndarray:
    frequencies = np.zeros(n_terms, np.int64)
    _count_documents(corpus.ids, corpus.offsets, frequencies, np.full(n_terms, -1))
    return frequencies


def inverse_document_frequencies(
    frequencies: np.ndarray, n_documents: int, variant: str | None, log_base: float = math.e
) -> np.ndarray:
    if variant is None:
        return np.ones(len(frequencies))
    if variant == "smooth":
        return np.log((1 + n_documents) / (1 + frequencies)) / math.log(log_base) + 1
    if variant == "plus_one":
        return np.log(n_documents / (1 + frequencies)) / math.log(log_base)
    # The standard form is undefined for a term in no document, which then weighs 0.
    return np.log(n_documents / np.where(frequencies, frequencies, n_documents)) / math.log(
        log_base
    )


def weigh(
    counts: Rows, tf: str, term_weights: np.ndarray, norm: str | None, log_base: float = math.e
) -> Rows:
    """Turn counts into float32 weights, in the counts' own memory.

    An empty `term_weights` weighs all terms alike. `norm="length"` divides by the sum of the
    term frequencies alone.
    """
    values = counts.values.view(np.float32)
    _weigh(*counts, _TF[tf], 1 / math.log(log_base), term_weights, _NORMS[norm], values)
    return Rows(values, counts.columns, counts.offsets)


@kernel
def _count_terms(
    ids: np.ndarray, offsets: np.ndarray, n_terms: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    counts, terms = np.empty(len(ids), np.int32), np.empty(len(ids), np.int32)
    row_offsets = np.empty(len(offsets), np.int64)
    # Only the entries in use are cleared: one short document must not cost a whole vocabulary.
    tally = np.empty(n_terms, np.int32)
    for term in ids:
        tally[np.uint32(term)] = 0
    row_offsets[0] = size = 0
    for document in range(len(offsets) - 1):
        for position in range(offsets[document], offsets[document + 1]):
            term = np.uint32(ids[np.uint64(position)])
            terms[np.uint64(size)] = term
            size += tally[term] == 0
            tally[term] += 1
        for entry in range(row_offsets[document], size):
            term = np.uint32(terms[np.uint64(entry)])
            counts[np.uint64(entry)], tally[term] = tally[term], 0
        row_offsets[document + 1] = size
    return counts[:size], terms[:size], row_offsets


@kernel
def _count_documents(
    ids: np.ndarray, offsets: np.ndarray, frequencies: np.ndarray, last_document: np.ndarray
) -> None:
    for document in range(len(offsets) - 1):
        for position in range(offsets[document], offsets[document + 1]):
            term = ids[position]
            frequencies[term] += last_document[term] != document
            last_document[term] = document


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
    log_scale: float,
    term_weights: np.ndarray,
    norm: int,
    weights: np.ndarray,
) -> None:
    table = np.empty(min(_TABULATED_COUNTS, len(counts)), np.float64)
    for n in range(1, len(table)):
        table[n] = _term_frequency(n, tf, log_scale)
    for row in range(len(offsets) - 1):
        entries = range(np.uint64(offsets[row]), np.uint64(offsets[row + 1]))
        length = absolute = squared = 0.0
        for entry in entries:
            count = np.uint32(counts[entry])
            weight = table[count] if count < len(table) else _term_frequency(count, tf, log_scale)
            length += weight
            if len(term_weights):
                weight *= term_weights[np.uint32(terms[entry])]
            absolute += abs(weight)
            squared += weight * weight
            weights[entry] = weight
        divisor = (1.0, absolute, math.sqrt(squared), length)[norm]
        if norm != _NO_NORM and divisor > 0:
            for entry in entries:
                weights[entry] *= 1 / divisor
