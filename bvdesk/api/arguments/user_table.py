"""Joins the checked arguments of `bvdesk.decompose` into the one value that the engine is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas
from scipy.sparse import issparse

from bvdesk.api.arguments.design import DesignArguments
from bvdesk.api.arguments.inputs import Examples, column_of
from bvdesk.api.arguments.row_labels import row_label_table
from bvdesk.api.arguments.targets import as_classes, as_numbers, check_index, has_classes
from bvdesk.errors import InputError, quoted
from bvdesk.findings import Finding
from bvdesk.learners.scikit.checks import estimator_type, takes_kernel
from bvdesk.problems.arrays import Arrays
from bvdesk.problems.table_store import TableStore
from bvdesk.tables.checks.catalogue import checked
from bvdesk.tables.checks.evidence import Evidence
from bvdesk.tables.dataset import row_remarks
from bvdesk.tables.design import Design
from bvdesk.tables.roles import counts_rows
from bvdesk.tables.table import Column, Table
from bvdesk.tables.targets import numbered_class_findings
from bvdesk.user_rows import UserData

CHECKED_CELLS = 5_000_000


@dataclass(frozen=True, eq=False)
class UserTable:
    """A caller's data as a problem, with the store that holds its target and its X."""

    problem: Arrays
    tables: TableStore
    labels: tuple[Any, ...]  # of the classes, as y has them
    fit_params: Mapping[str, Any]  # those that are not cut with the rows


def user_table(
    own: Examples, design: DesignArguments, fit_params: object, estimator: Any, loss: object
) -> UserTable:
    """`estimator` is an example of the user's, which may say whether y holds classes and X a kernel."""
    parts, is_kernel = [own, *filter(None, [design.test])], takes_kernel(estimator)
    values = np.concatenate([part.y for part in parts])
    is_classes, is_guess = has_classes(values, loss, estimator_type(estimator))
    labels, codes = as_classes(values) if is_classes else ((), as_numbers(values))
    classes, further = tuple(map(str, labels)), design.columns(own)
    problem = Arrays.parse({"inputs": own.input_names, **design.keys(further)})
    name = "y" if own.target_name in (problem.group, problem.time, problem.weight) else own.target_name
    target = Column(name, "text" if classes else "number", codes.astype(float), classes)
    table = Table((target, *further), understood={"test_rows": len(design.test)} if design.test else {})

    frames, split = [part.frame for part in parts], problem.design(table)
    findings, remarks = _checked_inputs(frames, target, split)
    findings += numbered_class_findings(name, classes, 'pass loss="squared"') * is_guess
    remarks += [*split.remarks(), *row_remarks(np.empty((len(codes), 0)), codes, (), classes or None)]
    index = own.index.append(design.test.index) if design.test else own.index
    row_labels = row_label_table(index, labels, [] if is_kernel else frames)
    table = replace(table, findings=tuple(findings), remarks=tuple(remarks), row_labels=row_labels)

    if is_kernel and own.shape != (len(own), len(own)):
        reason = f"must have a row and a column for each case, being a precomputed kernel, not {own.shape}."
        raise InputError(reason, ("X",))
    x, *test_x = (part.x if not is_kernel or issparse(part.x) else np.asarray(part.x) for part in parts)
    whole_params, row_params = _split_fit_params(fit_params, own)
    data = UserData(x, row_params, is_kernel, next(iter(test_x), None), len(own))
    return UserTable(problem, TableStore(table, user_data=data), tuple(labels), whole_params)


def _checked_inputs(
    frames: Sequence[pandas.DataFrame | None], target: Column, design: Design
) -> tuple[list[Finding], list[str]]:
    """What the checks find in X and any test X, if they are tables. Of large ones they see the first rows."""
    frame, *tests = frames
    if frame is None:
        return [], []
    if tests and tests[0] is not None:
        is_numbered = isinstance(frame.index, pandas.RangeIndex)
        frame = pandas.concat([frame, tests[0].set_axis(frame.columns, axis=1)], ignore_index=is_numbered)
    rows = np.arange(min(len(frame), CHECKED_CELLS // frame.shape[1]))
    test_rows = max(0, len(rows) - (len(target.values) - design.test_rows))
    if design.test_rows and not test_rows:  # they lie beyond the rows that are checked
        design = replace(design, names={"group": "", "time": ""})
    frame = frame.iloc[: len(rows)]
    try:
        whole = frame.assign(**{"\0": target.values[rows]})
        fingerprints = pandas.util.hash_pandas_object(whole, index=False).to_numpy()
        inputs = tuple(column_of(str(name), values) for name, values in frame.items())
    except TypeError:  # cells that are lists, say
        return [], []
    index = frame.index
    levels = (
        column_of(str(name or "the index"), pandas.Series(index.get_level_values(at)))
        for at, name in enumerate(index.names)
    )
    others = () if isinstance(index, pandas.RangeIndex) else tuple(levels)
    seen = Design(design.structure.take(rows), test_rows=test_rows, names=design.names)
    evidence = Evidence(inputs, others, target, rows, bool(target.labels), seen, fingerprints, is_python=True)
    findings, remarks = checked(evidence)
    counters = list(filter(counts_rows, inputs)) if len(inputs) > 1 and "time" not in design.names else []
    remarks += [
        f"{quoted(one.name)} may only number the rows. If so, drop it from X." for one in counters[:3]
    ]
    return findings, remarks


def _split_fit_params(given: object, own: Examples) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those passed whole, and those with a value for each row, which are cut with the rows."""
    if given is None:
        return {}, {}
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise InputError(f"must be a dict of fit's arguments by name, not {quoted(given)}.", ("fit_params",))
    whole, by_row = {}, {}
    for name, value in given.items():
        length = (len(value),) if isinstance(value, list | tuple) else tuple(getattr(value, "shape", ()))[:1]
        if length == (len(own),):
            check_index(own.x, value, ("fit_params", name))
            by_row[name] = value
        elif length and name.rpartition("__")[2] in ("sample_weight", "groups"):
            raise InputError(f"has {length[0]:,} values, but X has {len(own):,} rows.", ("fit_params", name))
        else:
            whole[name] = value
    return whole, by_row
