"""Models that are linear in their weights: least squares for numbers, logistic regression for classes."""

from collections.abc import Callable, Container, Sequence
from math import comb
from typing import Literal, Self

import numpy as np

from bvdesk.errors import InputError
from bvdesk.learners.base import Fit, Learner, SharedBasis, Trait
from bvdesk.learners.linear.features import Bumps, Features, Monomials
from bvdesk.learners.linear.lasso import LassoFit
from bvdesk.learners.linear.logistic import LogisticFit
from bvdesk.learners.linear.ridge import RidgeBatch, RidgeFit
from bvdesk.learning_set import LearningSet, Shape
from bvdesk.parameters import parameter

MAX_TERMS = 3000


class BasisModel(Learner):
    """Minimises ½Σ(error)² plus a penalty on the weights w of some basis functions."""

    traits = Trait.EXPLAINS
    path_parameters = frozenset({"ln_lambda"})
    complexity = ("ln_lambda", -1)
    ln_lambda: float | Literal["evidence"] | None = parameter(
        None,
        "Penalty ln λ",
        'How much the penalty weighs beside ½Σ(error)². "evidence" gives the Bayesian model, which sets its '
        "own λ.",
        low=-100,
        high=100,
        slider=(-20, 10),
        sweep=tuple(range(-10, 9)),
        absent="no penalty",
    )
    penalty: Literal["l2", "l1"] = parameter(
        "l2",
        "Kind of penalty",
        '"l2" is ridge: ½λΣw², the constant included. "l1" is the lasso: λΣ|w|, the constant left free. '
        "It sets some weights to exactly 0, and needs a numeric target.",
        sweep=("l2", "l1"),
        advanced=True,
    )

    @property
    def is_lasso(self) -> bool:
        return self.penalty == "l1" and self.ln_lambda is not None

    @property
    def has_hat_matrix(self) -> bool:
        """Whether its fit is a fixed linear map of the targets. The Bayesian model's λ depends on them."""
        return not self.is_lasso and self.ln_lambda != "evidence"

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        first = variants[0]
        # A table's text columns become several inputs each, so this is known only now.
        if excess := first._excess_terms(data.x.shape[1]):
            raise InputError(f"{first.title} {excess}.")
        ln_lambdas = [variant.ln_lambda for variant in variants]
        if not data.classes and (first.penalty == "l2" or set(ln_lambdas) == {None}):
            return RidgeFit(first.features(data), data, ln_lambdas)
        for variant in variants:
            if reason := variant._unsuited_penalty(data.classes):
                raise InputError(f"{first.title} {reason}.")
        given = [ln_lambda for ln_lambda in ln_lambdas if not isinstance(ln_lambda, str)]
        return (LogisticFit if data.classes else LassoFit)(first.features(data), data, given)

    @classmethod
    def shared_basis(
        cls, variants: Sequence[Self], example: Callable[[], LearningSet], most_terms: int
    ) -> SharedBasis | None:
        first = variants[0]
        given = [one.ln_lambda for one in variants if isinstance(one.ln_lambda, int | float)]
        if first.penalty != "l2" or len(given) < len(variants):
            return None
        data = example()
        if first.terms(data.x.shape[1]) > most_terms or first.follows_inputs(data):
            return None
        return RidgeBatch(first.features(data), np.exp(given))

    def follows_inputs(self, data: LearningSet) -> bool:
        """Whether its basis functions are placed by the learning set's own inputs."""
        return False

    def features(self, data: LearningSet) -> Features:
        raise NotImplementedError

    def terms(self, inputs: int) -> int:
        raise NotImplementedError

    def refusal(self, shape: Shape) -> str | None:
        unsuited = self._unsuited_penalty(shape.classes)
        return unsuited or super().refusal(shape) or self._excess_terms(shape.inputs)

    def _unsuited_penalty(self, classes: int) -> str | None:
        if classes and self.is_lasso:
            return 'has the penalty "l1" only for a numeric target; classes need "l2"'
        if classes and self.ln_lambda == "evidence":
            return "sets λ by the evidence only for a numeric target"
        if self.is_lasso and self.ln_lambda == "evidence":
            return 'sets λ by the evidence only under the penalty "l2"; the lasso needs a number for ln λ'
        return None

    def working_bytes(self, shape: Shape, cases: int) -> int:
        terms, rows = self.terms(shape.inputs), shape.learning_size
        return 8 * (terms + shape.classes) * (6 * rows + 3 * cases + 6 * min(terms, rows))

    def longest_step(self, shape: Shape, cases: int) -> float:
        terms, rows = self.terms(shape.inputs), shape.learning_size
        decomposing = 5e-10 * terms * rows * min(terms, rows)
        return decomposing + 2e-8 * (terms + shape.classes) * (rows + cases)

    def _excess_terms(self, inputs: int) -> str | None:
        terms = self.terms(inputs)
        if terms <= max(MAX_TERMS, inputs + 1):
            return None
        return f"would have {terms:,} terms on {inputs} inputs, and the limit is {MAX_TERMS:,}"

    def _with_penalty(self, name: str, hidden: Container[str]) -> str:
        if self.penalty == "l1" and "penalty" not in hidden and (self.is_lasso or "ln_lambda" in hidden):
            name += ", lasso"
        if self.ln_lambda is None or "ln_lambda" in hidden:
            return name
        if isinstance(self.ln_lambda, str):
            return f"{name}, Bayesian"
        return f"{name}, ln λ = " + f"{self.ln_lambda:.3g}".replace("-", "−")


