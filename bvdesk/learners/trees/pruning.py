"""Cost-complexity pruning, at the level that errs least on rows that the tree has not seen.

At level α the subtree that minimises impurity / rows + α × tests is kept.
"""

from collections.abc import Iterable

import numpy as np

from bvdesk.learners.compiled import kernel, step
from bvdesk.learners.trees.fit import TreeFit
from bvdesk.learners.trees.growing import Grower
from bvdesk.learners.trees.heap import Heap, empty_heap, pop, push
from bvdesk.learners.trees.nodes import GrownTree
from bvdesk.learning_set import Array, LearningSet

# Levels or errors that differ by less than this share are equal, so that rounding decides nothing.
TIE = 1e-9


def prune_on_held_out(grower: Grower, held_out: Array, seed: int) -> TreeFit:
    tree = grower.grow(np.flatnonzero(~held_out), seed)
    benefits = held_out_benefits(tree, grower.data, held_out)
    levels = [pruning_levels(tree, tested) for tested in tree.first_tests(grower.limits)]
    candidates = [_candidates(own) for own in levels]
    saved = [_error_saved(own, benefits, tried) for own, tried in zip(levels, candidates, strict=True)]
    return TreeFit(tree, np.array(list(map(_best_subtree, levels, candidates, saved))), grower.data)


def prune_by_folds(grower: Grower, folds: Iterable[tuple[Array, Array]], seed: int) -> TreeFit:
    tree = grower.grow(np.arange(len(grower.data)), seed)
    levels = [pruning_levels(tree, tested) for tested in tree.first_tests(grower.limits)]
    candidates = [_candidates(own) for own in levels]
    saved = [np.zeros(len(tried)) for tried in candidates]
    for learning, tested_rows in folds:
        fold_tree = grower.grow(np.flatnonzero(learning), seed)
        benefits = held_out_benefits(fold_tree, grower.data, tested_rows)
        for variant, tested in enumerate(fold_tree.first_tests(grower.limits)):
            saved[variant] += _error_saved(pruning_levels(fold_tree, tested), benefits, candidates[variant])
    return TreeFit(tree, np.array(list(map(_best_subtree, levels, candidates, saved))), grower.data)


def pruning_levels(tree: GrownTree, tested: Array) -> Array:
    """For each of these tests, the level from which it is pruned; −1 at the other nodes."""
    count = len(tested)
    levels = np.full(count, -1.0)
    _merge_branches(tree.nodes, tested, empty_heap(count), np.empty((3, count), np.int64), levels)
    return levels


def held_out_benefits(tree: GrownTree, data: LearningSet, held_out: Array) -> Array:
    """For each test, the squared error or the mistakes that it spares these rows."""
    answers = tree.values.argmax(axis=1) if data.classes else tree.values[:, 0]
    benefits = np.zeros(len(answers))
    x, y = np.array(data.x[held_out], np.float64, order="C"), data.y[held_out].astype(np.float64)
    _add_benefits(tree.nodes, answers.astype(np.float64), x, y, bool(data.classes), benefits)
    return benefits


def _candidates(levels: Array) -> Array:
    """One level for each subtree of the sequence, the smallest first: the geometric middle of its range."""
    roots = np.sqrt(np.sort(np.append(levels[levels > 0], 0.0))[::-1])
    is_step = roots[1:] < roots[:-1] * (1 - TIE)
    return np.append(np.inf, (roots[:-1] * roots[1:])[is_step])


def _error_saved(levels: Array, benefits: Array, candidates: Array) -> Array:
    """At each candidate level, the benefit of the tests that are kept."""
    tests = np.flatnonzero(levels > 0)
    tests = tests[np.argsort(-levels[tests])]
    return np.append(0.0, np.cumsum(benefits[tests]))[np.searchsorted(-levels[tests], -candidates)]


def _best_subtree(levels: Array, candidates: Array, saved: Array) -> Array:
    """The mask of the smallest among the subtrees that err least."""
    return np.asarray(levels > candidates[np.argmax(saved >= saved.max() * (1 - TIE))])


@kernel
def _merge_branches(nodes: Array, tested: Array, queue: Heap, links: Array, levels: Array) -> None:
    """Groups the tests that are pruned together, in O(n log n). A group's level is its mean gain per row.

    A test cannot outlast its parent. So the group with the highest mean either joins its parent's group or,
    if that is already settled at a higher level, is settled itself. A group is named by its top test.
    """
    parent, group, size = links[0], links[1], links[2]
    gain = np.empty(len(nodes))
    for index in range(len(nodes)):
        if tested[index]:
            parent[nodes[index].left] = parent[nodes[index].left + 1] = index
            group[index], size[index], gain[index] = index, 1, nodes[index].gain / nodes[0].rows
            push(queue, gain[index], index)
    while queue.size[0]:
        top = pop(queue)
        if group[top] != top or levels[top] >= 0:
            continue  # queued before the group's mean rose
        above = _group_of(group, parent[top]) if top else top
        if above == top or levels[above] >= 0:
            mean = gain[top] / size[top]
            levels[top] = min(mean, levels[above]) if top else mean
        else:
            group[top] = above
            gain[above] += gain[top]
            size[above] += size[top]
            push(queue, gain[above] / size[above], above)
    for index in range(len(nodes)):
        if tested[index]:
            levels[index] = levels[group[index]]


@step
def _group_of(group: Array, index: int) -> int:
    while group[index] != index:
        group[index] = group[group[index]]
        index = group[index]
    return index


@kernel
def _add_benefits(nodes: Array, answers: Array, x: Array, y: Array, is_class: bool, benefits: Array) -> None:
    for case in range(len(x)):
        index = 0
        while nodes[index].left:
            node = nodes[index]
            child = node.left + int(x[case, node.input] > node.threshold)
            before, after = answers[index] - y[case], answers[child] - y[case]
            benefits[index] += int(before != 0) - int(after != 0) if is_class else before**2 - after**2
            index = child
