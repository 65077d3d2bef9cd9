"""A Bayes model that the user writes, with the inputs, the noise and the test cases that they choose."""

import re
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import PlainValidator, field_validator, model_validator

from bvdesk.errors import InputError, quoted
from bvdesk.learning_set import Array
from bvdesk.parameters import parameter
from bvdesk.problems.base import Source
from bvdesk.problems.generated.base import Generated, check_range
from bvdesk.problems.generated.expression import MAX_INPUTS, NAMED_RESULT, parse_expression
from bvdesk.problems.generated.regression import noise_parameter
from bvdesk.problems.own_set import LARGEST, is_coordinate, listed
from bvdesk.problems.sampling import Sizes, Stream, generator
from bvdesk.problems.table_store import TableStore

GAUSSIAN_REACH = 3.0  # standard deviations that plots show
STUDENT_DEGREES = 5  # the fewest whose fourth moment, and so the error's interval, exists
LOGNORMAL_SIGMA = 0.75
_NEEDS = {
    "correlation": 'input_distribution = "gaussian"',
    **dict.fromkeys(("low", "high"), 'input_distribution = "uniform"'),
    **dict.fromkeys(("noise", "noise_distribution"), 'task = "regression"'),
    **dict.fromkeys(("test_low", "test_high"), "drawn test cases, and so no test_points"),
}


def _points(values: object) -> tuple[tuple[float, ...], ...]:
    """A bare number is a point with one input."""
    points: list[Any] = [point if isinstance(point, list | tuple) else [point] for point in listed(values)]
    for point in points:
        if not (0 < len(point) <= MAX_INPUTS and all(map(is_coordinate, point))):
            raise InputError(f"must hold lists of numbers, one for each input, not {quoted(point)}.")
    return tuple(tuple(map(float, point)) for point in points)


def _end(default: float | None, title: str, help: str) -> Any:
    absent = "" if default is not None else "as for learning"
    return parameter(default, title, help, low=-LARGEST, high=LARGEST, absent=absent, advanced=True)


