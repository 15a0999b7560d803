"""fastText's character n-grams, from which a vector can be built for any word."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skemb._native.caching import derived
from skemb._native.jit import inlined, kernel, read_only
from skemb._native.key_table import key_table, look_up
from skemb._native.rows import Rows
from skemb._native.sizes import require_size
from skemb._native.threads import map_jobs
from skemb._text import item_ids, utf8
from skemb._text.corpus import Corpus, CorpusWriter, IdLists
from skemb.exceptions import ShapeError
from skemb.vectors._dense_rows import multiply_all

_ONE = np.int64(1)  # makes a key of a bucket
_FNV_START, _FNV_PRIME = np.uint32(2166136261), np.uint32(16777619)
# The distinct n-grams of prose grow with the root of its length, and stay below these limits.
_BUCKETS_PER_ROOT_TOKEN, _BUCKETS_ALWAYS_ALLOWED = 160, 1 << 17
_BUILT_AT_ONCE = 2048  # words
_HALF = 32  # bits of a key


class Hashing(NamedTuple):
    """Which n-grams a word has, and how many buckets they are hashed into."""

    shortest: int
    longest: int
    n_buckets: int

    @classmethod
    def of(cls, ngram_range: tuple[int, int], n_buckets: int) -> Hashing:
        return cls(int(ngram_range[0]), int(ngram_range[1]), int(n_buckets))

    def buckets_of(self, words: list[str]) -> IdLists:
        """For each word, those of the n-grams of ``<word>``. An id's digits mean nothing."""
        bracketed = ["" if item_ids.MARK in word else f"<{word}>" for word in words]
        return self.buckets_of_packed(utf8.pack(bracketed), len(words))

    def buckets_of_packed(self, packed: bytes, n_words: int) -> IdLists:
        if not (1 <= self.shortest <= self.longest and 0 < self.n_buckets < 2**31):
            raise ShapeError(f"{self} is impossible. The model is damaged: fit it again.")
        data = np.frombuffer(packed + b"\0", np.uint8)
        buckets, offsets = _hash_ngrams(data, n_words, *self)
        return IdLists(buckets, offsets, self.n_buckets)


def word_hashes(words: list[str]) -> np.ndarray:
    return _hash_words(np.frombuffer(utf8.pack(words) + b"\0", np.uint8), len(words))


def with_own_rows(ngrams: IdLists, own_rows: np.ndarray, n_own_rows: int) -> IdLists:
    """Put a row of its own before each word's n-grams, whose rows come after all those."""
    rows = np.insert(ngrams.ids + n_own_rows, ngrams.offsets[:-1], own_rows)
    return IdLists(rows, ngrams.offsets + np.arange(len(ngrams.offsets)), n_own_rows + ngrams.n_ids)


class BucketRows:
    """Finds the row of each stored bucket."""

    def __init__(self, buckets: np.ndarray) -> None:
        self._table = key_table(buckets + _ONE, 1)
        self._n_rows = len(buckets)

    def __call__(self, buckets: np.ndarray) -> np.ndarray:
        """-1 for a bucket that is not stored."""
        return look_up(self._table, buckets + _ONE) - 1

    def of_lists(self, ngrams: IdLists) -> IdLists:
        """Each word's rows, without the buckets that are not stored."""
        writer = CorpusWriter(self._n_rows)
        for block in Corpus(*ngrams).blocks():
            rows = IdLists(self(block.ids), block.offsets, self._n_rows)
            writer.append(Corpus(*rows.without_negatives()))
        return IdLists(*writer.finish())


def stored_buckets(buckets: np.ndarray) -> np.ndarray:
    """The distinct buckets in order."""
    ordered = np.sort(buckets)
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_first]


def bucket_budget(n_tokens: int) -> int:
    return max(_BUCKETS_ALWAYS_ALLOWED, int(_BUCKETS_PER_ROOT_TOKEN * math.sqrt(n_tokens)))


def busiest_buckets(ngrams: IdLists, counts: np.ndarray) -> np.ndarray:
    """The distinct buckets that are worth a row, for words that occur so often.

    That is all of them in prose. Hashes and serial numbers have far more, which they barely train.
    Then those stay that make up most of the tokens' vectors, and ties go to the lower bucket.
    """
    require_size("the words' counts", len(counts), len(ngrams.offsets) - 1)
    budget = bucket_budget(int(counts.sum()))
    buckets = stored_buckets(ngrams.ids)
    if len(buckets) <= budget:
        return buckets
    keys = _tag_with_word(ngrams.ids, ngrams.offsets)
    keys.sort()
    weights = _sum_by_bucket(keys, counts / np.maximum(ngrams.lengths, 1), len(buckets))
    del keys
    return buckets[np.sort(np.argsort(-weights, kind="stable")[:budget])]


