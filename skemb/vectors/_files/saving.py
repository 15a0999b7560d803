"""Choose a format by a file's name, and write the formats that other programs read."""

import io
import os
import re
from collections.abc import Callable
from functools import partial
from typing import IO, Any

import numpy as np
from scipy import sparse

from skemb._native.threads import run_jobs
from skemb._text.item_ids import printed
from skemb.exceptions import InputError
from skemb.vectors._files.binary import binary_rows
from skemb.vectors._files.dialects import PLAIN
from skemb.vectors._files.layouts import N_SAMPLED, lacks_words
from skemb.vectors._files.limits import MAX_WIDTH, MAX_WORD_BYTES, most_bytes
from skemb.vectors._files.loading import detected_layout
from skemb.vectors._files.native import write_native
from skemb.vectors._files.streams import Source
from skemb.vectors._files.targets import writing
from skemb.vectors._files.text import text_lines
from skemb.vectors._table import WordTable

_BLOCK_NUMBERS = 1 << 18
_UNFIT_FOR_ROWS = re.compile("[ \t\r\n\ud800-\udfff]|^\ufeff")
_UNFIT_FOR_LINES = re.compile("[\t\r\n\ud800-\udfff]|^\\s*$")
_ENDING = re.compile(r"\.(txt|vec|bin)(?:\.(?:gz|bz2|xz|zst))?\Z", re.IGNORECASE)
_MEANINGS = {"txt": "word2vec", "vec": "word2vec", "bin": "word2vec-binary"}


def save(target: Source, table: WordTable, format: str, n_jobs: int | None) -> None:
    format = _format_of(target, table) if format == "auto" else format
    if format == "skemb":
        with writing(target) as file:
            write_native(file, table)
        return
    words = printed(table.words)
    labels = _encoded(words, _UNFIT_FOR_ROWS, " ", format)
    header = b"" if format == "glove" else b"%d %d\n" % table.matrix.shape
    render = binary_rows if format == "word2vec-binary" else text_lines
    _require_within_limits(labels, table.matrix.shape[1], format)

    start = io.BytesIO()
    _write_rows(start, labels[:N_SAMPLED], table.matrix[:N_SAMPLED], render, 1)
    _require_recognisable(header, start.getvalue(), words, table.matrix.shape[1], format)
    with writing(target) as file:
        file.write(header)
        _write_rows(file, labels, table.matrix, render, n_jobs)


def save_projector(vectors_target: Source, words_target: Source, table: WordTable) -> None:
    lines = _encoded(printed(table.words), _UNFIT_FOR_LINES, "\n", "projector")
    if _place_of(vectors_target) == _place_of(words_target):
        raise InputError(f"Both files would go to {words_target!r}. Give each its own path.")
    with writing(vectors_target) as vectors_file:
        render = partial(text_lines, separator=b"\t")
        _write_rows(vectors_file, [b""] * len(lines), table.matrix, render, None)
        vectors_file.flush()  # a full disk must show before the words take their old file's place
        with writing(words_target) as words_file:
            words_file.write(b"".join(lines))


def _place_of(target: Source) -> object:
    return os.path.realpath(target) if isinstance(target, str | os.PathLike) else target


def _format_of(target: Source, table: WordTable) -> str:
    name = target if isinstance(target, str | os.PathLike) else getattr(target, "name", None)
    ending = isinstance(name, str | os.PathLike) and _ENDING.search(os.fsdecode(name))
    if not ending:
        return "skemb"
    format = _MEANINGS[ending[1].lower()]
    if table.subwords is not None:
        raise InputError(
            f"To other programs a name that ends in {ending[0]} means the {format} format, which "
            f"would lose these vectors' subwords. Nothing was written. Pass format={format!r} for "
            "the words alone, or format='skemb' to keep everything."
        )
    return format


def _refusal(format: str, what: str, remedy: str) -> InputError:
    return InputError(
        f"The {format} format cannot hold {what}, so nothing was written. {remedy}format='skemb' "
        "holds any vectors."
    )


def _encoded(words: Any, unfit: re.Pattern[str], ending: str, format: str) -> list[bytes]:
    if (word := next(filter(unfit.search, words), None)) is not None:
        raise _refusal(format, f"the word {word!r:.60}", "Replace its white space, say by '_'. ")
    return [(word + ending).encode() for word in words]


def _require_within_limits(labels: list[bytes], width: int, format: str) -> None:
    if width > MAX_WIDTH:
        raise _refusal(format, f"more than {MAX_WIDTH:,} dimensions", "")
    lengths = np.fromiter(map(len, labels), np.int64, len(labels)) - 1
    if lengths.max() > MAX_WORD_BYTES:
        raise _refusal(format, f"a word of more than {MAX_WORD_BYTES:,} bytes", "")
    if (lengths.cumsum() > most_bytes(np.arange(len(labels)), 0)).any():
        raise _refusal(format, "so many very long words", "")


def _require_recognisable(header: bytes, rows: bytes, words: Any, width: int, format: str) -> None:
    """These formats have no signature, so some words or numbers make them look like another."""
    found = detected_layout(header + rows)
    expected = width, format == "word2vec-binary", PLAIN, header
    if found is None or (found.width, found.is_binary, found.dialect, found.header) != expected:
        first = "first rows" if header else f"first word {words[0]!r:.60}"
        raise _refusal(format, f"these vectors, whose {first} would pass for another format", "")
    if not header and lacks_words(words, len(words), has_decimals=True):
        raise _refusal(format, "words that are all numbers", "format='word2vec' can, and ")


def _write_rows(
    file: IO[bytes],
    labels: list[bytes],
    matrix: Any,
    render: Callable[[list[bytes], np.ndarray], Any],
    n_jobs: int | None,
) -> None:
    step = max(1, _BLOCK_NUMBERS // matrix.shape[1])

    def render_block(start: int) -> Any:
        rows = matrix[start : start + step]
        return memoryview(
            render(labels[start : start + step], rows.toarray() if sparse.issparse(rows) else rows)
        )

    run_jobs(render_block, range(0, len(labels), step), n_jobs, file.write)
