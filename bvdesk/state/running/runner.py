"""The one current run: when it starts, what state it is in, and its latest estimate."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from bvdesk.engine.estimate import Estimate
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import Plan
from bvdesk.errors import InputError
from bvdesk.state.document import Document
from bvdesk.state.running.results import (
    CachedResults,
    FixedResults,
    FrozenWork,
    Results,
    RunRequest,
    RunSteps,
)
from bvdesk.state.scheduling import Notifier, Scheduler
from bvdesk.storage.opening import allow_imports_from
from bvdesk.storage.work import Work, Worksheet
from bvdesk.studies.full_size import why_not_diagnosable

DRAG_SECONDS = 0.09  # during a drag, how long a run may take to show something before it is replaced


class RunState(Enum):
    """How far the document's settings have been run."""

    IDLE = auto()  # they have no estimate, and none is on its way
    RUNNING = auto()
    PAUSED = auto()  # short of all the learning sets: after Stop, in step mode, or as the work was saved
    DONE = auto()
    FAILED = auto()  # `Runner.error` says why


class Cause(Enum):
    """Why a run may be due."""

    EDIT = auto()  # the settings may have changed
    NEED = auto()  # something needs results for these settings, though stopped ones will do
    COMMAND = auto()  # the user asks for a run, or has opened work that needs one


@dataclass
class _Attempt:
    """The latest run, and what has come of it."""

    request: RunRequest
    plan: Plan | None = None
    is_fitting: bool = True  # and not only collecting what was done
    has_estimate: bool = False
    is_superseded: bool = False  # by an edit, whose own run waits for this one to show something


def _collecting(results: Results, request: RunRequest, plan: Plan) -> RunSteps:
    yield plan
    return results.estimate_so_far(request, plan)


