"""What predictions are compared with."""

from collections.abc import Callable
from dataclasses import dataclass

from bvdesk.learning_set import Array, Elementwise


@dataclass(frozen=True)
class Truth:
    """The test cases' targets. All but `values` and `weights` is known only with the Bayes model."""

    values: Array  # (outputs, 1, cases): the Bayes model if `known`, else what was observed
    known: bool
    target_noise: Array | None = None  # (cases,): the variance of a numeric target
    weights: Array | None = None  # (cases,): how much each case counts; None if all count alike
    # expected(f) is E f(y) at each case, as (cases,), over the noise of a numeric target y.
    expected: Callable[[Elementwise], Array] | None = None
