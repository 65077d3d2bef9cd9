"""Joins the checked arguments of `bvdesk.decompose` into the one value that the engine is given."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import issparse

from bvdesk.api.arguments.design import DesignArguments
from bvdesk.api.arguments.examining import examined_inputs
from bvdesk.api.arguments.inputs import Examples
from bvdesk.api.arguments.row_labels import row_label_table
from bvdesk.api.arguments.targets import as_classes, as_numbers, check_index, has_classes
from bvdesk.errors import InputError, quoted
from bvdesk.learners.scikit.checks import estimator_type, takes_kernel
from bvdesk.problems.arrays import Arrays
from bvdesk.problems.table_store import TableStore
from bvdesk.tables.dataset import row_remarks
from bvdesk.tables.table import Column, Table
from bvdesk.tables.targets import numbered_class_findings
from bvdesk.user_rows import UserData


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
    problem = Arrays.parse({"inputs": own.input_names, **design.keys(further), **design.aims})
    name = "y" if own.target_name in (problem.group, problem.time, problem.weight) else own.target_name
    target = Column(name, "text" if classes else "number", codes.astype(float), classes)
    table = Table((target, *further), understood={"test_rows": len(design.test)} if design.test else {})

    frames, stated = [part.frame for part in parts], problem.stated_design(table)
    index = own.index.append(design.test.index) if design.test else own.index
    table = replace(table, row_labels=row_label_table(index, labels, [] if is_kernel else frames))
    verdict, blocks, remarks = examined_inputs(problem, table, [] if is_kernel else frames)
    findings = numbered_class_findings(name, classes, 'pass loss="squared"') * is_guess
    remarks += [*stated.remarks(), *row_remarks(np.empty((len(codes), 0)), codes, (), classes or None)]
    table = replace(
        table, columns=(*table.columns, *blocks), findings=tuple(findings), remarks=tuple(remarks)
    )

    if is_kernel and own.shape != (len(own), len(own)):
        reason = f"must have a row and a column for each case, being a precomputed kernel, not {own.shape}."
        raise InputError(reason, ("X",))
    x, *test_x = (part.x if not is_kernel or issparse(part.x) else np.asarray(part.x) for part in parts)
    whole_params, row_params = _split_fit_params(fit_params, own)
    data = UserData(x, row_params, is_kernel, next(iter(test_x), None), len(own))
    return UserTable(problem, TableStore(table, user_data=data, verdict=verdict), tuple(labels), whole_params)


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
