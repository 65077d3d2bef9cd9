"""The learners that a table starts with, and the race that decides how many rows each is worth."""

import numpy as np

from bvdesk.engine.estimate import Estimate, Row, least_error
from bvdesk.engine.experiment import Experiment
from bvdesk.engine.plan import RACED_ROWS, Plan, make_plan
from bvdesk.engine.sweep import Position
from bvdesk.learners.base import OF_WHOLE_LEARNER, Learner
from bvdesk.learners.catalogue import parse_learner
from bvdesk.problems.resampling.cross_validation import FOLDS
from bvdesk.problems.sampling import Sizes
from bvdesk.problems.table_source import RowSource

_STANDARD: tuple[dict[str, object], ...] = (
    {"kind": "tuned_linear", "name": "Linear"},
    {
        "kind": "select",
        "name": "Neighbours",
        "base": {"kind": "knn"},
        "parameter": "k",
        "values": [1, 3, 5, 10, 20, 40],
        "folds": 5,
    },
    {"kind": "random_forest", "name": "Forest", "size": 50},
    {"kind": "extra_trees", "name": "Extra trees", "size": 50},
    {"kind": "histogram_boosting", "name": "Boosting"},
    {"kind": "tuned_gaussian_process", "name": "Gaussian process"},
)
SETS_BY_ROWS = {200: 3 * FOLDS, 600: 2 * FOLDS}
RACE_ROWS, RACE_CASES = 1000, 1500  # of each of its two learning sets, and of their test
WIDE, SCREENED = 1000, 100  # columns; and the least that are kept of more
BEHIND = 1.25  # times the leader's error
CONTENDER = 20  # times its quick rows are what a learner gets that is not clearly behind


def standard_learners(rows: int, columns: int) -> list[Learner]:
    """Those that a careful person would try on a table of this shape."""
    return [for_table(settings | {"max_rows": "auto"}, rows, columns) for settings in _STANDARD]


def for_table(settings: dict[str, object], rows: int, columns: int) -> Learner:
    """On a wide table, idle inputs would drown the few that matter, and take most of the time."""
    if columns <= max(WIDE, 2 * rows):
        return parse_learner(settings)
    outer = {key: settings[key] for key in OF_WHOLE_LEARNER if key in settings}
    base = {key: value for key, value in settings.items() if key not in outer}
    return parse_learner({"kind": "screened", "base": base, "inputs": max(SCREENED, rows // 2), **outer})


def usual_sets(rows: int) -> int:
    """How many folds a table is worth: repeats steady the estimate of a small one, and cost little there."""
    return next((sets for most, sets in SETS_BY_ROWS.items() if rows <= most), FOLDS)


def race_plan(plan: Plan) -> Plan | None:
    """One pair of small learning sets. It is also a large table's first answer. None if nothing is open."""
    experiment, source = plan.experiment, plan.sources[0]
    is_open = any(learner.max_rows == "auto" for learner in experiment.learners)
    if not (is_open and source.folds and source.row_count > RACED_ROWS and len(plan.sources) == 1):
        return None
    assert isinstance(source, RowSource)
    small = source.resampled("disjoint", Sizes(experiment.seed, None, RACE_CASES))
    if small.shape.learning_size > RACE_ROWS:
        small = source.resampled("disjoint", Sizes(experiment.seed, RACE_ROWS, RACE_CASES))
    small.remarks = (
        f"This is a first look, from {small.shape.learning_size:,} of the rows.",
        *source.remarks,
    )
    quick = experiment.model_copy(update={"learning_sets": 2, "precision": None, "variance_sources": False})
    return make_plan(quick, plan.tables, plan.allowed_imports, viewing=True, placed={Position(): small})


def after_race(experiment: Experiment, race: Estimate) -> Experiment:
    """With a number for each `max_rows` that was "auto". Every value of a sweep gets a contender's."""
    # Only among themselves, so that adding another learner changes none of their results.
    leader, learners = least_error([row for row in race.rows if row.settings.max_rows == "auto"]), []
    for learner, rows in zip(experiment.learners, race.by_learner, strict=True):
        if learner.max_rows == "auto":
            own, most = least_error(rows), learner.quick_rows(rows[0].source.shape)
            is_behind = (
                leader is not None
                and own is not None
                and len(rows) == 1
                and own.terms["error"].value > BEHIND * leader.terms["error"].value
                and _is_surely_worse(own, leader)
            )
            most *= 1 if is_behind else CONTENDER
            learner = learner.changed(max_rows=most if most < rows[0].source.row_count else None)
        learners.append(learner)
    return experiment.changed(learners=learners)


def _is_surely_worse(row: Row, leader: Row) -> bool:
    """By the test cases alone: one pair of learning sets cannot show its own luck."""
    gap = row.all_terms.overall["error"][row.variant] - leader.all_terms.overall["error"][leader.variant]
    return bool(gap.value > 2 * np.linalg.norm(gap.cases))
