"""The Python interface."""

import os
import warnings
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bvdesk.engine.driver import estimates, finish, worker_count
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.run import Run
from bvdesk.engine.warnings import warnings_of
from bvdesk.export.json_result import record
from bvdesk.export.outputs import chosen_view, write_output
from bvdesk.export.sheets import results_sheet
from bvdesk.export.table_formats import as_html, as_plain_text, notes_as_html
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.storage.opening import ExperimentLike, prepared_run
from bvdesk.storage.saved_work import Work, load_work

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas


class Result:
    """The estimates of a run. It does not change, even while the run goes on."""

    def __init__(self, estimate: Estimate, work: Work) -> None:
        self._estimate, self._work = estimate, work

    def to_dict(self, *, pointwise: bool = False) -> dict[str, Any]:
        """The JSON result; with `pointwise`, also each row's terms at every test case."""
        return record(self._estimate, pointwise)

    def to_frame(self) -> "pandas.DataFrame":
        """One row for each learner and sweep value; each term comes with `_low` and `_high` columns."""
        import pandas

        sheet = results_sheet(self._estimate)
        keys, rows = sheet.flat()
        frame = pandas.DataFrame(list(rows), columns=keys)
        frame = frame.astype({key: float for key in keys if frame[key].isna().all()})
        frame.attrs["warnings"] = list(sheet.warnings)
        return frame

    def plot(self, view: str | None = None) -> "matplotlib.figure.Figure":
        """One of the window's views, by default the trade-off or, without a sweep, the comparison."""
        from bvdesk.export.drawing import draw

        scene = Scene(self._estimate)
        return draw(VIEWS[chosen_view(scene, view)].figure(scene), warnings_of(self._estimate))

    def save(self, path: str | os.PathLike[str], *, view: str | None = None, pointwise: bool = False) -> None:
        """Writes saved work (.bvdesk), or any other format that `bvdesk run --out` knows."""
        if remark := write_output(Path(path), self._work, Scene(self._estimate), view, pointwise):
            warnings.warn(remark, stacklevel=2)

    def __repr__(self) -> str:
        return as_plain_text(results_sheet(self._estimate))

    def _repr_html_(self) -> str:
        sheet = results_sheet(self._estimate)
        return as_html(sheet) + notes_as_html(sheet)


def run(
    experiment: ExperimentLike,
    workers: int | None = None,
    executor: Executor | None = None,
    *,
    learning_sets: int | None = None,
    allow_import: bool = False,
    reread_table: bool = False,
) -> Result:
    """Runs a dict of an experiment's keys, a file or a lesson. Saved work goes on where it stopped."""
    count = worker_count(workers, executor)
    started, notes = prepared_run(experiment, learning_sets, allow_import, reread_table)
    return _result(started, finish(started, count, executor, remote=executor is not None), notes)


def stream(
    experiment: ExperimentLike,
    workers: int | None = None,
    executor: Executor | None = None,
    *,
    learning_sets: int | None = None,
    allow_import: bool = False,
    reread_table: bool = False,
) -> Iterator[Result]:
    """Like `run`, but yields results as learning sets finish. Leaving the loop stops the work."""
    count = worker_count(workers, executor)
    started, notes = prepared_run(experiment, learning_sets, allow_import, reread_table)
    partial = estimates(started, count, executor, remote=executor is not None)
    return (_result(started, estimate, notes) for estimate in partial)


def decompose(
    estimator: Any,
    X: Any,
    y: Any,
    learning_sets: int = 50,
    learning_size: int | None = None,
    seed: int = 0,
    *,
    loss: str | None = None,
    decomposition: str | None = None,
    protocol: str = "disjoint",
    fit_params: Mapping[str, Any] | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
) -> Result:
    """Splits the error of a scikit-learn estimator or pipeline on your own data."""
    from bvdesk.arguments.decompose import live_plan, raise_if_no_fit

    count = worker_count(workers, executor)
    settings = {"learning_sets": learning_sets, "learning_size": learning_size, "seed": seed}
    choices = {"loss": loss, "decomposition": decomposition}
    in_parallel = count > 1 and not executor
    started = Run(live_plan(estimator, X, y, fit_params, protocol, settings | choices, in_parallel))
    if not (executor or started.plan.learners[0].is_isolated):
        count = 1  # threads would share the global random generators, such as libsvm's
    estimate = finish(started, count, executor, remote=executor is not None)
    raise_if_no_fit(estimate)
    return _result(started, estimate)


def load(path: str | os.PathLike[str]) -> Result:
    """Opens saved work. Nothing is fitted or imported."""
    work = load_work(Path(path))
    return Result(work.estimate(), work)


def _result(started: Run, estimate: Estimate, notes: str = "") -> Result:
    plan = started.plan
    return Result(estimate, Work(plan.experiment, plan.tables, plan, started.totals_so_far(), notes))
