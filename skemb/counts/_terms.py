"""N-grams as a trie of integers, so that millions of them need no Python strings."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import pairwise, zip_longest

import numpy as np

from skemb._native.jit import kernel
from skemb._native.key_table import key_table, look_up
from skemb._native.threads import run_jobs
from skemb._text import utf8
from skemb._text.corpus import Corpus
from skemb._text.spellings import SpellingTable
from skemb._text.vocabulary import alphabetized

_SYMBOL = 0xFFFFFFFF
_SORTED_AT_ONCE = 1 << 20


class Terms:
    """Sequences of symbols, which are words or characters, and the column of each.

    Node 0 stands for anything unknown, and the next nodes are the symbols in sorted order. Every
    later node is a shorter one followed by a symbol, with the key ``shorter << 32 | symbol``.
    Keys are sorted, which also puts shorter sequences first.
    """

    def __init__(
        self, symbols: list[str], keys: np.ndarray, joiner: str, columns: np.ndarray | None = None
    ) -> None:
        self.symbols, self.keys, self.joiner = symbols, keys, joiner
        self.columns = self._alphabetical_columns() if columns is None else columns  # -1: no term
        self.n_columns = int(self.columns.max()) + 1

    @classmethod
    def discover(
        cls, symbols: list[str], corpus: Corpus, longest: int, joiner: str, n_jobs: int | None
    ) -> "Terms":
        """Every sequence of up to `longest` symbols in the corpus."""
        keys = np.empty(0, np.int64)
        for length in range(2, longest + 1):
            found = _distinct_keys(corpus, key_table(keys, len(symbols)), length, n_jobs)
            keys = np.concatenate([keys, found])
        return cls(symbols, keys, joiner)

    @cached_property
    def state(self) -> tuple[bytes, np.ndarray, str, np.ndarray]:
        """Plain data for a fitted estimator to keep, which pickles quickly."""
        return utf8.pack(self.symbols), self.keys, self.joiner, self.columns

    @classmethod
    def restore(cls, symbols: bytes, keys: np.ndarray, joiner: str, columns: np.ndarray) -> "Terms":
        return cls(utf8.unpack(symbols), keys, joiner, columns)

    def __reduce__(self) -> tuple[Callable[..., "Terms"], tuple]:
        return Terms.restore, self.state

    @cached_property
    def character_ids(self) -> np.ndarray:
        """The symbol of each code point, ending in a 0 for all the higher ones."""
        points = [ord(symbol) for symbol in self.symbols[1:]]
        ids = np.zeros(max(points, default=0) + 2, np.int32)
        ids[points] = np.arange(1, len(self.symbols))
        return ids

    @cached_property
    def table(self) -> np.ndarray:
        return key_table(self.keys, len(self.symbols))

    def find(self, corpus: Corpus, shortest: int, longest: int, whole_if_shorter: bool) -> Corpus:
        """The columns of each document's n-grams, in no particular order."""
        found = _find_nodes(*corpus, self.table, shortest, longest, whole_if_shorter)
        return Corpus(*found).renumbered(self.columns)

    def names(self) -> np.ndarray:
        """The text of each column."""
        names, is_term = np.empty(self.n_columns, object), self.columns >= 0
        names[self.columns[is_term]] = self._node_names()[is_term]
        return names

    def renumbered(self, new_columns: np.ndarray) -> "Terms":
        """Replace each column by `new_columns[column]`, and forget what negative ones needed."""
        if np.array_equal(new_columns, np.arange(self.n_columns)):
            return self
        columns = np.append(new_columns, -1).astype(np.int32)[self.columns]
        needed = columns >= 0
        needed[0] = True
        for nodes, shorter, last in reversed([*self._levels()]):
            needed[shorter[needed[nodes]]] = needed[last[needed[nodes]]] = True
        new_nodes, n_symbols = np.cumsum(needed) - 1, len(self.symbols)
        symbols = [self.symbols[i] for i in np.flatnonzero(needed[:n_symbols]).tolist()]
        keys = self.keys[needed[n_symbols:]]
        keys = new_nodes[keys >> 32] << 32 | new_nodes[keys & _SYMBOL]
        return Terms(symbols, keys, self.joiner, columns[needed])

    @classmethod
    def union(cls, parts: Sequence["Terms"]) -> tuple["Terms", list[np.ndarray]]:
        """All the sequences of the parts, and for each part the new place of each column."""
        table = SpellingTable()
        numbers = [table.add_words(part.symbols) for part in parts]
        symbols, places = alphabetized(utf8.unpack(table.text.tobytes())[:-1])
        new_nodes = [places[own].astype(np.int64) for own in numbers]
        keys = none = np.empty(0, np.int64)
        for level in zip_longest(*(part._levels() for part in parts), fillvalue=(None, none, none)):
            own = [
                new[shorter] << 32 | new[last]
                for new, (_, shorter, last) in zip(new_nodes, level, strict=True)
            ]
            merged = _count_sorted(np.sort(np.concatenate(own)))[0]
            for i, part_keys in enumerate(own):
                places = len(symbols) + len(keys) + np.searchsorted(merged, part_keys)
                new_nodes[i] = np.concatenate([new_nodes[i], places])
            keys = np.concatenate([keys, merged])
        union = cls(symbols, keys, parts[0].joiner)
        new_columns = [np.empty(part.n_columns, np.int32) for part in parts]
        for part, nodes, columns in zip(parts, new_nodes, new_columns, strict=True):
            columns[part.columns[part.columns >= 0]] = union.columns[nodes[part.columns >= 0]]
        return union, new_columns

    def _levels(self) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """For each length from 2 on: its nodes, and their shorter nodes and last symbols."""
        bounds = [len(self.symbols)]
        while bounds[-1] < len(self.symbols) + len(self.keys):
            bounds.append(len(self.symbols) + int(np.searchsorted(self.keys, bounds[-1] << 32)))
        for start, stop in pairwise(bounds):
            keys = self.keys[start - bounds[0] : stop - bounds[0]]
            yield slice(start, stop), keys >> 32, keys & _SYMBOL

    def _node_names(self) -> np.ndarray:
        names = np.empty(len(self.symbols) + len(self.keys), object)
        names[: len(self.symbols)] = self.symbols
        endings = self.joiner + names[: len(self.symbols)] if len(self.keys) else names
        for nodes, shorter, last in self._levels():
            names[nodes] = names[shorter] + endings[last]
        return names

    def _alphabetical_columns(self) -> np.ndarray:
        # A walk of the trie is in order, unless a user's tokens hold what sorts like a joiner.
        if self.joiner and len(self.keys) and re.search("[\0- ]", "".join(self.symbols)):
            return (np.unique(self._node_names(), return_inverse=True)[1] - 1).astype(np.int32)
        return _walk_order(self.keys, len(self.symbols))


