"""Measures a zipped workbook before it is loaded.

The loader sets memory aside for the whole rectangle around a sheet's cells. Two cells far apart, in a
file of a few kilobytes, would end the process.
"""

from zipfile import ZipFile

from bvdesk.errors import InputError
from bvdesk.tables.limits import MAX_UNPACKED_BYTES, check_size


def check_unpacked_size(archive: ZipFile) -> None:
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"The workbook unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e6:,.0f} MB. "
            "Save the sheet as CSV."
        )


class Extent:
    """The rectangle around the cells that have content, which is held to the limits as it grows."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._rows = self._columns = self._earlier_cells = 0

    def include(self, row: int, column: int) -> None:
        """Both count from 1."""
        if row > self._rows or column > self._columns:
            self._rows, self._columns = max(self._rows, row), max(self._columns, column, 1)
            check_size(self._rows + self._earlier_cells // self._columns, self._columns, self._what)

    def start_another_sheet(self) -> None:
        """For a format whose sheets load together."""
        self._earlier_cells += self._rows * self._columns
        self._rows = self._columns = 0
