"""Two learning sets a round, with no row in common."""

from bvdesk.problems.resampling.base import Resampler


class Disjoint(Resampler):
    """Two learning sets a round.

    The two sets are independent, so the disagreement of their models is an unbiased variance.
    """

    name = "disjoint"
    summary = "two separate learning sets a round, which is unbiased"
    sets_per_round = 2
