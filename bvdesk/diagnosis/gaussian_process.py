"""A Gaussian process with a length scale for each input: a learner of low bias, for the noise ceiling."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.importing import one_importer
from bvdesk.learners.base import Fit, Learner
from bvdesk.learners.gaussian_process import PosteriorMean, covariances, spreads
from bvdesk.learning_set import Array, LearningSet, Shape

MOST_ROWS = 1000
TUNING_ROWS = 250
TUNING_STEPS = 30
MOST_INPUTS = 100


class SmoothProbe(Learner):
    """Classes are fitted as indicators. It is in no catalogue."""

    title = "Gaussian process"
    summary = "A squared-exponential kernel whose scales maximise the evidence."
    kind: Literal["smooth_probe"] = "smooth_probe"

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        data = data.take(np.random.default_rng(seed).permutation(len(data))[:MOST_ROWS])
        lengths, noise = _tuned(data)
        return PosteriorMean(data, lengths, [noise])

    def refusal(self, shape: Shape) -> str | None:
        return "has too many inputs" if shape.inputs > MOST_INPUTS else None


def _tuned(data: LearningSet) -> tuple[Array, float]:
    """The length scales and the noise that maximise the evidence."""
    with one_importer:
        from scipy.optimize import minimize

    spread, y = spreads(data.x), data.targets() - data.targets().mean(axis=0)
    x, y = (data.x - data.x.mean(axis=0)) / spread, y / (y.std() or 1.0)
    # The logarithms of each input's inverse length, of the signal's variance, and of the noise's.
    start = np.append(np.full(x.shape[1], -np.log(x.shape[1]) / 2), [0, -2])
    bounds = [(-6, 3)] * x.shape[1] + [(-4, 6), (-9, 1)]
    tuning = (x[:TUNING_ROWS], y[:TUNING_ROWS])
    best = minimize(
        _minus_evidence, start, tuning, "L-BFGS-B", True, bounds=bounds, options={"maxfun": TUNING_STEPS}
    ).x
    return spread / np.exp(best[:-2]), float(np.exp((best[-1] - best[-2]) / 2))


def _minus_evidence(logs: Array, x: Array, y: Array) -> tuple[float, Array]:
    """With its gradient, for one output on average."""
    from scipy.linalg import cho_solve

    checkpoint()
    scaled, noise = x * np.exp(logs[:-2]), np.exp(logs[-1])
    signal = np.exp(logs[-2]) * covariances(scaled, scaled)
    factor = np.linalg.cholesky(signal + noise * np.eye(len(x)))
    inverse = cho_solve((factor, True), np.eye(len(x)), check_finite=False)
    weights = inverse @ y
    slope = (inverse - weights @ weights.T / y.shape[1]) / 2  # by each entry of the covariance
    moved = slope * signal
    by_scale = 2 * (np.sum(scaled * (moved @ scaled), axis=0) - moved.sum(axis=1) @ scaled**2)
    value = np.sum(y * weights) / y.shape[1] / 2 + np.log(factor.diagonal()).sum()
    return float(value), np.append(by_scale, [moved.sum(), noise * slope.trace()])
