"""Rows of editors, built from declared parameters and bound to places in the experiment."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QWidget

from bvdesk.errors import FieldPath, InputError
from bvdesk.gui.common.widgets import ALARM, MUTED, across, down, holder, label, tool_button, tooltip
from bvdesk.gui.forms.editors import Editor, editor_for
from bvdesk.parameters import Parameter
from bvdesk.state.document import Document
from bvdesk.state.editing.dependent_edits import value_at
from bvdesk.state.editing.sweeps import is_swept, starting_sweep, sweep_name

LABEL_CHARACTERS = 15


class Row(QWidget):
    """A title, a control, and room below for what is wrong with it."""

    def __init__(
        self, title: str, control: QWidget, path: FieldPath, help: str = "", subject: str = ""
    ) -> None:
        """`subject` is what its faults are about, where the title alone would not say."""
        super().__init__()
        self.path, self.subject = path, subject or title
        self.title = label(title)
        self.title.setBuddy(control)
        self.fault = label(role=ALARM)
        self.fault.hide()
        self.line = across(self.title, control, spacing=4)
        self.line.setStretch(1, 1)
        self.setLayout(down(self.line, self.fault, spacing=1))
        self.setToolTip(tooltip(help))
        control.setAccessibleDescription(help)
        self._fit_title()

    def _fit_title(self) -> None:
        self.title.setFixedWidth(self.fontMetrics().averageCharWidth() * LABEL_CHARACTERS)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._fit_title()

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
        super().__init__(declared.title, control, path, declared.help)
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
        self.sweep = tool_button("↔", flat=True, checkable=True)
        self.sweep.setToolTip("Sweep: try many values of this at once")
        self.sweep.setAccessibleName(f"Sweep {declared.title}")
        self.sweep.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the keyboard has the Sweep section
        self.sweep.clicked.connect(self._toggle_sweep)
        policy = self.sweep.sizePolicy()
        policy.setRetainSizeWhenHidden(True)  # so that the boxes line up
        self.sweep.setSizePolicy(policy)
        self._swept = label("swept", MUTED)
        self._swept.hide()
        self.line.addWidget(self._swept, 1)
        self.line.addWidget(self.sweep)
        if declared.type == "text" or sweep_name(document.experiment, path) is None:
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
        if swept != self.editor.isHidden():
            self.editor.setVisible(not swept)
            self._swept.setVisible(swept)


class Folded(QWidget):
    """Rarely used rows, behind a button."""

    def __init__(self, rows: Iterable[QWidget], title: str = "More") -> None:
        super().__init__()
        self.content = holder(down(*rows, spacing=2))
        self.toggle = tool_button(title, flat=True)
        self.toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggle.clicked.connect(lambda: self.set_open(self.content.isHidden()))
        self.setLayout(down(self.toggle, self.content, spacing=2))
        self.set_open(False)

    def set_open(self, is_open: bool) -> None:
        self.toggle.setArrowType(Qt.ArrowType.DownArrow if is_open else Qt.ArrowType.RightArrow)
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
        folded = outer.parentWidget() if outer else None
        if isinstance(folded, Folded):
            folded.set_open(True)
    return nearest
