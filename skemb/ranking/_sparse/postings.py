"""The documents of each term, at four bytes each, in the form that is both stored and searched.

A posting holds its document in the high bits and the term's count in the low ones. Where the two
do not fit, or the values are no counts, it holds the document alone, beside an array of values.

Common terms also get a dense row of values when a query first needs it. It is read in *strips*
of as many documents as fill a tile of vectors.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skemb._estimator.fit import State
from skemb._native.caching import derived
from skemb._native.columns import transposed
from skemb._native.jit import inlined, kernel, kernel_family, read_only
from skemb._native.rows import NO_VALUES, Rows
from skemb._native.simd import LANES, Tile
from skemb._native.sizes import compact, require_size, round_up
from skemb._text.term_weights import weigh_in_place

STRIP = 8 * LANES
_COMMON_SHARE = 1 / 12  # of the documents; from here on SIMD beats the postings
_MOST_COUNT_BITS = 16
_LARGEST_BYTE = 255


class Tf(NamedTuple):
    """What a count in a document is worth."""

    kind: str = "raw"
    log_base: float = np.e

    def of(self, counts: np.ndarray) -> np.ndarray:
        if self.kind == "raw":
            return counts
        row = Rows(counts.copy(), np.zeros(len(counts), np.int32), np.array([0, len(counts)]), 1)
        return weigh_in_place(row, self.kind, None, self.log_base).values


class Lists(NamedTuple):
    """Postings as kernels read them, with `Tf` applied."""

    entries: np.ndarray  # uint32
    offsets: np.ndarray  # (n_terms + 1,)
    count_bits: np.uint32
    worth: np.ndarray  # of each count, or if `count_bits` is 0 of each entry
    dense_rows: np.ndarray  # of each term, or -1
    dense: np.ndarray  # (n_common, a multiple of STRIP), of uint8 if that holds every worth


@inlined
def strip_at(start: int) -> Tile:
    """The columns of a strip's vectors. Unlike in `eight_vectors`, no end of a row is near."""
    return (
        start,
        start + LANES,
        start + 2 * LANES,
        start + 3 * LANES,
        start + 4 * LANES,
        start + 5 * LANES,
        start + 6 * LANES,
        start + 7 * LANES,
    )


@inlined
def document_at(lists: Lists, entry: int) -> np.uint32:
    return np.uint32(lists.entries[np.uint64(entry)] >> lists.count_bits)


@inlined
def worth_at(lists: Lists, entry: int) -> np.float32:
    count = lists.entries[np.uint64(entry)] & np.uint32((1 << lists.count_bits) - 1)
    return lists.worth[np.uint64(count) if lists.count_bits else np.uint64(entry)]


