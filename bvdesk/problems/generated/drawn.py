"""A Bayes model that the user draws."""

from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import PlainValidator

from bvdesk.errors import InputError, quoted
from bvdesk.learning_set import Array
from bvdesk.parameters import parameter
from bvdesk.problems.generated.base import Generated
from bvdesk.problems.generated.regression import noise_parameter
from bvdesk.problems.own_set import is_pair, listed

STROKE_POINTS = 40  # that a stroke across the whole range leaves
_HILL_AND_STEP = ((0.0, 0.0), (0.2, 1.0), (0.4, -0.2), (0.65, -0.2), (0.7, -1.0), (1.0, -0.8))


def _knots(values: object) -> tuple[tuple[float, float], ...]:
    points = listed(values, least=2)
    for point in points:
        if not is_pair(point):
            raise InputError(f"must hold pairs of numbers, [x, y], not {quoted(point)}.")
    knots = sorted({(x, y) for x, y in np.array(points, float).tolist()})
    x = np.array(knots)[:, 0]
    repeated = x[1:][np.diff(x) <= 1e-12 * max(x[-1] - x[0], 1e-100)]
    if repeated.size or len(x) < 2:
        at = repeated[0] if repeated.size else x[0]
        raise InputError(f"has two points at x = {at:g}. Give each its own x.")
    return tuple(knots)


class Drawn(Generated):
    """A smooth curve through given points, plus Gaussian noise."""

    title = "Drawn by hand"
    summary = "Drag across the plot to draw the Bayes model (the true function). Gaussian noise is added."
    usual_learning_size = 40
    kind: Literal["drawn"] = "drawn"
    points: Annotated[tuple[tuple[float, float], ...], PlainValidator(_knots)] = parameter(
        _HILL_AND_STEP, "Points", "[x, y] pairs that the Bayes model passes through. They span the inputs."
    )
    noise: float = noise_parameter(0.3, 2)

    @property
    def input_count(self) -> int:
        return 1

    @property
    def extent(self) -> tuple[float, float]:
        return self.points[0][0], self.points[-1][0]

    def bayes_model(self, x: Array) -> Array:
        """Monotone cubic pieces (Fritsch and Butland), which never overshoot the points."""
        knots, heights = np.array(self.points).T
        widths = np.diff(knots)
        slopes = _slopes(widths, np.diff(heights) / widths)
        at = np.clip(np.searchsorted(knots, x, side="right") - 1, 0, len(widths) - 1)
        t = np.clip((x - knots[at]) / widths[at], 0, 1)
        bend = t * (1 - t) * widths[at] * ((1 - t) * slopes[at] - t * slopes[at + 1])
        return np.asarray(heights[at] + t * t * (3 - 2 * t) * (heights[at + 1] - heights[at]) + bend)

    def noise_sd(self, x: Array) -> float:
        return self.noise

    def redrawn(self, stroke: Array) -> Self:
        """With a stroke, (steps, 2), in place of the curve below it. Its later parts cover earlier ones."""
        grid = np.linspace(*self.extent, STROKE_POINTS + 1)
        half, heights = (grid[1] - grid[0]) / 2, np.full(len(grid), np.nan)
        for ends in pairwise(stroke):
            x, y = np.array(sorted(map(tuple, ends))).T
            heights[np.abs(grid - x[0]) <= half] = y[0]
            heights[np.abs(grid - x[1]) <= half] = y[1]
            crossed = (x[0] <= grid) & (grid <= x[1])
            heights[crossed] = np.interp(grid[crossed], x, y)
        is_drawn = np.isfinite(heights)
        # Points beside the stroke hold the rest of the curve in its place.
        heights[~is_drawn] = self.bayes_model(grid[~is_drawn])
        return self.changed(
            points=[(float(f"{x:.12g}"), float(f"{y:.6g}")) for x, y in zip(grid, heights, strict=True)]
        )


def _slopes(widths: Array, rises: Array) -> Array:
    """At an inner point, a weighted harmonic mean of the rises beside it, or 0 at a peak."""
    before, after = rises[:-1], rises[1:]
    weight = (widths[:-1] + 2 * widths[1:]) / (3 * (widths[:-1] + widths[1:]))
    inner = np.zeros(len(before))
    np.divide(before * after, weight * after + (1 - weight) * before, inner, where=before * after > 0)
    return np.concatenate([rises[:1], inner, rises[-1:]])
