"""In the window, work survives the accidents of a day."""

import shutil
import subprocess
import sys
from threading import Event

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

import bvdesk
from bvdesk.state import losses
from tests.gui.driving import (
    answer_next,
    command,
    field,
    load,
    press,
    settle,
    shown_terms,
    wait_until,
    when_dialog_opens,
)
from tests.gui.test_files import SMALL, import_table
from tests.state.driving import terms_of
from tests.tables.samples import INPUTS


def sets_in(path):
    return bvdesk.load(path).to_dict()["rows"][0]["learning_sets"]


def answering(text):
    """Answers the next question, and returns a list that will hold its words."""
    asked = []
    when_dialog_opens(lambda dialog: (asked.append(dialog.text()), press(dialog, text)))
    return asked


def opened(window, path):
    window.opener.open(path)
    settle(window)
    return window


@pytest.fixture
def table(window, tmp_path):
    path = shutil.copy(INPUTS / "years.csv", tmp_path / "years.csv")
    import_table(window, path)
    return path


def test_a_changed_table_is_announced_and_the_user_chooses(window, table):
    old = terms_of(bvdesk.run(table, learning_sets=20))
    table.write_text("\n".join(table.read_text().splitlines()[:30]))
    command(window, "More sets")
    settle(window)
    assert shown_terms(window) == old
    assert "years.csv has changed" in window.table_notice.message.text()
    assert "years.csv has changed" in window.results.warnings.toPlainText()
    press(window.table_notice, "Use the new table")
    settle(window)
    assert shown_terms(window) == terms_of(bvdesk.run(table, learning_sets=20))
    assert not window.table_notice.isVisible()
    command(window, "Undo")
    settle(window)
    assert shown_terms(window) == old
    press(window.table_notice, "Keep the old one")
    command(window, "More sets")
    settle(window)
    assert not window.table_notice.isVisible()


def test_closing_asks_about_results_that_took_time_and_saves_them(
    window, answer_files, tmp_path, monkeypatch
):
    monkeypatch.setattr(losses, "NOTICEABLE_SECONDS", 0)
    (tmp_path / "mine.toml").write_text('[problem]\nkind = "sine"\n[[learners]]\nkind = "linear"')
    assert "*" in opened(window, tmp_path / "mine.toml").windowTitle()
    saved, asked = answer_files(tmp_path / "mine.bvdesk"), answering("Save")
    assert window.close()
    assert "50 fits" in asked[0]
    assert sets_in(saved) == 50


@pytest.mark.parametrize("edit", [(("learning_sets",), 2), (("learners", 0), {"kind": "knn", "k": 5000})])
def test_saving_less_over_more_asks_first(window, answer_files, tmp_path, edit):
    load(window, **SMALL)
    settle(window)
    saved = answer_files(tmp_path / "work.bvdesk")
    command(window, "Save")
    window.desk.document.edit(*edit)
    settle(window)
    asked = answering("Cancel")
    command(window, "Save")
    assert "results that would be lost" in asked[0]
    other = answer_files(tmp_path / "other.bvdesk")
    answer_next("Save as…")
    command(window, "Save")
    assert sets_in(saved) == 4 and other.exists()


@pytest.mark.parametrize("name", ["work.bvdesk", "work.toml"])
def test_two_windows_on_one_file_do_not_overwrite_each_other(open_window, answer_files, tmp_path, name):
    first = open_window()
    load(first, **SMALL)
    settle(first)
    saved = answer_files(tmp_path / name)
    command(first, "Save")
    second = opened(open_window(), saved)
    first.desk.document.edit(("title",), "first")
    settle(first)
    command(first, "Save")
    before, asked = saved.read_bytes(), answering("Cancel")
    command(second, "Save")
    assert "changed by another window" in asked[0]
    assert saved.read_bytes() == before
    answer_next("Replace")
    command(second, "Save")
    assert saved.read_bytes() != before


KILLED = """
import os, sys
from PySide6.QtWidgets import QApplication
import bvdesk
from bvdesk.storage.opening import find, open_file
from bvdesk.storage.saved_work import load_work
from tests.gui.driving import DrivenWindow
from tests.gui.driving import load, settle, wait_until
application = QApplication([])
window = DrivenWindow("tradeoff")
def keep():
    window.keeper.keep_now()
    assert wait_until(lambda: not window.keeper.writing.busy)
load(window, problem={"kind": "sine"}, learners=[{"kind": "linear"}], test_size=50, learning_sets=4)
window.desk.document.edit(("learning_sets",), 10**6)
assert wait_until(lambda: window.desk.runner.is_current and window.desk.runner.estimate.rows[0].sets >= 40)
assert wait_until(lambda: window.keeper.path.exists() and load_work(window.keeper.path).totals, 20)
window.desk.document.edit(("learners", 0), {"kind": "knn", "k": 5000})
settle(window)
keep()
os._exit(9)
"""


@pytest.mark.slow
def test_a_run_killed_midway_comes_back_even_after_an_edit_that_left_no_results(open_window, request):
    assert subprocess.run([sys.executable, "-c", KILLED], cwd=request.config.rootpath).returncode == 9
    window = open_window()
    window.recovery.offer()
    press(window.offer, "Discard")  # the latest settings, which could not run
    QApplication.processEvents()
    press(window.offer, "Restore")
    assert wait_until(lambda: window.desk.document.experiment.learning_sets == 10**6)
    settle(window)
    assert window.desk.runner.estimate.rows[0].sets >= 40


def test_saving_takes_the_text_that_is_still_being_typed(window, tmp_path):
    load(window, problem={"kind": "sine"}, learners=[{"kind": "knn"}])
    line = field(window, "learners", 0, "name").findChild(QLineEdit)
    window.activateWindow()
    line.setFocus()
    assert wait_until(line.hasFocus)
    QTest.keyClicks(line, "Ship")
    assert window.files.save_to(tmp_path / "typed.toml")
    assert 'name = "Ship"' in (tmp_path / "typed.toml").read_text()


def test_shutting_down_does_not_abandon_a_write(window):
    is_shut_down = Event()
    QTimer.singleShot(0, lambda: (window.shut_down(), is_shut_down.set()))
    assert window.files.perform(lambda: is_shut_down.wait(60) and "written") == "written"
