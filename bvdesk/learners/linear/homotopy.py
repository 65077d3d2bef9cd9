"""The lasso's exact path, by the homotopy method of Osborne, Presnell and Turlach (2000).

The weights that minimise ½‖y − Xw‖² + λ‖w‖₁ are piecewise linear in λ. The path bends only where a weight
leaves 0 or returns to it, so it is followed from bend to bend, down from the λ at which all weights are 0.
"""

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learning_set import Array

BENDS_PER_TERM = 50  # at most; only rounding error makes a path go round in circles
INDEPENDENCE = 1e-11  # the share of a column that must lie outside the span of the active ones
SLACK = 1e-3  # the share by which a correlation may miss λ at an optimum


class _ActiveSet:
    """The terms whose weights are not 0, with their signs and an orthonormal basis of their columns."""

    def __init__(self, design: Array) -> None:
        self.design = design
        self.terms: list[int] = []
        room = min(design.shape)
        self._signs, self._basis = np.zeros(room), np.zeros((room, design.shape[1]))
        self._mixing = np.zeros((room, room))  # basis = mixing @ design[terms]

    @property
    def arrays(self) -> tuple[Array, Array, Array]:
        """The signs, the basis and the mixing."""
        count = len(self.terms)
        return self._signs[:count], self._basis[:count], self._mixing[:count, :count]

    def add(self, term: int, sign: float) -> bool:
        """By Gram and Schmidt's method, applied twice. False if the active columns already span the term."""
        (_, basis, mixing), column, count = self.arrays, self.design[term], len(self.terms)
        shares = basis @ column
        rest = column - shares @ basis
        missed = basis @ rest
        rest -= missed @ basis
        length = np.sqrt(rest @ rest)
        if count == len(self._signs) or not length > INDEPENDENCE * np.sqrt(column @ column):
            return False
        self._signs[count], self._basis[count] = sign, rest / length
        self._mixing[count, :count] = (shares + missed) @ mixing / -length
        self._mixing[:count, count], self._mixing[count, count] = 0, 1 / length
        self.terms.append(term)
        return True

    def remove(self, place: int) -> None:
        """A reflection leaves the term in the last basis vector alone, which then goes."""
        signs, basis, mixing = self.arrays
        mirror = mixing[:, place] / np.linalg.norm(mixing[:, place])
        mirror[-1] += np.copysign(1, mirror[-1])
        for array in (basis, mixing):
            array -= np.outer(mirror / abs(mirror[-1]), mirror @ array)
        signs[place], mixing[:, place], self.terms[place] = signs[-1], mixing[:, -1], self.terms[-1]
        self.terms.pop()


def lasso_path(design: Array, y: Array, penalties: Array) -> Array:
    """(penalties, terms), from a (terms, rows) design. A λ's weights do not depend on the other λs."""
    terms, rows = design.shape
    if rows > terms + 1:  # a rotation leaves so many rows, and the same errors
        triangle = np.transpose(np.linalg.qr(np.vstack([design, y]).T, mode="r"))
        design, y = np.ascontiguousarray(triangle[:-1]), triangle[-1]
    weights, waiting = np.zeros((len(penalties), terms)), np.argsort(penalties).tolist()
    active, may_enter, sides = _ActiveSet(design), np.ones(terms, bool), np.array([[1.0], [-1.0]])
    for _ in range(BENDS_PER_TERM * terms):
        checkpoint()
        signs, basis, mixing = active.arrays
        reached, pull = basis @ y, mixing @ signs
        # Until the next bend the weights are start − λ·slope, and the correlations level + λ·rise.
        start, slope = reached @ mixing, pull @ mixing
        level, rise = design @ (y - reached @ basis), design @ (pull @ basis)
        closing = 1 - sides * rise
        entries = np.divide(sides * level, closing, np.zeros((2, terms)), where=may_enter & (closing > 1e-9))
        exits = np.divide(start, slope, np.zeros(len(signs)), where=signs * slope < 0)
        entry, exit = entries.max(), exits.max(initial=0)
        while waiting and not penalties[waiting[-1]] < max(entry, exit):
            done = waiting.pop()
            weights[done, active.terms] = start - penalties[done] * slope
        if not waiting:
            break
        if exit > entry:
            active.remove(int(exits.argmax()))
            may_enter[:] = True
            may_enter[active.terms] = False
        else:
            side, term = divmod(int(entries.argmax()), terms)
            active.add(term, sides[side, 0])
            may_enter[term] = False
    else:
        weights[waiting] = _least_squares(active, y)
    return weights


def _least_squares(active: _ActiveSet, y: Array) -> Array:
    """(terms,): the best that the terms found so far can do."""
    (_, basis, mixing), weights = active.arrays, np.zeros(len(active.design))
    weights[active.terms] = basis @ y @ mixing
    return weights


def is_optimal(design: Array, y: Array, penalties: Array, weights: Array) -> Array:
    """(penalties,): whether the weights meet the conditions of an optimum, as far as rounding can tell.

    No column's correlation with the residual exceeds λ, and where a weight is not 0 it equals λ·sign.
    """
    correlations, limits = (y - weights @ design) @ design.T, penalties[:, None]
    misses = np.where(
        weights, np.abs(correlations - limits * np.sign(weights)), np.abs(correlations) - limits
    )
    rounding = 100 * np.finfo(float).eps * (np.abs(y) + np.abs(weights) @ np.abs(design)) @ np.abs(design.T)
    return np.asarray((misses <= SLACK * limits + rounding).all(axis=1))
