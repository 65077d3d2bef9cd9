"""95% intervals that count the luck of the learning sets, of the test cases and of the table."""

from dataclasses import dataclass, replace
from math import isnan

import numpy as np

from bvdesk.learning_set import Array

SKEW = 1.25  # how much further up than down an interval reaches, if both its ends are to be shown
NORMAL_QUANTILE = 1.959964
_SIGNED = ("value", "sets", "table", "table_scatter", "cases")
# Student's 97.5% points, by the number of groups: one degree of freedom fewer.
STUDENT_QUANTILES = np.array(
    [
        *(np.nan, np.nan, 12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469, 2.3646, 2.3060, 2.2622),
        *(2.2281, 2.2010, 2.1788, 2.1604, 2.1448, 2.1314, 2.1199, 2.1098, 2.1009, 2.0930),
    ]
)


def student_quantile(count: float) -> float:
    """For the mean of so many values. Beyond the table, the first term of its series is enough."""
    if count < len(STUDENT_QUANTILES):
        return float(STUDENT_QUANTILES[int(count)])
    return NORMAL_QUANTILE + 2.5 / (count - 1)


def skewed_high(value: Array | float, half_width: Array | float) -> Array:
    """The upper end for a mean of few losses, which is skewed: one that comes out low also looks precise."""
    with np.errstate(all="ignore"):
        return np.asarray(
            np.fmax(value + half_width, value * np.exp(np.clip(np.divide(half_width, value), 0, 1)))
        )


def wilson_ends(share: Array, count: Array | float, quantile: float = NORMAL_QUANTILE) -> tuple[Array, Array]:
    """Wilson's interval for a share of so many independent cases. It has a width even at 0 and at 1."""
    pull = quantile**2 / count
    centre, reach = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return np.minimum((centre - reach) / (1 + pull), share), np.maximum((centre + reach) / (1 + pull), share)


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% interval. NaN stands for unknown, and as `high` alone for an open end."""

    value: float
    low: float
    high: float

    @property
    def half_width(self) -> float:
        return max(self.high - self.value, self.value - self.low)

    @property
    def is_open(self) -> bool:
        """Whether it has a lower end, and no upper end can be trusted."""
        return isnan(self.high) and not isnan(self.low)

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


def is_narrow(gap: Interval, error: Interval) -> bool:
    """Whether a difference from an error is known well enough to call it a tie, and not just unknown."""
    return gap.high <= (2 * error.value if error.is_open else error.high)


class Skewed(Interval):
    """An estimate whose interval reaches so much further up than down that ± would mislead."""


class RoundingError(Interval):
    """An estimate so small, beside the target, that it is zero but for rounding."""


@dataclass(frozen=True)
class Uncertain:
    """Estimates, with each source of their error kept as signed pieces whose squares sum to its variance.

    Two estimates that share learning sets and test cases have aligned pieces, so subtracting them gives
    their paired difference. The leading axis runs over variants, or is absent.
    """

    value: Array
    groups: Array  # how many groups of learning sets are behind each value
    sets: Array  # (..., groups)
    table: Array  # (..., groups)
    table_scatter: Array  # (..., groups × probes): the part of `table` that only reflects few test cases
    cases: Array  # (..., test cases); empty if the test cases play no part
    units: float | None = None  # how many groups or blocks those come in, in effect, if not singly

    def __getitem__(self, variant: int) -> "Uncertain":
        arrays = {name: part[variant] for name, part in vars(self).items() if name != "units"}
        return replace(self, **arrays)

    def __add__(self, other: "Uncertain") -> "Uncertain":
        return self - other.times(-1)

    def __sub__(self, other: "Uncertain") -> "Uncertain":
        if self.cases.shape == other.cases.shape:
            cases = self.cases - other.cases
        else:
            cases = np.concatenate([self.cases, other.cases], axis=-1)
        return Uncertain(
            self.value - other.value,
            np.minimum(self.groups, other.groups),
            self.sets - other.sets,
            self.table - other.table,
            self.table_scatter - other.table_scatter,
            cases,
            self.units or other.units,
        )

    def times(self, factor: float) -> "Uncertain":
        return replace(self, **{name: factor * getattr(self, name) for name in _SIGNED})

    def sets_half_width(self) -> Array:
        """The part of the interval that more learning sets would remove."""
        return np.asarray(STUDENT_QUANTILES[self.groups] * np.linalg.norm(self.sets, axis=-1))

    def with_luck(self, share: Array) -> "Uncertain":
        """With that share, by variant, of the variance that comes from the table's luck."""
        factor = np.sqrt(share)[:, None]
        return replace(self, table=factor * self.table, table_scatter=factor * self.table_scatter)

    def table_variance(self) -> Array:
        luck = np.vecdot(self.table, self.table) - np.vecdot(self.table_scatter, self.table_scatter)
        return np.asarray(np.maximum(luck, 0))

    def half_width(self) -> Array:
        resampled = np.vecdot(self.sets, self.sets) + self.table_variance()
        tested = np.vecdot(self.cases, self.cases)
        quantile = NORMAL_QUANTILE if self.units is None else student_quantile(self.units)
        return np.asarray(np.sqrt(STUDENT_QUANTILES[self.groups] ** 2 * resampled + quantile**2 * tested))

    def interval(self) -> Interval:
        value, half_width = float(self.value), float(self.half_width())
        return Interval(value, value - half_width, value + half_width)
