"""Written dates and times, as days since 1970."""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from math import isnan
from unicodedata import normalize

import numpy as np
import pandas as pd

from bvdesk.cancellation import checkpoint
from bvdesk.learning_set import Array
from bvdesk.tables.typing.months import ENGLISH_MONTHS, in_english
from bvdesk.tables.typing.periods import are_seasons, clock_days, is_clock, period_start

_MONTH = rf"(?:{'|'.join(ENGLISH_MONTHS)})[a-z]*"
_WORD = r"[^\W\d_]{3,12}"
_WEEKDAY = r"[^\W\d_]{2,12}"
_LOOKS_LIKE_DATE = re.compile(
    rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}(?!\d|\.\d)|\d\d?:\d\d|\d{{4}}年\d"
    rf"|\d{{4}}[-/]\d\d$|\d{{4}}[-/ ]{_MONTH}\b"
    rf"|(?:[a-z]+, )?(?:\d\d?(?:st|nd|rd|th)?[-/. ]+)?{_MONTH}[-/., ]+\d"
    rf"|(?:{_WEEKDAY}[.,]* )?[0-3]?\d[-/. ]+(?:de )?{_WORD}[-/. ]+(?:de )?(?:19|20)?\d\d\b",
    re.IGNORECASE,
)
_WORD_AND_YEAR = re.compile(rf"{_WORD}[-/. ]+(?:de |\d\d?, )?(?:19|20)\d\d$|{_WORD}-\d\d$")
# In a cell whose marks have become spaces: a weekday before day and month, and the words of "3 de mayo de".
_FILLER = re.compile(rf"^{_WEEKDAY} (?=\d\d? (?:de )?{_WORD})|(?<= )de | [гр]$")
_ENGLISH = re.compile(
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember)?|oct(ober)?"
    "|(nov|dec)(ember)?",
    re.IGNORECASE,
)
_MOST_MONTH_WORDS = 100
_ISO = re.compile(r"\d{4}-\d\d(-|$)")
_NOISE = re.compile(r"^[A-Za-z]+day,|^(Mon|Tue|Wed|Thu|Fri|Sat|Sun),|(?<=\d)(st|nd|rd|th)\b|[-/.,年月日]")
_TIMES = ("%H:%M", "%H:%M:%S", "%H:%M:%S %f", "%I:%M %p", "%I:%M:%S %p", "%H %M %S")
_NAMED_MONTHS = [
    pattern.replace("%b", month)
    for pattern in ("%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y", "%Y %b %d", "%b %Y", "%Y %b", "%b %y")
    for month in ("%b", "%B")
]
_ORDERS = {"day_first": ("%d %m %Y", "%d %m %y"), "month_first": ("%m %d %Y", "%m %d %y")}
_YEAR_FIRST = ("%y %m %d", "%y %b %d")
_LEAP_YEAR = 2000  # stands in where dates have no year
_FEWEST_IN_ORDER = 8  # fewer dates could be in order by chance
_MANY_YEARS = 20  # so many two-digit years, none past 31, look like the days of a month
_DAY_OR_MONTH = (
    "could start with the day or the month. The day is taken; "
    'set date_order to "month_first" or "day_first" to settle it.'
)
_YEAR_OR_DAY = (
    "could end with the year or the day. The year is taken; "
    'if that is wrong, set date_order to "year_first", or write the years with four digits.'
)
_DAY_LAST = (
    "is taken to end with the day, since only then are the rows in order. "
    'If it ends with the year, set date_order to "day_first" or "month_first".'
)
_SLIPS = 0.1  # of the cells may be mistyped, and fit another reading by accident
_EPOCH = np.datetime64("1970-01-01")
_DAY_OF_BARE_TIMES = -25567.0  # strptime puts a time without a date on 1 January 1900
_SAMPLE = 100
_BATCH = 20_000


