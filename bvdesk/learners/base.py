"""What every learner is: a declaration that can be fitted, alone or together with its variants."""

from collections.abc import Callable, Container, Iterator, Sequence
from enum import Flag, auto
from typing import Annotated, Any, ClassVar, Literal, Protocol, Self, cast

import numpy as np
from pydantic import PlainValidator

from bvdesk.cancellation import checkpoint
from bvdesk.errors import InputError, quoted
from bvdesk.learners.explanations import Explanation
from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.parameters import Kind, Parameter, parameter

OF_WHOLE_LEARNER = ("name", "max_rows")  # no sweep sets these, and a base learner has no use for them


class Fit:
    """The models that one or more variants of a learner made of one learning set."""

    def predict(self, x: Array) -> Array:
        """A new float64 array of (variants, cases, outputs): numbers, or class probabilities.

        A model without probabilities gives 1 to the class that it picks. A case's prediction does not
        depend on which other cases are asked for.
        """
        raise NotImplementedError

    def decide(self, x: Array) -> Array:
        """As `predict`, but each case's largest output is the class picked, even if another is likelier."""
        return self.predict(x)

    def predict_with_diversity(self, x: Array) -> tuple[Array, Array]:
        """For `Trait.ENSEMBLE`: `predict`, and as (variants, cases) the mean of ‖member − ensemble‖²."""
        raise NotImplementedError

    def measures(self, variant: int) -> dict[str, float]:
        """Facts about one model, named as in `explanations.MEASURES`. Called for every fit: keep it cheap."""
        return {}

    def all_measures(self, variants: int) -> dict[str, Array]:
        """Each (variants,), NaN where a model lacks it. Very quick fits override it, for speed."""
        each = [self.measures(variant) for variant in range(variants)]
        names = sorted(set().union(*each))
        return {name: np.array([one.get(name, np.nan) for one in each]) for name in names}

    def explain(self, variant: int) -> Explanation | None:
        """One model's insides, for the Model view."""
        return None


class Fits:
    """The fits of the same variants to several learning sets, or to several samples of one."""

    def __init__(self, fits: Sequence[Fit]) -> None:
        self.fits = fits

    def predict(self, inputs: Sequence[Array]) -> Iterator[Array]:
        """Each fit's predictions for its own inputs. With fewer inputs, only the first fits predict."""
        for fit, x in zip(self.fits, inputs, strict=False):
            checkpoint()
            yield fit.predict(x)

    def decide(self, inputs: Sequence[Array]) -> Iterator[Array]:
        for fit, x in zip(self.fits, inputs, strict=False):
            checkpoint()
            yield fit.decide(x)


class SharedBasis(Protocol):
    """Variants whose models, whatever the learning set, are weighted sums of the same basis functions."""

    def design(self, x: Array) -> Array:
        """(terms, cases): each basis function at each case."""

    def is_steady(self, design: Array, rows: int) -> bool:
        """Whether fits to so many rows, of inputs like those of this design, keep their weights moderate."""

    def fit(self, sets: Sequence[LearningSet]) -> tuple[Array, Array]:
        """The (sets, variants, terms) weights, and the (sets, variants) training errors."""


class Trait(Flag):
    """What a learner declares of itself, so that nothing need test its class."""

    COMPILED = auto()  # `load` may have to compile kernels
    ISOLATED = auto()  # fitting may hold the GIL, hang or crash, and so belongs in a worker process
    USERS_CODE = auto()  # the user chose the code that fits it, so their scikit-learn settings apply
    NO_PROBABILITIES = auto()  # it only picks a class
    EXPLAINS = auto()  # its fits have coefficients or a tree to show
    TREE = auto()  # it is a single tree: see `TreeLike`
    SELECTS = auto()  # it chooses among values of a parameter of its base
    BAGGED = auto()
    ENSEMBLE = auto()  # it predicts the mean of its members
    MANY_MODELS = auto()  # it combines many fits, by averaging or boosting, so that bagging it gains little
    TUNED = auto()  # it chooses its own settings on each learning set, so a diagnosis tries no others


