"""Rows of editors, built from declared parameters and bound to places in the experiment."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QEnterEvent
from PySide6.QtWidgets import QSlider, QWidget

from bvdesk.errors import FieldPath, InputError
from bvdesk.figures.scene import value_text
from bvdesk.gui.common.icons import IconButton
from bvdesk.gui.common.theme import length
from bvdesk.gui.common.widgets import (
    ALARM,
    Choice,
    across,
    down,
    holder,
    label,
    link,
    tooltip,
)
from bvdesk.gui.forms.editors import Editor, NumberEditor, editor_for
from bvdesk.parameters import Parameter
from bvdesk.state.document import Document
from bvdesk.state.editing.dependent_edits import value_at
from bvdesk.state.editing.sweeps import is_selected, is_swept, starting_sweep, sweep_name

ROW_GAP = 6


class Row(QWidget):
    """A title with its control, and room below for a slider and for what is wrong with it."""

    def __init__(
        self,
        title: str,
        control: QWidget,
        path: FieldPath,
        help: str = "",
        subject: str = "",
        is_wide: bool = False,
    ) -> None:
        """`subject` is what its faults are about, where the title alone would not say."""
        super().__init__()
        self.path, self.subject = path, subject or title
        self.title = label(title, wrap=False)
        self.title.setMinimumWidth(min(self.title.sizeHint().width(), 60))
        self.title.setBuddy(control)
        self.fault = label(role=ALARM)
        self.fault.hide()
        self.line = across(self.title, spacing=4)
        self.body = down(self.line, self.fault, spacing=1)
        if not title:
            self.title.hide()
        if is_wide or not title:
            self.body.insertWidget(1, control)
        else:
            if not control.findChild(QSlider) and control.findChild(Choice):  # so that lists line up
                self.title.setMinimumWidth(length(88))
            self.line.addStretch(1)
            self.line.addWidget(control, 12)
        self.setLayout(self.body)
        self.setToolTip(tooltip(help))
        control.setAccessibleDescription(help)

    def refresh(self) -> None:
        self.fault.hide()

    def show_fault(self, error: InputError) -> None:
        self.fault.setText(error.about(self.subject))
        self.fault.show()

    def attempt(self, edit: Callable[[], object]) -> bool:
        """False if the edit is refused, which the row then says."""
        self.fault.hide()
        try:
            edit()
        except InputError as error:
            self.show_fault(error)
            return False
        return True


class DeclaredRow(Row):
    """The row of a declared parameter."""

    def __init__(self, declared: Parameter, control: QWidget, path: FieldPath) -> None:
        super().__init__(
            declared.title,
            control,
            path,
            declared.help,
            is_wide=declared.type in ("text", "list") and not isinstance(control, Choice),
        )
        self.declared = declared


class Field(DeclaredRow):
    """The row that edits one declared parameter."""

    def __init__(
        self, document: Document, path: FieldPath, declared: Parameter, editor: Editor | None = None
    ) -> None:
        self.editor = editor or editor_for(declared)
        super().__init__(declared, self.editor, path)
        self.document = document
        self.apply: Callable[[object], None] = lambda value: document.edit(path, value)
        self.editor.edited.connect(self._on_edit)
        self.editor.refused.connect(self.show_fault)
        self._slider = self.editor.slider if isinstance(self.editor, NumberEditor) else None
        if self._slider:
            self.body.insertWidget(1, self._slider)
            self._slider.setAccessibleDescription(declared.help)
        self.sweep = IconButton(
            "sweep", f"Sweep {declared.title}", None, "bare", "Sweep: try many values of this at once"
        )
        self.sweep.setIconSize(QSize(13, 13))
        self.sweep.setCheckable(True)
        self.sweep.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the keyboard has the Sweep section
        self.sweep.clicked.connect(self._toggle_sweep)
        self._swept = link("", lambda: self._toggle_sweep(False), "Stops sweeping it.")
        self.line.insertWidget(1, self.sweep)
        self.line.addWidget(self._swept)
        self.line.addStrut(self.sweep.sizeHint().height())
        self.may_sweep = declared.type != "text" and sweep_name(document.experiment, path) is not None
        self.sweep.hide()
        self._swept.hide()

    def enterEvent(self, event: QEnterEvent) -> None:
        self.sweep.setVisible(self.may_sweep)

    def leaveEvent(self, event: QEvent) -> None:
        self.sweep.hide()

    def _on_edit(self, value: object) -> None:
        self.attempt(lambda: self.apply(value))

    def _toggle_sweep(self, is_on: bool) -> None:
        experiment = self.document.experiment
        name, tables = sweep_name(experiment, self.path) or "", self.document.tables
        others = [axis.swept for axis in experiment.axes if axis.swept.parameter != name]
        if is_on:
            sweep = {"parameter": name, "values": starting_sweep(experiment, tables, name, self.declared)}
        else:  # of two swept parameters, the other stays
            sweep = (
                {"parameter": others[0].parameter, "values": others[0].values}
                if len(others) == len(experiment.axes) - 1 == 1
                else {}
            )
        self.sweep.setChecked(not is_on)
        self.attempt(lambda: self.document.edit(("sweep",), sweep or None))

    def refresh(self) -> None:
        super().refresh()
        experiment = self.document.experiment
        self.editor.show_value(value_at(experiment, self.path))
        swept = is_swept(experiment, self.path)
        self.sweep.setChecked(swept)
        self.setEnabled(not is_selected(experiment, self.path))
        if swept:
            name = sweep_name(experiment, self.path)
            axis = next((one for one in experiment.axes if one.swept.parameter == name), experiment.axes[0])
            ends = (value_text(axis.swept.values[at], axis.swept)[:8] for at in (0, -1))
            has_room = self.declared.numeric and len(self.declared.title) < 16
            self._swept.setText("swept, {} to {}".format(*ends) if has_room else "swept")
        if swept != self.editor.isHidden():
            for part in filter(None, (self.editor, self._slider)):
                part.setVisible(not swept)
            self._swept.setVisible(swept)


class Folded(QWidget):
    """Rarely used rows, behind a link."""

    def __init__(
        self, rows: Iterable[QWidget], titles: tuple[str, str] = ("More settings", "Fewer settings")
    ) -> None:
        super().__init__()
        self._titles = titles
        self.content = holder(down(*rows, spacing=ROW_GAP))
        self.toggle = link("", lambda: self.set_open(self.content.isHidden()))
        self.setLayout(down(across(self.toggle, None), self.content, spacing=ROW_GAP))
        self.set_open(False)

    def set_open(self, is_open: bool) -> None:
        self.toggle.setText(self._titles[is_open])
        self.content.setVisible(is_open)


def with_folded(fields: Iterable[DeclaredRow]) -> list[QWidget]:
    """The usual fields, then the advanced ones folded away."""
    fields = list(fields)
    advanced = [field for field in fields if field.declared.advanced]
    return [
        *(field for field in fields if not field.declared.advanced),
        *([Folded(advanced)] if advanced else []),
    ]


def show_fault_in(rows: Iterable[Row], error: InputError) -> Row | None:
    """Puts an error below the row whose place is nearest to it, and unfolds that row."""
    nearest = max(
        (row for row in rows if row.path == error.field[: len(row.path)]),
        key=lambda row: len(row.path),
        default=None,
    )
    if nearest is not None:
        nearest.show_fault(error)
        outer = nearest.parentWidget()
        while outer is not None:
            if isinstance(outer, Folded):
                outer.set_open(True)
            outer = outer.parentWidget()
    return nearest
