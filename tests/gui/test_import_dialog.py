from threading import Event, current_thread, main_thread

import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QSpinBox, QTableView

from bvdesk.gui.common.background import pool
from bvdesk.gui.dialogs import import_dialog
from bvdesk.gui.dialogs.import_dialog import ImportDialog
from bvdesk.tables.settings import TableChoices
from tests.tables.samples import INPUTS


class ChoicesWithMore(TableChoices):
    protocol: str = "disjoint"


@pytest.fixture
def settle(qtbot):
    return lambda dialog: qtbot.waitUntil(lambda: not dialog.busy, timeout=30_000)


@pytest.fixture
def opened(qtbot, settle, monkeypatch):
    monkeypatch.setattr(import_dialog, "_PAUSE_MS", 0)

    def open_on(path, wait=True, **choices):
        dialog = ImportDialog(INPUTS / path, ChoicesWithMore.parse(choices))
        qtbot.addWidget(dialog)
        dialog.show()
        if wait:
            settle(dialog)
        return dialog

    return open_on


def pick(box, text):
    assert box.findText(text) >= 0
    box.setCurrentIndex(box.findText(text))
    box.activated.emit(box.currentIndex())


def shown(view, column):
    model = view.model()
    return [model.index(row, column).data() for row in range(model.rowCount())]


def test_enter_accepts_with_the_target_and_task_resolved(opened, qtbot):
    dialog = opened("rare_class.csv", protocol="bootstrap")
    assert "60 rows and 2 inputs" in dialog.status.text()
    assert "withdrawn" in dialog.notes.toPlainText()
    qtbot.keyClick(dialog.form.missing, Qt.Key.Key_Return)
    assert dialog.result() == QDialog.DialogCode.Accepted
    assert dialog.choices == ChoicesWithMore(target="sold", task="classification", protocol="bootstrap")


def test_the_preview_shows_what_was_understood(opened):
    dialog = opened("semicolon_decimal_comma.csv")
    assert shown(dialog.rows, 0)[:2] == ["255.62", "320.4"]
    assert dialog.form.boxes["separator"].currentText() == "Automatic (semicolon)"
    assert dialog.form.boxes["sheet"].isHidden()


def test_a_new_target_brings_its_own_task(opened, settle):
    dialog = opened("clean.csv", target="town", task="classification", ignore=["PRICE"])
    pick(dialog.form.boxes["target"], "price")
    assert not dialog.import_button.isEnabled()
    settle(dialog)
    dialog.accept()
    assert dialog.choices == ChoicesWithMore(target="price", task="regression")


def test_roles_types_and_markers_end_up_in_the_choices(opened, settle, qtbot):
    dialog = opened("category_named_na.csv", target=1)
    for row, box, text in ((1, dialog.role, "ignored"), (2, dialog.type, "text"), (2, dialog.role, "input")):
        dialog.columns.selectRow(row)
        pick(box, text)
        settle(dialog)
    qtbot.keyClicks(dialog.form.missing, "NA; -200,0")
    settle(dialog)
    assert shown(dialog.columns, 1) == ["target", "ignored", "input", "input"]
    assert shown(dialog.columns, 3)[3] == "20"
    dialog.accept()
    choices = dialog.choices
    assert (choices.ignore, choices.keep, choices.types) == (("size",), ("age",), {"age": "text"})
    assert choices.missing == ("NA", "-200,0")


def test_a_refusal_shows_inline_and_can_be_put_right(opened, settle):
    dialog = opened("clean.csv", separator=";")
    assert "Separator: only one column" in dialog.status.text()
    dialog.accept()
    assert dialog.isVisible()
    pick(dialog.form.boxes["separator"], "comma")
    settle(dialog)
    dialog.columns.selectRow(3)
    for kind, usable in (("date", False), ("automatic", True)):
        pick(dialog.type, kind)
        settle(dialog)
        assert dialog.import_button.isEnabled() == usable


def test_another_sheet_drops_the_choices_about_columns_it_lacks(opened, settle, tmp_path):
    book = openpyxl.Workbook()
    for sheet, names in ((book.active, ["a", "b"]), (book.create_sheet("Other"), ["c", "d"])):
        for row in (names, [1.5, 2.5], [3.5, 1.5]):
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    dialog = opened(tmp_path / "book.xlsx", target="a", types={"b": "number"})
    pick(dialog.form.boxes["sheet"], "Other")
    settle(dialog)
    assert 'no column "a" and "b"' in dialog.notes.toPlainText()
    dialog.accept()
    assert dialog.choices == ChoicesWithMore(sheet="Other", target="d", task="regression")


@pytest.fixture
def held_first_read(monkeypatch):
    """Keeps the first read waiting until the event is set."""
    release, threads, read = Event(), [], import_dialog.preview_of

    def held(path, choices, earlier, reader):
        threads.append(current_thread())
        preview = read(path, choices, earlier, reader)
        if choices.header_row is None:
            release.wait(30)
        return preview

    monkeypatch.setattr(import_dialog, "preview_of", held)
    yield release, threads
    release.set()


def test_a_stale_read_is_dropped(opened, settle, qtbot, qapp, held_first_read):
    release, threads = held_first_read
    dialog = opened("clean.csv", wait=False)
    qtbot.waitUntil(lambda: bool(threads))
    dialog.form.header_row.setValue(0)
    settle(dialog)
    release.set()
    pool().waitForDone()
    qapp.processEvents()
    assert shown(dialog.columns, 0)[0] == "column 1"
    assert main_thread() not in threads


def test_closing_during_a_read_changes_nothing(opened, qtbot, qapp, held_first_read):
    release, threads = held_first_read
    dialog = opened("clean.csv", wait=False)
    qtbot.waitUntil(lambda: bool(threads))
    dialog.close()
    release.set()
    pool().waitForDone()
    qapp.processEvents()
    assert (dialog.choices, shown(dialog.columns, 0)) == (ChoicesWithMore(), [])


def test_names_are_plain_text_and_fields_are_named_and_fit_a_small_screen(opened):
    dialog = opened("text_stays_text.csv", target=2)
    assert "<b>size</b>" in dialog.status.text()
    assert dialog.status.textFormat() == Qt.TextFormat.PlainText
    fields = [field for kind in (QComboBox, QSpinBox, QTableView) for field in dialog.findChildren(kind)]
    assert all(field.accessibleName() for field in [*fields, dialog.form.missing])
    assert dialog.minimumSizeHint().width() < 1366
    assert dialog.minimumSizeHint().height() < 700
