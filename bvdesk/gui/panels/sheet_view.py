"""Shows one sheet as a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QGuiApplication, QKeyEvent, QKeySequence, QPixmap, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QAbstractItemView, QTableView, QWidget

from bvdesk.decomposition.term_names import TERM_TITLES
from bvdesk.export.sheets import Sheet
from bvdesk.export.table_formats import csv_lines
from bvdesk.figures.palette import colour
from bvdesk.gui.common.theme import shows_dark
from bvdesk.gui.common.widgets import tooltip

_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_TOP = QModelIndex()
WIDEST_COLUMN = 280


@dataclass(frozen=True)
class Page:
    """A sheet, and its cells written out. A table that is folded away never asks for them."""

    sheet: Sheet

    @cached_property
    def texts(self) -> list[list[str]]:
        return list(self.sheet.shown_rows())

    @classmethod
    def of(cls, sheet: Sheet, keys: Sequence[str] | None = None) -> "Page":
        """With only the columns that `keys` names, in that order."""
        if keys is not None:
            places = {heading.key: at for at, heading in enumerate(sheet.headings)}
            shown = [places[key] for key in keys if key in places]
            rows = [[row[at] for at in shown] for row in sheet.rows]
            sheet = Sheet(sheet.name, [sheet.headings[at] for at in shown], rows, sheet.notes, sheet.warnings)
        return cls(sheet)


class _PageModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.page = Page(Sheet("", (), ()))

    def show_page(self, page: Page) -> bool:
        """Returns whether it has other rows or columns. If not, the selection and scrolling stay."""
        is_new = page.sheet.headings != self.page.sheet.headings or len(page.sheet.rows) != self.rowCount()
        if is_new:
            self.beginResetModel()
        self.page = page
        if is_new:
            self.endResetModel()
        return is_new

    def rowCount(self, parent: _Index = _TOP) -> int:
        return len(self.page.sheet.rows)

    def columnCount(self, parent: _Index = _TOP) -> int:
        return len(self.page.sheet.headings)

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        return self.page.texts[index.row()][index.column()] if role == 0 else None  # 0 is the display role

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= self.columnCount():
            return None
        heading = self.page.sheet.headings[section]
        if role == _Role.DecorationRole and heading.key in TERM_TITLES:
            swatch = QPixmap(8, 8)
            swatch.fill(QColor(colour(heading.key, shows_dark())))
            return swatch
        if role == _Role.ToolTipRole:
            return tooltip(heading.help)
        return heading.title if role == _Role.DisplayRole else None


class SheetView(QTableView):
    """A read-only table whose rows can be picked and copied."""

    def __init__(self) -> None:
        super().__init__()
        self._model = _PageModel(self)
        self.setModel(self._model)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setDefaultAlignment(
            Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        )
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().hide()

    @property
    def page(self) -> Page:
        return self._model.page

    def show_page(self, page: Page) -> None:
        is_new = self._model.show_page(page)
        self.setAccessibleName(page.sheet.name)
        if self.isVisible():
            self._fit_columns(is_new)

    def showEvent(self, event: QShowEvent) -> None:
        self._fit_columns(is_new=True)
        self.scrollTo(self.currentIndex(), self.ScrollHint.PositionAtCenter)

    def _fit_columns(self, is_new: bool) -> None:
        page, metrics = self.page, self.fontMetrics()
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 5)
        for column, heading in enumerate(page.sheet.headings):
            longest = sorted((row[column] for row in page.texts), key=len)[-5:]
            title = metrics.horizontalAdvance(heading.title) + (14 if heading.key in TERM_TITLES else 0)
            width = min(max([title, *map(metrics.horizontalAdvance, longest)]) + 13, WIDEST_COLUMN)
            # Some slack, so that columns do not jitter while the digits stream in.
            if is_new or not width <= self.columnWidth(column) <= width + 16:
                self.setColumnWidth(column, width)
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A scroll bar that appears must not cover the chosen row."""
        super().resizeEvent(event)
        if event.size().height() < event.oldSize().height() and self.currentIndex().isValid():
            self.scrollTo(self.currentIndex())

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self.show_page(self.page)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            QGuiApplication.clipboard().setText("".join(csv_lines(self.page.sheet, "\t")))
        else:
            super().keyPressEvent(event)
