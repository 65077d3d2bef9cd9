"""One editor for each type of parameter."""

from bisect import bisect_left
from collections.abc import Callable
from math import exp, log
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget
from shiboken6 import isValid

from bvdesk.errors import InputError
from bvdesk.gui.common.theme import length
from bvdesk.gui.common.widgets import Choice, Slider, across, of_kind
from bvdesk.parameters import Parameter
from bvdesk.state.editing.typed_values import read_number, read_values, written, written_list

SLIDER_STEPS = 100
_WORD_TITLES = {
    "kfold": "k-fold",
    "loo": "leave-one-out",
    "holdout": "hold-out",
    "cv": "cross-validation",
    "srm": "SRM",
    "mdl": "MDL",
    "aic": "AIC",
    "rbf": "Gaussian",
    "poly": "cubic",
}


class Editor(QWidget):
    """A widget that shows and edits the value of one parameter."""

    edited = Signal(object)
    refused = Signal(object)  # an InputError, for text that is no value at all

    def show_value(self, value: Any) -> None:
        raise NotImplementedError


def editor_for(declared: Parameter) -> Editor:
    if declared.numeric:
        return NumberEditor(declared)
    kinds: dict[str, Callable[[Parameter], Editor]] = {
        "flag": FlagEditor,
        "choice": ChoiceEditor,
        "list": PointsEditor if declared.item_type == "list" else ListEditor,
    }
    return kinds.get(declared.type, TextEditor)(declared)


def word_title(word: str) -> str:
    return _WORD_TITLES.get(word, word.replace("_", " "))


class FlagEditor(Editor):
    """A check box."""

    def __init__(self, declared: Parameter) -> None:
        super().__init__()
        self.box = QCheckBox()
        self.box.setAccessibleName(declared.title)
        self.box.clicked.connect(lambda: self.edited.emit(self.box.isChecked()))
        self.setLayout(across(None, self.box))
        self.setFocusProxy(self.box)

    def show_value(self, value: Any) -> None:
        self.box.setChecked(bool(value))


class ChoiceEditor(Editor):
    """A drop-down list of a parameter's words."""

    def __init__(self, declared: Parameter) -> None:
        super().__init__()
        absent = [(declared.absent, None)] if declared.optional else []
        self.entries: list[tuple[str, object]] = [
            *absent,
            *((word_title(word), word) for word in declared.words),
        ]
        self.choice = Choice(declared.title)
        self.choice.on_chosen(self.edited.emit)
        self.setLayout(across(self.choice))
        self.setFocusProxy(self.choice)

    def show_value(self, value: Any) -> None:
        is_listed = any(value == own for _, own in self.entries)  # if not, it spells out the default
        self.choice.offer(self.entries, value if is_listed else None)


