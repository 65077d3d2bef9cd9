"""Generated problems with a numeric target."""

from math import tau
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from bvdesk.learning_set import Array
from bvdesk.parameters import parameter
from bvdesk.problems.generated.base import Generated, check_range
from bvdesk.problems.generated.expression import MAX_INPUTS
from bvdesk.problems.own_set import LARGEST
from bvdesk.problems.sampling import Stream, generator


def noise_parameter(
    default: float, most: float, help: str = "The noise term of the error is the square of this."
) -> Any:
    steps = tuple(round(most * step / 10, 6) for step in range(11))
    return parameter(
        default,
        "Noise, standard deviation",
        help,
        short="noise",
        low=0,
        high=LARGEST,
        slider=(0, most),
        sweep=steps,
    )


def _end(default: float, title: str) -> Any:
    return parameter(
        default, title, "Inputs are uniform over this range.", low=-LARGEST, high=LARGEST, advanced=True
    )


class Sine(Generated):
    """A sine of one input, plus Gaussian noise."""

    title = "Sine"
    summary = "y = amplitude · sin(frequency · x) plus Gaussian noise."
    usual_learning_size = 25
    kind: Literal["sine"] = "sine"
    noise: float = noise_parameter(0.3, 2)
    frequency: float = parameter(
        tau,
        "Frequency",
        "Radians per unit of x; 6.28 gives one period on [0, 1].",
        low=0,
        high=1e6,
        slider=(0, 40),
        sweep=(3, 6, 9, 12, 16, 20, 25, 30, 40),
        advanced=True,
    )
    amplitude: float = parameter(
        1.0, "Amplitude", "The sine's height.", low=-LARGEST, high=LARGEST, slider=(0, 5), advanced=True
    )
    low: float = _end(0.0, "Lowest input")
    high: float = _end(1.0, "Highest input")
    design: Literal["random", "grid"] = parameter(
        "random", "Inputs", "Drawn anew for each learning set, or always evenly spaced.", advanced=True
    )
    first_targets: tuple[float, ...] | None = parameter(
        None,
        "First set's targets",
        "Pins the first learning set, when it lies on a grid of as many points.",
        absent="drawn",
        advanced=True,
    )

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        check_range(self.low, self.high)
        return self

    @property
    def input_count(self) -> int:
        return 1

    @property
    def extent(self) -> tuple[float, float]:
        return self.low, self.high

    def bayes_model(self, x: Array) -> Array:
        return self.amplitude * np.sin(self.frequency * x)

    def noise_sd(self, x: Array) -> float:
        return self.noise

    def draw(self, seed: int, key: tuple[int, ...], size: int) -> tuple[Array, Array]:
        if self.design == "random":
            return super().draw(seed, key, size)
        x = np.linspace(self.low, self.high, size)[:, None]
        if key == (0,) and len(self.first_targets or ()) == size:
            return x, np.array(self.first_targets)
        return x, self.draw_targets(generator(seed, Stream.TARGETS, *key), x)


class Friedman1(Generated):
    """Friedman's first benchmark function."""

    title = "Friedman 1"
    summary = "10 sin(π x₁x₂) + 20(x₃ − ½)² + 10x₄ + 5x₅ plus Gaussian noise; further inputs are irrelevant."
    usual_learning_size = 500
    kind: Literal["friedman1"] = "friedman1"
    noise: float = noise_parameter(1.0, 5)
    inputs: int = parameter(
        10,
        "Inputs",
        "Only the first five matter.",
        low=5,
        high=MAX_INPUTS,
        slider=(5, 50),
        sweep=(5, 7, 10, 15, 20, 30, 50),
    )

    @property
    def input_count(self) -> int:
        return self.inputs

    def bayes_model(self, x: Array) -> Array:
        x1, x2, x3, x4, x5 = x[:, :5].T
        return np.asarray((10 * np.sin(np.pi * x1 * x2) + 20 * (x3 - 0.5) ** 2 + 10 * x4 + 5 * x5)[:, None])

    def noise_sd(self, x: Array) -> float:
        return self.noise
