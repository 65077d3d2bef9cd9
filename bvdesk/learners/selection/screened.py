"""A learner that sees only the inputs that go best with the target."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Literal, Self

import numpy as np

from bvdesk.learners.base import BaseLearner, Fit, Learner, Trait, fit_variants
from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.parameters import parameter


class _OnSome(Fit):
    """A fit to some of the inputs."""

    def __init__(self, fit: Fit, kept: Array) -> None:
        self._fit, self._kept = fit, kept

    def predict(self, x: Array) -> Array:
        return self._fit.predict(x.take(self._kept, axis=1))

    def decide(self, x: Array) -> Array:
        return self._fit.decide(x.take(self._kept, axis=1))

    def measures(self, variant: int) -> dict[str, float]:
        return self._fit.measures(variant)


class Screened(Learner):
    """Keeps the inputs of greatest correlation with the target, or with any class, in each learning set."""

    title = "Screened inputs"
    summary = "Gives its base only the inputs that go best with the target, chosen in each learning set."
    traits_of_base = Learner.traits_of_base & ~(Trait.ENSEMBLE | Trait.BAGGED)
    path_parameters = frozenset({"base"})
    kind: Literal["screened"] = "screened"
    base: BaseLearner = parameter(..., "Base", "The learner that gets those inputs.")
    inputs: int = parameter(
        200,
        "Inputs kept",
        "How many.",
        low=1,
        high=100_000,
        slider=(1, 1000),
        log=True,
        sweep=(1, 3, 10, 30, 100),
    )

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        x, targets = (one - one.mean(axis=0) for one in (data.x, data.targets()))
        x_norms, target_norms = (
            np.sqrt(np.einsum("ij,ij->j", one, one)).clip(1e-300) for one in (x, targets)
        )
        strength = np.abs((targets / target_norms).T @ x).max(axis=0) / x_norms
        kept = np.sort(np.argsort(-strength.round(12), kind="stable")[: variants[0].inputs])
        narrow = replace(data, x=data.x.take(kept, axis=1), scaling=None)
        return _OnSome(fit_variants([one.base for one in variants], narrow, seed), kept)

    def describe(self, hidden: Container[str] = ()) -> str:
        return (
            f"{self.base.describe(hidden)}, on the best {f'{self.inputs} ' * ('inputs' not in hidden)}inputs"
        )

    def _narrow(self, shape: Shape) -> Shape:
        return replace(shape, inputs=min(shape.inputs, self.inputs))

    def refusal(self, shape: Shape) -> str | None:
        return super().refusal(shape) or self.base.refusal(self._narrow(shape))

    def working_bytes(self, shape: Shape, cases: int) -> int:
        return super().working_bytes(shape, cases) + self.base.working_bytes(self._narrow(shape), cases)

    def longest_step(self, shape: Shape, cases: int) -> float:
        return max(super().longest_step(shape, cases), self.base.longest_step(self._narrow(shape), cases))

    def quick_rows(self, shape: Shape) -> int:
        return self.base.quick_rows(self._narrow(shape))

    def load(self) -> None:
        self.base.load()
