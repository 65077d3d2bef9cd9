"""A piece of work: an experiment with its tables, results and notes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bvdesk.engine.diagnosed import Diagnosis, diagnosis_key
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.given import GivenWork
from bvdesk.engine.plan import Plan
from bvdesk.engine.totals import LearnerTotals
from bvdesk.errors import InputError
from bvdesk.problems.table_store import TableStore
from bvdesk.version import VERSION


@dataclass(frozen=True)
class Work:
    """All that it takes to show an experiment's results, and to go on with them."""

    experiment: Experiment
    tables: TableStore
    plan: Plan | None = None  # absent, like the totals, if nothing was run yet
    totals: Sequence[LearnerTotals] = ()
    notes: str = ""
    version: str = VERSION  # of the release that saved it
    diagnosis: Diagnosis | None = None

    @property
    def is_finished(self) -> bool:
        sets = self.experiment.learning_sets
        return bool(self.totals) and all(one.is_precise or one.sets >= sets for one in self.totals)

    def continued(self, plan: Plan, totals: Sequence[LearnerTotals]) -> "Work":
        """With these results in place of its own. The notes stay, as does a diagnosis that applies."""
        applies = self.diagnosis is not None and self.diagnosis.key == diagnosis_key(plan)
        return Work(
            plan.experiment,
            plan.tables,
            plan,
            totals,
            self.notes,
            diagnosis=self.diagnosis if applies else None,
        )

    def estimate(self) -> Estimate:
        if self.plan is None:
            raise InputError("This file holds an experiment but no results. Run it first.")
        return replace(
            Estimate.of(self.plan, [one.snapshots() for one in self.totals]), diagnosis=self.diagnosis
        )


AnyWork = Work | GivenWork
