"""Turns the arguments of `bvdesk.decompose` into a plan, refusing any that could give a wrong number."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from scipy.sparse import issparse

from bvdesk.arguments.estimators import GivenEstimator, as_learners, checked_sweep, given_estimators
from bvdesk.arguments.labels import index_of, row_label_table
from bvdesk.arguments.rows import ARGUMENTS, RowArguments, findings_on
from bvdesk.arguments.targets import (
    as_classes,
    as_numbers,
    check_index,
    holds_numbers,
    target_name,
    target_values,
)
from bvdesk.decomposition.losses.catalogue import LOSSES
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import Plan, VariantGroup, make_plan
from bvdesk.engine.workers import processes
from bvdesk.errors import InputError, foreign_code, quoted
from bvdesk.learners.base import Trait
from bvdesk.learners.scikit.checks import (
    estimator_type,
    takes_kernel,
)
from bvdesk.learners.scikit.fit import estimator_fit
from bvdesk.learners.scikit.python_estimator import EstimatorMaker
from bvdesk.learning_set import Array, numbered_inputs
from bvdesk.problems.arrays import Arrays
from bvdesk.problems.table_store import TableStore
from bvdesk.tables.dataset import row_warnings
from bvdesk.tables.design import BALANCED
from bvdesk.tables.table import Column, Table
from bvdesk.tables.targets import looks_like_classes, numbered_class_findings
from bvdesk.tables.wording import listed
from bvdesk.user_rows import UserData

WORTH_PROCESSES_SECONDS = 2.0  # they take a second or two to start


@contextmanager
def _errors_naming_arguments() -> Iterator[None]:
    """The engine names the keys of an experiment file, which the caller has never seen."""
    try:
        yield
    except InputError as error:
        key = str(error.field[-1]) if error.field else ""
        if key not in ARGUMENTS or error.field[0] in ("fit_params", "estimator"):
            raise
        raise InputError(error.reason.removeprefix(f'"{ARGUMENTS[key]}" '), (ARGUMENTS[key],)) from None


@_errors_naming_arguments()
def decompose_plan(
    estimator: Any,
    x: Any,
    y: Any,
    fit_params: Mapping[str, Any] | None,
    protocol: str,
    settings: Mapping[str, object],
    rows: RowArguments,
    sweep: object,
    in_parallel: bool,
) -> Plan:
    estimators = given_estimators(estimator)
    example, swept = _shared_example(estimators), checked_sweep(sweep, estimators)
    shape, values = _checked_pair(x, y)
    test_x, test_values = (
        (None, values[:0]) if rows.test is None else _test_cases(x, values, *rows.test_pair())
    )
    values = np.concatenate([values, test_values])
    has_classes, is_guess = _has_classes(example, values, settings["loss"])
    labels, codes = as_classes(values) if has_classes else ((), as_numbers(values))
    names = _column_names(x) or numbered_inputs(int(np.prod(shape[1:])))
    classes = tuple(map(str, labels))
    target = Column(target_name(y), "text" if classes else "number", codes.astype(float), classes)
    further = tuple(rows.columns(x, shape[0], len(test_values)))
    roles = {key: name for key, name in ARGUMENTS.items() if name in (one.name for one in further)}
    roles |= {"weight": BALANCED} if rows.is_balanced else {}
    problem, is_kernel = Arrays.parse({"inputs": names, "protocol": protocol, **roles}), takes_kernel(example)
    if target.name in roles.values():
        target = replace(target, name="y")
    table = Table((target, *further), understood={"test_rows": len(test_values)} if len(test_values) else {})
    design = problem.design(table)
    warnings = [*findings_on(x, test_x, target, design), *design.warnings()]
    warnings += numbered_class_findings(target.name, classes, 'pass loss="squared"') * is_guess
    warnings += row_warnings(np.empty((len(codes), 0)), codes, (), classes or None)
    whole_params, row_params = _split_fit_params(fit_params, x, shape[0])
    index = index_of(shape[0], x, y)
    if test_x is not None:
        index = index.append(index_of(len(test_values), *rows.test_pair()))
    inputs = () if is_kernel else (x,) if test_x is None else (x, test_x)
    beside = row_label_table(index, labels, *inputs)
    tables = TableStore(replace(table, warnings=tuple(map(str, warnings)), row_labels=beside))
    test_x = None if test_x is None else _indexable(test_x, shape, is_kernel)
    tables.user_data = UserData(_indexable(x, shape, is_kernel), row_params, is_kernel, test_x, shape[0])

    def plan(traits: Sequence[Trait]) -> Plan:
        makers = [
            EstimatorMaker(one.make, tuple(labels), one.is_copied, whole_params, own)
            for one, own in zip(estimators, traits, strict=True)
        ]
        learners = as_learners(estimators, makers, swept)
        try:
            experiment = Experiment.parse(
                {**settings, "problem": problem, "learners": learners, "sweep": swept}
            )
            return make_plan(experiment, tables)
        except InputError as error:
            if error.field[:1] != ("learners",):
                raise
            at = error.field[1] if len(error.field) > 1 else 0
            raise InputError(error.reason, estimators[int(at)].field) from error.__cause__

    local = plan([Trait.USERS_CODE] * len(estimators))
    traits = _traits_by_trial(local, estimators, in_parallel)
    return local if set(traits) == {Trait.USERS_CODE} else plan(traits)


def _traits_by_trial(plan: Plan, estimators: Sequence[GivenEstimator], in_parallel: bool) -> list[Trait]:
    traits, seconds = [], 0.0
    for planned, given in zip(plan.learners, estimators, strict=True):
        traits.append(Trait.USERS_CODE)
        may_lack_probabilities = plan.loss.needs_probabilities and not hasattr(given.example, "predict_proba")
        if in_parallel or may_lack_probabilities or not hasattr(given.example, "predict"):
            taken, only_picks = _trial(planned.groups[0], given)
            seconds += taken * sum(len(group.variants) for group in planned.groups)
            if may_lack_probabilities and only_picks:
                traits[-1] |= Trait.NO_PROBABILITIES
    is_slow = in_parallel and seconds * plan.experiment.learning_sets > WORTH_PROCESSES_SECONDS
    # All or none, since those left on threads would share the global random generators.
    if is_slow and _can_travel(plan.experiment.learners, plan.tables.user_data):
        return [own | Trait.ISOLATED for own in traits]
    return traits


def raise_if_no_fit(estimate: Estimate) -> None:
    tried = [row for row in estimate.rows if row.sets]
    if all(row.failed == row.sets for row in tried):
        who = listed(list(dict.fromkeys(row.learner for row in tried)))
        raise InputError(f"every fit of {who} failed. The first: {tried[0].failure}", ("estimator",))


def _shared_example(estimators: Sequence[GivenEstimator]) -> Any:
    """One that speaks for all, on what X and y hold."""
    declared = {estimator_type(one.example): one for one in reversed(estimators)}
    if "classifier" in declared and "regressor" in declared:
        first, second = (quoted(declared[kind].name) for kind in ("classifier", "regressor"))
        raise InputError(f"mixes a classifier, {first}, and a regressor, {second}.", ("estimator",))
    if len({takes_kernel(one.example) for one in estimators}) > 1:
        raise InputError("mixes estimators that take X as a kernel with others that do not.", ("estimator",))
    return (declared.get("classifier") or declared.get("regressor") or estimators[0]).example


def _indexable(x: Any, shape: tuple[int, ...], is_kernel: bool) -> Any:
    if is_kernel and shape != (shape[0], shape[0]):
        raise InputError(
            f"must have a row and a column for each case, being a precomputed kernel, not {shape}.",
            ("X",),
        )
    if issparse(x):
        return x if x.format in ("csr", "csc") else x.tocsr()  # not every format can give its rows
    return np.asarray(x) if is_kernel else x


def _split_fit_params(
    given: Mapping[str, Any] | None, x: Any, rows: int
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those passed whole, and those with a value for each row, which are cut with the rows."""
    if given is None:
        return {}, {}
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise InputError(f"must be a dict of fit's arguments by name, not {quoted(given)}.", ("fit_params",))
    whole, by_row = {}, {}
    for name, value in given.items():
        length = (len(value),) if isinstance(value, list | tuple) else tuple(getattr(value, "shape", ()))[:1]
        if length == (rows,):
            check_index(x, value, ("fit_params", name))
            by_row[name] = value
        elif length and name.rpartition("__")[2] in ("sample_weight", "groups"):
            raise InputError(f"has {length[0]:,} values, but X has {rows:,} rows.", ("fit_params", name))
        else:
            whole[name] = value
    return whole, by_row


