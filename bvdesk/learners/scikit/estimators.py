"""Learners that scikit-learn fits. They hold the GIL and cannot be interrupted, so they run in processes."""

import json
from collections.abc import Container, Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from pydantic import field_validator

from bvdesk.errors import InputError, quoted, suggestion
from bvdesk.importing import one_importer
from bvdesk.learners.base import Fit, Learner, SeparateFits, Trait
from bvdesk.learners.scikit.arguments import declared_argument, for_scikit, holds_many_models, plain_argument
from bvdesk.learning_set import ClassLabels, LearningSet, Shape
from bvdesk.parameters import Parameter, parameter, show_value

if TYPE_CHECKING:
    from bvdesk.learners.scikit.fit import Recipe


class ScikitLearn(Learner):
    """An estimator that is named by its import path."""

    title = "scikit-learn"
    summary = (
        "Any regressor or classifier of scikit-learn or, if you agree to import it, of another package. "
        "A table's inputs reach it standardised."
    )
    traits = Trait.ISOLATED | Trait.USERS_CODE
    kind: Literal["sklearn"] = "sklearn"
    estimator: str = parameter(..., "Estimator", 'The import path of a class, such as "sklearn.svm.SVR".')
    params: dict[str, Any] = parameter(
        {}, "Parameters", 'Its arguments, by name. "none" stands for None. A sweep names one as "params.C".'
    )

    @field_validator("estimator")
    @classmethod
    def _check_path(cls, path: str) -> str:
        steps = path.strip().split(".")
        if len(steps) < 2 or not all(step.isidentifier() for step in steps):
            raise InputError(f'must be an import path such as "sklearn.svm.SVR", not {quoted(path)}.')
        return path.strip()

    @field_validator("params")
    @classmethod
    def _check_params(cls, params: dict[str, Any]) -> dict[str, Any]:
        return {name: plain_argument(value, name) for name, value in params.items()}

    def _identity(self) -> tuple[str | None, str, str]:
        # As text, because to scikit-learn 1 is a count and 1.0 a share.
        return self.name, self.estimator, json.dumps(self.params, sort_keys=True)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ScikitLearn) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        return SeparateFits([variant._recipe(data).fit(data, seed) for variant in variants])

    def _recipe(self, data: LearningSet) -> "Recipe":
        from bvdesk.learners.scikit.fit import Recipe

        return Recipe(partial(self._built, data.labels), data.class_values)

    def audit(self, data: LearningSet, seed: int) -> list[str]:
        from bvdesk.learners.scikit.checks import memory_warnings

        if not self.foreign_import():
            return []
        return memory_warnings(self._recipe(data).unfitted(data, seed), data, is_copy=False)

    def _class(self) -> type:
        from bvdesk.learners.scikit.catalogue import estimator_class

        return estimator_class(self.estimator, own_only=not self.foreign_import())

    def _built(self, labels: ClassLabels | None = None, is_checked: bool = False) -> Any:
        """The unfitted estimator. An `InputError`'s reason is worded to follow the title."""
        from bvdesk.learners.scikit.catalogue import check_parameters, defaults, takes_parameter

        estimator = self._class()
        known = defaults(estimator)
        arguments = {name: for_scikit(name, value, labels) for name, value in self.params.items()}
        try:
            built = estimator(**arguments)
            if is_checked and not self.foreign_import():
                check_parameters(built)
        except Exception as error:  # another package's constructor can fail in any way
            fault = str(error)
            if unknown := [name for name in self.params if not takes_parameter(estimator, name)]:
                fault = f"it has no parameter {quoted(unknown[0])}. {suggestion(unknown[0], known)}"
            raise InputError(f"cannot make {estimator.__name__}: {fault.rstrip('.')}") from error
        return built

    def _built_if_valid(self) -> Any:
        try:
            return self._built()
        except InputError:
            return None  # `refusal` tells why

    def describe(self, hidden: Container[str] = ()) -> str:
        shown = [
            f"{name} = {show_value(value, exactly=True)}"
            for name, value in self.params.items()
            if name not in hidden
        ]
        if len(shown) > 2:
            shown[2:] = ["…"]
        return ", ".join([self.estimator.rpartition(".")[2], *shown])

    def declaration(self, name: str) -> Parameter | None:
        """Never imports another package: there any name is taken, and `refusal` checks it later."""
        group, _, key = name.partition(".")
        if group != "params" or not key.isidentifier():
            return None
        if key in self.params or self.foreign_import():
            return declared_argument(key, self.params.get(key))
        from bvdesk.learners.scikit.catalogue import defaults

        try:
            known = defaults(self._class())
        except InputError:
            return declared_argument(key, None)  # so that the wrong path is what gets reported
        return declared_argument(key, known[key]) if key in known else None

    def refusal(self, shape: Shape) -> str | None:
        from bvdesk.learners.scikit.checks import estimator_type, takes_kernel, unsuitability

        try:
            built = self._built(shape.labels, is_checked=True)
        except InputError as error:
            return error.reason
        if takes_kernel(built):
            return "cannot take a precomputed kernel from a problem's inputs. Pass one to bvdesk.decompose"
        family = estimator_type(built)
        if family == ("regressor" if shape.classes else "classifier"):
            target = "a class" if shape.classes else "a number"
            return f"cannot predict {target} with {type(built).__name__}, which is a {family}"
        return unsuitability(built) or super().refusal(shape)

    def load(self) -> None:
        import_module("bvdesk.learners.scikit.checks")
        self._built_if_valid()

    def has(self, trait: Trait) -> bool:
        if trait is Trait.NO_PROBABILITIES:
            return not _gives_probabilities(self)
        if trait is Trait.MANY_MODELS:
            return holds_many_models(self.estimator.rpartition(".")[2])
        if trait is Trait.EXPLAINS:
            return self.estimator.startswith("sklearn.linear_model.")
        return super().has(trait)

    def foreign_import(self) -> str | None:
        return None if self.estimator.startswith("sklearn.") else self.estimator


