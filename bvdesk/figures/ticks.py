"""Where an axis has its ticks, and what they say: the same on screen and in files."""

from collections.abc import Callable, Sequence
from math import ceil, floor, inf, log10

from bvdesk.figures.dates import date_ticks, in_calendar
from bvdesk.figures.marks import Axis
from bvdesk.figures.wording import number


def ticks_of(axis: Axis, room: int = 7) -> Sequence[tuple[float, str]]:
    """About `room` ticks at round values, unless the axis names its own."""
    if axis.ticks is not None:
        return axis.ticks
    room = min(max(room, 4), 9)
    if axis.is_date and in_calendar(axis.low, axis.high):
        return date_ticks(axis.low, axis.high, min(room, 5))  # dates are wide
    if axis.log and axis.high > 8 * axis.low:
        return [(value, number(value)) for value in _powers(axis, room)]
    rough = (axis.high - axis.low) / room
    power = 10.0 ** floor(log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= 0.8 * rough)
    values = [count * step for count in range(ceil(axis.low / step), floor(axis.high / step) + 1)]
    digits = max(3, floor(log10(max(abs(axis.low), abs(axis.high)))) - floor(log10(step)) + 1)
    return [(value, number(value, digits)) for value in values]


def uncrowded(
    axis: Axis,
    ticks: Sequence[tuple[float, str]],
    length: float,
    size_of: Callable[[str], float],
    margins: tuple[float, float] = (inf, inf),
) -> Sequence[tuple[float, str]]:
    """Without the ticks whose text would run into the one before, or past the margins at the axis's ends."""
    kept, edge = [], -margins[0]
    for at, text in sorted(ticks):
        middle, half = length * float(axis.share(at)), size_of(text) / 2
        if edge <= middle - half and middle + half <= length + margins[1]:
            kept.append((at, text))
            edge = middle + half
    return kept


def _powers(axis: Axis, room: int) -> list[float]:
    low, high = floor(log10(axis.low)), ceil(log10(axis.high))
    decades = log10(axis.high / axis.low)
    factors = (1, 2, 5) if 3 * decades <= room + 1 else (1, 3) if 2 * decades <= room + 1 else (1,)
    exponents = [exponent for exponent in range(low, high + 1) if exponent % ceil(decades / (room + 1)) == 0]
    values = (factor * 10.0**exponent for exponent in exponents for factor in factors)
    return [value for value in values if axis.low <= value <= axis.high]
