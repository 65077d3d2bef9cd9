"""Makes a node's test depend less on the learning set: a stabilised threshold, and a vote on the input."""

from typing import NamedTuple

import numpy as np

from bvdesk.learners.compiled import step
from bvdesk.learners.trees.heap import Heap, empty_heap, pop, push
from bvdesk.learners.trees.nodes import Node
from bvdesk.learners.trees.splitting.rule import BOOTSTRAP, MEAN_OF_BEST, MEDIAN, Rule
from bvdesk.learners.trees.splitting.sample import (
    NO_CUT,
    Sample,
    best_cut,
    count_left,
    keep_present,
    midpoint,
    sibling,
    summarise,
)
from bvdesk.learning_set import Array

PEAK_FOOT = 0.7  # a peak of the score ends where the gain falls below this share of the best


class Workspace(NamedTuple):
    """Scratch arrays for stabilising a test."""

    resample: Sample  # a bootstrap sample of the node's rows
    ranking: Heap
    votes: Array


def workspace(sample: Sample, rule: Rule) -> Workspace | None:
    """None for a rule that stabilises nothing: numba then leaves this module out, and compiles sooner."""
    if not rule.is_stabilised:
        return None
    inputs, size = sample.columns.shape
    return Workspace(sibling(sample), empty_heap(size), np.empty(inputs, np.int64))


@step
def stabilise_threshold(work: Workspace, sample: Sample, rule: Rule, node: Node, impurity: float) -> None:
    """Sets the threshold and gain of a summarised node for its input, unless that is constant there."""
    start, end = node.start, node.end
    x, rows = sample.columns[node.input], sample.order[node.input, start:end]
    only = sample.inputs[:1]
    only[0] = node.input
    _, position, gain = best_cut(sample, start, end, node.rows, impurity, only)
    if gain == NO_CUT:
        return
    best = threshold = midpoint(x, rows, position)
    if rule.threshold == MEAN_OF_BEST:
        first, last = _peak(sample.gains[: len(rows) - 1], position)
        wanted = int(rule.best_share * node.rows + 0.5)
        threshold = _mean_of_best(x, rows[first : last + 2], sample.gains[first:], wanted, work.ranking)
    elif rule.threshold == BOOTSTRAP:
        threshold = _mean_over_resamples(work, sample, rule, node, only)
    elif rule.threshold == MEDIAN:
        threshold = _median(x, rows, sample.weight, node.rows)
    node.threshold = threshold if x[rows[0]] <= threshold < x[rows[-1]] else best
    node.gain = sample.gains[count_left(x, rows, node.threshold) - 1]


@step
def _peak(gains: Array, best: int) -> tuple[int, int]:
    """The first and last position of the stretch round the best cut where the gain stays high.

    A score may have two peaks, and the mean of thresholds from both would lie in the valley between them.
    """
    foot, first, last = PEAK_FOOT * gains[best], best, best
    while first > 0 and not NO_CUT < gains[first - 1] < foot:
        first -= 1
    while last + 1 < len(gains) and not NO_CUT < gains[last + 1] < foot:
        last += 1
    return first, last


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
    start, end = node.start, node.end
    resample, copies, count = work.resample, sample.spare, 0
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
def elect_input(work: Workspace, sample: Sample, rule: Rule, node: Node, inputs: Array) -> None:
    """Sets the input to the one that is best in most bootstrap samples. The present one wins a tie."""
    for column in inputs:
        work.votes[column] = 0
    for _ in range(rule.resamples):
        column, _threshold = _best_in_resample(work, sample, node, inputs)
        if column >= 0:
            work.votes[column] += 1
    for column in inputs:
        if work.votes[column] > work.votes[node.input]:
            node.input = column
