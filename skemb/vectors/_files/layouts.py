"""Tell from its first lines how a file of rows is laid out."""

import re
from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from skemb.exceptions import VectorFileError
from skemb.vectors._files.dialects import PLAIN, Dialect
from skemb.vectors._files.limits import MAX_LINE_BYTES, MAX_WIDTH, long_line_error
from skemb.vectors._files.streams import CHUNK_BYTES, Reader

N_SAMPLED = 4  # lines; the usual one decides, so that a bad first line gets the blame itself
_FIRST_LOOK = 1 << 16
_SIZES = re.compile(rb"\s*+(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*\n")
_LINE = re.compile(rb"(?m)^[^\S\n]*+\S.*")
_NOT_TEXT = re.compile("[\0-\x08\x0e-\x1f\ufffd]")
_SEPARATORS = (None, b"\t", b"; ", b";", b" ", b", ", b",", b"|")  # the first of equals wins
_WORD_COLUMNS = frozenset(b"word words token tokens term terms id item key index name".split())
_FEWEST_TELLING = 5  # columns, whose numbers 0, 1, 2... are then no word's vector


class Layout(NamedTuple):
    width: int
    n_promised: int | None = None  # rows
    is_binary: bool = False
    dialect: Dialect = PLAIN
    header: bytes = b""  # all that stands before the rows
    has_decimals: bool = True  # among the first rows


def layout_of(reader: Reader, format: str) -> Layout:
    """It only looks ahead."""
    start = reader.peek(_FIRST_LOOK)
    is_frame = re.match(rb"[ \t]0[ \t]1\r?\n", start)  # pandas' header for two columns
    sizes = None if is_frame else _SIZES.match(start)
    if format == "glove" or (format == "auto" and not sizes):
        return _without_sizes(_first_lines(reader), [None] if format == "glove" else _SEPARATORS)
    if not sizes:
        raise VectorFileError(f"Line 1 is not a header such as '400000 300': {start[:60]!r}.")
    n_promised, width = int(sizes[1]), int(sizes[2])
    if not (n_promised and 0 < width <= MAX_WIDTH):
        raise VectorFileError(
            f"The header on line 1 gives {n_promised:,} rows of {width:,} numbers, which cannot "
            f"be: a row has from 1 to {MAX_WIDTH:,}. If it is no header, pass format='glove'."
        )
    is_binary = format == "word2vec-binary" or (
        format == "auto" and not _is_text(reader, sizes.end(), width)
    )
    return Layout(width, n_promised, is_binary, header=sizes[0])


def lacks_words(words: Collection[str], n_rows: int, has_decimals: bool) -> bool:
    """Whether the distinct words of a file without a header are really its first dimension."""
    if not all(Dialect(b";").is_numeric(word.encode(errors="replace")) for word in words):
        return False
    are_ids = all(word.removeprefix("-").isdigit() for word in words) and 2 * len(words) > n_rows
    return not (are_ids and has_decimals)


def _is_text(reader: Reader, header_size: int, width: int) -> bool:
    """Text with a bad first row must still count as text, so that its error names the line."""
    rows = reader.peek(_FIRST_LOOK)[header_size:]
    if b" " not in rows:  # a very long word
        rows = reader.peek(CHUNK_BYTES)[header_size:]
    after_word = rows.partition(b" ")[2]
    if not after_word:
        return not _NOT_TEXT.search(rows[:256].decode("latin-1"))
    numbers = after_word[: min(4 * width, 4096)].decode(errors="replace")
    if not _NOT_TEXT.search(numbers[:-1]) and re.search(r"\s", numbers):
        return len(numbers) > 16 or _ends_in_numbers(rows, 1) or not _fits_binary(after_word, width)
    return _ends_in_numbers(rows, min(width, 3))


def _fits_binary(after_word: bytes, width: int) -> bool:
    return len(after_word) >= 4 * width and after_word[4 * width :][:1] in b"\n"


def _ends_in_numbers(rows: bytes, n_numbers: int) -> bool:
    """Whether at least half of the first lines do."""
    lines = [line[0] for line in islice(_LINE.finditer(rows), N_SAMPLED)]
    ends = (line.rsplit(None, n_numbers + 1) for line in lines)
    return 2 * sum(PLAIN.count_numbers(cells) >= n_numbers for cells in ends) >= max(len(lines), 1)


def _first_lines(reader: Reader) -> list[re.Match[bytes]]:
    """Those that are not blank. Of very long ones, two are enough."""
    size = _FIRST_LOOK
    while True:
        start = reader.peek(size)
        whole = start if len(start) < size else start[: start.rfind(b"\n") + 1]
        lines = [*islice(_LINE.finditer(whole), N_SAMPLED)]
        if len(start) < size or len(lines) >= (N_SAMPLED if size < CHUNK_BYTES else 2):
            return lines
        if size > MAX_LINE_BYTES and lines:
            return lines
        if size > MAX_LINE_BYTES:
            raise long_line_error(1 + whole.count(b"\n")) if start.strip() else _no_row_error()
        size = min(8 * size, MAX_LINE_BYTES + 1)


