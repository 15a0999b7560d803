"""From documents to counts of their word or character n-grams."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, islice
from typing import Any, NamedTuple, Protocol

import numpy as np

from skemb._native.rows import Rows
from skemb._native.threads import run_jobs
from skemb._parameters import Options
from skemb._text import utf8
from skemb._text.alphabet import alphabetized_text
from skemb._text.corpus import Corpus, CorpusWriter, IdLists
from skemb._text.documents import Documents, checked_documents, whole_text
from skemb._text.folding import FIRST_RULES
from skemb._text.item_ids import printed
from skemb._text.lexicon import Lexicon
from skemb._text.normalizer import folded
from skemb._text.term_weights import count_terms
from skemb._text.tokenizer import TextParameters, Tokenizer
from skemb._text.unspaced import COUNTS, KNOWN_WORDS
from skemb._text.vocabulary import positions, require_tokens
from skemb.counts._terms import Terms
from skemb.exceptions import InputError

_WHITESPACE_RUN = re.compile(r"\s\s+")
_READS_WORDS = Options("analyzer", {"word": True, "char": False, "char_wb": False})
_N_CODE_POINTS = 0x110000
_BLOCK_TERMS = 1 << 17
_TERMS_PER_WORD = 4  # roughly, for each length of character n-gram


class AnalyzerParameters(TextParameters, Protocol):
    ngram_range: tuple[int, int]
    analyzer: Any


class Reading(NamedTuple):
    """Documents as symbols. Inside words, each distinct word is spelled out only once."""

    documents: Corpus
    spellings: Corpus | None = None

    @property
    def symbols(self) -> Corpus:
        return self.documents if self.spellings is None else self.spellings

    def with_symbols(self, symbols: Corpus) -> Reading:
        return Reading(symbols) if self.spellings is None else Reading(self.documents, symbols)


class Analyzer(NamedTuple):
    tokenizer: Tokenizer
    kind: str
    shortest: int
    longest: int

    @classmethod
    def of(cls, parameters: AnalyzerParameters) -> Analyzer:
        for name in ("stop_words", "stemmer"):
            if parameters.analyzer == "char" and getattr(parameters, name) is not None:
                raise InputError(f"analyzer='char' sees no words. Use 'char_wb', or {name}=None.")
        tokenizer = Tokenizer.of(parameters, COUNTS)
        if parameters.analyzer != "word":
            tokenizer = replace(tokenizer, keep_punctuation=True)
        shortest, longest = parameters.ngram_range
        return cls(tokenizer, parameters.analyzer, int(shortest), int(longest))

    def state(self) -> dict[str, Any]:
        return {"tokenizer": self.tokenizer.state(), "analyzer": self[1:]}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Analyzer:
        return cls(Tokenizer(**state["tokenizer"]), *state["analyzer"])

    @property
    def joiner(self) -> str:
        return " " if _READS_WORDS[self.kind] else ""

    def discover(
        self, X: Documents, n_jobs: int | None, may_be_empty: bool, min_count: int
    ) -> tuple[Terms, Reading]:
        """Every n-gram of the documents up to the longest, in alphabetical columns."""
        if _READS_WORDS[self.kind]:
            symbols, documents = _sort_words(*self.tokenizer.encode_packed(X, n_jobs, min_count))
            reading = Reading(documents)
        else:
            reading = self._read_characters(X, n_jobs)
            symbols, characters = _sort_characters(reading.symbols)
            reading = reading.with_symbols(characters)
        if not may_be_empty:
            require_tokens(reading.documents.n_documents, len(reading.documents.ids))
        return Terms.discover(symbols, reading.symbols, self.longest, self.joiner, n_jobs), reading

    def lexicon(self, terms: Terms) -> Lexicon | None:
        """Unknown symbols stay in their place as 0, so that no n-gram bridges them."""
        if not _READS_WORDS[self.kind]:
            return None
        return Lexicon(self.tokenizer, terms.symbols(), unknown=0)

    def count_known(
        self,
        X: Documents,
        terms: Terms,
        lexicon: Lexicon | None,
        n_jobs: int | None,
        collect: Callable[[Rows], object],
    ) -> None:
        """`count_blocks` for documents that are still to be read."""
        if lexicon is not None:
            lexicon.stream(X, lambda block: count_terms(self._find(terms, block)), n_jobs, collect)
            return
        reading = self._read_characters(X, n_jobs)
        points, offsets, _ = reading.symbols
        ids = terms.character_ids.take(points, out=points, mode="clip")
        reading = reading.with_symbols(Corpus(ids, offsets, terms.n_symbols))
        self.count_blocks(reading, terms, n_jobs, collect)

    def count_blocks(
        self,
        reading: Reading,
        terms: Terms,
        n_jobs: int | None,
        collect: Callable[[Rows], object],
    ) -> None:
        """Hand the documents' term counts to `collect`, block by block."""
        find: Callable[[Corpus], Corpus] = partial(self._find, terms)
        terms_per_token = self.longest - self.shortest + 1
        if reading.spellings is not None:
            writer = CorpusWriter(terms.n_columns)
            run_jobs(find, reading.spellings.blocks(), n_jobs, writer.append)
            find = partial(Corpus.expanded, lists=IdLists(*writer.finish()))
            terms_per_token *= _TERMS_PER_WORD
        blocks = reading.documents.blocks(_BLOCK_TERMS // terms_per_token)
        run_jobs(lambda block: count_terms(find(block)), blocks, n_jobs, collect)

    def _find(self, terms: Terms, corpus: Corpus) -> Corpus:
        return terms.find(corpus, self.shortest, self.longest, self.kind == "char_wb")

    def keeping(self, names: Sequence[str]) -> Analyzer:
        """One whose tokenizer leaves the words of the given terms whole."""
        if not _READS_WORDS[self.kind]:
            return self
        spellings = [word for name in names for word in self._parts(name.strip())]
        return self._replace(tokenizer=self.tokenizer.keeping(spellings, KNOWN_WORDS))

    def fixed_terms(self, names: Sequence[str]) -> Terms:
        """The given terms, in their order."""
        return self._terms(self._columns_of_sequences(names), len(names))

    def found_terms(self, names: Sequence[str]) -> Terms:
        """The same for terms that it has read from a text, and that need no normalising."""
        return self._terms(self._columns_as_written(names), len(names))

    def _terms(self, columns_of: dict[tuple[str, ...], int], n_columns: int) -> Terms:
        sequences, columns = [*columns_of], [*columns_of.values()]
        symbols = sorted({"", *(symbol for sequence in sequences for symbol in sequence)})
        ids = positions(symbols)
        corpus = Corpus(
            np.array([ids[symbol] for sequence in sequences for symbol in sequence], np.int32),
            np.cumsum([0, *map(len, sequences)]),
            len(symbols),
        )
        terms = Terms.discover(utf8.pack(symbols), corpus, self.longest, self.joiner, n_jobs=1)
        whole = terms.find(corpus, self.longest + 1, self.longest, whole_if_shorter=True)
        new_columns = np.full(terms.n_columns, -1)
        new_columns[whole.ids] = np.array(columns)[whole.lengths > 0]
        return terms.with_columns(new_columns, n_columns)

    def _parts(self, name: str) -> list[str]:
        """A term with more words than the longest n-gram is one spelling."""
        words = name.split(" ")
        return words if len(words) <= self.longest else [name]

    def _columns_as_written(self, names: Sequence[str]) -> dict[tuple[str, ...], int]:
        return {own: i for i, name in enumerate(names) for own in self._sequences(name)}

    def _columns_of_sequences(self, names: Sequence[str]) -> dict[tuple[str, ...], int]:
        """Each term as it is written, and as the text's own spelling of it would be read."""
        columns = self._columns_as_written(names)
        if self.tokenizer.rules == FIRST_RULES:
            return columns
        normalizer = self.tokenizer.normalizer
        if _READS_WORDS[self.kind]:
            forms = normalizer.forms([name.strip() for name in names])
        else:
            forms = folded(names, normalizer.folding)
        twins = []
        for column, (name, form) in enumerate(zip(names, forms, strict=True)):
            sequences = self._sequences(form) if form and form != name else []
            if self.joiner and " " in name.strip():  # each of its words has a stem
                sequences = [tuple(normalizer.forms(name.split())), (form,)]
            owners = [columns.setdefault(sequence, column) for sequence in sequences]
            if owners and owners[0] != column:
                twins.append((name, names[owners[0]]))
        _warn_of_twins(twins)
        return columns

    def _sequences(self, name: str) -> list[tuple[str, ...]]:
        if not _READS_WORDS[self.kind]:
            return [tuple(name)]
        # A user's tokenizer may give "new york" as one token.
        return [tuple(name.split(" ")), (name,)] if " " in name else [(name,)]

    def _read_characters(self, X: Documents, n_jobs: int | None) -> Reading:
        if self.kind == "char_wb":
            words, documents = self.tokenizer.encode_all(X, n_jobs)
            return Reading(documents, _code_points([f" {word} " for word in printed(words)]))
        writer = CorpusWriter(_N_CODE_POINTS)
        texts = self._whole_texts(X)
        while batch := [*map(self.tokenizer.normalizer.folding.apply, islice(texts, 256))]:
            writer.append(_code_points([_WHITESPACE_RUN.sub(" ", text) for text in batch]))
        return Reading(writer.finish())

    def _whole_texts(self, X: Documents) -> Iterator[str]:
        split = self.tokenizer.splitting.split
        for row, given in enumerate(checked_documents(X)):
            yield whole_text(given if split is None else split(given, row), row)


def _warn_of_twins(twins: list[tuple[str, str]]) -> None:
    if twins:
        warnings.warn(
            f"{len(twins):,} terms of vocabulary are read as other terms, such as {twins[0][0]!r} "
            f"as {twins[0][1]!r}, and count in those columns. Drop them, or change lowercase, "
            "strip_accents or stemmer.",
            stacklevel=2,
        )


def _code_points(texts: list[str]) -> Corpus:
    encoded = bytearray("".join(texts), "utf-32", "surrogatepass")
    points = np.frombuffer(encoded, np.int32)[1:]  # after the byte order mark
    offsets = np.fromiter(accumulate(map(len, texts), initial=0), np.int64)
    return Corpus(points, offsets, _N_CODE_POINTS)


def _sort_words(words: bytes, corpus: Corpus) -> tuple[bytes, Corpus]:
    """The packed symbols, and the corpus in them. Spoils `corpus`."""
    text, new_ids = alphabetized_text(words)
    if not text.startswith(b"\0"):  # `RARE` sorts first, and so becomes the unknown symbol
        text = b"\0" + text
        new_ids += 1
    return text[:-1], corpus.renumber_in_place(new_ids, text.count(0))


def _sort_characters(points: Corpus) -> tuple[bytes, Corpus]:
    """The packed symbols, and the corpus in them. Spoils `points`."""
    points = points._replace(n_words=int(points.ids.max(initial=0)) + 1)
    is_used = points.word_counts() > 0
    symbols = ["", *map(chr, np.flatnonzero(is_used).tolist())]
    new_ids = np.cumsum(is_used, dtype=np.int32)
    return utf8.pack(symbols), points.renumber_in_place(new_ids, len(symbols))
