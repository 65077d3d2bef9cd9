"""The inputs at which models are drawn, as opposed to those at which they are tested."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bvdesk.learning_set import Array, LearningSet

PLANE_SIDE = 64


@dataclass(frozen=True)
class Display:
    """The inputs at which models are drawn.

    One slice along each input, the others at the middle of their range; or a grid over a plane.
    """

    axes: Array  # (inputs, steps)
    is_plane: bool

    @classmethod
    def slices(cls, low: Array, high: Array) -> "Display":
        steps = 301 if len(low) == 1 else max(15, 400 // len(low))
        return cls(np.linspace(low, high, steps, axis=1), is_plane=False)

    @classmethod
    def plane(cls, low: Array, high: Array) -> "Display":
        edges = np.linspace(low, high, PLANE_SIDE + 1, axis=1)
        return cls((edges[:, 1:] + edges[:, :-1]) / 2, is_plane=True)

    @classmethod
    def plane_around(cls, x: Array) -> "Display":
        low, high = np.nanmin(x, axis=0), np.nanmax(x, axis=0)
        margin = np.where(high > low, 0.05 * (high - low), 1.0)
        return cls.plane(low - margin, high + margin)

    @property
    def size(self) -> int:
        return PLANE_SIDE**2 if self.is_plane else self.axes.size

    @cached_property
    def points(self) -> Array:
        """(size, inputs), read-only. On a plane the first input varies slowest."""
        inputs, steps = self.axes.shape
        if self.is_plane:
            points = np.stack(np.meshgrid(*self.axes, indexing="ij"), axis=-1)
        else:
            points = np.tile(self.axes.mean(axis=1), (inputs, steps, 1))
            points[np.arange(inputs), :, np.arange(inputs)] = self.axes
        points.flags.writeable = False
        return points.reshape(-1, inputs)

    def points_for(self, data: LearningSet) -> Array:
        """The points as a model fitted to `data` must be given them."""
        scaling = data.scaling
        if scaling is None:
            return self.points
        points = self.points[:, scaling.column]
        points[:, len(scaling.column) - scaling.gap_marks :] = 0
        return np.ascontiguousarray((points - scaling.offset) / scaling.scale)

    def span(self, input: int) -> slice:
        """Which of the points lie on the slice along one input."""
        steps = self.axes.shape[1]
        return slice(input * steps, (input + 1) * steps)
