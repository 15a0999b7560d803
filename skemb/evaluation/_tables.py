"""Read a small table of words and numbers, as people publish and save it."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from skemb.exceptions import InputError
from skemb.vectors._files.streams import unpacked

MAX_CHARACTERS, MAX_LINES, MAX_LINE_LENGTH, MAX_CELLS = 64_000_000, 2_000_000, 100_000, 20_000_000
_DELIMITERS = "\t;,|: "  # the first that fits is taken
_PADDING = ' \t;,|"'  # what a spreadsheet leaves of an empty row
_COMMENT = re.compile(r'\s*"?#(?:[ #]|$)')
_SECTION = re.compile(r'\s*"?:')
_N_SAMPLED, _MOST_TITLE_LINES = 200, 10


class Row(NamedTuple):
    number: int  # of its line
    cells: list[Any]  # without empty ones at the end
    section: str = "all"


class Table(NamedTuple):
    source: str
    names: list[str]  # empty without a header
    rows: list[Row]
    width: int  # of the usual row
    is_file: bool = True

    def column(self, i: int) -> list[Any]:
        """Its cells that are not empty."""
        return [row.cells[i] for row in self.rows if len(row.cells) > i and row.cells[i] != ""]

    def error(self, row: Row, problem: str, remedy: str = "Correct or delete it.") -> InputError:
        place = f"{'Line' if self.is_file else 'Row'} {row.number:,} of {self.source}"
        return InputError(f"{place} {problem}: {row.cells!r:.100}. {remedy}")

    def shown(self, most: int = 16) -> str:
        """A line for each column, with its position, its name and its first cells."""
        names = [f" {name!r}" for name in self.names] + [""] * self.width
        lines = [
            f"  {i}{names[i]}: " + ", ".join(f"{cell!r:.30}" for cell in self.column(i)[:3])
            for i in range(min(self.width, most))
        ]
        return "\n".join(lines + [f"  and {self.width - most:,} more"] * (self.width > most))


def frame_table(frame: Any) -> Table:
    """Of pandas or polars. Its rows are numbered from 0."""
    names = [str(name) for name in frame.columns]
    cells = frame.itertuples(index=False) if hasattr(frame, "itertuples") else frame.rows()
    rows = [Row(i, [*row]) for i, row in enumerate(cells)]
    return Table("the table", names, rows, len(names), is_file=False)


def read_table(
    path: str | os.PathLike[str],
    encoding: str,
    widths: Sequence[int],
    is_header: Callable[[list[str]], bool],
    has_sections: bool = False,
) -> Table:
    """`widths` are the fewest columns of each layout, the likeliest first."""
    lines = _lines(path, encoding)
    sections, name = {}, "all"
    for number, line in enumerate(lines, 1):
        if has_sections and _SECTION.match(line):
            name = line.strip(_PADDING).removeprefix(":").strip()
        elif line.strip(_PADDING) and not _COMMENT.match(line):
            sections[number] = name
    if not sections:
        raise InputError(f"{path} holds no rows. Check that it was saved or downloaded whole.")
    sample = [lines[number - 1] for number, _ in zip(sections, range(_N_SAMPLED), strict=False)]
    delimiter, fewest = _delimiter(sample, widths)
    if sum(line.count(delimiter) for line in lines) > MAX_CELLS:
        raise _too_large(f"{path} has more than {MAX_CELLS:,} cells")
    rows = [Row(n, _cells(lines[n - 1], delimiter), section) for n, section in sections.items()]
    names, rows = _split_header(rows, lines, is_header)
    if not rows:
        raise InputError(f"{path} holds a header, but no rows.")
    lengths = Counter(len(row.cells) for row in rows if len(row.cells) >= fewest)
    width = min(lengths, key=lambda length: (-lengths[length], length), default=fewest)
    if len(names) == width - 1 and rows[0].cells[0].isdigit():  # R gives row numbers no name
        names = ["", *names]
    if delimiter == " " and len(names) > max(lengths, default=0):  # names with spaces in them
        names = []
    return Table(str(path), names, rows, max(width, len(names)))


def _lines(path: str | os.PathLike[str], encoding: str) -> list[str]:
    with Path(path).expanduser().open("rb") as file, unpacked(file) as data:
        if data.peek(4)[:4] in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            raise InputError(
                f"{path} is a ZIP archive or a spreadsheet. Unpack it, or pass "
                "pandas.read_excel(path)."
            )
        try:
            text = io.TextIOWrapper(data, encoding).read(MAX_CHARACTERS + 1)
        except (UnicodeError, LookupError) as error:
            raise InputError(
                f"{path} is not {encoding} text ({error}). Pass its encoding, such as "
                "encoding='cp1252' or 'utf-16'."
            ) from None
    if len(text) > MAX_CHARACTERS or text.count("\n") > MAX_LINES:
        raise _too_large(f"{path} has more than {MAX_CHARACTERS:,} letters or {MAX_LINES:,} lines")
    if "\0" in text:
        raise InputError(f"{path} holds a NUL. If it is UTF-16 text, pass encoding='utf-16-le'.")
    if re.match(r"\s*<(?i:!doctype|html)|version https://git-lfs", text):
        raise InputError(f"{path} is a web page or a Git LFS pointer: the download has failed.")
    lines = text.removeprefix("\ufeff").split("\n")
    if len(longest := max(lines, key=len)) > MAX_LINE_LENGTH:
        number = lines.index(longest) + 1
        raise _too_large(f"Line {number:,} of {path} has more than {MAX_LINE_LENGTH:,} letters")
    return lines


def _too_large(problem: str) -> InputError:
    return InputError(f"{problem}, which is the limit. If it is sound, pass its rows as a list.")


def _delimiter(sample: list[str], widths: Sequence[int]) -> tuple[str, int]:
    """The first that gives most lines enough cells, or else the one that gives most cells."""
    counts = {one: [len(_cells(line, one)) for line in sample] for one in _DELIMITERS}
    for fewest in widths:
        fits = {one: sum(count >= fewest for count in counts[one]) for one in _DELIMITERS}
        for one in _DELIMITERS:
            if 2 * fits[one] >= len(sample):
                return one, fewest
    return max(counts, key=lambda one: sum(counts[one])), widths[0]


def _cells(line: str, delimiter: str) -> list[str]:
    """Each line is read alone, so that a stray quote cannot swallow the next ones."""
    line = " ".join(line.split()) if delimiter == " " else line
    try:
        [cells] = csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True)
    except csv.Error:
        cells = line.split(delimiter)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _split_header(
    rows: list[Row], lines: list[str], is_header: Callable[[list[str]], bool]
) -> tuple[list[str], list[Row]]:
    """A title is dropped only if a header or a blank line follows, since it may be a bad row."""
    n_titles = 0
    for i, row in enumerate(rows[:_MOST_TITLE_LINES]):
        if is_header(row.cells):
            return row.cells, rows[i + 1 :]
        if len(row.cells) == len(rows[-1].cells) and sum(map(bool, row.cells)) > 1:
            break
        is_set_apart = row.number < len(lines) and not lines[row.number].strip(_PADDING)
        if is_set_apart and i + 1 < len(rows) and all(len(r.cells) == 1 for r in rows[: i + 1]):
            n_titles = i + 1
    return [], rows[n_titles:]
