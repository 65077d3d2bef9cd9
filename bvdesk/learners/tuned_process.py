"""A Gaussian process that learns a length scale for each input, and takes any number of rows."""

from collections.abc import Sequence
from importlib import import_module
from typing import Literal, Self

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.importing import one_importer
from bvdesk.learners.base import Fit, Learner, Trait
from bvdesk.learners.gaussian_process import CELLS_PER_BATCH, PosteriorMean, covariances, spreads
from bvdesk.learning_set import Array, LearningSet, Shape

EXACT_ROWS = 1200  # of more, the fit is a sum of kernels at a sample of them
CENTRES = 400
TUNING_ROWS = 250
TUNING_STEPS = 30
MOST_SCALES = 100  # more inputs share one length scale


class TunedProcess(Learner):
    """A squared-exponential kernel whose scales maximise the evidence. Classes are fitted as indicators."""

    title = "Tuned Gaussian process"
    summary = (
        "A smooth function that finds, for each input, how fast it may vary, and how noisy the target is."
    )
    traits = Trait.TUNED
    kind: Literal["tuned_gaussian_process"] = "tuned_gaussian_process"

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        # Copies of a row agree exactly, which would pass for a target without noise.
        distinct = np.random.default_rng(seed).permutation(np.unique(data.identities, return_index=True)[1])
        lengths, noise = _tuned(data.take(distinct[:TUNING_ROWS]), spreads(data.x))
        return PosteriorMean(data, lengths, [noise], None if len(data) <= EXACT_ROWS else distinct[:CENTRES])

    def working_bytes(self, shape: Shape, cases: int) -> int:
        exact = min(shape.learning_size, EXACT_ROWS)
        return super().working_bytes(shape, cases) + 16 * exact**2 + 32 * CELLS_PER_BATCH

    def load(self) -> None:
        with one_importer:
            import_module("scipy.optimize")


def _tuned(data: LearningSet, spread: Array) -> tuple[Array, float]:
    """The length scales and the noise that maximise the evidence."""
    with one_importer:
        from scipy.optimize import minimize

    y = data.targets() - data.targets().mean(axis=0)
    x, y = (data.x - data.x.mean(axis=0)) / spread, y / (y.std() or 1.0)
    scales = x.shape[1] if x.shape[1] <= MOST_SCALES else 1
    # The logarithms of each input's inverse length, of the signal's variance, and of the noise's.
    start = np.append(np.full(scales, -np.log(x.shape[1]) / 2), [0, -2])
    bounds = [(-7, 3)] * scales + [(-4, 6), (-9, 1)]
    options = {"maxfun": TUNING_STEPS, "ftol": 1e-4}
    best = minimize(_minus_evidence, start, (x, y), "L-BFGS-B", True, bounds=bounds, options=options).x
    return spread / np.exp(best[:-2]), float(np.exp((best[-1] - best[-2]) / 2))


def _minus_evidence(logs: Array, x: Array, y: Array) -> tuple[float, Array]:
    """With its gradient, for one output on average."""
    from scipy.linalg.lapack import dpotri

    checkpoint()
    scaled, noise = x * np.exp(logs[:-2]), np.exp(logs[-1])
    signal = np.exp(logs[-2]) * covariances(scaled, scaled)
    factor = np.linalg.cholesky(signal + noise * np.eye(len(x)))
    inverse = dpotri(factor, lower=True)[0]
    inverse += np.tril(inverse, -1).T
    weights = inverse @ y
    slope = (inverse - weights @ weights.T / y.shape[1]) / 2  # by each entry of the covariance
    moved = slope * signal
    by_scale = 2 * (np.sum(scaled * (moved @ scaled), axis=0) - moved.sum(axis=1) @ scaled**2)
    value = np.sum(y * weights) / y.shape[1] / 2 + np.log(factor.diagonal()).sum()
    return float(value), np.append(
        by_scale if len(logs) > 3 else by_scale.sum(), [moved.sum(), noise * slope.trace()]
    )
