"""A small picture of which rows learn and which are tested."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from bvdesk.figures.palette import colour
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.theme import shows_dark
from bvdesk.gui.common.widgets import MUTED, tooltip
from bvdesk.problems.base import Source
from bvdesk.problems.split_sketch import Part, SplitSketch

_LOOKS = {
    Part.FIRST_SET: ("series0", "set 1"),
    Part.SECOND_SET: ("series4", "set 2"),
    Part.TESTED: ("series1", "tested"),
    Part.UNUSED: ("grid", "unused"),
}
_GAP = 0.7  # between runs of rows, in widths of a row


class SplitPicture(QWidget):
    """A strip of rows, coloured by their part in the first round, above its key. Hidden without a table."""

    def __init__(self) -> None:
        super().__init__()
        self.sketch: SplitSketch | None = None
        self._source: Source | None = None
        self._job = LatestJob(self)
        self._job.finished.connect(self._show)
        self.setAccessibleName("Which rows learn and which are tested")
        self.hide()

    def show_source(self, source: Source) -> None:
        if source is not self._source:
            self._source = source
            self._job.submit(source.sketch)  # it shuffles the whole table

    def _show(self, sketch: SplitSketch | None) -> None:
        self.sketch = sketch
        self.setToolTip(
            tooltip(
                f"Some {sketch.caption}, as one round uses them. Each round draws anew." if sketch else ""
            )
        )
        self.setVisible(sketch is not None)
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, 2 * self.fontMetrics().height() + 4)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.sketch is None:
            return
        runs, line = self.sketch.runs, self.fontMetrics().height()
        colours = {part: QColor(colour(name, shows_dark())) for part, (name, _) in _LOOKS.items()}
        colours[Part.UNUSED] = self.palette().mid().color()
        with QPainter(self) as painter:
            width, left = self.width() / (sum(map(len, runs)) + _GAP * (len(runs) - 1)), 0.0
            for run in runs:
                for part in run:
                    painter.fillRect(QRectF(left, 2, width - 1, line - 3), colours[part])
                    left += width
                left += _GAP * width
            left = 0
            painter.setPen(self.palette().color(MUTED))
            for part, (_, word) in _LOOKS.items():
                if any(part in run for run in runs):
                    painter.fillRect(QRectF(left, 1.3 * line, line / 2, line / 2), colours[part])
                    painter.drawText(
                        QRectF(left + 0.7 * line, line, self.width(), line + 2),
                        Qt.AlignmentFlag.AlignVCenter,
                        word,
                    )
                    left += 1.3 * line + self.fontMetrics().horizontalAdvance(word)
