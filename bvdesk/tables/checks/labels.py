"""The checks for numbers that are only codes, and for labels that no new group will have."""

from collections.abc import Iterator

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.findings import Finding
from bvdesk.learning_set import Array
from bvdesk.tables.checks.evidence import Evidence, is_whole, named, names, ranks
from bvdesk.tables.checks.outcome import Outcome
from bvdesk.tables.checks.subjects import is_steady_within
from bvdesk.tables.settings import position_of
from bvdesk.tables.table import Column

LEAST_CODES, LEAST_ROWS_EACH = 6, 3
LEAST_GAIN = 0.15  # of what a line leaves
LEAST_F, STRETCHES = 3.0, 10
SMOOTH = 0.5  # of the effects' variance: the least by which neighbouring codes differ
NESTED = "inside one group each"


def codes(evidence: Evidence) -> Iterator[Outcome]:
    """Whole numbers that predict clearly better as categories, and whose neighbours are not alike."""
    typed = {position_of(name, evidence.table.names, "types") for name in evidence.choices.types}
    settled = {evidence.design.names.get("time"), *(evidence.table.names[at] for at in typed)}
    x = evidence.matrix(evidence.strongest, evidence.sample)
    suspects = [
        (column, values)
        for column, values in zip(evidence.strongest, x, strict=True)
        if column.type == "number" and column.name not in settled and is_whole(values)
        if LEAST_CODES <= len(np.unique(values)) <= len(values) / LEAST_ROWS_EACH
    ]
    if not suspects or not evidence.may_change:
        return
    y = evidence.y
    targets = y[:, None] == np.unique(y)[:10] if evidence.has_classes else ranks(y)[:, None]
    design = np.column_stack([np.ones(len(y)), *map(ranks, x[: len(y) // 5])])
    left = targets - design @ np.linalg.lstsq(design, 1.0 * targets)[0]
    if found := [
        column for column, values in suspects if _is_code(*_by_block(evidence, column, values, left))
    ]:
        them = "the column" if len(found) == 1 else "the columns"
        message = (
            f"The order of the numbers in {named(found)} means nothing for the target, so they count as "
            f'categories. To use them as numbers, give {them} the type "number".'
        )
        cure = {"types": dict.fromkeys(names(found), "number")}
        finding = Finding("codes", message, names(found), cure, "Use as numbers", is_handled=True)
        yield Outcome(finding, f"to take {named(found)} as categories", codes=names(found))


def _by_block(evidence: Evidence, column: Column, values: Array, left: Array) -> tuple[Array, Array]:
    """One row for each value in each subject or stretch of time, whose own level would pass for a code's."""
    structure, count = evidence.design.structure.take(evidence.sample), len(np.unique(values))
    finer = (one for one in (*evidence.others, *evidence.strongest) if len(one.labels) > count)
    if structure.groups is not None:
        blocks = structure.groups
    elif structure.times is not None:
        blocks = np.floor(ranks(structure.times) * STRETCHES)
    elif label := next((one for one in finer if is_steady_within(evidence, one, column)), None):
        blocks = evidence.values(label, evidence.sample)
    else:
        return values, left
    keys = np.nan_to_num(values, nan=0.5) + 1j * np.nan_to_num(blocks, nan=-1)
    cells, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return cells.real, np.column_stack([np.bincount(which, one) / counts for one in left.T])


def _is_code(values: Array, left: Array) -> bool:
    """`left` is (rows, outputs): what a linear model leaves of the target."""
    checkpoint()
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(values) < LEAST_ROWS_EACH * len(counts):
        return False
    effects = np.column_stack([np.bincount(which, one) / counts for one in left.T])
    within, total = (
        ((left - effects[which]) ** 2).sum() / (len(left) - len(counts)),
        (left**2).sum() / len(left),
    )
    between = counts @ (effects**2).sum(axis=1) / (len(counts) - 1)
    if not (within < (1 - LEAST_GAIN) * total and between > LEAST_F * within):
        return False
    # A bend or a step moves few neighbours far, so the middle step counts. The effects' own noise does not.
    steps = (np.diff(effects, 2, axis=0) ** 2).sum(axis=1) / 6
    noise = within * (1 / counts[:-2] + 4 / counts[1:-1] + 1 / counts[2:]) / 6
    return bool(np.median(steps) > 0.45 * SMOOTH * (total - within) and steps.mean() > 2 * noise.mean())


def nested_labels(evidence: Evidence) -> Iterator[Outcome]:
    """A label that occurs inside one group only can say nothing of a new group."""
    groups = evidence.design.structure.groups
    if groups is None or evidence.design.test_rows or not evidence.may_change:
        return
    labels = [one for one in evidence.inputs if one.type == "text" and one not in evidence.kept]
    found = [one for one in labels if _is_nested(evidence, one, groups)]
    if found and len(found) < len(evidence.inputs):
        message = (
            f"Each value of {named(found)} occurs inside one group only, and says nothing of a new one. It "
            "is set aside. To use it, name it in keep."
        )
        yield Outcome(
            Finding(
                "nested",
                message,
                names(found),
                {"keep": names(found)},
                f"Use {named(found, 2)}",
                is_handled=True,
            ),
            f"to set aside {named(found)}, whose values no new group has",
            set_aside=dict.fromkeys(names(found), NESTED),
        )


def _is_nested(evidence: Evidence, column: Column, groups: Array) -> bool:
    checkpoint()
    values = evidence.values(column, slice(None))
    known = ~np.isnan(values)
    labels, homes = values[known].astype(np.intp), np.zeros(len(column.labels), groups.dtype)
    homes[labels] = groups[known]
    return bool((homes[labels] == groups[known]).all())
