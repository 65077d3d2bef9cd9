"""Problems whose Bayes model is known, so that learning sets can be drawn without end."""

from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from bvdesk.errors import InputError
from bvdesk.learning_set import Array, ClassLabels, Elementwise, LearningSet, Shape, numbered_inputs
from bvdesk.problems.base import AMPLE, Draw, Problem, Round, Source, frozen
from bvdesk.problems.display import Display
from bvdesk.problems.observed import ObservedSets
from bvdesk.problems.sampling import Sizes, Stream, generator
from bvdesk.problems.table_store import TableStore


class Generated(Problem):
    """A problem with a known Bayes model. A subclass gives that model and the distribution of inputs."""

    bounded: ClassVar[bool] = True  # whether all inputs lie within `extent`

    @property
    def input_count(self) -> int:
        raise NotImplementedError

    @property
    def class_count(self) -> int:
        return 0

    @property
    def extent(self) -> tuple[float, float]:
        """The range of each input that plots show."""
        return 0.0, 1.0

    @property
    def input_range(self) -> tuple[float, float] | None:
        """Where a learning set's inputs lie, if they are bounded."""
        return self.extent if self.bounded else None

    @property
    def tested_extent(self) -> tuple[float, float]:
        return self.extent

    @property
    def named_inputs(self) -> Array | None:
        """(cases, inputs), if the test cases are chosen and not drawn."""
        return None

    def bayes_model(self, x: Array) -> Array:
        """(cases, outputs): the expected target, or the class probabilities."""
        raise NotImplementedError

    def bayes_curve(self, x: Array) -> Array:
        """The Bayes model for drawing, which may be undefined at an end of the range."""
        return self.bayes_model(x)

    def noise_sd(self, x: Array) -> Array | float:
        return 0.0

    def draw_inputs(self, rng: np.random.Generator, count: int) -> Array:
        """Fewer inputs from the same generator are the first of more, which keeps curves over N smooth."""
        return rng.uniform(*self.extent, (count, self.input_count))

    def draw_test_inputs(self, rng: np.random.Generator, count: int) -> Array:
        return self.draw_inputs(rng, count) if self.named_inputs is None else self.named_inputs

    def draw_noise(self, rng: np.random.Generator, count: int) -> Array:
        """Of mean 0 and variance 1."""
        return rng.standard_normal(count)

    def draw_targets(self, rng: np.random.Generator, x: Array) -> Array:
        expected = self.bayes_model(x)
        if self.class_count:
            return np.asarray(
                (rng.random((len(x), 1)) >= expected.cumsum(axis=1)[:, :-1]).sum(axis=1, dtype=np.int64)
            )
        return expected[:, 0] + self.noise_sd(x) * self.draw_noise(rng, len(x))

    def expected(self, function: Elementwise, x: Array) -> Array:
        """(cases,): the mean of function(y) at each input, by Gauss–Hermite quadrature over the noise."""
        centre, deviation = self.truth(x)
        nodes, weights = np.polynomial.hermite_e.hermegauss(32)
        return np.asarray(
            function(centre + np.reshape(deviation, (-1, 1)) * nodes) @ (weights / weights.sum())
        )

    def draw(self, seed: int, key: tuple[int, ...], size: int) -> tuple[Array, Array]:
        x = self.draw_inputs(generator(seed, Stream.INPUTS, *key), size)
        return x, self.draw_targets(generator(seed, Stream.TARGETS, *key), x)

    def shape(self, learning_size: int) -> Shape:
        return Shape(self.input_count, self.class_count, learning_size)

    def rough_shape(self, tables: TableStore) -> Shape:
        return self.shape(AMPLE)

    def truth(self, x: Array) -> tuple[Array, Array | float]:
        """What predictions are compared with, and the standard deviation of the noise around it."""
        return self.bayes_model(x), self.noise_sd(x)

    def open(self, sizes: Sizes, tables: TableStore) -> Source:
        return GeneratedSource(self, sizes)


def check_range(low: float, high: float) -> None:
    if low >= high:
        raise InputError(f"must be above the lowest input, {low:g}, not {high:g}.", ("high",))


class GeneratedSource(Source):
    """Draws the test inputs once, and a new learning set for each round."""

    knows_bayes_model = can_relabel = True
    problem: Generated

    def __init__(self, problem: Generated, sizes: Sizes) -> None:
        self.problem = problem
        self.seed = sizes.seed
        if sizes.share is not None:
            raise InputError(
                f"must be a whole number here, not {sizes.share:g}. A share needs a table.",
                ("learning_size",),
            )
        self.class_names = tuple(f"class {number + 1}" for number in range(problem.class_count))
        labels = ClassLabels.numbered(self.class_names) if self.class_names else None
        self.shape = replace(problem.shape(sizes.learning_size or problem.usual_learning_size), labels=labels)
        named = problem.named_inputs
        self.are_named = named is not None
        self.case_count = len(named) if named is not None else sizes.test_size if self.shape.inputs else 1
        ends = (*problem.extent, *problem.tested_extent)
        self._shown = min(ends), max(ends)
        is_shifted = self._shown != problem.extent or (
            named is None and problem.tested_extent != problem.extent
        )
        self.learning_range = problem.extent if is_shifted else None
        self.input_names, self.has_inputs = numbered_inputs(self.shape.inputs), self.shape.inputs > 0
        self._expected: dict[Elementwise, Array] = {}

    @cached_property
    def test_inputs(self) -> Array:
        return frozen(self.problem.draw_test_inputs(generator(self.seed, Stream.TEST_CASES), self.case_count))

    @cached_property
    def truth(self) -> Array:
        return self.problem.truth(self.test_inputs)[0]

    @cached_property
    def noise(self) -> Array | None:
        if self.shape.classes:
            return None
        return np.zeros(self.case_count) + np.square(self.problem.truth(self.test_inputs)[1])

    @cached_property
    def display(self) -> Display | None:
        low, high = (np.full(self.shape.inputs, end) for end in self._shown)
        if self.shape.classes:
            return Display.plane(low, high) if self.shape.inputs == 2 else None
        return Display.slices(low, high) if self.shape.inputs else None

    def expected(self, function: Elementwise) -> Array:
        if function not in self._expected:
            self._expected[function] = self.problem.expected(function, self.test_inputs)
        return self._expected[function]

    def bayes_model(self, x: Array) -> Array:
        return self.problem.bayes_curve(x)

    def round(self, index: int) -> Round:
        return Round((Draw(self._learning_set(index), self.test_inputs),))

    def at_full_size(self, most_rows: int | None = None, has_companions: bool = True) -> Source:
        targets = self.problem.draw_targets(generator(self.seed, Stream.FOLDS), self.test_inputs)
        return ObservedSets(self, targets, Sizes(self.seed, None, 0, has_companions=has_companions))

    def companions(self, index: int) -> tuple[LearningSet, LearningSet, LearningSet, Array]:
        first, second, third = (self._learning_set(index, Stream.COMPANIONS, which) for which in range(3))
        return first, second, third, self.test_inputs

    def relabelled(self, data: LearningSet, number: int) -> LearningSet:
        return replace(
            data, y=self.problem.draw_targets(generator(self.seed, Stream.OTHER_TARGETS, number), data.x)
        )

    def _learning_set(self, *key: int) -> LearningSet:
        return self.set_of(*self.problem.draw(self.seed, key, self.shape.learning_size))

    def set_of(self, x: Array, y: Array) -> LearningSet:
        return LearningSet(
            x, y, self.shape.classes, input_range=self.problem.input_range, labels=self.shape.labels
        )
