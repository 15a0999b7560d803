"""From spellings to words: fold them, drop the stop words, and take the stems of the rest."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from operator import eq

import numpy as np

from skemb._text import utf8
from skemb._text.folding import FIRST_RULES, Folding
from skemb._text.languages import Stems, stop_list

StopList = str | tuple[str, ...] | None


class Normalizer:
    """Works on packed words, so that most never become strings of their own.

    With a `fallback`, a word that is not known as it is written is next looked up in that form.
    """

    def __init__(
        self, folding: Folding, fallback: Folding | None, stop_words: StopList, stemmer: str | None
    ) -> None:
        self.folding = folding
        self.fallback = fallback
        self.stop_words = _folded_stop_words(stop_words or (), fallback or folding)
        self._stems = None if stemmer is None else Stems(stemmer)

    def words(self, spellings: bytes) -> bytes:
        """One that is dropped becomes the empty word."""
        only_folds = not self.stop_words and self._stems is None
        return utf8.edited(spellings, self.folding.apply_to_words if only_folds else self._words)

    def fallbacks(self, words: bytes) -> bytes:
        return words if self.fallback is None else utf8.edited(words, self.fallback.apply)

    def forms(self, words: Sequence[str]) -> Sequence[str]:
        """What the text's spellings of some words become, unless they are stop words."""
        forms = folded(words, self.folding)
        return forms if self._stems is None else self._stems.of([*forms])

    def aliases(self, words: Sequence[str]) -> dict[str, int]:
        """For words from elsewhere: the position of each form that is not how its word is written.

        Of several words with one form the first wins, as the commonest.
        """
        aliases = dict[str, int]()
        forms = self.forms(words)
        for own in (forms, folded(forms, self.fallback) if self.fallback else words):
            if own is not words:
                for position, (word, form) in enumerate(zip(words, own, strict=True)):
                    if form != word:
                        aliases.setdefault(form, position)
        return aliases

    def look_up(
        self, words: Sequence[str], ids: Mapping[str, int], aliases: Mapping[str, int]
    ) -> np.ndarray:
        """The id of each word, or -1."""
        found: Iterable[int] = repeat(-1)
        for forms in [folded(words, self.fallback), words] if self.fallback else [words]:
            found = map(ids.get, forms, map(aliases.get, forms, found) if aliases else found)
        return np.fromiter(found, np.int32, len(words))

    def _words(self, text: str) -> str:
        text = self.folding.apply_to_words(text)
        words = text.split("\0")
        if stop_words := self.stop_words:
            forms = self.fallback.apply(text).split("\0") if self.fallback else words
            words = ["" if form in stop_words else w for w, form in zip(words, forms, strict=True)]
        return "\0".join(words if self._stems is None else self._stems.of(words))


def folded(words: Sequence[str], folding: Folding) -> Sequence[str]:
    """Gives back the very sequence that it got, if that needs no change."""
    if folding.is_turkish:
        forms = [*map(folding.apply, words)]
    else:  # ASCII has nothing but case to fold, and the others are folded in one call
        forms = [*map(str.lower, words)] if folding.lowercase else [*words]
        if others := [i for i, word in enumerate(words) if not word.isascii()]:
            packed = utf8.edited(utf8.pack([words[i] for i in others]), folding.apply)
            for i, form in zip(others, utf8.unpack(packed), strict=True):
                forms[i] = form
    return words if all(map(eq, forms, words)) else forms


@lru_cache(maxsize=32)
def _folded_stop_words(stop_words: str | tuple[str, ...], folding: Folding) -> frozenset[str]:
    """As `utf8.edited` shows words."""
    listed = [*(stop_list(stop_words) if isinstance(stop_words, str) else stop_words)]
    if not listed:
        return frozenset()
    if folding.rules != FIRST_RULES:
        listed += [word.strip() for word in listed]  # as lines of a file need
    return frozenset(folding.apply(utf8.escaped(utf8.pack(listed))).split("\0"))
