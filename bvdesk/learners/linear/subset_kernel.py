"""The search over all subsets, depth first. Each step takes one input out of the products of the rest."""

import numpy as np

from bvdesk.learners.compiled import kernel
from bvdesk.learning_set import Array

DEPENDENT = 1e-10  # an input with less of its square left adds nothing
TIE = 1e-12  # of the targets' sum of squares; the earlier inputs win


def best_subsets(products: Array, most: int) -> Array:
    """(sizes from 0, inputs) masks, as far as there are independent inputs.

    `products` is Xᵀ[X, Y], for columns of X and a Y whose squares sum to 1.
    """
    left, chosen = np.empty((max(1, most), *products.shape)), np.zeros((most + 1, len(products)), np.bool_)
    left[0], gains = products, np.append(0.0, np.full(most, -1.0))
    if most:
        _search(left, gains, chosen)
    return np.asarray(chosen[gains >= 0])


@kernel
def _search(left: Array, gains: Array, chosen: Array) -> None:
    """`left[depth]` has the products once the path's first `depth` inputs are taken out."""
    most, inputs, columns = left.shape
    path, explained = np.full(most, -1, np.int64), np.zeros(most)
    depth = 0
    while depth >= 0:
        path[depth] += 1
        at = path[depth]
        if at == inputs:
            depth -= 1
            continue
        pivot = left[depth, at, at]
        if pivot < DEPENDENT:
            continue
        gain = explained[depth]
        for output in range(inputs, columns):
            gain += left[depth, at, output] ** 2 / pivot
        if gain > gains[depth + 1] + TIE:
            gains[depth + 1] = gain
            for other in range(inputs):
                chosen[depth + 1, other] = False
            for step in range(depth + 1):
                chosen[depth + 1, path[step]] = True
        if depth + 1 == most or at + 1 == inputs:
            continue
        for row in range(at + 1, inputs):
            share = left[depth, at, row] / pivot
            left[depth + 1, row, row] = left[depth, row, row] - share * left[depth, at, row]
            # The last step reads no product of two inputs.
            for column in range(inputs if depth + 2 == most else row + 1, columns):
                left[depth + 1, row, column] = left[depth, row, column] - share * left[depth, at, column]
        depth += 1
        path[depth], explained[depth] = at, gain
