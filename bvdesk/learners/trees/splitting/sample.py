"""Weighted rows, sorted by every input, and the score of each way to cut them."""

from typing import Any, NamedTuple

import numpy as np

from bvdesk.learners.compiled import step
from bvdesk.learning_set import Array, LearningSet

# Gains closer than this share of a node's impurity are tied, so that rounding never picks a test.
TIE = 1e-11
NO_CUT = -1.0


class Sample(NamedTuple):
    """The rows that a tree grows on.

    A node's rows are a slice of `order`. A cut at position i sends its rows up to the i-th to the left.
    """

    columns: Array  # (inputs, rows)
    target: Array
    classes: int
    n_log_n: Array  # n ln n for every possible count of rows
    weight: Array  # how often each row occurs
    order: Array  # (inputs, rows): the rows that occur, sorted by each input within each node
    # `summarise` fills these three for one node.
    value: Array  # (outputs,): the mean target, or the class shares
    residual: Array  # weight × (target − mean)
    counts: Array  # (3, classes): in the node, and to the left and right of a moving cut
    gains: Array  # of the cut at each position, for the input that was scanned last
    inputs: Array  # those that a node may test
    goes_left: Array  # for each row of the node that is being split
    spare: Array  # room for every row


def empty_sample(*sets: LearningSet) -> Sample:
    """Several sets of one shape lie end to end, and each is then the root of its own tree."""
    data, size = sets[0], len(sets) * len(sets[0])
    counts = np.arange(len(data) + 1.0 if data.classes else 1.0)
    return Sample(
        columns=np.concatenate([one.x.T for one in sets], axis=1, out=np.empty((data.x.shape[1], size))),
        target=np.concatenate([one.y for one in sets], dtype=np.float64),
        classes=int(data.classes),
        n_log_n=counts * np.log(np.maximum(counts, 1)),
        **_working_arrays(size, data.x.shape[1], data.outputs),
    )


def sibling(sample: Sample) -> Sample:
    """Room for another sample of the same learning set."""
    inputs, size = sample.columns.shape
    return sample._replace(**_working_arrays(size, inputs, len(sample.value)))


def _working_arrays(size: int, inputs: int, outputs: int) -> dict[str, Any]:
    return {
        "weight": np.empty(size),
        "order": np.empty((inputs, size), np.uint32),
        "value": np.empty(outputs),
        "residual": np.empty(size),
        "counts": np.empty((3, outputs), np.uint32),
        "gains": np.empty(size),
        "inputs": np.empty(inputs, np.int64),
        "goes_left": np.empty(size, np.uint8),
        "spare": np.empty(size, np.uint32),
    }


@step
def keep_present(sample: Sample, source: Array, start: int, end: int) -> int:
    """Copies the rows of source[:, start:end] that occur to `sample.order`. Returns where they end."""
    kept = 0
    for column in range(len(source)):
        rows, order = source[column, start:end], sample.order[column, start:end]
        kept = 0
        for position in range(len(rows)):
            order[kept] = rows[position]
            kept += sample.weight[rows[position]] > 0
    return start + kept


@step
def summarise(sample: Sample, start: int, end: int) -> tuple[float, float]:
    """A node's weight and impurity: Σ(y − ȳ)², or weight × entropy. It is exactly 0 if the node is pure."""
    rows = sample.order[0, start:end]
    weight, target = sample.weight, sample.target
    total = impurity = 0.0
    if sample.classes:
        counts = sample.counts[0]
        for label in range(sample.classes):
            counts[label] = 0
        for row in rows:
            counts[int(target[row])] += np.uint32(weight[row])
            total += weight[row]
        for label in range(sample.classes):
            sample.value[label] = counts[label] / total
            impurity -= sample.n_log_n[counts[label]]
        return total, impurity + sample.n_log_n[int(total)]
    # Measuring from one of the targets keeps the digits of large ones.
    origin, shift = target[rows[0]], 0.0
    for row in rows:
        total += weight[row]
        shift += weight[row] * (target[row] - origin)
    shift /= total
    sample.value[0] = origin + shift
    for row in rows:
        deviation = target[row] - origin - shift
        sample.residual[row] = weight[row] * deviation
        impurity += weight[row] * deviation * deviation
    return total, impurity


