"""What every problem is: a declaration that opens into a source of learning sets and test cases."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import ClassVar, Self

import numpy as np

from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.parameters import Kind
from bvdesk.problems.display import Display
from bvdesk.problems.table_store import TableStore
from bvdesk.tables.table import Table


class Stream(IntEnum):
    """Independent random streams. The numbers are part of every stored result: never change them."""

    TEST_CASES = 0
    INPUTS = 1
    TARGETS = 2
    LEARNER = 3
    COMPANIONS = 4
    TABLE = 5


def generator(seed: int, *key: int) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64(np.random.SeedSequence(seed, spawn_key=key)))


@dataclass(frozen=True)
class Sizes:
    seed: int
    learning_size: int | None  # None lets the problem choose
    test_size: int


@dataclass(frozen=True)
class Draw:
    """A learning set, and the test inputs as a model fitted to it must be given them."""

    data: LearningSet
    test_x: Array


@dataclass(frozen=True)
class Round:
    """Learning sets that are tested on the same cases."""

    draws: tuple[Draw, ...]
    cases: Array | None = None  # which of the source's test cases; None means all


class Source:
    """A problem at given sizes. Making one is cheap; its arrays are computed when first asked for."""

    problem: "Problem"
    shape: Shape
    case_count: int
    input_names: tuple[str, ...]
    class_names: tuple[str, ...] = ()
    target_name: str = "y"
    knows_bayes_model: bool
    sets_per_round: int = 1
    tests_every_case: bool = True
    # The share of the spread over rounds that more rounds cannot remove, as all come from one table.
    table_luck: float = 0.0
    warnings: tuple[str, ...] = ()
    table: Table | None = None  # the user's own data, which saved work must carry

    def __getstate__(self) -> dict[str, object]:
        """A worker process needs the numbers, but not the table that they were chosen from."""
        # The copy, because another thread may be filling a cached property.
        return {name: value for name, value in vars(self).copy().items() if name != "table"}

    @property
    def test_inputs(self) -> Array:
        """(cases, inputs), in the inputs' own units."""
        raise NotImplementedError

    @property
    def truth(self) -> Array:
        """(cases, outputs): the Bayes model's value or class probabilities, or else what was observed."""
        raise NotImplementedError

    @property
    def noise(self) -> Array | None:
        """(cases,): the variance of a numeric target around the Bayes model, where that is known."""
        return None

    @property
    def display(self) -> Display | None:
        return None

    def arrays(self) -> Iterator[Array]:
        """Those that it keeps alive, for counting memory."""
        holders = [self, *vars(self).copy().values(), *(self.table.columns if self.table else ())]
        values = (value for holder in holders for value in getattr(holder, "__dict__", {}).copy().values())
        return (value for value in values if isinstance(value, np.ndarray))

    def round(self, index: int) -> Round:
        raise NotImplementedError

    def companions(self, index: int) -> tuple[LearningSet, LearningSet, LearningSet, Array]:
        """Three independent learning sets and test inputs, all prepared alike."""
        raise NotImplementedError

    def check_companions(self) -> None:
        """Raises an `InputError` if the source is too small for `companions`."""

    def learning_set(self, number: int) -> LearningSet:
        index, position = divmod(number, self.sets_per_round)
        return self.round(index).draws[position].data


class Problem(Kind):
    """Its module imports only numpy and pydantic."""

    usual_learning_size: ClassVar[int] = 100

    def open(self, sizes: Sizes, tables: TableStore) -> Source:
        """An `InputError` from here names its field from the experiment's top: ("problem", "path")."""
        raise NotImplementedError

    def resolved(self, source: Source) -> Self:
        """With the defaults that depend on the data written out."""
        return self

    def describe(self) -> str:
        return self.title


def frozen(array: Array) -> Array:
    """Shared between all fits, so no estimator may write to it."""
    array.flags.writeable = False
    return array
