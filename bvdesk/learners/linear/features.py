"""The basis functions of linear models. The first of each family is the constant 1."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached

from bvdesk.errors import InputError
from bvdesk.learners.explanations import Coefficients
from bvdesk.learning_set import Array, LearningSet

DESIGN_BYTES = 15_000_000  # the most that remembered designs hold together
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
Term = tuple[int, ...]  # the inputs that a monomial multiplies: (0, 0, 2) is x₁²x₃


class Features:
    """A family of basis functions."""

    def design(self, x: Array) -> Array:
        """(terms, cases): each basis function at each case."""
        raise NotImplementedError

    def conditioned(self, data: LearningSet) -> "Features":
        """Functions with the same span that lose fewer digits on this data, if there are any."""
        return self

    def coefficients(self, weights: Array, data: LearningSet) -> Coefficients:
        """Names the (terms, outputs) weights, in the problem's own units."""
        raise NotImplementedError


@dataclass(frozen=True)
class Monomials(Features):
    """Polynomial basis functions. Every product of at most `degree` factors (x − centre) / spread."""

    inputs: int
    degree: int
    centre: tuple[float, ...] = ()  # empty: powers of x itself
    spread: tuple[float, ...] = ()

    def design(self, x: Array) -> Array:
        columns = ((x - self.centre) / self.spread if self.centre else x).T
        if self.inputs == 1:
            return np.vander(columns[0], self.degree + 1, increasing=True).T.copy()
        levels = [np.ones((1, len(x)))]
        for parents, factors in _recipe(self.inputs, self.degree):
            levels.append(levels[-1][parents] * columns[factors])
        return np.concatenate(levels)

    def conditioned(self, data: LearningSet) -> Features:
        if data.scaling:
            return self
        low, high = data.x.min(axis=0), data.x.max(axis=0)
        spread = np.where(high > low, (high - low) / 2, 1.0)
        return Monomials(self.inputs, self.degree, tuple((low + high) / 2), tuple(spread))

    def coefficients(self, weights: Array, data: LearningSet) -> Coefficients:
        centre, spread = np.zeros(self.inputs), np.ones(self.inputs)
        if data.scaling:
            centre, spread = data.scaling.offset, data.scaling.scale
        if self.centre:
            centre, spread = centre + spread * self.centre, spread * self.spread
        terms = [term for degree in range(self.degree + 1) for term in _terms(self.inputs, degree)]
        position = {term: index for index, term in enumerate(terms)}
        values = np.zeros_like(weights)
        for term, weight in zip(terms, weights, strict=True):
            for power, share in _multiplied_out(term, centre, spread).items():
                values[position[power]] += share * weight
        names = data.input_names
        return Coefficients(tuple(_term_name(term, names) for term in terms), values)


@dataclass(frozen=True)
class Bumps(Features):
    """Gaussian basis functions.

    Along each input, exp(−(x − μ)² / 2s²) at `count` evenly spaced centres μ from `low` to `high`.
    """

    count: int
    low: tuple[float, ...]
    high: tuple[float, ...]
    width: tuple[float, ...]

    def design(self, x: Array) -> Array:
        distance = (x.T[:, None, :] - _centres(self)[:, :, None]) / np.array(self.width)[:, None, None]
        design = np.ones((1 + self.count * len(self.low), len(x)))
        # Without the floor, far tails are subnormal numbers, on which arithmetic is very slow.
        np.exp(np.maximum(-0.5 * distance**2, -200.0).reshape(design[1:].shape), out=design[1:])
        return design

    def coefficients(self, weights: Array, data: LearningSet) -> Coefficients:
        centres = _centres(self)
        if data.scaling:
            centres = centres * data.scaling.scale[:, None] + data.scaling.offset[:, None]
        along = zip(data.input_names, centres, strict=True)
        return Coefficients(("1", *(f"{name} ≈ {at:.6g}" for name, row in along for at in row)), weights)


def finite(design: Array) -> Array:
    if not np.isfinite(design).all():
        raise InputError("The powers of the inputs overflow. Lower the degree, or rescale the inputs.")
    return design


def remembered_design(features: Features, x: Array) -> Array:
    """`features.design(x)`, computed once for the read-only test cases that every learning set shares."""
    if x.flags.writeable or not 100 <= len(x) <= 5000 or x.shape[1] > 1:
        return features.design(x)
    return _shared_design(features, _SameArray(x))


@dataclass(frozen=True, eq=False)
class _SameArray:
    """An array as a cache's key, by its identity."""

    array: Array

    def __hash__(self) -> int:
        return id(self.array)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _SameArray) and other.array is self.array


@cached(LRUCache(DESIGN_BYTES, getsizeof=lambda design: design.nbytes), lock=Lock())
def _shared_design(features: Features, cases: _SameArray) -> Array:
    return features.design(cases.array)


@lru_cache(maxsize=64)
def _centres(bumps: Bumps) -> Array:
    """(inputs, count). A single bump sits in the middle."""
    steps = np.linspace(0, 1, bumps.count) if bumps.count > 1 else np.array([0.5])
    low, high = np.array(bumps.low)[:, None], np.array(bumps.high)[:, None]
    return np.asarray(low + (high - low) * steps)


def _terms(inputs: int, degree: int) -> list[Term]:
    return list(combinations_with_replacement(range(inputs), degree))


@lru_cache(maxsize=64)
def _recipe(inputs: int, degree: int) -> list[tuple[Array, Array]]:
    """For each degree: which term of the degree below, times which input, gives each of its terms."""
    recipe = []
    for level in range(1, degree + 1):
        below = {term: index for index, term in enumerate(_terms(inputs, level - 1))}
        terms = _terms(inputs, level)
        parents, factors = [below[term[:-1]] for term in terms], [term[-1] for term in terms]
        recipe.append((np.array(parents, dtype=int), np.array(factors, dtype=int)))
    return recipe


def _multiplied_out(term: Term, centre: Array, spread: Array) -> dict[Term, float]:
    """The product of (x − centre) / spread over the term's inputs, in powers of x."""
    product: dict[Term, float] = {(): 1.0}
    for factor in term:
        grown: dict[Term, float] = defaultdict(float)
        for power, share in product.items():
            grown[(*power, factor)] += share / spread[factor]
            grown[power] -= share * centre[factor] / spread[factor]
        product = grown
    return product


def _term_name(term: Term, names: tuple[str, ...]) -> str:
    factors = (
        names[factor] + (str(power).translate(SUPERSCRIPTS) if power > 1 else "")
        for factor, power in Counter(term).items()
    )
    return "·".join(factors) or "1"
