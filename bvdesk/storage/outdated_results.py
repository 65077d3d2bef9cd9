"""Warnings for saved results that an earlier release computed wrongly."""

import numpy as np

from bvdesk.engine.plan import VariantGroup
from bvdesk.learners.base import Learner

# Their `predict` need not give the class that their `predict_proba` finds likeliest.
_OVERRULING = ("ThresholdClassifier", "SVC")


def outdated_warnings(version: str, group: VariantGroup) -> tuple[str, ...]:
    if version != "1.0.0":
        return ()
    learner = group.variants[0]
    faults = filter(None, (_first_release_fault(inner, group) for inner in learner.parts()))
    return tuple(
        f"{learner.name or learner.describe()}: bvdesk {version} computed these results, and {fault}. "
        "Run the experiment anew, with another seed or from its own file, to correct them."
        for fault in faults
    )


def _first_release_fault(learner: Learner, group: VariantGroup) -> str | None:
    settings, labels = learner.to_data(), group.source.shape.labels
    if learner.kind == "boosting" and not labels and 0 < np.ptp(group.source.truth) < 1e-5:
        return "its boosting was wrong for so small a target"
    is_overruled = any(name in settings.get("estimator", "") for name in _OVERRULING)
    if is_overruled and group.layout.loss.needs_probabilities:
        return "it altered this estimator's probabilities"
    is_weighted = isinstance(settings.get("params", {}).get("class_weight"), dict)
    if is_weighted and labels and labels.values != tuple(range(len(labels.values))):
        return "it may have weighted the wrong class"
    return None
