"""The base class of losses.

Arrays put outputs first, (outputs, variants, cases), so that sums over classes run over whole planes.
"""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bvdesk.decomposition.term_names import TERM_MEANINGS, TERM_TITLES
from bvdesk.decomposition.truth import Truth
from bvdesk.learning_set import Array

ROUNDING = 64 * sys.float_info.epsilon  # the relative error of a prediction that is exact but for rounding


@dataclass(frozen=True)
class Means:
    """Means over the learning sets, at each test case."""

    count: Array  # how many sets are behind each mean; broadcasts to (variants, cases)
    first: Array  # (channels, variants, cases): of what `encode` gives, less `shift`
    shift: Array | float = 0.0  # only a quadratic loss has one
    second: Array | None = None  # (variants, cases): of the squared length of the same, if it is quadratic
    disagreement: Array | None = None  # (variants, cases): between a round's two disjoint sets, if it has two


@dataclass(frozen=True, eq=False)
class Decomposition:
    """One way to split a loss into terms. Only where a loss has several do they need names."""

    formulas: Mapping[str, str]  # by term, for tooltips
    name: str = ""  # starts the keys of its own terms: "james.variance"
    title: str = ""
    squares_bias: bool = False  # whether the bias is called bias²
    is_signed: bool = False  # whether the variance can be negative
    warning: str = ""  # goes with its results where the Bayes model is unknown
    least_sets: int = 0  # below which part of the variance passes for bias

    def term_title(self, term: str) -> str:
        return TERM_TITLES[term] if self.squares_bias else TERM_TITLES[term].replace("²", "")

    def term_meaning(self, term: str) -> str:
        formula = self.formulas.get(term)
        return (
            f"{self.term_title(term)} = {formula}\n{TERM_MEANINGS[term]}" if formula else TERM_MEANINGS[term]
        )


