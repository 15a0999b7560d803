"""Choose the columns of a table: by its header, or else if it has only one reading."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from skemb._parameters import is_number
from skemb.evaluation._tables import Table
from skemb.exceptions import InputError

_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?", re.I | re.ASCII)
_MISSING = re.compile(r"nan|n/?a|null|-?inf|#\w+[!?/]\S*", re.IGNORECASE)
_MEAN = frozenset("mean average avg gold".split())
_SCORE = _MEAN | frozenset(
    """human score scores similarity sim relatedness rel rating judgment judgement value label
    simlex simverb standard""".split()
)
_WORD = re.compile(r"(?:word|w|term|lemma|concept|verb|noun|token|mot|wort)[ _-]?([1-4a-d])")
_NUMBERED = re.compile(r"(.*\D)([1-4])")
_ANSWER = frozenset("target answer expected solution".split())
_SECTION = frozenset("type category section relation".split())
_MOST_CATEGORIES, _ROWS_PER_CATEGORY = 20, 10
_MOST_NUMBERS = 200  # columns; each is compared with all the others
_ROUNDING = 0.051  # of a mean that is written with one decimal


def number_in(cell: Any) -> float | None:
    if isinstance(cell, str) and _NUMBER.fullmatch(cell):
        cell = float(cell.replace(",", "."))
    return float(cell) if is_number(cell) else None


def is_pairs_header(cells: list[str]) -> bool:
    """Any other first row is a pair, so that a bad one is an error."""
    if len(_numbered_words(cells, 2)) == 2:
        return True
    has_numbers = any(number_in(cell) is not None for cell in cells)
    is_spaced = "word" in map(_plain, cells[:2]) and cells[1:2] == ["1"]  # Word 1 Word 2
    return is_spaced or (len(cells) > 2 and not has_numbers and any(map(_is_score, cells[2:])))


def is_questions_header(cells: list[str]) -> bool:
    return sum(bool(_WORD.fullmatch(_plain(cell))) for cell in cells) >= 2


def named_columns(table: Table, columns: Sequence[str | int]) -> list[int]:
    for column in columns:
        if column not in (table.names if isinstance(column, str) else range(table.width)):
            raise InputError(f"{table.source} has no column {column!r}. It has:\n{table.shown()}")
    return [table.names.index(one) if isinstance(one, str) else int(one) for one in columns]


def pair_columns(table: Table) -> list[int]:
    """Those of two words and a score."""
    words = _numbered_words(table.names, 2) or _word_columns(table, 2)
    if not table.is_file and table.width == 3 and len(words) != 2:  # they may be ids
        return [0, 1, 2]
    scores = _score_columns(table, words) if len(words) == 2 else []
    if len(scores) != 1:
        problem = "which two columns hold the words" if len(words) != 2 else "which is the score"
        raise _unclear(table, problem, "the two words and the score", "(0, 1, 2)")
    return [*words, *scores]


def question_columns(table: Table) -> list[int]:
    """Those of four words, or of two if each row is a pair in the same relation."""
    names = [*map(_plain, table.names)]
    answers = [i for i, name in enumerate(names) if name in _ANSWER]
    words = _numbered_words(table.names, 4) or _numbered_words(table.names, 3) + answers
    if len(words) != 4:
        words = [*range(table.width)] if table.width in (2, 4) else _word_columns(table, 4)
    is_text = table.is_file and any(_is_numeric(table.column(i)) for i in words)
    if is_text or len(words) != (2 if table.width == 2 else 4):
        raise _unclear(table, "which columns hold the words", "a, b, c and d", "(0, 1, 2, 3)")
    return words


def section_column(table: Table) -> int | None:
    return next((i for i, name in enumerate(table.names) if _plain(name) in _SECTION), None)


def _unclear(table: Table, problem: str, wanted: str, example: str) -> InputError:
    return InputError(
        f"It is not clear of {table.source} {problem}. Its columns are:\n{table.shown()}\n"
        f"Pass the names or positions of {wanted}, as in columns={example}, or a DataFrame with "
        "just those."
    )


def _plain(name: str) -> str:
    return name.lstrip("# ").lower()


def _numbered_words(names: list[str], n_words: int) -> list[int]:
    """The columns that are named as word 1, word 2 and so on, in any language."""
    known: dict[str, int] = {}
    others: dict[str, dict[str, int]] = {}
    for i, name in enumerate(map(_plain, names)):
        if found := _WORD.fullmatch(name):
            known.setdefault(found[1].translate(str.maketrans("abcd", "1234")), i)
        elif (found := _NUMBERED.fullmatch(name)) and number_in(name) is None:
            others.setdefault(found[1], {})[found[2]] = i
    wanted = "1234"[:n_words]
    # Such names as mp3 are words, if a score stands beside them.
    is_header = all(number_in(name) is None for name in names)
    choices = [known, *(others.values() if is_header and len(others) == 1 else ())]
    choices = [one for one in choices if set(wanted) <= set(one)]
    if choices and choices[0] is not known and _is_score(names[choices[0]["1"]]):
        return []
    return [choices[0][number] for number in wanted] if choices else []


def _is_score(name: str) -> bool:
    parts = set(re.findall("[a-z]+", name.lower()))
    return bool(parts) and parts <= _SCORE


def _is_numeric(cells: list[Any]) -> bool:
    is_numeric = [
        not isinstance(cell, str) or bool(_NUMBER.fullmatch(cell) or _MISSING.fullmatch(cell))
        for cell in cells
    ]
    return 2 * sum(is_numeric) >= len(cells) > 0


def _word_columns(table: Table, n_words: int) -> list[int]:
    """Of more columns of text than that, those that hold neither sentences nor categories."""
    columns = {i: table.column(i) for i in range(table.width)}
    texts = [i for i, cells in columns.items() if cells and not _is_numeric(cells)]
    if len(texts) <= n_words:
        return texts

    def holds_words(cells: list[Any]) -> bool:
        n_kinds = len(set(map(str, cells)))
        is_category = n_kinds <= min(_MOST_CATEGORIES, len(cells) / _ROWS_PER_CATEGORY)
        return not is_category and np.median([str(cell).count(" ") for cell in cells]) < 4

    return [i for i in texts if holds_words(columns[i])]


def _score_columns(table: Table, words: list[int]) -> list[int]:
    """All that could be meant."""
    numeric = [i for i in range(table.width) if i not in words and _is_numeric(table.column(i))]
    if len(numeric) > _MOST_NUMBERS:
        return []
    named = [i for i, name in enumerate(table.names) if i not in words and _is_score(name)]
    named = [i for i in named if i in numeric] or named
    means = [i for i in named if _MEAN & set(re.findall("[a-z]+", table.names[i].lower()))]
    if len(means or named) == 1:
        return means or named
    if numeric and numeric[0] < min(words) and _counts_up(table.column(numeric[0])):
        del numeric[0]
    return [i for i in means or numeric if _is_mean(table, i, numeric)] or numeric


def _counts_up(cells: list[Any]) -> bool:
    """As row numbers do, even if some rows are left out."""
    numbers = np.array([*map(number_in, cells)], float)
    return bool((numbers % 1 == 0).all() and (np.diff(numbers) > 0).all())


def _is_mean(table: Table, column: int, numeric: list[int]) -> bool:
    """Of the other numbers in each row, which are then the single ratings.

    A mean may leave some raters out. It then shows by its fractions among their whole numbers.
    """
    others, rows = [i for i in numeric if i != column], table.rows[:200]
    n_equal = n_inside = n_fractions = 0
    for row in rows:
        cells = [*row.cells, *[""] * table.width]
        numbers = map(number_in, [*(cells[i] for i in others), *cells[table.width :]])
        ratings, mean = np.array([n for n in numbers if n is not None]), number_in(cells[column])
        if len(ratings) > 1 and mean is not None:
            n_equal += abs(ratings.mean() - mean) < _ROUNDING
            are_whole = len(ratings) > 2 and not (ratings % 1).any()
            n_inside += are_whole and ratings.min() <= mean <= ratings.max()
            n_fractions += mean % 1 > 0
    return n_equal > 0.9 * len(rows) or (n_inside > 0.9 * len(rows) and 2 * n_fractions > len(rows))
