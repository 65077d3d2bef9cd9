"""The `estimator` and `sweep` arguments of `bvdesk.decompose`, checked and turned into learners."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from bvdesk.engine.experiment import MAX_LEARNERS
from bvdesk.engine.sweep import Sweep, SweptParameter
from bvdesk.engine.workers import processes
from bvdesk.errors import FieldPath, InputError, as_sentence, foreign_code, quoted, suggestion
from bvdesk.learners.scikit.checks import (
    FRESH_ESTIMATOR,
    estimator_type,
    needs_adapter,
    takes_kernel,
    unsuitability,
)
from bvdesk.learners.scikit.copies import copy_of, parameters_of
from bvdesk.learners.scikit.python_estimator import EstimatorMaker, PythonEstimator


@dataclass(frozen=True, eq=False)
class GivenEstimator:
    """One of the user's estimators."""

    name: str | None  # its key, if it came in a dict
    make: Callable[[], Any]  # a new one, for each fit
    example: Any
    is_copied: bool  # from an estimator; otherwise the user's own function makes it

    @property
    def field(self) -> FieldPath:
        return _field(self.name)

    def parameter_names(self) -> list[str]:
        """Those that a sweep can set."""
        with foreign_code():
            return list(parameters_of(self.example)) if hasattr(self.example, "set_params") else []


def given_estimators(estimator: Any) -> list[GivenEstimator]:
    if not isinstance(estimator, Mapping) or _is_estimator(estimator):
        return [given_estimator(None, estimator)]
    if not 0 < len(estimator) <= MAX_LEARNERS:
        raise InputError(f"must hold 1 to {MAX_LEARNERS} estimators, not {len(estimator)}.", ("estimator",))
    for name in estimator:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"must have names as its keys, not {quoted(name)}.", ("estimator",))
    return [given_estimator(name, one) for name, one in estimator.items()]


def checked_sweep(sweep: object, estimators: Sequence[GivenEstimator]) -> Sweep | None:
    """With scikit-learn's names spelt as an experiment spells them: "params.ridge__alpha"."""
    if sweep is None:
        return None
    known = dict.fromkeys([*(name for one in estimators for name in one.parameter_names()), "learning_size"])

    def respelt(swept: SweptParameter, *path: str) -> str:
        name = swept.parameter.removeprefix("params.")
        if name not in known:
            nested = [one for one in known if one.endswith(f"__{name}")]
            hint = f"Did you mean {quoted(nested[0])}?" if nested else suggestion(name, known)
            raise InputError(f"no estimator has {quoted(name)}. {hint}", (*path, "parameter"))
        return name if swept.parameter == "learning_size" else f"params.{name}"

    try:
        if not isinstance(sweep, Mapping) or not sweep.keys() & {"parameter", "values"}:
            raise InputError(
                f'must be a dict such as {{"parameter": "alpha", "values": [0.1, 1]}}, not {quoted(sweep)}.'
            )
        parsed = Sweep.parse(sweep)
        across = parsed.across and parsed.across.changed(parameter=respelt(parsed.across, "across"))
        return parsed.changed(parameter=respelt(parsed), across=across)
    except InputError as error:
        raise error.inside("sweep") from error.__cause__


def as_learners(
    estimators: Sequence[GivenEstimator], makers: Sequence[EstimatorMaker], sweep: Sweep | None
) -> list[PythonEstimator]:
    learners: list[PythonEstimator] = []
    swept = [axis.swept.parameter for axis in sweep.axes if axis.swept.varies_learners] if sweep else []
    for given, maker in zip(estimators, makers, strict=True):
        learner = PythonEstimator.around(given.example, maker)
        own = tuple(name for name in swept if name.removeprefix("params.") in given.parameter_names())
        # Results are told apart by this text, and two different estimators may print alike.
        is_repeat = any(learner.estimator == other.estimator for other in learners)
        text = learner.estimator + f" #{len(learners) + 1}" * is_repeat
        learners.append(learner.changed(name=given.name, estimator=text, swept=own or None))
    return learners


def _field(name: str | None) -> FieldPath:
    return ("estimator",) if name is None else ("estimator", name)


def _is_estimator(value: Any) -> bool:
    """Its class is asked too, since a stack or a search may hide `predict` until it is fitted."""
    predicts = hasattr(value, "predict") or hasattr(type(value), "predict")
    return not isinstance(value, type) and hasattr(value, "fit") and predicts


def given_estimator(name: str | None, estimator: Any) -> GivenEstimator:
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
        raise error.inside(*_field(name)) from error.__cause__
    return GivenEstimator(name, make, example, _is_estimator(estimator))


def shared_example(estimators: Sequence[GivenEstimator]) -> Any:
    """One that speaks for all, on what X and y hold."""
    declared = {estimator_type(one.example): one for one in reversed(estimators)}
    if "classifier" in declared and "regressor" in declared:
        first, second = (quoted(declared[kind].name) for kind in ("classifier", "regressor"))
        raise InputError(f"mixes a classifier, {first}, and a regressor, {second}.", ("estimator",))
    if len({takes_kernel(one.example) for one in estimators}) > 1:
        raise InputError("mixes estimators that take X as a kernel with others that do not.", ("estimator",))
    return (declared.get("classifier") or declared.get("regressor") or estimators[0]).example


def can_travel(*objects: object) -> bool:
    """Whether a worker process can rebuild the user's objects."""
    try:
        with foreign_code():
            return processes.call(partial(bool, objects))
    except InputError:
        return False
