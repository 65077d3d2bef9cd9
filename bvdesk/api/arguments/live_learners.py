"""Estimator objects among the learners of an experiment that is given as a dict."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from bvdesk.api.arguments.estimators import GivenEstimator, can_travel, given_estimator
from bvdesk.errors import InputError, foreign_code
from bvdesk.learners.base import OF_WHOLE_LEARNER, Trait
from bvdesk.learners.scikit.checks import estimator_type, takes_kernel
from bvdesk.learners.scikit.python_estimator import EstimatorMaker, PythonEstimator, made_with


def with_live_learners(experiment: Mapping[str, Any], in_parallel: bool) -> Mapping[str, Any]:
    """If `in_parallel`, an estimator that a worker process can rebuild is fitted there."""
    sweep, learners = experiment.get("sweep"), []
    axes = [sweep, sweep.get("across")] if isinstance(sweep, Mapping) else []
    swept = [str(axis.get("parameter")) for axis in axes if isinstance(axis, Mapping)]
    for at, learner in enumerate(experiment["learners"]):
        try:
            learners.append(_converted(learner, swept, at, in_parallel))
        except InputError as error:
            raise error.inside("learners", at) from error.__cause__
    return {**experiment, "learners": learners}


def _converted(learner: Any, swept: list[str], at: int, in_parallel: bool) -> Any:
    if not isinstance(learner, Mapping):
        return learner
    if "base" in learner:
        return {
            **learner,
            "base": _converted(learner["base"], [*swept, str(learner.get("parameter"))], at, in_parallel),
        }
    if isinstance(learner.get("estimator", ""), str):
        return learner
    if (
        learner.keys() - {"kind", "estimator", "params", *OF_WHOLE_LEARNER}
        or learner.get("kind") != "sklearn"
    ):
        keys = 'kind = "sklearn", and may have params, name and max_rows'
        raise InputError(f"with an estimator object, a learner has {keys}.")
    given = _with_params(given_estimator(None, learner["estimator"]), learner.get("params") or {})
    if takes_kernel(given.example):
        raise InputError("cannot take a precomputed kernel from a problem's inputs.", ("estimator",))
    traits = Trait.USERS_CODE
    if not (hasattr(given.example, "predict_proba") or _may_gain_probabilities(given.example)):
        traits |= Trait.NO_PROBABILITIES
    if in_parallel and can_travel(given.make):
        traits |= Trait.ISOLATED
    made = PythonEstimator.around(
        given.example,
        EstimatorMaker(given.make, (), given.is_copied, {}, traits, estimator_type(given.example)),
    )
    names = (name.removeprefix("base.") for name in swept)
    own = tuple(name for name in names if name.startswith("params.") and name[7:] in given.parameter_names())
    # Results are told apart by this text, and two different estimators may print alike.
    text = made.estimator + f" #{at + 1}" * (at > 0)
    return made.changed(
        estimator=text, swept=own or None, **{key: learner.get(key) for key in OF_WHOLE_LEARNER}
    )


def _may_gain_probabilities(estimator: Any) -> bool:
    """A stack or a search may hide `predict_proba` until it is fitted, as it then hides `predict`."""
    return hasattr(type(estimator), "predict_proba") and not hasattr(estimator, "predict")


def _with_params(given: GivenEstimator, params: Mapping[str, Any]) -> GivenEstimator:
    if not params:
        return given
    make = partial(made_with, given.make, dict(params))
    with foreign_code():
        return replace(given, make=make, example=make())
