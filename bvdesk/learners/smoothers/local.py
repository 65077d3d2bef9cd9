"""Local polynomial regression with a Gaussian kernel."""

from collections.abc import Container, Iterator, Sequence
from itertools import combinations_with_replacement
from math import comb
from typing import Literal, Self

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learners.base import Fit, Learner, Trait, as_probabilities
from bvdesk.learners.explanations import Coefficients
from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.parameters import parameter, show_value

MAX_TERMS = 66
CELLS_PER_BATCH = 150_000
LEAST_WEIGHT = 1e-8  # relative. Where too few rows have more, the rest still settle the slopes
RIDGE = 1e-13  # relative, for inputs that depend on one another
SHOWN_ROWS = 25


def _tilt(terms: Array, weights: Array) -> Array:
    """What fitting these (terms, rows, cases) takes from the weights of a weighted mean."""
    means = np.einsum("trc,rc->tc", terms, weights)
    centred = terms - means[:, None]
    weighted = centred * weights
    if len(terms) == 1:  # a division, which is many times quicker than a solve for each case
        return np.asarray(weighted[0] * (means / (np.einsum("trc,trc->tc", weighted, centred) + 1e-300)))
    by_case, centred = (np.ascontiguousarray(one.transpose(2, 0, 1)) for one in (weighted, centred))
    gram = by_case @ centred.transpose(0, 2, 1)
    diagonal = np.einsum("ctt->ct", gram)
    diagonal += RIDGE * (diagonal + means.T**2 * LEAST_WEIGHT) + 1e-300
    return np.asarray((np.linalg.solve(gram, means.T[:, :, None]).transpose(0, 2, 1) @ by_case)[:, 0].T)


class LocalFit(Fit):
    """It keeps the rows, and solves a weighted least squares around each case."""

    def __init__(self, data: LearningSet, widths: Sequence[float], degree: int) -> None:
        self._unit = np.ones(data.x.shape[1]) if data.scaling is None else data.scaling.scale
        self._x, self._has_classes = data.x * self._unit, bool(data.classes)
        self._level = data.targets().mean(axis=0)  # taken out, so that rounding does not scale with it
        self._targets = data.targets() - self._level
        self._widths, self._degree, self._used = widths, degree, np.ptp(data.x, axis=0) > 0
        self._shown = (
            data.input_names[0],
            self._x[:, 0] + (0 if data.scaling is None else data.scaling.offset[0]),
        )

    def _smoothers(self, x: Array) -> Iterator[Array]:
        """For each width, (rows, cases): how much each row's target counts."""
        terms = self._x.T[self._used, :, None] - x.T[self._used, None, :]  # (inputs, rows, cases)
        squares = np.einsum("irc,irc->rc", terms, terms)
        nearest, degree = squares.min(axis=0), self._degree * bool(len(terms))
        if degree > 1:
            terms = np.stack(
                [*terms, *(one * other for one, other in combinations_with_replacement(terms, 2))]
            )
        for width in self._widths:
            weights = (nearest - squares) * (0.5 / width**2)  # the nearest row never underflows
            np.exp(weights.clip(-200, out=weights), out=weights)
            if degree:
                weights += LEAST_WEIGHT * ((width**2 + nearest) / (width**2 + squares)) ** degree
            weights *= 1 / weights.sum(axis=0)
            yield weights - _tilt(terms, weights) if degree else weights

    def predict(self, x: Array) -> Array:
        rows, inputs = self._x.shape
        values = np.empty((len(self._widths), len(x), self._targets.shape[1]))
        batch = 1 + CELLS_PER_BATCH // (rows * (inputs + comb(inputs + self._degree, inputs)))
        for first in range(0, len(x), batch):
            checkpoint()
            for own, smoother in zip(
                values, self._smoothers(x[first : first + batch] * self._unit), strict=True
            ):
                own[first : first + batch] = smoother.T @ self._targets + self._level
        return as_probabilities(values) if self._has_classes else values

    def explain(self, variant: int) -> Coefficients:
        """The equivalent kernel, at the row that is first along the first input."""
        name, along = self._shown
        edge = self._x[along.argmin()]
        nearest = np.argsort(((self._x - edge) ** 2).sum(axis=1), kind="stable")[:SHOWN_ROWS]
        weights = [*self._smoothers(edge[None])][variant][nearest, 0]
        return Coefficients(
            tuple(f"{one:.3g}" for one in along[nearest]),
            weights[:, None],
            f"How much each row counts at the lowest {name}",
            (f"the row's {name}", "weight"),
        )


class Local(Learner):
    """At each input it fits a constant, a line or a parabola to the rows nearby."""

    title = "Local regression"
    summary = (
        "Around each input, a constant, a line or a parabola, fitted with weights that fall with distance."
    )
    traits = Trait.EXPLAINS
    path_parameters = frozenset({"width"})
    complexity = ("width", -1)

    kind: Literal["local"] = "local"
    width: float = parameter(
        0.1,
        "Width",
        "The Gaussian kernel's standard deviation, in the input's own units.",
        low=1e-9,
        high=1e12,
        slider=(0.01, 2),
        log=True,
        sweep=(0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5),
    )
    degree: int = parameter(
        1,
        "Degree",
        "0 is a weighted mean, which is biased at the edges.",
        low=0,
        high=2,
        slider=(0, 2),
        sweep=(0, 1, 2),
    )

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        return LocalFit(data, [one.width for one in variants], variants[0].degree)

    def describe(self, hidden: Container[str] = ()) -> str:
        name = "Local " + (
            "regression" if "degree" in hidden else ("constant", "linear", "quadratic")[self.degree]
        )
        return name if "width" in hidden else f"{name}, width {show_value(self.width)}"

    def refusal(self, shape: Shape) -> str | None:
        if (terms := comb(shape.inputs + self.degree, self.degree)) > MAX_TERMS:
            return (
                f"would have {terms:,} terms on {shape.inputs} inputs, and the limit is {MAX_TERMS}. Lower "
                "its degree"
            )
        return super().refusal(shape)

    def working_bytes(self, shape: Shape, cases: int) -> int:
        of_a_case = shape.learning_size * (shape.inputs + comb(shape.inputs + self.degree, self.degree))
        batch = min(4 * CELLS_PER_BATCH, cases * of_a_case)
        return super().working_bytes(shape, cases) + 8 * batch + 32 * of_a_case
