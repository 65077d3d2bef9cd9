"""From the sums over folds to the terms at the full size, with intervals that count the luck of the rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bvdesk.decomposition.full_size.sums import FoldAccumulator
from bvdesk.decomposition.full_size.variance import CURVE_SHARES, Falls, falls_of, variance_of
from bvdesk.decomposition.intervals import (
    NORMAL_QUANTILE,
    Uncertain,
    skewed_high,
    student_quantile,
    wilson_ends,
)
from bvdesk.decomposition.layout import GROUPS
from bvdesk.decomposition.losses.base import Means
from bvdesk.decomposition.summary import Summary
from bvdesk.decomposition.truth import Truth
from bvdesk.learning_set import Array

MOST_PIECES = 2000  # more units than this are summed in random lots, which keeps their spread
# A row's luck as a learning row adds this many times variance / error to the variance of the estimate. That
# is about right for least squares and for one neighbour, which lie at the two extremes.
LEARNING_LUCK = 2.0
FEW_CARRYING, CARRYING_SHARE = 30, 0.1  # if fewer rows than both carry the error, it has no upper end


@dataclass(frozen=True, kw_only=True)
class FullSummary(Summary):
    """With what a diagnosis reads besides the terms."""

    falls: Falls
    predictions: Array  # (first repeats, variants, cases, outputs), NaN where not tested
    probabilities: Array  # of the first repeat: the same, unless those are bare decisions

    def times(self, factor: float) -> Self:
        falls = Falls(factor * self.falls.excess, factor * self.falls.standard_error)
        return replace(super().times(factor), falls=falls)


class CaseMeans:
    """Weighted means over test cases, each with its independent units' shares of its error."""

    def __init__(self, truth: Truth) -> None:
        self.truth, count = truth, truth.values.shape[2]
        units = np.arange(count) if truth.units is None else truth.units
        self.lots = units % MOST_PIECES
        self.weights = np.ones(count) if truth.weights is None else truth.weights
        sizes = np.bincount(units, self.weights)
        # Units of unequal size count as fewer.
        self.units = max(2, round(sizes.sum() ** 2 / (sizes @ sizes))) if len(sizes) > 1 else 1

    def shares(self, points: Array) -> Array:
        """Each case's weight in the mean of those points that are known."""
        weights = np.where(np.isnan(points), 0, self.weights)
        if self.truth.is_balanced:
            classes = self.truth.values[:, 0]
            weights = np.nan_to_num(weights / (weights @ classes.T @ classes))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def mean(self, points: Array) -> Array:
        """Rounding must not carry it past the highest point, as an error rate past 1."""
        mean = np.vecdot(np.nan_to_num(points), self.shares(points))
        return np.asarray(np.minimum(mean, np.fmax.reduce(points, axis=1)))

    def pieces(self, points: Array) -> Array:
        """(variants, lots): their squares sum to the variance of the mean."""
        shares = self.shares(points)
        pieces = np.nan_to_num(points - self.mean(points)[:, None]) * shares
        if self.truth.is_balanced:  # the classes' shares are fixed, so only the spread within each is luck
            classes = self.truth.values[:, 0]
            pieces -= np.nan_to_num(shares * (pieces @ classes.T @ classes) / (shares @ classes.T @ classes))
        pieces, shares = (np.array([np.bincount(self.lots, row) for row in one]) for one in (pieces, shares))
        left = 1 - np.vecdot(shares, shares)  # for the mean that was taken out
        return np.asarray(pieces / np.sqrt(np.where(left > 1e-12, left, np.nan))[:, None])

    def uncertain(self, points: Array) -> Uncertain:
        pieces = self.pieces(points)
        none = np.zeros((len(points), GROUPS))
        groups = np.full(len(points), GROUPS)
        return Uncertain(self.mean(points), groups, none, np.zeros_like(pieces), none, pieces, self.units)


def summarise_folds(accumulator: FoldAccumulator) -> FullSummary:
    with np.errstate(all="ignore"):  # what is not yet measured is NaN
        return _Folds(accumulator).summary()


