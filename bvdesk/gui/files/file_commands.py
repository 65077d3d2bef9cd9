"""Saving one desk's work, and the questions that keep it from being lost."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QEventLoop, QObject, Signal, SignalInstance
from PySide6.QtWidgets import QWidget

from bvdesk.files import shown_name
from bvdesk.gui.common import file_dialogs
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.widgets import ask, finish_typing
from bvdesk.problems.table_store import TableStore
from bvdesk.problems.tables import TableFile
from bvdesk.state.desk import Desk
from bvdesk.state.place import Place
from bvdesk.state.saving import objection_to, write_work
from bvdesk.storage.saved_work import ENDING
from bvdesk.storage.work import Work
from bvdesk.tables.reading import TABLE_ENDINGS
from bvdesk.tables.table import Table

Value = TypeVar("Value")
_SAVED_KINDS = {ENDING: "Saved work, with its table and results", ".toml": "Experiment only"}


def corrected_table(
    problem: TableFile, tables: TableStore, window: QWidget
) -> tuple[TableFile, Table] | None:
    """Shows its columns, and returns it as the user then wants it read."""
    from bvdesk.gui.dialogs.import_dialog import ImportDialog

    dialog = ImportDialog(Path(problem.path), problem, window, tables.read)
    is_accepted, chosen, table = dialog.exec(), dialog.choices, dialog.table
    dialog.deleteLater()
    return (chosen, table) if is_accepted and table is not None and isinstance(chosen, TableFile) else None


class FileCommands(QObject):
    """Files are written off the GUI thread."""

    told = Signal(str)
    failed = Signal(str)
    lesson_begun = Signal()
    step_reset = Signal()

    def __init__(self, window: QWidget, desk: Desk, parent: QObject) -> None:
        super().__init__(parent)
        self.window, self.desk, self.document = window, desk, desk.document

    def open_lesson(self, place: Place) -> None:
        """A step of the lesson on screen keeps all that was done in it."""
        finish_typing()
        here = self.document.place
        if here and place.lesson == here.lesson:
            if place.index != here.index:
                self.desk.turn_to(place.index)
            elif self._may_reset(here.index):
                self.desk.turn_to(place.index)
                self.step_reset.emit()
        elif self.may_leave():
            self.desk.open_lesson(place)
            self.lesson_begun.emit()

    def _may_reset(self, step: int) -> bool:
        if step not in self.desk.losses.steps:
            return True
        question = "Start this step again? The settings that you built in it would be lost."
        return ask(self.window, "Unsaved work", question, ("Start again", "Cancel")) != "Cancel"

    def choose_table(self) -> None:
        """As the problem for the present learners."""
        if path := file_dialogs.file_to_open(self.window, "Open a table", {"Tables": tuple(TABLE_ENDINGS)}):
            tables = TableStore()
            if chosen := corrected_table(TableFile(path=str(path)), tables, self.window):
                self.document.set_problem(chosen[0], tables)

    def choose_test_table(self) -> None:
        if path := file_dialogs.file_to_open(
            self.window, "Open a test table", {"Tables": tuple(TABLE_ENDINGS)}
        ):
            self.document.amend_table({"test": str(path)})

    def revise_table(self) -> None:
        problem = self.document.experiment.problem
        if isinstance(problem, TableFile) and (
            chosen := corrected_table(problem, self.document.tables, self.window)
        ):
            self.document.set_problem(chosen[0])

    def may_leave(self) -> bool:
        finish_typing()
        return not self.desk.losses.are_worth_a_question or self._ask_to_save()

    def _ask_to_save(self) -> bool:
        losses = self.desk.losses
        parts = "".join(f"\n  • {part}" for part in losses.in_words())
        question = f"Save your work first? Otherwise you lose:\n{parts}"
        answer = ask(self.window, "Unsaved work", question, ("Save", "Discard", "Cancel"))
        if answer != "Save":
            return answer == "Discard"
        # The user may still choose an experiment file, and then is asked about what that left out.
        return self.save(with_results=losses.has_results) and (
            not (losses.has_writing or losses.steps) or self._ask_to_save()
        )

    def save(self, with_results: bool = False) -> bool:
        document, path, place = self.document, self.document.path, self.document.place
        # An experiment file has no room for notes, answers, results or a lesson's other steps.
        has_other_steps = place and document.hand_built.keys() - {place.index}
        endings = (ENDING,) if document.writing or with_results or has_other_steps else (ENDING, ".toml")
        return self.save_to(path) if path and path.suffix.lower() in endings else self.save_as()

    def save_as(self) -> bool:
        finish_typing()
        experiment, own, place = self.document.experiment, self.document.path, self.document.place
        name = own.stem if own else experiment.title or experiment.problem.describe()
        if place and not own:
            name = f"{self.document.record.student} {place.lesson.title}"
        is_worksheet = place is not None and place.lesson.is_worksheet
        kinds = _SAVED_KINDS if self.document.can_run and not is_worksheet else {ENDING: _SAVED_KINDS[ENDING]}
        path = file_dialogs.file_to_save(self.window, "Save", name, kinds, own.parent if own else None)
        return path is not None and self.save_to(path)

    def save_to(self, path: Path) -> bool:
        """A run goes on meanwhile."""
        finish_typing()
        document, frozen = self.document, self.desk.frozen_work()
        known = document.saved if path.absolute() == document.path else None

        def examine() -> tuple[Work, str | None]:
            work = frozen.with_results()
            return work, objection_to(path, work, known)

        if (examined := self.perform(examine)) is None:
            return False
        work, objection = examined
        if objection:
            answers = ("Save as…", "Replace", "Cancel")
            answer = ask(self.window, "Replace the file?", f"{shown_name(path)} {objection}.", answers)
            if answer != "Replace":
                return answer == "Save as…" and self.save_as()
        if (saved := self.perform(partial(write_work, path, work, known is not None))) is None:
            return False
        document.mark_saved(path.absolute(), saved)
        file_dialogs.note_recent(path)
        left_out = [] if path.suffix.lower() == ENDING else self.desk.losses.in_words()
        remark = f" An experiment file does not hold {', or '.join(left_out)}." if left_out else ""
        self.told.emit(f"Saved {shown_name(path)}.{remark}")
        return True

    def write(self, action: Callable[[], object], done: str) -> bool:
        is_written = self.perform(lambda: (action(),)) is not None
        self.told.emit(done if is_written else "")
        return is_written

    def perform(self, action: Callable[[], Value]) -> Value | None:
        """Waits for it, while the window goes on painting. None if it fails, which the user is told."""
        # With no parent, closing the window cannot cancel the job and leave this waiting for ever.
        job, values = LatestJob(), list[Value]()
        job.finished.connect(values.append)
        job.refused.connect(lambda error: self.failed.emit(str(error)))
        self.told.emit("Writing…")
        job.submit(action)
        _wait_for(job.finished, job.refused)
        job.deleteLater()
        self.told.emit("")
        return next(iter(values), None)


def _wait_for(*signals: SignalInstance) -> None:
    loop = QEventLoop()
    for signal in signals:
        signal.connect(loop.quit)
    loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    for signal in signals:
        signal.disconnect(loop.quit)
