"""How well each learner finds the sought class, from its held-out probabilities. It takes no fit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from bvdesk.decomposition.full_size.summary import CaseMeans, FullSummary
from bvdesk.decomposition.intervals import NORMAL_QUANTILE, Interval
from bvdesk.engine.diagnosed import CalibrationBin, Decision, Operating
from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.plan import Plan, make_plan
from bvdesk.learning_set import Array
from bvdesk.problems.sampling import Sizes
from bvdesk.problems.table_source import RowSource
from bvdesk.studies.full_size import context_of
from bvdesk.studies.ranking import REPLICATES, Ranking, error_of, is_ranked, luck_of_picking
from bvdesk.studies.using.rule import Rule, calibrated, calibration_of, held_out, log_losses

THRESHOLDS = np.unique(np.r_[np.arange(1, 20), np.arange(20, 100, 5)] / 100)
FEWEST_ALARMS = 5  # whose precision is drawn
BINS, CASES_PER_BIN = 10, 25
TWICE_RESAMPLED_ROWS = 2500


def resampled_plan(measured: Estimate) -> Plan | None:
    """The same folds, learnt from bootstrap samples. Any cost's flips follow from their probabilities."""
    plan, (place, source) = measured.plan, context_of(measured)
    if not (source.sought and isinstance(source, RowSource)):
        return None
    other = source.resampled("full", Sizes(source.seed, None, 0, has_companions=False, is_resampled=True))
    sets = other.folds * (1 + (source.row_count <= TWICE_RESAMPLED_ROWS))
    settings = {
        "learning_sets": sets,
        "loss": "brier",
        "decomposition": None,
        "precision": None,
        "variance_sources": False,
        "diversity": False,
    }
    return make_plan(
        plan.experiment.model_copy(update=settings), plan.tables, plan.allowed_imports, True, {place: other}
    )


