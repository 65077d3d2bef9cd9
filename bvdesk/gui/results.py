"""The results table, with one plain sentence about it, its warnings and the user's notes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QKeyEvent, QKeySequence, QPixmap
from PySide6.QtWidgets import QAbstractItemView, QPlainTextEdit, QTableView, QTabWidget, QWidget

from bvdesk.engine.estimate import Estimate
from bvdesk.export.sheets import Sheet, differences_sheet, results_sheet
from bvdesk.export.table_formats import as_csv
from bvdesk.figures.focus import Scene
from bvdesk.figures.palette import colour
from bvdesk.figures.wording import verdict
from bvdesk.gui.background import LatestJob
from bvdesk.gui.theme import shows_dark
from bvdesk.gui.widgets import ALARM, Elided, down, holder, label, tooltip
from bvdesk.lessons import Published
from bvdesk.losses import TERM_TITLES

_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_TOP = QModelIndex()
_EMPTY = Sheet("", (), ())
WIDEST_COLUMN = 260


@dataclass(frozen=True)
class _Page:
    """A sheet with its cells already written out, off the GUI thread."""

    sheet: Sheet
    texts: list[list[str]]

    @classmethod
    def of(cls, sheet: Sheet) -> "_Page":
        """Without the columns that say nothing, and with the training error last: the screen is narrow."""
        keys = [heading.key for heading in sheet.headings]
        dull = {
            key for key in ("failed", "learning_sets") if key in keys and _is_dull(sheet, keys.index(key))
        }
        shown = sorted(
            (at for at, key in enumerate(keys) if key not in dull), key=lambda at: keys[at] == "train_error"
        )
        sheet = Sheet(
            sheet.name,
            [sheet.headings[at] for at in shown],
            [[row[at] for at in shown] for row in sheet.rows],
            sheet.notes,
        )
        return cls(sheet, sheet.shown_rows())


def _is_dull(sheet: Sheet, column: int) -> bool:
    values = {row[column] for row in sheet.rows}
    return values == {0} if sheet.headings[column].key == "failed" else len(values) == 1


def _pages(
    estimate: Estimate, published: Sequence[Published], with_differences: bool
) -> tuple[Estimate, _Page, _Page]:
    differences = differences_sheet(estimate) if with_differences else _EMPTY
    return estimate, _Page.of(results_sheet(estimate, published)), _Page.of(differences)


class _SheetModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.page = _Page(_EMPTY, [])

    def show_page(self, page: _Page) -> bool:
        """Returns whether it has other rows or columns. If not, the selection and scrolling stay."""
        is_new = page.sheet.headings != self.page.sheet.headings or len(page.texts) != len(self.page.texts)
        if is_new:
            self.beginResetModel()
        self.page = page
        if is_new:
            self.endResetModel()
        elif page.texts:
            self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, self.columnCount() - 1))
        return is_new

    def rowCount(self, parent: _Index = _TOP) -> int:
        return len(self.page.texts)

    def columnCount(self, parent: _Index = _TOP) -> int:
        return len(self.page.sheet.headings)

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole:
            return self.page.texts[index.row()][index.column()]
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= self.columnCount():
            return None
        heading = self.page.sheet.headings[section]
        if role == _Role.DecorationRole and heading.key in TERM_TITLES:
            swatch = QPixmap(8, 8)
            swatch.fill(QColor(colour(heading.key, shows_dark())))
            return swatch
        return (
            heading.title
            if role == _Role.DisplayRole
            else tooltip(heading.help)
            if role == _Role.ToolTipRole
            else None
        )


class SheetView(QTableView):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.sheet_model = _SheetModel(self)
        self.setModel(self.sheet_model)
        self.setAccessibleName(name)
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
        self.verticalHeader().hide()

    def show_page(self, page: _Page) -> None:
        is_new = self.sheet_model.show_page(page)
        metrics = self.fontMetrics()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 5)
        for column, heading in enumerate(page.sheet.headings):
            longest = max((row[column] for row in page.texts), key=len, default="")
            title = metrics.horizontalAdvance(heading.title) + (14 if heading.key in TERM_TITLES else 0)
            width = min(max(metrics.horizontalAdvance(longest), title) + 14, WIDEST_COLUMN)
            if is_new or not width <= self.columnWidth(column) <= width + 30:
                self.setColumnWidth(column, width)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            QGuiApplication.clipboard().setText(as_csv(self.sheet_model.page.sheet, "\t"))
        else:
            super().keyPressEvent(event)


class Results(QWidget):
    row_chosen = Signal(int, object)  # the learner, and the sweep index or None

    def __init__(self) -> None:
        super().__init__()
        self.shown: Estimate | None = None
        self._scene: Scene | None = None
        self._published: Sequence[Published] = ()
        self._is_following = False
        self._job = LatestJob(self)
        self._job.finished.connect(self._show_pages)
        self.verdict = label(bold=True)
        self.verdict.setAccessibleName("Summary")
        self.warning = Elided()
        self.warning.setForegroundRole(ALARM)
        self.warning_row = holder(down(self.warning))
        self.warning.hide()
        self.table, self.differences = SheetView("Results"), SheetView("Paired differences")
        self.table.selectionModel().currentRowChanged.connect(self._on_row)
        self.warnings = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.warnings.setAccessibleName("Warnings")
        self.notes = QPlainTextEdit(
            tabChangesFocus=True, placeholderText="Your notes. They go into saved work and the report."
        )
        self.notes.setAccessibleName("Notes")
        self.tabs = QTabWidget(documentMode=True)
        for page, title in (
            (self.table, "Results"),
            (self.differences, "Differences"),
            (self.warnings, "Warnings"),
            (self.notes, "Notes"),
        ):
            self.tabs.addTab(page, title)
        self.tabs.tabBar().setAccessibleName("Result pages")
        self.tabs.tabBar().setExpanding(False)
        self.tabs.currentChanged.connect(self._request_pages)
        self.setLayout(down(self.verdict, self.warning_row, self.tabs, margin=4, spacing=3))

    @property
    def is_busy(self) -> bool:
        return self._job.busy

    def show_scene(self, scene: Scene, published: Sequence[Published]) -> None:
        is_new = self._scene is None or scene.estimate is not self._scene.estimate
        self._scene, self._published = scene, published
        if is_new:
            self._request_pages()
        else:
            self._follow_focus()

    def set_dimmed(self, is_dimmed: bool) -> None:
        for widget in (self.verdict, self.warning, self.table, self.differences):
            widget.setEnabled(not is_dimmed)

    def _request_pages(self) -> None:
        if self._scene is not None:
            with_differences = self.tabs.currentWidget() is self.differences
            self._job.submit_next(partial(_pages, self._scene.estimate, self._published, with_differences))

    def _show_pages(self, pages: tuple[Estimate, _Page, _Page]) -> None:
        self.shown, results, differences = pages
        self._is_following = True
        self.table.show_page(results)
        self._is_following = False
        self.differences.show_page(differences)
        setting, *cautions = results.sheet.notes
        self.tabs.setTabToolTip(0, tooltip(setting))
        if (text := "\n\n".join(cautions)) != self.warnings.toPlainText():
            self.warnings.setPlainText(text)
        self.warning.setText(f"⚠ {cautions[0]}" if cautions else "")
        self.warning.setToolTip(tooltip(text))
        self.warning.setVisible(bool(cautions))
        with QSignalBlocker(self.tabs):
            self.tabs.setTabText(2, f"Warnings ({len(cautions)})")
            for position, is_visible in ((1, len(self.shown.plan.courses) > 1), (2, bool(cautions))):
                if self.tabs.isTabVisible(position) != is_visible:
                    self.tabs.setTabVisible(position, is_visible)
        self._follow_focus()

    def _follow_focus(self) -> None:
        if self._scene is None or self.shown is None:
            return
        scene = Scene(self.shown, self._scene.focus)
        self.verdict.setText(verdict(scene))
        position = self.shown.rows.index(scene.row)
        if position != self.table.currentIndex().row():
            self._is_following = True
            self.table.selectRow(position)
            self.table.scrollTo(self.table.currentIndex())
            self._is_following = False

    def _on_row(self, current: QModelIndex) -> None:
        if not self._is_following and self.shown is not None and current.isValid():
            row = self.shown.rows[current.row()]
            self.row_chosen.emit(row.learner_index, row.sweep_index)
