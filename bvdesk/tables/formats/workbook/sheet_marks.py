"""What an xlsx or ods file says of its sheets that calamine does not pass on, read from the XML itself."""

import re
from array import array
from bisect import bisect_left
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from io import BytesIO
from posixpath import basename
from typing import NamedTuple
from xml.parsers.expat import ParserCreate, XMLParserType
from zipfile import ZipFile

from bvdesk.cancellation import checkpoint
from bvdesk.tables.formats.workbook.size import Extent, check_unpacked_size
from bvdesk.tables.limits import MAX_COLUMNS

_PIECE_BYTES = 200_000
_YES = ("1", "true")
_DAY_ZERO = datetime(1899, 12, 30)  # but Excel, which takes 1900 for a leap year, starts a day later
_SUBTOTAL = re.compile(r"SUBTOTAL\([^()]*\)")


class Span(NamedTuple):
    """One merged cell. Lines count from 1 and columns from 0; both ends are included."""

    first_line: int
    last_line: int
    first_column: int
    last_column: int


@dataclass
class SheetMarks:
    """Of one sheet. Lines count from 1 and columns from 0."""

    day_zero: datetime = _DAY_ZERO + timedelta(days=1)  # from which its first two months count
    hidden_lines: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)
    subtotal_lines: set[int] = field(default_factory=set)
    uncalculated: dict[int, "array[int]"] = field(default_factory=dict)  # each column's lines
    spans: list[Span] = field(default_factory=list)  # only of an ods file; calamine gives the others'
    # The formatted cells that are below zero, of which calamine gives only the time of day.
    negative_places: "array[int]" = field(default_factory=lambda: array("q"))
    negative_values: "array[float]" = field(default_factory=lambda: array("d"))

    def note_negative(self, line: int, column: int, value: float) -> None:
        self.negative_places.append(line * MAX_COLUMNS + column)
        self.negative_values.append(value)

    def negative_at(self, line: int, column: int) -> float | None:
        at = bisect_left(self.negative_places, place := line * MAX_COLUMNS + column)
        return self.negative_values[at] if place in self.negative_places[at : at + 1] else None


def marks_by_sheet(content: bytes) -> dict[str, SheetMarks]:
    """Also refuses a workbook that is too large to load."""
    with ZipFile(BytesIO(content)) as archive:
        check_unpacked_size(archive)
        if "content.xml" in archive.namelist():
            scan = _OdsScan()
            _parse(archive, "content.xml", scan.parser)
            return scan.marks
        return _xlsx_marks(archive)


def _parse(archive: ZipFile, part: str, parser: XMLParserType) -> None:
    with archive.open(part) as xml:
        while piece := xml.read(_PIECE_BYTES):
            checkpoint()
            parser.Parse(piece)


def _xlsx_marks(archive: ZipFile) -> dict[str, SheetMarks]:
    parts = {name.lower(): name for name in archive.namelist()}
    sheets: dict[str, str] = {}  # their names, by the id of their relation
    files: dict[str, str] = {}
    settings: dict[str, str] = {}

    def on_tag(tag: str, attributes: dict[str, str]) -> None:
        tag, named = tag.rpartition(":")[2], {key.rpartition(":")[2]: one for key, one in attributes.items()}
        if tag == "sheet":
            sheets[named["id"]] = named["name"]
        elif tag == "Relationship":
            files[named["Id"]] = (
                named["Target"].lower().replace("\\", "/").removeprefix("/").removeprefix("xl/")
            )
        elif tag in ("workbookPr", "calcPr"):
            settings.update(named)

    for name, part in parts.items():
        if basename(name) in ("workbook.xml", "workbook.xml.rels"):
            parser = ParserCreate()
            parser.StartElementHandler = on_tag
            _parse(archive, part, parser)
    marks = {}
    for relation, name in sheets.items():
        scan = _XlsxScan(awaits_calculation=settings.get("fullCalcOnLoad") in _YES)
        for lowered, part in parts.items():
            if f"/{lowered}".endswith(f"/{files.get(relation)}"):
                _parse(archive, part, scan.parser)
        marks[name] = scan.finished()
        if settings.get("date1904") in _YES:
            marks[name].day_zero = datetime(1904, 1, 1)
    return marks