class Linear(BasisModel):
    """Least squares or logistic regression on the inputs themselves."""

    title = "Linear"
    summary = "A weighted sum of the inputs: least squares, or logistic regression for classes."
    kind: Literal["linear"] = "linear"

    def features(self, data: LearningSet) -> Features:
        return Monomials(data.x.shape[1], 1)

    def terms(self, inputs: int) -> int:
        return inputs + 1

    def describe(self, hidden: Container[str] = ()) -> str:
        return self._with_penalty(self.title, hidden)


class Polynomial(BasisModel):
    """A linear model of the inputs' monomials."""

    title = "Polynomial"
    summary = "A weighted sum of the inputs' powers and products, up to a degree."
    complexity = ("degree", 1)
    kind: Literal["polynomial"] = "polynomial"
    degree: int = parameter(
        3,
        "Degree",
        f"The highest power. With several inputs every product counts, up to {MAX_TERMS:,} terms.",
        low=0,
        high=50,
        slider=(0, 15),
        sweep=tuple(range(10)),
    )

    def features(self, data: LearningSet) -> Features:
        return Monomials(data.x.shape[1], self.degree)

    def terms(self, inputs: int) -> int:
        return comb(inputs + self.degree, self.degree)

    def describe(self, hidden: Container[str] = ()) -> str:
        return self._with_penalty(self.title if "degree" in hidden else f"Degree {self.degree}", hidden)


class GaussianBasis(BasisModel):
    """A linear model of Gaussian bumps, as in Bishop's example."""

    title = "Gaussian bases"
    summary = "A constant plus a weighted sum of evenly spaced Gaussian bumps along each input."
    kind: Literal["gaussian_basis"] = "gaussian_basis"
    count: int = parameter(
        24,
        "Bases",
        "How many bumps are spread evenly over the range of each input.",
        low=1,
        high=1000,
        slider=(1, 60),
        sweep=(2, 3, 4, 6, 8, 12, 16, 24, 32, 48),
    )
    width: float = parameter(
        0.05,
        "Width",
        "A bump's standard deviation, in the input's units. On a table, whose columns have units of "
        "their own, it is a share of each input's range.",
        low=1e-9,
        high=1e12,
        slider=(0.01, 2),
        log=True,
        sweep=(0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3, 0.5, 1),
    )

    def features(self, data: LearningSet) -> Features:
        inputs = data.x.shape[1]
        if data.input_range:
            start, end = data.input_range
            return Bumps(self.count, (start,) * inputs, (end,) * inputs, (self.width,) * inputs)
        low, high = data.x.min(axis=0), data.x.max(axis=0)
        unit = np.where(high > low, high - low, 1.0) if data.scaling else np.ones(inputs)
        return Bumps(self.count, tuple(low), tuple(high), tuple(self.width * unit))

    def follows_inputs(self, data: LearningSet) -> bool:
        return not data.input_range

    def terms(self, inputs: int) -> int:
        return 1 + self.count * inputs

    def describe(self, hidden: Container[str] = ()) -> str:
        counted = f"{self.count} Gaussian {'basis' if self.count == 1 else 'bases'}"
        return self._with_penalty(self.title if "count" in hidden else counted, hidden)
