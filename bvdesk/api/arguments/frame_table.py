"""A caller's X and y as a table of bvdesk's own, for its own learners."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas

from bvdesk.api.arguments.design import DesignArguments
from bvdesk.api.arguments.inputs import Examples, column_of, distinct_names
from bvdesk.api.arguments.row_labels import row_label_table
from bvdesk.api.arguments.targets import as_classes, as_numbers, has_classes
from bvdesk.errors import InputError, quoted
from bvdesk.problems.table_store import TableStore
from bvdesk.problems.tables import TableFile
from bvdesk.tables.limits import MAX_COLUMNS, check_size
from bvdesk.tables.settings import EVERY_COLUMN, Marker, TableChoices, markers_by_column, position_of
from bvdesk.tables.table import Column, Table, as_categories
from bvdesk.tables.typing.numerals import Markers

NAME = "your data"  # stands where a file's name would


def frame_table(
    own: Examples, design: DesignArguments, loss: object, **choices: object
) -> tuple[TableFile, TableStore]:
    """The store holds the table, as that of saved work does, so no file is ever read."""
    parts = [own, *filter(None, [design.test])]
    frames = [part.frame for part in parts if part.frame is not None]
    if len(frames) < len(parts):
        reason = (
            f"must be a dense table of at most {MAX_COLUMNS:,} columns. For other inputs, pass estimators."
        )
        raise InputError(reason, ("X",))
    frame = pandas.concat([one.set_axis(frames[0].columns, axis=1) for one in frames], ignore_index=True)
    check_size(*frame.shape)
    values = np.concatenate([part.y for part in parts])
    is_classes, is_guess = has_classes(values, loss)
    labels, codes = as_classes(values) if is_classes else ((), as_numbers(values))
    names = distinct_names([*own.input_names, own.target_name])
    inputs = [input_column(name, column) for name, (_, column) in zip(names, frame.items(), strict=False)]
    # Whole numbers that are only guessed to be classes stay numbers, and the table's own guess says so.
    target = Column(names[-1], "text", codes.astype(float), tuple(map(str, labels)))
    if is_guess or not is_classes:
        target = Column(names[-1], "number", values.astype(float))
    further = design.columns(own)
    renamed = dict(
        zip(
            (one.name for one in further),
            distinct_names([*names, *(one.name for one in further)])[len(names) :],
            strict=True,
        )
    )
    keys = {key: renamed.get(str(name), name) for key, name in design.keys(further).items()}
    task = None if is_guess else "classification" if is_classes else "regression"
    problem = TableFile.parse(
        {"path": NAME, "target": target.name, "task": task, **keys, **design.aims, **choices}
    )
    inputs, target = _without_markers([*inputs, target], problem)
    for name in (name for name, kind in problem.types.items() if kind == "text"):
        at = position_of(name, names[:-1], "types")
        inputs[at] = inputs[at] if inputs[at].labels else as_categories(inputs[at])
    index = own.index.append(design.test.index) if design.test else own.index
    table = Table(
        (*inputs, target, *(replace(one, name=renamed[one.name]) for one in further)),
        understood={"test_rows": len(design.test)} if design.test else {},
        row_labels=row_label_table(index, labels),
    )
    return problem, TableStore(table, (NAME, problem))


def _without_markers(columns: list[Column], choices: TableChoices) -> tuple[list[Column], Column]:
    """The inputs and the target, where the markers of `missing` have become gaps, as a file's do when it is
    read.
    """
    names = [one.name for one in columns]
    own = {
        position_of(name, names, "missing"): name
        for name in markers_by_column(choices.missing)
        if name != EVERY_COLUMN
    }
    marked = [with_gaps(one, choices.markers(own.get(at, EVERY_COLUMN))) for at, one in enumerate(columns)]
    return marked[:-1], marked[-1]


def with_gaps(column: Column, words: Sequence[Marker]) -> Column:
    if not words:
        return column
    markers = Markers(words)
    marked = (
        [code for code, label in enumerate(column.labels) if label in markers]
        if column.labels
        else markers.numbers
    )
    return replace(column, values=np.where(np.isin(column.values, marked), np.nan, column.values))


def input_column(name: str, values: pandas.Series) -> Column:
    if values.dtype.kind == "m":
        values = values / pandas.Timedelta(days=1)
    elif values.dtype.kind == "O" and not isinstance(values.dtype, pandas.CategoricalDtype):
        if values.map(lambda cell: isinstance(cell, list | dict | set | np.ndarray)).any():
            raise InputError(f"holds lists in {quoted(name)}. Each cell must be one value.", ("X",))
        values = values.mask(values.astype(str).str.strip() == "")
        numbers = pandas.to_numeric(values, errors="coerce")
        values = numbers if numbers.count() == values.count() else values
    column = column_of(name, values)
    if column.type != "text":
        return column
    codes, labels = pandas.factorize(values.astype(str).where(values.notna()))
    return Column(name, "text", np.where(codes < 0, np.nan, codes), tuple(labels))
