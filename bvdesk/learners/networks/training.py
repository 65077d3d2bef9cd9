"""Trains a network on standardised data, and keeps its weights at each iteration budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learners.base import Fit
from bvdesk.learners.linear.logistic import log_softmax
from bvdesk.learners.networks.kernel import Batch, Objective, layer_of
from bvdesk.learners.networks.lbfgs import Run, advance
from bvdesk.learning_set import Array, LearningSet

WORK_PER_CHECKPOINT = 50_000_000  # rows × weights × iterations
CASES_AT_ONCE = 4096


@dataclass(frozen=True)
class EarlyStopping:
    """The share of rows to hold out, and how many iterations to wait for them to improve."""

    share: float
    patience: int


class NetworkFit(Fit):
    """One training run's networks, one for each iteration budget."""

    def __init__(
        self,
        data: LearningSet,
        hidden: Sequence[int],
        weight_decay: float,
        stopping: EarlyStopping | None,
        budgets: Sequence[int],
        seed: int,
    ) -> None:
        self.classes = data.classes
        self.x_mean = data.x.mean(axis=0)
        # A constant input is silenced, or its untrained weights would act on other values of it.
        self.x_scale = np.where(np.ptp(data.x, axis=0) > 0, data.x.std(axis=0), np.inf)
        if data.classes:
            self.present = np.unique(data.y)
            targets = (data.y[:, None] == self.present).astype(float)
        else:
            self.y_mean, self.y_scale = data.y.mean(), data.y.std()
            targets = ((data.y - self.y_mean) / (self.y_scale or 1.0))[:, None]
        self.sizes = np.array([data.x.shape[1], *hidden, targets.shape[1]], dtype=np.int64)

        rng = np.random.default_rng(seed)
        weights = initial_weights(self.sizes, rng)
        held = data.held_out(stopping.share, rng) if stopping else np.zeros(len(data), dtype=bool)
        x = self._standardised(data.x)
        objective = Objective(self.sizes, weight_decay * is_connection(self.sizes), bool(data.classes))
        batches = Batch.of(x[~held], targets[~held]), Batch.of(x[held], targets[held])
        patience = stopping.patience if stopping else max(budgets)
        kept = _train(objective, *batches, patience, weights, budgets)
        self.models = [kept[budget] for budget in budgets]

    def _standardised(self, x: Array) -> Array:
        return np.asarray((x - self.x_mean) / self.x_scale)

    def predict(self, x: Array) -> Array:
        predictions = np.zeros((len(self.models), len(x), max(1, self.classes)))
        for start in range(0, len(x), CASES_AT_ONCE):
            cases = slice(start, start + CASES_AT_ONCE)
            inputs = self._standardised(x[cases]).T
            for prediction, (weights, _) in zip(predictions[:, cases], self.models, strict=True):
                checkpoint()
                outputs = forward(self.sizes, weights, inputs)
                if self.classes:
                    prediction[:, self.present] = np.exp(log_softmax(outputs)).T
                else:
                    prediction[:] = self.y_mean + self.y_scale * outputs.T
        return predictions

    def measures(self, variant: int) -> dict[str, float]:
        return {"iterations": float(self.models[variant][1])}


def forward(sizes: Array, weights: Array, values: Array) -> Array:
    """The (outputs, cases) scores for (inputs, cases) values."""
    for layer in range(len(sizes) - 1):
        matrix = layer_of(weights, sizes, layer)
        values = matrix[:, :-1] @ (np.tanh(values) if layer else values) + matrix[:, -1:]
    return values


def initial_weights(sizes: Array, rng: np.random.Generator) -> Array:
    """Glorot's rule: uniform within ±√(6 / (inputs + neurons))."""
    return np.concatenate(
        [
            rng.uniform(-1, 1, neurons * (inputs + 1)) * np.sqrt(6 / (inputs + neurons))
            for inputs, neurons in pairwise(sizes)
        ]
    )


def is_connection(sizes: Array) -> Array:
    """For each weight, 1 unless it is a bias."""
    return np.concatenate([np.tile([1.0] * inputs + [0.0], neurons) for inputs, neurons in pairwise(sizes)])


def _train(
    objective: Objective, batch: Batch, held_out: Batch, patience: int, start: Array, budgets: Sequence[int]
) -> dict[int, tuple[Array, int]]:
    """For each budget, the weights kept and the iteration that they are from."""
    run = Run.starting_at(start, objective, batch)
    progress = run.progress[0]
    stride = max(1, WORK_PER_CHECKPOINT // (batch.real.size * (len(start) + 100)))
    kept = {}
    for budget in sorted(budgets):
        while progress["iteration"] < budget and not progress["finished"]:
            checkpoint()
            advance(
                objective, batch, held_out, patience, run, min(budget, int(progress["iteration"]) + stride)
            )
        kept[budget] = run.kept.copy(), int(progress["kept_iteration"])
    return kept
