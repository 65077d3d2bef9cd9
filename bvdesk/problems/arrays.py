"""The problem behind `bvdesk.decompose`: the user's own X and y."""

from typing import Literal, cast

import numpy as np

from bvdesk.errors import InputError
from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.parameters import parameter
from bvdesk.problems.base import Draw, Origin, Problem, Source, rough_table_shape
from bvdesk.problems.resampling.catalogue import Protocol, protocol_parameter
from bvdesk.problems.sampling import Sizes
from bvdesk.problems.table_source import RowSource
from bvdesk.problems.table_store import TableStore
from bvdesk.tables.dataset import Dataset
from bvdesk.tables.design import Design, design_of
from bvdesk.tables.settings import TableChoices
from bvdesk.tables.table import Column, Table
from bvdesk.user_rows import UserData, UserRows


class Arrays(Problem):
    """The arrays of a call to `decompose`, as a problem.

    It is in no catalogue. The store holds its target as a table's first column, with any groups, time and
    weights after it, and X while that exists.
    """

    title = "Python arrays"
    summary = "Arrays that were handed to bvdesk.decompose."
    origin = Origin.ESTIMATOR
    kind: Literal["arrays"] = "arrays"
    inputs: tuple[str, ...] = parameter((), "Inputs", "The names of the columns of X.")
    protocol: Protocol | None = protocol_parameter()
    group: Literal["groups"] | None = parameter(None, "Group", "Set if groups were given.", absent="none")
    time: Literal["time"] | None = parameter(None, "Time", "Set if times were given.", absent="none")
    weight: Literal["sample_weight", "balanced"] | None = parameter(
        None, "Weight", "Set if weights were given.", absent="none"
    )

    def design(self, table: Table) -> Design:
        choices, target = TableChoices(group=self.group, time=self.time, weight=self.weight), table.columns[0]
        y = target.values.astype(np.int64) if target.labels else target.values
        return design_of(table, choices, np.ones(table.rows, bool), y, bool(target.labels))

    def rough_shape(self, tables: TableStore) -> Shape:
        return rough_table_shape(tables.held is not None and bool(tables.held.columns[0].labels))

    def open(self, sizes: Sizes, tables: TableStore) -> Source:
        table = tables.held
        if table is None or any(np.isnan(column.values).any() for column in table.columns):
            raise InputError("These arrays lived in a Python session. Choose another problem.", ("problem",))
        target = table.columns[0]
        y = target.values.astype(np.int64) if target.labels else target.values
        no_inputs, categories = np.empty((len(y), 0)), (None,) * len(self.inputs)
        dataset = Dataset(
            no_inputs,
            y,
            self.inputs,
            categories,
            target.name,
            target.labels or None,
            table.remarks,
            design=self.design(table),
            findings=table.findings,
        )
        source = ArraySource(self, dataset, self.protocol, sizes)
        source.table, source.user_data = table, tables.user_data
        return source


class ArraySource(RowSource):
    """Hands a learner the rows of the user's X, unprepared. Saved work has no X, and so cannot draw."""

    user_data: UserData | None = None

    @property
    def _plotted_columns(self) -> tuple[Column, ...]:
        kept = self.table and self.table.row_labels
        return kept.columns[1:][: len(self.input_names)] if kept else ()

    @property
    def plotted_inputs(self) -> Array:
        columns = [column.values[self.resampler.case_rows] for column in self._plotted_columns]
        return np.column_stack(columns) if columns else self.test_inputs

    def is_date(self, input: int) -> bool:
        return self._plotted_columns[input].type == "date"

    def categories(self, input: int) -> tuple[str, ...] | None:
        return self._plotted_columns[input].labels or None

    def draw(self, rows: Array, test_rows: Array) -> Draw:
        assert self.user_data is not None
        x, test_x = (cast(Array, UserRows(self.user_data, some, rows)) for some in (rows, test_rows))
        structure = self.design.structure.take(rows)
        return Draw(
            LearningSet(x, self.dataset.y[rows], self.shape.classes, rows, structure=structure), test_x
        )
