"""The main window's panels, and how the document, the runner and the views are connected."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QSplitter

from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import ImportNotAllowed
from bvdesk.engine.sweep import Position
from bvdesk.errors import InputError
from bvdesk.figures.scene import Focus
from bvdesk.figures.views.catalogue import DIAGNOSIS_VIEW, FIRST_VIEW, VIEWS
from bvdesk.files import shown_name
from bvdesk.gui.common import theme
from bvdesk.gui.common.background import LatestJob, pool
from bvdesk.gui.common.preferences import preferences
from bvdesk.gui.common.widgets import MUTED, Notice, ask, down, finish_typing, holder, label, scrolling
from bvdesk.gui.diagnoser import Diagnoser
from bvdesk.gui.dialogs.lesson_browser import LessonBrowser
from bvdesk.gui.dialogs.lesson_library import LessonLibrary
from bvdesk.gui.document import Document, Place, State
from bvdesk.gui.files.export_commands import ExportCommands
from bvdesk.gui.files.file_commands import FileCommands
from bvdesk.gui.files.lab_commands import LabCommands
from bvdesk.gui.files.recovery import Recovery
from bvdesk.gui.files.table_watch import TableWatch
from bvdesk.gui.lab.cover import CoveredArea
from bvdesk.gui.panels.arrangement import Arrangement
from bvdesk.gui.panels.lesson_panel import LessonPanel
from bvdesk.gui.panels.results import Results
from bvdesk.gui.panels.settings_panel import SettingsPanel
from bvdesk.gui.panels.side_panel import SidePanel
from bvdesk.gui.panels.status import Status
from bvdesk.gui.plots.plot_area import DIM_MILLISECONDS, PlotArea
from bvdesk.gui.runner import Runner
from bvdesk.gui.stepping import Stepping
from bvdesk.gui.student import Student
from bvdesk.learners.catalogue import parse_learner
from bvdesk.learning_set import Array
from bvdesk.problems.generated.drawn import Drawn
from bvdesk.state.editing.dependent_edits import first_cursor
from bvdesk.storage.opening import allow_imports_from

CLOSING_MILLISECONDS = 1500
NO_SETTINGS = "These predictions were made elsewhere. They can be viewed and exported, but not changed."


class Workspace(QMainWindow):
    """The panels and what can be done with them. `Window` adds the menus and presenter mode."""

    state_changed = Signal()  # in a way that may enable or disable commands

    def __init__(self, state: State) -> None:
        super().__init__()
        self.set_theme(str(preferences().value("view/theme", "system")))
        self.document = Document(state, self)
        self.is_automatic = bool(preferences().value("run/automatic", True, bool))
        self.runner = Runner(self.document)
        self.student = Student(
            self.document, self.runner, lambda: (self.plot_area.wanted_view, self.plot_area.focus)
        )
        self.diagnoser = Diagnoser(self.runner)
        self.library = LessonLibrary(self)
        self.is_dimmed = False
        self._sweep = self.document.experiment.sweep
        self._dimming = QTimer(self, singleShot=True, interval=DIM_MILLISECONDS)
        self._lay_out()
        self.files = FileCommands(self, self.document, self.runner, self.student)
        self.lab = LabCommands(self.files, self.plot_area, self.notice)
        self.exports = ExportCommands(self.files, self.plot_area, self.document.published)
        self.recovery = Recovery(self.files, self.lab.writing, self.offer)
        self.table_watch = TableWatch(self.document, self.table_notice)
        self.stepping = Stepping(self.runner, self.plot_area)
        self._connect()

    def _lay_out(self) -> None:
        self.settings, self.lesson_panel = SettingsPanel(self.document), LessonPanel(self.student)
        self.plot_area, self.results, self.status = PlotArea(), Results(), Status()
        self.refusal, self.notice, self.offer, self.table_notice = (Notice() for _ in range(4))
        self._no_settings = label(NO_SETTINGS, MUTED)
        self._no_settings.setMargin(12)
        self._no_settings.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.settings_area = scrolling(holder(down(self.settings, self._no_settings)))
        self.rows = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self.rows.addWidget(self.plot_area)
        self.rows.addWidget(self.results)
        self.rows.setStretchFactor(0, 1)
        self.columns = QSplitter(childrenCollapsible=False)
        self.covered = CoveredArea(self.student, self.rows)
        middle = down(self.offer, self.notice, self.table_notice, self.refusal, self.covered, spacing=1)
        middle.setStretch(4, 1)
        self.side = SidePanel(self.lesson_panel, self.settings_area)
        self.columns.addWidget(self.side)
        self.columns.addWidget(holder(middle))
        self.columns.setStretchFactor(1, 1)
        self.setCentralWidget(self.columns)
        self.setStatusBar(self.status)
        self.toolbar = self.addToolBar("Commands")
        self.setAcceptDrops(True)
        self.arrangement = Arrangement(self, self.columns, self.rows)
        self.arrangement.fit_results(is_folded=True)

    def _connect(self) -> None:
        document, runner, plot_area = self.document, self.runner, self.plot_area
        document.replaced.connect(self._on_replaced)
        document.changed.connect(self._on_changed)
        document.unsaved_changed.connect(self._show_title)
        runner.estimated.connect(self._on_estimate)
        runner.refused.connect(self._on_refusal)
        runner.state_changed.connect(self._on_run_state)
        self.diagnoser.state_changed.connect(self._on_run_state)
        self.diagnoser.refused.connect(self._on_diagnosis_refused)
        self.results.diagnosis.learner_chosen.connect(
            lambda settings: self.settings.learners.append(parse_learner(settings))
        )
        self._dimming.timeout.connect(lambda: self._dim(not runner.is_current))
        self._dimming.timeout.connect(self._on_run_state)
        # With no delay the run would go on before the painting, and take the GIL at each of its many calls.
        painted = QTimer(self, singleShot=True, interval=1)
        painted.timeout.connect(runner.go_on)
        plot_area.drawn.connect(lambda: painted.start() if runner.is_current else None)
        plot_area.focus_changed.connect(self._on_focus)
        plot_area.controls.decomposition_chosen.connect(lambda name: document.edit(("decomposition",), name))
        plot_area.figure_view.hovered.connect(self.status.tell)
        self.settings.caught_up.connect(self._on_run_state)
        self.settings.caught_up.connect(self._on_focus)
        self.settings.learners.selected.connect(lambda index: plot_area.refocus(learner=index))
        self.settings.problem.table_wanted.connect(lambda: self.files.choose_table(as_new=False))
        self.settings.problem.import_wanted.connect(self.files.revise_table)
        self.settings.problem.test_wanted.connect(self.files.choose_test_table)
        self.results.cure_chosen.connect(lambda finding: document.amend_table(finding.cure))
        self.results.folded.connect(self.arrangement.fit_results)
        self.results.equation.lit.connect(plot_area.light)
        self.results.equation.explained.connect(self.status.tell)
        plot_area.points_placed.connect(lambda own: document.edit(("problem", "own_set"), own))
        plot_area.curve_drawn.connect(self._redraw_bayes_model)
        self.results.row_chosen.connect(plot_area.focus_on)
        self.results.notes.textChanged.connect(lambda: document.set_notes(self.results.notes.toPlainText()))
        self.lesson_panel.step_chosen.connect(self._open_step)
        self.lesson_panel.browser_wanted.connect(self.browse_lessons)
        self.lesson_panel.answers.capture_wanted.connect(self.lab.capture)
        self.lesson_panel.answers.report_wanted.connect(self.lab.report)
        self.student.changed.connect(self.state_changed)
        self.document.record_changed.connect(self._on_focus)
        self.lab.writing.saved.connect(self._offer_saved_lesson)
        self.files.told.connect(self.status.tell)
        self.files.failed.connect(self.notice.tell_once)

    @property
    def is_at_rest(self) -> bool:
        return not (
            self.runner.is_running
            or self.diagnoser.is_running
            or self.plot_area.is_busy
            or self.results.is_busy
            or self.files.reading.busy
        )

    def _on_replaced(self) -> None:
        place = self.document.state.place
        self.stepping.leave()
        self.plot_area.prepare(
            *((place.step.view, place.step.revealed_focus) if place else (FIRST_VIEW, Focus()))
        )
        self.results.prepare(place.step.page if place else "results")
        if place:
            asks_to_read = any(one.kind == "number" and not one.predict for one in place.step.questions)
            self.results.set_open(bool(place.step.published) or place.step.page != "results" or asks_to_read)
        else:
            self.results.set_open(bool(self.document.notes))
        if visit := self.document.visit:
            self.plot_area.prepare(visit.view, visit.focus)
        self.settings.learners.index = self.plot_area.focus.learner or 0
        self._sweep, self.document.cursor = self.document.experiment.sweep, Position()
        self.notice.hide()
        with QSignalBlocker(self.results.notes):
            self.results.notes.setPlainText(self.document.notes)
        self.diagnoser.stop()
        self.runner.start()
        if place and VIEWS[place.step.view].needs_diagnosis:
            self.diagnose()

    def _on_changed(self) -> None:
        experiment, runner = self.document.experiment, self.runner
        if experiment.sweep != self._sweep:
            self._sweep = experiment.sweep
            self.document.cursor = first_cursor(experiment)
            self.plot_area.focus = self.plot_area.focus.at(self.document.cursor)
        self.refusal.hide()
        self._dimming.start()
        if not runner.was_started:
            if self.is_automatic or runner.only_reads_differently:
                runner.start_soon()
            else:
                runner.abandon()
        place = self.document.state.place
        if (
            place and VIEWS[place.step.view].needs_diagnosis and not runner.is_current
        ):  # its controls must act
            self.diagnoser.start()
        self.settings.refresh()
        self.settings.setVisible(self.document.experiment.problem.origin.is_fitted_here)
        self._no_settings.setVisible(not self.document.experiment.problem.origin.is_fitted_here)
        self.lesson_panel.refresh()
        self.side.offer_lesson(self.document.state.place is not None)
        self.plot_area.mouse_tools.may_draw = isinstance(experiment.problem, Drawn)
        self.state_changed.emit()

    def _on_run_state(self) -> None:
        if not (self.runner.awaits_estimate and self._dimming.isActive()):  # or its words would flicker
            self.status.show_run(self.runner, self.diagnoser.is_running)
        self.results.is_diagnosing = self.diagnoser.is_running
        self.table_watch.refresh()
        self.state_changed.emit()
        if self.runner.plan is not None and self.runner.was_started:
            self.settings.show_plan(self.runner.plan)
            self.lesson_panel.show_plan(self.runner.plan)

    def _on_estimate(self) -> None:
        assert self.runner.estimate is not None
        self.plot_area.show_estimate(self.runner.estimate)
        self._on_focus()
        self._dim(False)
        if not self.runner.is_current:  # a drag has moved on; its next estimate is due at once
            self._dimming.start()

    def _on_focus(self) -> None:
        scene = self.plot_area.scene
        if scene is not None:
            self.results.show_scene(scene, self.document.published())
            # The cursor of a covered plot would give its least error away.
            if scene.estimate.sweep == self._sweep and not self.student.is_covered:
                self.document.cursor = scene.position
            if self.runner.is_current:
                self.settings.learners.select(scene.learner_index)
                if scene.estimate.origin.is_fitted_here:
                    self.settings.problem.picture.show_source(scene.row.source)

    def _redraw_bayes_model(self, stroke: Array) -> None:
        if isinstance(problem := self.document.experiment.problem, Drawn):
            self.document.edit(("problem",), problem.redrawn(stroke))

    def _dim(self, is_dimmed: bool) -> None:
        self.is_dimmed = is_dimmed
        self.plot_area.mouse_tools.may_edit = self.document.can_run and not is_dimmed
        self.plot_area.set_outdated(is_dimmed)
        self.results.set_outdated(is_dimmed)
        self.state_changed.emit()

    def _on_refusal(self, error: InputError) -> None:
        self.stepping.play(False)
        self._dim(not self.runner.is_current)
        if isinstance(error, ImportNotAllowed):
            names = ", ".join(self.document.experiment.foreign_imports())
            self.refusal.tell(
                f"This experiment needs {names}, which is not part of scikit-learn.",
                ("Allow…", self.ask_to_import),
            )
        else:
            self.refusal.tell(self.settings.show_fault(error))

    def ask_to_import(self) -> None:
        names = "\n".join(self.document.experiment.foreign_imports())
        question = (
            f"Importing this runs its code, with your rights:\n\n{names}\n\nAllow it only if you trust it."
        )
        if ask(self, "Import another package?", question, ("Import and run", "Cancel")) != "Cancel":
            self.allow_imports()
            self.refusal.hide()
            self.runner.start()

    def allow_imports(self) -> None:
        path = self.document.state.path
        allow_imports_from(path.parent if path else Path.cwd())
        self.runner.allowed_imports.update(self.document.experiment.foreign_imports())

    def _show_title(self) -> None:
        state = self.document.state
        name = (
            shown_name(state.path)
            if state.path
            else state.experiment.title or state.experiment.problem.describe()
        )
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}{' *' * self.document.is_worth_saving} – bvdesk")

    def run_or_stop(self) -> None:
        was_running = self.runner.is_running and self.runner.step_sets is None
        if was_running or self.diagnoser.is_running:
            self.stepping.play(False)
            self.diagnoser.stop()
            if was_running:
                self.runner.stop()
        else:
            self.stepping.leave()
            finish_typing()
            self.refusal.hide()
            self.runner.start()

    def more_sets(self) -> None:
        self.stepping.leave()
        most = Experiment.parameters()["learning_sets"].high or 0
        self.document.edit(("learning_sets",), int(min(2 * self.document.experiment.learning_sets, most)))
        if not (self.runner.is_running and self.runner.was_started):
            self.runner.start()

    def set_automatic(self, is_on: bool) -> None:
        self.is_automatic = is_on
        preferences().setValue("run/automatic", is_on)
        if is_on and not self.runner.was_started:
            self.runner.start()

    def diagnose(self) -> None:
        self.stepping.leave()
        if not self.runner.was_started:
            self.runner.start()
        self.plot_area.show_view(DIAGNOSIS_VIEW)
        self.results.prepare("diagnosis")
        self.results.set_open(True)
        self.diagnoser.start()

    def _on_diagnosis_refused(self, error: InputError) -> None:
        self.notice.tell_once(error.reason)
        self.results.prepare("results")

    def turn_lesson(self, direction: int) -> None:
        here = self.document.state.place
        if here and here.lesson.is_worksheet and not 0 <= here.index + direction < len(here.lesson.steps):
            self.status.tell(f"This is the worksheet's {'last' if direction > 0 else 'first'} step.")
            return
        place = self.library.neighbour(here, direction)
        if place is None:
            self.status.tell(f"This is the {'last' if direction > 0 else 'first'} lesson.")
        self.files.open_lesson(place)

    def _open_step(self, index: int) -> None:
        if (place := self.document.state.place) is not None:
            self.files.open_lesson(Place(place.path, place.lesson, index))

    def browse_lessons(self) -> None:
        browser = LessonBrowser(self.library, self.document.state.place, self)
        browser.chosen.connect(self.files.open_lesson)
        browser.open()

    def _offer_saved_lesson(self, path: Path) -> None:
        self.library.choose_folder(self.library.own_folder or str(path.parent))

    def set_theme(self, name: str) -> None:
        preferences().setValue("view/theme", name)
        QApplication.setPalette(theme.palette(theme.is_dark(name)))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        event.acceptProposedAction()
        # Later, so that a dialog does not hold up the file manager.
        QTimer.singleShot(0, self, lambda: self.files.open(path))

    def shut_down(self) -> None:
        self.stepping.leave()
        self.runner.close()
        for job in self.findChildren(LatestJob):
            job.cancel()
        for timer in self.findChildren(QTimer):
            timer.stop()
        pool().waitForDone(CLOSING_MILLISECONDS)
        self.recovery.forget()
