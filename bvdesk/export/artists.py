"""Turns marks into matplotlib's artists."""

from functools import singledispatch
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes

from bvdesk.figures.marks import Axis, Band, Boxes, Line, Map, Mark, Panel, Points, Rule, Table, Text
from bvdesk.figures.palette import blend, colour
from bvdesk.learning_set import Array

_MARKERS = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D", "ring": "o"}
_POINTS_PER_PIXEL = 0.7
LETTER_WIDTH = 0.6  # roughly, as a share of the type size


def type_size() -> float:
    return float(matplotlib.rcParams["font.size"])


def _near(axis: Axis, values: Array) -> Array:
    return axis.value(axis.position(values))


def _paint(mark: Mark) -> dict[str, Any]:
    return {"color": colour(mark.colour), "alpha": mark.opacity}


@singledispatch
def add_mark(mark: Mark, axes: Axes, panel: Panel) -> Any:
    """Returns the artist that stands for it in a legend."""
    raise NotImplementedError(type(mark))


@add_mark.register
def _add_line(mark: Line, axes: Axes, panel: Panel) -> Any:
    style: dict[str, Any] = {"linewidth": mark.width * _POINTS_PER_PIXEL, "linestyle": mark.dash}
    return axes.plot(_near(panel.x, mark.x), _near(panel.y, mark.y), **style, **_paint(mark))[0]


@add_mark.register
def _add_band(mark: Band, axes: Axes, panel: Panel) -> Any:
    return axes.fill_between(
        mark.x, _near(panel.y, mark.low), _near(panel.y, mark.high), linewidth=0, **_paint(mark)
    )


@add_mark.register
def _add_points(mark: Points, axes: Axes, panel: Panel) -> Any:
    style: dict[str, Any] = {"marker": _MARKERS[mark.symbol], "markersize": mark.size * _POINTS_PER_PIXEL}
    style |= {"markerfacecolor": "none"} if mark.symbol == "ring" else {"markeredgewidth": 0}
    return axes.plot(mark.x, _near(panel.y, mark.y), linestyle="none", **style, **_paint(mark))[0]


@add_mark.register
def _add_boxes(mark: Boxes, axes: Axes, panel: Panel) -> Any:
    heights, widths = np.nan_to_num(mark.top - mark.bottom), mark.right - mark.left
    return axes.bar(mark.left, heights, widths, mark.bottom, align="edge", linewidth=0, **_paint(mark))


@add_mark.register
def _add_rule(mark: Rule, axes: Axes, panel: Panel) -> Any:
    add = axes.axvline if mark.vertical else axes.axhline
    return add(mark.at, linewidth=mark.width * _POINTS_PER_PIXEL, linestyle=mark.dash, **_paint(mark))


@add_mark.register
def _add_map(mark: Map, axes: Axes, panel: Panel) -> Any:
    pixels = blend(mark.strengths, mark.colours).transpose(1, 0, 2)
    extent = mark.extent_in(panel)
    return axes.imshow(pixels, origin="lower", extent=extent, aspect="auto", interpolation="nearest")


@add_mark.register
def _add_text(mark: Text, axes: Axes, panel: Panel) -> Any:
    box = {"boxstyle": "round,pad=0.3", "facecolor": colour("paper"), "edgecolor": colour(mark.colour)}
    across = ("left", "center", "right")[round(2 * mark.anchor[0])]
    style: dict[str, Any] = {
        "ha": across,
        "va": ("top", "center", "bottom")[round(2 * mark.anchor[1])],
        "fontsize": 0.9 * type_size(),
        "bbox": box if mark.boxed else None,
    }
    text = mark.text if mark.boxed else mark.text.replace(" ", "\N{NO-BREAK SPACE}")  # SVG drops padding
    return axes.text(mark.x, mark.y, text, color=colour("ink"), parse_math=False, **style)


@add_mark.register
def _add_table(mark: Table, axes: Axes, panel: Panel) -> Any:
    """In type that shrinks until every cell fits."""
    rows, columns = len(mark.cells), len(mark.cells[0])
    width, height = 72 * np.array(axes.bbox.size) / axes.figure.dpi / (columns, rows)
    widest = max(len(text) for line in mark.cells for text in line)
    size = min(type_size(), width / (LETTER_WIDTH * (widest + 2)), height / 1.2)
    style: dict[str, Any] = {"ha": "right", "va": "center", "fontsize": size, "transform": axes.transAxes}
    for row, line in enumerate(mark.cells):
        for column, text in enumerate(line):
            x, y = (column + 1 - size / 2 / width) / columns, 1 - (row + 0.5) / rows
            weight = "normal" if row else "bold"
            axes.text(x, y, text, weight=weight, parse_math=False, in_layout=False, **style, **_paint(mark))
