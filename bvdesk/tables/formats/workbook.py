"""Spreadsheets: xlsx, xls and ods."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from io import BytesIO

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError, quoted
from bvdesk.tables.formats.cells import BETWEEN_CELLS, Row, Source
from bvdesk.tables.formats.workbook_size import check_archive
from bvdesk.tables.limits import check_size
from bvdesk.tables.settings import TableChoices, position_of
from bvdesk.tables.wording import listed

_ZIP = b"PK\x03\x04"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_ROWS_OF_A_TABLE = 10  # a shorter sheet may be a cover page


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _COMPOUND_FILE))


def workbook_source(content: bytes, choices: TableChoices) -> Source:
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
    return Source(rows, {"sheet": sheet.name}, names, [unread] if others else [])


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except PasswordError:
        raise InputError("The workbook is protected by a password. Save a copy without one.") from None
    except BaseException as error:
        # A panic in the Rust library is no Exception, and its class cannot be imported.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"The file is damaged, or is not a workbook ({quoted(error, 100)}). Save it again as xlsx or CSV."
        ) from None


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
                yield line, [_as_text(value, decimal) for value in values]


def _as_text(value: object, decimal: str) -> str:
    """Cells go the way of a text file's, so that one set of rules serves both. No digit is lost."""
    if isinstance(value, timedelta):
        value = value / timedelta(days=1)
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal)
    return str(value).replace(BETWEEN_CELLS, "")
