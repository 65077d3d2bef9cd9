"""The work on screen: its settings with their undo history, its notes, and its place in a lesson."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from bvdesk.engine.experiment import Experiment
from bvdesk.engine.sweep import Position
from bvdesk.errors import InputError
from bvdesk.learners.base import Learner
from bvdesk.learning_set import Shape
from bvdesk.lessons.lesson import Published
from bvdesk.lessons.record import Record
from bvdesk.problems.base import Problem
from bvdesk.problems.table_store import TableStore
from bvdesk.problems.tables import TableFile
from bvdesk.state.editing.defaults import with_problem
from bvdesk.state.editing.dependent_edits import with_dependent_edits
from bvdesk.state.place import Place, is_hand_built
from bvdesk.state.scheduling import Notifier
from bvdesk.storage.opening import for_new_table
from bvdesk.storage.overwrite_guard import Efforts, efforts_of
from bvdesk.storage.work import Visit, Work, Writing, whole_worksheet, writing_in, writing_of

UNDO_STEPS = 200
GESTURE_SECONDS = 0.8  # edits of one field this close together, such as a drag, are undone as one


@dataclass(frozen=True)
class _Revision:
    """One step of the undo history."""

    experiment: Experiment
    tables: TableStore
    place: Place | None = None


@dataclass(frozen=True)
class Saved:
    """What the work's file holds, or what the work was when it was opened."""

    experiment: Experiment | None = None
    tables: TableStore | None = None
    writing: Writing = field(default_factory=dict)
    efforts: Efforts = field(default_factory=dict)
    digest: str | None = None  # of the file, to tell whether someone else has written to it
    steps: Mapping[int, Experiment] = field(default_factory=dict)  # the settings of a lesson's steps

    @classmethod
    def of(cls, work: Work, digest: str | None = None) -> "Saved":
        sheet = whole_worksheet(work)
        steps = {at: visit.work.experiment for at, visit in sheet.visits.items()} if sheet else {}
        return cls(work.experiment, work.tables, writing_of(work), efforts_of(work), digest, steps)


