"""Predicts with a grown tree, or with several of its subtrees at once."""

import numpy as np

from bvdesk.learners.base import Fit
from bvdesk.learners.compiled import kernel, kernel_input, step
from bvdesk.learners.explanations import TreeNodes
from bvdesk.learners.trees.nodes import GrownTree
from bvdesk.learning_set import Array, LearningSet, numbered_inputs

BLOCK = 16  # cases that descend together
WHOLE_TREE = np.empty((0, 0), bool)


class TreeFit(Fit):
    def __init__(
        self, grown: GrownTree, tested: Array | None, data: LearningSet, sizes: Array | None = None
    ) -> None:
        self.grown = grown
        self.tested = tested  # (variants, nodes): the tests that each keeps. None: one variant with all.
        self.sizes = sizes  # how many tests each keeps, where that is known without counting
        self.scaling = data.scaling
        self.inputs = data.x.shape[1]

    def tree(self, variant: int) -> GrownTree:
        return self.grown if self.tested is None else self.grown.subtree(self.tested[variant])

    def predict(self, x: Array) -> Array:
        tested = WHOLE_TREE if self.tested is None else self.tested
        predictions = np.empty((max(1, len(tested)), len(x), self.grown.values.shape[1]))
        _predict(*self.grown, tested, kernel_input(x), predictions)
        return predictions

    def measures(self, variant: int) -> dict[str, float]:
        tests = len(self.grown.nodes) // 2 if self.tested is None else np.count_nonzero(self.tested[variant])
        return {"tests": float(tests), **self._measure_root()} if tests else {"tests": 0.0}

    def all_measures(self, variants: int) -> dict[str, Array]:
        if self.sizes is None or not self.sizes.all():
            return super().all_measures(variants)
        root = {name: np.full(variants, value) for name, value in self._measure_root().items()}
        return root | {"tests": self.sizes}

    def _measure_root(self) -> dict[str, float]:
        root = self.grown.nodes[0]
        column, threshold = root["input"], root["threshold"]
        return {
            "root_input": float(self.scaling.column[column] if self.scaling else column),
            "root_threshold": float(self._in_own_units(column, threshold)),
        }

    def explain(self, variant: int) -> TreeNodes:
        nodes, values = self.tree(variant)
        left = nodes["left"].astype(np.int64)
        is_test = left > 0
        return TreeNodes(
            input_names=self.scaling.names if self.scaling else numbered_inputs(self.inputs),
            input=np.where(is_test, nodes["input"].astype(np.int64), -1),
            threshold=np.where(is_test, self._in_own_units(nodes["input"], nodes["threshold"]), np.nan),
            left=np.where(is_test, left, -1),
            right=np.where(is_test, left + 1, -1),
            rows=nodes["rows"].astype(np.int64),
            value=values.copy(),
        )

    def _in_own_units(self, column: Array, threshold: Array) -> Array:
        scaling = self.scaling
        return threshold * scaling.scale[column] + scaling.offset[column] if scaling else threshold


@kernel
def _predict(nodes: Array, values: Array, tested: Array, x: Array, predictions: Array) -> None:
    # A leaf becomes a test that sends every case back to it, so that descending needs no branch.
    inputs, lefts = np.empty(len(nodes), np.uint32), np.empty(len(nodes), np.uint32)
    thresholds = np.empty(len(nodes))
    for index in range(len(nodes)):
        node = nodes[index]
        inputs[index] = node.input
        lefts[index] = node.left if node.left else np.uint32(index)
        thresholds[index] = node.threshold if node.left else np.inf
    leaves = np.zeros(len(x), np.uint32)
    for first in range(0, len(x), BLOCK):
        _descend(inputs, thresholds, lefts, x, leaves, first)
    parents = np.empty(len(nodes) // 2, np.uint32)
    for index in range(len(nodes) if len(tested) else 0):
        if nodes[index].left:
            parents[nodes[index].left // 2] = index
    given = np.empty(len(nodes))
    for variant in range(len(predictions)):
        for output in range(values.shape[1]):
            if len(tested):
                _cut_back(parents, tested[variant], values[:, output], given)
            else:
                for index in range(len(nodes)):
                    given[index] = values[index, output]
            for case in range(len(x)):
                predictions[variant, case, output] = given[leaves[case]]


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
