"""Documents as one array of word ids."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from skemb._native.growing import GrowingArray
from skemb._native.jit import kernel
from skemb._native.rows import NO_COLUMNS, NO_VALUES, count_values, renumber, row_blocks


class Corpus(NamedTuple):
    """Document `i` is ``ids[offsets[i] : offsets[i + 1]]``."""

    ids: np.ndarray  # int32
    offsets: np.ndarray  # int64

    @property
    def n_documents(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    def word_counts(self, n_words: int) -> np.ndarray:
        counts = np.zeros(n_words, np.int64)
        count_values(self.ids, counts)
        return counts

    def renumbered(self, new_ids: np.ndarray, further: np.ndarray = NO_COLUMNS) -> "Corpus":
        """Replace each id by `new_ids[id]` and drop the negative ones, in this corpus's memory.

        `further` goes on where `new_ids` ends, and its last item stands for all higher ids.
        """
        ids, offsets = self
        return Corpus(ids[: renumber(NO_VALUES, ids, offsets, new_ids, further)], offsets)

    def expanded(self, expansions: "Corpus") -> "Corpus":
        """Replace each id by all the ids of that document of `expansions`."""
        return Corpus(*_expand(*self, *expansions))

    def part(self, rows: slice) -> "Corpus":
        if rows.stop - rows.start == len(self.offsets) - 1:
            return self
        offsets = self.offsets[rows.start : rows.stop + 1]
        return Corpus(self.ids[offsets[0] : offsets[-1]], offsets - offsets[0])

    def blocks(self, n_tokens: int = 1 << 17, n_documents: int = 1 << 13) -> list[slice]:
        """Runs of whole documents of about `n_tokens`, as jobs for threads."""
        return row_blocks(self.offsets, n_tokens, n_documents)

    def parts(self, n_tokens: int = 1 << 17, n_documents: int = 1 << 13) -> Iterable["Corpus"]:
        blocks = row_blocks(self.offsets, n_tokens, n_documents)
        return [self] if len(blocks) == 1 else map(self.part, blocks)

    def reduce(self, function: Callable[["Corpus"], Any], merge: Callable[[list[Any]], Any]) -> Any:
        """`function` of the corpus. One that is spread over workers needs `merge` as well."""
        return function(self)


class CorpusWriter:
    """Collects batches of documents, on disk if they are many."""

    n_tokens = 0
    _only: Corpus | None = None  # a single batch needs no collecting
    _arrays: tuple[GrowingArray, GrowingArray] | None = None

    def append(self, batch: Corpus, ends_document: bool = True) -> None:
        if self._arrays is None and self._only is None and ends_document:
            self._only = batch
        else:
            self._write(batch, ends_document)
        self.n_tokens += len(batch.ids)

    def _write(self, batch: Corpus, ends_document: bool) -> None:
        if self._arrays is None:
            first, self._only = self.finish(), None
            self._arrays = GrowingArray(np.int32), GrowingArray(np.int64)
            for array, items in zip(self._arrays, first, strict=True):
                array.append(items)
        ids, offsets = self._arrays
        offsets.append(batch.offsets[1 : None if ends_document else -1] + ids.size)
        ids.append(batch.ids)

    def finish(self) -> Corpus:
        if self._arrays is not None:
            return Corpus(*(array.view() for array in self._arrays))
        return self._only or Corpus(NO_COLUMNS, np.zeros(1, np.int64))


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
