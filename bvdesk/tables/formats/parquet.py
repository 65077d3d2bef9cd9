"""Parquet files, through arro3. This runs in the process that `isolated` starts."""

import json
from io import BytesIO

import numpy as np
from arro3.core import ChunkedArray, DataType, Field, Table
from arro3.io import read_parquet

from bvdesk.errors import quoted
from bvdesk.learning_set import Array
from bvdesk.tables.formats.damage import refused_if_damaged
from bvdesk.tables.formats.stored import (
    StoredColumn,
    column_of_cells,
    column_of_strings,
    stored_grid,
    with_declared,
)
from bvdesk.tables.grid.cells import BETWEEN_CELLS, Grid, as_text
from bvdesk.tables.grid.stored_values import SECONDS_A_DAY, Kind, Stored
from bvdesk.tables.limits import batch_rows, check_size, check_unpacked
from bvdesk.tables.table import EXACT

_KIND = "a Parquet file"
_UNNAMED_INDEX = "__index_level_"
_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def parquet_grid(content: bytes) -> Grid:
    table = _table(content)
    with refused_if_damaged(_KIND):
        index = json.loads(table.schema.metadata.get(b"pandas", b"{}")).get("index_columns", ())
    room = _Room(table.nbytes)
    columns, remarks = [], []
    for at, values in enumerate(table.columns):
        field = table.schema.field(at)
        if field.name.startswith(_UNNAMED_INDEX):
            remarks.append(f"Left out {quoted(field.name)}: it is the unnamed index that pandas writes.")
        else:
            role = "ignored" if field.name in index else ""
            columns.append(with_declared(_column(field, values, room), role=role))
    grid = stored_grid(columns, table.num_rows)
    grid.remarks += remarks
    return grid


def _table(content: bytes) -> Table:
    """Unpacked in batches, so that a file beyond the limits is refused at once."""
    with refused_if_damaged(_KIND):
        schema = read_parquet(BytesIO(content)).schema
        check_size(1, width := len(schema.names))
        batches, rows, size = [], 0, 0
        for batch in read_parquet(BytesIO(content), batch_size=min(1024, batch_rows(width))):
            batches.append(batch.with_schema(schema))
            rows, size = rows + batch.num_rows, size + batch.nbytes
            check_size(rows + 1, width)
            check_unpacked(size)
        return Table.from_batches(batches, schema=schema)


class _Room:
    """Counts the text that is unpacked: a dictionary's labels take room for each row only then."""

    def __init__(self, taken: int) -> None:
        self._taken = taken

    def text_of(self, values: ChunkedArray) -> str:
        pieces = []
        for chunk in values.chunks:
            with refused_if_damaged(_KIND):
                cells = chunk.to_pylist()
            pieces.append(BETWEEN_CELLS.join(map(as_text, cells)))
            self._taken += len(pieces[-1]) * DataType.is_dictionary(values.type)
            check_unpacked(self._taken)
        return BETWEEN_CELLS.join(pieces)


def _column(field: Field, values: ChunkedArray, room: _Room) -> StoredColumn:
    name, kind = field.name, field.type
    inner = (DataType.is_dictionary(kind) and kind.value_type) or kind
    if DataType.is_nested(inner) or DataType.is_interval(inner) or _holds_bytes(inner):
        return StoredColumn(name)
    if not len(values) or not (DataType.is_numeric(inner) or DataType.is_temporal(inner)):
        return column_of_strings(name, room.text_of(values))
    with refused_if_damaged(_KIND):
        values = values.cast(inner) if inner != kind else values
        if field.metadata.get(b"ARROW:extension:name") == b"pandas.period":
            frequency = json.loads(field.metadata[b"ARROW:extension:metadata"])["freq"]
            return StoredColumn(name, Stored.of_kind(Kind.DATE, _period_starts(_floats(values), frequency)))
        if DataType.is_temporal(inner):
            return StoredColumn(name, _days(values))
        numbers = _floats(values)
        if DataType.is_integer(inner) and (np.abs(numbers) >= EXACT).any():
            return column_of_cells(name, values.to_pylist())
    precision = f"float{inner.bit_width}" if DataType.is_floating(inner) else "float64"
    column = StoredColumn(name, Stored.of_kind(Kind.NUMBER, numbers, precision))
    return column if inner == kind else with_declared(column, type="text")  # a dictionary holds categories


def _holds_bytes(kind: DataType) -> bool:
    tests = (
        DataType.is_binary,
        DataType.is_large_binary,
        DataType.is_binary_view,
        DataType.is_fixed_size_binary,
    )
    return any(test(kind) for test in tests)


def _floats(values: ChunkedArray) -> Array:
    """NaN where there is no value."""
    if DataType.is_decimal(values.type):  # Arrow's own cast is not correctly rounded
        return np.array(values.to_pylist(), np.float64)
    chunks = (chunk.cast(DataType.float64()) for chunk in values.chunks)
    return np.concatenate(
        [np.array(one.to_pylist(), float) if one.null_count else one.to_numpy() for one in chunks]
    )


def _days(values: ChunkedArray) -> Stored:
    kind = values.type
    ticks = _floats(values.cast(DataType.int32() if kind.bit_width == 32 else DataType.int64()))
    a_day = 1 if DataType.is_date32(kind) else SECONDS_A_DAY * _TICKS_A_SECOND[kind.time_unit or "ms"]
    is_date = DataType.is_date(kind) or DataType.is_timestamp(kind)
    return Stored.of_kind(Kind.DATE if is_date else Kind.TIME, ticks / a_day)


def _period_starts(ordinals: Array, frequency: str) -> Array:
    import pandas as pd

    known, days = ~np.isnan(ordinals), np.full(len(ordinals), np.nan)
    starts = pd.PeriodIndex.from_ordinals(ordinals[known].astype(np.int64), freq=frequency).to_timestamp()
    days[known] = (starts.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    return days
