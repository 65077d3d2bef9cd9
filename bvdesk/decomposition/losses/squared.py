"""The squared error, and the Brier score, which is the squared error summed over classes."""

import numpy as np

from bvdesk.decomposition.losses.base import Decomposition, Loss, Means, dot, outputs_first
from bvdesk.decomposition.truth import Truth
from bvdesk.learning_set import Array


class Squared(Loss):
    """(y − ŷ)². The average model ȳ is the mean of the predictions ŷ, and h is the Bayes model."""

    name = "squared"
    title = "squared error"
    decompositions = (
        Decomposition(
            {"error": "E(y − ŷ)²", "noise": "E(y − h)²", "bias2": "(ȳ − h)²", "variance": "E(ŷ − ȳ)²"},
            squares_bias=True,
        ),
    )
    is_quadratic = True
    has_disagreement = True
    root_title = "root mean squared error"

    def encode(self, predictions: Array, truth: Array) -> Array:
        residuals = outputs_first(predictions)
        residuals -= truth
        return residuals

    def mean_loss(self, encoded: Array, truth: Array) -> Array:
        return np.asarray(np.vecdot(encoded, encoded).sum(axis=0) / encoded.shape[2])

    def disagreement(self, first: Array, second: Array) -> Array:
        gap = first - second
        return dot(gap, gap) / 2

    def terms(self, means: Means, truth: Truth) -> dict[str, Array]:
        assert means.second is not None
        residual = means.first + means.shift
        spread = np.maximum(means.second - dot(means.first, means.first), 0)
        excess = spread + dot(residual, residual)
        variance = (
            spread * (means.count / (means.count - 1)) if means.disagreement is None else means.disagreement
        )
        # This equals (mean − h)² − variance / M: the bias², corrected for the number of sets.
        terms = {"error": excess, "bias2": excess - variance, "variance": variance}
        if truth.known:
            noise = self.noise(truth)
            terms |= {"error": excess + noise, "noise": noise}
        return terms

    @staticmethod
    def noise(truth: Truth) -> Array:
        """At each case. Where the Bayes model is unknown, it stays in the bias."""
        if not truth.known:
            return np.zeros(1)
        return 1 - dot(truth.values, truth.values) if truth.target_noise is None else truth.target_noise

    def average_model(self, means: Means, truth: Truth) -> Array:
        return means.first + means.shift + truth.values


class Brier(Squared):
    """Σ(y − ŷ)² over the classes, where y is 1 for the true class and p holds the true probabilities.

    With two classes it is half of that.
    """

    name = "brier"
    title = "Brier score"
    decompositions = (
        Decomposition(
            {
                "error": "E Σ(y − ŷ)², halved for two classes",
                "noise": "1 − Σp²",
                "bias2": "Σ(ȳ − p)²",
                "variance": "E Σ(ŷ − ȳ)²",
            },
            squares_bias=True,
        ),
    )
    for_classes = True
    root_title = ""

    def scale(self, outputs: int) -> float:
        """Of two classes it is customary, as in scikit-learn, to score one."""
        return 0.5 if outputs == 2 else 1.0

    def highest(self, outputs: int) -> float:
        return 2 * self.scale(outputs)
