"""Paints a `Table` as one item, in type that shrinks until every cell fits."""

from typing import Any

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter
from PySide6.QtWidgets import QGraphicsRectItem

from bvdesk.figures.marks import Table


class TableItem(QGraphicsRectItem):
    """Its rectangle is the plotting area."""

    def set_table(self, table: Table, font: QFont, ink: QColor) -> None:
        self._table, self._font, self._ink = table, font, ink
        self.update()

    def paint(self, painter: QPainter, *_: Any) -> None:
        cells, area = self._table.cells, painter.transform().mapRect(self.rect())
        width, height = area.width() / len(cells[0]), area.height() / len(cells)
        font = QFont(self._font)
        font.setBold(True)
        metrics = QFontMetricsF(font)
        widest = max(metrics.horizontalAdvance(text) for line in cells for text in line)
        scale = min(1.15, width / (widest + metrics.height()), 1.1 * height / metrics.height())
        font.setPointSizeF(scale * font.pointSizeF())
        painter.resetTransform()
        painter.setPen(self._ink)
        flags = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
        for row, line in enumerate(cells):
            font.setBold(row == 0)
            painter.setFont(font)
            for column, text in enumerate(line):
                cell = QRectF(area.left() + column * width, area.top() + row * height, width, height)
                painter.drawText(cell.adjusted(0, 0, -scale * metrics.height() / 2, 0), flags, text)
