"""Least squares on the best subset of the inputs. One search serves every size."""

from collections.abc import Container, Sequence
from functools import cache
from math import comb
from typing import Literal, Self

import numpy as np

from bvdesk.errors import InputError
from bvdesk.learners.base import Fit, Learner, Trait, as_probabilities
from bvdesk.learners.explanations import Coefficients
from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.parameters import parameter

MAX_SUBSETS = 2**22
MAX_INPUTS = 1000


def _subsets(inputs: int, size: int) -> int:
    return sum(comb(inputs, own) for own in range(min(size, inputs) + 1))


def _excess(inputs: int, size: int) -> str | None:
    if inputs > MAX_INPUTS:
        return f"takes at most {MAX_INPUTS:,} inputs, not {inputs:,}"
    if _subsets(inputs, size) <= MAX_SUBSETS:
        return None
    most = max(own for own in range(size) if _subsets(inputs, own) <= MAX_SUBSETS)
    return f"would try over {MAX_SUBSETS:,} subsets of {inputs} inputs. Its size can be at most {most} here"


class SubsetFit(Fit):
    """A size beyond the inputs that are independent takes those."""

    def __init__(self, data: LearningSet, sizes: Sequence[int]) -> None:
        from bvdesk.learners.linear.subset_kernel import best_subsets

        targets, self._names, self._has_classes = data.targets(), data.input_names, bool(data.classes)
        self._centre, self._mean = data.x.mean(axis=0), targets.mean(axis=0)
        x, y = (data.x - self._centre) * (np.ptp(data.x, axis=0) > 0), targets - self._mean
        norms = np.linalg.norm(x, axis=0).clip(1e-300)
        x /= norms
        products = x.T @ np.hstack([x, y / max(float(np.linalg.norm(y)), 1e-300)])
        chosen = best_subsets(products, min(max(sizes), x.shape[1]))
        self._weights = np.zeros((len(sizes), x.shape[1], y.shape[1]))
        for weights, size in zip(self._weights, sizes, strict=True):
            own = chosen[min(size, len(chosen) - 1)]
            weights[own] = np.linalg.lstsq(x[:, own], y)[0] / norms[own, None]

    def predict(self, x: Array) -> Array:
        values = np.asarray(self._mean + (x - self._centre) @ self._weights)
        return as_probabilities(values) if self._has_classes else values

    def explain(self, variant: int) -> Coefficients:
        weights = self._weights[variant]
        return Coefficients(("1", *self._names), np.vstack([self._mean - self._centre @ weights, weights]))


class BestSubset(Learner):
    """Tries every subset of that size. Classes are fitted as indicators."""

    title = "Best subset"
    summary = "Least squares, with a constant, on the few inputs that together fit the learning set best."
    traits = Trait.COMPILED | Trait.EXPLAINS
    path_parameters = frozenset({"size"})
    complexity = ("size", 1)

    kind: Literal["best_subset"] = "best_subset"
    size: int = parameter(
        2,
        "Inputs kept",
        "How many. Any size is possible on up to 22 inputs.",
        short="size",
        low=0,
        high=100,
        slider=(0, 20),
        sweep=(0, 1, 2, 3, 4, 5, 7, 10, 15, 20),
    )

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        sizes = [one.size for one in variants]
        if excess := _excess(data.x.shape[1], max(sizes)):
            raise InputError(f"{cls.title} {excess}.")
        return SubsetFit(data, sizes)

    def describe(self, hidden: Container[str] = ()) -> str:
        return self.title if "size" in hidden else f"Best {self.size} input{'s' * (self.size != 1)}"

    def refusal(self, shape: Shape) -> str | None:
        return super().refusal(shape) or _excess(shape.inputs, self.size)

    def working_bytes(self, shape: Shape, cases: int) -> int:
        return (
            super().working_bytes(shape, cases)
            + 8 * (min(self.size, shape.inputs) + 2) * (shape.inputs + shape.classes + 1) ** 2
        )

    def longest_step(self, shape: Shape, cases: int) -> float:
        return super().longest_step(shape, cases) + 3e-8 * (1 + shape.classes) * min(
            MAX_SUBSETS, _subsets(shape.inputs, self.size)
        )

    def load(self) -> None:
        _compile()


@cache
def _compile() -> None:
    BestSubset(size=1).fit(LearningSet(np.arange(2.0)[:, None], np.arange(2.0)), 0)
