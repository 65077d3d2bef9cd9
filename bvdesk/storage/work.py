"""A piece of work: an experiment with its tables, results and notes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bvdesk.engine.diagnosed import Diagnosis, diagnosis_key
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import Plan
from bvdesk.engine.run import Run
from bvdesk.engine.totals import LearnerTotals, ResultCache, StoredTotals
from bvdesk.errors import InputError
from bvdesk.figures.scene import Focus
from bvdesk.lessons.lesson import Lesson
from bvdesk.lessons.record import Record
from bvdesk.problems.base import Origin
from bvdesk.problems.table_store import TableStore
from bvdesk.studies.full_size import why_not_diagnosable
from bvdesk.studies.study import Study

Writing = Mapping[object, object]  # all that a person has typed or captured, which no run can bring back


@dataclass(frozen=True)
class Work:
    """All that it takes to show an experiment's results, and to go on with them."""

    experiment: Experiment
    tables: TableStore
    plan: Plan | None = None  # absent, like the totals, if nothing was run yet
    totals: Sequence[LearnerTotals] = ()
    notes: str = ""
    build: str | None = None  # the `build_digest` of whatever saved it
    diagnosis: Diagnosis | None = None
    worksheet: "Worksheet | None" = None  # if it is a step of a lesson
    further: Sequence[StoredTotals] = ()  # of the other runs of its study
    view: str | None = None  # as the window last showed it
    focus: Focus | None = None

    @property
    def origin(self) -> Origin:
        return self.experiment.origin

    @property
    def is_finished(self) -> bool:
        sets = self.experiment.learning_sets
        if self.diagnosis and self.diagnosis.share_done < 1:
            return False
        return bool(self.totals) and all(one.is_precise or one.sets >= sets for one in self.totals)

    def continued(self, plan: Plan, totals: Sequence[LearnerTotals]) -> "Work":
        """With these results in place of its own. The notes stay, as does a diagnosis that applies."""
        applies = self.diagnosis is not None and self.diagnosis.key == diagnosis_key(plan)
        # A step's settings are compared with the lesson's, so their defaults are not written out.
        chosen = self.experiment.model_copy(update={"learning_sets": plan.experiment.learning_sets})
        return Work(
            chosen if self.worksheet else plan.experiment,
            plan.tables,
            plan,
            totals,
            self.notes,
            diagnosis=self.diagnosis if applies else None,
            worksheet=self.worksheet,
            further=self.further,
            view=self.view,
            focus=self.focus,
        )

    def cache(self) -> ResultCache:
        """Of all its results."""
        cache = ResultCache()
        cache.keep(list(self.totals))
        cache.keep_stored(self.further)
        return cache

    def study(self, plan: Plan, diagnoses: bool = False) -> Study:
        """Goes on from its results to those of a plan. A diagnosis that it holds is kept up to date."""
        cache = self.cache()
        run = Run(plan, cache) if plan.has_inputs else Run.ended(plan, self.totals)
        diagnoses |= self.diagnosis is not None and why_not_diagnosable(plan) is None
        return Study(run, cache, diagnoses, self.diagnosis)

    def continued_by(self, study: Study, diagnosis: Diagnosis | None) -> "Work":
        """With all that a study has done so far."""
        work, further = self.continued(study.plan, study.run.totals_so_far()), study.further_totals()
        return replace(work, further=further or self.further, diagnosis=diagnosis or work.diagnosis)

    def estimate(self) -> Estimate:
        if self.plan is None:
            raise InputError("This file holds an experiment but no results. Run it first.")
        return replace(
            Estimate.of(self.plan, [one.snapshots() for one in self.totals]), diagnosis=self.diagnosis
        )


@dataclass(frozen=True)
class Visit:
    """A step of a lesson, as it was left."""

    work: Work
    view: str
    focus: Focus


@dataclass(frozen=True)
class Worksheet:
    """A lesson, and all that someone has done in it."""

    lesson: Lesson
    lesson_id: str  # its file's name, without the ending
    step: int  # the one on screen
    record: Record
    visits: Mapping[int, Visit]

    @property
    def writing(self) -> Writing:
        return writing_in(self.lesson, self.record, {at: one.work.notes for at, one in self.visits.items()})


def writing_in(lesson: Lesson, record: Record, notes: Mapping[int, str]) -> Writing:
    """A guess that a lecture asked for in passing does not count."""
    answers = record.answers.items() if lesson.is_worksheet else ()
    parts = [
        *notes.items(),
        *(((name,), answer.text) for name, answer in answers),
        ("figures", record.figures),
    ]
    return {
        place: content
        for place, content in [*parts, ("name", record.student), ("number", record.student_number)]
        if content
    }


def whole_worksheet(work: Work) -> Worksheet | None:
    """The work's worksheet, with the work itself, which may have gone further, at its step."""
    if (sheet := work.worksheet) is None:
        return None
    visit = replace(sheet.visits[sheet.step], work=replace(work, worksheet=None))
    return replace(sheet, visits={**sheet.visits, sheet.step: visit})


def writing_of(work: Work) -> Writing:
    sheet = whole_worksheet(work)
    return sheet.writing if sheet else {0: work.notes} if work.notes else {}
