"""A whole figure, as cards side by side, with a veil for when it is out of date."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from bvdesk.figures.arrangement import cards_of
from bvdesk.figures.marks import Figure
from bvdesk.gui.common.theme import GAP, shows_dark
from bvdesk.gui.plots.drawing.card import Card
from bvdesk.gui.plots.drawing.items import Look
from bvdesk.gui.plots.drawing.panel_grid import PanelView

ROOM_LINES = 1.6  # times as wide as at a desk


class _Veil(QWidget):
    def paintEvent(self, event: QPaintEvent) -> None:
        paper = self.palette().base().color()
        paper.setAlphaF(0.62)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), paper)


class FigureView(QWidget):
    """Draws one `Figure`."""

    picked = Signal(str, int)
    made = Signal(object)  # a new `Card`

    def __init__(self, is_for_room: bool) -> None:
        super().__init__()
        self.figure, self.has_menus, self._is_for_room = Figure([]), True, is_for_room
        self.cards: list[Card] = []  # in use
        self._made: list[Card] = []
        self._weights: list[float] = []
        self._layout = QGridLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(GAP * (1 + is_for_room))
        self._veil = _Veil(self)
        self._veil.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._veil.hide()

    @property
    def panels(self) -> list[PanelView]:
        return [view for card in self.cards for view in card.grid.views[: len(card.figure.panels)]]

    def show_figure(self, figure: Figure) -> None:
        self.figure, parts = figure, cards_of(figure)
        look = Look(shows_dark(), ROOM_LINES if self._is_for_room else 1.0, self.font())
        weights = [sum(panel.weight for panel in part.panels[: part.columns]) or 1 for part in parts]
        if weights != self._weights:
            self._weights = weights
            self._arrange()
        note = figure.note or figure.hint * (not self._is_for_room)
        for at, (card, part) in enumerate(zip(self.cards, parts, strict=True)):
            card.show_figure(part, look, note * (at == weights.index(max(weights))), self.has_menus)

    def _arrange(self) -> None:
        count = len(self._weights)
        while len(self._made) < count:
            self._made.append(card := Card(self._is_for_room))
            card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            card.setMinimumSize(170, 170)
            card.grid.made.connect(lambda canvas: canvas.picked.connect(self.picked))
            self.made.emit(card)
        self.cards, columns = self._made[:count], 2 if count == 4 else min(count, 3)
        for at, card in enumerate(self._made):
            self._layout.removeWidget(card)
            if at < count:
                self._layout.addWidget(card, *divmod(at, columns))
            card.setVisible(at < count)
            self._layout.setColumnStretch(at, round(100 * self._weights[at]) if at < columns else 0)
        self._layout.activate()
        self._veil.raise_()

    @property
    def is_dimmed(self) -> bool:
        return not self._veil.isHidden()

    def set_dimmed(self, is_dimmed: bool) -> None:
        self._veil.setVisible(is_dimmed)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._veil.setGeometry(self.rect())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.StyleChange, QEvent.Type.FontChange) and self.figure.panels:
            self.show_figure(self.figure)
