"""What problems hand to learners."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Elementwise = Callable[[Array], Array]


@dataclass(frozen=True)
class ClassLabels:
    """The names of a problem's classes.

    By class number: what people call each class, and the label that a user's estimator is given.
    """

    names: tuple[str, ...] = ()
    values: tuple[str | int, ...] = ()

    @classmethod
    def numbered(cls, names: tuple[str, ...]) -> "ClassLabels":
        return cls(names, tuple(range(len(names))))


@dataclass(frozen=True)
class Shape:
    """What a learner must know of a problem to say whether it suits it."""

    inputs: int
    classes: int  # 0 for a numeric target
    learning_size: int
    estimand: Literal["mean", "variance"] = "mean"
    labels: ClassLabels | None = None
    lowest_target: float = -np.inf  # that can occur


@dataclass(frozen=True)
class Scaling:
    """How prepared inputs relate to a table's own columns: original = prepared × scale + offset."""

    names: tuple[str, ...]  # a text column gives one input per category: "town = Gent"
    column: Array  # the position, among the table's inputs, that each prepared input came from
    offset: Array
    scale: Array


@dataclass(frozen=True)
class LearningSet:
    """One sample to learn from. Learners never write to its arrays."""

    x: Array  # (rows, inputs): finite float64, C-ordered. From `decompose`, they are `UserRows`.
    y: Array  # (rows,): float64, or int64 class numbers. A class may be absent from the set.
    classes: int = 0
    row_ids: Array | None = None  # equal for copies of one row; None when all rows are distinct
    scaling: Scaling | None = None
    input_range: tuple[float, float] | None = None  # where a generated problem's inputs lie, if bounded
    labels: ClassLabels | None = None  # None: the classes are known by their numbers alone

    def __len__(self) -> int:
        return len(self.y)

    @property
    def outputs(self) -> int:
        """The length of one prediction: a number, or a probability for each class."""
        return max(1, self.classes)

    @property
    def class_values(self) -> tuple[str | int, ...]:
        return self.labels.values if self.labels else tuple(range(self.classes))

    @property
    def identities(self) -> Array:
        return np.arange(len(self)) if self.row_ids is None else self.row_ids

    @property
    def input_names(self) -> tuple[str, ...]:
        return self.scaling.names if self.scaling else numbered_inputs(self.x.shape[1])

    def targets(self) -> Array:
        """(rows, outputs): the target as a column, or one indicator column per class."""
        return np.eye(self.classes)[self.y] if self.classes else self.y[:, None]

    def take(self, rows: Array) -> "LearningSet":
        """These rows, repeats included, each with its identity."""
        return replace(self, x=self.x[rows], y=self.y[rows], row_ids=self.identities[rows])

    def folds(self, count: int, rng: np.random.Generator) -> Array:
        """A fold number for each row. Copies of a row share one; few rows give fewer folds than asked."""
        distinct, copy_of = np.unique(self.identities, return_inverse=True)
        return (rng.permutation(len(distinct)) % count)[copy_of]

    def held_out(self, share: float, rng: np.random.Generator) -> Array:
        """A mask over about `share` of the rows. Copies stay together, and some row is always left."""
        distinct, copy_of = np.unique(self.identities, return_inverse=True)
        count = min(max(1, round(share * len(distinct))), len(distinct) - 1)
        return (rng.permutation(len(distinct)) < count)[copy_of]


def numbered_inputs(count: int) -> tuple[str, ...]:
    return ("x",) if count == 1 else tuple(f"x{number}" for number in range(1, count + 1))
