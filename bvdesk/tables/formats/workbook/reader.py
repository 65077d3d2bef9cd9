"""Reads one sheet of a workbook into a grid, through calamine."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError, quoted
from bvdesk.findings import Finding
from bvdesk.learning_set import Array
from bvdesk.tables.formats.damage import refused_if_damaged
from bvdesk.tables.formats.workbook.merged import MergedCells
from bvdesk.tables.formats.workbook.sheet_marks import SheetMarks, Span, marks_by_sheet
from bvdesk.tables.formats.workbook.sheet_values import SheetValues
from bvdesk.tables.grid.cells import Declared, Grid, Source
from bvdesk.tables.layout.data_rows import grid_of
from bvdesk.tables.limits import check_size
from bvdesk.tables.settings import TableChoices, position_of
from bvdesk.tables.wording import counted, lines_named, listed

_ZIP = b"PK\x03\x04"
_ROWS_OF_A_TABLE = 10  # a shorter sheet may be a cover page


def workbook_grid(content: bytes, choices: TableChoices) -> tuple[Grid, Source]:
    with _explained():
        marks = marks_by_sheet(content) if content.startswith(_ZIP) else {}
        workbook = CalamineWorkbook.from_filelike(BytesIO(content))
        sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = tuple(sheet.name for sheet in sheets)
        if choices.sheet is None:
            visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
            sheet, others = _likeliest_sheet(workbook, visible)
        else:
            name = names[position_of(choices.sheet, names, "sheet", "sheet")]
            sheet, others = workbook.get_sheet_by_name(name), []
    if not sheet.height:
        raise InputError(f"{quoted(sheet.name)} is empty. Choose another sheet.", ("sheet",))
    check_size(sheet.height, sheet.width)
    unread = f"The sheet {quoted(sheet.name)} is read; set sheet to read {listed(others)} instead."
    grid = _sheet_grid(sheet, marks.get(sheet.name, SheetMarks()), choices)
    return grid, Source({"sheet": sheet.name}, names, [unread] if others else [])


@contextmanager
def _explained() -> Iterator[None]:
    with refused_if_damaged("a workbook"):
        try:
            yield
        except PasswordError:
            raise InputError("The workbook is protected by a password. Save a copy without one.") from None


def _likeliest_sheet(workbook: CalamineWorkbook, names: list[str]) -> tuple[CalamineSheet, list[str]]:
    """The first that is large enough for a table, else the largest; and the others that hold anything."""
    best, best_size, filled = None, (0, 0), []
    for name in names:
        checkpoint()
        sheet = workbook.get_sheet_by_name(name)
        size = (min(sheet.width, 2), min(sheet.height, _ROWS_OF_A_TABLE))
        if sheet.height:
            filled.append(name)
        if size > best_size:
            best, best_size = sheet, size
    if best is None:
        raise InputError("The workbook has no visible sheet with anything in it.")
    return best, [quoted(name) for name in filled if name != best.name]


def _sheet_grid(sheet: CalamineSheet, marks: SheetMarks, choices: TableChoices) -> Grid:
    margin = sheet.start[1] if sheet.start else 0
    values, merged = SheetValues(marks, margin, sheet.width), MergedCells(_spans(sheet, marks, margin))
    # In nearly every row, such a formula is a running total or a counter.
    subtotals = marks.subtotal_lines if len(marks.subtotal_lines) < 0.75 * (sheet.height - 1) else set()
    first = choices.header_row or 1
    rows = (row for row in values.rows(_cells(sheet)) if row[0] >= first and row[0] not in subtotals)
    grid = grid_of(merged.watching(rows), choices)
    if skipped := sorted(line for line in subtotals if line >= first):
        grid.remarks.append(f"Skipped {lines_named(skipped)}, for holding a SUBTOTAL formula.")
    merged.settle(grid, values, fill=choices.merged == "fill")
    _settle_hidden(grid, marks, margin, skip=choices.hidden == "skip")
    values.put_into(grid)
    _report_uncalculated(grid, marks, margin)
    return grid


def _cells(sheet: CalamineSheet) -> Iterator[Sequence[object]]:
    with _explained():
        yield from sheet.iter_rows()


def _spans(sheet: CalamineSheet, marks: SheetMarks, margin: int) -> list[Span]:
    with _explained():
        ranges = sheet.merged_cell_ranges or ()
    spans = [*marks.spans, *((top + 1, bottom + 1, left, right) for (top, left), (bottom, right) in ranges)]
    return [Span(top, bottom, left - margin, right - margin) for top, bottom, left, right in spans]


def _settle_hidden(grid: Grid, marks: SheetMarks, margin: int, skip: bool) -> None:
    """Leaves out the hidden rows and columns of the data, or else warns of them."""
    rows, used = _within(np.array(grid.cells.lines), marks.hidden_lines), np.array(grid.used_columns(), int)
    columns = used[_within(used + margin, marks.hidden_columns)].tolist()
    parts = [counted(int(rows.sum()), "hidden or filtered row")] if rows.any() else []
    if columns:
        parts.append(f"{counted(len(columns), 'hidden column')} ({listed(grid.shown_names(columns), 4)})")
    if parts and skip:
        if rows.all():
            raise InputError("leaves no row: the sheet hides them all.", ("hidden",))
        grid.cells.keep(~rows)
        grid.left_out.update(columns)
        grid.remarks.append(f"Left out: {listed(parts)}.")
    elif parts:
        sentence = (
            f"The whole sheet is read, with its {listed(parts)}. "
            'To read only what is visible, set hidden to "skip".'
        )
        names = tuple(grid.names[at] for at in columns)
        grid.findings.append(
            Finding("hidden_cells", sentence, names, {"hidden": "skip"}, "Use only what is visible")
        )


def _within(places: Array, ranges: Sequence[range]) -> Array:
    starts, stops = np.sort([one.start for one in ranges]), np.sort([one.stop for one in ranges])
    return np.asarray(np.searchsorted(starts, places, "right") > np.searchsorted(stops, places, "right"))


def _report_uncalculated(grid: Grid, marks: SheetMarks, margin: int) -> None:
    lines = np.array(grid.cells.lines)
    counts = {
        at: count
        for at in grid.used_columns()
        if (count := int(np.isin(marks.uncalculated.get(at + margin, ()), lines).sum()))
    }
    if counts:
        formulas, names = counted(sum(counts.values()), "formula"), listed(grid.shown_names(counts), 4)
        sentence = (
            f"Counted as missing: {formulas} in {names} that nothing has calculated. "
            "Open the workbook in a spreadsheet program, recalculate it (in LibreOffice with Ctrl+Shift+F9) "
            "and save it."
        )
        grid.findings.append(Finding("uncalculated", sentence, tuple(grid.names[at] for at in counts)))
        for at in counts:
            grid.declared[at] = replace(grid.declared.get(at, Declared()), remark=sentence)
