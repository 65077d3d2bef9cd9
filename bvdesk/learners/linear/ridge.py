"""Least squares with the penalty ½λ‖w‖², for every λ from one singular value decomposition."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import exp
from typing import Any, Generic, Literal, TypeVar

import numpy as np

from bvdesk.learners.base import Fit
from bvdesk.learners.explanations import Coefficients
from bvdesk.learners.linear.features import Features, finite, remembered_design
from bvdesk.learning_set import Array, LearningSet

LnLambda = float | Literal["evidence"] | None
EPSILON = float(np.finfo(float).eps)
WORST_CONDITION = 1e9  # of ΦᵀΦ + λI; beyond it, squares of wild fits would drown the variance at calm inputs
Value = TypeVar("Value")
_WIDE_GRID, _FINE_GRID = np.linspace(-70, 30, 201), np.linspace(0, 1, 41)


class _lazy(Generic[Value]):
    """A cached property with no lock.

    Python 3.11's `cached_property` has one lock for all instances, so that fits would take turns.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self.compute = compute

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        value = vars(instance)[self.compute.__name__] = self.compute(instance)
        return value


def decomposed(design: Array) -> tuple[Array, Array, Array]:
    """V, σ and Uᵀ of a (terms, rows) design V diag(σ) Uᵀ, without the σ that are only rounding error."""
    u, sigma, vt = np.linalg.svd(finite(design).T, full_matrices=False)
    rank = np.count_nonzero(sigma > sigma[0] * EPSILON * max(design.shape))
    return vt[:rank].T, sigma[:rank], u[:, :rank].T


def rounding_floor(y: Array) -> float:
    """The mean squared error below which two fits differ only by rounding."""
    return max(float((1e3 * EPSILON) ** 2 * np.mean(y**2)), 1e-300)


class Spectrum:
    """A regression problem in the coordinates of its design's singular vectors."""

    def __init__(self, features: Features, data: LearningSet) -> None:
        self.features = features
        self.y = data.y
        self.v, self.sigma, self.ut = decomposed(features.design(data.x))
        self.rank = len(self.sigma)
        # The mean's share comes from the constant term, so that a target near 1e9 keeps its digits.
        mean = data.y.sum() / len(data)
        self.centred = data.y - mean
        self.projection = self.ut @ self.centred + mean * self.sigma * self.v[0]

    def weights(self, penalties: Array) -> Array:
        """(penalties, terms): V diag(σ / (σ² + λ)) Uᵀy, which at λ = 0 has the least norm."""
        return np.asarray((self.sigma * self.projection / (self.sigma**2 + penalties[:, None])) @ self.v.T)

    @_lazy
    def unreachable(self) -> Array:
        """The part of the target that no weights can fit."""
        return np.asarray(self.centred - (self.ut @ self.centred) @ self.ut)

    def residuals(self, penalty: float) -> Array:
        return np.asarray(
            self.unreachable + (self.projection * penalty / (self.sigma**2 + penalty)) @ self.ut
        )

    def leverages(self, penalty: float) -> Array:
        """The diagonal of the hat matrix U diag(σ² / (σ² + λ)) Uᵀ."""
        return np.asarray((self.sigma**2 / (self.sigma**2 + penalty)) @ self.ut**2)

    @_lazy
    def likeliest_ln_lambda(self) -> float:
        return float(Evidence([self]).likeliest_ln_lambdas()[0])


