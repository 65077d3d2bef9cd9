"""A table with its roles settled: inputs, a target, and what the user should know about them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError, quoted
from bvdesk.findings import Finding
from bvdesk.learning_set import Array, ClassLabels
from bvdesk.tables.checks.catalogue import examined
from bvdesk.tables.design import PLAIN, Design, design_of
from bvdesk.tables.input_layout import InputLayout
from bvdesk.tables.roles import (
    FREE_TEXT,
    Roles,
    assign_roles,
    identifier_position,
    remarks_of,
    rows_used,
    target_position,
)
from bvdesk.tables.settings import TableChoices, Task
from bvdesk.tables.table import Column, Table
from bvdesk.tables.targets import in_order_of_appearance, likely_task, numbered_class_findings, target_values
from bvdesk.tables.verdict import NOTHING_FOUND, Verdict
from bvdesk.tables.wording import counted, listed

RARE_CLASS_ROWS = 5
_CACHED_CELLS = 50_000  # columns are turned into rows in parts that stay in the processor's cache
_ABOUT_FREE_TEXT = (
    "bvdesk does not learn from free text. In Python, pass bvdesk.decompose the texts and a pipeline that "
    "does, such as make_pipeline(TfidfVectorizer(), LogisticRegression())."
)


@dataclass(frozen=True, eq=False)
class Dataset:
    """The inputs and the target of a table, as arrays."""

    x: Array  # (rows, inputs): float64, NaN where missing; a text input holds positions in its categories
    y: Array  # (rows,): float64, or int64 class numbers
    input_names: tuple[str, ...]
    categories: tuple[tuple[str, ...] | None, ...]  # in order of first appearance
    target_name: str
    classes: tuple[str, ...] | None
    remarks: tuple[str, ...] = ()
    is_numbered: bool = False  # whether its classes came as 0, 1, …, with names beside them
    design: Design = PLAIN
    table_rows: Array | None = None  # (rows,): where each stands in its table; None if none was left out
    identifier: int | None = None  # the position in that table of a column that names the rows
    findings: tuple[Finding, ...] = ()
    verdict: Verdict = NOTHING_FOUND

    def __len__(self) -> int:
        return len(self.y)

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    @property
    def labels(self) -> ClassLabels | None:
        if self.classes is None:
            return None
        if self.is_numbered:
            return ClassLabels.numbered(self.classes)
        is_whole = all(re.fullmatch(r"0|-?[1-9]\d{0,17}", name, re.ASCII) for name in self.classes)
        return ClassLabels(self.classes, tuple(map(int, self.classes)) if is_whole else self.classes)

    @cached_property
    def input_layout(self) -> InputLayout:
        return InputLayout.of(self.x, self.input_names, self.categories, self.classes or ())

    @property
    def prepared_inputs(self) -> int:
        return len(self.input_layout.names)


def choose(table: Table, choices: TableChoices, verdict: Verdict | None = None) -> Dataset:
    """Without a `verdict`, the checks come to one. The findings and remarks include the table's own."""
    verdict = verdict or examined(table, choices)
    table, choices = verdict.cleaned(table), verdict.choices(choices)
    roles = assign_roles(table, choices, verdict.set_aside)
    target, inputs = table.columns[roles.target], tuple(table.columns[position] for position in roles.inputs)
    rows, about_rows = rows_used(table, choices, roles)
    y, classes = target_values(target, target.values[rows], choices.task)
    unused = {
        table.names[at]: why
        for at, why in roles.set_aside.items()
        if table.names[at] not in verdict.set_aside
    }
    aside = listed([f"{quoted(name)} ({why})" for name, why in unused.items()], 20)
    if not roles.inputs:
        raise _no_input(table, choices, roles, aside)

    design = design_of(table, choices, rows, y, classes is not None, inputs, target)
    x, categories, about_inputs = _input_values(inputs, rows)
    names = tuple(column.name for column in inputs)
    findings = list(table.findings)
    remarks = [*table.remarks, *target.remarks, *about_rows, *design.remarks()]
    if choices.task is None and classes and target.type == "number":
        findings += numbered_class_findings(target.name, classes, 'set task to "regression"')
    if aside:
        reasons = set(unused.values())
        cures = ["To use such a column, make it an input with keep."] * (reasons != {FREE_TEXT})
        remarks.append(
            " ".join([f"Set aside: {aside}.", *cures, *[_ABOUT_FREE_TEXT] * (FREE_TEXT in reasons)])
        )
    remarks += [table.columns[at].remarks[0] for at in roles.design.values() if table.columns[at].remarks]
    remarks += [*about_inputs, *row_remarks(x, y, names, classes)]
    return Dataset(
        x,
        y,
        names,
        categories,
        target.name,
        classes,
        tuple(dict.fromkeys(remarks)),
        findings=(*findings, *verdict.findings),
        verdict=verdict,
        design=design,
        table_rows=None if rows.all() else np.flatnonzero(rows),
        identifier=identifier_position(table, roles),
    )


