"""Where a run's results come from and are kept. Any thread may call what is here."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, field, replace
from threading import Event, Lock
from typing import Protocol

from bvdesk.engine.driver import estimates
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import Plan, make_plan
from bvdesk.engine.run import Run
from bvdesk.engine.totals import LearnerTotals, ResultCache
from bvdesk.engine.workers.machine import usable_cores
from bvdesk.errors import InputError
from bvdesk.problems.table_store import TableStore
from bvdesk.storage.work import Work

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
    may_go_on: Event = field(default_factory=Event)  # after its first estimate


class Results(Protocol):
    """The results of one kind of work. Whoever holds this need not ask where the work came from."""

    def run(self, request: RunRequest) -> RunSteps: ...

    def estimate_so_far(self, plan: Plan, sets: int | None) -> Estimate:
        """What has been done, without doing more."""

    def totals_so_far(self, plan: Plan) -> Sequence[LearnerTotals]:
        """Empty if nothing has been done. A run goes on undisturbed."""


class FixedResults:
    """Those of work that cannot be continued. No run could bring them back, so they are never dropped."""

    def __init__(self, totals: Sequence[LearnerTotals]) -> None:
        self._totals = totals

    def run(self, request: RunRequest) -> RunSteps:
        """Fits nothing, but reads the totals anew, as another decomposition needs."""
        plan = make_plan(request.experiment, request.tables, request.allowed_imports, viewing=True)
        yield plan
        return self.estimate_so_far(plan, None)

    def estimate_so_far(self, plan: Plan, sets: int | None) -> Estimate:
        return Run.ended(plan, self._totals).estimate()

    def totals_so_far(self, plan: Plan) -> Sequence[LearnerTotals]:
        return self._totals


class CachedResults:
    """Those of experiments. Runs take turns, so each finds what the one that it replaced had done."""

    def __init__(self, executor: Callable[[int], Executor]) -> None:
        self.cache = ResultCache()
        self._executor = executor
        self._turn = Lock()
        self._current: Run | None = None

    def run(self, request: RunRequest) -> RunSteps:
        request.tables.look_for_changes()
        plan = make_plan(request.experiment, request.tables, request.allowed_imports)
        yield plan
        with self._turn:
            self._current = run = Run(plan, self.cache, request.sets)
            try:
                cores = usable_cores()
                stream = estimates(run, cores, self._executor(cores), first_after=FIRST_ESTIMATE_SECONDS)
                with closing(stream):
                    for estimate in stream:
                        _ = [row.terms for row in estimate.rows]  # here, or three threads would wait for them
                        if not run.is_finished:
                            yield estimate
                            request.may_go_on.wait(DRAWING_SECONDS)
                            request.may_go_on.set()
            finally:
                self.cache.keep(run.totals)
                self._current = None
        return estimate

    def estimate_so_far(self, plan: Plan, sets: int | None) -> Estimate:
        with self._turn:
            return Run(plan, self.cache, sets).estimate()

    def totals_so_far(self, plan: Plan) -> Sequence[LearnerTotals]:
        current, running, totals = self._current, ResultCache(), []
        running.keep(current.totals_so_far() if current else [])
        for planned in plan.learners:
            goal = planned.rounds_for(plan.experiment.learning_sets)
            found = filter(None, (cache.furthest(planned, goal) for cache in (running, self.cache)))
            totals.append(max(found, key=lambda one: one.rounds, default=None) or LearnerTotals(planned))
        return totals if any(one.rounds for one in totals) else ()


@dataclass(frozen=True)
class FrozenWork:
    """The work as it was at one moment. Its results are slow to copy, and so are added on request."""

    work: Work
    results: Results
    allowed_imports: frozenset[str]

    def with_results(self) -> Work:
        """With all the results that its settings have, whichever run made them."""
        work, problem = self.work, self.work.experiment.problem
        if problem.table_path and not problem.known_table(work.tables):
            return work
        try:
            plan = work.plan or make_plan(work.experiment, work.tables, self.allowed_imports, viewing=True)
        except InputError:  # settings that cannot run have no results
            return work
        totals = self.results.totals_so_far(plan)
        return replace(work, plan=plan if totals else None, totals=totals)
