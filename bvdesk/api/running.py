"""`run`, `stream` and `load`: experiments and saved work, from Python."""

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from pathlib import Path

from bvdesk.api.diagnosis import safe_workers
from bvdesk.api.result import Result
from bvdesk.engine.driver import estimates, finish, worker_count
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.experiment import MAX_NESTING, check_nesting
from bvdesk.storage.opening import ExperimentLike, prepared_study
from bvdesk.storage.saved_work import load_work
from bvdesk.storage.work import Work
from bvdesk.studies.study import Study


def run(
    experiment: ExperimentLike,
    workers: int | None = None,
    executor: Executor | None = None,
    *,
    learning_sets: int | None = None,
    allow_import: bool = False,
    reread_table: bool = False,
) -> Result:
    """Runs an experiment to its end.

    Parameters
    ----------
    experiment
        A dict of an experiment file's keys; the path of an experiment, a lesson, a table or saved work;
        or the id of a built-in lesson. Saved work goes on where it stopped.
    workers
        How many fits run at once; by default, one for each core. It changes no digit.
    executor
        Any `concurrent.futures.Executor`, such as Dask's, to fit on.
    learning_sets
        Replaces the experiment's number of learning sets.
    allow_import
        Lets the experiment import, and so run, estimators from outside scikit-learn.
    reread_table
        Makes saved work start again from its table's file, and not from its own copy.

    Returns
    -------
    Result
        The terms of each learner at each sweep value.

    Raises
    ------
    InputError
        If the experiment or its table is wrong. The message names the key and the cause.

    Examples
    --------
    >>> import bvdesk
    >>> experiment = {"problem": {"kind": "sine", "noise": 0.5}, "learners": [{"kind": "polynomial"}]}
    >>> bvdesk.run(experiment).to_dict()["rows"][0]["terms"]["noise"]["value"]
    0.25
    """
    started, earlier, count = _prepared(
        experiment, workers, executor, learning_sets, allow_import, reread_table
    )
    return _result(started, finish(started, count, executor, remote=executor is not None), earlier)


def stream(
    experiment: ExperimentLike,
    workers: int | None = None,
    executor: Executor | None = None,
    *,
    learning_sets: int | None = None,
    allow_import: bool = False,
    reread_table: bool = False,
) -> Iterator[Result]:
    """Runs an experiment, and yields results as learning sets finish. Leaving the loop stops the work.

    Its parameters and errors are those of `run`.

    Yields
    ------
    Result
        A few each second, from more and more learning sets. The last is what `run` returns.

    Examples
    --------
    >>> import bvdesk
    >>> experiment = {"problem": {"kind": "sine", "noise": 0.5}, "learners": [{"kind": "polynomial"}]}
    >>> *partial, final = bvdesk.stream(experiment, learning_sets=20)
    >>> final.to_dict()["rows"][0]["learning_sets"]
    20
    """
    started, earlier, count = _prepared(
        experiment, workers, executor, learning_sets, allow_import, reread_table
    )
    partial = estimates(started, count, executor, remote=executor is not None)
    return (_result(started, estimate, earlier) for estimate in partial)


def load(path: str | os.PathLike[str]) -> Result:
    """Opens saved work. Nothing is fitted or imported.

    Parameters
    ----------
    path
        A .bvdesk file, from this release or an earlier one.

    Returns
    -------
    Result
        The results as they were saved. To go on from them, give the path to `run`.

    Raises
    ------
    InputError
        If the file is damaged, comes from a newer release, or holds no results.

    Examples
    --------
    >>> import tempfile
    >>> import bvdesk
    >>> experiment = {"problem": {"kind": "sine", "noise": 0.5}, "learners": [{"kind": "polynomial"}]}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     bvdesk.run(experiment).save(f"{folder}/sine.bvdesk")
    ...     bvdesk.load(f"{folder}/sine.bvdesk").to_dict()["loss"]
    'squared'
    """
    work = load_work(Path(path))
    return Result(work.estimate(), work)


def _holds_object(learner: object) -> bool:
    return isinstance(learner, Mapping) and (
        not isinstance(learner.get("estimator", ""), str) or _holds_object(learner.get("base"))
    )


def _prepared(
    experiment: ExperimentLike,
    workers: int | None,
    executor: Executor | None,
    learning_sets: int | None,
    allow_import: bool,
    reread_table: bool,
) -> tuple[Study, Work, int]:
    """With the number of workers."""
    count = worker_count(workers, executor)
    learners = experiment.get("learners") if isinstance(experiment, Mapping) else None
    if isinstance(experiment, Mapping) and isinstance(learners, list | tuple):
        check_nesting(experiment, MAX_NESTING)
        if any(map(_holds_object, learners)):
            from bvdesk.api.arguments.live_learners import with_live_learners

            experiment = with_live_learners(experiment, in_parallel=count > 1 and not executor)
    started, earlier = prepared_study(experiment, learning_sets, allow_import, reread_table)
    return started, earlier, safe_workers(started.plan, count, executor)


def _result(study: Study, estimate: Estimate, earlier: Work) -> Result:
    return Result(estimate, earlier.continued_by(study, estimate.diagnosis))
