"""Quarters, weeks, months and seasons, as their first day; times of day and durations, as days."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

import numpy as np

from bvdesk.learning_set import Array
from bvdesk.tables.grid.stored_values import SECONDS_A_DAY, days_of

_YEAR, _GAP = r"(?P<year>(?:1[6-9]|2[01])\d\d)", r"[-/_:. ]{0,3}"
_PERIODS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}{_GAP}(?P<unit>[hqmw])(?P<number>\d\d?)(?:-?(?P<weekday>[1-7]))?",
        rf"(?P<unit>[hqmw])(?P<number>\d\d?){_GAP}{_YEAR}",
        rf"(?P<number>\d)(?P<unit>[hq]){_GAP}{_YEAR}",
        rf"{_YEAR}[-/](?P<number>\d\d?)",
        rf"(?P<number>\d\d?)[-/]{_YEAR}",
    )
]
_MONTHS_IN = {"h": 6, "q": 3, "m": 1}
_SEASON = re.compile(rf"{_YEAR}[-/–](?:\d\d)?(?P<next>\d\d)")
_CLOCK = re.compile(r"(-?)(\d{1,7}):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?")


def period_start(cell: str) -> float:
    """Of 1990 Q1, 1990-W05 (an ISO week), 1990M01, 01/1990 and the like, in days since 1970; else NaN."""
    match = next(filter(None, (pattern.fullmatch(cell) for pattern in _PERIODS)), None)
    if match:
        parts = match.groupdict()
        year, number, unit = int(parts["year"]), int(parts["number"]), parts.get("unit", "m").lower()
        with suppress(ValueError):  # there is no such period
            if unit == "w":
                # Some calendars have a 53rd week in a year where ISO's has none.
                weeks = date.fromisocalendar(year, min(number, 52), int(parts.get("weekday") or 1))
                return days_of(weeks) + {53: 7}.get(number, 0 if number < 53 else np.nan)
            if not parts.get("weekday"):
                return days_of(date(year, (number - 1) * _MONTHS_IN[unit] + 1, 1))
    return np.nan


def are_seasons(cells: Sequence[str]) -> bool:
    """Whether each spans two years, as 2010/11 does, which alone would be a month."""
    matches = map(_SEASON.fullmatch, cells)
    return len(cells) > 1 and all(one and (int(one["year"]) + 1) % 100 == int(one["next"]) for one in matches)


def is_clock(cell: str) -> bool:
    return _CLOCK.fullmatch(cell) is not None


def clock_days(cells: Sequence[str]) -> Array:
    """Of 6:30, 26:30:15 or -0:45; NaN for any other cell. The hours do not wrap at 24."""
    clocks = {at: match.groups("") for at, cell in enumerate(cells) if (match := _CLOCK.fullmatch(cell))}
    firsts = [int(first) for _sign, first, _second, third, _fraction in clocks.values() if not third]
    # A race's times drop the hours where there are none: 58:10 comes before 1:02:03.
    drops_hours = len(firsts) < len(clocks) and 24 < max(firsts, default=0) < 60
    drops_hours |= any(fraction and not third for *_, third, fraction in clocks.values())  # 59:23.5
    days = np.full(len(cells), np.nan)
    for at, (sign, first, second, third, fraction) in clocks.items():
        seconds = 60 * int(first) + int(second)
        if third or not drops_hours:
            seconds = 60 * seconds + int(third or 0)
        days[at] = float(f"{sign}{seconds}{fraction.replace(',', '.')}") / SECONDS_A_DAY
    return days
