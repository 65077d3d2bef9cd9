"""The main window."""

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication

from bvdesk.gui.commands import PRESENTING_KEY, Commands, key_in_words
from bvdesk.gui.common import theme
from bvdesk.gui.common.background import LatestJob, pool
from bvdesk.gui.common.preferences import preferences
from bvdesk.gui.common.widgets import finish_typing
from bvdesk.gui.places import Places
from bvdesk.gui.presenter import Presenter
from bvdesk.gui.workspace.surface import Surface

CLOSING_MILLISECONDS = 1500
LARGEST_AT_FIRST = QSize(1920, 1080)
OFFSCREEN_SIZE = QSize(1366, 768)  # the pretended screen is tiny
_GEOMETRY_KEY = "layout/geometry"


class Window(Places):
    """The places, with the commands and the slides. It is empty until sent to a place, or given work."""

    def __init__(self) -> None:
        theme.apply(theme.chosen())
        super().__init__()
        self.presenter = Presenter(self, key_in_words(PRESENTING_KEY))
        self.commands = Commands(self, self.presenter)
        self._fill_screen()
        if isinstance(saved := preferences().value(_GEOMETRY_KEY), QByteArray):
            self.restoreGeometry(saved)

    def _fill_screen(self) -> None:
        if QApplication.platformName() == "offscreen":
            self.resize(OFFSCREEN_SIZE)
        else:
            room = self.screen().availableSize()
            self.resize(room.boundedTo(LARGEST_AT_FIRST))
            if self.height() == room.height():  # the title bar would push the foot off the screen
                self.setWindowState(Qt.WindowState.WindowMaximized)

    @property
    def is_at_rest(self) -> bool:
        return not self.opener.reading.busy and (
            self.front.is_at_rest if self.front else not self.library.is_reading
        )

    def keep_copies(self) -> None:
        for workspace in self.workspaces.values():
            workspace.keeper.keep_now()

    def closeEvent(self, event: QCloseEvent) -> None:
        finish_typing()
        if self.presenter.slides:
            self.go_to(self.place)
        self.remember_place()
        for name, workspace in self.workspaces.items():
            if workspace.desk.losses.are_worth_a_question and not self.cleared(name):
                event.ignore()
                return
        preferences().setValue(_GEOMETRY_KEY, self.saveGeometry())
        self.shut_down()

    def shut_down(self) -> None:
        for surface in self.findChildren(Surface):
            surface.desk.close()
        for job in self.findChildren(LatestJob):
            job.cancel()
        for timer in self.findChildren(QTimer):
            timer.stop()
        pool().waitForDone(CLOSING_MILLISECONDS)
        self.recovery.forget()
