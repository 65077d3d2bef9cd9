"""Presenter mode: full screen, large type and lines, and keys that a clicker has."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QByteArray, QEvent, QObject, Qt, Signal
from PySide6.QtGui import QFont, QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QPlainTextEdit, QWidget

from bvdesk.gui.forms.editors import NumberEditor
from bvdesk.gui.workspace import Workspace

LINE_SCALE = 1.7
LINES_ON_SCREEN = 36  # sets the type's size, so that it reads the same from the back of any room
KEYS = "Page Down: next.  N: one more set.  Space: play.  F3: tables.  Esc: leave."
_CLICKER = Qt.Key.Key_PageDown, Qt.Key.Key_PageUp, Qt.Key.Key_Escape
_TYPED = Qt.Key.Key_N, Qt.Key.Key_Space


class Presenter(QObject):
    """Switches the workspace to presenter mode and back, and leads it through a lecture."""

    switched = Signal(bool)

    def __init__(self, window: Workspace) -> None:
        super().__init__(window)
        self._window, self._student = window, window.desk.student
        self.is_on = False
        self._layout: dict[str, QByteArray] = {}
        self._is_going_back = False
        stepping = window.desk.stepping
        keys: dict[str, Callable[[], object]] = {
            "PgDown": partial(self.turn, 1),
            "PgUp": partial(self.turn, -1),
            "N": stepping.step,
            "Space": lambda: stepping.play(not stepping.is_playing),
            "Esc": lambda: self.set_on(False),
        }
        self._shortcuts = [QShortcut(QKeySequence(key), window, action) for key, action in keys.items()]
        for shortcut in self._shortcuts:
            shortcut.setEnabled(False)
        window.desk.replaced.connect(self._begin_step)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._watch)

    def turn(self, direction: int) -> None:
        """Uncovers the plot, reveals or hides a layer or, with none of that left, turns to another step."""
        student = self._student
        if self.is_on and ((direction > 0 and student.uncover()) or student.reveal_layer(direction)):
            return
        self._is_going_back = direction < 0
        self._window.turn_lesson(direction)
        self._is_going_back = False

    def _begin_step(self) -> None:
        if self.is_on:
            if not self._is_going_back:
                self._student.hide_layers()
            self._window.side.setCurrentIndex(0 if self._student.document.place else 1)
            self._window.plot_area.controls.cursor_slider.setFocus()

    def _watch(self, _old: QWidget | None, focused: QWidget | None) -> None:
        if self.is_on and focused is not None and focused.window() is self._window:
            focused.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A focused control may not claim the clicker's keys, nor letters unless it takes words."""
        if not (self.is_on and event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent)):
            return False
        is_ours = event.key() in _CLICKER or (event.key() in _TYPED and not _takes_words(watched))
        if is_ours:
            event.ignore()
        return is_ours

    def set_on(self, is_on: bool) -> None:
        if is_on == self.is_on:
            return
        window = self._window
        if is_on:
            self._layout = window.arrangement.state()
        self.is_on = is_on
        font = QFont()
        if is_on:
            wanted = window.screen().size().height() / LINES_ON_SCREEN
            font.setPointSizeF(font.pointSizeF() * max(1.2, wanted / window.fontMetrics().height()))
        window.plot_area.figure_view.line_scale = LINE_SCALE if is_on else 1.0
        window.setFont(font)
        for shortcut in self._shortcuts:
            shortcut.setEnabled(is_on)
        for part in (window.menuBar(), window.toolbar):
            part.setVisible(not is_on)
        window.results.set_presenting(is_on)
        window.lesson_panel.set_presenting(is_on)
        self.switched.emit(is_on)
        if is_on:
            window.notice.hide()
            window.showFullScreen()
            window.resize(window.screen().size())  # without a window manager, nobody else does
            panel = 42 * window.fontMetrics().averageCharWidth()
            window.columns.setSizes([panel, window.width() - panel])
            self._begin_step()
            self._watch(None, window.focusWidget())
            window.status.tell(KEYS)
        else:
            window.status.tell("")
            window.showNormal()
            window.arrangement.restore(self._layout)
            while self._student.reveal_layer(1):
                pass
        window.desk.viewpoint.refocus()  # which draws again, with the new lines and layers
        window.arrangement.fit_results(not window.results.is_open)


def _takes_words(widget: QObject) -> bool:
    is_number = isinstance(widget, QAbstractSpinBox) or isinstance(widget.parent(), NumberEditor)
    return isinstance(widget, QLineEdit | QPlainTextEdit) and not is_number
