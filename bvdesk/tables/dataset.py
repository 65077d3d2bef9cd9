"""A table with its roles settled: inputs, a target, and what the user should know about them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError, quoted
from bvdesk.learning_set import Array, ClassLabels
from bvdesk.tables.checks.catalogue import findings_of
from bvdesk.tables.checks.evidence import Evidence
from bvdesk.tables.design import PLAIN, Design, design_of, design_positions, rows_of_test
from bvdesk.tables.duplicates import copies_among, copies_warning, fingerprints_of
from bvdesk.tables.findings import Finding
from bvdesk.tables.roles import MAX_CATEGORIES, ROW_COUNTER, counts_rows, reason_to_set_aside, warnings_of
from bvdesk.tables.settings import TableChoices, Task, position_of
from bvdesk.tables.table import Column, Table
from bvdesk.tables.wording import counted, listed

MAX_CLASSES = 200
MAX_NUMBERED_CLASSES = 10  # with more distinct whole numbers, a target is taken to be a quantity
RARE_CLASS_ROWS = 5
SMALLEST_TARGET, LARGEST_TARGET = 1e-60, 1e75  # intervals need its fourth power


@dataclass(frozen=True, eq=False)
class Dataset:
    """The inputs and the target of a table, as arrays."""

    x: Array  # (rows, inputs): float64, NaN where missing; a text input holds positions in its categories
    y: Array  # (rows,): float64, or int64 class numbers
    input_names: tuple[str, ...]
    categories: tuple[tuple[str, ...] | None, ...]  # in order of first appearance
    target_name: str
    classes: tuple[str, ...] | None
    warnings: tuple[str, ...] = ()
    is_numbered: bool = False  # whether its classes came as 0, 1, …, with names beside them
    design: Design = PLAIN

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


@dataclass(frozen=True, eq=False)
class Roles:
    """Which of a table's columns are the target and the inputs, by position."""

    target: int
    inputs: tuple[int, ...]
    set_aside: dict[int, str]  # with the reason
    rows: Array  # a mask over the rows that have a target, and any group, time and weight
    design: dict[str, int]  # the columns that "group", "time" and "weight" name


def _not_ignored(table: Table, choices: TableChoices) -> list[int]:
    ignored = {position_of(name, table.names, "ignore") for name in choices.ignore}
    others = [position for position in range(len(table.columns)) if position not in ignored]
    if not others:
        raise InputError("leaves no column.", ("ignore",))
    return others


def _target_position(table: Table, choices: TableChoices) -> int:
    others = _not_ignored(table, choices)
    design = design_positions(table, choices)
    if choices.target is None:
        free = [position for position in others if position not in design.values()] or others
        flagged = [position for position in free if table.columns[position].role == "target"]
        target = (flagged or [at for at in free if table.columns[at].role != "ignored"] or free)[-1]
    else:
        target = position_of(choices.target, table.names, "target")
    for key, position in design.items():
        if position == target:
            raise InputError(
                f"cannot be the target, {quoted(table.names[target])}. Choose another column.", (key,)
            )
    if target not in others:
        raise InputError(f"holds the target, {quoted(table.names[target])}. Take it out.", ("ignore",))
    return target


def assign_roles(table: Table, choices: TableChoices) -> Roles:
    target, design = _target_position(table, choices), design_positions(table, choices)
    no_inputs = {target, design.get("group"), design.get("weight")}
    others = [position for position in _not_ignored(table, choices) if position not in no_inputs]
    kept = {design.get("time"), *(position_of(name, table.names, "keep") for name in choices.keep)}
    rows = ~np.isnan(table.columns[target].values)
    for key, position in design.items():
        if rows.any() and not (rows := rows & ~np.isnan(table.columns[position].values)).any():
            raise InputError(
                f"{quoted(table.names[position])} is missing in every row that has a target.", (key,)
            )
    set_aside = {}
    for position in others:
        checkpoint()
        if position not in kept:
            column = table.columns[position]
            reason = reason_to_set_aside(column, column.values[rows], table.understood.get("header_row") != 0)
            if reason := reason or ROW_COUNTER * counts_rows(column, rows_of_test(table)):
                set_aside[position] = reason
    if len(set_aside) == len(others):  # with nothing else to learn from, 1, 2, 3, … is the measurement
        set_aside = {position: reason for position, reason in set_aside.items() if reason != ROW_COUNTER}
    inputs = tuple(position for position in others if position not in set_aside)
    return Roles(target, inputs, set_aside, rows, design)


