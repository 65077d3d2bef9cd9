"""A study: an experiment's run, with the runs that come before and after it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bvdesk.engine.diagnosed import Diagnosis, diagnosis_key
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.plan import Plan, make_plan
from bvdesk.engine.run import Run
from bvdesk.engine.totals import LearnerTotals, ResultCache, StoredTotals
from bvdesk.studies.conclusions import concluded
from bvdesk.studies.full_size import check_diagnosable, context_of, full_size_plan
from bvdesk.studies.other_answers import other_answer, other_plans
from bvdesk.studies.standard import after_race, race_plan
from bvdesk.studies.using.deciding import resampled_plan
from bvdesk.studies.what_ifs import trial_plans
from bvdesk.tables.verdict import Alternative

RACE_SHARE, OTHER_SHARE, TRIALS_SHARE, RESAMPLED_SHARE = 0.05, 0.3, 0.2, 0.2  # roughly, of the time


class Study:
    """Up to six stages of ordinary runs. Each is planned from the estimates before it, and may be cached.

    1. On a large table, a race settles each `max_rows = "auto"`.
    2. The experiment's own run.
    3. For a diagnosis, the same learners at the full size, unless that run was it.
    4. For a diagnosis, the same learners for each other question that the user may have meant.
    5. For a diagnosis, the other learners that bound the noise or might do better.
    6. If a class is sought, the same learners on bootstrap samples, for how many decisions would flip.

    It is driven as a `Run` is, and so it streams, stops, is saved and goes to a cluster in the same way.
    """

    def __init__(
        self,
        run: Run,
        cache: ResultCache | None = None,
        diagnoses: bool = False,
        known: Diagnosis | None = None,
    ) -> None:
        """A `known` diagnosis that belongs to these settings is kept until the study has gone further."""
        self.run, self._cache, self.diagnoses = run, cache, diagnoses
        self._known = known if known and known.key == diagnosis_key(run.plan) else None
        self._race: Run | None = None
        self._stand_in: Run | None = None
        self._full: Run | None = None
        self._others: list[tuple[Alternative, Run]] = []
        self._trials: list[Run] = []
        self._resampled: Run | None = None
        self._latest: tuple[object, Diagnosis] | None = None  # with how far the runs were then
        self._stages = self._planned()
        self._current: Run | None = None
        if diagnoses and not self._is_known:
            check_diagnosable(run.plan)
        self._advance()

    def with_results(self, cache: ResultCache) -> "Study":
        """The same study, going on from what another cache holds."""
        return Study(Run(self.plan, cache, self.run.sets), cache, self.diagnoses, self._known)

    def _planned(self) -> Iterator[Run]:
        plan = self.run.plan
        if race := race_plan(plan):
            self._race = self._stand_in = Run(race, self._cache)
            yield self._race
            settled = after_race(plan.experiment, self._race.estimate())
            plan = make_plan(settled, plan.tables, plan.allowed_imports)
            self.run = Run(plan, self._cache, self.run.sets)
            self._stand_in = None if any(one.sets >= self.run.sets for one in self.run.totals) else self._race
        yield self.run
        if not self.diagnoses or self._is_known:
            return
        if not self.plan.is_at_full_size:
            self._full = Run(full_size_plan(self.run.estimate()), self._cache)
            yield self._full
        measured = (self._full or self.run).estimate()
        self._others = [(other, Run(one, self._cache)) for other, one in other_plans(measured)]
        yield from (run for _, run in self._others)
        self._trials = [Run(one, self._cache) for one in trial_plans(measured)]
        yield from self._trials
        if resampled := resampled_plan(measured):
            self._resampled = Run(resampled, self._cache)
            yield self._resampled

    def _advance(self) -> None:
        self._current = next((run for run in self._stages if not run.is_finished), None)

    def stages(self) -> Iterator[Run]:
        """The runs that are left. Each must be driven to its end before the next is asked for."""
        while self._current:
            yield self._current
            self._advance()

    @property
    def _is_known(self) -> bool:
        return self._known is not None and self._known.share_done == 1

    @property
    def plan(self) -> Plan:
        return self.run.plan

    @property
    def totals(self) -> list[LearnerTotals]:
        """Of the run that `estimate` shows."""
        return self._shown.totals

    @property
    def _further(self) -> list[Run]:
        return [
            *filter(None, (self._race, self._full, self._resampled)),
            *(run for _, run in self._others),
            *self._trials,
        ]

    @property
    def all_totals(self) -> list[LearnerTotals]:
        """Of every run so far. They may be the live ones."""
        return [totals for run in (self.run, *self._further) for totals in run.totals]

    def totals_so_far(self) -> list[LearnerTotals]:
        """The same, but they will not change. Any thread may ask."""
        return [totals for run in (self.run, *self._further) for totals in run.totals_so_far()]

    def further_totals(self) -> Sequence[StoredTotals]:
        """Of the other runs than the experiment's own, as saved work keeps them. Any thread may ask."""
        return [totals.stored() for run in self._further for totals in run.totals_so_far() if totals.rounds]

    @property
    def is_finished(self) -> bool:
        return self._current is None

    @property
    def share_done(self) -> float:
        if self.is_finished:
            return 1.0
        stages = [(RACE_SHARE, [self._race])] if self._race else []
        stages.append((1.0, [self.run]))
        if self.diagnoses and not self._is_known:
            stages += [(2.0, [self._full] if self._full else [])] * (not self.plan.is_at_full_size)
            stages.append(
                (OTHER_SHARE * len(self.plan.sources[0].verdict.others), [run for _, run in self._others])
            )
            stages.append((TRIALS_SHARE, self._trials))
            stages += [(RESAMPLED_SHARE, [self._resampled] if self._resampled else [])] * bool(
                self.plan.sources[0].sought
            )
        done = sum(weight * run.share_done / len(runs) for weight, runs in stages for run in runs)
        return min(done / sum(weight for weight, _ in stages), 0.99)

    def progress(self) -> str:
        """Such as "10 to 14 of 50 learning sets"."""
        is_further = self.run.is_finished and self._current and self._current is not self.run
        return (
            f"{self._current.progress()} of the diagnosis"
            if is_further and self._current
            else self.run.progress()
        )

    @property
    def _shown(self) -> Run:
        """The race stands in until every learner has two folds, unless it would hide finished results."""
        is_early = min(totals.sets for totals in self.run.totals) < min(2, self.run.sets)
        return self._stand_in if self._stand_in and is_early else self.run

    def estimate(self, workers: int = 1) -> Estimate:
        estimate = self._shown.estimate(workers)
        if self._shown is self._race:
            estimate = replace(estimate, share_done=self.share_done, seconds_left=None)
        return replace(estimate, diagnosis=self._diagnosis(estimate))

    def diagnosis(self) -> Diagnosis | None:
        """As far as it has come."""
        return self.estimate().diagnosis if self.diagnoses or self._known else None

    def _diagnosis(self, shown: Estimate) -> Diagnosis | None:
        if not self.diagnoses or (self._known and self._known.share_done >= self.share_done):
            return self._known
        measured = self._full.estimate() if self._full else shown
        if not (self._full or self.plan.is_at_full_size):
            return self._known
        state = self._shown, tuple(totals.rounds for totals in self.all_totals), self.is_finished
        if self._latest and self._latest[0] == state:
            return self._latest[1]
        trials = [run.estimate() for run in self._trials]
        others = [*filter(None, (other_answer(other, run.estimate()) for other, run in self._others))]
        original = self.plan.sources[0] if self._shown is self._race else context_of(shown)[1]
        self._latest = (
            state,
            concluded(
                diagnosis_key(self.plan),
                original,
                measured,
                trials,
                others,
                self._resampled.estimate() if self._resampled else None,
                self.share_done,
            ),
        )
        return self._latest[1]
