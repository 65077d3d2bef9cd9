"""What problems hand to learners."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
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


class Companions(Enum):
    """A pair of learning sets, cut from a fold's own. Their models show the variance and the curve."""

    QUARTERS = auto()  # two that share no row, each a quarter of the fold's set
    HALVES = auto()  # likewise
    NEARLY = auto()  # the share `NEARLY` of the fold's set, and of the first half
    RESAMPLES = auto()  # two bootstrap samples


NEARLY = 0.8
PROBED_ROUNDS = 20  # of a cross-validation: later ones have no companions


@dataclass(frozen=True)
class Scaling:
    """How prepared inputs relate to a table's own columns: original = prepared × scale + offset."""

    names: tuple[str, ...]  # a text column gives one input per category: "town = Gent"
    column: Array  # the position, among the table's inputs, that each prepared input came from
    offset: Array
    scale: Array
    gap_marks: int = 0  # so many of the last inputs say whether their column is missing


@dataclass(frozen=True, eq=False)
class RowStructure:
    """How rows depend on each other. Without groups or times, they are independent."""

    groups: Array | None = None  # (rows,): numbers from 0, equal for rows that must stay together
    times: Array | None = None  # (rows,)

    @property
    def is_plain(self) -> bool:
        return self.groups is None and self.times is None

    def take(self, rows: Array) -> "RowStructure":
        if self.is_plain:
            return self
        return RowStructure(
            *(None if values is None else values[rows] for values in (self.groups, self.times))
        )


INDEPENDENT = RowStructure()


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
    structure: RowStructure = INDEPENDENT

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

    def unprepared_inputs(self) -> Array:
        """In the table's own units, without the marks of gaps."""
        if self.scaling is None:
            return self.x
        return np.asarray(self.x * self.scaling.scale + self.scaling.offset)[
            :, : self.x.shape[1] - self.scaling.gap_marks
        ]

    def targets(self) -> Array:
        """(rows, outputs): the target as a column, or one indicator column per class."""
        return np.eye(self.classes)[self.y] if self.classes else self.y[:, None]

    def take(self, rows: Array) -> "LearningSet":
        """These rows, repeats included, each with its identity."""
        structure = self.structure.take(rows)
        return replace(
            self, x=self.x[rows], y=self.y[rows], row_ids=self.identities[rows], structure=structure
        )

    def folds(self, count: int, rng: np.random.Generator | None) -> Iterator[tuple[Array, Array]]:
        """For each fold, masks over the rows to learn from and to test on. Few rows give fewer folds.

        With times, each fold is a stretch of them, and learns from the earlier ones. Otherwise the rows are
        shuffled, if there is a generator.
        """
        unit, units = self._units()
        if self.structure.times is not None:
            stretches = min(count + 1, units)
            stretch = unit * stretches // units
            return ((stretch < fold, stretch == fold) for fold in range(1, stretches))
        folds = (rng.permutation(units) % count)[unit] if rng else unit % count
        return ((folds != fold, folds == fold) for fold in range(min(count, units) if units > 1 else 0))

    def held_out(self, share: float, rng: np.random.Generator) -> Array:
        """A mask over about `share` of the rows: with times, the latest. Some row is always left."""
        unit, units = self._units()
        count = min(max(1, round(share * units)), units - 1)
        if self.structure.times is not None:
            return unit >= units - count
        return (rng.permutation(units) < count)[unit]

    def _units(self) -> tuple[Array, int]:
        """Numbers, in time order, the rows that stay together: a group, else a moment, else copies."""
        groups, times = self.structure.groups, self.structure.times
        keys = groups if groups is not None else self.identities if times is None else times
        distinct, unit = np.unique(keys, return_inverse=True)
        if groups is not None and times is not None:
            mean_times = np.bincount(unit, times) / np.bincount(unit)
            unit = mean_times.argsort(kind="stable").argsort()[unit]
        return unit, len(distinct)


def numbered_inputs(count: int) -> tuple[str, ...]:
    return ("x",) if count == 1 else tuple(f"x{number}" for number in range(1, count + 1))
