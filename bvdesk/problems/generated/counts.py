"""A generated problem whose targets are counts."""

from math import tau
from typing import Literal

import numpy as np

from bvdesk.learning_set import Array, Elementwise, Shape
from bvdesk.parameters import parameter
from bvdesk.problems.generated.base import Generated


class Counts(Generated):
    """Poisson targets, whose known rate rises and falls with one input."""

    title = "Counts"
    summary = "y is a Poisson count with the mean rate · exp(amplitude · sin 2πx)."
    usual_learning_size = 100
    kind: Literal["counts"] = "counts"
    rate: float = parameter(
        10.0,
        "Rate",
        "The mean count where the sine is zero.",
        low=0.001,
        high=1000,
        slider=(0.5, 200),
        log=True,
        sweep=(1, 2, 5, 10, 20, 50, 100),
    )
    amplitude: float = parameter(
        0.7, "Amplitude", "How far the logarithm of the mean swings.", low=0, high=3, slider=(0, 2)
    )

    @property
    def input_count(self) -> int:
        return 1

    def shape(self, learning_size: int) -> Shape:
        return Shape(1, 0, learning_size, lowest_target=0.0)

    def bayes_model(self, x: Array) -> Array:
        return self.rate * np.exp(self.amplitude * np.sin(tau * x))

    def noise_sd(self, x: Array) -> Array:
        return np.sqrt(self.bayes_model(x)[:, 0])

    def draw_targets(self, rng: np.random.Generator, x: Array) -> Array:
        return rng.poisson(self.bayes_model(x)[:, 0]).astype(float)

    def expected(self, function: Elementwise, x: Array) -> Array:
        """A sum over the counts within ten deviations of each mean. Their chances follow by recurrence."""
        means = self.bayes_model(x)[:, 0]
        reach = 10 * np.sqrt(means) + 15
        count = np.maximum(np.floor(means - reach), 0)
        chance, total, mass = np.ones(len(x)), np.zeros(len(x)), np.zeros(len(x))
        for _ in range(int(2 * reach.max())):
            total, mass = total + chance * function(count), mass + chance
            count = count + 1
            chance = chance * means / count
        return total / mass
