"""The one way from documents to word ids.

Kernels split the text and number its spellings. Python then normalises each distinct spelling
once, which is far less work than normalising every document.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from skemb._native.caching import derived
from skemb._native.growing import GrowingArray
from skemb._parameters import Split, StopWords
from skemb._text import utf8
from skemb._text.batches import SURE_SEPARATOR, WHITESPACE
from skemb._text.characters import character_kinds, first_kinds, white_space_kinds
from skemb._text.compounds import Compounds, compounds_among
from skemb._text.corpus import Corpus
from skemb._text.documents import Document, Documents
from skemb._text.folding import FIRST_RULES, RULES, Folding
from skemb._text.item_ids import as_text
from skemb._text.normalizer import Normalizer, StopList
from skemb._text.numbering import Numbered, number_spellings
from skemb._text.sketch import CountSketch
from skemb._text.spellings import SpellingTable
from skemb._text.splitting import Splitting
from skemb._text.unspaced import COUNTS
from skemb._text.writing import encodings
from skemb.exceptions import InputError

RARE = ""  # stands for the words that `encode_all` has given up on; no token is empty
_GIVEN_UP = "\ufffe"  # the same, while the empty word still stands for the dropped ones


class TextParameters(Protocol):
    """Of an estimator that tokenises."""

    tokenizer: Split | None
    lowercase: Any
    strip_accents: bool
    stop_words: StopWords
    stemmer: str | None
    n_jobs: int | None


class Naming(NamedTuple):
    """The word that each numbered spelling stands for."""

    text: bytes  # the packed words, each followed by a NUL
    word_ids: np.ndarray | None  # -1 drops a spelling; None if each spelling is its own word

    @property
    def words(self) -> list[str]:
        return utf8.unpack(self.text)[:-1]

    def encode_in_place(self, numbered: Numbered) -> Corpus:
        """The corpus in the words. Spoils `numbered`."""
        if self.word_ids is None:
            return numbered.corpus
        return numbered.corpus.renumber_in_place(self.word_ids, self.text.count(0))


@dataclass(frozen=True)
class Tokenizer:
    """The text options of a fit, and what else decides its tokens."""

    split: Split | None = None
    lowercase: bool | str = True  # "auto" keeps the case, and falls back on lower case
    strip_accents: bool = False
    stop_words: StopList = None
    stemmer: str | None = None
    purpose: int = COUNTS
    marks_breaks: bool = False  # gives a token for punctuation
    keep_punctuation: bool = False  # splits at white space alone
    compounds: bytes = b""  # packed spellings that stay whole
    rules: int = RULES

    @classmethod
    def of(cls, parameters: TextParameters, purpose: int) -> Tokenizer:
        given = parameters.stop_words
        stop_words = given if isinstance(given, str | None) else tuple(sorted(map(as_text, given)))
        options = parameters.tokenizer, parameters.lowercase, parameters.strip_accents
        return cls(*options, stop_words, parameters.stemmer, purpose)

    @property
    def options(self) -> tuple[Any, ...]:
        """What the user chose."""
        return self.split, self.lowercase, self.strip_accents, self.stop_words, self.stemmer

    def keeping(self, spellings: Sequence[str], purpose: int) -> Tokenizer:
        """One that leaves these whole wherever the text holds them. The longest wins."""
        compounds = compounds_among(spellings, self.normalizer.folding)
        return replace(self, compounds=utf8.pack(compounds), purpose=purpose)

    @derived
    def normalizer(self) -> Normalizer:
        is_turkish = self.stemmer == "turkish"
        folding = Folding(bool(self.lowercase), bool(self.strip_accents), is_turkish, self.rules)
        if self.lowercase == "auto" and self.stemmer is None:  # a stemmer needs lower case
            return Normalizer(folding._replace(lowercase=False), folding, self.stop_words, None)
        return Normalizer(folding, None, self.stop_words, self.stemmer)

    @derived
    def splitting(self) -> Splitting:
        folding = self.normalizer.folding
        split = None if self.split is None else _UsersSplit(self.split, folding)
        kinds = first_kinds if self.rules == FIRST_RULES else character_kinds
        finds_words = self.rules != FIRST_RULES and not self.keep_punctuation
        return Splitting(
            split,
            separator=WHITESPACE if self.keep_punctuation else SURE_SEPARATOR,
            respells=finds_words,
            compounds=self._compounds() if finds_words and split is None else None,
            kinds=white_space_kinds() if self.keep_punctuation else kinds(),
            encodings=encodings(folding.lowercase and not folding.is_turkish),
            purpose=self.purpose,
            marks_breaks=self.marks_breaks,
        )

    def encode_all(
        self, X: Documents, n_jobs: int | None, min_count: int = 1
    ) -> tuple[list[str], Corpus]:
        """Every distinct word, in an order that depends on the threads, and the corpus in it.

        Where there are millions, most of those below `min_count` become the one word `RARE`, so
        that memory does not follow their number.
        """
        text, corpus = self.encode_packed(X, n_jobs, min_count)
        return utf8.unpack(text)[:-1], corpus

    def encode_packed(
        self, X: Documents, n_jobs: int | None, min_count: int = 1
    ) -> tuple[bytes, Corpus]:
        """The same with the words as `Naming.text`."""
        numbered = number_spellings(X, self.splitting, n_jobs)
        naming = self.name(numbered, min_count)
        return naming.text, naming.encode_in_place(numbered)

    def name(self, numbered: Numbered, min_count: int) -> Naming:
        """The middle step of `encode_all`, which can be taken again with another `min_count`."""
        sketch = self._sketch(numbered) if numbered.n_tables > 1 and min_count > 1 else None
        distinct = SpellingTable()
        new_ids = GrowingArray(np.int32)
        for table in range(numbered.n_tables):
            spellings = numbered.spellings(table)
            packed = self.normalizer.words(spellings)
            if numbered.n_tables == 1 and packed is spellings:  # and so they are still distinct
                return Naming(packed, None)
            if sketch is not None:
                packed = _with_rare_merged(packed, sketch, min_count)
            # The empty word comes first and gets the id -1, which drops it.
            new_ids.append(distinct.add_packed(b"\0" + packed)[1:-1] - 1)
        text = distinct.text.tobytes()
        if sketch is not None:
            text = text.replace(utf8.pack(["", _GIVEN_UP, ""]), utf8.pack(["", RARE, ""]))
        return Naming(text[1:], new_ids.view())

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FIELDS}

    def __reduce__(self) -> tuple[type, tuple]:
        """Dask's workers derive the tables for themselves."""
        return Tokenizer, tuple(self.state().values())

    def _compounds(self) -> Compounds | None:
        normalizer = self.normalizer
        folding = normalizer.fallback or normalizer.folding
        # A stop word of one letter, such as 在, is a token anyway, and must not cut 现在 apart.
        spellings = [
            word for word in compounds_among(normalizer.stop_words, folding) if len(word) > 1
        ]
        spellings += utf8.unpack(self.compounds) if self.compounds else []
        return Compounds.of(spellings, folding) if spellings else None

    def _sketch(self, numbered: Numbered) -> CountSketch:
        sketch = CountSketch(numbered.corpus.n_words)
        for table in range(numbered.n_tables):
            words = utf8.unpack(self.normalizer.words(numbered.spellings(table)))[:-1]
            sketch.add(words, numbered.counts(table))
        return sketch


_FIELDS = [field.name for field in fields(Tokenizer)]


def _with_rare_merged(packed: bytes, sketch: CountSketch, min_count: int) -> bytes:
    words = utf8.unpack(packed)
    may_stay = (sketch.upper_bounds(words) >= min(min_count, sketch.LIMIT)).tolist()
    pairs = zip(words, may_stay, strict=True)
    return utf8.pack([word if stays or not word else _GIVEN_UP for word, stays in pairs])


@dataclass(frozen=True)
class _UsersSplit:
    split: Split
    folding: Folding

    def __call__(self, document: Document, row: int) -> Document:
        if not isinstance(document, str):
            return document
        tokens = self.split(self.folding.apply(document))
        if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
            raise InputError(
                f"The tokenizer returned {tokens!r:.40} for row {row}. It must return a list of "
                "strings, as str.split does."
            )
        return list(tokens)