@step
def _variance_gains(
    rows: Array, x: Array, weight: Array, residual: Array, total: float, gains: Array
) -> float:
    """gain = (Σ left residuals)² × total / (left × right). Returns the largest."""
    left = left_sum = 0.0
    best = NO_CUT
    row, later = rows[0], rows[1:]
    value = x[row]
    for position in range(len(later)):
        left += weight[row]
        left_sum += residual[row]
        row = later[position]
        gain = left_sum * left_sum * total / (left * (total - left)) if value < x[row] else NO_CUT
        value = x[row]
        gains[position] = gain
        best = max(best, gain)
    return best


@step
def _entropy_gains(sample: Sample, rows: Array, x: Array, total: float, impurity: float) -> float:
    """gain = impurity − Σ over both sides of (n ln n − Σ over classes of c ln c). Returns the largest."""
    n_log_n, on_left, on_right = sample.n_log_n, sample.counts[1], sample.counts[2]
    for label in range(sample.classes):
        on_left[label], on_right[label] = 0, sample.counts[0, label]
    left, right = np.uint64(0), np.uint64(total)
    class_terms = n_log_n[right] - impurity
    best = NO_CUT
    for position in range(len(rows) - 1):
        row = rows[position]
        own, moved = np.uint32(sample.target[row]), np.uint32(sample.weight[row])
        had_left, had_right = on_left[own], on_right[own]
        on_left[own], on_right[own] = had_left + moved, had_right - moved
        class_terms += (
            n_log_n[had_left + moved] - n_log_n[had_left] + n_log_n[had_right - moved] - n_log_n[had_right]
        )
        left, right = left + moved, right - moved
        gain = max(0.0, impurity + class_terms - n_log_n[left] - n_log_n[right])
        sample.gains[position] = gain if x[row] < x[rows[position + 1]] else NO_CUT
        best = max(best, sample.gains[position])
    return best


@step
def best_cut(
    sample: Sample, start: int, end: int, total: float, impurity: float, inputs: Array
) -> tuple[int, int, float]:
    """The input, position and gain of a summarised node's best cut on these inputs; the first wins a tie."""
    best_input, best_position, best_gain = inputs[0], 0, NO_CUT
    tie, bar = TIE * impurity, NO_CUT
    for column in inputs:
        rows, x = sample.order[column, start:end], sample.columns[column]
        if sample.classes:
            gain = _entropy_gains(sample, rows, x, total, impurity)
        else:
            gain = _variance_gains(rows, x, sample.weight, sample.residual, total, sample.gains)
        if gain > bar:
            best_input, best_position, best_gain, bar = column, 0, gain, gain + tie
            while sample.gains[best_position] < max(0.0, gain - tie):
                best_position += 1
    return best_input, best_position, best_gain


@step
def midpoint(x: Array, rows: Array, position: int) -> float:
    low, high = x[rows[position]], x[rows[position + 1]]
    middle = low / 2 + high / 2
    return float(middle if low <= middle < high else low)


@step
def count_left(x: Array, rows: Array, threshold: float) -> int:
    count = 0
    while count < len(rows) and x[rows[count]] <= threshold:
        count += 1
    return count


@step
def partition(sample: Sample, start: int, end: int, tested: int, threshold: float) -> int:
    """Moves the rows that go left to the front, keeping each order. Returns where the others start."""
    order, spare, goes_left, x = sample.order, sample.spare, sample.goes_left, sample.columns[tested]
    first, last, one = np.uint64(start), np.uint64(end), np.uint64(1)  # unsigned: no check for wrapping
    middle = first
    for position in range(first, last):
        row = order[tested, position]
        goes_left[row] = x[row] <= threshold
        middle += goes_left[row]
    for column in range(len(order)):
        if column == tested:
            continue
        rows = order[column]
        if middle - first == last - middle == one:  # a third of a full tree's tests part two rows
            rows[first], rows[middle] = order[tested, first], order[tested, middle]
            continue
        left, right = first, np.uint64(0)
        for position in range(first, last):
            row = rows[position]
            side = np.uint64(goes_left[row])
            # Writing to both sides spares a branch that no processor could predict.
            rows[left] = spare[right] = row
            left += side
            right += one - side
        for moved in range(right):
            rows[middle + moved] = spare[moved]
    return int(np.int64(middle))
