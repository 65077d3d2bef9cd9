"""Runs a table's checks on the X that a user's own estimator gets, and which stays untouched."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas

from bvdesk.api.arguments.inputs import column_of, distinct_names
from bvdesk.errors import quoted
from bvdesk.problems.arrays import Arrays, blocks_name
from bvdesk.problems.resampling.catalogue import possible_split
from bvdesk.tables.checks.catalogue import examined
from bvdesk.tables.design import UNSTATED, design_of
from bvdesk.tables.roles import IDENTIFIER, counts_rows, reason_to_set_aside
from bvdesk.tables.settings import TableChoices
from bvdesk.tables.table import Column, Table
from bvdesk.tables.verdict import NOTHING_FOUND, Verdict

CHECKED_CELLS, LEAST_COLUMNS = 20_000_000, 30


def examined_inputs(
    problem: Arrays, held: Table, frames: Sequence[pandas.DataFrame | None]
) -> tuple[Verdict, list[Column], list[str]]:
    """The verdict, the blocks of each split that it or the user names, and remarks.

    `held` has the target, and any groups, time and weights. `frames` are X and any test X, if tables.
    """
    inputs, labels = _columns(frames, held.names)
    table, verdict, remarks = replace(held, columns=(*held.columns, *inputs, *labels)), NOTHING_FOUND, []
    target = held.columns[0]
    # An identifier among the inputs would hide how alike the rows are.
    unused = [one for one in inputs if reason_to_set_aside(one, one.values, False) == IDENTIFIER]
    if inputs:
        choices = TableChoices.parse(
            {
                **{key: getattr(problem, key) for key in ("group", "time", "weight")},
                "target": target.name,
                "task": "classification" if target.labels else "regression",
                "split": possible_split(problem.split, problem.protocol),
                "ignore": [one.name for one in (*labels, *unused * (len(unused) < len(inputs)))],
            }
        )
        if np.ptp(target.values):
            verdict = examined(table, choices, may_change=False, is_python=True)
        counters = list(filter(counts_rows, inputs[:100])) if len(inputs) > 1 and not problem.time else []
        remarks = [
            f"{quoted(one.name)} may only number the rows. If so, drop it from X." for one in counters[:3]
        ]
    splits = [verdict.split, *(one.settings for one in verdict.others), {"split": problem.split}]
    used = [one for one in inputs if one not in unused] or inputs
    blocks = [_blocks(table, used, one) for one in splits if one and one.get("split", "clusters") in UNSTATED]
    return verdict, blocks, remarks


def _columns(
    frames: Sequence[pandas.DataFrame | None], taken: Sequence[str]
) -> tuple[list[Column], list[Column]]:
    """The inputs, of a large X only the first, and the levels of its index."""
    known = [one for one in frames if one is not None]
    if not known or len(known) < len(frames):
        return [], []
    frame, *tests = (one.iloc[:, : max(LEAST_COLUMNS, CHECKED_CELLS // len(known[0]))] for one in known)
    is_numbered = isinstance(frame.index, pandas.RangeIndex)
    if tests:
        frame = pandas.concat([frame, tests[0].set_axis(frame.columns, axis=1)], ignore_index=is_numbered)
    levels = [] if is_numbered else list(enumerate(frame.index.names))
    series = [values for _, values in frame.items()]
    series += [pandas.Series(frame.index.get_level_values(at)) for at, _ in levels]
    names = distinct_names(
        [*taken, *map(str, frame.columns), *(str(name or "the index") for _, name in levels)]
    )
    try:
        columns = list(map(column_of, names[len(taken) :], series))
    except TypeError:  # cells that are lists, say
        return [], []
    return columns[: frame.shape[1]], columns[frame.shape[1] :]


def _blocks(table: Table, inputs: Sequence[Column], settings: Mapping[str, object]) -> Column:
    """No row of X can be left out, so one that lacks its group has its own, and one that lacks its time is
    first.
    """
    key, value = next(iter(settings.items()))
    if key == "split":
        everything, target = np.ones(table.rows, bool), table.columns[0]
        design = design_of(
            table, TableChoices.parse(settings), everything, target.values, False, inputs, target
        )
        values = design.structure.times if design.structure.groups is None else design.structure.groups
        return Column(
            blocks_name(settings), "number", np.zeros(table.rows) if values is None else 1.0 * values
        )
    own = table.columns[table.names.index(str(value))].values
    own = np.nan_to_num(own, nan=np.nanmin(own)) if key == "time" else own
    return Column(
        blocks_name(settings), "number", 1.0 * np.unique(own, return_inverse=True, equal_nan=False)[1]
    )
