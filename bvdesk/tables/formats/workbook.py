"""Spreadsheets: xlsx, xls and ods."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError, quoted
from bvdesk.tables.formats.cells import Grid, Row, Source, as_text
from bvdesk.tables.formats.damage import refused_if_damaged
from bvdesk.tables.formats.layout import grid_of
from bvdesk.tables.formats.merged import MergedCells, Span, ods_spans
from bvdesk.tables.formats.workbook_size import check_archive
from bvdesk.tables.limits import check_size
from bvdesk.tables.numerals import Markers
from bvdesk.tables.settings import TableChoices, position_of
from bvdesk.tables.wording import listed

_ZIP = b"PK\x03\x04"
_ROWS_OF_A_TABLE = 10  # a shorter sheet may be a cover page


def workbook_grid(content: bytes, choices: TableChoices) -> tuple[Grid, Source]:
    with _explained():
        if content.startswith(_ZIP):
            check_archive(content)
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
    rows = _rows(sheet, choices.decimal or ".", (choices.header_row or 1) - 1)
    merged = MergedCells(_spans(content, sheet))
    grid = grid_of(merged.watching(rows), choices.header_row, Markers(choices.missing))
    merged.settle(grid, fill=choices.merged == "fill")
    return grid, Source({"sheet": sheet.name}, names, [unread] if others else [])


@contextmanager
def _explained() -> Iterator[None]:
    with refused_if_damaged("a workbook"):
        try:
            yield
        except PasswordError:
            raise InputError("The workbook is protected by a password. Save a copy without one.") from None


def _spans(content: bytes, sheet: CalamineSheet) -> Iterator[Span]:
    with _explained():
        ranges = sheet.merged_cell_ranges
        if ranges is None:
            spans = ods_spans(content, sheet.name)
        else:
            spans = [Span(top + 1, bottom + 1, left, right) for (top, left), (bottom, right) in ranges]
    # calamine's rows start at the first column that holds anything.
    margin = sheet.start[1] if sheet.start else 0
    return (Span(top, bottom, left - margin, right - margin) for top, bottom, left, right in spans)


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


def _rows(sheet: CalamineSheet, decimal: str, skipped: int) -> Iterator[Row]:
    with _explained():
        for line, values in enumerate(sheet.iter_rows(), 1):
            if line > skipped:
                yield line, [as_text(value, decimal) for value in values]
