"""One piece of work with all its state, and the commands that concern more than one part of that."""

from dataclasses import dataclass, replace
from pathlib import Path

from bvdesk.engine.estimate import Estimate
from bvdesk.engine.experiment import Experiment
from bvdesk.figures.scene import Focus
from bvdesk.figures.views.catalogue import DIAGNOSIS_VIEW, FIRST_VIEW
from bvdesk.lessons.record import taught_experiment
from bvdesk.problems.table_source import TableSource
from bvdesk.problems.table_store import TableStore
from bvdesk.state.document import Document, Saved
from bvdesk.state.editing.dependent_edits import first_cursor
from bvdesk.state.losses import Losses
from bvdesk.state.place import Place
from bvdesk.state.running.results import FrozenWork
from bvdesk.state.running.runner import Cause, Runner, RunState
from bvdesk.state.scheduling import Notifier, Scheduler
from bvdesk.state.stepping import Stepping
from bvdesk.state.student import Student
from bvdesk.state.viewpoint import Viewpoint
from bvdesk.storage.lesson_files import built_in_folder
from bvdesk.storage.opening import Opened, is_table
from bvdesk.storage.overwrite_guard import efforts_behind
from bvdesk.storage.work import Work


@dataclass(frozen=True)
class Bookmark:
    """All that a desk shows at one moment."""

    work: Work
    place: Place | None
    pinned: Estimate | None
    allowed_imports: frozenset[str]
    wants_diagnosis: bool


