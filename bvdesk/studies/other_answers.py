"""The answers to the other questions that a table's verdict names."""

from collections.abc import Iterator
from contextlib import suppress

from bvdesk.engine.diagnosed import OtherAnswer
from bvdesk.engine.estimate import Estimate
from bvdesk.engine.plan import Plan, make_plan
from bvdesk.errors import InputError
from bvdesk.figures.scene import Scene
from bvdesk.problems.sampling import Sizes
from bvdesk.studies.full_size import context_of
from bvdesk.studies.ranking import ranking_of
from bvdesk.tables.verdict import Alternative


def other_plans(measured: Estimate) -> Iterator[tuple[Alternative, Plan]]:
    """The same learners at the full size, with no companions."""
    plan, (place, source) = measured.plan, context_of(measured)
    for other in source.verdict.others:
        with suppress(InputError):  # the table is too small for that split; its finding still names it
            problem = source.problem.answering(other).changed(protocol="full")
            own = problem.open(Sizes(plan.experiment.seed, None, 0, has_companions=False), plan.tables)
            settings = {
                "problem": problem,
                "learning_size": None,
                "precision": None,
                "variance_sources": False,
            }
            experiment = plan.experiment.model_copy(update=settings)
            yield other, make_plan(experiment, plan.tables, plan.allowed_imports, placed={place: own})


def other_answer(other: Alternative, estimate: Estimate) -> OtherAnswer | None:
    """None until every learner has been tested on every row."""
    is_measured = all(row.sets >= row.source.folds for row in estimate.rows)
    if not is_measured or (ranking := ranking_of(estimate.rows)) is None:
        return None
    return OtherAnswer(**dict(other), learner=Scene(estimate).name_of(ranking.winner), error=ranking.chosen)
