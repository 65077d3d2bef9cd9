"""A legend that lies below its plot, and so never covers data."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QTransform
from PySide6.QtWidgets import QWidget

from bvdesk.figures.marks import Line, Mark, Points, Rule, shortened
from bvdesk.gui.plots.drawing.items import SYMBOLS, Look

MOST_LINES = 4


class Legend(QWidget):
    """The labels of a panel's marks, in wrapping rows."""

    def __init__(self) -> None:
        super().__init__()
        self._marks: Sequence[Mark] = ()
        self._look: Look | None = None
        self._places: list[QRectF] = []

    def set_marks(self, marks: Sequence[Mark], look: Look) -> None:
        self._marks, self._look = marks, look
        self.setAccessibleName("Legend: " + ", ".join(mark.label for mark in marks))
        self._lay_out()
        self.update()

    def _lay_out(self) -> None:
        """Entries flow into centred lines."""
        metrics = self.fontMetrics()
        height = metrics.height() + 1
        lines: list[list[int]] = [[]]
        for mark in self._marks:
            width = metrics.horizontalAdvance(shortened(mark.label, 44)) + 2 * height
            if lines[-1] and sum(lines[-1]) + width > self.width():
                lines.append([])
            lines[-1].append(width)
        self._places = [
            QRectF(max(0, self.width() - sum(line)) / 2 + sum(line[:at]), number * height, width, height)
            for number, line in enumerate(lines[:MOST_LINES])
            for at, width in enumerate(line)
        ]
        self.setFixedHeight(height * min(len(lines), MOST_LINES) + 3 if self._marks else 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._look is None:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for mark, place in zip(self._marks, self._places, strict=False):
                side = place.height()
                _sample(
                    painter,
                    mark,
                    QRectF(place.left() + 0.2 * side, place.top(), 1.1 * side, side),
                    self._look,
                )
                painter.setPen(self._look.colour("ink"))
                text_place = place.adjusted(1.5 * side, 0, side, 0)
                painter.drawText(text_place, Qt.AlignmentFlag.AlignVCenter, shortened(mark.label, 44))


def _sample(painter: QPainter, mark: Mark, place: QRectF, look: Look) -> None:
    fill, middle = look.colour(mark.colour, mark.opacity), place.center()
    if isinstance(mark, Line | Rule):
        painter.setPen(look.pen(mark, mark.width, mark.dash))
        painter.drawLine(QPointF(place.left(), middle.y()), QPointF(place.right(), middle.y()))
    elif isinstance(mark, Points):
        size = min(max(mark.size, 7) * look.scale, 0.75 * place.height())
        shape = pg.graphicsItems.ScatterPlotItem.Symbols[SYMBOLS[mark.symbol]]
        path = QTransform(size, 0, 0, size, middle.x(), middle.y()).map(shape)
        if mark.symbol == "ring":
            painter.strokePath(path, look.pen(mark, 1.3))
        else:
            painter.fillPath(path, fill)
    else:
        painter.fillRect(place.adjusted(0, 0.2 * place.height(), 0, -0.2 * place.height()), fill)
