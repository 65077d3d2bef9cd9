"""A whole figure: its panels with their titles and legends, and a veil for when it is out of date."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from bvdesk.figures.marks import Figure
from bvdesk.gui.common.theme import shows_dark
from bvdesk.gui.common.widgets import MUTED, down, label
from bvdesk.gui.plots.canvas import Canvas
from bvdesk.gui.plots.items import Look
from bvdesk.gui.plots.legend import Legend


class _Veil(QWidget):
    def paintEvent(self, event: QPaintEvent) -> None:
        paper = self.palette().base().color()
        paper.setAlphaF(0.62)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), paper)


class _PanelView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title = label(bold=True, wrap=False)
        self.title.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.title.setMargin(2)
        self.canvas, self.legend = Canvas(), Legend()
        self.setLayout(down(self.title, self.canvas, self.legend, spacing=0))

    def set_title(self, text: str) -> None:
        self.title.setAccessibleName(text)
        self.title.setText(
            self.title.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, self.width() - 4)
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.set_title(self.title.accessibleName())


class FigureView(QWidget):
    """Draws one `Figure`."""

    picked = Signal(str, int)
    hovered = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.figure = Figure([])
        self.line_scale = 1.0
        self.panels: list[_PanelView] = []
        self._arrangement: tuple[int, ...] = ()
        self.setAutoFillBackground(True)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self._grid = QGridLayout()
        self._grid.setSpacing(4)
        self._legend = Legend()
        self._note = label(role=MUTED)
        self._note.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._column = down(self._grid, self._legend, self._note, margin=4, spacing=0)
        self.setLayout(self._column)
        self._veil = _Veil(self)
        self._veil.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._veil.hide()

    def show_figure(self, figure: Figure) -> None:
        self.figure = figure
        look = Look(shows_dark(), self.line_scale, self.font())
        self._arrange(figure)
        shares_legend = figure.shares_legend
        for view, panel in zip(self.panels, figure.panels, strict=False):
            view.set_title(panel.title)
            view.canvas.show_panel(panel, look)
            view.legend.set_marks(() if shares_legend else panel.legend, look)
        self._legend.set_marks(figure.panels[0].legend if shares_legend else (), look)
        self._note.setText(figure.note or figure.hint)
        self._note.setVisible(bool(figure.note or figure.hint))

    def _arrange(self, figure: Figure) -> None:
        weights = tuple(panel.weight for panel in figure.panels)
        self._column.setStretch(0, int(bool(weights)))
        self._column.setStretch(2, int(not weights))
        if weights == self._arrangement:
            return
        self._arrangement = weights
        while len(self.panels) < len(weights):
            self.panels.append(_PanelView())
            self.panels[-1].canvas.picked.connect(self.picked)
            self.panels[-1].canvas.hovered.connect(self.hovered)
        for place, view in enumerate(self.panels):
            self._grid.removeWidget(view)
            if place < len(weights):
                self._grid.addWidget(view, *divmod(place, figure.columns))
            view.setVisible(place < len(weights))
        for column in range(3):
            self._grid.setColumnStretch(
                column, weights[column] if column < min(figure.columns, len(weights)) else 0
            )

    def set_dimmed(self, is_dimmed: bool) -> None:
        self._veil.setVisible(is_dimmed)
        self._veil.raise_()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._veil.setGeometry(self.rect())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange) and self.panels:
            self.show_figure(self.figure)
