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
    """A tree as arrays over its nodes.

    The root is node 0. The children of the k-th test added are nodes 2k − 1 and 2k.
    """

    nodes: Array  # of NODE
    values: Array  # (nodes, outputs): the mean target, or the class shares

    def first_tests(self, counts: Sequence[int | None]) -> Array:
        """(counts, nodes): the nodes that held a test when the tree had so many; None for all."""
        return first_tests(self.nodes, counts)

    def subtree(self, tested: Array) -> "GrownTree":
        """The tree with only the tests of this mask, which holds the ancestors of each."""
        left = self.nodes["left"][tested]
        kept = np.zeros(len(tested), bool)
        kept[0] = kept[left] = kept[left + 1] = True
        number = np.cumsum(kept) - 1
        nodes = self.nodes[kept]
        nodes["left"] = np.where(tested[kept], number[nodes["left"]], 0)
        return GrownTree(nodes, self.values[kept])


class Grove(NamedTuple):
    """Several trees in the same arrays, so that one call of a kernel serves them all."""

    nodes: Array  # (trees, room)
    values: Array  # (trees, room, outputs)
    counts: Array  # of each tree's nodes; the rest of its room holds nothing of meaning

    def tree(self, index: int) -> GrownTree:
        count = self.counts[index]
        return GrownTree(self.nodes[index, :count], self.values[index, :count])


def first_tests(nodes: Array, counts: Sequence[int | None]) -> Array:
    """(..., counts, nodes): the nodes that held a test when each tree had so many; None for all."""
    ends = np.array([nodes.shape[-1] if count is None else 2 * count for count in counts], np.uint32)
    # A leaf's 0 wraps round to the largest number.
    return np.asarray(nodes["left"][..., None, :] - np.uint32(1) < ends[:, None])


def sizes_under(nodes: int | Array, limits: Sequence[int | None]) -> Array:
    """(..., limits): how many tests a tree of so many nodes has, under each limit."""
    return np.minimum.outer(nodes // 2, [np.inf if limit is None else float(limit) for limit in limits])
