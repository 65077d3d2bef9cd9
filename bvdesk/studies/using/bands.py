"""Prediction intervals, from the quantiles of a learner's held-out residuals."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from bvdesk.engine.estimate import Row
from bvdesk.learning_set import Array
from bvdesk.studies.using.rule import held_out

CLEAR = 3.5  # standard errors, by which the spread of some stretch must differ
MOST_STRETCHES, CASES_PER_STRETCH = 6, 40


@dataclass(frozen=True)
class Bands:
    """The residuals, each over the spread at its prediction. That is 1 unless it clearly varies."""

    predictions: Array
    spreads: Array  # at those predictions
    residuals: Array
    floor: float  # 0 for a target that is never negative

    @classmethod
    def of(cls, row: Row) -> "Bands":
        predicted, y = held_out(row)[0][:, 0], row.source.truth[:, 0]
        known = ~np.isnan(predicted)
        predicted, residuals = predicted[known], (y - predicted)[known]
        knots, spreads = _spreads(predicted, np.abs(residuals))
        return cls(
            knots,
            spreads,
            residuals / _spread_at(predicted, knots, spreads),
            0.0 if y.min() >= 0 else -np.inf,
        )

    def around(self, predicted: Array, level: float) -> tuple[Array, Array]:
        """Each end misses (1 − level) / 2 of new cases like those that were held out."""
        from scipy.stats import t

        tail, count = (1 - level) / 2, len(self.residuals)
        ends = np.quantile(self.residuals, [tail, 1 - tail], method="weibull")
        if count < ceil(1 / tail) - 1:  # too few residuals reach so far out
            reach = t.ppf(1 - tail, count - 1) * np.sqrt((self.residuals**2).mean())
            ends = np.array([min(ends[0], -reach), max(ends[1], reach)])
        spread = _spread_at(predicted, self.predictions, self.spreads)
        low, high = (np.maximum(predicted + end * spread, self.floor) for end in ends)
        return low, high


def _spreads(predicted: Array, sizes: Array) -> tuple[Array, Array]:
    """Each stretch's mean prediction and mean absolute residual. There is one stretch if all are alike."""
    count = min(MOST_STRETCHES, len(sizes) // CASES_PER_STRETCH)
    if count > 1 and np.ptp(predicted) > 0 and sizes.any():
        stretches = np.array_split(np.argsort(predicted, kind="stable"), count)
        ranks = sizes.argsort(kind="stable").argsort() / (len(sizes) - 1) - 0.5
        if (
            max(abs(ranks[one].mean()) * np.sqrt(12 * len(one) / (1 - 1 / count)) for one in stretches)
            > CLEAR
        ):
            knots, spreads = np.array([(predicted[one].mean(), sizes[one].mean()) for one in stretches]).T
            return knots, np.maximum(spreads, sizes.mean() / 100)
    return np.zeros(1), np.ones(1)


def _spread_at(predicted: Array, knots: Array, spreads: Array) -> Array:
    """A spread that grows with the prediction goes on growing past the last stretch."""
    slope = max(0.0, (spreads[-1] - spreads[0]) / (knots[-1] - knots[0])) if knots[-1] > knots[0] else 0.0
    return np.asarray(np.interp(predicted, knots, spreads) + slope * np.maximum(predicted - knots[-1], 0))
