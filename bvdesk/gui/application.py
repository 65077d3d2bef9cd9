"""Starts the window."""

import gc
import os
import sys
from collections.abc import Callable, Mapping
from functools import partial
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QBuffer, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from bvdesk.engine.workers import processes
from bvdesk.errors import InputError
from bvdesk.files import write_bytes
from bvdesk.gui.common.background import pool
from bvdesk.gui.common.preferences import preferences
from bvdesk.gui.error_handler import ErrorHandler
from bvdesk.gui.finder import FileOpeningApplication
from bvdesk.gui.memory import MemoryKeeper
from bvdesk.gui.window import Window
from bvdesk.learners.warming import warm_in_background
from bvdesk.storage.lesson_files import OPENING_LESSON, built_in_folder
from bvdesk.storage.opening import find, is_table, open_file

SWITCH_SECONDS = 0.001  # how long a worker may keep the GIL from the GUI thread
_WELCOMED_KEY = "welcome/seen"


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
    example = built_in_folder() / f"{OPENING_LESSON}.toml"
    path = find(name) if name else example
    # Whoever double-clicks a file has no console, so its faults are shown in the window.
    opens_later = (
        screenshot is None
        and (is_table(path) or path.suffix.lower() == ".bvdesk")
        and not (allow_import or table_changes)
    )
    fault = None
    try:
        opened = open_file(example if opens_later else path, table_changes=table_changes)
    except InputError as error:
        if screenshot is not None or table_changes:
            raise
        opened, fault = open_file(example), str(error)

    application = application or FileOpeningApplication()
    collector = prepare(application)
    window = Window(opened, allow_import)
    window.show()
    gc.freeze()  # start-up's objects need never be examined again
    if screenshot is not None:
        _photograph(application, window, screenshot)
    else:
        handler = ErrorHandler(window)
        application.open_file = window.files.open
        if fault:
            window.notice.tell_once(fault)
        elif name is None:
            welcome(window)
        if opens_later:
            QTimer.singleShot(0, window, lambda: window.files.open(path))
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


def welcome(window: Window) -> None:
    """Offers three ways in, above the running example, at the first start only."""
    if preferences().value(_WELCOMED_KEY, False, bool):
        return

    def take(way: Callable[[], object]) -> None:
        preferences().setValue(_WELCOMED_KEY, True)
        window.notice.hide()
        way()

    ways: dict[str, Callable[[], object]] = {
        "Take the lessons": lambda: window.files.open_lesson(window.library.neighbour(None, 1)),
        "Try an experiment": window.files.start_new,
        "Open your table…": partial(window.files.choose_table, as_new=True),
        "Dismiss": lambda: None,
    }
    offers = ((title, partial(take, way)) for title, way in ways.items())
    window.notice.tell("Welcome. This is a live example. Where would you like to start?", *offers)


def _photograph(application: QApplication, window: Window, path: Path) -> None:
    window.desk.student.uncover_all()
    watch = QTimer(interval=100)
    watch.timeout.connect(lambda: application.exit() if window.is_at_rest else None)
    watch.start()
    application.exec()
    watch.stop()
    image = QBuffer()
    window.grab().save(image, "PNG")
    refusal = window.desk.runner.error
    window.shut_down()
    if refusal:
        raise refusal
    write_bytes(path, bytes(image.data().data()))
