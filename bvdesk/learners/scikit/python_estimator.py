"""An estimator object from the user's own Python session."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import ConfigDict, PrivateAttr

from bvdesk.learners.base import Fit, Learner, SeparateFits, Trait
from bvdesk.learners.scikit.arguments import declared_argument, holds_many_models
from bvdesk.learning_set import LearningSet, Shape
from bvdesk.parameters import Parameter, SweepValue, parameter
from bvdesk.user_rows import UserRows

if TYPE_CHECKING:
    from bvdesk.learners.scikit.fit import Recipe


@dataclass(frozen=True, eq=False)
class EstimatorMaker:
    """How to make and fit the user's estimator, and what `decompose` has found out about it."""

    make: Callable[[], Any]
    labels: tuple[Any, ...]  # by class number
    is_copied: bool  # from an estimator; otherwise the user's own function makes it
    fit_params: Mapping[str, Any]  # those that are not cut with the rows
    traits: Trait = Trait.USERS_CODE
    family: str | None = None  # "classifier" or "regressor", if a problem is still to be checked against that


def made_with(make: Callable[[], Any], params: Mapping[str, SweepValue]) -> Any:
    estimator = make()
    estimator.set_params(**params)
    return estimator


class PythonEstimator(Learner):
    """The estimator of `bvdesk.decompose` or `bvdesk.run`. Saved work keeps only its description."""

    model_config = ConfigDict(allow_inf_nan=True)  # a sweep may assign C = inf
    title = "Python estimator"
    summary = "An estimator that was handed to bvdesk.decompose."
    kind: Literal["python"] = "python"
    estimator: str = parameter(..., "Estimator", "How the estimator printed itself.")
    swept: tuple[str, ...] | None = None  # those of the sweep's parameters that it has, as "params.alpha"
    assigned: tuple[tuple[str, SweepValue], ...] | None = None  # of a variant, by scikit-learn's names
    _maker: EstimatorMaker | None = PrivateAttr(None)

    @classmethod
    def around(cls, estimator: Any, maker: EstimatorMaker) -> Self:
        name, printed = type(estimator).__name__, " ".join(repr(estimator).split())
        # The default repr holds an address, which differs from run to run.
        text = printed if printed.startswith(f"{name}(") and " at 0x" not in printed else f"{name}(…)"
        learner = cls(estimator=text if len(text) <= 200 else text[:198] + "…)")
        learner._maker = maker
        return learner

    def changed(self, **changes: object) -> Self:
        learner = super().changed(**changes)
        learner._maker = self._maker
        return learner

    def changed_at(self, path: Sequence[str | int], value: object) -> Self:
        if path[0] != "params":
            return super().changed_at(path, value)
        return self.changed(assigned=(*(self.assigned or ()), (".".join(map(str, path[1:])), value)))

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        return SeparateFits([variant._recipe(data).fit(data, seed) for variant in variants])

    def _recipe(self, data: LearningSet) -> "Recipe":
        from bvdesk.learners.scikit.fit import Recipe

        assert self._maker is not None
        fit_params = {
            **self._maker.fit_params,
            **(data.x.fit_params() if isinstance(data.x, UserRows) else {}),
        }
        make = (
            partial(made_with, self._maker.make, dict(self.assigned)) if self.assigned else self._maker.make
        )
        return Recipe(make, self._maker.labels or data.class_values, fit_params)

    def audit(self, data: LearningSet, seed: int) -> list[str]:
        from bvdesk.learners.scikit.checks import memory_warnings

        assert self._maker is not None
        return memory_warnings(self._recipe(data).unfitted(data, seed), data, self._maker.is_copied)

    def describe(self, hidden: Container[str] = ()) -> str:
        return self.estimator.partition("(")[0]

    def declaration(self, name: str) -> Parameter | None:
        return declared_argument(name.removeprefix("params."), None) if name in (self.swept or ()) else None

    @property
    def is_at_hand(self) -> bool:
        return self._maker is not None

    def refusal(self, shape: Shape) -> str | None:
        family = self._maker.family if self._maker else None
        if family == ("regressor" if shape.classes else "classifier"):
            return (
                f"cannot predict {'a class' if shape.classes else 'a number'} with {self.describe()}, which "
                f"is a {family}"
            )
        return None

    def load(self) -> None:
        import_module("bvdesk.learners.scikit.checks")

    def has(self, trait: Trait) -> bool:
        if trait is Trait.MANY_MODELS:
            return holds_many_models(self.estimator.partition("(")[0])
        return self._maker is not None and trait in self._maker.traits
