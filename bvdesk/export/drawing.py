"""Draws figure descriptions with matplotlib, for files. It needs no display. Import it on first use."""

import io
import re
import warnings
from functools import singledispatch
from textwrap import fill
from threading import Lock
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from bvdesk.figures.marks import (
    Axis,
    Band,
    Boxes,
    Figure,
    Line,
    Map,
    Mark,
    Panel,
    Points,
    Rule,
    Text,
    shortened,
)
from bvdesk.figures.palette import blend, colour
from bvdesk.figures.ticks import ticks_of
from bvdesk.learning_set import Array

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # a dollar sign in a user's name is a dollar sign
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "bvdesk",
}
_MARKERS = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D", "ring": "o"}
_POINTS_PER_PIXEL = 0.7
_lock = Lock()  # matplotlib's settings are global
_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")

# A letter that the font lacks shows as a box; matplotlib would also print a warning for each.
warnings.filterwarnings("ignore", "Glyph .* missing", module=re.escape(__name__))


def draw(figure: Figure) -> Canvas:
    with _lock, matplotlib.rc_context(_STYLE):
        return _draw(figure)


def render(figure: Figure, format: str, dpi: int = 300) -> bytes:
    content = io.BytesIO()
    with _lock, matplotlib.rc_context(_STYLE):
        _draw(figure).savefig(content, format=format, dpi=dpi)
    return _NOT_XML.sub(b" ", content.getvalue()) if format == "svg" else content.getvalue()


def _draw(figure: Figure) -> Canvas:
    columns, panels = figure.columns, figure.panels
    rows = max(1, -(-len(panels) // columns))
    listed = max((len(panel.y.ticks or ()) for panel in panels), default=0)
    width = (6.4, 9.0, 11.0)[columns - 1]
    canvas = Canvas((width, rows * max(4.2, 1.5 + 0.22 * listed)), layout="constrained")
    ratios = [panel.weight for panel in panels] if rows == 1 and panels else None
    grid = canvas.add_gridspec(rows, columns, width_ratios=ratios)
    for place, panel in enumerate(panels):
        axes = canvas.add_subplot(grid[divmod(place, columns)])
        drawn = _draw_panel(axes, panel, int(11 * width / columns))
        longest = max(map(len, drawn), default=0)
        if drawn and not figure.shares_legend:
            fitting = max(1, int(15 * width / columns) // (longest + 8))
            axes.legend(drawn.values(), drawn, loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=fitting)
        elif drawn and place == 0:
            fitting = max(1, int(16 * width) // (longest + 8))
            canvas.legend(drawn.values(), drawn, loc="outside lower center", ncols=fitting)
    if figure.note:
        canvas.suptitle(fill(figure.note, int(13 * width)), fontsize=9, color=colour("muted"))
    return canvas


def _draw_panel(axes: Axes, panel: Panel, title_length: int) -> dict[str, Any]:
    """Returns the legend's entries."""
    axes.set_title(fill(shortened(panel.title, 2 * title_length), title_length), parse_math=False)
    axes.set(xscale="log" if panel.x.log else "linear", yscale="log" if panel.y.log else "linear")
    entries = {}
    for mark in panel.marks:
        artist = _add(mark, axes, panel)
        if mark.label:
            # matplotlib leaves out labels that start with an underscore.
            entries[shortened(mark.label, 48).replace("_", "\u200b_", mark.label.startswith("_"))] = artist
    axes.set(xlim=(panel.x.low, panel.x.high), ylim=(panel.y.low, panel.y.high))
    _label(axes.xaxis, panel.x)
    _label(axes.yaxis, panel.y)
    if panel.x.ticks == ():
        axes.spines[:].set_visible(False)
    elif not any(isinstance(mark, Map) for mark in panel.marks):
        axes.grid(
            axis="x" if panel.y.ticks and panel.y.high < 3 and not panel.y.label else "y",
            color=colour("grid"),
        )
    return entries


def _label(drawn: Any, axis: Axis) -> None:
    drawn.set_label_text(shortened(axis.label, 70), parse_math=False)
    ticks = ticks_of(axis)
    drawn.set_ticks([at for at, _ in ticks], [text for _, text in ticks], parse_math=False)
    drawn.set_ticks([], minor=True)


def _near(axis: Axis, values: Array) -> Array:
    return axis.value(axis.position(values))


def _paint(mark: Mark) -> dict[str, Any]:
    return {"color": colour(mark.colour), "alpha": mark.opacity}


@singledispatch
def _add(mark: Mark, axes: Axes, panel: Panel) -> Any:
    raise NotImplementedError(type(mark))


@_add.register
def _add_line(mark: Line, axes: Axes, panel: Panel) -> Any:
    style: dict[str, Any] = {"linewidth": mark.width * _POINTS_PER_PIXEL, "linestyle": mark.dash}
    return axes.plot(_near(panel.x, mark.x), _near(panel.y, mark.y), **style, **_paint(mark))[0]


@_add.register
def _add_band(mark: Band, axes: Axes, panel: Panel) -> Any:
    return axes.fill_between(
        mark.x, _near(panel.y, mark.low), _near(panel.y, mark.high), linewidth=0, **_paint(mark)
    )


@_add.register
def _add_points(mark: Points, axes: Axes, panel: Panel) -> Any:
    style: dict[str, Any] = {"marker": _MARKERS[mark.symbol], "markersize": mark.size * _POINTS_PER_PIXEL}
    style |= {"markerfacecolor": "none"} if mark.symbol == "ring" else {"markeredgewidth": 0}
    return axes.plot(mark.x, _near(panel.y, mark.y), linestyle="none", **style, **_paint(mark))[0]


@_add.register
def _add_boxes(mark: Boxes, axes: Axes, panel: Panel) -> Any:
    heights, widths = np.nan_to_num(mark.top - mark.bottom), mark.right - mark.left
    return axes.bar(mark.left, heights, widths, mark.bottom, align="edge", linewidth=0, **_paint(mark))


@_add.register
def _add_rule(mark: Rule, axes: Axes, panel: Panel) -> Any:
    add = axes.axvline if mark.vertical else axes.axhline
    return add(mark.at, linewidth=mark.width * _POINTS_PER_PIXEL, linestyle=mark.dash, **_paint(mark))


@_add.register
def _add_map(mark: Map, axes: Axes, panel: Panel) -> Any:
    pixels = blend(mark.strengths, mark.colours).transpose(1, 0, 2)
    extent = panel.x.low, panel.x.high, panel.y.low, panel.y.high
    return axes.imshow(pixels, origin="lower", extent=extent, aspect="auto", interpolation="nearest")


@_add.register
def _add_text(mark: Text, axes: Axes, panel: Panel) -> Any:
    box = {"boxstyle": "round,pad=0.3", "facecolor": colour("paper"), "edgecolor": colour(mark.colour)}
    across = ("left", "center", "right")[round(2 * mark.anchor[0])]
    style: dict[str, Any] = {"ha": across, "va": "center", "fontsize": 8, "bbox": box if mark.boxed else None}
    text = mark.text if mark.boxed else mark.text.replace(" ", "\N{NO-BREAK SPACE}")  # SVG drops padding
    return axes.text(mark.x, mark.y, text, color=colour("ink"), parse_math=False, **style)
