"""The course's page: its chapters, the lessons of a chapter or a lecture, or what a search finds."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLayout, QLineEdit, QMenu, QPushButton, QWidget

from bvdesk.gui.common.icons import IconButton
from bvdesk.gui.common.theme import GAP, PAD, length
from bvdesk.gui.common.widgets import (
    ALARM,
    MUTED,
    across,
    button,
    down,
    framed,
    holder,
    label,
    of_kind,
    scrolling,
    section,
    title_label,
    tooltip,
)
from bvdesk.gui.learn.cards import chapter_card, lesson_card
from bvdesk.gui.learn.library import ALL_LESSONS, OWN_LECTURE, LessonLibrary, name_of
from bvdesk.gui.learn.progress import Progress
from bvdesk.lessons.self_test import tested_chapters
from bvdesk.state.place import Place
from bvdesk.storage.lectures import Lecture, is_lectures_own
from bvdesk.tables.wording import counted

TITLE = "Bias and variance, by hand"
COLUMNS, MOST_FOUND = 5, 10


class Course(QWidget):
    """It is built anew whenever it comes into sight, so its progress is always the latest."""

    chosen = Signal(object)  # a `Place`
    presented = Signal(object)  # the same
    pdf_wanted = Signal(object)  # a `Lecture`
    test_wanted = Signal(str)  # on this chapter

    def __init__(self, library: LessonLibrary, teaching_menu: QMenu) -> None:
        super().__init__()
        self._library = library
        self._listed = ""  # the chapter or lecture whose lessons are shown
        self.cards: list[QPushButton] = []
        self._title, self._back = (
            title_label(TITLE),
            IconButton("back", "All chapters", self.show_chapters, "bare"),
        )
        self.search = of_kind(
            QLineEdit(placeholderText="Search the lessons", clearButtonEnabled=True), "wide"
        )
        self.search.setAccessibleName("Search the lessons")
        self.search.setFixedWidth(length(250))
        self.search.textChanged.connect(self._build)
        self.search.returnPressed.connect(self._open_best)
        self.lectures = QMenu(self)
        self.lectures.aboutToShow.connect(self._fill_lectures)
        self._page = scrolling(QWidget())
        self._page.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        buttons = (
            IconButton("present", "Lectures", self.lectures),
            IconButton("learn", "Teach a class", teaching_menu),
        )
        top = across(self._back, self._title, self.search, *buttons, spacing=10)
        top.setStretch(1, 1)
        layout = down(top, self._page, spacing=PAD)
        layout.setContentsMargins(2 * PAD, PAD + 4, 2 * PAD, PAD)
        self.setLayout(layout)
        library.changed.connect(self._build)
        QShortcut(QKeySequence("F5"), self, self.present_listed)  # which a clicker's start button sends

    def show_chapters(self) -> None:
        self.show_list("")

    def show_list(self, title: str) -> None:
        self._listed = title
        self.search.clear()
        self._build()

    def present_listed(self) -> None:
        if self.isVisible() and self._listed and self.cards and not self.search.text().strip():
            self.present.click()

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._build()

    def _fill_lectures(self) -> None:
        self.lectures.clear()
        for title, lessons in self._library.lectures().items():
            slides = counted(sum(len(one.lesson.steps) for one in lessons), "slide")
            self.lectures.addAction(f"{title}: {slides}", partial(self.show_list, title))

    def _build(self) -> None:
        library, query = self._library, self.search.text().strip()
        self._back.setVisible(bool(self._listed or query))
        if not self.isVisible():
            return
        if not library.lessons:
            if not library.is_reading:
                library.reload()
            return
        lists, self.cards = library.lectures() | library.by_topic(), []
        self._title.setText(self._listed if self._listed in lists and not query else TITLE)
        if query:
            content = self._lessons(library.search(query)[:MOST_FOUND], ALL_LESSONS)
        elif self._listed in lists:
            content = self._lessons(
                lists[self._listed], self._listed if self._listed in library.lectures() else ALL_LESSONS
            )
        else:
            content = self._chapters()
        had_focus = self._page.isAncestorOf(self.focusWidget() or self)
        old = self._page.takeWidget()  # one of its buttons may be the caller
        old.setParent(self)
        old.deleteLater()
        self._page.setWidget(holder(content))
        if had_focus and self.cards:
            self.cards[0].setFocus()

    def _chapters(self) -> QLayout:
        library, progress, grid = self._library, Progress(), QGridLayout()
        grid.setSpacing(PAD)
        for at, (title, lessons) in enumerate(library.by_topic().items()):
            self.cards.append(chapter_card(title, lessons, progress, partial(self.show_list, title)))
            grid.addWidget(self.cards[-1], *divmod(at, COLUMNS))
        every = library.lectures()[ALL_LESSONS]
        latest = progress.latest(every)
        place = latest or every[0]
        step = f" · step {place.index + 1} of {len(place.lesson.steps)}" * (len(place.lesson.steps) > 1)
        words = down(
            section("Go on where you stopped" if latest else "Start here"),
            title_label(place.lesson.title + step, 1.2),
        )
        self.go_on = of_kind(
            button("Continue" if latest else "Begin", partial(self.chosen.emit, place)), "primary"
        )
        banner = across(words, self._test_button(place.lesson.topic), self.go_on, margin=PAD, spacing=10)
        banner.setStretch(0, 1)
        layout = down(
            framed(banner),
            grid,
            *[label("\n".join(library.faults[:4]), ALARM)] * bool(library.faults),
            spacing=PAD,
        )
        layout.setStretch(1, 1)
        return layout

    def _test_button(self, chapter: str) -> QPushButton:
        self.test = button("Test yourself", partial(self.test_wanted.emit, chapter), "On fresh experiments.")
        return self.test

    def _lessons(self, lessons: Sequence[Place], lecture: str) -> QLayout:
        """Next then follows `lecture`."""
        if not lessons:
            return down(
                label("No lesson has those words. Try fewer, or look through the chapters.", MUTED), None
            )
        progress, ticked, layout = Progress(), self._library.ticked, down(spacing=8)
        if not self.search.text().strip():
            steps = sum(len(one.lesson.steps) for one in lessons)
            self.present = button(
                "Present", partial(self._choose, lessons[0], lecture, True), "Full screen, as slides."
            )
            whole = Lecture(self._listed, {one.path: one.lesson for one in lessons})
            self.pdf = button("Save as PDF…", partial(self.pdf_wanted.emit, whole), "One slide a page.")
            about = label(counted(steps, "slide"), MUTED, wrap=False)
            bar = across(
                of_kind(self.present, "" if lecture == ALL_LESSONS else "primary"), self.pdf, spacing=GAP
            )
            if self._listed in tested_chapters():
                bar.addWidget(self._test_button(self._listed))
            layout.addLayout(across(bar, about, None, spacing=GAP))
        for place in lessons:
            if is_lectures_own(place.path):
                layout.addWidget(section(place.lesson.title))
                continue
            self.cards.append(lesson_card(place, progress, partial(self._choose, place, lecture, False)))
            tick = QCheckBox(OWN_LECTURE)
            tick.setAccessibleName(f"{place.lesson.title} is in my lecture")
            tick.setToolTip(
                tooltip("Tick lessons in the order that you will give them. It is then under Lectures.")
            )
            tick.setChecked(name_of(place) in ticked)
            tick.setEnabled(not place.lesson.is_worksheet)
            tick.toggled.connect(partial(self._library.tick, place))
            layout.addLayout(line := across(self.cards[-1], tick, spacing=GAP))
            line.setStretch(0, 1)
        layout.addStretch(1)
        return layout

    def _choose(self, place: Place, lecture: str, presents: bool) -> None:
        self._library.choose_lecture(lecture)
        (self.presented if presents else self.chosen).emit(place)

    def _open_best(self) -> None:
        if self.search.text().strip() and self.cards:
            self.cards[0].click()
