"""Documents as one array of word ids."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skemb._native.jit import kernel


class Corpus(NamedTuple):
    """Document `i` is ``ids[offsets[i] : offsets[i + 1]]``."""

    ids: np.ndarray  # int32
    offsets: np.ndarray  # int64

    @property
    def n_documents(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def word_counts(self, n_words: int) -> np.ndarray:
        counts = np.zeros(n_words, np.int64)
        _count(self.ids, counts)
        return counts

    def renumbered(self, new_ids: np.ndarray) -> "Corpus":
        """Replace each id by `new_ids[id]` and drop the negative ones, in this corpus's memory."""
        return Corpus(self.ids[: _renumber(self.ids, self.offsets, new_ids)], self.offsets)

    def part(self, rows: slice) -> "Corpus":
        offsets = self.offsets[rows.start : rows.stop + 1]
        return Corpus(self.ids[offsets[0] : offsets[-1]], offsets - offsets[0])

    def blocks(self, n_tokens: int = 1 << 17, n_documents: int = 1 << 13) -> Iterator[slice]:
        """Runs of whole documents of about `n_tokens`, as jobs for threads."""
        if len(self.ids) <= n_tokens and self.n_documents <= n_documents:
            yield slice(0, self.n_documents)
            return
        first = 0
        while first < self.n_documents:
            last = int(np.searchsorted(self.offsets, self.offsets[first] + n_tokens))
            last = min(max(last, first + 1), first + n_documents, self.n_documents)
            yield slice(first, last)
            first = last


class CorpusWriter:
    """Collects batches of documents. A bytearray grows in place, without a second copy."""

    def __init__(self) -> None:
        self._ids = bytearray()
        self._offsets = bytearray(8)

    def append(self, batch: Corpus, ends_document: bool) -> None:
        ends = batch.offsets[1 : None if ends_document else -1] + len(self._ids) // 4
        self._offsets += ends.data
        self._ids += batch.ids.data

    def finish(self) -> Corpus:
        return Corpus(np.frombuffer(self._ids, np.int32), np.frombuffer(self._offsets, np.int64))


@kernel
def _count(ids: np.ndarray, counts: np.ndarray) -> None:
    for word in ids:
        counts[word] += 1


@kernel
def _renumber(ids: np.ndarray, offsets: np.ndarray, new_ids: np.ndarray) -> int:
    n_kept = start = 0
    for document in range(1, len(offsets)):
        stop = offsets[document]
        for position in range(start, stop):
            word = new_ids[np.uint32(ids[np.uint64(position)])]
            ids[np.uint64(n_kept)] = word
            n_kept += word >= 0
        offsets[document], start = n_kept, stop
    return n_kept
