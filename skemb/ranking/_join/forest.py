"""Connected components, as a forest in which every parent comes before its children."""

import numpy as np

from skemb._native.jit import inlined, kernel
from skemb._native.sizes import require_below, require_size


@inlined
def root_of(parents: np.ndarray, node: int) -> np.int64:
    """Any thread may ask at any time: this only moves nodes that are no roots up their trees."""
    child = np.uint64(node)
    parent = np.uint64(parents[child])
    while parent != parents[parent]:
        parents[child] = parents[parent]
        child, parent = parent, np.uint64(parents[parent])
    return np.int64(parent)


class Forest:
    """Only one thread at a time may link."""

    def __init__(self, n_nodes: int) -> None:
        self.parents = np.arange(n_nodes, dtype=np.int32)
        self.sizes = np.ones(n_nodes, np.int32)  # of the trees, at their roots

    def link(self, left: np.ndarray, right: np.ndarray) -> None:
        require_size("the ends of the links", len(left), len(right))
        _link(self.parents, self.sizes, self._checked(left), self._checked(right))

    def roots(self, nodes: np.ndarray) -> np.ndarray:
        roots = self._checked(nodes)
        _replace_by_roots(self.parents, roots)
        return roots

    def labels(self) -> np.ndarray:
        """The trees, numbered in the order of their first nodes."""
        nodes = np.arange(len(self.parents))
        numbers = np.cumsum(self.parents == nodes, dtype=np.int64) - 1
        return numbers[self.roots(nodes)]

    def _checked(self, nodes: np.ndarray) -> np.ndarray:
        copy = nodes.astype(np.uint32)
        require_below("The linked documents", copy, len(self.parents))
        return copy


@kernel
def _link(parents: np.ndarray, sizes: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    for i in range(len(left)):
        one, other = root_of(parents, left[i]), root_of(parents, right[i])
        if one != other:
            parents[max(one, other)] = min(one, other)
            sizes[min(one, other)] = sizes[one] + sizes[other]


@kernel
def _replace_by_roots(parents: np.ndarray, nodes: np.ndarray) -> None:
    for i in range(len(nodes)):
        nodes[i] = root_of(parents, nodes[i])
