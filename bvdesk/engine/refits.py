"""Refits the model of one learning set, or runs a selection's candidates, for views that draw them."""

from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from functools import partial
from threading import Lock
from typing import TypeVar, cast

import numpy as np
from cachetools import LRUCache, cached

from bvdesk.cancellation import checkpoint
from bvdesk.engine.driver import finish
from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.fitting import learner_seed
from bvdesk.engine.plan import Plan, make_plan
from bvdesk.engine.run import Run
from bvdesk.engine.single_fit import FitFailed, fit_once
from bvdesk.engine.sweep import Sweep
from bvdesk.engine.workers.machine import usable_cores
from bvdesk.errors import InputError
from bvdesk.learners.base import Learner, Trait
from bvdesk.learners.explanations import RefittedModel
from bvdesk.learning_set import LearningSet
from bvdesk.problems.base import Source

MODEL_BYTES = 15_000_000  # the most that remembered models hold together
CANDIDATE_SETS = 200
EARLY_CANDIDATE_SETS = 20  # so that a run's first figure need not wait

Found = TypeVar("Found")
Refit = Callable[[Learner, Source, LearningSet, int], Found]  # the last is the seed


def refitted_model(estimate: Estimate, row: Row, set_number: int) -> RefittedModel:
    return refitted(estimate, row, set_number, _model)


def refitted(estimate: Estimate, row: Row, set_number: int, refit: Refit[Found]) -> Found:
    """What `refit` finds on one learning set, with that set's seed. It is remembered."""
    plan = _plan_that_may_fit(estimate, row)
    key = plan.learners[row.learner_index].key, row.position, set_number, refit
    return cast(Found, _remembered(key, row, set_number, plan.experiment.seed, refit))


def candidate_errors(estimate: Estimate, row: Row) -> list[float]:
    """The expected error of each value that a selection procedure chooses from."""
    plan, select = _plan_that_may_fit(estimate, row), row.selection
    assert select is not None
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
    table = row.source.table
    return _remembered_errors((repr(experiment), table and table.fingerprint), experiment, plan)


def _plan_that_may_fit(estimate: Estimate, row: Row) -> Plan:
    if estimate.plan is None or not estimate.plan.may_fit(row.settings):
        raise InputError("This needs a refit of a model that may not be imported.")
    return estimate.plan


def _first(key: Hashable, *_: object) -> Hashable:
    return key


def _bytes_of(found: object) -> int:
    """Of a dataclass, with the arrays in it and in those that it holds."""
    parts = [
        part
        for value in vars(found).values()
        for part in (vars(value).values() if is_dataclass(value) else [value])
    ]
    return 100_000 + sum(array.nbytes for array in parts if isinstance(array, np.ndarray))


@cached(LRUCache(16), key=_first, lock=Lock())
def _remembered_errors(_key: Hashable, experiment: Experiment, plan: Plan) -> list[float]:
    candidates = make_plan(experiment, plan.tables, plan.allowed_imports, viewing=True)
    return [one.terms["error"].value for one in finish(Run(candidates), usable_cores()).rows]


@cached(LRUCache(MODEL_BYTES, _bytes_of), key=_first, lock=Lock())
def _remembered(_key: Hashable, row: Row, number: int, seed: int, refit: Refit[object]) -> object:
    checkpoint()
    learner, source = row.settings, row.source
    work = partial(refit, learner, source, source.learning_set(number), learner_seed(seed, number))
    try:
        return fit_once(learner, source, work)
    except FitFailed as failure:
        raise InputError(f"The fit to learning set {number + 1} failed: {failure}") from None


def _model(learner: Learner, source: Source, data: LearningSet, seed: int) -> RefittedModel:
    fit = learner.fit(data, seed)
    explanation = fit.explain(0)
    if explanation is None and learner.has(Trait.USERS_CODE):
        from bvdesk.learners.scikit.coefficients import coefficients_of

        explanation = coefficients_of(fit, data)
    return RefittedModel(
        explanation, fit.predict(source.display.points_for(data))[0] if source.display else None
    )
