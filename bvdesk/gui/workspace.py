"""The main window's panels. Each draws its own part of the desk; what is here lies between them."""

from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QSplitter, QTabWidget, QWidget

from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import ImportNotAllowed
from bvdesk.files import shown_name
from bvdesk.gui.common import theme
from bvdesk.gui.common.background import LatestJob, QtScheduler, pool
from bvdesk.gui.common.preferences import preferences
from bvdesk.gui.common.widgets import MUTED, Notice, ask, down, finish_typing, holder, label, scrolling
from bvdesk.gui.dialogs.lesson_browser import LessonBrowser
from bvdesk.gui.dialogs.lesson_library import LessonLibrary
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
from bvdesk.gui.panels.status import Status
from bvdesk.gui.plots.plot_area import PlotArea
from bvdesk.learners.catalogue import parse_learner
from bvdesk.state.desk import Desk
from bvdesk.state.place import Place
from bvdesk.state.running.runner import RunState

CLOSING_MILLISECONDS = 1500
NO_SETTINGS = "These predictions were made elsewhere. They can be viewed and exported, but not changed."


class SidePanel(QTabWidget):
    """The column beside the plots. It shows the lesson or the settings, so that the plots have the rest."""

    def __init__(self, lesson: QWidget, settings: QWidget) -> None:
        super().__init__(documentMode=True)
        self.lesson, self.settings = lesson, settings
        self.addTab(lesson, "Lesson")
        self.addTab(settings, "Settings")
        self.tabBar().setAccessibleName("Lesson or settings")
        self.tabBar().setDrawBase(False)
        self._has_lesson = True

    def offer_lesson(self, has_lesson: bool) -> None:
        if has_lesson != self._has_lesson:
            self._has_lesson = has_lesson
            self.tabBar().setVisible(has_lesson)
            self.setTabEnabled(0, has_lesson)
            self.setCurrentWidget(self.lesson if has_lesson else self.settings)

    def turn(self) -> None:
        self.setCurrentIndex(1 - self.currentIndex() if self._has_lesson else 1)


