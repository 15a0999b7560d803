"""Gather documents into batches of a size that stays in the cache."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from skemb.text.documents import (
    Document,
    Documents,
    as_document,
    bad_token_error,
    iterate_documents,
)
from skemb.text.scanner import RAW_TEXT

_BATCH_CHARACTERS = 1 << 18
_BATCH_TOKENS = _BATCH_CHARACTERS // 8
WHITESPACE = re.compile(r"\s")
SURE_SEPARATOR = re.compile(r"[\s\0-/、。，]")


class Batch(NamedTuple):
    texts: list[str]
    separators: dict[
        int, int
    ]  # for each text that is a list of tokens: the code point between them
    ends_document: bool  # False if the last text is a piece of a document that goes on


def batches(
    X: Documents, split: Callable[[Document, int], Document] | None, separator: re.Pattern[str]
) -> Iterator[Batch]:
    """Runs in the calling thread: users' iterators and tokenizers need not be thread-safe."""
    texts: list[str] = []
    separators: dict[int, int] = {}
    size = 0
    for row, document in enumerate(iterate_documents(X)):
        if split is not None or type(document) is not str or len(document) > _BATCH_CHARACTERS:
            whole = as_document(document, row)
            pieces = _pieces(whole if split is None else split(whole, row), row, separator)
            document, separators[len(texts)] = next(pieces)
            for following in pieces:
                yield Batch([*texts, document], separators, False)
                texts, size, document, separators = [], 0, following[0], {0: following[1]}
        texts.append(document)
        size += len(document) + 8
        if size >= _BATCH_CHARACTERS:
            yield Batch(texts, separators, True)
            texts, separators, size = [], {}, 0
    if texts:
        yield Batch(texts, separators, True)


def _pieces(document: Document, row: int, separator: re.Pattern[str]) -> Iterator[tuple[str, int]]:
    """A document cut between tokens, so that a huge one needs no huge buffers."""
    if isinstance(document, str):
        start = 0
        while cut := separator.search(document, start + _BATCH_CHARACTERS):
            yield document[start : cut.start()], RAW_TEXT
            start = cut.start()
        yield document[start:], RAW_TEXT
    elif len(document) <= _BATCH_TOKENS:
        yield _joined(document, row)
    else:
        for start in range(0, len(document), _BATCH_TOKENS):
            yield _joined(document[start : start + _BATCH_TOKENS], row)


def _joined(tokens: Sequence[Any], row: int) -> tuple[str, int]:
    """The tokens, with a character between them that none of them holds."""
    try:
        text = "\0".join(tokens)
    except TypeError:
        raise bad_token_error(tokens, row) from None
    if text.count("\0") < len(tokens):
        return text, 0
    used = set(map(ord, text))
    free = next(point for point in count() if point not in used)
    return chr(free).join(tokens), free
