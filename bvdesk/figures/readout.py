"""The values under the pointer, as a line of text."""

import numpy as np

from bvdesk.figures.dates import date_text, in_calendar
from bvdesk.figures.marks import Axis, Boxes, Line, Map, Panel
from bvdesk.figures.wording import number

BETWEEN_VALUES = "\N{EM SPACE}"


def nearest_stop(panel: Panel, x: float, y: float) -> int | None:
    """Which of a panel's stops a click picks."""
    if panel.stops is None or not np.isfinite(panel.stops).any():
        return None
    if panel.picks == "cell":
        return int(np.abs(panel.stops - (x, y)).sum(axis=1).argmin())
    axis, at = (panel.y, y) if panel.picks in ("row", "member", "fold", "goal") else (panel.x, x)
    return int(np.nanargmin(np.abs(axis.position(panel.stops) - axis.position(at))))


def readout(panel: Panel, x: float, y: float) -> str:
    for mark in reversed(panel.marks):
        if isinstance(mark, Boxes):
            low, high = np.minimum(mark.bottom, mark.top), np.maximum(mark.bottom, mark.top)
            inside = np.flatnonzero((mark.left <= x) & (x <= mark.right) & (low <= y) & (y <= high))
            if inside.size:
                return f"{mark.label or 'value'}: {number(mark.values[inside[0]], 4)}"
        if isinstance(mark, Map):
            if panel.x.ticks == () or not (panel.x.label and panel.y.label):
                return ""
            if panel.picks == "cell" and panel.stops is not None:
                x, y = panel.stops[nearest_stop(panel, x, y)]
            place = f"{_reading(panel.x, x)}, {_reading(panel.y, y)}"
            if mark.values is None:
                return place
            cell = (
                int(np.interp(at, mark.extent_in(panel)[2 * side :][:2], (0, mark.values.shape[side] - 1e-9)))
                for side, at in enumerate((x, y))
            )
            return f"{place}: {number(mark.values[tuple(cell)])}"
    if panel.picks in ("row", "goal") or panel.y.ticks is not None:
        return ""
    if panel.picks == "sweep" and panel.stops is not None:
        x = float(panel.stops[nearest_stop(panel, x, y) or 0])
    curves = [
        mark
        for mark in panel.legend
        if isinstance(mark, Line) and len(mark.x) > 1 and np.all(np.diff(mark.x) >= 0)
    ]
    values = (f"{curve.label} {number(float(np.interp(x, curve.x, curve.y)))}" for curve in reversed(curves))
    return BETWEEN_VALUES.join([_reading(panel.x, x), *values])


def _reading(axis: Axis, value: float) -> str:
    if axis.is_date and in_calendar(value):
        return f"{axis.label} = {date_text(round(value) if axis.high - axis.low > 30 else value)}"
    named = [text for at, text in axis.ticks or () if at == value]
    return f"{axis.label} = {named[0] if named else number(value)}"


def next_stop(panel: Panel, direction: int) -> int | None:
    """The nearest stop to the right (+1) or left (−1) of the cursor."""
    if panel.stops is None or panel.cursor is None:
        return None
    ahead = direction * (panel.stops - panel.cursor)
    return int(np.where(ahead > 0, ahead, np.inf).argmin()) if (ahead > 0).any() else None
