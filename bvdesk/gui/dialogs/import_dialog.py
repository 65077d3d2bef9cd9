"""Shows how a file is understood, and lets the user correct that before it is used."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QAbstractItemModel, Qt, QTimer
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QProgressBar,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from bvdesk.errors import InputError
from bvdesk.findings import Finding, sentences
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.cure_bar import CureBar
from bvdesk.gui.common.warnings_view import WarningsView
from bvdesk.gui.dialogs.import_form import ImportForm
from bvdesk.gui.dialogs.import_tables import ColumnsModel, RowsModel, is_left_out, role_of
from bvdesk.tables.joining import read_with_test
from bvdesk.tables.preview import Preview, Reader, preview_of
from bvdesk.tables.settings import OF_TARGET, TableChoices
from bvdesk.tables.table import Table

_PAUSE_MS = 150  # so that typing does not start a read at every key
_COLUMNS_FITTED = 40


class ImportDialog(QDialog):
    """Shows how a table was read, and lets the user correct it.

    Once accepted, `choices` holds the user's choices, with the target and the task resolved.
    """

    def __init__(
        self, path: Path, choices: TableChoices, parent: QWidget | None = None, read: Reader = read_with_test
    ) -> None:
        super().__init__(parent)
        self._reader = read
        self.choices = choices
        self.table: Table | None = None
        self._path = path
        self._wanted = choices
        self._preview: Preview | None = None
        self.setWindowTitle(f"The columns of {path.name}")

        self._job = LatestJob(self)
        self._job.finished.connect(self._show_preview)
        self._job.refused.connect(self._show_refusal)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._read)

        self.form = ImportForm(choices, path.suffix.lower())
        self.form.edited.connect(self._edit)
        self._columns_model, self._rows_model = ColumnsModel(self), RowsModel(self)
        self.columns = _table_view(self._columns_model, "Columns")
        self.columns.verticalHeader().hide()
        self.columns.selectionModel().selectionChanged.connect(self._show_selection)
        self.role = _selection_box("Role of the selected columns", ["input", "target", "ignored"])
        self.role.activated.connect(self._set_role)
        self.type = _selection_box("Type of the selected columns", ["automatic", "number", "text", "date"])
        self.type.activated.connect(self._set_type)
        self.rows = _table_view(self._rows_model, "First rows, as understood")
        self.notes, self.finding = WarningsView(), CureBar()
        self.notes.cure_chosen.connect(self._cure)
        self.finding.cure_chosen.connect(self._cure)
        self.status = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self._progress = QProgressBar(maximum=0, textVisible=False)
        self._progress.setAccessibleName("Reading")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.import_button = buttons.addButton("&Use the table", QDialogButtonBox.ButtonRole.AcceptRole)
        # Otherwise Enter would cancel, since the other starts out disabled.
        buttons.button(QDialogButtonBox.StandardButton.Cancel).setAutoDefault(False)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

        self._arrange(buttons)
        self._show_selection()
        self._show_busy()
        self._read()

    @property
    def busy(self) -> bool:
        return self._job.busy or self._pause.isActive()

    def accept(self) -> None:
        preview = self._preview
        if preview and preview.roles and self.import_button.isEnabled():
            target = preview.table.names[preview.roles.target]
            self.choices = preview.choices.changed(target=target, task=preview.task)
            self.table = preview.table
            super().accept()

    def done(self, result: int) -> None:
        self._pause.stop()
        self._job.cancel()
        self._display(None)  # a closed dialog must not keep a large table alive
        super().done(result)

    def _arrange(self, buttons: QDialogButtonBox) -> None:
        selection = QHBoxLayout()
        selection.addWidget(QLabel("Selected columns:"))
        for title, box in (("&Role", self.role), ("T&ype", self.type)):
            selection.addWidget(_label(title, box))
            selection.addWidget(box, 1)
        columns = QVBoxLayout()
        columns.addWidget(_label("Co&lumns", self.columns))
        columns.addWidget(self.columns)
        columns.addLayout(selection)
        ending = QHBoxLayout()
        ending.addWidget(self.status, 1)
        ending.addWidget(self._progress)
        ending.addWidget(buttons)

        grid = QGridLayout(self)
        grid.addWidget(self.form, 0, 0)
        grid.addLayout(columns, 0, 1)
        grid.addWidget(_label("&First rows, as understood", self.rows), 1, 0, 1, 2)
        grid.addWidget(self.rows, 2, 0, 1, 2)
        grid.addWidget(_label("&Warnings", self.notes), 3, 0, 1, 2)
        grid.addWidget(self.notes, 4, 0, 1, 2)
        grid.addWidget(self.finding, 5, 0, 1, 2)
        grid.addLayout(ending, 6, 0, 1, 2)
        grid.setColumnStretch(1, 1)
        grid.setRowStretch(2, 1)
        self._progress.setMaximumWidth(140)
        self.notes.setFixedHeight(5 * self.fontMetrics().lineSpacing())
        font = self.status.font()
        font.setBold(True)
        self.status.setFont(font)
        room = self.screen().availableSize()
        self.resize(min(1220, room.width() - 40), min(720, room.height() - 60))

    def _edit(self, name: str, value: object) -> None:
        if name == "target" and isinstance(value, str):
            self._choose_target(value)
        else:
            self._change(**{name: value})

    def _cure(self, finding: Finding) -> None:
        self._wanted = self._wanted.amended(finding.cure)
        self.form.show_missing(self._wanted)
        self._change()

    def _choose_target(self, name: str) -> None:
        # The task that suited the old target says nothing about the new one.
        ignored = [other for other in self._wanted.ignore if other != name]
        self._change(
            target=name,
            ignore=ignored,
            **dict.fromkeys(OF_TARGET),
            **self._freed({name}, "group", "time", "weight"),
        )

    def _freed(self, names: set[str], *keys: str) -> dict[str, None]:
        """The changes that take these columns out of those roles."""
        return {key: None for key in keys if getattr(self._wanted, key) in names}

    def _set_role(self) -> None:
        names, role, wanted = self._selected_names(), self.role.currentText(), self._wanted
        if names and role == "target":
            self._choose_target(names[0])
        elif names:
            selected = set(names)
            ignored = [name for name in wanted.ignore if name not in selected]
            kept = [name for name in wanted.keep if name not in selected]
            (kept if role == "input" else ignored).extend(names)
            no_target = dict.fromkeys(("target", *OF_TARGET)) if wanted.target in selected else {}
            self._change(ignore=ignored, keep=kept, **no_target, **self._freed(selected, "group", "weight"))

    def _set_type(self) -> None:
        types = {**self._wanted.types, **dict.fromkeys(self._selected_names(), self.type.currentText())}
        self._change(types={name: kind for name, kind in types.items() if kind != "automatic"})

    def _change(self, **changes: object) -> None:
        self._wanted = self._wanted.changed(**changes)
        self._job.cancel()
        self._pause.start()
        self._show_busy()

    def _read(self) -> None:
        self._job.submit(partial(preview_of, self._path, self._wanted, self._preview, self._reader))

    def _show_busy(self) -> None:
        self.import_button.setEnabled(False)
        self.finding.setEnabled(False)
        self.status.setText("Reading…")
        self._progress.show()

    def _show_preview(self, preview: Preview) -> None:
        is_new = self._preview is None or self._preview.table.names != preview.table.names
        self._wanted = preview.choices
        self._display(preview)
        self.form.show_preview(preview)
        if is_new:
            header = self.columns.horizontalHeader()
            header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
            for section, widest in enumerate(("set aside: a row counter", "text (1,000)", "Missing"), 1):
                header.resizeSection(section, self.fontMetrics().horizontalAdvance(widest) + 16)
            for position in range(min(len(preview.table.columns), _COLUMNS_FITTED)):
                self.rows.resizeColumnToContents(position)
            self.columns.selectRow(0)
        self._show_selection()
        self._conclude(preview.summary, preview.error, preview.findings, preview.remarks)

    def _show_refusal(self, error: InputError) -> None:
        # A column's type can only be put right while the columns are on show.
        if error.field != ("types",):
            self._display(None)
        self._show_selection()
        self._conclude("", error, ())

    def _display(self, preview: Preview | None) -> None:
        self._preview = preview
        self._columns_model.show(preview)
        self._rows_model.show(preview)

    def _conclude(
        self,
        summary: str,
        error: InputError | None,
        findings: Sequence[Finding] = (),
        remarks: Sequence[str] = (),
    ) -> None:
        self._progress.hide()
        self.status.setText(summary if error is None else f"⚠ {_explained(error)}")
        warnings, in_bar = sentences(findings, remarks), len(findings[:1])
        self.finding.show_warnings(warnings[:in_bar], findings)
        self.finding.setEnabled(True)
        self.notes.show_warnings(warnings[in_bar:], findings)
        self.import_button.setEnabled(error is None)
        self.import_button.setDefault(True)

    def _selected(self) -> list[int]:
        selection = self.columns.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        return sorted({row for span in spans for row in range(span.top(), span.bottom() + 1)})

    def _selected_names(self) -> list[str]:
        return [self._preview.table.columns[at].name for at in self._selected()] if self._preview else []

    def _show_selection(self) -> None:
        """Each list shows what the selected columns have in common, if anything."""
        preview = self._preview
        roles = (
            {"ignored" if is_left_out(preview, at) else role_of(preview, at) for at in self._selected()}
            if preview
            else set()
        )
        types = {self._wanted.types.get(name, "automatic") for name in self._selected_names()}
        for box, shared in ((self.role, roles), (self.type, types)):
            box.setEnabled(bool(shared))
            box.setCurrentIndex(box.findText(shared.pop() if len(shared) == 1 else ""))


def _explained(error: InputError) -> str:
    declared = TableChoices.parameters().get(str(error.field[0])) if error.field else None
    return error.about(declared.title) if declared else error.reason


def _label(title: str, field: QWidget) -> QLabel:
    label = QLabel(title)
    label.setBuddy(field)
    return label


def _selection_box(name: str, options: list[str]) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName(name)
    box.addItems(options)
    return box


def _table_view(model: QAbstractItemModel, name: str) -> QTableView:
    view = QTableView()
    view.setModel(model)
    view.setAccessibleName(name)
    view.setTabKeyNavigation(False)
    view.setWordWrap(False)
    view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    view.horizontalHeader().setResizeContentsPrecision(10)
    view.horizontalHeader().setMaximumSectionSize(1000)
    view.horizontalHeader().setHighlightSections(False)
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 6)
    return view
