"""Builds a grid from values that a format stores with their types: Parquet, SPSS, Stata, JSON, LIBSVM."""

from collections.abc import Iterable, Sequence
from types import NoneType

from bvdesk.errors import InputError, quoted
from bvdesk.tables.dates import is_date
from bvdesk.tables.formats.cells import BETWEEN_CELLS, Cells, Declared, Grid, as_text
from bvdesk.tables.limits import check_size
from bvdesk.tables.wording import listed

Batch = Sequence[Sequence[object]]  # for each column, its values in some rows
_NUMBERS = {int, float}
_COMPOUND = {list, dict}


def stored_grid(names: Sequence[str], batches: Iterable[Batch], strings_are_text: bool = True) -> Grid:
    """A column of strings is text or dates, unless `strings_are_text` is false: then it may be numbers."""
    if not names:
        raise InputError("The table has no columns.")
    check_size(1, len(names))
    cells = Cells(len(names))
    kinds: list[set[type]] = [set() for _ in names]
    for batch in batches:
        texts = []
        for seen, values in zip(kinds, batch, strict=True):
            seen.update(map(type, values))
            texts.append([""] * len(values) if seen & _COMPOUND else list(map(as_text, values)))
        cells.add_columns(texts)
    grid = Grid(list(names), cells, None, [], is_written=False)
    for at, seen in enumerate(kinds):
        if seen & _COMPOUND:
            grid.left_out.add(at)
        elif seen - {NoneType} <= _NUMBERS:
            grid.declared[at] = Declared(decimal=".")
        elif strings_are_text and not is_date(
            cells.column(at).lstrip(BETWEEN_CELLS)[:50].split(BETWEEN_CELLS)[0]
        ):
            grid.declared[at] = Declared(type="text")
    if grid.left_out:
        compound = listed([quoted(names[at]) for at in sorted(grid.left_out)])
        grid.warnings.append(f"Left out, for holding lists, records or bytes in a cell: {compound}.")
    return grid
