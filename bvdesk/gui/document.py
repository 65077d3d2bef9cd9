"""What the window is working on, and its history. Undo is a stack of frozen values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import monotonic

from PySide6.QtCore import QObject, Signal

from bvdesk.engine.experiment import Experiment
from bvdesk.engine.sweep import Position
from bvdesk.engine.totals import LearnerTotals
from bvdesk.errors import InputError
from bvdesk.learning_set import Shape
from bvdesk.lessons.hand_built import is_hand_built
from bvdesk.lessons.lesson import Lesson, Published, Step
from bvdesk.lessons.record import Record
from bvdesk.problems.base import Problem
from bvdesk.problems.table_store import TableStore
from bvdesk.problems.tables import TableFile
from bvdesk.state.editing.defaults import with_problem
from bvdesk.state.editing.dependent_edits import with_dependent_edits
from bvdesk.storage.opening import for_new_table
from bvdesk.storage.overwrite_guard import NOTICEABLE_SECONDS, Effort, Efforts, beyond, efforts_of, merged
from bvdesk.storage.work import Visit, Worksheet, Writing, writing_in

UNDO_STEPS = 200
LESSON_SECONDS = 60.0  # of fitting for each step: less is what leafing through lessons takes
GESTURE_SECONDS = 0.8  # edits of one field this close together, such as a drag, are undone as one


@dataclass(frozen=True)
class Place:
    """A step of a lesson."""

    path: Path
    lesson: Lesson
    index: int = 0

    @property
    def step(self) -> Step:
        return self.lesson.steps[self.index]


@dataclass(frozen=True)
class State:
    """One step of the undo history: an experiment, its tables, and where it came from."""

    experiment: Experiment
    tables: TableStore
    path: Path | None = None  # where Save writes
    place: Place | None = None
    totals: Sequence[LearnerTotals] = ()  # of work that cannot be continued, which no run could bring back


@dataclass(frozen=True)
class Saved:
    """What the work's file holds, or what it was when it was opened."""

    experiment: Experiment | None = None
    tables: TableStore | None = None
    writing: Writing = field(default_factory=dict)
    results: Efforts = field(default_factory=dict)
    digest: str | None = None  # of the file, to tell whether someone else has written to it
    steps: Mapping[int, Experiment] = field(default_factory=dict)  # the settings of a lesson's steps


