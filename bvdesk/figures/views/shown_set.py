"""The learning set that a picture of fits shows, and its fit: one of the run's, or the user's own points."""

from dataclasses import dataclass

import numpy as np

from bvdesk.engine.estimate import Row
from bvdesk.engine.fit import FitFailed
from bvdesk.engine.refits import FitToPoints, ModelOf, refit
from bvdesk.figures.marks import Handles
from bvdesk.figures.scene import Scene
from bvdesk.learning_set import Array
from bvdesk.problems.own_set import MOST_POINTS


@dataclass(frozen=True)
class ShownSet:
    """Points in the inputs' own units, with what the legend calls them and their fit."""

    x: Array
    y: Array
    curve: Array | None  # (display points, outputs)
    label: str
    fit_label: str
    remark: str = ""  # for the title
    is_whole: bool = True

    @classmethod
    def of(cls, scene: Scene, row: Row) -> "ShownSet":
        is_drawn = bool(scene.layers & {"fit", "residuals"} and row.sets and row.curves.shape[1])
        curve, remark = None, ""
        if own := scene.own_set(row):
            if is_drawn and not scene.estimate.plan.can_refit(row.settings):
                remark = "; no fit to your points: it may not be imported"
            elif is_drawn:
                try:
                    curve = refit(scene.estimate, row, FitToPoints(own))
                except FitFailed as failure:
                    remark = f"; no fit to your points: {failure}"
            return cls(*row.source.own_points(own), curve, "your points (not counted)", "your fit", remark)
        number = scene.set_number(row)
        if number < len(row.curves):
            curve = row.curves[number]
        elif is_drawn:  # only the first sets' curves are kept
            curve = refit(scene.estimate, row, ModelOf(number)).curve
        data = row.source.learning_set(number)
        step = -(-len(data) // MOST_POINTS)
        x, y = data.unprepared_inputs()[::step], data.y[::step]
        return cls(x, y, curve, f"set {number + 1}", f"fit to set {number + 1}", is_whole=step == 1)

    def handles(self, scene: Scene, row: Row) -> Handles | None:
        if not (self.is_whole and row.source.takes_own_set and "points" in scene.layers):
            return None
        return (
            Handles(self.x, self.y) if row.source.class_names else Handles(np.column_stack([self.x, self.y]))
        )
