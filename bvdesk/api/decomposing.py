"""`decompose`: the user's own estimators on the user's own data."""

import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from bvdesk.api.arguments.design import DesignArguments, aims_of, errors_naming_arguments
from bvdesk.api.arguments.estimators import (
    GivenEstimator,
    as_learners,
    can_travel,
    checked_sweep,
    given_estimators,
    shared_example,
)
from bvdesk.api.arguments.inputs import Examples
from bvdesk.api.arguments.user_table import UserTable, user_table
from bvdesk.api.diagnosis import safe_workers
from bvdesk.api.result import Result
from bvdesk.engine.driver import worker_count
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.fit import FitFailed, fit_once
from bvdesk.engine.plan import LearnerPlan, Plan, make_plan
from bvdesk.engine.progress import attend, check_progress, interruption, totals_after
from bvdesk.engine.run import Run
from bvdesk.engine.sweep import Sweep
from bvdesk.errors import InputError
from bvdesk.learners.base import Fit, Trait
from bvdesk.learners.scikit.fit import estimator_fit
from bvdesk.learners.scikit.python_estimator import EstimatorMaker
from bvdesk.learning_set import Array
from bvdesk.storage.work import Work
from bvdesk.tables.wording import listed

WORTH_PROCESSES_SECONDS = 2.0  # they take a second or two to start


def decompose(
    estimator: Any,
    X: Any,
    y: Any,
    learning_sets: int = 50,
    learning_size: float | None = None,
    seed: int = 0,
    *,
    loss: str | None = None,
    decomposition: str | None = None,
    protocol: str | None = None,
    groups: Any = None,
    time: Any = None,
    test: tuple[Any, Any] | None = None,
    sample_weight: Any = None,
    split: str = "auto",
    scale: str | None = None,
    positive: Any = None,
    miss_cost: float | None = None,
    sweep: Mapping[str, Any] | None = None,
    fit_params: Mapping[str, Any] | None = None,
    progress: bool | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
) -> Result:
    """Splits the error of your estimator, on your data, into bias² + noise and variance.

    Parameters
    ----------
    estimator
        An unfitted object with `fit` and `predict`, or a function of no arguments that makes one.
        Or a dict from names to either: all get the same learning sets, so their differences are paired.
    X
        The inputs, a row for each case: an array, a list, a data frame or a sparse matrix.
        The estimator gets rows of it, untouched.
    y
        A number or a class label for each row.
    learning_sets
        How many folds are fitted: 50 is five repeats of ten. With a `learning_size`, how many sets.
    learning_size
        The rows in each learning set or, below 1, their share. By default, the terms are those of
        the model that learns from all the rows.
    seed
        Fixes the learning sets, and every `random_state` that is left open.
    loss
        For numbers "squared" (the default) or "poisson"; for classes "zero_one", "log" or "brier".
    decomposition
        Of "zero_one": "kohavi_wolpert" (the default), "domingos", "james" or "breiman".
    protocol
        "full" cross-validates at the full size. "disjoint", the default with a `learning_size`, is unbiased
        on sets of up to half of the rows. "subsample" and "bootstrap" are there to compare with other tools.
    groups
        A label for each row, such as its patient. Rows that share one stay together.
    time
        A date or a number for each row. Models learn from earlier rows, and are tested on later ones.
    test
        `(X_test, y_test)`: the test cases of every model.
    sample_weight
        How much each case's loss counts (with `test`, each of its rows'), or "balanced" for the same total in
        each class. It does not weight the fit: `fit_params` can.
    split
        Without `groups`, `time` or `test`, "auto" keeps rows apart that turn out to depend on each other,
        and says so. "shuffled" treats them as independent. "row_order", "clusters" and "prefix" each ask
        for one such split.
    scale
        "log" has the estimator learn the logarithm of y. Predictions and errors stay in y's units.
    positive, miss_cost
        For the result's `diagnose()`: the class to find, and what missing a case of it costs where a false
        alarm costs 1. They set the threshold and the ranking, and change no term.
    sweep
        `{"parameter": "ridge__alpha", "values": [0.1, 1, 10]}`, by scikit-learn's names, or of
        "learning_size". An estimator that lacks the parameter gets one row.
    fit_params
        Arguments of `fit`, by name. One with a value for each row is cut with the rows.
    progress
        Whether to show a bar. By default long work gets one, in a terminal or a notebook.
    workers, executor
        As for `run`.

    Returns
    -------
    Result
        A row of terms for each estimator and sweep value, with warnings about rows that share a subject,
        leaks and the like. It can be saved and viewed, but not continued. After an interrupt it holds the
        learning sets that were done, and a warning.

    Raises
    ------
    InputError
        If the data or the estimator cannot give a true number, or if every fit fails.

    Examples
    --------
    >>> import bvdesk
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> result = bvdesk.decompose(LinearRegression(), *load_diabetes(return_X_y=True))
    >>> row = result.to_frame().iloc[0]
    >>> bool(row["variance"] < row["bias2_plus_noise"] / 10)
    True
    """
    count = worker_count(workers, executor)
    check_progress(progress)
    own = Examples.checked(X, y)
    aims = aims_of(scale, positive, miss_cost)
    design = DesignArguments(protocol, groups, time, sample_weight, own.checked_test(test), split, aims)
    settings = {"learning_sets": learning_sets, "learning_size": learning_size, "seed": seed, "loss": loss}
    settings |= {"decomposition": decomposition}
    plan = estimators_plan(estimator, own, design, settings, sweep, fit_params, count > 1 and not executor)
    started = Run(plan)
    attend(started, safe_workers(plan, count, executor), executor, progress)
    work = Work(plan.experiment, plan.tables, plan, totals_after(started))
    estimate = work.estimate()
    _raise_if_no_fit(estimate)
    if not started.is_finished:
        warnings.warn(interruption(started), stacklevel=2)
    return Result(estimate, work)


