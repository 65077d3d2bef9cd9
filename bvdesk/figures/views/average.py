"""Each learner's error rate, averaged over the problems of a sweep."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bvdesk.decomposition.intervals import Interval
from bvdesk.engine.estimate import Estimate, Row
from bvdesk.figures.headlines import WAITING
from bvdesk.figures.marks import Figure
from bvdesk.figures.scene import Scene, value_text
from bvdesk.figures.views.base import View
from bvdesk.figures.views.compare import Stack, stacked_panel


def has_average(estimate: Estimate) -> bool:
    """Squared errors have their targets' units, and so no meaningful mean."""
    sweep = estimate.sweep
    is_over_problems = sweep is not None and sweep.parameter == "problem" and sweep.across is None
    return is_over_problems and all(row.source.class_names for row in estimate.rows)


def mean_stack(name: str, rows: Sequence[Row]) -> Stack:
    """A table cannot tell noise from bias, so they are one part. The problems' estimates are independent."""
    errors = [row.terms["error"] for row in rows]
    error, variance = (
        float(np.mean([row.terms[term].value for row in rows])) for term in ("error", "variance")
    )
    if not np.isfinite(error + variance):
        return Stack(name, {}, remark="not known yet")
    reach = float(np.linalg.norm([one.half_width for one in errors])) / len(rows)
    total = errors[0] if len(rows) == 1 else Interval(error, error - reach, error + reach)
    return Stack(name, {"bias2_plus_noise": error - variance, "variance": variance}, total)


def average(scene: Scene) -> Figure:
    by_learner = scene.estimate.by_learner
    stacks = [mean_stack(rows[0].learner, rows) for rows in by_learner]
    known = [(one.total.value, one) for one in stacks if one.total]
    least, best = min(known, key=lambda pair: pair[0], default=(0, None))
    headline = f"Least error on average: {best.name}" if best else WAITING
    if best and len(by_learner) == 1:
        headline = f"On average, {best.parts['variance'] / (least or 1):.0%} of the error is variance"
        each = [mean_stack(value_text(row.sweep_value), [row]) for row in by_learner[0]]
        stacks = [*each, replace(best, name="average")]
    panel = stacked_panel(scene, f"The mean over {len(by_learner[0])} problems", stacks)
    return Figure([replace(panel, headline=headline)])


AVERAGE = View("average", "Average over problems", "Terms", average, has_average)
