"""Running sums over learning sets. Their size does not depend on how many sets there are."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from bvdesk.decomposition.rules import RULES, Log, Means, Truth
from bvdesk.learning_set import Array
from bvdesk.losses import Loss

GROUPS = 20  # round i adds to group i mod 20; the jackknife leaves out one group at a time
# A faster way to add one set where squares are pooled. It takes: values, shift, first, second, pooled second.
PooledAdder = Callable[[Array, Array, Array, Array, Array], None]


@dataclass(frozen=True)
class Layout:
    """Everything that fixes the shape and meaning of a accumulator's sums."""

    loss: Loss
    variants: int
    cases: int
    outputs: int
    sets_per_round: int = 1  # 2 if a round's sets are disjoint, and the variance is taken within rounds
    tests_every_case: bool = True
    scalars: tuple[str, ...] = ()  # terms that have one value a round, such as the training error
    table_luck: float = 0.0

    @property
    def pools_squares(self) -> bool:
        """Whether the jackknife needs only each group's mean square, so that one plane serves all groups."""
        is_plain = self.tests_every_case and self.sets_per_round == 1 and not self.table_luck
        return is_plain and RULES[self.loss].centred

    def group_shapes(self) -> dict[str, tuple[tuple[int, ...], type]]:
        """The shape and type of each sum, for one group."""
        rule, plane = RULES[self.loss], (self.variants, self.cases)
        shapes: dict[str, tuple[tuple[int, ...], type]] = {
            "rounds": ((self.variants,), np.float64),
            "first": ((self.outputs, *plane), rule.dtype),
        }
        if rule.centred:
            shapes["second"] = ((self.variants,) if self.pools_squares else plane, np.float64)
        if self.sets_per_round == 2 and not isinstance(rule, Log):
            shapes["disagreement"] = (plane, rule.dtype)
        if not self.tests_every_case:
            shapes["tested"] = (plane, np.float32)
        return shapes | dict.fromkeys(self.scalars, ((self.variants,), np.float64))

    def bytes(self) -> int:
        shapes = self.group_shapes().values()
        return GROUPS * sum(prod(shape) * np.dtype(kind).itemsize for shape, kind in shapes)

    def summary_bytes(self) -> int:
        """Each term has its value and its share of the interval at each case, and the jackknife's pieces."""
        terms = 14 if self.loss == "zero_one" else 4
        at_cases = (2 * terms + 2 * self.outputs + 1) * self.cases
        return 8 * self.variants * (at_cases + 10 * GROUPS * (terms + len(self.scalars)))


class Accumulator:
    def __init__(self, layout: Layout, truth: Truth) -> None:
        self.layout, self.truth, self.rule = layout, truth, RULES[layout.loss]
        # np.zeros would map small pages lazily, and adding to each would cost two page faults.
        self.sums: dict[str, Array] = {
            name: np.full((GROUPS, *shape), 0, kind) for name, (shape, kind) in layout.group_shapes().items()
        }
        # Squares are taken around each variant's first predictions, so that a large bias costs no digits.
        self.shift = np.zeros(self.sums["first"].shape[1:] if self.rule.centred else 0)
        self.pooled_second = np.zeros((layout.variants, layout.cases) if layout.pools_squares else 0)
        self.worst_loss = np.zeros(layout.variants)
        self.total_loss = np.zeros(layout.variants)
        self._all_started = False

    def state(self) -> dict[str, Array]:
        """The live arrays: saving reads them, and loading fills them."""
        return {
            **self.sums,
            "shift": self.shift,
            **({"pooled_second": self.pooled_second} if self.layout.pools_squares else {}),
            "worst_loss": self.worst_loss,
            "total_loss": self.total_loss,
        }

    def add(
        self,
        index: int,
        encoded: Sequence[Array],
        cases: Array | None,
        loss: Array,
        scalars: Mapping[str, Array],
        add_pooled: PooledAdder | None = None,
    ) -> None:
        """Adds one round, using up `encoded`. A variant whose `loss` is NaN failed, and is left out."""
        group = {name: sums[index % GROUPS] for name, sums in self.sums.items()}
        at = (..., slice(None) if cases is None else cases)
        succeeded = ~np.isnan(loss)
        failed = None if succeeded.all() else ~succeeded
        if self.rule.centred and not self._all_started:
            self._start_shift(encoded[0], cases, succeeded)
        if add_pooled and self.layout.pools_squares and failed is None:
            add_pooled(encoded[0], self.shift, group["first"], group["second"], self.pooled_second)
        else:
            self._add_predictions(group, at, encoded, failed)
        if "tested" in group:
            group["tested"][at] += succeeded[:, None]
        group["rounds"] += succeeded
        if failed is not None:
            loss = np.where(failed, 0, loss)
        for name, values in scalars.items():
            group[name] += values if failed is None else np.where(failed, 0, values)
        self.total_loss += loss
        np.maximum(self.worst_loss, loss, out=self.worst_loss)

    def _add_predictions(
        self, group: dict[str, Array], at: Any, encoded: Sequence[Array], failed: Array | None
    ) -> None:
        for values in encoded:
            if self.rule.centred:
                values -= self.shift[at]
            if failed is not None:
                values[:, failed] = 0
        if "disagreement" in group:
            group["disagreement"][at] += self.rule.disagreement(*encoded)
        for values in encoded:
            group["first"][at] += values
            if self.rule.centred:
                self._add_squares(group["second"], at, values)

    def _add_squares(self, second: Array, at: Any, values: Array) -> None:
        if self.layout.pools_squares:
            second += np.vecdot(values, values).sum(axis=0) / self.layout.cases
        values *= values
        squares = values[0] if len(values) == 1 else values.sum(axis=0)
        if self.layout.pools_squares:
            self.pooled_second += squares
        else:
            second[at] += squares

    def _start_shift(self, values: Array, cases: Array | None, succeeded: Array) -> None:
        started = self.sums["rounds"].any(axis=0)
        starting = np.flatnonzero(succeeded & ~started)
        if cases is None:
            self.shift[:, starting] = values[:, starting]
        else:
            self.shift[:, starting] = values[:, starting].mean(axis=2, keepdims=True)
        self._all_started = bool((started | succeeded).all())

    def means(self, sums: Mapping[str, Array]) -> Means:
        """From sums over some groups. Where nothing was summed, the means are NaN."""
        rounds = sums["tested"].astype(float) if "tested" in sums else sums["rounds"][:, None]
        count = rounds * self.layout.sets_per_round
        return Means(
            count,
            sums["first"] / count,
            self.shift,
            sums["second"] / count if "second" in sums else None,
            sums["disagreement"] / rounds if "disagreement" in sums else None,
        )
