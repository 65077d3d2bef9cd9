"""What predictions are compared with."""

from collections.abc import Callable
from dataclasses import dataclass

from bvdesk.learning_set import Array, Elementwise


@dataclass(frozen=True)
class Truth:
    """The test cases' targets. `target_noise` and `expected` need the Bayes model."""

    values: Array  # (outputs, 1, cases): the Bayes model if `known`, else what was observed
    known: bool
    target_noise: Array | None = None  # (cases,): the variance of a numeric target
    weights: Array | None = None  # (cases,): how much each case counts; None if all count alike
    is_balanced: bool = False  # whether each class must keep the same total weight
    units: Array | None = None  # (cases,): numbers from 0, equal for cases that depend on each other
    constant: Array | None = None  # (outputs,): the prediction whose error is the baseline
    # expected(f) is E f(y) at each case, as (cases,), over the noise of a numeric target y.
    expected: Callable[[Elementwise], Array] | None = None
    are_named: bool = False  # the cases were chosen, so no interval counts their luck
