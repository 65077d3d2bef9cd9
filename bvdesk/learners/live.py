"""An estimator object from the user's own Python session, with the inputs exactly as they gave them."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal, Self

from pydantic import PrivateAttr

from bvdesk.errors import InputError
from bvdesk.learners.base import Fit, Learner, Refits
from bvdesk.learning_set import Array, LearningSet, Shape
from bvdesk.parameters import Parameter, parameter


@dataclass(frozen=True, eq=False)
class _Objects:
    estimator: Any
    x: Any
    labels: Array | None
    isolated: bool


class LiveEstimator(Learner):
    """Its learning sets and test cases have one input: the position of a row in the user's X."""

    title = "Python estimator"
    summary = "An estimator that was handed to bvdesk.decompose."
    kind: Literal["python"] = "python"
    estimator: str = parameter(..., "Estimator", "How the estimator printed itself.")
    _objects: _Objects | None = PrivateAttr(None)

    @classmethod
    def around(cls, estimator: Any, x: Any, labels: Array | None, isolated: bool) -> Self:
        """`labels` has the user's label for each class number, or is None for a numeric target."""
        from scipy.sparse import issparse

        name, printed = type(estimator).__name__, " ".join(repr(estimator).split())
        # The default repr holds an address, which differs from run to run.
        text = printed if printed.startswith(f"{name}(") and " at 0x" not in printed else f"{name}(…)"
        live = cls(estimator=text if len(text) <= 200 else text[:198] + "…)")
        # Not every sparse format can give its rows.
        rows = x.tocsr() if issparse(x) and x.format not in ("csr", "csc") else x
        live._objects = _Objects(estimator, rows, labels, isolated)
        return live

    @classmethod
    def fit_path(cls, variants: Sequence[Self], data: LearningSet, seed: int) -> Fit:
        return Refits([variant._fit(data, seed) for variant in variants])

    def _fit(self, data: LearningSet, seed: int) -> Fit:
        objects = self._objects
        if objects is None:
            raise InputError(
                f"{self.describe()} lived in a Python session, so its result can be viewed but not "
                "continued. Call bvdesk.decompose again."
            )
        from bvdesk.learners.scikit_fit import IndexedFit, single_class_fit

        return single_class_fit(data) or IndexedFit(objects.estimator, objects.x, data, objects.labels, seed)

    def describe(self, hidden: str = "") -> str:
        return self.estimator.partition("(")[0]

    def declaration(self, name: str) -> Parameter | None:
        return None

    def refusal(self, shape: Shape) -> str | None:
        return None

    def load(self) -> None:
        import_module("bvdesk.learners.scikit_fit")

    def gives_probabilities(self) -> bool:
        return self._objects is None or hasattr(self._objects.estimator, "predict_proba")

    def is_randomised(self) -> bool:
        if self._objects is None:
            return False
        from bvdesk.learners.scikit_fit import unset_seeds

        return bool(unset_seeds(self._objects.estimator))

    def is_isolated(self) -> bool:
        return self._objects is not None and self._objects.isolated
