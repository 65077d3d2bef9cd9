"""The kernels of histogram boosting: trees on binned inputs, grown leaf by leaf."""

import numpy as np

from bvdesk.learners.compiled import kernel, step
from bvdesk.learning_set import Array

INPUT, BIN, LEFT = 0, 1, 2  # a node's columns. A leaf has the input −1, and a right child follows the left
SMOOTHING = 1.0  # added to a leaf's summed curvature
LEAST_CURVATURE = 1e-3


@kernel
def binned(x: Array, edges: Array) -> Array:
    """(rows, inputs): how many of its input's ascending edges lie below each value."""
    codes = np.empty(x.shape, np.uint8)
    for row in range(x.shape[0]):
        for at in range(x.shape[1]):
            low, high = 0, edges.shape[1]
            while low < high:
                middle = (low + high) // 2
                if edges[at, middle] < x[row, at]:
                    low = middle + 1
                else:
                    high = middle
            codes[row, at] = low
    return codes


@step
def _count(codes: Array, slopes: Array, rows: Array, start: int, end: int, histogram: Array) -> None:
    """(inputs, bins, 3): the summed gradient, curvature and number of these rows."""
    for at in range(histogram.shape[0]):
        for code in range(histogram.shape[1]):
            histogram[at, code, 0] = histogram[at, code, 1] = histogram[at, code, 2] = 0.0
    for place in range(start, end):
        row = rows[place]
        gradient, curvature = slopes[row, 0], slopes[row, 1]
        for at in range(codes.shape[1]):
            code = codes[row, at]
            histogram[at, code, 0] += gradient
            histogram[at, code, 1] += curvature
            histogram[at, code, 2] += 1.0


@step
def _subtract(whole: Array, part: Array) -> None:
    for at in range(whole.shape[0]):
        for code in range(whole.shape[1]):
            for what in range(3):
                whole[at, code, what] -= part[at, code, what]


@step
def _best_test(histogram: Array, least_rows: int) -> tuple[float, int, int, float]:
    """The gain G²/H of the best test, its input and its bin; and the node's own value, −G/H."""
    gradient = curvature = count = 0.0
    for code in range(histogram.shape[1]):
        gradient += histogram[0, code, 0]
        curvature += histogram[0, code, 1]
        count += histogram[0, code, 2]
    own = gradient * gradient / (curvature + SMOOTHING)
    best, best_input, best_bin = own, -1, 0
    for at in range(histogram.shape[0] if count >= 2 * least_rows else 0):
        g = h = n = 0.0
        for code in range(histogram.shape[1] - 1):
            if histogram[at, code, 2] == 0:
                continue
            g, h, n = g + histogram[at, code, 0], h + histogram[at, code, 1], n + histogram[at, code, 2]
            if count - n < least_rows:
                break
            if n >= least_rows and min(h, curvature - h) > LEAST_CURVATURE:
                score = g * g / (h + SMOOTHING) + (gradient - g) ** 2 / (curvature - h + SMOOTHING)
                if score > best * (1 + 1e-9):  # so that rounding breaks no tie
                    best, best_input, best_bin = score, at, code
    return best - own, best_input, best_bin, -gradient / (curvature + SMOOTHING)


@step
def _partition(codes: Array, rows: Array, spare: Array, start: int, end: int, at: int, code: int) -> int:
    """Keeps both sides in the rows' order, which is that of memory. Returns where the right one starts."""
    middle, waiting = start, 0
    for place in range(start, end):
        row = rows[place]
        goes_left = codes[row, at] <= code
        rows[middle] = spare[waiting] = row
        middle, waiting = middle + goes_left, waiting + 1 - goes_left
    for place in range(waiting):
        rows[middle + place] = spare[place]
    return middle


@kernel
def grow(
    codes: Array, slopes: Array, least_rows: int, rate: float, histograms: Array, scores: Array
) -> tuple[Array, Array]:
    """A tree's nodes and values, with at most a leaf for each histogram. It adds itself to `scores`.

    The larger child's histogram is its parent's less the smaller one's.
    """
    most = 2 * len(histograms) - 1
    nodes, values, gains = np.full((most, 3), -1, np.int32), np.zeros(most), np.zeros(most)
    tests, spans, slots = (
        np.zeros((most, 2), np.int64),
        np.zeros((most, 2), np.int64),
        np.zeros(most, np.int64),
    )
    rows, spare = np.arange(len(codes), dtype=np.int32), np.empty(len(codes) + 1, np.int32)
    spans[0, 1], size = len(codes), 1
    _count(codes, slopes, rows, 0, len(codes), histograms[0])
    gains[0], tests[0, 0], tests[0, 1], values[0] = _best_test(histograms[0], least_rows)
    while size < most and gains.max() > 0:
        node = int(gains.argmax())
        start, end, at, code = spans[node, 0], spans[node, 1], tests[node, 0], tests[node, 1]
        middle = _partition(codes, rows, spare, start, end, at, code)
        nodes[node, INPUT], nodes[node, BIN], nodes[node, LEFT], gains[node] = at, code, size, 0.0
        spans[size, 0], spans[size, 1], spans[size + 1, 0], spans[size + 1, 1] = start, middle, middle, end
        small = size + (middle - start > end - middle)
        slots[small], slots[2 * size + 1 - small] = (size + 1) // 2, slots[node]
        _count(codes, slopes, rows, spans[small, 0], spans[small, 1], histograms[slots[small]])
        _subtract(histograms[slots[node]], histograms[slots[small]])
        for child in range(size, size + 2):
            found = _best_test(histograms[slots[child]], least_rows)
            gains[child], tests[child, 0], tests[child, 1], values[child] = found
        size += 2
    for node in range(size):
        values[node] *= rate
        if nodes[node, INPUT] < 0:
            for place in range(spans[node, 0], spans[node, 1]):
                scores[rows[place]] += values[node]
    return nodes, values


@kernel
def add_trees(codes: Array, nodes: Array, values: Array, scores: Array) -> None:
    """Adds (trees, nodes, …) to the (outputs, rows) scores. The trees take turns among the outputs."""
    for tree in range(len(nodes)):
        output = tree % len(scores)
        for row in range(len(codes)):
            node = 0
            while nodes[tree, node, INPUT] >= 0:
                goes_right = codes[row, nodes[tree, node, INPUT]] > nodes[tree, node, BIN]
                node = nodes[tree, node, LEFT] + goes_right
            scores[output, row] += values[tree, node]
