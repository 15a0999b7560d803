"""The one way from documents to word ids.

Kernels split the text and number its spellings. Python then normalises each distinct spelling
once, which is far less work than normalising every document.
"""

import re
import threading
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from skemb._native.threads import run_jobs
from skemb._parameters import InputError, Split
from skemb.text import utf8
from skemb.text.corpus import Corpus, CorpusWriter
from skemb.text.documents import (
    Document,
    Documents,
    as_document,
    bad_token_error,
    iterate_documents,
)
from skemb.text.scanner import PRESPLIT, character_classes, find_tokens, whitespace_classes
from skemb.text.spellings import PADDING, SpellingTable

_BATCH_BYTES = 1 << 19
_BATCH_TOKENS = _BATCH_BYTES // 8
_MAX_SPELLINGS = 1 << 20  # the table is only a cache, so it starts again rather than grow
_PRESPLIT = bytes([PRESPLIT])
_WHITESPACE = re.compile(r"\s")
_SURE_SEPARATOR = re.compile(r"[\s\0-/、。，]")
# Only these marks are accents. Others, such as the voicing mark of が, make a different letter.
_ACCENTS = re.compile("[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f]")
_compose = partial(unicodedata.normalize, "NFC")

WordIds = Callable[[list[str]], Iterable[int]]  # a negative id drops the word


class _Batch(NamedTuple):
    texts: list[bytes]
    ends_document: bool  # False if the last text is a piece of a document that goes on


class Tokenizer(NamedTuple):
    """The text options of an estimator."""

    split: Split | None = None
    lowercase: bool | str = True  # "auto" keeps the case, and `look_up` falls back on lower case
    strip_accents: bool = False
    stop_words: str | Collection[str] | None = None
    keep_punctuation: bool = False  # split at white space alone

    def normalize(self, texts: Iterable[str]) -> list[str]:
        if self.lowercase and self.lowercase != "auto":
            texts = map(str.lower, texts)
        if self.strip_accents:
            texts = (_ACCENTS.sub("", unicodedata.normalize("NFD", text)) for text in texts)
        return list(map(_compose, texts))

    def look_up(self, words: list[str], vocabulary: Mapping[str, int]) -> Iterable[int]:
        """The id of each normalised word, or -1."""
        find = vocabulary.get
        if self.lowercase == "auto":
            return map(find, words, map(find, map(str.lower, words), repeat(-1)))
        return map(find, words, repeat(-1))

    def _stop_set(self) -> frozenset[str]:
        if self.stop_words is None:
            return frozenset()
        words = self.stop_words if isinstance(self.stop_words, str) else tuple(self.stop_words)
        return _normalized_stop_words(words, bool(self.lowercase), self.strip_accents)

    def encode(self, X: Documents, word_ids: WordIds, n_jobs: int | None) -> Corpus:
        """Read `X` once. `word_ids` gets each new batch of normalised words, one call at a time."""
        encoders: dict[int, _Encoder] = {}
        classes = whitespace_classes() if self.keep_punctuation else character_classes()
        writer, lock, stop_set = CorpusWriter(), threading.Lock(), self._stop_set()

        def spelling_ids(spellings: list[str]) -> np.ndarray:
            words = self.normalize(spellings)
            ids = np.full(len(words), -1, np.int32)
            kept: Any = slice(None)
            if stop_set or self.strip_accents:  # a token of accents alone has become empty
                forms = map(str.lower, words) if self.lowercase == "auto" else words
                kept = [i for i, form in enumerate(forms) if form and form not in stop_set]
                words = [words[i] for i in kept]
            with lock:
                ids[kept] = np.fromiter(word_ids(words), np.int32, len(words))
            return ids

        def work(batch: _Batch) -> tuple[Corpus, bool]:
            encoder = encoders.get(threading.get_ident())
            if encoder is None or encoder.table.size > _MAX_SPELLINGS:
                encoder = encoders[threading.get_ident()] = _Encoder(classes, spelling_ids)
            return encoder.encode(batch.texts), batch.ends_document

        run_jobs(work, self._batches(X), n_jobs, lambda result: writer.append(*result))
        return writer.finish()

    def encode_known(
        self, X: Documents, vocabulary: Mapping[str, int], n_jobs: int | None
    ) -> Corpus:
        """Encode with a fitted vocabulary, and drop every other word."""
        return self.encode(X, lambda words: self.look_up(words, vocabulary), n_jobs)

    def encode_all(self, X: Documents, n_jobs: int | None) -> tuple[list[str], Corpus]:
        """Every distinct word, in an order that depends on the threads, and the corpus in it."""
        index: dict[str, int] = {}
        add = index.setdefault
        corpus = self.encode(X, lambda words: [add(word, len(index)) for word in words], n_jobs)
        return list(index), corpus

    def _batches(self, X: Documents) -> Iterator[_Batch]:
        """Runs in the calling thread: users' iterators and tokenizers need not be thread-safe."""
        texts: list[bytes] = []
        size, built_in = 0, self.split is None
        separator = _WHITESPACE if self.keep_punctuation else _SURE_SEPARATOR
        for row, document in enumerate(iterate_documents(X)):
            if built_in and type(document) is str and len(document) <= _BATCH_BYTES:
                text = document.encode("utf-8", "surrogatepass")
            else:
                pieces = _pieces(self.apply_split(as_document(document, row), row), row, separator)
                text = next(pieces)
                for following in pieces:
                    yield _Batch([*texts, text], False)
                    texts, size, text = [], 0, following
            texts.append(text)
            size += len(text) + 8
            if size >= _BATCH_BYTES:
                yield _Batch(texts, True)
                texts, size = [], 0
        if texts:
            yield _Batch(texts, True)

    def apply_split(self, document: Document, row: int) -> Document:
        """Run the user's tokenizer, if there is one and the document needs it."""
        if self.split is None or not isinstance(document, str):
            return document
        tokens = self.split(self.normalize([document])[0])
        if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
            raise InputError(
                f"The tokenizer returned {tokens!r:.40} for row {row}. It must return a list of "
                "strings, as str.split does."
            )
        return list(tokens)


