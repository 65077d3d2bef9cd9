"""Grows trees best-first: the test that gains most comes next, so each size is the start of a larger one."""

from collections.abc import Sequence

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learners.compiled import kernel, step
from bvdesk.learners.trees.fit import TreeFits
from bvdesk.learners.trees.heap import Heap, empty_heap, pop, push
from bvdesk.learners.trees.nodes import NODE, Grove, GrownTree, Node
from bvdesk.learners.trees.splitting.choosing import draw_test, list_inputs, take_best_test
from bvdesk.learners.trees.splitting.rule import BOOTSTRAP, UNIFORM, Rule
from bvdesk.learners.trees.splitting.sample import (
    NO_CUT,
    Sample,
    empty_sample,
    keep_present,
    partition,
    summarise,
)
from bvdesk.learners.trees.splitting.stabilisation import (
    Workspace,
    elect_input,
    stabilise_threshold,
    workspace,
)
from bvdesk.learning_set import Array, LearningSet

# The kernel comes back for a checkpoint once it has scanned about so many values.
VALUES_PER_CALL = 5_000_000
PLACE_MODULUS = 1_000_003


def sort_rows(sample: Sample, sets: int = 1) -> Array:
    """(inputs, rows): each set's rows in the order of each input."""
    order = np.empty(sample.columns.shape, np.uint32)
    size = len(sample.target) // sets
    columns, each = sample.columns.reshape(-1, size), order.reshape(-1, size)
    batch = max(1, VALUES_PER_CALL // (10 * size))
    for first in range(0, len(each), batch):
        checkpoint()
        each[first : first + batch] = columns[first : first + batch].argsort(axis=1)
    if sets > 1:
        order += np.repeat(np.arange(sets, dtype=np.uint32) * size, size)
    return order


class Grower:
    """Sorts learning sets of one shape once, then grows trees on any samples of their rows."""

    def __init__(self, sets: Sequence[LearningSet], rule: Rule, limits: Sequence[int | None]) -> None:
        self.sets, self.data = sets, sets[0]
        self.limits = limits  # the most tests of each variant
        self._rule = rule
        self._sample = empty_sample(*sets)
        self._sorted = sort_rows(self._sample, len(sets))
        self._work = workspace(self._sample, rule)
        size = len(self.data)
        self._most_tests = min(size - 1, max(size if limit is None else limit for limit in limits))
        self._frontier = empty_heap(self._most_tests + 1)

    def grow(self, rows: Array, seed: int) -> GrownTree:
        """The largest variant's tree for these rows: repeats count, up to the learning set's size in all."""
        return self._grow_each(rows[None], [seed]).tree(0)

    def fit_each(self, rows: Array, seeds: Sequence[int]) -> TreeFits:
        """A tree for each seed. The trees take the sets, and the lines of `rows`, in turn."""
        return TreeFits(self._grow_each(rows, seeds), self.limits, self.sets)

    def _grow_each(self, rows: Array, seeds: Sequence[int]) -> Grove:
        room, outputs = (len(seeds), 2 * self._most_tests + 1), self.data.outputs
        grove = Grove(np.empty(room, NODE), np.empty((*room, outputs)), np.zeros(len(seeds), np.int64))
        finished = 0
        while finished < len(seeds):
            checkpoint()
            finished = _grow(
                self._sample,
                self._sorted,
                len(self.data),
                rows,
                np.array([seed % 2**32 for seed in seeds]),
                self._work,
                self._rule,
                grove,
                self._frontier,
                finished,
                VALUES_PER_CALL,
            )
        return grove


@kernel
def _grow(
    sample: Sample,
    sorted_rows: Array,
    size: int,
    rows: Array,
    seeds: Array,
    work: Workspace | None,
    rule: Rule,
    grove: Grove,
    frontier: Heap,
    finished: int,
    budget: int,
) -> int:
    """Goes on with the unfinished trees for a while. Returns how many are finished.

    Each tree has the whole budget, so where it pauses and seeds anew does not depend on the other trees.
    """
    scanned = 0
    while finished < len(seeds) and scanned < budget:
        nodes, values, count = grove.nodes[finished], grove.values[finished], grove.counts[finished]
        np.random.seed((seeds[finished] + count) % 2**32)
        if count == 0:
            root, start = nodes[0], finished * size % len(sample.target)
            root.start, root.place = start, 0
            root.end = _weigh_rows(sample, sorted_rows, rows[finished % len(rows)], start, size)
        count, is_finished, unspent = _extend(sample, work, rule, nodes, values, frontier, count, budget)
        grove.counts[finished] = count
        finished += is_finished
        scanned += budget - unspent
    return finished


@step
def _extend(
    sample: Sample,
    work: Workspace | None,
    rule: Rule,
    nodes: Array,
    values: Array,
    frontier: Heap,
    count: int,
    budget: int,
) -> tuple[int, bool, int]:
    """Continues a tree of `count` nodes. Returns its count, whether it is finished, and the budget left."""
    scans = len(sample.order) * (1 + rule.resamples * (rule.vote or rule.threshold == BOOTSTRAP))
    while budget > 0:
        if count == 0:
            frontier.size[0], added = 0, 1
        else:
            added = 2
            parent = nodes[pop(frontier)]
            middle = partition(sample, parent.start, parent.end, parent.input, parent.threshold)
            add_children(nodes, parent, count, middle)
        for index in range(count, count + added):
            node = nodes[index]
            impurity = make_leaf(sample, node, values[index])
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
                stabilise_threshold(work, sample, rule, node, impurity)
            if node.gain >= 0:
                push(frontier, node.gain, index)
            budget -= (node.end - node.start) * scans
        count += added
        if frontier.size[0] == 0 or count == len(nodes):
            return count, True, budget
    return count, False, budget


@step
def _weigh_rows(sample: Sample, sorted_rows: Array, rows: Array, start: int, size: int) -> int:
    """Makes these rows of the set at `start` its sample, with their counts as weights. Returns their end."""
    weight = sample.weight[start : start + size]
    for row in range(size):
        weight[row] = 0
    for row in rows:
        weight[row] += 1
    return keep_present(sample, sorted_rows, start, start + size)


@step
def add_children(nodes: Array, parent: Node, first_child: int, middle: int) -> None:
    """The parent's rows from `middle` on go to the right."""
    left, right = nodes[first_child], nodes[first_child + 1]
    start, end = parent.start, parent.end
    parent.left = first_child
    left.start, left.end, left.place = start, middle, (2 * parent.place + 1) % PLACE_MODULUS
    right.start, right.end, right.place = middle, end, (2 * parent.place + 2) % PLACE_MODULUS


@step
def make_leaf(sample: Sample, node: Node, value: Array) -> float:
    """Summarises a new node, and returns its impurity."""
    node.left, node.input, node.threshold, node.gain = 0, 0, 0.0, NO_CUT
    node.rows, impurity = summarise(sample, node.start, node.end)
    for output in range(len(value)):
        value[output] = sample.value[output]
    return impurity
