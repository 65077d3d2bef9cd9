"""Generated problems with a numeric target."""

from math import tau
from typing import Any, Literal, Self

import numpy as np
from pydantic import field_validator, model_validator

from bvdesk.errors import InputError
from bvdesk.learning_set import Array
from bvdesk.parameters import parameter
from bvdesk.problems.base import Source
from bvdesk.problems.generated.base import Generated, check_range
from bvdesk.problems.generated.expression import MAX_INPUTS, parse_expression
from bvdesk.problems.own_set import LARGEST
from bvdesk.problems.sampling import Sizes, Stream, generator
from bvdesk.problems.table_store import TableStore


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


class Formula(Generated):
    """A Bayes model that the user writes, plus Gaussian noise."""

    title = "Formula"
    summary = "Your own Bayes model, such as sin(2*pi*x) or x1*x2 + x3^2, plus Gaussian noise."
    usual_learning_size = 50
    kind: Literal["formula"] = "formula"
    function: str = parameter(..., "Function", "The Bayes model, in x or in x1, x2, …: sin(2*pi*x).")
    noise: float | str = noise_parameter(
        0.3, 2, "The noise's standard deviation: a number, or a formula in the inputs."
    )
    inputs: int | None = parameter(
        None,
        "Inputs",
        "Those that the function does not name are irrelevant to the target.",
        low=1,
        high=MAX_INPUTS,
        slider=(1, 20),
        absent="as named",
    )
    low: float = _end(0.0, "Lowest input")
    high: float = _end(1.0, "Highest input")

    @field_validator("function", "noise")
    @classmethod
    def _parses(cls, value: float | str) -> float | str:
        if isinstance(value, str):
            parse_expression(value)
        return value

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        check_range(self.low, self.high)
        if self.inputs is not None and self.inputs < self._inputs_named():
            named = self._inputs_named()
            raise InputError(
                f"must be at least {named}, as x{named} is used, not {self.inputs}.", ("inputs",)
            )
        return self

    def _inputs_named(self) -> int:
        texts = [text for text in (self.function, self.noise) if isinstance(text, str)]
        return max(1, *(parse_expression(text).inputs for text in texts))

    @property
    def input_count(self) -> int:
        return self.inputs or self._inputs_named()

    @property
    def extent(self) -> tuple[float, float]:
        return self.low, self.high

    def describe(self) -> str:
        return f"y = {self.function}"

    def resolved(self, source: Source) -> Self:
        return self.changed(inputs=self.input_count)

    def open(self, sizes: Sizes, tables: TableStore) -> Source:
        self.truth(self.draw_inputs(generator(sizes.seed, Stream.TEST_CASES), min(sizes.test_size, 2000)))
        return super().open(sizes, tables)

    def bayes_model(self, x: Array) -> Array:
        return self._evaluate("function", x, least=-LARGEST)[:, None]

    def bayes_curve(self, x: Array) -> Array:
        return parse_expression(self.function).evaluate(x)[:, None]

    def noise_sd(self, x: Array) -> Array | float:
        return self._evaluate("noise", x, least=0) if isinstance(self.noise, str) else self.noise

    def _evaluate(self, field: str, x: Array, least: float) -> Array:
        values = parse_expression(getattr(self, field)).evaluate(x)
        wrong = np.flatnonzero(~((values >= least) & (values <= LARGEST)))
        if wrong.size:
            place = ", ".join(f"{value:.4g}" for value in x[wrong[0], :5])
            found = "is undefined" if np.isnan(values[wrong[0]]) else f"gives {values[wrong[0]]:.4g}"
            raise InputError(
                f"{found} at x = {place}, but must be a number from {least:g} to {LARGEST:g} for all inputs "
                f"from {self.low:g} to {self.high:g}. Change the formula or the range.",
                ("problem", field),
            )
        return values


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
