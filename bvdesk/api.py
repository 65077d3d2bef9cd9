"""The Python interface."""

import os
import warnings
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bvdesk.api_diagnosis import DiagnosisResult
from bvdesk.engine.driver import estimates, finish, worker_count
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.given import GivenWork
from bvdesk.engine.progress import attend, check_progress, interruption
from bvdesk.engine.run import Run
from bvdesk.engine.warnings import warnings_of
from bvdesk.export.cases import cases_frame
from bvdesk.export.figures import figure_of
from bvdesk.export.json_result import record
from bvdesk.export.outputs import chosen_view, write_output
from bvdesk.export.sheets import results_sheet
from bvdesk.export.table_formats import as_html, as_plain_text, notes_as_html
from bvdesk.export.window_process import open_window
from bvdesk.figures.case_listing import picking
from bvdesk.figures.scene import Scene
from bvdesk.storage.opening import ExperimentLike, prepared_run
from bvdesk.storage.saved_work import load_work
from bvdesk.storage.work import AnyWork, Work

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas


class Result:
    """The estimates of a run. It does not change, even while the run goes on.

    `run`, `stream`, `decompose`, `from_predictions` and `load` give one. Printing it shows the table of
    terms with their 95% intervals, and its warnings.
    """

    def __init__(self, estimate: Estimate, work: AnyWork) -> None:
        self._estimate, self._work = estimate, work

    def to_dict(self, *, pointwise: bool = False) -> dict[str, Any]:
        """The JSON result, as plain values. An unknown number is None.

        Parameters
        ----------
        pointwise
            Whether each row also gets its terms at every test case.

        Examples
        --------
        >>> import bvdesk
        >>> experiment = {"problem": {"kind": "sine", "noise": 0.5}, "learners": [{"kind": "polynomial"}]}
        >>> bvdesk.run(experiment).to_dict()["rows"][0]["parts"]
        ['noise', 'bias2', 'variance']
        """
        return record(self._estimate, pointwise)

    def to_frame(self) -> "pandas.DataFrame":
        """A data frame with a row for each learner and sweep value.

        Each term comes with `_low` and `_high` columns. The warnings are in `attrs["warnings"]`.

        Examples
        --------
        >>> import bvdesk
        >>> experiment = {"problem": {"kind": "sine", "noise": 0.5}, "learners": [{"kind": "polynomial"}]}
        >>> list(bvdesk.run(experiment).to_frame().columns[:4])
        ['learner', 'error', 'error_low', 'error_high']
        """
        import pandas

        sheet = results_sheet(self._estimate)
        keys, rows = sheet.flat()
        frame = pandas.DataFrame(list(rows), columns=keys)
        frame = frame.astype({key: float for key in keys if frame[key].isna().all()})
        frame.attrs["warnings"] = list(map(str, sheet.warnings))
        return frame

    def cases(self) -> "pandas.DataFrame":
        """A data frame of the terms at each test case: by learner and sweep value, in the table's own order.

        Its columns are `learner`, `sweep_value`, `row` (the position from 0), `label` (the frame's index, or
        the file's identifier or line), `observed`, `average_model` and the terms. A row that no model was
        tested on has NaN terms, or is left out if it was never a test case.

        Examples
        --------
        >>> import bvdesk
        >>> cases = bvdesk.from_predictions([[1.0, 4.0], [3.0, 6.0]], y=[0.5, 5.0]).cases()
        >>> cases["row"].tolist(), cases["error"].tolist()
        ([0, 1], [3.25, 1.0])
        """
        return cases_frame(self._estimate)

    def diagnose(
        self, *, workers: int | None = None, executor: Executor | None = None, progress: bool | None = None
    ) -> DiagnosisResult:
        """Fits the learners again, on up to all of the rows, to say which to use and what would help.

        It gives each learner's error and variance at the full size, its learning curve, a ceiling on the
        noise, the usual metrics, where the best learner fails, and advice. The result keeps the diagnosis,
        for `save` and `show`. An interrupt gives what is done, with a warning.

        Parameters
        ----------
        workers, executor, progress
            As for `decompose`.

        Raises
        ------
        InputError
            If there are under 16 rows, or the learners cannot be fitted again.

        Examples
        --------
        >>> import bvdesk
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> result = bvdesk.decompose(Ridge(), *load_diabetes(return_X_y=True))
        >>> result.diagnose().to_dict()["best"]
        ['Ridge']
        """
        from bvdesk.diagnosis.progress import attended_diagnosis

        check_progress(progress)
        diagnosis = attended_diagnosis(self._estimate, worker_count(workers, executor), executor, progress)
        assert isinstance(self._work, Work)
        self._estimate, self._work = (
            replace(self._estimate, diagnosis=diagnosis),
            replace(self._work, diagnosis=diagnosis),
        )
        return DiagnosisResult(self._work)

    def show(self) -> None:
        """Opens the window on a copy of the result, and returns. The window is a process of its own.

        Raises
        ------
        InputError
            If there is no display, as on a remote notebook server. Use `plot` or `save` there.

        Examples
        --------
        >>> import bvdesk
        >>> bvdesk.run("tradeoff").show()  # doctest: +SKIP
        """
        open_window(self._work)

    def plot(
        self, view: str | None = None, *, ax: Any = None, row: int | None = None
    ) -> "matplotlib.figure.Figure":
        """One of the window's views as a matplotlib figure, with the warnings as a footnote.

        Parameters
        ----------
        view
            Such as "fits", "pointwise" or "cases". By default the trade-off or, with no sweep, the bars.
        ax
            Matplotlib axes to draw into: one for each of the view's panels, or one to divide among them.
        row
            For "cases": the row whose predictions are shown, by its position from 0. By default the worst.

        Raises
        ------
        InputError
            If the result has no such view. The message lists those that it has.

        Examples
        --------
        >>> import bvdesk
        >>> experiment = {"problem": {"kind": "sine", "noise": 0.5}, "learners": [{"kind": "polynomial"}]}
        >>> bvdesk.run(experiment).plot("fits").axes[0].get_title()
        'Degree 3'
        """
        from bvdesk.export.drawing import draw, draw_into

        if view == "learning_curve":
            return self.diagnose().plot(ax=ax)
        scene = Scene(self._estimate)
        view = chosen_view(scene, view)
        figure = figure_of(scene if row is None else picking(scene, view, row), view)
        notes = warnings_of(self._estimate)
        return draw(figure, notes) if ax is None else draw_into(ax, figure, notes)

    def save(self, path: str | os.PathLike[str], *, view: str | None = None, pointwise: bool = False) -> None:
        """Writes the result to a file, whole or not at all. `load` has an example.

        Parameters
        ----------
        path
            Its ending gives the format: .bvdesk (saved work); .csv, .xlsx, .md, .tex or .json (the table);
            .png, .svg or .pdf (a figure); .gif (the figure over the sweep or, with none, as the run grows);
            .html (the report). Saved work that holds more is first copied.
        view
            The figure to write, as for `plot`. With "cases", a table lists the rows, worst first.
        pointwise
            Whether a table holds the terms at each test case.

        Raises
        ------
        InputError
            If the ending is unknown, or the file cannot be written.
        """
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
    count = worker_count(workers, executor)
    prepared = prepared_run(experiment, learning_sets, allow_import, reread_table)
    if isinstance(prepared, GivenWork):
        return Result(prepared.estimate(), prepared)
    started, earlier = prepared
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
    count = worker_count(workers, executor)
    prepared = prepared_run(experiment, learning_sets, allow_import, reread_table)
    if isinstance(prepared, GivenWork):
        return (Result(work.estimate(), work) for work in [prepared])  # a generator, which can be closed
    started, earlier = prepared
    partial = estimates(started, count, executor, remote=executor is not None)
    return (_result(started, estimate, earlier) for estimate in partial)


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
    protocol: str = "disjoint",
    groups: Any = None,
    time: Any = None,
    test: tuple[Any, Any] | None = None,
    sample_weight: Any = None,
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
        How many times the estimator is fitted.
    learning_size
        The rows in each learning set or, below 1, their share; by default 40%, or with `time` a quarter.
    seed
        Fixes the learning sets, and every `random_state` that is left open.
    loss
        For numbers "squared" (the default) or "poisson"; for classes "zero_one", "log" or "brier".
    decomposition
        Of "zero_one": "kohavi_wolpert" (the default), "domingos", "james" or "breiman".
    protocol
        "disjoint" is unbiased. "subsample" and "bootstrap" are there to compare with other tools.
    groups
        A label for each row, such as its patient. Rows that share one stay together.
    time
        A date or a number for each row. Models learn from earlier rows, and are tested on later ones.
    test
        `(X_test, y_test)`: the test cases of every model.
    sample_weight
        How much each case's loss counts (with `test`, each of its rows'), or "balanced" for the same total in
        each class. It does not weight the fit: `fit_params` can.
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
    from bvdesk.arguments.decompose import decompose_plan, raise_if_no_fit
    from bvdesk.arguments.rows import RowArguments

    count = worker_count(workers, executor)
    check_progress(progress)
    settings = {"learning_sets": learning_sets, "learning_size": learning_size, "seed": seed}
    choices = {"loss": loss, "decomposition": decomposition}
    in_parallel = count > 1 and not executor
    rows = RowArguments(groups, time, sample_weight, test)
    started = Run(
        decompose_plan(estimator, X, y, fit_params, protocol, settings | choices, rows, sweep, in_parallel)
    )
    if not (executor or started.plan.learners[0].is_isolated):
        count = 1  # threads would share the global random generators, such as libsvm's
    plan = started.plan
    work = Work(plan.experiment, plan.tables, plan, attend(started, count, executor, progress))
    estimate = work.estimate()
    raise_if_no_fit(estimate)
    if not started.is_finished:
        warnings.warn(interruption(started), stacklevel=2)
    return Result(estimate, work)