def estimators_plan(
    given: Any,
    own: Examples,
    design: DesignArguments,
    settings: Mapping[str, object],
    sweep: object = None,
    fit_params: object = None,
    in_parallel: bool = False,
) -> Plan:
    """For the user's own estimator, or dict of them."""
    estimators = given_estimators(given)
    example, swept = shared_example(estimators), checked_sweep(sweep, estimators)
    with errors_naming_arguments([one.field for one in estimators]):
        table = user_table(own, design, fit_params, example, settings["loss"])
        plan_with = partial(_plan, table, estimators, swept, settings)
        plan = plan_with([Trait.USERS_CODE] * len(estimators))
        traits = _traits_by_trial(plan, estimators, in_parallel)
        return plan if set(traits) == {Trait.USERS_CODE} else plan_with(traits)


def _plan(
    table: UserTable,
    estimators: Sequence[GivenEstimator],
    sweep: Sweep | None,
    settings: Mapping[str, object],
    traits: Sequence[Trait],
) -> Plan:
    makers = [
        EstimatorMaker(one.make, table.labels, one.is_copied, table.fit_params, own)
        for one, own in zip(estimators, traits, strict=True)
    ]
    parts = {"problem": table.problem, "learners": as_learners(estimators, makers, sweep), "sweep": sweep}
    return make_plan(Experiment.parse({**settings, **parts}), table.tables)


def _traits_by_trial(plan: Plan, estimators: Sequence[GivenEstimator], in_parallel: bool) -> list[Trait]:
    traits, seconds = [], 0.0
    for planned, given in zip(plan.learners, estimators, strict=True):
        traits.append(Trait.USERS_CODE)
        may_lack_probabilities = plan.loss.needs_probabilities and not hasattr(given.example, "predict_proba")
        if in_parallel or may_lack_probabilities or not hasattr(given.example, "predict"):
            taken, only_picks = _trial(planned, given)
            seconds += taken * sum(len(group.variants) for group in planned.groups)
            if may_lack_probabilities and only_picks:
                traits[-1] |= Trait.NO_PROBABILITIES
    is_slow = in_parallel and seconds * plan.experiment.learning_sets > WORTH_PROCESSES_SECONDS
    # All or none, since those left on threads would share the global random generators.
    if is_slow and can_travel(plan.experiment.learners, plan.tables.user_data):
        return [own | Trait.ISOLATED for own in traits]
    return traits


def _raise_if_no_fit(estimate: Estimate) -> None:
    tried = [row for row in estimate.rows if row.sets]
    if all(row.failed == row.sets for row in tried):
        who = listed(list(dict.fromkeys(row.learner for row in tried)))
        raise InputError(f"every fit of {who} failed. The first: {tried[0].failure}", ("estimator",))


def _trial(planned: LearnerPlan, given: GivenEstimator) -> tuple[float, bool]:
    """How long one fit takes, and whether it only picks a class. Refuses a fit that has no `predict`.

    Only a fit shows these: a stack gains its methods by fitting, and a network's `predict` gives shares.
    """
    learner, draw = planned.groups[0].variants[0], planned.groups[0].source.round(0).draws[0]
    learner.load()
    start, predicts, only_picks = perf_counter(), True, False
    with suppress(FitFailed):  # the run counts and reports it
        read = partial(_abilities, draw.test_x)
        predicts, only_picks = fit_once(learner, draw.data, 0, read, planned.scikit_settings)
    if not predicts:
        raise InputError(f"{learner.describe()} has no predict, even when it is fitted.", given.field)
    return perf_counter() - start, only_picks


def _abilities(x: Array, fit: Fit) -> tuple[bool, bool]:
    """Whether a fitted estimator can predict, and whether it only picks a class."""
    fitted = estimator_fit(fit)
    if fitted and not hasattr(fitted.estimator, "predict"):
        return False, False
    return True, bool(np.isin(fit.decide(x), (0, 1)).all()) and not (fitted and fitted.has_probabilities)
