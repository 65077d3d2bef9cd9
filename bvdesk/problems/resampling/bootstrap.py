"""Bootstrap samples of one fixed learning set."""

import numpy as np

from bvdesk.problems.resampling.base import Resampler, Split


class Bootstrap(Resampler):
    """Bootstrap samples of one fixed learning set.

    mlxtend's method: every round draws with replacement from the same N rows, and tests on the others.
    """

    name = "bootstrap"
    summary = "samples of one set, with replacement, to compare with other tools"
    repeats_rows = True
    remark = (
        "Bootstrap samples repeat rows, so the error comes out too high and the variance may be "
        "far off. The disjoint protocol is unbiased."
    )

    @property
    def set_aside(self) -> int:
        return super().set_aside or self.spare_rows

    @property
    def table_luck(self) -> float:
        return 1.0

    def split(self, rng: np.random.Generator) -> Split:
        return Split((rng.choice(self.order[-self.size :], self.size),))
