"""Word pairs and analogies, from files, data frames and lists."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

from skemb._parameters import is_integer, is_number, is_word
from skemb.evaluation._columns import (
    is_pairs_header,
    is_questions_header,
    named_columns,
    number_in,
    pair_columns,
    question_columns,
    section_column,
)
from skemb.evaluation._tables import Row, Table, frame_table, read_table
from skemb.exceptions import InputError

Columns = Sequence[str | int] | None
Pair = tuple[str, str, float]
Questions = dict[str, list[tuple[str, ...]]]  # each is a, b, c and then the right answers

MAX_QUESTIONS = 2_000_000  # that pairs in one relation may make


def read_pairs(source: Any, encoding: str, columns: Columns = None) -> list[Pair]:
    _check_columns(columns, 3)
    if hasattr(source, "columns"):
        table = frame_table(source)
    elif isinstance(source, str | os.PathLike):
        table = read_table(source, encoding, [3], _header_test(columns, is_pairs_header))
    else:
        return [_checked_pair(pair) for pair in _listed(source, columns)]
    chosen = pair_columns(table) if columns is None else named_columns(table, columns)
    pairs = []
    for row, (a, b, cell) in _chosen_cells(table, chosen):
        if (score := number_in(cell)) is None or not (_is_given(a) and _is_given(b)):
            remedy = "Correct or delete it."
            if row is table.rows[0] and not table.names:
                remedy += " If it is a header, pass three of its names as columns."
            raise table.error(row, "is not two words and a score", remedy)
        pairs.append((a, b, score))
    return pairs


def read_questions(source: Any, encoding: str, columns: Columns = None) -> Questions:
    _check_columns(columns, 4, 2)
    if hasattr(source, "columns"):
        return _questions_in(frame_table(source), columns)
    if not isinstance(source, str | os.PathLike):
        given = source if isinstance(source, Mapping) else {"all": source}
        return {name: [*map(_checked_question, _listed(given[name], columns))] for name in given}
    if Path(source).expanduser().is_dir():
        return _questions_below(Path(source).expanduser(), encoding, columns)
    is_header = _header_test(columns, is_questions_header)
    return _questions_in(read_table(source, encoding, [4, 2], is_header, True), columns)


def _questions_below(folder: Path, encoding: str, columns: Columns) -> Questions:
    """As BATS is published: a file for each relation, which names its section."""
    sections: Questions = {}
    for path in sorted(folder.rglob("*.txt")):
        if not path.name.lower().startswith((".", "readme", "licen")):
            for name, questions in read_questions(path, encoding, columns).items():
                sections.setdefault(path.stem if name == "all" else name, []).extend(questions)
    if not sections:
        raise InputError(f"The folder {folder} holds no .txt file of analogies.")
    return sections


def _questions_in(table: Table, columns: Columns) -> Questions:
    chosen = question_columns(table) if columns is None else named_columns(table, columns)
    named_by = section_column(table)
    sections: dict[str, list[Any]] = {}
    for row, words in _chosen_cells(table, chosen):
        if not all(map(_is_given, words)):
            raise table.error(row, f"is neither {len(chosen)} words nor ': section'")
        is_named = named_by is not None and named_by < len(row.cells) and named_by not in chosen
        name = str(row.cells[named_by or 0]) if is_named else row.section
        sections.setdefault(name, []).append(tuple(words))
    if len(chosen) == 4:
        return sections
    if sum(len(pairs) * (len(pairs) - 1) for pairs in sections.values()) > MAX_QUESTIONS:
        raise InputError(
            f"{table.source} has two words in a row, and so each row is asked of every other. That "
            f"makes more than the limit of {MAX_QUESTIONS:,} questions. Split it into relations."
        )
    return {name: _crossed(pairs) for name, pairs in sections.items()}


def _crossed(pairs: list[tuple[Any, Any]]) -> list[tuple[str, ...]]:
    """The second word may be several, with / between. Its first stands for it in an example."""
    split = [(a, b.split("/") if isinstance(b, str) else [b]) for a, b in pairs]
    return [(a, b[0], c, *d) for (a, b), (c, d) in permutations(split, 2)]


def _chosen_cells(table: Table, chosen: list[int]) -> Iterator[tuple[Row, list[Any]]]:
    for row in table.rows:
        # Then a cell may have been cut in two, as by a decimal comma or a space in a phrase.
        if len(row.cells) > table.width and table.width - 1 in chosen:
            raise table.error(row, f"has more than the {table.width} cells of the other rows")
        cells = [row.cells[i] if i < len(row.cells) else "" for i in chosen]
        if not table.is_file or any(cells):  # a row number may be all that is left of a row
            yield row, cells


def _is_given(cell: Any) -> bool:
    return is_word(cell) and cell != ""


def _header_test(columns: Columns, by_default: Any) -> Any:
    names = {column for column in columns or () if isinstance(column, str)}
    return lambda cells: (bool(names) and names <= set(cells)) or by_default(cells)


def _check_columns(columns: Any, *lengths: int) -> None:
    is_list = isinstance(columns, list | tuple) and len(columns) in lengths
    if columns is not None and not (
        is_list
        and all(isinstance(one, str) or is_integer(one) for one in columns)
        and len(set(columns)) == len(columns)
    ):
        raise InputError(
            f"columns must be the names or the positions of {' or '.join(map(str, lengths))} "
            f"different columns, not {columns!r:.60}."
        )


def _listed(rows: Any, columns: Columns) -> list[tuple[Any, ...]]:
    if columns is not None or not isinstance(rows, Iterable) or hasattr(rows, "read"):
        what = "columns needs" if columns is not None else "Pass a list of rows,"
        raise InputError(f"{what} a path or a DataFrame, not {rows!r:.60}.")
    return [tuple(r) if isinstance(r, Iterable) and not isinstance(r, str) else (r,) for r in rows]


def _checked_pair(pair: tuple[Any, ...]) -> Pair:
    if not (len(pair) == 3 and is_word(pair[0]) and is_word(pair[1]) and is_number(pair[2])):
        raise InputError(f"Each pair must be (word, word, score), not {pair!r:.80}.")
    return pair[0], pair[1], float(pair[2])


def _checked_question(words: tuple[Any, ...]) -> tuple[str, ...]:
    if len(words) != 4 or not all(map(is_word, words)):
        raise InputError(f"Each question must be four words, not {words!r:.80}.")
    return words
