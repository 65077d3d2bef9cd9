"""scikit-learn's gradient boosting, read after any number of rounds. Slow to import."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bvdesk.errors import foreign_code
from bvdesk.learners.base import Fit
from bvdesk.learners.scikit.copies import seed_estimator
from bvdesk.learning_set import Array, LearningSet

ORDINARY_SPREADS = 2.0**-8, 2.0**60  # of an input that scikit-learn's trees can take as it is


def _unit(values: Array) -> Array:
    """A power of two near each column's range. Dividing by it changes no digit."""
    return np.asarray(np.ldexp(1.0, np.frexp(np.ptp(values, axis=0))[1]))


class StagedFit(Fit):
    """A boosted ensemble, cut off at each of `sizes`.

    scikit-learn's trees round inputs to single precision, and take tiny differences of inputs or targets
    for none. So inputs are centred, and both are given in units of about their range.
    """

    def __init__(self, estimator: Any, data: LearningSet, sizes: Sequence[int], seed: int) -> None:
        self.estimator, self.sizes, self.classes = estimator, np.array(sizes), data.classes
        self.centre, unit = data.x.mean(axis=0), _unit(data.x)
        self.x_unit = np.where((ORDINARY_SPREADS[0] < unit) & (unit < ORDINARY_SPREADS[1]), 1.0, unit)
        self.y_unit = 1.0 if data.classes else min(1.0, float(_unit(data.y)))
        seed_estimator(estimator, seed)
        x, y = self._inputs(data.x), data.y if data.classes else data.y / self.y_unit
        with foreign_code():
            estimator.fit(x, y)

    def _inputs(self, x: Array) -> Array:
        return np.asarray((x - self.centre) / self.x_unit)

    def predict(self, x: Array) -> Array:
        predictions = np.zeros((len(self.sizes), len(x), max(1, self.classes)))
        if not len(x):
            return predictions
        model = self.estimator
        stages = model.staged_predict_proba if self.classes else model.staged_predict
        columns = model.classes_ if self.classes else [0]
        largest = np.finfo(np.float32).max
        for size, stage in enumerate(stages(self._inputs(x).clip(-largest, largest)), start=1):
            for variant in np.flatnonzero(self.sizes == size):
                predictions[variant][:, columns] = self.y_unit * stage.reshape(len(x), -1)
        return predictions

    def measures(self, variant: int) -> dict[str, float]:
        trees = self.estimator.estimators_[: self.sizes[variant]].ravel()
        return {"tests": float(sum(tree.tree_.node_count // 2 for tree in trees))}
