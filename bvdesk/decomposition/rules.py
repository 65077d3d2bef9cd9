"""For each loss: what to sum over learning sets, and how the terms follow from the sums' means.

Arrays put outputs first, (outputs, variants, cases), so that sums over classes run over whole planes.
"""

from dataclasses import dataclass

import numpy as np

from bvdesk.learning_set import Array
from bvdesk.losses import Loss

SMOOTHING = 1e-3  # mixed into probabilities before their logarithm, so that a zero costs a finite loss


@dataclass(frozen=True)
class Truth:
    """What predictions are compared with."""

    values: Array  # (outputs, 1, cases): the Bayes model if `known`, else what was observed
    known: bool
    target_noise: Array | None = None  # (cases,), for a numeric target


@dataclass(frozen=True)
class Means:
    """Means over learning sets, at each test case."""

    count: Array  # how many sets are behind each; broadcasts to (variants, cases)
    first: Array  # of the encoded predictions, less `shift`
    shift: Array | None = None
    second: Array | None = None  # of their squared length, less `shift`
    disagreement: Array | None = None  # between a round's two disjoint sets


class Rule:
    centred = False  # whether `encode` gives deviations, whose squares are summed too
    dtype: type = np.float64

    def encode(self, predictions: Array, truth: Array) -> Array:
        """From (variants, cases, outputs) to what is summed. May overwrite `predictions`."""
        raise NotImplementedError

    def mean_loss(self, encoded: Array, truth: Array) -> Array:
        """(variants,): over the cases. For a squared loss, without the noise."""
        raise NotImplementedError

    def disagreement(self, first: Array, second: Array) -> Array:
        """(variants, cases): for two independent models, an unbiased estimate of the variance."""
        raise NotImplementedError

    def terms(self, means: Means, truth: Truth) -> dict[str, Array]:
        """Each (variants, cases). Bias is called "bias2" here even where it includes the noise."""
        raise NotImplementedError

    def average_model(self, means: Means, truth: Truth) -> Array:
        return means.first


def _outputs_first(predictions: Array) -> Array:
    return np.ascontiguousarray(predictions.transpose(2, 0, 1))


def _dot(first: Array, second: Array) -> Array:
    """The sum of products over outputs."""
    return first[0] * second[0] if len(first) == 1 else np.einsum("c...,c...->...", first, second)


class Squared(Rule):
    """Also the Brier score, which is the squared loss summed over classes."""

    centred = True

    def encode(self, predictions: Array, truth: Array) -> Array:
        residuals = _outputs_first(predictions)
        residuals -= truth
        return residuals

    def mean_loss(self, encoded: Array, truth: Array) -> Array:
        return np.vecdot(encoded, encoded).sum(axis=0) / encoded.shape[2]

    def disagreement(self, first: Array, second: Array) -> Array:
        gap = first - second
        return _dot(gap, gap) / 2

    def terms(self, means: Means, truth: Truth) -> dict[str, Array]:
        assert means.second is not None
        residual = means.first + means.shift
        spread = np.maximum(means.second - _dot(means.first, means.first), 0)
        excess = spread + _dot(residual, residual)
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
        return 1 - _dot(truth.values, truth.values) if truth.target_noise is None else truth.target_noise

    def average_model(self, means: Means, truth: Truth) -> Array:
        return means.first + means.shift + truth.values


class ZeroOne(Rule):
    """All four decompositions at once, as "domingos.variance" and so on, so that switching needs no refit."""

    dtype = np.float32  # votes are counted exactly up to 16 million

    def encode(self, predictions: Array, truth: Array) -> Array:
        return predictions.argmax(axis=2) == np.arange(predictions.shape[2])[:, None, None]

    def mean_loss(self, encoded: Array, truth: Array) -> Array:
        return 1 - (encoded * truth).sum(axis=(0, 2)) / encoded.shape[2]

    def disagreement(self, first: Array, second: Array) -> Array:
        return (first != second).any(axis=0) / 2

    def terms(self, means: Means, truth: Truth) -> dict[str, Array]:
        p, q = truth.values, means.first
        bayes_class = p.argmax(axis=0)[None]
        p_bayes, q_bayes, q_mode = p.max(axis=0), np.take_along_axis(q, bayes_class, 0)[0], q.max(axis=0)
        is_mode = q == q_mode
        modes = is_mode.sum(axis=0)  # ties are averaged over
        p_mode, unbiased = _dot(is_mode, p) / modes, (q_bayes == q_mode) / modes
        agreement = _dot(q, p)
        error, noise = 1 - agreement, 1 - p_bayes

        harmful, helpful = unbiased * (1 - q_bayes), (1 - unbiased) * q_bayes
        kohavi_noise, kohavi_variance = (1 - _dot(p, p)) / 2, means.disagreement
        if kohavi_variance is None:
            kohavi_variance = (1 - _dot(q, q)) * (means.count / (means.count - 1) / 2)
        breiman_bias = (p_bayes - p_mode) * q_mode
        terms = {
            "error": error,
            "domingos.bias2": 1 - unbiased,
            "domingos.variance": harmful - helpful,
            "domingos.harmful_variance": harmful,
            "domingos.helpful_variance": helpful,
            "kohavi_wolpert.bias2": error - kohavi_noise - kohavi_variance,
            "kohavi_wolpert.variance": kohavi_variance,
            "james.bias2": p_bayes - p_mode,
            "james.variance": p_mode - agreement,
            "breiman.bias2": breiman_bias,
            "breiman.variance": error - noise - breiman_bias,
        }
        if truth.known:
            terms |= {"domingos.noise_part": q_bayes - agreement, "kohavi_wolpert.noise_part": kohavi_noise}
            terms["noise"] = noise
        return terms


class Log(Rule):
    def encode(self, predictions: Array, truth: Array) -> Array:
        return np.log((1 - SMOOTHING) * _outputs_first(predictions) + SMOOTHING / predictions.shape[2])

    def mean_loss(self, encoded: Array, truth: Array) -> Array:
        return -(encoded * truth).sum(axis=(0, 2)) / encoded.shape[2]

    def terms(self, means: Means, truth: Truth) -> dict[str, Array]:
        p = truth.values
        error = -_dot(means.first, p)
        # The mean of KL(g‖prediction) is minus the logarithm of the geometric mean's normaliser.
        variance = -np.log(np.exp(means.first).sum(axis=0))
        entropy = -_dot(p, np.log(np.where(p > 0, p, 1)))
        terms = {"error": error, "bias2": error - entropy - variance, "variance": variance}
        return terms | {"noise": entropy} if truth.known else terms

    def average_model(self, means: Means, truth: Truth) -> Array:
        geometric = np.exp(means.first)
        return geometric / geometric.sum(axis=0)


RULES: dict[Loss, Rule] = {"squared": Squared(), "brier": Squared(), "zero_one": ZeroOne(), "log": Log()}
