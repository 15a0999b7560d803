"""Words with their vectors: what every word model learns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse

from skemb._docs import with_shared_docs
from skemb._migrations import VERSION, VERSION_KEY, upgraded
from skemb._native.norms import unit_rows
from skemb._parameters import NONE, RULES, integer, is_integer, is_word, one_of
from skemb._text import utf8
from skemb._text.item_ids import Word, are_ids, as_text, odd_word
from skemb._text.vocabulary import ids_of
from skemb.exceptions import InputError, UnknownWordError
from skemb.results import SearchResult
from skemb.vectors._alignment import aligned
from skemb.vectors._candidates import Candidates
from skemb.vectors._files.loading import FORMATS, load
from skemb.vectors._files.saving import save, save_projector
from skemb.vectors._files.streams import Source
from skemb.vectors._files.table import ReadOptions
from skemb.vectors._subwords import Subwords
from skemb.vectors._table import WordTable, own_matrix

__all__ = ["WordVectors"]


class WordVectors:
    """An immutable table of words and their vectors.

    ``vectors["dog"]`` gives one vector, and ``vectors[["dog", "cat"]]`` a matrix. A word that is
    not listed as written is looked up in other cases and Unicode forms, so "Straße" finds
    "strasse". Failing that, it is built from subwords if any, or raises `UnknownWordError`.

    Parameters
    ----------
    words : sequence of str or of int
        Distinct words or item ids, one for each row.
    matrix : array-like or sparse matrix of shape (n_words, n_dimensions)
        The vectors. They are copied as float32, unless they are a read-only float32 memory map.
    counts : array-like of shape (n_words,) or None, default=None
        How often each word occurred.

    See Also
    --------
    CentroidDocEmbedder : Turns word vectors into document vectors.

    Examples
    --------
    >>> vectors = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
    >>> vectors["dog"]
    array([4., 3.], dtype=float32)
    >>> [(word, round(score, 2)) for word, score in vectors.most_similar("cat")]
    [('dog', 0.8), ('car', 0.0)]
    """

    def __init__(self, words: Iterable[Word], matrix: Any, *, counts: Any = None) -> None:
        if isinstance(words, str):
            raise InputError("words is a single string. Pass a list of words, one for each row.")
        words = tuple(words.tolist() if isinstance(words, np.ndarray) else words)
        matrix = own_matrix(matrix)
        counts = None if counts is None else np.array(counts, np.int64)
        if matrix.ndim != 2 or matrix.shape[0] != len(words) or 0 in matrix.shape:
            raise InputError(
                f"{len(words):,} words do not fit a matrix of shape {matrix.shape}. It needs one "
                "row for each word, and at least one row and one column."
            )
        texts: Sequence[Any] = words
        if not all(issubclass(kind, str) for kind in set(map(type, words))):
            if not are_ids(words):
                odd = odd_word(words)
                raise InputError(
                    f"The word {odd!r} is of type {type(odd).__name__}, not a string. Words are "
                    "all strings or all integers."
                )
            texts = [*map(as_text, words)]
        values = matrix.data if sparse.issparse(matrix) else matrix
        if values.size and not np.isfinite([values.min(), values.max()]).all():
            raise InputError("The matrix holds NaN or infinity. Drop those rows or fill them.")
        if counts is not None and counts.shape != (len(words),):
            raise InputError(f"counts has shape {counts.shape}. It needs one count for each word.")
        self._table = WordTable.of(texts, matrix, counts)
        if len(self._table.rows) < len(words):
            word, count = Counter(words).most_common(1)[0]
            raise InputError(f"The word {word!r} stands {count} times. Keep one row for each word.")

    @classmethod
    @with_shared_docs
    def load(
        cls,
        source: Source,
        format: str = "auto",
        *,
        limit: int | None = None,
        encoding: str = "utf-8",
        errors: str = "strict",
        mmap: bool = False,
        n_jobs: int | None = None,
    ) -> Self:
        """$load"""
        one_of("auto", *FORMATS, "fasttext").check("WordVectors.load", "format", format)
        (NONE | integer(1)).check("WordVectors.load", "limit", limit)
        RULES["n_jobs"].check("WordVectors.load", "n_jobs", n_jobs)
        vectors = cls.__new__(cls)
        options = ReadOptions(limit, encoding, errors, n_jobs, 0)
        vectors._table = WordTable.of(*load(source, format, options, mmap))
        return vectors

    @with_shared_docs
    def save(self, target: Source, format: str = "auto", *, n_jobs: int | None = None) -> None:
        """$save"""
        one_of("auto", *FORMATS).check("WordVectors.save", "format", format)
        RULES["n_jobs"].check("WordVectors.save", "n_jobs", n_jobs)
        save(target, self._table, format, n_jobs)

    @with_shared_docs
    def save_projector(self, vectors_path: Source, words_path: Source) -> None:
        """$save_projector"""
        save_projector(vectors_path, words_path, self._table)

    @property
    def counts(self) -> np.ndarray | None:
        """How often each word occurred, as an array of shape (n_words,), or None if unknown."""
        return self._table.counts

    @property
    def words(self) -> tuple[Any, ...]:
        """The words or item ids, in the order of the rows."""
        return self._table.given_words

    @property
    def matrix(self) -> Any:
        """The vectors: a read-only array or CSR matrix of shape (n_words, n_dimensions)."""
        return self._table.matrix

    def __len__(self) -> int:
        return len(self._table.words)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return self._table.row_of(word) >= 0

    def __getitem__(self, words: Word | Iterable[Word]) -> Any:
        """One word's vector as an array, or the rows of several words as a matrix."""
        if not isinstance(words, str) and isinstance(words, Iterable):
            return self._several(list(words))
        matrix = self._table.matrix
        row = self._table.row_of(words)
        if row < 0:
            return self._built([words])[0]
        return matrix[row] if isinstance(matrix, np.ndarray) else matrix[[row]].toarray()[0]

    def __repr__(self) -> str:
        return f"WordVectors({len(self):,} words, {self._table.matrix.shape[1]:,} dimensions)"

    def __getstate__(self) -> dict[str, Any]:
        table = self._table
        return {
            VERSION_KEY: VERSION,
            "words": utf8.pack(table.words),
            "matrix": table.matrix,
            "counts": table.counts,
            "subwords": None if table.subwords is None else table.subwords.state(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = upgraded(state, "WordVectors")
        subwords = None if state["subwords"] is None else Subwords.restore(state["subwords"])
        words = utf8.unpack(state["words"])
        self._table = WordTable.of(words, state["matrix"], state["counts"], subwords)

    def __sklearn_clone__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def similarity(self, a: Word, b: Word) -> float:
        """Return the cosine between two words' vectors, or 0 if either vector is zero.

        Parameters
        ----------
        a, b : str or int
            The two words.
        """
        first, second = self[a].astype(np.float64), self[b].astype(np.float64)
        lengths = (first @ first * (second @ second)) ** 0.5
        return float(first @ second / lengths) if lengths else 0.0

    @with_shared_docs
    def most_similar(
        self,
        word_or_vector: Any = None,
        k: int = 10,
        *,
        positive: Any = (),
        negative: Any = (),
        method: Literal["add", "mul"] = "add",
        max_words: int | None = None,
        among: Iterable[Word] | None = None,
    ) -> list[tuple[Any, float]]:
        """Find the words that are nearest to a word, a vector or a combination of them.

        Parameters
        ----------
        $similar_to
        $method
        $candidates

        $returns_words
        """
        integer(1).check("most_similar", "k", k)
        one_of("add", "mul").check("most_similar", "method", method)
        near, far = ([side] if is_word(side) else [*side] for side in (positive, negative))
        near = near if word_or_vector is None else [word_or_vector, *near]
        if not near + far:
            raise InputError("most_similar needs a word, a vector, or positive or negative words.")
        vectors = np.array([self._as_vector(query) for query in near + far])
        given = {*map(self._table.row_of, near + far)} - {-1}
        candidates = Candidates.of(self._table, max_words, among)
        found = candidates.answers(vectors, len(near), method == "mul", k + len(given))
        words = self.words
        hits = zip(found.indices[0].tolist(), found.scores[0].tolist(), strict=True)
        return [(words[row], score) for row, score in hits if row not in given][:k]

    @with_shared_docs
    def analogy(
        self,
        a: Word,
        b: Word,
        c: Word,
        k: int = 1,
        *,
        method: Literal["add", "mul"] = "add",
        max_words: int | None = None,
        among: Iterable[Word] | None = None,
    ) -> list[tuple[Any, float]]:
        """Answer "`a` is to `b` as `c` is to what?" with the words nearest to b - a + c.

        Parameters
        ----------
        $analogy
        $method
        $candidates

        $returns_words
        """
        return self.most_similar(
            k=k, positive=[b, c], negative=[a], method=method, max_words=max_words, among=among
        )

    @with_shared_docs
    def search(
        self,
        words_or_vectors: Any,
        k: int = 10,
        *,
        max_words: int | None = None,
        among: Iterable[Word] | None = None,
    ) -> SearchResult:
        """Find the nearest words for many queries at once.

        Parameters
        ----------
        $neighbours
        $candidates

        $returns_neighbours
        """
        integer(1).check("search", "k", k)
        if is_word(words_or_vectors):
            raise InputError(
                "search takes a list of words or vectors. For one word, use most_similar."
            )
        queries = list(words_or_vectors)
        own = np.array([*map(self._table.row_of, queries)], np.int64)
        return Candidates.of(self._table, max_words, among).neighbours(
            map(self._as_vector, queries), own, k
        )

    @with_shared_docs
    def aligned_to(self, other: WordVectors, *, anchors: Any = None) -> WordVectors:
        """Rotate these vectors into another model's space, so that the two can be compared.

        $alignment

        Examples
        --------
        >>> old = WordVectors(["cat", "car"], [[1, 0], [0, 1]])
        >>> new = WordVectors(["cat", "car", "van"], [[0, 1], [-1, 0], [-2, 0]])
        >>> new.aligned_to(old)["van"].round().tolist()
        [0.0, 2.0]
        """
        if not isinstance(other, WordVectors):
            raise InputError(f"Pass WordVectors, such as model.word_vectors_, not {other!r:.60}.")
        return vectors_over(aligned(self._table, other._table, anchors))

    def odd_one_out(self, words: Sequence[Word]) -> Word:
        """Return the word that lies farthest from the mean of the words' unit vectors.

        Parameters
        ----------
        words : list of str or of int
            At least three words.
        """
        if isinstance(words, str) or len(words) < 3:
            raise InputError("odd_one_out needs a list of at least three words.")
        units = unit_rows(np.array([self[word] for word in words]))
        return list(words)[int((units @ units.mean(axis=0)).argmin())]

    def _several(self, words: list[Any]) -> Any:
        rows = ids_of(words, self._table.rows)
        for i in np.flatnonzero(rows < 0).tolist():
            rows[i] = self._table.row_of(words[i])
        unknown = np.flatnonzero(rows < 0)
        matrix = self._table.matrix[rows]
        if len(unknown):
            matrix[unknown] = self._built([words[i] for i in unknown])
        return matrix

    def _built(self, words: list[Any]) -> np.ndarray:
        """Vectors for words outside the table."""
        for word in words:
            if is_integer(word) and any(map(is_integer, self.words)):
                raise UnknownWordError(word, self.words)
            if not isinstance(word, str):
                raise InputError(
                    f"Look vectors up by word, not by {word!r}. For rows, use .matrix."
                )
        if self._table.subwords is None:
            raise UnknownWordError(words[0], self.words)
        vectors, is_built = self._table.subwords.build(words)
        if not is_built.all():
            raise UnknownWordError(words[is_built.argmin()], self.words)
        return vectors

    def _as_vector(self, query: Any) -> np.ndarray:
        if is_word(query):
            return self[query]
        vector = np.asarray(query.toarray() if sparse.issparse(query) else query)
        width = self._table.matrix.shape[1]
        is_numeric = vector.dtype.kind in "biuf"
        if not (
            is_numeric and vector.shape in ((width,), (1, width)) and np.isfinite(vector).all()
        ):
            raise InputError(
                f"A query is one word or a vector of {width} finite numbers, not {query!r:.60}. "
                "To combine several, use positive=; to look each up, use search."
            )
        return vector.astype(np.float32).ravel()


def table_of(vectors: WordVectors) -> WordTable:
    """What the rest of the package may read of the vectors."""
    return vectors._table


def vectors_over(table: WordTable) -> WordVectors:
    vectors = WordVectors.__new__(WordVectors)
    vectors._table = table
    return vectors
