"""Saved results that an earlier release computed in another way: their warnings, and their inputs."""

import numpy as np

from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import VariantGroup
from bvdesk.learners.base import Learner
from bvdesk.problems.tables import TableFile
from bvdesk.tables.roles import ROW_COUNTER, assign_roles
from bvdesk.tables.table import Table

# Their `predict` need not give the class that their `predict_proba` finds likeliest.
_OVERRULING = ("ThresholdClassifier", "SVC")


def outdated_warnings(version: str, group: VariantGroup) -> tuple[str, ...]:
    if version != "1.0.0":
        return ()
    learner = group.variants[0]
    faults = [fault for inner in learner.parts() if (fault := _first_release_fault(inner, group))]
    # The rule may be swept, nested in an ensemble, or among the values that a selection tries.
    if any("mean_of_best" in repr(variant.to_data() | {"name": None}) for variant in group.variants):
        faults.append(
            "it averaged thresholds from separate peaks of the score, as further learning sets will not"
        )
    return tuple(
        f"{learner.name or learner.describe()}: bvdesk {version} computed these results, and {fault}. "
        "Run the experiment anew, with another seed or from its own file, to correct them."
        for fault in faults
    )


def with_inputs_as_saved(version: str, experiment: Experiment, table: Table) -> Experiment:
    """The first release learnt from row counters. Its results must be shown, and continued, with them."""
    problem = experiment.problem
    if version != "1.0.0" or not isinstance(problem, TableFile):
        return experiment
    counters = [
        table.names[at] for at, why in assign_roles(table, problem).set_aside.items() if why == ROW_COUNTER
    ]
    return experiment.changed(problem=problem.amended({"keep": counters})) if counters else experiment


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
