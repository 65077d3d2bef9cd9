"""A table with its roles settled: inputs, a target, and what the user should know about them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError, quoted
from bvdesk.findings import Finding
from bvdesk.learning_set import Array, ClassLabels
from bvdesk.tables.checks.catalogue import checked
from bvdesk.tables.checks.duplicates import copies_among, copies_remark, fingerprints_of
from bvdesk.tables.checks.evidence import Evidence
from bvdesk.tables.design import PLAIN, Design, design_of
from bvdesk.tables.roles import (
    FREE_TEXT,
    MAX_CATEGORIES,
    Roles,
    assign_roles,
    identifier_position,
    remarks_of,
    target_position,
)
from bvdesk.tables.settings import TableChoices, Task
from bvdesk.tables.table import Column, Table
from bvdesk.tables.targets import in_order_of_appearance, likely_task, numbered_class_findings, target_values
from bvdesk.tables.wording import counted, listed

RARE_CLASS_ROWS = 5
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

    @property
    def prepared_inputs(self) -> int:
        """How many inputs a learner sees: the same in every learning set."""
        return sum(1 if labels is None else min(len(labels), MAX_CATEGORIES) for labels in self.categories)


def choose(table: Table, choices: TableChoices) -> Dataset:
    """The dataset's findings and remarks include the table's, and those of the columns that it uses."""
    roles = assign_roles(table, choices)
    target, inputs = table.columns[roles.target], tuple(table.columns[position] for position in roles.inputs)
    rows, about_rows = _rows_used(table, choices, roles)
    y, classes = target_values(target, target.values[rows], choices.task)
    aside = listed([f"{quoted(table.columns[at].name)} ({why})" for at, why in roles.set_aside.items()], 20)
    if not roles.inputs:
        raise _no_input(table, choices, roles, aside)

    design = design_of(table, choices, rows, y, classes is not None)
    x, categories, about_inputs = _input_values(inputs, rows)
    names, used = (
        tuple(column.name for column in inputs),
        {roles.target, *roles.inputs, *roles.design.values()},
    )
    others = tuple(column for position, column in enumerate(table.columns) if position not in used)
    fingerprints = fingerprints_of((*x.T, y), len(y))
    evidence = Evidence(
        inputs, others, target, np.flatnonzero(rows), classes is not None, design, fingerprints
    )
    findings = list(table.findings)
    remarks = [*table.remarks, *target.remarks, *about_rows, *design.remarks()]
    if choices.task is None and classes and target.type == "number":
        findings += numbered_class_findings(target.name, classes, 'set task to "regression"')
    if aside:
        reasons = set(roles.set_aside.values())
        cures = ["To use such a column, make it an input with keep."] * (reasons != {FREE_TEXT})
        remarks.append(
            " ".join([f"Set aside: {aside}.", *cures, *[_ABOUT_FREE_TEXT] * (FREE_TEXT in reasons)])
        )
    remarks += [table.columns[at].remarks[0] for at in roles.design.values() if table.columns[at].remarks]
    remarks += [*about_inputs, *row_remarks(x, y, names, classes)]
    found, about_copies = checked(evidence)
    return Dataset(
        x,
        y,
        names,
        categories,
        target.name,
        classes,
        tuple(dict.fromkeys(remarks + about_copies)),
        findings=(*findings, *found),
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


def _rows_used(table: Table, choices: TableChoices, roles: Roles) -> tuple[Array, list[str]]:
    """A mask, and remarks about the rows that it leaves out."""
    remarks, rows = [], np.ones(table.rows, bool)
    for role, position in {"target": roles.target, **roles.design}.items():
        column = table.columns[position]
        if dropped := np.count_nonzero(rows & np.isnan(column.values)):
            lacking = counted(int(dropped), f"row without a {role} is", f"rows without a {role} are")
            remarks.append(f"{lacking} left out ({quoted(column.name)} is missing there).")
            rows &= ~np.isnan(column.values)
    if choices.duplicates:
        columns = (
            table.columns[at].values[rows] for at in (roles.target, *roles.inputs, *roles.design.values())
        )
        used = np.flatnonzero(rows)
        copies = np.delete(used, np.unique(fingerprints_of(columns, len(used)), return_index=True)[1])
        rows[copies] = False
        remarks += [f"{counted(len(copies), 'duplicate row is', 'duplicate rows are')} left out."] * bool(
            len(copies)
        )
    return rows, remarks


def dataset_of_arrays(
    x: Array, y: Array, input_names: Sequence[str], target_name: str, classes: Sequence[str] | None
) -> Dataset:
    """Numeric inputs as they are. With `classes`, `y` holds positions in them."""
    x = np.ascontiguousarray(x, dtype=np.float64)
    y = np.asarray(y, dtype=np.float64 if classes is None else np.int64)
    names = tuple(map(str, input_names))
    labels = None if classes is None else tuple(map(str, classes))
    copies = copies_among(fingerprints_of((*x.T, y), len(y)))
    remarks = (*row_remarks(x, y, names, labels), *[copies_remark(copies)] * bool(copies))
    return Dataset(x, y, names, (None,) * len(names), target_name, labels, remarks, is_numbered=True)


def task_of(table: Table, choices: TableChoices) -> Task:
    """The task that `choose` settles on, at the cost of looking at one column."""
    target = table.columns[target_position(table, choices)]
    return choices.task or likely_task(target)


def _input_values(
    columns: Sequence[Column], rows: Array
) -> tuple[Array, tuple[tuple[str, ...] | None, ...], list[str]]:
    x = np.empty((np.count_nonzero(rows), len(columns)))
    kept = slice(None) if rows.all() else rows
    categories = []
    remarks = []
    for position, column in enumerate(columns):
        checkpoint()
        values, labels = column.values[kept], None
        remarks += [*column.remarks, *remarks_of(column, values)]
        if column.type == "text":
            values, labels = in_order_of_appearance(values, column.labels)
        x[:, position] = values
        categories.append(labels)
    if len(remarks) > 20:
        remarks[20:] = [f"Other columns have {counted(len(remarks) - 20, 'more warning')}."]
    return x, tuple(categories), remarks


def row_remarks(x: Array, y: Array, names: Sequence[str], classes: Sequence[str] | None) -> list[str]:
    remarks = []
    gaps = np.isnan(x).sum(axis=0)
    if gaps.any():
        where = listed([f"{gaps[at]:,} in {quoted(names[at])}" for at in np.flatnonzero(gaps).tolist()], 20)
        remarks.append(f"Missing values are filled in within each learning set: {where}.")
    if classes is not None:
        sizes = zip(classes, np.bincount(y, minlength=len(classes)), strict=True)
        rare = [
            f"{quoted(label)} ({counted(size, 'row')})" for label, size in sizes if size < RARE_CLASS_ROWS
        ]
        if rare:
            subject = "class" if len(rare) == 1 else "classes"
            remarks.append(f"Many learning sets will lack the rare {subject} {listed(rare, 20)}.")
    return remarks
