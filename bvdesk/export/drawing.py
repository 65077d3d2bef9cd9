"""Draws figure descriptions with matplotlib, for files. It needs no display. Import it on first use."""

import io
import re
from collections.abc import Sequence
from functools import singledispatch
from textwrap import fill
from threading import Lock
from typing import Any, cast
from unicodedata import east_asian_width
from warnings import filterwarnings

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as PlainCanvas
from matplotlib.text import Text as DrawnText

from bvdesk.errors import InputError, quoted
from bvdesk.export.fonts import extra_fonts, registered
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
from bvdesk.tables.wording import counted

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

MOST_WARNINGS = 3
_FOOTNOTE_POINTS = 7
_NO_FONT = (
    "Some letters show as boxes because no installed font has them. Install a font for their script, "
    "such as Noto (on Debian, fonts-noto-cjk or fonts-noto-core), and export again."
)

# The footnote says it once; matplotlib would print a warning for each letter.
filterwarnings("ignore", "Glyph .* missing", module=re.escape(__name__))


class Canvas(PlainCanvas):
    """A matplotlib figure that shows itself in a notebook, even before pyplot has been imported."""

    def _repr_png_(self) -> bytes:
        content = io.BytesIO()
        with _lock, matplotlib.rc_context(_STYLE):
            self.savefig(content, format="png", dpi=100)
        return content.getvalue()


def draw(figure: Figure, warnings: Sequence[str] = ()) -> Canvas:
    """The first few `warnings` become a footnote."""
    with _lock, matplotlib.rc_context(_STYLE):
        return _draw(figure, warnings)


def draw_into(given: Any, figure: Figure, warnings: Sequence[str] = ()) -> PlainCanvas:
    """As `draw`, into the user's axes: one for each panel, or one that is divided among them."""
    places = list(np.ravel(np.array(given, object)))
    if not places or not all(isinstance(axes, Axes) for axes in places):
        raise InputError(f"must be matplotlib axes, or a list of them, not {quoted(given)}.", ("ax",))
    panels, host = figure.panels, places[0]
    if len(places) not in (1, len(panels)):
        raise InputError(
            f"holds {len(places)} axes, but this view has {counted(len(panels), 'panel')}.", ("ax",)
        )
    with _lock, matplotlib.rc_context(_STYLE):
        if len(places) != len(panels):
            host.set_axis_off()
            count = len(panels)
            places = [
                host.inset_axes((at / (count - 0.25), 0, 0.75 / (count - 0.25), 1)) for at in range(count)
            ]
        for axes, panel in zip(places, panels, strict=True):
            if drawn := _draw_panel(axes, panel, max(20, int(11 * axes.bbox.width / axes.figure.dpi))):
                axes.legend(drawn.values(), drawn)
        if notes := [*filter(None, [figure.note]), *_footnotes(warnings)]:
            length = max(30, int(16 * host.bbox.width / host.figure.dpi))
            text = "\n".join(_wrapped(note, length) for note in notes)
            style: dict[str, Any] = {"fontsize": _FOOTNOTE_POINTS, "color": colour("muted"), "va": "top"}
            host.annotate(
                text, (0, 0), (0, -36), xycoords="axes fraction", textcoords="offset points", **style
            )
    return cast(PlainCanvas, host.get_figure(root=True))


def _footnotes(warnings: Sequence[str]) -> list[str]:
    notes = [f"Warning: {shortened(warning, 400)}" for warning in warnings[:MOST_WARNINGS]]
    if len(warnings) > MOST_WARNINGS:
        notes.append(f"… and {len(warnings) - MOST_WARNINGS:,} more.")
    return notes


def render(figure: Figure, format: str, dpi: int = 300, warnings: Sequence[str] = ()) -> bytes:
    """As `draw`, but the content of a file."""
    content = io.BytesIO()
    with _lock, matplotlib.rc_context(_STYLE):
        _draw(figure, warnings, format).savefig(content, format=format, dpi=dpi)
    return _NOT_XML.sub(b" ", content.getvalue()) if format == "svg" else content.getvalue()


