"""The posterior mean of a Gaussian process with a squared-exponential kernel."""

from collections.abc import Container, Iterator, Sequence
from typing import Literal, Self

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError
from bvdesk.learners.base import Fit, Learner, as_probabilities
from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.parameters import parameter, show_value

MAX_ROWS = 4000  # time grows with the cube of the rows, and memory with their square
CELLS_PER_BATCH = 500_000  # of the kernel between cases and rows


def covariances(first: Array, second: Array) -> Array:
    """(first, second): exp(−distance² / 2)."""
    exponents = first @ second.T
    exponents -= np.vecdot(first, first)[:, None] / 2
    exponents -= np.vecdot(second, second) / 2
    # Lower exponents give subnormal numbers, which slow every later step.
    return np.asarray(np.exp(exponents.clip(-100, 0, out=exponents), out=exponents))


def spreads(x: Array) -> Array:
    """Each input's standard deviation. It is infinite for a constant input, which then counts for nothing."""
    return np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)


def _exact_weights(_centres: Array, x: Array, y: Array, noises: Sequence[float]) -> Iterator[Array]:
    kernel = covariances(x, x)
    for noise in noises:
        checkpoint()
        np.fill_diagonal(kernel, 1 + noise**2)
        yield np.linalg.solve(kernel, y)


def _weights_at_centres(centres: Array, x: Array, y: Array, noises: Sequence[float]) -> Iterator[Array]:
    """The subset of regressors: ridge regression on the centres' kernels, whitened by their covariance."""
    values, vectors = np.linalg.eigh(covariances(centres, centres))
    kept = values > 1e-11 * values[-1]
    whitening = vectors[:, kept] / np.sqrt(values[kept])
    gram, moments = np.zeros((kept.sum(), kept.sum())), np.zeros((kept.sum(), y.shape[1]))
    for first in range(0, len(x), batch := CELLS_PER_BATCH // len(centres)):
        checkpoint()
        features = covariances(x[first : first + batch], centres) @ whitening
        gram += features.T @ features
        moments += features.T @ y[first : first + batch]
    for noise in noises:
        yield whitening @ np.linalg.solve(gram + noise**2 * np.eye(len(gram)), moments)


class PosteriorMean(Fit):
    """ȳ + k(x)ᵀ (K + noise² I)⁻¹ (y − ȳ), for each noise. Classes are fitted as indicators."""

    def __init__(
        self, data: LearningSet, lengths: Array, noises: Sequence[float], centres: Array | None = None
    ) -> None:
        """`lengths` are in the inputs' own units. With `centres`, only those rows' kernels are summed."""
        targets = data.targets()
        self._centre, self._lengths, self._mean = data.x.mean(axis=0), lengths, targets.mean(axis=0)
        x, self._has_classes = self._scaled(data.x), bool(data.classes)
        self._x, solve = (x, _exact_weights) if centres is None else (x[centres], _weights_at_centres)
        self._weights = np.stack(
            list(solve(self._x, x, targets - self._mean, noises))
        )  # (variants, rows, outputs)

    def _scaled(self, x: Array) -> Array:
        return np.asarray((x - self._centre) / self._lengths)

    def predict(self, x: Array) -> Array:
        variants, rows, outputs = self._weights.shape
        values, batch = np.empty((variants, len(x), outputs)), CELLS_PER_BATCH // rows
        for first in range(0, len(x), batch):
            checkpoint()
            cases = slice(first, first + batch)
            values[:, cases] = self._mean + covariances(self._scaled(x[cases]), self._x) @ self._weights
        return as_probabilities(values) if self._has_classes else values


class GaussianProcess(Learner):
    """Gaussian-process regression with a given length scale and noise."""

    title = "Gaussian process"
    summary = (
        "The mean of all smooth functions, each weighted by how well it explains the learning set. "
        f"For up to {MAX_ROWS:,} rows."
    )
    path_parameters = frozenset({"noise"})
    complexity = ("length_scale", -1)
    kind: Literal["gaussian_process"] = "gaussian_process"
    length_scale: float = parameter(
        1.0,
        "Length scale",
        "How far one point's influence reaches; a shorter one follows the data more closely. It is in "
        "standard deviations of the inputs, and distance is the root mean square over them.",
        low=1e-3,
        high=1e4,
        slider=(0.03, 30),
        log=True,
        sweep=(0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10),
    )
    noise: float = parameter(
        0.3,
        "Assumed noise",
        "The noise's standard deviation, as a share of the function's. With less, the fit passes nearer to "
        "each point.",
        low=1e-4,
        high=1e4,
        slider=(0.003, 10),
        log=True,
        sweep=(0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2, 5),
    )

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        if excess := _excess_rows(len(data)):
            raise InputError(f"{cls.title} {excess}.")
        spread = spreads(data.x)
        lengths = variants[0].length_scale * spread * np.sqrt(max(1, np.isfinite(spread).sum()))
        return PosteriorMean(data, lengths, [variant.noise for variant in variants])

    def describe(self, hidden: Container[str] = ()) -> str:
        shown = "" if "length_scale" in hidden else f", length {show_value(self.length_scale)}"
        return self.title + shown

    def refusal(self, shape: Shape) -> str | None:
        return super().refusal(shape) or _excess_rows(shape.learning_size)

    def working_bytes(self, shape: Shape, cases: int) -> int:
        return super().working_bytes(shape, cases) + 16 * shape.learning_size**2 + 16 * CELLS_PER_BATCH

    def longest_step(self, shape: Shape, cases: int) -> float:
        """Solving for the weights."""
        rows = shape.learning_size
        return super().longest_step(shape, cases) + rows**2 * (4e-11 * rows + 1e-10 * shape.inputs + 2e-8)


def _excess_rows(rows: int) -> str | None:
    return f"takes learning sets of at most {MAX_ROWS:,} rows, not {rows:,}" if rows > MAX_ROWS else None
