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
from bvdesk.files import digest_of, own_folder, shown_name, write_bytes
from bvdesk.gui.common import file_dialogs
from bvdesk.gui.common.background import LatestJob
from bvdesk.gui.common.widgets import ask, finish_typing
from bvdesk.gui.document import Document, Place, Saved, State
from bvdesk.gui.files.losses import unsaved_parts
from bvdesk.gui.runner import Runner
from bvdesk.gui.student import Student
from bvdesk.lessons.record import taught_experiment
from bvdesk.problems.table_store import TableStore
from bvdesk.problems.tables import TableFile
from bvdesk.state.editing.defaults import new_experiment
from bvdesk.storage.experiment_file import experiment_data, rewrite_experiment, write_toml
from bvdesk.storage.lesson_files import built_in_folder
from bvdesk.storage.opening import Opened, first_look, is_table, open_file
from bvdesk.storage.overwrite_guard import Contents, efforts_of
from bvdesk.storage.saved_work import ENDING, save_work
from bvdesk.storage.work import Work, whole_worksheet, writing_of
from bvdesk.tables.reading import TABLE_ENDINGS

Value = TypeVar("Value")
_SAVED_KINDS = {ENDING: "Saved work, with its table and results", ".toml": "Experiment only"}


def state_for(work: Work, path: Path | None = None, place: Place | None = None) -> State:
    if sheet := work.worksheet:  # a built-in lesson finds its neighbours again; no other has this path
        place = Place(built_in_folder() / f"{Path(sheet.lesson_id).name}.toml", sheet.lesson, sheet.step)
    return State(work.experiment, work.tables, path, place, () if work.origin.can_continue else work.totals)


def state_of(opened: Opened) -> State:
    path = opened.path.absolute()
    place = Place(path, opened.lesson) if opened.lesson else None
    return state_for(opened.work, None if place or is_table(path) else path, place)


def _saved_whole(state: State, work: Work, digest: str | None) -> Saved:
    sheet = whole_worksheet(work)
    steps = {at: visit.work.experiment for at, visit in sheet.visits.items()} if sheet else {}
    return Saved(state.experiment, state.tables, writing_of(work), efforts_of(work), digest, steps)


def _write(path: Path, work: Work, state: State, is_own_file: bool) -> Saved:
    if path.suffix.lower() == ENDING:
        save_work(path, work)
        return _saved_whole(state, work, digest_of(path))
    if not work.origin.can_continue:
        raise work.origin.refusal(f"only a {ENDING} file can hold the work")
    if is_own_file:
        rewrite_experiment(path, work.experiment)
    else:
        write_toml(path, experiment_data(work.plan.experiment if work.plan else work.experiment, path.parent))
    steps = {state.place.index: work.experiment} if state.place else {}
    return Saved(work.experiment, work.tables, digest=digest_of(path), steps=steps)


def _objection(path: Path, work: Work, known: Saved | None) -> str | None:
    """Why the user should be asked before the file is written. `known` is what this window left in it."""
    if known and known.digest and digest_of(path) not in (None, known.digest):
        return "has been changed by another window or program since you opened or saved it"
    loss = Contents.of(path).lost_by(work, counts_notes=not known) if path.suffix.lower() == ENDING else None
    return loss and f"holds {loss}"


