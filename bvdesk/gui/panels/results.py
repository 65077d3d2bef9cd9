"""The tables of results, with one plain sentence about them, their warnings and the user's notes."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QModelIndex, QSignalBlocker, Signal
from PySide6.QtWidgets import QPlainTextEdit, QStackedWidget, QTabBar, QWidget

from bvdesk.decomposition.term_names import TERM_TITLES
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.sweep import Position
from bvdesk.export.sheets import Sheet, differences_sheet, results_sheet
from bvdesk.figures.scene import Scene
from bvdesk.figures.wording import verdict
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.cure_bar import CureBar
from bvdesk.gui.common.warnings_view import WarningsView
from bvdesk.gui.common.widgets import down, holder, label, tooltip
from bvdesk.gui.panels.diagnosis_page import DiagnosisPage
from bvdesk.gui.panels.sheet_view import Page, SheetView
from bvdesk.lessons.lesson import Published

PAGES = {
    "results": "Each term, with its 95% interval.",
    "synthesis": "Accuracy beside interpretability and efficiency.",
    "differences": "Each learner minus the first, paired on the same learning sets.",
    "diagnosis": "The learners as they would be with all the rows, and what would help.",
    "warnings": "",
    "notes": "Your notes, for saved work and the report.",
}


def _columns(sheet: Sheet, page: str) -> list[str]:
    """The screen is narrow: what matters most comes first, and what says nothing is left out."""
    cells = {
        heading.key: {row[at] for row in sheet.rows}
        for at, heading in enumerate(sheet.headings)
        if heading.key in ("failed", "learning_sets")
    }
    keys = [heading.key for heading in sheet.headings]
    dull = {"failed"} if cells["failed"] == {0} else set()
    dull |= {"learning_sets"} if len(cells["learning_sets"]) == 1 else set()
    if page == "synthesis":
        return [
            key
            for key in keys
            if key not in {*dull, "published"} and (key == "error" or key not in TERM_TITLES)
        ]
    # A source's bias includes the noise, so ours stands in the same order beside it.
    late = ["noise", "bias2"] if {"published", "bias2_plus_noise"} <= set(keys) else []
    late += ["train_error", "root_input_share", "root_threshold_sd", "iterations", "ln_lambda", "noise_level"]
    return [key for key in keys if key not in {*dull, *late}] + late


def _written_out(
    estimate: Estimate, published: Sequence[Published], page: str
) -> tuple[Estimate, Page, Sequence[str]]:
    results = results_sheet(estimate, published)
    table = (
        Page.of(differences_sheet(estimate))
        if page == "differences"
        else Page.of(results, _columns(results, page))
    )
    return estimate, table, [*results.notes, *results.warnings]


class Results(QWidget):
    """The panel below the plots: the verdict, the tables, the warnings and the notes."""

    row_chosen = Signal(object)
    cure_chosen = Signal(object)  # a Finding

    def __init__(self) -> None:
        super().__init__()
        self.shown: Estimate | None = None
        self._scene: Scene | None = None
        self._outgoing: Estimate | None = None
        self._published: Sequence[Published] = ()
        self._is_following = False
        self._job = LatestJob(self)
        self._job.finished.connect(self._show)
        self.verdict = label(bold=True)
        self.warning = CureBar()
        self.warning.cure_chosen.connect(self.cure_chosen)
        self.table = SheetView()
        self.table.selectionModel().currentRowChanged.connect(self._on_row)
        self.diagnosis, self.is_diagnosing = DiagnosisPage(), False
        self.warnings = WarningsView()
        self.warnings.cure_chosen.connect(self.cure_chosen)
        self.notes = QPlainTextEdit(tabChangesFocus=True, placeholderText=PAGES["notes"])
        self.notes.setAccessibleName("Notes")
        self.tabs = QTabBar(documentMode=True, expanding=False, drawBase=False)
        self.tabs.setAccessibleName("Result pages")
        for name, help in PAGES.items():
            self.tabs.setTabToolTip(self.tabs.addTab(name.capitalize()), tooltip(help))
        self.tabs.currentChanged.connect(self._on_tab)
        self._stack = QStackedWidget()
        for widget in (self.table, self.diagnosis, self.warnings, self.notes):
            self._stack.addWidget(widget)
        self.details = holder(down(self.warning, self.tabs, self._stack, spacing=0))
        self.setLayout(down(self.verdict, self.details, margin=4, spacing=3))

    @property
    def is_busy(self) -> bool:
        return self._job.busy

    @property
    def page(self) -> str:
        return list(PAGES)[self.tabs.currentIndex()]

    def prepare(self, page: str) -> None:
        """For the next estimate, even if the page does not apply to the present one."""
        self._job.cancel()
        self._outgoing = self._scene.estimate if self._scene else None
        self._turn_to(page)

    def _turn_to(self, page: str) -> None:
        self.tabs.setTabVisible(list(PAGES).index(page), True)
        self.tabs.setCurrentIndex(list(PAGES).index(page))

    def show_scene(self, scene: Scene, published: Sequence[Published]) -> None:
        is_new = self._scene is None or scene.estimate is not self._scene.estimate
        self._scene, self._published = scene, published
        if is_new:
            self._request()
        else:
            self._follow_focus()

    def set_dimmed(self, is_dimmed: bool) -> None:
        for widget in (self.verdict, self.warning, self.warnings, self.diagnosis, self.table):
            widget.setEnabled(not is_dimmed)

    def _on_tab(self) -> None:
        self._stack.setCurrentWidget(
            {"diagnosis": self.diagnosis, "warnings": self.warnings, "notes": self.notes}.get(
                self.page, self.table
            )
        )
        self.verdict.setVisible(self.page != "diagnosis")  # it speaks of smaller learning sets
        self._request()

    def _request(self) -> None:
        if self._scene is not None:
            self._job.submit_next(partial(_written_out, self._scene.estimate, self._published, self.page))

    def _show(self, written: tuple[Estimate, Page, Sequence[str]]) -> None:
        self.shown, page, (setting, *sentences) = written
        self._is_following = True
        self.table.show_page(page)
        self._is_following = False
        self.table.setAccessibleDescription(setting)
        if sentences != self.warnings.sentences:
            has_file = bool(self.shown.experiment and self.shown.experiment.problem.files)
            for view in (self.warning, self.warnings):
                view.show_sentences(sentences, offers_cures=has_file)
            self.tabs.setTabText(list(PAGES).index("warnings"), f"Warnings ({len(sentences)})")
        self.diagnosis.show_diagnosis(self.shown.diagnosis)
        applies = {
            "diagnosis": self.is_diagnosing or self.shown.diagnosis is not None,
            "synthesis": any(row.measures for row in self.shown.rows_at(Position(0, 0))),
            "differences": len(self.shown.by_learner) > 1,
            "warnings": bool(sentences),
        }
        if (
            not applies.get(self.page, True)
            and self.shown.share_done == 1
            and self.shown is not self._outgoing
        ):
            self._turn_to("results")
        with QSignalBlocker(self.tabs):
            for position, name in enumerate(PAGES):
                is_visible = applies.get(name, True) or name == self.page
                if self.tabs.isTabVisible(position) != is_visible:
                    self.tabs.setTabVisible(position, is_visible)
        self._follow_focus()

    @property
    def _lists_rows(self) -> bool:
        return self.table.page.sheet.name == "Results"

    def _follow_focus(self) -> None:
        if self._scene is None or self.shown is None:
            return
        scene = Scene(self.shown, self._scene.focus)
        self.verdict.setText(verdict(scene))
        position = self.shown.rows.index(scene.row)
        if self._lists_rows and position != self.table.currentIndex().row():
            self._is_following = True
            self.table.selectRow(position)
            self.table.scrollTo(self.table.currentIndex(), SheetView.ScrollHint.PositionAtCenter)
            self._is_following = False

    def _on_row(self, current: QModelIndex) -> None:
        if self._lists_rows and not self._is_following and self.shown is not None and current.isValid():
            row = self.shown.rows[current.row()]
            self.row_chosen.emit(row)
