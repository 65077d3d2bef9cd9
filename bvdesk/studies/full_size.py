"""What a diagnosis is about: the learners of an estimate, at the full size."""

from bvdesk.engine.estimate import Estimate, Row, least_error
from bvdesk.engine.plan import Plan, make_plan
from bvdesk.engine.sweep import Position
from bvdesk.errors import InputError
from bvdesk.problems.base import Source
from bvdesk.studies.standard import usual_sets

LEAST_ROWS = 16  # a quarter of a fold's rows is the smallest learning set
GENERATED_SETS = 20


def size_of(source: Source) -> int:
    """A table's rows, or a generated problem's learning size."""
    return source.row_count or source.shape.learning_size


def why_not_diagnosable(plan: Plan) -> InputError | None:
    if not plan.has_inputs:
        return plan.origin.refusal("the learners cannot be fitted again, as a diagnosis must")
    if not all(map(plan.can_refit, plan.experiment.learners)):
        return InputError(
            "A diagnosis would import a package that has not been allowed. Run the experiment with that "
            "consent first."
        )
    if not all(source.has_inputs for source in plan.sources):
        return InputError("A diagnosis needs a problem with inputs.")
    if (rows := max(map(size_of, plan.sources))) < LEAST_ROWS:
        return InputError(
            f"A diagnosis needs at least {LEAST_ROWS} rows to learn from, and there are {rows}."
        )
    return None


def check_diagnosable(plan: Plan) -> None:
    if refusal := why_not_diagnosable(plan):
        raise refusal


def context_of(estimate: Estimate) -> tuple[Position, Source]:
    """Of the problems and sizes that a sweep has, the one where the error is least."""
    best = least_error(estimate.rows) or estimate.rows[0]
    return next(pair for pair in estimate.plan.placed.items() if best.position.matches(pair[0]))


def rows_in_context(estimate: Estimate) -> list[Row]:
    """Each learner at each value of its own swept parameters."""
    place = context_of(estimate)[0]
    return [row for row in estimate.rows if row.position.matches(place)]


def full_size_plan(estimate: Estimate) -> Plan:
    plan, (place, source) = estimate.plan, context_of(estimate)
    sets = usual_sets(source.row_count) if source.row_count else GENERATED_SETS
    settings = {"learning_sets": sets, "precision": None, "variance_sources": False, "diversity": False}
    return make_plan(
        plan.experiment.model_copy(update=settings),
        plan.tables,
        plan.allowed_imports,
        placed={place: source.at_full_size()},
    )
