"""Rows as text: word2vec's, which fastText's .vec shares; GloVe's, without a header; and tables."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np

from skemb._native.jit import inlined, kernel, read_only
from skemb._native.sizes import require_size
from skemb._native.threads import run_jobs
from skemb.exceptions import VectorFileError
from skemb.vectors._files.bad_lines import bad_line_error
from skemb.vectors._files.decimals import (
    FLOAT32_MAX,
    MAX_LENGTH,
    is_blank,
    read_number,
    starts_like_number,
    write_number,
)
from skemb.vectors._files.layouts import Layout, lacks_words
from skemb.vectors._files.limits import MAX_LINE_BYTES, long_line_error
from skemb.vectors._files.streams import Reader
from skemb.vectors._files.table import ReadOptions, RowBuffer, Table, WordList

_SHORTEST_CUT_WORD = 48  # bytes; word2vec's own limit is higher
_MOST_NUMBERS_IN_WORD = 7  # with more, or as many as a row has, it is the remains of a row
_UNCOUNTED = "<unk>"  # which Stanford's program adds after the rows that its header counts
_NEWLINE, _RETURN, _TAB = b"\n\r\t"
_FIELD_SEPARATOR = re.compile(rb"[\s,;]+")
_FEWEST_ALIKE = 8  # numbers with as many decimals, which show that the writer fixed that number


class _Parsed(NamedTuple):
    data: bytes
    rows: np.ndarray
    words: bytes  # each ends in a newline
    n_lines: int  # before the bad one, if there is one
    is_sound: bool


def read_text(reader: Reader, options: ReadOptions, layout: Layout, trusts_words: bool) -> Table:
    """The rows that follow the header. Unless it `trusts_words`, they may not all be numbers."""
    limit, n_lines = options.limit or np.inf, layout.header.count(b"\n")
    rows = RowBuffer(layout.width, int(min(layout.n_promised or 0, limit)), options.file_size)
    words = WordList(b"\n", layout.width, options, _SHORTEST_CUT_WORD)

    def collect(parsed: _Parsed) -> None:
        nonlocal n_lines
        n_rows = int(min(len(parsed.rows), limit - rows.size))
        rows.spare(n_rows)[:] = parsed.rows[:n_rows]
        rows.size += n_rows
        spelled = parsed.words
        if n_rows < len(parsed.rows):
            spelled = b"\n".join([*spelled.split(b"\n")[:n_rows], b""])
        words.extend(
            spelled,
            len(parsed.data) if parsed.is_sound else 0,
            lambda row: f"on line {n_lines + _line_of(row, parsed.data, layout):,}",
        )
        n_lines += parsed.n_lines
        if not parsed.is_sound and rows.size < limit:
            line = parsed.data.split(b"\n", parsed.n_lines + 1)[parsed.n_lines]
            if len(line) > MAX_LINE_BYTES:
                raise long_line_error(n_lines + 1)
            raise bad_line_error(line, n_lines + 1, layout)

    chunks = takewhile(lambda _: rows.size < limit, _whole_lines(reader, options.limit is None))
    run_jobs(lambda data: _parse(data, layout), chunks, options.n_jobs, collect)
    _check_words(words, layout, limit, trusts_words)
    return words.table(rows.finish())


def _whole_lines(reader: Reader, needs_last: bool) -> Iterator[bytes]:
    """Chunks that end in a newline. A line past the limit comes alone, cut, and last."""
    rest = b""
    while data := reader.read():
        end_of_first = data.find(b"\n")
        if len(rest) + (len(data) if end_of_first < 0 else end_of_first) > MAX_LINE_BYTES:
            yield (rest + data)[: MAX_LINE_BYTES + 1]
            return
        whole, newline, tail = data.rpartition(b"\n")
        if newline:
            yield b"".join([rest, whole, newline])
        rest = tail if newline else rest + tail
    if rest:
        if needs_last:
            _require_whole_last_number(rest)
        yield rest + b"\n"


def _require_whole_last_number(line: bytes) -> None:
    """A last line may lack its newline. But a number that is cut short would still be a number."""
    *others, last = _FIELD_SEPARATOR.split(line)[-_FEWEST_ALIKE - 1 :]
    lengths = {len(number.partition(b".")[2]) for number in others}
    is_alike = len(others) == _FEWEST_ALIKE and len(lengths) == 1
    if is_alike and last and len(last.partition(b".")[2]) < lengths.pop():
        raise VectorFileError(
            f"The file ends in {last[:30].decode('latin-1')!r}, which has fewer digits than the "
            "numbers before it. It is probably cut short: download it again. If it is whole, add "
            "a newline at its end."
        )


def _line_of(row: int, data: bytes, layout: Layout) -> int:
    """From 1, in the chunk."""
    blanks = b" \r" + (layout.dialect.separator or b"\t")
    numbers = (i for i, line in enumerate(data.split(b"\n"), 1) if line.strip(blanks))
    return next(islice(numbers, row, None))


def _check_words(words: WordList, layout: Layout, limit: float, trusts_words: bool) -> None:
    n_rows, n_promised = len(words.words), layout.n_promised
    has_uncounted = words.words[-1:] == [_UNCOUNTED] and n_rows - 1 == n_promised
    if n_promised is not None and n_rows != min(n_promised, limit) and not has_uncounted:
        raise VectorFileError(
            f"The header on line 1 promises {n_promised:,} rows, but the file holds {n_rows:,}. "
            "It is cut short or was edited: download it again, or correct the header."
        )
    is_blank = n_rows != 1 and not any(word.strip(" \t") for word in words.distinct)
    is_doubtful = n_promised is None and not trusts_words
    if is_blank or (is_doubtful and lacks_words(words.distinct, n_rows, layout.has_decimals)):
        raise VectorFileError(
            "The file holds numbers without words. Read it with numpy.loadtxt, and pass its words "
            "and that matrix to WordVectors. If its first column does hold the words, pass "
            "format='glove'."
        )


def _parse(data: bytes, layout: Layout) -> _Parsed:
    if not data.endswith(b"\n"):
        return _Parsed(data, np.empty((0, layout.width), np.float32), b"", 0, False)
    is_table = layout.dialect.separator is not None
    plain, table_words = layout.dialect.made_plain(data, layout.width) if is_table else (data, [])
    rows = np.empty((len(plain) // (2 * layout.width + 1) + 1, layout.width), np.float32)
    words = np.empty(len(plain), np.uint8)
    n_rows, n_word_bytes, n_lines, stop = _parse_lines(
        np.frombuffer(plain, np.uint8), is_table, rows, words
    )
    spelled = b"\n".join([*table_words[:n_rows], b""]) if is_table else bytes(words[:n_word_bytes])
    return _Parsed(data, rows[:n_rows], spelled, n_lines, stop == len(plain))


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
    data: np.ndarray, is_table: bool, rows: np.ndarray, words: np.ndarray
) -> tuple[int, int, int, int]:
    """Fill `rows` and `words` from lines, up to the start of the first bad one.

    A word may hold blanks, unless it stands in for a table's, but may not end in a number. Blanks
    followed by just a row's numbers are the empty word, or a word of blanks.
    """
    width = rows.shape[1]
    n_rows = n_word_bytes = n_lines = line = 0
    while line < len(data):
        word = _skip_blanks(data, line)
        word_end = _field_end(data, word)
        position = _skip_blanks(data, word_end)
        n_numbers = n_inside = 0  # after the word as far as it goes, and inside it
        is_sound = True
        while data[np.uint64(position)] != _NEWLINE:
            value, end = read_number(data, position)
            if end < 0:
                word_end = end = _field_end(data, position)
                n_inside += n_numbers + starts_like_number(data, position)
                n_numbers = 0
                is_column = data[position - 1] == _TAB and data[end] == _TAB
                is_sound &= not (is_table or is_column)
            else:
                rows[np.uint64(n_rows), np.uint64(min(n_numbers, width - 1))] = value
                is_sound &= abs(value) <= FLOAT32_MAX
                n_numbers += 1
            position = _skip_blanks(data, end)
        if word < word_end:
            if word > line and n_numbers == width - 1:
                value, end = read_number(data, word)
                if end == word_end and abs(value) <= FLOAT32_MAX:
                    for column in range(width - 1, 0, -1):
                        rows[n_rows, column] = rows[n_rows, column - 1]
                    rows[n_rows, 0] = value
                    word, word_end, n_numbers = line, word - 1, width
            for i in range(word, word_end):
                is_sound &= data[i] != _RETURN  # or a file with CR alone would be one long word
            is_sound &= n_inside < width and n_inside <= _MOST_NUMBERS_IN_WORD
            if n_numbers != width or not is_sound:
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
