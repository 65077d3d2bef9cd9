"""SPSS and Stata files, through pyreadstat. This runs in the process that `isolated` starts."""

import re
from collections.abc import Callable, Iterable
from datetime import date
from io import BytesIO
from typing import Any

import numpy as np
from pyreadstat import read_dta, read_sav

from bvdesk.learning_set import Array
from bvdesk.tables.formats.damage import refused_if_damaged
from bvdesk.tables.formats.stored import StoredColumn, column_of_strings, stored_grid
from bvdesk.tables.formats.text import decoded
from bvdesk.tables.grid.cells import BETWEEN_CELLS, Declared, Grid, as_text
from bvdesk.tables.grid.stored_values import SECONDS_A_DAY, Kind, Stored, days_of, spelled
from bvdesk.tables.limits import MAX_CELLS, MAX_ROWS, check_size

Calendar = Callable[[str, Array], tuple[Kind, Array]]  # from a column's display format and its numbers
_AS_BYTES = "ISO-8859-1"  # one letter for each byte, so that Python's decoders can follow
_SPSS_EPOCH, _STATA_EPOCH = days_of(date(1582, 10, 14)), days_of(date(1960, 1, 1))
_SPSS_DATE = re.compile(r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)[\d.]*")
_SPSS_TIME = re.compile(r"[DM]?TIME[\d.]*")
_STATA_FORMAT = re.compile(r"%-?(?:t(?P<unit>[cCdwmqh])|d)(?P<details>.*)")
_STATA_MONTHS_IN = {"m": 1, "q": 3, "h": 6}
_STATA_UNICODE = re.compile(rb"<stata_dta><header><release>(?!117)")


def spss_grid(content: bytes, kind: str, encoding: str | None) -> Grid:
    """The file names its encoding, which only a chosen one overrules."""
    return _grid(*_read(read_sav, content, kind, bool(encoding)), _spss_calendar, bool(encoding), encoding)


def stata_grid(content: bytes, kind: str, encoding: str | None) -> Grid:
    """Before Stata 14 a file did not name its encoding."""
    is_raw = bool(encoding) or not _STATA_UNICODE.match(content)
    return _grid(*_read(read_dta, content, kind, is_raw), _stata_calendar, is_raw, encoding)


def _read(read: Callable[..., Any], content: bytes, kind: str, is_raw: bool) -> tuple[dict[str, Any], Any]:
    options = {"output_format": "dict", "encoding": _AS_BYTES if is_raw else None}
    with refused_if_damaged(kind):
        _nothing, about = read(BytesIO(content), metadataonly=True, **options)
    width = max(1, len(about.column_names))
    check_size((about.number_rows or 0) + 1, width)
    too_many = min(MAX_ROWS, MAX_CELLS // width) + 1  # not every file states its length
    with refused_if_damaged(kind):
        # The values that the file declares missing come as None.
        data, about = read(BytesIO(content), row_limit=too_many, disable_datetime_conversion=True, **options)
    return data, about


def _grid(data: dict[str, Any], about: Any, calendar: Calendar, is_raw: bool, encoding: str | None) -> Grid:
    rows = max(map(len, data.values()), default=0)
    check_size(rows + 1, len(data))
    texts = {name: cells for name, cells in data.items() if about.readstat_variable_types[name] == "string"}
    labels = about.variable_value_labels
    strings = (data, *texts.values(), *labels.values(), *(one.values() for one in labels.values()))
    meanings, remarks = _meanings(strings, encoding) if is_raw else ({}, [])

    def text_of(cell: Any) -> str:
        return (
            spelled(Kind.NUMBER, cell) if isinstance(cell, int | float) else as_text(meanings.get(cell, cell))
        )

    columns = []
    for name, cells in data.items():
        by_code = {text_of(code): text_of(label) for code, label in labels.get(name, {}).items()}
        if name in texts:
            columns.append(column_of_strings(text_of(name), BETWEEN_CELLS.join(map(text_of, cells)), by_code))
            continue
        kind, values = calendar(about.original_variable_types[name] or "", np.array(cells, np.float64))
        precision = "float32" if about.readstat_variable_types[name] == "float" else "float64"
        declared = Declared(value_labels=by_code if kind == Kind.NUMBER else {})
        columns.append(StoredColumn(text_of(name), Stored.of_kind(kind, values, precision), None, declared))
    grid = stored_grid(columns, rows)
    grid.remarks += remarks
    return grid


def _meanings(strings: Iterable[Iterable[object]], encoding: str | None) -> tuple[dict[str, str], list[str]]:
    """What those strings spell that were read as bytes and are not plain ASCII; and remarks."""
    raw = {
        one: one.encode(_AS_BYTES)
        for some in strings
        for one in some
        if isinstance(one, str) and not one.isascii()
    }
    _text, encoding, remarks = decoded(b"\n".join(raw.values()), encoding, has_lines=False)
    return {one: content.decode(encoding, "replace") for one, content in raw.items()}, remarks


def _spss_calendar(display: str, seconds: Array) -> tuple[Kind, Array]:
    if _SPSS_DATE.fullmatch(display):
        return Kind.DATE, (seconds + _SPSS_EPOCH * SECONDS_A_DAY) / SECONDS_A_DAY
    return (Kind.TIME, seconds / SECONDS_A_DAY) if _SPSS_TIME.fullmatch(display) else (Kind.NUMBER, seconds)


def _stata_calendar(display: str, ticks: Array) -> tuple[Kind, Array]:
    """Stata counts milliseconds, days, weeks, months, quarters or half-years from 1960."""
    parts = _STATA_FORMAT.fullmatch(display)
    if parts is None:
        return Kind.NUMBER, ticks
    unit, a_day = parts["unit"] or "d", 1000 * SECONDS_A_DAY
    if unit == "d":
        return Kind.DATE, ticks + _STATA_EPOCH
    if unit in "cC":
        shows_no_date = parts["details"] and not re.search("(?i)[cyjnd]", parts["details"])
        if shows_no_date and not (np.abs(ticks) > 365 * a_day).any():
            return Kind.TIME, ticks / a_day
        return Kind.DATE, (ticks + _STATA_EPOCH * a_day) / a_day
    if (np.abs(ticks) > 1e6).any():  # beyond any calendar
        return Kind.NUMBER, ticks
    counts = np.floor(np.nan_to_num(ticks)).astype(np.int64)
    # Each of its years has 52 weeks, the first from 1 January.
    months, days = (
        (counts // 52 * 12, counts % 52 * 7) if unit == "w" else (counts * _STATA_MONTHS_IN[unit], 0)
    )
    starts = (np.datetime64("1960-01") + months).astype("M8[D]").astype(np.int64) + days
    return Kind.DATE, np.where(np.isnan(ticks), np.nan, starts)
