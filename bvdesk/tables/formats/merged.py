"""A sheet's merged cells, which hold their value in the first cell and leave gaps in the others."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import NamedTuple
from xml.parsers.expat import ParserCreate
from zipfile import ZipFile

from bvdesk.cancellation import checkpoint
from bvdesk.errors import quoted
from bvdesk.tables.findings import Finding
from bvdesk.tables.formats.cells import BETWEEN_CELLS, Grid, Row
from bvdesk.tables.wording import counted, listed

_PIECE_BYTES = 200_000


class Span(NamedTuple):
    """One merged cell. Lines count from 1 and columns from 0; both ends are included."""

    first_line: int
    last_line: int
    first_column: int
    last_column: int


class MergedCells:
    """Notes the merged cells' values as the rows go by, and deals with them once the data rows are known.

    Filling any earlier would make a merged title look like a header.
    """

    def __init__(self, spans: Iterable[Span]) -> None:
        self._by_line: dict[int, list[Span]] = defaultdict(list)
        for span in spans:
            self._by_line[span.first_line].append(span)
        self._values: dict[Span, str] = {}

    def watching(self, rows: Iterator[Row]) -> Iterator[Row]:
        for line, cells in rows:
            for span in self._by_line.get(line, ()):
                if 0 <= span.first_column < len(cells) and cells[span.first_column].strip():
                    self._values[span] = cells[span.first_column]
            yield line, cells

    def settle(self, grid: Grid, fill: bool) -> None:
        """Fills the gaps in the grid's data rows, or else warns of them."""
        lines = grid.cells.lines
        gaps = {}
        for at, spans in sorted(self._by_column(grid).items()):
            cells = grid.cells.column(at).split(BETWEEN_CELLS)
            blanks = cells.count("")
            for span in spans:
                checkpoint()
                start, end = bisect_left(lines, span.first_line), bisect_right(lines, span.last_line)
                cells[start:end] = [self._values[span]] * (end - start)
            if fill:
                grid.cells.replace_column(at, cells)
            elif count := blanks - cells.count(""):
                gaps[quoted(grid.names[at].strip() or f"column {at + 1}")] = count
        if gaps:
            sentence = (
                f"Merged cells leave {counted(sum(gaps.values()), 'cell')} of {listed(list(gaps))} empty, "
                'and so missing. To give each the merged value, set merged to "fill".'
            )
            grid.warnings.append(Finding.of(sentence, "Fill merged cells", merged="fill"))

    def _by_column(self, grid: Grid) -> dict[int, list[Span]]:
        by_column: dict[int, list[Span]] = defaultdict(list)
        used = grid.used_columns() if self._values else []
        for span in self._values:
            checkpoint()
            covered = used[bisect_left(used, span.first_column) : bisect_right(used, span.last_column)]
            is_title = span.first_line <= (grid.header_row or 0) or len(covered) == len(used)
            for at in () if is_title else covered:
                by_column[at].append(span)
        return by_column


def ods_spans(content: bytes, sheet: str) -> list[Span]:
    """calamine gives the merged cells of xlsx and xls files only."""
    finder = _OdsSpans(sheet)
    parser = ParserCreate()
    parser.StartElementHandler = finder.on_tag
    with ZipFile(BytesIO(content)) as archive, archive.open("content.xml") as xml:
        while piece := xml.read(_PIECE_BYTES):
            checkpoint()
            parser.Parse(piece)
    return finder.spans


class _OdsSpans:
    """Follows an ods file, which counts out its rows and cells, with repeats."""

    def __init__(self, sheet: str) -> None:
        self.spans: list[Span] = []
        self._sheet = sheet
        self._is_wanted = False
        self._line = self._repeats = self._column = 0

    def on_tag(self, tag: str, attributes: dict[str, str]) -> None:
        def number(name: str) -> int:
            return int(attributes.get(f"table:number-{name}", 1))

        if tag == "table:table":
            self._is_wanted, self._line, self._repeats = attributes.get("table:name") == self._sheet, 1, 0
        elif tag == "table:table-row":
            self._line, self._repeats, self._column = self._line + self._repeats, number("rows-repeated"), 0
        elif self._is_wanted and tag in ("table:table-cell", "table:covered-table-cell"):
            down, across = number("rows-spanned") - 1, number("columns-spanned") - 1
            if (down or across) and "office:value-type" in attributes:
                lines = range(self._line, self._line + self._repeats)
                self.spans += [Span(line, line + down, self._column, self._column + across) for line in lines]
            self._column += number("columns-repeated")
