import os
import subprocess
import sys

import pytest
from PySide6.QtGui import QImage

import bvdesk
from bvdesk.gui import system
from tests.gui.monkey import Monkey

FIRST_PLOT = """
import sys
from bvdesk.cli import main
assert main(["open", "tradeoff", "--screenshot", sys.argv[1]]) == 0
print(*sorted({"sklearn", "scipy", "numba", "pandas", "matplotlib"} & set(sys.modules)))
"""


def test_the_first_plot_needs_no_slow_import_and_can_be_photographed_with_no_display(tmp_path):
    bare = {key: value for key, value in os.environ.items() if key not in ("DISPLAY", "QT_QPA_PLATFORM")}
    done = subprocess.run(
        [sys.executable, "-c", FIRST_PLOT, tmp_path / "w.png"],
        capture_output=True,
        text=True,
        env=bare,
        cwd=tmp_path,
    )
    assert (done.returncode, done.stdout.strip()) == (0, "")
    assert "Traceback" not in done.stderr
    assert QImage(str(tmp_path / "w.png")).width() >= 1200


def test_a_screenshot_of_a_refused_experiment_is_bad_input(tmp_path):
    (tmp_path / "e.toml").write_text('problem = {kind = "coin"}\nlearners = [{kind = "knn"}]')
    command = [sys.executable, "-m", "bvdesk", "open", "e.toml", "--screenshot", "w.png"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 2
    assert "needs at least one input" in done.stderr


def test_a_missing_system_library_is_named_with_its_command(monkeypatch):
    def fail(path):
        raise OSError("libxcb-icccm.so.4: cannot open shared object file")

    monkeypatch.setattr(system.ctypes, "CDLL", fail)
    monkeypatch.setattr(system.sys, "platform", "linux")
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    assert "apt-get install" in (message := system.missing_requirement(False))
    assert "libxcb-icccm4" in message


@pytest.mark.slow
def test_a_monkey_breaks_nothing(qtbot, tmp_path):
    (folder := tmp_path / "files").mkdir()
    monkey = Monkey(seed=0, folder=folder)
    monkey.play(80)  # it asserts as it goes, and qtbot fails on any unhandled exception
    assert len(monkey.done) >= 10


def test_the_process_behind_show_gets_as_far_as_its_window(tmp_path):
    bvdesk.from_predictions([[1.0, 4.0], [3.0, 6.0]], [0.5, 5.0]).save(path := tmp_path / "shown.bvdesk")
    code = (
        "import os, sys, pathlib; from bvdesk.gui.finder import FileOpeningApplication as App;"
        "App.exec = lambda app: os._exit(7 * any(one.isVisible() for one in app.topLevelWidgets()));"
        "from bvdesk.cli.showing import show; show(pathlib.Path(sys.argv[1]))"
    )
    assert subprocess.run([sys.executable, "-c", code, path], capture_output=True).returncode == 7