class Formula(Generated):
    """For a numeric target the formula is its mean. For classes it is the second one's probability."""

    title = "Formula"
    summary = "Your own Bayes model, such as sin(2*pi*x), x1*x2 + x3^2 or exp(-sum(x^2)), plus noise."
    usual_learning_size = 50

    kind: Literal["formula"] = "formula"
    function: str = parameter(
        ...,
        "Function",
        "The Bayes model, in x or in x1, x2, …: sin(2*pi*x). sum(x^2) adds over all the inputs.",
    )
    noise: float | str = noise_parameter(
        0.3, 2, "The noise's standard deviation: a number, or a formula in the inputs."
    )
    inputs: int | None = parameter(
        None,
        "Inputs",
        "Those that the function does not name or sum over are irrelevant to the target.",
        low=1,
        high=MAX_INPUTS,
        slider=(1, 20),
        sweep=tuple(range(1, 11)),
        absent="as named",
    )
    task: Literal["regression", "classification"] = parameter(
        "regression",
        "Task",
        "For classification, the function is the second class's probability.",
        advanced=True,
    )
    noise_distribution: Literal["gaussian", "student", "lognormal"] = parameter(
        "gaussian",
        "Shape of the noise",
        "student has heavy tails, and lognormal is skewed. Each has mean 0 and the noise's deviation.",
        advanced=True,
    )
    input_distribution: Literal["uniform", "gaussian"] = parameter(
        "uniform", "Shape of the inputs", "Uniform over their range, or standard Gaussian.", advanced=True
    )
    correlation: float = parameter(
        0.0,
        "Correlation",
        "Between every two Gaussian inputs.",
        low=-1,
        high=1,
        slider=(0, 0.99),
        sweep=(0, 0.3, 0.6, 0.8, 0.9, 0.95, 0.99),
        advanced=True,
    )
    low: float = _end(0.0, "Lowest input", "Of uniform inputs.")
    high: float = _end(1.0, "Highest input", "Of uniform inputs.")
    test_low: float | None = _end(
        None, "Lowest test input", "With either end, test inputs are uniform over their own range."
    )
    test_high: float | None = _end(
        None, "Highest test input", "With either end, test inputs are uniform over their own range."
    )
    test_points: Annotated[tuple[tuple[float, ...], ...], PlainValidator(_points)] | None = parameter(
        None,
        "Test points",
        "The only test cases. Where inputs is set, a single number stands for every input, and a longer "
        "point is cut short.",
        absent="drawn",
        advanced=True,
    )

    @field_validator("function", "noise")
    @classmethod
    def _parses(cls, value: float | str) -> float | str:
        if isinstance(value, str):
            parse_expression(value)
        return value

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        check_range(self.low, self.high)
        count, named = self.input_count, self._inputs_named()
        if count < named:
            raise InputError(f"must be at least {named}, as x{named} is used, not {count}.", ("inputs",))
        for key in self.idle_keys:
            if getattr(self, key) != Formula.model_fields[key].default:
                raise InputError(f"needs {_NEEDS[key]}. Leave it out, or change that.", (key,))
        if count > 1 and self.correlation < -1 / (count - 1):
            raise InputError(
                f"must be at least {-1 / (count - 1):.3g} among {count} inputs.", ("correlation",)
            )
        if (ends := self._test_range) and ends[0] >= ends[1]:
            key = "test_low" if self.test_high is None else "test_high"
            raise InputError(f"leaves no test range: it would run from {ends[0]:g} to {ends[1]:g}.", (key,))
        for point in self.test_points or ():
            if len(point) != count and not (self.inputs and (len(point) == 1 or len(point) > count)):
                raise InputError(
                    f"needs {count} numbers in each point, one for each input, not {len(point)}.",
                    ("test_points",),
                )
        return self

    def _inputs_named(self) -> int:
        texts = [text for text in (self.function, self.noise) if isinstance(text, str)]
        return max(1, *(parse_expression(text).inputs for text in texts))

    @property
    def input_count(self) -> int:
        return self.inputs or self._inputs_named()

    @property
    def class_count(self) -> int:
        return 2 * (self.task == "classification")

    @property
    def _is_uniform(self) -> bool:
        return self.input_distribution == "uniform"

    @property
    def extent(self) -> tuple[float, float]:
        return (self.low, self.high) if self._is_uniform else (-GAUSSIAN_REACH, GAUSSIAN_REACH)

    @property
    def input_range(self) -> tuple[float, float] | None:
        return self.extent if self._is_uniform else None

    @property
    def _test_range(self) -> tuple[float, float] | None:
        if self.test_low is None and self.test_high is None:
            return None
        low, high = self.extent
        return (
            low if self.test_low is None else self.test_low,
            high if self.test_high is None else self.test_high,
        )

    @property
    def tested_extent(self) -> tuple[float, float]:
        named = self.named_inputs
        return self._test_range or self.extent if named is None else (float(named.min()), float(named.max()))

    @property
    def named_inputs(self) -> Array | None:
        count = self.input_count
        return np.array([(point * count)[:count] for point in self.test_points]) if self.test_points else None

    @property
    def idle_keys(self) -> tuple[str, ...]:
        return (
            *(("correlation",) if self._is_uniform else ("low", "high")),
            *("noise", "noise_distribution") * bool(self.class_count),
            *("test_low", "test_high") * bool(self.test_points),
        )

    def describe(self) -> str:
        right = re.sub(NAMED_RESULT, "", self.function.strip(), flags=re.IGNORECASE)
        return f"{'P(class 2)' if self.class_count else 'y'} = {right}"

    def resolved(self, source: Source) -> Self:
        return self.changed(inputs=self.input_count)

    def open(self, sizes: Sizes, tables: TableStore) -> Source:
        for draw in (self.draw_inputs, self.draw_test_inputs):
            self.truth(draw(generator(sizes.seed, Stream.TEST_CASES), min(sizes.test_size, 2000)))
        return super().open(sizes, tables)

    def draw_inputs(self, rng: np.random.Generator, count: int) -> Array:
        if self._is_uniform:
            return super().draw_inputs(rng, count)
        x = rng.standard_normal((count, inputs := self.input_count))
        shared = x.mean(axis=1, keepdims=True)  # equal correlations stretch this direction alone
        return np.asarray(
            np.sqrt(1 - self.correlation) * (x - shared)
            + np.sqrt(max(0, 1 + (inputs - 1) * self.correlation)) * shared
        )

    def draw_test_inputs(self, rng: np.random.Generator, count: int) -> Array:
        ends = self._test_range
        return rng.uniform(*ends, (count, self.input_count)) if ends else super().draw_test_inputs(rng, count)

    def draw_noise(self, rng: np.random.Generator, count: int) -> Array:
        if self.noise_distribution == "student":
            return np.asarray(rng.standard_t(STUDENT_DEGREES, count) * np.sqrt(1 - 2 / STUDENT_DEGREES))
        noise, variance = rng.standard_normal(count), LOGNORMAL_SIGMA**2
        if self.noise_distribution == "lognormal":
            return np.asarray(np.expm1(LOGNORMAL_SIGMA * noise - variance / 2) / np.sqrt(np.expm1(variance)))
        return noise

    def bayes_model(self, x: Array) -> Array:
        return self._as_outputs(
            self._evaluate("function", x, *((0, 1) if self.class_count else (-LARGEST, LARGEST)))
        )

    def bayes_curve(self, x: Array) -> Array:
        return self._as_outputs(parse_expression(self.function).evaluate(x))

    def _as_outputs(self, values: Array) -> Array:
        return np.column_stack([1 - values, values]) if self.class_count else values[:, None]

    def noise_sd(self, x: Array) -> Array | float:
        return self._evaluate("noise", x, 0, LARGEST) if isinstance(self.noise, str) else self.noise

    def _evaluate(self, field: str, x: Array, least: float, most: float) -> Array:
        values = parse_expression(getattr(self, field)).evaluate(x)
        wrong = np.flatnonzero(~((values >= least) & (values <= most)))
        if wrong.size:
            place = ", ".join(f"{value:.4g}" for value in x[wrong[0], :5])
            found = "is undefined" if np.isnan(values[wrong[0]]) else f"gives {values[wrong[0]]:.4g}"
            raise InputError(
                f"{found} at x = {place}, but must be a {'probability' if most == 1 else 'number'} from "
                f"{least:g} to {most:g} for all inputs. Change the formula or the range.",
                ("problem", field),
            )
        return values
