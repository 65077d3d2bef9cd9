"""What `diagnose` gives."""

import os
import warnings
from collections.abc import Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bvdesk.api.arguments.design import ARGUMENTS
from bvdesk.api.arguments.frame_table import NAME
from bvdesk.engine.diagnosed import check_fitted
from bvdesk.engine.plan import Plan
from bvdesk.engine.progress import attend
from bvdesk.export.diagnosis_files import body_html, write_diagnosis
from bvdesk.export.diagnosis_text import all_warnings, as_keys, as_text, record
from bvdesk.figures.views.learning_curve import diagnosis_figure
from bvdesk.storage.work import Work

if TYPE_CHECKING:
    import matplotlib.figure


def diagnosed(work: Work, workers: int, executor: Executor | None, progress: bool | None) -> Work:
    """With its diagnosis, which after an interrupt is partial."""
    assert work.plan is not None
    study = work.study(work.plan, diagnoses=True)
    if not study.is_finished:
        attend(study, safe_workers(work.plan, workers, executor), executor, progress)
    if (diagnosis := study.diagnosis()) is None:
        raise KeyboardInterrupt
    check_fitted(diagnosis)
    return work.continued_by(study, diagnosis)


def safe_workers(plan: Plan, workers: int, executor: Executor | None) -> int:
    """Live estimators on threads would share the global random generators, such as libsvm's."""
    return workers if plan.origin.can_continue or executor or plan.learners[0].is_isolated else 1


def _as_arguments(settings: Mapping[str, Any]) -> str:
    return "pass " + ", ".join(
        f"{ARGUMENTS[key]}=X[{value!r}]" if key in ARGUMENTS else f"{key}={value!r}"
        for key, value in settings.items()
        if not (key == "keep" and "group" in settings)  # X keeps its columns anyway
    )


class DiagnosisResult:
    """The learners as they would be with all the rows. Printing it answers a practitioner's questions."""

    def __init__(self, work: Work) -> None:
        assert work.diagnosis is not None
        self._work, self._diagnosis = work, work.diagnosis

    def to_dict(self) -> dict[str, Any]:
        """The diagnosis as plain values. What cannot be had is None, and a warning says why."""
        return record(self._diagnosis)

    def plot(self, *, ax: Any = None) -> "matplotlib.figure.Figure":
        """The learning curves beside each learner's error at the full size. `ax` is as for `Result.plot`."""
        from bvdesk.export.drawing import draw, draw_into

        figure, notes = diagnosis_figure(self._diagnosis), all_warnings(self._diagnosis)
        return draw(figure, notes) if ax is None else draw_into(ax, figure, notes)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it to a file, whole or not at all.

        Parameters
        ----------
        path
            Its ending gives the format: .html (the report); .json, .xlsx, .csv, .md or .tex (the numbers);
            .png, .svg or .pdf (the figure); .bvdesk (saved work, with the result that it came from).
        """
        if remark := write_diagnosis(Path(path), self._work):
            warnings.warn(remark, stacklevel=2)

    def __repr__(self) -> str:
        is_called = not self._work.origin.can_continue or self._work.experiment.problem.table_path == NAME
        return as_text(self._diagnosis, switch=_as_arguments if is_called else as_keys)

    def _repr_html_(self) -> str:
        return body_html(self._diagnosis)
