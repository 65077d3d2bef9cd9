"""Draws figure descriptions with matplotlib, for files. It needs no display. Import it on first use."""

import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from textwrap import fill
from threading import Lock
from typing import Any, cast
from unicodedata import east_asian_width
from warnings import filterwarnings

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as PlainCanvas
from matplotlib.text import Text as DrawnText
from matplotlib.transforms import Bbox, ScaledTranslation
from PIL import Image

from bvdesk.errors import InputError, quoted
from bvdesk.export.artists import LETTER_WIDTH, add_mark, type_size
from bvdesk.export.fonts import extra_fonts, families, registered
from bvdesk.export.page import USUAL_PAGE, USUAL_POINTS, Page
from bvdesk.figures.arrangement import (
    LABELS_SHARE,
    EndLabel,
    end_labels,
    label_levels,
    with_room_for_texts,
    without_repeats,
)
from bvdesk.figures.marks import Axis, Figure, Map, Panel, shortened
from bvdesk.figures.palette import colour
from bvdesk.figures.ticks import ticks_of, uncrowded
from bvdesk.tables.wording import counted

_STYLE: dict[Any, Any] = {
    "font.size": USUAL_POINTS,
    "text.parse_math": False,  # a dollar sign in a user's name is a dollar sign
    "text.usetex": False,
    "font.family": families(),
    "text.color": colour("ink"),
    "axes.edgecolor": colour("line"),
    "axes.labelcolor": colour("muted"),
    "xtick.color": colour("line"),
    "xtick.labelcolor": colour("muted"),
    "ytick.left": False,
    "ytick.labelcolor": colour("muted"),
    "axes.titleweight": "bold",
    "axes.spines.left": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": "medium",
    "legend.frameon": False,
    "legend.fontsize": "small",
    "legend.columnspacing": 0.9,
    "legend.handlelength": 1.2,
    "legend.handletextpad": 0.4,
    "legend.labelspacing": 0.25,
    "legend.borderpad": 0,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "bvdesk",
}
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
filterwarnings("ignore", "constrained_layout not applied", module=re.escape(__name__))  # see `_check_room`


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
            width, height = 1.25 * np.array(axes.bbox.size) / axes.figure.dpi
            # Labels beside the curves would lie on the user's other axes.
            if drawn := _draw_panel(axes, panel, (width, height), labels_curves=False):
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


def render(
    figure: Figure, format: str, dpi: int = 300, warnings: Sequence[str] = (), page: Page = USUAL_PAGE
) -> bytes:
    """As `draw`, but the content of a file."""
    content = io.BytesIO()
    with _lock, matplotlib.rc_context(_STYLE | {"font.size": page.points}):
        canvas = _draw(figure, warnings, format, page)
        canvas.savefig(content, format=format, dpi=dpi)
        _check_room(canvas, page)
    return _NOT_XML.sub(b" ", content.getvalue()) if format == "svg" else content.getvalue()


def frames(figures: Sequence[Figure], dpi: int, warnings: Sequence[str], page: Page) -> Iterator[Image.Image]:
    """Pictures of the figures. All take the layout of the wordiest, so nothing jumps."""

    def words(figure: Figure) -> int:
        return sum(
            len(panel.title) + sum(len(mark.label) for mark in panel.legend) for panel in figure.panels
        )

    wordiest = max(figures, key=words)
    style: dict[Any, Any] = _STYLE | {"font.size": page.points}
    given, page = page, replace(page, inches=page.size_for(page.part_of(wordiest)))
    with _lock, matplotlib.rc_context(style):
        model = _draw(wordiest, warnings, page=page)
        model.draw_without_rendering()
        _check_room(model, given)
    for figure in figures:
        with _lock, matplotlib.rc_context(style):
            canvas = _draw(figure, warnings, page=page)
            canvas.set_dpi(dpi)
            if len(canvas.axes) == len(model.axes):
                canvas.set_layout_engine("none")
                for axes, placed in zip(canvas.axes, model.axes, strict=True):
                    axes.set_position(placed.get_position(original=True))
            pixels, size = FigureCanvasAgg(canvas).print_to_buffer()  # type: ignore[no-untyped-call]
        yield Image.frombytes("RGBA", size, pixels).convert("RGB")


