"""fastText's character n-grams, from which a vector can be built for any word."""

from functools import cached_property

import numpy as np

from skemb._native.jit import inlined, kernel, read_only
from skemb._native.key_table import key_table, look_up
from skemb._native.rows import Rows
from skemb._text import utf8
from skemb._text.corpus import Corpus
from skemb.vectors._dense_rows import multiply_all

_ONE = np.int64(1)  # makes a key of a bucket
_FNV_START, _FNV_PRIME = np.uint32(2166136261), np.uint32(16777619)


def ngram_buckets(words: list[str], shortest: int, longest: int, n_buckets: int) -> Corpus:
    """For each word, the hash buckets of the n-grams of ``<word>``."""
    packed = utf8.pack([f"<{word}>" for word in words])
    return packed_ngram_buckets(packed, len(words), shortest, longest, n_buckets)


def packed_ngram_buckets(
    packed: bytes, n_words: int, shortest: int, longest: int, n_buckets: int
) -> Corpus:
    data = np.frombuffer(packed + b"\0", np.uint8)
    return Corpus(*_hash_ngrams(data, n_words, int(shortest), int(longest), int(n_buckets)))


def word_hashes(words: list[str]) -> np.ndarray:
    return _hash_words(np.frombuffer(utf8.pack(words) + b"\0", np.uint8), len(words))


def with_own_rows(ngrams: Corpus, own_rows: np.ndarray) -> Corpus:
    """Put a row of its own before each word's n-grams."""
    rows = np.insert(ngrams.ids, ngrams.offsets[:-1], own_rows)
    return Corpus(rows, ngrams.offsets + np.arange(len(ngrams.offsets)))


class BucketRows:
    """Finds the row of each stored bucket."""

    def __init__(self, buckets: np.ndarray) -> None:
        self._table = key_table(buckets + _ONE, 1)

    def __call__(self, buckets: np.ndarray) -> np.ndarray:
        """-1 for a bucket that is not stored."""
        return look_up(self._table, buckets + _ONE) - 1


def stored_buckets(buckets: np.ndarray) -> np.ndarray:
    """The distinct buckets in order."""
    ordered = np.sort(buckets)
    return ordered[np.diff(ordered, prepend=-1) > 0]


class Subwords:
    """A vector for each of the sorted `buckets`. A bucket that is not among them counts as zero."""

    def __init__(
        self, shortest: int, longest: int, n_buckets: int, buckets: np.ndarray, matrix: np.ndarray
    ) -> None:
        self.shortest, self.longest, self.n_buckets = shortest, longest, n_buckets
        self.buckets, self.matrix = read_only(np.asarray(buckets)), read_only(np.asarray(matrix))

    def state(self) -> tuple[int, int, int, np.ndarray, np.ndarray]:
        """The constructor's arguments, as plain data."""
        return self.shortest, self.longest, self.n_buckets, self.buckets, self.matrix

    @cached_property
    def rows_of(self) -> BucketRows:
        return BucketRows(self.buckets)

    def build(self, words: list[str], n_jobs: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The mean of each word's n-gram vectors, and whether any of them is stored."""
        buckets, offsets = ngram_buckets(words, self.shortest, self.longest, self.n_buckets)
        rows = buckets if len(self.buckets) == self.n_buckets else self.rows_of(buckets)
        shares, is_built = np.empty(len(rows), np.float32), np.zeros(len(words), np.bool_)
        _share_out(rows, offsets, shares, is_built)
        return multiply_all(Rows(shares, rows, offsets), self.matrix, n_jobs), is_built


@kernel
def _share_out(
    rows: np.ndarray, offsets: np.ndarray, shares: np.ndarray, is_built: np.ndarray
) -> None:
    """Weigh each word's rows alike. A missing one becomes row 0, with no weight."""
    for word in range(len(is_built)):
        start, stop = offsets[word], offsets[word + 1]
        for entry in range(start, stop):
            is_built[word] |= rows[entry] >= 0
            shares[entry], rows[entry] = (rows[entry] >= 0) / (stop - start), max(rows[entry], 0)


@inlined
def _hash_byte(state: np.uint32, byte: int) -> np.uint32:
    """A step of FNV-1a, in which fastText extends the byte's sign."""
    return np.uint32((state ^ np.uint32(np.int32(np.int8(byte)))) * _FNV_PRIME)


@kernel
def _hash_words(data: np.ndarray, n_words: int) -> np.ndarray:
    hashes, position = np.empty(n_words, np.uint32), 0
    for word in range(n_words):
        state = _FNV_START
        while data[position]:
            state = _hash_byte(state, data[position])
            position += 1
        hashes[word] = state
        position += 1
    return hashes


@kernel
def _hash_ngrams(
    data: np.ndarray, n_words: int, shortest: int, longest: int, n_buckets: int
) -> tuple[np.ndarray, np.ndarray]:
    buckets = np.empty(len(data) * (longest - shortest + 1), np.int32)
    offsets = np.empty(n_words + 1, np.int64)
    offsets[0] = size = start = 0
    for word in range(n_words):
        first = start
        while data[start]:
            state, stop, length = _FNV_START, start, 0
            while data[stop] and length < longest and data[start] & 0xC0 != 0x80:
                state = _hash_byte(state, data[stop])
                stop += 1
                if data[stop] & 0xC0 != 0x80:  # a character is complete
                    length += 1
                    is_bracket = length == 1 and (start == first or not data[stop])
                    if length >= shortest and not is_bracket:
                        buckets[size] = state % np.uint32(n_buckets)
                        size += 1
            start += 1
        offsets[word + 1] = size
        start += 1
    return buckets[:size], offsets
