"""What every reader produces, and the parts that they share."""

import codecs
import warnings
from typing import Any, NamedTuple

import numpy as np

from skemb._text.vocabulary import first_positions
from skemb.exceptions import VectorFileError
from skemb.vectors._subwords import Subwords

MAX_WIDTH = 1 << 20
CHUNK_BYTES = 1 << 21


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
        self._rows = np.empty(
            (promised_rows if promised_rows * width <= file_size else 0, width), np.float32
        )
        self.size = 0

    def spare(self, n_rows: int) -> np.ndarray:
        """Room for the next rows. Add those that were filled to `size`."""
        if self.size + n_rows > len(self._rows):
            self._rows.resize(
                (self.size + self.size // 16 + n_rows, self._rows.shape[1]), refcheck=False
            )
        return self._rows[self.size : self.size + n_rows]

    def finish(self) -> np.ndarray:
        self._rows.resize((self.size, self._rows.shape[1]), refcheck=False)
        return self._rows


def first_bad_row(rows: np.ndarray) -> int | None:
    """The first row that holds NaN or infinity."""
    if np.isfinite([rows.min(initial=0), rows.max(initial=0)]).all():
        return None
    return int(np.isfinite(rows).all(axis=1).argmin())


def decode_words(
    data: bytes, separator: bytes, options: ReadOptions, shortest_cut: int = 1
) -> list[str]:
    """Words that each end in `separator`.

    word2vec cuts long words at a byte limit, even inside a character. From `shortest_cut` bytes
    on, such an ending becomes U+FFFD.
    """
    try:
        return data.decode(options.encoding, options.errors).split(separator.decode())[:-1]
    except UnicodeDecodeError:
        pass
    words = list[str]()
    n_cut = 0
    for raw in data.split(separator)[:-1]:
        decoder = codecs.getincrementaldecoder(options.encoding)()
        try:
            word = decoder.decode(raw, final=len(raw) < shortest_cut)
        except UnicodeDecodeError:
            raise VectorFileError(
                f"The word {raw!r:.60} in row {len(words) + 1:,} is not {options.encoding}. Pass "
                "the file's encoding, such as encoding='latin-1', or errors='replace'."
            ) from None
        is_cut = bool(decoder.getstate()[0])
        words.append(word + "\ufffd" * is_cut)
        n_cut += is_cut
    warnings.warn(
        f"{n_cut:,} words are cut inside a character, and now end in U+FFFD.", stacklevel=5
    )
    return words


def without_repeats(table: Table) -> Table:
    """Keep the first row of each word, in the matrix's own memory."""
    words, matrix, counts, subwords = table
    if len(set(words)) == len(words):
        return table
    kept = np.sort(np.fromiter(first_positions(words).values(), np.int64))
    repeated = words[np.setdiff1d(np.arange(len(words)), kept)[0]]
    warnings.warn(
        f"{len(words) - len(kept):,} rows repeat an earlier word, such as {repeated!r}. The first "
        "row of each word is kept.",
        stacklevel=4,
    )
    for start in range(0, len(kept), 4096):
        matrix[start : min(start + 4096, len(kept))] = matrix[kept[start : start + 4096]]
    counts = None if counts is None else counts[kept]
    return Table([words[i] for i in kept.tolist()], matrix[: len(kept)], counts, subwords)