def from_predictions(
    predictions: Any,
    y: Any,
    *,
    loss: str | None = None,
    decomposition: str | None = None,
    sample_weight: Any = None,
) -> Result:
    """Splits the error of models that were trained elsewhere, from their predictions on the same test cases.

    Each model must have learnt from its own learning set, and none from the test cases. The sets are taken
    as independent: if they overlap, the variance comes out too low.

    Parameters
    ----------
    predictions
        Numbers or class labels, of the shape (learning sets, cases). Or probabilities, of the shape
        (learning sets, cases, classes), in the order of y's sorted labels; for two classes, the second's
        alone will do. Or a dict from learners' names to such arrays, whose differences are then paired.
    y
        The observed target of each test case.
    loss, decomposition
        As for `decompose`. With neither, labels and probabilities get the error rate, and numbers the
        squared error.
    sample_weight
        How much each case counts. It multiplies the case's terms, so the parts still sum to the error.

    Returns
    -------
    Result
        A row of terms for each learner. It can be plotted, exported, saved, and opened in the window.

    Raises
    ------
    InputError
        For a wrong shape, a NaN, labels that y does not have, or probabilities that do not sum to 1.

    Examples
    --------
    >>> import bvdesk
    >>> predictions = [[1.0, 4.0, 2.5], [3.0, 6.0, 4.5]]
    >>> row = bvdesk.from_predictions(predictions, y=[0.0, 3.0, 1.5]).to_frame().iloc[0]
    >>> [float(row[term]) for term in ("error", "bias2_plus_noise", "variance")]
    [5.0, 3.0, 2.0]
    """
    from bvdesk.arguments.predictions import given_work

    work = given_work(predictions, y, loss, decomposition, sample_weight)
    return Result(work.estimate(), work)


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


def _result(started: Run, estimate: Estimate, earlier: Work) -> Result:
    work = earlier.continued(started.plan, started.totals_so_far())
    return Result(replace(estimate, diagnosis=work.diagnosis), work)
