"""The column beside the plots: the lesson, if one is open, and the settings."""

from PySide6.QtWidgets import QTabWidget, QWidget


class SidePanel(QTabWidget):
    """Shows one of the two at a time, so that the plots have the rest of the window."""

    def __init__(self, lesson: QWidget, settings: QWidget) -> None:
        super().__init__(documentMode=True)
        self.lesson, self.settings = lesson, settings
        self.addTab(lesson, "Lesson")
        self.addTab(settings, "Settings")
        self.tabBar().setAccessibleName("Lesson or settings")
        self.tabBar().setDrawBase(False)
        self._has_lesson = True

    def offer_lesson(self, has_lesson: bool) -> None:
        if has_lesson != self._has_lesson:
            self._has_lesson = has_lesson
            self.tabBar().setVisible(has_lesson)
            self.setTabEnabled(0, has_lesson)
            self.setCurrentWidget(self.lesson if has_lesson else self.settings)

    def turn(self) -> None:
        self.setCurrentIndex(1 - self.currentIndex() if self._has_lesson else 1)
