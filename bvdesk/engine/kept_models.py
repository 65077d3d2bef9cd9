"""A bounded sample of individual models, from the first learning sets, for drawing."""

from dataclasses import dataclass

import numpy as np

from bvdesk.decomposition.accumulator import Layout
from bvdesk.learning_set import Array

CELLS = 1_000_000  # the most numbers in one array, unless that leaves too few sets to show
MEASURED_SETS = 500


@dataclass(frozen=True)
class GallerySizes:
    curve_sets: int  # so many sets keep their predictions at the display's points
    points: int
    watched_sets: int  # so many keep their predictions at the first test cases
    watched_cases: int

    @classmethod
    def of(cls, layout: Layout, points: int, inputs: int) -> "GallerySizes":
        def sets_within(cases: int, least: int, most: int) -> int:
            return min(most, max(least, CELLS // (layout.variants * cases * layout.outputs)))

        watched = min(layout.cases, 100)
        curve_sets = sets_within(points, 10, 50 if inputs <= 2 else 20) if points else 0
        return cls(curve_sets, points, sets_within(watched, 20, 500 if inputs else 10_000), watched)

    def bytes(self, layout: Layout) -> int:
        cases = self.curve_sets * self.points + self.watched_sets * self.watched_cases
        return 8 * cases * layout.variants * layout.outputs


@dataclass(frozen=True)
class Exhibit:
    """What one learning set leaves in the gallery. Each is absent once the gallery is full."""

    curves: Array | None  # (variants, points, outputs)
    watched: Array | None  # (variants, watched cases, outputs); NaN where a case was not tested
    measures: dict[str, Array]  # each (variants,)


class Gallery:
    """Sets are only ever appended, so a view of those so far never changes."""

    def __init__(self, layout: Layout, sizes: GallerySizes) -> None:
        self.variants = layout.variants
        self.curves = np.empty((sizes.curve_sets, layout.variants, sizes.points, layout.outputs))
        self.watched = np.empty((sizes.watched_sets, layout.variants, sizes.watched_cases, layout.outputs))
        self.measures: dict[str, Array] = {}
        self.count = 0

    def add(self, exhibit: Exhibit) -> None:
        for kept, values in ((self.curves, exhibit.curves), (self.watched, exhibit.watched)):
            if self.count < len(kept):
                kept[self.count] = np.nan if values is None else values
        for name, values in exhibit.measures.items():
            self.measure(name)[self.count] = values
        self.count += 1

    def measure(self, name: str) -> Array:
        if name not in self.measures:
            self.measures[name] = np.full((MEASURED_SETS, self.variants), np.nan)
        return self.measures[name]

    def so_far(self) -> dict[str, Array]:
        """Each (sets, variants, ...)."""
        arrays = {"curves": self.curves, "watched": self.watched}
        arrays |= {f"measure.{name}": values for name, values in self.measures.items()}
        return {name: values[: self.count] for name, values in arrays.items()}
