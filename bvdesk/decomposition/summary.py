"""From running sums to terms: overall with their uncertainty, and at each test case."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.decomposition.accumulator import Accumulator
from bvdesk.decomposition.intervals import Uncertain, skewed_high, wilson_ends
from bvdesk.decomposition.layout import GROUPS
from bvdesk.decomposition.losses.squared import Squared
from bvdesk.learning_set import Array

PROBES = 8


@dataclass(frozen=True)
class Summary:
    """The terms at one moment. It shares no memory with its accumulator. Arrays run over variants first."""

    terms: Mapping[str, Uncertain]
    pointwise: Mapping[str, Array]  # (variants, cases); NaN at a case that was not tested often enough
    average_model: Array  # (variants, cases, outputs)
    rounds: Array  # that succeeded
    worst_share: Array  # of the summed loss, that the worst round carries
    rounding_error: float  # a term that is no larger counts as zero
    baseline: Uncertain | None = None  # the error of the best constant, on the same cases
    # The (low, high) ends of those terms whose intervals are not symmetric about their values.
    ends: Mapping[str, tuple[Array, Array]] = field(default_factory=dict)
    missed: Array | None = None  # of a cross-validation: the cases that only failed fits were to be tested on

    def times(self, factor: float) -> Self:
        """In other units of the loss."""
        if factor == 1:
            return self
        return replace(
            self,
            terms={name: term.times(factor) for name, term in self.terms.items()},
            pointwise={name: factor * points for name, points in self.pointwise.items()},
            baseline=self.baseline and self.baseline.times(factor),
            ends={name: (factor * low, factor * high) for name, (low, high) in self.ends.items()},
        )


def summarise(accumulator: Accumulator) -> Summary:
    with np.errstate(all="ignore"):  # a term that too few sets leave undefined is NaN
        return _Jackknife(accumulator).summary()


class _Jackknife:
    """Computes the terms, and again without each group of rounds, which shows how much they vary."""

    def __init__(self, accumulator: Accumulator) -> None:
        self.accumulator, self.layout = accumulator, accumulator.layout
        self.group_rounds = accumulator.sums["rounds"]
        self.used = np.flatnonzero(self.group_rounds.any(axis=1))
        self.end = self.used[-1] + 1 if self.used.size else 1
        self.totals = {name: sums[: self.end].sum(axis=0) for name, sums in accumulator.sums.items()}
        self.rounds = self.totals["rounds"]
        self.groups = (self.group_rounds > 0).sum(axis=0)

    def summary(self) -> Summary:
        pooled = {"second": self.accumulator.pooled_squares()} if self.layout.pools_squares else {}
        means = self.accumulator.means(self.totals | pooled)
        pointwise = self.accumulator.terms(self.totals, means)
        weights = self._weights(self.totals)
        values = self._overall(pointwise, weights, self.totals)
        shifts = {name: np.zeros((self.layout.variants, GROUPS, 2 + PROBES)) for name in values}
        if self.layout.pools_squares:
            for name, rest_values in self._squared_terms_without_each_group().items():
                shifts[name][:, : self.end, :2] = (values[name] - rest_values).T[..., None]
        else:
            for group in self.used.tolist():
                checkpoint()
                for name, shift in self._leave_out(group, pointwise, weights, values).items():
                    shifts[name][:, group] = shift

        # With groups of unequal size, each squared shift times (M/m − 1) is unbiased for the variance.
        present = self.group_rounds.T > 0
        scale = np.sqrt((self.rounds[:, None] / self.group_rounds.T - 1) / self.groups[:, None])
        # The spread of one round, in the share that the table's finite size keeps from averaging out.
        luck = np.sqrt(self.layout.table_luck * self.rounds[:, None])
        plane = (self.layout.variants, self.layout.cases)
        terms = {}
        for name, value in values.items():
            pieces = np.where(present[..., None], shifts[name] * scale[..., None], 0)
            scatter = pieces[..., 2:].reshape(len(value), -1)
            cases = self._case_pieces(pointwise.get(name), value, weights)
            terms[name] = Uncertain(
                value, self.groups, pieces[..., 0], luck * pieces[..., 1], luck * scatter, cases, self._units
            )
        if "disagreement" in self.totals:
            terms |= self._with_luck_of_rows(terms, pointwise, weights)
        return Summary(
            terms,
            {name: np.broadcast_to(points, plane) for name, points in pointwise.items()},
            self.layout.loss.average_model(means, self.accumulator.truth).transpose(1, 2, 0),
            self.rounds,
            self.accumulator.worst_loss / self.accumulator.total_loss,
            self.accumulator.rounding_error,
            self._baseline(terms["error"], weights),
            self._ends_of_rate(terms["error"], weights) | self._ends_at_points(terms),
        )

    def _ends_of_rate(self, error: Uncertain, weights: Array | None) -> dict[str, tuple[Array, Array]]:
        """Few mistakes on observed cases, or none, also look precise. Wilson's interval knows better."""
        if self.accumulator.truth.known or not self.layout.loss.scores_decisions:
            return {}
        half_width = error.half_width()
        cases = self.layout.cases if weights is None else 1 / np.vecdot(weights, weights)
        high = skewed_high(error.value, half_width) if error.units else error.value + half_width
        return {"error": (error.value - half_width, np.maximum(high, wilson_ends(error.value, cases)[1]))}

    def _ends_at_points(self, terms: Mapping[str, Uncertain]) -> dict[str, tuple[Array, Array]]:
        """At a few named points, a variance is a mean of few squares, and so is skewed."""
        if not (self.accumulator.truth.are_named and self.layout.loss.is_quadratic):
            return {}
        variance, ends = terms["variance"], {}
        further = skewed_high(variance.value, variance.half_width()) - variance.value - variance.half_width()
        for name in ("error", "variance"):
            value, half_width = terms[name].value, terms[name].half_width()
            ends[name] = value - half_width, value + half_width + further
        return ends

    def _with_luck_of_rows(
        self, terms: Mapping[str, Uncertain], pointwise: Mapping[str, Array], weights: Array | None
    ) -> dict[str, Uncertain]:
        """The terms that sum, with no more of the table's luck than its rows can account for.

        The spread over rounds only bounds that luck: for a stiff learner, most of it cancels between the two
        sets. As in a linear smoother, a row adds to the variance about as its error times the variance there.
        """
        name, error = self.layout.loss.disagreement_term, terms["error"]
        variance, product = terms[name], pointwise["error"] * pointwise[name]
        mean = self._average(product, weights)
        learnt = np.nan_to_num(self._case_pieces(product, mean, weights) * (variance.value / mean)[:, None])
        share = np.vecdot(learnt, learnt) * self.layout.cases_per_row / variance.table_variance()
        if self.layout.tests_every_case:
            variance = variance.with_luck(np.where(share < 1, share, 1))
        else:
            # An odd row raises the terms both when it is tested and when it is learnt, so the two add.
            learnt *= np.sqrt(np.where(share > 1, 1 / share, 1))[:, None]
            none = np.zeros(self.layout.variants)
            error, variance = (
                replace(one.with_luck(none), cases=one.cases + learnt) for one in (error, variance)
            )
        bias = name.replace("variance", "bias2")
        return {"error": error, name: variance, bias: replace(error - variance, value=terms[bias].value)}

    def _weights(self, sums: Mapping[str, Array]) -> Array | None:
        """Cases count as often as they were tested; one with a single prediction has no variance."""
        truth = self.accumulator.truth
        given = truth.weights
        if "tested" not in sums:
            return None if given is None else given[None] / given.sum()
        tested = sums["tested"].astype(float)
        usable = np.where(tested * self.layout.sets_per_round >= 2, tested, 0) * (
            1 if given is None else given
        )
        if truth.is_balanced:  # chance tests some classes more often
            totals = usable @ truth.values[:, 0].T @ truth.values[:, 0]
            usable = np.where(totals > 0, usable / totals, 0)
        return np.asarray(usable / usable.sum(axis=1, keepdims=True))

    def _baseline(self, error: Uncertain, weights: Array | None) -> Uncertain | None:
        truth = self.accumulator.truth
        if truth.constant is None:
            return None
        points = self.layout.loss.of_constant(truth.constant, truth)
        value = self._average(points, weights)
        sets, table, scatter = map(np.zeros_like, (error.sets, error.table, error.table_scatter))
        return Uncertain(
            value, self.groups, sets, table, scatter, self._case_pieces(points, value, weights), self._units
        )

    def _overall(
        self, pointwise: Mapping[str, Array], weights: Array | None, sums: Mapping[str, Array]
    ) -> dict[str, Array]:
        values = {name: self._average(points, weights) for name, points in pointwise.items()}
        return values | {name: sums[name] / sums["rounds"] for name in self.layout.scalars}

    def _average(self, points: Array, weights: Array | None) -> Array:
        if weights is None:
            return np.asarray(np.zeros(self.layout.variants) + points.mean(axis=-1))
        return np.asarray(np.vecdot(np.where(weights > 0, points, 0), weights))

    def _leave_out(
        self, group: int, pointwise: Mapping[str, Array], weights: Array | None, values: Mapping[str, Array]
    ) -> dict[str, Array]:
        """How far each term moves without one group, as (variants, 2 + PROBES).

        First as it is; then with the cases' weights held fixed; then also with each probe's signs.
        """
        rest = {name: total - self.accumulator.sums[name][group] for name, total in self.totals.items()}
        rest_pointwise = self.accumulator.terms(rest, self.accumulator.means(rest))
        rest_weights = self._weights(rest)
        shifts = {}
        for name, rest_value in self._overall(rest_pointwise, rest_weights, rest).items():
            shifts[name] = shift = np.zeros((self.layout.variants, 2 + PROBES))
            shift[:, :2] = (values[name] - rest_value)[:, None]
            if self.layout.table_luck and name in pointwise:
                moved = pointwise[name] - rest_pointwise[name]
                if weights is None or rest_weights is None:
                    moved /= self.layout.cases
                else:
                    moved = np.where(rest_weights > 0, moved * weights, 0)
                shift[:, 1:] = moved @ self._probes
        return shifts

    def _squared_terms_without_each_group(self) -> dict[str, Array]:
        """Each (groups, variants). Squared terms are quadratic in the sums, so inner products give them."""

        def mean_product(first: Array, second: Array) -> Array:
            return np.asarray(np.vecdot(first, second).sum(axis=-2) / self.layout.cases)

        sums = {name: sums[: self.end] for name, sums in self.accumulator.sums.items()}
        own, total, shift = sums["first"], self.totals["first"], self.accumulator.shift
        count = self.rounds - sums["rounds"]
        second = (self.totals["second"] - sums["second"]) / count
        square = (
            mean_product(total, total) - 2 * mean_product(own, total) + mean_product(own, own)
        ) / count**2
        cross = (mean_product(total, shift) - mean_product(own, shift)) / count
        excess = np.where(count > 0, second + 2 * cross + mean_product(shift, shift), np.nan)
        variance = np.where(count > 1, np.maximum(second - square, 0) * count / (count - 1), np.nan)
        noise = np.zeros(count.shape) + np.mean(Squared.noise(self.accumulator.truth))
        terms = {"error": excess + noise, "bias2": excess - variance, "variance": variance}
        terms |= {"noise": noise} if self.accumulator.truth.known else {}
        if "diversity" in sums:
            terms["diversity"] = (
                self.totals["diversity"].mean(axis=-1) - sums["diversity"].mean(axis=-1)
            ) / count
        return terms | {name: (self.totals[name] - sums[name]) / count for name in self.layout.scalars}

    @cached_property
    def _units(self) -> float | None:
        """Units of unequal size count as fewer."""
        truth = self.accumulator.truth
        if truth.units is None:
            return None
        sizes = np.bincount(truth.units, truth.weights)
        return max(2, round(sizes.sum() ** 2 / (sizes @ sizes))) if len(sizes) > 1 else 1

    @cached_property
    def _probes(self) -> Array:
        """A column of ones, then random signs. These cancel what all cases share and keep their scatter."""
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (self.layout.cases, PROBES))
        if (units := self.accumulator.truth.units) is not None:
            signs = signs[units]
        return np.column_stack([np.ones(self.layout.cases), signs / np.sqrt(PROBES)])

    def _case_pieces(self, points: Array | None, value: Array, weights: Array | None) -> Array:
        """Each independent unit's share of the term's error: a test case, a group or a block of time."""
        cases, truth = self.layout.cases, self.accumulator.truth
        if points is None or cases == 1 or truth.are_named:
            return np.zeros((self.layout.variants, 0))
        if weights is None and truth.units is None:
            return np.asarray((points - value[:, None]) * (1 / np.sqrt(cases * (cases - 1))))
        shares = np.full((1, cases), 1 / cases) if weights is None else weights
        pieces = np.where(shares > 0, (points - value[:, None]) * shares, 0)
        if truth.is_balanced:  # the classes' shares are fixed, so only the spread within each is luck
            classes = truth.values[:, 0]
            pieces -= np.where(
                shares > 0, shares * (pieces @ classes.T @ classes) / (shares @ classes.T @ classes), 0
            )
        if truth.units is not None:
            pieces, shares = (
                np.array([np.bincount(truth.units, row) for row in one]) for one in (pieces, shares)
            )
        if self.layout.tests_every_case or truth.units is not None:
            left = 1 - np.vecdot(shares, shares)  # for the mean that was taken out, as T / (T − 1) is above
            pieces /= np.sqrt(np.where(left > 1e-12, left, np.nan))[:, None]
        return pieces
