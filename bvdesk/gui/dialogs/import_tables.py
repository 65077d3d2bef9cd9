"""The import dialog's two tables: the file's columns with their roles, and its rows as understood."""

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QBrush, QGuiApplication, QPalette

from bvdesk.tables.preview import Preview, shown_cell

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_ROWS_SHOWN = 1000
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def role_of(preview: Preview, position: int) -> str:
    roles = preview.roles
    keys = [key.split()[0] for key, at in roles.design.items() if at == position] if roles else []
    if keys:
        return ", ".join(keys + ["input"] * bool(roles and position in roles.inputs))
    if preview.table.columns[position].name in preview.choices.ignore:
        return "ignored"
    if roles is None:
        return ""
    if position in roles.set_aside:
        return f"set aside: {roles.set_aside[position]}"
    return "target" if position == roles.target else "input"


def is_left_out(preview: Preview, position: int) -> bool:
    """Whether the column is ignored or set aside, and does not serve as a group, time or weight either."""
    roles = preview.roles
    if roles and position in roles.design.values():
        return False
    is_ignored = preview.table.columns[position].name in preview.choices.ignore
    return is_ignored or (roles is not None and position in roles.set_aside)


class _PreviewModel(QAbstractTableModel):
    """The base class of the preview's two tables.

    Cells are worded only when they are drawn, so a table of any size shows at once.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.preview: Preview | None = None

    def show(self, preview: Preview | None) -> None:
        old = self.preview
        if old and preview and (old.table.names, old.table.rows) == (preview.table.names, preview.table.rows):
            # No reset, so that the selection and the scroll position stay.
            self.preview = preview
            self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, self.columnCount() - 1))
        else:
            self.beginResetModel()
            self.preview = preview
            self.endResetModel()


def _dimmed_unless_used(preview: Preview, position: int) -> QBrush | None:
    used = not is_left_out(preview, position)
    return None if used else QGuiApplication.palette().brush(QPalette.ColorRole.PlaceholderText)


class ColumnsModel(_PreviewModel):
    """The file's columns, each with its type and role."""

    _HEADINGS = ("Column", "Role", "Type", "Missing")

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.preview.table.columns) if self.preview and not parent.isValid() else 0

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        named = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return self._HEADINGS[section] if named else None

    def data(self, index: Index, role: int = 0) -> object:
        if self.preview is None or not index.isValid():
            return None
        position = index.row()
        if role == Qt.ItemDataRole.ForegroundRole:
            return _dimmed_unless_used(self.preview, position)
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        column, missing = self.preview.table.columns[position], self.preview.missing[position]
        kind = f"text ({len(column.labels):,})" if column.type == "text" else column.type
        return (column.name, role_of(self.preview, position), kind, f"{missing:,}" if missing else "")[
            index.column()
        ]


class RowsModel(_PreviewModel):
    """The file's first rows, as they were understood."""

    def rowCount(self, parent: Index = _ROOT) -> int:
        return min(self.preview.table.rows, _ROWS_SHOWN) if self.preview and not parent.isValid() else 0

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.preview.table.columns) if self.preview and not parent.isValid() else 0

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        if self.preview is None or role != Qt.ItemDataRole.DisplayRole:
            return None
        horizontal = orientation == Qt.Orientation.Horizontal
        return self.preview.table.columns[section].name if horizontal else str(section + 1)

    def data(self, index: Index, role: int = 0) -> object:
        if self.preview is None or not index.isValid():
            return None
        column = self.preview.table.columns[index.column()]
        if role == Qt.ItemDataRole.ForegroundRole:
            return _dimmed_unless_used(self.preview, index.column())
        if role == Qt.ItemDataRole.TextAlignmentRole and column.type == "number":
            return _RIGHT
        return shown_cell(column, index.row()) if role == Qt.ItemDataRole.DisplayRole else None