def _check_room(canvas: Canvas, page: Page) -> None:
    """Of a canvas that has been laid out, if the user chose its size."""
    if page.inches is None or not canvas.axes:
        return
    needed = Bbox.union([box for axes in canvas.axes if (box := axes.get_tightbbox())])
    overflow = max(-needed.x0, -needed.y0, needed.x1 - canvas.bbox.x1, needed.y1 - canvas.bbox.y1)
    plot = max(min(axes.bbox.size) for axes in canvas.axes)
    em = page.points * canvas.dpi / 72
    if overflow > em / 2 or plot < 3 * em:
        raise InputError(
            f"Type of {page.points:g} pt does not fit. Enlarge the figure, or choose smaller type."
        )


def _draw(figure: Figure, warnings: Sequence[str], format: str = "", page: Page = USUAL_PAGE) -> Canvas:
    """Call it within `rc_context`, whose settings it may change."""
    figure = page.part_of(figure)
    canvas, notes = _draw_panels(figure, page.size_for(figure)), _footnotes(warnings)
    written = "".join([*notes, *(text.get_text() for text in canvas.findobj(DrawnText))])
    fonts, missing = extra_fonts(written)
    if missing and format != "svg":  # an SVG is set in its viewer's fonts
        notes.append(_NO_FONT)
    if not all(font.is_truetype for font in fonts):
        matplotlib.rcParams["pdf.fonttype"] = 3  # as Type 42, such a font makes an invalid PDF
    names = [*matplotlib.rcParams["font.family"], *map(registered, fonts)]
    for text in canvas.findobj(DrawnText):
        text.set_fontfamily(names)
    if notes:
        _add_footnote(canvas, notes, names)
    return canvas


def _add_footnote(canvas: Canvas, notes: Sequence[str], names: list[str]) -> None:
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
    canvas.text(0.1 / width, share / 2, footnote, fontfamily=names, **style)


def _widened(text: str) -> str:
    """With a NUL after each East Asian letter, which is as wide as two others."""
    return "".join(letter + "\0" * (east_asian_width(letter) in ("W", "F")) for letter in text)


def _wrapped(text: str, length: int) -> str:
    return fill(_widened(text), length).replace("\0", "")


def _letters_in(inches: float) -> int:
    return max(8, int(72 * inches / (LETTER_WIDTH * type_size())))


