"""What a set of choices makes of a file, for showing before it is used."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bvdesk.errors import InputError, quoted
from bvdesk.findings import Finding
from bvdesk.tables.dataset import choose
from bvdesk.tables.design import is_balanced
from bvdesk.tables.grid.stored_values import Kind, spelled
from bvdesk.tables.joining import read_with_test
from bvdesk.tables.roles import Roles, assign_roles
from bvdesk.tables.settings import TableChoices, Task, position_of
from bvdesk.tables.table import Column, Table
from bvdesk.tables.wording import counted, listed

Reader = Callable[[Path, TableChoices], Table]


@dataclass(frozen=True, eq=False)
class Preview:
    """A table as the dialog of its columns shows it."""

    table: Table
    reading_key: object  # of the choices that were asked for
    choices: TableChoices  # columns are given by their exact names, and all of them exist
    missing: tuple[int, ...]  # per column
    findings: tuple[Finding, ...]
    remarks: tuple[str, ...]
    roles: Roles | None = None
    task: Task | None = None
    summary: str = ""
    error: InputError | None = None  # the file could be read, but not used in this way


def preview_of(
    path: Path, wanted: TableChoices, earlier: Preview | None = None, read: Reader = read_with_test
) -> Preview:
    """Choices about columns that the table lacks are dropped, as after a change of sheet or header."""
    unchanged = earlier is not None and earlier.reading_key == wanted.reading_key()
    table = earlier.table if earlier and unchanged else _read(path, wanted, read)
    choices, lacking = _fitted(wanted, table.names)
    notes = (f"The table has no column {listed(lacking)}, so that choice is dropped.",) if lacking else ()
    missing = tuple(int(np.isnan(column.values).sum()) for column in table.columns)
    preview = Preview(table, wanted.reading_key(), choices, missing, table.findings, notes + table.remarks)
    try:
        preview = replace(preview, roles=assign_roles(table, choices))
        dataset = choose(table, choices)
        preview = replace(preview, roles=assign_roles(table, choices, dataset.verdict.set_aside))
    except InputError as error:
        return replace(preview, error=error)
    classes = f" with {counted(len(dataset.classes), 'class', 'classes')}" if dataset.classes else ""
    design = "".join(f", {phrase}" for phrase in dataset.design.phrases())
    summary = (
        f"{counted(len(dataset) - dataset.design.test_rows, 'row')} and "
        f"{counted(len(dataset.input_names), 'input')}; {dataset.task} of "
        f"{quoted(dataset.target_name)}{classes}{design}."
    )
    return replace(
        preview,
        task=dataset.task,
        summary=summary,
        findings=dataset.findings,
        remarks=dataset.remarks + notes,
    )


def shown_cell(column: Column, row: int) -> str:
    """A value as it was understood; empty if it is missing."""
    value = column.values[row]
    if np.isnan(value):
        return ""
    if column.type == "text":
        return column.labels[int(value)][:200]
    if column.type == "number":
        return f"{value:.12g}"
    nearby = column.values[: row + 100]
    return spelled(Kind.DATE if ((nearby < 0) | (nearby > 1)).any() else Kind.TIME, float(value))


def _read(path: Path, choices: TableChoices, read: Reader) -> Table:
    try:
        return read(path, choices)
    except InputError as error:
        if error.field != ("types",):
            raise
    names = read(path, choices.changed(types={})).names
    return read(path, _fitted(choices, names)[0])


def _fitted(choices: TableChoices, names: tuple[str, ...]) -> tuple[TableChoices, list[str]]:
    lacking = []

    def exact(wanted: str | int) -> str | None:
        try:
            return names[position_of(wanted, names, "")]
        except InputError:
            lacking.append(quoted(wanted))
            return None

    keys = ("target", "group", "time", *["weight"] * (not is_balanced(names, choices)))
    fitted = choices.changed(
        **{
            key: tuple(filter(None, map(exact, wanted))) if isinstance(wanted, tuple) else exact(wanted)
            for key in keys
            if (wanted := getattr(choices, key)) is not None
        },
        ignore=[name for name in map(exact, choices.ignore) if name],
        keep=[name for name in map(exact, choices.keep) if name],
        types={name: kind for wanted, kind in choices.types.items() if (name := exact(wanted))},
    )
    return fitted, list(dict.fromkeys(lacking))
