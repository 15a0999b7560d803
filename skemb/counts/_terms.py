"""N-grams as a trie of integers, so that millions of them need no Python strings."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise, zip_longest

import numpy as np

from skemb._native.bits import zero_unless
from skemb._native.caching import derived
from skemb._native.jit import kernel
from skemb._native.key_table import key_table, look_up
from skemb._native.sizes import require_below, require_size
from skemb._native.threads import run_jobs
from skemb._text import utf8
from skemb._text.alphabet import alphabetized_text
from skemb._text.corpus import Corpus
from skemb._text.spellings import SpellingTable

_SYMBOL = 0xFFFFFFFF
_SORTED_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class Terms:
    """Sequences of symbols, which are words or characters, and the column of each.

    Node 0 stands for anything unknown, and the next nodes are the symbols in sorted order. Every
    later node is a shorter one followed by a symbol, with the key ``shorter << 32 | symbol``.
    Keys are sorted, which also puts shorter sequences first.
    """

    packed_symbols: bytes
    keys: np.ndarray
    joiner: str
    columns: np.ndarray  # of each node, or -1 if it is no term
    n_columns: int

    @classmethod
    def discover(
        cls, symbols: bytes, corpus: Corpus, longest: int, joiner: str, n_jobs: int | None
    ) -> Terms:
        """Every sequence of up to `longest` symbols in the corpus. `symbols` are packed."""
        keys = np.empty(0, np.int64)
        for length in range(2, longest + 1):
            found = _distinct_keys(corpus, key_table(keys, corpus.n_words), length, n_jobs)
            keys = np.concatenate([keys, found])
        return cls._alphabetical(symbols, keys, joiner)

    @classmethod
    def _alphabetical(cls, symbols: bytes, keys: np.ndarray, joiner: str) -> Terms:
        columns = _walk_order(keys, symbols.count(0) + 1)
        terms = cls(symbols, keys, joiner, columns, len(columns) - 1)
        # A walk of the trie is in order, unless a user's tokens hold what sorts like a joiner.
        if joiner and len(keys) and re.search(b"[\1- \xff]", symbols):
            names, places = np.unique(terms._node_names(), return_inverse=True)
            return replace(terms, columns=(places - 1).astype(np.int32), n_columns=len(names) - 1)
        return terms

    @derived
    def state(self) -> tuple[bytes, np.ndarray, str, np.ndarray, int]:
        """The constructor's arguments. As always the same tuple, they are stored only once."""
        return self.packed_symbols, self.keys, self.joiner, self.columns, self.n_columns

    def __reduce__(self) -> tuple[type, tuple]:
        return Terms, self.state

    @property
    def n_symbols(self) -> int:
        return len(self.columns) - len(self.keys)

    def symbols(self) -> list[str]:
        symbols = utf8.unpack(self.packed_symbols)
        require_size("the terms' symbols", len(symbols), self.n_symbols)
        return symbols

    @derived
    def character_ids(self) -> np.ndarray:
        """The symbol of each code point, ending in a 0 for all the higher ones."""
        points = [ord(symbol) for symbol in self.symbols()[1:]]
        ids = np.zeros(max(points, default=0) + 2, np.int32)
        ids[points] = np.arange(1, self.n_symbols)
        return ids

    @derived
    def _table(self) -> np.ndarray:
        require_below("The terms' columns", self.columns, self.n_columns)
        return key_table(self.keys, self.n_symbols)

    def find(self, corpus: Corpus, shortest: int, longest: int, whole_if_shorter: bool) -> Corpus:
        """The columns of each document's n-grams, in no particular order."""
        ids, offsets, n_symbols = corpus
        require_size("the terms' nodes", len(self.columns), n_symbols + len(self.keys))
        nodes, offsets = _find_nodes(ids, offsets, self._table, shortest, longest, whole_if_shorter)
        found = Corpus(nodes, offsets, len(self.columns))
        return found.renumber_in_place(self.columns, self.n_columns)

    def names(self) -> np.ndarray:
        """The text of each column."""
        names = np.empty(self.n_columns, object)
        is_term = self.columns >= 0
        names[self.columns[is_term]] = self._node_names()[is_term]
        return names

    def with_columns(self, new_columns: np.ndarray, n_columns: int) -> Terms:
        """Each column becomes `new_columns[column]`. Nodes that no term then needs are left out."""
        columns = np.append(new_columns, -1).astype(np.int32)[self.columns]
        needed = columns >= 0
        needed[0] = True
        for nodes, shorter, last in reversed([*self._levels()]):
            is_needed = needed[nodes]
            needed[shorter[is_needed]] = True
            needed[last[is_needed]] = True
        new_nodes = np.cumsum(needed) - 1
        symbols = self.symbols()
        kept_symbols = [symbols[i] for i in np.flatnonzero(needed[: len(symbols)]).tolist()]
        keys = self.keys[needed[len(symbols) :]]
        keys = (new_nodes[keys >> 32] << 32) | new_nodes[keys & _SYMBOL]
        return Terms(utf8.pack(kept_symbols), keys, self.joiner, columns[needed], n_columns)

    @classmethod
    def union(cls, tries: Sequence[Terms]) -> tuple[Terms, list[np.ndarray]]:
        """All the sequences of several tries, and for each trie the new place of each column."""
        table = SpellingTable()
        numbers = [table.add_packed(trie.packed_symbols) for trie in tries]
        for own, trie in zip(numbers, tries, strict=True):
            require_size("the terms' symbols", len(own), trie.n_symbols)
        text, places = alphabetized_text(table.text.tobytes())
        new_nodes = [places[own].astype(np.int64) for own in numbers]
        keys = none = np.empty(0, np.int64)
        for level in zip_longest(*(trie._levels() for trie in tries), fillvalue=(None, none, none)):
            new_keys = [
                (new[shorter] << 32) | new[last]
                for new, (_, shorter, last) in zip(new_nodes, level, strict=True)
            ]
            merged = _count_sorted(np.sort(np.concatenate(new_keys)))[0]
            for i, own_keys in enumerate(new_keys):
                places = table.size + len(keys) + np.searchsorted(merged, own_keys)
                new_nodes[i] = np.concatenate([new_nodes[i], places])
            keys = np.concatenate([keys, merged])
        union = cls._alphabetical(text[:-1], keys, tries[0].joiner)
        new_columns = [np.empty(trie.n_columns, np.int32) for trie in tries]
        for trie, nodes, columns in zip(tries, new_nodes, new_columns, strict=True):
            is_term = trie.columns >= 0
            columns[trie.columns[is_term]] = union.columns[nodes[is_term]]
        return union, new_columns

    def _levels(self) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """For each length from 2 on: its nodes, and their shorter nodes and last symbols."""
        bounds = [self.n_symbols]
        while bounds[-1] < len(self.columns):
            bounds.append(self.n_symbols + int(np.searchsorted(self.keys, bounds[-1] << 32)))
        for start, stop in pairwise(bounds):
            keys = self.keys[start - self.n_symbols : stop - self.n_symbols]
            yield slice(start, stop), keys >> 32, keys & _SYMBOL

    def _node_names(self) -> np.ndarray:
        names = np.empty(len(self.columns), object)
        names[: self.n_symbols] = self.symbols()
        endings = self.joiner + names[: self.n_symbols] if len(self.keys) else names
        for nodes, shorter, last in self._levels():
            names[nodes] = names[shorter] + endings[last]
        return names


