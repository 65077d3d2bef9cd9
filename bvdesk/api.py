"""The Python interface."""

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bvdesk.engine.driver import estimates, finish, usable_cores
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.experiment_file import located
from bvdesk.engine.lane import LaneCache
from bvdesk.engine.plan import make_plan
from bvdesk.engine.run import Run
from bvdesk.errors import InputError, quoted
from bvdesk.export.opening import allow_imports_from, find, open_file
from bvdesk.export.outputs import chosen_view, write_output
from bvdesk.export.record import record
from bvdesk.export.saved_work import Work, load_work
from bvdesk.export.sheets import results_sheet
from bvdesk.export.table_formats import as_html, as_plain_text
from bvdesk.figures.focus import Scene
from bvdesk.figures.views import VIEWS
from bvdesk.problems.arrays import Arrays
from bvdesk.problems.table_store import TableStore

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas

MAX_WORKERS = 1024
REMOTE_WORKERS = 32  # assumed of an executor whose size is not given

ExperimentLike = Mapping[str, Any] | str | os.PathLike[str]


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

        keys, rows = results_sheet(self._estimate).flat()
        frame = pandas.DataFrame(rows, columns=keys)
        return frame.astype({key: float for key in keys if frame[key].isna().all()})

    def plot(self, view: str | None = None) -> "matplotlib.figure.Figure":
        """One of the window's views, by default the trade-off or, without a sweep, the comparison."""
        from bvdesk.export.drawing import draw

        scene = Scene(self._estimate)
        return draw(VIEWS[chosen_view(scene, view)].figure(scene))

    def save(self, path: str | os.PathLike[str], *, view: str | None = None, pointwise: bool = False) -> None:
        """Writes saved work (.bvdesk), or any other format that `bvdesk run --out` knows."""
        write_output(Path(path), self._work, Scene(self._estimate), view, pointwise)

    def __repr__(self) -> str:
        return as_plain_text(results_sheet(self._estimate))

    def _repr_html_(self) -> str:
        return as_html(results_sheet(self._estimate))


def run(
    experiment: ExperimentLike,
    workers: int | None = None,
    executor: Executor | None = None,
    *,
    learning_sets: int | None = None,
    allow_import: bool = False,
) -> Result:
    """Runs a dict of an experiment's keys, a file or a lesson. Saved work goes on where it stopped."""
    count = _worker_count(workers, executor)
    started, notes = _start(experiment, learning_sets, allow_import)
    return _result(started, finish(started, count, executor, remote=executor is not None), notes)


def stream(
    experiment: ExperimentLike,
    workers: int | None = None,
    executor: Executor | None = None,
    *,
    learning_sets: int | None = None,
    allow_import: bool = False,
) -> Iterator[Result]:
    """Like `run`, but yields results as learning sets finish. Leaving the loop stops the work."""
    count = _worker_count(workers, executor)
    started, notes = _start(experiment, learning_sets, allow_import)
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
    workers: int | None = None,
    executor: Executor | None = None,
) -> Result:
    """Splits the error of a scikit-learn estimator or pipeline on your own data."""
    from bvdesk.engine.live_setup import live_plan

    count = _worker_count(workers, executor)
    settings = {"learning_sets": learning_sets, "learning_size": learning_size, "seed": seed}
    choices = {"loss": loss, "decomposition": decomposition}
    started = Run(
        live_plan(estimator, X, y, protocol, settings | choices, in_parallel=count > 1 and not executor)
    )
    return _result(started, finish(started, count, executor, remote=executor is not None))


def load(path: str | os.PathLike[str]) -> Result:
    """Opens saved work. Nothing is fitted or imported."""
    work = load_work(Path(path))
    return Result(work.estimate(), work)


def _start(source: ExperimentLike, learning_sets: int | None, allow_import: bool) -> tuple[Run, str]:
    """A run that is ready to be driven, and the notes that were saved with it."""
    if isinstance(source, str | os.PathLike):
        path = find(os.fspath(source))
        folder, work = path.parent, open_file(path).work
    else:
        folder = Path.cwd()
        work = Work(located(Experiment.parse(source), folder), TableStore())
    experiment = (
        work.experiment if learning_sets is None else work.experiment.changed(learning_sets=learning_sets)
    )
    allowed = experiment.foreign_imports() if allow_import else []
    if allowed:
        allow_imports_from(folder)
    cache = LaneCache()
    cache.keep(list(work.lanes))
    if work.plan is not None:
        finished = Run(make_plan(experiment, work.tables, allowed, viewing=True), cache)
        if finished.is_finished:
            return finished, work.notes
    if isinstance(experiment.problem, Arrays):
        raise InputError(
            "This result comes from a live Python estimator, so it can be viewed but not continued."
        )
    return Run(make_plan(experiment, work.tables, allowed), cache), work.notes


def _result(started: Run, estimate: Estimate, notes: str = "") -> Result:
    plan = started.plan
    # The sums of an unfinished run are about to change.
    lanes = started.lanes if started.is_finished else [lane.copy() for lane in started.lanes]
    return Result(estimate, Work(plan.experiment, plan.tables, plan, lanes, notes))


def _worker_count(workers: int | None, executor: Executor | None) -> int:
    if executor is not None and not callable(getattr(executor, "submit", None)):
        raise InputError(f"must be a concurrent.futures.Executor, not {quoted(executor)}.", ("executor",))
    if workers is None:
        return REMOTE_WORKERS if executor else usable_cores()
    if isinstance(workers, bool) or not hasattr(workers, "__index__") or not 1 <= workers <= MAX_WORKERS:
        raise InputError(
            f"must be a whole number from 1 to {MAX_WORKERS}, not {quoted(workers)}.", ("workers",)
        )
    return int(workers)
