"""Documents and queries as bags of spelled terms, which need no vocabulary in common."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skemb._native.columns import count_ids
from skemb._native.jit import kernel, read_only
from skemb._native.row_writer import RowWriter
from skemb._native.rows import Rows
from skemb._text.documents import Documents
from skemb._text.term_weights import count_all_terms
from skemb._text.vocabulary import require_tokens
from skemb.counts._analyzer import Analyzer
from skemb.counts._terms import Terms
from skemb.exceptions import InputError
from skemb.ranking._sparse.dictionary import Spellings


@dataclass(eq=False, slots=True)
class Bags:
    terms: Spellings  # distinct, and in no fixed order; each occurs
    counts: Rows  # a column for each term

    def __len__(self) -> int:
        return self.counts.n_rows

    def __getitem__(self, rows: np.ndarray) -> Bags:
        return Bags(self.terms, self.counts.take(rows)).without_unused_terms()

    def without_unused_terms(self) -> Bags:
        used, counts = _used_columns(self.counts)
        return Bags(self.terms.take(used), counts)


class TextReader(NamedTuple):
    analyzer: Analyzer

    def read(self, X: Documents, n_jobs: int | None) -> Bags:
        analyzer = self.analyzer
        if analyzer.kind == "word" and analyzer.longest == 1:  # whose terms need no trie
            words, corpus = analyzer.tokenizer.encode_packed(X, n_jobs)
            return Bags(Spellings.of_packed(words), count_all_terms(corpus, n_jobs))
        terms, reading = analyzer.discover(X, n_jobs, may_be_empty=True, min_count=1)
        writer = RowWriter(terms.n_columns, len(reading.documents.ids))
        analyzer.count_blocks(reading, terms, n_jobs, writer.append)
        used, counts = _used_columns(writer.finish())  # the shorter n-grams have columns too
        return Bags(_spelled(terms, used), counts)

    def read_collection(self, X: Documents, n_jobs: int | None) -> Bags:
        """For a fit, which needs a term."""
        bags = self.read(X, n_jobs)
        self.require_terms(len(bags), bags.terms.n_terms)
        return bags

    def require_terms(self, n_documents: int, n_terms: int) -> None:
        if n_documents and self.analyzer.longest > 1 and not n_terms:
            raise InputError(
                "The vocabulary is empty: no document is long enough for the shortest n-gram. "
                "Lower ngram_range, and check the documents."
            )
        require_tokens(n_documents, n_terms)


class ColumnReader(NamedTuple):
    """For sparse vectors. A column's term is the bytes of its number."""

    def read(self, X: Any, n_jobs: int | None) -> Bags:
        """`X` is `Rows`."""
        used, counts = _used_columns(X)
        text = used.astype("<i8").view(np.uint8)
        return Bags(Spellings(read_only(text), read_only(8 * np.arange(len(used) + 1))), counts)

    @staticmethod
    def columns_of(terms: Spellings) -> np.ndarray:
        return terms.text.view("<i8")


def _used_columns(rows: Rows) -> tuple[np.ndarray, Rows]:
    """The columns that have an entry, and the rows with only those."""
    if 16 * len(rows.columns) < rows.n_columns:  # a few rows must not cost a pass over all columns
        used, columns = np.unique(rows.columns, return_inverse=True)
    else:
        is_used = count_ids(rows.columns, rows.n_columns) > 0
        used = np.flatnonzero(is_used)
        if len(used) == rows.n_columns:
            return used, rows
        columns = (is_used.cumsum(dtype=np.int32) - 1)[rows.columns]
    return used, Rows(rows.values, columns.astype(np.int32, copy=False), rows.offsets, len(used))


def _spelled(terms: Terms, columns: np.ndarray) -> Spellings:
    """As ``terms.names()[columns]``, but without a Python string for each."""
    symbols = Spellings.of_packed(terms.packed_symbols + b"\0")
    joiner = np.frombuffer(terms.joiner.encode(), np.uint8)
    nodes = Spellings(*map(read_only, _spell_nodes(*symbols, terms.keys, joiner)))
    node_of_column = np.empty(terms.n_columns + 1, np.int64)  # the last takes the column -1
    node_of_column[terms.columns] = np.arange(len(terms.columns))
    return nodes.take(node_of_column[columns])


@kernel
def _spell_nodes(
    symbol_text: np.ndarray, symbol_starts: np.ndarray, keys: np.ndarray, joiner: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The symbols, and then for each key its shorter node, the joiner and its last symbol."""
    n_symbols = len(symbol_starts) - 1
    starts = np.empty(n_symbols + len(keys) + 1, np.int64)
    for node in range(n_symbols + 1):
        starts[node] = symbol_starts[node]
    for i, key in enumerate(keys):
        shorter, last = key >> 32, key & 0xFFFFFFFF
        length = starts[shorter + 1] - starts[shorter] - 1 + starts[last + 1] - starts[last]
        starts[n_symbols + i + 1] = starts[n_symbols + i] + length + len(joiner)
    text = np.empty(starts[-1], np.uint8)
    for position in range(len(symbol_text)):
        text[position] = symbol_text[position]
    size = len(symbol_text)
    for key in keys:
        shorter, last = key >> 32, key & 0xFFFFFFFF
        for position in range(starts[shorter], starts[shorter + 1] - 1):
            text[size] = text[position]
            size += 1
        for byte in joiner:
            text[size] = byte
            size += 1
        for position in range(starts[last], starts[last + 1]):
            text[size] = text[position]
            size += 1
    return text, starts
