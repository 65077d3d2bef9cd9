"""Runs the document's experiment on the thread pool. It owns the one current run."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Event, Lock

from cachetools import LRUCache
from PySide6.QtCore import QObject, QTimer, Signal

from bvdesk.engine.diagnosed import Diagnosis, diagnosis_key
from bvdesk.engine.driver import estimates
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import Plan, make_plan
from bvdesk.engine.run import Run
from bvdesk.engine.totals import LearnerTotals, ResultCache
from bvdesk.engine.workers.machine import usable_cores
from bvdesk.errors import InputError
from bvdesk.gui.common.background import LatestJob, PoolExecutor
from bvdesk.gui.document import Document
from bvdesk.problems.table_store import TableStore
from bvdesk.storage.overwrite_guard import efforts_behind
from bvdesk.storage.work import Work

FIRST_ESTIMATE_SECONDS = 0.012  # long enough for a cheap learner's curves to be smooth
DRAWING_SECONDS = 0.25  # the longest that a run leaves the GIL to the drawing of its first estimate
DRAG_MILLISECONDS = 90  # during a drag, how long a run may take to show something before it is replaced


@dataclass(frozen=True)
class _Request:
    experiment: Experiment
    tables: TableStore
    sets: int | None  # in step mode
    allowed_imports: frozenset[str]
    totals: Sequence[LearnerTotals]
    may_go_on: Event = field(default_factory=Event)


class _CachedRuns:
    """The cache of results. Runs take turns, so each finds what the one it replaced had done."""

    def __init__(self) -> None:
        self.cache = ResultCache()
        self._turn = Lock()
        self._current: Run | None = None

    def run(self, request: _Request, report: Callable[[object], None]) -> Estimate:
        is_view_only = not request.experiment.problem.origin.can_continue
        request.tables.look_for_changes()
        plan = make_plan(request.experiment, request.tables, request.allowed_imports, viewing=is_view_only)
        report(plan)
        if is_view_only:
            return Run.ended(plan, request.totals).estimate()
        with self._turn:
            run = Run(plan, self.cache, request.sets)
            self._current = run
            try:
                cores = usable_cores()
                stream = estimates(run, cores, PoolExecutor(cores), first_after=FIRST_ESTIMATE_SECONDS)
                with closing(stream):
                    for estimate in stream:
                        _ = [row.terms for row in estimate.rows]  # here, or three threads would wait for them
                        if not run.is_finished:
                            report(estimate)
                            request.may_go_on.wait(DRAWING_SECONDS)
                            request.may_go_on.set()
            finally:
                self.cache.keep(run.totals)
                self._current = None
        return estimate

    def gather(self, work: Work, allowed_imports: frozenset[str]) -> Work:
        """The work with all the results that its settings have. A run goes on undisturbed."""
        problem, current = work.experiment.problem, self._current
        if problem.table_path and not problem.known_table(work.tables):
            return work
        try:
            plan = work.plan or make_plan(work.experiment, work.tables, allowed_imports, viewing=True)
        except InputError:  # settings that cannot run have no results
            return work
        if not work.origin.can_continue:
            return replace(work, plan=plan)
        running = ResultCache()
        running.keep(current.totals_so_far() if current else [])
        totals = []
        for planned in plan.learners:
            goal = planned.rounds_for(plan.experiment.learning_sets)
            found = filter(None, (cache.furthest(planned, goal) for cache in (running, self.cache)))
            totals.append(max(found, key=lambda one: one.rounds, default=None) or LearnerTotals(planned))
        has_results = any(one.rounds for one in totals)
        return replace(work, plan=plan, totals=totals) if has_results else replace(work, plan=None)

    def collect(self, plan: Plan, sets: int | None) -> Estimate:
        """What has been done, without doing more."""
        with self._turn:
            return Run(plan, self.cache, sets).estimate()


class Runner(QObject):
    """Starts, stops and replaces the window's run, and publishes its estimates."""

    estimated = Signal()
    refused = Signal(object)  # an InputError
    state_changed = Signal()
    ended = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.document = document
        self.estimate: Estimate | None = None
        self.plan: Plan | None = None  # of the latest run, once it is known
        self.allowed_imports: set[str] = set()
        self.step_sets: int | None = None  # the sets so far, in step mode
        self.awaits_estimate = False
        self._runs = _CachedRuns()
        self._diagnoses: LRUCache[str, Diagnosis] = LRUCache(20)
        self._request: _Request | None = None
        self._estimated_for: _Request | None = None
        self._is_deferred = False
        self._is_collecting = False
        self._job = LatestJob(self)
        self._job.reported.connect(self._on_report)
        self._job.finished.connect(self._on_ending)
        self._job.refused.connect(self._on_refusal)
        self._grace = QTimer(self, singleShot=True, interval=DRAG_MILLISECONDS)
        self._grace.timeout.connect(self._start_deferred)

    @property
    def is_running(self) -> bool:
        return self._job.busy or self._is_deferred

    @property
    def is_current(self) -> bool:
        """Whether the estimate belongs to the document as it now is."""
        return self._is_for_document(self._estimated_for)

    @property
    def was_started(self) -> bool:
        """Whether the latest run is for the document as it now is, and in step mode only if that is on."""
        request = self._request
        is_for_mode = request is not None and request.sets == self.step_sets
        return is_for_mode and self._is_for_document(request) and not self._is_deferred

    @property
    def only_reads_differently(self) -> bool:
        """Whether the document differs from the estimate's in nothing that takes a fit."""
        made_for, experiment = self._estimated_for, self.document.experiment
        labels = {"decomposition": experiment.decomposition, "title": experiment.title}
        if made_for is None or made_for.tables is not self.document.state.tables:
            return False
        return made_for.experiment.model_copy(update=labels) == experiment

    def _is_for_document(self, request: _Request | None) -> bool:
        state = self.document.state
        return request is not None and (request.experiment, request.tables) == (
            state.experiment,
            state.tables,
        )

    def start(self) -> None:
        self._submit(lambda request: partial(self._runs.run, request))
        self._grace.start()

    def start_soon(self) -> None:
        """Restarting on every move of a slider would never get as far as an estimate."""
        if self.awaits_estimate and self._grace.isActive():
            self._is_deferred = True
            self.state_changed.emit()
        else:
            self.start()

    def show_saved(self, work: Work) -> None:
        plan = work.plan
        assert plan is not None
        self._runs.cache.keep(list(work.totals))
        if work.diagnosis:
            self._diagnoses[diagnosis_key(plan)] = work.diagnosis
        if not work.origin.can_continue:
            self.start()
            return
        self._submit(lambda _request: lambda _report: self._runs.collect(plan, None))
        self.plan, self._is_collecting = plan, True

    def stop(self) -> None:
        """Keeps what was done, so that starting again goes on from there."""
        if not self.is_running:
            return
        if self.plan is None or self._request is None or self._is_deferred:
            self.abandon()
            self.ended.emit()
        elif not self._is_collecting:
            self._is_collecting = True
            self.go_on()
            self._job.submit(partial(self._runs.collect, self.plan, self._request.sets))

    def go_on(self) -> None:
        """Ends the run's pause after its first estimate: that is on screen, or no longer wanted."""
        if self._request is not None:
            self._request.may_go_on.set()

    def abandon(self) -> None:
        self.go_on()
        self._job.cancel()
        self._request = self.plan = None
        self._is_deferred = self.awaits_estimate = False
        self.state_changed.emit()

    def close(self) -> None:
        """Drops the cached results at once, since a stray frame may keep a closed window alive."""
        self.abandon()
        self._runs = _CachedRuns()

    def gatherer(self) -> Callable[[], Work]:
        """A function, for any thread, that gives the document as it now is, with its results."""
        state, plan = self.document.state, self.plan if self.was_started else None
        work = Work(
            state.experiment,
            state.tables,
            plan,
            state.totals,
            notes=self.document.notes,
            diagnosis=self._diagnosis_of(plan),
        )
        return partial(self._runs.gather, work, frozenset(self.allowed_imports))

    def _submit(self, job_for: Callable[[_Request], Callable[[Callable[[object], None]], object]]) -> None:
        self.go_on()
        state = self.document.state
        self._request = _Request(
            state.experiment, state.tables, self.step_sets, frozenset(self.allowed_imports), state.totals
        )
        self.plan, self.awaits_estimate = None, True
        self._is_deferred = self._is_collecting = False
        self._job.submit_reporting(job_for(self._request))
        self.state_changed.emit()

    def _start_deferred(self) -> None:
        if self._is_deferred:
            self.start()

    def _on_report(self, report: Plan | Estimate) -> None:
        if isinstance(report, Plan):
            self.plan = report
            self.state_changed.emit()
        else:
            self._publish(report)

    def _on_ending(self, estimate: Estimate) -> None:
        if any(rows[0].sets for rows in estimate.by_learner):
            self._publish(estimate)
        else:
            self.abandon()
        if not self.is_running:
            self.ended.emit()

    def add_diagnosis(self, diagnosis: Diagnosis) -> None:
        """It goes with every estimate of the settings that it is for."""
        self._diagnoses[diagnosis.key] = diagnosis
        if self.estimate is not None and self.is_current:
            self._show(self.estimate)
            self.state_changed.emit()

    def _diagnosis_of(self, plan: Plan | None) -> Diagnosis | None:
        return self._diagnoses.get(diagnosis_key(plan)) if plan and self._diagnoses else None

    def _show(self, estimate: Estimate) -> None:
        diagnosis = self._diagnosis_of(estimate.plan)
        self.estimate = (
            estimate if diagnosis is estimate.diagnosis else replace(estimate, diagnosis=diagnosis)
        )
        self.document.set_results(efforts_behind(self.estimate))
        self.estimated.emit()

    def _publish(self, estimate: Estimate) -> None:
        self._estimated_for, self.awaits_estimate = self._request, False
        self._show(estimate)
        self.state_changed.emit()
        self._start_deferred()

    def _on_refusal(self, error: InputError) -> None:
        if self._is_deferred:
            self.start()
            return
        self.abandon()
        self.refused.emit(error)
        self.ended.emit()
