"""Hands out a plan's tasks and folds their results. It starts no thread."""

from dataclasses import dataclass, field
from math import inf
from threading import Lock

from bvdesk.engine.estimate import Estimate
from bvdesk.engine.plan import Plan
from bvdesk.engine.task import Outcome, Task
from bvdesk.engine.totals import LearnerTotals, ResultCache

BATCH_SECONDS = 0.02
SHORTEST_BATCH_SECONDS = 0.004  # sharing out less costs more than it saves
BATCH_BYTES = 4_000_000
LIGHT_SECONDS = 0.05  # the most that a round may keep the driver from the other totals
LIGHT_BATCH_SECONDS = 0.002
WAITING_TASKS = 8  # per totals, beyond those in flight: results that wait for an earlier round


@dataclass(eq=False)
class _Track:
    """The scheduling of one totals."""

    totals: LearnerTotals
    goal: int  # rounds
    issued: int
    in_flight: int = 0
    waiting: dict[int, list[list[list[Outcome]]]] = field(default_factory=dict)  # by their first round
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
        return self.quickest < LIGHT_SECONDS and self.totals.planned.holds_gil

    def time_taken(self) -> float:
        """Including the tasks in flight. A totals of unknown pace gets one task, then comes last."""
        if self.pace is None:
            return 1e9 * self.in_flight
        return self.seconds + self.pace * (self.issued - self.totals.rounds)


@dataclass(frozen=True)
class Ticket:
    task: Task
    is_isolated: bool
    track: _Track


class Run:
    def __init__(self, plan: Plan, cache: ResultCache | None = None, sets: int | None = None) -> None:
        """`sets` replaces the experiment's budget, and may be as low as 1."""
        self.plan = plan
        self.sets = plan.experiment.learning_sets if sets is None else sets
        self._tracks = []
        self._folding = Lock()
        for planned in plan.learners:
            goal = planned.rounds_for(self.sets)
            totals = cache.furthest(planned, goal) if cache else None
            if totals is None:
                totals = LearnerTotals(planned)
            elif totals.rounds < goal and not totals.is_precise:
                totals = totals.copy()
            self._tracks.append(_Track(totals, goal, issued=totals.rounds))

    @property
    def totals(self) -> list[LearnerTotals]:
        return [track.totals for track in self._tracks]

    def totals_so_far(self) -> list[LearnerTotals]:
        """Lanes that will not change as the run goes on. Any thread may ask for them."""
        with self._folding:
            return [track.totals.copy() if track.remaining else track.totals for track in self._tracks]

    @property
    def is_finished(self) -> bool:
        return not any(track.remaining for track in self._tracks)

    @property
    def share_done(self) -> float:
        return 1 - sum(track.remaining for track in self._tracks) / sum(track.goal for track in self._tracks)

    def next_ticket(self, workers: int) -> Ticket | None:
        """For the totals that has had the least time, so that a slow learner does not hold back a fast one."""
        ready = [
            track
            for track in self._tracks
            if track.remaining and track.issued < track.goal and len(track.waiting) < WAITING_TASKS
        ]
        # A totals of unknown pace may be very slow, so it must leave the others their share of the workers.
        share = max(1, workers // max(1, len(ready)))
        ready = [track for track in ready if track.pace is not None or track.in_flight < share]
        if not ready:
            return None
        track = min(ready, key=_Track.time_taken)
        rounds = range(track.issued, track.issued + self._batch_size(track, workers))
        track.issued, track.in_flight = rounds.stop, track.in_flight + 1
        planned = track.totals.planned
        task = Task(planned.parts, planned.seed, rounds, planned.sets_per_round, planned.scikit_settings)
        return Ticket(task, planned.is_isolated, track)

    def _batch_size(self, track: _Track, workers: int) -> int:
        if track.pace is None:
            return 1
        planned = track.totals.planned
        cells = sum(part.layout.variants * part.layout.cases * part.layout.outputs for part in planned.parts)
        # A task draws all its sets first, and each set from a table has its own test inputs.
        drawn = max(
            part.source.shape.inputs * (part.source.shape.learning_size + part.layout.cases)
            for part in planned.parts
        )
        by_memory = BATCH_BYTES // (8 * max(cells, drawn) * planned.sets_per_round)
        left = track.goal - track.issued
        fair_share = max(left // workers, int(SHORTEST_BATCH_SECONDS / max(track.quickest, 1e-4)))
        # Light rounds are folded by the thread that made them, best while they are in its cache.
        by_time = (LIGHT_BATCH_SECONDS if track.is_light else BATCH_SECONDS) / max(track.pace, 1e-4)
        return max(1, min(int(by_time), by_memory, fair_share, left))

    def fold(self, ticket: Ticket, results: list[list[list[Outcome]]]) -> None:
        track = ticket.track
        track.in_flight -= 1
        track.timed_rounds += len(results)
        times = [sum(outcome.seconds for played in round for outcome in played) for round in results]
        track.seconds, track.quickest = track.seconds + sum(times), min(track.quickest, *times)
        track.waiting[ticket.task.rounds.start] = results
        while track.remaining and track.totals.rounds in track.waiting:
            for outcomes in track.waiting.pop(track.totals.rounds):
                if track.remaining:
                    with self._folding:
                        track.totals.add(outcomes)

    def seconds_left(self, workers: int) -> float | None:
        unfinished = [track for track in self._tracks if track.remaining]
        if any(track.pace is None for track in unfinished):
            return None
        return sum(track.remaining * (track.pace or 0) for track in unfinished) / workers

    def estimate(self, workers: int = 1) -> Estimate:
        snapshots = tuple(track.totals.snapshots() for track in self._tracks)
        return Estimate(self.plan, snapshots, self.share_done, self.seconds_left(workers))
