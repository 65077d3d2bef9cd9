"""Extends a measured learning curve by the law c + a·N^−b, with c and a not negative."""

from dataclasses import dataclass

import numpy as np

from bvdesk.learning_set import Array

EXPONENTS = np.linspace(0.1, 1, 19)
# The law is only an approximation, and least so far from the end: relative slack, by size.
SLACK = np.array([0.1, 0.04, 0.02, 0.01])
WORST_FIT = 9.0  # χ², beyond which the law does not describe the curve
STEEPEST_VARIANCE = -1.0  # the exponent of a mean's variance


@dataclass(frozen=True)
class Curve:
    """The law, for each replicate and each exponent, with how likely the exponents are."""

    last_rows: float
    last_error: Array  # (replicates,)
    reducible: Array  # (replicates, exponents): the share of the last error that a·N^−b makes up
    likelihood: Array  # the same shape

    def at(self, rows: float) -> Array:
        """Replicated. The estimate averages over the exponents, and each replicate draws one."""
        ratios = 1 + self.reducible * ((rows / self.last_rows) ** -EXPONENTS - 1)
        draws = np.random.default_rng(0).random((len(ratios), 1))
        drawn = (self.likelihood.cumsum(axis=1) < draws).sum(axis=1).clip(max=len(EXPONENTS) - 1)
        chosen = ratios[np.arange(len(ratios)), drawn]
        chosen[0] = ratios[0] @ self.likelihood[0]
        return np.asarray(self.last_error * chosen)


def fitted_curve(rows: Array, errors: Array) -> Curve | str:
    """`errors` is (sizes, replicates). Returns the reason if there is no forecast."""
    if len(rows) < 3:
        return "it could not be fitted to the smaller learning sets"
    if not errors[-1, 0] > 0:
        return Curve(rows[-1], errors[-1], *np.full((2, errors.shape[1], len(EXPONENTS)), 1 / len(EXPONENTS)))
    errors, last = errors / errors[-1, 0], errors[-1]
    deviations = np.hypot((errors - errors[-1])[:, 1:].std(axis=1), SLACK[-len(rows) :] * errors[:, 0])
    if errors[-1, 0] - errors[-2, 0] > 2 * deviations[-2]:
        return "its error rises with more rows"
    for first in range(len(rows) - 2):  # the smallest sets may be too small for any law
        reducible, misfit = _least_squares(rows[first:], errors[first:], deviations[first:])
        if misfit[0].min() < WORST_FIT:
            likelihood = np.exp((misfit.min(axis=1, keepdims=True) - misfit) / 2)
            return Curve(rows[-1], last, reducible, likelihood / likelihood.sum(axis=1, keepdims=True))
    return "its error does not fall smoothly with more rows"


def _least_squares(rows: Array, errors: Array, deviations: Array) -> tuple[Array, Array]:
    """Each (replicates, exponents): a's share of the law at the last size, and χ²."""
    w, x = deviations**-2, (rows / rows[-1]) ** -EXPONENTS[:, None]
    mean_x, mean_y = x @ w / w.sum(), (w @ errors / w.sum())[:, None]
    centred = x - mean_x[:, None]
    a = np.maximum(errors.T @ (centred * w).T / (centred**2 @ w), 0)
    c = mean_y - a * mean_x
    a, c = np.where(c < 0, errors.T @ (x * w).T / (x**2 @ w), a), np.maximum(c, 0)
    misfit = (c[..., None] + a[..., None] * x - errors.T[:, None]) ** 2 @ w
    return np.nan_to_num(a / (a + c)), misfit


def variance_at(rows: float, sizes: tuple[float, float], quarter: Array, half: Array) -> Array:
    """A power law through the variances at two sizes, each replicated."""
    exponent = np.nan_to_num(np.log(half / quarter) / np.log(sizes[1] / sizes[0]))
    return np.asarray(half * (rows / sizes[1]) ** exponent.clip(STEEPEST_VARIANCE, 0))
