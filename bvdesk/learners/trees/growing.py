"""Grows trees best-first: the test that gains most comes next, so each size is the start of a larger one."""

from collections.abc import Sequence

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learners.compiled import kernel
from bvdesk.learners.trees.choosing import Workspace, choose_test, workspace
from bvdesk.learners.trees.fit import TreeFit
from bvdesk.learners.trees.nodes import NODE, GrownTree
from bvdesk.learners.trees.rule import BOOTSTRAP, Rule
from bvdesk.learners.trees.sample import NO_CUT, Sample, empty_sample, keep_present, partition, summarise
from bvdesk.learners.trees.steps import Heap, empty_heap, pop, push, step
from bvdesk.learning_set import Array, LearningSet

# The kernel comes back for a checkpoint once it has scanned about so many values.
VALUES_PER_CALL = 5_000_000
PLACE_MODULUS = 1_000_003


def sort_rows(sample: Sample) -> Array:
    """(inputs, rows): the rows in the order of each input."""
    order = np.empty(sample.columns.shape, np.uint32)
    batch = max(1, VALUES_PER_CALL // (10 * len(sample.target)))
    for first in range(0, len(order), batch):
        checkpoint()
        order[first : first + batch] = sample.columns[first : first + batch].argsort(axis=1)
    return order


class Grower:
    """Sorts a learning set once, then grows trees on any samples of its rows, one at a time."""

    def __init__(self, data: LearningSet, rule: Rule, limits: Sequence[int | None]) -> None:
        self.data = data
        self.limits = limits  # the most tests of each variant
        self._rule = rule
        self._sample = empty_sample(data)
        self._sorted = sort_rows(self._sample)
        self._work = workspace(self._sample)
        tests = min(len(data) - 1, max(len(data) if limit is None else limit for limit in limits))
        self._room = GrownTree(np.empty(2 * tests + 1, NODE), np.empty((2 * tests + 1, data.outputs)))
        self._frontier = empty_heap(tests + 1)

    def grow(self, rows: Array, seed: int) -> GrownTree:
        """The largest variant's tree for these rows: repeats count, up to the learning set's size in all."""
        count, finished = 0, False
        while not finished:
            checkpoint()
            count, finished = _grow(
                self._sample,
                self._sorted,
                rows,
                self._work,
                self._rule,
                self._room,
                self._frontier,
                count,
                (seed + count) % 2**32,
                VALUES_PER_CALL,
            )
        # Copying records as bytes is many times faster than field by field.
        nodes = self._room.nodes[:count].view(np.uint8).copy().view(NODE)
        return GrownTree(nodes, self._room.values[:count].copy())

    def fit(self, rows: Array, seed: int) -> TreeFit:
        tree = self.grow(rows, seed)
        if len(self.limits) == 1:
            return TreeFit(tree, None, self.data)
        return TreeFit(tree, tree.first_tests(self.limits), self.data)


@kernel
def _grow(
    sample: Sample,
    sorted_rows: Array,
    rows: Array,
    work: Workspace,
    rule: Rule,
    tree: GrownTree,
    frontier: Heap,
    count: int,
    seed: int,
    budget: int,
) -> tuple[int, bool]:
    """Continues a tree of `count` nodes for a while. Returns its new count, and whether it is finished."""
    np.random.seed(seed)
    scans = len(sample.order) * (1 + rule.resamples * (rule.vote or rule.threshold == BOOTSTRAP))
    if count == 0:
        frontier.size[0] = 0
        root = tree.nodes[0]
        root.start, root.end, root.place = 0, _weigh_rows(sample, sorted_rows, rows), 0
        _open_node(sample, work, rule, tree, frontier, count)
        count += 1
    while frontier.size[0] and count < len(tree.nodes):
        if budget <= 0:
            return count, False
        parent, left, right = tree.nodes[pop(frontier)], tree.nodes[count], tree.nodes[count + 1]
        start, end = np.int64(parent.start), np.int64(parent.end)
        middle = partition(sample, start, end, sample.columns[parent.input], parent.threshold, work.spare)
        parent.left = count
        left.start, left.end, left.place = start, middle, (2 * parent.place + 1) % PLACE_MODULUS
        right.start, right.end, right.place = middle, end, (2 * parent.place + 2) % PLACE_MODULUS
        for child in range(count, count + 2):
            _open_node(sample, work, rule, tree, frontier, child)
        count += 2
        budget -= (end - start) * scans
    return count, True


@step
def _weigh_rows(sample: Sample, sorted_rows: Array, rows: Array) -> int:
    """Makes these rows the sample, with their counts as weights. Returns how many are distinct."""
    for row in range(len(sample.weight)):
        sample.weight[row] = 0
    for row in rows:
        sample.weight[row] += 1
    return keep_present(sample, sorted_rows, 0, len(sample.weight))


@step
def _open_node(
    sample: Sample, work: Workspace, rule: Rule, tree: GrownTree, frontier: Heap, index: int
) -> None:
    """Makes a new node a leaf, and queues its test if it has one."""
    node = tree.nodes[index]
    node.left, node.input, node.threshold, node.gain = 0, 0, 0.0, NO_CUT
    node.rows, impurity = summarise(sample, np.int64(node.start), np.int64(node.end))
    for output in range(len(sample.value)):
        tree.values[index, output] = sample.value[output]
    if impurity > 0:
        choose_test(sample, work, rule, node, impurity)
    if node.gain >= 0:
        push(frontier, node.gain, index)
