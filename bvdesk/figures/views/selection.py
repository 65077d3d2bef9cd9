"""What each selection procedure picks, and the criterion that it saw on one learning set."""

import numpy as np

from bvdesk.engine.estimate import Estimate
from bvdesk.engine.refits import CandidateErrors, ModelOf, refit
from bvdesk.figures.marks import Axis, Figure, Line, Mark, Panel, Points, Rule, categories, columns, from_zero
from bvdesk.figures.palette import series
from bvdesk.figures.scene import Scene, value_text
from bvdesk.figures.views.base import View
from bvdesk.learners.explanations import Criterion
from bvdesk.learners.selection.select import Select
from bvdesk.learning_set import Array

CANDIDATE_SETS = 200
EARLY_CANDIDATE_SETS = 20  # so that a run's first figure need not wait


def has_selection(estimate: Estimate) -> bool:
    return any(rows[0].selection for rows in estimate.by_learner)


def selection(scene: Scene) -> Figure:
    """Of the focused procedure, or else the first, and of the others that have the same candidates."""
    choices = {row: (one.base, one.parameter, one.values) for row in scene.rows if (one := row.selection)}
    lead = scene.row if scene.row in choices else next(iter(choices))
    rows, select = [row for row in choices if choices[row] == choices[lead]], lead.selection
    assert select is not None
    places = np.arange(len(select.values), dtype=float)
    x_axis = candidates_axis(select)
    sets = EARLY_CANDIDATE_SETS if scene.estimate.share_done < 0.5 else CANDIDATE_SETS
    errors = np.nan_to_num(refit(scene.estimate, lead, CandidateErrors(sets)), nan=np.inf)
    best = Rule(float(errors.argmin()), width=2, colour="bayes", label="truly best")

    set_number = scene.set_number(rows[0])
    picks: list[Mark] = []
    curves: list[Mark] = []
    for place, row in enumerate(rows):
        colour, x = series(row.learner_index), places + 0.84 * ((place + 0.5) / len(rows) - 0.5)
        picks.append(columns(x, row.pick_shares(), 0.84 / len(rows), colour, row.learner))
        criterion = refit(scene.estimate, row, ModelOf(scene.set_number(row))).explanation
        if isinstance(criterion, Criterion):
            heights, chosen = _rescaled(criterion.scores), [criterion.chosen]
            curves += [
                Line(places, heights, colour=colour, label=row.learner),
                Points(x[chosen], heights[chosen], size=10, colour=colour),
            ]
    share_axis = from_zero("share of learning sets", *(row.pick_shares() for row in rows))
    surest = max(rows, key=lambda row: row.pick_shares()[errors.argmin()])
    height_axis = Axis("criterion, scaled: 0 is its least", -0.06, 1.06)
    return Figure(
        [
            Panel(
                "What each procedure picks",
                x_axis,
                share_axis,
                [*picks, best],
                headline=(
                    f"{surest.learner} picks the best value {surest.pick_shares()[errors.argmin()]:.0%} of "
                    "the time"
                ),
            ),
            Panel(
                f"Each criterion on set {set_number + 1}",
                x_axis,
                height_axis,
                [*curves, best],
                controls=("set_number",),
            ),
        ]
    )


def candidates_axis(select: Select) -> Axis:
    located = select.base.locate(select.parameter)
    return categories(
        located[1].title if located else "", [value_text(value) for value in select.values], most=12
    )


def _rescaled(scores: Array) -> Array:
    """Criteria have different units. One that explodes leaves the panel instead of flattening the rest."""
    known = scores[np.isfinite(scores)]
    if not known.size:
        return np.full(len(scores), np.nan)
    rises = known - known.min()
    unit = min(rises.max(), 6 * np.median(rises)) or rises.max() or 1.0
    return np.where(np.isfinite(scores), (scores - known.min()) / unit, np.nan)


SELECTION = View("selection", "Selection", "Inside", selection, has_selection)