def _distinct_keys(
    corpus: Corpus, table: np.ndarray, length: int, n_jobs: int | None
) -> np.ndarray:
    def keys_of(block: Corpus) -> np.ndarray:
        nodes = block.ids
        for shorter in range(2, length):
            nodes = look_up(table, extended_keys(nodes, block.ids, block.offsets, shorter))
        return extended_keys(nodes, block.ids, block.offsets, length)

    return count_keys(keys_of, corpus, n_jobs)[0]


def count_keys(
    keys_of: Callable[[Corpus], np.ndarray], corpus: Corpus, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct non-zero keys of all the corpus's blocks in order, and their counts."""
    runs: list[tuple[np.ndarray, np.ndarray]] = []

    def in_block(block: Corpus) -> tuple[np.ndarray, np.ndarray]:
        keys = keys_of(block)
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
    """For each position, the node of each wanted length that starts there, or 0.

    Returns the arrays of a corpus with that many ids for each of the given one. The nodes of
    one length are those of the length before, extended by a symbol. With `whole_if_shorter`, a
    document that is too short for any wanted length gives its own node instead.
    """
    first = min(shortest, longest)
    width = longest - first + 1
    found = np.empty(len(symbols) * width, np.int32)
    found_offsets = np.empty(len(offsets), np.int64)
    for document in range(len(offsets)):
        found_offsets[document] = offsets[document] * width
    if shortest > longest:  # no length is wanted
        for position in range(len(found)):
            found[position] = 0
    nodes = symbols
    wholes = np.empty(len(offsets) - 1, np.int32)
    for length in range(1, longest + 1):
        if length > 1:
            nodes = look_up(table, extended_keys(nodes, symbols, offsets, length))
        if length >= shortest:
            for position in range(len(nodes)):
                found[np.uint64(position * width + length - first)] = nodes[position]
        elif whole_if_shorter:
            for document in range(len(wholes)):
                if offsets[document + 1] - offsets[document] == length:
                    wholes[document] = nodes[offsets[document]]
    if whole_if_shorter:
        for document in range(len(wholes)):
            if 0 < offsets[document + 1] - offsets[document] < shortest:
                found[found_offsets[document]] = wholes[document]
    return found, found_offsets


@kernel
def extended_keys(
    nodes: np.ndarray, symbols: np.ndarray, offsets: np.ndarray, length: int
) -> np.ndarray:
    """Extend the node at each position to `length` symbols. The key is 0 where that cannot be done.

    `nodes` and `symbols` both have an item for each position.
    """
    keys = np.empty(len(nodes), np.int64)
    for document in range(len(offsets) - 1):
        start, stop = offsets[document], offsets[document + 1]
        last = max(start, stop - length + 1)
        for i in range(np.uint64(start), np.uint64(last)):
            node = np.int64(nodes[i])
            symbol = symbols[i + np.uint64(length - 1)]
            are_known = (node != 0) & (symbol != 0)
            keys[i] = ((node << 32) | symbol) * are_known
        for i in range(last, stop):
            keys[i] = 0
    return keys


@kernel
def _count_sorted(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct non-zero keys and their counts. Every key rewrites its own entry."""
    size = previous = 0
    for key in keys:
        size += key != previous
        previous = key
    distinct, counts = np.empty(size + 1, np.int64), np.empty(size + 1, np.int64)
    size = previous = count = 0  # the zeros are counted in a first entry, which is left out
    for key in keys:
        size += key != previous
        count = zero_unless(key == previous, count) + 1
        distinct[np.uint64(size)], counts[np.uint64(size)] = key, count
        previous = key
    return distinct[1:], counts[1:]


@kernel
def _merge(
    left: np.ndarray, left_counts: np.ndarray, right: np.ndarray, right_counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The union of two sorted lists of keys, with the counts of equal ones added."""
    keys = np.empty(len(left) + len(right), np.int64)
    counts = np.empty(len(left) + len(right), np.int64)
    i = j = size = 0
    while i < len(left) and j < len(right):
        a, b = left[np.uint64(i)], right[np.uint64(j)]
        keys[size] = min(a, b)
        from_left = zero_unless(a <= b, left_counts[np.uint64(i)])
        from_right = zero_unless(b <= a, right_counts[np.uint64(j)])
        counts[size] = from_left + from_right
        i += a <= b
        j += b <= a
        size += 1
    if i < len(left):
        rest, rest_counts = left[i:], left_counts[i:]
    else:
        rest, rest_counts = right[j:], right_counts[j:]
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