def choose(table: Table, choices: TableChoices) -> Dataset:
    """The dataset's warnings start with what the checks find. They include the table's, and its columns'."""
    roles = assign_roles(table, choices)
    target, inputs = table.columns[roles.target], tuple(table.columns[position] for position in roles.inputs)
    rows, about_rows = _rows_used(table, choices, roles)
    y, classes = _target_values(target, target.values[rows], choices.task)
    aside = listed([f"{quoted(table.columns[at].name)} ({why})" for at, why in roles.set_aside.items()], 20)
    if not roles.inputs:
        cure = f"Set aside: {aside}. Name one in keep." if aside else "It needs a column beside the target."
        field = ("keep",) if aside else ("ignore",) if choices.ignore else ()
        raise InputError(f"The table has no input left. {cure}", field)

    design = design_of(table, choices, rows, y, classes is not None)
    x, categories, about_inputs = _input_values(inputs, rows)
    names, used = (
        tuple(column.name for column in inputs),
        {roles.target, *roles.inputs, *roles.design.values()},
    )
    others = tuple(column for position, column in enumerate(table.columns) if position not in used)
    evidence = Evidence(inputs, others, target, np.flatnonzero(rows), classes is not None, design)
    warnings = [*table.warnings, *target.warnings, *about_rows, *design.warnings()]
    if choices.task is None and classes and target.type == "number":
        warnings += numbered_class_findings(target.name, classes, 'set task to "regression"')
    if aside:
        warnings.append(f"Set aside: {aside}. To use such a column, name it in keep.")
    warnings += [table.columns[at].warnings[0] for at in roles.design.values() if table.columns[at].warnings]
    warnings += [*about_inputs, *row_warnings(x, y, names, classes)]
    warnings += findings_of(evidence, fingerprints_of((*x.T, y), len(y)))
    ordered = sorted(dict.fromkeys(warnings), key=lambda warning: not isinstance(warning, Finding))
    return Dataset(x, y, names, categories, target.name, classes, tuple(ordered), design=design)


def _rows_used(table: Table, choices: TableChoices, roles: Roles) -> tuple[Array, list[str]]:
    """A mask, and warnings about the rows that it leaves out."""
    warnings, rows = [], np.ones(table.rows, bool)
    for role, position in {"target": roles.target, **roles.design}.items():
        column = table.columns[position]
        if dropped := np.count_nonzero(rows & np.isnan(column.values)):
            lacking = counted(int(dropped), f"row without a {role} is", f"rows without a {role} are")
            warnings.append(f"{lacking} left out ({quoted(column.name)} is missing there).")
            rows &= ~np.isnan(column.values)
    if choices.duplicates:
        columns = (
            table.columns[at].values[rows] for at in (roles.target, *roles.inputs, *roles.design.values())
        )
        used = np.flatnonzero(rows)
        copies = np.delete(used, np.unique(fingerprints_of(columns, len(used)), return_index=True)[1])
        rows[copies] = False
        warnings += [f"{counted(len(copies), 'duplicate row is', 'duplicate rows are')} left out."] * bool(
            len(copies)
        )
    return rows, warnings


def numbered_class_findings(target: str, classes: Sequence[str], cure: str) -> list[Finding]:
    """For whole numbers that are taken for classes by a guess. Two of them are as good as yes and no."""
    sentence = (
        f"{quoted(target)} is taken for {len(classes)} classes, because it has only so many whole numbers "
        f"({listed(classes, MAX_NUMBERED_CLASSES)}). If they are quantities, such as ages, counts or "
        f"ratings, {cure}."
    )
    return [Finding.of(sentence, "Treat as a quantity", task="regression")] * (len(classes) > 2)


def dataset_of_arrays(
    x: Array, y: Array, input_names: Sequence[str], target_name: str, classes: Sequence[str] | None
) -> Dataset:
    """Numeric inputs as they are. With `classes`, `y` holds positions in them."""
    x = np.ascontiguousarray(x, dtype=np.float64)
    y = np.asarray(y, dtype=np.float64 if classes is None else np.int64)
    names = tuple(map(str, input_names))
    labels = None if classes is None else tuple(map(str, classes))
    copies = copies_among(fingerprints_of((*x.T, y), len(y)))
    warnings = (*row_warnings(x, y, names, labels), *[copies_warning(copies)] * bool(copies))
    return Dataset(x, y, names, (None,) * len(names), target_name, labels, warnings, is_numbered=True)


def task_of(table: Table, choices: TableChoices) -> Task:
    """The task that `choose` settles on, at the cost of looking at one column."""
    target = table.columns[_target_position(table, choices)]
    return choices.task or _likely_task(target)


