"""The built-in lessons and a lab's own, and the browser that lists them by topic."""

import os
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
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

from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.preferences import preferences
from bvdesk.gui.common.widgets import ALARM, across, down, label
from bvdesk.gui.document import Place
from bvdesk.lessons.lesson import Lesson
from bvdesk.lessons.text import rich_text
from bvdesk.storage.lesson_files import built_in_folder, read_lessons

_FOLDER_KEY = "lessons/folder"


class LessonLibrary(QObject):
    """The lessons on offer, read in the background."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.lessons: dict[Path, Lesson] = {}
        self.faults: list[str] = []
        self._job = LatestJob(self)
        self._job.finished.connect(self._keep)

    @property
    def own_folder(self) -> str:
        return str(preferences().value(_FOLDER_KEY, ""))

    def choose_folder(self, folder: str) -> None:
        preferences().setValue(_FOLDER_KEY, folder)
        self.lessons = {}
        self.reload()

    def _folders(self) -> list[Path]:
        """A lab's own lessons come first."""
        own = dict.fromkeys(filter(None, (os.environ.get("BVDESK_LESSONS"), self.own_folder)))
        return [*(Path(folder).absolute() for folder in own), built_in_folder()]

    def reload(self) -> None:
        self._job.submit(partial(read_lessons, self._folders()))

    def _keep(self, read: tuple[dict[Path, Lesson], list[str]]) -> None:
        self.lessons, self.faults = read

    def by_topic(self) -> dict[str, list[Place]]:
        if not self.lessons:
            self._job.cancel()
            self._keep(read_lessons(self._folders()))
        topics: dict[str, list[Place]] = {}
        for path, lesson in self.lessons.items():
            topics.setdefault(lesson.topic, []).append(Place(path, lesson))
        return topics

    def neighbour(self, place: Place | None, direction: int) -> Place | None:
        """The next or previous step, running on into the next lesson."""
        if place is not None and 0 <= place.index + direction < len(place.lesson.steps):
            return Place(place.path, place.lesson, place.index + direction)
        order = [one for places in self.by_topic().values() for one in places]
        here = next((at for at, one in enumerate(order) if place and one.path == place.path), -direction)
        if not 0 <= here + direction < len(order):
            return None
        found = order[here + direction]
        return Place(found.path, found.lesson, 0 if direction > 0 else len(found.lesson.steps) - 1)


class LessonBrowser(QDialog):
    """A searchable list of the lessons, by topic."""

    chosen = Signal(object)  # a Place

    def __init__(self, library: LessonLibrary, current: Place | None, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Lessons")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(760, 600)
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
        for topic, places in library.by_topic().items():
            heading = QTreeWidgetItem(self.tree, [topic])
            heading.setFlags(Qt.ItemFlag.ItemIsEnabled)
            font = self.font()
            font.setBold(True)
            heading.setFont(0, font)
            self._entries += [(QTreeWidgetItem(heading, [place.lesson.title]), place) for place in places]
        self.tree.expandAll()
        self.tree.currentItemChanged.connect(self._describe)
        self.tree.itemActivated.connect(self._open)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Open | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self._open)
        buttons.rejected.connect(self.reject)
        faults = label("\n".join(library.faults[:4]), ALARM)
        self.setLayout(
            down(self.search, across(self.tree, self.preview), faults, buttons, margin=10, spacing=8)
        )
        faults.setVisible(bool(library.faults))
        here = next(
            (item for item, place in self._entries if current and place.path == current.path),
            self._entries[0][0],
        )
        self.tree.setCurrentItem(here)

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
            lesson = place.lesson
            text = " ".join([place.path.stem, lesson.title, lesson.topic, lesson.question]).casefold()
            item.setHidden(not all(word in text for word in words.casefold().split()))
        shown = self._shown()
        for heading in filter(None, {item.parent() for item, _ in self._entries}):
            heading.setHidden(not any(item.parent() is heading for item in shown))
        if shown:
            self.tree.setCurrentItem(shown[0])

    def _open(self) -> None:
        place = self._place()
        if place is not None and self.isVisible():
            self.accept()
            self.chosen.emit(place)
