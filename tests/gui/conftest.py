import gc

import pytest
from PySide6.QtWidgets import QApplication

from bvdesk.gui.application import prepare
from bvdesk.gui.common import file_dialogs
from bvdesk.gui.common.background import pool
from bvdesk.gui.window import Window
from tests.gui.driving import DrivenWindow, spin, wait_until


@pytest.fixture(autouse=True)
def no_lesson_folder(monkeypatch):
    monkeypatch.delenv("BVDESK_LESSONS", raising=False)


@pytest.fixture(autouse=True, scope="module")
def as_the_application_does(qapp):
    gc.collect()
    gc.freeze()  # or each of the window's collections would search all that pytest holds
    collector = prepare(qapp)
    yield
    collector.timer.stop()
    gc.collect()
    gc.enable()


@pytest.fixture
def open_window(qtbot):
    """Fails a test that leaves a thread busy or a window behind."""
    windows = []

    def open_on(name="tradeoff"):
        windows.append(DrivenWindow(name))
        windows[-1].resize(1366, 768)
        windows[-1].show()
        return windows[-1]

    yield open_on
    for window in windows:
        window.shut_down()
        window.deleteLater()
    assert wait_until(lambda: pool().activeThreadCount() == 0)
    spin(0)
    assert not [widget for widget in QApplication.topLevelWidgets() if isinstance(widget, Window)]


@pytest.fixture
def window(open_window):
    return open_window()


@pytest.fixture
def answer_files(monkeypatch):
    """Stands in for the system's file dialogs."""

    def answer(path):
        monkeypatch.setattr(file_dialogs, "file_to_save", lambda *_: path)
        monkeypatch.setattr(file_dialogs, "file_to_open", lambda *_: path)
        return path

    return answer
