"""Measures a zipped workbook before it is loaded.

The loader sets memory aside for the whole rectangle around a sheet's cells. Two cells far apart, in a
file of a few kilobytes, would end the process.
"""

from functools import lru_cache
from io import BytesIO
from typing import IO
from xml.parsers.expat import ParserCreate
from zipfile import ZipFile

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError
from bvdesk.tables.limits import MAX_UNPACKED_BYTES, check_size

_PIECE_BYTES = 200_000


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
            if is_ods or ("sheet" in part.filename.lower() and part.filename.lower().endswith(".xml")):
                with archive.open(part) as xml:
                    _measure(xml, _OdsExtent() if is_ods else _XlsxExtent())


class _XlsxExtent:
    """Follows one sheet, whose cells each give their address. Only those with content count."""

    def __init__(self) -> None:
        self._address = ""
        self._rows = self._columns = 0

    def on_tag(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "c" or tag.endswith(":c"):
            self._address = attributes.get("r", "")
        elif self._address and tag.rpartition(":")[2] in ("v", "is", "f"):
            letters = self._address.rstrip("0123456789")
            row, column = int(self._address[len(letters) :]), _column_number(letters)
            if row > self._rows or column > self._columns:
                self._rows, self._columns = max(self._rows, row), max(self._columns, column)
                check_size(self._rows, self._columns, "A sheet")


@lru_cache(maxsize=16_384)
def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters.upper()[:8])))


class _OdsExtent:
    """Follows an ods file, which counts out its rows and cells, with repeats. Its sheets load together."""

    def __init__(self) -> None:
        self._row = self._column = self._rows = self._columns = self._earlier_cells = 0

    def on_tag(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self._earlier_cells += self._rows * self._columns
            self._row = self._rows = self._columns = 0
        elif tag == "table:table-row":
            self._row, self._column = self._row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            self._column += int(attributes.get("table:number-columns-repeated", 1))
            if any("value" in name or "formula" in name for name in attributes):
                self._rows, self._columns = self._row, max(self._columns, self._column)
                check_size(self._rows + self._earlier_cells // self._columns, self._columns, "The workbook")


def _measure(xml: IO[bytes], extent: _XlsxExtent | _OdsExtent) -> None:
    parser = ParserCreate()
    parser.StartElementHandler = extent.on_tag
    while piece := xml.read(_PIECE_BYTES):
        checkpoint()
        parser.Parse(piece)
