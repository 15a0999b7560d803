"""Read word-similarity and analogy files as people save them."""

import csv
import os
import re
import statistics
from collections.abc import Iterable, Mapping
from typing import Any

from xopen import xopen

from skemb._parameters import is_number, is_word
from skemb.exceptions import InputError

Pair = tuple[str, str, float]
Questions = dict[str, list[tuple[str, ...]]]

_SCORE = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_DELIMITERS = "\t;,| "


def _lines(path: str | os.PathLike[str], encoding: str) -> list[str]:
    try:
        with xopen(path, "rt", encoding=encoding, threads=0) as file:
            return file.read().removeprefix("\ufeff").split("\n")
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding} text ({error}). Pass its encoding, such as 'cp1252'."
        ) from None


def _fields(line: str, delimiter: str) -> list[str]:
    line = " ".join(line.split()) if delimiter == " " else line
    return [
        field.strip()
        for field in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    ]


def _score_column(fields: list[str]) -> int | None:
    return next((i for i in range(2, len(fields)) if _SCORE.fullmatch(fields[i])), None)


def read_pairs(source: Any, encoding: str) -> list[Pair]:
    """Two words and the first number after them. Titles, a header and # comments are skipped."""
    if not isinstance(source, str | os.PathLike):
        return _checked_pairs(
            source.itertuples(index=False) if hasattr(source, "itertuples") else source
        )
    lines = {
        n: line for n, line in enumerate(_lines(source, encoding), 1) if line.strip(_DELIMITERS)
    }
    lines = {n: line for n, line in lines.items() if not re.match(r"\s*#(\s|$)", line)}
    sample = [*lines.values()][:200]
    delimiter = max(
        _DELIMITERS,
        key=lambda d: sum(_score_column(_fields(line, d)) is not None for line in sample),
    )
    rows = {n: _fields(line, delimiter) for n, line in lines.items()}
    scored = {
        n: column for n, fields in rows.items() if (column := _score_column(fields)) is not None
    }
    if not scored:
        raise InputError(
            f"{source} has no line with two words and a score, such as 'cat,tiger,7.35'."
        )
    column = statistics.mode(scored.values())
    first_line = min(n for n in scored if scored[n] == column)
    # Only one full line before the pairs can be their header. A second one is a bad pair.
    full = [
        n
        for n, fields in rows.items()
        if n < first_line and sum(map(bool, fields)) > 1 and len(fields) == len(rows[first_line])
    ]
    is_header = bool(full) and bool(rows[full[0]][column])
    rows = {n: fields for n, fields in rows.items() if n >= first_line or n in full[is_header:]}
    is_numbered = column > 2 and all(
        not fields[0] or fields[0].isdigit() for fields in rows.values()
    )
    pairs = []
    for n, fields in rows.items():
        words = fields[is_numbered : is_numbered + 2]
        score = "".join(fields[column : column + 1])
        if not (all(words) and _SCORE.fullmatch(score)):
            raise InputError(
                f"Line {n} of {source} is not two words and a score: {lines[n]!r:.80}. Correct or "
                "delete it."
            )
        pairs.append((words[0], words[1], float(score.replace(",", "."))))
    return pairs


def _checked_pairs(rows: Iterable[Any]) -> list[Pair]:
    pairs = [tuple(row) for row in rows]
    for pair in pairs:
        if not (len(pair) == 3 and is_word(pair[0]) and is_word(pair[1]) and is_number(pair[2])):
            raise InputError(f"Each pair must be (word, word, score), not {pair!r:.80}.")
    return [(a, b, float(score)) for a, b, score in pairs]


def read_questions(source: Any, encoding: str) -> Questions:
    """Four words a line, in sections that start with ": name"."""
    if not isinstance(source, str | os.PathLike):
        given = source if isinstance(source, Mapping) else {"all": source}
        sections = {name: [tuple(row) for row in rows] for name, rows in given.items()}
        for row in (row for rows in sections.values() for row in rows):
            if len(row) != 4 or not all(map(is_word, row)):
                raise InputError(f"Each question must be four words, not {row!r:.80}.")
        return sections
    sections = {}
    name = "all"
    for n, written in enumerate(_lines(source, encoding), 1):
        line = written.strip(_DELIMITERS)
        if line.lstrip('"').startswith(":"):
            name = line.strip('": ')
        elif line and not re.match(r"#(\s|$)", line):
            words = next(
                (w for d in _DELIMITERS if len(w := _fields(line, d)) == 4 and all(w)), None
            )
            if words is None:
                raise InputError(
                    f"Line {n} of {source} is neither four words nor ': section': {line!r:.80}. "
                    "Correct or delete it."
                )
            sections.setdefault(name, []).append(tuple(words))
    return sections
