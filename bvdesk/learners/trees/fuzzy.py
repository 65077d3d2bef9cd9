"""The fuzzy tree: a tree's exact average prediction under Gaussian noise on the inputs.

A leaf's weight is the product over inputs of Φ((high − x) / s) − Φ((low − x) / s), for the leaf's box.
Each test thus splits its node's weight by the probability on either side of it, within the node's box.
"""

from math import erfc, pi, sqrt

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learners.compiled import kernel, kernel_input, step
from bvdesk.learners.trees.nodes import GrownTree
from bvdesk.learning_set import Array

NEGLIGIBLE = 1e-11  # below a node of less weight, each child's value stands for its whole branch
REACH, PIECES_PER_UNIT = 8, 128  # Φ is tabled on ±REACH, to within 1e-11
NODES_PER_CALL = 4_000_000  # the most that the kernel visits between checkpoints


def _cubic_pieces() -> Array:
    """(pieces, 4): the cubics in 0 ≤ t < 1 that match Φ and its slope at both ends of each piece."""
    z = np.arange(-REACH * PIECES_PER_UNIT, REACH * PIECES_PER_UNIT + 2) / PIECES_PER_UNIT
    value = np.array([erfc(-point / sqrt(2)) / 2 for point in z])
    slope = np.exp(-z * z / 2) / sqrt(2 * pi) / PIECES_PER_UNIT
    rise, first, last = np.diff(value), slope[:-1], slope[1:]
    return np.column_stack([value[:-1], first, 3 * rise - 2 * first - last, first + last - 2 * rise])


PIECES = _cubic_pieces()


def predict_fuzzy(tree: GrownTree, x: Array, deviations: Array) -> Array:
    """(cases, outputs), for noise with this standard deviation on each input."""
    x, sharpness = kernel_input(x), 1 / np.maximum(deviations, 1e-300)
    bounds = np.empty((len(tree.nodes), 2), np.uint32)
    _find_bounds(tree.nodes, bounds)
    predictions = np.empty((len(x), tree.values.shape[1]))
    batch = max(1, NODES_PER_CALL // len(tree.nodes))
    for first in range(0, len(x), batch):
        checkpoint()
        cases = slice(first, first + batch)
        _predict_fuzzy(*tree, bounds, PIECES, sharpness, x[cases], predictions[cases])
    return predictions


@kernel
def _find_bounds(nodes: Array, bounds: Array) -> None:
    """For each test, the nearest ancestors that bound its input from below and from above.

    The two numbers after the last node stand for −∞ and +∞.
    """
    parent = np.empty(len(nodes), np.int64)
    for index in range(len(nodes)):
        node = nodes[index]
        if not node.left:
            continue
        parent[node.left] = parent[node.left + 1] = index
        bounds[index, 0], bounds[index, 1] = len(nodes), len(nodes) + 1
        below = index
        while below and nodes[parent[below]].input != node.input:
            below = parent[below]
        if below:
            above = parent[below]
            bounds[index, 0], bounds[index, 1] = bounds[above, 0], bounds[above, 1]
            bounds[index, int(below == nodes[above].left)] = above


@step
def _normal_cdf(z: float, pieces: Array) -> float:
    # Written so that even a NaN stays inside the table.
    at = (min(z, REACH) + REACH) * PIECES_PER_UNIT if z > -REACH else 0.0
    piece = np.uint32(at)
    t = at - piece
    return float(pieces[piece, 0] + t * (pieces[piece, 1] + t * (pieces[piece, 2] + t * pieces[piece, 3])))


@kernel
def _predict_fuzzy(
    nodes: Array, values: Array, bounds: Array, pieces: Array, sharpness: Array, x: Array, predictions: Array
) -> None:
    count = len(nodes)
    queue, ends = np.empty(count, np.uint32), np.empty(count, np.uint32)
    weight, cdf = np.empty(count), np.empty(count + 2)
    weight[0], cdf[count], cdf[count + 1] = 1.0, 0.0, 1.0
    for case in range(len(x)):
        queue[0] = ends[0] = 0
        queued, ended = np.uint64(count > 1), np.uint64(count == 1)
        visited = np.uint64(0)
        while visited < queued:
            index = queue[visited]
            visited += np.uint64(1)
            node = nodes[index]
            low, high = cdf[bounds[index, 0]], cdf[bounds[index, 1]]
            z = (node.threshold - x[case, node.input]) * sharpness[node.input]
            cdf[index] = cut = min(max(_normal_cdf(z, pieces), low), high)
            density, matters = weight[index] / max(high - low, 1e-300), weight[index] > NEGLIGIBLE
            for side in range(2):
                child = np.uint32(node.left + side)
                weight[child] = density * (high - cut if side else cut - low)
                # Writing to both lists spares a branch that no processor could predict.
                queue[queued] = ends[ended] = child
                goes_on = (nodes[child].left > 0) & matters
                queued += np.uint64(goes_on)
                ended += np.uint64(not goes_on)
        for output in range(values.shape[1]):
            # Measuring from the root's value keeps the digits of a large target.
            origin, shift = values[0, output] if values.shape[1] == 1 else 0.0, 0.0
            for end in ends[:ended]:
                shift += weight[end] * (values[end, output] - origin)
            predictions[case, output] = origin + shift
