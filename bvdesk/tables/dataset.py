"""A table with its roles settled: inputs, a target, and what the user should know about them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError, quoted
from bvdesk.learning_set import Array, ClassLabels
from bvdesk.tables.roles import MAX_CATEGORIES, reason_to_set_aside, warnings_of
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
    rows: Array  # a mask over the rows that have a target


def _not_ignored(table: Table, choices: TableChoices) -> list[int]:
    ignored = {position_of(name, table.names, "ignore") for name in choices.ignore}
    others = [position for position in range(len(table.columns)) if position not in ignored]
    if not others:
        raise InputError("leaves no column.", ("ignore",))
    return others


def _target_position(table: Table, choices: TableChoices) -> int:
    others = _not_ignored(table, choices)
    target = others[-1] if choices.target is None else position_of(choices.target, table.names, "target")
    if target not in others:
        raise InputError(f"holds the target, {quoted(table.names[target])}. Take it out.", ("ignore",))
    return target


def assign_roles(table: Table, choices: TableChoices) -> Roles:
    others, target = _not_ignored(table, choices), _target_position(table, choices)
    kept = {position_of(name, table.names, "keep") for name in choices.keep}
    rows = ~np.isnan(table.columns[target].values)
    set_aside = {}
    for position in others:
        checkpoint()
        if position != target and position not in kept:
            column = table.columns[position]
            reason = reason_to_set_aside(column, column.values[rows], table.understood.get("header_row") != 0)
            if reason:
                set_aside[position] = reason
    inputs = tuple(position for position in others if position != target and position not in set_aside)
    return Roles(target, inputs, set_aside, rows)


def choose(table: Table, choices: TableChoices) -> Dataset:
    """The dataset's warnings include the table's, and those of the columns used."""
    roles = assign_roles(table, choices)
    target = table.columns[roles.target]
    y, classes = _target_values(target, target.values[roles.rows], choices.task)
    aside = listed([f"{quoted(table.columns[at].name)} ({why})" for at, why in roles.set_aside.items()], 20)
    if not roles.inputs:
        cure = f"Set aside: {aside}. Name one in keep." if aside else "It needs a column beside the target."
        field = ("keep",) if aside else ("ignore",) if choices.ignore else ()
        raise InputError(f"The table has no input left. {cure}", field)

    warnings = [*table.warnings, *target.warnings]
    if dropped := table.rows - len(y):
        rows = counted(dropped, "row without a target is", "rows without a target are")
        warnings.append(f"{rows} left out ({quoted(target.name)} is missing there).")
    if aside:
        warnings.append(f"Set aside: {aside}. To use such a column, name it in keep.")
    inputs = [table.columns[position] for position in roles.inputs]
    x, categories, about_inputs = _input_values(inputs, roles.rows)
    names = tuple(column.name for column in inputs)
    warnings += [*about_inputs, *_row_warnings(x, y, names, classes)]
    return Dataset(x, y, names, categories, target.name, classes, tuple(warnings))


def dataset_of_arrays(
    x: Array, y: Array, input_names: Sequence[str], target_name: str, classes: Sequence[str] | None
) -> Dataset:
    """Numeric inputs as they are. With `classes`, `y` holds positions in them."""
    x = np.ascontiguousarray(x, dtype=np.float64)
    y = np.asarray(y, dtype=np.float64 if classes is None else np.int64)
    names = tuple(map(str, input_names))
    labels = None if classes is None else tuple(map(str, classes))
    warnings = tuple(_row_warnings(x, y, names, labels))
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


def _row_warnings(x: Array, y: Array, names: Sequence[str], classes: Sequence[str] | None) -> list[str]:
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
    if copies := _duplicate_rows(x, y):
        warnings.append(
            f"{counted(copies, 'row duplicates', 'rows duplicate')} an earlier row. Copies can fall in both "
            "a learning set and the test set, which makes the error look smaller than it is."
        )
    return warnings


def _duplicate_rows(x: Array, y: Array) -> int:
    """Compares 64-bit fingerprints, which unlike sorting whole rows needs no copy of the table."""
    fingerprints = np.zeros(len(y), dtype=np.uint64)
    for values in (*x.T, y):
        checkpoint()
        # One bit pattern for every NaN, and one for both zeros.
        fingerprints ^= np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
        for _ in range(2):
            fingerprints ^= fingerprints >> np.uint64(32)
            fingerprints *= np.uint64(0x9E3779B97F4A7C15)
    fingerprints.sort()
    return int(np.count_nonzero(fingerprints[1:] == fingerprints[:-1]))
