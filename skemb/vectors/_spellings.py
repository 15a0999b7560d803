"""Find the words of vectors from elsewhere, however they and the text are spelled."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from skemb._native.caching import derived
from skemb._text.folding import Folding
from skemb._text.lexicon import Lexicon
from skemb._text.normalizer import Normalizer, folded
from skemb._text.tokenizer import Tokenizer

_HAS_LETTER = re.compile(r"\w").search


def keeping_words(tokenizer: Tokenizer, words: Sequence[str], purpose: int) -> Tokenizer:
    """One that leaves the words of vectors whole. Their "," and "--" stay punctuation."""
    return tokenizer.keeping([w for w in words if w.isalnum() or _HAS_LETTER(w)], purpose)


@dataclass(frozen=True, eq=False)
class Reader:
    """How text is read in the words of some vectors."""

    tokenizer: Tokenizer
    words: Sequence[str]
    aliases: Mapping[str, int]  # the rows of further forms

    @derived
    def lexicon(self) -> Lexicon:
        return Lexicon(self.tokenizer, self.words, aliases=self.aliases)


class OtherSpellings:
    """For a word that is not listed as it is written: another encoding, and then another case."""

    def __init__(self, words: Sequence[str], rows: Mapping[str, int]) -> None:
        self._foldings = [Folding(), Folding(lowercase=True)]
        self._rows = rows
        self._aliases = Normalizer(Folding(), Folding(lowercase=True), None, None).aliases(words)
        # Where any word has an accent, one without it is another word.
        if folded(words, Folding(strip_accents=True)) is words:
            self._foldings += [Folding(lowercase, True) for lowercase in (False, True)]

    def row_of(self, word: str) -> int:
        """-1 if there is none."""
        for folding in self._foldings:
            form = folding.apply(word)
            if (row := self._rows.get(form, self._aliases.get(form))) is not None:
                return row
        return -1
