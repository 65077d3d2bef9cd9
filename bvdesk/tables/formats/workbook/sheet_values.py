"""The values that a sheet's cells store, kept aside while its layout is judged from how the cells look."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time, timedelta
from itertools import islice

import numpy as np

from bvdesk.tables.formats.workbook.sheet_marks import SheetMarks, Span
from bvdesk.tables.grid.cells import BETWEEN_CELLS, Grid, Row, as_text
from bvdesk.tables.grid.stored_values import SECONDS_A_DAY, Kind, Stored, days_of, spelled
from bvdesk.tables.limits import batch_rows

# How an ods file stores a time. calamine leaves it so unless it is a time of day.
_ISO_DURATION = re.compile(r"(-?)P(?:(\d{1,6})D)?T(?:(\d{1,8})H)?(?:(\d{1,8})M)?(\d{1,8}(?:\.\d+)?)S")
_LONGEST_TIME = 60  # days. A column whose dates all come sooner after day zero holds times.
_MILLISECONDS_A_DAY = 1000 * SECONDS_A_DAY
_EXCEL_DAY_ZERO = datetime(1899, 12, 31)


class SheetValues:
    """Notes what each cell stores as the rows go by."""

    def __init__(self, marks: SheetMarks, margin: int, width: int) -> None:
        """calamine's rows start at the first column that holds anything: `margin` columns are left of it."""
        self._marks, self._margin = marks, margin
        self._parts: list[list[Stored]] = [[] for _ in range(width)]

    def rows(self, rows: Iterator[Sequence[object]]) -> Iterator[Row]:
        line = 1
        while batch := list(islice(rows, batch_rows(len(self._parts)))):
            columns = [self._noted(at, line, cells) for at, cells in enumerate(zip(*batch, strict=True))]
            yield from enumerate(map(list, zip(*columns, strict=True)), line)
            line += len(batch)

    def fill(self, at: int, spans: Iterable[Span]) -> None:
        """Gives the cells of this column that merged cells cover the value of their first."""
        column = self._column(at)
        for span in spans:
            source, covered = self._column(span.first_column), slice(span.first_line - 1, span.last_line)
            column.kinds[covered] = source.kinds[covered.start]
            column.values[covered] = source.values[covered.start]

    def put_into(self, grid: Grid) -> None:
        """Takes the place of the text that stood for the values."""
        rows = np.array(grid.cells.lines) - 1
        for at in range(min(len(self._parts), len(grid.names))):
            stored = self._column(at).take(rows)
            if stored.kinds.any():
                texts = np.array(grid.cells.column(at).split(BETWEEN_CELLS), object)
                texts[stored.kinds != Kind.TEXT] = ""
                grid.cells.replace_column(at, texts.tolist())
                grid.stored[at] = _with_times_settled(stored, days_of(self._marks.day_zero))

    def _column(self, at: int) -> Stored:
        """With an entry for every line of the sheet."""
        if len(self._parts[at]) > 1:
            self._parts[at] = [Stored.joined(self._parts[at])]
        return self._parts[at][0]

    def _noted(self, at: int, first_line: int, cells: Sequence[object]) -> Iterable[str]:
        column = at + self._margin
        if not set(map(type, cells)) <= {float}:
            cells = [self._restored(cell, line, column) for line, cell in enumerate(cells, first_line)]
        if lines := self._marks.uncalculated.get(column):
            blank = np.isin(np.arange(len(cells)) + first_line, np.frombuffer(lines, np.int64), kind="table")
            cells = ["" if is_blank else cell for cell, is_blank in zip(cells, blank.tolist(), strict=True)]
        self._parts[at].append(stored := Stored.of_cells(cells))
        looks = zip(cells, stored.kinds.tolist(), stored.values.tolist(), strict=True)
        return [spelled(kind, value) if kind else as_text(cell) for cell, kind, value in looks]

    def _restored(self, cell: object, line: int, column: int) -> object:
        if isinstance(cell, str) and cell.endswith("S") and (parts := _ISO_DURATION.fullmatch(cell)):
            whole_days, hours, minutes, seconds = map(float, parts.groups("0")[1:])
            return timedelta(whole_days, seconds, hours=hours, minutes=minutes) * (-1 if parts[1] else 1)
        if isinstance(cell, time) and (days := self._marks.negative_at(line, column)) is not None:
            day_zero = self._marks.day_zero
            day_zero -= timedelta(days=day_zero == _EXCEL_DAY_ZERO)  # as programs that write such dates count
            if days <= (datetime.min - day_zero).days:
                return days
            since = timedelta(milliseconds=round(days * _MILLISECONDS_A_DAY))
            return since if days > -_LONGEST_TIME else day_zero + since
        return cell


def _with_times_settled(stored: Stored, day_zero: float) -> Stored:
    """A workbook stores dates and times alike, as days from its day zero. The column tells which is meant."""
    kinds, values = stored.kinds, stored.values
    is_date = kinds == Kind.DATE
    if (np.abs(values[is_date] - day_zero) < _LONGEST_TIME).all():
        milliseconds = np.round((values[is_date] - day_zero) * _MILLISECONDS_A_DAY)
        kinds[is_date], values[is_date] = Kind.TIME, milliseconds / _MILLISECONDS_A_DAY
        return stored
    is_zero = np.where(is_date, values == day_zero, (kinds == Kind.TIME) & (values == 0))
    if np.count_nonzero(is_date) >= np.count_nonzero((kinds == Kind.TIME) & ~is_zero):
        kinds[is_zero], values[is_zero] = Kind.TEXT, np.nan  # what a formula makes of an empty cell
    return stored