def _likely_task(column: Column) -> Task:
    has_classes = column.type == "text" or (column.type == "number" and looks_like_classes(column.values))
    return "classification" if has_classes else "regression"


def looks_like_classes(values: Array) -> bool:
    """Whether they are a few distinct whole numbers, gaps aside."""
    present = values[~np.isnan(values)]
    return bool(np.all(present == np.floor(present))) and len(np.unique(present)) <= MAX_NUMBERED_CLASSES


def scale_fault(targets: Array) -> str | None:
    """Why the squares of these numbers' errors could not be summed, to follow the target's name."""
    largest = np.abs(targets).max()
    if largest > LARGEST_TARGET:
        return f"holds numbers beyond {LARGEST_TARGET:g}. Rescale it, or treat them as missing."
    return (
        f"holds only numbers below {SMALLEST_TARGET:g}. Rescale it."
        if 0 < largest < SMALLEST_TARGET
        else None
    )


def _target_values(column: Column, values: Array, task: Task | None) -> tuple[Array, tuple[str, ...] | None]:
    name = quoted(column.name)
    distinct = np.unique(values)
    if len(distinct) < 2:
        holds = "the same value in every row" if len(distinct) else "no values"
        raise InputError(f"{name} has {holds}, so there is nothing to predict. Choose another.", ("target",))
    if column.type == "text" and task == "regression":
        example = quoted(column.labels[int(values[0])])
        raise InputError(
            f"regression needs numbers, but {name} holds text such as {example}. "
            "Choose classification, or another target.",
            ("task",),
        )
    if (task or _likely_task(column)) == "regression":
        if reason := scale_fault(distinct):
            raise InputError(f"{name} {reason}", ("target",))
        return values, None
    if len(distinct) > min(MAX_CLASSES, max(MAX_CATEGORIES, len(values) / 2)):
        cure = " ".join(["Choose another target.", *column.warnings])
        raise InputError(
            f"{name} has {len(distinct):,} different values in {len(values):,} rows: too many for classes. "
            + (cure if column.type == "text" else "Choose regression."),
            ("target" if column.type == "text" else "task",),
        )
    if column.type == "text":
        codes, labels = _in_order_of_appearance(values, column.labels)
        return codes.astype(np.int64), labels
    labels = tuple(repr(value + 0.0).removesuffix(".0") for value in distinct.tolist())
    return np.searchsorted(distinct, values).astype(np.int64), labels


def _input_values(
    columns: Sequence[Column], rows: Array
) -> tuple[Array, tuple[tuple[str, ...] | None, ...], list[str]]:
    x = np.empty((np.count_nonzero(rows), len(columns)))
    categories = []
    warnings = []
    for position, column in enumerate(columns):
        checkpoint()
        values, labels = column.values[rows], None
        warnings += [*column.warnings, *warnings_of(column, values)]
        if column.type == "text":
            values, labels = _in_order_of_appearance(values, column.labels)
        x[:, position] = values
        categories.append(labels)
    if len(warnings) > 20:
        warnings[20:] = [f"Other columns have {counted(len(warnings) - 20, 'more warning')}."]
    return x, tuple(categories), warnings


def _in_order_of_appearance(codes: Array, labels: Sequence[str]) -> tuple[Array, tuple[str, ...]]:
    """Renumbers the labels that occur, so that no result depends on how they are spelled."""
    present = ~np.isnan(codes)
    used, first_row, which = np.unique(codes[present], return_index=True, return_inverse=True)
    order = np.argsort(first_row)
    renumbered = codes.copy()
    renumbered[present] = np.argsort(order)[which]
    return renumbered, tuple(labels[int(code)] for code in used[order])


def row_warnings(x: Array, y: Array, names: Sequence[str], classes: Sequence[str] | None) -> list[str]:
    warnings = []
    gaps = np.isnan(x).sum(axis=0)
    if gaps.any():
        where = listed([f"{gaps[at]:,} in {quoted(names[at])}" for at in np.flatnonzero(gaps).tolist()], 20)
        warnings.append(f"Missing values are filled in within each learning set: {where}.")
    if classes is not None:
        sizes = zip(classes, np.bincount(y, minlength=len(classes)), strict=True)
        rare = [
            f"{quoted(label)} ({counted(size, 'row')})" for label, size in sizes if size < RARE_CLASS_ROWS
        ]
        if rare:
            subject = "class" if len(rare) == 1 else "classes"
            warnings.append(f"Many learning sets will lack the rare {subject} {listed(rare, 20)}.")
    return warnings
