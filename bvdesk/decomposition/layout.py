"""The shapes of an accumulator's sums."""

from dataclasses import dataclass
from math import prod

import numpy as np

from bvdesk.decomposition.losses.base import Loss

GROUPS = 20  # round i adds to group i mod 20; the jackknife leaves out one group at a time


@dataclass(frozen=True)
class Layout:
    """Everything that fixes the shape and meaning of an accumulator's sums."""

    loss: Loss
    variants: int
    cases: int
    outputs: int
    sets_per_round: int = 1  # 2 if a round's sets are disjoint, and the variance is taken within rounds
    tests_every_case: bool = True
    measured: tuple[str, ...] = ()  # terms that have one value a round, such as the training error
    table_luck: float = 0.0
    is_weighted: bool = False
    cases_per_row: float = 1.0  # test cases for each row that learning sets are cut from
    has_diversity: bool = False  # whether the predictions come with the spread of an ensemble's members

    @property
    def scalars(self) -> tuple[str, ...]:
        """The sums that have one number for each variant."""
        return self.measured + ("clipped",) * bool(self.loss.clipping)

    @property
    def pools_squares(self) -> bool:
        """Whether the jackknife needs only each group's mean square, so that one plane serves all groups."""
        is_plain = self.tests_every_case and self.sets_per_round == 1 and not self.table_luck
        return is_plain and self.loss.is_quadratic and not self.is_weighted

    def group_shapes(self) -> dict[str, tuple[tuple[int, ...], type]]:
        """The shape and type of each sum, for one group."""
        loss, plane = self.loss, (self.variants, self.cases)
        shapes: dict[str, tuple[tuple[int, ...], type]] = {
            "rounds": ((self.variants,), np.float64),
            "first": ((loss.channels(self.outputs), *plane), loss.dtype),
        }
        if loss.is_quadratic:
            shapes["second"] = ((self.variants,) if self.pools_squares else plane, np.float64)
        if self.sets_per_round == 2 and loss.has_disagreement:
            shapes["disagreement"] = (plane, loss.dtype)
        if self.has_diversity:
            shapes["diversity"] = (plane, np.float64)
        if not self.tests_every_case:
            shapes["tested"] = (plane, np.float32)
        return shapes | dict.fromkeys(self.scalars, ((self.variants,), np.float64))

    def bytes(self) -> int:
        shapes = self.group_shapes().values()
        return GROUPS * sum(prod(shape) * np.dtype(kind).itemsize for shape, kind in shapes)

    def summary_bytes(self) -> int:
        """Each term has its value and its share of the interval at each case, and the jackknife's pieces."""
        terms = self.loss.term_count + 3 * self.has_diversity
        at_cases = (2 * terms + 2 * self.outputs + 1) * self.cases
        return 8 * self.variants * (at_cases + 10 * GROUPS * (terms + len(self.scalars)))
