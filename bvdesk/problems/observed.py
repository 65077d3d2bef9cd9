"""A generated problem as someone sees it who has only observations: what a diagnosis of it works on."""

from functools import cached_property

import numpy as np

from bvdesk.learning_set import Array
from bvdesk.problems.base import Draw, Round, Source, observed_truth
from bvdesk.problems.resampling.cross_validation import CrossValidation
from bvdesk.problems.sampling import Sizes


class ObservedSets(Source):
    """Each round has a new learning set, with its companions. All are tested on the same noisy targets."""

    folds = 1
    tests_every_case = False

    def __init__(self, generated: Source, targets: Array, sizes: Sizes) -> None:
        """`targets` are observations at the test inputs of `generated`."""
        self._generated, self.problem, self.shape = generated, generated.problem, generated.shape
        self.case_count, self.protocol = generated.case_count, CrossValidation.name
        self.input_names, self.class_names = generated.input_names, generated.class_names
        self.has_companions = sizes.has_companions
        self._y = targets
        self._resampler = CrossValidation(self.shape.learning_size + 1, sizes, test_rows=1)

    @property
    def test_inputs(self) -> Array:
        return self._generated.test_inputs

    @cached_property
    def truth(self) -> Array:
        return observed_truth(self._y, self.shape.classes)

    @cached_property
    def constant(self) -> Array:
        return np.asarray(self.truth.mean(axis=0))

    def at_full_size(self, most_rows: int | None = None, has_companions: bool = True) -> Source:
        return self._generated.at_full_size(None, has_companions)

    def round(self, index: int) -> Round:
        whole = self._generated.learning_set(index)

        def draw(rows: Array) -> Draw:
            return Draw(whole.take(rows), self.test_inputs)

        companions = self._resampler.split_at(index).companions
        drawn = {kind: tuple(map(draw, sets)) for kind, sets in companions.items()}
        return Round((Draw(whole, self.test_inputs),), np.arange(self.case_count), drawn)