class TextEditor(Editor):
    """A line of text."""

    def __init__(self, declared: Parameter) -> None:
        super().__init__()
        self.declared = declared
        self.line = self._make_line()
        self.line.setAccessibleName(declared.title)
        self.line.setPlaceholderText(declared.absent)
        self.line.editingFinished.connect(self._commit)
        (self.line.focusProxy() or self.line).installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Once a value is entered, Undo and Redo are the window's. The box's own change only its text."""
        return (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and not self.line.isModified()
            and any(map(event.matches, (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)))
        )

    def _make_line(self) -> QLineEdit:
        line = QLineEdit()
        self.setLayout(across(line))
        self.setFocusProxy(line)
        return line

    def _commit(self) -> None:
        if isValid(self.line) and self.line.isModified():  # a box that is deleted loses the focus, too
            self.line.setText(self.line.text())  # now unmodified, with no typing to undo
            try:
                value = self._read(self.line.text().strip())
            except InputError as error:
                self.refused.emit(error)
            else:
                self.edited.emit(value)

    def _read(self, text: str) -> object:
        return text or (None if self.declared.optional else "")

    def _written(self, value: Any) -> str:
        return str(value)

    def show_value(self, value: Any) -> None:
        text = "" if value is None else self._written(value)
        if text != self.line.text() and not (self.line.isModified() and self.line.hasFocus()):
            self.line.setText(text)
            self.line.setCursorPosition(0)


class ListEditor(TextEditor):
    """A line of values with commas between them, or a range."""

    def _read(self, text: str) -> object:
        return read_values(text) if text or not self.declared.optional else None

    def _written(self, value: Any) -> str:
        return written_list(value)


class PointsEditor(TextEditor):
    """A line of points, with semicolons between them."""

    def _read(self, text: str) -> object:
        return [read_values(point) for point in text.split(";") if point.strip()] or None

    def _written(self, value: Any) -> str:
        return "; ".join(map(written_list, value or ()))


class NumberEditor(TextEditor):
    """A box for any allowed value or word, and a slider over the useful range, which its row places."""

    def __init__(self, declared: Parameter) -> None:
        self.slider: Slider | None = None
        super().__init__(declared)
        self.line.setAlignment(Qt.AlignmentFlag.AlignRight)

    def _make_line(self) -> QLineEdit:
        declared = self.declared
        box: QWidget
        if declared.optional or declared.words:
            box = words = Choice(declared.title, characters=max(4, len(declared.absent) - 1))
            words.setEditable(True)
            words.setInsertPolicy(Choice.InsertPolicy.NoInsert)
            words.offer(
                [(declared.absent, None)] * declared.optional + [(word, word) for word in declared.words], ...
            )
            words.on_chosen(self._choose)
            line = words.lineEdit()
            assert line is not None
        else:
            box = line = QLineEdit()
        if declared.slider:
            self.slider = Slider(declared.title)
            self.slider.setRange(0, self._steps())
            self.slider.valueChanged.connect(lambda position: self.edited.emit(self._value_at(position)))
        of_kind(box, "value" if declared.slider else "")
        box.setMinimumWidth(length(50))
        if isinstance(box, QLineEdit):
            box.setMaximumWidth(length(120))
        self.setLayout(across(None, box))
        self.setFocusProxy(self.slider or box)
        return line

    def _choose(self, value: object) -> None:
        self.line.setModified(False)
        self.line.setText("" if value is None else str(value))
        self.edited.emit(value)

    def _read(self, text: str) -> object:
        if text == self.declared.absent:
            return None
        return read_number(text, self.declared.type == "integer")

    def _written(self, value: Any) -> str:
        return f"{value:.6g}" if isinstance(value, float) else written(value)

    def _steps(self) -> int:
        low, high = self.declared.slider or (0, 1)
        is_counted = self.declared.type == "integer" and not self.declared.log
        return min(int(high - low), SLIDER_STEPS) if is_counted else SLIDER_STEPS

    def _value_at(self, position: int) -> float:
        low, high = self.declared.slider or (0, 1)
        share = position / self._steps()
        value = low * exp(share * log(high / low)) if self.declared.log else low + share * (high - low)
        value = float(f"{value:.2g}") if self.declared.log else round(value, 6)
        return round(value) if self.declared.type == "integer" else value

    def show_value(self, value: Any) -> None:
        super().show_value(value)
        self.show_position(value)

    def show_position(self, value: object) -> None:
        # Neighbouring positions can round to one value; moving back would trap the arrow keys.
        if (
            self.slider is not None
            and isinstance(value, int | float)
            and self._value_at(self.slider.value()) != value
        ):
            above = bisect_left(range(self._steps()), value, key=self._value_at)
            self.slider.place(min((max(0, above - 1), above), key=lambda at: abs(self._value_at(at) - value)))

    def show_default(self, value: int) -> None:
        """What an empty box stands for."""
        with QSignalBlocker(self.line):
            self.line.setPlaceholderText(str(value))
        self.show_position(value)
