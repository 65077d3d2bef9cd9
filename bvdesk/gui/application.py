"""Starts the window."""

import gc
import os
import sys
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QBuffer, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from bvdesk.engine.workers import processes
from bvdesk.errors import InputError
from bvdesk.files import write_bytes
from bvdesk.gui.common.background import pool
from bvdesk.gui.error_handler import ErrorHandler
from bvdesk.gui.finder import FileOpeningApplication
from bvdesk.gui.memory import MemoryKeeper
from bvdesk.gui.places import last_place
from bvdesk.gui.window import Window
from bvdesk.learners.warming import warm_in_background
from bvdesk.storage.opening import find, is_table, open_file

SWITCH_SECONDS = 0.001  # how long a worker may keep the GIL from the GUI thread


def prepare(application: QApplication) -> MemoryKeeper:
    """Hold on to the result: while it lives, nothing else collects cycles."""
    application.setApplicationName("bvdesk")
    application.setDesktopFileName("bvdesk")
    application.setStyle("Fusion")
    application.setWindowIcon(QIcon(str(files("bvdesk.resources") / "icons" / "bvdesk.png")))
    sys.setswitchinterval(SWITCH_SECONDS)
    return MemoryKeeper()


def launch(
    name: str | None,
    screenshot: Path | None,
    allow_import: bool,
    table_changes: Mapping[str, object] | None = None,
    application: FileOpeningApplication | None = None,
) -> int:
    """Opens the window, in an `application` of its own unless the caller has made one."""
    path = find(name) if name else None
    # Whoever double-clicks a file has no console, so its faults are shown in the window.
    opens_later = (
        path
        and screenshot is None
        and (is_table(path) or path.suffix.lower() == ".bvdesk")
        and not (allow_import or table_changes)
    )
    opened = fault = None
    try:
        if path and not opens_later:
            opened = open_file(path, table_changes=table_changes)
    except InputError as error:
        if screenshot is not None or table_changes:
            raise
        fault = str(error)
    application = application or FileOpeningApplication()
    collector = prepare(application)
    window = Window()
    if opened:
        window.show_opened(opened, allow_import)
    else:
        window.go_to("table" if opens_later else "experiment" if screenshot else last_place())
    window.show()
    gc.freeze()  # start-up's objects need never be examined again
    if screenshot is not None:
        _photograph(application, window, screenshot)
    else:
        handler = ErrorHandler(window)
        application.open_file = window.opener.open
        if fault:
            window.notice.tell_once(fault)
        if path and opens_later:
            window.opener.open(path)
        window.recovery.offer()
        QTimer.singleShot(1000, window, window.library.reload)
        warm_in_background()
        application.exec()
        handler.close()
    collector.timer.stop()
    if pool().activeThreadCount():  # a fit that cannot be interrupted must not keep a closed window alive
        processes.close()
        os._exit(0)
    return 0


def _photograph(application: QApplication, window: Window, path: Path) -> None:
    window.current.desk.student.uncover_all()
    watch = QTimer(interval=100)
    watch.timeout.connect(lambda: application.exit() if window.is_at_rest else None)
    watch.start()
    application.exec()
    watch.stop()
    image = QBuffer()
    window.grab().save(image, "PNG")
    refusal = window.current.desk.runner.error
    window.shut_down()
    if refusal:
        raise refusal
    write_bytes(path, bytes(image.data().data()))
