"""The binary tree of the hierarchical softmax, whose leaves are the words."""

from typing import NamedTuple

import numpy as np

from skemb._native.jit import inlined, kernel
from skemb._native.random import below, random_bits
from skemb._native.rows import Rows
from skemb._native.simd import MAX_TILE, SCORE_LANES
from skemb._native.sizes import ceil_div, require_size
from skemb.exceptions import ShapeError
from skemb.trained._word2vec.exact_steps import Paths

ROOT = -1
_CANDIDATES = 16


class Tree(NamedTuple):
    """Each leaf and inner node has a *link*: twice its parent's number plus its side, or ROOT.

    A node's number is its row of the context matrix.
    """

    leaves: np.ndarray  # int32, for each word
    nodes: np.ndarray  # int32; a whole tree has one node fewer than leaves

    @classmethod
    def huffman(cls, weights: np.ndarray) -> Tree:
        """The tree whose paths are shortest on average."""
        order = np.argsort(weights, kind="stable")
        links = _huffman_links(weights[order].astype(np.float64))
        leaves = np.empty(len(weights), np.int32)
        leaves[order] = links[: len(weights)]
        return cls(leaves, links[len(weights) :][::-1].copy())

    @classmethod
    def checked(cls, leaves: np.ndarray, nodes: np.ndarray, n_words: int) -> Tree:
        """Of stored arrays, which kernels are to follow."""
        require_size("the tree", (len(leaves), len(nodes)), (n_words, n_words - 1))
        tree = cls(np.array(leaves, np.int32), np.array(nodes, np.int32))
        is_tree = np.array_equal(np.sort(np.concatenate(tree)), np.arange(ROOT, 2 * len(nodes)))
        ancestors = np.append(tree.nodes >> 1, ROOT)  # which is its own parent
        if is_tree:
            for _ in range(n_words.bit_length()):  # each round looks twice as far up
                ancestors = ancestors[ancestors]
        if not is_tree or (ancestors != ROOT).any():
            raise ShapeError("The words' tree is no tree. The model is damaged: fit it again.")
        return tree

    def paths(self, words: np.ndarray) -> Paths:
        n_tiles = np.maximum(1, ceil_div(_depths(self.leaves[words], self.nodes), MAX_TILE))
        offsets = np.concatenate([[0], n_tiles.cumsum()])
        rows = np.zeros((offsets[-1], SCORE_LANES), np.int32)
        signs = np.zeros((offsets[-1], SCORE_LANES), np.float32)
        _fill_paths(self.leaves[words], self.nodes, offsets, rows, signs)
        return Paths(rows, signs, offsets, (0,) * MAX_TILE)

    def branches(self) -> Rows:
        """For each word, the nodes on its path, with the sign of the branch that it takes."""
        rows, signs, offsets, _ = self.paths(np.arange(len(self.leaves)))
        return Rows(signs.ravel(), rows.ravel(), offsets * SCORE_LANES, len(self.nodes) + 1)

    def above(self, words: np.ndarray) -> tuple[np.ndarray, Tree]:
        """The nodes on these words' paths, and the part of the tree that they make, renumbered."""
        paths = self.paths(words)
        nodes = np.unique(paths.rows[paths.signs != 0])

        def renumbered(links: np.ndarray) -> np.ndarray:
            new = 2 * nodes.searchsorted(links >> 1) + (links & 1)
            return np.where(links == ROOT, ROOT, new).astype(np.int32)

        return nodes, Tree(renumbered(self.leaves[words]), renumbered(self.nodes[nodes]))

    def graft_in_place(self, first_word: int, counts: np.ndarray, seed: int) -> np.ndarray:
        """Hang each word from `first_word` on beside an older one, its *host*. Returns the hosts.

        No other path changes, so the nodes keep what they have learned.
        """
        return _graft(self.leaves, self.nodes, first_word, counts, seed)


@kernel
def select_paths(
    paths: Paths, words: np.ndarray, rates: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The arrays of some words' paths, and laid out like their rows, the rate that each meets."""
    offsets = np.empty(len(words) + 1, np.int64)
    offsets[0] = 0
    for i, word in enumerate(words):
        offsets[i + 1] = offsets[i] + paths.offsets[word + 1] - paths.offsets[word]
    shape = offsets[-1], SCORE_LANES
    rows, signs = np.empty(shape, np.int32), np.empty(shape, np.float32)
    steps = np.empty(shape, np.float32)
    for i, word in enumerate(words):
        for number in range(offsets[i], offsets[i + 1]):
            source = paths.offsets[word] + number - offsets[i]
            for lane in range(SCORE_LANES):
                rows[number, lane] = paths.rows[source, lane]
                signs[number, lane] = paths.signs[source, lane]
                steps[number, lane] = abs(signs[number, lane]) * rates[i]
    return rows, signs, offsets, steps


@kernel
def _huffman_links(rising: np.ndarray) -> np.ndarray:
    """The links of the leaves, and then of the nodes from the last to the root, which is node 0.

    Nodes arise in the order of their weights, so the two lightest trees head two queues.
    """
    n_words = len(rising)
    weights = np.full(2 * n_words, np.inf)
    links = np.full(2 * n_words - 1, ROOT, np.int32)
    for word in range(n_words):
        weights[word] = rising[word]
    next_leaf, next_node = 0, n_words
    for node in range(n_words - 1):
        total = 0.0
        for side in range(2):
            if next_leaf < n_words and weights[next_leaf] <= weights[next_node]:
                child = next_leaf
                next_leaf += 1
            else:
                child = next_node
                next_node += 1
            links[child] = 2 * (n_words - 2 - node) + side
            total += weights[child]
        weights[n_words + node] = total
    return links


@inlined
def _depth(link: int, nodes: np.ndarray) -> int:
    depth = 0
    while link != ROOT:
        link = nodes[link >> 1]
        depth += 1
    return depth


@kernel
def _depths(links: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    depths = np.empty(len(links), np.int64)
    for i, link in enumerate(links):
        depths[i] = _depth(link, nodes)
    return depths


@kernel
def _fill_paths(
    links: np.ndarray, nodes: np.ndarray, offsets: np.ndarray, rows: np.ndarray, signs: np.ndarray
) -> None:
    """A spare lane repeats the last node, so that it touches no row outside the path."""
    for word, link in enumerate(links):
        node = 0
        for number in range(offsets[word], offsets[word + 1]):
            for lane in range(SCORE_LANES):
                if link != ROOT and lane < MAX_TILE:
                    node = link >> 1
                    signs[number, lane] = 1 - 2 * (link & 1)
                    link = nodes[node]
                rows[number, lane] = node


@kernel
def _graft(
    leaves: np.ndarray, nodes: np.ndarray, first_word: int, counts: np.ndarray, seed: int
) -> np.ndarray:
    """Of a few random leaves, the host is the one whose place is most too good for its count."""
    hosts = np.empty(len(leaves) - first_word, np.int64)
    for word in range(first_word, len(leaves)):
        host, lowest = 0, np.inf
        for draw in range(_CANDIDATES):
            candidate = below(random_bits(seed, word * _CANDIDATES + draw), word)
            claim = counts[candidate] * 2.0 ** _depth(leaves[candidate], nodes)
            if claim < lowest:
                host, lowest = candidate, claim
        node = word - 1
        nodes[node] = leaves[host]
        leaves[host], leaves[word] = 2 * node, 2 * node + 1
        hosts[word - first_word] = host
    return hosts
