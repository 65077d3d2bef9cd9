"""The labels of a plot's curves, beside their ends."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from bvdesk.figures.arrangement import EndLabel, label_levels
from bvdesk.gui.plots.drawing.items import Look


def _outline(label: EndLabel) -> object:
    return label.lines, label.level, label.mark.colour, label.mark.dash, label.mark.opacity


class CurveLabels(QWidget):
    """It lies against the right edge of a plotting area, and is as high."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.labels: Sequence[EndLabel] = ()
        self._look: Look | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def set_labels(self, labels: Sequence[EndLabel], look: Look) -> None:
        old, self.labels = self.labels, labels
        if look == self._look and [*map(_outline, old)] == [*map(_outline, labels)]:
            return
        self._look = look
        self.setAccessibleName("Curves: " + ", ".join(label.mark.label for label in labels))
        self.update()

    def width_for(self, labels: Sequence[EndLabel]) -> int:
        metrics = self.fontMetrics()
        widths = [metrics.horizontalAdvance(line) for label in labels for line in label.lines]
        return max(widths) + metrics.height() + 6 if widths else 0

    def levels_for(self, labels: Sequence[EndLabel], height: int) -> list[float] | None:
        return label_levels(labels, self.fontMetrics().ascent() * 1.1 / max(1, height))

    def paintEvent(self, event: QPaintEvent) -> None:
        look, height, metrics = self._look, self.height(), self.fontMetrics()
        if look is None:
            return
        indent, spacing = metrics.height(), metrics.ascent() * 1.05
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for label, level in zip(self.labels, self.levels_for(self.labels, height) or (), strict=False):
                middle = height * (1 - level)
                painter.setPen(look.pen(label.mark, 1.1, label.mark.dash))
                painter.drawLine(QPointF(2, height * (1 - label.level)), QPointF(indent - 3, middle))
                painter.setPen(look.colour(label.mark.colour))
                for number, line in enumerate(label.lines):
                    top = middle + (number - len(label.lines) / 2) * spacing
                    flags = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
                    painter.drawText(QRectF(indent, top, self.width(), spacing), flags, line)
