"""Gather documents into batches of a size that stays in the cache."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from skemb._native.jit import inlined
from skemb._text import item_ids
from skemb._text.documents import (
    Document,
    Documents,
    as_document,
    bad_token_error,
    iterate_documents,
)

# A text's *layout* is its length. For a list of tokens, the bits above hold 1 + the code point
# that stands between them.
_LENGTH_BITS = 40
LENGTH_MASK = (1 << _LENGTH_BITS) - 1
RAW_TEXT = -1

_BATCH_CHARACTERS = 1 << 18
_BATCH_TOKENS = _BATCH_CHARACTERS // 8
WHITESPACE = re.compile(r"\s")
SURE_SEPARATOR = re.compile(r'[\s\0!"(/;、。]|[,，](?!\d)')


@inlined
def separator_of(layout: int) -> int:
    """The code point between the tokens of a list, or `RAW_TEXT`."""
    return (layout >> _LENGTH_BITS) - 1


class TextBatch(NamedTuple):
    texts: list[str]
    layouts: list[int]
    ends_document: bool  # False if the last text is a piece of a document that goes on

    def arrays(self) -> tuple[bytes, np.ndarray, bool]:
        """The texts in UTF-32, each with a NUL after it, their layouts, and if they are ASCII."""
        text = "\0".join(self.texts) + "\0"
        utf32 = text.encode("utf-32", "surrogatepass")
        return utf32, np.array(self.layouts, np.int64), text.isascii()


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
        text = _joined_ids(tokens, row)
    free = 0
    if text.count("\0") >= len(tokens):
        used = set(map(ord, text))
        free = next(point for point in count() if point not in used)
        text = chr(free).join(tokens)
    return text, len(text) + ((free + 1) << _LENGTH_BITS)


def _joined_ids(tokens: Sequence[Any], row: int) -> str:
    kinds = set(map(type, tokens))
    if kinds == {int} or all(issubclass(kind, np.integer) for kind in kinds):
        return (f"{item_ids.MARK}%d\0" * len(tokens) % tuple(tokens))[:-1]
    if not item_ids.are_ids(tokens):
        remedy = "A document's tokens are all strings or all integers: convert it, or drop it."
        raise bad_token_error(tokens, row, remedy)
    return "\0".join(map(item_ids.as_text, tokens))
