"""A tanh network's loss and gradient. Rows are innermost, so that every loop runs on vector registers.

Weights are one flat vector: layer after layer, and for each neuron its inputs' weights, then its bias.
"""

from typing import NamedTuple

import numpy as np

from bvdesk.learners.compiled import kernel, step, vector_step
from bvdesk.learning_set import Array

BLOCK_ROWS = 512
LANES = 32  # blocks are padded to a multiple of this, which leaves the vector loops no remainder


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


@vector_step
def _weighted_sums(weights: Array, below: Array, above: Array) -> None:
    """above = W·below + bias. Four inputs at a time, to load and store each sum less often."""
    inputs, rows = weights.shape[1] - 1, below.shape[1]
    for neuron in range(len(weights)):
        bias = weights[neuron, inputs]
        for row in range(rows):
            above[neuron, row] = bias
        for group in range(inputs // 4):
            i = 4 * group
            a, b, c, d = (
                weights[neuron, i],
                weights[neuron, i + 1],
                weights[neuron, i + 2],
                weights[neuron, i + 3],
            )
            for row in range(rows):
                above[neuron, row] += (
                    a * below[i, row] + b * below[i + 1, row] + c * below[i + 2, row] + d * below[i + 3, row]
                )
        for i in range(inputs - inputs % 4, inputs):
            weight = weights[neuron, i]
            for row in range(rows):
                above[neuron, row] += weight * below[i, row]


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
    """gradient += slopes·belowᵀ, and for the biases Σ slopes. Four inputs at a time."""
    inputs, rows = gradient.shape[1] - 1, below.shape[1]
    for neuron in range(len(gradient)):
        for group in range(inputs // 4):
            i = 4 * group
            a = b = c = d = 0.0
            for row in range(rows):
                a += slopes[neuron, row] * below[i, row]
                b += slopes[neuron, row] * below[i + 1, row]
                c += slopes[neuron, row] * below[i + 2, row]
                d += slopes[neuron, row] * below[i + 3, row]
            for offset, total in enumerate((a, b, c, d)):
                gradient[neuron, i + offset] += total
        for i in range(inputs - inputs % 4, inputs):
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
    rows = below.shape[1]
    for i in range(weights.shape[1] - 1):
        for row in range(rows):
            slopes_below[i, row] = 0.0
        for neuron in range(len(weights)):
            weight = weights[neuron, i]
            for row in range(rows):
                slopes_below[i, row] += weight * slopes[neuron, row]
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
