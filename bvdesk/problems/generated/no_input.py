"""Problems with no input: one number, or one class, to estimate."""

from typing import Literal

import numpy as np
from pydantic import field_validator

from bvdesk.errors import InputError
from bvdesk.learning_set import Array, Shape
from bvdesk.parameters import parameter
from bvdesk.problems.generated.base import Generated


class Gaussian(Generated):
    """Draws from one Gaussian, whose mean or variance is to be estimated."""

    title = "Gaussian, no input"
    summary = "Estimate the mean or the variance of a Gaussian, such as the height of adults."
    usual_learning_size = 5
    kind: Literal["gaussian"] = "gaussian"
    mean: float = parameter(178.0, "Mean", "The true mean.", low=-1e15, high=1e15, slider=(160, 200))
    sd: float = parameter(
        7.0, "Standard deviation", "The true standard deviation.", low=0, high=1e15, slider=(0, 20)
    )
    estimand: Literal["mean", "variance"] = parameter("mean", "Estimate the", "What learners aim at.")

    @property
    def input_count(self) -> int:
        return 0

    def bayes_model(self, x: Array) -> Array:
        return np.full((len(x), 1), self.mean)

    def noise_sd(self, x: Array) -> float:
        return self.sd

    def shape(self, learning_size: int) -> Shape:
        return Shape(0, 0, learning_size, self.estimand)

    def truth(self, x: Array) -> tuple[Array, Array | float]:
        return (np.full((len(x), 1), self.sd**2), 0.0) if self.estimand == "variance" else super().truth(x)


class Coin(Generated):
    """Draws of a class with fixed probabilities."""

    title = "Coin, no input"
    summary = "Guess the class of the next throw of a loaded coin or die."
    usual_learning_size = 11
    kind: Literal["coin"] = "coin"
    probabilities: tuple[float, ...] = parameter(
        (0.7, 0.3), "Probabilities", "One for each class; they sum to 1."
    )

    @field_validator("probabilities")
    @classmethod
    def _is_a_distribution(cls, values: tuple[float, ...]) -> tuple[float, ...]:
        if not 2 <= len(values) <= 1000 or min(values) < 0:
            raise InputError("must be 2 to 1000 numbers, none of them negative.")
        if abs(sum(values) - 1) > 1e-3 + 1e-12:
            raise InputError(f"must sum to 1, not {sum(values):g}.")
        return values

    @property
    def input_count(self) -> int:
        return 0

    @property
    def class_count(self) -> int:
        return len(self.probabilities)

    def bayes_model(self, x: Array) -> Array:
        return np.tile(np.divide(self.probabilities, sum(self.probabilities)), (len(x), 1))
