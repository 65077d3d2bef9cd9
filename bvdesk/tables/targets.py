"""Reads a target column as numbers or as classes."""

from collections.abc import Sequence

import numpy as np

from bvdesk.errors import InputError, quoted
from bvdesk.findings import Finding
from bvdesk.learning_set import Array
from bvdesk.tables.roles import MAX_CATEGORIES
from bvdesk.tables.settings import Task
from bvdesk.tables.table import Column
from bvdesk.tables.wording import listed

MAX_CLASSES = 200
MAX_NUMBERED_CLASSES = 10  # with more distinct whole numbers, a target is taken to be a quantity
SMALLEST_TARGET, LARGEST_TARGET = 1e-60, 1e75  # intervals need its fourth power


def numbered_class_findings(target: str, classes: Sequence[str], cure: str) -> list[Finding]:
    """For whole numbers that are taken for classes by a guess. Two of them are as good as yes and no."""
    sentence = (
        f"{quoted(target)} is taken for {len(classes)} classes, because it has only so many whole numbers "
        f"({listed(classes, MAX_NUMBERED_CLASSES)}). If they are quantities, such as ages, counts or "
        f"ratings, {cure}."
    )
    finding = Finding("numbered_classes", sentence, (target,), {"task": "regression"}, "Treat as a quantity")
    return [finding] * (len(classes) > 2)


def likely_task(column: Column) -> Task:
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


def target_values(column: Column, values: Array, task: Task | None) -> tuple[Array, tuple[str, ...] | None]:
    name = quoted(column.name)
    distinct = np.unique(values)
    if len(distinct) < 2:
        holds = "the same value in every row" if len(distinct) else "no values"
        refusal = f"{name} has {holds}, so there is nothing to predict. Choose another."
        raise InputError(" ".join([refusal, *column.remarks[:1]]), ("target",))
    if column.type == "text" and task == "regression":
        example = quoted(column.labels[int(values[0])])
        raise InputError(
            f"regression needs numbers, but {name} holds text such as {example}. "
            "Choose classification, or another target.",
            ("task",),
        )
    if (task or likely_task(column)) == "regression":
        if reason := scale_fault(distinct):
            raise InputError(f"{name} {reason}", ("target",))
        return values, None
    if len(distinct) > min(MAX_CLASSES, max(MAX_CATEGORIES, len(values) / 2)):
        cure = " ".join(["Choose another target.", *column.remarks])
        raise InputError(
            f"{name} has {len(distinct):,} different values in {len(values):,} rows: too many for classes. "
            + (cure if column.type == "text" else "Choose regression."),
            ("target" if column.type == "text" else "task",),
        )
    if column.type == "text":
        codes, labels = in_order_of_appearance(values, column.labels)
        return codes.astype(np.int64), labels
    labels = tuple(repr(value + 0.0).removesuffix(".0") for value in distinct.tolist())
    return np.searchsorted(distinct, values).astype(np.int64), labels


def in_order_of_appearance(codes: Array, labels: Sequence[str]) -> tuple[Array, tuple[str, ...]]:
    """Renumbers the labels that occur, so that no result depends on how they are spelled."""
    present = ~np.isnan(codes)
    used, first_row, which = np.unique(codes[present], return_index=True, return_inverse=True)
    order = np.argsort(first_row)
    renumbered = codes.copy()
    renumbered[present] = np.argsort(order)[which]
    return renumbered, tuple(labels[int(code)] for code in used[order])