class Learner(Kind):
    """A learning algorithm and its settings. Its module imports only numpy and pydantic."""

    traits: ClassVar[Trait] = Trait(0)
    # Those that a wrapper has if its base has them.
    traits_of_base: ClassVar[Trait] = ~(Trait.EXPLAINS | Trait.TREE | Trait.SELECTS)
    # Variants that differ in one of these alone are fitted together by `fit_path`.
    path_parameters: ClassVar[frozenset[str]] = frozenset()
    # The parameter that trades bias for variance, and +1 if raising it makes the model richer, else −1.
    complexity: ClassVar[tuple[str, int] | None] = None

    name: str | None = parameter(
        None, "Name", "What tables and plots call it.", absent="from the settings", advanced=True
    )
    max_rows: int | Literal["auto"] | None = parameter(
        None,
        "Most rows",
        'At a table\'s full size, it learns from a sample of so many rows, which saves time. With "auto", a '
        "race on a small sample decides: a learner that is clearly behind gets few.",
        low=10,
        high=10_000_000,
        slider=(100, 100_000),
        log=True,
        absent="all",
        advanced=True,
    )

    def as_base(self) -> Self:
        """For another learner to wrap."""
        return self.model_copy(update=dict.fromkeys(OF_WHOLE_LEARNER))

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        """Fits variants that differ at most in one of `path_parameters`; each equals its own refit."""
        raise NotImplementedError

    @classmethod
    def fit_each(cls, variants: Sequence[Self], sets: Sequence[LearningSet], seeds: Sequence[int]) -> Fits:
        """`fit_path` on each set. Very quick learners override it, to leave the GIL once for all the sets."""
        fits = []
        for data, seed in zip(sets, seeds, strict=True):
            checkpoint()
            fits.append(cls.fit_path(variants, data, seed))
        return Fits(fits)

    @classmethod
    def shared_basis(
        cls, variants: Sequence[Self], example: Callable[[], LearningSet], most_terms: int
    ) -> SharedBasis | None:
        """For variants on one path, and generated learning sets like `example()`, if they have one."""
        return None

    def fit(self, data: LearningSet, seed: int) -> Fit:
        return self.fit_path([self], data, seed)

    def describe(self, hidden: Container[str] = ()) -> str:
        """A short name made from the settings, without the swept parameters `hidden`."""
        return self.title

    def refusal(self, shape: Shape) -> str | None:
        """Why the learner does not suit the problem, to follow its title: "needs at least one input"."""
        return None if shape.inputs else "needs at least one input"

    def working_bytes(self, shape: Shape, cases: int) -> int:
        """Roughly the most memory that one fit, and its predictions for so many cases, take."""
        return 32 * (shape.learning_size + cases) * (shape.inputs + shape.classes + 1)

    def longest_step(self, shape: Shape, cases: int) -> float:
        """Roughly the most seconds that a fit goes without a `checkpoint`, on an ordinary processor."""
        return 2e-8 * (shape.learning_size + cases) * (shape.inputs + shape.classes + 1)

    def quick_rows(self, shape: Shape) -> int:
        """How many rows it learns from in about a tenth of a second."""
        return 1000

    def audit(self, data: LearningSet, seed: int) -> list[str]:
        """Warnings about the learner itself. It is asked once in a run, with the first learning set."""
        return []

    def load(self) -> None:
        """Imports and compiles what fitting needs, so that it is not timed as a fit. Cheap to repeat."""

    def has(self, trait: Trait) -> bool:
        """By its own declaration, or through its base learner."""
        base = getattr(self, "base", None)
        return trait in self.traits or (base is not None and trait in self.traits_of_base and base.has(trait))

    @property
    def is_at_hand(self) -> bool:
        """False for a caller's estimator once only its description is left."""
        return True

    def foreign_import(self) -> str | None:
        """The import path that the user must agree to. Until then only `describe` and `parts` are called."""
        return None

    def parts(self) -> Iterator["Learner"]:
        """This learner, then each one nested in it."""
        yield self
        base = getattr(self, "base", None)
        if base is not None:
            yield from base.parts()

    def declaration(self, name: str) -> Parameter | None:
        """The parameter that a sweep may name on this learner itself."""
        declared = self.parameters().get(name)
        fixed = (
            declared is None or name in OF_WHOLE_LEARNER or declared.type in ("settings", "list", "mapping")
        )
        return None if fixed else declared

    def locate(self, name: str) -> tuple[tuple[str, ...], Parameter] | None:
        """The path to the outermost parameter that answers to a sweep name, and its declaration."""
        declared = self.declaration(name)
        if declared:
            return tuple(name.split(".")), declared
        base = getattr(self, "base", None)
        found = base.locate(name.removeprefix("base.")) if base is not None else None
        return (("base", *found[0]), found[1]) if found else None


