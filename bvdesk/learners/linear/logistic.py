"""Multinomial logistic regression by Newton's method, with conjugate gradients for each step."""

from collections.abc import Callable, Sequence
from functools import cache
from math import exp

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learners.base import Fit
from bvdesk.learners.explanations import Coefficients
from bvdesk.learners.linear.features import Features, remembered_design
from bvdesk.learners.linear.ridge import decomposed
from bvdesk.learning_set import Array, LearningSet

# Separable classes have no best weights. In place of no penalty, this one keeps them finite.
TOKEN_PENALTY = 1e-5
MAX_NEWTON_STEPS = 100
MAX_INNER_STEPS = 200
MANY_CLASSES = 8
NEGLIGIBLE = 0.01  # of the least penalty: a lower probability hardly bends the loss
SPARSE_SHARE = 0.1
BLOCK_CELLS = 4_000_000
LEAST_LOG = -100.0  # lower probabilities would become subnormal numbers, on which arithmetic is very slow


def log_softmax(scores: Array) -> Array:
    """Log probabilities from (classes, cases) scores."""
    shifted = scores - scores.max(axis=0)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=0)))


class LogisticFit(Fit):
    """Multinomial logistic regressions, one for each λ.

    A class that is absent from the learning set gets probability 0.
    """

    def __init__(self, features: Features, data: LearningSet, ln_lambdas: Sequence[float | None]) -> None:
        self.data = data
        self.present = np.unique(data.y)
        indicators = (self.present[:, None] == data.y).astype(float)
        decomposition = cache(lambda basis: decomposed(basis.design(data.x)))
        self.models: list[tuple[Features, Array]] = []
        for ln_lambda in ln_lambdas:
            basis = features.conditioned(data) if ln_lambda is None else features
            penalty = TOKEN_PENALTY if ln_lambda is None else exp(ln_lambda)
            if data.classes == 2:
                penalty *= 2  # each class carries half of the usual single weight vector
            v, sigma, ut = decomposition(basis)
            whitened = _minimise(ut, indicators, penalty / sigma**2)
            self.models.append((basis, (whitened / sigma) @ v.T))

    def predict(self, x: Array) -> Array:
        predictions = np.zeros((len(self.models), len(x), self.data.classes))
        design = cache(lambda basis: remembered_design(basis, x))
        for prediction, (basis, weights) in zip(predictions, self.models, strict=True):
            prediction[:, self.present] = np.exp(log_softmax(weights @ design(basis))).T
        return predictions

    def explain(self, variant: int) -> Coefficients:
        basis, weights = self.models[variant]
        by_class = np.zeros((weights.shape[1], self.data.classes))
        by_class[:, self.present] = weights.T
        return basis.coefficients(by_class, self.data)


def _minimise(design: Array, indicators: Array, penalties: Array) -> Array:
    """The (classes, terms) weights with the least −Σ ln p(class) + ½ Σ penalty·w²."""

    def evaluate(weights: Array) -> tuple[float, Array]:
        scores = weights @ design
        scores -= scores.max(axis=0)
        agreement = np.vdot(indicators, scores)
        odds = np.exp(np.maximum(scores, LEAST_LOG, out=scores), out=scores)
        totals = odds.sum(axis=0)
        odds /= totals
        return 0.5 * np.vdot(weights * penalties, weights) + (np.log(totals).sum() - agreement), odds

    weights, length = np.zeros((len(indicators), len(design))), 1.0
    loss, probabilities = evaluate(weights)
    for _ in range(MAX_NEWTON_STEPS):
        gradient = (probabilities - indicators) @ design.T + penalties * weights
        step = _newton_step(design, probabilities, penalties, gradient)
        promised = -np.vdot(gradient, step)
        if promised <= 1e-10 * (1 + loss):
            return weights + step
        longest = min(1.0, 4 * length)  # where one step was cut short, the next will be too
        for length in longest * 0.5 ** np.arange(40):
            new_loss, probabilities = evaluate(weights + length * step)
            if new_loss <= loss - 1e-4 * length * promised:
                break
        weights, loss = weights + length * step, new_loss
    return weights


def _newton_step(design: Array, probabilities: Array, penalties: Array, gradient: Array) -> Array:
    """Roughly solves Hessian · step = −gradient, without forming the Hessian."""
    scaled = _preconditioner(design, probabilities * (1 - probabilities), penalties)
    at_stake = probabilities > NEGLIGIBLE * penalties.min()
    is_sparse = len(probabilities) >= MANY_CLASSES and at_stake.mean() < SPARSE_SHARE
    is_sparse = is_sparse and np.count_nonzero(at_stake) * len(design) <= BLOCK_CELLS
    bend = _sparse_hessian(design, probabilities, at_stake) if is_sparse else _hessian(design, probabilities)
    step, residual = np.zeros_like(gradient), -gradient
    direction = scaled(residual)
    size = np.vdot(residual, direction)
    enough = 1e-3 * size
    for _ in range(MAX_INNER_STEPS):
        checkpoint()
        curved = bend(direction) + penalties * direction
        curvature = np.vdot(direction, curved)
        if size <= enough or curvature <= 0:
            break
        step += size / curvature * direction
        residual = residual - size / curvature * curved
        downhill, previous = scaled(residual), size
        size = np.vdot(residual, downhill)
        direction = downhill + size / previous * direction
    return step


def _hessian(design: Array, probabilities: Array) -> Callable[[Array], Array]:
    """Multiplies (classes, terms) weights by the Hessian of −Σ ln p(class)."""

    def times(direction: Array) -> Array:
        change = direction @ design
        change -= np.einsum("cr,cr->r", probabilities, change)
        change *= probabilities
        return np.asarray(change @ design.T)

    return times


def _sparse_hessian(design: Array, probabilities: Array, at_stake: Array) -> Callable[[Array], Array]:
    """As `_hessian`, from the few classes that are at stake on each row."""
    from scipy.sparse import csr_array

    (classes, rows), chances, terms = np.nonzero(at_stake), probabilities[at_stake], len(design)
    places = (terms * classes[:, None] + np.arange(terms)).ravel()
    layout = design.T[rows].ravel(), places, np.arange(0, len(places) + 1, terms)
    to_scores = csr_array(layout, shape=(len(rows), len(probabilities) * terms))
    to_weights = to_scores.T

    def times(direction: Array) -> Array:
        change = to_scores @ direction.ravel()
        change -= np.bincount(rows, chances * change)[rows]
        return np.asarray(to_weights @ (chances * change)).reshape(direction.shape)

    return times


def _preconditioner(design: Array, spreads: Array, penalties: Array) -> Callable[[Array], Array]:
    """Roughly Hessian⁻¹. It keeps the classes' weights summing to 0, the direction that the data leave free.

    Among many classes each is at stake on rows of its own, and so gets its own block of the Hessian.
    """
    (terms, rows), classes = design.shape, len(spreads)
    if classes < MANY_CLASSES or terms**2 * max(rows, classes) > BLOCK_CELLS:
        scale = design**2 @ spreads.mean(axis=0) + penalties
        return lambda residual: residual / scale
    blocks = (spreads @ (design[:, None] * design).reshape(-1, rows).T).reshape(classes, terms, terms)
    floors = penalties + 1e-10 * np.trace(blocks, axis1=1, axis2=2)[:, None]
    inverses = np.linalg.inv(blocks + floors[:, None] * np.eye(terms))

    def scaled(residual: Array) -> Array:
        solved = np.vecdot(inverses, (residual - residual.mean(axis=0))[:, None])
        return np.asarray(solved - solved.mean(axis=0))

    return scaled
