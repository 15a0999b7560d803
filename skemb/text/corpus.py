"""Documents as one array of word ids."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from skemb._native.growing import GrowingArray
from skemb._native.jit import kernel, read_only
from skemb._native.rows import count_values, row_blocks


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
        count_values(read_only(self.ids), counts)
        return counts

    def renumbered(self, new_ids: np.ndarray) -> "Corpus":
        """Replace each id by `new_ids[id]` and drop the negative ones, in this corpus's memory."""
        return Corpus(self.ids[: _renumber(self.ids, self.offsets, new_ids)], self.offsets)

    def expanded(self, expansions: "Corpus") -> "Corpus":
        """Replace each id by all the ids of that document of `expansions`."""
        return Corpus(*_expand(*self, *expansions))

    def part(self, rows: slice) -> "Corpus":
        if rows.stop - rows.start == len(self.offsets) - 1:
            return self
        offsets = self.offsets[rows.start : rows.stop + 1]
        return Corpus(self.ids[offsets[0] : offsets[-1]], offsets - offsets[0])

    def blocks(self, n_tokens: int = 1 << 17, n_documents: int = 1 << 13) -> Iterator[slice]:
        """Runs of whole documents of about `n_tokens`, as jobs for threads."""
        return row_blocks(self.offsets, n_tokens, n_documents)

    def parts(self, n_tokens: int = 1 << 17, n_documents: int = 1 << 13) -> Iterator["Corpus"]:
        return map(self.part, self.blocks(n_tokens, n_documents))

    def reduce(self, function: Callable[["Corpus"], Any], merge: Callable[[list[Any]], Any]) -> Any:
        """`function` of the corpus. One that is spread over workers needs `merge` as well."""
        return function(self)


class CorpusWriter:
    """Collects batches of documents, on disk if they are many."""

    def __init__(self) -> None:
        self._ids, self._offsets = GrowingArray(np.int32), GrowingArray(np.int64)

    @property
    def n_tokens(self) -> int:
        return self._ids.size

    def append(self, batch: Corpus, ends_document: bool = True) -> None:
        offsets = batch.offsets[self._offsets.size > 0 : None if ends_document else -1]
        self._offsets.append(offsets + self._ids.size)
        self._ids.append(batch.ids)

    def finish(self) -> Corpus:
        return Corpus(
            self._ids.view(), self._offsets.view() if self._offsets.size else np.zeros(1, np.int64)
        )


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


@kernel
def _expand(
    ids: np.ndarray, offsets: np.ndarray, parts: np.ndarray, part_offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    size = 0
    for word in ids:
        size += part_offsets[word + 1] - part_offsets[word]
    new_ids, new_offsets = np.empty(size, np.int32), np.empty(len(offsets), np.int64)
    new_offsets[0] = size = 0
    for document in range(len(offsets) - 1):
        for position in range(offsets[document], offsets[document + 1]):
            word = ids[position]
            for part in range(np.uint64(part_offsets[word]), np.uint64(part_offsets[word + 1])):
                new_ids[np.uint64(size)] = parts[part]
                size += 1
        new_offsets[document + 1] = size
    return new_ids, new_offsets
