"""Running sums for squared residuals that all lie in one small subspace, as those of a linear model do."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from bvdesk.decomposition.accumulator import Accumulator, fill
from bvdesk.decomposition.layout import Layout
from bvdesk.decomposition.losses.base import Means
from bvdesk.decomposition.truth import Truth
from bvdesk.learning_set import Array

BLOCK = 20  # sets whose products are added at once, in one multiplication of matrices
CELLS_AT_ONCE = 50_000
_OWN = "subspace."  # starts the names of its own arrays in a state


class SubspaceAccumulator(Accumulator):
    """Adds residuals as their coordinates in an orthonormal (coordinates, cases) basis.

    Such a basis keeps inner products, so the losses and the jackknife need no case. The squares at each case
    follow from the sums of the coordinates' products. The layout must pool its squares.
    """

    def __init__(self, layout: Layout, truth: Truth, basis: Array) -> None:
        super().__init__(replace(layout, cases=len(basis)), truth)
        self.layout, self.basis = layout, basis
        self._products = np.zeros((layout.variants, len(basis), len(basis)))
        self._block = np.zeros((layout.variants, BLOCK, len(basis)))  # sets whose products are still to add
        self._waiting = np.zeros(1, np.int64)  # how many those are
        self._earlier_squares: Array = np.zeros(1)  # at each case, from sets that were not added here

    def _add_squares(self, second: Array, at: object, values: Array) -> None:
        second += np.vecdot(values[0], values[0]) / self.layout.cases
        place = self._waiting.item() % BLOCK
        self._block[:, place], self._waiting[0] = values[0], place + 1
        if place == BLOCK - 1:
            self._products += self._block.mT @ self._block
            self._block[:] = 0

    def pooled_squares(self) -> Array:
        size, variants = len(self.basis), self.layout.variants
        if 4 * self._waiting.item() < size and not self._products.any():  # the first estimate's few sets
            residuals = self._block[:, : self._waiting.item()] @ self.basis
            return np.asarray(np.einsum("vsc,vsc->vc", residuals, residuals) + self._earlier_squares)
        rows, columns = np.triu_indices(size)
        products = (self._products + self._block.mT @ self._block)[:, rows, columns]
        products[:, rows != columns] *= 2
        squares, step = np.empty((variants, self.layout.cases)), max(1, CELLS_AT_ONCE // len(rows))
        for start in range(0, self.layout.cases, step):
            basis = self.basis[:, start : start + step]
            squares[:, start : start + step] = products @ (basis[rows] * basis[columns])
        squares += self._earlier_squares
        return squares

    def means(self, sums: Mapping[str, Array]) -> Means:
        means = super().means(sums)
        return replace(means, first=means.first @ self.basis, shift=self.shift @ self.basis)

    def state(self) -> dict[str, Array]:
        """That of a plain accumulator, which any release can go on from, and its own."""
        own = self._own_state() | {"basis": self.basis, "earlier_squares": self._earlier_squares}
        at_cases = {"first": self.sums["first"] @ self.basis, "shift": self.shift @ self.basis}
        return super().state() | at_cases | {_OWN + name: array for name, array in own.items()}

    def _own_state(self) -> dict[str, Array]:
        return {
            "first": self.sums["first"],
            "shift": self.shift,
            "products": self._products,
            "block": self._block,
            "waiting": self._waiting,
        }

    def restore(self, arrays: Mapping[str, Array]) -> None:
        plain = Accumulator(self.layout, self.truth)
        plain.restore(arrays)
        self.worst_loss, self.total_loss = plain.worst_loss, plain.total_loss
        self.sums = plain.sums | {"first": plain.sums["first"] @ self.basis.T}
        self.shift, self._earlier_squares = plain.shift @ self.basis.T, plain.pooled_squares()
        # Another processor may round its way to another basis, in which saved coordinates mean nothing.
        if np.array_equal(arrays.get(_OWN + "basis", ()), self.basis):
            earlier = arrays.get(_OWN + "earlier_squares", np.zeros(1))
            self._earlier_squares = np.zeros(1 if earlier.size == 1 else self._earlier_squares.shape)
            own = self._own_state() | {"earlier_squares": self._earlier_squares}
            fill({_OWN + name: array for name, array in own.items()}, arrays)
