"""The log loss."""

from collections.abc import Iterator

import numpy as np

from bvdesk.decomposition.losses.base import Decomposition, Loss, Means, dot, outputs_first
from bvdesk.decomposition.truth import Truth
from bvdesk.learning_set import Array

SMOOTHING = 1e-3  # mixed into probabilities before their logarithm, so that a zero costs a finite loss


class Log(Loss):
    """The log loss.

    −ln ŷ of the true class. The average model g is the normalised geometric mean of the probabilities.
    """

    name = "log"
    title = "log loss"
    decompositions = (
        Decomposition({"error": "−E Σ p ln ŷ", "noise": "H(p)", "bias2": "KL(p‖g)", "variance": "E KL(g‖ŷ)"}),
    )
    for_classes = True

    def encode(self, predictions: Array, truth: Array) -> Array:
        return np.asarray(
            np.log((1 - SMOOTHING) * outputs_first(predictions) + SMOOTHING / predictions.shape[2])
        )

    def mean_loss(self, encoded: Array, truth: Array) -> Array:
        return np.asarray(-(encoded * truth).sum(axis=(0, 2)) / encoded.shape[2])

    def disagreement(self, first: Array, second: Array) -> Array:
        """Twice the pair's mean divergence from its own average model. It is low if they differ much."""
        return np.asarray(-2 * np.log(np.exp((first + second) / 2).sum(axis=0)))

    def terms(self, means: Means, truth: Truth) -> dict[str, Array]:
        p = truth.values
        error = -dot(means.first, p)
        # The mean of KL(g‖prediction) is minus the logarithm of the geometric mean's normaliser.
        variance = -np.log(np.exp(means.first).sum(axis=0))
        entropy = -dot(p, np.log(np.where(p > 0, p, 1)))
        terms = {"error": error, "bias2": error - entropy - variance, "variance": variance}
        return terms | {"noise": entropy} if truth.known else terms

    def average_model(self, means: Means, truth: Truth) -> Array:
        geometric = np.exp(means.first)
        return np.asarray(geometric / geometric.sum(axis=0))

    def warnings(self, sets: int, shares_rows: bool) -> Iterator[str]:
        if shares_rows:
            yield "Under the log loss the variance pools rounds that share rows, so it comes out too low."
        elif sets < 30:
            yield "Under the log loss the variance comes out too low with so few learning sets."