@kernel
def _tag_with_word(buckets: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """A key for each n-gram, with its bucket above its word."""
    keys = np.empty(len(buckets), np.int64)
    for word in range(len(offsets) - 1):
        for entry in range(offsets[word], offsets[word + 1]):
            keys[entry] = (np.int64(buckets[entry]) << _HALF) | word
    return keys


@kernel
def _sum_by_bucket(keys: np.ndarray, word_weights: np.ndarray, n_distinct: int) -> np.ndarray:
    """For each of the `n_distinct` buckets of the sorted keys, the weights of its words."""
    sums = np.zeros(n_distinct, np.float32)
    place = 0
    for i, key in enumerate(keys):
        if i and key >> _HALF != keys[i - 1] >> _HALF:
            place += 1
        sums[place] += word_weights[key & ((1 << _HALF) - 1)]
    return sums


@dataclass(frozen=True, eq=False)
class Subwords:
    """A vector for each of the sorted `buckets`. A bucket that is not among them counts as zero."""

    hashing: Hashing
    buckets: np.ndarray
    matrix: np.ndarray

    @classmethod
    def of(cls, hashing: Hashing, buckets: np.ndarray, matrix: np.ndarray) -> Subwords:
        require_size("the subwords' matrix", len(matrix), len(buckets))
        return cls(hashing, read_only(np.asarray(buckets)), read_only(np.asarray(matrix)))

    def state(self) -> tuple[Any, ...]:
        return *self.hashing, self.buckets, self.matrix

    @classmethod
    def restore(cls, state: tuple[Any, ...]) -> Subwords:
        return cls.of(Hashing(*state[:3]), *state[3:])

    @derived
    def _rows_of(self) -> BucketRows:
        return BucketRows(self.buckets)

    def build_into(
        self, matrix: np.ndarray, rows: np.ndarray, words: list[str], n_jobs: int | None
    ) -> np.ndarray:
        """`build` into these rows, in blocks, since n-grams take far more room than their word."""
        if len(words) <= _BUILT_AT_ONCE:
            means, is_built = self._means(words)
            matrix[rows] = multiply_all(means, self.matrix, n_jobs=1)
            return is_built

        def build_block(start: int) -> np.ndarray:
            block = slice(start, start + _BUILT_AT_ONCE)
            return self.build_into(matrix, rows[block], words[block], n_jobs=1)

        return np.concatenate(map_jobs(build_block, range(0, len(words), _BUILT_AT_ONCE), n_jobs))

    def build(self, words: list[str], n_jobs: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The mean of each word's n-gram vectors, and whether any of them is stored."""
        matrix = np.empty((len(words), self.matrix.shape[1]), np.float32)
        return matrix, self.build_into(matrix, np.arange(len(words)), words, n_jobs)

    def can_build(self, words: list[str]) -> np.ndarray:
        """The second result of `build`."""
        return self._means(words)[1]

    def _means(self, words: list[str]) -> tuple[Rows, np.ndarray]:
        """Each word's weights for the rows of `matrix`, and whether it has any."""
        buckets, offsets, n_buckets = self.hashing.buckets_of(words)
        rows = buckets if len(self.buckets) == n_buckets else self._rows_of(buckets)
        weights, is_built = np.empty(len(rows), np.float32), np.zeros(len(words), np.bool_)
        _weigh_evenly(rows, offsets, weights, is_built)
        return Rows(weights, rows, offsets, max(1, len(self.buckets))), is_built


@kernel
def _weigh_evenly(
    rows: np.ndarray, offsets: np.ndarray, weights: np.ndarray, is_built: np.ndarray
) -> None:
    """Weigh each word's rows alike. A missing one becomes row 0, with no weight."""
    for word in range(len(is_built)):
        start, stop = offsets[word], offsets[word + 1]
        for entry in range(start, stop):
            is_stored = rows[entry] >= 0
            is_built[word] |= is_stored
            weights[entry] = is_stored / (stop - start)
            rows[entry] = max(rows[entry], 0)


@inlined
def _continues_character(byte: int) -> bool:
    return byte & 0xC0 == 0x80


@inlined
def _hash_byte(state: np.uint32, byte: int) -> np.uint32:
    """A step of FNV-1a, in which fastText extends the byte's sign."""
    return np.uint32((state ^ np.uint32(np.int32(np.int8(byte)))) * _FNV_PRIME)


@kernel
def _hash_words(data: np.ndarray, n_words: int) -> np.ndarray:
    hashes = np.empty(n_words, np.uint32)
    position = 0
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
    """The arrays of `IdLists`, for UTF-8 words that each end in a NUL.

    The hash that starts at a character grows by one more at a time, and gives each length's bucket.
    """
    buckets = np.empty(len(data) * (longest - shortest + 1), np.int32)
    offsets = np.empty(n_words + 1, np.int64)
    offsets[0] = size = start = 0
    for word in range(n_words):
        first = start
        while data[start]:
            state, stop, length = _FNV_START, start, 0
            while data[stop] and length < longest and not _continues_character(data[start]):
                state = _hash_byte(state, data[stop])
                stop += 1
                if not _continues_character(data[stop]):
                    length += 1
                    is_bracket = length == 1 and (start == first or not data[stop])
                    if length >= shortest and not is_bracket:
                        buckets[size] = state % np.uint32(n_buckets)
                        size += 1
            start += 1
        offsets[word + 1] = size
        start += 1
    return buckets[:size], offsets