class FileCommands(QObject):
    """New, Open, Paste and Save, with the questions that keep work from being lost."""

    told = Signal(str)
    failed = Signal(str)

    def __init__(self, window: QWidget, document: Document, runner: Runner, student: Student) -> None:
        super().__init__(window)
        self.window, self.document, self.runner, self.student = window, document, runner, student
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
            self.reading.submit(partial(open_file, path, frozenset(self.runner.allowed_imports)))

    def _on_read(self, opened: Opened) -> None:
        if not self.may_still_leave():
            self.told.emit("")
            return
        file_dialogs.note_recent(opened.path)
        self.told.emit(f"Opened {opened.path.name}.")
        self.adopt(state_of(opened), opened.work, opened.digest)

    def adopt(self, state: State, work: Work, digest: str | None = None, is_saved: bool = True) -> None:
        saved, sheet = _saved_whole(state, work, digest) if is_saved else Saved(), whole_worksheet(work)
        self.document.open(state, work.notes, saved, sheet)
        if work.plan is not None:
            self.runner.show_saved(work)
            if (
                sheet and sheet.lesson.is_worksheet and not work.is_finished
            ):  # its questions need the whole run
                self.runner.start()

    def open_lesson(self, place: Place | None) -> None:
        """A step of the lesson on screen keeps all that was done in it."""
        finish_typing()
        here = self.document.state.place
        if place and here and place.lesson == here.lesson:
            if place.index != here.index or self._may_reset(here.index):
                self.student.turn_to(Place(here.path, here.lesson, place.index))
        elif place and self.may_leave():
            self.reading.cancel()
            self.document.open(State(taught_experiment(place.lesson, place.index), TableStore(), None, place))

    def _may_reset(self, step: int) -> bool:
        if step not in self.document.unsaved_steps:
            return True
        question = "Start this step again? The settings that you built in it would be lost."
        return ask(self.window, "Unsaved work", question, ("Start again", "Cancel")) != "Cancel"

    def start_new(self) -> None:
        if self.may_leave():
            self.reading.cancel()
            self.document.open(State(new_experiment(), TableStore()))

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
            self.import_table(problem, as_new=False, tables=self.document.state.tables)

    def import_table(self, problem: TableFile, as_new: bool, tables: TableStore | None = None) -> None:
        """Without `tables`, the file is read as it now is."""
        from bvdesk.gui.dialogs.import_dialog import ImportDialog

        tables = tables or TableStore()
        dialog = ImportDialog(Path(problem.path), problem, self.window, tables.read)
        is_accepted, chosen = dialog.exec(), dialog.choices
        dialog.deleteLater()
        if not is_accepted or not isinstance(chosen, TableFile):
            return
        if not as_new:
            self.document.set_problem(chosen, None if tables is self.document.state.tables else tables)
        elif self.may_leave():
            file_dialogs.note_recent(Path(chosen.path))
            self.document.open(State(first_look(chosen), tables))

    def may_leave(self) -> bool:
        finish_typing()
        is_agreed = not self.document.is_worth_saving or self._ask_to_save()
        self._given_up = self._handiwork() if is_agreed else None
        return is_agreed

    def may_still_leave(self) -> bool:
        """For when a file has been read: the window stayed in use meanwhile, so it may hold new work."""
        finish_typing()
        return self._handiwork() == self._given_up or self.may_leave()

    def _handiwork(self) -> object:
        return self.document.experiment, self.document.writing, self.document.hand_built

    def _ask_to_save(self) -> bool:
        document = self.document
        parts = "".join(f"\n  • {part}" for part in unsaved_parts(document))
        question = f"Save your work first? Otherwise you lose:\n{parts}"
        answer = ask(self.window, "Unsaved work", question, ("Save", "Discard", "Cancel"))
        if answer != "Save":
            return answer == "Discard"
        # The user may still choose an experiment file, and then is asked about what that left out.
        return self.save(with_results=document.has_unsaved_results) and (
            not (document.has_unsaved_writing or document.unsaved_steps) or self._ask_to_save()
        )

    def save(self, with_results: bool = False) -> bool:
        document, path, place = self.document, self.document.state.path, self.document.state.place
        # An experiment file has no room for notes, answers, results or a lesson's other steps.
        has_other_steps = place and document.hand_built.keys() - {place.index}
        endings = (ENDING,) if document.writing or with_results or has_other_steps else (ENDING, ".toml")
        return self.save_to(path) if path and path.suffix.lower() in endings else self.save_as()

    def save_as(self) -> bool:
        finish_typing()
        state = self.document.state
        name = (
            state.path.stem if state.path else state.experiment.title or state.experiment.problem.describe()
        )
        is_worksheet = state.place is not None and state.place.lesson.is_worksheet
        if state.place and not state.path:
            name = f"{self.document.record.student} {state.place.lesson.title}"
        kinds = _SAVED_KINDS if self.document.can_run and not is_worksheet else {ENDING: _SAVED_KINDS[ENDING]}
        path = file_dialogs.file_to_save(
            self.window, "Save", name, kinds, state.path.parent if state.path else None
        )
        return path is not None and self.save_to(path)

    def save_to(self, path: Path) -> bool:
        """A run goes on meanwhile."""
        finish_typing()
        document, state, gather = self.document, self.document.state, self.student.gatherer()
        known = document.saved if path.absolute() == document.state.path else None

        def examine() -> tuple[Work, str | None]:
            work = gather()
            return work, _objection(path, work, known)

        if (examined := self.perform(examine)) is None:
            return False
        work, objection = examined
        if objection:
            answers = ("Save as…", "Replace", "Cancel")
            answer = ask(self.window, "Replace the file?", f"{shown_name(path)} {objection}.", answers)
            if answer != "Replace":
                return answer == "Save as…" and self.save_as()
        if (saved := self.perform(partial(_write, path, work, state, known is not None))) is None:
            return False
        document.mark_saved(path.absolute(), saved)
        file_dialogs.note_recent(path)
        left_out = [] if path.suffix.lower() == ENDING else unsaved_parts(document)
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