class Document:
    """All that a person has put into the work. Undo is a stack of frozen values."""

    def __init__(self, experiment: Experiment, tables: TableStore, now: Callable[[], float]) -> None:
        self.changed = Notifier()  # the experiment, its tables or the place
        self.record_changed = Notifier()
        self.unsaved_changed = Notifier()  # anything that a file would hold, or the file
        self.path: Path | None = None  # where Save writes
        self.saved = Saved(experiment, tables)
        self.notes = ""
        self.record = Record()  # of the lesson, if there is one
        self.visits: dict[int, Visit] = {}  # the lesson's steps, each as it was last left
        self.efforts: Efforts = {}  # behind the estimate on screen
        self.cursor = Position()  # a parameter that stops being swept keeps its value there
        self._now = now
        self._present = _Revision(experiment, tables)
        self._past: list[_Revision] = []
        self._future: list[_Revision] = []
        self._gesture: tuple[object, float] = None, 0.0

    @property
    def experiment(self) -> Experiment:
        return self._present.experiment

    @property
    def tables(self) -> TableStore:
        return self._present.tables

    @property
    def place(self) -> Place | None:
        return self._present.place

    @property
    def shape(self) -> Shape:
        return self.experiment.problem.rough_shape(self.tables)

    @property
    def is_on_slide(self) -> bool:
        return self.place is not None and self.place.step.is_slide

    @property
    def can_run(self) -> bool:
        return self.experiment.origin.can_continue and not self.is_on_slide

    @property
    def is_at_full_size(self) -> bool:
        return self.experiment.problem.is_at_full_size and self.can_run

    @property
    def visit(self) -> Visit | None:
        """The present step as it was last left, if it was."""
        return self.visits.get(self.place.index) if self.place else None

    @property
    def follows_lesson(self) -> bool:
        return self.place is not None and self.place.is_followed_by(self.experiment)

    @property
    def published(self) -> Sequence[Published]:
        return self.place.published_for(self.experiment) if self.place else ()

    @property
    def writing(self) -> Writing:
        if (place := self.place) is None:
            return {0: self.notes} if self.notes else {}
        notes = {at: visit.work.notes for at, visit in self.visits.items()} | {place.index: self.notes}
        return writing_in(place.lesson, self.record, notes)

    @property
    def hand_built(self) -> dict[int, Experiment]:
        """By step: the settings that were built inside the lesson, and not only played with."""
        if (place := self.place) is None:
            return {}
        steps = {at: visit.work.experiment for at, visit in self.visits.items()}
        return {
            at: own
            for at, own in (steps | {place.index: self.experiment}).items()
            if is_hand_built(own, place.lesson, at, self.record.seed_name)
        }

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def work_without_results(self) -> Work:
        return Work(self.experiment, self.tables, notes=self.notes)

    def load(self, work: Work, place: Place | None, path: Path | None, saved: Saved) -> None:
        """Takes other work. The `Desk` calls `announce` once the rest of the state has followed."""
        sheet = whole_worksheet(work)
        self.record, self.visits = (sheet.record, dict(sheet.visits)) if sheet else (Record(), {})
        self.path, self.saved = path, saved
        self._start_history(work, place)

    def load_step(self, work: Work, place: Place) -> None:
        """As `load`, for a step of the same lesson. The record, the visits and the file stay."""
        self.saved = replace(self.saved, experiment=work.experiment, tables=work.tables)
        self._start_history(work, place)

    def _start_history(self, work: Work, place: Place | None) -> None:
        self._present = _Revision(work.experiment, work.tables, place)
        self.notes, self.efforts, self.cursor = work.notes, {}, Position()
        self._past, self._future, self._gesture = [], [], (None, 0.0)

    def announce(self) -> None:
        self.changed.notify()
        self.unsaved_changed.notify()

    def mark_saved(self, path: Path, saved: Saved) -> None:
        self.path, self.saved = path, saved
        self.unsaved_changed.notify()

    def set_notes(self, notes: str) -> None:
        self.notes = notes
        self.unsaved_changed.notify()

    def set_record(self, record: Record) -> None:
        self.record = record
        self.record_changed.notify()
        self.unsaved_changed.notify()

    def edit(self, path: Sequence[str | int], value: object) -> None:
        """Raises an `InputError`, and changes nothing, if the value is not allowed."""
        current = self.experiment
        if len(path) == 2 and path[0] == "problem":  # settings that it leaves with no effect go back to usual
            problem = current.problem
            for key in problem.model_copy(update={str(path[1]): value}).idle_keys:
                if key not in problem.idle_keys:
                    current = current.changed_at(("problem", key), type(problem).model_fields[key].default)
        try:
            edited = current.changed_at(path, value)
        except InputError as error:
            # The edit took away what was being swept, or made one of its values impossible.
            if error.field[:1] != ("sweep",) or path[0] == "sweep":
                raise
            edited = current.changed(sweep=None).changed_at(path, value)
        self._revise(edited, gesture=tuple(path) if isinstance(value, int | float) else None)

    def add_learner(self, learner: Learner) -> None:
        self.edit(("learners",), (*self.experiment.learners, learner))

    def set_problem(self, problem: Problem, tables: TableStore | None = None) -> None:
        self._revise(with_problem(self.experiment, problem, self.tables), tables=tables)

    def amend_table(self, changes: Mapping[str, object]) -> None:
        """Changes how the table's file is used. A default size of the learning sets follows."""
        problem, tables = self.experiment.problem, self.tables
        if isinstance(problem, TableFile):
            self._revise(
                with_problem(for_new_table(self.experiment, tables), problem.amended(changes), tables)
            )

    def reread_table(self) -> None:
        """Takes the table's file as it now is. Undo brings the old table back, with its results."""
        self._revise(for_new_table(self.experiment, self.tables), tables=TableStore())

    def _revise(
        self, experiment: Experiment, gesture: object = None, tables: TableStore | None = None
    ) -> None:
        if experiment == self.experiment and tables is None:
            return
        place, tables = self.place, tables or self.tables
        taught = place.step.experiment if place else None
        experiment = with_dependent_edits(self.experiment, experiment, self.cursor, taught, tables)
        last, at = self._gesture
        if gesture is None or gesture != last or self._now() - at > GESTURE_SECONDS:
            self._past = [*self._past, self._present][-UNDO_STEPS:]
        self._gesture, self._future = (gesture, self._now()), []
        # A lecture goes on after a question about another learner, and work in a lesson is never left behind.
        if place and not (
            experiment.problem.kind == place.step.experiment_or_idle.problem.kind or self._has_work_in(place)
        ):
            # The lesson's text would now describe something else.
            title = None if experiment.title == place.lesson.title else experiment.title
            experiment, place = experiment.model_copy(update={"title": title}), None
        self._present = _Revision(experiment, tables, place)
        self.announce()

    def _has_work_in(self, place: Place) -> bool:
        return place.lesson.is_worksheet or any(
            where != place.index for where in (*self.writing, *self.hand_built)
        )

    def undo(self) -> None:
        self._travel(self._past, self._future)

    def redo(self) -> None:
        self._travel(self._future, self._past)

    def _travel(self, source: list[_Revision], sink: list[_Revision]) -> None:
        if source:
            sink.append(self._present)
            self._present, self._gesture = source.pop(), (None, 0.0)
            self.announce()
