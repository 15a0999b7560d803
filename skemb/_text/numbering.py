"""Turn batches of text into numbered spellings, in threads and without Python strings."""

import threading
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np

from skemb._native.columns import count_ids
from skemb._native.growing import GrowingArray
from skemb._native.jit import kernel
from skemb._native.threads import run_jobs
from skemb._text.batches import TextBatch
from skemb._text.corpus import Corpus, CorpusWriter
from skemb._text.documents import Documents
from skemb._text.scanner import find_tokens
from skemb._text.spellings import SpellingTable, grown, number_tokens
from skemb._text.splitting import Splitting
from skemb._text.writing import PADDING
from skemb.exceptions import InputError

_TABLE_SPELLINGS = 1 << 20
_COUNTED_AT_ONCE = 1 << 22
_NO_TABLE = *SpellingTable().arrays, 0


class Totals(NamedTuple):
    """What the tables up to some point hold together."""

    n_spellings: int = 0
    n_bytes: int = 0
    n_tokens: int = 0


class Numbered(NamedTuple):
    """A full table is put aside and a new one begun, so a spelling may have several numbers."""

    corpus: Corpus
    text: np.ndarray  # each number's spelling, followed by a NUL
    bounds: list[Totals]  # before the first table, and after each

    @property
    def n_tables(self) -> int:
        return len(self.bounds) - 1

    def spellings(self, table: int) -> bytes:
        before, after = self.bounds[table : table + 2]
        return self.text[before.n_bytes : after.n_bytes].tobytes()

    def counts(self, table: int) -> np.ndarray:
        """How often each of a table's spellings occurs."""
        before, after = self.bounds[table : table + 2]
        counts = np.zeros(after.n_spellings - before.n_spellings, np.int64)
        for start in range(before.n_tokens, after.n_tokens, _COUNTED_AT_ONCE):
            numbers = self.corpus.ids[start : min(start + _COUNTED_AT_ONCE, after.n_tokens)]
            counts += count_ids(numbers - before.n_spellings, len(counts))
        return counts

    def word_counts(self, word_ids: np.ndarray, n_words: int) -> np.ndarray:
        """How often each word occurs, given the word of each spelling, or -1 if it has none."""
        counts = np.zeros(n_words + 1, np.int64)
        for table, (before, after) in enumerate(pairwise(self.bounds)):
            np.add.at(counts, word_ids[before.n_spellings : after.n_spellings], self.counts(table))
        return counts[:-1]


def number_spellings(X: Documents, splitting: Splitting, n_jobs: int | None) -> Numbered:
    batches = splitting.batches(X)
    head = list(islice(batches, 2))
    if len(head) == 1:  # which needs no table that lasts
        ids, offsets, own, size = number_batch(*splitting.arguments(head[0]), *_NO_TABLE)
        return Numbered(
            Corpus(ids, offsets, size), own, [Totals(), Totals(size, len(own), len(ids))]
        )
    batches = chain(head, batches)
    writer = CorpusWriter(0)
    text = GrowingArray(np.uint8)
    bounds = [Totals()]
    for first in batches:
        shared = _SharedTable(bounds[-1].n_spellings, splitting)
        jobs = shared.until_full(first, batches)
        run_jobs(shared.number, jobs, n_jobs, lambda done: writer.append(*done))
        text.append(shared.table.text)
        bounds.append(Totals(shared.n_numbers, text.size, writer.n_tokens))
        if shared.n_numbers > 2**31 - 4 * _TABLE_SPELLINGS:
            raise InputError(
                "The documents hold billions of distinct words. Drop the ids or hashes among them "
                "first."
            )
    return Numbered(writer.finish(), text.view(), bounds)


class _SharedTable:
    """Each thread looks tokens up in a table of its own, and brings only new spellings here."""

    def __init__(self, first_number: int, splitting: Splitting) -> None:
        self.table = SpellingTable()
        self._first_number = first_number
        self._splitting = splitting
        self._owner = threading.get_ident()
        self._lock = threading.Lock()
        self._own: dict[int, tuple[SpellingTable, GrowingArray]] = {}

    @property
    def n_numbers(self) -> int:
        """Of this table and all the earlier ones."""
        return self._first_number + self.table.size

    def until_full(self, first: TextBatch, rest: Iterator[TextBatch]) -> Iterator[TextBatch]:
        yield first
        while self.table.size <= _TABLE_SPELLINGS and (batch := next(rest, None)):
            yield batch

    def number(self, batch: TextBatch) -> tuple[Corpus, bool]:
        data, bounds, offsets = find_tokens(*self._splitting.arguments(batch))
        thread = threading.get_ident()
        if thread == self._owner:  # which happens only without threads
            numbers = self.table.add(data, bounds)
            if self._first_number:
                numbers += self._first_number
            return Corpus(numbers, offsets, self.n_numbers), batch.ends_document
        table, shared = self._own.setdefault(thread, (SpellingTable(), GrowingArray(np.int32)))
        numbers = table.add(data, bounds)
        with self._lock:
            shared.append(self.table.add_from(table, shared.size) + self._first_number)
        corpus = Corpus(numbers, offsets, table.size)
        return corpus.renumber_in_place(shared.view(), self.n_numbers), batch.ends_document


@kernel
def number_batch(
    utf32: bytes,
    layouts: np.ndarray,
    spans: np.ndarray,
    kinds: np.ndarray,
    encodings: np.ndarray,
    purpose: int,
    marks_breaks: bool,
    slots: np.ndarray,
    entries: np.ndarray,
    text: np.ndarray,
    size: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Number a batch by a table that stays as it is, and other spellings from `size` on.

    Returns the corpus's two arrays, the text of those other spellings, and how many they are.
    """
    data, bounds, offsets = find_tokens(
        utf32, layouts, spans, kinds, encodings, purpose, marks_breaks
    )
    zero, no, yes = np.int64(0), np.bool_(False), np.bool_(True)  # literals would recompile
    numbers = number_tokens(data, bounds, zero, slots, entries, text, size, zero, no)[0]
    places = np.empty(len(numbers), np.int32)
    n_others = zero
    n_bytes = zero
    for token in range(len(numbers)):
        if numbers[token] < 0:  # move it to the front
            start, stop = bounds[token], bounds[token + 1]
            for position in range(stop - start):
                data[n_bytes + position] = data[start + position]
            places[n_others] = token
            bounds[n_others] = n_bytes
            n_others += 1
            n_bytes += stop - start
    bounds[n_others] = n_bytes
    slots, entries = grown(entries, zero, n_others)
    text = np.empty(n_bytes + n_others + PADDING, np.uint8)
    others, n_distinct, n_bytes = number_tokens(
        data, bounds[: n_others + 1], zero, slots, entries, text, zero, zero, yes
    )
    for i in range(n_others):
        numbers[places[i]] = size + others[i]
    return numbers, offsets, text[:n_bytes], n_distinct
