"""The strip at the window's edge: the three places, and the menu."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QMenu, QSizePolicy

from bvdesk.gui.common.icons import IconButton
from bvdesk.gui.common.theme import length, sized
from bvdesk.gui.common.widgets import down, of_kind
from bvdesk.gui.workspace.workspace import PlaceName

PLACES: dict[PlaceName, tuple[str, str]] = {
    "learn": ("Learn", "The course, and the two lectures."),
    "experiment": ("Experiment", "Any learner on a problem whose truth is known."),
    "table": ("My table", "How well your own data can be predicted, and what would help."),
}


class Rail(QFrame):
    """It only reports a click. The window says which place is in front."""

    chosen = Signal(str)

    def __init__(self, menu: QMenu) -> None:
        super().__init__()
        self.buttons = {
            name: IconButton(name, title, partial(self.chosen.emit, name), "rail", help)
            for name, (title, help) in PLACES.items()
        }
        self.menu = IconButton(
            "menu", "Menu", menu, "rail", "Open, save, undo and every other command (F10)."
        )
        for button in (*self.buttons.values(), self.menu):
            button.setCheckable(button is not self.menu)
            button.setFont(sized(0.85))
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        layout = down(*self.buttons.values(), None, self.menu, spacing=6)
        layout.setContentsMargins(4, 14, 5, 10)
        of_kind(self, "side").setLayout(layout)
        self.setFixedWidth(length(80))

    def show_place(self, current: PlaceName) -> None:
        for name, button in self.buttons.items():
            button.setChecked(name == current)
