"""Measures a zipped workbook before it is loaded.

The loader sets memory aside for the whole rectangle around a sheet's cells. Two cells far apart, in a
file of a few kilobytes, would end the process.
"""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import IO
from zipfile import ZipFile

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError
from bvdesk.tables.limits import MAX_UNPACKED_BYTES, check_size

_FILLED_XLSX_CELL = re.compile(rb"""[<:]c\s(?:[^<>]*?\s)?r=["']([A-Za-z]{1,7})(\d{1,12})["'][^<>]*+(?<!/)>""")
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[\s/>])([^<>]*+)>")
_REPEATED = re.compile(rb"""-repeated=["'](\d{1,18})""")
_PIECE_BYTES = 1_000_000


def check_archive(content: bytes) -> None:
    with ZipFile(BytesIO(content)) as archive:
        parts = archive.infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"The workbook unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e6:,.0f} MB. "
                "Save the sheet as CSV."
            )
        for part in parts:
            is_ods = part.filename == "content.xml"
            if part.filename.lower().endswith("workbook.bin"):
                raise InputError("Binary workbooks (xlsb) are not read. Save it as xlsx or CSV.")
            if is_ods or "sheet" in part.filename.lower():
                with archive.open(part) as xml:
                    (_check_ods if is_ods else _check_xlsx)(xml)


def _pieces(xml: IO[bytes]) -> Iterator[bytes]:
    """Cut between tags."""
    rest = b""
    while piece := xml.read(_PIECE_BYTES):
        checkpoint()
        whole, bracket, after = (rest + piece).rpartition(b">")
        rest = after[-_PIECE_BYTES:]
        yield whole + bracket


def _check_xlsx(xml: IO[bytes]) -> None:
    rows = columns = 0
    for piece in _pieces(xml):
        if found := _FILLED_XLSX_CELL.findall(piece):
            letters, numbers = zip(*found, strict=True)
            rows = max(rows, *map(int, set(numbers)))
            columns = max(columns, *map(_column_number, set(letters)))
            check_size(rows, columns, "A sheet")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _check_ods(xml: IO[bytes]) -> None:
    """An ods file counts out its rows and cells, with repeats. All its sheets are loaded together."""
    row = column = filled_rows = filled_columns = earlier_cells = 0
    for piece in _pieces(xml):
        for tag, attributes in _ODS_TAG.findall(piece):
            repeated = _REPEATED.search(attributes)
            count = int(repeated[1]) if repeated else 1
            if tag == b"table":
                earlier_cells += filled_rows * filled_columns
                row = filled_rows = filled_columns = 0
            elif tag == b"table-row":
                row, column = row + count, 0
            else:
                column += count
                if b"value" in attributes or b"formula" in attributes:
                    filled_rows, filled_columns = row, max(filled_columns, column)
                    check_size(filled_rows + earlier_cells // filled_columns, filled_columns, "The workbook")
