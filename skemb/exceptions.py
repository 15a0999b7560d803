"""The errors that skemb raises. An unfitted estimator raises scikit-learn's `NotFittedError`."""

import difflib
from collections.abc import Sequence
from typing import Any

__all__ = ["InputError", "NewerVersionError", "ShapeError", "UnknownWordError", "VectorFileError"]


class InputError(ValueError, TypeError):
    """A parameter or a document has a type or a value that cannot be used.

    It is both a `ValueError` and a `TypeError`, so you can catch it as either.
    """


class ShapeError(ValueError):
    """The arrays inside a model or a sparse matrix do not fit together."""


class VectorFileError(ValueError):
    """A file of vectors is damaged, or is not in the expected format."""


class NewerVersionError(ValueError):
    """A pickle comes from a later release of skemb, and this release cannot read it."""


class UnknownWordError(KeyError):
    """A word has no vector. The message suggests known words with a similar spelling.

    Parameters
    ----------
    word : str or int
        The word that was looked up.
    known : sequence of str or of int, default=()
        The known words, from which the suggestions are taken.
    """

    def __init__(self, word: str | int, known: Sequence[str | int] = ()) -> None:
        super().__init__(word)
        self._known = known

    def __reduce__(self) -> tuple[Any, ...]:
        return KeyError, (str(self),)

    def __str__(self) -> str:
        # The search for near spellings waits until here, so that catching the error stays cheap.
        word = self.args[0]
        near: list[Any] = [known for known in self._known if str(known) == str(word)]  # 7 for "7"
        if isinstance(word, str):
            spellings = [known for known in self._known if isinstance(known, str)]
            near += difflib.get_close_matches(word.lower(), spellings)
        hint = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
        return f"{word!r} is not among the {len(self._known):,} known words.{hint}"
