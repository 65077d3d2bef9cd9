"""k nearest neighbours. One search serves every k."""

from collections.abc import Container, Sequence
from functools import cache
from typing import Literal, Self

import numpy as np

from bvdesk.errors import InputError
from bvdesk.learners.base import Fit, Learner, Trait
from bvdesk.learning_set import LearningSet, Shape
from bvdesk.parameters import parameter


class Neighbours(Learner):
    """The k-nearest-neighbour learner, by Euclidean distance."""

    title = "k nearest neighbours"
    summary = "The mean, or the vote, of the k learning cases closest to the input."
    traits = Trait.COMPILED
    path_parameters = frozenset({"k"})
    complexity = ("k", -1)
    kind: Literal["knn"] = "knn"
    k: int = parameter(
        5,
        "Neighbours k",
        "How many neighbours are averaged. Among equally distant ones, earlier rows come first.",
        low=1,
        high=100_000,
        slider=(1, 50),
        sweep=(1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50),
    )

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        from bvdesk.learners.neighbours.kernel import NeighbourFit

        counts = [variant.k for variant in variants]
        if max(counts) > len(data):
            raise InputError(f"k = {max(counts)} is more than the {len(data)} rows to learn from. Lower k.")
        return NeighbourFit(data, counts)

    def describe(self, hidden: Container[str] = ()) -> str:
        return "k-NN" if "k" in hidden else f"{self.k}-NN"

    def refusal(self, shape: Shape) -> str | None:
        if shape.inputs and self.k > shape.learning_size:
            return f"needs k = {self.k} to be at most the learning set's size, {shape.learning_size}"
        return super().refusal(shape)

    def load(self) -> None:
        _compile()


@cache
def _compile() -> None:
    data = LearningSet(np.zeros((1, 1)), np.zeros(1))
    Neighbours(k=1).fit(data, 0).predict(data.x)
