"""Finds the rows at a table's end that summarise it: by their label, and by their numbers."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from math import isfinite

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.errors import folded
from bvdesk.learning_set import Array
from bvdesk.tables.grid.cells import BETWEEN_CELLS, Cells, Row, split_in_batches
from bvdesk.tables.typing.numerals import Markers, decimal_votes, is_number, read_number

_TOTAL = r"((grand|sub) ?)?(totals?|totaal|totale|sum|summe|gesamt):?|totals? .*|.* totals?"
# For each label, the values that it may stand for. A row of totals often averages its rates.
_STATISTICS: dict[str, Callable[[Array], list[float]]] = {
    _TOTAL: lambda values: [values.sum(), values.mean()],
    "(mean|average|avg):?": lambda values: [values.mean()],
    "median:?": lambda values: [np.median(values)],
    "min:?": lambda values: [values.min()],
    "max:?": lambda values: [values.max()],
    "count:?": lambda values: [len(values)],
    "(std|sd):?": lambda values: [values.std(), values.std(ddof=min(1, len(values) - 1))],
}
SUMMARY_LABEL = re.compile("|".join(_STATISTICS))
_COLUMNS_JUDGED = 6
_ROUNDING_OF_PARTS = 1e-3  # relative: a summary may come from values with more digits than are shown


def summaries_at_end(last: Sequence[Row], earlier: Cells, markers: Markers) -> int:
    """How many of the `last` rows are summaries. `earlier` holds the rows above them."""
    rows = [cells for _line, cells in last]
    labels: list[str] = []
    while len(labels) < len(rows) and (label := _label(rows[: len(rows) - len(labels)], earlier)):
        labels.insert(0, label)
    # Labelled rows below a proven summary are summaries too, however they were computed.
    for start, label in enumerate(labels, len(rows) - len(labels)):
        if _holds_summary(label, rows[start], rows[:start], earlier, markers):
            return len(rows) - start
    return 0


def _label(rows: Sequence[Sequence[str]], earlier: Cells) -> str:
    """The last row's. A word such as "average" may be a category, but then other rows have it too."""
    *before, row = rows
    for at, cell in enumerate(row):
        if SUMMARY_LABEL.fullmatch(folded(cell)) and cell not in _column(at, before, earlier):
            return folded(cell)
    return ""


def _holds_summary(
    label: str, row: Sequence[str], before: Sequence[Sequence[str]], earlier: Cells, markers: Markers
) -> bool:
    statistic = next(each for words, each in _STATISTICS.items() if re.fullmatch(words, label))
    numeric = list(islice((at for at, cell in enumerate(row) if is_number(cell)), _COLUMNS_JUDGED))
    is_total = re.fullmatch(_TOTAL, label) is not None
    if not numeric:
        return is_total and sum(bool(cell.strip()) for cell in row) == 1
    agree = (_agrees(row[at], _column(at, before, earlier), statistic, markers) for at in numeric)
    return any(agree) if is_total else sum(agree) > len(numeric) / 2


def _column(at: int, before: Sequence[Sequence[str]], earlier: Cells) -> Iterator[str]:
    for cells in split_in_batches(earlier.column(at), BETWEEN_CELLS):
        yield from cells
    yield from (row[at] for row in before)


def _agrees(
    cell: str, above: Iterator[str], statistic: Callable[[Array], list[float]], markers: Markers
) -> bool:
    """Whether the cell is the statistic of those above it, to the digits that it shows."""
    cells = [each for each in above if each not in markers]
    votes = decimal_votes([cell, *cells[:200]])
    marks = ",." if votes[","] > votes["."] else "."  # a workbook's own numbers show a point in any case
    return any(_agrees_by(mark, cell, cells, statistic) for mark in marks)


def _agrees_by(mark: str, cell: str, cells: Sequence[str], statistic: Callable[[Array], list[float]]) -> bool:
    values = np.array([_value(each, mark) for each in cells])
    values, shown = values[np.isfinite(values)], _value(cell, mark)
    if not len(values) or not isfinite(shown):
        return False
    decimals = sum(map(str.isdigit, cell.partition(mark)[2])) + 2 * ("%" in cell)
    with np.errstate(all="ignore"):
        close = np.isclose(statistic(values), shown, rtol=_ROUNDING_OF_PARTS, atol=0.5 * 0.1**decimals)
    return bool(close.any())


def _value(cell: str, mark: str) -> float:
    checkpoint()
    if cell.replace(mark, "", 1).isdecimal():  # far quicker, for the usual cell
        return float(cell.replace(mark, "."))
    number = read_number(cell, mark)
    return number[0] if number else np.nan
