"""What a workspace and the slides have in common: a desk, its stage, and the commands on its files."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QWidget

from bvdesk.engine.plan import ImportNotAllowed
from bvdesk.errors import InputError
from bvdesk.gui.common.background import LatestJob, QtScheduler
from bvdesk.gui.common.widgets import Notice, ask
from bvdesk.gui.files.export_commands import ExportCommands
from bvdesk.gui.files.file_commands import FileCommands
from bvdesk.gui.lab.board import Board
from bvdesk.gui.lab.cover import Cover
from bvdesk.gui.workspace.stage import Stage
from bvdesk.state.desk import Desk
from bvdesk.state.editing.defaults import new_experiment
from bvdesk.state.running.runner import RunState


class Surface(QFrame):
    """A subclass lays out the stage, the board, the cover and the refusal."""

    def __init__(self, window: QWidget, is_for_room: bool) -> None:
        super().__init__()
        self.desk = desk = Desk(new_experiment(), QtScheduler(self))
        self.stage, self.cover, self.refusal = (
            Stage(desk, is_for_room),
            Cover(desk, is_for_room),
            Notice("alarm"),
        )
        self.board = Board()
        self.plot_area, self.results = self.stage.plot_area, self.stage.results
        self.files = FileCommands(window, desk, self)
        self.exports = ExportCommands(self.files)
        self.plot_area.case_list.export_wanted.connect(self.exports.cases)
        self.plot_area.menus.export_wanted.connect(self.exports.figure)
        self.plot_area.menus.copy_wanted.connect(self.exports.copy_figure)
        desk.runner.failed.connect(self._show_refusal)
        desk.runner.changed.connect(self._hide_old_refusal)
        desk.runner.planned.connect(self._show_diagnosis_refusal)
        # With no delay the run would go on before the painting, and take the GIL at each of its many calls.
        painted = QTimer(self, singleShot=True, interval=1)
        painted.timeout.connect(desk.runner.go_on)
        self.plot_area.drawn.connect(lambda: painted.start() if desk.runner.is_current else None)

    @property
    def is_at_rest(self) -> bool:
        return not (self.desk.runner.is_running or self.stage.is_busy or self.board.words.prose.is_busy)

    def turn_lesson(self, direction: int) -> None:
        """To the next or previous step or, with 0, to this one's own settings."""
        raise NotImplementedError

    def toggle_side(self) -> None:
        """Hides or shows all that stands beside the plots."""
        raise NotImplementedError

    def _refuse(self, error: InputError) -> None:
        self.refusal.tell(str(error))

    def _show_refusal(self) -> None:
        error = self.desk.runner.error
        if isinstance(error, ImportNotAllowed):
            names = ", ".join(self.desk.document.experiment.foreign_imports())
            self.refusal.tell(
                f"This experiment needs {names}, which is not part of scikit-learn.",
                ("Allow…", self._ask_to_import),
            )
        elif error is not None:
            self._refuse(error)

    def _hide_old_refusal(self) -> None:
        if self.desk.runner.state is not RunState.FAILED:
            self.refusal.hide()

    def _show_diagnosis_refusal(self) -> None:
        if error := self.desk.runner.diagnosis_refusal:
            self.files.failed.emit(error.reason)

    def _ask_to_import(self) -> None:
        names = "\n".join(self.desk.document.experiment.foreign_imports())
        question = (
            f"Importing this runs its code, with your rights:\n\n{names}\n\nAllow it only if you trust it."
        )
        if ask(self, "Import another package?", question, ("Import and run", "Cancel")) != "Cancel":
            self.desk.trust_imports()

    def shut_down(self) -> None:
        self.desk.close()
        for job in self.findChildren(LatestJob):
            job.cancel()
        for timer in self.findChildren(QTimer):
            timer.stop()
