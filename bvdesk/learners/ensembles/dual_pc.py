"""Dual perturb and combine: one model, averaged over noisy copies of the case to predict."""

from collections.abc import Container, Sequence
from functools import cache
from typing import TYPE_CHECKING, Literal, Self, cast

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learners.base import Fit, Learner, SeparateFits, Trait, as_tree, fit_variants, shares_work
from bvdesk.learners.ensembles.bagging import Wrapper
from bvdesk.learners.explanations import Explanation
from bvdesk.learners.trees.tree import Tree, tiny_learning_set
from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.parameters import parameter, show_value

if TYPE_CHECKING:
    from bvdesk.learners.trees.fit import TreeFit

DEFAULT_DRAWS = 50
TUNING_SHARE = 1 / 3
TUNING_LEVELS = (0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.75, 1.0, 1.4, 2.0)


class Smoother:
    """Averages a fit's predictions over Gaussian noise on the inputs."""

    fit: Fit

    def smooth(self, x: Array, level: float, variants: list[int]) -> Array:
        """(variants, cases, outputs) for these variants of the fit, at a level above zero."""
        raise NotImplementedError

    def predict(self, x: Array, level: float, variants: list[int]) -> Array:
        checkpoint()
        return self.smooth(x, level, variants) if level else self.fit.predict(x)[variants]

    def best_levels(self, held_out: LearningSet, count: int) -> list[float]:
        """For each variant, the level that errs least. The squared error settles ties between error rates."""
        variants, targets = list(range(count)), held_out.targets()
        squares, mistakes = np.zeros((2, count, len(TUNING_LEVELS)))
        for position, level in enumerate(TUNING_LEVELS):
            predicted = self.predict(held_out.x, level, variants)
            squares[:, position] = ((predicted - targets) ** 2).sum(axis=(1, 2))
            if held_out.classes:
                mistakes[:, position] = (predicted.argmax(axis=2) != held_out.y).sum(axis=1)
        return [TUNING_LEVELS[best] for best in np.lexsort((squares, mistakes))[:, 0]]


