"""Integers as words. Inside the package an id is a marked string, so that 7 is not "7"."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import filterfalse
from typing import Any

from skemb._parameters import is_integer

Word = str | int  # as users see it

MARK = "\ufdd0"  # Unicode keeps it for such use
_ID = re.compile(rf"{MARK}(-?[0-9]+)")
_SEVERAL_IDS = re.compile(r"-?\d+([^\d\0]+\d+)+")


def are_ids(words: Iterable[Any]) -> bool:
    """Among ids a string is a mistake, unless it is a phrase of them, such as "1_2"."""
    others = filterfalse(is_integer, words)
    return all(isinstance(word, str) and _SEVERAL_IDS.fullmatch(word) for word in others)


def odd_word(words: Iterable[Any]) -> Any:
    """The one to blame where they are not all strings: an id only if nothing is worse."""
    others = [word for word in words if not isinstance(word, str)]
    return next(filterfalse(is_integer, others), others[0])


def as_text(word: Any) -> Any:
    """An id as the string that stands for it. Anything else stays as it is."""
    return f"{MARK}{int(word)}" if is_integer(word) else word


def as_given(word: str) -> Word:
    """The inverse of `as_text`. An n-gram or a phrase of ids is a string, such as "1 2"."""
    return int(found[1]) if (found := _ID.fullmatch(word)) else _ID.sub(r"\1", word)


def all_as_given(words: Sequence[str]) -> Sequence[Word]:
    """The very sequence, unless it holds ids."""
    return [*map(as_given, words)] if MARK in "".join(words) else words


def keys_as_given[Value](values: Mapping[str, Value]) -> dict[Word, Value]:
    return dict(zip(all_as_given([*values]), values.values(), strict=True))


def keys_as_text[Value](values: Mapping[Any, Value]) -> Mapping[str, Value]:
    """The inverse of `keys_as_given`."""
    has_ids = int in set(map(type, values))
    return {as_text(word): value for word, value in values.items()} if has_ids else values


def printed(words: Iterable[str]) -> list[str]:
    """For what must be strings, such as the names of columns."""
    words = list(words)
    return [_ID.sub(r"\1", word) for word in words] if MARK in "".join(words) else words
