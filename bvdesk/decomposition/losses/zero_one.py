"""The error rate, and its four decompositions.

p holds the true class probabilities, and q the share of models that pick each class; b = argmax p is the
Bayes class, and m = argmax q the average model's.
"""

import numpy as np

from bvdesk.decomposition.losses.base import Decomposition, Loss, Means, dot
from bvdesk.decomposition.truth import Truth
from bvdesk.learning_set import Array

_SHARED = {"error": "1 − Σ p·q", "noise": "1 − p_b"}
VOTERS = 20  # with fewer learning sets, the most voted class is itself largely luck
_DRIFT = (
    "This decomposition rests on each row's most voted class, so on a table its bias and variance "
    "drift as sets are added. Kohavi and Wolpert's does not."
)


class ZeroOne(Loss):
    """The error rate: 1 for a wrong class, else 0.

    All four decompositions come from the same votes, so switching between them needs no refit.
    """

    name = "zero_one"
    title = "error rate"
    decompositions = (
        Decomposition(
            _SHARED
            | {"noise_part": "q_b − Σ p·q", "bias2": "[m ≠ b]", "variance": "1 − q_m if m = b, else −q_b"},
            "domingos",
            "Domingos",
            is_signed=True,
            warning=_DRIFT,
            least_sets=VOTERS,
        ),
        Decomposition(
            _SHARED | {"noise_part": "½(1 − Σp²)", "bias2": "½Σ(p − q)²", "variance": "½(1 − Σq²)"},
            "kohavi_wolpert",
            "Kohavi–Wolpert",
            squares_bias=True,
        ),
        Decomposition(
            _SHARED | {"bias2": "p_b − p_m", "variance": "p_m − Σ p·q"},
            "james",
            "James",
            is_signed=True,
            warning=_DRIFT,
            least_sets=VOTERS,
        ),
        Decomposition(
            _SHARED | {"bias2": "(p_b − p_m) q_m", "variance": "Σ_{k≠m} (p_b − p_k) q_k"},
            "breiman",
            "Breiman",
            warning=_DRIFT,
            least_sets=VOTERS,
        ),
    )
    for_classes = True
    scores_decisions = True
    has_disagreement = True
    disagreement_term = "kohavi_wolpert.variance"
    dtype = np.float32  # votes are counted exactly up to 16 million
    term_count = 14

    def encode(self, predictions: Array, truth: Array) -> Array:
        return np.asarray(predictions.argmax(axis=2) == np.arange(predictions.shape[2])[:, None, None])

    def mean_loss(self, encoded: Array, truth: Array) -> Array:
        return np.asarray(1 - (encoded * truth).sum(axis=(0, 2)) / encoded.shape[2])

    def of_encoded(self, encoded: Array, truth: Truth) -> Array:
        return 1 - dot(encoded, truth.values)

    def highest(self, outputs: int) -> float:
        return 1.0

    def disagreement(self, first: Array, second: Array) -> Array:
        return np.asarray((first != second).any(axis=0) / 2)

    def terms(self, means: Means, truth: Truth) -> dict[str, Array]:
        p, q = truth.values, means.first
        bayes_class, is_likeliest = p.argmax(axis=0)[None], p == p.max(axis=0)
        if is_likeliest.sum() > is_likeliest[0].size:  # a vote for any of several Bayes classes is no bias
            bayes_class = np.where(is_likeliest, q, -1).argmax(axis=0)[None]
        p_bayes, q_bayes, q_mode = p.max(axis=0), np.take_along_axis(q, bayes_class, 0)[0], q.max(axis=0)
        is_mode = q == q_mode
        modes = is_mode.sum(axis=0)  # ties are averaged over
        p_mode, unbiased = dot(is_mode, p) / modes, (q_bayes == q_mode) / modes
        agreement = dot(q, p)
        error, noise = 1 - agreement, 1 - p_bayes

        harmful, helpful = unbiased * (1 - q_bayes), (1 - unbiased) * q_bayes
        kohavi_noise, kohavi_variance = (1 - dot(p, p)) / 2, means.disagreement
        if kohavi_variance is None:
            kohavi_variance = (1 - dot(q, q)) * (means.count / (means.count - 1) / 2)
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

    def average_model(self, means: Means, truth: Truth) -> Array:
        return means.first
