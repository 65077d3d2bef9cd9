"""Builds a grid from columns that a format stores with their types: Parquet, SPSS, Stata, JSON, LIBSVM."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

from bvdesk.errors import InputError, quoted
from bvdesk.tables.grid.cells import BETWEEN_CELLS, Cells, Declared, Grid, as_text
from bvdesk.tables.grid.stored_values import Stored
from bvdesk.tables.limits import check_size
from bvdesk.tables.typing.dates import is_date
from bvdesk.tables.wording import listed


@dataclass(frozen=True, eq=False)
class StoredColumn:
    """One column. With neither values nor text, it holds lists or the like, and is left out."""

    name: str
    stored: Stored | None = None
    text: str | None = None  # the cells that store no value, joined by `BETWEEN_CELLS`
    declared: Declared = field(default_factory=Declared)


def column_of_cells(name: str, cells: Sequence[object]) -> StoredColumn:
    """From Python's values, of any mixture of types. Its strings may yet prove to be numbers."""
    if set(map(type, cells)) & {list, dict, bytes}:
        return StoredColumn(name)
    stored = Stored.of_cells(cells)
    texts = [""] * len(cells)
    for at in compress(range(len(cells)), (stored.kinds == 0).tolist()):
        texts[at] = as_text(cells[at])
    return StoredColumn(name, stored if stored.kinds.any() else None, BETWEEN_CELLS.join(texts))


def column_of_strings(name: str, text: str, value_labels: Mapping[str, str] | None = None) -> StoredColumn:
    """For a format that has a type for numbers: its strings are text or dates."""
    has_dates = is_date(text.lstrip(BETWEEN_CELLS)[:50].split(BETWEEN_CELLS)[0])
    return StoredColumn(
        name, None, text, Declared(None if has_dates else "text", value_labels=value_labels or {})
    )


def with_declared(column: StoredColumn, **changes: Any) -> StoredColumn:
    return replace(column, declared=replace(column.declared, **changes))


def stored_grid(columns: Sequence[StoredColumn], rows: int) -> Grid:
    if not columns:
        raise InputError("The table has no columns.")
    check_size(rows + 1, len(columns))
    cells, blank = Cells(len(columns)), BETWEEN_CELLS * (rows - 1)
    cells.add_joined([column.text or blank for column in columns], rows, 1)
    grid = Grid([column.name for column in columns], cells, None, [], is_written=False)
    for at, column in enumerate(columns):
        grid.declared[at] = column.declared
        if column.stored is not None:
            grid.stored[at] = column.stored
        elif column.text is None:
            grid.left_out.add(at)
    if grid.left_out:
        compound = listed([quoted(grid.names[at]) for at in sorted(grid.left_out)])
        grid.remarks.append(f"Left out, for holding lists, records or bytes in a cell: {compound}.")
    return grid
