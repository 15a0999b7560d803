"""How the cells of a line of text are set apart, and how a table's lines become plain ones."""

import re
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from skemb.vectors._files.limits import MAX_WIDTH

_NUMBER = rb"[-+]?(?:\d+(?:%b\d*)?|%b\d+)(?:e[-+]?\d+)?"
_PLAIN_NUMBER = re.compile(_NUMBER % (rb"\.", rb"\."), re.IGNORECASE)
_TABLE_NUMBER = re.compile(_NUMBER % (b"[.,]", b"[.,]"), re.IGNORECASE)
# What stands in the place of a number and is none: a missing value, or a typographic minus.
_SPOILT = re.compile(rb"[-+]?(?:nan|inf|infinity|n/?a|null)|\xe2(?:\x88\x92|\x80\x93)\d.*", re.I)
_TO_PLAIN = bytes.maketrans(b',"', b". ")
_STAND_IN = b"w "  # for a word, which the kernel need not see


class Dialect(NamedTuple):
    """Plain rows have blanks between their cells, and no quotes. A table has a separator."""

    separator: bytes | None = None
    is_numbered: bool = False  # whether a row number stands before each word

    def cells(self, line: bytes) -> list[bytes]:
        """For a look at the numbers: a quoted word may be cut into several cells."""
        most = MAX_WIDTH + 3
        if self.separator is None:
            return line.split(None, most)
        separator = None if self.separator == b" " else self.separator
        cells = line.rstrip(b" \r" + self.separator).split(separator, most)
        return [_unquoted(cell.strip()) for cell in cells]

    def is_number(self, cell: bytes) -> bool:
        return bool((_TABLE_NUMBER if self.separator else _PLAIN_NUMBER).fullmatch(cell))

    def is_numeric(self, cell: bytes) -> bool:
        """Whether it is meant for a number."""
        return self.is_number(cell) or bool(_SPOILT.fullmatch(cell))

    def count_numbers(self, cells: list[bytes]) -> int:
        """How many end a line, after at least one cell for the word."""
        return len([*takewhile(self.is_numeric, cells[:0:-1])])

    def split_word(self, line: bytes) -> tuple[bytes, bytes] | None:
        """A table's word without its quotes, and the rest of the line."""
        found = _word_pattern(self).match(line)
        if not found:
            return None
        doubled, escaped, bare = found.groups()
        if doubled is not None:
            return doubled.replace(b'""', b'"'), line[found.end() :]
        return bare if escaped is None else escaped.replace(b'\\"', b'"'), line[found.end() :]

    def made_plain(self, data: bytes, width: int) -> tuple[bytes, list[bytes]]:
        """As many plain lines as the table has lines, and the words of those that are not blank."""
        separator = self.separator or b" "
        lines, words = [], []
        for line in data.split(b"\n")[:-1]:
            line = line.rstrip(b" \r" + separator)
            word, numbers = self.split_word(line) or (b"", b"")
            if separator != b" " and numbers.count(separator) != width - 1:
                numbers = b""  # which makes it a bad line
            lines.append(line and _STAND_IN + numbers.replace(separator, b" "))
            if line:
                words.append(word)
        return b"\n".join([*lines, b""]).translate(_TO_PLAIN), words


PLAIN = Dialect()


def _unquoted(cell: bytes) -> bytes:
    return cell[1:-1] if len(cell) > 1 and cell[:1] == cell[-1:] == b'"' else cell


@cache
def _word_pattern(dialect: Dialect) -> re.Pattern[bytes]:
    """A quote inside a quoted word is doubled, or else escaped as by R's write.table."""
    separator = dialect.separator or b" "
    parts = {
        b"indent": b" *" if separator == b" " else b"",
        b"end": b" +" if separator == b" " else re.escape(separator),
        b"stop": re.escape(separator[:1]),
    }
    row_number = rb'"?\d+"?%(end)b' if dialect.is_numbered else b""
    doubled, escaped = rb'"([^"]*(?:""[^"]*){0,999})"', rb'"([^"]*(?:(?<=\\)"[^"]*){0,999})"'
    word = b"(?:" + b"|".join([doubled, escaped, rb"([^%(stop)b]*)"]) + b")"
    return re.compile((b"(?>%(indent)b)" + row_number + word + b"%(end)b") % parts)