class Workspace(QMainWindow):
    """The panels and what can be done with them. `Window` adds the menus and presenter mode."""

    def __init__(self, experiment: Experiment) -> None:
        super().__init__()
        self.set_theme(str(preferences().value("view/theme", "system")))
        is_automatic = bool(preferences().value("run/automatic", True, bool))
        self.desk = Desk(experiment, QtScheduler(self), is_automatic)
        self.library = LessonLibrary(self)
        self._lay_out()
        self.files = FileCommands(self, self.desk)
        self.lab = LabCommands(self.files, self.notice)
        self.exports = ExportCommands(self.files)
        self.recovery = Recovery(self.files, self.lab.writing, self.offer)
        self.table_watch = TableWatch(self.desk, self.table_notice)
        self._listen_to_desk()
        self._join_panels()

    def _lay_out(self) -> None:
        desk = self.desk
        self.plot_area, self.results, self.status = PlotArea(desk), Results(desk), Status(desk)
        self.settings, self.lesson_panel = SettingsPanel(desk), LessonPanel(desk)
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
        self.covered = CoveredArea(desk, self.rows)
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

    def _listen_to_desk(self) -> None:
        desk = self.desk
        desk.replaced.connect(self.notice.hide)
        desk.document.changed.connect(self._offer_panels)
        desk.document.unsaved_changed.connect(self._show_title)
        desk.runner.failed.connect(self._show_refusal)
        desk.runner.changed.connect(self._hide_old_refusal)
        desk.runner.planned.connect(self._show_diagnosis_refusal)
        # With no delay the run would go on before the painting, and take the GIL at each of its many calls.
        painted = QTimer(self, singleShot=True, interval=1)
        painted.timeout.connect(desk.runner.go_on)
        self.plot_area.drawn.connect(lambda: painted.start() if desk.runner.is_current else None)

    def _join_panels(self) -> None:
        self.plot_area.figure_view.hovered.connect(self.status.tell)
        self.plot_area.case_list.export_wanted.connect(self.exports.cases)
        self.settings.problem.table_wanted.connect(lambda: self.files.choose_table(as_new=False))
        self.settings.problem.import_wanted.connect(self.files.revise_table)
        self.settings.problem.test_wanted.connect(self.files.choose_test_table)
        self.results.folded.connect(self.arrangement.fit_results)
        self.results.equation.explained.connect(self.status.tell)
        self.results.diagnosis.learner_chosen.connect(
            lambda settings: self.settings.learners.append(parse_learner(settings))
        )
        self.lesson_panel.step_chosen.connect(self._open_step)
        self.lesson_panel.browser_wanted.connect(self.browse_lessons)
        self.lesson_panel.answers.capture_wanted.connect(self.lab.capture)
        self.lesson_panel.answers.report_wanted.connect(self.lab.report)
        self.lab.writing.saved.connect(self._offer_saved_lesson)
        self.files.told.connect(self.status.tell)
        self.files.failed.connect(self.notice.tell_once)

    @property
    def is_at_rest(self) -> bool:
        return not (
            self.desk.runner.is_running
            or self.plot_area.is_busy
            or self.results.is_busy
            or self.files.reading.busy
        )

    def _offer_panels(self) -> None:
        has_settings = self.desk.document.experiment.problem.origin.is_fitted_here
        self.settings.setVisible(has_settings)
        self._no_settings.setVisible(not has_settings)
        self.side.offer_lesson(self.desk.document.place is not None)

    def _show_title(self) -> None:
        experiment, path = self.desk.document.experiment, self.desk.document.path
        name = shown_name(path) if path else experiment.title or experiment.problem.describe()
        star = " *" * self.desk.losses.are_worth_a_question
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}{star} – bvdesk")

    def _show_refusal(self) -> None:
        error = self.desk.runner.error
        if isinstance(error, ImportNotAllowed):
            names = ", ".join(self.desk.document.experiment.foreign_imports())
            self.refusal.tell(
                f"This experiment needs {names}, which is not part of scikit-learn.",
                ("Allow…", self._ask_to_import),
            )
        elif error is not None:
            self.refusal.tell(self.settings.show_fault(error))

    def _hide_old_refusal(self) -> None:
        if self.desk.runner.state is not RunState.FAILED:
            self.refusal.hide()

    def _show_diagnosis_refusal(self) -> None:
        if error := self.desk.runner.diagnosis_refusal:
            self.notice.tell_once(error.reason)

    def _ask_to_import(self) -> None:
        names = "\n".join(self.desk.document.experiment.foreign_imports())
        question = (
            f"Importing this runs its code, with your rights:\n\n{names}\n\nAllow it only if you trust it."
        )
        if ask(self, "Import another package?", question, ("Import and run", "Cancel")) != "Cancel":
            self.desk.trust_imports()

    def run_or_stop(self) -> None:
        desk = self.desk
        if desk.can_stop:
            desk.stop()
        else:
            finish_typing()
            desk.run()

    def set_automatic(self, is_on: bool) -> None:
        preferences().setValue("run/automatic", is_on)
        self.desk.set_automatic(is_on)

    def set_diagnosing(self, is_on: bool) -> None:
        self.desk.set_diagnosing(is_on)
        if is_on:
            self.results.open_diagnosis()

    def turn_lesson(self, direction: int) -> None:
        here = self.desk.document.place
        if here and here.lesson.is_worksheet and not 0 <= here.index + direction < len(here.lesson.steps):
            self.status.tell(f"This is the worksheet's {'last' if direction > 0 else 'first'} step.")
            return
        place = self.library.neighbour(here, direction)
        if place is None:
            self.status.tell(f"This is the {'last' if direction > 0 else 'first'} lesson.")
        self.files.open_lesson(place)

    def _open_step(self, index: int) -> None:
        if (place := self.desk.document.place) is not None:
            self.files.open_lesson(Place(place.path, place.lesson, index))

    def browse_lessons(self) -> None:
        browser = LessonBrowser(self.library, self.desk.document.place, self)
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
        self.desk.close()
        for job in self.findChildren(LatestJob):
            job.cancel()
        for timer in self.findChildren(QTimer):
            timer.stop()
        pool().waitForDone(CLOSING_MILLISECONDS)
        self.recovery.forget()
