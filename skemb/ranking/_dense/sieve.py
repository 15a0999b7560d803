"""A copy of unit rows in bytes, which proves of most documents that they are not among the best.

A document x is its step s times whole numbers c, with an error e: x = s(c + e). A query is
q = t(p + f) in the same way. By the Cauchy-Schwarz inequality,

    q·x = s t p·c + s t p·e + t f·x  <=  t (s (p·c + |p||e|) + |f||x|).

With the largest |e| and |x| of the collection, all but s and p·c belongs to the query. Only the
documents whose bound reaches a query's k-th best score are scored in float32.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from skemb._native.byte_sums import LARGEST_SIGNED
from skemb._native.jit import kernel, read_only
from skemb._native.padding import padded_zeros
from skemb._native.sizes import ceil_div, require_size, round_up

SHEAF = 64  # documents whose bytes are stored together, and that one integer has bits for
MOST_FEATURES = 1 << 15  # so that no sum overflows
_LARGEST_CODE, _ZERO_CODE = 127, 128  # a document's codes are stored as unsigned bytes
_ROUNDING = 1.01  # covers the float32 sums behind each norm
_EPSILON = float(np.finfo(np.float32).eps)
_CHUNK_BYTES = 1 << 18


class _Rounded(NamedTuple):
    """Rows as whole multiples of a step, with an item for each in the other arrays."""

    codes: np.ndarray  # int8, padded with zeros to whole words
    steps: np.ndarray
    errors: np.ndarray  # the norm of what rounding has changed, in steps
    lengths: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, largest: int) -> Self:
        codes = np.zeros((len(rows), round_up(rows.shape[1], 4)), np.int8)
        measures = np.zeros((3, len(rows)), np.float32)
        _round(read_only(rows), largest, codes, measures)
        return cls(codes, measures[0], measures[1], measures[2])


@kernel
def _round(rows: np.ndarray, largest: int, codes: np.ndarray, measures: np.ndarray) -> None:
    magnitudes = rows.view(np.int32)  # which sort as the floats do, and vectorise
    for row in range(len(rows)):
        top = np.int32(0)
        for column in range(rows.shape[1]):
            top = max(top, np.int32(magnitudes[row, column] & 0x7FFFFFFF))
        if not top:
            continue
        per_step = np.float32(largest) / np.int32(top).view(np.float32)
        errors = squares = np.float32(0)
        for column in range(rows.shape[1]):
            value = rows[row, column]
            code = np.rint(value * per_step)
            codes[row, column] = np.int32(code)
            errors += (value * per_step - code) ** 2
            squares += value * value
        measures[0, row] = 1 / per_step
        measures[1, row] = _ROUNDING * math.sqrt(errors)
        measures[2, row] = _ROUNDING * math.sqrt(squares)


class Probes(NamedTuple):
    """Queries for one sieve. A score is at most steps * (s * (p·c + |p||e|)) + margins."""

    words: np.ndarray  # p, and last where its sums start: |p||e|, less what the codes' offset adds
    steps: np.ndarray
    margins: np.ndarray  # t|f||x|, and what the rounding of float32 may add


class Sieve(NamedTuple):
    words: np.ndarray  # (n_sheaves * n_words, SHEAF): four features of a document in each int32
    steps: np.ndarray  # (n_sheaves, SHEAF)
    error: float  # the largest |e|
    length: float  # the largest |x|

    @classmethod
    def of(cls, units: np.ndarray) -> Self:
        n_sheaves, n_words = ceil_div(len(units), SHEAF), ceil_div(units.shape[1], 4)
        words = padded_zeros(n_sheaves * n_words, SHEAF).view(np.int32)
        by_document = words.reshape(n_sheaves, n_words, SHEAF).transpose(0, 2, 1)
        steps = padded_zeros(n_sheaves, SHEAF)
        error = length = 0.0
        n_at_once = ceil_div(_CHUNK_BYTES, 4 * n_words * SHEAF)
        for first in range(0, n_sheaves, n_at_once):
            rows = units[first * SHEAF : (first + n_at_once) * SHEAF]
            if len(rows) % SHEAF:
                rows = np.pad(rows, ((0, -len(rows) % SHEAF), (0, 0)))
            rounded = _Rounded.of(rows, _LARGEST_CODE)
            unsigned = rounded.codes.view(np.uint8) ^ _ZERO_CODE
            sheaves = slice(first, first + n_at_once)
            by_document[sheaves] = unsigned.view(np.int32).reshape(-1, SHEAF, n_words)
            steps[sheaves] = rounded.steps.reshape(-1, SHEAF)
            error = max(error, float(rounded.errors.max()))
            length = max(length, float(rounded.lengths.max()))
        return cls(read_only(words), read_only(steps), error, length)

    def check(self, units: np.ndarray) -> None:
        n_sheaves, n_words = ceil_div(len(units), SHEAF), ceil_div(units.shape[1], 4)
        require_size("the rounded vectors", self.words.shape, (n_sheaves * n_words, SHEAF))
        require_size("their steps", self.steps.shape, (n_sheaves, SHEAF))

    def probes(self, queries: np.ndarray) -> Probes:
        codes, steps, errors, lengths = _Rounded.of(np.ascontiguousarray(queries), LARGEST_SIGNED)
        words = np.empty((len(codes), codes.shape[1] // 4 + 1), np.int32)
        words[:, :-1] = codes.view(np.int32)
        margins = np.empty_like(steps)
        _bound(codes, steps, errors, lengths, self.error, self.length, words, margins)
        return Probes(words, steps, margins)


@kernel
def _bound(
    codes: np.ndarray,
    steps: np.ndarray,
    errors: np.ndarray,
    lengths: np.ndarray,
    largest_error: float,
    largest_length: float,
    words: np.ndarray,
    margins: np.ndarray,
) -> None:
    # Each lane of a float32 product adds up an eighth of the features at most. The rest is for the
    # sum across the lanes, and the few operations behind the codes, the steps and the limits.
    rounding = (codes.shape[1] / 8 + 64) * _EPSILON
    for query in range(len(codes)):
        total = squares = 0
        for column in range(codes.shape[1]):
            total += codes[query, column]
            squares += codes[query, column] ** 2
        words[query, -1] = math.ceil(math.sqrt(squares) * largest_error) - _ZERO_CODE * total
        margins[query] = largest_length * (steps[query] * errors[query] + rounding * lengths[query])
