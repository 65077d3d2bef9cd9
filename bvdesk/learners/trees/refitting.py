"""Refits parts of a tree to another learning set, to tell which of them its variance comes from."""

import numpy as np

from bvdesk.learners.compiled import kernel
from bvdesk.learners.trees.fit import TreeFit
from bvdesk.learners.trees.growing import sort_rows
from bvdesk.learners.trees.nodes import GrownTree
from bvdesk.learners.trees.splitting.choosing import take_best_test
from bvdesk.learners.trees.splitting.rule import Rule
from bvdesk.learners.trees.splitting.sample import Sample, empty_sample, partition, summarise
from bvdesk.learners.trees.splitting.stabilisation import Workspace, stabilise_threshold, workspace
from bvdesk.learning_set import LearningSet


def refit(reference: GrownTree, rule: Rule, seed: int, data: LearningSet, thresholds: bool) -> TreeFit:
    """Keeps the shape and the inputs tested; refits the values and, if asked, the thresholds top-down.

    A node whose new rows give no reason or no way to cut keeps its threshold. An empty node takes its
    parent's value.
    """
    sample = empty_sample(data)
    sample.order[:], sample.weight[:] = sort_rows(sample), 1
    tree = GrownTree(reference.nodes.copy(), np.empty_like(reference.values))
    _refit(sample, workspace(sample, rule), rule, tree, thresholds, seed % 2**32)
    return TreeFit(tree, None, data)


@kernel
def _refit(
    sample: Sample, work: Workspace | None, rule: Rule, tree: GrownTree, thresholds: bool, seed: int
) -> None:
    np.random.seed(seed)
    nodes, values = tree
    nodes[0].start, nodes[0].end = 0, len(sample.target)
    for index in range(len(nodes)):
        node = nodes[index]
        start, end = node.start, node.end
        node.rows, impurity = summarise(sample, start, end) if start < end else (0.0, 0.0)
        if node.rows:
            for output in range(values.shape[1]):
                values[index, output] = sample.value[output]
        if not node.left:
            continue
        if thresholds and impurity > 0:
            sample.inputs[0] = node.input
            take_best_test(sample, node, impurity, sample.inputs[:1])
            if work is not None:
                stabilise_threshold(work, sample, rule, node, impurity)
        middle = partition(sample, start, end, node.input, node.threshold)
        left, right = nodes[node.left], nodes[node.left + 1]
        left.start, left.end, right.start, right.end = start, middle, middle, end
        for output in range(values.shape[1]):
            values[node.left, output] = values[node.left + 1, output] = values[index, output]
