"""Classifiers that take each class for a Gaussian: LDA, QDA and naive Bayes."""

from collections.abc import Container, Sequence
from typing import ClassVar, Literal, Self

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learners.base import Fit, Learner, Trait
from bvdesk.learners.explanations import Coefficients
from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.parameters import parameter, show_value

LEAST_VARIANCE = 1e-9  # of a standardised input, in any direction; a class may have too few rows to fill them
MAX_INPUTS = 1000


class GaussianClasses(Fit):
    """Bayes' rule on the classes' shares, means and covariances, each by maximum likelihood."""

    def __init__(self, data: LearningSet, variants: Sequence["Discriminant"]) -> None:
        self._used = np.ptp(data.x, axis=0) > 0
        self._centre, self._unit = data.x.mean(axis=0), np.where(self._used, data.x.std(axis=0), np.inf)
        x, self._classes, self._names = self._scaled(data.x), data.classes, data.input_names
        self._present, counts = np.unique(data.y, return_counts=True)
        self._shares, groups = counts / len(x), [x[data.y == one] for one in self._present]
        self._means = np.array([group.mean(axis=0) for group in groups])
        centred = [group - mean for group, mean in zip(groups, self._means, strict=True)]
        own = np.array([one.T @ one / len(one) for one in centred])
        pooled = np.tensordot(self._shares, own, 1)
        self._axes = [np.linalg.eigh(one.covariances(own, pooled)) for one in variants]

    def _scaled(self, x: Array) -> Array:
        return np.asarray(((x - self._centre) / self._unit)[:, self._used])

    def predict(self, x: Array) -> Array:
        scaled, scores = self._scaled(x), np.full((len(self._axes), len(x), self._classes), -np.inf)
        for own, (values, vectors) in zip(scores, self._axes, strict=True):
            checkpoint()
            for at, label in enumerate(self._present):
                variances = values[at % len(values)].clip(LEAST_VARIANCE)
                distances = ((scaled - self._means[at]) @ vectors[at % len(values)]) ** 2 @ (1 / variances)
                own[:, label] = np.log(self._shares[at]) - (distances + np.log(variances).sum()) / 2
        chances = np.exp(scores - scores.max(axis=2, keepdims=True))
        return np.asarray(chances / chances.sum(axis=2, keepdims=True))

    def explain(self, variant: int) -> Coefficients:
        means = np.zeros((len(self._names), self._classes))
        means[np.ix_(self._used, self._present)] = self._means.T
        return Coefficients(
            self._names,
            means,
            "Each class's mean, in standard deviations from the overall one",
            ("input", "mean"),
        )


class Discriminant(Learner):
    """A subclass says what it assumes of the covariances."""

    traits = Trait.EXPLAINS
    path_parameters = frozenset({"shrinkage"})
    complexity = ("shrinkage", -1)
    short_title: ClassVar[str]

    shrinkage: float = parameter(
        0.0,
        "Shrinkage",
        "Towards a simpler model. For QDA and naive Bayes, 1 gives all classes the same spread. For LDA, "
        "it ignores correlations.",
        low=0,
        high=1,
        slider=(0, 1),
        sweep=(0, 0.1, 0.2, 0.4, 0.6, 0.8, 1),
    )

    def covariances(self, own: Array, pooled: Array) -> Array:
        """(classes or 1, inputs, inputs), from each class's own and their weighted mean."""
        return np.asarray((1 - self.shrinkage) * own + self.shrinkage * pooled)

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        return GaussianClasses(data, variants)

    def describe(self, hidden: Container[str] = ()) -> str:
        return self.short_title + f", shrinkage {show_value(self.shrinkage)}" * bool(
            self.shrinkage and "shrinkage" not in hidden
        )

    def refusal(self, shape: Shape) -> str | None:
        if not shape.classes:
            return "needs classes"
        return (
            f"takes at most {MAX_INPUTS:,} inputs, not {shape.inputs:,}"
            if shape.inputs > MAX_INPUTS
            else super().refusal(shape)
        )

    def working_bytes(self, shape: Shape, cases: int) -> int:
        return super().working_bytes(shape, cases) + 32 * shape.classes * shape.inputs**2

    def longest_step(self, shape: Shape, cases: int) -> float:
        return super().longest_step(shape, cases) + 1e-9 * shape.inputs**2 * (
            shape.classes * shape.inputs + shape.learning_size / 5
        )


class LinearDiscriminant(Discriminant):
    """All classes share one covariance."""

    title, short_title = "Linear discriminant (LDA)", "LDA"
    summary = "Each class is a Gaussian, and all have the same shape. The boundaries are straight."

    kind: Literal["lda"] = "lda"

    def covariances(self, own: Array, pooled: Array) -> Array:
        return np.asarray(pooled * np.where(np.eye(len(pooled)), 1, 1 - self.shrinkage))[None]


class QuadraticDiscriminant(Discriminant):
    """Each class has its own covariance."""

    title, short_title = "Quadratic discriminant (QDA)", "QDA"
    summary = "Each class is a Gaussian of its own shape. The boundaries bend."

    kind: Literal["qda"] = "qda"


class NaiveBayes(Discriminant):
    """Within a class, the inputs are independent."""

    title = short_title = "Naive Bayes"
    summary = "Each class is a Gaussian in which the inputs are taken to be independent."

    kind: Literal["naive_bayes"] = "naive_bayes"

    def covariances(self, own: Array, pooled: Array) -> Array:
        return np.asarray(super().covariances(own, pooled) * np.eye(len(pooled)))
