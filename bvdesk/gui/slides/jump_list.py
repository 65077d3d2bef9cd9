"""The list of a lecture's slides, to go to any of them."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QWidget

from bvdesk.gui.common.theme import GAP, set_type
from bvdesk.gui.common.widgets import down, of_kind
from bvdesk.lessons.search import relevance
from bvdesk.state.place import Place


class JumpList(QDialog):
    """Typing a number or a few words narrows it."""

    chosen = Signal(int)

    def __init__(self, slides: Sequence[Place], current: int, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Go to a slide")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        set_type(self, parent.height() / 42)
        self._slides = slides
        self.search, self.list = (
            of_kind(QLineEdit(placeholderText="A slide's number, or a word"), "wide"),
            QListWidget(),
        )
        self.search.setAccessibleName(self.search.placeholderText())
        self.list.setAccessibleName("Slides")
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.addItems(
            [
                f"{at}   {one.lesson.title}{f' – {one.step.title}' * bool(one.step.title)}"
                for at, one in enumerate(slides, 1)
            ]
        )
        self.list.ensurePolished()
        self.list.setCurrentRow(current)
        self.list.itemClicked.connect(self.accept)
        self.search.textChanged.connect(self._narrow)
        self.search.returnPressed.connect(self.accept)
        self.setLayout(down(self.search, self.list, margin=GAP, spacing=GAP))
        self.resize(round(0.6 * parent.width()), round(0.8 * parent.height()))

    def _narrow(self, text: str) -> None:
        words = text.strip().casefold()
        scores = [
            float(str(at + 1) == words)
            if words.isdecimal()
            else 1000 * (words in self.list.item(at).text().casefold())
            + relevance(one.path.stem, one.lesson, words)
            for at, one in enumerate(self._slides)
        ]
        for at, score in enumerate(scores):
            self.list.setRowHidden(at, not score)
        self.list.setCurrentRow(scores.index(max(scores)) if any(scores) else -1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self.list.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def accept(self) -> None:
        if (at := self.list.currentRow()) >= 0:
            super().accept()
            self.chosen.emit(at)
