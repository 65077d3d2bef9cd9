"""A seeded monkey at the real window. `python -m tests.gui.monkey [ACTIONS] [SEED]` gives it a long run."""

import os
import random
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from functools import partial
from math import isnan
from pathlib import Path
from statistics import median
from unittest.mock import patch

import psutil
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QLineEdit,
    QListWidget,
    QMenu,
    QSlider,
    QSpinBox,
    QTabBar,
    QTableView,
)
from shiboken6 import isValid

import bvdesk
from bvdesk.figures.views.catalogue import views_of
from bvdesk.gui.application import prepare
from bvdesk.gui.common import file_dialogs
from bvdesk.gui.plots.drawing.canvas import Canvas
from bvdesk.gui.plots.drawing.card import Card
from bvdesk.state.editing.defaults import suited_kinds
from bvdesk.storage.opening import find
from tests.gui.driving import DrivenWindow, pixel_of, shown_terms, spin, turn_wheel, type_into, wait_until
from tests.state.driving import terms_of

TABLES = sorted((Path(__file__).parents[1] / "tables" / "inputs").glob("*.csv"))
TYPED = (
    "0",
    "1",
    "2",
    "3",
    "7",
    "30",
    "0.5",
    "-1",
    "1e9",
    "",
    "abc",
    "auto",
    "1..5",
    "2, 4, none",
    "x^2",
    "<b>$",
)
NOT_PRESSED = ("Quit", "Choose a lesson folder…")
KEYS = (
    Qt.Key.Key_PageDown,
    Qt.Key.Key_PageDown,
    Qt.Key.Key_PageUp,
    Qt.Key.Key_N,
    Qt.Key.Key_Space,
    Qt.Key.Key_Right,
    Qt.Key.Key_Left,
    Qt.Key.Key_Escape,
    Qt.Key.Key_J,
    Qt.Key.Key_T,
    Qt.Key.Key_Plus,
    Qt.Key.Key_1,
)


