"""Finds estimators that cannot be measured, or that would give a misleading number. Slow to import."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bvdesk.errors import InputError
from bvdesk.importing import one_importer
from bvdesk.learners.scikit.copies import nested_objects
from bvdesk.learners.scikit.fit import EstimatorFit
from bvdesk.learning_set import LearningSet

with one_importer:
    from sklearn.frozen import FrozenEstimator
    from sklearn.utils import get_tags

ADAPTER = """Wrap it in a class with fit(X, y) and predict(X):

class Adapter:
    def fit(self, X, y):
        self.result = {model}(y, sm.add_constant(X, has_constant="add")).fit()
    def predict(self, X):
        return self.result.predict(sm.add_constant(X, has_constant="add"))"""
FRESH_ESTIMATOR = "Pass an unfitted estimator, or a function of no arguments that makes a new one"
PROBED_ROWS = 500
_UNSUPERVISED: Mapping[str | None, str] = {
    "clusterer": "finds clusters",
    "outlier_detector": "finds outliers",
    "density_estimator": "estimates a density",
}


def estimator_type(estimator: Any) -> str | None:
    """What the estimator declares itself to be, such as "classifier" or "regressor"."""
    try:
        declared = get_tags(estimator).estimator_type
    except AttributeError:  # it does not derive from scikit-learn's base class
        declared = None
    return declared or getattr(estimator, "_estimator_type", None)  # as other packages' wrappers still say it


def takes_kernel(estimator: Any) -> bool:
    """Whether its X holds the similarity, or distance, of each case to each learning case."""
    try:
        return bool(get_tags(estimator).input_tags.pairwise)
    except AttributeError:
        return "precomputed" in (getattr(estimator, "kernel", None), getattr(estimator, "metric", None))


def needs_adapter(cls: type) -> str | None:
    """Why a class of statsmodels cannot be used as it is, with the cure."""
    if cls.__module__.partition(".")[0] != "statsmodels":
        return None
    name = cls.__name__
    is_model = hasattr(cls, "fit")
    fault = (
        f"{name}, which takes its data when it is made" if is_model else f"{name}, which is already fitted"
    )
    return f"cannot use statsmodels' {fault}. {ADAPTER.format(model=f'sm.{name}' if is_model else 'sm.OLS')}"


def unsuitability(estimator: Any) -> str | None:
    """Why no number for this estimator would mean anything. It is worded to follow a name and a colon."""
    name = type(estimator).__name__
    if job := _UNSUPERVISED.get(estimator_type(estimator)):
        return f"cannot use {name}, which {job} and does not learn the target"
    final = estimator
    while not isinstance(final, FrozenEstimator) and hasattr(final, "steps"):
        final = final.steps[-1][1]
    if isinstance(final, FrozenEstimator):
        return (
            "cannot use a FrozenEstimator: it keeps what it has learnt and ignores each learning set, "
            f"so it may have seen the test cases. {FRESH_ESTIMATOR}"
        )
    return None


def memory_warnings(unfitted: EstimatorFit, data: LearningSet, is_copy: bool) -> list[str]:
    """About an estimator that knows something before it is fitted. `is_copy` is false if it was made anew."""
    estimator = unfitted.estimator
    name = type(estimator).__name__
    consequence = "If it learnt that from these rows, the error comes out too low."
    kept = [part for part in list(nested_objects(estimator))[1:] if _is_fitted(part)]
    if kept:
        part = type(kept[0]).__name__
        return [f"{name} holds a {part} that keeps what it has learnt. {consequence} {FRESH_ESTIMATOR}."]
    rows = data.take(np.arange(min(len(data), PROBED_ROWS)))
    try:
        predicted = unfitted.decide(rows.x)[0]
    except InputError:  # as an unfitted estimator should
        return []
    # A new network also predicts before it is fitted, but no better than chance.
    is_suspect = np.ptp(predicted, axis=0).any() if is_copy else _beats_best_constant(predicted, rows)
    if not is_suspect:
        return []
    return [
        f"{name} already predicts before it is fitted, so it has learnt. {consequence} {FRESH_ESTIMATOR}."
    ]


def _is_fitted(part: Any) -> bool:
    """`clone` empties an ordinary estimator, but not a frozen one, nor one that it can only copy."""
    if isinstance(part, FrozenEstimator):
        return True
    if isinstance(part, type) or not hasattr(part, "fit"):
        return False
    state = getattr(part, "__dict__", {})
    has_weights = any(name.endswith("_") and isinstance(value, np.ndarray) for name, value in state.items())
    return has_weights or state.get("built") is True  # Keras's word for it


def _beats_best_constant(predicted: np.ndarray, rows: LearningSet) -> bool:
    if rows.classes:
        constant = len(rows) - np.bincount(rows.y).max()
        return bool((predicted.argmax(axis=1) != rows.y).sum() < constant / 2)
    return bool(((predicted[:, 0] - rows.y) ** 2).mean() < rows.y.var() / 2)
