"""One panel's axes and marks."""

from collections import defaultdict
from dataclasses import replace
from html import escape
from math import inf
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QCoreApplication, QEvent, QMargins, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem

from bvdesk.figures.arrangement import with_room_for_texts
from bvdesk.figures.marks import Axis, Band, Line, Mark, Panel, Points, Rule, looks_same
from bvdesk.figures.readout import nearest_stop, next_stop, readout
from bvdesk.figures.ticks import ticks_of, uncrowded
from bvdesk.gui.plots.drawing.items import ITEMS, Look
from bvdesk.learning_set import Array

SPARE_ITEMS = 20  # of each kind, kept hidden for the next figure
PADDING = 4, 8, 14, 5  # left, top, right and bottom
_KEPT = QGraphicsItem.CacheMode.DeviceCoordinateCache


class Canvas(pg.GraphicsView):  # type: ignore[misc]  # pyqtgraph has no annotations
    """Draws one `Panel`, and reports clicks and hovering."""

    picked = Signal(str, int)  # what the panel picks, and which of its stops
    hovered = Signal(str)
    reframed = Signal()  # its axes have changed, and perhaps its margins

    def __init__(self) -> None:
        super().__init__()
        self.panel: Panel | None = None
        self._look: Look | None = None
        self._pointer: QPointF | None = None
        self._items: dict[type[Mark], list[Any]] = defaultdict(list)
        self._filled: dict[Any, Mark] = {}  # what each item shows
        self._shown_ticks: dict[str, object] = {}
        self._shown_styles: dict[str, object] = {}
        # The ranges are the figure's own, and stray wheel turns must not lose a lecturer's place.
        self._box = pg.ViewBox(enableMenu=False, enableMouse=False, defaultPadding=0)
        self._box.disableAutoRange()
        self._axes = {
            side: pg.AxisItem(side, linkView=self._box, maxTickLength=0) for side in ("left", "bottom")
        }
        layout = pg.GraphicsLayout()
        layout.setContentsMargins(*PADDING)
        layout.setSpacing(0)
        for item, row, column in (
            (self._axes["left"], 0, 0),
            (self._box, 0, 1),
            (self._axes["bottom"], 1, 1),
        ):
            layout.addItem(item, row, column)
        for axis in self._axes.values():
            axis.enableAutoSIPrefix(False)
            for item in (axis, axis.label):
                item.setCacheMode(_KEPT)
        self._grid = QGraphicsPathItem()
        self._grid.setZValue(-1)
        self._box.addItem(self._grid, ignoreBounds=True)
        self.setCentralItem(layout)
        # Qt's bounds take no account of a cosmetic pen's width, so partial updates would leave ghosts.
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)

    @property
    def margins(self) -> QMargins:
        """Around its plotting area."""
        axes = int(self._axes["left"].fixedWidth or 0), int(self._axes["bottom"].fixedHeight or 0)
        return QMargins(*PADDING) + QMargins(axes[0], 0, 0, axes[1])

    def show_panel(self, panel: Panel, look: Look) -> None:
        """Only what has changed is drawn anew, so that a fit can follow the pointer."""
        old, is_restyled = self.panel, look != self._look
        self.panel, self._look = panel, look
        if is_restyled:
            self.setBackground(look.colour("paper"))
        self.setAccessibleName(f"Plot: {panel.title}")
        if old is None or old.picks != panel.picks:
            self.setFocusPolicy(
                Qt.FocusPolicy.StrongFocus if panel.picks == "case" else Qt.FocusPolicy.NoFocus
            )
            self.setCursor(Qt.CursorShape.PointingHandCursor if panel.picks else Qt.CursorShape.ArrowCursor)
        if is_restyled or old is None or (old.x, old.y) != (panel.x, panel.y):
            self._filled.clear()
            self._show_axes()
        elif not panel.y.label:  # the texts beside its bars may need other room
            self._show_axes()
        cursor = (
            []
            if panel.cursor is None
            else [Rule(panel.cursor, True, "solid", 3, colour="muted", opacity=0.45)]
        )
        used: dict[type[Mark], int] = defaultdict(int)
        for depth, mark in enumerate([*cursor, *panel.marks]):
            kind = type(mark)
            make, fill = ITEMS[kind]
            if used[kind] == len(self._items[kind]):
                self._items[kind].append(make())
                self._box.addItem(self._items[kind][-1], ignoreBounds=True)
            item = self._items[kind][used[kind]]
            used[kind] += 1
            is_same = looks_same(mark, self._filled.get(item))
            # Pixels are worth keeping only for a mark that outlasts a figure.
            caching = _KEPT if is_same and kind in (Line, Band, Points) else QGraphicsItem.CacheMode.NoCache
            if caching != item.cacheMode():
                item.setCacheMode(caching)
            if not is_same:
                fill(item, mark, panel, look)
                self._filled[item] = mark
            item.setZValue(depth)
            item.show()
        for kind, items in self._items.items():
            while len(items) > used[kind] + SPARE_ITEMS:
                self._filled.pop(items[-1], None)
                self._box.removeItem(items.pop())
            for item in items[used[kind] :]:
                item.hide()
        if self._pointer is not None:
            self.hovered.emit(readout(panel, *self.value_at(self._pointer)))

    def settle(self) -> None:
        """Does now what pyqtgraph would do while painting, which would then paint everything again."""
        self.centralWidget.layout.activate()
        self.scene().prepareForPaint()
        QCoreApplication.sendPostedEvents(self.scene(), QEvent.Type.MetaCall)

    def _show_axes(self) -> None:
        panel, look = self.panel, self._look
        if panel is None or look is None:
            return
        metrics, width = QFontMetrics(look.font), self.width() - self.margins.left() - self.margins.right()
        panel = with_room_for_texts(panel, width, lambda text: metrics.horizontalAdvance(text) + 4)
        ranges = [
            (float(axis.position(axis.low)), float(axis.position(axis.high))) for axis in (panel.x, panel.y)
        ]
        self._box.setRange(xRange=ranges[0], yRange=ranges[1], padding=0)
        line = metrics.height()
        self._show_axis("left", panel.y, self.height() // (3 * line), look)
        self._show_axis("bottom", panel.x, (self.width() - self.margins.left()) // (4 * line), look)

    def _show_axis(self, side: str, axis: Axis, room: int, look: Look) -> None:
        metrics, is_left = QFontMetrics(look.font), side == "left"
        margins = self.margins
        length = (
            self.height() - margins.bottom() - margins.top()
            if is_left
            else self.width() - margins.left() - margins.right()
        )
        kept = uncrowded(
            axis,
            ticks_of(axis, room),
            length,
            lambda text: metrics.ascent() if is_left else metrics.horizontalAdvance(text) + 5,
            (inf, inf) if is_left else (margins.left(), margins.right() + 2),
        )
        spare = 2 * (margins.top() if is_left else min(margins.left(), margins.right())) - metrics.ascent()
        axis = replace(
            axis, label=metrics.elidedText(axis.label, Qt.TextElideMode.ElideMiddle, length + spare)
        )
        ticks = [(float(axis.position(at)), text) for at, text in kept]
        if is_left:
            self._show_grid([at for at, _ in ticks] if axis.ticks is None else [], look)
        if axis.is_repeated:
            axis, ticks = replace(axis, label=""), [(at, "") for at, _ in ticks]
        if self._shown_ticks.get(side) == (axis.label, ticks, look):
            return
        self._shown_ticks[side] = axis.label, ticks, look
        item = self._axes[side]
        item.setTicks([ticks])
        if self._shown_styles.get(side) != (axis.label, bool(ticks), look):
            self._shown_styles[side] = axis.label, bool(ticks), look
            _style_axis(item, axis.label, bool(ticks) and not is_left, look)
        title = metrics.height() + 2 if axis.label else 0
        if side == "left":
            item.setWidth(title + 12 + max((metrics.horizontalAdvance(text) for _, text in ticks), default=0))
        else:
            item.setHeight(title + 8 + (metrics.height() if ticks and not axis.is_repeated else 0))
        item.resizeEvent()  # only there does pyqtgraph centre a new title
        self.reframed.emit()

    def _show_grid(self, levels: list[float], look: Look) -> None:
        path, (left, right) = QPainterPath(), self._box.viewRange()[0]
        for level in levels:
            path.moveTo(left, level)
            path.lineTo(right, level)
        self._grid.setPath(path)
        self._grid.setPen(QPen(look.colour("grid"), 0))

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if event is not None and "_axes" in vars(self):
            self._show_axes()

    def plotting_area(self) -> QRectF:
        """In pixels."""
        return QRectF(self.mapFromScene(self._box.sceneBoundingRect()).boundingRect())

    def holds(self, place: QPointF) -> bool:
        return self.plotting_area().contains(place)

    def value_at(self, place: QPointF) -> tuple[float, float]:
        """The coordinates of a pixel, or of the nearest one between the axes."""
        assert self.panel is not None
        point = self._box.mapSceneToView(self.mapToScene(place.toPoint()))
        (left, right), (bottom, top) = self._box.viewRange()
        x, y = min(max(point.x(), left), right), min(max(point.y(), bottom), top)
        return float(self.panel.x.value(x)), float(self.panel.y.value(y))

    def pixels_of(self, xy: Array) -> Array:
        """Both are (points, 2)."""
        assert self.panel is not None
        area, ((left, right), (bottom, top)) = self.plotting_area(), self._box.viewRange()
        x = area.left() + (self.panel.x.position(xy[:, 0]) - left) / (right - left) * area.width()
        y = area.bottom() - (self.panel.y.position(xy[:, 1]) - bottom) / (top - bottom) * area.height()
        return np.column_stack([x, y])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        panel = self.panel
        if panel is None:
            return
        self._pointer = event.position()
        x, y = self.value_at(self._pointer)
        self.hovered.emit(readout(panel, x, y))
        stop = nearest_stop(panel, x, y) if event.buttons() & Qt.MouseButton.LeftButton else None
        if stop is not None:
            self.picked.emit(panel.picks, stop)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        direction = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key()))
        stop = next_stop(self.panel, direction) if self.panel and direction else None
        if self.panel is None or stop is None:
            event.ignore()
        else:
            self.picked.emit(self.panel.picks, stop)

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.hovered.emit("")

    def hideEvent(self, event: QEvent) -> None:
        self.leaveEvent(event)


def _style_axis(item: Any, title: str, has_line: bool, look: Look) -> None:
    item.setStyle(
        tickFont=look.font, autoExpandTextSpace=False, hideOverlappingLabels=False, textFillLimits=[(0, 1.0)]
    )
    item.setPen(look.colour("line", float(has_line)))
    item.setTextPen(look.colour("muted"))
    size = f"{look.font.pointSizeF()}pt"
    item.setLabel(escape(title), **{"color": look.colour("muted").name(), "font-size": size})
