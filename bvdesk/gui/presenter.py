"""Presenter mode: full screen, large type and lines, and keys that a clicker has."""

from collections.abc import Callable

from PySide6.QtCore import QByteArray, QObject, Signal
from PySide6.QtGui import QFont, QKeySequence, QShortcut

from bvdesk.gui.workspace import Workspace

LINE_SCALE = 1.7
LINES_ON_SCREEN = 34  # sets the type's size, so that it reads the same from the back of any room


class Presenter(QObject):
    """Switches the workspace to presenter mode and back."""

    switched = Signal(bool)

    def __init__(self, window: Workspace) -> None:
        super().__init__(window)
        self._window = window
        self.is_on = False
        self._layout: dict[str, QByteArray] = {}
        keys: dict[str, Callable[[], object]] = {
            "PgDown": lambda: window.turn_lesson(1),
            "PgUp": lambda: window.turn_lesson(-1),
            "N": window.stepping.step,
            "Space": lambda: window.stepping.play(not window.stepping.is_playing),
            "Esc": lambda: self.set_on(False),
        }
        self._shortcuts = [QShortcut(QKeySequence(key), window, action) for key, action in keys.items()]
        for shortcut in self._shortcuts:
            shortcut.setEnabled(False)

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
        for part in (
            window.menuBar(),
            window.toolbar,
            window.settings_area,
            window.results.details,
        ):
            part.setVisible(not is_on)
        window.results.verdict.setMinimumHeight(2 * window.fontMetrics().lineSpacing() * is_on)
        window.lesson_panel.set_presenting(is_on)
        self.switched.emit(is_on)
        if is_on:
            window.showFullScreen()
            window.resize(window.screen().size())  # without a window manager, nobody else does
            panel = 40 * window.fontMetrics().averageCharWidth()
            window.columns.setSizes([0, window.width() - panel, panel])
            window.rows.setSizes([window.height(), 1])
            window.plot_area.cursor_slider.setFocus()
            window.status.tell("Page Down: next lesson.  N: next learning set.  Space: play.  Esc: leave.")
        else:
            window.status.tell("")
            window.showNormal()
            window.arrangement.restore(self._layout)
