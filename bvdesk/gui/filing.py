"""Opening and saving. Files are read and written off the GUI thread."""

from collections.abc import Callable
from functools import partial
from hashlib import sha256
from pathlib import Path

from PySide6.QtCore import QEventLoop, QObject, Signal, SignalInstance
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from bvdesk.engine.experiment import Experiment
from bvdesk.engine.experiment_file import experiment_data, write_toml
from bvdesk.errors import InputError
from bvdesk.export.opening import Opened, first_look, is_table, open_file, titled
from bvdesk.export.saved_work import ENDING, Work, save_work
from bvdesk.files import write_bytes
from bvdesk.gui import choosing_files, storage
from bvdesk.gui.background import LatestJob
from bvdesk.gui.document import Document, Place, State
from bvdesk.gui.runner import Runner
from bvdesk.gui.templates import with_problem
from bvdesk.gui.widgets import ask
from bvdesk.problems.table_store import TableStore
from bvdesk.problems.tables import TableFile
from bvdesk.tables.reading import TABLE_ENDINGS

_SAVED_KINDS = {ENDING: "Saved work, with its table and results", ".toml": "Experiment only"}


def state_of(opened: Opened) -> State:
    place = Place(opened.path.absolute(), opened.lesson) if opened.lesson else None
    is_own = place is None and not is_table(opened.path)
    return State(
        opened.work.experiment, opened.work.tables, opened.path.absolute() if is_own else None, place
    )


def _write(path: Path, work: Work) -> None:
    if path.suffix.lower() == ENDING:
        save_work(path, work)
    else:
        write_toml(path, experiment_data(work.plan.experiment if work.plan else work.experiment, path.parent))


class Filing(QObject):
    told = Signal(str)
    failed = Signal(str)

    def __init__(self, window: QWidget, document: Document, runner: Runner) -> None:
        super().__init__(window)
        self.window, self.document, self.runner = window, document, runner
        self.reading = LatestJob(self)
        self.reading.finished.connect(self._on_read)
        self.reading.refused.connect(lambda error: self.failed.emit(str(error)))

    def choose_and_open(self) -> None:
        kinds = {"Work, experiments and tables": (ENDING, ".toml", *TABLE_ENDINGS)}
        if path := choosing_files.file_to_open(self.window, "Open", kinds):
            self.open(path)

    def open(self, path: Path) -> None:
        if is_table(path):
            self.import_table(TableFile(path=str(path.absolute())), as_new=True)
        elif self.may_leave():
            self.told.emit(f"Opening {path.name}…")
            self.reading.submit(partial(open_file, path, frozenset(self.runner.allowed_imports)))

    def _on_read(self, opened: Opened) -> None:
        choosing_files.note_recent(opened.path)
        self.told.emit(f"Opened {opened.path.name}.")
        self.adopt(state_of(opened), opened.work)

    def adopt(self, state: State, work: Work, is_saved: bool = True) -> None:
        self.document.open(state, work.notes, is_saved)
        if work.plan is not None:
            self.runner.show_saved(work)

    def open_lesson(self, place: Place | None) -> None:
        if place is not None and self.may_leave():
            self.reading.cancel()
            tables = self.document.state.tables if self.document.state.place else TableStore()
            self.document.open(State(titled(place.lesson, place.index), tables, None, place))

    def start_new(self) -> None:
        if self.may_leave():
            self.reading.cancel()
            experiment = Experiment.parse({"problem": {"kind": "sine"}, "learners": [{"kind": "polynomial"}]})
            self.document.open(State(experiment, TableStore()))

    def choose_table(self, as_new: bool) -> None:
        if path := choosing_files.file_to_open(self.window, "Open a table", {"Tables": tuple(TABLE_ENDINGS)}):
            self.import_table(TableFile(path=str(path)), as_new)

    def paste_table(self) -> None:
        """A pasted table becomes a file, so that it is read, saved and recovered like any other."""
        content = QGuiApplication.clipboard().text().encode(errors="replace")
        if len(content.strip().splitlines()) < 2:
            self.failed.emit(
                "The clipboard holds no table. Copy the cells, with their header, and paste again."
            )
            return
        path = storage.folder("pasted") / f"pasted-{sha256(content).hexdigest()[:8]}.txt"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_bytes(path, content)
        except (OSError, InputError) as error:
            self.failed.emit(f"The pasted table cannot be kept. {error}")
        else:
            self.import_table(TableFile(path=str(path)), as_new=True)

    def revise_table(self) -> None:
        problem = self.document.experiment.problem
        if isinstance(problem, TableFile):
            self.import_table(problem, as_new=False)

    def import_table(self, problem: TableFile, as_new: bool) -> None:
        from bvdesk.gui.import_dialog import ImportDialog

        tables = TableStore() if as_new else self.document.state.tables
        dialog = ImportDialog(Path(problem.path), problem, self.window, tables.read)
        is_accepted, chosen = dialog.exec(), dialog.choices
        dialog.deleteLater()
        if not is_accepted or not isinstance(chosen, TableFile):
            return
        if not as_new:
            self.document.set_experiment(with_problem(self.document.experiment, chosen))
        elif self.may_leave():
            choosing_files.note_recent(Path(chosen.path))
            self.document.open(State(first_look(chosen), tables))

    def may_leave(self) -> bool:
        if not self.document.is_worth_saving:
            return True
        answer = ask(self.window, "Unsaved work", "Save your changes first?", ("Save", "Discard", "Cancel"))
        return answer == "Discard" or (answer == "Save" and self.save())

    def save(self) -> bool:
        path = self.document.state.path
        # An experiment file has no room for notes.
        is_fit = path is not None and (
            path.suffix.lower() == ENDING or (path.suffix.lower() == ".toml" and not self.document.notes)
        )
        return self.save_to(path) if path and is_fit else self.save_as()

    def save_as(self) -> bool:
        state = self.document.state
        name = (
            state.path.stem if state.path else state.experiment.title or state.experiment.problem.describe()
        )
        path = choosing_files.file_to_save(self.window, "Save", name, _SAVED_KINDS)
        return path is not None and self.save_to(path)

    def save_to(self, path: Path) -> bool:
        """A run pauses for it, so that the sums that are saved stand still."""
        was_running = self.runner.is_running
        self.runner.stop()
        if self.runner.is_running:
            _wait_for(self.runner.ended)
        work = self.runner.work()
        is_written = self.write(partial(_write, path, work), f"Saved {path.name}.")
        if is_written:
            self.document.mark_saved(
                path, work.experiment, work.notes if path.suffix.lower() == ENDING else ""
            )
            choosing_files.note_recent(path)
        if was_running:
            self.runner.start()
        return is_written

    def write(self, action: Callable[[], object], done: str) -> bool:
        """Waits for the writing, while the window goes on painting."""
        job, errors = LatestJob(self), list[InputError]()
        job.refused.connect(errors.append)
        self.told.emit("Writing…")
        job.submit(action)
        _wait_for(job.finished, job.refused)
        job.deleteLater()
        self.told.emit("" if errors else done)
        if errors:
            self.failed.emit(str(errors[0]))
        return not errors


def _wait_for(*signals: SignalInstance) -> None:
    loop = QEventLoop()
    for signal in signals:
        signal.connect(loop.quit)
    loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    for signal in signals:
        signal.disconnect(loop.quit)