def _shape(x: Any) -> tuple[int, ...]:
    shape = getattr(x, "shape", None)
    if shape is None and isinstance(x, list | tuple) and x:
        is_nested = isinstance(x[0], list | tuple | np.ndarray)
        shape = (len(x), len(x[0])) if is_nested else (len(x),)
    if not shape or 0 in shape:
        raise InputError(
            "must be an array, a list or a data frame with one row for each case, and not empty.", ("X",)
        )
    if np.ma.isMaskedArray(x) and np.ma.is_masked(x):
        raise InputError("has masked values, which estimators would use. Pass X.filled(np.nan).", ("X",))
    return tuple(shape)


def _checked_pair(x: Any, y: Any) -> tuple[tuple[int, ...], Array]:
    """The shape of X, and the values of y."""
    shape, values = _shape(x), target_values(y)
    if len(values) != shape[0]:
        raise InputError(f"has {len(values):,} values, but X has {shape[0]:,} rows.", ("y",))
    check_index(x, y, ("y",))
    return shape, values


def _column_names(x: Any) -> tuple[str, ...] | None:
    columns = getattr(x, "column_names", None) or getattr(x, "columns", None)
    return None if columns is None else tuple(map(str, columns))


def _test_cases(x: Any, values: Array, test_x: Any, test_y: Any) -> tuple[Any, Array]:
    try:
        shape, test_values = _checked_pair(test_x, test_y)
    except InputError as error:
        raise error.inside("test") from None
    own, names = _column_names(x), _column_names(test_x)
    if shape[1:] != _shape(x)[1:] or (own and names and own != names):
        found, wanted = (
            listed(one) if one and own and names else size
            for one, size in ((names, shape[1:]), (own, _shape(x)[1:]))
        )
        raise InputError(f"must have the columns of X, in their order: {wanted}, not {found}.", ("test", "X"))
    if isinstance(values[0], str) != isinstance(test_values[0], str):
        raise InputError(
            f"holds {quoted(test_values[0])}, but y holds {quoted(values[0])}. Use one type.", ("test", "y")
        )
    if test_x is x:
        raise InputError("holds the very rows that are learnt from. Pass other rows.", ("test",))
    return test_x, test_values


