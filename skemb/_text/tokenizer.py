"""The one way from documents to word ids.

Kernels split the text and number its spellings. Python then normalises each distinct spelling
once, which is far less work than normalising every document.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import repeat
from typing import Any, NamedTuple, Protocol

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from skemb._native.growing import GrowingArray
from skemb._parameters import Options, Split, StopWords
from skemb._text.batches import SURE_SEPARATOR, WHITESPACE, TextBatch, batches
from skemb._text.corpus import Corpus
from skemb._text.documents import Document, Documents
from skemb._text.numbering import Numbered, number_spellings
from skemb._text.scanner import character_classes, encodings
from skemb._text.sketch import CountSketch
from skemb.exceptions import InputError

# Only these marks are accents. Others, such as the voicing mark of が, make a different letter.
_ACCENTS = re.compile("[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f]")
_STOP_LISTS = Options("stop_words", {"english": ENGLISH_STOP_WORDS})
RARE = ""  # stands for the words that `encode_all` has given up on; no token is empty


class TextParameters(Protocol):
    """Of an estimator that tokenises."""

    tokenizer: Split | None
    lowercase: Any
    strip_accents: bool
    stop_words: StopWords
    n_jobs: int | None


class Tokenizer(NamedTuple):
    """The text options of a fit."""

    split: Split | None = None
    lowercase: bool | str = True  # "auto" keeps the case, and falls back on lower case
    strip_accents: bool = False
    stop_words: str | tuple[str, ...] | None = None
    keep_punctuation: bool = False  # split at white space alone

    @classmethod
    def of(cls, parameters: TextParameters) -> "Tokenizer":
        given = parameters.stop_words
        stop_words = given if isinstance(given, str | None) else tuple(sorted(given))
        return cls(parameters.tokenizer, parameters.lowercase, parameters.strip_accents, stop_words)

    @property
    def lowers(self) -> bool:
        return bool(self.lowercase) and self.lowercase != "auto"

    def normalize_text(self, text: str) -> str:
        if self.lowers:
            text = text.lower()
        if self.strip_accents and not text.isascii():
            text = _ACCENTS.sub("", unicodedata.normalize("NFD", text))
        return unicodedata.normalize("NFC", text)

    def normalize(self, words: Iterable[str]) -> list[str]:
        """Gives back the very list that it got, if that needs no change."""
        words = words if isinstance(words, list) else list(words)
        joined = "\0".join(words)
        normalized = self.normalize_text(joined)
        if normalized == joined:
            return words
        forms = normalized.split("\0")
        return forms if len(forms) == len(words) else [*map(self.normalize_text, words)]

    def fallback(self, normal: str) -> str:
        """The form under which a word is looked up next, and is compared with `dropped`."""
        return normal.lower() if self.lowercase == "auto" else normal

    def dropped(self) -> frozenset[str]:
        """The stop words in their normal form, and the "" that a token of accents alone becomes."""
        return _dropped(self.stop_words or (), bool(self.lowercase), self.strip_accents)

    def look_up(self, words: list[str], vocabulary: Mapping[str, int]) -> np.ndarray:
        """The id of each normalised word, or -1."""
        fallbacks: Iterable[int] = repeat(-1)
        if self.lowercase == "auto":
            fallbacks = map(vocabulary.get, map(self.fallback, words), fallbacks)
        return np.fromiter(map(vocabulary.get, words, fallbacks), np.int32, len(words))

    def encode_all(
        self, X: Documents, n_jobs: int | None, min_count: int = 1
    ) -> tuple[list[str], Corpus]:
        """Every distinct word, in an order that depends on the threads, and the corpus in it.

        Where there are millions, most of those below `min_count` become the one word `RARE`, so
        that memory does not follow their number.
        """
        numbered = number_spellings(self.batches(X), *self.characters(), n_jobs)
        if numbered.n_tables == 1 and not self.stop_words:
            spellings = numbered.spellings(0)
            if self.normalize(spellings) is spellings:  # and so they are still distinct
                return spellings, numbered.corpus
        index: dict[str, int] = {}
        sketch = self._sketch(numbered) if numbered.n_tables > 1 and min_count > 1 else None

        def ids_of(words: list[str]) -> np.ndarray:
            if sketch is not None:
                may_stay = (sketch.upper_bounds(words) >= min(min_count, sketch.LIMIT)).tolist()
                words = [
                    word if stays else RARE for word, stays in zip(words, may_stay, strict=True)
                ]
            return np.array([index.setdefault(word, len(index)) for word in words], np.int32)

        new_ids = GrowingArray(np.int32)
        for table in range(numbered.n_tables):
            new_ids.append(self._identify(numbered.spellings(table), ids_of))
        return list(index), numbered.corpus.renumber_in_place(new_ids.view(), len(index))

    def apply_split(self, document: Document, row: int) -> Document:
        """Run the user's tokenizer, if there is one and the document needs it."""
        if self.split is None or not isinstance(document, str):
            return document
        tokens = self.split(self.normalize_text(document))
        if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
            raise InputError(
                f"The tokenizer returned {tokens!r:.40} for row {row}. It must return a list of "
                "strings, as str.split does."
            )
        return list(tokens)

    def batches(self, X: Documents) -> Iterator[TextBatch]:
        split = None if self.split is None else self.apply_split
        return batches(X, split, WHITESPACE if self.keep_punctuation else SURE_SEPARATOR)

    def characters(self) -> tuple[np.ndarray, np.ndarray]:
        """The scanner's two tables."""
        return character_classes(self.keep_punctuation), encodings(self.lowers)

    def _identify(
        self, spellings: list[str], ids_of: Callable[[list[str]], np.ndarray]
    ) -> np.ndarray:
        """The id of each spelling's normal form, or -1 if that is a stop word or empty."""
        words = self.normalize(spellings)
        if not (self.stop_words or self.strip_accents):
            return ids_of(words)
        dropped = self.dropped()
        kept = [i for i, form in enumerate(map(self.fallback, words)) if form not in dropped]
        ids = np.full(len(words), -1, np.int32)
        ids[kept] = ids_of([words[i] for i in kept])
        return ids

    def _sketch(self, numbered: Numbered) -> CountSketch:
        sketch = CountSketch(numbered.corpus.n_words)
        for table in range(numbered.n_tables):
            sketch.add(self.normalize(numbered.spellings(table)), numbered.counts(table))
        return sketch


@lru_cache(maxsize=32)
def _dropped(
    stop_words: str | tuple[str, ...], lowercase: bool, strip_accents: bool
) -> frozenset[str]:
    listed = _STOP_LISTS[stop_words] if isinstance(stop_words, str) else stop_words
    return frozenset(["", *Tokenizer(None, lowercase, strip_accents).normalize(listed)])
