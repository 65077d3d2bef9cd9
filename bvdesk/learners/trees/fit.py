"""Predicts with a grown tree, or with several of its subtrees at once."""

import numpy as np

from bvdesk.learners.base import Fit
from bvdesk.learners.compiled import kernel
from bvdesk.learners.explanations import TreeNodes
from bvdesk.learners.trees.nodes import GrownTree
from bvdesk.learners.trees.steps import kernel_input, step
from bvdesk.learning_set import Array, LearningSet, numbered_inputs

BLOCK = 256  # cases that descend together; their inputs stay in the processor's cache
WHOLE_TREE = np.empty((0, 0), bool)


class TreeFit(Fit):
    def __init__(self, grown: GrownTree, tested: Array | None, data: LearningSet) -> None:
        self.grown = grown
        self.tested = tested  # (variants, nodes): the tests that each keeps. None: one variant with all.
        self.scaling = data.scaling
        self.inputs = data.x.shape[1]
        self._root_measures: dict[str, float] = {}  # the same for all variants

    def tree(self, variant: int) -> GrownTree:
        return self.grown if self.tested is None else self.grown.subtree(self.tested[variant])

    def predict(self, x: Array) -> Array:
        tested = WHOLE_TREE if self.tested is None else self.tested
        predictions = np.empty((max(1, len(tested)), len(x), self.grown.values.shape[1]))
        _predict(*self.grown, tested, kernel_input(x), predictions)
        return predictions

    def measures(self, variant: int) -> dict[str, float]:
        tests = len(self.grown.nodes) // 2 if self.tested is None else np.count_nonzero(self.tested[variant])
        if tests and not self._root_measures:
            self._root_measures = self._measure_root()
        return {"tests": float(tests), **self._root_measures} if tests else {"tests": 0.0}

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
    leaves = np.empty(len(x), np.uint32)
    moving = np.empty(BLOCK, np.uint32)
    for first in range(0, len(x), BLOCK):
        _find_leaves(nodes, x[first : first + BLOCK], leaves[first : first + BLOCK], moving)
    ends = np.empty(len(nodes), np.uint32)
    for variant in range(len(predictions)):
        if len(tested):
            _find_ends(nodes, tested[variant], ends)
        for output in range(values.shape[1]):
            for case in range(len(x)):
                end = ends[leaves[case]] if len(tested) else leaves[case]
                predictions[variant, case, output] = values[end, output]


@step
def _find_leaves(nodes: Array, x: Array, leaves: Array, moving: Array) -> None:
    """All cases go down one level at a time, without a branch, so that their steps overlap."""
    for case in range(len(x)):
        leaves[case], moving[case] = 0, case
    count = len(x) if nodes[0].left else 0
    while count:
        remaining = 0
        for position in range(count):
            case = moving[position]
            node = nodes[leaves[case]]
            child = np.uint32(node.left + np.uint32(x[case, node.input] > node.threshold))
            leaves[case], moving[remaining] = child, case
            remaining += nodes[child].left > 0
        count = remaining


@step
def _find_ends(nodes: Array, tested: Array, ends: Array) -> None:
    """For each node, where its cases stop in the subtree that keeps only these tests."""
    ends[0] = 0
    for index in range(len(nodes)):
        left = nodes[index].left
        if left:
            ends[left] = left if tested[index] else ends[index]
            ends[left + 1] = left + 1 if tested[index] else ends[index]
