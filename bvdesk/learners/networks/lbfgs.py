"""L-BFGS for the network. Its state is all in arrays, so pausing a run changes no digit."""

from typing import NamedTuple

import numpy as np

from bvdesk.learners.compiled import kernel, step, vector_step
from bvdesk.learners.networks.kernel import Batch, Objective, loss_and_gradient, misfit
from bvdesk.learning_set import Array

MEMORY = 10  # the steps remembered
MAX_TRIALS = 30  # of one line search
PROGRESS = np.dtype(
    [("iteration", "i8"), ("loss", "f8"), ("kept_iteration", "i8"), ("kept_loss", "f8"), ("finished", "i8")]
)


class Run(NamedTuple):
    """The state of one L-BFGS minimisation."""

    weights: Array
    gradient: Array
    kept: Array  # the latest weights or, with held-out rows, those that did best on them
    steps: Array  # (MEMORY, weights), a ring: s, the changes of the weights
    turns: Array  # (MEMORY, weights): y, the changes of the gradient
    curvatures: Array  # (MEMORY,): s·y
    progress: Array  # one PROGRESS record

    @classmethod
    def starting_at(cls, weights: Array, objective: Objective, batch: Batch) -> "Run":
        gradient, progress = np.empty_like(weights), np.zeros(1, PROGRESS)
        progress["loss"] = loss_and_gradient(objective, batch, weights, gradient)
        progress["kept_loss"] = np.inf
        steps, turns = np.zeros((2, MEMORY, len(weights)))
        return cls(weights, gradient, weights.copy(), steps, turns, np.zeros(MEMORY), progress)


@vector_step
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for index in range(len(a)):
        total += a[index] * b[index]
    return total


@step
def _combine(a: Array, factor: float, b: Array, result: Array) -> None:
    """result = a + factor·b"""
    for index in range(len(a)):
        result[index] = a[index] + factor * b[index]


@step
def _add(target: Array, factor: float, source: Array) -> None:
    for index in range(len(target)):
        target[index] += factor * source[index]


@step
def _copy(source: Array, target: Array) -> None:
    # A slice assignment takes numba seconds to compile.
    for index in range(len(source)):
        target[index] = source[index]


@kernel
def _uphill(run: Run, iteration: int, direction: Array) -> None:
    """The two-loop recursion: the gradient times the inverse Hessian that the remembered steps imply."""
    _copy(run.gradient, direction)
    shares = np.empty(MEMORY)
    oldest = max(0, iteration - MEMORY)
    for past in range(iteration - 1, oldest - 1, -1):
        slot = past % MEMORY
        shares[slot] = _dot(run.steps[slot], direction) / run.curvatures[slot]
        _add(direction, -shares[slot], run.turns[slot])
    if iteration:
        slot = (iteration - 1) % MEMORY
        scale = run.curvatures[slot] / _dot(run.turns[slot], run.turns[slot])
    else:
        scale = 1.0 / np.sqrt(_dot(direction, direction))
    for index in range(len(direction)):
        direction[index] *= scale
    for past in range(oldest, iteration):
        slot = past % MEMORY
        correction = _dot(run.turns[slot], direction) / run.curvatures[slot]
        _add(direction, shares[slot] - correction, run.steps[slot])


@kernel
def _line_search(
    objective: Objective, batch: Batch, run: Run, uphill: Array, weights: Array, gradient: Array
) -> float:
    """Fills `weights` and `gradient` at a point that meets Wolfe's conditions. Its loss, or NaN if none."""
    start, slope = run.progress[0].loss, _dot(run.gradient, uphill)
    if not slope > 0:
        return np.nan
    short, long, length = 0.0, np.inf, 1.0
    for _ in range(MAX_TRIALS):
        _combine(run.weights, -length, uphill, weights)
        loss = loss_and_gradient(objective, batch, weights, gradient)
        if not loss <= start - 1e-4 * length * slope:
            long = length
        elif _dot(gradient, uphill) > 0.9 * slope:
            short = length
        else:
            return loss
        if long == np.inf:
            length *= 3.0
        elif short > 0:
            length = (short + long) / 2
        else:
            parabola_minimum = slope * length**2 / (2 * (loss - start + slope * length))
            length = parabola_minimum if parabola_minimum > 0.1 * length else 0.1 * length
    return np.nan


@kernel
def advance(objective: Objective, batch: Batch, held_out: Batch, patience: int, run: Run, until: int) -> None:
    """Iterates up to `until`, unless the loss stops falling or the held-out rows exhaust the patience."""
    progress = run.progress[0]
    uphill, weights, gradient = (
        np.empty_like(run.weights),
        np.empty_like(run.weights),
        np.empty_like(run.weights),
    )
    while progress.iteration < until and not progress.finished:
        _uphill(run, progress.iteration, uphill)
        loss = _line_search(objective, batch, run, uphill, weights, gradient)
        if np.isnan(loss):
            progress.finished = 1
            return
        slot = progress.iteration % MEMORY
        _combine(weights, -1.0, run.weights, run.steps[slot])
        _combine(gradient, -1.0, run.gradient, run.turns[slot])
        run.curvatures[slot] = _dot(run.steps[slot], run.turns[slot])
        _copy(weights, run.weights)
        _copy(gradient, run.gradient)
        has_converged = progress.loss - loss <= 1e-10 * max(loss, 1.0)
        progress.loss = loss
        progress.iteration += 1
        watched = misfit(objective, held_out, weights, gradient[:0]) if len(held_out.x) else loss
        if watched < progress.kept_loss:
            progress.kept_loss, progress.kept_iteration = watched, progress.iteration
            _copy(weights, run.kept)
        progress.finished = has_converged or progress.iteration - progress.kept_iteration >= patience
