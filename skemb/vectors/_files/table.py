"""What every reader produces, and the parts that they share."""

import codecs
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from skemb._text.vocabulary import first_positions
from skemb.exceptions import VectorFileError
from skemb.vectors._files.limits import MAX_WORD_BYTES, long_word_error, most_bytes, require_room
from skemb.vectors._subwords import Subwords

_USERS_CALL = 5  # the stack level, from `WordList.table`


class Table(NamedTuple):
    words: Any
    matrix: Any
    counts: np.ndarray | None = None
    subwords: Subwords | None = None


class ReadOptions(NamedTuple):
    limit: int | None
    encoding: str
    errors: str
    n_jobs: int | None
    file_size: int  # 0 if unknown


class RowBuffer:
    """Grows as rows arrive. A header is believed only if the file's size bears it out."""

    def __init__(self, width: int, promised_rows: int, file_size: int) -> None:
        claim = f"The header promises {promised_rows:,} rows of {width:,} numbers"
        require_room(4 * promised_rows * width, claim)
        n_rows = promised_rows if promised_rows * width <= file_size else 0
        self._rows = np.empty((n_rows, width), np.float32)
        self.size = 0

    def spare(self, n_rows: int) -> np.ndarray:
        """Room for the next rows. Add those that were filled to `size`."""
        end, width = self.size + n_rows, self._rows.shape[1]
        if end > len(self._rows):
            require_room(4 * end * width, f"The file holds at least {end:,} rows")
            self._rows.resize((end + self.size // 16, width), refcheck=False)
        return self._rows[self.size : end]

    def finish(self) -> np.ndarray:
        self._rows.resize((self.size, self._rows.shape[1]), refcheck=False)
        return self._rows


def first_bad_row(rows: np.ndarray) -> int | None:
    """The first row that holds NaN or infinity."""
    if np.isfinite([rows.min(initial=0), rows.max(initial=0)]).all():
        return None
    return int(np.isfinite(rows).all(axis=1).argmin())


class WordList:
    """The words of a file as they arrive, each ending in `separator`.

    word2vec cuts long words at a byte limit, even inside a character. From `shortest_cut` bytes
    on, such an ending becomes U+FFFD.
    """

    def __init__(
        self, separator: bytes, width: int, options: ReadOptions, shortest_cut: int = 1
    ) -> None:
        self.words: list[str] = []
        self.distinct: set[str] = set()
        self._separator, self._width = separator, width
        self._options, self._shortest_cut = options, shortest_cut
        self._n_cut = self._n_bytes = 0

    def extend(self, data: bytes, n_bytes: int, place: Callable[[int], str] | None = None) -> None:
        """The words of `n_bytes` of the file. `place` says where the i-th of them stands."""
        place = place or (lambda i: f"in row {len(self.words) + i + 1:,}")
        if len(data) > MAX_WORD_BYTES:
            lengths = [*map(len, data.split(self._separator))]
            if max(lengths) > MAX_WORD_BYTES:
                raise long_word_error(place(lengths.index(max(lengths))))
        try:
            text = data.decode(self._options.encoding, self._options.errors)
            words = text.split(self._separator.decode())[:-1]
        except UnicodeError:
            words = self._decode_each(data.split(self._separator)[:-1], place)
        if len(words) != data.count(self._separator):
            raise self._encoding_error(data, place(0))  # it has swallowed or made a separator
        self.words += words
        self.distinct.update(words)
        self._n_bytes += n_bytes
        if self._n_bytes > most_bytes(len(self.distinct), self._width):
            raise VectorFileError(
                f"The file's first {self._n_bytes:,} bytes hold only {len(self.distinct):,} "
                "distinct words. So much blank space or repetition is past the limit: the file is "
                "damaged, or holds no word vectors."
            )

    def _decode_each(self, spellings: list[bytes], place: Callable[[int], str]) -> list[str]:
        words = []
        for i, raw in enumerate(spellings):
            decoder = codecs.getincrementaldecoder(self._options.encoding)(self._options.errors)
            try:
                word = decoder.decode(raw, final=len(raw) < self._shortest_cut)
            except UnicodeError:
                raise self._encoding_error(raw, place(i)) from None
            is_cut = bool(decoder.getstate()[0])
            words.append(word + "\ufffd" * is_cut)
            self._n_cut += is_cut
        return words

    def _encoding_error(self, raw: bytes, place: str) -> VectorFileError:
        return VectorFileError(
            f"The word {raw[:60]!r} {place} is not {self._options.encoding}. Pass the file's "
            "encoding, such as encoding='latin-1', or errors='replace'."
        )

    def table(
        self, matrix: np.ndarray, counts: np.ndarray | None = None, subwords: Subwords | None = None
    ) -> Table:
        """It keeps the first row of each word, in the matrix's own memory."""
        words = self.words
        if self._n_cut:
            message = f"{self._n_cut:,} words are cut inside a character, and now end in U+FFFD."
            warnings.warn(message, stacklevel=_USERS_CALL)
        if len(self.distinct) == len(words):
            return Table(words, matrix, counts, subwords)
        kept = np.sort(np.fromiter(first_positions(words).values(), np.int64))
        repeated = words[np.setdiff1d(np.arange(len(words)), kept)[0]]
        warnings.warn(
            f"{len(words) - len(kept):,} rows repeat an earlier word, such as {repeated!r:.60}. "
            "The first row of each word is kept.",
            stacklevel=_USERS_CALL,
        )
        for start in range(0, len(kept), 4096):
            matrix[start : min(start + 4096, len(kept))] = matrix[kept[start : start + 4096]]
        counts = None if counts is None else counts[kept]
        return Table([words[i] for i in kept.tolist()], matrix[: len(kept)], counts, subwords)
