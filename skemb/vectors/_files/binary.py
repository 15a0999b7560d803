"""word2vec's binary format: each word, a space, and raw float32 numbers."""

from collections.abc import Sequence

import numpy as np

from skemb._native.jit import kernel
from skemb.exceptions import VectorFileError
from skemb.vectors._files.streams import Reader
from skemb.vectors._files.table import (
    CHUNK_BYTES,
    ReadOptions,
    RowBuffer,
    Table,
    decode_words,
    first_bad_row,
)

_MAX_WORD_BYTES = 1 << 16
_SPACE, _NEWLINE = b" \n"


def read_binary(reader: Reader, options: ReadOptions, n_promised: int, width: int) -> Table:
    wanted = min(n_promised, options.limit or n_promised)
    row_bytes = 4 * width
    rows = RowBuffer(width, wanted, options.file_size)
    words = []
    size = CHUNK_BYTES // 4 + row_bytes + _MAX_WORD_BYTES
    spelled = np.empty(size, np.uint8)
    while rows.size < wanted:
        data = reader.peek(size)
        spare = rows.spare(min(wanted - rows.size, len(data) // (row_bytes + 2)))
        n_rows, n_word_bytes, stop = _parse_rows(
            np.frombuffer(data, np.uint8), spare.view(np.uint8), spelled
        )
        if (bad := first_bad_row(spare[:n_rows])) is not None:
            raise VectorFileError(
                f"Row {rows.size + bad + 1:,}, after offset {reader.offset:,}, holds NaN or "
                "infinity. The file is damaged."
            )
        if not n_rows and len(data) < size and data.lstrip(b"\n")[:1] != b" ":
            reader.read(size)
            raise reader.cut_short(
                f"row {rows.size + 1:,} of the {n_promised:,} that its header promises"
            )
        if not n_rows:
            raise VectorFileError(
                f"Row {rows.size + 1:,}, at offset {reader.offset:,}, does not start with a word. "
                f"The file is damaged, or its rows do not have the header's {width:,} numbers."
            )
        rows.size += n_rows
        words.append(spelled[:n_word_bytes].tobytes())
        reader.read(stop)
    if wanted == n_promised and reader.peek(CHUNK_BYTES).strip():
        raise VectorFileError(
            f"The file goes on at offset {reader.offset:,}, after the {n_promised:,} rows of "
            f"{width:,} numbers that its header promises. Download it again, or correct the header."
        )
    return Table(decode_words(b"".join(words), b" ", options), rows.finish())


@kernel
def _parse_rows(data: np.ndarray, rows: np.ndarray, words: np.ndarray) -> tuple[int, int, int]:
    """Copy whole rows until the data or the room ends, or a row has no word."""
    n_word_bytes = stop = 0
    for row in range(len(rows)):
        # The C program ends each row with a newline, and gensim does not.
        start = end = stop + (stop < len(data) and data[stop] == _NEWLINE)
        while end < len(data) and data[end] != _SPACE and data[end] != _NEWLINE:
            end += 1
        if end == start or end + 1 + rows.shape[1] > len(data) or data[end] != _SPACE:
            return row, n_word_bytes, stop
        for i in range(start, end + 1):
            words[n_word_bytes] = data[i]
            n_word_bytes += 1
        for i in range(rows.shape[1]):
            rows[row, i] = data[np.uint64(end + 1 + i)]
        stop = end + 1 + rows.shape[1]
    return len(rows), n_word_bytes, stop


def binary_rows(labels: Sequence[bytes], rows: np.ndarray) -> bytes:
    numbers = rows.astype("<f4", copy=False)
    pairs = zip(labels, numbers, strict=True)
    return b"".join([part for label, row in pairs for part in (label, row.data, b"\n")])
