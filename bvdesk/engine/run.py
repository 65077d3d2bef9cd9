"""Hands out a plan's tasks and folds their results. It starts no thread."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from threading import Lock
from typing import Protocol

from bvdesk.engine.estimate import Estimate
from bvdesk.engine.plan import Plan
from bvdesk.engine.task import Task, TaskResults
from bvdesk.engine.totals import LearnerTotals, ResultCache

BATCH_SECONDS = 0.02
SHORTEST_BATCH_SECONDS = 0.004  # sharing out less costs more than it saves
BATCH_BYTES = 4_000_000
LIGHT_SECONDS = 0.05  # the most that a round may keep the driver from the other learners
LIGHT_BATCH_SECONDS = 0.012  # the driver does these itself, and so they delay estimates
FIRST_BATCH = 6  # rounds, of a learner that is known to be quick: enough for smooth curves
WAITING_TASKS = 8  # per learner, beyond those in flight: results that wait for an earlier round


@dataclass(eq=False)
class _Schedule:
    """Which of one learner's rounds are done and under way, and how long they take."""

    totals: LearnerTotals
    goal: int  # rounds
    issued: int
    in_flight: int = 0
    waiting: dict[int, TaskResults] = field(default_factory=dict)  # by their first round
    timed_rounds: int = 0
    seconds: float = 0.0
    quickest: float = inf  # round

    @property
    def remaining(self) -> int:
        return 0 if self.totals.is_precise else self.goal - self.totals.rounds

    @property
    def pace(self) -> float | None:
        return self.seconds / self.timed_rounds if self.timed_rounds else None

    @property
    def is_light(self) -> bool:
        """Whether the driver should do its rounds: threads that pass the GIL about are slower than one."""
        planned = self.totals.planned
        return planned.is_batched or (self.quickest < LIGHT_SECONDS and planned.holds_gil)

    def time_taken(self) -> float:
        """Including the tasks in flight. A learner of unknown pace gets one task, then comes last."""
        if self.pace is None:
            return 1e9 * self.in_flight
        return self.seconds + self.pace * (self.issued - self.totals.rounds)


@dataclass(frozen=True)
class Ticket:
    """A task that was handed out. It comes back to `Run.fold` with the task's results."""

    task: Task
    is_isolated: bool
    schedule: _Schedule


class Job(Protocol):
    """What the driver drives: one run, or a study of several."""

    @property
    def is_finished(self) -> bool: ...

    @property
    def share_done(self) -> float: ...

    @property
    def totals(self) -> list[LearnerTotals]: ...

    def stages(self) -> Iterator["Run"]: ...

    def progress(self) -> str: ...

    def estimate(self, workers: int = 1) -> Estimate: ...


