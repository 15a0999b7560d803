"""word2vec's text format, which fastText's .vec shares, and GloVe's, which has no header."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from skemb._native.jit import inlined, kernel, read_only
from skemb._native.sizes import require_size
from skemb._native.threads import run_jobs
from skemb.exceptions import VectorFileError
from skemb.vectors._files.decimals import MAX_LENGTH, is_blank, read_number, write_number
from skemb.vectors._files.streams import Reader
from skemb.vectors._files.table import MAX_WIDTH, ReadOptions, RowBuffer, Table, decode_words

_MAX_LINE_BYTES = 32 * MAX_WIDTH
_SHORTEST_CUT_WORD = 48  # bytes; word2vec's own limit is higher
_NEWLINE, _RETURN = b"\n\r"
_FLOAT32_MAX = float(np.finfo(np.float32).max) * (1 + 2**-25)
_NUMBER = re.compile(rb"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_NOT_FINITE = re.compile(rb"[-+]?(nan|inf|infinity)", re.IGNORECASE)


class _Parsed(NamedTuple):
    rows: np.ndarray
    words: bytes  # each ends in a newline
    n_lines: int  # before the bad one, if there is one
    bad_line: bytes | None


def count_numbers(line: bytes) -> int:
    """How many numbers end a line, after at least one field for the word."""
    fields = reversed(line.split()[1:])
    return sum(
        1 for _ in takewhile(lambda f: _NUMBER.fullmatch(f) or _NOT_FINITE.fullmatch(f), fields)
    )


def read_text(
    reader: Reader, options: ReadOptions, n_promised: int | None, width: int, n_lines: int
) -> Table:
    """The rows that follow the `n_lines` already read. Without a header, `n_promised` is None."""
    limit = options.limit or np.inf
    rows = RowBuffer(width, int(min(n_promised or 0, limit)), options.file_size)
    words = []

    def chunks() -> Iterator[bytes]:
        rest = b""
        while rows.size < limit and (data := reader.read()):
            whole, newline, tail = data.rpartition(b"\n")
            if newline:
                yield b"".join([rest, whole, newline])
            rest = tail if newline else rest + tail
            if len(rest) > _MAX_LINE_BYTES:
                raise VectorFileError(
                    f"A line before offset {reader.offset:,} is longer than any row of vectors."
                )
        if rows.size < limit:
            yield rest + b"\n"

    def collect(parsed: _Parsed) -> None:
        nonlocal n_lines
        n_rows = int(min(len(parsed.rows), limit - rows.size))
        rows.spare(n_rows)[:] = parsed.rows[:n_rows]
        rows.size, n_lines = rows.size + n_rows, n_lines + parsed.n_lines
        words.append(
            b"".join(word + b"\n" for word in parsed.words.split(b"\n")[:n_rows])
            if n_rows < len(parsed.rows)
            else parsed.words
        )
        if parsed.bad_line is not None and rows.size < limit:
            raise bad_line_error(parsed.bad_line, n_lines + 1, width, n_promised is not None)

    run_jobs(lambda data: _parse(data, width), chunks(), options.n_jobs, collect)
    if n_promised is not None and rows.size != min(n_promised, limit):
        raise VectorFileError(
            f"The header on line 1 promises {n_promised:,} rows, but the file holds {rows.size:,}. "
            "It is cut short or was edited: download it again, or correct the header."
        )
    return Table(decode_words(b"".join(words), b"\n", options, _SHORTEST_CUT_WORD), rows.finish())


def bad_line_error(line: bytes, number: int, width: int, has_header: bool) -> VectorFileError:
    fields = line.split()
    found = count_numbers(line)
    odd = [field for field in fields[1:][-width:] if not _NUMBER.fullmatch(field)]
    if b"\r" in line.strip():
        problem = "holds rows that end in CR alone, where LF or CRLF belongs"
    elif len(fields) > width and odd:
        value = odd[0].decode(errors="replace")
        problem = f"holds {value!r:.40} where a finite number such as -0.25 belongs"
    elif found == width:
        problem = "holds a number too large for float32"
    else:
        source = "header gives" if has_header else "first row has"
        problem = f"has {found:,} numbers after its word, but the {source} {width:,}"
    hint = (
        " If the file has no header, pass format='glove'."
        if has_header and len(fields) == 2
        else ""
    )
    return VectorFileError(
        f"Line {number:,} {problem}: {line[:60].decode(errors='replace')!r}. Correct that line, or "
        f"download the file again.{hint}"
    )


def _parse(data: bytes, width: int) -> _Parsed:
    most = len(data) // (2 * width + 2) + 1
    rows, words = np.empty((most, width), np.float32), np.empty(len(data), np.uint8)
    n_rows, n_word_bytes, n_lines, stop = _parse_lines(np.frombuffer(data, np.uint8), rows, words)
    bad_line = data[stop : data.index(b"\n", stop)] if stop < len(data) else None
    return _Parsed(rows[:n_rows], words[:n_word_bytes].tobytes(), n_lines, bad_line)


@inlined
def _skip_blanks(data: np.ndarray, position: int) -> int:
    while is_blank(data[np.uint64(position)]):
        position += 1
    return position


@inlined
def _field_end(data: np.ndarray, position: int) -> int:
    while not is_blank(data[position]) and data[position] != _NEWLINE:
        position += 1
    return position


@kernel
def _parse_lines(
    data: np.ndarray, rows: np.ndarray, words: np.ndarray
) -> tuple[int, int, int, int]:
    """Stops at the start of the first bad line. A word may hold blanks, but not end in a number."""
    n_rows = n_word_bytes = n_lines = line = 0
    while line < len(data):
        word = _skip_blanks(data, line)
        word_end = _field_end(data, word)
        position = _skip_blanks(data, word_end)
        n_numbers = 0
        is_sound = True
        while data[np.uint64(position)] != _NEWLINE:
            value, end = read_number(data, position)
            if end < 0:
                word_end = end = _field_end(data, position)
                is_sound &= n_numbers < rows.shape[1]  # or two rows have run together
                n_numbers = 0
            else:
                rows[np.uint64(n_rows), np.uint64(min(n_numbers, rows.shape[1] - 1))] = value
                is_sound &= abs(value) <= _FLOAT32_MAX
                n_numbers += 1
            position = _skip_blanks(data, end)
        for i in range(word, word_end):
            is_sound &= data[i] != _RETURN  # or a file with CR alone would pass as one long word
        if word < word_end:
            if n_numbers != rows.shape[1] or not is_sound:
                break
            for i in range(word, word_end):
                words[n_word_bytes + i - word] = data[i]
            n_word_bytes += word_end - word + 1
            words[n_word_bytes - 1] = _NEWLINE
            n_rows += 1
        line, n_lines = position + 1, n_lines + 1
    return n_rows, n_word_bytes, n_lines, line


def text_lines(labels: Sequence[bytes], rows: np.ndarray, separator: bytes = b" ") -> np.ndarray:
    """Each label as it is, followed by its row's numbers."""
    require_size("the labels", len(labels), len(rows))
    ends = np.cumsum([*map(len, labels)])
    out = np.empty(ends[-1] + rows.size * (MAX_LENGTH + 1), np.uint8)
    joined = np.frombuffer(b"".join(labels), np.uint8)
    return out[: _format_lines(joined, ends, read_only(rows), ord(separator), out)]


@kernel
def _format_lines(
    labels: np.ndarray, ends: np.ndarray, rows: np.ndarray, separator: int, out: np.ndarray
) -> int:
    size = 0
    for row in range(len(rows)):
        start = ends[row - 1] if row else 0
        for i in range(start, ends[row]):
            out[size] = labels[i]
            size += 1
        for column in range(rows.shape[1]):
            size = write_number(rows[row, column], out, size) + 1
            out[np.uint64(size - 1)] = separator
        out[size - 1] = _NEWLINE
    return size
