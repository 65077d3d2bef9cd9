"""The problem behind `bvdesk.decompose`: the user's own X and y."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self, cast

import numpy as np

from bvdesk.errors import InputError
from bvdesk.learning_set import Array, LearningSet, RowStructure, Shape
from bvdesk.parameters import parameter
from bvdesk.problems.base import Draw, Origin, Problem, Source, rough_table_shape
from bvdesk.problems.resampling.catalogue import Protocol, protocol_parameter
from bvdesk.problems.sampling import Sizes
from bvdesk.problems.table_source import Preparer, RowSource, naming_found_split
from bvdesk.problems.table_store import TableStore
from bvdesk.tables.dataset import Dataset
from bvdesk.tables.design import UNSTATED, Design, design_of
from bvdesk.tables.settings import Aims, Split, TableChoices
from bvdesk.tables.table import Column, Table
from bvdesk.tables.verdict import Alternative, Verdict
from bvdesk.user_rows import UserData, UserRows


def blocks_name(settings: Mapping[str, object]) -> str:
    """Of the held column that has the groups or times of a split."""
    return "{} = {}".format(*next(iter(settings.items())))


class Arrays(Problem, Aims):
    """The arrays of a call to `decompose`, as a problem.

    It is in no catalogue. The store holds its target as a table's first column, with any groups, time,
    weights and found splits after it, and X while that exists.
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
    split: Split = parameter("auto", "Split", "As for a table.")
    other_split: str | None = parameter(
        None, "Other split", "For another answer than the main one.", absent="none"
    )

    def answering(self, other: Alternative) -> Self:
        return self.changed(other_split=blocks_name(other.settings))

    def design(self, table: Table, verdict: Verdict) -> Design:
        """With the split that was asked for or found, whose blocks the table holds."""
        design = self.stated_design(table)
        name = self.other_split or blocks_name(verdict.split or {"split": self.split})
        if name not in table.names or not design.structure.is_plain or design.test_rows:
            return design
        key, value = name.split(" = ", 1)
        role, words = UNSTATED[value] if key == "split" else (key, value)
        blocks = table.columns[table.names.index(name)].values
        structure = RowStructure(times=blocks) if role == "time" else RowStructure(blocks.astype(np.intp))
        return replace(
            design,
            structure=structure,
            names={**design.names, role: words},
            columns=(value,) * (key != "split"),
        )

    def stated_design(self, table: Table) -> Design:
        choices, target = TableChoices(group=self.group, time=self.time, weight=self.weight), table.columns[0]
        y = target.values.astype(np.int64) if target.labels else target.values
        return design_of(table, choices, np.ones(table.rows, bool), y, bool(target.labels))

    def rough_shape(self, tables: TableStore) -> Shape:
        return rough_table_shape(tables.held is not None and bool(tables.held.columns[0].labels))

    def open(self, sizes: Sizes, tables: TableStore) -> Source:
        table = tables.held
        if table is None or any(np.isnan(column.values).any() for column in table.columns):
            raise InputError("These arrays lived in a Python session. Choose another problem.", ("problem",))
        target, verdict = table.columns[0], tables.held_verdict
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
            design=self.design(table, verdict),
            findings=(*verdict.findings, *table.findings),
            verdict=verdict,
        )
        with naming_found_split(verdict):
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

    def for_use(self, rows: Array) -> tuple[LearningSet, Preparer]:
        assert self.user_data is not None
        return self.draw(rows, rows[:1]).data, partial(as_user_rows, self.user_data.is_kernel, rows)

    def draw(self, rows: Array, test_rows: Array) -> Draw:
        assert self.user_data is not None
        x, test_x = (cast(Array, UserRows(self.user_data, some, rows)) for some in (rows, test_rows))
        structure = self.design.structure.take(rows)
        return Draw(
            LearningSet(x, self.dataset.y[rows], self.shape.classes, rows, structure=structure), test_x
        )


def as_user_rows(is_kernel: bool, learning_rows: Array, x: Any) -> Array:
    """All of a caller's X, as their estimator is given it."""
    count = x.shape[0] if hasattr(x, "shape") else len(x)
    return cast(Array, UserRows(UserData(x, {}, is_kernel), np.arange(count), learning_rows))
