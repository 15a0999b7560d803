"""word2vec's binary format: each word, a space, and raw float32 numbers."""

from collections.abc import Sequence

import numpy as np

from skemb._native.jit import kernel
from skemb.exceptions import VectorFileError
from skemb.vectors._files.layouts import Layout
from skemb.vectors._files.limits import MAX_WORD_BYTES, long_word_error
from skemb.vectors._files.streams import CHUNK_BYTES, Reader
from skemb.vectors._files.table import ReadOptions, RowBuffer, Table, WordList, first_bad_row

_CACHED_BYTES = 1 << 18  # read at a time, unless a word is longer
_SPACE, _NEWLINE = b" \n"


def read_binary(reader: Reader, options: ReadOptions, layout: Layout) -> Table:
    """The rows that follow the header."""
    n_promised, width = layout.n_promised or 0, layout.width
    wanted = min(n_promised, options.limit or n_promised)
    rows, words = RowBuffer(width, wanted, options.file_size), WordList(b" ", width, options)
    longest_row = 4 * width + MAX_WORD_BYTES + 2
    size = 4 * width + _CACHED_BYTES
    spelled = np.empty(longest_row, np.uint8)
    while rows.size < wanted:
        data = reader.peek(size)
        spare = rows.spare(min(wanted - rows.size, len(data) // (4 * width + 1)))
        n_rows, n_word_bytes, stop = _parse_rows(
            np.frombuffer(data, np.uint8), spare.view(np.uint8), spelled
        )
        if (bad := first_bad_row(spare[:n_rows])) is not None:
            raise VectorFileError(
                f"Row {rows.size + bad + 1:,}, after offset {reader.offset:,}, holds NaN or "
                "infinity. The file is damaged."
            )
        if not n_rows and size == longest_row:
            raise _no_row_error(reader, size, rows.size + 1, layout)
        size = size if n_rows else longest_row
        rows.size += n_rows
        words.extend(spelled[:n_word_bytes].tobytes(), stop)
        reader.read(stop)
    if wanted == n_promised and reader.peek(CHUNK_BYTES).strip():
        raise VectorFileError(
            f"The file goes on at offset {reader.offset:,}, after the {n_promised:,} rows of "
            f"{width:,} numbers that its header promises. Download it again, or correct the header."
        )
    return words.table(rows.finish())


def _no_row_error(reader: Reader, size: int, number: int, layout: Layout) -> VectorFileError:
    offset, data = reader.offset, reader.read(size)
    if b"\n" in data[1:].partition(b" ")[0]:
        return VectorFileError(
            f"Row {number:,}, at offset {offset:,}, does not start with a word. The file is "
            f"damaged, or its rows do not have the header's {layout.width:,} numbers."
        )
    if len(data) == size:
        return long_word_error(f"in row {number:,}")
    return reader.cut_short(f"row {number:,} of the {layout.n_promised:,} that its header promises")


@kernel
def _parse_rows(data: np.ndarray, rows: np.ndarray, words: np.ndarray) -> tuple[int, int, int]:
    """Copy whole rows until the data or the room ends, or a word holds a newline."""
    n_word_bytes = stop = 0
    for row in range(len(rows)):
        # The C program ends each row with a newline, and gensim does not.
        start = end = stop + (stop < len(data) and data[stop] == _NEWLINE)
        while end < len(data) and data[end] != _SPACE and data[end] != _NEWLINE:
            end += 1
        if end + 1 + rows.shape[1] > len(data) or data[end] != _SPACE:
            return row, n_word_bytes, stop
        for i in range(start, end + 1):
            words[n_word_bytes] = data[i]
            n_word_bytes += 1
        for i in range(rows.shape[1]):
            rows[row, i] = data[np.uint64(end + 1 + i)]
        stop = end + 1 + rows.shape[1]
    return len(rows), n_word_bytes, stop


def binary_rows(labels: Sequence[bytes], rows: np.ndarray) -> bytes:
    numbers, size = rows.astype("<f4", copy=False).tobytes(), 4 * rows.shape[1]
    starts = range(0, len(numbers), size)
    lines = [label + numbers[i : i + size] for label, i in zip(labels, starts, strict=True)]
    return b"\n".join([*lines, b""])