class Document(QObject):
    """The work in the window: its state, notes and undo history, and what of it is saved."""

    changed = Signal()
    replaced = Signal()  # before `changed`, when other work takes the place of this one
    unsaved_changed = Signal()
    record_changed = Signal()

    def __init__(self, state: State, parent: QObject) -> None:
        super().__init__(parent)
        self.state = state
        self.notes = ""
        self.record = Record()  # of the lesson, if there is one
        self.visits: dict[int, Visit] = {}  # the lesson's steps, each as it was last left
        self.results: Efforts = {}  # behind the estimate on screen
        self.saved = Saved(state.experiment, state.tables)
        self.cursor = Position()  # where the sweep is being looked at
        self._past: list[State] = []
        self._future: list[State] = []
        self._gesture: tuple[object, float] = None, 0.0

    @property
    def experiment(self) -> Experiment:
        return self.state.experiment

    @property
    def shape(self) -> Shape:
        return self.experiment.problem.rough_shape(self.state.tables)

    @property
    def can_run(self) -> bool:
        return self.experiment.problem.origin.can_continue

    @property
    def visit(self) -> Visit | None:
        """The present step as it was last left, if it was."""
        return self.visits.get(self.state.place.index) if self.state.place else None

    @property
    def follows_lesson(self) -> bool:
        return self.state.place is not None and _follows(self.experiment, self.state.place.step.experiment)

    @property
    def writing(self) -> Writing:
        if (place := self.state.place) is None:
            return {0: self.notes} if self.notes else {}
        notes = {at: visit.work.notes for at, visit in self.visits.items()} | {place.index: self.notes}
        return writing_in(place.lesson, self.record, notes)

    @property
    def has_unsaved_writing(self) -> bool:
        return self.writing != self.saved.writing

    @property
    def hand_built(self) -> dict[int, Experiment]:
        """By step: the settings that were built inside the lesson, and not only played with."""
        if (place := self.state.place) is None:
            return {}
        steps = {at: visit.work.experiment for at, visit in self.visits.items()}
        return {
            at: own
            for at, own in (steps | {place.index: self.experiment}).items()
            if is_hand_built(own, place.lesson, at, self.record.seed_name)
        }

    @property
    def unsaved_steps(self) -> list[int]:
        """Those whose hand-built settings no file holds."""
        return sorted(at for at, own in self.hand_built.items() if own != self.saved.steps.get(at))

    @property
    def unsaved_results(self) -> Effort:
        others = (one.work for one in self.visits.values() if self.state.place and one is not self.visit)
        return beyond(merged([*map(efforts_of, others), self.results]), self.saved.results)

    @property
    def has_unsaved_results(self) -> bool:
        """Results that would take a while to get back, or that add to those in the file."""
        unsaved, steps = self.unsaved_results, len(self.visits) + (self.visit is None)
        if self.saved.results and not (self.state.place and self.state.place.lesson.is_worksheet):
            return unsaved.sets > 0
        return unsaved.seconds > (steps * LESSON_SECONDS if self.state.place else NOTICEABLE_SECONDS)

    @property
    def is_edited(self) -> bool:
        return (self.experiment, self.state.tables) != (self.saved.experiment, self.saved.tables)

    @property
    def is_unsaved(self) -> bool:
        return self.is_edited or self.is_worth_saving

    @property
    def is_worth_saving(self) -> bool:
        """Moving a lesson's sliders is not work that anybody wants to be asked about."""
        has_settings = bool(self.unsaved_steps) if self.state.place else self.is_edited
        return has_settings or self.has_unsaved_writing or self.has_unsaved_results

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def open(
        self, state: State, notes: str = "", saved: Saved | None = None, sheet: Worksheet | None = None
    ) -> None:
        """Without `saved`, there is nothing to lose yet."""
        self.record, self.visits = (sheet.record, dict(sheet.visits)) if sheet else (Record(), {})
        self.saved = saved or Saved(state.experiment, state.tables, {0: notes} if notes else {})
        self._replace(state, notes)

    def turn(self, state: State, notes: str) -> None:
        """To a step of the same lesson. The record, the visits and the file stay."""
        self.saved = replace(self.saved, experiment=state.experiment, tables=state.tables)
        self._replace(state, notes)

    def _replace(self, state: State, notes: str) -> None:
        self.state, self.notes, self.results = state, notes, {}
        self._past, self._future, self._gesture = [], [], (None, 0.0)
        self.replaced.emit()
        self._announce()

    def mark_saved(self, path: Path, saved: Saved) -> None:
        self.state, self.saved = replace(self.state, path=path), saved
        self.unsaved_changed.emit()

    def set_results(self, results: Efforts) -> None:
        before, self.results = self.has_unsaved_results, results
        if self.has_unsaved_results != before:
            self.unsaved_changed.emit()

    def set_notes(self, notes: str) -> None:
        self.notes = notes
        self.unsaved_changed.emit()

    def set_record(self, record: Record) -> None:
        self.record = record
        self.record_changed.emit()
        self.unsaved_changed.emit()

    def edit(self, path: Sequence[str | int], value: object) -> None:
        """Raises an `InputError`, and changes nothing, if the value is not allowed."""
        try:
            edited = self.experiment.changed_at(path, value)
        except InputError as error:
            # The edit took away what was being swept, or made one of its values impossible.
            if error.field[:1] != ("sweep",) or path[0] == "sweep":
                raise
            edited = self.experiment.changed(sweep=None).changed_at(path, value)
        self.set_experiment(edited, gesture=tuple(path) if isinstance(value, int | float) else None)

    def set_experiment(
        self, experiment: Experiment, gesture: object = None, tables: TableStore | None = None
    ) -> None:
        if experiment == self.experiment and tables is None:
            return
        taught = self.state.place.step.experiment if self.state.place else None
        experiment = with_dependent_edits(
            self.experiment, experiment, self.cursor, taught, tables or self.state.tables
        )
        last, at = self._gesture
        if gesture is None or gesture != last or monotonic() - at > GESTURE_SECONDS:
            self._past = [*self._past, self.state][-UNDO_STEPS:]
        self._gesture, self._future = (gesture, monotonic()), []
        place = self.state.place
        # A lecture goes on after a question about another learner, and work in a lesson is never left behind.
        if place and not (
            experiment.problem.kind == place.step.experiment.problem.kind or self._has_work_in(place)
        ):
            # The lesson's text would now describe something else.
            title = None if experiment.title == place.lesson.title else experiment.title
            experiment, place = experiment.model_copy(update={"title": title}), None
        self.state = replace(
            self.state, experiment=experiment, tables=tables or self.state.tables, place=place
        )
        self._announce()

    def _has_work_in(self, place: Place) -> bool:
        return place.lesson.is_worksheet or any(
            where != place.index for where in (*self.writing, *self.hand_built)
        )

    def set_problem(self, problem: Problem, tables: TableStore | None = None) -> None:
        self.set_experiment(with_problem(self.experiment, problem, self.state.tables), tables=tables)

    def amend_table(self, changes: Mapping[str, object]) -> None:
        """Changes how the table's file is used. A default size of the learning sets follows."""
        problem, tables = self.experiment.problem, self.state.tables
        if isinstance(problem, TableFile):
            self.set_experiment(
                with_problem(for_new_table(self.experiment, tables), problem.amended(changes), tables)
            )

    def undo(self) -> None:
        self._travel(self._past, self._future)

    def redo(self) -> None:
        self._travel(self._future, self._past)

    def _travel(self, source: list[State], sink: list[State]) -> None:
        if source:
            sink.append(self.state)
            self.state, self._gesture = replace(source.pop(), path=self.state.path), (None, 0.0)
            self._announce()

    def _announce(self) -> None:
        self.changed.emit()
        self.unsaved_changed.emit()

    def published(self) -> Sequence[Published]:
        """A source's figures stand beside ours only for the settings that they were measured on."""
        place, own = self.state.place, self.experiment
        if place is None:
            return ()
        taught = place.step.experiment
        if (own.problem, own.learning_size) != (taught.problem, taught.learning_size):
            return ()
        learners = zip(taught.learner_names(), own.learners, taught.learners, strict=False)
        kept = {name for name, now, then in learners if now == then}
        return [entry for entry in place.step.published if entry.learner in kept]


def _follows(experiment: Experiment, taught: Experiment) -> bool:
    """Whether it has the lesson's problem and, first among its learners, the lesson's."""

    def kinds(one: Experiment) -> list[list[str]]:
        return [[part.kind for part in learner.parts()] for learner in one.learners[: len(taught.learners)]]

    return experiment.problem.kind == taught.problem.kind and kinds(experiment) == kinds(taught)
