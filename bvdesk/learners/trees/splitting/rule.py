"""How a tree chooses the test of a node, in the plain numbers that the kernels read."""

from typing import NamedTuple

# Ways to place a threshold. The last two draw it at random.
BEST, MEAN_OF_BEST, BOOTSTRAP, MEDIAN, UNIFORM, GAUSSIAN = range(6)


class Rule(NamedTuple):
    """How a node's threshold and input are chosen."""

    threshold: int = BEST
    best_share: float = 0.0  # MEAN_OF_BEST: thresholds averaged, as a share of the node's rows
    vote: bool = False  # whether bootstrap samples choose the input
    resamples: int = 0  # bootstrap samples at each node
    inputs_tried: int = 0  # so many are drawn at each node; 0 tries them all, in a fixed order
    min_score: float = 0.0  # GAUSSIAN: the normalised score that ends the search

    @property
    def is_stabilised(self) -> bool:
        return self.vote or self.threshold in (MEAN_OF_BEST, BOOTSTRAP, MEDIAN)
