"""Gradient boosting of small trees."""

from collections.abc import Container, Sequence
from functools import cache
from typing import Literal, Self

import numpy as np

from bvdesk.learners.base import Fit, Learner, Trait
from bvdesk.learners.no_input import Constants
from bvdesk.learners.trees.tree import growing_bytes, tiny_learning_set, tree_bytes
from bvdesk.learning_set import LearningSet, Shape
from bvdesk.parameters import parameter


class Boosting(Learner):
    """Friedman's gradient boosting, of the squared error for numbers and of the log loss for classes."""

    title = "Boosting"
    summary = "Gradient boosting: each small tree corrects the ones before it."
    traits = Trait.COMPILED | Trait.MANY_MODELS
    path_parameters = frozenset({"size"})
    complexity = ("size", 1)
    kind: Literal["boosting"] = "boosting"
    size: int = parameter(
        100,
        "Trees",
        "How many rounds of boosting.",
        low=1,
        high=100_000,
        slider=(1, 500),
        log=True,
        sweep=(1, 2, 5, 10, 20, 50, 100, 200),
    )
    depth: int = parameter(
        3,
        "Depth",
        "The most tests from a tree's root to a leaf.",
        low=1,
        high=30,
        slider=(1, 8),
        sweep=(1, 2, 3, 4, 6),
    )
    learning_rate: float = parameter(
        0.1,
        "Learning rate",
        "The share of each tree's correction that is applied.",
        low=1e-6,
        high=1,
        slider=(0.01, 1),
        log=True,
        sweep=(0.01, 0.03, 0.1, 0.3, 1),
    )

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        from bvdesk.learners.trees.boosted import BoostedTrees

        first, sizes = variants[0], [variant.size for variant in variants]
        if data.classes and not np.ptp(data.y):
            return Constants(np.eye(data.classes)[[data.y[0]] * len(sizes)])
        return BoostedTrees(data, sizes, first.depth, float(first.learning_rate))

    def describe(self, hidden: Container[str] = ()) -> str:
        return self.title if "size" in hidden else f"{self.title} × {self.size}"

    def working_bytes(self, shape: Shape, cases: int) -> int:
        trees = self.size * (shape.classes if shape.classes > 2 else 1)
        one_tree = tree_bytes(Shape(shape.inputs, 0, shape.learning_size), 2**self.depth)
        return 2 * growing_bytes(shape, cases) + trees * one_tree

    def longest_step(self, shape: Shape, cases: int) -> float:
        """Growing one tree."""
        return super().longest_step(shape, cases) + 1e-8 * self.depth * shape.learning_size * shape.inputs

    def load(self) -> None:
        _load_kernels()


@cache
def _load_kernels() -> None:
    data = tiny_learning_set()
    Boosting(size=1).fit(data, 0).predict(data.x)
