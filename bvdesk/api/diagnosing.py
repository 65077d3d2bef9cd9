"""`diagnose`: one answer for the user's table, with or without estimators of their own."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from bvdesk.api.arguments.design import DesignArguments, aims_of, errors_naming_arguments
from bvdesk.api.arguments.frame_table import frame_table
from bvdesk.api.arguments.inputs import Examples
from bvdesk.api.decomposing import estimators_plan
from bvdesk.api.diagnosis import DiagnosisResult, diagnosed
from bvdesk.engine.driver import worker_count
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import make_plan
from bvdesk.engine.progress import check_progress
from bvdesk.errors import InputError
from bvdesk.storage.work import Work
from bvdesk.studies.standard import standard_learners, usual_sets


def diagnose(
    X: Any,
    y: Any,
    estimators: Any = None,
    *,
    groups: Any = None,
    time: Any = None,
    test: tuple[Any, Any] | None = None,
    sample_weight: Any = None,
    split: str = "auto",
    keep: Sequence[str] = (),
    ignore: Sequence[str] = (),
    missing: Any = None,
    types: Mapping[str, str] | None = None,
    loss: str | None = None,
    scale: str | None = None,
    positive: Any = None,
    miss_cost: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> DiagnosisResult:
    """Says how well y can be predicted from X, by which learner, and what would lower the error.

    Parameters
    ----------
    X
        The inputs, a row for each case. For the standard learners it is a table, which may hold text, dates
        and gaps; a column that only names the rows is set aside. Your own estimators get its rows untouched.
    y
        A number or a class label for each row.
    estimators
        None for the standard learners: linear, neighbours, two forests, boosting and a Gaussian process.
        Or an estimator, a function that makes one, or a dict from names to either, as for `decompose`.
    keep, ignore, missing
        For the standard learners: columns to use although they would be set aside, columns to leave out, and
        values that mean none, as a list or as lists by column. With `missing`, no stand-in is guessed.
    types
        For the standard learners: "text" makes a column of numbers categories, and "number" keeps it numbers.
    groups, time, test, sample_weight, split, loss, scale, positive, miss_cost
        As for `decompose`.
    seed, workers, executor, progress
        Likewise.

    Returns
    -------
    DiagnosisResult
        Print it for the answer in words; its `model` and `predict` put that to use.
        After an interrupt it holds what was done, and a warning.

    Raises
    ------
    InputError
        If there are under 16 rows, the data cannot give a true number, or no learner can be fitted.

    Examples
    --------
    >>> import bvdesk
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = load_diabetes(return_X_y=True)
    >>> answer = bvdesk.diagnose(X, y, LinearRegression()).to_dict()
    >>> answer["chosen"]["learner"], round(answer["chosen"]["error"]["value"] ** 0.5)
    ('LinearRegression', 55)
    """
    count = worker_count(workers, executor)
    check_progress(progress)
    own = Examples.checked(X, y)
    aims = aims_of(scale, positive, miss_cost)
    design = DesignArguments(None, groups, time, sample_weight, own.checked_test(test), split, aims)
    settings = {"learning_sets": usual_sets(len(own)), "seed": seed, "loss": loss}
    choices = {"keep": keep, "ignore": ignore, "missing": missing, "types": types or {}}
    if estimators is not None:
        if given := next((name for name, value in choices.items() if value), None):
            reason = "is for the standard learners. Your estimators get X untouched: change X itself."
            raise InputError(reason, (given,))
        plan = estimators_plan(estimators, own, design, settings, in_parallel=count > 1 and not executor)
    else:
        with errors_naming_arguments():
            problem, tables = frame_table(own, design, loss, **choices)
            learners = standard_learners(len(own), len(tables.table(problem.path, problem).columns))
            plan = make_plan(Experiment.parse({**settings, "problem": problem, "learners": learners}), tables)
    return DiagnosisResult(
        diagnosed(Work(plan.experiment, plan.tables, plan), count, executor, progress), own
    )
