"""A tanh network's loss and gradient. Rows are innermost, so that every loop runs on vector registers.

Weights are one flat vector: layer after layer, and for each neuron its inputs' weights, then its bias.
"""

from typing import NamedTuple

import numpy as np

from bvdesk.learners.compiled import kernel, step, vector_step
from bvdesk.learning_set import Array

BLOCK_ROWS = 256  # a layer of ten then fits the processor's first cache
LANES = 32  # blocks are padded to a multiple of this, which leaves the vector loops no remainder

Five = tuple[float, float, float, float, float]  # a tuple stays in registers


class Batch(NamedTuple):
    """Rows in blocks of equal size."""

    x: Array  # (blocks, inputs, rows)
    targets: Array  # (blocks, outputs, rows)
    real: Array  # (blocks, rows): 1 for a row, 0 for padding

    @classmethod
    def of(cls, x: Array, targets: Array) -> "Batch":
        blocks = -(-len(x) // BLOCK_ROWS)
        rows = -(-len(x) // (max(blocks, 1) * LANES)) * LANES

        def blocked(values: Array) -> Array:
            padded = np.zeros((blocks * rows, values.shape[1]))
            padded[: len(values)] = values
            return padded.reshape(blocks, rows, values.shape[1]).transpose(0, 2, 1).copy()

        return cls(blocked(x), blocked(targets), blocked(np.ones((len(x), 1)))[:, 0].copy())


class Objective(NamedTuple):
    """The data, layer sizes and scratch arrays of a network's loss."""

    sizes: Array  # the inputs, the neurons of each hidden layer (all equal), the outputs
    decay: Array  # λ for each weight, 0 for a bias
    softmax: bool


@vector_step
def tanh(x: float) -> float:
    """The library's tanh does not vectorise. This takes a Padé fraction p/q at x/8, and doubles it thrice."""
    y = (20.0 if x > 20.0 else -20.0 if x < -20.0 else x) * 0.125
    square = y * y
    p = y * (135135.0 + square * (17325.0 + square * (378.0 + square)))
    q = 135135.0 + square * (62370.0 + square * (3150.0 + square * 28.0))
    for _ in range(3):
        p, q = 2.0 * p * q, p * p + q * q
    return p / q


@step
def _five_across(matrix: Array, row: int, i: int) -> Five:
    return matrix[row, i], matrix[row, i + 1], matrix[row, i + 2], matrix[row, i + 3], matrix[row, i + 4]


@step
def _five_down(matrix: Array, i: int, row: int) -> Five:
    return matrix[i, row], matrix[i + 1, row], matrix[i + 2, row], matrix[i + 3, row], matrix[i + 4, row]


@vector_step
def _dot(a: Five, b: Five) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] + a[4] * b[4]


@vector_step
def _plus(a: Five, factor: float, b: Five) -> Five:
    """a + factor·b"""
    return (
        a[0] + factor * b[0],
        a[1] + factor * b[1],
        a[2] + factor * b[2],
        a[3] + factor * b[3],
        a[4] + factor * b[4],
    )


@step
def _first_untiled(neuron: int, neurons: int, inputs: int) -> int:
    """Where a neuron's inputs start that lie in no tile."""
    return inputs - inputs % 5 if neuron < neurons - neurons % 2 else 0


@vector_step
def _add_product(matrix: Array, values: Array, sums: Array) -> None:
    """sums += matrix·values, in tiles of two neurons by five inputs: loads cost more than arithmetic."""
    (neurons, inputs), rows = matrix.shape, values.shape[1]
    for pair in range(neurons // 2):
        for group in range(inputs // 5):
            neuron, i = 2 * pair, 5 * group
            first, second = _five_across(matrix, neuron, i), _five_across(matrix, neuron + 1, i)
            for row in range(rows):
                five = _five_down(values, i, row)
                sums[neuron, row] += _dot(first, five)
                sums[neuron + 1, row] += _dot(second, five)
    for neuron in range(neurons):
        for i in range(_first_untiled(neuron, neurons, inputs), inputs):
            weight = matrix[neuron, i]
            for row in range(rows):
                sums[neuron, row] += weight * values[i, row]


@vector_step
def _weighted_sums(weights: Array, below: Array, above: Array) -> None:
    """above = W·below + bias."""
    for neuron in range(len(weights)):
        bias = weights[neuron, -1]
        for row in range(below.shape[1]):
            above[neuron, row] = bias
    _add_product(weights[:, :-1], below, above)


@vector_step
def _squash(values: Array, neurons: int) -> None:
    for neuron in range(neurons):
        for row in range(values.shape[1]):
            values[neuron, row] = tanh(values[neuron, row])


@vector_step
def _squared_error(outputs: Array, targets: Array, real: Array, slopes: Array) -> float:
    """½Σ(error)², and in `slopes` its derivative by each output."""
    loss = 0.0
    for row in range(len(real)):
        error = (outputs[0, row] - targets[0, row]) * real[row]
        slopes[0, row] = error
        loss += error * error
    return 0.5 * loss


@step
def _cross_entropy(outputs: Array, targets: Array, real: Array, slopes: Array) -> float:
    """−Σ ln softmax(outputs)[class], and in `slopes` its derivative by each output."""
    loss = 0.0
    for row in range(len(real)):
        top, total = -np.inf, 0.0
        for label in range(len(targets)):
            top = max(top, outputs[label, row])
        for label in range(len(targets)):
            slopes[label, row] = np.exp(max(outputs[label, row] - top, -200.0))
            total += slopes[label, row]
        loss += real[row] * np.log(total)
        for label in range(len(targets)):
            loss += targets[label, row] * (top - outputs[label, row])
            slopes[label, row] = real[row] * (slopes[label, row] / total - targets[label, row])
    return loss


@vector_step
def _add_gradient(slopes: Array, below: Array, gradient: Array) -> None:
    """gradient += slopes·belowᵀ, in the same tiles, and for the biases Σ slopes."""
    neurons, inputs, rows = len(gradient), gradient.shape[1] - 1, below.shape[1]
    for pair in range(neurons // 2):
        for group in range(inputs // 5):
            neuron, i = 2 * pair, 5 * group
            first = second = (0.0, 0.0, 0.0, 0.0, 0.0)
            for row in range(rows):
                five = _five_down(below, i, row)
                first = _plus(first, slopes[neuron, row], five)
                second = _plus(second, slopes[neuron + 1, row], five)
            for offset in range(5):
                gradient[neuron, i + offset] += first[offset]
                gradient[neuron + 1, i + offset] += second[offset]
    for neuron in range(neurons):
        for i in range(_first_untiled(neuron, neurons, inputs), inputs):
            total = 0.0
            for row in range(rows):
                total += slopes[neuron, row] * below[i, row]
            gradient[neuron, i] += total
        total = 0.0
        for row in range(rows):
            total += slopes[neuron, row]
        gradient[neuron, inputs] += total


@vector_step
def _propagate_back(weights: Array, slopes: Array, below: Array, slopes_below: Array) -> None:
    """slopes below = (Wᵀ·slopes)(1 − below²)."""
    inputs, rows = weights.shape[1] - 1, below.shape[1]
    for i in range(inputs):
        for row in range(rows):
            slopes_below[i, row] = 0.0
    _add_product(weights[:, :-1].T, slopes, slopes_below)
    for i in range(inputs):
        for row in range(rows):
            slopes_below[i, row] *= 1.0 - below[i, row] * below[i, row]


@kernel
def layer_of(flat: Array, sizes: Array, layer: int) -> Array:
    """A (neurons, inputs + 1) view of one layer's part of a flat vector."""
    start = 0
    for earlier in range(layer):
        start += sizes[earlier + 1] * (sizes[earlier] + 1)
    neurons, width = sizes[layer + 1], sizes[layer] + 1
    return flat[start : start + neurons * width].reshape(neurons, width)


@kernel
def misfit(objective: Objective, batch: Batch, weights: Array, gradient: Array) -> float:
    """The loss on these rows. Its gradient is added to `gradient`, unless that is empty."""
    sizes = objective.sizes
    last = len(sizes) - 2
    values = np.empty((last + 1, max(sizes[1], sizes[-1]), batch.x.shape[2]))
    slopes = np.empty_like(values)
    loss = 0.0
    for block in range(len(batch.x)):
        for layer in range(last + 1):
            below = values[layer - 1] if layer else batch.x[block]
            _weighted_sums(layer_of(weights, sizes, layer), below, values[layer])
            if layer < last:
                _squash(values[layer], sizes[layer + 1])
        if objective.softmax:
            loss += _cross_entropy(values[last], batch.targets[block], batch.real[block], slopes[last])
        else:
            loss += _squared_error(values[last], batch.targets[block], batch.real[block], slopes[last])
        if len(gradient) == 0:
            continue
        for layer in range(last, -1, -1):
            below = values[layer - 1] if layer else batch.x[block]
            _add_gradient(slopes[layer], below, layer_of(gradient, sizes, layer))
            if layer:
                _propagate_back(layer_of(weights, sizes, layer), slopes[layer], below, slopes[layer - 1])
    return loss


@kernel
def loss_and_gradient(objective: Objective, batch: Batch, weights: Array, gradient: Array) -> float:
    """The misfit plus ½λ‖w‖². Fills `gradient`."""
    penalty = 0.0
    for index in range(len(weights)):
        gradient[index] = objective.decay[index] * weights[index]
        penalty += 0.5 * gradient[index] * weights[index]
    return penalty + misfit(objective, batch, weights, gradient)
