import json
import shutil
import subprocess
import sys

import openpyxl
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication

import bvdesk
from bvdesk.files import own_folder
from bvdesk.gui.common import file_dialogs
from bvdesk.gui.error_handler import ErrorHandler
from tests.gui.driving import (
    answer_next,
    choose,
    command,
    load,
    press,
    settings_of,
    settle,
    shown_terms,
    wait_until,
)
from tests.state.driving import terms_of
from tests.tables.samples import INPUTS

SMALL = {"problem": {"kind": "sine"}, "test_size": 50, "learning_sets": 4, "learners": [{"kind": "linear"}]}


def import_table(window, path):
    window.opener.open(path)
    settle(window)


def test_a_dropped_table_is_imported_and_run(window):
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(str(INPUTS / "years.csv"))])
    window.dropEvent(
        QDropEvent(
            QPointF(),
            Qt.DropAction.CopyAction,
            content,
            Qt.MouseButton.LeftButton,
            Qt.KeyboardModifier.NoModifier,
        )
    )
    assert wait_until(lambda: window.desk.document.experiment.problem.kind == "table")
    settle(window)
    assert shown_terms(window) == terms_of(bvdesk.run(INPUTS / "years.csv"))
    assert file_dialogs.recent_files() == [INPUTS / "years.csv"]


def test_pasted_cells_read_like_the_file(window):
    QApplication.clipboard().setText((INPUTS / "years.csv").read_text().replace(",", "\t"))
    command(window, "Paste a table")
    settle(window)
    assert shown_terms(window) == terms_of(bvdesk.run(INPUTS / "years.csv"))


def test_saved_work_opens_without_its_table_and_goes_on(open_window, answer_files, tmp_path):
    window = open_window()
    table = shutil.copy(INPUTS / "years.csv", tmp_path / "years.csv")
    import_table(window, table)
    window.results.notes.setPlainText("my notes")
    saved = answer_files(tmp_path / "work.bvdesk")
    command(window, "Save")
    table.unlink()
    other = open_window()
    other.opener.open(saved)
    settle(other)
    assert shown_terms(other) == shown_terms(window)
    assert other.results.notes.toPlainText() == "my notes"
    command(other, "More sets")
    settle(other)
    assert shown_terms(other) == terms_of(bvdesk.run(INPUTS / "years.csv", learning_sets=20))
    answer_next("&Use the table")  # the columns are shown from the saved table too
    other.files.revise_table()


def test_saving_mid_run_keeps_what_is_done_and_the_run_goes_on(window, answer_files, tmp_path):
    load(window, **SMALL | {"learning_sets": 1_000_000})
    assert wait_until(lambda: window.desk.runner.is_current)
    saved = answer_files(tmp_path / "work.bvdesk")
    command(window, "Save")
    assert window.desk.runner.is_running
    assert 2 <= bvdesk.load(saved).to_dict()["rows"][0]["learning_sets"] < 1_000_000


def test_files_that_cannot_be_opened_or_written_leave_the_work_as_it_was(window, answer_files, tmp_path):
    before = window.desk.document.experiment
    answer_files(tmp_path / "broken.toml").write_text('[problem]\nkind = "sien"')
    command(window, "Open…")
    settle(window)
    assert 'Did you mean "sine"' in window.notice.message.text()
    answer_files(tmp_path / "no folder" / "work.bvdesk")
    assert not window.files.save()
    assert "Cannot write" in window.notice.message.text()
    assert window.desk.document.experiment is before


def test_closing_asks_about_own_work_but_not_about_a_lessons_sliders(window, answer_files, tmp_path):
    window.desk.document.edit(("learning_size",), 40)
    assert window.files.may_leave()
    choose(settings_of(window).problem.kind, "Friedman 1")
    answer_next("Cancel")
    assert not window.close()
    saved = answer_files(tmp_path / "mine.toml")
    answer_next("Save")
    assert window.close()
    assert 'kind = "friedman1"' in saved.read_text()


KILLED = """
import os
from PySide6.QtWidgets import QApplication
from bvdesk.storage.opening import find, open_file
from tests.gui.driving import DrivenWindow
from tests.gui.driving import settle, wait_until
application = QApplication([])
window = DrivenWindow("tradeoff")
window.desk.document.edit(("learning_sets",), 6)
settle(window)
window.results.notes.setPlainText("not to be lost")
assert wait_until(window.keeper.path.exists)
os._exit(9)
"""


@pytest.mark.slow
def test_after_a_kill_the_next_start_offers_the_work_back(open_window, request):
    assert subprocess.run([sys.executable, "-c", KILLED], cwd=request.config.rootpath).returncode == 9
    window = open_window()
    window.recovery.offer()
    press(window.offer, "Restore")
    assert wait_until(lambda: window.desk.document.notes == "not to be lost")
    settle(window)
    assert window.desk.runner.estimate.rows[0].sets == 6
    assert window.desk.losses.are_worth_a_question
    other = open_window()  # the work of a window that is alive is not on offer
    other.recovery.offer()
    assert not other.offer.isVisible()


def test_an_unexpected_error_is_logged_and_the_work_can_be_saved(window, answer_files, tmp_path):
    errors = ErrorHandler(window)
    saved = answer_files(tmp_path / "rescued.bvdesk")
    answer_next("Save my work…")
    QTimer.singleShot(0, lambda: 1 / 0)
    assert wait_until(lambda: window.desk.document.path == saved)
    errors.close()
    assert "ZeroDivisionError" in (own_folder() / "errors.log").read_text()


@pytest.mark.parametrize(
    ("title", "name", "start"),
    [
        ("Table…", "t.csv", b"learner,error"),
        ("Table…", "t.tex", b"%"),
        ("Pointwise data…", "p.csv", b"learner,x,"),
        ("Report…", "r.html", b"<!doctype html>"),
    ],
)
def test_exports_are_written(window, answer_files, tmp_path, title, name, start):
    load(window, **SMALL)
    settle(window)
    path = answer_files(tmp_path / name)
    command(window, title)
    assert path.read_bytes().startswith(start)


def test_the_clipboard_gets_the_table_the_figure_and_a_script_that_gives_the_same_numbers(window):
    load(window, **SMALL)
    settle(window)
    command(window, "Copy table")
    assert (
        float(QApplication.clipboard().text().splitlines()[1].split("\t")[1])
        == shown_terms(window)[0]["error"]
    )
    command(window, "Copy figure")
    assert QApplication.clipboard().image().width() > 1000
    command(window, "Copy as Python")
    script = (
        QApplication.clipboard()
        .text()
        .replace("print(result)", "import json; print(json.dumps(result.to_dict()))")
    )
    printed = json.loads(
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    )
    assert printed["rows"][0]["terms"]["error"]["value"] == shown_terms(window)[0]["error"]


def test_users_text_stays_text(window, answer_files, tmp_path):
    problem = {"kind": "table", "path": str(INPUTS / "text_stays_text.csv"), "target": "=1+1"}
    load(window, problem=problem, learners=[{"kind": "linear", "name": "=<i>a</i>"}], learning_sets=4)
    window.desk.viewpoint.show_view("pointwise")
    settle(window)
    assert (
        window.plot_area.figure_view.panels[0].canvas._axes["bottom"].label.toPlainText().strip()
        == "<b>size</b>"
    )
    assert window.results.verdict.textFormat() == Qt.TextFormat.PlainText
    path = answer_files(tmp_path / "t.xlsx")
    command(window, "Table…")
    cell = openpyxl.load_workbook(path)["Results"]["A2"]
    assert (cell.value, cell.data_type) == ("=<i>a</i>", "s")