def _gives_probabilities(learner: ScikitLearn) -> bool:
    """A user's stack or search may hide `predict_proba` until it is fitted, so a tiny fit is tried."""
    from bvdesk.learners.scikit.fit import Recipe, estimator_fit

    built = learner._built_if_valid()
    if hasattr(built, "predict_proba"):
        return True
    if not learner.foreign_import() or not hasattr(type(built), "predict_proba"):
        return False
    classes = np.arange(60) % 2
    data = LearningSet(np.random.default_rng(0).normal(classes[:, None], size=(60, 5)), classes, 2)
    try:
        fitted = estimator_fit(Recipe(learner._built, (0, 1)).fit(data, 0))
    except InputError:
        return False
    return fitted is not None and fitted.has_probabilities


class SupportVectors(Learner):
    """A support vector machine."""

    title = "Support vector machine"
    summary = "scikit-learn's SVR or SVC, with the inputs and a numeric target standardised."
    traits = Trait.ISOLATED | Trait.NO_PROBABILITIES
    complexity = ("cost", 1)
    kind: Literal["svm"] = "svm"
    cost: float = parameter(
        1.0,
        "Cost C",
        "The weight of the errors against the margin. A larger one follows the data more closely.",
        low=1e-6,
        high=1e9,
        slider=(0.01, 1000),
        log=True,
        sweep=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100),
    )
    kernel: Literal["rbf", "linear", "poly"] = parameter(
        "rbf", "Kernel", "Gaussian, linear or cubic.", sweep=("rbf", "linear", "poly")
    )
    gamma: float | None = parameter(
        None,
        "Kernel scale γ",
        "The Gaussian kernel is exp(−γ·distance²), so a larger γ is more local.",
        low=1e-9,
        high=1e9,
        slider=(0.001, 100),
        log=True,
        sweep=(0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10),
        absent="1 / inputs",
    )
    epsilon: float = parameter(
        0.1,
        "Tolerance ε",
        "For a numeric target: errors below this many of its standard deviations cost nothing.",
        low=0,
        high=100,
        slider=(0, 1),
        sweep=(0, 0.05, 0.1, 0.2, 0.5, 1),
        advanced=True,
    )

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        from bvdesk.learners.scikit.fit import Recipe

        makers = [partial(variant._built, bool(data.classes)) for variant in variants]
        return SeparateFits([Recipe(make, range(data.classes)).fit(data, seed) for make in makers])

    def _built(self, classes: bool) -> Any:
        with one_importer:
            from sklearn.compose import TransformedTargetRegressor
            from sklearn.pipeline import make_pipeline
            from sklearn.preprocessing import StandardScaler
            from sklearn.svm import SVC, SVR

        shared = {"C": self.cost, "kernel": self.kernel, "gamma": self.gamma or "auto", "coef0": 1.0}
        if classes:
            return make_pipeline(StandardScaler(), SVC(**shared))
        machine = make_pipeline(StandardScaler(), SVR(epsilon=self.epsilon, **shared))
        return TransformedTargetRegressor(machine, transformer=StandardScaler(), check_inverse=False)

    def describe(self, hidden: Container[str] = ()) -> str:
        kernel = "" if "kernel" in hidden else {"rbf": "", "linear": "Linear ", "poly": "Cubic "}[self.kernel]
        return f"{kernel}SVM" + ("" if "cost" in hidden else f", C = {show_value(self.cost)}")

    def working_bytes(self, shape: Shape, cases: int) -> int:
        kernel_cache = min(16 * shape.learning_size**2, 200 * 2**20)
        return super().working_bytes(shape, cases) + kernel_cache

    def load(self) -> None:
        import_module("bvdesk.learners.scikit.fit")
        self._built(classes=False)
