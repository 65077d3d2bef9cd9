"""Ways to work the real window, shared by its tests, the benchmarks and the screenshots."""

from time import monotonic

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit, QMenu

from bvdesk.engine.experiment import Experiment
from bvdesk.gui.places import last_place
from bvdesk.gui.window import Window
from bvdesk.state.place import Place
from bvdesk.storage.opening import find, open_file
from tests.lessons.runs import read_lesson


class DrivenWindow(Window):
    """The window, which also answers for the parts of the work in front: `window.desk` is that work's."""

    def __init__(self, name=None):
        super().__init__()
        if name:
            self.show_opened(open_file(find(name)))
        else:
            self.go_to(last_place())

    def __getattr__(self, name):
        return getattr(self.current, name)

    @property
    def lesson_panel(self):
        return self.workspaces["learn"].side.lesson


def spin(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def wait_until(condition, patience=180):
    """The patience only keeps a broken test from hanging."""
    deadline = monotonic() + patience
    while not condition():
        if monotonic() > deadline:
            return False
        spin(5)
    return True


def settle(window):
    assert wait_until(lambda: window.is_at_rest)
    spin(1)


def load(window, **experiment):
    window.desk.open_experiment(Experiment.parse(experiment))


def open_lesson(window, name, step=0, covered=False):
    path = find(name)
    window.open_lesson(Place(path, read_lesson(path), step))
    if not covered:
        window.desk.student.uncover_all()


def settings_of(window):
    """Turns to the settings, which keep up with the document only while they are in sight."""
    window.side.tabs.setCurrentIndex(1)
    QApplication.sendPostedEvents()
    return window.settings


def field(window, *path):
    settings = settings_of(window)
    rows = [*settings.problem.rows, *settings.learners.rows, *settings.sweep.rows]
    return next(row for row in rows if row.path == path)


def type_into(widget, text):
    line = widget if isinstance(widget, QLineEdit) else widget.findChild(QLineEdit)
    line.selectAll()
    QTest.keyClick(line, Qt.Key.Key_Delete)
    line.insert(text)
    line.setModified(True)
    QTest.keyClick(line, Qt.Key.Key_Return)


def choose(box, text):
    position = box.findText(text, Qt.MatchFlag.MatchStartsWith)
    assert position >= 0, f"{text} is not offered"
    box.setCurrentIndex(position)
    box.activated.emit(position)


def pixel_of(canvas, xy):
    return QPoint(*(round(at) for at in canvas.pixels_of(np.array([xy], float))[0]))


def drag(canvas, start, *places):
    """Through these coordinates of a plot."""
    first, *pixels = (pixel_of(canvas, place) for place in (start, *places))
    QTest.mousePress(canvas.viewport(), Qt.MouseButton.LeftButton, pos=first)
    for pixel in pixels:
        QTest.mouseMove(canvas.viewport(), pixel)
    QTest.mouseRelease(canvas.viewport(), Qt.MouseButton.LeftButton, pos=pixels[-1])


def turn_wheel(canvas, pixel, notches, modifiers=Qt.KeyboardModifier.ControlModifier):
    place, turn, phase = QPointF(pixel), QPoint(0, 120 * notches), Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(place, place, QPoint(), turn, Qt.MouseButton.NoButton, modifiers, phase, False)
    QApplication.sendEvent(canvas.viewport(), event)


def command(window, title):
    action = window.commands.all[title]
    assert action.isEnabled(), f"{title} is disabled"
    action.trigger()


def shown_terms(window):
    """The numbers behind what is drawn."""
    return [
        {name: term.value for name, term in row.terms.items()}
        for row in window.plot_area.drawn_scene.estimate.rows
    ]


def when_dialog_opens(act):
    """Calls `act(dialog)` from inside the next modal dialog's own event loop, once it is not busy."""

    def look():
        dialog = QApplication.activeModalWidget()
        if dialog is None or getattr(dialog, "busy", False):
            QTimer.singleShot(10, look)
        else:
            act(dialog)

    QTimer.singleShot(0, look)


def press(parent, text):
    next(
        one for one in parent.findChildren(QAbstractButton) if one.text() == text and not one.isHidden()
    ).click()


def answer_next(text):
    when_dialog_opens(lambda dialog: press(dialog, text))


def card_menu(window, card=0, layers=False):
    """Its actions by their titles, those of its submenus too."""
    settle(window)
    card = window.plot_area.figure_view.cards[card]
    menu = card.layers_menu if layers else card.menu
    menu.aboutToShow.emit()
    return {action.text(): action for own in (menu, *menu.findChildren(QMenu)) for action in own.actions()}


def key(window, *keys):
    """As the keyboard sends them: to the shortcuts first, and then to whatever has the focus."""
    window.activateWindow()
    assert wait_until(window.isActiveWindow, 5)
    for one in keys:
        QTest.keyClick(window.windowHandle(), one)
