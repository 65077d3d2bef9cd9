"""The predictions and measures of the first few models, which are kept one by one for drawing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bvdesk.decomposition.layout import Layout
from bvdesk.decomposition.predictions import Predictions
from bvdesk.learning_set import Array
from bvdesk.problems.base import Source

CELLS = 1_000_000  # the most numbers in one array, unless that leaves too few sets to show
MEASURED_SETS = 500
LISTED_SETS = 200  # the most whose predictions are shown at a case that is picked from the list


@dataclass(frozen=True)
class KeptSizes:
    """How much of the first models is kept."""

    curve_sets: int  # so many sets keep their predictions at the display's points
    points: int
    watched_sets: int  # so many keep their predictions at the first test cases
    watched_cases: int
    whole_sets: int = 0  # so many keep their predictions at every case, where no refit could bring them back

    @classmethod
    def of(cls, layout: Layout, cases: Source) -> "KeptSizes":
        def sets_within(count: int, least: int, most: int) -> int:
            return min(most, max(least, CELLS // (layout.variants * count * layout.outputs)))

        points, watched = cases.display.size if cases.display else 0, min(layout.cases, 100)
        curve_sets = sets_within(points, 10, 50 if len(cases.input_names) <= 2 else 20) if points else 0
        watched_sets = sets_within(watched, 20, 500 if cases.has_inputs else 10_000)
        whole_sets = min(LISTED_SETS, 2 * CELLS // (layout.variants * layout.cases * layout.outputs))
        keeps_whole = not cases.problem.origin.can_continue and layout.cases > watched and whole_sets >= 10
        keeps_whole &= not cases.folds  # their sums hold the predictions
        return cls(curve_sets, points, watched_sets, watched, whole_sets * keeps_whole)

    def bytes(self, layout: Layout) -> int:
        cases = self.curve_sets * self.points + self.watched_sets * self.watched_cases
        cases += self.whole_sets * layout.cases
        return 8 * cases * layout.variants * layout.outputs

    def watched(self, set_number: int, predictions: Predictions) -> Array | None:
        """A copy of a set's predictions at the first test cases, if it is one of the first sets."""
        if set_number >= self.watched_sets:
            return None
        values, cases = predictions.values, predictions.cases
        if cases is None:
            return values[:, : self.watched_cases].copy()
        early = cases[cases < self.watched_cases]
        watched = np.full((len(values), self.watched_cases, values.shape[2]), np.nan)
        watched[:, early] = values[:, : len(early)]
        return watched

    def whole(self, set_number: int, predictions: Predictions, cases: int) -> Array | None:
        """As `watched`, at all the test cases."""
        if set_number >= self.whole_sets:
            return None
        return replace(self, watched_sets=self.whole_sets, watched_cases=cases).watched(
            set_number, predictions
        )


@dataclass(frozen=True)
class KeptModel:
    """What is kept of the fit to one learning set. Later sets have none of it."""

    curves: Array | None = None  # (variants, points, outputs)
    watched: Array | None = None  # (variants, watched cases, outputs); NaN where a case was not tested
    measures: Mapping[str, Array] = field(default_factory=dict)  # each (variants,)
    whole: Array | None = None  # as `watched`, at all the cases

    @classmethod
    def joined(cls, singles: Sequence["KeptModel"]) -> "KeptModel":
        """Of variants that were fitted one by one."""
        names = sorted({name for one in singles for name in one.measures})
        return cls(
            _stacked([one.curves for one in singles]),
            _stacked([one.watched for one in singles]),
            {name: np.concatenate([one.measures.get(name, [np.nan]) for one in singles]) for name in names},
            _stacked([one.whole for one in singles]),
        )


def _stacked(arrays: Sequence[Array | None]) -> Array | None:
    present = next((array for array in arrays if array is not None), None)
    if present is None:
        return None
    return np.concatenate([np.full_like(present, np.nan, float) if one is None else one for one in arrays])


class KeptModels:
    """A bounded store of them. Sets are only ever appended, so a view of those so far never changes."""

    def __init__(self, layout: Layout, sizes: KeptSizes) -> None:
        self.variants = layout.variants
        self.curves = np.empty((sizes.curve_sets, layout.variants, sizes.points, layout.outputs))
        self.watched = np.empty((sizes.watched_sets, layout.variants, sizes.watched_cases, layout.outputs))
        self.whole = np.empty((sizes.whole_sets, layout.variants, layout.cases, layout.outputs))
        self.measures: dict[str, Array] = {}
        self.count = 0

    def add(self, model: KeptModel) -> None:
        for kept, values in (
            (self.curves, model.curves),
            (self.watched, model.watched),
            (self.whole, model.whole),
        ):
            if self.count < len(kept):
                kept[self.count] = np.nan if values is None else values
        for name, values in model.measures.items():
            self.measure(name)[self.count] = values
        self.count += 1

    def measure(self, name: str) -> Array:
        if name not in self.measures:
            self.measures[name] = np.full((MEASURED_SETS, self.variants), np.nan)
        return self.measures[name]

    def so_far(self) -> dict[str, Array]:
        """Each (sets, variants, ...)."""
        arrays = {"curves": self.curves, "watched": self.watched}
        arrays |= {"whole": self.whole} if len(self.whole) else {}
        arrays |= {f"measure.{name}": values for name, values in self.measures.items()}
        return {name: values[: self.count] for name, values in arrays.items()}
