"""Unpenalised polynomials of many degrees from one QR factorisation.

The design of a lower degree is the first columns of a higher one's, and so its Q and R are too.
"""

from collections.abc import Sequence

import numpy as np

from bvdesk.learners.base import Learner
from bvdesk.learners.linear.basis import Polynomial
from bvdesk.learning_set import Array, LearningSet

MOST_TERMS = 100
MOST_CELLS = 1_000_000  # in the designs of all folds together
WORST_CONDITION = 1e7  # beyond it, the plain fits must say which terms the rows can tell apart
LEAST_SLACK = 1e-6  # of 1 − leverage


class NestedPolynomials:
    """Candidates that differ in their degree alone. A method gives None where only refits can tell."""

    def __init__(self, design: Array, y: Array, last_terms: Array) -> None:
        self.design = design  # (rows, terms)
        self.y = y - y.mean()  # each candidate has a constant, and so the same errors
        self.last_terms = last_terms  # (candidates,)
        self.most_folds = MOST_CELLS // design.size

    @classmethod
    def of(cls, candidates: Sequence[Learner], data: LearningSet) -> "NestedPolynomials | None":
        free = [one for one in candidates if isinstance(one, Polynomial) and one.ln_lambda is None]
        if data.classes or len(free) < len(candidates):
            return None
        terms = np.array([one.terms(data.x.shape[1]) for one in free])
        if terms.max() > min(MOST_TERMS, len(data), MOST_CELLS // len(data)):
            return None
        design = free[terms.argmax()].features(data).conditioned(data).design(data.x)
        return cls(design.T, data.y, terms - 1)

    def held_out_errors(self, folds: Sequence[tuple[Array, Array]], counts: Array) -> Array | None:
        """(candidates,): the mean squared error on the folds' tested rows, of those that `counts` marks."""
        if not 0 < len(folds) <= self.most_folds:
            return None
        masks: Array = np.array(folds)
        learning, tested = masks[:, 0], masks[:, 1] & counts
        factors = _factorised(self.design * learning[:, :, None])
        if factors is None or not tested.any():
            return None
        q, inverse = factors
        fold, row = np.nonzero(tested)
        each_term = (self.design @ inverse)[fold, row] * (self.y @ q)[fold]
        return np.asarray((self._residuals(each_term, self.y[row]) ** 2).mean(axis=0))

    def residuals_and_leverages(self) -> tuple[Array, Array] | None:
        """Each (rows, candidates), of the fits to all the rows."""
        factors = _factorised(self.design)
        if factors is None:
            return None
        q, _ = factors
        return self._residuals(q * (self.y @ q), self.y), (q**2).cumsum(axis=1)[:, self.last_terms]

    def leave_one_out_errors(self, rows: Array, copies: Array) -> Array | None:
        """(candidates,): the mean squared error at these rows, each left out with its copies."""
        fitted = self.residuals_and_leverages()
        if fitted is None:
            return None
        residuals, slack = fitted[0][rows], 1 - copies[:, None] * fitted[1][rows]
        return ((residuals / slack) ** 2).mean(axis=0) if slack.min() > LEAST_SLACK else None

    def _residuals(self, each_term: Array, y: Array) -> Array:
        return np.asarray(y[:, None] - each_term.cumsum(axis=1)[:, self.last_terms])


def _factorised(designs: Array) -> tuple[Array, Array] | None:
    """Q and R⁻¹ of (..., rows, terms) designs, unless one's columns are nearly dependent."""
    q, r = np.linalg.qr(designs)
    diagonal = np.abs(np.diagonal(r, axis1=-2, axis2=-1))
    if not diagonal.min() * WORST_CONDITION > diagonal.max():
        return None
    inverse = np.linalg.inv(r)
    return (q, inverse) if np.abs(r).max() * np.abs(inverse).max() < WORST_CONDITION else None