class Runner:
    """Starts, stops and replaces the document's run, and publishes its estimates."""

    def __init__(self, document: Document, scheduler: Scheduler, is_automatic: bool) -> None:
        self.changed = Notifier()  # the state, or the progress
        self.planned = Notifier()
        self.estimated = Notifier()
        self.failed = Notifier()
        self.ended = Notifier()  # in whatever way
        self.is_automatic = is_automatic  # whether every edit starts a run
        self.step_sets: int | None = None  # the sets so far, in step mode
        self.wants_diagnosis = False  # of settings that would not get one anyway
        self.allowed_imports: frozenset[str] = frozenset()
        self.estimate: Estimate | None = None  # it stays through an edit, until another replaces it
        self.error: InputError | None = None
        self._document, self._scheduler = document, scheduler
        self._cached = CachedResults(scheduler.executor)
        self._results: Results = self._cached
        self._attempt: _Attempt | None = None
        self._estimated_for: RunRequest | None = None
        self._job = scheduler.job(self._on_progress, self._on_end, self._on_refusal)
        self._ahead = scheduler.job(*[lambda _result: None] * 3)  # the run itself will say what is wrong
        self._grace = scheduler.timer(self._replace_if_superseded)

    @property
    def state(self) -> RunState:
        if self.is_running:
            return RunState.RUNNING
        if self.error is not None:
            return RunState.FAILED
        if (estimate := self.current_estimate) is None:
            return RunState.IDLE
        return RunState.DONE if estimate.is_whole and self.step_sets is None else RunState.PAUSED

    @property
    def is_running(self) -> bool:
        return self._job.busy or self._is_superseded

    @property
    def is_current(self) -> bool:
        """Whether the estimate belongs to the document as it now is."""
        return self._estimated_for is not None and self._is_for_document(self._estimated_for)

    @property
    def current_estimate(self) -> Estimate | None:
        return self.estimate if self.is_current else None

    @property
    def awaits_estimate(self) -> bool:
        return self._is_superseded or (self._attempt is not None and not self._attempt.has_estimate)

    @property
    def plan(self) -> Plan | None:
        """Of the document as it now is, once a run has made it."""
        return self._attempt.plan if self._attempt and self._is_up_to_date else None

    @property
    def diagnoses(self) -> bool:
        """Whether the present settings get a diagnosis, as far as is known yet."""
        return self._request().diagnoses(self.plan) if self.plan else self.wants_diagnosis

    @property
    def diagnosis_refusal(self) -> InputError | None:
        return why_not_diagnosable(self.plan) if self.plan and self.wants_diagnosis else None

    @property
    def _is_superseded(self) -> bool:
        return self._attempt is not None and self._attempt.is_superseded

    @property
    def _is_up_to_date(self) -> bool:
        """Whether the latest run is for the document, and for step mode and a diagnosis, as they now are."""
        attempt = self._attempt
        if attempt is None or attempt.is_superseded:
            return False
        modes = attempt.request.sets, attempt.request.wants_diagnosis
        return modes == (self.step_sets, self.wants_diagnosis) and self._is_for_document(attempt.request)

    @property
    def _needs_no_fit(self) -> bool:
        """Whether the document differs from the estimate's only in how the results are read."""
        made_for, experiment = self._estimated_for, self._document.experiment
        labels = {"decomposition": experiment.decomposition, "title": experiment.title}
        if made_for is None or made_for.tables is not self._document.tables:
            return False
        return made_for.experiment.model_copy(update=labels) == experiment

    def _is_for_document(self, request: RunRequest) -> bool:
        return (request.experiment, request.tables) == (self._document.experiment, self._document.tables)

    def run_if_due(self, cause: Cause) -> None:
        """The one place that decides to start a run."""
        if cause is not Cause.COMMAND and self._is_up_to_date:
            return
        if self._document.is_on_slide or (
            cause is Cause.EDIT and not (self.is_automatic or self._needs_no_fit)
        ):
            self._abandon()
        elif cause is Cause.EDIT and self._attempt and self.awaits_estimate and self._grace.is_active:
            # Restarting on every move of a slider would never get as far as an estimate.
            self._attempt.is_superseded = True
            self.changed.notify()
        else:
            request = self._request()
            self._grace.start(DRAG_SECONDS)
            self._begin(_Attempt(request), self._results.run(request))

    def open(self, work: Work, must_finish: bool) -> None:
        """For work that the document has just loaded. Results that it brings are shown as they are."""
        self._results = self._cached if work.origin.can_continue else FixedResults(work)
        if work.origin.can_continue:
            self._cached.take_over(work)
        is_undiagnosed = work.plan and work.diagnosis is None and self._request().diagnoses(work.plan)
        needs_run = is_undiagnosed if work.is_finished else must_finish
        if work.plan and not needs_run:
            self._collect(_Attempt(self._request(), is_fitting=False), work.plan)
        else:
            self.run_if_due(Cause.COMMAND)

    def stop(self) -> None:
        """Keeps what was done, so that starting again goes on from there."""
        if (attempt := self._attempt) is None or not self.is_running:
            return
        if attempt.plan is None or attempt.is_superseded:
            self._abandon()
            self.ended.notify()
        elif attempt.is_fitting:
            self._collect(replace(attempt, is_fitting=False), attempt.plan)

    def prepare(self, experiment: Experiment, wants_diagnosis: bool) -> None:
        """Runs what will be asked for next into the cache, until any other run starts."""
        if not self.is_running:
            request = RunRequest(
                experiment, self._document.tables, None, self.allowed_imports, wants_diagnosis
            )
            request.may_go_on.set()
            self._ahead.start(self._cached.run(request))

    @property
    def is_preparing(self) -> bool:
        return self._ahead.busy

    def go_on(self) -> None:
        """Ends the run's pause after its first estimate: that is on screen, or no longer wanted."""
        if self._attempt is not None:
            self._attempt.request.may_go_on.set()

    def close(self) -> None:
        """Drops the cached results at once, since a stray frame may keep a closed window alive."""
        self._abandon()
        self._results = self._cached = CachedResults(self._scheduler.executor)

    def allow_imports(self, experiment: Experiment, file: Path | None) -> None:
        """Once the user trusts the packages that it names. They may lie beside its file."""
        if names := experiment.foreign_imports():
            allow_imports_from(file.parent if file else Path.cwd())
            self.allowed_imports |= set(names)

    def frozen_work(self, worksheet: Worksheet | None = None) -> FrozenWork:
        work, estimate = self._document.work_without_results(), self.current_estimate
        diagnosis = estimate.diagnosis if estimate else None
        work = replace(work, plan=self.plan, diagnosis=diagnosis, worksheet=worksheet)
        return FrozenWork(work, self._results, self._request())

    def _request(self) -> RunRequest:
        document = self._document
        return RunRequest(
            document.experiment, document.tables, self.step_sets, self.allowed_imports, self.wants_diagnosis
        )

    def _collect(self, attempt: _Attempt, plan: Plan) -> None:
        self._begin(replace(attempt, plan=plan), _collecting(self._results, attempt.request, plan))

    def _begin(self, attempt: _Attempt, steps: RunSteps) -> None:
        self.go_on()
        self._ahead.cancel()
        self._attempt, self.error = attempt, None
        self._job.start(steps)
        self.changed.notify()

    def _abandon(self, error: InputError | None = None) -> None:
        self.go_on()
        self._job.cancel()
        self._ahead.cancel()
        self._attempt, self.error = None, error
        self.changed.notify()

    def _replace_if_superseded(self) -> None:
        if self._is_superseded:
            self.run_if_due(Cause.NEED)

    def _on_progress(self, progress: Plan | Estimate) -> None:
        assert self._attempt is not None  # an abandoned job says nothing more
        if isinstance(progress, Plan):
            self._attempt.plan = progress
            self.planned.notify()
            self.changed.notify()
        else:
            self._attempt.has_estimate, self._estimated_for = True, self._attempt.request
            self.estimate = progress
            self.estimated.notify()
            self.changed.notify()
            self._replace_if_superseded()

    def _on_end(self, estimate: Estimate) -> None:
        if any(rows[0].sets for rows in estimate.by_learner):
            self._on_progress(estimate)
        elif self._is_superseded:
            self.run_if_due(Cause.NEED)
        else:
            self._abandon()
        if not self.is_running:
            self.ended.notify()

    def _on_refusal(self, error: InputError) -> None:
        if self._is_superseded:
            self.run_if_due(Cause.NEED)
        else:
            self._abandon(error)
            self.failed.notify()
            self.ended.notify()
