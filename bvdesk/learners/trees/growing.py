"""Grows trees best-first: the test that gains most comes next, so each size is the start of a larger one."""

from collections.abc import Sequence

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learners.compiled import kernel, step
from bvdesk.learners.trees.choosing import draw_test, list_inputs, take_best_test
from bvdesk.learners.trees.fit import TreeFit
from bvdesk.learners.trees.heap import Heap, empty_heap, pop, push
from bvdesk.learners.trees.nodes import NODE, GrownTree, Node
from bvdesk.learners.trees.rule import BOOTSTRAP, UNIFORM, Rule
from bvdesk.learners.trees.sample import NO_CUT, Sample, empty_sample, keep_present, partition, summarise
from bvdesk.learners.trees.steadying import Workspace, elect_input, steady_threshold, workspace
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
        self._work = workspace(self._sample, rule)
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
        most = len(tree.nodes) // 2
        sizes = np.array([most if limit is None or limit > most else limit for limit in self.limits], float)
        return TreeFit(tree, tree.first_tests(self.limits), self.data, sizes)


@kernel
def _grow(
    sample: Sample,
    sorted_rows: Array,
    rows: Array,
    work: Workspace | None,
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
    nodes = tree.nodes
    while budget > 0:
        if count == 0:
            frontier.size[0], added = 0, 1
            nodes[0].start, nodes[0].end, nodes[0].place = 0, _weigh_rows(sample, sorted_rows, rows), 0
        else:
            added = 2
            _split(sample, nodes, pop(frontier), count)
        for index in range(count, count + added):
            node = nodes[index]
            impurity = _make_leaf(sample, node, tree.values[index])
            may_split = impurity > 0 and count + added < len(nodes)
            inputs = sample.inputs[: list_inputs(sample, rule, node) if may_split else 0]
            if len(inputs) == 0:
                continue
            if rule.threshold >= UNIFORM:
                draw_test(sample, rule, node, impurity, inputs)
            else:
                take_best_test(sample, node, impurity, inputs)
            if work is not None:
                if rule.vote:
                    elect_input(work, sample, rule, node, inputs)
                steady_threshold(work, sample, rule, node, impurity)
            if node.gain >= 0:
                push(frontier, node.gain, index)
            budget -= (node.end - node.start) * scans
        count += added
        if frontier.size[0] == 0 or count == len(nodes):
            return count, True
    return count, False


@step
def _weigh_rows(sample: Sample, sorted_rows: Array, rows: Array) -> int:
    """Makes these rows the sample, with their counts as weights. Returns how many are distinct."""
    for row in range(len(sample.weight)):
        sample.weight[row] = 0
    for row in rows:
        sample.weight[row] += 1
    return keep_present(sample, sorted_rows, 0, len(sample.weight))


@step
def _split(sample: Sample, nodes: Array, index: int, first_child: int) -> None:
    parent, left, right = nodes[index], nodes[first_child], nodes[first_child + 1]
    start, end = parent.start, parent.end
    middle = partition(sample, start, end, parent.input, parent.threshold)
    parent.left = first_child
    left.start, left.end, left.place = start, middle, (2 * parent.place + 1) % PLACE_MODULUS
    right.start, right.end, right.place = middle, end, (2 * parent.place + 2) % PLACE_MODULUS


@step
def _make_leaf(sample: Sample, node: Node, value: Array) -> float:
    """Summarises a new node, and returns its impurity."""
    node.left, node.input, node.threshold, node.gain = 0, 0, 0.0, NO_CUT
    node.rows, impurity = summarise(sample, node.start, node.end)
    for output in range(len(value)):
        value[output] = sample.value[output]
    return impurity
