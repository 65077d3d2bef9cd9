"""Chooses the test of one node: the best, a steadier one, or a random one."""

from math import log, sqrt
from typing import Any, NamedTuple

import numpy as np

from bvdesk.learners.trees.rule import BEST, BOOTSTRAP, GAUSSIAN, MEAN_OF_BEST, MEDIAN, UNIFORM, Rule
from bvdesk.learners.trees.sample import (
    NO_CUT,
    Sample,
    best_cut,
    count_left,
    keep_present,
    midpoint,
    sibling,
    summarise,
)
from bvdesk.learners.trees.steps import Heap, empty_heap, pop, push, step
from bvdesk.learning_set import Array

Node = Any  # one record of nodes.NODE, with `rows` set


class Workspace(NamedTuple):
    resample: Sample  # a bootstrap sample of the node's rows
    ranking: Heap
    spare: Array  # room for every row
    inputs: Array  # those that the node may test
    votes: Array


def workspace(sample: Sample) -> Workspace:
    inputs, size = sample.columns.shape
    return Workspace(
        sibling(sample), empty_heap(size), np.empty(size, np.uint32), *np.empty((2, inputs), np.int64)
    )


@step
def choose_test(sample: Sample, work: Workspace, rule: Rule, node: Node, impurity: float) -> None:
    """Sets the input, threshold and gain of a summarised node. The gain stays NO_CUT if it has no test."""
    inputs = work.inputs[: _list_inputs(sample, rule, node, work.inputs)]
    if len(inputs) == 0:
        return
    if rule.threshold >= UNIFORM:
        _draw_test(sample, rule, node, impurity, inputs)
        return
    start, end = np.int64(node.start), np.int64(node.end)
    column, position, node.gain = best_cut(sample, start, end, node.rows, impurity, inputs)
    node.input = column
    node.threshold = midpoint(sample.columns[column], sample.order[column, start:end], position)
    if rule.vote:
        node.input = _elect_input(work, sample, rule, node, inputs)
    if rule.vote or rule.threshold != BEST:
        place_threshold(sample, work, rule, node, impurity)


@step
def _list_inputs(sample: Sample, rule: Rule, node: Node, inputs: Array) -> int:
    """Lists the inputs to try, among those that vary in the node, and counts them.

    Small nodes are full of ties. Each node starts the list elsewhere, so that they favour no input.
    """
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
def place_threshold(sample: Sample, work: Workspace, rule: Rule, node: Node, impurity: float) -> None:
    """Sets the threshold and gain of a summarised node for its input, unless that is constant there."""
    start, end = np.int64(node.start), np.int64(node.end)
    x, rows = sample.columns[node.input], sample.order[node.input, start:end]
    only = work.inputs[:1]
    only[0] = node.input
    _, position, gain = best_cut(sample, start, end, node.rows, impurity, only)
    if gain == NO_CUT:
        return
    best = threshold = midpoint(x, rows, position)
    if rule.threshold == MEAN_OF_BEST:
        threshold = _mean_of_best(x, rows, sample.gains, int(rule.best_share * node.rows + 0.5), work.ranking)
    elif rule.threshold == BOOTSTRAP:
        threshold = _mean_over_resamples(work, sample, rule, node, only)
    elif rule.threshold == MEDIAN:
        threshold = _median(x, rows, sample.weight, node.rows)
    node.threshold = threshold if x[rows[0]] <= threshold < x[rows[-1]] else best
    node.gain = sample.gains[count_left(x, rows, node.threshold) - 1]


@step
def _mean_of_best(x: Array, rows: Array, gains: Array, wanted: int, ranking: Heap) -> float:
    """NaN if none is wanted."""
    ranking.size[0] = 0
    for position in range(len(rows) - 1):
        if gains[position] != NO_CUT:
            push(ranking, gains[position], position)
    count, total = min(wanted, ranking.size[0]), 0.0
    for _ in range(count):
        total += midpoint(x, rows, pop(ranking))
    return total / count


@step
def _median(x: Array, rows: Array, weight: Array, total: float) -> float:
    """The cut that comes nearest to halving the rows."""
    left, nearest, least = 0.0, 0, total
    for position in range(len(rows) - 1):
        left += weight[rows[position]]
        if x[rows[position]] < x[rows[position + 1]] and abs(2 * left - total) < least:
            nearest, least = position, abs(2 * left - total)
    return midpoint(x, rows, nearest)


@step
def _best_in_resample(work: Workspace, sample: Sample, node: Node, inputs: Array) -> tuple[int, float]:
    """The best input and threshold in a new bootstrap sample of the node's rows; −1 if it has no test."""
    start, end = np.int64(node.start), np.int64(node.end)
    resample, copies, count = work.resample, work.spare, 0
    for row in sample.order[0, start:end]:
        resample.weight[row] = 0
        for _ in range(int(sample.weight[row])):
            copies[count] = row
            count += 1
    for _ in range(count):
        resample.weight[copies[int(np.random.random() * count)]] += 1
    end = keep_present(resample, sample.order, start, end)
    total, impurity = summarise(resample, start, end)
    column, position, gain = best_cut(resample, start, end, total, impurity, inputs)
    if impurity == 0 or gain == NO_CUT:
        return -1, 0.0
    return column, midpoint(resample.columns[column], resample.order[column, start:end], position)


@step
def _mean_over_resamples(work: Workspace, sample: Sample, rule: Rule, node: Node, only: Array) -> float:
    """NaN if no bootstrap sample has a test."""
    count, total = 0, 0.0
    for _ in range(rule.resamples):
        column, threshold = _best_in_resample(work, sample, node, only)
        if column >= 0:
            count += 1
            total += threshold
    return total / count


@step
def _elect_input(work: Workspace, sample: Sample, rule: Rule, node: Node, inputs: Array) -> int:
    """The input that is best in most bootstrap samples. The node's own best one wins a tie."""
    for column in inputs:
        work.votes[column] = 0
    for _ in range(rule.resamples):
        column, _threshold = _best_in_resample(work, sample, node, inputs)
        if column >= 0:
            work.votes[column] += 1
    elected = int(np.int64(node.input))
    for column in inputs:
        if work.votes[column] > work.votes[elected]:
            elected = column
    return elected


@step
def _draw_test(sample: Sample, rule: Rule, node: Node, impurity: float, inputs: Array) -> None:
    """Draws a threshold for one input after another, and keeps the best test or the first good enough."""
    start, end = np.int64(node.start), np.int64(node.end)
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
    return threshold if threshold < high else low
