"""The list of the user's rows, beside the predictions at the one that is picked."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QFrame, QTableView

from bvdesk.export.cases import case_headings
from bvdesk.export.sheets import Heading, Sheet
from bvdesk.figures.case_listing import CaseListing
from bvdesk.figures.scene import Scene
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.theme import GAP
from bvdesk.gui.common.widgets import across, down, label, link, of_kind, tooltip
from bvdesk.learning_set import Array
from bvdesk.problems.base import Source
from bvdesk.tables.wording import counted

_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_TOP = QModelIndex()
WIDEST_COLUMN = 180
MEASURED_LINES = 50
MOST_INPUTS, _INPUT = 12, "input "


def _inputs(source: Source) -> Iterator[tuple[Heading, Array]]:
    """So that a row can be recognised. The list cannot be sorted by them."""
    for at, values in enumerate(source.plotted_inputs.T[:MOST_INPUTS]):
        if labels := source.categories(at):
            values = np.array([*labels, ""], object)[np.nan_to_num(values, nan=-1).astype(np.intp)]
        if not source.is_date(at):
            yield Heading(f"{_INPUT}{at}", source.input_names[at], is_text=bool(labels)), values


@dataclass(frozen=True, eq=False)
class CasePage:
    """The sorted columns, made off the GUI thread. A cell is written out only when it is on screen."""

    sheet: Sheet  # for its headings and its wording
    columns: list[Array]
    order: Array  # the case on each line
    picked_line: int
    sort_column: int
    is_ascending: bool
    learner: str

    @classmethod
    def of(cls, scene: Scene) -> "CasePage":
        listing, focus = CaseListing(scene.row), scene.focus
        headings = case_headings(scene.estimate, listing)
        if np.array_equal(listing.columns["row"], listing.columns["label"]) and focus.sort_by != "label":
            del headings[1]  # the labels only repeat the positions
        keys, order = [heading.key for heading in headings], listing.order(focus)
        inputs = dict(_inputs(scene.row.source))
        return cls(
            Sheet("Cases", [*headings, *inputs], ()),
            [*map(listing.named, keys), *inputs.values()],
            order,
            int(np.argmax(order == focus.picked)),
            keys.index(listing.sort_key(focus)),
            bool(focus.sort_up),
            scene.name_of(scene.row),
        )

    def text(self, line: int, column: int) -> str:
        return self.sheet.shown(self.columns[column].item(self.order[line]), column)


class _Model(QAbstractTableModel):
    page: CasePage | None = None

    def rowCount(self, parent: _Index = _TOP) -> int:
        return len(self.page.order) if self.page else 0

    def columnCount(self, parent: _Index = _TOP) -> int:
        return len(self.page.columns) if self.page else 0

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        return (
            self.page.text(index.row(), index.column()) if self.page and role == _Role.DisplayRole else None
        )

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if not self.page or orientation != Qt.Orientation.Horizontal or section >= self.columnCount():
            return None
        heading = self.page.sheet.headings[section]
        if role == _Role.ToolTipRole:
            return tooltip(heading.help)
        return heading.title if role == _Role.DisplayRole else None


class CaseList(QFrame):
    """A table of every test case. It only reports what the user asks for, as changes to the focus."""

    refocused = Signal(object)  # a dict of `Focus` fields
    export_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._model, self._is_following = _Model(self), False
        self.table = table = QTableView(showGrid=False, wordWrap=False)
        table.setAlternatingRowColors(True)
        table.setAccessibleName("Cases")
        table.setModel(self._model)
        table.setTabKeyNavigation(False)
        table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        table.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        table.verticalHeader().setMinimumSectionSize(1)
        table.verticalHeader().hide()
        table.selectionModel().currentRowChanged.connect(self._on_line)
        header = table.horizontalHeader()
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSortIndicatorShown(True)
        header.sectionClicked.connect(self._on_heading)
        self.job = LatestJob(self)  # its own, so that the list never waits for the plot's refits
        self.job.finished.connect(self._show_page)
        self._count = label(bold=True, wrap=False)
        export = link(
            "Export all learners…", self.export_wanted.emit, "Writes every learner's rows, in this order."
        )
        of_kind(self, "card").setLayout(down(across(self._count, None, export, margin=4), table, margin=GAP))
        self.hide()

    @property
    def page(self) -> CasePage | None:
        return self._model.page

    def show_scene(self, scene: Scene | None) -> None:
        """With none, the list is hidden."""
        self.setVisible(scene is not None)
        if scene is None:
            self.job.cancel()
        else:
            self.job.submit(partial(CasePage.of, scene))

    def _show_page(self, page: CasePage) -> None:
        before, table = self.page, self.table
        is_new = (
            not before or before.sheet.headings != page.sheet.headings or len(before.order) != len(page.order)
        )
        self._is_following = True
        if is_new:
            self._model.beginResetModel()
        self._model.page = page
        if is_new:
            self._model.endResetModel()
        self._fit_columns(page, is_new)
        direction = Qt.SortOrder.AscendingOrder if page.is_ascending else Qt.SortOrder.DescendingOrder
        table.horizontalHeader().setSortIndicator(page.sort_column, direction)
        if table.currentIndex().row() != page.picked_line:
            table.selectRow(page.picked_line)
        self._is_following = False
        self._count.setText(
            f"{page.learner}: {counted(len(page.order), 'row')}, by "
            f"{page.sheet.headings[page.sort_column].title}"
        )
        table.viewport().update()

    def _fit_columns(self, page: CasePage, is_new: bool) -> None:
        """They only grow, so that they do not jitter while the digits stream in."""
        metrics, lines = self.fontMetrics(), range(min(MEASURED_LINES, len(page.order)))
        self.table.verticalHeader().setDefaultSectionSize(metrics.height() + 5)
        for column, heading in enumerate(page.sheet.headings):
            cells = max(metrics.horizontalAdvance(page.text(line, column)) for line in lines)
            width = min(max(cells, metrics.horizontalAdvance(heading.title) + 10) + 14, WIDEST_COLUMN)
            if is_new or width > self.table.columnWidth(column):
                self.table.setColumnWidth(column, width)

    def _on_line(self, current: QModelIndex) -> None:
        if self.page and current.isValid() and not self._is_following:
            self.refocused.emit({"picked": int(self.page.order[current.row()])})

    def _on_heading(self, column: int) -> None:
        if (page := self.page) and page.sheet.headings[column].key.startswith(_INPUT):
            self._show_page(page)  # which puts the arrow back
        elif page:
            key = page.sheet.headings[column].key
            is_up = not page.is_ascending if column == page.sort_column else key in ("row", "label")
            self.refocused.emit({"sort_by": key, "sort_up": is_up, "picked": None})