class Sampled(Smoother):
    """Smooths any fit by averaging over drawn offsets.

    Every case gets the same offsets, so its prediction does not depend on the other cases.
    """

    def __init__(self, fit: Fit, deviations: Array, draws: int, rng: np.random.Generator) -> None:
        self.fit = fit
        # Opposite pairs cancel the sampling error wherever the model is linear.
        half = rng.standard_normal(((draws + 1) // 2, len(deviations))) * deviations
        self.offsets = np.concatenate([half, -half])[:draws]

    def smooth(self, x: Array, level: float, variants: list[int]) -> Array:
        total = self.fit.predict(x + level * self.offsets[0])
        for offset in self.offsets[1:]:
            checkpoint()
            total += self.fit.predict(x + level * offset)
        return total[variants] / len(self.offsets)


class Fuzzy(Smoother):
    """Smooths a tree exactly, with no draws."""

    fit: "TreeFit"

    def __init__(self, fit: "TreeFit", deviations: Array) -> None:
        self.fit = fit
        self.deviations = deviations

    def smooth(self, x: Array, level: float, variants: list[int]) -> Array:
        from bvdesk.learners.trees.fuzzy import predict_fuzzy

        return np.stack([predict_fuzzy(self.fit.tree(each), x, level * self.deviations) for each in variants])


class SmoothedFit(Fit):
    """A base learner's fit, smoothed at each variant's noise level."""

    def __init__(self, smoother: Smoother, inner: list[int], levels: list[float], tuned: list[bool]) -> None:
        self.smoother = smoother
        self.inner = inner  # for each variant, the variant of the base that it smooths
        self.levels = levels
        self.tuned = tuned

    def predict(self, x: Array) -> Array:
        predictions: dict[int, Array] = {}
        for level in set(self.levels):
            variants = [variant for variant, own in enumerate(self.levels) if own == level]
            smoothed = self.smoother.predict(x, level, [self.inner[variant] for variant in variants])
            predictions.update(zip(variants, smoothed, strict=True))
        return np.stack([predictions[variant] for variant in range(len(self.levels))])

    def measures(self, variant: int) -> dict[str, float]:
        chosen = {"noise_level": self.levels[variant]} if self.tuned[variant] else {}
        return self.smoother.fit.measures(self.inner[variant]) | chosen

    def explain(self, variant: int) -> Explanation | None:
        return self.smoother.fit.explain(self.inner[variant])


class DualPerturbCombine(Wrapper):
    """Geurts's dual perturb and combine: noise on the test inputs, not on the learning set."""

    title = "Dual perturb and combine"
    summary = "Averages one model's predictions over noisy copies of each case. It makes a tree fuzzy."
    traits_of_base = (Wrapper.traits_of_base | Trait.EXPLAINS) & ~Trait.ENSEMBLE
    path_parameters = frozenset({"base", "noise"})
    complexity = ("noise", -1)
    kind: Literal["dual_pc"] = "dual_pc"
    noise: float | Literal["auto"] = parameter(
        0.5,
        "Noise level",
        "The noise's standard deviation, as a multiple of each input's own. "
        '"auto" takes the level that errs least on held-out rows.',
        low=0,
        high=100,
        slider=(0, 2),
        sweep=(0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.5, 2),
    )
    draws: int | None = parameter(
        None,
        "Noisy copies",
        f"How many are averaged. If absent: the exact average for a tree, else {DEFAULT_DRAWS} copies.",
        low=1,
        high=100_000,
        slider=(1, 500),
        log=True,
        sweep=(1, 2, 4, 10, 20, 50, 100),
        absent=f"exact for a tree, else {DEFAULT_DRAWS}",
        advanced=True,
    )

    @property
    def has_closed_form(self) -> bool:
        return self.draws is None and self.base.has(Trait.TREE)

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        first = variants[0]
        bases = [variant.base for variant in variants]
        if not shares_work(bases):
            return SeparateFits([variant.fit(data, seed) for variant in variants])
        inner = list(range(len(variants)))
        if all(base == first.base for base in bases):
            bases, inner = bases[:1], [0] * len(variants)
        smoother = first._smoother(bases, data, seed)
        tuned = [variant.noise == "auto" for variant in variants]
        best = first._tune(smoother, bases, data, seed) if any(tuned) else []
        levels = [
            best[base] if variant.noise == "auto" else variant.noise
            for variant, base in zip(variants, inner, strict=True)
        ]
        return SmoothedFit(smoother, inner, levels, tuned)

    def _smoother(self, bases: Sequence[Learner], data: LearningSet, seed: int) -> Smoother:
        fit, deviations = fit_variants(bases, data, seed), _deviations(data.x)
        if self.has_closed_form:
            return Fuzzy(cast("TreeFit", fit), deviations)
        return Sampled(fit, deviations, self.draws or DEFAULT_DRAWS, np.random.default_rng([seed, 1]))

    def _tune(
        self, smoother: Smoother, bases: Sequence[Learner], data: LearningSet, seed: int
    ) -> list[float]:
        """Uses the rows that a tree was pruned on, if any; else fits the base again without some rows."""
        held_out = tree.held_out(data, seed) if (tree := as_tree(self.base)) else None
        if held_out is None:
            held_out = data.held_out(TUNING_SHARE, np.random.default_rng([seed, 2]))
            smoother = self._smoother(bases, data.take(np.flatnonzero(~held_out)), seed)
        if not held_out.any():
            return [0.0] * len(bases)
        return smoother.best_levels(data.take(np.flatnonzero(held_out)), len(bases))

    def describe(self, hidden: Container[str] = ()) -> str:
        level = "" if "noise" in hidden else f" ({show_value(self.noise)})"
        return f"Dual P&C{level} on {self.describe_base(hidden)}"

    def refusal(self, shape: Shape) -> str | None:
        return Learner.refusal(self, shape) or super().refusal(shape)

    def working_bytes(self, shape: Shape, cases: int) -> int:
        fits = 2 if self.noise == "auto" else 1
        offsets = 16 * (self.draws or DEFAULT_DRAWS) * shape.inputs
        return fits * self.base.working_bytes(shape, cases) + offsets + super().working_bytes(shape, cases)

    def load(self) -> None:
        super().load()
        if self.has_closed_form:
            _load_fuzzy_kernel()


def _deviations(x: Array) -> Array:
    """Each input's standard deviation, also where its squares would overflow."""
    largest = np.maximum(np.abs(x).max(axis=0), np.finfo(float).tiny)
    return np.asarray((x / largest).std(axis=0) * largest)


@cache
def _load_fuzzy_kernel() -> None:
    data = tiny_learning_set()
    DualPerturbCombine(base=Tree()).fit(data, 0).predict(data.x)
