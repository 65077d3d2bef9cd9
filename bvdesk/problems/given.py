"""The problem behind `bvdesk.from_predictions`: test cases of which only the targets are known."""

from functools import cached_property
from typing import Literal

import numpy as np

from bvdesk.errors import InputError
from bvdesk.learning_set import Array, Shape
from bvdesk.problems.base import Origin, Problem, Source, observed_truth, rough_table_shape
from bvdesk.problems.sampling import Sizes
from bvdesk.problems.table_store import TableStore
from bvdesk.tables.table import Table


class GivenPredictions(Problem):
    """It is in no catalogue. The store holds its targets as a table's first column, and any weights next."""

    title = "Given predictions"
    summary = "Predictions that were handed to bvdesk.from_predictions."
    origin = Origin.PREDICTIONS
    kind: Literal["predictions"] = "predictions"

    def rough_shape(self, tables: TableStore) -> Shape:
        return rough_table_shape(tables.held is not None and bool(tables.held.columns[0].labels))

    def open(self, sizes: Sizes, tables: TableStore) -> Source:
        if tables.held is None or any(np.isnan(column.values).any() for column in tables.held.columns):
            raise InputError("The targets of these predictions are missing.")
        return ObservedCases(self, tables.held)


class ObservedCases(Source):
    """A source with test cases and no learning sets: those stayed with the user."""

    def __init__(self, problem: Problem, table: Table) -> None:
        self._target, *weights = table.columns
        self.problem, self.table, self.findings, self.remarks = problem, table, table.findings, table.remarks
        self.case_count = self.row_count = table.rows
        self.target_name, self.class_names = self._target.name, self._target.labels
        self.weights = weights[0].values / weights[0].values.max() if weights else None
        self.shape = Shape(0, len(self.class_names), 0, lowest_target=float(self._target.values.min()))

    @cached_property
    def truth(self) -> Array:
        return observed_truth(self._target.values, len(self.class_names))

    @cached_property
    def constant(self) -> Array:
        return np.asarray(np.average(self.truth, axis=0, weights=self.weights))
