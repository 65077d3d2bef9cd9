"""Fits estimators that follow scikit-learn's conventions, and checks what they predict. Slow to import."""

import multiprocessing
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from bvdesk.errors import InputError, quoted
from bvdesk.importing import one_importer
from bvdesk.learners.base import Fit
from bvdesk.learners.no_input import Constants
from bvdesk.learning_set import Array, LearningSet

with one_importer:
    from sklearn.base import clone
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.utils import _safe_indexing, get_tags

if multiprocessing.parent_process() is not None:
    # A worker would print this for every fit; the "unconverged" measure reports it once.
    warnings.filterwarnings("ignore", category=ConvergenceWarning)


def estimator_type(estimator: Any) -> str | None:
    """What the estimator declares itself to be, such as "classifier" or "regressor"."""
    try:
        return get_tags(estimator).estimator_type
    except AttributeError:  # it does not derive from scikit-learn's base class
        return getattr(estimator, "_estimator_type", None)


def unset_seeds(estimator: Any) -> list[str]:
    """The names of the `random_state` parameters, however nested, that the user left open."""
    params = estimator.get_params(deep=True) if hasattr(estimator, "get_params") else {}
    return sorted(
        name for name, value in params.items() if name.split("__")[-1] == "random_state" and value is None
    )


def seeded_clone(estimator: Any, seed: int) -> Any:
    copy = clone(estimator, safe=False)
    if names := unset_seeds(copy):
        states = np.random.default_rng(seed).integers(2**31 - 1, size=len(names)).tolist()
        copy.set_params(**dict(zip(names, states, strict=True)))
    return copy


def one_thread(estimator: Any) -> AbstractContextManager[Any]:
    """Limits OpenMP in the calling thread alone: the other cores are busy with other fits."""
    return _openmp(type(estimator).__module__).limit(limits=1)


@cache
def _openmp(module: str) -> ThreadpoolController:
    """Looked up anew for each estimator's `module`, which may have brought a runtime of its own."""
    return ThreadpoolController().select(user_api="openmp")


def single_class_fit(data: LearningSet, variants: int = 1) -> Fit | None:
    """Most classifiers refuse a learning set with one class, where the answer is plain."""
    if not data.classes or np.ptp(data.y):
        return None
    return Constants(np.eye(data.classes)[[data.y[0]] * variants])


class EstimatorFit(Fit):
    """`labels` has, for each class number, the label that the estimator knows it by; None for numbers."""

    def __init__(self, estimator: Any, x: Any, y: Array, labels: Array | None, seed: int) -> None:
        self.labels = labels
        self.estimator = seeded_clone(estimator, seed)
        with one_thread(self.estimator):
            self.estimator.fit(x, y.copy() if labels is None else labels[y])

    def inputs(self, x: Array) -> Any:
        # Some estimators work in place.
        return x.copy()

    def predict(self, x: Array) -> Array:
        if not len(x):
            return np.zeros((1, 0, 1 if self.labels is None else len(self.labels)))
        with one_thread(self.estimator):
            predicted = np.asarray(self.estimator.predict(self.inputs(x)))
            if predicted.shape not in ((len(x),), (len(x), 1)):
                raise self._fault(f"predicted an array of shape {predicted.shape} for {len(x)} cases")
            if self.labels is None:
                return predicted.astype(float).reshape(1, -1, 1)
            picked = self._class_numbers(predicted.ravel(), self.labels)
            if not hasattr(self.estimator, "predict_proba"):
                return np.eye(len(self.labels))[picked][None]
            return _favouring(picked, self._probabilities(x, self.labels))[None]

    def _probabilities(self, x: Array, labels: Array) -> Array:
        given = np.asarray(self.estimator.predict_proba(self.inputs(x)), dtype=float)
        columns = self._class_numbers(np.asarray(getattr(self.estimator, "classes_", labels)), labels)
        if given.shape != (len(x), len(columns)):
            raise self._fault(f"gave probabilities of shape {given.shape}, not {(len(x), len(columns))}")
        probabilities = np.zeros((len(x), len(labels)))
        probabilities[:, columns] = given / given.sum(axis=1, keepdims=True)
        return probabilities

    def _class_numbers(self, found: Array, labels: Array) -> Array:
        numbers = {label: number for number, label in enumerate(labels.tolist())}
        try:
            return np.array([numbers[label] for label in found.tolist()])
        except KeyError as error:
            raise self._fault(f"predicted {quoted(error.args[0])}, which is not one of the classes") from None

    def _fault(self, what: str) -> InputError:
        return InputError(f"{type(self.estimator).__name__} {what}.")

    def measures(self, variant: int) -> dict[str, float]:
        final = self.estimator
        while hasattr(final, "steps") or hasattr(final, "regressor_"):
            final = final.steps[-1][1] if hasattr(final, "steps") else final.regressor_
        done, limit = getattr(final, "n_iter_", None), getattr(final, "max_iter", None)
        # For boosting, `max_iter` is the size that was asked for.
        if done is None or not isinstance(limit, int) or limit <= 0 or hasattr(final, "staged_predict"):
            return {}
        return {"unconverged": float(np.max(done) >= limit)}


