"""Days since 1970, as the dates that axes and titles show."""

from datetime import datetime, timedelta
from math import ceil, floor

_START = datetime(1970, 1, 1)
_DAY = 86_400  # seconds
_SECONDS = (
    1,
    5,
    15,
    30,
    60,
    300,
    900,
    1800,
    3600,
    10_800,
    21_600,
    43_200,
    *(_DAY * n for n in (1, 2, 7, 14)),
)
_MONTHS = (1, 2, 3, 6, *(12 * years for years in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)))


def in_calendar(*days: float) -> bool:
    """Whether they lie in the years 2 to 9998."""
    return all(-718_797 <= one < 2_932_532 for one in days)


def date_text(days: float) -> str:
    """With the time of day, unless that is midnight."""
    return _moment(days).isoformat(" ").removesuffix(":00").removesuffix(" 00:00")


def date_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    """At most about so many, at whole years, months, days, hours or minutes."""
    rough = (high - low) / most
    if step := next((one for one in _SECONDS if one >= rough * _DAY), None):
        counts = range(ceil(low * _DAY / step), floor(high * _DAY / step) + 1)
        return [(days, date_text(days)) for days in (count * step / _DAY for count in counts)]
    step = next((one for one in _MONTHS if one * 30.4 >= rough), _MONTHS[-1])
    first, last = (12 * moment.year + moment.month - 1 for moment in (_moment(low), _moment(high)))
    starts = [
        datetime(month // 12, month % 12 + 1, 1) for month in range(first, last + 1) if month % step == 0
    ]
    ticks = [(float((one - _START).days), one.isoformat()[: 7 if step < 12 else 4]) for one in starts]
    return [tick for tick in ticks if tick[0] >= low]


def _moment(days: float) -> datetime:
    return _START + timedelta(seconds=round(days * _DAY))
