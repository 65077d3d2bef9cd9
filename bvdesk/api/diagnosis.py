"""What `diagnose` gives."""

import os
import warnings
from collections.abc import Mapping
from concurrent.futures import Executor
from math import inf
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bvdesk.api.arguments.design import ARGUMENTS
from bvdesk.api.arguments.frame_table import NAME
from bvdesk.decomposition.losses.catalogue import LOSSES
from bvdesk.engine.diagnosed import check_fitted, learner_named, rows_needed
from bvdesk.engine.plan import Plan
from bvdesk.engine.progress import attend
from bvdesk.errors import InputError, quoted
from bvdesk.export.diagnosis_files import body_html, write_diagnosis
from bvdesk.export.diagnosis_text import all_warnings, as_keys, as_text, record
from bvdesk.figures.views.learning_curve import diagnosis_figure
from bvdesk.learners.base import Trait
from bvdesk.storage.work import Work
from bvdesk.studies.using.predictor import USUAL_LEVEL, Predictor, check_level

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas

    from bvdesk.api.arguments.inputs import Examples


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
    is_safe = all(one.is_isolated for one in plan.learners if one.learner.has(Trait.USERS_CODE))
    return workers if plan.origin.can_continue or executor or is_safe else 1


def _as_arguments(settings: Mapping[str, Any]) -> str:
    return "pass " + ", ".join(
        f"{ARGUMENTS[key]}=X[{value!r}]" if key in ARGUMENTS else f"{key}={value!r}"
        for key, value in settings.items()
        if not (key == "keep" and "group" in settings)  # X keeps its columns anyway
    )


class DiagnosisResult:
    """The learners as they would be with all the rows. Printing it answers a practitioner's questions."""

    def __init__(self, work: Work, given: "Examples | None" = None) -> None:
        assert work.diagnosis is not None
        self._work, self._diagnosis = work, work.diagnosis
        self._columns = given.input_names if given else None
        has_classes = LOSSES[work.diagnosis.loss].for_classes
        self._labels = list(dict.fromkeys(given.y.tolist())) if given and has_classes else []
        self._predictors: dict[str, Predictor] = {}

    def _predictor(self, learner: str | None) -> Predictor:
        name = learner_named(self._diagnosis, learner).learner
        if name not in self._predictors:
            self._predictors[name] = Predictor(self._work.estimate(), name, self._work.cache())
        return self._predictors[name]

    def model(self, learner: str | None = None) -> Any:
        """A learner with its preparation, fitted to all the rows, as a scikit-learn estimator.

        Parameters
        ----------
        learner
            Its name in the diagnosis. None gives the chosen one.

        Returns
        -------
        estimator
            It predicts from a table like X, decides at the threshold that `miss_cost` gives, and can be
            pickled, cloned and fitted again. Your own estimator comes back as itself, unless `scale` or
            `miss_cost` needs something around it.
        """
        from bvdesk.api.model import estimator_of

        return estimator_of(self._predictor(learner), self._columns, self._labels)

    def predict(self, X: Any, level: float = USUAL_LEVEL, learner: str | None = None) -> "pandas.DataFrame":
        """Predictions for new rows, each with how far it can be trusted.

        Parameters
        ----------
        X
            A table with the inputs, in any order and letter case. Other columns are ignored. Gaps and unseen
            categories are counted in a warning.
        level
            The chance that the target falls between `low` and `high`.
        learner
            As for `model`.

        Returns
        -------
        pandas.DataFrame
            With X's index. For numbers: `prediction`, `low`, `high`, and `instability`, its standard
            deviation over other tables. For classes: `decision`; `probability`, of the class to find or else
            of the decision; and `flips`, the share of other tables that would decide otherwise. For both,
            `unusual` marks a row far outside those that were learnt from.
        """
        from bvdesk.api.model import predicted_frame

        check_level(level)
        frame, said = predicted_frame(self._predictor(learner), X, level, self._columns, self._labels)
        if said:
            warnings.warn(" ".join(said), stacklevel=2)
        return frame

    def rows_needed(self, error: float, learner: str | None = None) -> dict[str, int | None] | None:
        """How many rows, or groups if the rows are split by them, would bring the error down to `error`.

        Parameters
        ----------
        error
            In the loss's own units, as in `to_dict()`: for a typical error of 3, pass 9; for 5%, pass 0.05.
            It is never a cost.
        learner
            As for `model`.

        Returns
        -------
        dict or None
            "value", with its interval "low" and "high". It is None if ten times the table would not do, and
            "high" is None if that might not.
        """
        if isinstance(error, bool) or not isinstance(error, Real) or not 0 <= float(error) < inf:
            raise InputError(f"must be a number of at least 0, not {quoted(error)}.", ("error",))
        needed = rows_needed(self._diagnosis, learner_named(self._diagnosis, learner), float(error))
        return needed and needed._asdict()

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