class NumberedFit(EstimatorFit):
    """Shows the estimator the classes that are present as 0, 1, …, since some accept no gaps."""

    def __init__(self, estimator: Any, data: LearningSet, seed: int) -> None:
        labels = None
        if data.classes:
            present = np.unique(data.y)
            labels = -1 - np.arange(data.classes)
            labels[present] = np.arange(len(present))
        super().__init__(estimator, data.x.copy(), data.y, labels, seed)


class IndexedFit(EstimatorFit):
    """Cases are positions of rows in `table`, which is anything that scikit-learn can index."""

    def __init__(
        self, estimator: Any, table: Any, data: LearningSet, labels: Array | None, seed: int
    ) -> None:
        self.table = table
        super().__init__(estimator, self.inputs(data.x), data.y, labels, seed)

    def inputs(self, x: Array) -> Any:
        return _safe_indexing(self.table, x[:, 0].astype(np.intp))


def fit_estimator(estimator: Any, data: LearningSet, seed: int) -> Fit:
    return single_class_fit(data) or NumberedFit(estimator, data, seed)


class StagedFit(Fit):
    """A boosted ensemble, cut off at each of `sizes`."""

    def __init__(self, estimator: Any, data: LearningSet, sizes: Sequence[int], seed: int) -> None:
        self.sizes = np.array(sizes)
        self.classes = data.classes
        # scikit-learn's trees round inputs to single precision, where a large offset would erase them.
        self.centre = data.x.mean(axis=0)
        self.estimator = seeded_clone(estimator, seed).fit(data.x - self.centre, data.y)

    def predict(self, x: Array) -> Array:
        predictions = np.zeros((len(self.sizes), len(x), max(1, self.classes)))
        if not len(x):
            return predictions
        model = self.estimator
        stages = model.staged_predict_proba if self.classes else model.staged_predict
        columns = model.classes_ if self.classes else [0]
        for size, stage in enumerate(stages(x - self.centre), start=1):
            for variant in np.flatnonzero(self.sizes == size):
                predictions[variant][:, columns] = stage.reshape(len(x), -1)
        return predictions

    def measures(self, variant: int) -> dict[str, float]:
        trees = self.estimator.estimators_[: self.sizes[variant]].ravel()
        return {"tests": float(sum(tree.tree_.node_count // 2 for tree in trees))}


def _favouring(picked: Array, probabilities: Array) -> Array:
    """Where the estimator picks a class that is not its most probable, raises that class just enough."""
    cases = np.arange(len(picked))
    rivals = probabilities.copy()
    rivals[cases, picked] = -1.0
    shortfall = np.maximum(rivals.max(axis=1) - probabilities[cases, picked] + 1e-9, 0.0)
    probabilities[cases, picked] += shortfall
    return probabilities / (1 + shortfall[:, None])
