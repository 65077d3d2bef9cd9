"""Chooses the test of one node: the best, or a random one."""

from math import log, sqrt

import numpy as np

from bvdesk.learners.compiled import step
from bvdesk.learners.trees.nodes import Node
from bvdesk.learners.trees.splitting.rule import GAUSSIAN, UNIFORM, Rule
from bvdesk.learners.trees.splitting.sample import NO_CUT, Sample, best_cut, count_left, midpoint
from bvdesk.learning_set import Array


@step
def list_inputs(sample: Sample, rule: Rule, node: Node) -> int:
    """Fills `sample.inputs` with those to try, among those that vary in the node, and counts them.

    Small nodes are full of ties. Each node starts the list elsewhere, so that they favour no input.
    """
    inputs = sample.inputs
    count, column = 0, node.place % len(inputs)
    for _ in range(len(inputs)):
        x, rows = sample.columns[column], sample.order[column]
        inputs[count] = column
        count += x[rows[node.start]] < x[rows[node.end - 1]]
        column = column + 1 if column + 1 < len(inputs) else 0
    if rule.inputs_tried:
        for drawn in range(min(count, rule.inputs_tried)):
            other = drawn + int(np.random.random() * (count - drawn))
            inputs[drawn], inputs[other] = inputs[other], inputs[drawn]
        count = min(count, rule.inputs_tried)
    # Every input cuts two rows equally well.
    return min(count, 1) if node.end - node.start == 2 else count


@step
def take_best_test(sample: Sample, node: Node, impurity: float, inputs: Array) -> None:
    """Sets the input, threshold and gain of a summarised node, unless none of these inputs varies there."""
    start, end = node.start, node.end
    column, position, gain = best_cut(sample, start, end, node.rows, impurity, inputs)
    if gain != NO_CUT:
        node.input, node.gain = column, gain
        node.threshold = midpoint(sample.columns[column], sample.order[column, start:end], position)


@step
def draw_test(sample: Sample, rule: Rule, node: Node, impurity: float, inputs: Array) -> None:
    """Draws a threshold for one input after another, and keeps the best test or the first good enough."""
    start, end = node.start, node.end
    best = NO_CUT
    for tried in range(len(inputs)):
        x, rows = sample.columns[inputs[tried]], sample.order[inputs[tried], start:end]
        threshold = _draw_threshold(x, rows, sample.weight, node.rows, rule)
        lefts = count_left(x, rows, threshold)
        best_cut(sample, start, end, node.rows, impurity, inputs[tried : tried + 1])
        gain = sample.gains[lefts - 1]
        score = gain / impurity
        if rule.threshold == GAUSSIAN and sample.classes:
            score = 2 * gain / (impurity + _split_impurity(rows[:lefts], sample.weight, node.rows))
        if score > best:
            best, node.input, node.threshold, node.gain = score, inputs[tried], threshold, gain
        if rule.threshold == GAUSSIAN and score >= rule.min_score:
            return


@step
def _split_impurity(left_rows: Array, weight: Array, total: float) -> float:
    """Rows × the entropy of the side that a row goes to."""
    left = 0.0
    for row in left_rows:
        left += weight[row]
    return total * log(total) - left * log(left) - (total - left) * log(total - left)


@step
def _draw_threshold(x: Array, rows: Array, weight: Array, total: float, rule: Rule) -> float:
    """Uniform, or Gaussian with the rows' mean and deviation; either way it leaves rows on both sides."""
    low, high = x[rows[0]], x[rows[-1]]
    if rule.threshold == UNIFORM:
        share = np.random.random()
    else:
        mean = square = 0.0
        for row in rows:
            scaled = (x[row] - low) / (high - low)
            mean += weight[row] * scaled / total
            square += weight[row] * scaled * scaled / total
        share = -1.0
        while share < 0 or share >= 1:
            share = mean + sqrt(square - mean * mean) * np.random.standard_normal()
    threshold = low + share * (high - low)
    return float(threshold if threshold < high else low)
