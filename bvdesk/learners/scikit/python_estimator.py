"""An estimator object from the user's own Python session, with the inputs exactly as they gave them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from pydantic import PrivateAttr

from bvdesk.errors import InputError
from bvdesk.learners.base import Fit, Learner, SeparateFits
from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.parameters import Parameter, parameter

if TYPE_CHECKING:
    from bvdesk.learners.scikit.fit import Recipe


@dataclass(frozen=True, eq=False)
class LiveObjects:
    """What `decompose` was given, and what it has found out about the estimator."""

    make: Callable[[], Any]
    x: Any
    labels: tuple[Any, ...] = ()  # by class number
    is_copied: bool = True  # from an estimator; otherwise the user's own function makes it
    takes_kernel: bool = False
    gives_probabilities: bool = True
    is_isolated: bool = False
    fit_params: Mapping[str, Any] = field(default_factory=dict)
    row_params: Mapping[str, Any] = field(default_factory=dict)  # arguments of fit with a value for each row


def rows_of(values: Any, rows: Array) -> Any:
    """These rows, by position, of an array, a sparse matrix, a list or any library's data frame."""
    if hasattr(values, "iloc"):
        return values.take(rows)
    if isinstance(values, list | tuple):
        return [values[row] for row in rows]
    return values.take(rows) if type(values).__module__.startswith("pyarrow") else values[rows]


def _inputs(objects: LiveObjects, learning_rows: Array, x: Array) -> Any:
    cases = rows_of(objects.x, x[:, 0].astype(np.intp))
    return cases[:, learning_rows] if objects.takes_kernel else cases


class PythonEstimator(Learner):
    """Its learning sets and test cases have one input: the position of a row in the user's X."""

    title = "Python estimator"
    summary = "An estimator that was handed to bvdesk.decompose."
    kind: Literal["python"] = "python"
    estimator: str = parameter(..., "Estimator", "How the estimator printed itself.")
    _objects: LiveObjects | None = PrivateAttr(None)

    @classmethod
    def around(cls, estimator: Any, objects: LiveObjects) -> Self:
        name, printed = type(estimator).__name__, " ".join(repr(estimator).split())
        # The default repr holds an address, which differs from run to run.
        text = printed if printed.startswith(f"{name}(") and " at 0x" not in printed else f"{name}(…)"
        live = cls(estimator=text if len(text) <= 200 else text[:198] + "…)")
        live._objects = objects
        return live

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        return SeparateFits([variant._recipe(data).fit(data, seed) for variant in variants])

    def _recipe(self, data: LearningSet) -> "Recipe":
        objects = self._objects
        if objects is None:
            raise InputError(
                f"{self.describe()} lived in a Python session, so its result can be viewed but not "
                "continued. Call bvdesk.decompose again."
            )
        from bvdesk.learners.scikit.fit import Recipe

        rows = data.x[:, 0].astype(np.intp)
        of_rows = {name: rows_of(values, rows) for name, values in objects.row_params.items()}
        inputs = partial(_inputs, objects, rows)
        return Recipe(objects.make, objects.labels, inputs, {**objects.fit_params, **of_rows})

    def audit(self, data: LearningSet, seed: int) -> list[str]:
        from bvdesk.learners.scikit.checks import memory_warnings

        assert self._objects is not None
        return memory_warnings(self._recipe(data).unfitted(data, seed), data, self._objects.is_copied)

    def describe(self, hidden: str = "") -> str:
        return self.estimator.partition("(")[0]

    def declaration(self, name: str) -> Parameter | None:
        return None

    def refusal(self, shape: Shape) -> str | None:
        return None

    def load(self) -> None:
        import_module("bvdesk.learners.scikit.checks")

    def gives_probabilities(self) -> bool:
        return self._objects is None or self._objects.gives_probabilities

    def is_users_estimator(self) -> bool:
        return True

    def is_isolated(self) -> bool:
        return self._objects is not None and self._objects.is_isolated
