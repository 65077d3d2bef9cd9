"""The tables of results, with one plain sentence about them, their warnings and the user's notes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QModelIndex, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QSizePolicy, QStackedWidget, QTabBar, QWidget

from bvdesk.decomposition.term_names import TERM_TITLES
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.sweep import Position
from bvdesk.engine.warnings import findings_of
from bvdesk.export.sheets import Sheet, differences_sheet, results_sheet
from bvdesk.figures.scene import Scene
from bvdesk.figures.wording import verdict
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.cure_bar import CureBar
from bvdesk.gui.common.theme import PAD
from bvdesk.gui.common.warnings_view import WarningsView
from bvdesk.gui.common.widgets import MUTED, across, down, holder, label, link, of_kind, tooltip
from bvdesk.gui.panels.diagnosis_page import DiagnosisPage
from bvdesk.gui.panels.equation import Equation
from bvdesk.gui.panels.sheet_view import Page, SheetView
from bvdesk.learners.catalogue import parse_learner
from bvdesk.lessons.lesson import Published
from bvdesk.state.desk import Desk
from bvdesk.state.place import Place

PAGES = {
    "results": "Each term, with its 95% interval.",
    "synthesis": "Accuracy beside interpretability and efficiency.",
    "differences": "Each learner minus the first, paired on the same learning sets.",
    "diagnosis": "The best learner, how good it is, and what would help.",
    "warnings": "",
    "notes": "Your notes, for saved work and the report.",
}


def shown_columns(sheet: Sheet, page: str) -> list[str]:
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
    estimate: Estimate, published: Sequence[Published], page: str, is_open: bool
) -> tuple[Estimate, Page, Sequence[str]]:
    results = results_sheet(estimate, published)
    table = (
        Page.of(differences_sheet(estimate))
        if page == "differences"
        else Page.of(results, shown_columns(results, page))
    )
    if is_open:
        _ = table.texts  # here, and not on the GUI thread
    return estimate, table, [*results.notes, *results.warnings]


def _needs_tables(place: Place, is_for_room: bool) -> bool:
    asks_to_read = any(one.kind == "number" and not one.predict for one in place.step.questions)
    return place.step.page != "results" or (not is_for_room and (bool(place.step.published) or asks_to_read))


class Results(QFrame):
    """The panel below the plots: the cursor, the equation and the first warning. The numbers fold away."""

    folded = Signal(bool)

    def __init__(self, desk: Desk, controls: QWidget, is_for_room: bool) -> None:
        super().__init__()
        of_kind(self, "flat" if is_for_room else "card")
        self._desk, self._controls = desk, controls
        self.shown: Estimate | None = None
        self._verdict = ""
        self._scene: Scene | None = None
        self._outgoing: Estimate | None = None
        self._published: Sequence[Published] = ()
        self._is_for_room, self._is_following, self._is_beside_answer = is_for_room, False, False
        self._job = LatestJob(self)
        self._job.finished.connect(self._show)
        self.equation, self.verdict = Equation(), label(role=MUTED)
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.verdict.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.warning = CureBar()
        self.warning.cure_chosen.connect(lambda finding: desk.document.amend_table(finding.cure))
        self.table = SheetView()
        self.table.selectionModel().currentRowChanged.connect(self._on_row)
        self.diagnosis = DiagnosisPage()
        self.diagnosis.answer_chosen.connect(desk.document.amend_table)
        self.diagnosis.learner_chosen.connect(
            lambda settings: desk.document.add_learner(parse_learner(settings))
        )
        self.warnings = WarningsView()
        self.warnings.cure_chosen.connect(lambda finding: desk.document.amend_table(finding.cure))
        self.notes = QPlainTextEdit(tabChangesFocus=True, placeholderText=PAGES["notes"])
        self.notes.setAccessibleName("Notes")
        self.tabs = QTabBar(documentMode=True, expanding=False, drawBase=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("Result pages")
        for name, help in PAGES.items():
            self.tabs.setTabToolTip(
                self.tabs.addTab({"synthesis": "Summary"}.get(name, name.capitalize())), tooltip(help)
            )
        self.tabs.currentChanged.connect(self._on_tab)
        self._stack = QStackedWidget()
        for widget in (self.table, self.diagnosis, self.warnings, self.notes):
            self._stack.addWidget(widget)
        self.fold = link(
            "", lambda: self.set_open(not self.is_open), "The tables, warnings and your notes (F3)"
        )
        self.pages = holder(down(self.tabs, self._stack, spacing=2))
        self._summary = holder(down(self.equation, self.verdict, spacing=2))
        top = across(controls, None, self.fold, spacing=PAD)
        top.setStretch(0, 1000)
        layout = down(top, self._summary, self.warning, self.pages, spacing=6)
        layout.setContentsMargins(PAD, 10, PAD, 10)
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self.set_open(False)
        self.equation.explained.connect(self._explain)
        self.equation.lit.connect(desk.viewpoint.light)
        self.notes.textChanged.connect(lambda: desk.document.set_notes(self.notes.toPlainText()))
        desk.replaced.connect(self._begin_work)
        desk.viewpoint.changed.connect(self._follow_viewpoint)
        desk.viewpoint.dimming_changed.connect(self._dim_if_outdated)

    @property
    def is_open(self) -> bool:
        return not self.pages.isHidden()

    def set_open(self, is_open: bool) -> None:
        self.pages.setVisible(is_open)
        self._arrange()
        self._request()
        self.folded.emit(not is_open)

    def stand_beside_answer(self, is_on: bool) -> None:
        """An answer has its own words, so only the pages are left to show."""
        if is_on != self._is_beside_answer:
            self._is_beside_answer = is_on
            self._arrange()

    def _arrange(self) -> None:
        self.fold.setText("Hide the numbers" if self.is_open else "Show the numbers")
        self.fold.setVisible(self.is_open or not self._is_for_room)
        self._summary.setVisible(not self._is_beside_answer)
        self._controls.setVisible(not self._is_beside_answer)
        self.verdict.setVisible(not self._is_for_room)
        self.warning.setVisible(
            bool(self.warning.message.text()) and not (self._is_beside_answer or self._is_for_room)
        )

    def _explain(self, meaning: str) -> None:
        self.verdict.setText(meaning or self._verdict)

    @property
    def is_busy(self) -> bool:
        return self._job.busy

    @property
    def page(self) -> str:
        return list(PAGES)[self.tabs.currentIndex()]

    def _begin_work(self) -> None:
        place, notes = self._desk.document.place, self._desk.document.notes
        with QSignalBlocker(self.notes):
            self.notes.setPlainText(notes)
        self._prepare(
            "diagnosis" if self._desk.opens_on_diagnosis else place.step.page if place else "results"
        )
        self.set_open(
            _needs_tables(place, self._is_for_room)
            if place
            else bool(notes) and not self._desk.opens_on_diagnosis
        )

    def open_page(self, page: str) -> None:
        self._turn_to(page)
        self.set_open(True)

    def _prepare(self, page: str) -> None:
        """For the next estimate, even if the page does not apply to the present one."""
        self._job.cancel()
        self.equation.kept = None
        self._outgoing = self._scene.estimate if self._scene else None
        self._turn_to(page)

    def _turn_to(self, page: str) -> None:
        self.tabs.setTabVisible(list(PAGES).index(page), True)
        self.tabs.setCurrentIndex(list(PAGES).index(page))

    def _follow_viewpoint(self) -> None:
        if (scene := self._desk.viewpoint.scene) is None:
            return
        is_new = self._scene is None or scene.estimate is not self._scene.estimate
        self._scene, self._published = scene, self._desk.document.published
        if is_new:
            self._request()
        else:
            self._follow_focus()

    def _dim_if_outdated(self) -> None:
        """Outdated numbers are dimmed, and stay so until those that replace them are written out."""
        is_outdated = self._desk.viewpoint.is_dimmed
        is_behind = self._scene and self.shown and self.shown.plan is not self._scene.estimate.plan
        if is_outdated or not is_behind:
            for part in (
                self.equation,
                self.verdict,
                self.warning,
                self.warnings,
                self.diagnosis,
                self.table,
            ):
                part.setEnabled(not is_outdated)

    def _on_tab(self) -> None:
        self._stack.setCurrentWidget(
            {"diagnosis": self.diagnosis, "warnings": self.warnings, "notes": self.notes}.get(
                self.page, self.table
            )
        )
        self._request()

    def _request(self) -> None:
        if self._scene is not None:
            self._job.submit_next(
                partial(_written_out, self._scene.estimate, self._published, self.page, self.is_open)
            )

    def _show(self, written: tuple[Estimate, Page, Sequence[str]]) -> None:
        self.shown, page, (setting, *sentences) = written
        self._is_following = True
        self.table.show_page(page)
        self._is_following = False
        self.table.setAccessibleDescription(setting)
        if sentences != self.warnings.sentences:
            curable = findings_of(self.shown)
            if not self.shown.experiment.problem.files:  # only a table has keys to set
                curable = [replace(one, cure={}, cure_title="") for one in curable]
            for view in (self.warning, self.warnings):
                view.show_warnings(sentences, curable)
            self.tabs.setTabText(list(PAGES).index("warnings"), f"Warnings ({len(sentences)})")
            self._arrange()
        self.diagnosis.show_diagnosis(self.shown.diagnosis if self.is_open else None)
        applies = {
            "diagnosis": self._desk.runner.diagnoses or self.shown.diagnosis is not None,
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
                    self.tabs.setIconSize(self.tabs.iconSize())  # or Qt leaves a hole where a tab was
        self._follow_focus()
        self._dim_if_outdated()

    @property
    def _lists_rows(self) -> bool:
        return self.table.page.sheet.name == "Results"

    def _follow_focus(self) -> None:
        if self._scene is None or self.shown is None:
            return
        scene = self._scene if self._scene.estimate is self.shown else Scene(self.shown, self._scene.focus)
        self._verdict = verdict(scene)
        self.verdict.setText(self._verdict)
        self.equation.show_scene(scene)
        position = self.shown.rows.index(scene.row)
        if self._lists_rows and position != self.table.currentIndex().row():
            self._is_following = True
            self.table.selectRow(position)
            if self.is_open:
                self.table.scrollTo(self.table.currentIndex(), SheetView.ScrollHint.PositionAtCenter)
            self._is_following = False

    def _on_row(self, current: QModelIndex) -> None:
        if self._lists_rows and not self._is_following and self.shown is not None and current.isValid():
            self._desk.viewpoint.focus_on(self.shown.rows[current.row()])