@dataclass(frozen=True)
class Dates:
    """A column of text, read as dates."""

    days: Array  # NaN where a cell is not a date
    is_short: Array  # a mask over the cells whose year has two digits, and whose century is yet to be settled
    are_times: bool = False  # whether the days are times of day or durations, with no date
    doubt: tuple[int, str] | None = None  # a cell that has another reading, and the words that follow it
    order: str = ""  # of day and month, if that was chosen here and mattered

    @classmethod
    def unread(cls, count: int, are_times: bool = False) -> "Dates":
        return cls(np.full(count, np.nan), np.zeros(count, bool), are_times)


def is_date(cell: str) -> bool:
    cell = _tidied(cell)
    return bool(_LOOKS_LIKE_DATE.match(cell)) or is_clock(cell) or not isnan(period_start(cell))


def may_be_date(cell: str) -> bool:
    """Also true for any word with a year, which only the rest of its column can show to be a month."""
    return is_date(cell) or _WORD_AND_YEAR.match(_tidied(cell)) is not None


def read_formatted_dates(cells: Sequence[str], pattern: str) -> Dates:
    """`pattern` is in the notation of strptime."""
    days = np.full(len(cells), np.nan)
    for start in range(0, len(cells), _BATCH):
        checkpoint()
        batch = np.array([cell.strip() for cell in cells[start : start + _BATCH]], dtype=object)
        days[start : start + _BATCH] = _days(batch, pattern)
    are_times = not re.search("%[YymbBdj]", pattern)
    return Dates(days - _DAY_OF_BARE_TIMES * are_times, ~np.isnan(days) & ("%y" in pattern), are_times)


def read_dates(cells: Sequence[str], order: str | None) -> Dates:
    """All cells are read with one order of day and month: the one given, else the one that fits most.

    A column holds either dates or bare times, whichever are more.
    """
    cells = list(map(_tidied, cells))
    if are_seasons(cells):
        cells = [f"{cell[:4]}-01" for cell in cells]
    dates = Dates.unread(len(cells))
    _fill(dates, [cell if _ISO.match(cell) else "" for cell in cells], ["ISO8601"])
    if not np.isnan(dates.days).any():
        return dates
    words = _with_english_months([" ".join(_NOISE.sub(" ", cell).split()) for cell in cells])
    if order == "year_first":
        _fill(dates, words, list(_with_times(_YEAR_FIRST)))
    _fill(dates, words, list(_with_times(("%Y %m %d", *_NAMED_MONTHS))))
    for at in np.flatnonzero(np.isnan(dates.days)).tolist():
        checkpoint()
        dates.days[at] = period_start(cells[at])
    orders = [order] if order in _ORDERS else list(_ORDERS)
    readings = [deepcopy(dates) for _name in orders]
    for reading, name in zip(readings, orders, strict=True):
        _fill(reading, words, list(_with_times(_ORDERS[name])))
    best = min(readings, key=_unread)
    if not np.array_equal(readings[0].days, readings[-1].days, equal_nan=True):
        best = replace(best, order=orders[best is not readings[0]])
    if len(readings) > 1 and _unread(readings[0]) == _unread(readings[1]):
        differ = np.flatnonzero(np.abs(readings[0].days - readings[1].days) > 0)
        best = replace(best, doubt=(int(differ[0]), _DAY_OR_MONTH) if len(differ) else None)
    if _fits_better(times := _times(cells, words), best):
        return times
    return best if order or not (best.is_short.any() or _unread(best)) else _or_day_last(best, words)


def _unread(dates: Dates) -> int:
    return int(np.isnan(dates.days).sum())


def _fits_better(rival: Dates, usual: Dates) -> bool:
    """By more cells than slips of the keyboard explain."""
    return _unread(usual) - _unread(rival) > _SLIPS * (len(rival.days) - _unread(rival))


