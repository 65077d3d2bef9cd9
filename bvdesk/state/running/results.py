"""Where a run's results come from and are kept. Any thread may call what is here."""

from collections.abc import Callable, Generator
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, field, replace
from threading import Event, Lock
from time import perf_counter
from typing import Protocol

from bvdesk.engine.diagnosed import Diagnosis
from bvdesk.engine.driver import estimates
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import Plan, make_plan
from bvdesk.engine.run import Run
from bvdesk.engine.totals import ResultCache
from bvdesk.engine.workers.machine import usable_cores
from bvdesk.errors import InputError
from bvdesk.problems.table_store import TableStore
from bvdesk.storage.work import Work
from bvdesk.studies.full_size import why_not_diagnosable
from bvdesk.studies.study import Study

FIRST_ESTIMATE_SECONDS = 0.012  # long enough for a cheap learner's curves to be smooth
DRAWING_SECONDS = 0.25  # the longest that a run leaves the GIL to the drawing of its first estimate

RunSteps = Generator[Plan | Estimate, None, Estimate]  # the plan, partial estimates, and the last estimate


@dataclass(frozen=True)
class RunRequest:
    """All that a run needs to know of the work."""

    experiment: Experiment
    tables: TableStore
    sets: int | None  # in step mode
    allowed_imports: frozenset[str]
    wants_diagnosis: bool  # a table at its full size gets one anyway
    may_go_on: Event = field(default_factory=Event)  # after its first estimate

    def diagnoses(self, plan: Plan) -> bool:
        is_due = self.sets is None and (self.wants_diagnosis or plan.is_at_full_size)
        return is_due and why_not_diagnosable(plan) is None


class Results(Protocol):
    """The results of one kind of work. Whoever holds this need not ask where the work came from."""

    def run(self, request: RunRequest) -> RunSteps: ...

    def estimate_so_far(self, request: RunRequest, plan: Plan) -> Estimate:
        """What has been done, without doing more."""

    def added_to(self, work: Work, request: RunRequest, plan: Plan) -> Work:
        """The work with what has been done, if anything. A run goes on undisturbed."""


class FixedResults:
    """Those of work that cannot be continued. No run could bring them back, so they are never dropped."""

    def __init__(self, work: Work) -> None:
        self._totals, self._diagnosis = work.totals, work.diagnosis

    def run(self, request: RunRequest) -> RunSteps:
        """Fits nothing, but reads the totals anew, as another decomposition needs."""
        plan = make_plan(request.experiment, request.tables, request.allowed_imports, viewing=True)
        yield plan
        return self.estimate_so_far(request, plan)

    def estimate_so_far(self, request: RunRequest, plan: Plan) -> Estimate:
        return replace(Run.ended(plan, self._totals).estimate(), diagnosis=self._diagnosis)

    def added_to(self, work: Work, request: RunRequest, plan: Plan) -> Work:
        return replace(work, plan=plan, totals=self._totals, diagnosis=self._diagnosis)


class CachedResults:
    """Those of experiments. Runs take turns, so each finds what the one that it replaced had done."""

    def __init__(self, executor: Callable[[int], Executor]) -> None:
        self.cache = ResultCache()
        self._executor = executor
        self._turn = Lock()
        self._current: Study | None = None
        self._opened: Diagnosis | None = None

    def take_over(self, work: Work) -> None:
        self.cache.keep(work.totals)
        self.cache.keep_stored(work.further)
        self._opened = work.diagnosis

    def _study(self, request: RunRequest, plan: Plan, cache: ResultCache) -> Study:
        return Study(Run(plan, cache, request.sets), cache, request.diagnoses(plan), self._opened)

    def run(self, request: RunRequest) -> RunSteps:
        asked_at = perf_counter()
        request.tables.look_for_changes()
        plan = make_plan(request.experiment, request.tables, request.allowed_imports)
        yield plan
        with self._turn:
            self._current = study = self._study(request, plan, self.cache)
            try:
                cores, waited = usable_cores(), perf_counter() - asked_at
                stream = estimates(
                    study, cores, self._executor(cores), first_after=FIRST_ESTIMATE_SECONDS, waited=waited
                )
                with closing(stream):
                    for estimate in stream:
                        _ = [row.terms for row in estimate.rows]  # here, or three threads would wait for them
                        if not study.is_finished:
                            yield estimate
                            request.may_go_on.wait(DRAWING_SECONDS)
                            request.may_go_on.set()
            finally:
                self.cache.keep(study.all_totals)
                self._current = None
        return estimate

    def estimate_so_far(self, request: RunRequest, plan: Plan) -> Estimate:
        with self._turn:
            return self._study(request, plan, self.cache).estimate()

    def added_to(self, work: Work, request: RunRequest, plan: Plan) -> Work:
        current = self._current
        cache = self.cache.including(current.totals_so_far() if current else [])
        study = self._study(replace(request, sets=None), plan, cache)
        if not any(one.rounds for one in study.all_totals):
            return work
        return replace(work, plan=study.plan, totals=study.run.totals, further=study.further_totals())


@dataclass(frozen=True)
class FrozenWork:
    """The work as it was at one moment. Its results are slow to copy, and so are added on request."""

    work: Work
    results: Results
    request: RunRequest

    def with_results(self) -> Work:
        """With all the results that its settings have, whichever run made them."""
        work, problem = replace(self.work, plan=None), self.work.experiment.problem
        allowed = self.request.allowed_imports
        if problem.table_path and not problem.known_table(work.tables):
            return work
        try:
            plan = self.work.plan or make_plan(work.experiment, work.tables, allowed, viewing=True)
            return self.results.added_to(work, self.request, plan)
        except InputError:  # settings that cannot run have no results
            return work
