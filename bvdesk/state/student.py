"""The way through a lesson: turning its steps, answering its questions, and what stays covered until then."""

from dataclasses import replace

from bvdesk.lessons.marking import mark
from bvdesk.lessons.questions import OwnResult, Question
from bvdesk.lessons.reasons import guess_in_words, key_in_words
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
from bvdesk.state.document import Document
from bvdesk.state.place import Place
from bvdesk.state.running.runner import Runner, RunState
from bvdesk.state.scheduling import Notifier
from bvdesk.state.viewpoint import Viewpoint
from bvdesk.storage.work import Visit, Work, Worksheet


def _storable(text: str, most: int) -> str:
    return text[:most].encode(errors="replace").decode()  # half an emoji is no text


class Student:
    """Does to the document what a student, or a presenter, does in a lesson."""

    def __init__(self, document: Document, runner: Runner, viewpoint: Viewpoint) -> None:
        self.changed = Notifier()
        self.document, self._runner, self._viewpoint = document, runner, viewpoint
        self.leaning = ""  # the guess that is selected on the cover, but not yet committed to
        self.asked: object = None  # differs whenever the cover asks for something else
        self._nameless: str | None = None  # the origin of a record that a presenter shows without a name
        document.changed.connect(self._announce)
        document.record_changed.connect(self._announce)
        runner.ended.connect(self._keep_run)

    def _announce(self) -> None:
        place, record = self.document.place, self.document.record
        asked = record.origin, place and place.index, self.needs_name, self.open_prediction
        if asked != self.asked:
            self.asked, self.leaning = asked, ""
        self.changed.notify()

    @property
    def needs_name(self) -> bool:
        place, record = self.document.place, self.document.record
        is_begun = record.seed_name or record.answers or record.origin == self._nameless
        return place is not None and place.lesson.personal_seed and not is_begun

    @property
    def open_prediction(self) -> Question | None:
        place = self.document.place
        return place.lesson.open_prediction(place.index, self.document.record.answers) if place else None

    @property
    def is_covered(self) -> bool:
        return self.needs_name or self.open_prediction is not None

    @property
    def guesses(self) -> list[tuple[Question, str]]:
        """The step's predictions that have an outcome to tell, each with the guess. None while it is
        covered.
        """
        place, record = self.document.place, self.document.record
        asked = place.step.questions if place and not self.is_covered else ()
        made = ((one, record.answer_to(one.id)) for one in asked if one.predict)
        return [(one, guess) for one, guess in made if guess or one.is_marked or one.why or one.whys]

    def outcome_of(self, question: Question) -> list[str]:
        """As Markdown: a prediction, the guess and, unless that is the key, the key."""
        text, run = self.document.record.answer_to(question.id), self.own_run
        key = key_in_words(question, run, self.has_other_settings) if question.is_marked else ""
        is_said = question.choices and mark(question, Answer(text=text), run).verdict == "right"
        parts = " ".join(question.text.split()), guess_in_words(question, text, run), key * (not is_said)
        return list(filter(None, parts))

    @property
    def own_run(self) -> Results | None:
        """Of this step with its own settings, once that has finished."""
        place = self.document.place
        return self.document.record.runs.get(place.index) if place else None

    @property
    def changes(self) -> tuple[str, ...]:
        """How the settings differ from the step's."""
        document, place = self.document, self.document.place
        if place is None:
            return ()
        taught = taught_experiment(place.lesson, place.index, document.record.seed_name)
        return changes_from(taught, document.experiment)

    @property
    def has_other_settings(self) -> bool:
        """More learning sets alone do not count: they estimate the same numbers."""
        place, changes = self.document.place, self.changes
        if place and self.document.experiment.learning_sets > place.step.experiment_or_idle.learning_sets:
            return len(changes) > 1
        return bool(changes)

    def uncover(self) -> bool:
        """Commits to `leaning`, or else passes over what the cover asks for. False if nothing was covered.

        A worksheet's prediction is marked and final, so with no guess it stays covered.
        """
        place = self.document.place
        if self.needs_name:
            self._nameless = self.document.record.origin
            self._announce()
        elif question := self.open_prediction:
            if self.leaning or not (place and place.lesson.is_worksheet):
                self.answer(question, self.leaning)
        else:
            return False
        return True

    def uncover_all(self) -> None:
        """Passes over even a worksheet's predictions, for a picture of the step."""
        if self.needs_name:
            self.uncover()
        while question := self.open_prediction:
            self.answer(question, "")

    def take_back(self) -> bool:
        """Covers the step again. False if it has no prediction, or a worksheet's, which is final."""
        place, record = self.document.place, self.document.record
        asked = {one.id for one in place.step.questions} if place and not place.lesson.is_worksheet else set()
        if asked:
            kept = {name: answer for name, answer in record.answers.items() if name not in asked}
            self.document.set_record(record.changed(answers=kept))
        return bool(asked)

    def answer(self, question: Question, text: str) -> None:
        record, estimate, seen = self.document.record, self._runner.current_estimate, None
        if question.predict and question.id in record.answers:
            return
        could_be_read_off = question.kind != "text" and not question.predict
        if could_be_read_off and estimate and (changes := self.changes):
            seen = Results.of(estimate, changes)
        answer = Answer(text=_storable(text, MAX_ANSWER), seen=seen)
        self.document.set_record(record.changed(answers=record.answers | {question.id: answer}))

    def rename(self, name: str) -> bool:
        """Returns whether the steps got new learning sets. Once there are answers, the old ones stay."""
        document, place, record = self.document, self.document.place, self.document.record
        name = _storable(" ".join(name.split()), MAX_NAME)
        if place is None or name == record.student:
            return False
        if not place.lesson.personal_seed or record.answers or record.figures:
            document.set_record(record.changed(student=name))
            return False
        self.leave_step()
        document.record = record.changed(student=name, seed_name=name, runs={})
        for at, visit in document.visits.items():
            seed = taught_experiment(place.lesson, at, name).seed
            work = Work(visit.work.experiment.changed(seed=seed), visit.work.tables, notes=visit.work.notes)
            document.visits[at] = replace(visit, work=work)
        return True

    def set_number(self, number: str) -> None:
        number = _storable(" ".join(number.split()), MAX_NAME)
        if number != self.document.record.student_number:
            self.document.set_record(self.document.record.changed(student_number=number))

    def keep_figure(self, figure: Capture) -> None:
        record = self.document.record
        self.document.set_record(record.changed(figures=(*record.figures, figure)))

    def remove_figure(self, figure: Capture) -> None:
        record = self.document.record
        kept = tuple(one for one in record.figures if one is not figure)
        self.document.set_record(record.changed(figures=kept))

    def leave_step(self) -> None:
        """Keeps the step as it is, for when the student comes back."""
        document, runner = self.document, self._runner
        assert document.place is not None
        # With no plan there are no results to look for.
        work = runner.frozen_work().with_results() if runner.plan else document.work_without_results()
        document.visits[document.place.index] = self._visit(work)

    def forget_step(self) -> None:
        document, place = self.document, self.document.place
        assert place is not None
        document.visits.pop(place.index, None)
        if not place.lesson.is_worksheet:  # the next room may guess too
            asked = {question.id for question in place.step.questions}
            kept = {name: answer for name, answer in document.record.answers.items() if name not in asked}
            document.record = document.record.changed(answers=kept)

    def work_at(self, place: Place, notes: str) -> Work:
        """The step as it was left, or else as the lesson has it, with these notes."""
        document = self.document
        if visit := document.visits.get(place.index):
            return visit.work
        experiment = taught_experiment(place.lesson, place.index, document.record.seed_name)
        return Work(experiment, TableStore() if document.tables.held else document.tables, notes=notes)

    def worksheet(self) -> Worksheet | None:
        """Its present step has no results: a file keeps those with the work that holds the worksheet."""
        document = self.document
        if (place := document.place) is None:
            return None
        visits = document.visits | {place.index: self._visit(document.work_without_results())}
        return Worksheet(place.lesson, place.path.stem, place.index, document.record, visits)

    def _visit(self, work: Work) -> Visit:
        return Visit(work, self._viewpoint.wanted_view, self._viewpoint.focus)

    def _keep_run(self) -> None:
        place, record, estimate = self.document.place, self.document.record, self._runner.estimate
        if not (place and estimate) or place.index in record.runs or self._runner.state is not RunState.DONE:
            return
        # A handout does not say which of its keys are read from the run.
        keys = (one.answer for one in place.step.questions if one.kind != "text")
        if any(key is None or isinstance(key, OwnResult) for key in keys) and not self.changes:
            self.document.set_record(record.changed(runs=record.runs | {place.index: Results.of(estimate)}))
