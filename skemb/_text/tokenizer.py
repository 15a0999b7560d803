"""The one way from documents to word ids.

Kernels split the text and number its spellings. Python then normalises each distinct spelling
once, which is far less work than normalising every document.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np

from skemb._native.growing import GrowingArray
from skemb._native.rows import count_values
from skemb._parameters import InputError, Split
from skemb._text.batches import SURE_SEPARATOR, WHITESPACE, Batch, batches
from skemb._text.corpus import Corpus
from skemb._text.documents import Document, Documents
from skemb._text.numbering import Numbered, number_spellings
from skemb._text.scanner import character_classes, encodings
from skemb._text.sketch import CountSketch

# Only these marks are accents. Others, such as the voicing mark of が, make a different letter.
_ACCENTS = re.compile("[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f]")
RARE = ""  # stands for the words that `encode_all` has given up on; no token is empty


class Tokenizer(NamedTuple):
    """The text options of an estimator."""

    split: Split | None = None
    lowercase: bool | str = True  # "auto" keeps the case, and `look_up` falls back on lower case
    strip_accents: bool = False
    stop_words: str | Collection[str] | None = None
    keep_punctuation: bool = False  # split at white space alone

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
        parts = normalized.split("\0")
        return parts if len(parts) == len(words) else [*map(self.normalize_text, words)]

    def look_up(
        self, words: list[str], vocabulary: Mapping[str, int], unknown: int = -1
    ) -> np.ndarray:
        """The id of each normalised word."""
        fallbacks: Iterable[int] = repeat(unknown)
        if self.lowercase == "auto":
            fallbacks = map(vocabulary.get, map(str.lower, words), fallbacks)
        return np.fromiter(map(vocabulary.get, words, fallbacks), np.int32, len(words))

    def encode_all(
        self, X: Documents, n_jobs: int | None, min_count: int = 1
    ) -> tuple[list[str], Corpus]:
        """Every distinct word, in an order that depends on the threads, and the corpus in it.

        Where there are millions, most of those below `min_count` become the one word `RARE`, so
        that memory does not follow their number.
        """
        numbered = number_spellings(self.batches(X), *self.characters(), n_jobs)
        if len(numbered.tables) == 2 and self.stop_words is None:
            spellings = numbered.spellings(1)
            if self.normalize(spellings) is spellings:  # and so they are still distinct
                return spellings, numbered.corpus
        index: dict[str, int] = {}
        sketch = self._sketch(numbered) if len(numbered.tables) > 2 and min_count > 1 else None

        def ids_of(words: list[str]) -> np.ndarray:
            if sketch is not None:
                may_stay = (sketch.upper_bounds(words) >= min(min_count, sketch.LIMIT)).tolist()
                words = [
                    word if stays else RARE for word, stays in zip(words, may_stay, strict=True)
                ]
            return np.array([index.setdefault(word, len(index)) for word in words], np.int32)

        new_ids = GrowingArray(np.int32)
        for table in range(1, len(numbered.tables)):
            new_ids.append(self._identify(numbered.spellings(table), ids_of))
        return list(index), numbered.corpus.renumbered(new_ids.view())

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

    def batches(self, X: Documents) -> Iterator[Batch]:
        split = None if self.split is None else self.apply_split
        return batches(X, split, WHITESPACE if self.keep_punctuation else SURE_SEPARATOR)

    def characters(self) -> tuple[np.ndarray, np.ndarray]:
        """The scanner's two tables."""
        return character_classes(self.keep_punctuation), encodings(self.lowers)

    def _identify(
        self, spellings: list[str], ids_of: Callable[[list[str]], np.ndarray]
    ) -> np.ndarray:
        """The id of each spelling's normal form, or -1 if that is a stop word or empty."""
        words, stop_set = self.normalize(spellings), self.stop_set()
        if not (stop_set or self.strip_accents):  # a token of accents alone becomes empty
            return ids_of(words)
        forms = map(str.lower, words) if self.lowercase == "auto" else words
        kept = [i for i, form in enumerate(forms) if form and form not in stop_set]
        ids = np.full(len(words), -1, np.int32)
        ids[kept] = ids_of([words[i] for i in kept])
        return ids

    def _sketch(self, numbered: Numbered) -> CountSketch:
        sketch = CountSketch(numbered.tables[-1][0])
        for table, (before, after) in enumerate(pairwise(numbered.tables), 1):
            spellings, first = numbered.spellings(table), before[0]
            counts = np.zeros(len(spellings), np.int64)
            ids = numbered.corpus.ids[before[2] : after[2]]
            for start in range(0, len(ids), 1 << 20):
                count_values(ids[start : start + (1 << 20)] - first, counts)
            sketch.add(self.normalize(spellings), counts)
        return sketch

    def stop_set(self) -> frozenset[str]:
        if self.stop_words is None:
            return frozenset()
        words = self.stop_words if isinstance(self.stop_words, str) else tuple(self.stop_words)
        return _normalized_stop_words(words, bool(self.lowercase), self.strip_accents)


@lru_cache(maxsize=32)
def _normalized_stop_words(
    words: str | tuple[str, ...], lowercase: bool, strip_accents: bool
) -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    listed = ENGLISH_STOP_WORDS if words == "english" else words
    return frozenset(Tokenizer(None, lowercase, strip_accents).normalize(listed))