def _no_row_error() -> VectorFileError:
    return VectorFileError("The file is empty, or starts with more blank space than the limit.")


def _without_sizes(found: list[re.Match[bytes]], separators: Collection[bytes | None]) -> Layout:
    if not found:
        raise _no_row_error()
    lines = [line[0] for line in found]
    number = 1 + found[0].string.count(b"\n", 0, found[0].start())
    present = [Dialect(one) for one in separators if one is None or one in b"".join(lines)]
    width, dialect = max(((_usual_width(lines, one), one) for one in present), key=lambda x: x[0])
    if not width or b"\0" in lines[0]:
        raise VectorFileError(
            f"Line {number} is not a word followed by its numbers, nor a header such as "
            f"'400000 300': {lines[0][:60]!r}. Each row must start with its word, and have spaces, "
            "tabs, commas or semicolons between its numbers."
        )
    if width > MAX_WIDTH:
        raise VectorFileError(f"Line {number} has more than the limit of {MAX_WIDTH:,} numbers.")
    if len(separators) == 1:
        return Layout(width)
    table = Dialect(dialect.separator or (b"\t" if b"\t" in lines[-1].strip() else b" "))
    has_header = len(lines) > 1 and _is_header(lines, table, width, number)
    rows = lines[has_header:]
    table = table._replace(is_numbered=_are_numbered(rows, table, width, has_header))
    is_quoted = all(re.match(rb' *".*"\s', row) for row in rows)
    if has_header or is_quoted or table.is_numbered or _has_two_labels(rows, table, width):
        dialect = table
    if dialect.separator and all(re.search(rb"\s-?\d+\.\d+$", dialect.cells(r)[0]) for r in rows):
        raise VectorFileError(
            f"Line {number} has a blank after its word, and {dialect.separator.decode()!r} between "
            f"its numbers: {rows[0][:60]!r}. Use one separator for both."
        )
    header = found[0].string[: found[0].end() + 1] if has_header else b""
    return Layout(width, None, False, dialect, header, _have_decimals(rows, dialect, width))


def _usual_width(lines: list[bytes], dialect: Dialect) -> int:
    """Of equally usual ones, that of a line whose word is one cell, and no number."""
    rows = [dialect.cells(line) for line in lines]
    widths = [dialect.count_numbers(cells) for cells in rows]

    def merit(i: int) -> tuple[bool, int, bool]:
        is_clean = len(rows[i]) == widths[i] + 1 and not dialect.is_number(rows[i][0])
        return widths[i] > 0, widths.count(widths[i]), is_clean

    return widths[max(range(len(lines)), key=merit)]


def _have_decimals(rows: list[bytes], dialect: Dialect, width: int) -> bool:
    cells = (cell for row in rows for cell in dialect.cells(row)[-width:])
    return any(not cell.lstrip(b"+-").isdigit() for cell in cells)


def _is_header(lines: list[bytes], dialect: Dialect, width: int, number: int) -> bool:
    """Whether the first line names the columns, or numbers them as pandas does."""
    cells = dialect.cells(lines[0])
    labels, names = cells[:-width], cells[-width:]
    if len(names) < width or len(labels) > 2:
        return False
    if all(name[:1].isalpha() and not dialect.is_numeric(name) for name in names):
        others = [name for name in names if not re.search(rb"\d", name)]
        if others and len(others) < len(names) - 1:
            raise VectorFileError(
                f"The header on line {number} has the column {others[0].decode('latin-1')!r:.40} "
                "among the dimensions. Drop it, so that each row is a word and its vector."
            )
        return True
    if not any(names == [b"%d" % (i + first) for i in range(width)] for first in (0, 1)):
        return False
    if not any(labels):
        return dialect.separator != b" " or _have_decimals(lines[1:], dialect, width)
    is_telling = width >= _FEWEST_TELLING or labels[-1].lower() in _WORD_COLUMNS
    return is_telling and _have_decimals(lines[1:], dialect, width)


def _are_numbered(rows: list[bytes], dialect: Dialect, width: int, has_header: bool) -> bool:
    """Whether a data frame's index stands before the words."""
    cells = [dialect.cells(row) for row in rows]
    if not all(len(row) > width + 1 and row[0].isdigit() and len(row[0]) < 19 for row in cells):
        return False
    numbers = [int(row[0]) for row in cells]
    counts_up = len(rows) > 1 and numbers == [*range(numbers[0], numbers[0] + len(rows))]
    return has_header or counts_up or dialect.separator != b" "  # spaces may be a phrase's


def _has_two_labels(rows: list[bytes], dialect: Dialect, width: int) -> bool:
    """Plain rows would take both for the word, where a table's reader names the second."""
    return dialect.separator != b" " and all(len(dialect.cells(row)) > width + 1 for row in rows)
