"""A sheet's merged cells, which hold their value in the first cell and leave gaps in the others."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator

from bvdesk.cancellation import checkpoint
from bvdesk.findings import Finding
from bvdesk.tables.formats.workbook.sheet_marks import Span
from bvdesk.tables.formats.workbook.sheet_values import SheetValues
from bvdesk.tables.grid.cells import BETWEEN_CELLS, Grid, Row
from bvdesk.tables.wording import counted, listed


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

    def settle(self, grid: Grid, values: SheetValues, fill: bool) -> None:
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
                values.fill(at, spans)
            elif count := blanks - cells.count(""):
                gaps[at] = count
        if gaps:
            names = listed(grid.shown_names(gaps))
            sentence = (
                f"Merged cells leave {counted(sum(gaps.values()), 'cell')} of {names} "
                'empty, and so missing. To give each the merged value, set merged to "fill".'
            )
            columns = tuple(grid.names[at] for at in gaps)
            grid.findings.append(
                Finding("merged_cells", sentence, columns, {"merged": "fill"}, "Fill merged cells")
            )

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
