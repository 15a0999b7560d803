"""Count each document's terms and weigh them: the step that TF-IDF and pooling share."""

import math

import numpy as np

from skemb._native.jit import inlined, kernel, read_only
from skemb._native.rows import Rows, map_rows
from skemb._text.corpus import Corpus

_RAW, _LOG, _BINARY = range(3)
_TF = {"raw": _RAW, "log": _LOG, "binary": _BINARY}
_TABULATED_COUNTS = 64


def count_terms(corpus: Corpus, n_terms: int) -> Rows:
    """Each document's distinct terms in order, with their counts."""
    ids, offsets = corpus
    shift = n_terms.bit_length()
    keys = np.empty(len(ids), np.uint32 if len(offsets) - 1 << shift <= 2**32 else np.uint64)
    _tag_with_document(ids, offsets, shift, keys)
    keys.sort()  # numpy's sort is vectorised, and beats a tally followed by a sort of each row
    return Rows(*_count_runs(keys, offsets, shift))


def count_all_terms(corpus: Corpus, n_terms: int, n_jobs: int | None) -> Rows:
    return map_rows(
        lambda part: count_terms(part, n_terms), corpus.parts(), n_jobs, len(corpus.ids)
    )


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
    defined = np.where(frequencies, frequencies, n_documents)
    return np.log(n_documents / defined) / math.log(log_base)


def weigh(
    counts: Rows,
    tf: str,
    term_weights: np.ndarray,
    log_base: float = math.e,
    per_token: bool = False,
) -> Rows:
    """Turn counts into weights, in place.

    An empty `term_weights` weighs all terms alike. `per_token` divides each row by the sum of
    its term frequencies.
    """
    _weigh(*counts, _TF[tf], float(log_base), read_only(term_weights), per_token)
    return counts


@kernel
def _tag_with_document(ids: np.ndarray, offsets: np.ndarray, shift: int, keys: np.ndarray) -> None:
    for document in range(len(offsets) - 1):
        for position in range(np.uint64(offsets[document]), np.uint64(offsets[document + 1])):
            keys[position] = document << shift | ids[position]


@kernel
def _count_runs(
    keys: np.ndarray, offsets: np.ndarray, shift: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    size = min(1, len(keys))
    for position in range(len(keys) - 1):
        size += keys[position] != keys[position + 1]
    counts, terms = np.empty(size, np.float32), np.empty(size, np.int32)
    row_offsets = np.empty(len(offsets), np.int64)
    row_offsets[0] = size = 0
    previous, count = np.int64(-1), np.int64(0)
    for document in range(len(offsets) - 1):
        for position in range(offsets[document], offsets[document + 1]):
            key = np.int64(keys[np.uint64(position)])
            size += key != previous
            count = (count & -np.int64(key == previous)) + 1
            counts[np.uint64(size - 1)], terms[np.uint64(size - 1)] = count, key & (1 << shift) - 1
            previous = key
        row_offsets[document + 1] = size
    return counts, terms, row_offsets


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
    log_base: float,
    term_weights: np.ndarray,
    per_token: bool,
) -> None:
    log_scale = 1 / math.log(log_base)
    table = np.empty(min(_TABULATED_COUNTS, len(counts)), np.float64)
    for n in range(1, len(table)):
        table[n] = _term_frequency(n, tf, log_scale)
    for row in range(len(offsets) - 1):
        entries = range(np.uint64(offsets[row]), np.uint64(offsets[row + 1]))
        length = 0.0
        for entry in entries:
            count = np.int64(counts[entry])
            weight = (
                table[np.uint64(count)]
                if count < len(table)
                else _term_frequency(count, tf, log_scale)
            )
            length += weight
            if len(term_weights):
                weight *= term_weights[np.uint32(terms[entry])]
            counts[entry] = weight
        if per_token:
            for entry in entries:
                counts[entry] /= length
