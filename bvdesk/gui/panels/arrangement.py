"""The size of the window and of its panels: at the first start, and as the user left them."""

from typing import Any

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtWidgets import QApplication, QSplitter, QWidget

from bvdesk.gui.common.preferences import preferences

LARGEST_AT_FIRST = QSize(1920, 1080)
OFFSCREEN_SIZE = QSize(1366, 768)  # the pretended screen is tiny


class Arrangement:
    """Stores and restores the window's geometry and splitters."""

    def __init__(self, window: QWidget, columns: QSplitter, rows: QSplitter) -> None:
        self._window, self._columns, self._rows = window, columns, rows
        saved = {key: preferences().value(key) for key in self.state()}
        self._results_share = 0.36
        rows.splitterMoved.connect(self._note_split)
        self._fill_screen()
        self.restore(saved)

    def _fill_screen(self) -> None:
        window = self._window
        if QApplication.platformName() == "offscreen":
            window.resize(OFFSCREEN_SIZE)
        else:
            room = window.screen().availableSize()
            window.resize(room.boundedTo(LARGEST_AT_FIRST))
            if window.height() == room.height():  # the title bar would push the status bar off the screen
                window.setWindowState(Qt.WindowState.WindowMaximized)
        unit = window.fontMetrics().averageCharWidth() * (1.15 if window.width() > 1600 else 1)
        side = round(54 * unit)
        self._columns.setSizes([side, window.width() - side])

    def fit_results(self, is_folded: bool) -> None:
        """Folded, the results take no more than their lines. Unfolded, they get back the height they had."""
        height = 1 if is_folded else round(self._results_share * self._rows.height())
        self._rows.setSizes([self._rows.height() - height, height])

    def _note_split(self) -> None:
        self._results_share = max(0.2, self._rows.sizes()[1] / self._rows.height())

    def state(self) -> dict[str, QByteArray]:
        return {
            "layout/geometry": self._window.saveGeometry(),
            "layout/columns": self._columns.saveState(),
            "layout/rows": self._rows.saveState(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        restorers = self._window.restoreGeometry, self._columns.restoreState, self._rows.restoreState
        for restore, saved in zip(restorers, state.values(), strict=True):
            if isinstance(saved, QByteArray):
                restore(saved)

    def remember(self) -> None:
        for key, state in self.state().items():
            preferences().setValue(key, state)