class Desk:
    """The owner of the window's state. Desks share nothing, so a window may have several.

    Its parts listen to each other before any widget can, so a widget finds the state already consistent.
    """

    def __init__(self, experiment: Experiment, scheduler: Scheduler, is_automatic: bool = True) -> None:
        """It is idle until work is opened, the experiment is edited, or a run is asked for."""
        self.replaced = Notifier()  # by other work or another step; the document's `changed` follows
        self.document = Document(experiment, TableStore(), scheduler.now)
        self.losses = Losses(self.document)
        self.runner = Runner(self.document, scheduler, is_automatic)
        self._sweep = experiment.sweep  # that the focus refers to
        self.document.changed.connect(self._follow_edit)
        self.runner.estimated.connect(self._note_efforts)
        self.viewpoint = Viewpoint(self.runner, scheduler)
        self.stepping = Stepping(self.document, self.runner, self.viewpoint, scheduler)
        self.student = Student(self.document, self.runner, self.viewpoint)
        self.viewpoint.changed.connect(self._note_cursor)
        self.document.record_changed.connect(self._note_cursor)

    @property
    def can_stop(self) -> bool:
        """The run of a single step is too short to stop."""
        return self.runner.is_running and self.runner.step_sets is None

    @property
    def is_playing(self) -> bool:
        return self.can_stop or self.stepping.is_playing

    @property
    def opens_on_diagnosis(self) -> bool:
        place, experiment = self.document.place, self.document.experiment
        if place:
            return place.needs_diagnosis
        return self.runner.wants_diagnosis or (self.document.is_at_full_size and not experiment.sweep)

    @property
    def shows_result(self) -> bool:
        """Whether there is one to pin, capture or export."""
        is_hidden = self.viewpoint.is_dimmed or self.student.is_covered or self.document.is_on_slide
        return self.runner.estimate is not None and not is_hidden

    @property
    def has_model(self) -> bool:
        """Whether a table has its answer, so that new rows can be predicted."""
        estimate = self.runner.current_estimate
        is_chosen = estimate and estimate.is_whole and estimate.diagnosis and estimate.diagnosis.chosen
        return (
            bool(is_chosen and estimate and isinstance(estimate.plan.sources[0], TableSource))
            and self.shows_result
        )

    def frozen_work(self) -> FrozenWork:
        """With all the steps of its lesson, for a file."""
        frozen, viewpoint = self.runner.frozen_work(self.student.worksheet()), self.viewpoint
        return replace(frozen, work=replace(frozen.work, view=viewpoint.wanted_view, focus=viewpoint.focus))

    def bookmark(self) -> Bookmark:
        viewpoint, runner = self.viewpoint, self.runner
        work = self.frozen_work().with_results() if runner.plan else self.frozen_work().work
        return Bookmark(
            work, self.document.place, viewpoint.pinned, runner.allowed_imports, runner.wants_diagnosis
        )

    def open_bookmark(self, mark: Bookmark) -> None:
        """Takes up a copy of what a desk was showing. Only what is added to it counts as unsaved."""
        self.runner.allowed_imports |= mark.allowed_imports
        self._open(mark.work, replace(Saved.of(mark.work), efforts={}), mark.place)
        self.viewpoint.pinned = mark.pinned
        if mark.wants_diagnosis != self.runner.wants_diagnosis:
            self.set_diagnosing(mark.wants_diagnosis)

    def open_experiment(self, experiment: Experiment, tables: TableStore | None = None) -> None:
        work = Work(experiment, tables or TableStore())
        self._open(work, Saved.of(work))

    def open_lesson(self, place: Place) -> None:
        work = Work(taught_experiment(place.lesson, place.index), TableStore())
        self._open(work, Saved.of(work), place)

    def open_file(self, opened: Opened, trusts_imports: bool = False) -> None:
        path = opened.path.absolute()
        place = Place(path, opened.lesson) if opened.lesson else None
        own_file = None if place or is_table(path) else path
        if trusts_imports:
            self.runner.allow_imports(opened.work.experiment, own_file)
        self._open(opened.work, Saved.of(opened.work, opened.digest), place, own_file)

    def open_recovered(self, work: Work) -> None:
        """No file of the user's holds any of it."""
        self._open(work, Saved())

    def turn_to(self, step: int) -> None:
        """Another step of the same lesson, as it was left; or this one, with its own settings again."""
        here = self.document.place
        assert here is not None
        if step == here.index:
            self.student.forget_step()
            # A new `Place`, so that its page starts afresh too.
            self._enter(replace(here), self.document.notes)
        else:
            self.student.leave_step()
            self._enter(replace(here, index=step))

    def rename_student(self, name: str) -> None:
        if (place := self.document.place) and self.student.rename(name):
            self._enter(place)

    def run(self) -> None:
        """To all the learning sets, from wherever an earlier run got to."""
        self.stepping.leave()
        self.runner.run_if_due(Cause.COMMAND)

    def stop(self) -> None:
        self.stepping.play(False)
        if self.runner.step_sets is None:
            self.runner.stop()

    def play_or_pause(self) -> None:
        """The transport's main button. It goes on in whatever way is left: at the end, with more sets."""
        if self.is_playing:
            self.stop()
        elif self.runner.step_sets is not None and not self.stepping.is_at_end:
            self.stepping.play(True)
        elif self.runner.state is RunState.DONE or self.runner.step_sets is not None:
            self.double_sets()
        else:
            self.run()

    def double_sets(self) -> None:
        self.stepping.leave()
        most = Experiment.parameters()["learning_sets"].high or 0
        self.document.edit(("learning_sets",), int(min(2 * self.document.experiment.learning_sets, most)))
        self.runner.run_if_due(Cause.NEED if self.runner.is_running else Cause.COMMAND)

    def set_automatic(self, is_on: bool) -> None:
        self.runner.is_automatic = is_on
        if is_on:
            self.runner.run_if_due(Cause.NEED)

    def trust_imports(self) -> None:
        self.runner.allow_imports(self.document.experiment, self.document.path)
        self.runner.run_if_due(Cause.COMMAND)

    def set_diagnosing(self, is_on: bool) -> None:
        """While it is on, a diagnosis follows each run."""
        self.stepping.leave()
        self.runner.wants_diagnosis = is_on
        self.runner.run_if_due(Cause.COMMAND)
        if is_on:
            self.viewpoint.show_view(DIAGNOSIS_VIEW)

    def close(self) -> None:
        self.stepping.leave()
        self.runner.close()

    def _open(self, work: Work, saved: Saved, place: Place | None = None, path: Path | None = None) -> None:
        # A built-in lesson finds its neighbours again; no other has this path.
        if (sheet := work.worksheet) and place is None:
            place = Place(built_in_folder() / f"{Path(sheet.lesson_id).name}.toml", sheet.lesson, sheet.step)
        self.document.load(work, place, path, saved)
        # A worksheet's questions need the whole run.
        self._begin(work, must_finish=sheet is not None and sheet.lesson.is_worksheet)

    def _enter(self, place: Place, notes: str = "") -> None:
        work = self.student.work_at(place, notes)
        self.document.load_step(work, place)
        self._begin(work, must_finish=True)

    def _begin(self, work: Work, must_finish: bool) -> None:
        place = self.document.place
        self.stepping.leave()
        is_diagnosed = work.diagnosis is not None and not self.document.is_at_full_size
        self.runner.wants_diagnosis = is_diagnosed or bool(place and place.needs_diagnosis)
        if visit := self.document.visit:
            self.viewpoint.prepare(visit.view, visit.focus)
        elif place:
            self.viewpoint.prepare(place.step.view, place.step.revealed_focus)
        else:
            usual = DIAGNOSIS_VIEW if self.opens_on_diagnosis else FIRST_VIEW
            self.viewpoint.prepare(work.view or usual, work.focus or Focus())
        self._sweep = work.experiment.sweep
        self.runner.open(work, must_finish)
        self.replaced.notify()
        self.document.announce()

    def _follow_edit(self) -> None:
        document, viewpoint = self.document, self.viewpoint
        if document.experiment.sweep != self._sweep:
            self._sweep, document.cursor = document.experiment.sweep, first_cursor(document.experiment)
            viewpoint.focus = viewpoint.focus.at(document.cursor)
        viewpoint.dim_unless_replaced()
        self.runner.run_if_due(Cause.EDIT)

    def _note_cursor(self) -> None:
        scene = self.viewpoint.scene
        # The cursor of a covered plot would give its least error away.
        if scene and scene.estimate.sweep == self._sweep and not self.student.is_covered:
            self.document.cursor = scene.position

    def _note_efforts(self) -> None:
        assert self.runner.estimate is not None
        had_results, self.document.efforts = self.losses.has_results, efforts_behind(self.runner.estimate)
        if self.losses.has_results != had_results:
            self.document.unsaved_changed.notify()
