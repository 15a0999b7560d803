"""Gather documents into batches of a size that stays in the cache."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from skemb._text.documents import (
    Document,
    Documents,
    as_document,
    bad_token_error,
    iterate_documents,
)
from skemb._text.scanner import LENGTH_BITS

_BATCH_CHARACTERS = 1 << 18
_BATCH_TOKENS = _BATCH_CHARACTERS // 8
WHITESPACE = re.compile(r"\s")
SURE_SEPARATOR = re.compile(r"[\s\0-/、。，]")


class TextBatch(NamedTuple):
    texts: list[str]
    layouts: list[int]  # of each text, as the scanner defines them
    ends_document: bool  # False if the last text is a piece of a document that goes on

    def arrays(self) -> tuple[bytes, np.ndarray]:
        """What `find_tokens` takes."""
        text = "\0".join(self.texts) + "\0"
        return text.encode("utf-32", "surrogatepass"), np.array(self.layouts, np.int64)


def batches(
    X: Documents, split: Callable[[Document, int], Document] | None, separator: re.Pattern[str]
) -> Iterator[TextBatch]:
    """Runs in the calling thread: users' iterators and tokenizers need not be thread-safe."""
    texts: list[str] = []
    layouts: list[int] = []
    size = 0
    for row, document in enumerate(iterate_documents(X)):
        if split is not None:
            document = split(as_document(document, row), row)
        if type(document) is str and len(document) <= _BATCH_CHARACTERS:
            text = document
            layout = len(document)
        elif type(document) is list and len(document) <= _BATCH_TOKENS:
            text, layout = _joined(document, row)
        else:
            pieces = _pieces(as_document(document, row), row, separator)
            text, layout = next(pieces)
            for following in pieces:
                yield TextBatch([*texts, text], [*layouts, layout], False)
                texts = []
                layouts = []
                size = 0
                text, layout = following
        texts.append(text)
        layouts.append(layout)
        size += len(text) + 8
        if size >= _BATCH_CHARACTERS:
            yield TextBatch(texts, layouts, True)
            texts = []
            layouts = []
            size = 0
    if texts:
        yield TextBatch(texts, layouts, True)


def _pieces(document: Document, row: int, separator: re.Pattern[str]) -> Iterator[tuple[str, int]]:
    """A document cut between tokens, so that a huge one needs no huge buffers."""
    if isinstance(document, str):
        start = 0
        while cut := separator.search(document, start + _BATCH_CHARACTERS):
            yield document[start : cut.start()], cut.start() - start
            start = cut.start()
        yield document[start:], len(document) - start
    else:
        for start in range(0, len(document) or 1, _BATCH_TOKENS):
            yield _joined(document[start : start + _BATCH_TOKENS], row)


def _joined(tokens: Sequence[Any], row: int) -> tuple[str, int]:
    """The tokens, with a character between them that none of them holds."""
    try:
        text = "\0".join(tokens)
    except TypeError:
        raise bad_token_error(tokens, row) from None
    free = 0
    if text.count("\0") >= len(tokens):
        used = set(map(ord, text))
        free = next(point for point in count() if point not in used)
        text = chr(free).join(tokens)
    return text, len(text) + ((free + 1) << LENGTH_BITS)
