"""An unexpected error is logged to a file, and shown in a dialog that offers to save the work."""

import logging
import sys
import threading
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal

from bvdesk.files import own_folder
from bvdesk.gui.common.widgets import ask
from bvdesk.gui.window import Window
from bvdesk.version import VERSION

_log = logging.getLogger("bvdesk")


class ErrorHandler(QObject):
    """Catches uncaught exceptions, on any thread, while the window is open."""

    _raised = Signal(str)  # the hooks fire on whichever thread failed

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self._is_showing = False
        self.log_path = own_folder() / "errors.log"
        self._handler: logging.Handler | None = None
        with suppress(OSError):  # a read-only home: the log goes to standard error
            self.log_path.parent.mkdir(parents=True, exist_ok=True)
            self._handler = RotatingFileHandler(
                self.log_path, maxBytes=1_000_000, backupCount=1, encoding="utf-8"
            )
            self._handler.setFormatter(logging.Formatter(f"%(asctime)s bvdesk {VERSION} %(message)s"))
            _log.addHandler(self._handler)
        self._raised.connect(self._show, Qt.ConnectionType.QueuedConnection)
        self._earlier_hooks = sys.excepthook, threading.excepthook
        sys.excepthook = self._on_error
        threading.excepthook = lambda failure: self._on_error(
            failure.exc_type, failure.exc_value, failure.exc_traceback
        )

    def close(self) -> None:
        sys.excepthook, threading.excepthook = self._earlier_hooks
        if self._handler is not None:
            _log.removeHandler(self._handler)
            self._handler.close()

    def _on_error(
        self, kind: type[BaseException], error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if issubclass(kind, KeyboardInterrupt):
            self._window.keep_copies()
            self._window.close()
            return
        _log.error("unexpected error", exc_info=error)
        self._raised.emit(f"{kind.__name__}: {error}"[:300])

    def _show(self, summary: str) -> None:
        if self._is_showing:
            return
        self._is_showing = True
        try:
            self._window.keep_copies()
            details = f"\n\nThe details are in {self.log_path}" if self._handler else ""
            text = (
                f"Something went wrong that should not have. Your work is still here.\n\n{summary}{details}"
            )
            if ask(self._window, "Unexpected error", text, ("Save my work…", "Go on")) != "Go on":
                self._window.current.files.save_as()
        finally:
            self._is_showing = False