class _XlsxScan:
    """Follows one sheet. Only the few cells that may need it have their text listened to."""

    def __init__(self, awaits_calculation: bool) -> None:
        self.parser = ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._on_tag
        self._marks, self._extent = SheetMarks(), Extent("A sheet")
        # Scripts write 0 for a formula's value, and ask for the workbook to be calculated when it is opened.
        self._placeholders = ("", "0") if awaits_calculation else ("",)
        self._calculated_columns: set[int] = set()
        self._line, self._column = 0, -1
        self._cell: dict[str, str] = {}
        self._texts: dict[str, list[str]] = {}  # of the cell's formula and value

    def finished(self) -> SheetMarks:
        self._end_cell()
        for column in self._calculated_columns:  # the script gave its results, and so 0 is one
            self._marks.uncalculated.pop(column, None)
        return self._marks

    def _on_tag(self, tag: str, attributes: dict[str, str]) -> None:
        if ":" in tag:
            tag = tag.rpartition(":")[2]
        if tag == "c":
            if self._texts:
                self._end_cell()
            self._cell, address = attributes, attributes.get("r", "")
            letters = address.rstrip("0123456789")
            if letters:
                self._line, self._column = int(address[len(letters) :]), _column_number(letters) - 1
            else:
                self._column += 1
        elif tag in ("v", "f", "is") and self._line:
            self._extent.include(self._line, self._column + 1)
            if tag == "f" or self._texts or self._cell.get("s", "0") != "0":
                self.parser.CharacterDataHandler = self._texts.setdefault(tag, []).append
        elif tag == "row":
            self._end_cell()
            self._line, self._column = int(attributes.get("r", self._line + 1)), -1
            if attributes.get("hidden") in _YES:
                self._marks.hidden_lines.append(range(self._line, self._line + 1))
        elif tag == "col" and attributes.get("hidden") in _YES:
            self._marks.hidden_columns.append(range(int(attributes["min"]) - 1, int(attributes["max"])))
        elif self._texts:
            self._end_cell()

    def _end_cell(self) -> None:
        if not self._texts:
            return
        self.parser.CharacterDataHandler = None
        value, is_number = "".join(self._texts.get("v", ())).strip(), self._cell.get("t", "n") == "n"
        if is_number and value.startswith("-"):
            self._marks.note_negative(self._line, self._column, float(value))
        if "f" in self._texts:
            if _SUBTOTAL.fullmatch("".join(self._texts["f"]).strip()):
                self._marks.subtotal_lines.add(self._line)
            if is_number and value in self._placeholders:
                self._marks.uncalculated.setdefault(self._column, array("q")).append(self._line)
            else:
                self._calculated_columns.add(self._column)
        self._texts = {}


@lru_cache(maxsize=16_384)
def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters.upper()[:8])))


class _OdsScan:
    """Follows an ods file, which counts out its rows and cells, with repeats."""

    def __init__(self) -> None:
        self.parser = ParserCreate()
        self.parser.StartElementHandler = self._on_tag
        self.marks: dict[str, SheetMarks] = {}
        self._sheet, self._extent = SheetMarks(), Extent("The workbook")
        self._lines, self._column = range(1), 0

    def _on_tag(self, tag: str, attributes: dict[str, str]) -> None:
        def number(name: str) -> int:
            return int(attributes.get(f"table:number-{name}", 1))

        is_hidden = attributes.get("table:visibility") in ("collapse", "filter")
        if tag == "table:table":
            self._sheet = self.marks[attributes.get("table:name", "")] = SheetMarks(_DAY_ZERO)
            self._lines, self._column = range(1), 0
            self._extent.start_another_sheet()
        elif tag == "table:table-column":
            first, self._column = self._column, self._column + number("columns-repeated")
            self._sheet.hidden_columns += [range(first, self._column)] * is_hidden
        elif tag == "table:table-row":
            self._lines, self._column = range(self._lines.stop, self._lines.stop + number("rows-repeated")), 0
            self._sheet.hidden_lines += [self._lines] * is_hidden
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            first, self._column = self._column, self._column + number("columns-repeated")
            if any("value" in name or "formula" in name for name in attributes):
                self._extent.include(self._lines.stop - 1, self._column)
                down, across = number("rows-spanned") - 1, number("columns-spanned") - 1
                if down or across:
                    self._sheet.spans += [Span(at, at + down, first, first + across) for at in self._lines]
                if _SUBTOTAL.fullmatch(attributes.get("table:formula", "").partition("=")[2]):
                    self._sheet.subtotal_lines.update(self._lines)
