"""Tolerances that follow from sampling error. Set BVDESK_TEST_SEED to try them on other samples."""

import os
from dataclasses import dataclass
from decimal import Decimal
from math import hypot, sqrt

import numpy as np
from scipy import stats

SEED = int(os.environ.get("BVDESK_TEST_SEED", "0"))
REACH = 1.5  # 95% half-widths: three standard errors, which chance exceeds 3 times in 1,000
CHAOTIC_REACH = 3  # a network's fits have heavy tails, and every processor draws them anew


@dataclass(frozen=True)
class Figure:
    """A number with the half-width of its 95% interval. Sums take their parts as independent."""

    value: float
    half_width: float = 0
    rounding: float = 0

    def __add__(self, other):
        other = other if isinstance(other, Figure) else Figure(other)
        half_width = hypot(self.half_width, other.half_width)
        return Figure(self.value + other.value, half_width, self.rounding + other.rounding)

    def __sub__(self, other):
        return self + other * -1

    def __mul__(self, factor):
        return Figure(self.value * factor, self.half_width * abs(factor), self.rounding * abs(factor))


def figure(interval):
    """Of an `Interval`, or of a term of the JSON result."""
    ends = interval if isinstance(interval, dict) else vars(interval)
    return Figure(ends["value"], max(ends["high"] - ends["value"], ends["value"] - ends["low"]))


def mean_of(samples):
    """Of independent samples. For a paired difference, pass the differences."""
    samples = np.asarray(samples, float)
    return Figure(samples.mean(), stats.t.ppf(0.975, len(samples) - 1) * stats.sem(samples))


def proportion(share, trials):
    return Figure(share, 1.96 * sqrt(share * (1 - share) / trials))


def printed(text, half_width=0):
    """A figure that is known only to its last printed digit."""
    return Figure(float(text), half_width, 10.0 ** Decimal(text).as_tuple().exponent / 2)


def reach_among(count):
    """The standard errors that any of `count` estimates exceeds as rarely as a single one exceeds three."""
    return stats.norm.isf(stats.norm.sf(3) / count)


def agree(first, second, reach=REACH):
    """Whether sampling error and rounding can explain the difference."""
    gap = first - second
    return abs(gap.value) <= reach * gap.half_width + gap.rounding + 1e-12


def exceeds(first, second=0):
    """Whether the whole 95% interval of the difference lies above zero."""
    gap = first - second
    return gap.value > gap.half_width + gap.rounding
