"""Ridge, lasso or logistic regression that chooses its own penalty."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, Self

import numpy as np

from bvdesk.learners.base import Fit, Learner, Trait
from bvdesk.learners.linear.basis import Linear
from bvdesk.learning_set import Array, LearningSet, Shape

_FOR_NUMBERS = [Linear(ln_lambda=value) for value in (-20, -8, -5, -3, *range(-2, 13))]
_FOR_CLASSES = [Linear(ln_lambda=value) for value in (-4, -2, 0, 1.5, 3, 5)]
FOLDS, FOLDED_ROWS = 3, 3000  # a larger set holds out one part
HELD_OUT = 0.25
LASSO_INPUTS, LASSO_ROWS_PER_INPUT, LASSO_CELLS = 10, 10, 300_000
LASSO_STEPS = np.linspace(3.6, 0.4, 9)  # of ln λ, below that which leaves no input in


class _Shifted(Fit):
    """A fit to targets less their mean, so that no penalty falls on their level."""

    def __init__(self, fit: Fit, mean: float) -> None:
        self._fit, self._mean = fit, mean

    def predict(self, x: Array) -> Array:
        return self._fit.predict(x) + self._mean


class TunedLinear(Learner):
    """A linear model whose penalty is validated on each learning set."""

    title = "Tuned linear"
    summary = "Ridge, lasso or logistic regression, with the penalty that validation finds best."
    traits = Trait.TUNED
    kind: Literal["tuned_linear"] = "tuned_linear"

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        mean = 0.0 if data.classes else float(data.y.mean())
        data = data if data.classes else replace(data, y=data.y - mean)
        paths = [_FOR_CLASSES] if data.classes else [_FOR_NUMBERS, *_lasso_paths(data)]
        candidates = [one for path in paths for one in path]
        # Every path gets the same folds.
        scores = np.concatenate([_validated(path, data, np.random.default_rng(seed)) for path in paths])
        # A tie goes to the smoother.
        best = len(scores) - 1 - int(np.nan_to_num(scores, nan=np.inf)[::-1].argmin())
        return _Shifted(candidates[best].fit(data, seed), mean)

    def quick_rows(self, shape: Shape) -> int:
        return max(1000, 200_000 // (max(10, shape.inputs) * max(1, shape.classes)))

    def working_bytes(self, shape: Shape, cases: int) -> int:
        return 2 * _FOR_CLASSES[0].working_bytes(shape, cases)

    def longest_step(self, shape: Shape, cases: int) -> float:
        return _FOR_CLASSES[0].longest_step(shape, cases)


def _lasso_paths(data: LearningSet) -> Iterator[list[Linear]]:
    """One, where the inputs are many beside the rows, so that leaving some out may pay."""
    rows, inputs = data.x.shape
    if inputs >= LASSO_INPUTS and rows < LASSO_ROWS_PER_INPUT * inputs and rows * inputs <= LASSO_CELLS:
        emptying = np.abs(data.y @ data.x).max()  # the penalty at which every weight is 0
        if emptying > 0:
            logs = (np.log(emptying) - LASSO_STEPS).tolist()
            yield [_FOR_NUMBERS[0].model_copy(update={"penalty": "l1", "ln_lambda": one}) for one in logs]


def _validated(candidates: Sequence[Linear], data: LearningSet, rng: np.random.Generator) -> Array:
    """The squared error or the log loss on held-out rows. Mistakes are too few to choose by."""
    if len(data) > FOLDED_ROWS:
        held_out = data.held_out(HELD_OUT, rng)
        folds = [(~held_out, held_out)]
    else:
        folds = list(data.folds(FOLDS if data.classes else 2 * FOLDS, rng))
    scores = np.zeros(len(candidates))
    for learning, tested in folds:
        predicted = Linear.fit_path(candidates, data.take(np.flatnonzero(learning)), 0).predict(
            data.x[tested]
        )
        targets = data.targets()[tested]
        losses = -targets * np.log(predicted + 1e-6) if data.classes else (predicted - targets) ** 2
        scores += losses.sum(axis=(1, 2))
    return scores
