"""Turns the arguments of `bvdesk.decompose` into a plan, refusing any that could give a wrong number."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
import pandas
from scipy.sparse import issparse

from bvdesk.engine.estimate import Estimate
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import Plan, make_plan
from bvdesk.engine.workers import processes
from bvdesk.errors import FieldPath, InputError, as_sentence, foreign_code, quoted
from bvdesk.learners.scikit.checks import (
    FRESH_ESTIMATOR,
    estimator_type,
    needs_adapter,
    takes_kernel,
    unsuitability,
)
from bvdesk.learners.scikit.copies import copy_of
from bvdesk.learners.scikit.python_estimator import LiveObjects, PythonEstimator
from bvdesk.learning_set import Array, numbered_inputs
from bvdesk.problems.arrays import Arrays
from bvdesk.problems.table_store import TableStore
from bvdesk.tables.dataset import MAX_CLASSES, dataset_of_arrays, looks_like_classes, scale_fault
from bvdesk.tables.table import Column, Table

WORTH_PROCESSES_SECONDS = 2.0  # they take a second or two to start


def live_plan(
    estimator: Any,
    x: Any,
    y: Any,
    fit_params: Mapping[str, Any] | None,
    protocol: str,
    settings: Mapping[str, object],
    in_parallel: bool,
) -> Plan:
    make, example = _maker(estimator)
    shape = _shape(x)
    values = _target(x, y, shape[0])
    has_classes = _has_classes(example, values, settings["loss"])
    labels, codes = _classes(values) if has_classes else ((), _numbers(values))
    columns = getattr(x, "column_names", None) or getattr(x, "columns", None)
    names = tuple(map(str, columns)) if columns is not None else numbered_inputs(int(np.prod(shape[1:])))
    classes = tuple(map(str, labels))
    column = Column(_target_name(y), "text" if classes else "number", codes.astype(float), classes)
    tables = TableStore(Table((column,), _warnings(x, codes, classes)))
    problem = Arrays.parse({"inputs": names, "protocol": protocol})
    is_kernel = takes_kernel(example)
    objects = LiveObjects(
        make, _indexable(x, shape, is_kernel), tuple(labels), _is_estimator(estimator), is_kernel
    )
    objects = _with_fit_params(objects, fit_params, x, shape[0])

    def plan(**found: Any) -> Plan:
        learner = PythonEstimator.around(example, replace(objects, **found))
        return make_plan(Experiment.parse({**settings, "problem": problem, "learners": [learner]}), tables)

    local = plan()
    may_lack_probabilities = local.loss in ("log", "brier") and not hasattr(example, "predict_proba")
    if not (in_parallel or may_lack_probabilities):
        return local
    seconds, predicted = _trial(local)
    is_slow = in_parallel and seconds * local.experiment.learning_sets > WORTH_PROCESSES_SECONDS
    # A network's `predict` gives probabilities, and only a fit shows that.
    gives_only_classes = may_lack_probabilities and predicted is not None and np.isin(predicted, (0, 1)).all()
    return plan(is_isolated=is_slow and _can_travel(objects), gives_probabilities=not gives_only_classes)


def raise_if_no_fit(estimate: Estimate) -> None:
    (row,) = estimate.rows
    if row.failed == row.sets:
        raise InputError(f"every fit of {row.learner} failed. The first: {row.failure}", ("estimator",))


def _is_estimator(value: Any) -> bool:
    return not isinstance(value, type) and all(hasattr(value, method) for method in ("fit", "predict"))


def _maker(estimator: Any) -> tuple[Callable[[], Any], Any]:
    """A function that makes a new estimator for each fit, and one that it has made."""
    is_function = callable(estimator) and not hasattr(estimator, "fit") and not isinstance(estimator, type)
    make = estimator if is_function else partial(copy_of, estimator)
    try:
        if reason := needs_adapter(estimator if isinstance(estimator, type) else type(estimator)):
            raise InputError(reason)
        with foreign_code():
            example = make()
            is_shared = example is make()
        if not _is_estimator(example):
            raise InputError(
                "must be an object with fit and predict, such as Ridge(), or a function of no arguments that "
                f"makes one, not {quoted(example)}."
            )
        if reason := needs_adapter(type(example)) or unsuitability(example):
            raise InputError(as_sentence(reason))
        if is_shared:
            raise InputError(
                f"gives the same {type(example).__name__} each time, which keeps what it has learnt from one "
                f"fit to the next. {FRESH_ESTIMATOR}."
            )
    except InputError as error:
        raise error.inside("estimator") from error.__cause__
    return make, example


def _indexable(x: Any, shape: tuple[int, ...], is_kernel: bool) -> Any:
    if is_kernel and shape != (shape[0], shape[0]):
        raise InputError(
            f"must have a row and a column for each case, being a precomputed kernel, not {shape}.",
            ("X",),
        )
    if issparse(x):
        return x if x.format in ("csr", "csc") else x.tocsr()  # not every format can give its rows
    return np.asarray(x) if is_kernel else x


def _with_fit_params(objects: LiveObjects, given: Mapping[str, Any] | None, x: Any, rows: int) -> LiveObjects:
    """As in scikit-learn, an argument with a value for each row is cut with the rows."""
    if given is None:
        return objects
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise InputError(f"must be a dict of fit's arguments by name, not {quoted(given)}.", ("fit_params",))
    whole, by_row = {}, {}
    for name, value in given.items():
        length = (len(value),) if isinstance(value, list | tuple) else tuple(getattr(value, "shape", ()))[:1]
        if length == (rows,):
            _check_index(x, value, ("fit_params", name))
            by_row[name] = value
        elif length and name.rpartition("__")[2] in ("sample_weight", "groups"):
            raise InputError(f"has {length[0]:,} values, but X has {rows:,} rows.", ("fit_params", name))
        else:
            whole[name] = value
    return replace(objects, fit_params=whole, row_params=by_row)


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
    _check_index(x, y, ("y",))
    return values


def _check_index(x: Any, y: Any, field: FieldPath) -> None:
    """Rows are matched by position, which is suspect if the labels that both have come in another order."""
    frames = (pandas.DataFrame, pandas.Series)
    if not (isinstance(x, frames) and isinstance(y, frames)):
        return
    in_x, in_y = x.index.to_flat_index(), y.index.to_flat_index()
    if in_x[in_x.isin(in_y)].tolist() != in_y[in_y.isin(in_x)].tolist() and not in_x.equals(in_y):
        raise InputError(
            "has the index of X in another order, so matching rows by position may be wrong. "
            f"Pass {field[-1]}.loc[X.index] to match by label, or its .to_numpy() to match by position.",
            field,
        )


def _has_classes(estimator: Any, values: Array, loss: object) -> bool:
    """By what the estimator says of itself, else by the loss, else as for a table."""
    declared = estimator_type(estimator)
    if declared in ("classifier", "regressor"):
        return declared == "classifier"
    if loss is not None:
        return str(loss).strip().casefold() != "squared"
    if values.dtype.kind not in "iuf" and not _holds_numbers(values):
        return True
    return looks_like_classes(values.astype(float))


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
    if reason := scale_fault(numbers):
        raise InputError(reason, ("y",))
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


def _trial(plan: Plan) -> tuple[float, Array | None]:
    """How long one fit takes, and what it predicts."""
    learner, draw = plan.learners[0].learner, plan.sources[0].round(0).draws[0]
    learner.load()
    start = perf_counter()
    try:
        predicted = learner.fit(draw.data, 0).decide(draw.test_x)
    except InputError:  # the run counts and reports it
        predicted = None
    return perf_counter() - start, predicted


def _can_travel(objects: LiveObjects) -> bool:
    """Whether a worker process can rebuild the user's objects."""
    try:
        with foreign_code():
            return processes.call(partial(bool, objects))
    except InputError:
        return False
