"""Turn batches of text into numbered spellings, in threads and without Python strings."""

import threading
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from skemb._native.growing import GrowingArray
from skemb._native.threads import run_jobs
from skemb._parameters import InputError
from skemb.text import utf8
from skemb.text.batches import Batch
from skemb.text.corpus import Corpus, CorpusWriter
from skemb.text.scanner import RAW_TEXT, find_tokens
from skemb.text.spellings import SpellingTable

_TABLE_SPELLINGS = 1 << 20


class Numbered(NamedTuple):
    """A full table is put aside and a new one begun, so a spelling may have several numbers."""

    corpus: Corpus
    text: np.ndarray  # each number's spelling, followed by a NUL
    tables: list[tuple[int, int, int]]  # up to each table: the numbers, bytes of text and tokens

    def by_table(self) -> Iterator[tuple[list[str], int, slice]]:
        """Each table's spellings, their first number, and the tokens that use them."""
        for (first, start, first_token), (_, stop, last_token) in pairwise(self.tables):
            yield (
                utf8.unpack(self.text[start:stop].tobytes())[:-1],
                first,
                slice(first_token, last_token),
            )


def number_spellings(
    batches: Iterator[Batch], classes: np.ndarray, encodings: np.ndarray, n_jobs: int | None
) -> Numbered:
    writer, text, tables = CorpusWriter(), GrowingArray(np.uint8), [(0, 0, 0)]
    for first in batches:
        shared = _SharedTable(tables[-1][0], classes, encodings)
        run_jobs(
            shared.number,
            shared.until_full(chain([first], batches)),
            n_jobs,
            lambda done: writer.append(*done),
        )
        text.append(shared.table.text)
        tables.append((tables[-1][0] + shared.table.size, text.size, writer.n_tokens))
        if tables[-1][0] > 2**31 - 4 * _TABLE_SPELLINGS:
            raise InputError(
                "The documents hold billions of distinct words. Drop the ids or hashes among them "
                "first."
            )
    return Numbered(writer.finish(), text.view(), tables)


class _SharedTable:
    """Each thread looks tokens up in a table of its own, and brings only new spellings here."""

    def __init__(self, first_number: int, classes: np.ndarray, encodings: np.ndarray) -> None:
        self.table, self._first_number, self._characters = (
            SpellingTable(),
            first_number,
            (classes, encodings),
        )
        self._owner, self._lock = threading.get_ident(), threading.Lock()
        self._own: dict[int, tuple[SpellingTable, GrowingArray]] = {}

    def until_full(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        for batch in batches:
            yield batch
            if self.table.size > _TABLE_SPELLINGS:
                return

    def number(self, batch: Batch) -> tuple[Corpus, bool]:
        texts, separated, ends_document = batch
        points = np.frombuffer(
            "\0".join([*texts, ""]).encode("utf-32-le", "surrogatepass"), np.uint32
        )
        separators = np.full(len(texts), RAW_TEXT)
        if separated:
            separators[list(separated)] = list(separated.values())
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        data, bounds, offsets = find_tokens(points, lengths, separators, *self._characters)
        if threading.get_ident() == self._owner:  # which happens only without threads
            numbers = self.table.add(data, bounds)
            numbers += self._first_number
            return Corpus(numbers, offsets), ends_document
        table, shared_numbers = self._own.setdefault(
            threading.get_ident(), (SpellingTable(), GrowingArray(np.int32))
        )
        numbers = table.add(data, bounds)
        with self._lock:
            shared_numbers.append(
                self.table.add_from(table, shared_numbers.size) + self._first_number
            )
        return Corpus(numbers, offsets).renumbered(shared_numbers.view()), ends_document
