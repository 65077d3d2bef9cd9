"""Turns the arguments of `bvdesk.decompose` into a plan, refusing any that could give a wrong number."""

from collections.abc import Mapping
from time import perf_counter
from typing import Any

import numpy as np
import pandas
from scipy.sparse import issparse
from sklearn.base import clone, is_classifier, is_regressor

from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import Plan, make_plan
from bvdesk.errors import InputError, quoted
from bvdesk.learners.live import LiveEstimator
from bvdesk.learning_set import Array, numbered_inputs
from bvdesk.problems.arrays import Arrays
from bvdesk.problems.table_store import TableStore
from bvdesk.tables.dataset import MAX_CLASSES, MAX_NUMBERED_CLASSES, dataset_of_arrays
from bvdesk.tables.table import Column, Table

# Threads serve an estimator that releases the GIL; processes serve any, but take a second or two to start.
WORTH_PROCESSES_SECONDS = 2.0


def live_plan(
    estimator: Any, x: Any, y: Any, protocol: str, settings: Mapping[str, object], in_parallel: bool
) -> Plan:
    if isinstance(estimator, type) or not all(hasattr(estimator, method) for method in ("fit", "predict")):
        raise InputError(
            f"must be an object with fit and predict, such as Ridge(), not {quoted(estimator)}.",
            ("estimator",),
        )
    shape = _shape(x)
    values = _target(x, y, shape[0])
    labels, codes = _classes(values) if _has_classes(estimator, values) else (None, _numbers(values))
    columns = getattr(x, "columns", None)
    names = tuple(map(str, columns)) if columns is not None else numbered_inputs(int(np.prod(shape[1:])))
    classes = () if labels is None else tuple(map(str, labels))
    column = Column(_target_name(y), "text" if classes else "number", codes.astype(float), classes)
    tables = TableStore(Table((column,), _warnings(x, codes, classes)))
    problem = Arrays.parse({"inputs": names, "protocol": protocol})

    def plan(isolated: bool) -> Plan:
        learner = LiveEstimator.around(estimator, x, labels, isolated)
        return make_plan(Experiment.parse({**settings, "problem": problem, "learners": [learner]}), tables)

    local = plan(isolated=False)
    if in_parallel and _trial_seconds(local) * local.experiment.learning_sets > WORTH_PROCESSES_SECONDS:
        return plan(isolated=_can_travel((clone(estimator, safe=False), x)))
    return local


def _shape(x: Any) -> tuple[int, ...]:
    shape = getattr(x, "shape", None)
    if shape is None and isinstance(x, list | tuple) and x:
        is_nested = isinstance(x[0], list | tuple | np.ndarray)
        shape = (len(x), len(x[0])) if is_nested else (len(x),)
    if not shape or 0 in shape:
        raise InputError(
            "must be an array, a list or a data frame with one row for each case, and not empty.", ("X",)
        )
    return tuple(shape)


def _target_name(y: Any) -> str:
    name = y.columns[0] if isinstance(y, pandas.DataFrame) else getattr(y, "name", None)
    return name if isinstance(name, str) and name else "y"


def _target(x: Any, y: Any, rows: int) -> Array:
    try:
        values = np.asarray(y)
    except ValueError:
        raise InputError("must have one value for each case.", ("y",)) from None
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise InputError(f"must be a single column of values; its shape is {values.shape}.", ("y",))
    if len(values) != rows:
        raise InputError(f"has {len(values):,} values, but X has {rows:,} rows.", ("y",))
    given = np.asarray(y, dtype=object).ravel()
    masked = np.ma.count_masked(y) if np.ma.isMaskedArray(y) else 0
    if missing := int(masked or pandas.isna(given).sum()):
        raise InputError(f"has {missing:,} missing values. Drop those rows first.", ("y",))
    if np.ma.isMaskedArray(x) and np.ma.is_masked(x):
        raise InputError("has masked values, which estimators would use. Pass X.filled(np.nan).", ("X",))
    if values.dtype.kind == "U" and not all(isinstance(value, str) for value in given):
        raise InputError("mixes text and numbers. Make them all text, or all numbers.", ("y",))
    _check_index(x, y)
    return values


