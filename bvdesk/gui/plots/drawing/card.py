"""A card: a heading that states its finding, its two menus, and one or more panels."""

from PySide6.QtCore import QEvent, QRect, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QMenu, QSizePolicy, QWidget

from bvdesk.figures.layers import LAYER_TITLES
from bvdesk.figures.marks import Figure
from bvdesk.figures.readout import BETWEEN_VALUES
from bvdesk.gui.common.icons import IconButton
from bvdesk.gui.common.theme import PAD
from bvdesk.gui.common.widgets import MUTED, across, down, label, of_kind, tooltip
from bvdesk.gui.plots.drawing.items import Look
from bvdesk.gui.plots.drawing.legend import Legend
from bvdesk.gui.plots.drawing.panel_grid import PanelGrid, has_panel_titles


class Heading(QWidget):
    """Always two lines high, so that a plot holds still while its finding changes.

    The second line has what did not fit on the first, and then the caption, or the values under the pointer.
    """

    def __init__(self) -> None:
        super().__init__()
        self.finding = self.caption = self.readout = ""
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def set_texts(self, finding: str, caption: str) -> None:
        if (finding, caption) != (self.finding, self.caption):
            self.finding, self.caption = finding, caption
            self.setAccessibleName(f"{finding}. {caption}")
            self.update()

    def set_readout(self, text: str) -> None:
        self.readout = text
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, 2 * self.fontMetrics().height() + 3)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip:
            self.setToolTip(tooltip(f"{self.finding}\n{self.caption}".strip()))
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        bold = QFont(self.font())
        bold.setWeight(QFont.Weight.DemiBold)
        metrics, words, width = QFontMetrics(bold), self.finding.split(), self.width()
        count = len(words)
        while count > 1 and metrics.horizontalAdvance(" ".join(words[:count])) > width:
            count -= 1
        rest = "" if self.readout else " ".join(words[count:])
        indent, second = (
            metrics.horizontalAdvance(f"{rest}   ") * bool(rest),
            self.readout or " ".join(self.caption.split()),
        )
        # Cut short, a readout would show a wrong number, so it loses whole values.
        while BETWEEN_VALUES in second and self.fontMetrics().horizontalAdvance(second) > width:
            second = second.rpartition(BETWEEN_VALUES)[0]
        with QPainter(self) as painter:
            for text, line, left, font, role in (
                (" ".join(words[:count]), 0, 0, bold, self.foregroundRole()),
                (rest, 1, 0, bold, self.foregroundRole()),
                (second, 1, indent, self.font(), self.foregroundRole() if self.readout else MUTED),
            ):
                painter.setFont(font)
                painter.setPen(self.palette().color(role))
                shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, width - left)
                painter.drawText(
                    QRect(left, line * (metrics.height() + 2), width, metrics.height()), 0, shown
                )


class _Switches(QMenu):
    """A menu that stays open, so that layers can be added one after another."""

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if action := self.actionAt(event.position().toPoint()):
            action.trigger()
        else:
            super().mouseReleaseEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.text() == " " and (action := self.activeAction()):
            action.trigger()
        else:
            super().keyPressEvent(event)


class Card(QFrame):
    """Draws one of the parts that `cards_of` gives. Its owner fills the menus."""

    def __init__(self, is_for_room: bool) -> None:
        super().__init__()
        of_kind(self, "flat" if is_for_room else "card")
        self.figure, self._is_for_room = Figure([]), is_for_room
        self.heading, self.grid, self._legend, self.note = Heading(), PanelGrid(), Legend(), label(role=MUTED)
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.layers_menu, self.menu = _Switches(self), QMenu(self, toolTipsVisible=True)
        self._layers = IconButton("layers", "Layers", self.layers_menu, "bare")
        self._more = IconButton("more", "View, axes and export", self.menu, "bare")
        self.grid.made.connect(lambda canvas: canvas.hovered.connect(self.heading.set_readout))
        top = across(self.heading, down(across(self._layers, self._more, spacing=2), None))
        top.setStretch(0, 1)
        layout = down(top, self.grid, self._legend, self.note, spacing=2)
        layout.setContentsMargins(*((0, 0, 0, 0) if is_for_room else (PAD, 12, 10, 8)))
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_figure(self, figure: Figure, look: Look, note: str, has_menus: bool) -> None:
        self.figure = figure
        if not figure.panels:
            self.heading.set_texts("", "")
        elif has_panel_titles(figure):
            self.heading.set_texts(figure.headline or figure.panels[0].headline, "")
        else:
            panel = figure.panels[0]
            self.heading.set_texts(
                panel.headline or panel.name or panel.title,
                (panel.name or panel.title) * bool(panel.headline),
            )
        self.grid.setVisible(bool(figure.panels))
        self.grid.show_figure(figure, look)
        self._legend.set_marks(figure.legend if figure.shares_legend else (), look)
        if not self._is_for_room and any(panel.picks == "goal" for panel in figure.panels):
            note = note or "Drag up or down to see how many rows an error takes."
        self.note.setText(note)
        self.note.setAlignment(Qt.AlignmentFlag.AlignLeft if figure.panels else Qt.AlignmentFlag.AlignCenter)
        self.note.setVisible(bool(note) or not figure.panels)
        has_menus = has_menus and not self._is_for_room
        self._layers.setVisible(has_menus and not figure.controls.isdisjoint(LAYER_TITLES))
        self._more.setVisible(has_menus)
