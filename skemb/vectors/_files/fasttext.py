"""fastText's .bin format, versions 11 and 12."""

import re
import struct

import numpy as np

from skemb._native.rows import Rows
from skemb.exceptions import VectorFileError
from skemb.vectors._dense_rows import multiply_all
from skemb.vectors._files.streams import Reader
from skemb.vectors._files.table import (
    CHUNK_BYTES,
    MAX_WIDTH,
    ReadOptions,
    RowBuffer,
    Table,
    decode_words,
    first_bad_row,
)
from skemb.vectors._subwords import Hashing, Subwords

MAGIC = struct.pack("<i", 793712314)
_HEADER = struct.Struct("<4si12id3i2q")
_ENTRY = re.compile(rb"([^\0]*)\0(.{8})(.)", re.DOTALL)
_SUPERVISED = 3
_END_OF_SENTENCE = b"</s>"  # the one word without n-grams
_BLOCK_WORDS = 1 << 14


def read_fasttext(reader: Reader, options: ReadOptions) -> Table:
    magic, version, *settings, _, n_entries, n_words, n_labels, _, n_pruned = _HEADER.unpack(
        reader.exactly(_HEADER.size, "the header")
    )
    width, model, n_buckets, shortest, longest = settings[0], *settings[7:11]
    if magic != MAGIC or version not in (11, 12):
        raise VectorFileError(
            "This is not a fastText .bin file of version 11 or 12. Load its .vec file instead."
        )
    is_sound = (
        0 < width <= MAX_WIDTH and min(n_buckets, n_labels, shortest, longest, n_words - 1) >= 0
    )
    if not (is_sound and n_entries == n_words + n_labels and max(shortest, longest) <= 64):
        raise VectorFileError(
            "The header, in the first 92 bytes, holds impossible sizes. The file is damaged."
        )
    words, counts = _read_dictionary(reader, n_entries, n_words)
    reader.skip(8 * max(n_pruned, 0), "the dictionary")
    _expect_matrix(reader, "input", n_words + n_buckets, width)
    n_kept = min(n_words, options.limit or n_words)
    matrix = _read_rows(reader, n_kept, width, options)
    reader.skip(4 * width * (n_words - n_kept), "the input matrix")
    ngram_matrix = _read_rows(reader, n_buckets, width, options)
    n_outputs = n_labels if model == _SUPERVISED else n_words
    _expect_matrix(reader, "output", n_outputs, width)
    reader.skip(4 * width * n_outputs, "the output matrix")

    subwords = None
    shortest = max(shortest, 1)
    if n_buckets and shortest <= longest and not (version == 11 and model == _SUPERVISED):
        hashing = Hashing(shortest, longest, n_buckets)
        subwords = Subwords.of(hashing, np.arange(n_buckets, dtype=np.int32), ngram_matrix)
        for start in range(0, n_kept, _BLOCK_WORDS):
            block = matrix[start : start + _BLOCK_WORDS]
            _average_in(block, words[start : start + len(block)], subwords, options.n_jobs)
    decoded = decode_words(b"\0".join([*words[:n_kept], b""]), b"\0", options)
    return Table(decoded, matrix, counts[:n_kept], subwords)


def _read_dictionary(
    reader: Reader, n_entries: int, n_words: int
) -> tuple[list[bytes], np.ndarray]:
    words: list[bytes] = []
    counts = bytearray()
    while len(words) < n_entries:
        data = reader.peek(CHUNK_BYTES)
        stop = 0
        while len(words) < n_entries and (entry := _ENTRY.match(data, stop)):
            if not entry[1] or entry[3][0] != (len(words) >= n_words):
                raise VectorFileError(
                    f"The dictionary is damaged at offset {reader.offset + stop:,}."
                )
            words.append(entry[1])
            counts += entry[2]
            stop = entry.end()
        if not stop:
            raise reader.cut_short("the dictionary")
        reader.read(stop)
    return words, np.frombuffer(counts, "<i8")


def _expect_matrix(reader: Reader, name: str, n_rows: int, width: int) -> None:
    is_quantised, *shape = struct.unpack("<B2q", reader.exactly(17, f"the {name} matrix"))
    if is_quantised == 1 and name == "input":
        raise VectorFileError(
            "This is a quantised fastText model (.ftz), which is not supported. Load the model's "
            ".bin or .vec file instead."
        )
    if shape != [n_rows, width]:
        raise VectorFileError(
            f"The {name} matrix at offset {reader.offset:,} is {shape[0]:,} by {shape[1]:,}, but "
            f"the header gives {n_rows:,} by {width:,}. The file is damaged."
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
    own_rows: np.ndarray, words: list[bytes], subwords: Subwords, n_jobs: int | None
) -> None:
    """fastText hashed the bytes as they are in the file, whatever their encoding."""
    wrapped = (b"" if word == _END_OF_SENTENCE else b"<" + word + b">" for word in words)
    ngrams = subwords.hashing.buckets_of_packed(b"\0".join(wrapped), len(words))
    weights = (1 / (1 + ngrams.lengths)).astype(np.float32)
    own_rows *= weights[:, None]
    means = Rows(np.repeat(weights, ngrams.lengths), *ngrams)
    own_rows += multiply_all(means, subwords.matrix, n_jobs)
