"""The points of the learning set as a table, for those who use no mouse or want exact values."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from bvdesk.errors import InputError
from bvdesk.figures.marks import Handles
from bvdesk.gui.common.theme import PAD, length
from bvdesk.gui.common.widgets import ALARM, across, button, down, label
from bvdesk.lessons.typed_numbers import typed_number
from bvdesk.problems.own_set import OwnSet


class PointsDialog(QDialog):
    """Hands the points to `apply` when it is accepted. An empty row is left out."""

    def __init__(
        self,
        handles: Handles,
        class_names: tuple[str, ...],
        apply: Callable[[OwnSet], object],
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Points of the learning set")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._class_names, self._apply = class_names, apply
        titles = ["Across", "Up", "Class"] if class_names else ["Input", "Target"]
        self.table = QTableWidget(len(handles.xy), len(titles))
        self.table.setAccessibleName("Points")
        self.table.setTabKeyNavigation(False)
        self.table.setHorizontalHeaderLabels(titles)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        for row, xy in enumerate(handles.xy):
            name = [] if handles.classes is None else [class_names[int(handles.classes[row])]]
            for column, text in enumerate([*(f"{value:.8g}" for value in xy), *name]):
                self.table.setItem(row, column, QTableWidgetItem(text))
        self.fault = label(role=ALARM)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        add, remove = (
            button("&Add a point", self._add),
            button("&Remove", lambda: self.table.removeRow(self.table.currentRow())),
        )
        self.setLayout(
            down(self.table, self.fault, across(add, remove, None, buttons), margin=PAD, spacing=8)
        )
        self.resize(length(440), length(480))

    def _add(self) -> None:
        self.table.insertRow(self.table.rowCount())
        self.table.setCurrentCell(self.table.rowCount() - 1, 0)
        self.table.setFocus()

    def accept(self) -> None:
        self.table.setCurrentCell(-1, -1)  # which takes over a cell that is still being typed
        try:
            self._apply(self._points())
        except InputError as error:
            self.fault.setText(error.about("The table") if error.field else str(error))
        else:
            super().accept()

    def _points(self) -> OwnSet:
        inputs: list[object] = []
        targets: list[object] = []
        for row in range(self.table.rowCount()):
            items = (self.table.item(row, column) for column in range(self.table.columnCount()))
            texts = [item.text().strip() if item else "" for item in items]
            if not any(texts):
                continue
            try:
                first, second = map(typed_number, texts[:2])
            except InputError as error:
                raise InputError(f"Row {row + 1}: {error}") from None
            inputs.append((first, second) if self._class_names else first)
            targets.append(texts[2] if self._class_names else second)
        points = OwnSet.parse({"x": inputs, "y": targets})
        points.arrays(self._class_names, is_table=False)
        return points