def _check_index(x: Any, y: Any) -> None:
    """Rows are matched by position, which is suspect if the labels that both have come in another order."""
    frames = (pandas.DataFrame, pandas.Series)
    if not (isinstance(x, frames) and isinstance(y, frames)):
        return
    in_x, in_y = x.index.to_flat_index(), y.index.to_flat_index()
    if in_x[in_x.isin(in_y)].tolist() != in_y[in_y.isin(in_x)].tolist() and not in_x.equals(in_y):
        raise InputError(
            "has the index of X in another order, so matching rows by position may be wrong. "
            "Pass y.loc[X.index] to match by label, or y.to_numpy() to match by position.",
            ("y",),
        )


def _has_classes(estimator: Any, values: Array) -> bool:
    try:
        if is_classifier(estimator) or is_regressor(estimator):
            return bool(is_classifier(estimator))
    except AttributeError:  # it does not descend from scikit-learn's base class
        pass
    declared = getattr(estimator, "_estimator_type", None)
    if declared in ("classifier", "regressor"):
        return bool(declared == "classifier")
    if values.dtype.kind not in "iuf":
        return True
    return bool((values == np.floor(values)).all()) and len(np.unique(values)) <= MAX_NUMBERED_CLASSES


def _classes(values: Array) -> tuple[Array, Array]:
    try:
        labels, codes = np.unique(
            np.array(values.tolist()) if _holds_numbers(values) else values, return_inverse=True
        )
    except TypeError:
        raise InputError(
            "mixes labels of different types. Make them all text, or all numbers.", ("y",)
        ) from None
    if labels.dtype.kind == "f" and (labels != np.floor(labels)).any():
        raise InputError(
            "holds fractions, but the estimator is a classifier. Use a regressor, or class labels.", ("y",)
        )
    if not 2 <= len(labels) <= MAX_CLASSES:
        raise InputError(
            f"must have 2 to {MAX_CLASSES} classes for a classifier, not {len(labels):,}.", ("y",)
        )
    return labels, codes


def _holds_numbers(values: Array) -> bool:
    return values.dtype == object and all(
        isinstance(value, int | float | np.number | np.bool_) for value in values
    )


def _numbers(values: Array) -> Array:
    if values.dtype.kind not in "iufb" and not _holds_numbers(values):
        raise InputError(
            f"holds {quoted(values[0])}, but the estimator is a regressor, which needs numbers.", ("y",)
        )
    numbers = values.astype(float)
    if not np.isfinite(numbers).all():
        raise InputError("has infinite values. Drop those rows first.", ("y",))
    return numbers


def _warnings(x: Any, codes: Array, classes: tuple[str, ...]) -> tuple[str, ...]:
    """About rare classes and duplicate rows. Each row's fingerprint stands in for its inputs."""
    try:
        rows = (
            np.arange(len(codes))
            if issparse(x)
            else pandas.util.hash_pandas_object(pandas.DataFrame(x), index=False)
        )
    except (TypeError, ValueError):  # not a table: images, say
        rows = np.arange(len(codes))
    return dataset_of_arrays(pandas.factorize(rows)[0][:, None], codes, ("X",), "y", classes or None).warnings


def _trial_seconds(plan: Plan) -> float:
    learner, draw = plan.courses[0].learner, plan.sources[0].round(0).draws[0]
    learner.load()
    start = perf_counter()
    try:
        learner.fit(draw.data, 0).predict(draw.test_x)
    except Exception:  # the run counts and reports it
        return 0.0
    return perf_counter() - start


def _can_travel(objects: object) -> bool:
    from loky.backend.reduction import dumps

    try:
        dumps(objects)
    except Exception:
        return False
    return True
