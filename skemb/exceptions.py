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

    def __init__(self, word: str, known: Sequence[str] = ()) -> None:
        super().__init__(word)
        self._known = known

    def __reduce__(self) -> tuple[Any, ...]:
        return KeyError, (str(self),)

    def __str__(self) -> str:
        # The search for near spellings waits until here, so that catching the error stays cheap.
        word = self.args[0]
        recased = [form for form in (word.lower(), word.title()) if form in self._known]
        near = dict.fromkeys(recased + difflib.get_close_matches(word.lower(), self._known))
        hint = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
        return f"{word!r} is not among the {len(self._known):,} known words.{hint}"
