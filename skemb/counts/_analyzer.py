"""From documents to counts of their word or character n-grams."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np

from skemb._native.rows import Rows
from skemb._native.threads import run_jobs
from skemb._text.corpus import Corpus, CorpusWriter
from skemb._text.documents import Documents, checked_documents, whole_text
from skemb._text.lexicon import Lexicon
from skemb._text.term_weights import count_terms
from skemb._text.tokenizer import RARE, Tokenizer
from skemb._text.vocabulary import alphabetized, positions, require_tokens
from skemb.counts._terms import Terms

_WHITESPACE_RUN = re.compile(r"\s\s+")
_BLOCK_TERMS = 1 << 17
_TERMS_PER_WORD = 4  # roughly, for each length of character n-gram


class Reading(NamedTuple):
    """Documents as symbols. Inside words, each distinct word is spelled out only once."""

    documents: Corpus
    spellings: Corpus | None = None

    @property
    def symbols(self) -> Corpus:
        return self.documents if self.spellings is None else self.spellings


class Analyzer(NamedTuple):
    tokenizer: Tokenizer
    kind: str
    shortest: int
    longest: int

    @property
    def joiner(self) -> str:
        return " " if self.kind == "word" else ""

    def discover(
        self, X: Documents, n_jobs: int | None, may_be_empty: bool, min_count: int
    ) -> tuple[Terms, Reading]:
        """Every n-gram of the documents up to the longest, in alphabetical columns."""
        if self.kind == "word":
            words, documents = self.tokenizer.encode_all(X, n_jobs, min_count)
            symbols, reading = _sort_words(words, documents), Reading(documents)
        else:
            reading = self._read_characters(X, n_jobs)
            symbols = _sort_characters(reading.symbols)
        if not may_be_empty:
            require_tokens(reading.documents.n_documents, len(reading.documents.ids))
        return Terms.discover(symbols, reading.symbols, self.longest, self.joiner, n_jobs), reading

    def lexicon(self, terms: Terms) -> Lexicon | None:
        """Unknown symbols stay in their place as 0, so that no n-gram bridges them."""
        if self.kind != "word":
            return None
        return Lexicon(self.tokenizer, terms.symbols, unknown=0)

    def count_known(
        self,
        X: Documents,
        terms: Terms,
        lexicon: Lexicon | None,
        n_columns: int,
        n_jobs: int | None,
        collect: Callable[[Rows], object],
    ) -> None:
        """`count_blocks` for documents that are still to be read."""
        if lexicon is not None:
            lexicon.stream(
                X, lambda part: count_terms(self._find(terms, part), n_columns), n_jobs, collect
            )
            return
        reading = self._read_characters(X, n_jobs)
        terms.character_ids.take(reading.symbols.ids, out=reading.symbols.ids, mode="clip")
        self.count_blocks(reading, terms, n_columns, n_jobs, collect)

    def count_blocks(
        self,
        reading: Reading,
        terms: Terms,
        n_columns: int,
        n_jobs: int | None,
        collect: Callable[[Rows], object],
    ) -> None:
        """Hand the documents' term counts to `collect`, block by block."""
        documents, spellings = reading
        n_lengths = self.longest - self.shortest + 1
        find = partial(self._find, terms)
        if spellings is not None:
            writer = CorpusWriter()
            run_jobs(find, spellings.parts(), n_jobs, writer.append)
            spellings, n_lengths = writer.finish(), n_lengths * _TERMS_PER_WORD

        def count_block(part: Corpus) -> Rows:
            found = find(part) if spellings is None else part.expanded(spellings)
            return count_terms(found, n_columns)

        run_jobs(count_block, documents.parts(_BLOCK_TERMS // n_lengths), n_jobs, collect)

    def _find(self, terms: Terms, corpus: Corpus) -> Corpus:
        return terms.find(corpus, self.shortest, self.longest, self.kind == "char_wb")

    def fixed_terms(self, vocabulary: Mapping[str, int]) -> Terms:
        """The given terms in the given columns. One that is too long can never be found."""
        names, columns = list(vocabulary), list(vocabulary.values())
        pairs = zip(names, self.tokenizer.normalize(names), strict=True)
        if unreachable := [name for name, normalized in pairs if name != normalized]:
            warnings.warn(
                f"{len(unreachable):,} terms of vocabulary, such as {unreachable[0]!r}, can never "
                "be found. Write them as they are after lowercase and strip_accents, in NFC.",
                stacklevel=5,
            )
        if self.kind == "word":
            sequences = [name.split(" ") for name in names]
            # A user's tokenizer may give "new york" as one token.
            spaced = [name for name in names if " " in name]
            sequences += [[name] for name in spaced]
            columns += [vocabulary[name] for name in spaced]
        else:
            sequences = [list(name) for name in names]
        symbols = sorted({"", *(symbol for sequence in sequences for symbol in sequence)})
        ids = positions(symbols)
        corpus = Corpus(
            np.array([ids[symbol] for sequence in sequences for symbol in sequence], np.int32),
            np.cumsum([0, *map(len, sequences)]),
        )
        terms = Terms.discover(symbols, corpus, self.longest, self.joiner, None)
        whole = terms.find(corpus, self.longest + 1, self.longest, whole_if_shorter=True)
        new_columns = np.full(terms.n_columns, -1)
        new_columns[whole.ids] = np.array(columns)[whole.lengths > 0]
        return terms.renumbered(new_columns)

    def _read_characters(self, X: Documents, n_jobs: int | None) -> Reading:
        if self.kind == "char_wb":
            words, documents = self.tokenizer._replace(keep_punctuation=True).encode_all(X, n_jobs)
            return Reading(documents, _code_points([f" {word} " for word in words]))
        writer, texts = CorpusWriter(), self._whole_texts(X)
        while batch := [*map(self.tokenizer.normalize_text, islice(texts, 256))]:
            writer.append(_code_points([_WHITESPACE_RUN.sub(" ", text) for text in batch]))
        return Reading(writer.finish())

    def _whole_texts(self, X: Documents) -> Iterator[str]:
        for row, given in enumerate(checked_documents(X)):
            yield whole_text(self.tokenizer.apply_split(given, row), row)


def _code_points(texts: list[str]) -> Corpus:
    points = np.frombuffer(bytearray("".join(texts), "utf-32-le", "surrogatepass"), np.int32)
    return Corpus(points, np.fromiter(accumulate(map(len, texts), initial=0), np.int64))


def _sort_words(words: list[str], corpus: Corpus) -> list[str]:
    """The symbols, to which the corpus is renumbered in place."""
    symbols, new_ids = alphabetized(words)
    if symbols[:1] != [RARE]:  # which sorts first, and so becomes the unknown symbol
        symbols.insert(0, RARE)
        new_ids += 1
    corpus.renumbered(new_ids)
    return symbols


def _sort_characters(corpus: Corpus) -> list[str]:
    """The symbols, to which the corpus of code points is renumbered in place."""
    is_used = corpus.word_counts(int(corpus.ids.max(initial=0)) + 1) > 0
    corpus.renumbered(np.cumsum(is_used, dtype=np.int32))
    return ["", *map(chr, np.flatnonzero(is_used).tolist())]
