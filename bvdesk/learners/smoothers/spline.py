"""The cubic smoothing spline, as ridge regression on the kernel |x − x′|³. One decomposition serves every
df.
"""

from collections.abc import Container, Sequence
from typing import Literal, Self

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learners.base import Fit, Learner, Trait, as_probabilities
from bvdesk.learners.explanations import Coefficients
from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.parameters import parameter, show_value

MOST_KNOTS, FEWEST_KNOTS = 200, 20  # over all inputs, and of each
MAX_INPUTS = 50
NEGLIGIBLE = 1e-13  # of the largest eigenvalue
SHOWN_WAVES = 12
CELLS_PER_BATCH = 100_000


def _cubes(x: Array, knots: Array) -> Array:
    """(knots, cases)."""
    gaps = knots[:, None] - x
    cubes = np.square(gaps)
    cubes *= np.abs(gaps, out=gaps)
    return np.asarray(cubes)


def _knots(x: Array, most: int) -> Array:
    distinct = np.unique(x)
    return (
        distinct
        if len(distinct) <= most
        else distinct[np.linspace(0, len(distinct) - 1, most).round().astype(int)]
    )


def _whitening(knots: Array) -> Array:
    """(knots, terms): natural splines with no linear part, whose roughness is their weights' sum of
    squares.
    """
    if len(knots) < 3:
        return np.zeros((len(knots), 0))
    free = np.linalg.qr(np.column_stack([np.ones(len(knots)), knots]), "complete")[0][:, 2:]
    values, vectors = np.linalg.eigh(free.T @ _cubes(knots, knots) @ free)
    kept = values > NEGLIGIBLE * values[-1]
    return np.asarray(free @ vectors[:, kept] / np.sqrt(values[kept]))


def _shrinkage(strengths: Array, traces: Array) -> Array:
    """(traces, terms): s / (s + λ), with each λ such that its row sums to that trace, as far as it can."""
    if not len(strengths):
        return np.zeros((len(traces), 0))
    logs = np.log(strengths)
    grid = np.linspace(logs.max() + 25, logs.min() - 25, 120)
    penalties = np.interp(traces, (1 / (1 + np.exp(grid[:, None] - logs))).sum(axis=1), grid)
    for _ in range(4):  # Newton's steps
        shares = 1 / (1 + np.exp(penalties[:, None] - logs))
        penalties += ((shares.sum(axis=1) - traces) / (shares * (1 - shares) + 1e-300).sum(axis=1)).clip(
            -1, 1
        )
    return np.asarray(1 / (1 + np.exp(penalties[:, None] - logs)))


