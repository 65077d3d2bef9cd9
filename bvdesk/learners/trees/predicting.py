"""Sends cases down trees, and gives them the value of their leaf in each of several subtrees."""

import numpy as np

from bvdesk.learners.compiled import kernel, kernel_input, step
from bvdesk.learners.trees.nodes import Grove
from bvdesk.learning_set import Array

BLOCK = 16  # cases that descend together
WHOLE_TREES = np.empty((0, 0, 0), bool)


def predict_each(grove: Grove, tested: Array | None, x: Array) -> Array:
    """(trees, variants, cases, outputs), from `tested` as (trees, variants, room) or None for whole trees.

    `x` is (trees, cases, inputs), or (1, cases, inputs) for cases that all trees share.
    """
    variants = 1 if tested is None else tested.shape[1]
    predictions = np.empty((len(grove.nodes), variants, x.shape[1], grove.values.shape[2]))
    _predict(*grove, WHOLE_TREES if tested is None else tested, kernel_input(x), predictions)
    return predictions


@kernel
def _predict(nodes: Array, values: Array, counts: Array, tested: Array, x: Array, predictions: Array) -> None:
    room = nodes.shape[1]
    inputs, lefts, parents = np.empty(room, np.uint32), np.empty(room, np.uint32), np.empty(room, np.uint32)
    thresholds, given = np.empty(room), np.empty(room)
    leaves = np.empty(x.shape[1], np.uint32)
    for tree in range(len(nodes)):
        count = counts[tree]
        _unpack(nodes[tree, :count], inputs, thresholds, lefts, parents)
        _find_leaves(inputs, thresholds, lefts, x[min(tree, len(x) - 1)], leaves)
        for variant in range(predictions.shape[1]):
            predicted = predictions[tree, variant]
            for output in range(values.shape[2]):
                if len(tested):
                    _cut_back(parents[: count // 2], tested[tree, variant], values[tree, :, output], given)
                else:
                    for index in range(count):
                        given[index] = values[tree, index, output]
                for case in range(len(leaves)):
                    predicted[case, output] = given[leaves[case]]


@step
def _unpack(nodes: Array, inputs: Array, thresholds: Array, lefts: Array, parents: Array) -> None:
    """A leaf becomes a test that sends every case back to it, so that descending needs no branch."""
    for index in range(len(nodes)):
        node = nodes[index]
        inputs[index] = node.input
        lefts[index] = node.left if node.left else np.uint32(index)
        thresholds[index] = node.threshold if node.left else np.inf
        # Leaves write to a spare place, past those of the tests.
        parents[node.left // 2 if node.left else len(nodes) - 1] = index


@step
def _find_leaves(inputs: Array, thresholds: Array, lefts: Array, x: Array, leaves: Array) -> None:
    for case in range(len(x)):
        leaves[case] = 0
    for first in range(0, len(x), BLOCK):
        _descend(inputs, thresholds, lefts, x, leaves, first)


@step
def _descend(inputs: Array, thresholds: Array, lefts: Array, x: Array, reached: Array, first: int) -> None:
    """A block of cases goes down one level at a time, so that their steps overlap in the processor."""
    has_moved = True
    while has_moved:
        has_moved = False
        for offset in range(BLOCK):  # a fixed count lets the compiler unroll it
            case = np.uint64(min(first + offset, len(x) - 1))
            node = reached[case]
            child = np.uint32(lefts[node] + np.uint32(x[case, inputs[node]] > thresholds[node]))
            reached[case] = child
            has_moved |= child != node


@step
def _cut_back(parents: Array, tested: Array, values: Array, given: Array) -> None:
    """For each node, the value that its cases are given in the subtree that keeps only these tests."""
    given[0] = values[0]
    for test in range(len(parents)):
        parent, left = parents[test], np.uint64(2 * test + 1)
        right, inherited = left + np.uint64(1), given[parent]
        given[left], given[right] = (
            (values[left], values[right]) if tested[parent] else (inherited, inherited)
        )
