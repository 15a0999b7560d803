"""Words with their vectors: what every word model learns."""

import difflib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from skemb._native.jit import read_only
from skemb._native.rows import csr_type
from skemb._parameters import InputError, integer
from skemb.vectors.cosine import inverse_norms, nearest_rows, unit_rows
from skemb.vectors.top_k import SearchResult


class UnknownWordError(KeyError):
    """Looks for near spellings only when it is printed, so that catching it stays cheap."""

    def __init__(self, word: str, known: Sequence[str] = ()) -> None:
        super().__init__(word)
        self._known = known

    def __reduce__(self) -> tuple[Any, ...]:
        return KeyError, (str(self),)

    def __str__(self) -> str:
        word = self.args[0]
        recased = [form for form in (word.lower(), word.title()) if form in self._known]
        near = dict.fromkeys(recased + difflib.get_close_matches(word.lower(), self._known))
        hint = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
        return f"{word!r} is not among the {len(self._known):,} known words.{hint}"


class WordVectors:
    """An immutable table of words and their vectors.

    Parameters
    ----------
    words : sequence of str
        Distinct words, one for each row.
    matrix : array-like or sparse matrix of shape (n_words, n_dimensions)
        Stored as float32. It is copied unless it is a read-only float32 array.

    Examples
    --------
    >>> vectors = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
    >>> vectors["dog"]
    array([4., 3.], dtype=float32)
    >>> [(word, round(score, 2)) for word, score in vectors.most_similar("cat")]
    [('dog', 0.8), ('car', 0.0)]
    """

    def __init__(self, words: Iterable[str], matrix: Any) -> None:
        if isinstance(words, str):
            raise InputError("words is a single string. Pass a list of words, one for each row.")
        self._words = tuple(words.tolist() if isinstance(words, np.ndarray) else words)
        self._matrix = _own_matrix(matrix)
        if self._matrix.ndim != 2 or self._matrix.shape[0] != len(self) or 0 in self._matrix.shape:
            raise InputError(
                f"{len(self):,} words do not fit a matrix of shape {self._matrix.shape}. It needs "
                "one row for each word, and at least one row and one column."
            )
        if not all(issubclass(kind, str) for kind in set(map(type, self._words))):
            odd = next(word for word in self._words if not isinstance(word, str))
            raise InputError(f"The word {odd!r} is of type {type(odd).__name__}, not a string.")
        if len(self._rows) < len(self):
            word, count = Counter(self._words).most_common(1)[0]
            raise InputError(f"The word {word!r} stands {count} times. Keep one row for each word.")
        values = self._matrix.data if sparse.issparse(self._matrix) else self._matrix
        if values.size and not np.isfinite([values.min(), values.max()]).all():
            raise InputError("The matrix holds NaN or infinity. Drop those rows or fill them.")

    @property
    def words(self) -> tuple[str, ...]:
        """The words, in the order of the rows."""
        return self._words

    @property
    def matrix(self) -> Any:
        """The vectors: a read-only array or CSR matrix of shape (n_words, n_dimensions)."""
        return self._matrix

    @cached_property
    def _rows(self) -> dict[str, int]:
        return dict(zip(self._words, range(len(self._words)), strict=True))

    @cached_property
    def _scales(self) -> np.ndarray:
        return inverse_norms(self._matrix)

    def __len__(self) -> int:
        return len(self._words)

    def __iter__(self) -> Iterator[str]:
        return iter(self._words)

    def __contains__(self, word: object) -> bool:
        return word in self._rows

    def __getitem__(self, words: str | Iterable[str]) -> Any:
        """One word's vector as an array, or the rows of several words as a matrix."""
        if not isinstance(words, str) and isinstance(words, Iterable):
            return self._matrix[[self._row(word) for word in words]]
        row = self._row(words)
        if isinstance(self._matrix, np.ndarray):
            return self._matrix[row]
        return self._matrix[[row]].toarray()[0]

    def __repr__(self) -> str:
        return f"WordVectors({len(self):,} words, {self._matrix.shape[1]:,} dimensions)"

    def __getstate__(self) -> dict[str, Any]:
        return {"words": self._words, "matrix": self._matrix}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._words, self._matrix = state["words"], _frozen(state["matrix"])

    def __sklearn_clone__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def similarity(self, a: str, b: str) -> float:
        """The cosine between two words, or 0 if either vector is zero."""
        first, second = self[a].astype(np.float64), self[b].astype(np.float64)
        lengths = (first @ first * (second @ second)) ** 0.5
        return float(first @ second / lengths) if lengths else 0.0

    def most_similar(self, word_or_vector: Any, k: int = 10) -> list[tuple[str, float]]:
        """The `k` nearest words by cosine, best first. A word is not its own neighbour."""
        own = [word_or_vector] if isinstance(word_or_vector, str) else []
        return self._neighbours(self._as_vector(word_or_vector), own, k)

    def analogy(self, a: str, b: str, c: str, k: int = 1) -> list[tuple[str, float]]:
        """`a` is to `b` as `c` is to what? The words nearest to b - a + c, other than those."""
        units = unit_rows(np.array([self[a], self[b], self[c]]))
        return self._neighbours(units[1] - units[0] + units[2], [a, b, c], k)

    def _neighbours(self, vector: np.ndarray, given: list[str], k: int) -> list[tuple[str, float]]:
        integer(1).check("WordVectors", "k", k)
        scores, rows = self._nearest(vector[None], k + len(given))
        pairs = zip(map(self._words.__getitem__, rows[0].tolist()), scores[0].tolist(), strict=True)
        return [pair for pair in pairs if pair[0] not in given][:k]

    def _nearest(self, vectors: np.ndarray, k: int) -> SearchResult:
        return nearest_rows(vectors, self._matrix, self._scales, k)

    def _row(self, word: str) -> int:
        row = self._rows.get(word)
        if row is not None:
            return row
        if not isinstance(word, str):
            raise InputError(f"Look vectors up by word, not by {word!r}. For rows, use .matrix.")
        raise UnknownWordError(word, self._words)

    def _as_vector(self, query: Any) -> np.ndarray:
        if isinstance(query, str):
            return self[query]
        vector = np.asarray(query.toarray() if sparse.issparse(query) else query)
        width = self._matrix.shape[1]
        is_numeric = vector.dtype.kind in "biuf"
        if not (
            is_numeric and vector.shape in ((width,), (1, width)) and np.isfinite(vector).all()
        ):
            raise InputError(
                f"A query is one word or a vector of {width} finite numbers, not {query!r:.60}."
            )
        return vector.astype(np.float32).ravel()


def _own_matrix(matrix: Any) -> Any:
    if sparse.issparse(matrix):
        matrix = csr_type()(matrix, dtype=np.float32, copy=True)
        matrix.sum_duplicates()
        return _frozen(matrix)
    is_fixed = isinstance(matrix, np.ndarray) and not matrix.flags.writeable
    return _frozen(np.array(matrix, np.float32, copy=None if is_fixed else True, order="C"))


def _frozen(matrix: Any) -> Any:
    if not sparse.issparse(matrix):
        return read_only(np.asarray(matrix))
    matrix.has_canonical_format = True
    for name in ("data", "indices", "indptr"):
        setattr(matrix, name, read_only(getattr(matrix, name)))
    return matrix
