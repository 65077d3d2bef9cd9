"""Builds a view's figure. The window and the files both draw what it gives."""

from dataclasses import replace

import numpy as np

from bvdesk.errors import InputError
from bvdesk.figures.arrangement import with_common_ranges
from bvdesk.figures.framing import finished
from bvdesk.figures.marks import Figure
from bvdesk.figures.scene import Scene
from bvdesk.figures.views.catalogue import VIEWS


def figure_of(scene: Scene, view: str) -> Figure:
    try:
        with np.errstate(all="ignore"):  # unknown values are NaN, and are not drawn
            figure = _with_word_on_own_points(scene, with_common_ranges(VIEWS[view].build(scene)))
            if (only := scene.focus.panel) is not None and 0 <= only < len(figure.panels):
                figure = replace(figure, panels=figure.panels[only : only + 1], per_row=0)
            return finished(figure, scene.focus.frames, scene.lit)
    except InputError as error:
        return Figure([], error.reason, heeds=("learner", "set_number"))


def _with_word_on_own_points(scene: Scene, figure: Figure) -> Figure:
    if "set_number" not in figure.controls or "points" in figure.controls or not scene.own_set(scene.row):
        return figure
    return replace(
        figure, note=f"{figure.note} This is one of the run's learning sets, not your points.".strip()
    )
