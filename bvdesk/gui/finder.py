"""Opens the files that macOS's Finder asks for, which come as events and not on the command line."""

import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

WAITING_MILLISECONDS = 100


class FileOpeningApplication(QApplication):
    """An application that hands the last file asked for to `open_file`, once no dialog is in the way.

    It is a subclass because an event filter would slow every event of every widget.
    """

    open_file: Callable[[Path], object] | None = None

    def __init__(self) -> None:
        # macOS sends the command line's words as files too. Qt drops those that it finds among its arguments.
        super().__init__(["bvdesk", *(word for word in sys.orig_argv[1:] if not word.startswith("-"))])
        self._waiting = Path()
        self._timer = QTimer(self, interval=WAITING_MILLISECONDS)
        self._timer.timeout.connect(self._open_if_free)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QFileOpenEvent) or not event.file():
            return super().event(event)
        self._waiting = Path(event.file())
        self._timer.start()
        return True

    def _open_if_free(self) -> None:
        if self.open_file and self.activeModalWidget() is None:
            self._timer.stop()
            self.open_file(self._waiting)