class _Folds:
    def __init__(self, accumulator: FoldAccumulator) -> None:
        self.layout, self.loss, self.truth = accumulator.layout, accumulator.loss, accumulator.truth
        self.sums, self.cases = accumulator.sums, CaseMeans(accumulator.truth)
        self.tested = self.sums["tested"].astype(float)
        self.errors = self.sums["loss"] / self.tested
        self.rounding = self.loss.rounding_error(self.truth.values[:, 0].T)

    def summary(self) -> FullSummary:
        sums, cases, name = self.sums, self.cases, self.loss.disagreement_term
        error, falls = cases.uncertain(self.errors), falls_of(sums["probes"])
        doubt = np.linalg.norm(error.cases, axis=1) / error.value
        value, log_doubt = variance_of(sums["probes"], self.layout.fold_share, doubt)
        value = np.minimum(value, error.value)
        where = sums["disagreement"] / sums["pairs"] + 0 * self.errors
        variances = (
            where * np.nan_to_num(value / cases.mean(where), nan=0, posinf=0)[:, None] + 0 * value[:, None]
        )
        error = self._with_luck_of_learning(error, variances, value)
        error_ends = self._error_ends(error, falls)
        variance = _with_half_width(cases.uncertain(variances), value, value * np.sinh(log_doubt).clip(max=1))
        variance_ends = self._variance_ends(value, log_doubt, error_ends[1])

        bias = name.replace("variance", "bias2")
        pointwise = {"error": self.errors, name: variances, bias: self.errors - variances}
        terms = {"error": error, name: variance, bias: error - variance}
        ends = {"error": error_ends, name: variance_ends}
        ends[bias] = _ends_of_difference(error.value, error_ends, value, variance_ends)
        further = self._by_majority()
        if "diversity" in sums:
            further["diversity"] = sums["diversity"] / self.tested
        terms |= {key: cases.uncertain(points) for key, points in further.items()}
        terms |= {
            key: _with_half_width(error, sums[key] / sums["rounds"], np.nan) for key in self.layout.scalars
        }
        means = Means(self.tested, sums["first"] / self.tested)
        constant = self.truth.constant
        baseline = None if constant is None else self.loss.of_constant(constant, self.truth) + 0 * self.errors
        return FullSummary(
            terms,
            pointwise | further,
            self.loss.average_model(means, self.truth).transpose(1, 2, 0),
            sums["rounds"].copy(),
            np.zeros(self.layout.variants),
            self.rounding,
            None if baseline is None else cases.uncertain(baseline),
            ends,
            missed=((sums["asked"] > 0) & (self.tested == 0)).sum(axis=1),
            falls=falls,
            predictions=sums["predictions"].copy(),
            probabilities=sums.get("probabilities", sums["predictions"][0]).copy(),
        )

    def _with_luck_of_learning(self, error: Uncertain, variances: Array, variance: Array) -> Uncertain:
        """Folds share their rows, so the spread over cases alone leaves out the luck of what was learnt from.

        Its pieces lie where a row errs and the model is unstable, so that they cancel between like learners.
        """
        pieces = np.nan_to_num(self.cases.pieces(np.sqrt(self.errors * np.maximum(variances, 0))))
        size = np.linalg.norm(error.cases, axis=1) * np.sqrt(LEARNING_LUCK * variance / error.value)
        factor = np.nan_to_num(size / np.linalg.norm(pieces, axis=1), nan=0, posinf=0)
        losses, weights = self.sums["by_repeat"]
        repeats = (weights > 0).sum(axis=0)
        # Only `precision` reads these: the cases' own spread has the luck of the folds in it already.
        gaps = (losses - weights * losses.sum(axis=0) / weights.sum(axis=0)) / weights.sum(axis=0)
        sets = np.nan_to_num(gaps * np.sqrt(repeats / (repeats - 1)), posinf=0, neginf=0).T
        return replace(error, table=pieces * factor[:, None], sets=sets)

    def _error_ends(self, error: Uncertain, falls: Falls) -> tuple[Array, Array]:
        value, pieces = error.value, error.cases
        tested = np.vecdot(pieces, pieces)
        standard_error = np.sqrt(tested + np.vecdot(error.table, error.table))
        quantile = student_quantile(self.cases.units)
        skew = np.nan_to_num(((pieces / np.sqrt(tested)[:, None]) ** 3).sum(axis=1)).clip(1e-6, None)
        low, high = (value - standard_error * _unskewed(end, skew) for end in (quantile, -quantile))
        high = np.maximum(high, skewed_high(value, quantile * standard_error))
        low = np.fmax(low, value * np.exp(-quantile * standard_error / value))  # a few blocks would reach 0
        shares = self.cases.shares(self.errors)
        if self.loss.scores_decisions:
            counts = np.minimum(1 / np.vecdot(shares, shares), value * (1 - value) / standard_error**2)
            low, high = wilson_ends(value, np.where(counts > 0, counts, self.cases.units), quantile)
        elif not self.loss.for_classes:
            parts = np.nan_to_num(self.errors) * shares / value[:, None]
            few = np.minimum(FEW_CARRYING, CARRYING_SHARE * (shares > 0).sum(axis=1))
            high = np.where((1 / np.vecdot(parts, parts) < few) & (value > self.rounding), np.nan, high)
        # A fold learns from less than the full size, where the error is lower by as much as the curve falls.
        slope = np.nan_to_num(falls.excess[1] / np.log(1 / CURVE_SHARES[1])).clip(0, value / 2)
        fall = np.fmax(-slope * np.log(self.layout.fold_share), low * (1 - self.layout.error_left))
        return np.maximum(low - fall, 0), high

    def _variance_ends(self, value: Array, log_doubt: Array, highest_error: Array) -> tuple[Array, Array]:
        high = value * np.exp(log_doubt)
        if self.loss.scores_decisions:  # no disagreement seen is no proof of none
            high = np.maximum(high, NORMAL_QUANTILE**2 / 2 / (self.sums["pairs"] > 0).sum(axis=1))
        return value / np.exp(log_doubt), np.fmin(high, highest_error) + 0 * value

    def _by_majority(self) -> dict[str, Array]:
        """The decompositions that rest on each case's most voted class. The companions vote too."""
        if "votes" not in self.sums:
            return {}
        votes = (self.sums["first"] + self.sums["votes"]).astype(float)
        terms = self.loss.terms(Means(votes.sum(axis=0), votes / votes.sum(axis=0)), self.truth)
        found = {}
        for name in (one.name for one in self.loss.decompositions if one.least_sets):
            bias = found[f"{name}.bias2"] = terms[f"{name}.bias2"] + 0 * self.errors
            found[f"{name}.variance"] = self.errors - bias
            if f"{name}.harmful_variance" in terms:
                found[f"{name}.harmful_variance"] = (1 - bias) * self.errors
                found[f"{name}.helpful_variance"] = bias * (1 - self.errors)
        return found


def _unskewed(quantile: float, skew: Array) -> Array:
    """Hall's (1992) transformation: the quantile of a studentised mean whose pieces have this skewness."""
    return np.asarray((np.cbrt(1 + skew * (quantile - skew / 6)) - 1) * 3 / skew)


def _with_half_width(like: Uncertain, value: Array, half_width: Array | float) -> Uncertain:
    """An estimate whose doubt is its own, spread as that of `like` is."""
    factor = half_width / NORMAL_QUANTILE / np.linalg.norm(like.cases, axis=1)
    pieces = like.cases * np.where(np.isinf(factor), 0, np.where(half_width == 0, 0, factor))[:, None]
    return replace(like, value=value, sets=0 * like.sets, table=0 * like.table, cases=pieces)


def _ends_of_difference(
    first: Array, first_ends: tuple[Array, Array], second: Array, second_ends: tuple[Array, Array]
) -> tuple[Array, Array]:
    value = first - second
    low = value - np.hypot(first - first_ends[0], second_ends[1] - second)
    return np.maximum(low, 0), value + np.hypot(first_ends[1] - first, second - second_ends[0])
