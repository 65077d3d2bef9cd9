"""The Poisson deviance, for counts and other targets that cannot be negative."""

import numpy as np

from bvdesk.decomposition.losses.base import ROUNDING, Decomposition, Loss, Means
from bvdesk.decomposition.truth import Truth
from bvdesk.learning_set import Array

FLOOR = 1e-6  # under every prediction, since a zero would cost an infinite loss


class Poisson(Loss):
    """d(y, m) = 2(y ln(y/m) − y + m). The average model g is the geometric mean of the predictions m."""

    name = "poisson"
    title = "Poisson deviance"
    decompositions = (
        Decomposition(
            {"error": "E d(y, ŷ)", "noise": "E d(y, h)", "bias2": "d(h, g)", "variance": "E d(g, ŷ)"}
        ),
    )
    lowest_target = 0.0
    has_disagreement = True
    clipping = (
        f"were raised to the Poisson deviance's floor of {FLOOR:g}, so the terms depend on that floor, "
        "and their split into bias and variance is unreliable"
    )

    def channels(self, outputs: int) -> int:
        return 2

    def encode(self, predictions: Array, truth: Array) -> Array:
        """The prediction, and its logarithm. That is taken relative to the truth, to keep its digits."""
        rates = np.maximum(predictions[..., 0], FLOOR)
        return np.stack([rates, np.log(rates / _unit(truth[0]))])

    def clipped(self, predictions: Array) -> Array:
        return predictions < FLOOR

    def mean_loss(self, encoded: Array, truth: Array) -> Array:
        return np.asarray(_deviance(encoded, truth[0]).mean(axis=1))

    def disagreement(self, first: Array, second: Array) -> Array:
        """The variance of `terms`, for M = 2."""
        return np.asarray(2 * (np.sqrt(first[0]) - np.sqrt(second[0])) ** 2)

    def terms(self, means: Means, truth: Truth) -> dict[str, Array]:
        excess, variance = _deviance(means.first, truth.values[0]), means.disagreement
        if variance is None:
            gap = np.maximum(means.first[0] - self.average_model(means, truth)[0], 0)
            variance = 2 * gap * means.count / (means.count - 1)
        terms = {"error": excess, "bias2": excess - variance, "variance": variance}
        if truth.expected:
            noise = 2 * (truth.expected(_y_ln_y) - _y_ln_y(truth.values[0]))
            terms |= {"error": excess + noise, "noise": noise}
        return terms

    def average_model(self, means: Means, truth: Truth) -> Array:
        return _unit(truth.values) * np.exp(means.first[1:])

    def rounding_error(self, truth: Array) -> float:
        return float(ROUNDING * truth.mean())


def _unit(truth: Array) -> Array:
    return np.where(truth > 0, truth, 1.0)


def _deviance(encoded: Array, truth: Array) -> Array:
    """It is linear in the encoding, so the same formula serves for means over the sets."""
    return np.asarray(np.maximum(2 * (encoded[0] - truth - truth * encoded[1]), 0))


def _y_ln_y(y: Array) -> Array:
    return y * np.log(_unit(y))