@lru_cache(maxsize=32)
def _normalized_stop_words(
    words: str | tuple[str, ...], lowercase: bool, strip_accents: bool
) -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    listed = ENGLISH_STOP_WORDS if words == "english" else words
    return frozenset(Tokenizer(None, lowercase, strip_accents).normalize(listed))


def _pieces(document: Document, row: int, separator: re.Pattern[str]) -> Iterator[bytes]:
    """A document as bytes, cut between tokens so that a huge one needs no huge buffers."""
    if isinstance(document, str):
        start = 0
        while cut := separator.search(document, start + _BATCH_BYTES):
            yield utf8.encode(document[start : cut.start()])
            start = cut.start()
        yield utf8.encode(document[start:])
        return
    for start in range(0, len(document) or 1, _BATCH_TOKENS):
        tokens = (
            document[start : start + _BATCH_TOKENS] if len(document) > _BATCH_TOKENS else document
        )
        try:
            yield _PRESPLIT + utf8.pack(tokens)
        except TypeError:
            raise bad_token_error(tokens, row) from None


class _Encoder:
    """One thread's spellings, with the word id of each."""

    def __init__(
        self, classes: np.ndarray, spelling_ids: Callable[[list[str]], np.ndarray]
    ) -> None:
        self.table = SpellingTable()
        self._classes, self._spelling_ids = classes, spelling_ids
        self._ids = bytearray()

    def encode(self, texts: list[bytes]) -> Corpus:
        data = np.frombuffer(b"\0".join([*texts, bytes(PADDING)]), np.uint8)
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        edges, offsets = find_tokens(data, lengths, self._classes)
        numbers, spellings = self.table.add(data, edges)
        self._ids += self._spelling_ids(spellings).data
        return Corpus(numbers, offsets).renumbered(np.frombuffer(self._ids, np.int32))
