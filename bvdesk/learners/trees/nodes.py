"""A grown tree, as arrays over its nodes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bvdesk.learning_set import Array

NODE = np.dtype(
    [
        ("threshold", np.float64),  # a case goes left if its value of `input` is at most this
        ("input", np.uint32),
        ("left", np.uint32),  # 0 at a leaf; the right child is the next node
        ("rows", np.float64),  # the learning rows that reach it, repeats included
        ("gain", np.float64),  # the squared error, or rows × entropy, that its test removes
        ("start", np.int64),  # during growth, its rows are order[:, start:end]
        ("end", np.int64),
        ("place", np.int64),  # a hash of the turns that lead to it
    ],
    align=True,
)
Node = Any  # one record of NODE, inside a kernel


class GrownTree(NamedTuple):
    """The root is node 0. The children of the k-th test added are nodes 2k − 1 and 2k."""

    nodes: Array  # of NODE
    values: Array  # (nodes, outputs): the mean target, or the class shares

    def first_tests(self, counts: Sequence[int | None]) -> Array:
        """(counts, nodes): the nodes that held a test when the tree had so many; None for all."""
        left = self.nodes["left"]
        ends = np.array([len(left) if count is None else 2 * count for count in counts], np.uint32)
        return left - np.uint32(1) < ends[:, None]  # a leaf's 0 wraps round to the largest number

    def subtree(self, tested: Array) -> "GrownTree":
        """The tree with only the tests of this mask, which holds the ancestors of each."""
        left = self.nodes["left"][tested]
        kept = np.zeros(len(tested), bool)
        kept[0] = kept[left] = kept[left + 1] = True
        number = np.cumsum(kept) - 1
        nodes = self.nodes[kept]
        nodes["left"] = np.where(tested[kept], number[nodes["left"]], 0)
        return GrownTree(nodes, self.values[kept])
