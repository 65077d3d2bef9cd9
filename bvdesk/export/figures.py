"""Makes a view's figure, after the refits that it needs. The window and the files both draw what it gives."""

from dataclasses import replace

import numpy as np

from bvdesk.engine.case_refits import predictions_at
from bvdesk.engine.own_fits import own_fit
from bvdesk.engine.part_refits import folds_of, members_of
from bvdesk.engine.refits import candidate_errors, refitted_model
from bvdesk.errors import InputError
from bvdesk.figures.arrangement import with_common_ranges
from bvdesk.figures.framing import finished
from bvdesk.figures.marks import Figure
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.catalogue import VIEWS


def figure_of(scene: Scene, view: str) -> Figure:
    estimate, needs = scene.estimate, VIEWS[view].needs(scene)
    try:
        with np.errstate(all="ignore"):  # unknown values are NaN, and are not drawn
            models = {row: refitted_model(estimate, row, scene.set_number(row)) for row in needs.models}
            errors = candidate_errors(estimate, needs.candidates_of) if needs.candidates_of else ()
            if needs.case is not None:
                scene = replace(scene, case_predictions=predictions_at(estimate, scene.row, needs.case))
            if row := needs.members_of:
                scene = replace(scene, members=members_of(estimate, row, scene.set_number(row)))
            if row := needs.folds_of:
                scene = replace(scene, folds=folds_of(estimate, row, scene.set_number(row)))
            fits = {row: own_fit(estimate, row, own) for row in needs.own_fits if (own := scene.own_set(row))}
            scene = replace(scene, models=models, candidate_errors=errors, own_fits=fits)
            figure = _with_word_on_own_points(scene, with_common_ranges(VIEWS[view].build(scene)))
            return finished(figure, scene.focus.frames, scene.lit)
    except InputError as error:
        return Figure([], error.reason, heeds=("learner", "set_number"))


def _with_word_on_own_points(scene: Scene, figure: Figure) -> Figure:
    if "set_number" not in figure.controls or "points" in figure.controls or not scene.own_set(scene.row):
        return figure
    return replace(
        figure, note=f"{figure.note} This is one of the run's learning sets, not your points.".strip()
    )