class Monkey:
    def __init__(self, seed, folder):
        self.rng, self.folder = random.Random(seed), Path(folder)
        self._answers = random.Random(seed)  # apart, since how often it is asked depends on timing
        self.done, self.views = Counter(), Counter()
        self.window = None
        self._answering = QTimer(interval=40)
        self._answering.timeout.connect(self._answer_dialog)

    def play(self, actions, after_each=lambda count: None):
        moves = {
            self.slide: 22,
            self.choose: 18,
            self.press: 8,
            self.type: 10,
            self.command: 16,
            self.click: 10,
            self.drag: 6,
            self.zoom: 2,
            self.point_at_term: 2,
            self.use_card_menu: 4,
            self.show_view: 6,
            self.use_clicker: 6,
            self.present: 1.5,
            self.answer: 3,
            self.add_learner: 3,
            self.open_lesson: 4,
            self.open_table: 3,
            self.run_or_stop: 4,
            self.verify: 4,
            self.close_and_reopen: 0.5,
        }
        files = {"file_to_save": self._file_to_save, "file_to_open": self._file_to_open}
        with patch.multiple(file_dialogs, **files, folder_to_use=lambda *_: str(self.folder)):
            self._answering.start()
            self._open_window()
            for count in range(1, actions + 1):
                move = self.rng.choices(list(moves), list(moves.values()))[0]
                move()
                self.done[move.__name__] += 1
                spin(self.rng.choice((0, 0, 5, 20, 60)))
                wait_until(lambda: QApplication.activeModalWidget() is None)
                self._check_not_stale()
                self._check_keys_go_to_something_in_sight(move)
                self._count_view()
                after_each(count)
            self._close_window()
            self._answering.stop()

    def _open_window(self):
        self.window = DrivenWindow("tradeoff")
        self.window.show()

    def _close_window(self):
        while not self.window.close():  # the answer to "Save your changes?" may be Cancel
            pass
        self.window.deleteLater()
        self.window = None
        spin(0)

    def _file_to_save(self, parent, title, name, kinds, folder=None):
        return self.folder / f"{title.replace(' ', '-')}{self.rng.choice(list(kinds))}"

    def _file_to_open(self, parent, title, kinds):
        own = [*TABLES[:3], *sorted(self.folder.iterdir()), find("first-lab")]
        return self.rng.choice(TABLES if "table" in title.lower() else own)

    def _answer_dialog(self):
        dialogs = [
            one for one in QApplication.topLevelWidgets() if isinstance(one, QDialog) and one.isVisible()
        ]
        dialog = QApplication.activeModalWidget() or next(iter(dialogs), None)
        if dialog is not None and not getattr(dialog, "busy", False):
            if boxes := [one for one in dialog.findChildren(QComboBox) if one.isVisible() and one.count()]:
                box = self._answers.choice(boxes)
                self._pick(box, self._answers.randrange(box.count()))
            buttons = [one for one in dialog.findChildren(QAbstractButton) if one.isEnabled() and one.text()]
            # Later, so that this timer is free to answer any dialog that the button opens.
            pressed = self._answers.choice(buttons or [dialog])
            press = pressed.click if buttons else dialog.reject
            QTimer.singleShot(0, partial(self._press_unless_blocked, dialog, pressed, press))

    def _press_unless_blocked(self, dialog, button, press):
        if isValid(button) and dialog.isVisible() and QApplication.activeModalWidget() in (None, dialog):
            press()

    def _any(self, *kinds):
        found = [one for kind in kinds for one in self.window.findChildren(kind)]
        usable = [one for one in found if one.isVisible() and one.isEnabled() and one.window() is self.window]
        return self.rng.choice(usable) if usable else None

    def slide(self):
        if slider := self._any(QSlider, QSpinBox):
            for _ in range(self.rng.randint(1, 3)):
                slider.setValue(int(self.rng.triangular(slider.minimum(), slider.maximum() + 1, 0)))

    def choose(self):
        box = self._any(QComboBox)
        if box and box.count():
            self._pick(box, self.rng.randrange(box.count()))

    def _pick(self, box, position):
        box.setCurrentIndex(position)
        box.textActivated.emit(box.itemText(position))
        box.activated.emit(position)

    def press(self):
        button = self._any(QAbstractButton)
        if button and not (hasattr(button, "menu") and button.menu()) and not button.objectName():
            button.click()

    def type(self):
        if line := self._any(QLineEdit):
            type_into(line, self.rng.choice(TYPED))

    def command(self):
        commands = self.window.commands.all
        title = self.rng.choice([*(one for one in commands if one not in NOT_PRESSED), *["Undo", "Redo"] * 4])
        commands[title].trigger()

    def click(self):
        if widget := self._any(Canvas, QTabBar, QTabBar, QTableView, QListWidget):
            target = widget.viewport() if hasattr(widget, "viewport") else widget
            click = self.rng.choice([QTest.mouseClick] * 3 + [QTest.mouseDClick])
            click(target, Qt.MouseButton.LeftButton, pos=self._anywhere(target))

    def _anywhere(self, widget):
        return QPoint(self.rng.randrange(widget.width() + 1), self.rng.randrange(widget.height() + 1))

    def drag(self):
        """From a point, if there are any, or from anywhere. Something else may happen in mid-drag."""
        if not (canvas := self._any(Canvas)) or canvas.panel is None:
            return
        target, handles = canvas.viewport(), canvas.panel.handles
        start = self._anywhere(target)
        if handles and self.rng.random() < 0.7:
            start = pixel_of(canvas, self.rng.choice(list(handles.xy)))
        button = self.rng.choice(
            [Qt.MouseButton.LeftButton] * 4 + [Qt.MouseButton.RightButton, Qt.MouseButton.MiddleButton]
        )
        QTest.mousePress(target, button, pos=start)
        for _ in range(self.rng.randint(0, 4)):
            QTest.mouseMove(target, self._anywhere(target))
            self.rng.choice([lambda: spin(5)] * 8 + [self.window.desk.document.undo, self.show_view])()
        QTest.mouseRelease(target, button, pos=self._anywhere(target))

    def zoom(self):
        if canvas := self._any(Canvas):
            turn_wheel(canvas, self._anywhere(canvas), self.rng.randint(-6, 6))

    def point_at_term(self):
        equation = self.window.results.equation
        signal = self.rng.choice((equation.linkHovered, equation.linkActivated))
        signal.emit(self.rng.choice(("error", "noise", "bias2", "variance", "")))

    def use_card_menu(self):
        if card := self._any(Card):
            menu = self.rng.choice([card.menu, card.layers_menu])
            menu.aboutToShow.emit()
            actions = [one for own in (menu, *menu.findChildren(QMenu)) for one in own.actions()]
            if actions and self.window.plot_area.figure_view.has_menus:
                self.rng.choice(actions).trigger()

    def present(self):
        self.window.presenter.toggle()

    def show_view(self):
        if estimate := self.window.desk.runner.estimate:
            views = views_of(estimate)
            view = self.rng.choice([self.rng.choice(views), min(views, key=self.views.__getitem__)])
            self.window.desk.viewpoint.show_view(view)

    def _count_view(self):
        viewpoint = self.window.desk.viewpoint
        if viewpoint.wanted_view in viewpoint.views:
            self.views[viewpoint.wanted_view] += 1

    def use_clicker(self):
        QTest.keyClick(self.window.windowHandle(), self.rng.choice(KEYS))

    def answer(self):
        if place := self.window.desk.document.place:
            for question in place.step.questions:
                self.window.desk.student.answer(question, self.rng.choice([*question.choices, *TYPED[:2]]))
            self.window.desk.student.uncover()

    def add_learner(self):
        shape = self.window.desk.document.shape
        if self.window.presenter.slides is None:
            self.window.settings.learners.add(self.rng.choice(suited_kinds(shape)))

    def open_lesson(self):
        place = self.rng.choice([one for some in self.window.library.by_topic().values() for one in some])
        self.window.open_lesson(replace(place, index=self.rng.randrange(len(place.lesson.steps))))
        if self.rng.random() < 0.7:
            self.window.desk.student.uncover()

    def open_table(self):
        self.window.opener.open(self.rng.choice(TABLES))
        wait_until(lambda: not self.window.opener.reading.busy)

    def run_or_stop(self):
        self.window.desk.play_or_pause()

    def close_and_reopen(self):
        self._close_window()
        self._open_window()

    def _check_not_stale(self):
        window = self.window
        is_marked = window.desk.viewpoint.is_dimmed or window.desk.viewpoint.may_soon_dim
        assert window.desk.runner.estimate is None or window.desk.runner.is_current or is_marked

    def _check_keys_go_to_something_in_sight(self, move):
        focus = QApplication.focusWidget()
        is_lost = focus and focus.window() is self.window and not focus.isVisible()
        assert not is_lost, f"after {move.__name__}, the hidden {focus.accessibleName()!r} has the keyboard"

    def verify(self):
        """What is on screen at rest has the digits of a fresh run of the document's experiment."""
        window = self.window
        is_at_rest = wait_until(lambda: window.is_at_rest, patience=0.5)
        runner = window.desk.runner  # only now: a file that was being read may have opened in another place
        if not (is_at_rest and window.front and runner.is_current):
            return
        assert window.plot_area.drawn_scene.estimate is runner.estimate is window.results.shown
        assert window.results.equation.isEnabled() and not window.plot_area.figure_view.is_dimmed
        is_quick = sum(row.seconds for row in runner.estimate.rows) < 1
        # A lesson may carry a table that has no file.
        has_files = all(
            Path(path).exists() for path in window.desk.document.experiment.problem.files.values()
        )
        if runner.estimate.share_done == 1 and runner.step_sets is None and is_quick and has_files:
            fresh = terms_of(bvdesk.run(window.desk.document.experiment.to_data()))
            shown = [
                {name: None if isnan(value) else value for name, value in row.items()}
                for row in shown_terms(window)
            ]
            assert shown == fresh, f"{window.desk.document.experiment.to_data()}\n{shown}\n{fresh}"
            self.done["results compared"] += 1


def main(actions=5000, seed=0):
    application = QApplication([])
    collector = prepare(application)
    errors, held, process = [], [], psutil.Process()
    sys.excepthook = lambda *error: (errors.append(error), sys.__excepthook__(*error))

    def report(count):
        held.append(process.memory_info().rss / 1e6)
        if count % max(1, actions // 10) == 0:
            threads, widgets = process.num_threads(), len(QApplication.allWidgets())
            middle, most = median(held), max(held)
            held.clear()
            print(
                f"{count:6} actions: {middle:.0f} MB, most {most:.0f}; {threads} threads, {widgets} widgets",
                flush=True,
            )

    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as folder:
        os.environ["BVDESK_HOME"] = home
        monkey = Monkey(seed, folder)
        monkey.play(actions, report)
    collector.timer.stop()
    print(dict(monkey.done), dict(monkey.views), f"\n{len(errors)} unhandled exceptions")
    return bool(errors)


if __name__ == "__main__":
    raise SystemExit(main(*map(int, sys.argv[1:])))