def _no_input(table: Table, choices: TableChoices, roles: Roles, aside: str) -> InputError:
    start = "The table has no input left."
    if not aside:
        return InputError(
            f"{start} It needs a column beside the target.", ("ignore",) if choices.ignore else ()
        )
    if FREE_TEXT in roles.set_aside.values():
        return InputError(f"{start} Set aside: {aside}. {_ABOUT_FREE_TEXT}")
    causes = [remark for at in roles.set_aside for remark in table.columns[at].remarks]
    return InputError(" ".join([f"{start} Set aside: {aside}. Name one in keep.", *causes[:1]]), ("keep",))


def dataset_of_arrays(
    x: Array, y: Array, input_names: Sequence[str], target_name: str, classes: Sequence[str] | None
) -> Dataset:
    """Numeric inputs as they are. With `classes`, `y` holds positions in them."""
    x = np.ascontiguousarray(x, dtype=np.float64)
    y = np.asarray(y, dtype=np.float64 if classes is None else np.int64)
    names = tuple(map(str, input_names))
    labels = None if classes is None else tuple(map(str, classes))
    remarks = tuple(row_remarks(x, y, names, labels))
    return Dataset(x, y, names, (None,) * len(names), target_name, labels, remarks, is_numbered=True)


def task_of(table: Table, choices: TableChoices) -> Task:
    """The task that `choose` settles on, at the cost of looking at one column."""
    target = table.columns[target_position(table, choices)]
    return choices.task or likely_task(target)


def _input_values(
    columns: Sequence[Column], rows: Array
) -> tuple[Array, tuple[tuple[str, ...] | None, ...], list[str]]:
    gathered = []
    kept = slice(None) if rows.all() else rows
    categories = []
    remarks = []
    for column in columns:
        checkpoint()
        values, labels = column.values[kept], None
        remarks += [*column.remarks, *remarks_of(column, values)]
        if column.type == "text":
            values, labels = in_order_of_appearance(values, column.labels)
        gathered.append(values)
        categories.append(labels)
    x = np.empty((len(gathered[0]), len(columns)))
    step = max(512, _CACHED_CELLS // len(columns))
    for first in range(0, len(x), step):
        checkpoint()
        x[first : first + step] = np.array([values[first : first + step] for values in gathered]).T
    if len(remarks) > 20:
        remarks[20:] = [f"Other columns have {counted(len(remarks) - 20, 'more warning')}."]
    return x, tuple(categories), remarks


def row_remarks(x: Array, y: Array, names: Sequence[str], classes: Sequence[str] | None) -> list[str]:
    remarks = []
    gaps = np.isnan(x).sum(axis=0)
    if gaps.any():
        where = listed([f"{gaps[at]:,} in {quoted(names[at])}" for at in np.flatnonzero(gaps).tolist()], 20)
        remarks.append(f"Missing values are filled in within each learning set, and marked: {where}.")
    if classes is not None:
        sizes = zip(classes, np.bincount(y, minlength=len(classes)), strict=True)
        rare = [
            f"{quoted(label)} ({counted(size, 'row')})" for label, size in sizes if size < RARE_CLASS_ROWS
        ]
        if rare:
            subject = "class" if len(rare) == 1 else "classes"
            remarks.append(f"Many learning sets will lack the rare {subject} {listed(rare, 20)}.")
    return remarks
