"""Predictions that were made elsewhere. They go straight to the accumulator, with no learner and no plan."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bvdesk.decomposition.layout import Layout
from bvdesk.decomposition.losses.base import Loss
from bvdesk.decomposition.predictions import Predictions, score
from bvdesk.decomposition.terms import Terms
from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.group_totals import GroupTotals, RoundResult, truth_of
from bvdesk.engine.kept_models import KeptModel, KeptSizes
from bvdesk.learning_set import Array
from bvdesk.problems.base import Cases, observed_truth
from bvdesk.tables.table import Table

TITLE = "Given predictions"


class ObservedCases(Cases):
    """Test cases of which only the targets are known: a table's first column. A second holds weights."""

    can_refit = False

    def __init__(self, table: Table) -> None:
        self._target, *weights = table.columns
        self.table, self.warnings = table, table.warnings
        self.case_count = self.row_count = table.rows
        self.target_name, self.class_names = self._target.name, self._target.labels
        self.weights = weights[0].values / weights[0].values.max() if weights else None

    @cached_property
    def truth(self) -> Array:
        return observed_truth(self._target.values, len(self.class_names))

    @cached_property
    def constant(self) -> Array:
        return np.asarray(np.average(self.truth, axis=0, weights=self.weights))

    def layout(self, loss: Loss) -> Layout:
        outputs = max(1, len(self.class_names))
        return Layout(loss, 1, self.case_count, outputs, is_weighted=self.weights is not None)

    def totals(self, loss: Loss, sets: Iterable[Array] = ()) -> GroupTotals:
        """Of these learning sets' predictions, each (cases, outputs), which it overwrites."""
        layout, truth = self.layout(loss), truth_of(self)
        sizes = KeptSizes.of(layout, self)
        totals = GroupTotals(layout, truth, sizes)
        with np.errstate(all="ignore"):
            for number, values in enumerate(sets):
                predictions = Predictions(values[None])
                whole = sizes.whole(number, predictions, self.case_count)
                model = KeptModel(watched=sizes.watched(number, predictions), whole=whole)
                totals.add(RoundResult(number, [score(predictions, layout, truth)], [model]))
        return totals


@dataclass(frozen=True, eq=False)
class GivenWork:
    """The totals of given predictions, by the learners' names, with the user's notes."""

    cases: ObservedCases
    loss: Loss
    decomposition: str | None
    totals: Mapping[str, GroupTotals]
    notes: str = ""

    def estimate(self) -> Estimate:
        decomposition, rows = self.loss.decomposition(self.decomposition, knows_bayes_model=False), []
        for index, (name, totals) in enumerate(self.totals.items()):
            snapshot = totals.snapshot()
            rows.append(
                [Row(name, index, self.cases, snapshot, Terms(snapshot.summary, self.loss, decomposition))]
            )
        return Estimate(TITLE, self.loss, decomposition, rows)
