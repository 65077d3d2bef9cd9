"""Estimators that ignore the inputs, with the closed forms of their sampling distributions."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from math import lgamma
from typing import Literal, Self

import numpy as np

from bvdesk.importing import one_importer
from bvdesk.learners.base import Fit, Learner
from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.parameters import parameter, show_value


@dataclass(frozen=True)
class SamplingLaw:
    """How an estimate varies over Gaussian learning sets: normally, or as a scaled χ²."""

    mean: float
    variance: float
    degrees_of_freedom: int | None = None

    def density(self, at: Array) -> Array:
        if self.degrees_of_freedom is None:
            return np.asarray(
                np.exp(-((at - self.mean) ** 2) / (2 * self.variance)) / np.sqrt(2 * np.pi * self.variance)
            )
        shape, scale = self.degrees_of_freedom / 2, self.variance / self.mean
        z = np.maximum(at / scale, 1e-300)
        return np.where(at > 0, np.exp((shape - 1) * np.log(z) - z - lgamma(shape)) / scale, 0.0)


class Constants(Fit):
    """Models that predict the same for every case."""

    def __init__(self, values: Array) -> None:
        self.values = values  # (variants, outputs)

    def predict(self, x: Array) -> Array:
        return np.repeat(self.values[:, None, :], len(x), axis=1)


class Estimator(Learner):
    """The base class of learners that use no input, and so predict the same for every case."""

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        return Constants(np.array([np.atleast_1d(variant.estimate(data)) for variant in variants], float))

    def estimate(self, data: LearningSet) -> float | Array:
        raise NotImplementedError

    def refusal(self, shape: Shape) -> str | None:
        if shape.classes:
            return "predicts a number, not a class"
        return "estimates a mean, not a variance" if shape.estimand == "variance" else None

    def sampling_law(self, mean: float, sd: float, size: int) -> SamplingLaw | None:
        """The closed form for learning sets of `size` draws from N(mean, sd²)."""
        return None


class Mean(Estimator):
    """The sample mean."""

    title = "Mean"
    summary = "The mean of the learning set's targets."
    kind: Literal["mean"] = "mean"

    def estimate(self, data: LearningSet) -> float:
        return float(data.y.mean())

    def sampling_law(self, mean: float, sd: float, size: int) -> SamplingLaw:
        return SamplingLaw(mean, sd**2 / size)


class ShrunkMean(Estimator):
    """The posterior mean under a Gaussian prior."""

    title = "Shrunk mean"
    summary = "The mean, pulled towards a prior guess: (λ·prior + Σy) / (λ + N)."
    path_parameters = frozenset({"strength", "prior", "prior_sd", "data_sd"})
    complexity = ("strength", -1)
    kind: Literal["shrunk_mean"] = "shrunk_mean"
    strength: float = parameter(
        5.0,
        "Strength λ",
        "How many imaginary cases lie at the prior.",
        low=0,
        high=1e9,
        slider=(0, 100),
        sweep=(0, 1, 2, 3, 5, 8, 12, 16, 20, 30, 40, 60, 80, 100),
    )
    prior: float = parameter(
        180.0, "Prior", "The guess made before any data.", low=-1e15, high=1e15, slider=(160, 200)
    )
    prior_sd: float | None = parameter(
        None,
        "Prior's deviation",
        "If given, it replaces the strength: λ = (data's deviation / prior's deviation)².",
        low=1e-6,
        high=1e15,
        slider=(0.5, 20),
        log=True,
        absent="use λ",
    )
    data_sd: float = parameter(
        7.0,
        "Data's deviation",
        "The standard deviation assumed for one case. Used with the prior's deviation.",
        low=0,
        high=1e15,
        slider=(0, 20),
        advanced=True,
    )

    @property
    def weight(self) -> float:
        return self.strength if self.prior_sd is None else (self.data_sd / self.prior_sd) ** 2

    def describe(self, hidden: Container[str] = ()) -> str:
        swept = any(name in hidden for name in ("strength", "prior_sd", "data_sd"))
        return self.title if swept else f"{self.title}, λ = {show_value(self.weight)}"

    def estimate(self, data: LearningSet) -> float:
        return float((self.weight * self.prior + data.y.sum()) / (self.weight + len(data)))

    def sampling_law(self, mean: float, sd: float, size: int) -> SamplingLaw:
        total = self.weight + size
        return SamplingLaw((self.weight * self.prior + size * mean) / total, size * sd**2 / total**2)


class SampleVariance(Estimator):
    """The sum of squared deviations, over N − ddof."""

    title = "Sample variance"
    summary = "Σ(y − ȳ)² / (N − ddof): maximum likelihood for ddof = 0, unbiased for ddof = 1."
    path_parameters = frozenset({"ddof"})
    complexity = ("ddof", 1)
    kind: Literal["sample_variance"] = "sample_variance"
    ddof: int = parameter(
        0,
        "Divide by N − …",
        "The sum of squares is divided by N less this, the ddof.",
        short="ddof",
        low=-100,
        high=100,
        slider=(-3, 3),
        sweep=(-3, -2, -1, 0, 1),
    )

    def describe(self, hidden: Container[str] = ()) -> str:
        if "ddof" in hidden:
            return self.title
        offset = f" {'−' if self.ddof > 0 else '+'} {abs(self.ddof)}" if self.ddof else ""
        return f"Variance over N{offset}"

    def refusal(self, shape: Shape) -> str | None:
        if shape.estimand != "variance":
            return 'needs the Gaussian problem with estimand = "variance"'
        return f"needs more than ddof = {self.ddof} cases" if shape.learning_size <= self.ddof else None

    def estimate(self, data: LearningSet) -> float:
        return float(((data.y - data.y.mean()) ** 2).sum() / (len(data) - self.ddof))

    def sampling_law(self, mean: float, sd: float, size: int) -> SamplingLaw:
        unit = sd**2 / (size - self.ddof)
        return SamplingLaw(unit * (size - 1), 2 * unit**2 * (size - 1), size - 1)


class Majority(Estimator):
    """The most frequent class."""

    title = "Majority"
    summary = (
        "The most frequent class, after imaginary votes for the last one. A tie goes to the earlier class."
    )
    path_parameters = frozenset({"strength"})
    complexity = ("strength", -1)
    kind: Literal["majority"] = "majority"
    strength: float = parameter(
        0.0,
        "Strength",
        "Imaginary votes for the last class.",
        low=0,
        high=1e9,
        slider=(0, 20),
        sweep=(0, 2, 4, 6, 8, 10, 12),
    )

    def describe(self, hidden: Container[str] = ()) -> str:
        if "strength" in hidden or not self.strength:
            return self.title
        return f"{self.title}, strength {show_value(self.strength)}"

    def refusal(self, shape: Shape) -> str | None:
        return None if shape.classes else "predicts a class, not a number"

    def estimate(self, data: LearningSet) -> Array:
        votes = np.bincount(data.y, minlength=data.classes).astype(float)
        votes[-1] += self.strength
        return np.asarray(votes / votes.sum())

    def chance_of_first(self, probability: float, size: int) -> float:
        """The closed form for two classes: a binomial tail in the first one's `probability`."""
        with one_importer:
            from scipy.stats import binom

        return float(binom.sf(np.ceil((size + self.strength) / 2) - 1, size, probability))
