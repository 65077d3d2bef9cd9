"""Small widgets and helpers that several panels share. Users' text is never taken for markup."""

from collections.abc import Callable, Sequence
from html import escape

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QFont, QPalette, QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

MUTED = QPalette.ColorRole.PlaceholderText
ALARM = QPalette.ColorRole.BrightText


def label(
    text: str = "", role: QPalette.ColorRole | None = None, bold: bool = False, wrap: bool = True
) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap)
    if role is not None:
        made.setForegroundRole(role)
    if bold:
        embolden(made)
    return made


def embolden(widget: QWidget) -> None:
    font = QFont()  # only the weight is set, so that the size still follows the window's
    font.setBold(True)
    widget.setFont(font)


def tooltip(text: str) -> str:
    return f"<p>{escape(text)}</p>".replace("\n", "<br>") if text else ""


def button(text: str, action: Callable[[], object], help: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setAutoDefault(False)
    made.setToolTip(tooltip(help))
    made.clicked.connect(lambda: action())
    return made


def tool_button(
    text: str, menu: QMenu | None = None, flat: bool = False, checkable: bool = False
) -> QToolButton:
    made = QToolButton(autoRaise=flat)
    made.setText(text + "  " * (menu is not None))  # room for the menu's arrow
    made.setCheckable(checkable)
    if menu is not None:
        made.setMenu(menu)
        made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return made


def _filled(layout: QBoxLayout, items: Sequence[QWidget | QLayout | None], margin: int, spacing: int) -> None:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)


def across(*items: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QHBoxLayout:
    """None stands for a stretch."""
    layout = QHBoxLayout()
    _filled(layout, items, margin, spacing)
    return layout


def down(*items: QWidget | QLayout | None, margin: int = 0, spacing: int = 4) -> QVBoxLayout:
    layout = QVBoxLayout()
    _filled(layout, items, margin, spacing)
    return layout


def holder(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidget(content)
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return area


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def ask(parent: QWidget, title: str, text: str, answers: Sequence[str]) -> str:
    """The last answer is the safe one: Escape gives it."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.ActionRole) for answer in answers]
    box.setDefaultButton(buttons[-1])
    box.setEscapeButton(buttons[-1])
    box.exec()
    clicked = box.clickedButton()
    box.deleteLater()
    return next((answer for answer, own in zip(answers, buttons, strict=True) if own is clicked), answers[-1])


class Choice(QComboBox):
    """A drop-down list. Holds Python values, and leaves the wheel to the panel that scrolls it."""

    def __init__(self, name: str, characters: int = 6) -> None:
        super().__init__()
        self._entries: list[tuple[str, object]] = []
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(characters)
        self.setMaxVisibleItems(25)

    def offer(self, entries: Sequence[tuple[str, object]], current: object) -> None:
        with QSignalBlocker(self):
            if list(entries) != self._entries:
                self._entries = list(entries)
                self.clear()
                self.addItems([text for text, _ in entries])
            self.setCurrentIndex(next((at for at, (_, value) in enumerate(entries) if value == current), -1))

    def on_chosen(self, action: Callable[..., object]) -> None:
        self.activated.connect(lambda position: action(self._entries[position][1]))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Slider(QSlider):
    """A horizontal slider that leaves the wheel to the panel that scrolls it."""

    def __init__(self, name: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def place(self, position: int) -> None:
        """Without a signal, and not under the user's hand."""
        if not self.isSliderDown():
            with QSignalBlocker(self):
                self.setValue(position)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Notice(QFrame):
    """A message across the top of the plots, in place of a dialog that would be in the way."""

    def __init__(self) -> None:
        super().__init__()
        self.setAutoFillBackground(True)
        self.setBackgroundRole(QPalette.ColorRole.ToolTipBase)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.message = label(role=QPalette.ColorRole.ToolTipText)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._buttons = across()
        layout = across(self.message, self._buttons, margin=7)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def tell(self, text: str, *offers: tuple[str, Callable[[], object]]) -> None:
        self.message.setText(text)
        self.setAccessibleName(text)
        clear(self._buttons)
        for title, action in offers:
            self._buttons.addWidget(button(title, action))
        self.show()

    def tell_once(self, text: str) -> None:
        self.tell(text, ("Dismiss", self.hide))


def finish_typing() -> None:
    """A command leaves the focus where it is, so a field would not yet have handed over its text."""
    line = QApplication.focusWidget()
    if isinstance(line, QLineEdit) and line.isModified():
        line.editingFinished.emit()
