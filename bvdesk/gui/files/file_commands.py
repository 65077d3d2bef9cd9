"""Opening and saving. Files are read and written off the GUI thread."""

from collections.abc import Callable
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QEventLoop, QObject, Signal, SignalInstance
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from bvdesk.errors import InputError
from bvdesk.files import own_folder, shown_name, write_bytes
from bvdesk.gui.common import file_dialogs
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.widgets import ask, finish_typing
from bvdesk.problems.table_store import TableStore
from bvdesk.problems.tables import TableFile
from bvdesk.state.desk import Desk
from bvdesk.state.editing.defaults import new_experiment
from bvdesk.state.place import Place
from bvdesk.state.saving import objection_to, write_work
from bvdesk.storage.opening import Opened, first_look, is_table, open_file
from bvdesk.storage.saved_work import ENDING
from bvdesk.storage.work import Work
from bvdesk.tables.reading import TABLE_ENDINGS

Value = TypeVar("Value")
_SAVED_KINDS = {ENDING: "Saved work, with its table and results", ".toml": "Experiment only"}


class FileCommands(QObject):
    """New, Open, Paste and Save, with the questions that keep work from being lost."""

    told = Signal(str)
    failed = Signal(str)

    def __init__(self, window: QWidget, desk: Desk) -> None:
        super().__init__(window)
        self.window, self.desk, self.document = window, desk, desk.document
        self._given_up: object = None  # the work that the user last agreed to leave
        self.reading = LatestJob(self)
        self.reading.finished.connect(self._on_read)
        self.reading.refused.connect(lambda error: self.failed.emit(str(error)))

    def choose_and_open(self) -> None:
        kinds = {"Work, experiments and tables": (ENDING, ".toml", *TABLE_ENDINGS)}
        if path := file_dialogs.file_to_open(self.window, "Open", kinds):
            self.open(path)

    def open(self, path: Path) -> None:
        if is_table(path):
            self.import_table(TableFile(path=str(path.absolute())), as_new=True)
        elif self.may_leave():
            self.told.emit(f"Opening {path.name}…")
            self.reading.submit(partial(open_file, path, self.desk.runner.allowed_imports))

    def _on_read(self, opened: Opened) -> None:
        if not self.may_still_leave():
            self.told.emit("")
            return
        file_dialogs.note_recent(opened.path)
        self.told.emit(f"Opened {opened.path.name}.")
        self.desk.open_file(opened)

    def open_lesson(self, place: Place | None) -> None:
        """A step of the lesson on screen keeps all that was done in it."""
        finish_typing()
        here = self.document.place
        if place and here and place.lesson == here.lesson:
            if place.index != here.index or self._may_reset(here.index):
                self.desk.turn_to(place.index)
        elif place and self.may_leave():
            self.reading.cancel()
            self.desk.open_lesson(place)

    def _may_reset(self, step: int) -> bool:
        if step not in self.desk.losses.steps:
            return True
        question = "Start this step again? The settings that you built in it would be lost."
        return ask(self.window, "Unsaved work", question, ("Start again", "Cancel")) != "Cancel"

    def start_new(self) -> None:
        if self.may_leave():
            self.reading.cancel()
            self.desk.open_experiment(new_experiment())

    def choose_table(self, as_new: bool) -> None:
        if path := file_dialogs.file_to_open(self.window, "Open a table", {"Tables": tuple(TABLE_ENDINGS)}):
            self.import_table(TableFile(path=str(path)), as_new)

    def choose_test_table(self) -> None:
        if path := file_dialogs.file_to_open(
            self.window, "Open a test table", {"Tables": tuple(TABLE_ENDINGS)}
        ):
            self.document.amend_table({"test": str(path)})

    def paste_table(self) -> None:
        """A pasted table becomes a file, so that it is read, saved and recovered like any other."""
        content = QGuiApplication.clipboard().text().encode(errors="replace")
        if len(content.strip().splitlines()) < 2:
            self.failed.emit(
                "The clipboard holds no table. Copy the cells, with their header, and paste again."
            )
            return
        path = own_folder("pasted") / f"pasted-{sha256(content).hexdigest()[:8]}.txt"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_bytes(path, content)
        except (OSError, InputError) as error:
            self.failed.emit(f"The pasted table cannot be kept. {error}")
        else:
            self.import_table(TableFile(path=str(path), encoding="utf-8"), as_new=True)

    def revise_table(self) -> None:
        problem = self.document.experiment.problem
        if isinstance(problem, TableFile):
            self.import_table(problem, as_new=False, tables=self.document.tables)

    def import_table(self, problem: TableFile, as_new: bool, tables: TableStore | None = None) -> None:
        """Without `tables`, the file is read as it now is."""
        from bvdesk.gui.dialogs.import_dialog import ImportDialog

        tables = tables or TableStore()
        dialog = ImportDialog(Path(problem.path), problem, self.window, tables.read)
        is_accepted, chosen, table = dialog.exec(), dialog.choices, dialog.table
        dialog.deleteLater()
        if not is_accepted or table is None or not isinstance(chosen, TableFile):
            return
        if not as_new:
            self.document.set_problem(chosen, None if tables is self.document.tables else tables)
        elif self.may_leave():
            file_dialogs.note_recent(Path(chosen.path))
            self.desk.open_experiment(first_look(chosen, table), tables)

    def may_leave(self) -> bool:
        finish_typing()
        is_agreed = not self.desk.losses.are_worth_a_question or self._ask_to_save()
        self._given_up = self._handiwork() if is_agreed else None
        return is_agreed

    def may_still_leave(self) -> bool:
        """For when a file has been read: the window stayed in use meanwhile, so it may hold new work."""
        finish_typing()
        return self._handiwork() == self._given_up or self.may_leave()

    def _handiwork(self) -> object:
        return self.document.experiment, self.document.writing, self.document.hand_built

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
        job, values = LatestJob(self), list[Value]()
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
