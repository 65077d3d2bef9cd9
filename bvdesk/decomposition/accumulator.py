"""Running sums over learning sets. Their size does not depend on how many sets there are."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bvdesk.decomposition.layout import GROUPS, Layout
from bvdesk.decomposition.losses.base import Means
from bvdesk.decomposition.predictions import Scores
from bvdesk.decomposition.truth import Truth
from bvdesk.learning_set import Array


def fill(own: Mapping[str, Array], given: Mapping[str, Array]) -> None:
    """Copies the given arrays into the own ones, by name. Raises a ValueError if one does not fit."""
    for name, array in own.items():
        if name not in given or given[name].shape != array.shape:
            raise ValueError(f"the array {name} is missing or has the wrong shape")
        array[...] = given[name]


class Accumulator:
    """Sums scored predictions, in groups of rounds. It knows nothing of where they come from."""

    def __init__(self, layout: Layout, truth: Truth) -> None:
        self.layout, self.truth, self.loss = layout, truth, layout.loss
        # np.zeros would map small pages lazily, and adding to each would cost two page faults.
        self.sums: dict[str, Array] = {
            name: np.full((GROUPS, *shape), 0, kind) for name, (shape, kind) in layout.group_shapes().items()
        }
        # Squares are taken around each variant's first predictions, so that a large bias costs no digits.
        self.shift = np.zeros(self.sums["first"].shape[1:] if self.loss.is_quadratic else 0)
        self._pooled = np.zeros((layout.variants, layout.cases) if layout.pools_squares else 0)
        self.worst_loss = np.zeros(layout.variants)
        self.total_loss = np.zeros(layout.variants)
        self.rounding_error = self.loss.rounding_error(truth.values[:, 0].T)
        self._all_started = False

    def state(self) -> dict[str, Array]:
        """What `restore` takes. The arrays may be the live ones."""
        return {
            **self.sums,
            "shift": self.shift,
            **({"pooled_second": self.pooled_squares()} if self.layout.pools_squares else {}),
            "worst_loss": self.worst_loss,
            "total_loss": self.total_loss,
        }

    def restore(self, arrays: Mapping[str, Array]) -> None:
        fill(self.state(), arrays)

    def pooled_squares(self) -> Array:
        """(variants, cases): the squares summed over all groups, if the layout pools them."""
        return self._pooled

    def add(self, index: int, sets: Sequence[Scores]) -> None:
        """Adds round `index`, using up its arrays. A variant that failed on any of its sets is left out."""
        first, last = sets[0], sets[-1]
        loss, scalars, cases = first.loss, first.scalars, first.cases
        if last is not first:
            loss = (loss + last.loss) / 2
            scalars = {name: (values + last.scalars[name]) / 2 for name, values in scalars.items()}
        succeeded = ~np.isnan(loss)
        if not succeeded.any():
            return
        group = {name: sums[index % GROUPS] for name, sums in self.sums.items()}
        at = (..., slice(None) if cases is None else cases)
        failed = None if succeeded.all() else ~succeeded
        if self.loss.is_quadratic and not self._all_started:
            self._start_shift(first.encoded, cases, succeeded)
        self._add_predictions(group, at, [one.encoded for one in sets], failed)
        for diversity in (one.diversity for one in sets if one.diversity is not None):
            group["diversity"][at] += np.where(succeeded[:, None], diversity, 0)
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
            if self.loss.is_quadratic:
                values -= self.shift[at]
            if failed is not None:
                values[:, failed] = 0
        if "disagreement" in group:
            group["disagreement"][at] += self.loss.disagreement(*encoded)
        for values in encoded:
            group["first"][at] += values
            if self.loss.is_quadratic:
                self._add_squares(group["second"], at, values)

    def _add_squares(self, second: Array, at: Any, values: Array) -> None:
        if self.layout.pools_squares:
            second += np.vecdot(values, values).sum(axis=0) / self.layout.cases
        values *= values
        squares = values[0] if len(values) == 1 else values.sum(axis=0)
        if self.layout.pools_squares:
            self._pooled += squares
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

    def terms(self, sums: Mapping[str, Array], means: Means) -> dict[str, Array]:
        """At each case, from sums over some groups and their means."""
        diversity = {"diversity": sums["diversity"] / means.count} if "diversity" in sums else {}
        return self.loss.terms(means, self.truth) | diversity
