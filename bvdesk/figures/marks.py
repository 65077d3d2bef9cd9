"""The vocabulary of figures. Colours are names from `palette`; all text is plain text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log10
from typing import Literal

import numpy as np

from bvdesk.learning_set import Array

Dash = Literal["solid", "dashed", "dotted"]
Symbol = Literal["circle", "square", "triangle", "diamond", "ring"]


@dataclass(frozen=True, kw_only=True)
class Mark:
    """Something drawn in a panel."""

    colour: str = "ink"
    label: str = ""  # for the legend
    opacity: float = 1.0


@dataclass(frozen=True)
class Line(Mark):
    """A curve. Broken wherever a coordinate is NaN, so that one mark can hold many curves."""

    x: Array
    y: Array
    width: float = 2.0
    dash: Dash = "solid"


@dataclass(frozen=True)
class Band(Mark):
    """The area between two curves."""

    x: Array
    low: Array
    high: Array


@dataclass(frozen=True)
class Points(Mark):
    """A symbol at each point."""

    x: Array
    y: Array
    symbol: Symbol = "circle"
    size: float = 7.0


@dataclass(frozen=True)
class Boxes(Mark):
    """Bars, lying or standing."""

    left: Array
    right: Array
    bottom: Array
    top: Array
    values: Array  # what hovering over each reads out


@dataclass(frozen=True)
class Rule(Mark):
    """A line across the whole panel."""

    at: float
    vertical: bool = True
    dash: Dash = "dashed"
    width: float = 1.5


@dataclass(frozen=True)
class Map(Mark):
    """A coloured grid.

    Fills `extent`, or else the panel. Each layer of `strengths`, (columns, rows, layers) in [0, 1],
    lays on one colour.
    """

    strengths: Array
    colours: tuple[str, ...]
    values: Array | None = None
    extent: tuple[float, float, float, float] | None = None  # left, right, bottom, top

    def extent_in(self, panel: "Panel") -> tuple[float, float, float, float]:
        return self.extent or (panel.x.low, panel.x.high, panel.y.low, panel.y.high)


@dataclass(frozen=True)
class Text(Mark):
    """A label at a point."""

    x: float
    y: float
    text: str
    anchor: tuple[float, float] = (0.5, 0.5)  # the point of the text that lies at (x, y), from its top left
    boxed: bool = False


@dataclass(frozen=True)
class Table(Mark):
    """Lines of equally large cells, which fill the panel. The first line holds the headings."""

    cells: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Axis:
    """An axis's title, range and ticks."""

    label: str
    low: float
    high: float
    log: bool = False
    ticks: Sequence[tuple[float, str]] | None = None  # empty hides the axis
    is_date: bool = False  # its values are days since 1970
    is_repeated: bool = False  # a neighbouring panel has its title and the texts of its ticks

    def position(self, values: Array | float) -> Array:
        """On a linear scale, and near enough to the panel for a renderer's arithmetic."""
        values = np.asarray(values, float)
        if self.log:
            return np.asarray(np.log10(np.minimum(np.maximum(values, self.low), self.high * 1e3)))
        reach = 20 * (self.high - self.low)
        return np.asarray(np.minimum(np.maximum(values, self.low - reach), self.high + reach))

    def share(self, values: Array | float) -> Array:
        """From 0 at its low end to 1 at its high end."""
        if self.log:
            return np.asarray((self.position(values) - log10(self.low)) / log10(self.high / self.low))
        return np.asarray((values - self.low) / (self.high - self.low))

    def value(self, position: Array | float) -> Array:
        return np.power(10.0, position) if self.log else np.asarray(position)


@dataclass(frozen=True)
class Handles:
    """The points of a learning set, which the user may drag, add to and delete."""

    xy: Array  # (points, 2)
    classes: Array | None = None  # (points,)


@dataclass(frozen=True)
class Panel:
    """One plot: two axes and the marks between them."""

    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    # What a click or drag picks: the nearest of `stops` along x for "sweep" and "case", or else along y.
    # For "cell", the stops are (cells, 2) points.
    picks: Literal["sweep", "case", "row", "cell", "member", "fold", "goal"] | None = None
    stops: Array | None = None
    cursor: float | None = None  # drawn on screen only
    controls: tuple[str, ...] = ()  # the fields of `Focus` that it heeds, besides the sweep's cursor
    weight: float = 2  # its plotting area's share of the width
    handles: Handles | None = None
    is_square: bool = False  # its plotting area is as wide as it is high
    is_key: bool = False  # it is the colour scale of the panel before it
    headline: str = ""  # what it shows to be so, which heads its card on screen
    name: str = ""  # its title when it stands alone, if its neighbours' titles say part of that

    @property
    def legend(self) -> list[Mark]:
        return list({mark.label: mark for mark in self.marks if mark.label}.values())


