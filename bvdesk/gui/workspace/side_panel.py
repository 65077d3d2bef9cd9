"""The column beside the plots. It shows the lesson or the settings, so that the plots have the rest."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QStackedWidget, QTabBar

from bvdesk.gui.common.icons import IconButton
from bvdesk.gui.common.theme import PAD
from bvdesk.gui.common.widgets import MUTED, across, down, holder, label, of_kind, scrolling
from bvdesk.gui.panels.lesson_panel import LessonPanel
from bvdesk.gui.panels.settings_panel import SettingsPanel
from bvdesk.state.desk import Desk

NO_SETTINGS = "These predictions were made elsewhere. They can be viewed and exported, but not changed."


class SidePanel(QFrame):
    """Only a place that `teaches` has a lesson's page, and the way back to the course."""

    course_wanted = Signal()

    def __init__(self, desk: Desk, teaches: bool, offers_kinds: bool) -> None:
        super().__init__()
        self._document, self._has_lesson = desk.document, teaches
        self.settings, self.lesson = SettingsPanel(desk, offers_kinds), LessonPanel(desk) if teaches else None
        self._no_settings = label(NO_SETTINGS, MUTED)
        self._no_settings.setMargin(PAD)
        self._no_settings.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._pages = QStackedWidget()
        for page in filter(None, (self.lesson, scrolling(holder(down(self.settings, self._no_settings))))):
            self._pages.addWidget(page)
        self.tabs = QTabBar(expanding=False, drawBase=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("Lesson or settings")
        for title in ("Lesson", "Settings"):
            self.tabs.addTab(title)
        self.tabs.currentChanged.connect(self._pages.setCurrentIndex)
        top = across(IconButton("back", "Course", self.course_wanted.emit, "link"), None, self.tabs)
        top.setContentsMargins(PAD - 4, 10, PAD - 4, 0)
        of_kind(self, "side").setLayout(down(head := holder(top), self._pages, spacing=0))
        head.setVisible(teaches)
        desk.document.changed.connect(self._offer_pages)

    def _offer_pages(self) -> None:
        has_settings = self._document.experiment.problem.origin.is_fitted_here
        self.settings.setVisible(has_settings)
        self._no_settings.setVisible(not has_settings)
        if (has_lesson := self._document.place is not None) != self._has_lesson:
            self._has_lesson = has_lesson
            self.tabs.setVisible(has_lesson)
            self.tabs.setCurrentIndex(0 if has_lesson else 1)
        if self._document.is_on_slide:
            self.tabs.setCurrentIndex(0)
        self.tabs.setTabEnabled(1, not self._document.is_on_slide)

    def turn(self) -> None:
        if not self._document.is_on_slide:
            self.tabs.setCurrentIndex(1 - self.tabs.currentIndex() if self._has_lesson else 1)
