"""A accumulator's commonest sums in one compiled pass, for learners that have loaded numba anyway."""

from bvdesk.learners.compiled import kernel, step, vector_step
from bvdesk.learning_set import Array


@kernel
def add_pooled(values: Array, shift: Array, first: Array, second: Array, pooled: Array) -> None:
    """numpy takes five passes for this, and after each it must win the GIL back from the workers."""
    outputs, variants, cases = values.shape
    for variant in range(variants):
        for output in range(outputs):
            at = output, variant
            second[variant] += _add_row(values[at], shift[at], first[at], pooled[variant]) / cases


@step
def _add_row(values: Array, shift: Array, first: Array, pooled: Array) -> float:
    for case in range(len(values)):
        values[case] -= shift[case]
        first[case] += values[case]
        pooled[case] += values[case] * values[case]
    return _sum_of_squares(values)


@vector_step
def _sum_of_squares(values: Array) -> float:
    total = 0.0
    for case in range(len(values)):
        total += values[case] * values[case]
    return total