@dataclass(frozen=True)
class Loss:
    """What an error costs: what to sum over learning sets, and how the terms follow from those sums.

    No prediction is kept, only the mean over learning sets of what `encode` makes of it. So a loss encodes a
    few numbers from whose means all its terms follow: for the Gamma deviance, 1/m and ln m of a prediction m.
    """

    name: ClassVar[str]  # in files
    title: ClassVar[str]  # in sentences and on axes
    decompositions: ClassVar[tuple[Decomposition, ...]]
    for_classes: ClassVar[bool] = False
    scores_decisions: ClassVar[bool] = False  # the class that a model picks, and not its probabilities
    lowest_target: ClassVar[float] = -np.inf
    is_quadratic: ClassVar[bool] = False  # `encode` gives residuals, and the loss is their squared length
    has_disagreement: ClassVar[bool] = (
        False  # whether `disagreement` is exact enough to stand for a round's variance
    )
    disagreement_term: ClassVar[str] = "variance"  # the key of the term that `disagreement` estimates
    # If it implements `clipped`: the rest of a warning that starts "3% of the predictions".
    clipping: ClassVar[str] = ""
    root_title: ClassVar[str] = ""  # of its square root, if people report that
    dtype: ClassVar[type] = np.float64  # of the sums
    term_count: ClassVar[int] = 4  # how many `terms` gives, for estimates of memory

    @property
    def needs_probabilities(self) -> bool:
        return self.for_classes and not self.scores_decisions

    def channels(self, outputs: int) -> int:
        """How many numbers `encode` makes of one prediction."""
        return outputs

    def encode(self, predictions: Array, truth: Array) -> Array:
        """From (variants, cases, outputs) to what is summed: (channels, variants, cases).

        `truth` is (outputs, 1, cases), or zeros if there is none. It may overwrite `predictions`.
        """
        raise NotImplementedError

    def mean_loss(self, encoded: Array, truth: Array) -> Array:
        """(variants,): the loss against `truth`, averaged over the cases."""
        raise NotImplementedError

    def terms(self, means: Means, truth: Truth) -> dict[str, Array]:
        """Each (variants, cases): "error", "bias2", "variance" and, if the truth is known, "noise".

        The last three sum to the error. Where the truth is unknown, "bias2" includes the noise.
        Where `means.disagreement` is given, it is the variance: the rounds share rows, so their spread is too
        low. Otherwise the spread over M sets is too low by 1/M, which is to be moved from "bias2".
        """
        raise NotImplementedError

    def average_model(self, means: Means, truth: Truth) -> Array:
        """(outputs, variants, cases): the prediction that the variance is measured around."""
        raise NotImplementedError

    def disagreement(self, first: Array, second: Array) -> Array:
        """(variants, cases): an estimate of the variance from two independent models, both encoded.

        It is twice their mean divergence from their own average model. A table's full size uses it alone.
        """
        raise NotImplementedError

    def clipped(self, predictions: Array) -> Array:
        """A mask over the predictions that `encode` must move into the loss's domain."""
        raise NotImplementedError

    def warnings(self, sets: int, shares_rows: bool) -> Iterator[str]:
        """Sentences about its estimates from so many learning sets, which may be cut from one table."""
        return iter(())

    def scale(self, outputs: int) -> float:
        """What every term is multiplied by, after the sums."""
        return 1.0

    def highest(self, outputs: int) -> float:
        """The most that a prediction can cost."""
        return np.inf

    def rounding_error(self, truth: Array) -> float:
        """The loss that a perfect fit may still show, from losing its predictions' last few bits."""
        return float(ROUNDING**2 * (truth**2).mean())

    def refusal(self, has_classes: bool, lowest_target: float) -> str | None:
        """Why it does not suit a target, to follow its title."""
        if has_classes != self.for_classes:
            return "needs classes" if self.for_classes else "needs a numeric target"
        if lowest_target < self.lowest_target:
            found = f"the lowest is {lowest_target:g}" if lowest_target > -np.inf else "these have no floor"
            return f"needs targets of at least {self.lowest_target:g}, and {found}"
        return None

    def decomposition(self, name: str | None, knows_bayes_model: bool) -> Decomposition:
        """The one of that name, if it has one; else the first that needs no warning."""
        named = [one for one in self.decompositions if one.name == name]
        sound = [one for one in self.decompositions if knows_bayes_model or not one.warning]
        return (named or sound or self.decompositions)[0]

    def at_cases(self, predictions: Array, truth: Truth) -> Array:
        """(variants, cases): the loss of (variants, cases, outputs), which it may overwrite."""
        return self.of_encoded(self.encode(predictions, truth.values), truth)

    def of_encoded(self, encoded: Array, truth: Truth) -> Array:
        """As `at_cases`, of what `encode` has made."""
        encoded = encoded.astype(float)
        return self.terms(Means(np.array(2), encoded, second=dot(encoded, encoded)), truth)["error"]

    def of_constant(self, prediction: Array, truth: Truth) -> Array:
        """(1, cases): the loss of predicting the same (outputs,) at every case."""
        return self.at_cases(np.tile(prediction, (1, truth.values.shape[2], 1)), truth)

    def average_of(self, predictions: Array) -> Array:
        """(cases, outputs): the average model of a few sets' (sets, cases, outputs)."""
        origin = np.zeros((1, 1, 1))
        first = self.encode(predictions.copy(), origin).mean(axis=1, keepdims=True)
        return self.average_model(Means(np.array(len(predictions)), first), Truth(origin, False))[:, 0].T


def outputs_first(predictions: Array) -> Array:
    """From (variants, cases, outputs) to (outputs, variants, cases)."""
    return np.ascontiguousarray(predictions.transpose(2, 0, 1))


def dot(first: Array, second: Array) -> Array:
    """The sum of products over outputs."""
    return np.asarray(first[0] * second[0] if len(first) == 1 else np.einsum("c...,c...->...", first, second))
