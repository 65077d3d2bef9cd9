"""The way through a lesson: turning its steps, answering its questions, and what stays covered until then."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from bvdesk.figures.scene import Focus
from bvdesk.gui.document import Document, Place, State
from bvdesk.gui.runner import Runner
from bvdesk.lessons.questions import OwnResult, Question
from bvdesk.lessons.record import (
    MAX_ANSWER,
    MAX_NAME,
    Answer,
    Capture,
    Results,
    changes_from,
    taught_experiment,
)
from bvdesk.problems.table_store import TableStore
from bvdesk.storage.work import Visit, Work, Worksheet


def _storable(text: str, most: int) -> str:
    return text[:most].encode(errors="replace").decode()  # half an emoji is no text


class Student(QObject):
    """Does to the document what a student does in a lesson. `look` gives the view and focus on screen."""

    changed = Signal()

    def __init__(self, document: Document, runner: Runner, look: Callable[[], tuple[str, Focus]]) -> None:
        super().__init__(document)
        self.document, self._runner, self._look = document, runner, look
        self._nameless: str | None = None  # the origin of a record that a presenter shows without a name
        self.leaning = ""  # the guess that is selected on the cover, but not yet committed to
        document.changed.connect(self.changed)
        document.record_changed.connect(self.changed)
        runner.ended.connect(self._keep_run)

    @property
    def needs_name(self) -> bool:
        place, record = self.document.state.place, self.document.record
        is_begun = record.seed_name or record.answers or record.origin == self._nameless
        return place is not None and place.lesson.personal_seed and not is_begun

    @property
    def open_prediction(self) -> Question | None:
        place = self.document.state.place
        return place.lesson.open_prediction(place.index, self.document.record.answers) if place else None

    @property
    def is_covered(self) -> bool:
        return self.needs_name or self.open_prediction is not None

    @property
    def own_run(self) -> Results | None:
        """Of this step with its own settings, once that has finished."""
        place = self.document.state.place
        return self.document.record.runs.get(place.index) if place else None

    @property
    def changes(self) -> tuple[str, ...]:
        """How the settings differ from the step's."""
        document, place = self.document, self.document.state.place
        if place is None:
            return ()
        taught = taught_experiment(place.lesson, place.index, document.record.seed_name)
        return changes_from(taught, document.experiment)

    @property
    def has_other_settings(self) -> bool:
        """More learning sets alone do not count: they estimate the same numbers."""
        place, changes = self.document.state.place, self.changes
        if place and self.document.experiment.learning_sets > place.step.experiment.learning_sets:
            return len(changes) > 1
        return bool(changes)

    def uncover(self) -> bool:
        """Commits to `leaning`, or else passes over what the cover asks for. False if nothing was covered.

        A worksheet's prediction is marked and final, so with no guess it stays covered.
        """
        place = self.document.state.place
        if self.needs_name:
            self._nameless = self.document.record.origin
            self.changed.emit()
        elif question := self.open_prediction:
            if self.leaning or not (place and place.lesson.is_worksheet):
                self.answer(question, self.leaning)
                self.leaning = ""
        else:
            return False
        return True

    def uncover_all(self) -> None:
        """Passes over even a worksheet's predictions, for a picture of the step."""
        if self.needs_name:
            self.uncover()
        while question := self.open_prediction:
            self.answer(question, "")

    def answer(self, question: Question, text: str) -> None:
        record, runner, seen = self.document.record, self._runner, None
        if question.predict and question.id in record.answers:
            return
        could_be_read_off = question.kind != "text" and not question.predict
        if could_be_read_off and runner.estimate and runner.is_current and (changes := self.changes):
            seen = Results.of(runner.estimate, changes)
        answer = Answer(text=_storable(text, MAX_ANSWER), seen=seen)
        self.document.set_record(record.changed(answers=record.answers | {question.id: answer}))

    def rename(self, name: str) -> None:
        """Once there are answers, the learning sets that they rest on stay."""
        document, place, record = self.document, self.document.state.place, self.document.record
        name = _storable(" ".join(name.split()), MAX_NAME)
        if place is None or name == record.student:
            return
        if not place.lesson.personal_seed or record.answers or record.figures:
            document.set_record(record.changed(student=name))
            return
        self._leave_step()
        document.record = record.changed(student=name, seed_name=name, runs={})
        for at, visit in document.visits.items():
            seed = taught_experiment(place.lesson, at, name).seed
            work = Work(visit.work.experiment.changed(seed=seed), visit.work.tables, notes=visit.work.notes)
            document.visits[at] = replace(visit, work=work)
        self._enter(place)

    def keep_figure(self, figure: Capture) -> None:
        record = self.document.record
        self.document.set_record(record.changed(figures=(*record.figures, figure)))

    def remove_figure(self, figure: Capture) -> None:
        record = self.document.record
        kept = tuple(one for one in record.figures if one is not figure)
        self.document.set_record(record.changed(figures=kept))

    def turn_to(self, place: Place) -> None:
        """Another step of the same lesson, as it was left; or this one, with its own settings again."""
        document, here = self.document, self.document.state.place
        assert here is not None
        if place.index != here.index:
            self._leave_step()
            self._enter(place)
            return
        document.visits.pop(place.index, None)
        if not place.lesson.is_worksheet:  # the next room may guess too
            asked = {question.id for question in place.step.questions}
            kept = {name: answer for name, answer in document.record.answers.items() if name not in asked}
            document.record = document.record.changed(answers=kept)
        self._enter(place, document.notes)

    def _leave_step(self) -> None:
        document, runner, state = self.document, self._runner, self.document.state
        assert state.place is not None
        work = Work(state.experiment, state.tables, notes=document.notes)
        if runner.was_started and runner.plan is not None:  # otherwise there are no results to look for
            gathered = runner.gatherer()()
            work = gathered
        document.visits[state.place.index] = Visit(work, *self._look())

    def _enter(self, place: Place, notes: str = "") -> None:
        document, state = self.document, self.document.state
        if visit := document.visits.get(place.index):
            work = visit.work
        else:
            experiment = taught_experiment(place.lesson, place.index, document.record.seed_name)
            work = Work(experiment, TableStore() if state.tables.held else state.tables, notes=notes)
        document.turn(State(work.experiment, work.tables, state.path, place), work.notes)
        if work.plan is not None:
            self._runner.show_saved(work)
            if not work.is_finished:
                self._runner.start()

    def _keep_run(self) -> None:
        runner, place, record = self._runner, self.document.state.place, self.document.record
        estimate = runner.estimate if runner.is_current and runner.step_sets is None else None
        if place is None or place.index in record.runs or estimate is None or estimate.share_done < 1:
            return
        # A handout does not say which of its keys are read from the run.
        keys = (one.answer for one in place.step.questions if one.kind != "text")
        if any(key is None or isinstance(key, OwnResult) for key in keys) and not self.changes:
            self.document.set_record(record.changed(runs=record.runs | {place.index: Results.of(estimate)}))

    def worksheet(self) -> Worksheet | None:
        """Its present step has no results; `gatherer` adds them."""
        document, state = self.document, self.document.state
        if (place := state.place) is None:
            return None
        here = Visit(Work(state.experiment, state.tables, notes=document.notes), *self._look())
        visits = document.visits | {place.index: here}
        return Worksheet(place.lesson, place.path.stem, place.index, document.record, visits)

    def gatherer(self) -> Callable[[], Work]:
        """A function, for any thread, that gives the document as it now is, with all its steps."""
        gather, sheet = self._runner.gatherer(), self.worksheet()

        def whole() -> Work:
            work = gather()
            return replace(work, worksheet=sheet)

        return whole
