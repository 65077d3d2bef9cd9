"""Fits a learner to the points that the user has placed by hand."""

from dataclasses import replace
from functools import partial

from bvdesk.engine.estimate import Estimate, Row
from bvdesk.engine.fitting import learner_seed
from bvdesk.engine.single_fit import FitFailed, fit_once
from bvdesk.learners.base import Learner
from bvdesk.learning_set import Array, LearningSet
from bvdesk.problems.own_set import OwnSet


def own_fit(estimate: Estimate, row: Row, own: OwnSet) -> Array | str:
    """Its (points, outputs) predictions on the display, or why there are none."""
    plan, source, learner = estimate.plan, row.source, row.settings
    assert plan is not None and source.display is not None
    if not plan.may_fit(learner):
        return "it may not be imported"
    data = source.set_of(*source.own_points(own))
    if reason := learner.refusal(replace(source.shape, learning_size=len(data))):
        return f"it {reason}"
    seed = learner_seed(plan.experiment.seed, 0)
    fit = partial(_curve, learner, data, seed, source.display.points_for(data))
    try:
        return fit_once(learner, source, fit)
    except FitFailed as failure:
        return str(failure)


def _curve(learner: Learner, data: LearningSet, seed: int, points: Array) -> Array:
    curve: Array = learner.fit(data, seed).predict(points)[0]
    return curve