def _has_classes(estimator: Any, values: Array, loss: object) -> tuple[bool, bool]:
    """By what the estimator declares, else by the loss, else as for a table; and whether it is a guess."""
    declared = estimator_type(estimator)
    if declared in ("classifier", "regressor"):
        return declared == "classifier", False
    if named := LOSSES.get(str(loss).strip().casefold()):
        return named.for_classes, False
    if values.dtype.kind not in "iuf" and not holds_numbers(values):
        return True, False
    return looks_like_classes(values.astype(float)), True


def _trial(group: VariantGroup, given: GivenEstimator) -> tuple[float, bool]:
    """How long one fit takes, and whether it only picks a class. Refuses a fit that has no `predict`.

    Only a fit shows these: a stack gains its methods by fitting, and a network's `predict` gives shares.
    """
    learner, draw = group.variants[0], group.source.round(0).draws[0]
    learner.load()
    start, fitted, only_picks = perf_counter(), None, False
    with suppress(InputError):  # the run counts and reports it
        fit = learner.fit(draw.data, 0)
        fitted = estimator_fit(fit)
        only_picks = bool(np.isin(fit.decide(draw.test_x), (0, 1)).all())
    if fitted and not hasattr(fitted.estimator, "predict"):
        raise InputError(f"{learner.describe()} has no predict, even when it is fitted.", given.field)
    return perf_counter() - start, only_picks and not (fitted and fitted.has_probabilities)


def _can_travel(*objects: object) -> bool:
    """Whether a worker process can rebuild the user's objects."""
    try:
        with foreign_code():
            return processes.call(partial(bool, objects))
    except InputError:
        return False
