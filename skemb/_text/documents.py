"""Accept documents in the forms that users bring, and refuse what is not text."""

import os
from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from skemb._text.item_ids import odd_word
from skemb._text.partitions import is_spread, stream
from skemb.exceptions import InputError

Document = str | list[str] | tuple[str, ...]
Documents = Iterable[Any]

_TABLE_BLOCK = 4096  # rows of a table that exist as Python strings at a time
_WHAT_TO_PASS = "Pass a list or a column of documents, each a string or a list of tokens"
_HOW_TO_READ = 'To read a file with a document on each line, pass open(path, encoding="utf-8").'


def iterate_documents(X: Documents) -> Iterator[Any]:
    """The rows of `X`, read once. Pass each one that is not a string through `as_document`."""
    if type(X) is list:
        return iter(X)
    if is_spread(X):
        return chain.from_iterable(map(iterate_documents, stream(X)))
    if hasattr(X, "__array__") and not isinstance(X, str | bytes):
        return _table_rows(X)
    if isinstance(X, str):
        raise InputError(
            f"X is a single string. {_WHAT_TO_PASS}: [text] for one document. {_HOW_TO_READ}"
        )
    if isinstance(X, os.PathLike):
        raise InputError(f"X is a path. {_WHAT_TO_PASS}. {_HOW_TO_READ}")
    if isinstance(X, bytes | bytearray):
        raise InputError(f"X is bytes. {_WHAT_TO_PASS}: [data.decode()] for one document.")
    if isinstance(X, Mapping):
        raise InputError(f"X is a mapping. {_WHAT_TO_PASS}, such as list(X.values()).")
    if isinstance(X, set | frozenset):
        raise InputError(f"X is a set, whose rows have no order. {_WHAT_TO_PASS}: sorted(X).")
    if sparse.issparse(X):
        raise InputError(f"X is a sparse matrix, not text. {_WHAT_TO_PASS}.")
    try:
        return iter(X)
    except TypeError:
        raise InputError(f"X is of type {type(X).__name__}. {_WHAT_TO_PASS}.") from None


def checked_documents(X: Documents) -> Iterator[Document]:
    return (as_document(value, row) for row, value in enumerate(iterate_documents(X)))


def _table_rows(table: Any) -> Iterator[Any]:
    shape = table.shape if hasattr(table, "shape") else (len(table),)
    if len(shape) not in (1, 2) or shape[1:] not in ((), (1,)):
        raise InputError(
            f"X has shape {shape}, not one column of text. {_WHAT_TO_PASS}, such as df['text']. "
            "If its rows are sequences of item ids, pass X.tolist()."
        )
    if shape[0] <= _TABLE_BLOCK:
        return iter(_cells(table))
    rows = getattr(table, "iloc", table)
    blocks = (rows[i : i + _TABLE_BLOCK] for i in range(0, shape[0], _TABLE_BLOCK))
    return chain.from_iterable(map(_cells, blocks))


def _cells(column: Any) -> list[Any]:
    if hasattr(type(column), "to_list"):  # pandas and polars, whose arrays are slow to make
        return column.to_list()
    if hasattr(column, "itercolumns"):  # an Arrow table
        column = column.column(0)
    if getattr(type(column), "to_pylist", None) and column.null_count:
        return column.to_pylist()  # as an array, a dictionary's null would be another row's text
    return np.asanyarray(column).ravel().tolist()  # which leaves a mask in place


def as_document(value: Any, row: int) -> Document:
    if isinstance(value, (str, list, tuple)):
        return value
    if isinstance(value, np.ndarray) and value.ndim == 1:
        return value.tolist()
    if is_missing(value):
        raise InputError(
            f'Row {row} is missing ({value!r}). Drop such rows, or use .fillna("") to make them '
            "empty documents."
        )
    if isinstance(value, bytes | bytearray):
        raise InputError(
            f"Row {row} is bytes, not a string. Decode it, or open the file in text mode."
        )
    if isinstance(value, os.PathLike):
        raise InputError(
            f"Row {row} is a path, not text. {_WHAT_TO_PASS}. To read each file as a document, "
            'pass (path.read_text(encoding="utf-8") for path in paths).'
        )
    if isinstance(value, Iterable) and not isinstance(value, Mapping | Set):
        return list(value)
    raise InputError(f"Row {row} is of type {type(value).__name__}, not text. {_WHAT_TO_PASS}.")


def is_missing(value: Any) -> bool:
    is_nan = isinstance(value, float | np.floating) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def whole_text(document: Document, row: int) -> str:
    try:
        return document if isinstance(document, str) else " ".join(document)
    except TypeError:
        remedy = "Characters are read from strings alone: convert it with str(), or drop it."
        raise bad_token_error(document, row, remedy) from None


def bad_token_error(tokens: Iterable[Any], row: int, remedy: str) -> InputError:
    token = odd_word(tokens)
    return InputError(
        f"Row {row} holds the token {token!r:.40} of type {type(token).__name__}. {remedy}"
    )