def _draw_panels(figure: Figure, size: tuple[float, float]) -> Canvas:
    columns, panels, (width, height) = figure.columns, without_repeats(figure), size
    rows = max(1, -(-len(panels) // columns))
    canvas = Canvas(size, layout="constrained")
    weights = [panel.weight for panel in panels[:columns]] or [1]
    grid = canvas.add_gridspec(rows, columns, width_ratios=weights)
    shared: dict[str, Any] = {}
    for place, panel in enumerate(panels):
        axes = canvas.add_subplot(grid[divmod(place, columns)])
        room = width * weights[place % columns] / sum(weights), height / rows
        entries = _draw_panel(axes, panel, room, labels_curves=not figure.shares_legend)
        if figure.shares_legend:
            shared |= entries
        elif entries:
            below = ScaledTranslation(0, -3.2 * type_size() / 72, canvas.dpi_scale_trans)
            style: dict[str, Any] = {"bbox_to_anchor": (0.5, 0), "bbox_transform": axes.transAxes + below}
            _add_legend(axes, entries, room[0], style)
    if shared:
        canvas.legend(shared.values(), shared, loc="outside lower center", ncols=_columns_of(shared, width))
    if figure.note:
        canvas.suptitle(_wrapped(figure.note, _letters_in(width)), fontsize="medium", color=colour("muted"))
    return canvas


def _add_legend(axes: Axes, entries: dict[str, Any], inches: float, style: dict[str, Any]) -> None:
    """In a narrow figure the type shrinks a little, so that the legend keeps to two or three lines."""
    is_tall = len(entries) > 2 * _columns_of(entries, inches)
    columns = _columns_of(entries, inches * (1.2 if is_tall else 1))
    size = "x-small" if is_tall else "small"
    axes.legend(entries.values(), entries, loc="upper center", ncols=columns, fontsize=size, **style)


def _columns_of(legend: Collection[str], inches: float) -> int:
    """The most that fit. Each column is as wide as its own longest label."""
    lengths = np.array([len(_widened(label)) + 4 for label in legend])
    widths = {count: sum(map(max, np.array_split(lengths, count))) for count in range(1, len(lengths) + 1)}
    return max((count for count, width in widths.items() if width <= _letters_in(1.25 * inches)), default=1)


def _draw_panel(axes: Axes, panel: Panel, room: tuple[float, float], labels_curves: bool) -> dict[str, Any]:
    """In about so many inches across and down. Returns the legend's entries."""
    letters = _letters_in(0.8 * room[0])
    axes.set_title(_wrapped(shortened(panel.title, max(90, 2 * letters)), letters), parse_math=False)
    axes.set(xscale="log" if panel.x.log else "linear", yscale="log" if panel.y.log else "linear")
    # What the titles, ticks and legend leave for the plot, in lines of text.
    across, down = max(4, 72 * room[0] / type_size() - 6), max(4, 72 * room[1] / type_size() - 10)
    names = max((len(text) for _, text in panel.y.ticks or ()), default=0)
    panel = with_room_for_texts(
        panel, across + 3 - LETTER_WIDTH * names, lambda text: 0.9 * LETTER_WIDTH * len(text)
    )
    labels = end_labels(panel) if labels_curves else []
    widest = LETTER_WIDTH * max((len(_widened(line)) for label in labels for line in label.lines), default=0)
    levels = label_levels(labels, 1.05 / down) if labels and widest + 1 <= LABELS_SHARE * across else None
    if levels:
        _label_curves(axes, labels, levels, across - widest)
    named = {label.mark.label for label in labels} if levels else set()
    entries = {}
    for mark in panel.marks:
        artist = add_mark(mark, axes, panel)
        if mark.label and mark.label not in named:
            # matplotlib leaves out labels that start with an underscore.
            entries[shortened(mark.label, 48).replace("_", "\u200b_", mark.label.startswith("_"))] = artist
    axes.set(xlim=(panel.x.low, panel.x.high), ylim=(panel.y.low, panel.y.high))
    across -= widest * bool(levels)
    x_ticks = ticks_of(panel.x, int(across / 4))
    _label(
        axes.xaxis, panel.x, uncrowded(panel.x, x_ticks, across, lambda text: LETTER_WIDTH * len(text) + 0.3)
    )
    _label(
        axes.yaxis, panel.y, uncrowded(panel.y, ticks_of(panel.y, int(down / 2.5)), down, lambda _text: 0.7)
    )
    if panel.is_square:
        axes.set_box_aspect(1)
    if panel.x.ticks == ():
        axes.spines[:].set_visible(False)
    elif not any(isinstance(mark, Map) for mark in panel.marks):
        axes.grid(
            axis="x" if panel.y.ticks and panel.y.high < 3 and not panel.y.label else "y",
            color=colour("grid"),
        )
    return entries


def _label_curves(axes: Axes, labels: Sequence[EndLabel], levels: Sequence[float], across: float) -> None:
    """A short stroke leads from each curve's end to its label. The plot is `across` lines of text wide."""
    for label, level in zip(labels, levels, strict=True):
        style: dict[str, Any] = {
            "color": colour(label.mark.colour),
            "transform": axes.transAxes,
            "clip_on": False,
        }
        stroke = [1 + 0.15 / across, 1 + 0.8 / across], [label.level, level]
        axes.plot(*stroke, linewidth=0.6, linestyle=label.mark.dash, **style)
        style |= {"va": "center", "fontsize": 0.9 * type_size(), "linespacing": 1.0, "parse_math": False}
        axes.text(1 + 1 / across, level, "\n".join(label.lines), **style)


def _label(drawn: Any, axis: Axis, ticks: Sequence[tuple[float, str]]) -> None:
    drawn.set_label_text("" if axis.is_repeated else shortened(axis.label, 70), parse_math=False)
    texts = ["" if axis.is_repeated else text for _, text in ticks]
    drawn.set_ticks([at for at, _ in ticks], texts, parse_math=False)
    drawn.set_ticks([], minor=True)
