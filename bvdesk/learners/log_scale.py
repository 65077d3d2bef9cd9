"""A learner that fits the logarithm of the target, and predicts in the target's own units."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Literal, Self

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError
from bvdesk.learners.base import OF_WHOLE_LEARNER, BaseLearner, Fit, Learner, Trait, fit_variants
from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.parameters import parameter

FOLDS = 3
REACH = 1.0  # how far a logarithm may be predicted beyond those that were learnt


class _Raised(Fit):
    """A fit to logarithms, raised back and multiplied by each variant's factor."""

    def __init__(self, fit: Fit, logs: Array, factors: Array | float = 1.0) -> None:
        self._fit, self._ends, self._factors = fit, (logs.min() - REACH, logs.max() + REACH), factors

    def predict(self, x: Array) -> Array:
        return np.asarray(np.exp(np.clip(self._fit.predict(x), *self._ends)) * self._factors)

    def measures(self, variant: int) -> dict[str, float]:
        return self._fit.measures(variant)


class LogScale(Learner):
    """Raising a mean logarithm gives too little. One factor makes held-out predictions sum to their
    targets.
    """

    title = "Logarithmic scale"
    summary = "Its base learns the logarithm of a positive target. Predictions are in the target's units."
    traits_of_base = Learner.traits_of_base & ~(Trait.ENSEMBLE | Trait.BAGGED)
    path_parameters = frozenset({"base"})

    kind: Literal["log_scale"] = "log_scale"
    base: BaseLearner = parameter(..., "Base", "The learner that gets the logarithms.")

    @classmethod
    def around(cls, learner: Learner) -> Learner:
        """Unless it is on that scale already."""
        if any(isinstance(part, cls) for part in learner.parts()):
            return learner
        return cls.parse(
            {"base": learner.as_base(), **{key: getattr(learner, key) for key in OF_WHOLE_LEARNER}}
        )

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        if data.y.min() <= 0:
            raise InputError("a logarithmic scale needs targets above 0.")
        bases, logs = [one.base for one in variants], replace(data, y=np.log(data.y))
        observed, predicted = 0.0, np.zeros(len(bases))
        for masks in data.folds(FOLDS, np.random.default_rng(seed)):
            checkpoint()
            rest, held = (logs.take(np.flatnonzero(mask)) for mask in masks)
            shape = Shape(data.x.shape[1] if isinstance(data.x, np.ndarray) else 1, 0, len(rest))
            if len(rest) and len(held) and not any(one.refusal(shape) for one in bases):
                observed += np.exp(held.y).sum()
                predicted += _Raised(fit_variants(bases, rest, seed), rest.y).predict(held.x).sum(axis=(1, 2))
        factors = (observed / predicted)[:, None, None] if observed else 1.0
        return _Raised(fit_variants(bases, logs, seed), logs.y, factors)

    def describe(self, hidden: Container[str] = ()) -> str:
        return f"{self.base.describe(hidden)}, on a log scale"

    def refusal(self, shape: Shape) -> str | None:
        if shape.classes or shape.lowest_target <= 0:
            return "needs a numeric target above 0"
        return self.base.refusal(shape)

    def working_bytes(self, shape: Shape, cases: int) -> int:
        return super().working_bytes(shape, cases) + self.base.working_bytes(shape, cases)

    def longest_step(self, shape: Shape, cases: int) -> float:
        return self.base.longest_step(shape, cases)

    def quick_rows(self, shape: Shape) -> int:
        return self.base.quick_rows(shape)

    def load(self) -> None:
        self.base.load()
