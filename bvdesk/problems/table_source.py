"""Cuts learning sets and test cases out of one table."""

from functools import cached_property
from typing import Literal

import numpy as np

from bvdesk.errors import InputError
from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.problems.base import Draw, Problem, Round, Sizes, Source, Stream, generator
from bvdesk.problems.display import Display
from bvdesk.tables.dataset import Dataset
from bvdesk.tables.preparation import Preparation

Protocol = Literal["disjoint", "subsample", "bootstrap"]
USUAL_SHARE = 0.4
PROTOCOL_HELP = (
    "disjoint: two separate learning sets a round, which is unbiased. "
    "subsample and bootstrap overlap, and are there to compare with other tools."
)
_CAUTIONS = {
    "subsample": "Overlapping learning sets resemble each other, so the variance comes out too low. "
    "The disjoint protocol is unbiased.",
    "bootstrap": "Bootstrap samples repeat rows, so the error comes out too high and the variance may be "
    "far off. The disjoint protocol is unbiased.",
}


class TableSource(Source):
    """Test cases are the table's rows in one shuffled order, or the first of them if these are set aside."""

    knows_bayes_model = False

    def __init__(self, problem: Problem, dataset: Dataset, protocol: Protocol, sizes: Sizes) -> None:
        self.problem, self.dataset, self.protocol, self.seed = problem, dataset, protocol, sizes.seed
        self.input_names = tuple(dataset.input_names)
        self.class_names = dataset.classes or ()
        self.target_name = dataset.target_name
        self.sets_per_round = 2 if protocol == "disjoint" else 1
        self.row_count = rows = len(dataset.y)
        size = sizes.learning_size or max(1, int(USUAL_SHARE * rows))
        self._require_rows(self.sets_per_round, size, f"The {protocol} protocol")
        self.shape = Shape(dataset.prepared_inputs, len(self.class_names), size, labels=dataset.labels)

        used = self.sets_per_round * size
        is_large = rows > 5 * sizes.test_size
        self.tests_every_case = is_large or protocol == "bootstrap"
        self.set_aside = (
            min(sizes.test_size if is_large else rows, rows - used) if self.tests_every_case else 0
        )
        self.case_count = self.set_aside or rows
        self.table_luck = 1.0 if protocol == "bootstrap" else used / (rows - self.set_aside)
        self.warnings = (*dataset.warnings, *([_CAUTIONS[protocol]] if protocol in _CAUTIONS else []))

    def _require_rows(self, sets: int, size: int, who: str) -> None:
        most = (self.row_count - 1) // sets
        if most < 1:
            raise InputError(
                f"{who} needs at least {sets + 1} rows; the table has {self.row_count}.", ("problem",)
            )
        if size > most:
            raise InputError(
                f"must be at most {most}, not {size}. {who} cuts {sets} learning set{'s' * (sets > 1)} "
                f"from the table's {self.row_count} rows, and tests on the rest.",
                ("learning_size",),
            )

    @cached_property
    def _order(self) -> Array:
        return generator(self.seed, Stream.TEST_CASES).permutation(self.row_count)

    @property
    def case_rows(self) -> Array:
        """Each test case's position among the rows used."""
        return self._order[: self.case_count]

    @cached_property
    def test_inputs(self) -> Array:
        return self.dataset.x[self.case_rows]

    @cached_property
    def truth(self) -> Array:
        observed = self.dataset.y[self.case_rows, None]
        return (observed == np.arange(self.shape.classes)).astype(float) if self.shape.classes else observed

    @cached_property
    def display(self) -> Display | None:
        x = self.dataset.x
        if not self.shape.classes or x.shape[1] != 2 or any(self.dataset.categories):
            return None
        low, high = np.nanmin(x, axis=0), np.nanmax(x, axis=0)
        margin = np.where(high > low, 0.05 * (high - low), 1.0)
        return Display.plane(low - margin, high + margin)

    def round(self, index: int) -> Round:
        rng, size = generator(self.seed, Stream.INPUTS, index), self.shape.learning_size
        if self.protocol == "bootstrap":
            return Round((self._draw(rng.choice(self._order[-size:], size), self.case_rows),))
        shuffled = self.set_aside + rng.permutation(self.row_count - self.set_aside)
        # From both ends, so that smaller sets lie within larger ones and curves over N are smooth.
        picks = (shuffled[:size], shuffled[::-1][:size])[: self.sets_per_round]
        end = len(shuffled) - size * (self.sets_per_round - 1)
        cases = None if self.tests_every_case else np.sort(shuffled[size:end])
        test_rows = self.case_rows if cases is None else self._order[cases]
        return Round(tuple(self._draw(self._order[pick], test_rows) for pick in picks), cases)

    def check_companions(self) -> None:
        self._require_rows(3, self.shape.learning_size, "Splitting a tree's variance by source")

    def companions(self, index: int) -> tuple[LearningSet, LearningSet, LearningSet, Array]:
        size = self.shape.learning_size
        rows = generator(self.seed, Stream.COMPANIONS, index).permutation(self.row_count)
        # One preparation for all three, or the first one's thresholds would mean nothing to the others.
        preparation = Preparation(self.dataset, rows[:size])
        first, second, third = (self._prepared(preparation, part) for part in np.split(rows[: 3 * size], 3))
        return first, second, third, preparation.transform(rows[3 * size :][: self.case_count])

    def _draw(self, rows: Array, test_rows: Array) -> Draw:
        preparation = Preparation(self.dataset, rows)
        return Draw(self._prepared(preparation, rows), preparation.transform(test_rows))

    def _prepared(self, preparation: Preparation, rows: Array) -> LearningSet:
        x, y, shape = preparation.transform(rows), self.dataset.y[rows], self.shape
        return LearningSet(x, y, shape.classes, rows, preparation.scaling, labels=shape.labels)


class PositionSource(TableSource):
    """Hands over row positions for inputs: the learner holds the user's own X, which nobody else touches."""

    @cached_property
    def test_inputs(self) -> Array:
        return np.empty((self.case_count, 0))

    def _draw(self, rows: Array, test_rows: Array) -> Draw:
        data = LearningSet(rows[:, None].astype(float), self.dataset.y[rows], self.shape.classes, rows)
        return Draw(data, test_rows[:, None].astype(float))
