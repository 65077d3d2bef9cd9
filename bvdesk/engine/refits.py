"""Answers what running sums cannot: refits one learning set's model, or runs a selection's candidates."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, TypeVar

from bvdesk.engine.driver import finish, usable_cores
from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.experiment import Sweep
from bvdesk.engine.fitting import FIT_FAILURES, learner_seed
from bvdesk.engine.plan import make_plan, needs_process
from bvdesk.engine.run import Run
from bvdesk.engine.workers import processes
from bvdesk.engine.workers.blas import single_threaded_blas
from bvdesk.errors import InputError
from bvdesk.learners.base import Learner
from bvdesk.learners.explanations import Explanation
from bvdesk.learners.selection.select import Select
from bvdesk.learning_set import Array
from bvdesk.problems.base import Source

Value = TypeVar("Value")
KEPT = 4  # a large tree takes tens of megabytes
CANDIDATE_SETS = 200
EARLY_CANDIDATE_SETS = 20  # so that a run's first figure need not wait


class Refitter:
    def __init__(self) -> None:
        self._memory: dict[Hashable, Any] = {}

    def specimen(
        self, estimate: Estimate, row: Row, set_number: int
    ) -> tuple[Explanation | None, Array | None]:
        """The insides of the model fitted to one set, and its predictions at the display's points."""
        plan = estimate.plan
        if not plan.may_fit(row.settings):
            raise InputError("This needs a refit of a model that may not be imported.")
        refit = partial(_refit, row.settings, row.source, set_number, plan.experiment.seed)
        is_isolated = needs_process(row.settings, row.source)
        key = (plan.learners[row.learner_index].key, row.sweep_index, set_number)
        try:
            return self._recall(key, partial(processes.call, refit) if is_isolated else refit)
        except processes.Crashed as crash:
            raise InputError(f"The fit to learning set {set_number + 1} failed: {crash}.") from None

    def candidate_errors(self, estimate: Estimate, row: Row) -> list[float]:
        """The expected error of each value that a selection procedure chooses from."""
        plan, select = estimate.plan, row.settings
        assert isinstance(select, Select)
        sets = EARLY_CANDIDATE_SETS if estimate.share_done < 0.5 else CANDIDATE_SETS
        experiment = plan.experiment.changed(
            problem=row.source.problem,
            learning_size=row.source.shape.learning_size,
            learning_sets=min(plan.experiment.learning_sets, sets),
            precision=None,
            variance_sources=False,
            learners=[select.base],
            sweep=Sweep(parameter=select.parameter, values=select.values),
        )

        def run() -> list[float]:
            candidates = make_plan(experiment, plan.tables, plan.allowed_imports, viewing=True)
            return [one.terms["error"].value for one in finish(Run(candidates), usable_cores()).rows]

        if not plan.may_fit(select):
            raise InputError("This needs a refit of a model that may not be imported.")
        return self._recall((repr(experiment), row.source.table), run)

    def _recall(self, key: Hashable, make: Callable[[], Value]) -> Value:
        value = self._memory.get(key)
        if value is None:
            value = make()
            self._memory = dict([*self._memory.items(), (key, value)][-KEPT:])
        return value


def _refit(
    learner: Learner, source: Source, number: int, seed: int
) -> tuple[Explanation | None, Array | None]:
    data = source.learning_set(number)
    try:
        learner.load()
        with single_threaded_blas():
            fit = learner.fit(data, learner_seed(seed, number))
            curve = fit.predict(source.display.points_for(data))[0] if source.display else None
    except FIT_FAILURES as error:
        raise InputError(f"The fit to learning set {number + 1} failed: {error}") from error
    return fit.explain(0), curve
