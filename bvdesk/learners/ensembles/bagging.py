"""Perturb and combine: the average of many models of one learner."""

from collections.abc import Callable, Container, Iterator, Sequence
from itertools import accumulate, chain
from operator import add
from typing import Any, ClassVar, Literal, Self

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learners.base import (
    BaseLearner,
    Fit,
    Fits,
    Learner,
    MemberFitter,
    Trait,
    as_tree,
    fit_variants,
    shares_work,
)
from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.parameters import parameter

ROWS_AT_ONCE = 50_000  # in the samples of members that are fitted together
_COMBINED: dict[str, Callable[[float, float], float]] = {"tests": add, "unconverged": max}


class Ensemble(Fit):
    """A fitted ensemble.

    Averages of the first so many members. Either the sizes or the members' variants are many, not both.
    """

    def __init__(self, groups: Sequence[Fits], sizes: Sequence[int]) -> None:
        self.groups = groups
        self.members = [member for group in groups for member in group.fits]
        self.sizes, self._wanted = sizes, set(sizes)
        self._measures: dict[int, dict[str, list[float]]] = {}  # of the first 1, 2, … members

    def _of_members(self, x: Array) -> Iterator[Array]:
        return chain.from_iterable(group.predict([x] * len(group.fits)) for group in self.groups)

    def predict(self, x: Array) -> Array:
        each = self._of_members(x)
        total, averages = next(each), {}
        for count in range(1, len(self.members) + 1):
            if count > 1:
                total += next(each)
            if count in self._wanted:
                averages[count] = total / count
        return np.concatenate([averages[size] for size in self.sizes])

    def predict_with_diversity(self, x: Array) -> tuple[Array, Array]:
        each = self._of_members(x)
        first = next(each)  # squares are taken around it, so that a large target costs no digits
        total, gaps, squares = first.copy(), np.zeros_like(first), np.zeros_like(first)
        averages, spreads = {}, {}
        for count in range(1, len(self.members) + 1):
            if count > 1:
                member = next(each)
                total += member
                member -= first
                gaps += member
                squares += np.square(member, out=member)
            if count in self._wanted:
                averages[count] = total / count
                spreads[count] = (squares / count - (gaps / count) ** 2).sum(axis=2)
        return (
            np.concatenate([averages[size] for size in self.sizes]),
            np.concatenate([spreads[size] for size in self.sizes]),
        )

    def measures(self, variant: int) -> dict[str, float]:
        size, inner = (self.sizes[variant], 0) if len(self.sizes) > 1 else (self.sizes[0], variant)
        if inner not in self._measures:
            each = [member.measures(inner) for member in self.members]
            self._measures[inner] = {
                name: list(accumulate((measures.get(name, 0.0) for measures in each), combine))
                for name, combine in _COMBINED.items()
                if any(name in measures for measures in each)
            }
        return {name: running[size - 1] for name, running in self._measures[inner].items()}


def fit_ensemble(
    fit_members: MemberFitter, sizes: Sequence[int], rows: int, bootstrap: bool, seed: int
) -> Fit:
    """Members draw their rows and seeds from one stream, so a smaller ensemble starts a larger one."""
    rng = np.random.default_rng(seed)
    count, at_once = max(sizes), max(1, ROWS_AT_ONCE // rows)
    groups = []
    for first in range(0, count, at_once):
        checkpoint()
        samples, seeds = np.empty((min(at_once, count - first), rows), np.int64), []
        for sample in samples:
            sample[:] = rng.integers(rows, size=rows) if bootstrap else np.arange(rows)
            seeds.append(int(rng.integers(2**32)))
        groups.append(fit_members(samples, seeds))
    return Ensemble(groups, sizes)


def size_parameter() -> Any:
    return parameter(
        25,
        "Ensemble size",
        "How many models are averaged.",
        low=1,
        high=10_000,
        slider=(1, 200),
        log=True,
        sweep=(1, 2, 3, 5, 7, 10, 15, 25, 35, 50),
    )


class Wrapper(Learner):
    """A learner built around another, whose needs and abilities it takes on."""

    base: BaseLearner = parameter(..., "Base learner", "The learner whose predictions are averaged.")

    def describe_base(self, hidden: Container[str]) -> str:
        """The base's name as it reads inside a phrase: "full tree", but "MLP" and "Gaussian bases"."""
        if self.base.name:
            return self.base.name
        text = self.base.describe(hidden)
        is_common_word = text[1:2].islower() and not text.startswith(("Gaussian", "Bayes"))
        return text[0].lower() + text[1:] if is_common_word else text

    def refusal(self, shape: Shape) -> str | None:
        reason = self.base.refusal(shape)
        return f"has a base learner that {reason}" if reason else None

    def longest_step(self, shape: Shape, cases: int) -> float:
        return self.base.longest_step(shape, cases)

    def load(self) -> None:
        self.base.load()


class Committee(Wrapper):
    """Averages the predictions, or the class probabilities, of several fits of the base."""

    traits = Trait.ENSEMBLE | Trait.MANY_MODELS
    path_parameters = frozenset({"base", "size"})
    bootstrap: ClassVar[bool]
    participle: ClassVar[str]
    size: int = size_parameter()

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        bases, sizes = [variant.base for variant in variants], [variant.size for variant in variants]
        if len(set(sizes)) > 1:
            bases = bases[:1]
        else:
            sizes = sizes[:1]
        return fit_ensemble(cls._member_fitter(bases, data), sizes, len(data), cls.bootstrap, seed)

    @classmethod
    def _member_fitter(cls, bases: Sequence[Any], data: LearningSet) -> MemberFitter:
        def refit(samples: Array, seeds: Sequence[int]) -> Fits:
            members = []
            for rows, seed in zip(samples, seeds, strict=True):
                checkpoint()
                members.append(fit_variants(bases, data.take(rows) if cls.bootstrap else data, seed))
            return Fits(members)

        if (tree := as_tree(bases[0])) and shares_work(bases):
            return tree.resample_fitter(bases, data) or refit
        return refit

    def describe(self, hidden: Container[str] = ()) -> str:
        text = f"{self.participle} {self.describe_base(hidden)}"
        return text[0].upper() + text[1:] if "size" in hidden else f"{self.size} × {text}"

    def working_bytes(self, shape: Shape, cases: int) -> int:
        base = self.base
        member = tree.kept_bytes(shape) if (tree := as_tree(base)) else base.working_bytes(shape, 0)
        return base.working_bytes(shape, cases) + self.size * member + 32 * cases * max(1, shape.classes)


class Bagging(Committee):
    """The average of a learner's fits to bootstrap samples."""

    title = "Bagging"
    summary = "Averages the models that a learner makes of bootstrap samples of the learning set."
    traits = Trait.ENSEMBLE | Trait.MANY_MODELS | Trait.BAGGED
    bootstrap = True
    participle = "bagged"
    kind: Literal["bagging"] = "bagging"


class Average(Committee):
    """The average of a randomised learner's fits to the same learning set."""

    title = "Average"
    summary = (
        "Averages runs of a randomised learner on the same learning set, such as networks' random starts."
    )
    bootstrap = False
    participle = "averaged"
    kind: Literal["average"] = "average"
