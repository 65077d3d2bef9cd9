"""Grows the trees of gradient boosting, one after another, on rows that were sorted once.

A row has one *score* for a number, one for two classes (the log odds), and otherwise one for each class.
Each round gives every score a tree, fitted to its residuals: the target minus what the scores predict.
"""

from math import exp
from typing import NamedTuple

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learners.compiled import kernel, step
from bvdesk.learners.trees.growing import VALUES_PER_CALL, add_children, make_leaf, sort_rows
from bvdesk.learners.trees.nodes import NODE, Grove
from bvdesk.learners.trees.splitting.choosing import list_inputs, take_best_test
from bvdesk.learners.trees.splitting.rule import Rule
from bvdesk.learners.trees.splitting.sample import Sample, count_left, empty_sample, partition
from bvdesk.learning_set import Array, LearningSet

LEAST_CURVATURE = 1e-150  # a leaf with less is certain of all its rows, and takes no step


class Progress(NamedTuple):
    """Where boosting stands. Each array is (scores, rows)."""

    targets: Array  # numbers, or indicators of classes
    scores: Array
    residuals: Array  # as they were when the round began
    has_classes: bool


def boost(data: LearningSet, targets: Array, start: Array, rounds: int, depth: int, rate: float) -> Grove:
    """The trees, round by round and score by score. A leaf's value is what it adds to its score."""
    size = len(data)
    sample = empty_sample(LearningSet(data.x, np.zeros(size)))
    sample.weight[:] = 1
    sorted_rows = sort_rows(sample)
    targets, scores = np.array(targets, np.float64, order="C"), np.repeat(start[:, None], size, axis=1)
    progress = Progress(targets, scores, np.empty_like(scores), bool(data.classes))
    trees, room = rounds * len(start), 2 * min(2**depth, size) - 1
    grove = Grove(np.zeros((trees, room), NODE), np.zeros((trees, room, 1)), np.zeros(trees, np.int64))
    at_once = max(1, VALUES_PER_CALL // (depth * data.x.size))
    for first in range(0, trees, at_once):
        checkpoint()
        _boost(sample, sorted_rows, progress, Rule(), grove, first, min(first + at_once, trees), depth, rate)
    return grove


@kernel
def _boost(
    sample: Sample,
    sorted_rows: Array,
    progress: Progress,
    rule: Rule,
    grove: Grove,
    first: int,
    end: int,
    depth: int,
    rate: float,
) -> None:
    for tree in range(first, end):
        score, nodes, values = tree % len(progress.scores), grove.nodes[tree], grove.values[tree]
        if score == 0:
            _find_residuals(progress)
        _copy(progress.residuals[score], sample.target)
        for column in range(len(sorted_rows)):
            _copy(sorted_rows[column], sample.order[column])
        # Another place starts each tree's lists of inputs elsewhere, so that ties favour no input.
        nodes[0].end, nodes[0].place = len(sample.target), tree // len(progress.scores)
        grove.counts[tree] = count = _grow_levels(sample, rule, nodes, values, depth)
        for index in range(count):
            leaf = nodes[index]
            if not leaf.left:
                rows = sample.order[leaf.input, leaf.start : leaf.end]
                values[index, 0] = change = rate * _best_step(progress, sample.target, rows)
                for row in rows:
                    progress.scores[score, row] += change


@step
def _copy(source: Array, destination: Array) -> None:
    for position in range(len(source)):
        destination[position] = source[position]


@step
def _find_residuals(progress: Progress) -> None:
    targets, scores, residuals, has_classes = progress
    for row in range(scores.shape[1]):
        if not has_classes:
            residuals[0, row] = targets[0, row] - scores[0, row]
        elif len(scores) == 1:
            residuals[0, row] = targets[0, row] - 1 / (1 + exp(-scores[0, row]))
        else:
            largest, total = scores[0, row], 0.0
            for score in range(len(scores)):
                largest = max(largest, scores[score, row])
            for score in range(len(scores)):
                residuals[score, row] = exp(scores[score, row] - largest)
                total += residuals[score, row]
            for score in range(len(scores)):
                residuals[score, row] = targets[score, row] - residuals[score, row] / total


@step
def _grow_levels(sample: Sample, rule: Rule, nodes: Array, values: Array, depth: int) -> int:
    """Grows a tree from its root, and counts its nodes. A leaf's rows are order[leaf.input, start:end]."""
    first, count = 0, 1
    for level in range(1, depth + 1):
        end = count
        for index in range(first, end):
            node = nodes[index]
            impurity = make_leaf(sample, node, values[index])
            inputs = sample.inputs[: list_inputs(sample, rule, node) if impurity > 0 else 0]
            if len(inputs):
                take_best_test(sample, node, impurity, inputs)
            if node.gain < 0:
                continue
            if level < depth:
                middle = partition(sample, node.start, node.end, node.input, node.threshold)
            else:  # no test follows, so the other inputs' orders are not needed
                rows = sample.order[node.input, node.start : node.end]
                middle = node.start + count_left(sample.columns[node.input], rows, node.threshold)
            add_children(nodes, node, count, middle)
            nodes[count].input = nodes[count + 1].input = node.input
            count += 2
        first = end
    return count


@step
def _best_step(progress: Progress, residuals: Array, rows: Array) -> float:
    """The rows' mean residual. For classes, Newton's step Σr / Σp(1 − p), times (K − 1)/K for K scores."""
    total = curvature = 0.0
    for row in rows:
        total += residuals[row]
        curvature += abs(residuals[row]) * (1 - abs(residuals[row]))
    if not progress.has_classes:
        return total / len(rows)
    scores = len(progress.scores)
    share = (scores - 1) / scores if scores > 1 else 1.0
    return share * total / curvature if curvature > LEAST_CURVATURE * len(rows) else 0.0
