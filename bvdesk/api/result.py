"""What the Python functions give back."""

import os
import warnings
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bvdesk.api.diagnosis import DiagnosisResult, diagnosed
from bvdesk.engine.driver import worker_count
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.progress import check_progress
from bvdesk.engine.warnings import warnings_of
from bvdesk.errors import InputError
from bvdesk.export.cases import cases_frame
from bvdesk.export.json_result import record
from bvdesk.export.outputs import chosen_view, write_output
from bvdesk.export.sheets import results_sheet
from bvdesk.export.table_formats import as_html, as_plain_text, notes_as_html
from bvdesk.export.window_process import open_window
from bvdesk.figures.building import figure_of
from bvdesk.figures.case_listing import picking
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.cases import CASES
from bvdesk.figures.views.catalogue import VIEWS
from bvdesk.storage.work import Work

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas


class Result:
    """The estimates of a run. It does not change, even while the run goes on.

    `run`, `stream`, `decompose`, `from_predictions` and `load` give one. Printing it shows the table of
    terms with their 95% intervals, and its warnings.
    """

    def __init__(self, estimate: Estimate, work: Work) -> None:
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
        frame.attrs["warnings"] = list(sheet.warnings)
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
        """Says which learner to use, how good it is, and what would help.

        To the terms at the full size it adds learning curves, a ceiling on the noise, the usual metrics,
        where the chosen learner fails, and advice. That takes a few fits of other learners. The result keeps
        the diagnosis, for `save` and `show`. An interrupt gives what is done, with a warning.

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
        check_progress(progress)
        self._work = diagnosed(self._work, worker_count(workers, executor), executor, progress)
        self._estimate = self._work.estimate()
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

        The result never changes. So "learning_curve" makes a diagnosis anew, unless `diagnose` came first.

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

        if view in VIEWS and VIEWS[view].needs_diagnosis:
            return DiagnosisResult(diagnosed(self._work, worker_count(None), None, None)).plot(ax=ax)
        scene = Scene(self._estimate)
        view = chosen_view(scene, view)
        if row is not None and not VIEWS[view].lists_cases:
            raise InputError(f'applies only to the view "{CASES.name}".', ("row",))
        figure = figure_of(scene if row is None else picking(scene, row), view)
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
