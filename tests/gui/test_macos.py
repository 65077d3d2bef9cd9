"""What macOS needs of the window, as far as another system can show it."""

import subprocess
import sys

import pytest
from PySide6.QtGui import QKeySequence

from bvdesk.gui.commands import Commands

FINDER = """
import sys
from PySide6.QtCore import QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication
from bvdesk.cli import main
from bvdesk.gui import application

def as_the_finder_does():
    running = QApplication.instance()
    (window,) = (one for one in running.topLevelWidgets() if hasattr(one, "opener"))
    window.opener.opened.connect(lambda: QTimer.singleShot(0, running.exit))
    running.aboutToQuit.connect(lambda: print(window.current.desk.document.experiment.title, flush=True))
    QApplication.postEvent(running, QFileOpenEvent(sys.argv[1]))
    QTimer.singleShot(20_000, running.exit)

application.warm_in_background = as_the_finder_does  # the last step of starting
main([])
"""


def test_a_file_that_the_finder_asks_for_is_opened(tmp_path):
    file = tmp_path / "e.toml"
    file.write_text('title = "From the Finder"\nproblem = {kind = "sine"}\nlearners = [{kind = "linear"}]')
    done = subprocess.run([sys.executable, "-c", FINDER, file], capture_output=True, text=True, timeout=60)
    assert done.stdout.strip() == "From the Finder"


@pytest.mark.parametrize(("system", "control"), [("darwin", "Meta"), ("win32", "Ctrl")])
def test_control_tab_turns_the_view_on_every_system(window, monkeypatch, system, control):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        commands = Commands(window, window.presenter).all
    assert commands["Next view"].shortcut() == QKeySequence(f"{control}+Tab")
    assert commands["Previous view"].shortcut() == QKeySequence(f"{control}+Shift+Tab")
