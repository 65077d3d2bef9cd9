"""Small widgets and helpers that several panels share. Users' text is never taken for markup."""

from collections.abc import Callable, Sequence
from html import escape
from typing import TypeVar

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QFont, QPainter, QPaintEvent, QPalette, QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from bvdesk.gui.common.theme import sized

MUTED = QPalette.ColorRole.LinkVisited  # a style sheet would overrule the placeholders' role
ALARM = QPalette.ColorRole.BrightText
Widget = TypeVar("Widget", bound=QWidget)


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
    font.setWeight(QFont.Weight.DemiBold)
    widget.setFont(font)


def of_kind(widget: Widget, kind: str) -> Widget:
    """Gives it one of the theme's looks."""
    if (widget.property("kind") or "") != kind:
        widget.setProperty("kind", kind)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().unpolish(widget)
            widget.style().polish(widget)
            widget.update()
    return widget


def framed(layout: QLayout, kind: str = "card") -> QFrame:
    made = of_kind(QFrame(), kind)
    made.setLayout(layout)
    return made


def title_label(text: str = "", scale: float = 1.6) -> QLabel:
    made = label(text)
    made.setFont(sized(scale, is_bold=True))
    return made


def section(text: str) -> QLabel:
    """The small heading of a part of a panel."""
    made, font = label(text, MUTED, wrap=False), sized(0.85, is_bold=True)
    font.setCapitalization(QFont.Capitalization.AllUppercase)
    font.setLetterSpacing(QFont.SpacingType.PercentageSpacing, 105)
    made.setFont(font)
    return made


class _Link(QToolButton):
    def sizeHint(self) -> QSize:
        """Without Qt's room around the text, so that it lines up with labels."""
        metrics = self.fontMetrics()
        return QSize(
            metrics.size(Qt.TextFlag.TextShowMnemonic, self.text()).width() + 4, metrics.height() + 6
        )

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


def link(text: str, action: Callable[[], object], help: str = "") -> QToolButton:
    made = of_kind(_Link(), "link")
    made.setText(text.replace("&", "&&"))
    made.setToolTip(tooltip(help))
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.clicked.connect(lambda: action())
    return made


class ShortLine(QLabel):
    """One line of plain text, which is cut short if there is no room, and never moves its neighbours."""

    def __init__(self, role: QPalette.ColorRole = QPalette.ColorRole.WindowText, bold: bool = False) -> None:
        super().__init__()
        self._text = ""
        self.setForegroundRole(role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        if bold:
            embolden(self)

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def text(self) -> str:
        return self._text

    def setText(self, text: str) -> None:
        if text != self._text:
            self._text = text
            self.setAccessibleName(text)
            self.update()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip:
            is_cut = self.fontMetrics().horizontalAdvance(self._text) > self.width()
            self.setToolTip(tooltip(self._text * is_cut))
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(
            " ".join(self._text.splitlines()), Qt.TextElideMode.ElideRight, self.width()
        )
        with QPainter(self) as painter:
            painter.setPen(self.palette().color(self.foregroundRole()))
            painter.drawText(self.rect(), self.alignment(), shown)


def tooltip(text: str) -> str:
    return f"<p>{escape(text)}</p>".replace("\n", "<br>") if text else ""


def button(text: str, action: Callable[[], object], help: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setAutoDefault(False)
    made.setToolTip(tooltip(help))
    made.clicked.connect(lambda: action())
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
    for layer in (content, area.viewport()):
        layer.setAutoFillBackground(False)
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
        self.setMaxVisibleItems(22)

    def offer(self, entries: Sequence[tuple[str, object]], current: object) -> None:
        with QSignalBlocker(self):
            if list(entries) != self._entries:
                self._entries = list(entries)
                self.clear()
                self.addItems([text for text, _ in entries])
            self.setCurrentIndex(next((at for at, (_, value) in enumerate(entries) if value == current), -1))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 30, 500))
        super().showPopup()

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

    def __init__(self, kind: str = "note") -> None:
        super().__init__()
        of_kind(self, kind)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.message = label()
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._buttons = across(spacing=14)
        layout = across(self.message, self._buttons, spacing=14)
        layout.setContentsMargins(12, 7, 12, 7)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def tell(self, text: str, *offers: tuple[str, Callable[[], object]]) -> None:
        self.message.setText(text)
        self.setAccessibleName(text)
        clear(self._buttons)
        for title, action in offers:
            self._buttons.addWidget(link(title, action))
        self.show()

    def tell_once(self, text: str) -> None:
        self.tell(text, ("Dismiss", self.hide))


def finish_typing() -> None:
    """A command leaves the focus where it is, so a field would not yet have handed over its text."""
    line = QApplication.focusWidget()
    if isinstance(line, QLineEdit) and line.isModified():
        line.editingFinished.emit()
