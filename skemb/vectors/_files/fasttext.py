"""fastText's .bin format: versions 11 and 12, and the one before them, which has no number."""

import re
import struct
from typing import NamedTuple

import numpy as np

from skemb._native.rows import Rows
from skemb.exceptions import VectorFileError
from skemb.vectors._dense_rows import multiply_all
from skemb.vectors._files.limits import MAX_WIDTH, MAX_WORD_BYTES, long_word_error, require_room
from skemb.vectors._files.streams import CHUNK_BYTES, Reader
from skemb.vectors._files.table import ReadOptions, RowBuffer, Table, WordList, first_bad_row
from skemb.vectors._subwords import Hashing, Subwords

_MAGIC = struct.pack("<i", 793712314)
_UNNUMBERED = 0
_SETTINGS = struct.Struct("<i20x5i12x3i8x")  # the fields of `_Settings`, without those between
_ENTRY = re.compile(rb"([^\0]*)\0(.{8})(.)", re.DOTALL)
_SUPERVISED = 3
_END_OF_SENTENCE = b"</s>"
_BLOCK_WORDS = 1 << 14


class _Settings(NamedTuple):
    width: int
    loss: int
    model: int
    n_buckets: int
    shortest: int
    longest: int
    n_entries: int
    n_words: int
    n_labels: int

    @property
    def is_sound(self) -> bool:
        return (
            min(self) >= 0
            and 0 < self.width <= MAX_WIDTH
            and 0 < self.n_words == self.n_entries - self.n_labels
            and 0 < self.model <= _SUPERVISED
            and max(self.shortest, self.longest) <= 64
        )


def is_model(start: bytes) -> bool:
    if start.startswith(_MAGIC):
        return True
    return len(start) >= _SETTINGS.size and _Settings(*_SETTINGS.unpack_from(start)).is_sound


def read_fasttext(reader: Reader, options: ReadOptions) -> Table:
    version, settings, n_pruned = _read_header(reader)
    width, _, model, n_buckets, shortest, longest, _, n_words, n_labels = settings
    n_kept = min(n_words, options.limit or n_words)
    claim = f"The header promises {n_kept:,} words and {n_buckets:,} buckets of {width:,} numbers"
    require_room(4 * (n_kept + n_buckets) * width, claim)
    decoded = WordList(b"\0", width, options)
    words, counts = _read_dictionary(reader, settings, n_kept, decoded)
    reader.skip(8 * n_pruned, "the dictionary")
    _expect_matrix(reader, "input", (n_words + n_buckets, width), version)
    matrix = _read_rows(reader, n_kept, width, options)
    reader.skip(4 * width * (n_words - n_kept), "the input matrix")
    ngram_matrix = _read_rows(reader, n_buckets, width, options)
    n_outputs = n_labels if model == _SUPERVISED else n_words
    _expect_matrix(reader, "output", (n_outputs, width), version)
    reader.skip(4 * width * n_outputs, "the output matrix")

    subwords = None
    shortest = max(shortest, 1)
    if n_buckets and shortest <= longest and not (version < 12 and model == _SUPERVISED):
        hashing = Hashing(shortest, longest, n_buckets)
        subwords = Subwords.of(hashing, np.arange(n_buckets, dtype=np.int32), ngram_matrix)
        bare = _END_OF_SENTENCE if version else None  # which got n-grams in the oldest format
        wrapped = [b"" if word == bare else b"<" + word + b">" for word in words]
        for start in range(0, n_kept, _BLOCK_WORDS):
            block = matrix[start : start + _BLOCK_WORDS]
            _average_in(block, wrapped[start : start + len(block)], subwords, options.n_jobs)
    return decoded.table(matrix, counts, subwords)