@dataclass(frozen=True)
class Figure:
    """Panels side by side, described for any renderer."""

    panels: Sequence[Panel]
    note: str = ""  # a caption, or why there is nothing to draw
    hint: str = ""  # what to do with it on a screen; files leave this out
    per_row: int = 0  # if given, the panels form one picture, with so many side by side and one legend
    heeds: tuple[str, ...] = ()  # fields of `Focus` besides its panels', which may lead to something to draw
    headline: str = ""  # of a card that holds several of its panels. Otherwise it is the first one's

    @property
    def controls(self) -> set[str]:
        return {*self.heeds, *(name for panel in self.panels for name in panel.controls)}

    @property
    def columns(self) -> int:
        return self.per_row or (2 if len(self.panels) == 4 else max(1, min(len(self.panels), 3)))

    @property
    def legend(self) -> list[Mark]:
        return list({mark.label: mark for panel in self.panels for mark in panel.legend}.values())

    @property
    def shares_legend(self) -> bool:
        legends = [[(mark.label, mark.colour) for mark in panel.legend] for panel in self.panels]
        return len(legends) > 1 and (self.per_row > 0 or all(legend == legends[0] for legend in legends))


def looks_same(mark: Mark, other: Mark | None) -> bool:
    return mark is other or (
        type(mark) is type(other)
        and all(
            isinstance(theirs, np.ndarray) and own.shape == theirs.shape and own.tobytes() == theirs.tobytes()
            if isinstance(own, np.ndarray)
            else not isinstance(theirs, np.ndarray) and own == theirs
            for own, theirs in zip(vars(mark).values(), vars(other).values(), strict=True)
        )
    )


def heeding(panel: Panel, *controls: str) -> Panel:
    return replace(panel, controls=(*panel.controls, *controls))


def span(label: str, *values: Array | Sequence[float], margin: float = 0.05, log: bool = False) -> Axis:
    """An axis that holds all the finite values."""
    known = np.concatenate([np.ravel(some) for some in values]).astype(float)
    known = known[np.isfinite(known) & ((known > 0) | (not log))]
    if log:
        exponents = span(label, np.log10(known), margin=margin)
        return Axis(label, 10**exponents.low, 10**exponents.high, log=True)
    low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 1.0)
    room = margin * (high - low) if high - low > 1e-13 * abs(high) + 1e-200 else max(0.5, 1e-9 * abs(high))
    return Axis(label, low - room, high + room)


def from_zero(label: str, *values: Array | Sequence[float], margin: float = 0.08) -> Axis:
    axis = span(label, [0.0], *values, margin=0)
    return Axis(
        label, axis.low * (1 + margin) if axis.low < -1e-9 * axis.high else 0.0, axis.high * (1 + margin)
    )


def categories(label: str, names: Sequence[str], most: int = 30, downwards: bool = False) -> Axis:
    """Name i lies at i, or at −i if `downwards`. Only every so many are written if there are over `most`."""
    step, sign = -(-len(names) // most), -1 if downwards else 1
    ticks = [(float(sign * place), shortened(names[place])) for place in range(0, len(names), step)]
    ends = sorted((-0.6 * sign, (len(names) - 0.4) * sign))
    return Axis(label, ends[0], ends[1], ticks=ticks)


def shortened(text: str, most: int = 30) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"


def many_lines(x: Array, y: Array) -> tuple[Array, Array]:
    """Rows of `y`, over `x` or its rows, as the coordinates of one broken line."""
    gaps = np.full((len(y), 1), np.nan)
    return np.hstack([np.broadcast_to(x, y.shape), gaps]).ravel(), np.hstack([y, gaps]).ravel()


def columns(
    x: Array, heights: Array, width: Array | float, colour: str, label: str = "", opacity: float = 1.0
) -> Boxes:
    left, right = x - width / 2, x + width / 2
    return Boxes(left, right, np.zeros(len(x)), heights, heights, colour=colour, label=label, opacity=opacity)


def histogram(values: Array, axis: Axis, colour: str, label: str = "", opacity: float = 0.6) -> Boxes:
    """As a density, over bins that depend only on the axis and the count, so that it builds up steadily."""
    values = values[np.isfinite(values)]
    edges = np.linspace(axis.low, axis.high, 25 if len(values) < 400 else 61)
    counts = np.bincount(np.searchsorted(edges, values), minlength=len(edges) + 1)[1:-1]
    width = (axis.high - axis.low) / len(counts)
    return columns(
        edges[:-1] + width / 2, counts / (max(1, len(values)) * width), width, colour, label, opacity
    )