def _or_day_last(usual: Dates, words: Sequence[str]) -> Dates:
    """23-01-20 and Jan-20 may end with the day. Read as years, a month's days scatter over decades."""
    rival = _day_last(words)
    if _fits_better(rival, usual):
        return rival
    both = ~np.isnan(usual.days + rival.days)
    days, rival_days = usual.days[both], rival.days[both]
    if len(days) < _FEWEST_IN_ORDER or _fits_better(usual, rival) or np.ptp(days) <= np.ptp(rival_days):
        return usual
    example, has_many_years = int(np.argmax(both)), len(np.unique(days // 365.25)) >= _MANY_YEARS
    doubted = replace(usual, doubt=(example, _YEAR_OR_DAY))
    if _is_in_order(rival_days) == _is_in_order(days):
        return doubted if has_many_years and np.ptp(days) > 3 * np.ptp(rival_days) else usual
    if _is_in_order(days):
        return usual
    return replace(rival, doubt=(example, _DAY_LAST)) if has_many_years else doubted


def _day_last(words: Sequence[str]) -> Dates:
    """With the year first, or with none."""
    year_first, yearless = Dates.unread(len(words)), Dates.unread(len(words))
    _fill(year_first, words, list(_with_times(_YEAR_FIRST)))
    _fill(yearless, [f"{cell} {_LEAP_YEAR}" for cell in words], ["%b %d %Y"])
    read = ~np.isnan(yearless.days)
    if _is_in_order(past_new_year := np.unwrap(yearless.days[read], period=366)):
        yearless.days[read] = past_new_year
    return min(year_first, yearless, key=_unread)


def _is_in_order(days: Array) -> bool:
    steps = np.diff(days)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _times(cells: Sequence[str], words: Sequence[str]) -> Dates:
    times = Dates.unread(len(cells), are_times=True)
    _fill(times, words, _TIMES)
    clocks = clock_days(cells)
    return replace(times, days=np.where(np.isnan(clocks), times.days - _DAY_OF_BARE_TIMES, clocks))


def _tidied(cell: str) -> str:
    return normalize("NFC", cell.strip())


def _with_english_months(cells: list[str]) -> list[str]:
    if all(map(_ENGLISH.fullmatch, _words_in(cells))):
        return cells
    cells = [_FILLER.sub("", cell) for cell in cells]
    words = _words_in(cells)
    english = in_english(words) if len(words) <= _MOST_MONTH_WORDS else {}
    return [" ".join(english.get(word, word) for word in cell.split()) for cell in cells]


def _words_in(cells: Sequence[str]) -> set[str]:
    checkpoint()
    return set(re.findall(_WORD, " ".join(cells)))


def _with_times(patterns: Sequence[str]) -> Iterator[str]:
    for pattern in patterns:
        yield pattern
        if "%d" in pattern:
            yield from (f"{pattern} {time}" for time in _TIMES)


def _fill(dates: Dates, cells: Sequence[str], patterns: Sequence[str]) -> None:
    """Reads the cells that have no value yet. A pattern that fits none of a sample of them is passed over."""
    days, texts = dates.days, np.array(cells, dtype=object)
    has_digits = np.array([cell[:1].isdigit() or cell[-1:].isdigit() or ":" in cell for cell in cells], bool)
    for pattern in patterns:
        left = np.flatnonzero(np.isnan(days) & has_digits)
        if not len(left) or np.isnan(_days(texts[left[:: len(left) // _SAMPLE + 1]], pattern)).all():
            continue
        for batch in np.array_split(left, len(left) // _BATCH + 1):
            checkpoint()
            days[batch] = _days(texts[batch], pattern)
            dates.is_short[batch] = ~np.isnan(days[batch]) & ("%y" in pattern)


def _days(cells: Array, pattern: str) -> Array:
    moments = pd.to_datetime(cells, format=pattern, errors="coerce", utc=True).tz_localize(None)
    return np.asarray((moments.to_numpy().astype("datetime64[ms]") - _EPOCH) / np.timedelta64(1, "D"))
