"""Numbers, dates and times that a file stores as such. They never pass through the rules for text."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from enum import IntEnum
from typing import Self

import numpy as np

from bvdesk.learning_set import Array
from bvdesk.tables.table import EXACT

SECONDS_A_DAY = 86_400
_EPOCH, _DAY = datetime(1970, 1, 1), timedelta(days=1)


class Kind(IntEnum):
    """What a cell stores."""

    TEXT = 0  # or nothing
    NUMBER = 1
    DATE = 2  # in days since 1970
    TIME = 3  # of day, or a duration; in days


@dataclass(frozen=True, eq=False)
class Stored:
    """What the cells of one column store."""

    kinds: Array  # (rows,) of `Kind`
    values: Array  # (rows,) float64; NaN where the kind is text
    precision: str = "float64"  # the type that the file has rounded its numbers to

    @classmethod
    def of_kind(cls, kind: Kind, values: Array, precision: str = "float64") -> Self:
        """NaN marks a gap. A date or time that no calendar holds is a mere number."""
        kinds = np.full(len(values), kind, np.uint8)
        kinds[(values < days_of(date.min)) | (values >= days_of(date.max) + 1)] = Kind.NUMBER
        kinds[np.isnan(values)] = Kind.TEXT
        return cls(kinds, values, precision)

    @classmethod
    def of_cells(cls, cells: Sequence[object]) -> Self:
        if set(map(type, cells)) <= {float}:  # as in most columns
            return cls.of_kind(Kind.NUMBER, np.array(cells, np.float64))
        kinds, values = zip(*map(_kind_and_value, cells), strict=True)
        return cls(np.array(kinds, np.uint8), np.array(values, np.float64))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([one.kinds for one in parts]), np.concatenate([one.values for one in parts])
        )

    def take(self, rows: Array) -> Self:
        return type(self)(self.kinds[rows], self.values[rows], self.precision)


def _kind_and_value(cell: object) -> tuple[int, float]:
    if isinstance(cell, str | bool):
        return Kind.TEXT, np.nan
    # A longer whole number would lose its last digits, so it goes the way of a code.
    if (isinstance(cell, float) and cell == cell) or (isinstance(cell, int) and abs(cell) <= EXACT):
        return Kind.NUMBER, cell
    if isinstance(cell, date):
        return Kind.DATE, days_of(cell)
    if isinstance(cell, time):
        return Kind.TIME, days_of(datetime.combine(_EPOCH, cell))
    return (Kind.TIME, cell / _DAY) if isinstance(cell, timedelta) else (Kind.TEXT, np.nan)


def days_of(moment: date) -> float:
    """Since 1970."""
    return (moment - _EPOCH) / _DAY if isinstance(moment, datetime) else (moment - _EPOCH.date()).days


def spelled(kind: int, value: float) -> str:
    """A stored value as a category's label, or as a message shows it."""
    if kind == Kind.NUMBER:
        return repr(value + 0.0).removesuffix(".0")
    if kind == Kind.DATE:
        moment = str(np.datetime64(round(value * SECONDS_A_DAY * 1000), "ms"))
        return moment.replace("T", " ").removesuffix(".000").removesuffix(" 00:00:00")
    minutes, seconds = divmod(round(abs(value) * SECONDS_A_DAY, 3), 60)
    return f"{'-' * (value < 0)}{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(
        ".000"
    )
