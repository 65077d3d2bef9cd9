"""Reads a file of new rows, a part at a time, by the choices of the table that was learnt from."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from bvdesk.errors import InputError
from bvdesk.files import open_to_read
from bvdesk.learning_set import Array
from bvdesk.tables.grid.cells import BETWEEN_CELLS, Grid, Source
from bvdesk.tables.limits import MAX_BYTES
from bvdesk.tables.new_rows import Schema, Tally
from bvdesk.tables.reading import grid_of, refuse_unread_format
from bvdesk.tables.settings import TableChoices
from bvdesk.tables.table import Column
from bvdesk.tables.typing.assembly import assemble
from bvdesk.tables.typing.labels import tidy

PART_BYTES = 2_000_000
_STREAMED = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data")


@dataclass(frozen=True)
class Part:
    """Some new rows: the model's inputs, and every column as the file has it."""

    x: Array
    names: list[str]
    columns: list[list[str] | Column]  # the text of the cells, or else what a format stores


def parts_of_file(path: Path, schema: Schema, tally: Tally) -> Iterator[Part]:
    refuse_unread_format(path)
    with open_to_read(path) as file:
        yield from _parts(file, path.name, schema, tally)


def parts_of_text(text: str, name: str, schema: Schema, tally: Tally) -> Iterator[Part]:
    return _parts(
        BytesIO(text.encode(errors="replace")), name, schema.read_with({"encoding": "utf-8"}), tally
    )


def _parts(file: BinaryIO, name: str, schema: Schema, tally: Tally) -> Iterator[Part]:
    """Plain text is streamed. Each later part is read under the first one's header."""
    first = _whole_rows(file)
    if len(schema.names) == 1:
        schema = schema.read_with({"keep": schema.names})
    if not name.lower().endswith(_STREAMED) or b"\0" in first:  # UTF-16 cannot be cut at a byte
        first += file.read(MAX_BYTES)
        if file.read(1):
            raise InputError(
                f"{name} is over the limit of {MAX_BYTES / 1e6:,.0f} MB. Save it as CSV, which may have any "
                "size."
            )
    grid, source = _with_header(first, name, schema)
    yield _part(grid, source, name, schema, tally)
    head = b"".join(islice(BytesIO(first), grid.cells.lines[0] - 1))
    choices = schema.choices.changed(separator=source.understood.get("separator"), header_row=grid.header_row)
    lines = first.count(b"\n") - head.count(b"\n")
    while content := _whole_rows(file):
        if content.strip():
            grid, source = grid_of(head + content, name, choices)
            grid.cells.lines = array("q", (line + lines for line in grid.cells.lines))
            yield _part(grid, source, name, schema, tally)
        lines += content.count(b"\n")


def _whole_rows(file: BinaryIO) -> bytes:
    """It does not end inside a quoted cell, unless the quotes never balance."""
    pieces = [file.read(PART_BYTES) + file.readline()]
    quotes, further = pieces[0].count(b'"'), 0
    while quotes % 2 and further < PART_BYTES and (line := file.readline()):
        pieces.append(line)
        quotes, further = quotes + line.count(b'"'), further + len(line)
    return b"".join(pieces)


def _names(grid: Grid) -> list[str]:
    return [tidy(grid.names[at]) or f"column {number}" for number, at in enumerate(grid.used_columns(), 1)]


def _with_header(content: bytes, name: str, schema: Schema) -> tuple[Grid, Source]:
    """A row or two are too few to tell a header by, but its names are known."""
    grid, source = grid_of(content, name, schema.choices)
    if grid.header_row == 0 and schema.choices.header_row is None:
        return grid_of(content, name, schema.choices.changed(header_row=1))
    return grid, source


def _part(grid: Grid, source: Source, name: str, schema: Schema, tally: Tally) -> Part:
    used, names, separator = grid.used_columns(), _names(grid), source.understood.get("separator")
    places = [used[at] for at in schema.positions_in(names, name)]
    renamed = dict(zip(places, schema.names, strict=True))
    own = replace(
        grid,
        names=[renamed.get(at, "") for at in range(len(grid.names))],
        left_out=set(range(len(grid.names))) - set(places),
    )
    keys = {
        "types": dict(zip(schema.names, schema.types, strict=True)),
        "missing": {key: one for key, one in schema.markers.items() if one},
    }
    try:
        table = assemble(own, schema.choices.changed(**keys), separator)
    except InputError as error:
        raise InputError(f"{name}: {error.reason}") from None
    tally.has_decimal_commas |= (separator, table.understood.get("decimal")) == (";", ",") and not tally.rows
    inputs = {one.name: one for one in table.columns}
    tally.remarks |= dict.fromkeys(
        [*source.remarks, *table.remarks, *(one for column in table.columns for one in column.remarks)]
    )
    typed = (
        assemble(grid, TableChoices(decimal=schema.choices.decimal or "."), separator).columns
        if grid.stored
        else None
    )
    columns: list[list[str] | Column] = [
        typed[number] if typed and at in grid.stored else grid.cells.column(at).split(BETWEEN_CELLS)
        for number, at in enumerate(used)
    ]
    return Part(schema.matrix([inputs[one] for one in schema.names], tally), names, columns)
