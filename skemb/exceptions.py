"""The errors that skemb raises. An unfitted estimator raises scikit-learn's `NotFittedError`."""

import difflib
from collections.abc import Sequence
from typing import Any

__all__ = ["InputError", "NewerVersionError", "ShapeError", "UnknownWordError", "VectorFileError"]


class InputError(ValueError, TypeError):
    """A parameter or a document cannot be used, whether for its type or for its value."""


class ShapeError(ValueError):
    """The arrays of a model or of a sparse matrix do not fit each other."""


class VectorFileError(ValueError):
    """A file of vectors is damaged, or is not what it was taken for."""


class NewerVersionError(ValueError):
    """A pickle was made by a later release of skemb, whose state this release cannot read."""


class UnknownWordError(KeyError):
    """A word has no vector. The message suggests known words that are spelled like it."""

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
