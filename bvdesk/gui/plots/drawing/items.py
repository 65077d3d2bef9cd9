"""Turns marks into pyqtgraph items. Items are made once, and then given new data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsPathItem

from bvdesk.figures.marks import Band, Boxes, Dash, Line, Map, Mark, Panel, Points, Rule, Table, Text
from bvdesk.figures.palette import blend, colour
from bvdesk.gui.plots.drawing.table_item import TableItem

SYMBOLS = {"circle": "o", "square": "s", "triangle": "t1", "diamond": "d", "ring": "o"}
_DASHES = {"solid": Qt.PenStyle.SolidLine, "dashed": Qt.PenStyle.DashLine, "dotted": Qt.PenStyle.DotLine}


@dataclass(frozen=True)
class Look:
    """The theme, line scale and font that marks are drawn with."""

    dark: bool
    scale: float  # of lines and symbols; larger for a projector
    font: QFont

    def colour(self, name: str, opacity: float = 1.0) -> QColor:
        made = QColor(colour(name, self.dark))
        made.setAlphaF(opacity)
        return made

    def pen(self, mark: Mark, width: float, dash: Dash = "solid") -> QPen:
        # Many curves are drawn one pixel wide, which is twenty times faster than any other width.
        pen = QPen(
            self.colour(mark.colour, min(1.0, mark.opacity * self.scale)),
            width * self.scale if width > 1 else 0,
            _DASHES[dash],
        )
        pen.setCosmetic(True)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        return pen


def _shape() -> QGraphicsPathItem:
    item = QGraphicsPathItem()
    item.setPen(Qt.PenStyle.NoPen)
    return item


def _line(item: Any, mark: Line, panel: Panel, look: Look) -> None:
    x, y = panel.x.position(mark.x), panel.y.position(mark.y)
    item.setPath(pg.arrayToQPath(x, y, connect="finite") if np.isfinite(x + y).sum() > 1 else QPainterPath())
    item.setPen(look.pen(mark, mark.width, mark.dash))


def _band(item: Any, mark: Band, panel: Panel, look: Look) -> None:
    known = np.isfinite(mark.low + mark.high)
    x = panel.x.position(mark.x[known])
    outline = (
        np.concatenate([x, x[::-1]]),
        panel.y.position(np.concatenate([mark.low[known], mark.high[known][::-1]])),
    )
    item.setPath(pg.arrayToQPath(*outline) if x.size else QPainterPath())
    item.setBrush(look.colour(mark.colour, mark.opacity))


def _points(item: Any, mark: Points, panel: Panel, look: Look) -> None:
    known = np.isfinite(mark.x + mark.y)
    is_ring = mark.symbol == "ring"
    item.setData(
        panel.x.position(mark.x[known]),
        panel.y.position(mark.y[known]),
        symbol=SYMBOLS[mark.symbol],
        size=mark.size * look.scale,
        pen=look.pen(mark, 1.3) if is_ring else None,
        brush=None if is_ring else look.colour(mark.colour, mark.opacity),
    )


def _boxes(item: Any, mark: Boxes, panel: Panel, look: Look) -> None:
    path = QPainterPath()
    edges = np.column_stack(
        [
            panel.x.position(mark.left),
            panel.y.position(mark.bottom),
            panel.x.position(mark.right),
            panel.y.position(mark.top),
        ]
    )
    for left, bottom, right, top in edges[np.isfinite(edges).all(axis=1)].tolist():
        path.addRect(left, bottom, right - left, top - bottom)
    item.setPath(path)
    item.setBrush(look.colour(mark.colour, mark.opacity))


def _rule(item: Any, mark: Rule, panel: Panel, look: Look) -> None:
    at = np.full(2, mark.at)
    ends = (
        (at, np.array([panel.y.low, panel.y.high]))
        if mark.vertical
        else (np.array([panel.x.low, panel.x.high]), at)
    )
    _line(
        item,
        Line(ends[0], ends[1], mark.width, mark.dash, colour=mark.colour, opacity=mark.opacity),
        panel,
        look,
    )


def _map(item: Any, mark: Map, panel: Panel, look: Look) -> None:
    pixels = blend(mark.strengths, mark.colours, look.dark)
    if pixels.shape[1] == 1:  # pyqtgraph draws nothing of an image that is one pixel high
        pixels = pixels.repeat(2, axis=1)
    item.setImage(pixels, levels=None, autoLevels=False)
    left, right, bottom, top = mark.extent_in(panel)
    item.setRect(QRectF(left, bottom, right - left, top - bottom))


def _table(item: Any, mark: Table, panel: Panel, look: Look) -> None:
    item.setRect(QRectF(panel.x.low, panel.y.low, panel.x.high - panel.x.low, panel.y.high - panel.y.low))
    item.set_table(mark, look.font, look.colour(mark.colour))


def _text(item: Any, mark: Text, panel: Panel, look: Look) -> None:
    item.setFont(look.font)
    item.setText(mark.text, look.colour("muted" if mark.colour == "muted" and not mark.boxed else "ink"))
    item.border = look.pen(mark, 1.3) if mark.boxed else pg.mkPen(None)
    item.fill = pg.mkBrush(look.colour("paper") if mark.boxed else None)
    item.textItem.document().setDocumentMargin(2)
    item.setAnchor(mark.anchor)
    item.setPos(float(panel.x.position(mark.x)), float(panel.y.position(mark.y)))


# For each kind of mark: how to make its item, and how to fill it.
ITEMS: dict[type[Mark], tuple[Callable[[], Any], Callable[[Any, Any, Panel, Look], None]]] = {
    Line: (QGraphicsPathItem, _line),
    Rule: (QGraphicsPathItem, _rule),
    Band: (_shape, _band),
    Boxes: (_shape, _boxes),
    Points: (pg.ScatterPlotItem, _points),
    Map: (pg.ImageItem, _map),
    Text: (pg.TextItem, _text),
    Table: (TableItem, _table),
}
