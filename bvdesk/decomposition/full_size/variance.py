"""The variance at the full size, and the learning curve up to it, from the folds' companions."""

from dataclasses import dataclass

import numpy as np

from bvdesk.decomposition.full_size.sums import Probe
from bvdesk.decomposition.intervals import NORMAL_QUANTILE
from bvdesk.learning_set import NEARLY, Array

CURVE_SHARES = (0.25, 0.5, NEARLY)  # of a fold's learning set
STEEPEST = -1.0  # the exponent of a mean's variance
UNKNOWN_SCATTER = 1.0  # the relative spread that is assumed of a single pair's disagreement
LEAST_DOUBT = 0.1  # on the log scale: no estimator is exact, even where all three agree
MOST_DOUBT = 3.0


@dataclass(frozen=True)
class Falls:
    """How much more a learner errs on smaller sets. Each is (`CURVE_SHARES`, variants), NaN if unknown."""

    excess: Array  # over the error of the fold's own model, on the same cases
    standard_error: Array


def falls_of(probes: Array) -> Falls:
    """`probes` is (rounds, `Probe`, variants)."""
    errors = probes[:, [Probe.QUARTER_ERROR, Probe.HALF_ERROR, Probe.NEARLY_ERROR]]
    gaps = errors - probes[:, [Probe.ERROR]]
    counts, deviations = (~np.isnan(gaps)).sum(axis=0), _deviation(gaps)
    # Few rounds say little of their own spread. That of the quarters, which every round has, bounds it.
    deviations = np.where(counts < 4, deviations[0], deviations)
    return Falls(_mean(gaps), deviations / np.sqrt(counts))


def variance_of(probes: Array, fold_share: float, error_doubt: Array) -> tuple[Array, Array]:
    """Each (variants,): the variance, and the half-width of its interval on the log scale.

    No estimate is unbiased above half of the table. This is the median of three that err in different ways,
    and its interval reaches at least to the farthest. `error_doubt` is the error's relative standard error.
    """
    mean = _mean(probes)
    quarters, halves = mean[Probe.QUARTERS], mean[Probe.HALVES]
    exponent = np.nan_to_num(np.log2(halves / quarters)).clip(STEEPEST, 0)
    estimates = np.stack(
        [
            halves * 2**exponent,  # a power law through the disjoint pairs
            mean[Probe.NESTED_WHOLE] * halves / mean[Probe.NESTED_HALF],  # what dropping a fifth changes
            mean[Probe.RESAMPLES],
        ]
    )
    estimates = np.where(np.isfinite(estimates), estimates, np.nan) / fold_share**exponent
    value = np.array(
        [np.median(own[~np.isnan(own)]) if not np.isnan(own).all() else np.nan for own in estimates.T]
    )
    farthest = np.fmax.reduce(np.abs(np.log(np.where(estimates > 0, estimates, np.nan) / value)), initial=0)
    scatter = np.nan_to_num(_deviation(probes[:, Probe.QUARTERS]) / quarters, nan=UNKNOWN_SCATTER)
    pairs = np.maximum((~np.isnan(probes[:, Probe.HALVES])).sum(axis=0), 1)
    standard_error = np.hypot(np.nan_to_num(error_doubt), scatter / np.sqrt(pairs))
    return value, np.hypot(NORMAL_QUANTILE * standard_error, farthest).clip(LEAST_DOUBT, MOST_DOUBT)


def _mean(values: Array) -> Array:
    """Over the first axis, of those that are known."""
    return np.asarray(np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0))


def _deviation(values: Array) -> Array:
    counts = (~np.isnan(values)).sum(axis=0)
    squares = np.nansum((values - _mean(values)) ** 2, axis=0)
    return np.asarray(np.sqrt(squares / np.where(counts > 1, counts - 1, np.nan)))
