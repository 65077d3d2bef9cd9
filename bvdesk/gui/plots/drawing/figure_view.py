"""A whole figure: its panels with their titles and legends, and a veil for when it is out of date."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QWidget

from bvdesk.figures.marks import Figure
from bvdesk.gui.common.theme import shows_dark
from bvdesk.gui.common.widgets import MUTED, down, label
from bvdesk.gui.plots.drawing.canvas import Canvas
from bvdesk.gui.plots.drawing.items import Look
from bvdesk.gui.plots.drawing.legend import Legend
from bvdesk.gui.plots.drawing.panel_grid import PanelGrid


class _Veil(QWidget):
    def paintEvent(self, event: QPaintEvent) -> None:
        paper = self.palette().base().color()
        paper.setAlphaF(0.62)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), paper)


class FigureView(QWidget):
    """Draws one `Figure`."""

    picked = Signal(str, int)
    hovered = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.figure = Figure([])
        self.line_scale = 1.0
        self.setAutoFillBackground(True)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self._grid = PanelGrid()
        self._grid.made.connect(self._connect)
        self.panels = self._grid.views
        self._legend = Legend()
        self._note = label(role=MUTED)
        self._note.setAlignment(Qt.AlignmentFlag.AlignCenter)
        column = down(self._grid, self._legend, self._note, margin=4, spacing=0)
        column.setStretch(0, 1)
        self.setLayout(column)
        self._veil = _Veil(self)
        self._veil.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._veil.hide()

    def show_figure(self, figure: Figure) -> None:
        self.figure = figure
        look = Look(shows_dark(), self.line_scale, self.font())
        self._grid.setVisible(bool(figure.panels))
        self._grid.show_figure(figure, look)
        self._legend.set_marks(figure.legend if figure.shares_legend else (), look)
        self._note.setText(
            figure.note or (figure.hint if self.line_scale == 1 else "")
        )  # a room needs no hint
        self._note.setVisible(bool(self._note.text()))

    def _connect(self, canvas: Canvas) -> None:
        canvas.picked.connect(self.picked)
        canvas.hovered.connect(self.hovered)

    @property
    def is_dimmed(self) -> bool:
        return not self._veil.isHidden()

    def set_dimmed(self, is_dimmed: bool) -> None:
        self._veil.setVisible(is_dimmed)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._veil.setGeometry(self.rect())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange) and self.figure.panels:
            self.show_figure(self.figure)