class Run:
    """A plan on its way to an estimate. It may start from cached totals."""

    def __init__(self, plan: Plan, cache: ResultCache | None = None, sets: int | None = None) -> None:
        """`sets` replaces the experiment's budget, and may be as low as 1."""
        self.plan = plan
        self.sets = plan.experiment.learning_sets if sets is None else sets
        self._schedules = []
        self._folding = Lock()
        for planned in plan.learners:
            goal = planned.rounds_for(self.sets)
            totals = cache.furthest(planned, goal) if cache else None
            if totals is None:
                totals = LearnerTotals(planned)
            elif totals.rounds < goal and not totals.is_precise:
                totals = totals.copy()
            self._schedules.append(_Schedule(totals, goal, issued=totals.rounds))

    @classmethod
    def ended(cls, plan: Plan, totals: Sequence[LearnerTotals]) -> "Run":
        """A run with nothing left to do, around results that cannot be continued."""
        run = cls(plan)
        run._schedules = [_Schedule(one, goal=one.rounds, issued=one.rounds) for one in totals]
        return run

    def stages(self) -> Iterator["Run"]:
        yield self

    @property
    def totals(self) -> list[LearnerTotals]:
        return [schedule.totals for schedule in self._schedules]

    def totals_so_far(self) -> list[LearnerTotals]:
        """Totals that will not change as the run goes on. Any thread may ask for them."""
        with self._folding:
            return [
                schedule.totals.copy() if schedule.remaining else schedule.totals
                for schedule in self._schedules
            ]

    @property
    def is_finished(self) -> bool:
        return not any(schedule.remaining for schedule in self._schedules)

    @property
    def share_done(self) -> float:
        return 1 - sum(schedule.remaining for schedule in self._schedules) / sum(
            schedule.goal for schedule in self._schedules
        )

    def progress(self) -> str:
        """Such as "10 to 14 of 50 learning sets"."""
        sets = sorted({totals.sets for totals in self.totals})
        done = f"{sets[0]:,}" + f" to {sets[-1]:,}" * (len(sets) > 1)
        return f"{done} of {self.sets:,} learning sets"

    def next_ticket(self, workers: int) -> Ticket | None:
        """For the learner that has had the least time, so that a slow one does not hold back a fast one."""
        ready = [
            schedule
            for schedule in self._schedules
            if schedule.remaining
            and schedule.issued < schedule.goal
            and len(schedule.waiting) < WAITING_TASKS
        ]
        # A learner of unknown pace may be very slow, so it must leave the others their share of the workers.
        share = max(1, workers // max(1, len(ready)))
        ready = [schedule for schedule in ready if schedule.pace is not None or schedule.in_flight < share]
        if not ready:
            return None
        schedule = min(ready, key=_Schedule.time_taken)
        rounds = range(schedule.issued, schedule.issued + self._batch_size(schedule, workers))
        schedule.issued, schedule.in_flight = rounds.stop, schedule.in_flight + 1
        planned = schedule.totals.planned
        task = Task(planned.groups, planned.seed, rounds, planned.sets_per_round, planned.scikit_settings)
        return Ticket(task, planned.is_isolated, schedule)

    def _batch_size(self, schedule: _Schedule, workers: int) -> int:
        planned, left = schedule.totals.planned, schedule.goal - schedule.issued
        if schedule.pace is None:
            return min(FIRST_BATCH, left) if planned.is_batched else 1
        # A task draws all its sets first, and each set from a table has its own test inputs.
        shapes = ((group.source.shape, group.layout.cases) for group in planned.groups)
        drawn = max(shape.inputs * (shape.learning_size + cases) for shape, cases in shapes)
        by_memory = BATCH_BYTES // (8 * max(planned.predicted_values, drawn) * planned.sets_per_round)
        fair_share = max(
            left // (1 if schedule.is_light else workers),
            int(SHORTEST_BATCH_SECONDS / max(schedule.quickest, 1e-4)),
        )
        is_brief = schedule.is_light and not planned.is_batched
        by_time = (LIGHT_BATCH_SECONDS if is_brief else BATCH_SECONDS) / max(schedule.pace, 1e-4)
        if is_brief and schedule.issued < FIRST_BATCH:  # the first estimate waits for no more than these
            left = min(left, FIRST_BATCH - schedule.issued)
        return max(1, min(int(by_time), by_memory, fair_share, left))

    def fold(self, ticket: Ticket, results: TaskResults) -> None:
        schedule = ticket.schedule
        schedule.in_flight -= 1
        schedule.timed_rounds += len(results)
        times = [sum(result.seconds for group in round for result in group) for round in results]
        schedule.seconds, schedule.quickest = schedule.seconds + sum(times), min(schedule.quickest, *times)
        schedule.waiting[ticket.task.rounds.start] = results
        while schedule.remaining and schedule.totals.rounds in schedule.waiting:
            for round in schedule.waiting.pop(schedule.totals.rounds):
                if schedule.remaining:
                    with self._folding:
                        schedule.totals.add(round)

    def begin(self) -> None:
        """Before it is driven. The rounds of tickets that an earlier drive left out are due again."""
        for schedule in self._schedules:
            if schedule.remaining and schedule.totals.is_outdated:
                schedule.totals = schedule.totals.started_again()
            schedule.issued, schedule.in_flight, schedule.waiting = schedule.totals.rounds, 0, {}

    def seconds_left(self, workers: int) -> float | None:
        unfinished = [schedule for schedule in self._schedules if schedule.remaining]
        if any(schedule.pace is None for schedule in unfinished):
            return None
        return sum(schedule.remaining * (schedule.pace or 0) for schedule in unfinished) / workers

    def estimate(self, workers: int = 1) -> Estimate:
        snapshots = [totals.snapshots() for totals in self.totals]
        return Estimate.of(self.plan, snapshots, self.share_done, self.seconds_left(workers))
