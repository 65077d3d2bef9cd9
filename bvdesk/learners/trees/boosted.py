"""Boosted trees as models: one sequence of rounds, read after any numbers of them."""

from collections.abc import Sequence

import numpy as np

from bvdesk.cancellation import checkpoint
from bvdesk.learners.base import Fit
from bvdesk.learners.trees.boosting import boost
from bvdesk.learners.trees.fit import CELLS_PER_CALL
from bvdesk.learners.trees.nodes import Grove
from bvdesk.learners.trees.predicting import predict_each
from bvdesk.learning_set import Array, LearningSet


class BoostedTrees(Fit):
    """A variant for each of `sizes`. A learning set of classes must hold at least two."""

    def __init__(self, data: LearningSet, sizes: Sequence[int], depth: int, rate: float) -> None:
        self._sizes, self._classes = np.array(sizes), data.classes
        if data.classes:
            self._present, counts = np.unique(data.y, return_counts=True)
            targets, self._start = data.y == self._present[:, None], np.log(counts / counts[0])
            if len(counts) == 2:  # the first class keeps the score 0
                targets, self._start = targets[1:], self._start[1:]
        else:
            # Scores count from the mean, which keeps the digits of a large target.
            self._mean = data.y.mean()
            targets, self._start = data.y[None] - self._mean, np.zeros(1)
        self._grove = boost(data, targets, self._start, max(sizes), depth, rate)

    def predict(self, x: Array) -> Array:
        predictions = np.zeros((len(self._sizes), len(x), max(1, self._classes)))
        scores, done = np.repeat(self._start[:, None], len(x), axis=1), 0
        at_once = max(1, CELLS_PER_CALL // max(1, scores.size))
        for size in np.unique(self._sizes).tolist():
            for first in range(done, size, at_once):
                checkpoint()
                scores = self._after_rounds(scores, x, first, min(first + at_once, size))
            predictions[self._sizes == size], done = self._outputs(scores), size
        return predictions

    def _after_rounds(self, scores: Array, x: Array, first: int, end: int) -> Array:
        """(scores, cases). The steps are added in their order, so that no digit depends on the batches."""
        trees = Grove(*(array[first * len(scores) : end * len(scores)] for array in self._grove))
        steps = predict_each(trees, None, x[None]).reshape(end - first, *scores.shape)
        steps[0] += scores
        return np.asarray(steps.sum(axis=0))

    def _outputs(self, scores: Array) -> Array:
        """(cases, outputs)."""
        if not self._classes:
            return np.asarray(self._mean + scores.T)
        if len(scores) == 1:
            scores = np.concatenate([np.zeros_like(scores), scores])
        odds = np.zeros((self._classes, scores.shape[1]))
        odds[self._present] = np.exp(scores - scores.max(axis=0))
        return np.asarray(odds / odds.sum(axis=0)).T

    def measures(self, variant: int) -> dict[str, float]:
        counts = self._grove.counts[: self._sizes[variant] * len(self._start)]
        return {"tests": float((counts // 2).sum())}