def _read_header(reader: Reader) -> tuple[int, _Settings, int]:
    """The version, the settings, and the number of pairs that follow the dictionary."""
    version = _UNNUMBERED
    if reader.peek(len(_MAGIC)) == _MAGIC:
        [version] = struct.unpack("<4xi", reader.exactly(8, "the header"))
        if version not in (11, 12):
            raise VectorFileError(
                f"This fastText model has version {version}, and skemb reads up to 12. Load its "
                ".vec file instead."
            )
    settings = _Settings(*_SETTINGS.unpack(reader.exactly(_SETTINGS.size, "the header")))
    [n_pruned] = struct.unpack("<q", reader.exactly(8, "the header")) if version else [0]
    if not settings.is_sound or n_pruned > settings.n_buckets:
        raise VectorFileError(
            f"The header, in the first {reader.offset} bytes, holds impossible sizes. The file is "
            "damaged, or is no fastText .bin file."
        )
    return version, settings, max(n_pruned, 0)


def _read_dictionary(
    reader: Reader, settings: _Settings, n_kept: int, decoded: WordList
) -> tuple[list[bytes], np.ndarray]:
    """The first words as they are spelled, and their counts. They are added to `decoded` too."""
    words: list[bytes] = []
    counts = bytearray()
    n_read = 0
    while n_read < settings.n_entries:
        data, n_before = reader.peek(CHUNK_BYTES), len(words)
        stop = 0
        while n_read < settings.n_entries and (entry := _ENTRY.match(data, stop)):
            if entry[3][0] != (n_read >= settings.n_words):
                raise VectorFileError(
                    f"The dictionary is damaged at offset {reader.offset + stop:,}."
                )
            if n_read < n_kept:
                words.append(entry[1])
                counts += entry[2]
            stop, n_read = entry.end(), n_read + 1
        if not stop and len(data) > MAX_WORD_BYTES:
            raise long_word_error(f"in row {n_read + 1:,}")
        if not stop:
            raise reader.cut_short("the dictionary")
        if n_before < n_kept:
            decoded.extend(b"\0".join([*words[n_before:], b""]), stop)
        reader.read(stop)
    return words, np.frombuffer(counts, "<i8")


def _expect_matrix(reader: Reader, name: str, expected: tuple[int, int], version: int) -> None:
    is_quantised = version != _UNNUMBERED and reader.exactly(1, f"the {name} matrix")[0]
    shape = struct.unpack("<2q", reader.exactly(16, f"the {name} matrix"))
    if is_quantised == 1 and name == "input":
        raise VectorFileError(
            "This is a quantised fastText model (.ftz), which is not supported. Load the model's "
            ".bin or .vec file instead."
        )
    if shape != expected:
        raise VectorFileError(
            f"The {name} matrix at offset {reader.offset:,} is {shape[0]:,} by {shape[1]:,}, but "
            f"the header gives {expected[0]:,} by {expected[1]:,}. The file is damaged."
        )


def _read_rows(reader: Reader, n_rows: int, width: int, options: ReadOptions) -> np.ndarray:
    rows = RowBuffer(width, n_rows, options.file_size)
    step = max(1, CHUNK_BYTES // (4 * width))
    while rows.size < n_rows:
        block = rows.spare(min(step, n_rows - rows.size))
        reader.fill(block, "the input matrix")
        if first_bad_row(block) is not None:
            raise VectorFileError(
                f"The input matrix holds NaN or infinity before offset {reader.offset:,}."
            )
        rows.size += len(block)
    return rows.finish()


def _average_in(
    own_rows: np.ndarray, wrapped: list[bytes], subwords: Subwords, n_jobs: int | None
) -> None:
    """fastText hashed the bytes as they are in the file, whatever their encoding."""
    ngrams = subwords.hashing.buckets_of_packed(b"\0".join(wrapped), len(wrapped))
    weights = (1 / (1 + ngrams.lengths)).astype(np.float32)
    own_rows *= weights[:, None]
    means = Rows(np.repeat(weights, ngrams.lengths), *ngrams)
    own_rows += multiply_all(means, subwords.matrix, n_jobs)