def _checked_learner(value: object) -> Learner:
    if not isinstance(value, Learner):
        raise InputError(f'must be a table with a "kind", not {quoted(value)}.')
    return value


# The field of a wrapper. The catalogue parses a base before the learner around it.
BaseLearner = Annotated[Learner, PlainValidator(_checked_learner)]
# The first refits the leaf values; the second the thresholds, then the leaf values.
VarianceStages = tuple[Callable[[LearningSet], Fit], Callable[[LearningSet], Fit]]
# Fits some members of an ensemble, given a line of rows (repeats included) and a seed for each.
MemberFitter = Callable[[Array, Sequence[int]], Fits]


class TreeLike(Protocol):
    """What a learner with `Trait.TREE` offers."""

    def variance_stages(self, reference: LearningSet, seed: int) -> VarianceStages:
        """Ways to refit, to other data, parts of the tree that `reference` gives."""

    def resample_fitter(self, variants: Sequence[Any], data: LearningSet) -> MemberFitter | None:
        """Stands in for `fit_path` on each `data.take(rows)`; None if there is no work to share."""

    def kept_bytes(self, shape: Shape) -> int:
        """The memory that one fitted member of an ensemble holds on to."""

    def held_out(self, data: LearningSet, seed: int) -> Array | None:
        """A mask over the rows that pruning keeps from the growth, if any."""


def as_tree(learner: Learner) -> TreeLike | None:
    return cast(TreeLike, learner) if learner.has(Trait.TREE) else None


class SeparateFits(Fit):
    """Variants that were fitted one by one."""

    def __init__(self, fits: Sequence[Fit]) -> None:
        self.fits = fits

    def predict(self, x: Array) -> Array:
        return np.concatenate([fit.predict(x) for fit in self.fits])

    def decide(self, x: Array) -> Array:
        return np.concatenate([fit.decide(x) for fit in self.fits])

    def measures(self, variant: int) -> dict[str, float]:
        return self.fits[variant].measures(0)

    def explain(self, variant: int) -> Explanation | None:
        return self.fits[variant].explain(0)


def shares_work(variants: Sequence[Learner]) -> bool:
    """Whether one call of `fit_path` serves all these variants of a learner."""
    first = vars(variants[0])
    differing = {
        name for name, value in first.items() if any(vars(other)[name] != value for other in variants)
    }
    return len(differing) <= 1 and differing <= variants[0].path_parameters


def fit_variants(variants: Sequence[Learner], data: LearningSet, seed: int) -> Fit:
    """Fits variants of one learner, sharing the work where the learner can."""
    if len(variants) == 1 or shares_work(variants):
        return variants[0].fit_path(variants, data, seed)
    fits = []
    for variant in variants:
        checkpoint()
        fits.append(variant.fit(data, seed))
    return SeparateFits(fits)


def as_probabilities(indicators: Array) -> Array:
    """From a regression on the classes' indicators, whose last axis runs over the classes."""
    values = indicators.clip(1e-9, None)
    return np.asarray(values / values.sum(axis=-1, keepdims=True))