class Finder:
    """One learner's held-out decisions about the sought class."""

    def __init__(self, row: Row) -> None:
        sought = row.source.sought
        assert sought is not None
        self.row, self._sought, self._cases = row, sought, CaseMeans(row.group.truth)
        self._is_positive = row.source.truth[:, sought.positive] > 0
        outputs, scored = held_out(row)
        self._chances, line = outputs[:, sought.positive], None
        self._alarms = scored.argmax(axis=1) == sought.positive
        if sought.miss_cost is not None:
            line, self._chances = calibration_of(self._chances, self._is_positive, self._cases.lots)
            self._alarms = self._chances > sought.threshold
        self.rule, self._weights = Rule(sought, line), self._cases.weights * ~np.isnan(self._chances)

    @cached_property
    def _costs(self) -> Array:
        costs = np.where(self._is_positive, (self._sought.miss_cost or 1) * ~self._alarms, self._alarms)
        return np.asarray(costs + 0 * self._chances)

    @cached_property
    def losses(self) -> Array:
        """At each case, what ranks it: its cost or, if none is set, its log loss."""
        return log_losses(self._chances, self._is_positive) if self._sought.miss_cost is None else self._costs

    @property
    def cost(self) -> float:
        return self._plain_mean(self._costs)

    @property
    def loss(self) -> float:
        return self._plain_mean(self.losses)

    def _plain_mean(self, values: Array, among: Array | bool = True) -> float:
        weights = self._weights * among
        return float(np.nan_to_num(values) @ weights / weights.sum())

    def mean(self, values: Array, among: Array | bool = True) -> Interval:
        """With the interval of a bootstrap over the independent lots of cases."""
        weights, lots = self._weights * among, self._cases.lots
        sums, sizes = np.bincount(lots, weights * np.nan_to_num(values)), np.bincount(lots, weights)
        counts = np.random.default_rng(0).multinomial(
            len(sizes), np.full(len(sizes), 1 / len(sizes)), REPLICATES
        )
        totals = counts @ sizes
        low, high = np.percentile((counts @ sums)[totals > 0] / totals[totals > 0], [2.5, 97.5])
        value = self._plain_mean(values, among)
        return Interval(value, min(float(low), value), max(float(high), value))

    def _share(self, values: Array, among: Array | bool = True) -> Interval | None:
        """No narrower than Wilson's interval, which also holds for a count of none."""
        weights = self._weights * among
        if not weights.any():
            return None
        found, slack = (
            self.mean(values.astype(float), among),
            NORMAL_QUANTILE**2 * (weights @ weights) / weights.sum() ** 2,
        )
        middle = (found.value + slack / 2) / (1 + slack)
        reach = np.sqrt(max(slack * found.value * (1 - found.value), 0) + slack**2 / 4) / (1 + slack)
        return Interval(
            found.value, max(0.0, min(found.low, middle - reach)), min(1.0, max(found.high, middle + reach))
        )

    def decision(self, rivals: Sequence["Finder"], resampled: Row | None) -> Decision | None:
        """`rivals` are those that it was picked from. None if no positive case was tested."""
        sought, recall = self._sought, self._share(self._alarms, self._is_positive)
        if recall is None:
            return None
        cost, share = self.mean(self._costs), self._plain_mean(self._is_positive)
        if sought.miss_cost is not None:
            luck = luck_of_picking(
                self.row, [self._costs, *(one.losses for one in rivals if one is not self)]
            )
            cost = replace(cost, value=cost.value + luck, high=cost.high + luck)
        others, never = self._of_other_tables(resampled), share * (sought.miss_cost or 1)
        differing = (
            np.mean([(one > sought.threshold) != self._alarms for one in others], axis=0) if others else None
        )
        return Decision(
            positive=self.row.source.class_names[sought.positive],
            miss_cost=sought.miss_cost,
            leads=sought.leads,
            threshold=sought.threshold,
            is_calibrated=self.rule.line is not None,
            recall=recall,
            precision=self._share(self._is_positive, self._alarms),
            cost=cost,
            flips=None if differing is None else self._share(differing),
            constant_cost=min(never, 1 - share),
            always_alarms=never > 1 - share,
            curve=[self._at(threshold) for threshold in np.union1d(THRESHOLDS, [sought.threshold]).tolist()],
            bins=self._bins(others),
        )

    def _of_other_tables(self, resampled: Row | None) -> list[Array]:
        """The probabilities of each whole repeat."""
        if resampled is None or not isinstance(summary := resampled.snapshot.summary, FullSummary):
            return []
        repeats = summary.predictions[
            : resampled.sets // resampled.source.folds, resampled.variant, :, self._sought.positive
        ]
        chances = (calibrated(one, self.rule.line) for one in repeats if not np.isnan(one).all())
        return [np.where(np.isnan(one), self._chances, one) for one in chances]

    def _at(self, threshold: float) -> Operating:
        alarms = self._chances > threshold
        precision = (
            self._plain_mean(self._is_positive, alarms)
            if np.count_nonzero(self._weights * alarms) >= FEWEST_ALARMS
            else None
        )
        return Operating(
            threshold=threshold, recall=self._plain_mean(alarms, self._is_positive), precision=precision
        )

    def _bins(self, others: Sequence[Array]) -> list[CalibrationBin]:
        """Narrower towards the top, where a rare class lies."""
        known = self._chances[self._weights > 0]
        count = int(np.clip(len(known) // CASES_PER_BIN, 2, BINS))
        edges, bins = np.unique(np.quantile(known, np.linspace(0, 1, count + 1)[1:-1] ** 0.6)), []
        for at in range(len(edges) + 1):
            masks = [np.searchsorted(edges, one) == at for one in (self._chances, *others)]
            own, *rest = (self._share(self._is_positive, mask) for mask in masks)
            if own:
                values = [one.value for one in rest if one]
                spread = Interval(own.value, min([own.low, *values]), max([own.high, *values]))
                bins.append(
                    CalibrationBin(probability=self._plain_mean(self._chances, masks[0]), share=spread)
                )
        return bins


def finders_of(rows: Sequence[Row]) -> dict[Row, Finder]:
    return {row: Finder(row) for row in rows if row.source.sought and is_ranked(row)}


def ranking_by_decisions(finders: Sequence[Finder]) -> Ranking:
    best, *rivals = sorted(finders, key=lambda one: one.loss)
    tied = [one.row for one in rivals if best.mean(one.losses - best.losses).low <= 0]
    return Ranking(best.row, tied, not tied, error_of(best.row))