def _distinct_keys(
    corpus: Corpus, table: np.ndarray, length: int, n_jobs: int | None
) -> np.ndarray:
    def keys_of(rows: slice) -> np.ndarray:
        part = corpus.part(rows)
        nodes = part.ids
        for shorter in range(2, length):
            nodes = look_up(table, extended_keys(nodes, *part, shorter))
        return extended_keys(nodes, *part, length)

    return count_keys(keys_of, corpus, n_jobs)[0]


def count_keys(
    keys_of: Callable[[slice], np.ndarray], corpus: Corpus, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct non-zero keys of all the corpus's blocks in order, and their counts."""
    runs: list[tuple[np.ndarray, np.ndarray]] = []

    def in_block(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        keys = keys_of(rows)
        keys.sort()
        return _count_sorted(keys)

    def collect(run: tuple[np.ndarray, np.ndarray]) -> None:
        while runs and len(runs[-1][0]) < 2 * len(run[0]):  # equal sizes merge most cheaply
            run = _merge(*runs.pop(), *run)
        runs.append(run)

    run_jobs(in_block, corpus.blocks(_SORTED_AT_ONCE, _SORTED_AT_ONCE), n_jobs, collect)
    return reduce(lambda small, large: _merge(*small, *large), reversed(runs))


@kernel
def _find_nodes(
    symbols: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    shortest: int,
    longest: int,
    whole_if_shorter: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """For each position, the node of each wanted length that starts there, or 0."""
    first = min(shortest, longest)
    width = longest - first + 1
    found = np.empty(len(symbols) * width, np.int32)
    found_offsets = np.empty(len(offsets), np.int64)
    for document in range(len(offsets)):
        found_offsets[document] = offsets[document] * width
    for position in range(len(found) if shortest > longest else 0):
        found[position] = 0
    nodes, wholes = symbols, np.empty(len(offsets) - 1, np.int32)
    for length in range(1, longest + 1):
        if length > 1:
            nodes = look_up(table, extended_keys(nodes, symbols, offsets, length))
        for position in range(len(nodes) if length >= shortest else 0):
            found[np.uint64(position * width + length - first)] = nodes[position]
        for document in range(len(wholes) if whole_if_shorter else 0):
            if offsets[document + 1] - offsets[document] == length:
                wholes[document] = nodes[offsets[document]]
    for document in range(len(wholes) if whole_if_shorter else 0):
        if 0 < offsets[document + 1] - offsets[document] < shortest:
            found[found_offsets[document]] = wholes[document]
    return found, found_offsets


@kernel
def extended_keys(
    nodes: np.ndarray, symbols: np.ndarray, offsets: np.ndarray, length: int
) -> np.ndarray:
    """Extend the node at each position by one symbol. The key is 0 where that cannot be done."""
    keys = np.empty(len(nodes), np.int64)
    for document in range(len(offsets) - 1):
        start, stop = offsets[document], offsets[document + 1]
        last = max(start, stop - length + 1)
        for i in range(np.uint64(start), np.uint64(last)):
            node, symbol = np.int64(nodes[i]), symbols[i + np.uint64(length - 1)]
            keys[i] = (node << 32 | symbol) * ((node != 0) & (symbol != 0))
        for i in range(last, stop):
            keys[i] = 0
    return keys


@kernel
def _count_sorted(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    size = previous = 0
    for key in keys:
        size += key != previous
        previous = key
    distinct, counts = np.empty(size + 1, np.int64), np.empty(size + 1, np.int64)
    size = previous = count = 0  # the zeros are counted in a first entry, which is left out
    for key in keys:
        size += key != previous
        count = count * (key == previous) + 1
        distinct[np.uint64(size)], counts[np.uint64(size)] = key, count
        previous = key
    return distinct[1:], counts[1:]


@kernel
def _merge(
    left: np.ndarray, left_counts: np.ndarray, right: np.ndarray, right_counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    keys = np.empty(len(left) + len(right), np.int64)
    counts = np.empty(len(left) + len(right), np.int64)
    i = j = size = 0
    while i < len(left) and j < len(right):
        a, b = left[np.uint64(i)], right[np.uint64(j)]
        keys[size] = min(a, b)
        from_left = left_counts[np.uint64(i)] & (a - b - 1) >> 63  # if a <= b, without a branch
        counts[size] = from_left + (right_counts[np.uint64(j)] & (b - a - 1) >> 63)
        i, j, size = i + (a <= b), j + (b <= a), size + 1
    rest, rest_counts = (
        (left[i:], left_counts[i:]) if i < len(left) else (right[j:], right_counts[j:])
    )
    for i in range(len(rest)):
        keys[size + i], counts[size + i] = rest[i], rest_counts[i]
    return keys[: size + len(rest)], counts[: size + len(rest)]


@kernel
def _walk_order(keys: np.ndarray, n_symbols: int) -> np.ndarray:
    """Each node's place in a depth-first walk, in which node 0 has place -1."""
    n_nodes = n_symbols + len(keys)
    sizes, places = np.empty(n_nodes, np.int32), np.empty(n_nodes, np.int32)
    for node in range(n_nodes):
        sizes[node] = 1
    for i in range(len(keys) - 1, -1, -1):
        sizes[keys[i] >> 32] += sizes[n_symbols + i]
    place = parent = -1
    for node in range(n_nodes):
        if node >= n_symbols and keys[node - n_symbols] >> 32 != parent:
            parent = keys[node - n_symbols] >> 32
            place = places[parent] + 1
        places[node] = place
        place += sizes[node]
    return places
