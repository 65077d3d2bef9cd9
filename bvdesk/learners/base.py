"""What every learner is: a declaration that can be fitted, alone or together with its variants."""

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import PlainValidator

from bvdesk.cancellation import checkpoint
from bvdesk.learners.explanations import Explanation
from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.parameters import Kind, Parameter, parameter, parse_kind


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


class Learner(Kind):
    """A learning algorithm and its settings. Its module imports only numpy and pydantic."""

    # Variants that differ in one of these alone are fitted together by `fit_path`.
    path_parameters: ClassVar[frozenset[str]] = frozenset()
    # The parameter that trades bias for variance, and +1 if raising it makes the model richer, else −1.
    complexity: ClassVar[tuple[str, int] | None] = None

    name: str | None = parameter(None, "Name", "What tables and plots call it.", absent="from the settings")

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

    def fit(self, data: LearningSet, seed: int) -> Fit:
        return self.fit_path([self], data, seed)

    def describe(self, hidden: str = "") -> str:
        """A short name made from the settings, without the swept parameter `hidden`."""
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

    def audit(self, data: LearningSet, seed: int) -> list[str]:
        """Warnings about the learner itself. It is asked once in a run, with the first learning set."""
        return []

    def load(self) -> None:
        """Imports and compiles what fitting needs, so that it is not timed as a fit. Cheap to repeat."""

    def gives_probabilities(self) -> bool:
        return True

    def is_explainable(self) -> bool:
        """Whether its fits have something to `explain`."""
        return False

    def is_compiled(self) -> bool:
        """Whether `load` may have to compile kernels."""
        return False

    def is_isolated(self) -> bool:
        """Whether fitting may hold the GIL, hang or crash, and so belongs in a worker process."""
        return False

    def is_users_estimator(self) -> bool:
        """Whether the user chose the code that fits it, so that their scikit-learn settings apply."""
        return False

    def foreign_import(self) -> str | None:
        """The import path that the user must agree to. Until then only `describe` and `parts` are called."""
        return None

    def has_variance_stages(self) -> bool:
        return type(self).variance_stages is not Learner.variance_stages

    def variance_stages(self, reference: LearningSet, seed: int) -> "VarianceStages | None":
        """For a single tree: ways to refit, to other data, parts of the tree that `reference` gives."""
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
        fixed = declared is None or name == "name" or declared.type in ("settings", "list", "mapping")
        return None if fixed else declared

    def locate(self, name: str) -> tuple[tuple[str, ...], Parameter] | None:
        """The path to the outermost parameter that answers to a sweep name, and its declaration."""
        declared = self.declaration(name)
        if declared:
            return tuple(name.split(".")), declared
        base = getattr(self, "base", None)
        found = base.locate(name.removeprefix("base.")) if base is not None else None
        return (("base", *found[0]), found[1]) if found else None


# The first refits the leaf values; the second the thresholds, then the leaf values.
VarianceStages = tuple[Callable[[LearningSet], Fit], Callable[[LearningSet], Fit]]


def parse_learner(data: object) -> Learner:
    # Wrappers hold learners, so the catalogue can be reached only once it is complete.
    from bvdesk.learners.catalogue import LEARNERS

    return data if isinstance(data, Learner) else parse_kind(LEARNERS, data)


AnyLearner = Annotated[Learner, PlainValidator(parse_learner)]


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