class Evidence:
    """The probability of one learning set's targets under each of several bases, as a function of λ."""

    def __init__(self, spectra: Sequence[Spectrum]) -> None:
        # A singular value of 0 adds nothing, so zeros fill out the lower ranks.
        self.squares, self.projections = np.zeros((2, len(spectra), 1, max(one.rank for one in spectra)))
        for place, one in enumerate(spectra):
            self.squares[place, 0, : one.rank] = one.sigma**2
            self.projections[place, 0, : one.rank] = one.projection**2
        self.unreachable = np.array([[one.unreachable @ one.unreachable] for one in spectra])
        self.rows, self.floor = len(spectra[0].y), rounding_floor(spectra[0].y)

    def logarithm(self, ln_lambdas: Array) -> Array:
        """ln N(y | 0, s²(I + ΦΦᵀ/λ)) at (bases, values) of ln λ, with the s² that makes it greatest."""
        stretch = self.squares / np.exp(ln_lambdas)[:, :, None]
        misfit = np.vecdot(self.projections, 1 / (1 + stretch)) + self.unreachable
        noise = np.maximum(misfit / self.rows, self.floor)
        return np.asarray(
            -0.5 * (self.rows * (np.log(2 * np.pi * noise) + 1) + np.log1p(stretch).sum(axis=2))
        )

    def likeliest_ln_lambdas(self) -> Array:
        """Searches a grid, as the evidence may have several peaks, then ever finer ones around the best."""
        grid, bases = np.log(self.squares[:, :, 0]) + _WIDE_GRID, np.arange(len(self.squares))[:, None]
        for _ in range(3):
            best = self.logarithm(grid).argmax(axis=1, keepdims=True)
            low, high = (
                grid[bases, np.maximum(best - 1, 0)],
                grid[bases, np.minimum(best + 1, grid.shape[1] - 1)],
            )
            grid = low + (high - low) * _FINE_GRID
        return np.asarray(grid[:, len(_FINE_GRID) // 2])


@lru_cache(maxsize=16)
def _penalties(ln_lambdas: tuple[LnLambda, ...], likeliest: float) -> Array:
    known = (likeliest if isinstance(ln_lambda, str) else ln_lambda for ln_lambda in ln_lambdas)
    return np.array([0.0 if ln_lambda is None else exp(ln_lambda) for ln_lambda in known])


class RidgeFit(Fit):
    """Penalised least-squares fits, one for each λ."""

    def __init__(self, features: Features, data: LearningSet, ln_lambdas: Sequence[LnLambda]) -> None:
        self.features = features
        self.data = data
        self.ln_lambdas = ln_lambdas
        self.is_bayesian = "evidence" in ln_lambdas
        likeliest = self.stated.likeliest_ln_lambda if self.is_bayesian else 0.0
        self.penalties = _penalties(tuple(ln_lambdas), likeliest)
        self.is_free = self.penalties == 0
        self.solutions: list[tuple[Features, Array]] = []
        for members in (self.is_free, ~self.is_free):
            if members.any():
                spectrum = self.spectrum(int(members.argmax()))
                self.solutions.append((spectrum.features, spectrum.weights(self.penalties[members])))

    @_lazy
    def stated(self) -> Spectrum:
        """In the basis whose weights are penalised."""
        return Spectrum(self.features, self.data)

    @_lazy
    def unpenalised(self) -> Spectrum:
        """With one solution, any basis gives it. With many, the least norm is that of the stated basis."""
        features = self.features.conditioned(self.data)
        if features is self.features:
            return self.stated
        conditioned = Spectrum(features, self.data)
        is_unique = conditioned.rank == len(conditioned.v)
        return conditioned if is_unique or self.stated.rank != conditioned.rank else self.stated

    def spectrum(self, variant: int) -> Spectrum:
        return self.unpenalised if self.is_free[variant] else self.stated

    def predict(self, x: Array) -> Array:
        parts = [weights @ remembered_design(features, x) for features, weights in self.solutions]
        if len(parts) == 1:
            return parts[0][:, :, None]
        predictions = np.empty((len(self.penalties), len(x), 1))
        predictions[self.is_free, :, 0], predictions[~self.is_free, :, 0] = parts
        return predictions

    def training(self) -> tuple[Array, Array]:
        """Each (variants,): the mean squared error on the learning set, and the trace of the hat matrix."""
        each = [(self.spectrum(variant), penalty) for variant, penalty in enumerate(self.penalties)]
        return (
            np.array([np.mean(spectrum.residuals(penalty) ** 2) for spectrum, penalty in each]),
            np.array([spectrum.leverages(penalty).sum() for spectrum, penalty in each]),
        )

    def measures(self, variant: int) -> dict[str, float]:
        is_bayesian = isinstance(self.ln_lambdas[variant], str)
        return {"ln_lambda": self.stated.likeliest_ln_lambda} if is_bayesian else {}

    def all_measures(self, variants: int) -> dict[str, Array]:
        return super().all_measures(variants) if self.is_bayesian else {}

    def explain(self, variant: int) -> Coefficients:
        spectrum = self.spectrum(variant)
        return spectrum.features.coefficients(spectrum.weights(self.penalties[[variant]]).T, self.data)


@dataclass(frozen=True, eq=False)
class RidgeBatch:
    """Ridge fits to many learning sets at once: the `SharedBasis` of variants whose λs are all given."""

    features: Features
    penalties: Array

    def design(self, x: Array) -> Array:
        return self.features.design(x)

    def is_steady(self, design: Array, rows: int) -> bool:
        return bool(rows * (design**2).sum(axis=0).max() < WORST_CONDITION * self.penalties.min())

    def fit(self, sets: Sequence[LearningSet]) -> tuple[Array, Array]:
        y = np.array([data.y for data in sets])[:, None, :]
        design = finite(self.design(np.concatenate([data.x for data in sets])))
        u, sigma, vt = np.linalg.svd(design.T.reshape(len(sets), -1, len(design)), full_matrices=False)
        sigma = sigma[:, None, :]
        rotated = sigma * (y @ u) / (sigma**2 + self.penalties[:, None])
        residuals = (rotated * sigma) @ u.mT - y
        return rotated @ vt, np.vecdot(residuals, residuals) / y.shape[2]