def _draw(figure: Figure, warnings: Sequence[str], format: str = "") -> Canvas:
    """Call it within `rc_context`, whose settings it may change."""
    canvas, notes = _draw_panels(figure), _footnotes(warnings)
    written = "".join([*notes, *(text.get_text() for text in canvas.findobj(DrawnText))])
    fonts, missing = extra_fonts(written)
    if missing and format != "svg":  # an SVG is set in its viewer's fonts
        notes.append(_NO_FONT)
    if not all(font.is_truetype for font in fonts):
        matplotlib.rcParams["pdf.fonttype"] = 3  # as Type 42, such a font makes an invalid PDF
    families = [*matplotlib.rcParams["font.family"], *map(registered, fonts)]
    for text in canvas.findobj(DrawnText):
        text.set_fontfamily(families)
    if notes:
        _add_footnote(canvas, notes, families)
    return canvas


def _add_footnote(canvas: Canvas, notes: Sequence[str], families: list[str]) -> None:
    """In a strip added below the figure, so that the panels and legends keep their room."""
    width, height = canvas.get_size_inches()
    footnote = "\n".join(_wrapped(note, int(15 * width)) for note in notes)
    strip = (1.5 * (footnote.count("\n") + 1) + 1) * _FOOTNOTE_POINTS / 72  # inches
    canvas.set_size_inches(width, height + strip)
    share = strip / (height + strip)
    floor = share
    for legend in canvas.legends:  # the layout neither lifts a shared legend nor makes room for a lifted one
        legend.set_bbox_to_anchor((0, share, 1, 1 - share))
        floor = legend.get_window_extent().y1 / canvas.bbox.height
    canvas.set_layout_engine("constrained", rect=(0, floor, 1, 1 - floor))
    style: dict[str, Any] = {"fontsize": _FOOTNOTE_POINTS, "color": colour("muted"), "va": "center"}
    canvas.text(0.1 / width, share / 2, footnote, fontfamily=families, **style)


def _widened(text: str) -> str:
    """With a NUL after each East Asian letter, which is as wide as two others."""
    return "".join(letter + "\0" * (east_asian_width(letter) in ("W", "F")) for letter in text)


def _wrapped(text: str, length: int) -> str:
    return fill(_widened(text), length).replace("\0", "")


def _draw_panels(figure: Figure) -> Canvas:
    columns, panels = figure.columns, figure.panels
    rows = max(1, -(-len(panels) // columns))
    listed = max((len(panel.y.ticks or ()) for panel in panels), default=0)
    width = (6.4, 9.0, 11.0)[columns - 1]
    canvas = Canvas((width, rows * max(4.2, 1.5 + 0.22 * listed)), layout="constrained")
    ratios = [panel.weight for panel in panels] if rows == 1 and panels else None
    grid = canvas.add_gridspec(rows, columns, width_ratios=ratios)
    for place, panel in enumerate(panels):
        axes = canvas.add_subplot(grid[divmod(place, columns)])
        share = panel.weight / sum(ratios) if ratios else 1 / columns
        drawn = _draw_panel(axes, panel, int(11 * width * share))
        longest = max((len(_widened(label)) for label in drawn), default=0)
        if drawn and not figure.shares_legend:
            fitting = max(1, int(15 * width / columns) // (longest + 8))
            axes.legend(drawn.values(), drawn, loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=fitting)
        elif drawn and place == 0:
            fitting = max(1, int(16 * width) // (longest + 8))
            canvas.legend(drawn.values(), drawn, loc="outside lower center", ncols=fitting)
    if figure.note:
        canvas.suptitle(_wrapped(figure.note, int(13 * width)), fontsize=9, color=colour("muted"))
    return canvas


def _draw_panel(axes: Axes, panel: Panel, title_length: int) -> dict[str, Any]:
    """Returns the legend's entries."""
    axes.set_title(_wrapped(shortened(panel.title, 2 * title_length), title_length), parse_math=False)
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
    extent = mark.extent_in(panel)
    return axes.imshow(pixels, origin="lower", extent=extent, aspect="auto", interpolation="nearest")


@_add.register
def _add_text(mark: Text, axes: Axes, panel: Panel) -> Any:
    box = {"boxstyle": "round,pad=0.3", "facecolor": colour("paper"), "edgecolor": colour(mark.colour)}
    across = ("left", "center", "right")[round(2 * mark.anchor[0])]
    style: dict[str, Any] = {"ha": across, "va": "center", "fontsize": 8, "bbox": box if mark.boxed else None}
    text = mark.text if mark.boxed else mark.text.replace(" ", "\N{NO-BREAK SPACE}")  # SVG drops padding
    return axes.text(mark.x, mark.y, text, color=colour("ink"), parse_math=False, **style)
