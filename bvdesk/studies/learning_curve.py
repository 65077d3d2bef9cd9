"""A learner's measured learning curve, extended by the law c + a·N^−b, with c and a not negative."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bvdesk.decomposition.full_size.summary import FullSummary
from bvdesk.decomposition.full_size.variance import CURVE_SHARES
from bvdesk.decomposition.intervals import NORMAL_QUANTILE, Interval
from bvdesk.engine.estimate import Row
from bvdesk.learning_set import Array
from bvdesk.studies.ranking import error_of

EXPONENTS = np.linspace(0.1, 1, 19)
# The law is only an approximation, and least so far from the end: relative slack, by size.
SLACK = np.array([0.1, 0.04, 0.02, 0.01])
WORST_FIT = 9.0  # χ², beyond which the law does not describe the curve
REPLICATES = 200
WITHIN_SIGHT = (1.25, 1.6, 2, 3, 4, 6, 8, 11)  # times the rows of a fold
CLEAR_FALL = 3.0  # standard errors


class LearningCurve:
    """The errors of a row's companions and of its own folds, and what they let one forecast."""

    def __init__(self, row: Row, floor: float = 0.0) -> None:
        """`floor` is the noise, where that is known: only the error above it can fall."""
        self._error, summary = error_of(row), row.snapshot.summary
        excess = doubts = np.full(len(CURVE_SHARES), np.nan)
        if isinstance(summary, FullSummary):
            excess, doubts = (
                summary.falls.excess[:, row.variant],
                summary.falls.standard_error[:, row.variant],
            )
        known = np.append(np.isfinite(excess + doubts), True)
        self._sizes = (np.append(CURVE_SHARES, 1) * row.source.fold_share * row.source.shape.learning_size)[
            known
        ]
        self._excess, self._doubts = np.append(excess, 0)[known], np.append(doubts, 0)[known]
        self._floor = min(floor, self._error.value)

    @property
    def points(self) -> list[tuple[int, Interval]]:
        """The rows learnt from, and the error."""
        error, values = self._error, np.maximum(self._error.value + self._excess, 0)
        reaches = NORMAL_QUANTILE * self._doubts
        lows = np.maximum(values - np.hypot(error.value - error.low, reaches), 0)
        highs = values + np.hypot(error.high - error.value, reaches)
        ends = zip(values.tolist(), lows.tolist(), highs.tolist(), strict=True)
        return [(max(1, round(size)), Interval(*own)) for size, own in zip(self._sizes, ends, strict=True)]

    @property
    def falls_clearly(self) -> bool:
        """Whether the smallest sets surely err more, and the next ones do not err less."""
        return len(self._sizes) > 2 and self._excess[0] > CLEAR_FALL * self._doubts[0] and self._excess[1] > 0

    @cached_property
    def _law(self) -> "Curve | str":
        draws = np.random.default_rng(0).standard_normal((len(self._sizes), REPLICATES))
        excess = self._excess[:, None] + self._doubts[:, None] * np.column_stack([0 * self._sizes, draws])
        return fitted_curve(self._sizes, self._error.value - self._floor + excess)

    @property
    def why_no_forecast(self) -> str | None:
        return self._law if isinstance(self._law, str) else None

    def gain(self, times: float) -> Interval | None:
        """How much less it errs with so many times the rows."""
        if isinstance(self._law, str):
            return None
        gains = self._error.value - self._floor - self._law.at(times * self._sizes[-1])
        value, reach = float(gains[0]), NORMAL_QUANTILE * float(gains[1:].std())
        return Interval(value, value - reach, value + reach) if np.isfinite(reach) else None

    @property
    def ahead(self) -> list[tuple[int, Interval]]:
        """As `points`, for the forecast."""
        forecasts = ((round(times * self._sizes[-1]), self.forecast(times)) for times in WITHIN_SIGHT)
        return [(rows, error) for rows, error in forecasts if error]

    def forecast(self, times: float) -> Interval | None:
        error, gain = self._error, self.gain(times)
        if gain is None:
            return None
        value = max(error.value - gain.value, 0.0)
        low = value - float(np.hypot(error.value - error.low, gain.half_width))
        high = value + float(np.hypot(error.high - error.value, gain.half_width))
        return Interval(value, max(low, 0.0), float(np.minimum(high, error.high)))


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
