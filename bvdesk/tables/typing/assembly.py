"""From a grid to named, typed columns: the decisions that need more than one column."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError, quoted
from bvdesk.tables.grid.cells import BETWEEN_CELLS, Declared, Grid
from bvdesk.tables.grid.stored_values import Kind, Stored
from bvdesk.tables.settings import EVERY_COLUMN, TableChoices, markers_by_column, position_of
from bvdesk.tables.table import Column, Table
from bvdesk.tables.typing.columns import Rules, read_column
from bvdesk.tables.typing.labels import tidy
from bvdesk.tables.typing.numerals import Markers, decimal_votes, is_number, read_number
from bvdesk.tables.wording import listed

_MARKS = ".,．，"
_MARK = re.compile(f"[{_MARKS}]")
_VOTERS = 20_000  # cells that decide the decimal mark, shared among the columns


def assemble(grid: Grid, choices: TableChoices, separator: str | int | None) -> Table:
    """`separator` is None for a format that has none."""
    lines = grid.cells.lines
    if not lines:
        raise InputError("The table has column names, but no rows below them.")
    used = grid.used_columns()
    if not used:
        raise InputError("The table has no column of single values.")
    names, renamed = _distinct_names([grid.names[at] for at in used])
    declared = {at: grid.declared.get(at, Declared()) for at in used}
    chosen = {used[position_of(name, names, "types")]: kind for name, kind in choices.types.items()}
    types = {at: chosen.get(at, declared[at].type) for at in used}
    maybe_numbers = [
        at for at in used if types[at] in (None, "number") and not declared[at].decimal and grid.has_text(at)
    ]
    marks, decimal, doubts = _decimal_marks(grid, maybe_numbers, choices.decimal, separator)
    usual = Markers(choices.markers()).with_words(grid.missing_words)
    own = {
        used[position_of(name, names, "missing")]: Markers(choices.markers(name)).with_words(
            grid.missing_words
        )
        for name in markers_by_column(choices.missing).keys() - {EVERY_COLUMN}
    }
    columns = []
    for at, name in zip(used, names, strict=True):
        mark, markers = declared[at].decimal or marks.get(at, decimal), own.get(at, usual)
        rules = Rules(name, lines, markers, mark, choices.date_order, types[at], declared[at], _place(grid))
        column = read_column(grid.cells.column(at), grid.stored.get(at), rules)
        about = (*filter(None, [declared[at].remark]), *column.remarks)
        columns.append(replace(column, role=declared[at].role, remarks=about))
    remarks = [*grid.remarks, *renamed, *doubts]
    if grid.is_written and _ends_with_sums(columns):
        remarks.append(f"Skipped line {lines[-1]}: it holds the sums of the rows above.")
        columns = [replace(column, values=column.values[:-1]) for column in columns]
    understood: dict[str, str | int] = {}
    read = dict(zip(used, columns, strict=True))
    if grid.is_written or any(read[at].type == "number" for at in maybe_numbers):
        understood["decimal"] = decimal
    if order := next((column.date_order for column in columns if column.date_order), None):
        understood["date_order"] = order
    if grid.header_row is not None:
        understood["header_row"] = grid.header_row
    places = Column("line", "number", np.array(lines[: len(columns[0].values)], float))
    return Table(
        tuple(columns), tuple(remarks), understood, row_labels=Table((places,)), findings=tuple(grid.findings)
    )


def _place(grid: Grid) -> str:
    return "on line" if grid.is_written else "in row"


def _distinct_names(given: Sequence[str]) -> tuple[list[str], list[str]]:
    wished = [tidy(name) or f"column {position}" for position, name in enumerate(given, 1)]
    taken = set(wished)
    copies: Counter[str] = Counter()
    names, renamed = [], []
    for wish in wished:
        name = wish
        copies[wish] += 1
        if copies[wish] > 1:
            while (name := f"{wish} ({copies[wish]})") in taken:
                copies[wish] += 1
            taken.add(name)
            renamed.append(quoted(name))
        names.append(name)
    return names, [f"Columns that repeat a name are renamed: {listed(renamed)}."] if renamed else []


def _decimal_marks(
    grid: Grid, columns: Sequence[int], chosen: str | None, separator: str | int | None
) -> tuple[dict[int, str], str, list[str]]:
    """The marks of the columns that show their own, the mark for the others, and remarks."""
    if chosen:
        return {}, chosen, []
    marks = {}
    doubtful = []  # cells such as 1,234 in columns that show no mark, each with its line
    for at in columns:
        checkpoint()
        text = grid.cells.column(at)
        cells = _cells_with_marks(text, min(200, max(10, _VOTERS // len(columns))))
        votes = decimal_votes(cells.values())
        if votes["no"] > len(cells) / 2:
            continue
        if votes["."] or votes[","]:
            marks[at] = "." if votes["."] >= votes[","] else ","
        elif votes["either"]:
            start, cell = next(item for item in cells.items() if is_number(item[1]))
            if at in grid.stored and (mark := _mark_by_size(cell, grid.stored[at])):
                marks[at] = mark
            else:
                doubtful.append((cell, grid.cells.lines[text.count(BETWEEN_CELLS, 0, start)]))
    if marks:
        return marks, Counter(marks.values()).most_common(1)[0][0], []
    for cell, line in doubtful:
        mark = "," if "," in cell else "."
        doubt = f"{quoted(cell)} {_place(grid)} {line} has either three decimals or a thousands separator."
        if mark == "," and separator == ",":
            return {}, ".", [f'{doubt} Thousands are taken; if that is wrong, set decimal to ",".']
        if mark == "," or separator == ";":
            raise InputError(f'{doubt} Set decimal to "." or ",".', ("decimal",))
        if separator in ("\t", "|"):
            return {}, ".", [f'{doubt} Decimals are taken; if that is wrong, set decimal to ",".']
    return {}, ".", []


def _mark_by_size(cell: str, stored: Stored) -> str:
    """The mark that makes a cell such as 1,234 like the numbers stored beside it, if just one does."""
    sizes = np.abs(stored.values[stored.kinds == Kind.NUMBER])
    if not sizes.any():
        return ""
    low, high = sizes[sizes > 0].min() / 10, sizes.max() * 10
    fitting = [mark for mark in ".," if (number := read_number(cell, mark)) and low <= abs(number[0]) <= high]
    return fitting[0] if len(fitting) == 1 else ""


def _cells_with_marks(text: str, count: int) -> dict[int, str]:
    """Cells that hold a point or a comma, spread over the column, by where they start."""
    cells: dict[int, str] = {}
    position = (
        0 if any(mark in text for mark in _MARKS) else len(text)
    )  # far quicker than a search that fails
    while mark := _MARK.search(text, position):
        start = text.rfind(BETWEEN_CELLS, 0, mark.start()) + 1
        end = text.find(BETWEEN_CELLS, start) + 1 or len(text) + 1
        cells[start] = text[start : end - 1]
        position = max(end, start + len(text) // count)
    return cells


def _ends_with_sums(columns: Sequence[Column]) -> bool:
    """Whether the last row is a total without a label."""
    numbers = [c.values for c in columns if c.type == "number" and not np.isnan(c.values[-1])]
    if not numbers or len(numbers[0]) < 6:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        return all(
            np.count_nonzero(values[:-1] > 0) >= 5
            and values[-1] > np.nanmax(values[:-1])
            and np.isclose(values[-1], np.nansum(values[:-1]), rtol=1e-6, atol=0)
            for values in numbers
        )
