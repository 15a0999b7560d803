"""The words that a query of `WordVectors` may be answered from."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from skemb._native.norms import unit_rows
from skemb._parameters import NONE, integer, is_word
from skemb.exceptions import InputError
from skemb.results import SearchResult
from skemb.vectors._analogies import best_answers
from skemb.vectors._cosine import nearest_rows
from skemb.vectors._table import WordTable

_SEARCHED_AT_ONCE = 1024
_MAX_WORDS = NONE | integer(1)


class Candidates(NamedTuple):
    matrix: Any
    inverse_norms: np.ndarray
    rows: np.ndarray | None = None  # in the table, unless they are its first ones

    @classmethod
    def of(cls, table: WordTable, max_words: int | None, among: Any) -> Candidates:
        if max_words is None and among is None:
            return cls(table.matrix, table.inverse_norms)
        _MAX_WORDS.check("most_similar", "max_words", max_words)
        rows = table.commonest(max_words)
        if among is not None:
            listed = _rows_of(among, table)
            is_all = max_words is None
            rows = listed if is_all else listed[np.isin(listed, np.arange(len(table.words))[rows])]
        own_rows = None if isinstance(rows, slice) else rows
        return cls(table.matrix[rows], table.inverse_norms[rows], own_rows)

    def answers(self, vectors: np.ndarray, n_positive: int, multiply: bool, k: int) -> SearchResult:
        """To one question: near the first `n_positive` vectors, and far from the others."""
        if multiply:
            question = np.arange(len(vectors))[None]
            found = best_answers(vectors, question, n_positive, True, *self[:2], k)
        else:
            units = unit_rows(vectors)
            aim = units[:n_positive].sum(axis=0) - units[n_positive:].sum(axis=0)
            found = nearest_rows(aim[None], *self[:2], k)
        return SearchResult(found.scores, self._in_table(found.indices))

    def neighbours(self, queries: Iterator[np.ndarray], own: np.ndarray, k: int) -> SearchResult:
        """`own` has each query's row in the table, which is left out, or -1."""
        blocks = (
            np.array([*islice(queries, _SEARCHED_AT_ONCE)], np.float32)
            for _ in range(0, len(own) or 1, _SEARCHED_AT_ONCE)
        )
        found = [nearest_rows(block, *self[:2], k + 1) for block in blocks]
        scores, places = map(np.concatenate, zip(*found, strict=True))
        rows = self._in_table(places)
        is_own = rows == own[:, None]
        n_others = min(k, rows.shape[1] - is_own.any())
        others = np.argsort(is_own, axis=1, kind="stable")[:, :n_others]
        return SearchResult(
            np.take_along_axis(scores, others, 1), np.take_along_axis(rows, others, 1)
        )

    def _in_table(self, places: np.ndarray) -> np.ndarray:
        return places if self.rows is None else self.rows[places]


def _rows_of(words: Any, table: WordTable) -> np.ndarray:
    if is_word(words) or not isinstance(words, Iterable):
        raise InputError(f"among must be a collection of words, not {words!r:.60}.")
    given = list(words)
    rows = np.unique(np.array([*map(table.row_of, given)], np.int64))
    if given and rows[-1] < 0:
        raise InputError(
            f"The vectors list none of the {len(given):,} words of among, such as "
            f"{given[0]!r:.60}. Pass words, not rows or a mask."
        )
    return rows[rows >= 0]