class SplineFit(Fit):
    """A line in each input, which is never penalised, plus waves that are shrunk the more the faster they
    are.
    """

    def __init__(self, data: LearningSet, dfs: Sequence[float]) -> None:
        self._used, self._has_classes = np.ptp(data.x, axis=0) > 0, bool(data.classes)
        self._names = [name for name, is_used in zip(data.input_names, self._used, strict=True) if is_used]
        self._centre, self._unit = data.x[:, self._used].mean(axis=0), np.ptp(data.x[:, self._used], axis=0)
        x, targets = self._scaled(data.x), data.targets()
        self._knots = [_knots(column, max(FEWEST_KNOTS, MOST_KNOTS // x.shape[1])) for column in x.T]
        whitenings = [*map(_whitening, self._knots)]
        lines = np.column_stack([np.ones(len(x)), x])
        each = [
            _cubes(column, knots).T @ own
            for column, knots, own in zip(x.T, self._knots, whitenings, strict=True)
        ]
        waves, onto_lines = np.hstack([lines[:, :0], *each]), np.linalg.pinv(lines, 1e-10)
        left, sizes, right = np.linalg.svd(waves - lines @ (onto_lines @ waves), full_matrices=False)
        kept = sizes**2 > NEGLIGIBLE * max(sizes.max(initial=0) ** 2, NEGLIGIBLE)
        curved = sum(own.shape[1] > 0 for own in whitenings)
        shares = _shrinkage(sizes[kept] ** 2, curved * (np.array(dfs, float) - 2))
        self._amplitudes = shares[:, :, None] * (left[:, kept].T @ targets)  # (variants, waves, outputs)
        weights = (right[kept].T / sizes[kept]) @ self._amplitudes
        self._amplitudes /= np.sqrt(len(x))
        parts = np.split(weights, np.cumsum([own.shape[1] for own in whitenings])[:-1], axis=1)
        self._weights = np.concatenate(
            [
                onto_lines @ targets - (onto_lines @ waves) @ weights,
                *(own @ part for own, part in zip(whitenings, parts, strict=False)),
            ],
            axis=1,
        )

    def _scaled(self, x: Array) -> Array:
        return np.asarray((x[:, self._used] - self._centre) / self._unit)

    def predict(self, x: Array) -> Array:
        variants, terms, outputs = self._weights.shape
        weights = self._weights.transpose(0, 2, 1).reshape(-1, terms)
        values, batch = np.empty((variants * outputs, len(x))), 1 + CELLS_PER_BATCH // terms
        for first in range(0, len(x), batch):
            checkpoint()
            some = np.ascontiguousarray(self._scaled(x[first : first + batch]).T)
            design = np.vstack([np.ones(some.shape[1]), some, *map(_cubes, some, self._knots)])
            np.matmul(weights, design, out=values[:, first : first + batch])
        values = np.ascontiguousarray(values.reshape(variants, outputs, len(x)).transpose(0, 2, 1))
        return as_probabilities(values) if self._has_classes else values

    def explain(self, variant: int) -> Coefficients | None:
        """Of the Demmler–Reinsch basis."""
        amplitudes = np.abs(self._amplitudes[variant, :SHOWN_WAVES])
        names = tuple(f"wave {number}" for number in range(1, len(amplitudes) + 1))
        return (
            Coefficients(
                names, amplitudes, "What it keeps of each wave, the slowest first", ("wave", "amplitude")
            )
            if names
            else None
        )


class Spline(Learner):
    """Minimises Σ(error)² + λ∫f″², with λ such that the smoother's trace is `df`."""

    title = "Smoothing spline"
    summary = (
        "The smoothest cubic curve for its degrees of freedom. With several inputs, a sum of such curves."
    )
    traits = Trait.EXPLAINS
    path_parameters = frozenset({"df"})
    complexity = ("df", 1)

    kind: Literal["spline"] = "spline"
    df: float = parameter(
        5.0,
        "Degrees of freedom",
        "The smoother's trace: 2 is a straight line. With p inputs they share one penalty, and the trace "
        "is 1 + p(df − 1).",
        short="df",
        low=2,
        high=MOST_KNOTS,
        slider=(2, 30),
        log=True,
        sweep=(2, 3, 4, 5, 6, 8, 10, 12, 15, 20),
    )

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        return SplineFit(data, [one.df for one in variants])

    def describe(self, hidden: Container[str] = ()) -> str:
        return "Spline" if "df" in hidden else f"Spline, df = {show_value(self.df)}"

    def refusal(self, shape: Shape) -> str | None:
        if shape.inputs > MAX_INPUTS:
            return f"takes at most {MAX_INPUTS} inputs, not {shape.inputs}"
        return super().refusal(shape)

    def _terms(self, shape: Shape) -> int:
        return min(max(MOST_KNOTS, FEWEST_KNOTS * shape.inputs), shape.learning_size * shape.inputs)

    def working_bytes(self, shape: Shape, cases: int) -> int:
        terms = self._terms(shape)
        batch = min(CELLS_PER_BATCH, cases * terms)
        return super().working_bytes(shape, cases) + 48 * shape.learning_size * terms + 24 * batch

    def longest_step(self, shape: Shape, cases: int) -> float:
        return super().longest_step(shape, cases) + 1e-9 * shape.learning_size * self._terms(shape) ** 2
