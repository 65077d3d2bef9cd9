"""The dialog that lists the lessons, by topic or as a lecture."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QLineEdit,
    QTextBrowser,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from bvdesk.gui.common.widgets import ALARM, MUTED, Choice, across, down, label
from bvdesk.gui.dialogs.lesson_library import ALL_LESSONS, LessonLibrary, name_of
from bvdesk.lessons.search import matches
from bvdesk.lessons.text import rich_text
from bvdesk.state.place import Place


class LessonBrowser(QDialog):
    """A searchable list of the lessons. Ticking them makes a lecture."""

    chosen = Signal(object)  # a Place

    def __init__(self, library: LessonLibrary, current: Place | None, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Lessons")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(126 * self.fontMetrics().averageCharWidth(), 600)
        self._library, self._current = library, current
        self.lecture = Choice("Lecture", 34)
        self.lecture.on_chosen(self._choose_lecture)
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the lessons")
        self.search.textChanged.connect(self._filter)
        self.tree = QTreeWidget()
        self.tree.setHeaderHidden(True)
        self.tree.setRootIsDecorated(False)
        self.tree.setItemsExpandable(False)
        self.tree.setAccessibleName("Lessons by topic")
        self.preview = QTextBrowser()
        self.preview.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._entries: list[tuple[QTreeWidgetItem, Place]] = []
        self.tree.itemChanged.connect(self._on_tick)
        self.tree.currentItemChanged.connect(self._describe)
        self.tree.itemActivated.connect(self._open)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Open | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self._open)
        buttons.rejected.connect(self.reject)
        faults = label("\n".join(library.faults[:4]), ALARM)
        self._hint = label(role=MUTED)
        top, middle = across(self.search, self.lecture), across(self.tree, self.preview)
        self.setLayout(down(top, middle, faults, self._hint, buttons, margin=10, spacing=8))
        faults.setVisible(bool(library.faults))
        self._fill()

    def _choose_lecture(self, title: str) -> None:
        self._library.choose_lecture(title)
        self._fill()

    def _offer_lectures(self) -> None:
        titles = [(f"{title} ({len(places)})", title) for title, places in self._library.lectures().items()]
        self.lecture.offer(titles, self._library.lecture)

    def _fill(self) -> None:
        library, font = self._library, self.font()
        font.setBold(True)
        is_all, ticked = library.lecture == ALL_LESSONS, library.ticked
        self._offer_lectures()
        self._hint.setText(
            "Tick lessons, in the order that you will give them, to make “My lecture”."
            if is_all
            else "Next, and a clicker, go through these lessons in this order."
        )
        self._entries = []
        self.tree.clear()
        groups = library.by_topic() if is_all else {library.lecture: library.lectures()[library.lecture]}
        with QSignalBlocker(self.tree):
            for topic, places in groups.items():
                heading = QTreeWidgetItem(self.tree, [topic])
                heading.setFlags(Qt.ItemFlag.ItemIsEnabled)
                heading.setFont(0, font)
                for place in places:
                    item = QTreeWidgetItem(heading, [place.lesson.title])
                    if is_all:
                        item.setCheckState(
                            0, Qt.CheckState.Checked if name_of(place) in ticked else Qt.CheckState.Unchecked
                        )
                    self._entries.append((item, place))
        self.tree.expandAll()
        self._filter(self.search.text())
        for item, place in self._entries:
            if self._current and place.path == self._current.path and not item.isHidden():
                self.tree.setCurrentItem(item)

    def _on_tick(self, ticked: QTreeWidgetItem) -> None:
        for item, place in self._entries:
            if item is ticked:
                self._library.tick(place, item.checkState(0) == Qt.CheckState.Checked)
        self._offer_lectures()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Up and Down go through the lessons while the search field has the focus."""
        step = {Qt.Key.Key_Up.value: -1, Qt.Key.Key_Down.value: 1}.get(event.key())
        shown, current = self._shown(), self.tree.currentItem()
        if step and current in shown:
            self.tree.setCurrentItem(shown[(shown.index(current) + step) % len(shown)])
        else:
            super().keyPressEvent(event)

    def _shown(self) -> list[QTreeWidgetItem]:
        return [item for item, _ in self._entries if not item.isHidden()]

    def _place(self) -> Place | None:
        current = self.tree.currentItem()
        return next((place for item, place in self._entries if item is current and not item.isHidden()), None)

    def _describe(self) -> None:
        place = self._place()
        lesson = place.lesson if place else None
        parts = (
            [
                f"**{lesson.title}**",
                lesson.question,
                "\n".join(f"- {step.title}" for step in lesson.steps if step.title),
                lesson.source,
            ]
            if lesson
            else []
        )
        self.preview.setHtml(rich_text("\n\n".join(parts)))

    def _filter(self, words: str) -> None:
        for item, place in self._entries:
            item.setHidden(not matches(place.path.stem, place.lesson, words))
        shown = self._shown()
        for heading in filter(None, {item.parent() for item, _ in self._entries}):
            heading.setHidden(not any(item.parent() is heading for item in shown))
        named = [item for item in shown if words.casefold() in item.text(0).casefold()]
        if shown:
            self.tree.setCurrentItem((named or shown)[0])

    def _open(self) -> None:
        place = self._place()
        if place is not None and self.isVisible():
            self.accept()
            self.chosen.emit(place)
