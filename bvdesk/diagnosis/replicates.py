"""Means over test cases with bootstrap replicates, which give an interval to all that follows from them."""

from collections.abc import Sequence

import numpy as np

from bvdesk.decomposition.intervals import Interval, skewed_high, student_quantile
from bvdesk.diagnosis.folds import Material
from bvdesk.learning_set import Array

REPLICATES = 200


class Bootstrap:
    """Resamples a material's units. A *replicated* value is an array: the estimate, then its replicates.

    Every mean uses the same resamples, so the difference of two is paired.
    """

    def __init__(self, material: Material) -> None:
        rng, units = np.random.default_rng(0), int(material.units.max()) + 1
        counts = rng.multinomial(units, np.full(units, 1 / units), REPLICATES)
        self._weights = np.vstack([np.ones(units), counts])[:, material.units] * material.weights
        self._shares_cases = material.shares_cases
        self._fold_draws = rng.standard_normal((REPLICATES, len(material.folds)))
        self.quantile = student_quantile(units) * np.sqrt(units / max(1, units - 1))
        # Choices are made on one half of the units and scored on the other.
        self.is_first_half = (rng.permutation(units) % 2 == 0)[material.units]

    def mean(self, values: Array, fold_means: Sequence[float] = ()) -> Array:
        """Of the values that are not NaN. Where folds share their cases, the folds' own spread adds to it."""
        is_known = ~np.isnan(values)
        means: Array = (self._weights @ np.where(is_known, values, 0)) / (self._weights @ is_known)
        if self._shares_cases and (count := len(fold_means)) > 1:
            gaps = np.subtract(fold_means, np.mean(fold_means)) / np.sqrt(count * (count - 1))
            means[1:] += self._fold_draws[:, :count] @ gaps
        return np.where(np.isnan(means), means[0], means)

    def interval(self, replicated: Array | None, is_positive: bool = False) -> Interval | None:
        """That of a positive quantity reaches further up than down."""
        if replicated is None or not np.isfinite(replicated).all():
            return None
        value, reach = float(replicated[0]), float(self.quantile * replicated[1:].std())
        if not np.isfinite(reach):
            return None
        if is_positive and value > 0:
            return Interval(value, max(0.0, value - reach), float(skewed_high(value, reach)))
        return Interval(value, value - reach, value + reach)
