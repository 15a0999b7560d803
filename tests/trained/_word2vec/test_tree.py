import heapq

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skemb.exceptions import ShapeError
from skemb.trained._word2vec.tree import Tree


def depths(tree):
    return abs(tree.branches().to_csr()).sum(axis=1).A1


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.integers(1, 10**6), min_size=1, max_size=80))
def test_the_paths_are_as_short_as_huffmans(counts):
    heap, cost = sorted(counts), 0
    while len(heap) > 1:
        joined = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, joined)
        cost += joined
    tree = Tree.checked(*Tree.huffman(np.array(counts)), len(counts))
    assert depths(tree) @ counts == cost


def test_grafts_keep_a_shallow_tree_and_the_old_paths():
    counts = 10**6 // np.arange(1, 5001)
    old = Tree.huffman(counts[:3])
    tree = Tree(np.resize(old.leaves, 5000), np.resize(old.nodes, 4999))
    tree.graft_in_place(3, counts, seed=0)
    assert depths(Tree.checked(*tree, 5000)).max() < 30
    kept = tree.branches().to_csr()[:3, :2] - old.branches().to_csr()[:, :2]
    assert not kept.count_nonzero()


@pytest.mark.parametrize(
    ("leaves", "nodes"), [([0, 1, 9], [-1, 2]), ([-1, 1, 3], [2, 0]), ([0, 1], [-1, 2])]
)
def test_arrays_that_are_no_tree_are_refused(leaves, nodes):
    with pytest.raises(ShapeError):
        Tree.checked(np.array(leaves), np.array(nodes), 3)
