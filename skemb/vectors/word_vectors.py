"""Words with their vectors: what every word model learns."""

import difflib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse

from skemb._native.jit import read_only
from skemb._native.rows import csr_type
from skemb._parameters import NONE, RULES, InputError, integer, one_of
from skemb._text import utf8
from skemb._text.lexicon import Lexicon
from skemb._text.tokenizer import Tokenizer
from skemb._text.vocabulary import positions
from skemb.vectors._analogies import best_answers
from skemb.vectors._cosine import inverse_norms, nearest_rows, unit_rows
from skemb.vectors._files.loading import FORMATS, load
from skemb.vectors._files.saving import save, save_projector
from skemb.vectors._files.streams import Source
from skemb.vectors._files.table import Options, Table
from skemb.vectors._subwords import Subwords
from skemb.vectors._top_k import SearchResult

_SEARCHED_AT_ONCE = 1024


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
    counts : array-like of shape (n_words,), optional
        How often each word occurred.

    Examples
    --------
    >>> vectors = WordVectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
    >>> vectors["dog"]
    array([4., 3.], dtype=float32)
    >>> [(word, round(score, 2)) for word, score in vectors.most_similar("cat")]
    [('dog', 0.8), ('car', 0.0)]
    """

    _subwords: Subwords | None = None
    _last_lexicon: Lexicon | None = None

    def __init__(self, words: Iterable[str], matrix: Any, *, counts: Any = None) -> None:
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
        self._counts = None if counts is None else read_only(np.array(counts, np.int64))
        if self._counts is not None and self._counts.shape != (len(self),):
            raise InputError(
                f"counts has shape {self._counts.shape}. It needs one count for each word."
            )

    @classmethod
    def _assemble(
        cls, words: Sequence[str], matrix: Any, counts: Any, subwords: Subwords | None = None
    ) -> Self:
        """From parts that are known to be sound, without a copy or a pass over them."""
        vectors = cls.__new__(cls)
        vectors._words, vectors._matrix, vectors._subwords = tuple(words), _frozen(matrix), subwords
        vectors._counts = None if counts is None else read_only(np.asarray(counts))
        return vectors

    @classmethod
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
        """Read vectors from a file, which may be compressed with gzip, bzip2 or xz.

        Parameters
        ----------
        source : path or open binary file
        format : {"auto", "skemb", "word2vec", "word2vec-binary", "glove", "fasttext"}
            "auto" goes by the contents. A fastText .vec file is "word2vec", and "fasttext" is
            its .bin with subwords. Quantised .ftz files are not supported.
        limit : int or None, default=None
            Read only this many of the first rows.
        encoding, errors : str, default="utf-8" and "strict"
            Of the words, as for ``bytes.decode``.
        mmap : bool, default=False
            Map a file in skemb's own format, rather than read it and verify its numbers.
        n_jobs : int or None, default=None
            Threads for parsing text.

        Raises
        ------
        ValueError
            If the file is damaged, with the line or the offset.
        """
        one_of("auto", *FORMATS, "fasttext").check("WordVectors.load", "format", format)
        (NONE | integer(1)).check("WordVectors.load", "limit", limit)
        RULES["n_jobs"].check("WordVectors.load", "n_jobs", n_jobs)
        return cls._assemble(
            *load(source, format, Options(limit, encoding, errors, n_jobs, 0), mmap)
        )

    def save(self, target: Source, format: str = "skemb", *, n_jobs: int | None = None) -> None:
        """Write the vectors. An old file is replaced only once the new one is whole.

        Parameters
        ----------
        target : path or open binary file
            A name that ends in .gz, .bz2 or .xz is compressed.
        format : {"skemb", "word2vec", "word2vec-binary", "glove"}, default="skemb"
            Only skemb's own format keeps subwords, counts, sparseness and words with spaces.
        n_jobs : int or None, default=None
            Threads for writing text.
        """
        one_of(*FORMATS).check("WordVectors.save", "format", format)
        RULES["n_jobs"].check("WordVectors.save", "n_jobs", n_jobs)
        save(target, self._table(), format, n_jobs)

    def save_projector(self, vectors_path: Source, words_path: Source) -> None:
        """Write the two TSV files that TensorFlow's Embedding Projector loads."""
        save_projector(vectors_path, words_path, self._table())

    def _table(self) -> Table:
        return Table(self._words, self._matrix, self._counts, self._subwords)

    @property
    def counts(self) -> np.ndarray | None:
        """How often each word occurred in training, if that is known."""
        return self._counts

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
        return positions(self._words)

    def _lexicon(self, tokenizer: Tokenizer) -> Lexicon:
        """The last one is kept, since a grid search shares pretrained vectors among its clones."""
        lexicon = self._last_lexicon and self._last_lexicon.adapted(tokenizer)
        self._last_lexicon = lexicon = lexicon or Lexicon(tokenizer, self._words)
        return lexicon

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
            return self._several(list(words))
        row = self._rows.get(words)
        if row is None:
            return self._built([words])[0]
        if isinstance(self._matrix, np.ndarray):
            return self._matrix[row]
        return self._matrix[[row]].toarray()[0]

    def __repr__(self) -> str:
        return f"WordVectors({len(self):,} words, {self._matrix.shape[1]:,} dimensions)"

    def __getstate__(self) -> dict[str, Any]:
        subwords = None if self._subwords is None else self._subwords.state()
        return {
            "words": utf8.pack(self._words),
            "matrix": self._matrix,
            "counts": self._counts,
            "subwords": subwords,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._words, self._matrix = tuple(utf8.unpack(state["words"])), _frozen(state["matrix"])
        self._counts = None if state["counts"] is None else read_only(state["counts"])
        self._subwords = None if state["subwords"] is None else Subwords(*state["subwords"])

    def __sklearn_clone__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def similarity(self, a: str, b: str) -> float:
        """The cosine between two words, or 0 if either vector is zero."""
        first, second = self[a].astype(np.float64), self[b].astype(np.float64)
        lengths = (first @ first * (second @ second)) ** 0.5
        return float(first @ second / lengths) if lengths else 0.0

    def most_similar(
        self,
        word_or_vector: Any = None,
        k: int = 10,
        *,
        positive: Any = (),
        negative: Any = (),
        method: Literal["add", "mul"] = "add",
    ) -> list[tuple[str, float]]:
        """The `k` nearest words and their scores, best first. Given words are left out.

        Parameters
        ----------
        word_or_vector : str or array-like, optional
        k : int, default=10
        positive, negative : lists of words or vectors
            Further things to be near to, and to be far from.
        method : {"add", "mul"}, default="add"
            The cosine with the signed sum of the unit vectors (3CosAdd), or the product of the
            positive cosines over that of the negative ones, each moved into 0..1 (3CosMul).
        """
        integer(1).check("most_similar", "k", k)
        one_of("add", "mul").check("most_similar", "method", method)
        near, far = ([side] if isinstance(side, str) else [*side] for side in (positive, negative))
        near = near if word_or_vector is None else [word_or_vector, *near]
        if not near + far:
            raise InputError("most_similar needs a word, a vector, or positive or negative words.")
        vectors = np.array([self._as_vector(query) for query in near + far])
        given = {query for query in near + far if isinstance(query, str)}
        candidates = self._matrix, self._scales, k + len(given)
        if method == "mul":
            found = best_answers(
                vectors, np.arange(len(vectors))[None], len(near), True, *candidates
            )
        else:
            units = unit_rows(vectors)
            found = nearest_rows(
                (units[: len(near)].sum(axis=0) - units[len(near) :].sum(axis=0))[None], *candidates
            )
        words = map(self._words.__getitem__, found.indices[0].tolist())
        return [
            pair
            for pair in zip(words, found.scores[0].tolist(), strict=True)
            if pair[0] not in given
        ][:k]

    def analogy(
        self, a: str, b: str, c: str, k: int = 1, *, method: Literal["add", "mul"] = "add"
    ) -> list[tuple[str, float]]:
        """`a` is to `b` as `c` is to what? The words nearest to b - a + c, other than those."""
        return self.most_similar(k=k, positive=[b, c], negative=[a], method=method)

    def search(self, words_or_vectors: Any, k: int = 10) -> SearchResult:
        """`most_similar` for many queries at once.

        Returns
        -------
        scores, indices : ndarray of shape (n_queries, k)
            `indices` are positions in `words`. A word is not its own neighbour.
        """
        integer(1).check("search", "k", k)
        if isinstance(words_or_vectors, str):
            raise InputError(
                "search takes a list of words or vectors. For one word, use most_similar."
            )
        queries = list(words_or_vectors)
        own = np.array(
            [self._rows.get(q, -1) if isinstance(q, str) else -1 for q in queries], np.int64
        )
        heaps = []
        for start in range(0, len(queries) or 1, _SEARCHED_AT_ONCE):
            vectors = np.array(
                [*map(self._as_vector, queries[start : start + _SEARCHED_AT_ONCE])], np.float32
            )
            heaps.append(nearest_rows(vectors, self._matrix, self._scales, k + 1))
        scores, rows = map(np.concatenate, zip(*heaps, strict=True))
        n_others = min(k, len(self) - (own >= 0).any())
        others = np.argsort(rows == own[:, None], axis=1, kind="stable")[:, :n_others]
        return SearchResult(
            np.take_along_axis(scores, others, 1), np.take_along_axis(rows, others, 1)
        )

    def odd_one_out(self, words: Sequence[str]) -> str:
        """The word that lies farthest from the mean of their unit vectors."""
        if isinstance(words, str) or len(words) < 3:
            raise InputError("odd_one_out needs a list of at least three words.")
        units = unit_rows(np.array([self[word] for word in words]))
        return list(words)[int((units @ units.mean(axis=0)).argmin())]

    def _several(self, words: list[str]) -> Any:
        rows = np.fromiter(map(self._rows.get, words, repeat(-1)), np.int64, len(words))
        unknown, matrix = np.flatnonzero(rows < 0), self._matrix[rows]
        if len(unknown):
            matrix[unknown] = self._built([words[i] for i in unknown])
        return matrix

    def _built(self, words: list[str]) -> np.ndarray:
        """Vectors for words outside the table."""
        for word in words:
            if not isinstance(word, str):
                raise InputError(
                    f"Look vectors up by word, not by {word!r}. For rows, use .matrix."
                )
        if self._subwords is None:
            raise UnknownWordError(words[0], self._words)
        vectors, is_built = self._subwords.build(words)
        if not is_built.all():
            raise UnknownWordError(words[is_built.argmin()], self._words)
        return vectors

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
                f"A query is one word or a vector of {width} finite numbers, not {query!r:.60}. "
                "To combine several, use positive=; to look each up, use search."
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