@dataclass(frozen=True, eq=False)
class Postings:
    entries: np.ndarray
    offsets: np.ndarray
    count_bits: int
    values: np.ndarray  # empty unless `count_bits` is 0
    n_documents: int
    tf: Tf

    @classmethod
    def of(cls, by_term: Rows, tf: Tf) -> Postings:
        """From a sorted row for each term. Spoils `by_term`."""
        if not by_term.values.all():  # a lookup takes the value 0 for no posting
            matrix = by_term.to_csr()
            matrix.eliminate_zeros()
            by_term = Rows.over(matrix)
        values, documents, offsets, n_documents = by_term
        entries = documents.view(np.uint32)
        count_bits = int(_largest_count(values)).bit_length()
        if count_bits > min(_MOST_COUNT_BITS, 32 - n_documents.bit_length()):
            count_bits = 0
        if count_bits:
            _pack(entries, values, count_bits)
            values = NO_VALUES
        arrays = read_only(entries), read_only(offsets)
        return cls(*arrays, count_bits, read_only(values), n_documents, tf)

    @derived
    def frequencies(self) -> np.ndarray:
        """For each term, and last a 0 for the term -1."""
        frequencies = np.zeros(len(self.offsets), np.int32)
        np.subtract(self.offsets[1:], self.offsets[:-1], out=frequencies[:-1], casting="unsafe")
        return frequencies

    def by_term(self) -> Rows:
        """The counts, in arrays that may be read-only."""
        documents = (self.entries >> self.count_bits).view(np.int32)
        counts = self.values
        if self.count_bits:
            counts = (self.entries & ((1 << self.count_bits) - 1)).astype(np.float32)
        return Rows(counts, documents, self.offsets, self.n_documents)

    @derived
    def by_document(self) -> Rows:
        """The counts, for what starts from a document: removal, feedback and pairs."""
        return self.derive_by_document(1)

    def derive_by_document(self, n_jobs: int | None) -> Rows:
        """For a caller that has threads to spare."""
        if "by_document" not in vars(self):
            vars(self)["by_document"] = transposed(self.by_term(), n_jobs)
        return self.by_document

    @derived
    def worth(self) -> np.ndarray:
        counts = np.arange(1 << self.count_bits, dtype=np.float32).clip(1)
        return read_only(self.tf.of(counts if self.count_bits else self.values))

    @derived
    def variant(self) -> str:
        """Of the kernels that read its dense rows."""
        are_bytes = self.count_bits and self.tf.kind != "log" and self.worth.max() <= _LARGEST_BYTE
        return "uint8" if are_bytes else "float32"

    def lists(self) -> tuple:
        """The fields of `Lists`."""
        return self._dense[0]

    def fill_dense_rows(self, terms: np.ndarray) -> None:
        """Of those that are common. -1 is no term."""
        arrays, is_unfilled = self._dense
        if len(unfilled := terms[is_unfilled[terms]]):
            _fill_dense_rows(self.variant)(arrays, unfilled)  # two threads would write the same
            is_unfilled[unfilled] = False

    @derived
    def _dense(self) -> tuple[tuple, np.ndarray]:
        """Memory that is never touched costs nothing."""
        is_common = self.frequencies >= max(LANES, _COMMON_SHARE * self.n_documents)
        common = np.flatnonzero(is_common)
        rows = np.full(len(is_common), -1, np.int32)
        rows[common] = np.arange(len(common))
        dense = np.zeros((len(common), round_up(self.n_documents, STRIP)), self.variant)
        bits = np.uint32(self.count_bits)
        return (self.entries, self.offsets, bits, self.worth, rows, dense), is_common

    def state(self) -> State:
        return {
            "entries": self.entries,
            "frequencies": compact(self.frequencies[:-1]),
            "count_bits": self.count_bits,
            "values": self.values,
            "n_documents": self.n_documents,
        }

    @classmethod
    def restore(cls, state: State, tf: Tf) -> Postings:
        """Reads no entry, so that a mapped file opens at once."""
        entries, values = (read_only(np.asarray(state[name])) for name in ("entries", "values"))
        offsets = np.zeros(len(state["frequencies"]) + 1, np.int64)
        np.cumsum(state["frequencies"], dtype=np.int64, out=offsets[1:])
        require_size("the postings", len(entries), offsets[-1])
        count_bits = state["count_bits"]
        require_size("the postings' values", len(values), 0 if count_bits else len(entries))
        return cls(entries, read_only(offsets), count_bits, values, state["n_documents"], tf)


@kernel
def _largest_count(values: np.ndarray) -> int:
    """Or 0 if some value is no count."""
    largest, n_others = np.int32(0), 0
    for entry in range(len(values)):
        count = np.int32(min(max(values[entry], np.float32(1)), np.float32(1 << 30)))
        largest = max(largest, count)
        n_others += np.float32(count) != values[entry]
    return 0 if n_others else int(largest)


@kernel
def _pack(entries: np.ndarray, counts: np.ndarray, count_bits: int) -> None:
    for entry in range(len(entries)):
        entries[entry] = entries[entry] << count_bits | np.int32(counts[entry])


@kernel_family
def _fill_dense_rows(arrays: tuple, terms: np.ndarray) -> None:
    lists = Lists(*arrays)
    for term in terms:
        row = lists.dense[lists.dense_rows[term]]
        for entry in range(lists.offsets[term], lists.offsets[term + 1]):
            row[document_at(lists, entry)] = worth_at(lists, entry)
