"""Write the formats that other programs read."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import IO, Any

import numpy as np
from scipy import sparse

from skemb._native.threads import run_jobs
from skemb._text.item_ids import printed
from skemb.exceptions import InputError
from skemb.vectors._files.binary import binary_rows
from skemb.vectors._files.native import write_native
from skemb.vectors._files.streams import Source, replacing
from skemb.vectors._files.text import text_lines
from skemb.vectors._table import WordTable

_BLOCK_NUMBERS = 1 << 18
_UNFIT_FOR_ROWS = re.compile("[ \t\r\n\ud800-\udfff]|^\ufeff|^$")
_UNFIT_FOR_LINES = re.compile("[\t\r\n\ud800-\udfff]|^\\s*$")


def save(target: Source, table: WordTable, format: str, n_jobs: int | None) -> None:
    if format == "skemb":
        with replacing(target) as file:
            write_native(file, table)
        return
    labels = _encoded(table.words, _UNFIT_FOR_ROWS, " ", format)
    with replacing(target) as file:
        if format != "glove":
            file.write(b"%d %d\n" % table.matrix.shape)
        is_binary = format == "word2vec-binary"
        _write_rows(
            file,
            labels,
            table.matrix,
            binary_rows if is_binary else text_lines,
            n_jobs,
        )


def save_projector(vectors_target: Source, words_target: Source, table: WordTable) -> None:
    lines = _encoded(table.words, _UNFIT_FOR_LINES, "\n", "projector")
    with replacing(vectors_target) as vectors_file, replacing(words_target) as words_file:
        words_file.write(b"".join(lines))
        _write_rows(
            vectors_file,
            [b""] * len(lines),
            table.matrix,
            partial(text_lines, separator=b"\t"),
            None,
        )


def _encoded(words: Sequence[str], unfit: re.Pattern[str], ending: str, format: str) -> list[bytes]:
    if (word := next(filter(unfit.search, words), None)) is not None:
        raise InputError(
            f"The {format} format cannot hold the word {word!r}, so nothing was written. Replace "
            "its white space, say by '_', or save in skemb's own format."
        )
    return [(word + ending).encode() for word in printed(words)]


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
