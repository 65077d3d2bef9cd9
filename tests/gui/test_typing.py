"""Commands and keys, while the keyboard is in a box of the settings."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.gui.driving import command, field, settle, shown_terms, wait_until

CONTROL = Qt.KeyboardModifier.ControlModifier


def start_typing(window, path, text):
    settle(window)
    line = field(window, *path).editor.line
    window.activateWindow()
    line.setFocus()
    assert wait_until(line.hasFocus)
    line.selectAll()
    QTest.keyClicks(line, text)
    return line


@pytest.mark.parametrize("title", ["Run or stop", "More sets", "Next learning set", "Play set by set"])
def test_a_run_takes_a_value_that_is_typed_but_not_entered(window, title):
    start_typing(window, ("problem", "noise"), "0.5")
    command(window, title)
    settle(window)
    assert shown_terms(window)[0]["noise"] == 0.25


@pytest.mark.parametrize(("path", "text"), [(("problem", "noise"), "0.9"), (("learning_size",), "77")])
def test_undo_in_a_box_takes_back_the_typing_or_once_entered_the_edit(window, path, text):
    before = window.desk.document.experiment
    line = start_typing(window, path, text)
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
    edited = window.desk.document.experiment
    assert edited != before
    QTest.keyClicks(line, "1")
    QTest.keyClick(window.windowHandle(), Qt.Key.Key_Z, CONTROL)
    assert (line.text(), window.desk.document.experiment) == (text, edited)
    QTest.keyClick(window.windowHandle(), Qt.Key.Key_Z, CONTROL)
    assert window.desk.document.experiment == before
    assert wait_until(lambda: line.text() != text, patience=20)
    QTest.keyClick(window.windowHandle(), Qt.Key.Key_Z, CONTROL | Qt.KeyboardModifier.ShiftModifier)
    assert window.desk.document.experiment == edited
