"""Documents as one array of word ids."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from skemb._native.columns import count_ids
from skemb._native.growing import GrowingArray
from skemb._native.jit import kernel
from skemb._native.rows import NO_COLUMNS, NO_VALUES, renumber, row_blocks
from skemb._native.sizes import require_size


class IdLists(NamedTuple):
    """A list of ids for each word, such as its n-grams: ``ids[offsets[i] : offsets[i + 1]]``."""

    ids: np.ndarray  # int32
    offsets: np.ndarray  # int64
    n_ids: int  # which every id is below

    @property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    def without_negatives(self) -> IdLists:
        is_kept = self.ids >= 0
        n_before = np.concatenate([[0], is_kept.cumsum()])
        return IdLists(self.ids[is_kept], n_before[self.offsets], self.n_ids)


class Corpus(NamedTuple):
    """Document `i` is ``ids[offsets[i] : offsets[i + 1]]``.

    Whoever makes one vouches that every id is below `n_words`. A function that hands it to a
    kernel then only has to compare `n_words` with the size of the other arrays.
    """

    ids: np.ndarray  # int32
    offsets: np.ndarray  # int64
    n_words: int

    @property
    def n_documents(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_tokens(self) -> int:
        return len(self.ids)

    @property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    def word_counts(self) -> np.ndarray:
        return count_ids(self.ids, self.n_words)

    def best_pair(self, levels: np.ndarray) -> int:
        """The highest level that two tokens of one document reach, given each word's, or else 0."""
        require_size("the words' levels", len(levels), self.n_words)
        return _best_pair(self.ids, self.offsets, levels)

    def renumber_in_place(
        self, new_ids: np.ndarray, n_words: int, further: np.ndarray = NO_COLUMNS
    ) -> Corpus:
        """Replace each id by `new_ids[id]`, and drop the negative ones. Spoils `self`.

        `further` goes on where `new_ids` ends, and its last item stands for all higher ids.
        """
        if not len(further):
            require_size("the new ids", len(new_ids), self.n_words)
        ids, offsets, _ = self
        size = renumber(ids, offsets, new_ids, further, NO_VALUES, False)
        return Corpus(ids[:size], offsets, n_words)

    def expanded(self, lists: IdLists) -> Corpus:
        """With each word replaced by all the ids of its list."""
        require_size("the words' lists", len(lists.offsets) - 1, self.n_words)
        ids, offsets = _expand(self.ids, self.offsets, lists.ids, lists.offsets)
        return Corpus(ids, offsets, lists.n_ids)

    def block(self, documents: slice) -> Corpus:
        """A view of some documents."""
        if documents.stop - documents.start == len(self.offsets) - 1:
            return self
        offsets = self.offsets[documents.start : documents.stop + 1]
        return Corpus(self.ids[offsets[0] : offsets[-1]], offsets - offsets[0], self.n_words)

    def copy(self) -> Corpus:
        return Corpus(self.ids.copy(), self.offsets.copy(), self.n_words)

    def selected(self, is_chosen: np.ndarray) -> Corpus:
        """A copy of the documents that a mask chooses."""
        lengths = self.lengths
        offsets = np.concatenate([[0], lengths[is_chosen].cumsum()])
        return Corpus(self.ids[is_chosen.repeat(lengths)], offsets, self.n_words)

    def block_slices(self, n_tokens: int = 1 << 17, n_documents: int = 1 << 13) -> list[slice]:
        """Runs of whole documents with about `n_tokens` each, as jobs for threads."""
        return row_blocks(self.offsets, n_tokens, n_documents)

    def blocks(self, n_tokens: int = 1 << 17, n_documents: int = 1 << 13) -> Iterable[Corpus]:
        slices = row_blocks(self.offsets, n_tokens, n_documents)
        return [self] if len(slices) == 1 else map(self.block, slices)

    def reduce[Result](
        self, function: Callable[[Corpus], Result], merge: Callable[[list[Result]], Result]
    ) -> Result:
        """`function` of the corpus. One that is spread over workers needs `merge` as well."""
        return function(self)


class CorpusWriter:
    """Collects blocks of documents, on disk if they are many."""

    n_tokens = 0
    _only: Corpus | None = None  # a single block needs no collecting
    _arrays: tuple[GrowingArray, GrowingArray] | None = None

    def __init__(self, n_words: int) -> None:
        """Blocks that bring more than `n_words` words raise that number."""
        self._n_words = n_words

    def append(self, block: Corpus, ends_document: bool = True) -> None:
        if block.n_words > self._n_words:
            self._n_words = block.n_words
        if self._arrays is None and self._only is None and ends_document:
            self._only = block
        else:
            self._write(block, ends_document)
        self.n_tokens += len(block.ids)

    def _write(self, block: Corpus, ends_document: bool) -> None:
        if self._arrays is None:
            first, self._only = self.finish(), None
            self._arrays = GrowingArray(np.int32), GrowingArray(np.int64)
            self._arrays[0].append(first.ids)
            self._arrays[1].append(first.offsets)
        ids, offsets = self._arrays
        ends = block.offsets[1:] if ends_document else block.offsets[1:-1]
        offsets.append(ends + ids.size)
        ids.append(block.ids)

    def finish(self) -> Corpus:
        if self._arrays is not None:
            return Corpus(self._arrays[0].view(), self._arrays[1].view(), self._n_words)
        return self._only or Corpus(NO_COLUMNS, np.zeros(1, np.int64), self._n_words)


@kernel
def _best_pair(ids: np.ndarray, offsets: np.ndarray, levels: np.ndarray) -> int:
    best = 0
    for document in range(len(offsets) - 1):
        highest = 0
        for position in range(offsets[document], offsets[document + 1]):
            level = int(levels[ids[position]])
            best = max(best, min(highest, level))
            highest = max(highest, level)
    return best


@kernel
def _expand(
    ids: np.ndarray, offsets: np.ndarray, listed: np.ndarray, list_offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    size = 0
    for word in ids:
        size += list_offsets[word + 1] - list_offsets[word]
    new_ids, new_offsets = np.empty(size, np.int32), np.empty(len(offsets), np.int64)
    new_offsets[0] = size = 0
    for document in range(len(offsets) - 1):
        for position in range(offsets[document], offsets[document + 1]):
            word = ids[position]
            for entry in range(np.uint64(list_offsets[word]), np.uint64(list_offsets[word + 1])):
                new_ids[np.uint64(size)] = listed[entry]
                size += 1
        new_offsets[document + 1] = size
    return new_ids, new_offsets
